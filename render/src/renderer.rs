//! One frame: the camera pass, the shadows, and shading.

use std::time::{Duration, Instant};

use glam::UVec2;
use image::{ImageBuffer, Luma, RgbaImage};
use vsm::{Camera, Frame, Gpu, MASK_FORMAT, Profiler, Recorder, Result, ShadowMethod, Sun, Timing};
use vsm_compute::gpu::{Bindings, Kernel, tracy};
use vsm_shaders::{constants::SHADE_GROUP, programs, types};
use wgpu::TextureUsages;

use crate::{World, camera_pass::SurfaceTargets};

/// The share of light that haze takes over the scene's diagonal, as an exponent.
const HAZE: f64 = 1.6;

/// How a frame looks at the world.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    /// The camera.
    pub camera: Camera,
    /// The light.
    pub sun: Sun,
    /// Seeds any noise.
    pub number: u64,
}

/// Draws frames of one size into textures.
pub struct Renderer {
    gpu: Gpu,
    profiler: Profiler,
    surfaces: SurfaceTargets,
    mask: wgpu::TextureView,
    picture: wgpu::TextureView,
    bindings: Bindings,
    shade: Kernel,
}

impl Renderer {
    /// The name of the span from the finished camera depth to the finished mask.
    pub const SHADOW_SPAN: &str = "shadows";

    /// Fails if the device cannot make images of this size.
    pub fn new(gpu: &Gpu, size: UVec2) -> Result<Self> {
        let (surfaces, mask, picture) = targets(gpu, size)?;
        let mut bindings = Bindings::default();
        bindings.create::<types::Shading>(gpu, "shading", 1)?;
        Ok(Self {
            gpu: gpu.clone(),
            profiler: Profiler::new(gpu),
            surfaces,
            mask,
            picture,
            bindings,
            shade: Kernel::new(gpu, &programs::SHADE, &[]),
        })
    }

    /// The size of its images.
    pub fn size(&self) -> UVec2 {
        self.surfaces.size
    }

    /// Changes the size of its images.
    pub fn resize(&mut self, size: UVec2) -> Result<()> {
        if size != self.size() {
            (self.surfaces, self.mask, self.picture) = targets(&self.gpu, size)?;
        }
        Ok(())
    }

    /// Submits a frame, and returns the CPU time that its shadows took to record.
    pub fn draw(
        &mut self,
        world: &mut World,
        shot: Shot,
        method: &mut dyn ShadowMethod,
    ) -> Result<Duration> {
        let _zone = tracy::zone("encode");
        let camera = self.encode("camera", |recorder| {
            world.camera_pass.record(recorder.encoder, &world.scene, &shot.camera, &self.surfaces)
        })?;

        let start = Instant::now();
        let shadows = self.encode(Self::SHADOW_SPAN, |recorder| {
            world.scene.commit(recorder)?;
            let frame = Frame {
                scene: &world.scene,
                camera: shot.camera,
                sun: shot.sun,
                depth: &self.surfaces.depth,
                normals: &self.surfaces.geometric_normals,
                mask: &self.mask,
                number: shot.number,
            };
            method.record(recorder, &frame)
        })?;
        let shadow_time = start.elapsed();

        let mut encoder = self.gpu.encoder();
        self.shade(&mut encoder, world, shot);
        self.profiler.submit([camera, shadows], encoder);
        Ok(shadow_time)
    }

    fn encode(
        &self,
        span: &str,
        work: impl FnOnce(&mut Recorder) -> Result<()>,
    ) -> Result<wgpu::CommandBuffer> {
        let mut encoder = self.gpu.encoder();
        Recorder::new(&mut encoder, Some(&self.profiler)).span(span, work)?;
        Ok(encoder.finish())
    }

    fn shade(&mut self, encoder: &mut wgpu::CommandEncoder, world: &World, shot: Shot) {
        let scene = world.scene.bounds().or_unit();
        // Haze shows the depth of a scene that one stands in. A model seen from outside stays clear.
        let outside = (shot.camera.eye.distance(scene.center()) / scene.diagonal()).powi(4);
        let shading = types::Shading {
            world_from_clip: shot.camera.clip_from_relative(self.size()).inverse().as_mat4(),
            to_sun: shot.sun.direction().as_vec3(),
            haze: (HAZE / (scene.diagonal() * (1.0 + 200.0 * outside))) as f32,
        };
        self.gpu.queue.write_buffer(
            self.bindings.buffer("shading"),
            0,
            bytemuck::bytes_of(&shading),
        );
        self.bindings
            .set("camera_depth", &self.surfaces.depth)
            .set("shading_normals", &self.surfaces.shading_normals)
            .set("albedos", &self.surfaces.albedos)
            .set("visibilities", &self.mask)
            .set("picture", &self.picture);
        let groups = ((self.size() + SHADE_GROUP - 1) / SHADE_GROUP).extend(1);
        Recorder::new(encoder, Some(&self.profiler)).compute(&[&self.bindings]).dispatch(
            "shade",
            &mut self.shade,
            groups,
        );
    }

    /// The timers of the newest frame that has finished since the last call.
    pub fn finished_frame(&mut self) -> Option<Vec<Timing>> {
        self.profiler.finished_frame()
    }

    /// The last frame's picture, encoded as sRGB in a linear format.
    pub fn picture(&self) -> &wgpu::TextureView {
        &self.picture
    }

    /// Waits for the last frame's picture.
    pub fn read_picture(&self) -> Result<RgbaImage> {
        let texels = self.gpu.read_texture::<[u8; 4]>(self.picture.texture())?;
        Ok(self.image(texels.into_flattened()))
    }

    /// Waits for the last frame's mask.
    pub fn read_mask(&self) -> Result<ImageBuffer<Luma<f32>, Vec<f32>>> {
        Ok(self.image(self.gpu.read_texture(self.mask.texture())?))
    }

    fn image<P: image::Pixel>(
        &self,
        samples: Vec<P::Subpixel>,
    ) -> ImageBuffer<P, Vec<P::Subpixel>> {
        ImageBuffer::from_raw(self.size().x, self.size().y, samples)
            .expect("a texture has a texel for each pixel")
    }
}

fn targets(
    gpu: &Gpu,
    size: UVec2,
) -> Result<(SurfaceTargets, wgpu::TextureView, wgpu::TextureView)> {
    let usage = TextureUsages::STORAGE_BINDING | TextureUsages::COPY_DST;
    Ok((
        SurfaceTargets::new(gpu, size)?,
        gpu.texture("mask", size, MASK_FORMAT, usage)?,
        gpu.texture("picture", size, wgpu::TextureFormat::Rgba8Unorm, usage)?,
    ))
}
