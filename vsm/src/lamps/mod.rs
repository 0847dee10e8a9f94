//! Lamps: the lists through which pixels find them, and their maps.

pub mod faces;
mod masks;
mod reach;
pub mod views;

pub use masks::{LampMasks, LampTable};
