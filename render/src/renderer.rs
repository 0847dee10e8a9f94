//! One frame: the camera pass, the shadows, and shading.

use std::time::{Duration, Instant};

use glam::{UVec2, Vec3};
use image::{ImageBuffer, Luma, RgbaImage};
use vsm::{
    Camera, Decal, Frame, Gpu, MASK_FORMAT, OVERLAY_FORMAT, Plane, Probe, Profiler, Recorder,
    Result, Revision, ShadowMethod, Sun, Timing,
};
use vsm_compute::gpu::{Bindings, Kernel, image_grid, tracy};
use vsm_shaders::{constants::SHADE_GROUP, programs, types};
use wgpu::TextureUsages;

use crate::{Score, Show, World, camera_pass::SurfaceTargets, score::Scorer};

/// The share of light that haze takes over the scene's diagonal, as an exponent.
const HAZE: f64 = 1.6;

/// How a frame looks at the world.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    /// The camera.
    pub camera: Camera,
    /// The light.
    pub sun: Sun,
    /// What is left of the light in full shadow.
    pub shadow_tint: Vec3,
    /// What planar shadows fall on, if it is not the default.
    pub ground: Option<Plane>,
    /// Counts the frames.
    pub number: u64,
}

/// What to make of a frame, beyond the shaded picture of one method.
#[derive(Default)]
pub struct Look<'a> {
    /// What the picture shows. A view that the method does not have shows the plain picture.
    pub show: Show,
    /// A second method: what [`Show::Error`] compares with, and what the wipe reveals.
    pub second: Option<&'a mut dyn ShadowMethod>,
    /// The share of the picture's width, on its right, that shows the second method.
    pub wipe: f64,
    /// Whether to run the camera pass even if nothing has moved, as a benchmark should.
    pub always_redraws: bool,
}

struct Targets {
    surfaces: SurfaceTargets,
    masks: [wgpu::TextureView; 2],
    overlay: wgpu::TextureView,
    picture: wgpu::TextureView,
    /// What the surfaces show.
    drawn: Option<(Camera, Revision)>,
}

impl Targets {
    fn new(gpu: &Gpu, size: UVec2) -> Result<Self> {
        let texture = |label, format| {
            gpu.texture(
                label,
                size,
                format,
                TextureUsages::STORAGE_BINDING | TextureUsages::COPY_DST,
            )
        };
        Ok(Self {
            surfaces: SurfaceTargets::new(gpu, size)?,
            masks: [texture("mask", MASK_FORMAT)?, texture("second mask", MASK_FORMAT)?],
            overlay: texture("overlay", OVERLAY_FORMAT)?,
            picture: gpu.texture(
                "picture",
                size,
                Renderer::PICTURE_FORMAT,
                TextureUsages::STORAGE_BINDING | TextureUsages::RENDER_ATTACHMENT,
            )?,
            drawn: None,
        })
    }

    fn frame<'a>(&'a self, world: &'a World, shot: Shot, mask: usize) -> Frame<'a> {
        Frame {
            scene: &world.scene,
            camera: shot.camera,
            sun: shot.sun,
            depth: &self.surfaces.depth,
            normals: &self.surfaces.geometric_normals,
            mask: &self.masks[mask],
            number: shot.number,
            noise_seed: 0,
            ground: shot.ground,
        }
    }

    fn bind(&self, bindings: &mut Bindings, decals: [Option<Decal>; 2]) {
        // Where there is no decal, any texture will do.
        let [first_decal, second_decal] =
            decals.map(|decal| decal.map_or(&self.masks[0], |decal| decal.coverage));
        bindings
            .set("camera_depth", &self.surfaces.depth)
            .set("geometric_normals", &self.surfaces.geometric_normals)
            .set("shading_normals", &self.surfaces.shading_normals)
            .set("albedos", &self.surfaces.albedos)
            .set("first_mask", &self.masks[0])
            .set("second_mask", &self.masks[1])
            .set("first_decal", first_decal)
            .set("second_decal", second_decal)
            .set("overlay", &self.overlay)
            .set("picture", &self.picture);
    }
}

/// Draws frames of one size into textures.
pub struct Renderer {
    gpu: Gpu,
    profiler: Profiler,
    targets: Targets,
    bindings: Bindings,
    shade: Kernel,
    scorer: Option<Scorer>,
}

impl Renderer {
    /// The name of the span from the finished camera depth to the finished mask.
    pub const SHADOW_SPAN: &str = "shadows";
    /// The picture's format. It holds sRGB values.
    pub const PICTURE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

    /// Fails if the device cannot make images of this size.
    pub fn new(gpu: &Gpu, size: UVec2) -> Result<Self> {
        let mut bindings = Bindings::default();
        bindings.create::<types::Shading>(gpu, "shading", 1)?;
        Ok(Self {
            gpu: gpu.clone(),
            targets: Targets::new(gpu, size)?,
            profiler: Profiler::new(gpu),
            bindings,
            shade: Kernel::new(gpu, &programs::SHADE, &[]),
            scorer: None,
        })
    }

    /// Compiles its shaders again, from another handle on the same device.
    pub fn reload(&mut self, gpu: &Gpu) {
        (self.gpu, self.shade, self.scorer) =
            (gpu.clone(), Kernel::new(gpu, &programs::SHADE, &[]), None);
    }

    /// The size of its images.
    pub fn size(&self) -> UVec2 {
        self.targets.surfaces.size
    }

    /// Changes the size of its images.
    pub fn resize(&mut self, size: UVec2) -> Result<()> {
        if size != self.size() {
            self.targets = Targets::new(&self.gpu, size)?;
        }
        Ok(())
    }

    /// Submits a frame, and returns the CPU time that its shadows took to record.
    pub fn draw(
        &mut self,
        world: &mut World,
        shot: Shot,
        method: &mut dyn ShadowMethod,
        look: Look,
    ) -> Result<Duration> {
        let _zone = tracy::zone("encode");
        let mut commands = Vec::new();
        let outcome = self.record(&mut commands, world, shot, method, look);
        // Even after a failure: the scene and the methods count on what they have recorded.
        self.profiler.submit(commands, self.gpu.encoder());
        outcome
    }

    fn record(
        &mut self,
        commands: &mut Vec<wgpu::CommandBuffer>,
        world: &mut World,
        shot: Shot,
        method: &mut dyn ShadowMethod,
        mut look: Look,
    ) -> Result<Duration> {
        let (size, targets) = (self.size(), &self.targets);
        let mut encode = |span: &str, work: &mut dyn FnMut(&mut Recorder) -> Result<()>| {
            let mut encoder = self.gpu.encoder();
            let outcome = Recorder::new(&mut encoder, Some(&self.profiler)).span(span, work);
            commands.push(encoder.finish());
            outcome
        };
        let is_current = |(camera, seen)| {
            camera == shot.camera
                && world.scene.is_committed()
                && world.scene.changes().are_none_since(seen)
        };
        if look.always_redraws || !targets.drawn.is_some_and(is_current) {
            encode("camera", &mut |recorder| {
                world.camera_pass.record(
                    recorder.encoder,
                    &world.scene,
                    &shot.camera,
                    &targets.surfaces,
                )
            })?;
        }

        let start = Instant::now();
        encode(Self::SHADOW_SPAN, &mut |recorder| {
            world.scene.commit(recorder)?;
            method.record(recorder, &targets.frame(world, shot, 0))
        })?;
        let shadow_time = start.elapsed();

        if let Some(second) = &mut look.second {
            encode("second method", &mut |recorder| {
                second.record(recorder, &targets.frame(world, shot, 1))
            })?;
        }
        let mut has_overlay = false;
        if let Show::Maps(view) = look.show
            && let Some(maps) = method.maps().filter(|maps| maps.has_view(view))
        {
            encode("debug view", &mut |recorder| {
                maps.show(recorder, &targets.frame(world, shot, 0), view, &targets.overlay)
            })?;
            has_overlay = true;
        }

        let decals = [method.decal(), look.second.as_ref().and_then(|second| second.decal())];
        targets.bind(&mut self.bindings, decals);
        let groups = image_grid(size, UVec2::splat(SHADE_GROUP));
        if look.show == Show::Error && look.second.is_some() {
            let scorer = self.scorer.take().map_or_else(|| Scorer::new(&self.gpu), Ok)?;
            let scorer = self.scorer.insert(scorer);
            encode("debug view", &mut |recorder| {
                scorer.record(recorder, &self.bindings, shot.sun.direction(), groups);
                Ok(())
            })?;
            has_overlay = true;
        }
        let shading = types::Shading {
            wipe: ((1.0 - if look.second.is_some() { look.wipe } else { 0.0 }) * f64::from(size.x))
                .round() as u32,
            decals: decals
                .map(|decal| decal.map(|decal| decal.color.extend(1.0)).unwrap_or_default()),
            shows_mask: (look.show == Show::Mask).into(),
            has_overlay: has_overlay.into(),
            ..lighting(world, shot, size)
        };
        self.gpu.queue.write_buffer(
            self.bindings.buffer("shading"),
            0,
            bytemuck::bytes_of(&shading),
        );
        encode("picture", &mut |recorder| {
            recorder.compute(&[&self.bindings]).dispatch("shade", &mut self.shade, groups);
            Ok(())
        })?;
        self.targets.drawn = Some((shot.camera, world.scene.changes().revision));
        Ok(shadow_time)
    }

    /// Waits for the GPU and tells where a pixel's shadow came from, in the frame last drawn.
    pub fn probe(
        &self,
        world: &World,
        shot: Shot,
        method: &mut dyn ShadowMethod,
        pixel: UVec2,
    ) -> Result<Option<Probe>> {
        method
            .maps()
            .map_or(Ok(None), |maps| maps.probe(&self.targets.frame(world, shot, 0), pixel))
    }

    /// The totals of the newest finished frame that showed [`Show::Error`].
    pub fn score(&mut self) -> Option<Score> {
        self.scorer.as_mut()?.latest()
    }

    /// The timers of the newest frame that has finished since the last call.
    pub fn finished_frame(&mut self) -> Option<Vec<Timing>> {
        self.profiler.finished_frame()
    }

    /// The last frame's picture, encoded as sRGB in a linear format.
    pub fn picture(&self) -> &wgpu::TextureView {
        &self.targets.picture
    }

    /// Waits for the last frame's picture.
    pub fn read_picture(&self) -> Result<RgbaImage> {
        let texels = self.gpu.read_texture::<[u8; 4]>(self.targets.picture.texture())?;
        Ok(self.image(texels.into_flattened()))
    }

    /// Waits for the last frame's mask.
    pub fn read_mask(&self) -> Result<ImageBuffer<Luma<f32>, Vec<f32>>> {
        Ok(self.image(self.gpu.read_texture(self.targets.masks[0].texture())?))
    }

    fn image<P: image::Pixel>(
        &self,
        samples: Vec<P::Subpixel>,
    ) -> ImageBuffer<P, Vec<P::Subpixel>> {
        ImageBuffer::from_raw(self.size().x, self.size().y, samples)
            .expect("a texture has a texel for each pixel")
    }
}

fn lighting(world: &World, shot: Shot, size: UVec2) -> types::Shading {
    let scene = world.scene.bounds().or_unit();
    // Haze shows the depth of a scene that one stands in. A model seen from outside stays clear.
    let outside = (shot.camera.eye.distance(scene.center()) / scene.diagonal()).powi(4);
    types::Shading {
        world_from_clip: shot.camera.clip_from_relative(size).inverse().as_mat4(),
        to_sun: shot.sun.direction().as_vec3(),
        haze: (HAZE / (scene.diagonal() * (1.0 + 200.0 * outside))) as f32,
        shadow_tint: shot.shadow_tint,
        ..Default::default()
    }
}
