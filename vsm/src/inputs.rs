//! A frame as every method's shaders see it.

use std::sync::LazyLock;

use bytemuck::Pod;
use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, DVec4, Mat3A, UVec2, UVec3};
use vsm_compute::{
    Result,
    geometry::{Camera, DepthOrder},
    gpu::{Bindings, Gpu, Packet, Uploader, image_grid},
};
use vsm_shaders::{
    constants::{NOISE_SIZE, PIXEL_GROUP},
    types,
};

use crate::Frame;

/// What the noise advances by in a frame: the golden ratio, and for the second value a number whose
/// multiples keep clear of that one's.
const NOISE_STEP: DVec2 = DVec2::new(0.618_033_988_749_895, 0.414_213_562_373_095);

/// Three steps of a depth of 24 bits, or of a float near one. Only a reversed perspective's is finer.
const DEPTH_DOUBT: f32 = 1.5 * f32::EPSILON;

/// A method's own resources, with the frame's among them.
pub struct Inputs {
    pub bindings: Bindings,
    pub uploader: Uploader,
    packet: Packet,
}

impl Inputs {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Self::with(gpu, Bindings::default(), &[])
    }

    /// `packed` has the names and the sizes of the inputs that are uploaded together with the frame.
    pub fn with(
        gpu: &Gpu,
        mut bindings: Bindings,
        packed: &[(&'static str, usize)],
    ) -> Result<Self> {
        static NOISE: LazyLock<Vec<f32>> = LazyLock::new(blue_noise);
        bindings.set("blue_noise", &gpu.buffer_of("blue_noise", &NOISE));
        let sizes = [&[("frame", size_of::<types::Frame>())], packed].concat();
        let packet = Packet::new(gpu, &sizes, &mut bindings)?;
        Ok(Self { bindings, uploader: Uploader::new(gpu), packet })
    }

    /// Writes to one of the buffers. [`Self::finish`] or [`Self::flush`] must follow.
    pub fn write<T: Pod>(&mut self, encoder: &mut wgpu::CommandEncoder, name: &str, values: &[T]) {
        self.write_at(encoder, name, 0, values);
    }

    /// The same, from its `first` value on.
    pub fn write_at<T: Pod>(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        name: &str,
        first: usize,
        values: &[T],
    ) {
        if !self.packet.write(name, first, values) {
            self.uploader.write_at(encoder, self.bindings.buffer(name), first, values);
        }
    }

    /// Takes in the frame, and ends the writes into this encoder.
    pub fn finish(&mut self, encoder: &mut wgpu::CommandEncoder, frame: &Frame) {
        self.bindings
            .set("camera_depth", frame.depth)
            .set("camera_normals", frame.normals)
            .set("mask", frame.mask);
        self.write(encoder, "frame", &[frame.uniforms()]);
        self.flush(encoder);
    }

    /// Only ends the writes.
    pub fn flush(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.packet.upload(&mut self.uploader, encoder);
        self.uploader.finish(encoder);
    }
}

/// The part of a frame that needs no light.
pub fn camera_uniforms(camera: &Camera, size: UVec2, light_from_world: DMat3) -> types::Frame {
    let clip_from_light =
        camera.clip_from_relative(size) * DMat4::from_mat3(light_from_world.transpose());
    let is_standard = camera.depth_order() == DepthOrder::Standard;
    types::Frame {
        light_from_clip: clip_from_light.inverse().as_mat4(),
        clip_from_light: clip_from_light.as_mat4(),
        light_from_world: Mat3A::from(light_from_world.as_mat3()),
        size,
        sight: (light_from_world * camera.forward() * camera.fixed_distance().unwrap_or(0.0))
            .as_vec3(),
        cleared_depth: is_standard.into(),
        depth_doubt: if is_standard || camera.fixed_distance().is_some() {
            DEPTH_DOUBT
        } else {
            0.0
        },
        footprint: camera.footprint(size) as f32,
        ..Default::default()
    }
}

impl Frame<'_> {
    /// The dispatch with a lane for each pixel.
    pub(crate) fn pixel_grid(&self) -> UVec3 {
        image_grid(self.size(), UVec2::splat(PIXEL_GROUP))
    }

    /// The same, but empty if there is no sun.
    pub(crate) fn sun_grid(&self) -> UVec3 {
        self.pixel_grid() * u32::from(self.sun.is_some())
    }

    fn uniforms(&self) -> types::Frame {
        types::Frame {
            exits: self.exits().as_mat4(),
            channels: self.first_sun().channels().into(),
            spread: self.first_sun().spread() as f32,
            noise_shift: (NOISE_STEP * f64::from(self.noise_seed as u32)).fract().as_vec2(),
            ..camera_uniforms(&self.camera, self.size(), self.first_sun().light_from_world())
        }
    }

    /// For each side of the scene's box that faces the sun, and for its top as the sun sees it, a
    /// plane that gives the height at which every ray toward the sun has passed it.
    fn exits(&self) -> DMat4 {
        let light_from_world = self.first_sun().light_from_world();
        let scene =
            self.scene.bounds().or_unit().transformed(DAffine3::from_translation(-self.camera.eye));
        let top =
            DVec3::NEG_Z.extend(scene.transformed(DAffine3::from_mat3(light_from_world)).max.z);
        let side = |axis: usize| -> DVec4 {
            let along = self.first_sun().direction()[axis];
            let least_rate =
                along.abs() - self.first_sun().spread() * (1.0 - along * along).max(0.0).sqrt();
            let face = if along > 0.0 { scene.max[axis] } else { scene.min[axis] };
            let plane = (-light_from_world.col(axis)).extend(face) * along.signum() / least_rate;
            if least_rate > 1e-3 { plane } else { top }
        };
        DMat4::from_cols(side(0), side(1), side(2), top)
    }
}

/// Ranks a tile's texels by filling its emptiest place again and again, as the second half of
/// Ulichney's void-and-cluster method does.
fn blue_noise() -> Vec<f32> {
    const SIZE: usize = NOISE_SIZE as usize;
    let falloff: [f32; SIZE] =
        std::array::from_fn(|i| (-(i.min(SIZE - i).pow(2) as f32) / 7.2).exp());
    // Uneven from the start, or the first texels would fall into a lattice.
    let scramble =
        |i: u32| (i.wrapping_mul(0x9e37_79b9) ^ i.wrapping_mul(i).wrapping_mul(0x85eb_ca6b)) >> 8;
    let mut crowding: Vec<f32> =
        (0..NOISE_SIZE.pow(2)).map(|i| scramble(i) as f32 * 1e-9).collect();
    let mut noise = vec![0.0; SIZE * SIZE];
    for rank in 0..noise.len() {
        let least = crowding.iter().copied().fold(f32::INFINITY, f32::min);
        let emptiest = crowding.iter().position(|&value| value == least).unwrap_or(0);
        noise[emptiest] = (rank as f32 + 0.5) / (SIZE * SIZE) as f32;
        crowding[emptiest] = f32::INFINITY;
        let near = || (0..8).chain(SIZE - 7..SIZE);
        for (x, y) in near().flat_map(|y| near().map(move |x| (x, y))) {
            crowding[(emptiest / SIZE + y) % SIZE * SIZE + (emptiest + x) % SIZE] +=
                falloff[x] * falloff[y];
        }
    }
    noise
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_noise_is_even_and_has_no_low_frequencies() {
        let (noise, size) = (blue_noise(), NOISE_SIZE as usize);
        let mut ranks: Vec<_> =
            noise.iter().map(|value| (value * noise.len() as f32) as usize).collect();
        ranks.sort_unstable();
        assert!(ranks.into_iter().eq(0..noise.len()));
        // The means of 4×4 texels of white noise would have a variance of 1/192.
        let block = |start: usize| {
            (0..16).map(|i| noise[(start + i / 4 * size + i % 4) % noise.len()] - 0.5).sum::<f32>()
                / 16.0
        };
        let variance =
            (0..noise.len()).map(|start| block(start).powi(2)).sum::<f32>() / noise.len() as f32;
        assert!(variance < 0.25 / 192.0, "{variance}");
    }
}
