//! Numbers, references and enumerations, checked as they are read.

use std::{fmt, marker::PhantomData};

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::Listed;

/// A count or an offset. The specification lets it be written as `3.0` or `3e2`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
pub struct Whole(pub usize);

impl TryFrom<f64> for Whole {
    type Error = anyhow::Error;

    fn try_from(number: f64) -> Result<Self> {
        ensure!(number >= 0.0 && number.fract() == 0.0, "{number:?} is not a count or an index");
        Ok(Self(number as usize))
    }
}

/// A number that `f32` holds.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Real(pub f32);

impl TryFrom<f64> for Real {
    type Error = anyhow::Error;

    fn try_from(number: f64) -> Result<Self> {
        ensure!((number as f32).is_finite(), "{number:e} is not finite as a 32-bit number");
        Ok(Self(number as f32))
    }
}

/// The numbers of an array of them.
pub fn floats<const N: usize>(reals: [Real; N]) -> [f32; N] {
    reals.map(|real| real.0)
}

/// A reference to one of the root's `T`s. It prints as "mesh 3".
#[derive(Deserialize)]
#[serde(from = "Whole", bound = "")]
pub struct Id<T>(pub usize, PhantomData<fn() -> T>);

impl<T> Id<T> {
    pub fn new(index: usize) -> Self {
        Self(index, PhantomData)
    }
}

impl<T> From<Whole> for Id<T> {
    fn from(index: Whole) -> Self {
        Self::new(index.0)
    }
}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T: Listed> fmt::Display for Id<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", T::NAME, self.0)
    }
}

/// Declares how the specification numbers the values of an enumeration.
macro_rules! coded {
    ($kind:ty, $name:literal, $($code:pat => $value:expr),*) => {
        impl TryFrom<Whole> for $kind {
            type Error = anyhow::Error;

            fn try_from(code: Whole) -> anyhow::Result<Self> {
                match code.0 {
                    $($code => Ok($value),)*
                    code => anyhow::bail!("unknown {} {code}", $name),
                }
            }
        }
    };
}

pub(super) use coded;
