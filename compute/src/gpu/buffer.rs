//! Buffers whose size follows their content, and uploads to them.

use std::{marker::PhantomData, ops::Range};

use bytemuck::Pod;
use range_alloc::RangeAllocator;
use wgpu::util::StagingBelt;

use super::{Bindings, Gpu, shared::JoinedWrites};
use crate::Result;

/// Uploads through the frame's own encoder, so that they are ordered with its passes and timed
/// with them. The staging memory is reused.
pub struct Uploader(StagingBelt);

impl Uploader {
    /// An uploader with no memory yet.
    pub fn new(gpu: &Gpu) -> Self {
        Self(StagingBelt::new(gpu.device.clone(), 1 << 16))
    }

    /// Writes `values` at the start of `buffer`.
    pub fn write<T: Pod>(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        buffer: &wgpu::Buffer,
        values: &[T],
    ) {
        self.write_at(encoder, buffer, 0, values);
    }

    /// Writes `values` from the `first` of a buffer of them on.
    pub fn write_at<T: Pod>(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        buffer: &wgpu::Buffer,
        first: usize,
        values: &[T],
    ) {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        if let Some(size) = wgpu::BufferSize::new(bytes.len() as u64) {
            self.0
                .write_buffer(encoder, buffer, (first * size_of::<T>()) as u64, size)
                .copy_from_slice(bytes);
        }
    }

    /// Ends the writes into this encoder.
    pub fn finish(&mut self, encoder: &wgpu::CommandEncoder) {
        self.0.finish_and_recall_on_submit(encoder);
    }
}

/// A buffer that is rewritten whole, and grows when it has to.
pub struct List<T> {
    label: &'static str,
    buffer: wgpu::Buffer,
    values: PhantomData<T>,
}

impl<T: Pod> List<T> {
    /// A list with room for `capacity` values. `label` is its name in the shaders.
    pub fn new(gpu: &Gpu, label: &'static str, capacity: u32) -> Result<Self> {
        Ok(Self { label, buffer: gpu.buffer::<T>(label, capacity)?, values: PhantomData })
    }

    /// The current buffer.
    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    /// Names the current buffer. Call it again after the list may have grown.
    pub fn bind(&self, bindings: &mut Bindings) {
        bindings.set(self.label, &self.buffer);
    }

    /// How many values fit.
    pub fn capacity(&self) -> u32 {
        (self.buffer.size() / size_of::<T>() as u64) as u32
    }

    /// The most values that the device lets such a list hold.
    pub fn max_capacity(gpu: &Gpu) -> u32 {
        (gpu.max_binding_bytes() / size_of::<T>() as u64).min(u32::MAX.into()) as u32
    }

    /// Makes room for `count` values, and some more. Growing loses the content.
    pub fn reserve(&mut self, gpu: &Gpu, count: u32) -> Result<()> {
        let roomy = count.saturating_add(count / 4).min(Self::max_capacity(gpu)).max(count);
        self.reserve_exact(gpu, if count > self.capacity() { roomy } else { count })
    }

    /// The same, with no more room than that.
    pub fn reserve_exact(&mut self, gpu: &Gpu, count: u32) -> Result<()> {
        if count > self.capacity() {
            self.buffer = gpu.buffer::<T>(self.label, count)?;
        }
        Ok(())
    }

    /// Replaces the content.
    pub fn write(
        &mut self,
        gpu: &Gpu,
        uploader: &mut Uploader,
        encoder: &mut wgpu::CommandEncoder,
        values: &[T],
    ) -> Result<()> {
        self.write_joined(gpu, uploader, encoder, &[values])
    }

    /// Replaces the content with several parts, one after another.
    pub fn write_joined(
        &mut self,
        gpu: &Gpu,
        uploader: &mut Uploader,
        encoder: &mut wgpu::CommandEncoder,
        parts: &[&[T]],
    ) -> Result<()> {
        let count: usize = parts.iter().map(|part| part.len()).sum();
        self.reserve(gpu, count.try_into().unwrap_or(u32::MAX))?;
        let mut first = 0;
        for part in parts {
            uploader.write_at(encoder, &self.buffer, first, part);
            first += part.len();
        }
        Ok(())
    }
}

/// A buffer that hands out ranges, takes them back, and keeps its content when it grows.
pub struct Arena<T> {
    list: List<T>,
    ranges: RangeAllocator<u32>,
    /// The end of the furthest range handed out since the arena was last empty.
    extent: u32,
    writes: JoinedWrites,
}

impl<T: Pod> Arena<T> {
    /// An empty arena. `label` is its name in the shaders.
    pub fn new(gpu: &Gpu, label: &'static str) -> Result<Self> {
        Ok(Self {
            list: List::new(gpu, label, 1)?,
            ranges: RangeAllocator::new(0..u32::MAX),
            extent: 0,
            writes: JoinedWrites::new(gpu),
        })
    }

    fn buffer(&self) -> &wgpu::Buffer {
        self.list.buffer()
    }

    /// Sends off what was written, and names the current buffer. Call it again after any change.
    pub fn bind(&mut self, bindings: &mut Bindings) {
        self.writes.flush();
        self.list.bind(bindings);
    }

    /// No range in use ends after this.
    pub fn extent(&self) -> u32 {
        self.extent
    }

    /// The bytes of the ranges in use.
    pub fn used_bytes(&self) -> u64 {
        u64::from(u32::MAX - self.ranges.total_available()) * size_of::<T>() as u64
    }

    /// Reserves `count` values.
    pub fn allocate(&mut self, gpu: &Gpu, count: usize) -> Result<Range<u32>> {
        if count == 0 {
            return Ok(0..0);
        }
        let limit = List::<T>::max_capacity(gpu);
        let fitting =
            u32::try_from(count).ok().and_then(|count| self.ranges.allocate_range(count).ok());
        let range = match fitting {
            Some(range) if range.end <= limit => range,
            refused => {
                refused.into_iter().for_each(|range| self.ranges.free_range(range));
                return Err(crate::Error::Limit {
                    what: format!(
                        "bytes of the scene's `{}` in one buffer of this device",
                        self.list.label
                    ),
                    needed: (u64::from(self.extent) + count as u64) * size_of::<T>() as u64,
                    limit: gpu.max_binding_bytes(),
                });
            }
        };
        if range.end > self.list.capacity() {
            self.writes.flush();
            let old = self.buffer().clone();
            self.list.reserve(gpu, range.end)?;
            let mut encoder = gpu.encoder();
            encoder.copy_buffer_to_buffer(&old, 0, self.buffer(), 0, old.size());
            gpu.queue.submit([encoder.finish()]);
        }
        self.extent = self.extent.max(range.end);
        Ok(range)
    }

    /// Reserves a range and fills it.
    pub fn insert(&mut self, gpu: &Gpu, values: &[T]) -> Result<Range<u32>> {
        let range = self.allocate(gpu, values.len())?;
        self.write(range.start, values);
        Ok(range)
    }

    /// Fills a reserved range, before the work that is submitted after the next [`Self::bind`].
    pub fn write(&mut self, start: u32, values: &[T]) {
        let offset = u64::from(start) * size_of::<T>() as u64;
        self.writes.write(self.list.buffer(), offset, bytemuck::cast_slice(values));
    }

    /// Takes a range back, for later allocations to use.
    pub fn free(&mut self, range: Range<u32>) {
        if !range.is_empty() {
            self.ranges.free_range(range);
        }
        if self.ranges.is_empty() {
            self.extent = 0;
        }
    }
}
