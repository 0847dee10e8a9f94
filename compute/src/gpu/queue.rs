//! The length of a list that one kernel appends to, behind the indirect arguments of the next.

use std::mem::offset_of;

use vsm_shaders::{constants::GRID_WIDTH, types::Queue};

use super::{Bindings, Gpu};

impl Bindings {
    /// Creates and names an empty queue.
    pub fn create_queue(&mut self, gpu: &Gpu, name: &'static str) -> &mut Self {
        self.create_layered_queue(gpu, name, 1)
    }

    /// The same, for a consumer that runs so many workgroups at each place of the grid.
    pub fn create_layered_queue(
        &mut self,
        gpu: &Gpu,
        name: &'static str,
        layers: u32,
    ) -> &mut Self {
        let empty = Queue { columns: GRID_WIDTH, rows: 0, layers, demand: 0 };
        self.set(name, &gpu.buffer_of(name, &[empty]))
    }

    /// Records the emptying of the queue with this name.
    pub fn empty_queue(&self, encoder: &mut wgpu::CommandEncoder, name: &str) {
        for field in [offset_of!(Queue, rows), offset_of!(Queue, demand)] {
            encoder.clear_buffer(self.buffer(name), field as u64, Some(4));
        }
    }
}
