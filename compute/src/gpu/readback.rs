//! Bringing results back to the CPU.

use std::sync::mpsc::{Receiver, Sender, channel};

use bytemuck::Pod;

use super::Gpu;
use crate::{Error, Result};

/// Reads a small buffer each frame without ever waiting. Results come a frame or more late.
pub struct Readback<T> {
    gpu: Gpu,
    idle: Vec<wgpu::Buffer>,
    sender: Sender<(u64, wgpu::Buffer)>,
    finished: Receiver<(u64, wgpu::Buffer)>,
    latest: Option<(u64, T)>,
}

impl<T: Pod> Readback<T> {
    /// A readback with no result yet.
    pub fn new(gpu: &Gpu) -> Self {
        let (sender, finished) = channel();
        Self { gpu: gpu.clone(), idle: Vec::new(), sender, finished, latest: None }
    }

    /// Asks for the `T` in `source`, as of this point in `frame`.
    pub fn request(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        frame: u64,
        source: &wgpu::Buffer,
    ) {
        self.latest();
        let staging = self.idle.pop().unwrap_or_else(|| self.gpu.staging(size_of::<T>() as u64));
        encoder.copy_buffer_to_buffer(source, 0, &staging, 0, staging.size());
        let (sender, mapped) = (self.sender.clone(), staging.clone());
        encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., move |result| {
            if result.is_ok() {
                // The receiver is gone only if nobody wants the result any more.
                sender.send((frame, mapped)).ok();
            }
        });
    }

    /// The newest result that has arrived, and its frame.
    pub fn latest(&mut self) -> Option<(u64, T)> {
        for (frame, staging) in self.finished.try_iter() {
            if let Ok(bytes) = staging.get_mapped_range(..) {
                self.latest = Some((frame, bytemuck::pod_read_unaligned(&bytes)));
            }
            staging.unmap();
            self.idle.push(staging);
        }
        self.latest
    }
}

impl Gpu {
    fn staging(&self, size: u64) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("readback"),
            size,
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    fn read_staged(
        &self,
        size: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<wgpu::BufferView> {
        Error::check_limit("bytes read back", size, self.device.limits().max_buffer_size)?;
        let (staging, mut encoder) = (self.staging(size), self.encoder());
        copy(&mut encoder, &staging);
        let (sender, mapped) = channel();
        encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., move |result| {
            sender.send(result).ok();
        });
        self.queue.submit([encoder.finish()]);
        self.wait()?;
        // Another thread that polls the device may be the one that runs the callback.
        mapped.recv().ok();
        staging.get_mapped_range(..).map_err(|error| Error::Device(error.to_string()))
    }

    /// Waits for the GPU and reads a whole buffer.
    pub fn read_buffer<T: Pod>(&self, buffer: &wgpu::Buffer) -> Result<Vec<T>> {
        let bytes = self.read_staged(buffer.size(), |encoder, staging| {
            encoder.copy_buffer_to_buffer(buffer, 0, staging, 0, buffer.size());
        })?;
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }

    /// Waits for the GPU and reads a texture whose texels are `T`, row by row.
    pub fn read_texture<T: Pod>(&self, texture: &wgpu::Texture) -> Result<Vec<T>> {
        let row = texture.width() as usize * size_of::<T>();
        let stride = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        let bytes =
            self.read_staged(stride as u64 * u64::from(texture.height()), |encoder, buffer| {
                let layout = wgpu::TexelCopyBufferLayout {
                    bytes_per_row: Some(stride as u32),
                    ..Default::default()
                };
                let target = wgpu::TexelCopyBufferInfo { buffer, layout };
                encoder.copy_texture_to_buffer(texture.as_image_copy(), target, texture.size());
            })?;
        let rows = bytes.chunks(stride).map(|padded| bytemuck::cast_slice(&padded[..row]));
        Ok(rows.collect::<Vec<&[T]>>().concat())
    }

    /// Replaces one mip of a texture whose texels are `T`, before the next submitted work.
    pub fn write_texture<T: Pod>(&self, texture: &wgpu::Texture, mip_level: u32, texels: &[T]) {
        let size = texture.size().mip_level_size(mip_level, wgpu::TextureDimension::D2);
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(size.width * size_of::<T>() as u32),
            ..Default::default()
        };
        let target = wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() };
        self.queue.write_texture(target, bytemuck::cast_slice(texels), layout, size);
    }
}
