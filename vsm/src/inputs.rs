//! A frame as every method's shaders see it.

use bytemuck::Pod;
use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4, Mat3A, UVec2, UVec3};
use vsm_compute::{
    Result,
    geometry::{Camera, DepthOrder},
    gpu::{Bindings, Gpu, Packet, Uploader, image_grid},
};
use vsm_shaders::{constants::PIXEL_GROUP, types};

use crate::{Frame, noise};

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
        bindings.set("blue_noise", &gpu.buffer_of("blue_noise", &noise::TILE));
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

    /// Has one of the packed inputs uploaded whole, whether or not it changes.
    pub fn resend(&mut self, name: &str) {
        self.packet.resend(name);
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
            noise_shift: noise::shift(self.noise_seed),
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
