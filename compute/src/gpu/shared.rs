//! Many small buffers and writes as few large ones.
//!
//! wgpu allocates memory for each buffer and for each write to one, and its allocator searches all
//! its free ranges every time. So the time for thousands of them grows with their square.

use bytemuck::Pod;

use super::{Gpu, Resource, packet::ALIGNMENT};
use crate::Result;

/// Writes and buffers of this size are worth an allocation of their own.
const LARGE: usize = 1 << 20;

/// Holds writes back for as long as each starts where the last one ended.
pub(super) struct JoinedWrites {
    queue: wgpu::Queue,
    start: Option<(wgpu::Buffer, u64)>,
    bytes: Vec<u8>,
}

impl JoinedWrites {
    pub fn new(gpu: &Gpu) -> Self {
        Self { queue: gpu.queue.clone(), start: None, bytes: Vec::new() }
    }

    pub fn write(&mut self, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        let follows = |(own, start): &(wgpu::Buffer, u64)| {
            own == buffer && start + self.bytes.len() as u64 == offset
        };
        if !self.start.as_ref().is_some_and(follows) || self.bytes.len() + bytes.len() > LARGE {
            self.flush();
        }
        if bytes.len() > LARGE {
            return self.queue.write_buffer(buffer, offset, bytes);
        }
        self.start.get_or_insert_with(|| (buffer.clone(), offset));
        self.bytes.extend(bytes);
    }

    pub fn flush(&mut self) {
        if let Some((buffer, offset)) = self.start.take() {
            self.queue.write_buffer(&buffer, offset, &std::mem::take(&mut self.bytes));
        }
    }
}

/// Packs small contents that shaders only read into common buffers. Each of those is freed with
/// the last resource in it.
pub struct SharedBuffers {
    gpu: Gpu,
    open: wgpu::Buffer,
    used: usize,
    writes: JoinedWrites,
}

impl SharedBuffers {
    /// With nothing in them.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let open = gpu.buffer::<u8>("shared", LARGE as u32)?;
        Ok(Self { gpu: gpu.clone(), open, used: 0, writes: JoinedWrites::new(gpu) })
    }

    /// A resource that holds `values`, at least one, after the next [`Self::flush`].
    pub fn insert<T: Pod>(&mut self, label: &str, values: &[T]) -> Result<Resource> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        if bytes.len() > LARGE / 8 {
            return Ok(Resource::Buffer(self.gpu.buffer_of(label, values)));
        }
        let padded = bytes.len().next_multiple_of(ALIGNMENT);
        if self.used + padded > LARGE {
            (self.open, self.used) = (self.gpu.buffer::<u8>("shared", LARGE as u32)?, 0);
        }
        let range = self.used as u64..(self.used + bytes.len()) as u64;
        self.writes.write(&self.open, range.start, bytes);
        self.writes.write(&self.open, range.end, &[0; ALIGNMENT][..padded - bytes.len()]);
        self.used += padded;
        Ok(Resource::Stretch(self.open.clone(), range))
    }

    /// Sends off what was inserted, ahead of the next submitted work.
    pub fn flush(&mut self) {
        self.writes.flush();
    }
}
