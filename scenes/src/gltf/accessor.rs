//! Reads accessors of any component type, interleaved or sparse.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::{
    document::Document,
    schema::{Accessor, Component, Element, Id, Sparse, SparseData, View, Whole},
};

/// Fewer elements than this are not worth another thread.
const GRAIN: usize = 1 << 16;

impl Component {
    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    fn is_index(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32)
    }

    /// The value at the start of `bytes`. `f64` holds every type exactly.
    #[inline]
    fn decode(self, bytes: &[u8]) -> f64 {
        match self {
            Self::I8 => (bytes[0] as i8).into(),
            Self::U8 => bytes[0].into(),
            Self::I16 => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::U16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::U32 => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
            Self::F32 => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
        }
    }
}

impl Accessor {
    /// The components of an element.
    pub fn width(&self) -> usize {
        match self.element {
            Element::Scalar => 1,
            Element::Vec2 => 2,
            Element::Vec3 => 3,
            Element::Vec4 | Element::Mat2 => 4,
            Element::Mat3 => 9,
            Element::Mat4 => 16,
        }
    }

    /// The integer that stands for one, if the components are fractions.
    pub fn unit(&self) -> Option<f64> {
        match self.component_type {
            _ if !self.normalized => None,
            Component::I8 => Some(i8::MAX.into()),
            Component::U8 => Some(u8::MAX.into()),
            Component::I16 => Some(i16::MAX.into()),
            Component::U16 => Some(u16::MAX.into()),
            Component::U32 | Component::F32 => None,
        }
    }
}

/// An accessor's elements, decoded only when they are asked for.
pub(super) struct Elements<'a> {
    pub count: usize,
    pub width: usize,
    id: Id<Accessor>,
    component: Component,
    unit: Option<f64>,
    /// Holds `count` elements, `stride` bytes apart.
    bytes: Cow<'a, [u8]>,
    stride: usize,
    /// The elements that a sparse accessor replaces, in order of place.
    changes: Vec<(usize, &'a [u8])>,
}

impl Elements<'_> {
    /// Elements that a decoder has produced.
    pub fn decoded(id: Id<Accessor>, values: &[f32], width: usize, unit: Option<f64>) -> Self {
        Self {
            count: values.len() / width,
            width,
            id,
            component: Component::F32,
            unit,
            bytes: values.iter().flat_map(|value| value.to_le_bytes()).collect(),
            stride: width * size_of::<f32>(),
            changes: Vec::new(),
        }
    }

    #[inline]
    fn value(&self, element: usize, component: usize) -> f64 {
        let bytes = match self.changes.binary_search_by_key(&element, |change| change.0) {
            Ok(change) => self.changes[change].1,
            Err(_) => &self.bytes[element * self.stride..],
        };
        let value = self.component.decode(&bytes[component * self.component.size()..]);
        self.unit.map_or(value, |unit| (value / unit).max(-1.0))
    }
}

impl Document<'_> {
    /// Finds an accessor's data, and checks that it is all there.
    pub fn accessor(&self, id: Id<Accessor>) -> Result<Elements<'_>> {
        const ZEROS: &[u8] = &[0; size_of::<[f32; 16]>()];
        let accessor = self.root.get(id)?;
        let (count, width) = (accessor.count.0, accessor.width());
        let size = width * accessor.component_type.size();
        let locate = || -> Result<_> {
            let (bytes, stride) = match accessor.buffer_view {
                Some(view) => {
                    let stride = self.root.get(view)?.byte_stride.0;
                    ensure!(stride == 0 || stride >= size, "its elements overlap in {view}");
                    let stride = stride.max(size);
                    (self.span(view, accessor.byte_offset, count, size, stride)?, stride)
                }
                None => (ZEROS, 0),
            };
            let changes = accessor.sparse.as_ref().map(|sparse| self.changes(sparse, count, size));
            Ok((bytes.into(), stride, changes.transpose()?.unwrap_or_default()))
        };
        let (bytes, stride, changes) = locate().with_context(|| id.to_string())?;
        let (component, unit) = (accessor.component_type, accessor.unit());
        Ok(Elements { count, width, id, component, unit, bytes, stride, changes })
    }

    /// The bytes from `offset` on, which must hold `count` elements.
    fn span(
        &self,
        view: Id<View>,
        offset: Whole,
        count: usize,
        size: usize,
        stride: usize,
    ) -> Result<&[u8]> {
        let bytes = self.view(view)?.get(offset.0..).unwrap_or_default();
        let room = bytes.len().checked_sub(size).map_or(0, |rest| rest / stride + 1);
        ensure!(count <= room, "it claims {count} elements, and {view} holds {room}");
        Ok(bytes)
    }

    fn changes(&self, sparse: &Sparse, count: usize, size: usize) -> Result<Vec<(usize, &[u8])>> {
        let Sparse { count: Whole(changed), indices, values } = sparse;
        let index = indices.component_type.filter(|component| component.is_index());
        let index = index.context("its sparse indices are not unsigned integers")?;
        let packed = |data: &SparseData, size| {
            let bytes = self.span(data.buffer_view, data.byte_offset, *changed, size, size);
            bytes.map(|bytes| bytes.chunks(size).take(*changed))
        };
        let places = packed(indices, index.size())?.map(|bytes| index.decode(bytes) as usize);
        let changes = places.zip(packed(values, size)?);
        self.budget.take::<(usize, &[u8])>(*changed)?;
        let mut changes: Vec<_> = changes.collect();
        changes.sort_by_key(|change| change.0);
        if let Some(&(place, _)) = changes.last() {
            ensure!(place < count, "sparse index {place} is out of range for {count} elements");
        }
        Ok(changes)
    }

    /// The chosen elements, or else all, converted by `make`. They must have `N` components.
    pub fn gather<const N: usize, T: Send>(
        &self,
        elements: &Elements,
        chosen: Option<&[u32]>,
        make: impl Fn([f64; N]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let Elements { id, width, .. } = *elements;
        ensure!(width == N, "{id} has {width} components where {N} belong");
        let count = chosen.map_or(elements.count, <[u32]>::len);
        self.budget.take::<T>(count).with_context(|| format!("{id} of {count} elements"))?;
        let read = |index: usize| {
            let element = chosen.map_or(index, |chosen| chosen[index] as usize);
            make(std::array::from_fn(|component| elements.value(element, component)))
        };
        Ok((0..count).into_par_iter().with_min_len(GRAIN).map(read).collect())
    }

    /// Every element of an accessor, converted by `make`.
    pub fn elements<const N: usize, T: Send>(
        &self,
        id: Id<Accessor>,
        make: impl Fn([f64; N]) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.gather(&self.accessor(id)?, None, make)
    }

    /// Every element of an accessor of vertex indices.
    pub fn indices(&self, id: Id<Accessor>) -> Result<Vec<u32>> {
        let elements = self.accessor(id)?;
        let is_whole = elements.component.is_index() && elements.unit.is_none();
        ensure!(is_whole, "the indices of {id} are not unsigned integers");
        self.gather(&elements, None, |[index]| index as u32)
    }
}
