//! The length of a list that one kernel appends to, behind the indirect arguments of the next.

use std::mem::offset_of;

use vsm_shaders::{constants::GRID_WIDTH, types::Queue};

use super::{Bindings, Gpu};

impl Bindings {
    /// Creates and names an empty queue.
    pub fn create_queue(&mut self, gpu: &Gpu, name: &'static str) -> &mut Self {
        let empty = Queue { columns: GRID_WIDTH, rows: 0, layers: 1, demand: 0 };
        self.set(name, &gpu.buffer_of(name, &[empty]))
    }

    /// Records the emptying of the queue with this name.
    pub fn empty_queue(&self, encoder: &mut wgpu::CommandEncoder, name: &str) {
        for field in [offset_of!(Queue, rows), offset_of!(Queue, demand)] {
            encoder.clear_buffer(self.buffer(name), field as u64, Some(4));
        }
    }
}
