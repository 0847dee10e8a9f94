//! Reads accessors of any component type, interleaved or sparse.

use anyhow::{Context, Result, ensure};
use gltf::json::{Accessor, Index, accessor::ComponentType, buffer::View};

use super::document::{Document, known};

/// An accessor with no data of its own is all zeros, so the file's size does not bound it.
const MAX_IMPLICIT_COMPONENTS: usize = 1 << 28;

/// The shape of an accessor's elements.
#[derive(Clone, Copy)]
struct Format {
    component: ComponentType,
    width: usize,
    normalized: bool,
}

impl Format {
    /// `f64` holds every component type exactly.
    fn decode(self, bytes: &[u8]) -> f64 {
        let scaled =
            |value: f64, most: f64| if self.normalized { (value / most).max(-1.0) } else { value };
        match self.component {
            ComponentType::I8 => scaled((bytes[0] as i8).into(), 127.0),
            ComponentType::U8 => scaled(bytes[0].into(), 255.0),
            ComponentType::I16 => scaled(i16::from_le_bytes([bytes[0], bytes[1]]).into(), 32767.0),
            ComponentType::U16 => scaled(u16::from_le_bytes([bytes[0], bytes[1]]).into(), 65535.0),
            ComponentType::U32 => {
                u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into()
            }
            ComponentType::F32 => {
                f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into()
            }
        }
    }
}

impl Document<'_> {
    /// Every element of an accessor that has `N` components, converted by `make`.
    pub fn elements<const N: usize, T>(
        &self,
        index: Index<Accessor>,
        make: impl Fn([f64; N]) -> T,
    ) -> Result<Vec<T>> {
        let (values, width) = self.components(index)?;
        ensure!(width == N, "accessor {index} has {width} components where {N} belong");
        Ok(values.as_chunks().0.iter().copied().map(make).collect())
    }

    /// Every component of an accessor, and how many make an element.
    pub fn components(&self, index: Index<Accessor>) -> Result<(Vec<f64>, usize)> {
        self.read_accessor(self.get(index)?).with_context(|| format!("accessor {index}"))
    }

    fn read_accessor(&self, accessor: &Accessor) -> Result<(Vec<f64>, usize)> {
        let format = Format {
            component: known(accessor.component_type, "component type")?.0,
            width: known(accessor.type_, "element type")?.multiplicity(),
            normalized: accessor.normalized,
        };
        let (count, width) = (accessor.count.0 as usize, format.width);
        let mut values = if let Some(view) = accessor.buffer_view {
            self.read_view(view, accessor.byte_offset.unwrap_or_default().0, count, format)?
        } else {
            ensure!(
                count <= MAX_IMPLICIT_COMPONENTS / width,
                "it claims {count} elements and has no data"
            );
            vec![0.0; count * width]
        };
        if let Some(sparse) = &accessor.sparse {
            let index_format = Format {
                component: known(sparse.indices.component_type, "index type")?.0,
                width: 1,
                normalized: false,
            };
            let changed = sparse.count.0 as usize;
            let places = self.read_view(
                sparse.indices.buffer_view,
                sparse.indices.byte_offset.0,
                changed,
                index_format,
            )?;
            let changes = self.read_view(
                sparse.values.buffer_view,
                sparse.values.byte_offset.0,
                changed,
                format,
            )?;
            for (place, element) in places.into_iter().zip(changes.chunks(width)) {
                ensure!(
                    (place as usize) < count,
                    "sparse index {place} is out of range for {count} elements"
                );
                values[place as usize * width..][..width].copy_from_slice(element);
            }
        }
        Ok((values, width))
    }

    fn read_view(
        &self,
        view: Index<View>,
        offset: u64,
        count: usize,
        format: Format,
    ) -> Result<Vec<f64>> {
        let size = format.component.size();
        let element = size * format.width;
        let stride = self.get(view)?.byte_stride.map_or(element, |stride| stride.0.max(element));
        let bytes = self.view(view)?.get(offset as usize..).unwrap_or_default();
        let room = bytes.len().checked_sub(element).map_or(0, |rest| rest / stride + 1);
        ensure!(count <= room, "it claims {count} elements, and buffer view {view} holds {room}");
        let mut values = Vec::with_capacity(count * format.width);
        for bytes in bytes.chunks(stride).take(count) {
            values.extend(bytes[..element].chunks(size).map(|component| format.decode(component)));
        }
        Ok(values)
    }
}
