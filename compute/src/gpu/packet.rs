//! Several small inputs in one buffer. A copy costs about as much as an empty dispatch, whatever
//! its size, so they are uploaded together.

use std::ops::Range;

use bytemuck::Pod;

use super::{Bindings, Gpu, Resource, Uploader};
use crate::Result;

/// No device needs a binding's start aligned further.
pub(super) const ALIGNMENT: usize = 256;
/// Changes closer than this many bytes share a copy.
const NEAR: usize = 1 << 13;

/// Named stretches of a buffer. A shader that writes to one calls for a [`Self::resend`].
pub struct Packet {
    buffer: wgpu::Buffer,
    stretches: Vec<(&'static str, Range<usize>)>,
    content: Vec<u8>,
    changed: Vec<Range<usize>>,
}

impl Packet {
    /// Makes a zeroed stretch of each name and size in bytes, and adds them to `bindings`.
    pub fn new(
        gpu: &Gpu,
        sizes: &[(&'static str, usize)],
        bindings: &mut Bindings,
    ) -> Result<Self> {
        let (mut stretches, mut end) = (Vec::new(), 0);
        for &(name, size) in sizes {
            stretches.push((name, end..end + size));
            end += size.next_multiple_of(ALIGNMENT);
        }
        let buffer = gpu.buffer::<u8>("packet", end as u32)?;
        for (name, bytes) in &stretches {
            bindings
                .set(name, Resource::Stretch(buffer.clone(), bytes.start as u64..bytes.end as u64));
        }
        Ok(Self { buffer, stretches, content: vec![0; end], changed: Vec::new() })
    }

    /// Writes `values` from the `first` of a stretch of them on. False if it has none of that name.
    pub fn write<T: Pod>(&mut self, name: &str, first: usize, values: &[T]) -> bool {
        let Some((_, stretch)) = self.stretches.iter().find(|(own, _)| *own == name) else {
            return false;
        };
        let (bytes, start) = (bytemuck::cast_slice(values), stretch.start + first * size_of::<T>());
        let content = &mut self.content[start..stretch.end][..bytes.len()];
        if content != bytes {
            content.copy_from_slice(bytes);
            self.changed.push(start..start + bytes.len());
        }
        true
    }

    /// Counts all of a stretch as changed.
    pub fn resend(&mut self, name: &str) {
        let stretches = self.stretches.iter().filter(|(own, _)| *own == name);
        self.changed.extend(stretches.map(|(_, bytes)| bytes.clone()));
    }

    /// Uploads what has changed.
    pub fn upload(&mut self, uploader: &mut Uploader, encoder: &mut wgpu::CommandEncoder) {
        self.changed.sort_by_key(|bytes| bytes.start);
        self.changed.dedup_by(|next, last| {
            let is_near = next.start < last.end + NEAR;
            last.end = last.end.max(if is_near { next.end } else { 0 });
            is_near
        });
        for bytes in self.changed.drain(..) {
            uploader.write_at(encoder, &self.buffer, bytes.start, &self.content[bytes]);
        }
    }
}
