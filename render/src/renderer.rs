//! One frame: the camera pass, the shadows, and shading.

use std::{
    cell::RefCell,
    time::{Duration, Instant},
};

use glam::{UVec2, Vec3};
use image::{ImageBuffer, Luma, RgbaImage};
use vsm::{
    Camera, Error, Gpu, LampMasks, OVERLAY_FORMAT, Plane, Probe, Profiler, Recorder, Result,
    Revision, ShadowMethod, Sun, Timing,
};
use vsm_compute::gpu::{Bindings, image_grid, tracy};
use vsm_shaders::{constants::SHADE_GROUP, types};
use wgpu::TextureUsages;

use crate::{CameraMode, Score, Show, World, camera::SurfaceTargets, layer::Layer, score::Scorer};

/// The share of light that haze takes over the scene's diagonal, as an exponent.
const HAZE: f64 = 1.1;

/// How a frame looks at the world.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    /// The camera.
    pub camera: Camera,
    /// How it finds its surfaces.
    pub camera_mode: CameraMode,
    /// The first sun. Without one it is night.
    pub sun: Option<Sun>,
    /// The light that masks and debug views are of: the sun comes first, then the world's lamps.
    pub light: usize,
    /// What is left of the light in full shadow.
    pub shadow_tint: Vec3,
    /// What planar shadows fall on, if it is not the default.
    pub ground: Option<Plane>,
    /// Counts the frames.
    pub number: u64,
}

impl Shot {
    /// The lamp that [`Self::light`] is, unless it is the sun.
    fn lamp(&self, world: &World) -> Result<Option<usize>> {
        let suns = usize::from(self.sun.is_some());
        let count = suns + world.lamps.len();
        Error::require(
            self.light < count.max(1),
            &format!("there is no light {}: the {count} lights are numbered from 0", self.light),
        )?;
        Ok(self.light.checked_sub(suns).filter(|_| count > 0))
    }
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
    /// Whether to time the shadows only as a whole, which the stages' timers would slow down.
    pub skips_stage_timers: bool,
}

struct Targets {
    surfaces: SurfaceTargets,
    overlay: wgpu::TextureView,
    picture: wgpu::TextureView,
    bindings: Bindings,
    /// What the surfaces show.
    drawn: Option<((Camera, CameraMode), Revision)>,
}

impl Targets {
    fn new(gpu: &Gpu, size: UVec2) -> Result<Self> {
        let texture = |label, format| {
            gpu.texture(
                label,
                size,
                format,
                TextureUsages::STORAGE_BINDING | TextureUsages::RENDER_ATTACHMENT,
            )
        };
        let (surfaces, mut bindings) = (SurfaceTargets::new(gpu, size)?, Bindings::default());
        let (overlay, picture) =
            (texture("overlay", OVERLAY_FORMAT)?, texture("picture", Renderer::PICTURE_FORMAT)?);
        bindings
            .set("camera_depth", &surfaces.depth)
            .set("geometric_normals", &surfaces.geometric_normals)
            .set("shading_normals", &surfaces.shading_normals)
            .set("albedos", &surfaces.albedos)
            .set("overlay", &overlay)
            .set("picture", &picture);
        Ok(Self { surfaces, overlay, picture, bindings, drawn: None })
    }
}

/// Draws frames of one size into textures.
pub struct Renderer {
    gpu: Gpu,
    profiler: Profiler,
    targets: Targets,
    first: Layer,
    second: Option<Layer>,
    scorer: Option<Scorer>,
}

impl Renderer {
    /// The name of the span from the finished camera depth to the finished mask.
    pub const SHADOW_SPAN: &str = "shadows";
    /// The picture's format. It holds sRGB values.
    pub const PICTURE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

    /// Fails if the device cannot make images of this size.
    pub fn new(gpu: &Gpu, size: UVec2) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            targets: Targets::new(gpu, size)?,
            profiler: Profiler::new(gpu),
            first: Layer::new(gpu, size)?,
            second: None,
            scorer: None,
        })
    }

    /// Compiles its shaders again, from another handle on the same device.
    pub fn reload(&mut self, gpu: &Gpu) -> Result<()> {
        (self.gpu, self.first, self.second, self.scorer) =
            (gpu.clone(), Layer::new(gpu, self.size())?, None, None);
        Ok(())
    }

    /// The size of its images.
    pub fn size(&self) -> UVec2 {
        self.targets.surfaces.size
    }

    /// Changes the size of its images.
    pub fn resize(&mut self, size: UVec2) -> Result<()> {
        if size != self.size() {
            self.targets = Targets::new(&self.gpu, size)?;
            [&mut self.first]
                .into_iter()
                .chain(&mut self.second)
                .try_for_each(|layer| layer.resize(size))?;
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
        if look.second.is_some() && self.second.is_none() {
            self.second = Some(Layer::new(&self.gpu, self.size())?);
        }
        let (size, lamp, targets, first) =
            (self.size(), shot.lamp(world)?, &self.targets, &mut self.first);
        let mut second = look.second.as_deref_mut().zip(self.second.as_mut());
        let (gpu, profiler) = (&self.gpu, &self.profiler);
        let finished = RefCell::new(commands);
        let encode = |span: &str, work: &mut dyn FnMut(&mut Recorder) -> Result<()>| {
            let mut encoder = gpu.encoder();
            let outcome = Recorder::new(&mut encoder, Some(profiler)).span(span, work);
            finished.borrow_mut().push(encoder.finish());
            outcome
        };

        // The camera's rays need the scene as committed, and the commit's work counts toward the
        // shadows. So the camera pass is recorded in the midst of those, and submitted before them.
        let (start, mut camera_time) = (Instant::now(), Duration::ZERO);
        encode(Self::SHADOW_SPAN, &mut |recorder| {
            let mut work = |recorder: &mut Recorder| {
                world.scene.commit(recorder)?;
                let is_current = |(view, seen)| {
                    view == (shot.camera, shot.camera_mode)
                        && world.scene.changes().are_none_since(seen)
                };
                if look.always_redraws || !targets.drawn.is_some_and(is_current) {
                    let (start, view) = (Instant::now(), (&shot.camera, shot.camera_mode));
                    encode("camera", &mut |recorder| {
                        world.camera_pass.record(
                            recorder,
                            &mut world.scene,
                            view,
                            &targets.surfaces,
                        )
                    })?;
                    camera_time = start.elapsed();
                }
                first.record(recorder, world, shot, &targets.surfaces, method)
            };
            if look.skips_stage_timers { work(&mut recorder.untimed()) } else { work(recorder) }
        })?;
        let shadow_time = start.elapsed() - camera_time;

        if let Some((method, layer)) = &mut second {
            encode("second method", &mut |recorder| {
                layer.record(recorder, world, shot, &targets.surfaces, *method)
            })?;
        }
        encode("picture", &mut |recorder| {
            let mut has_overlay = look.show == Show::Error && second.is_some();
            if let Show::Maps(view) = look.show
                && let Some(maps) = method.maps().filter(|maps| maps.has_view(view))
            {
                maps.show(
                    recorder,
                    &first.frame(world, shot, &targets.surfaces),
                    view,
                    lamp,
                    &targets.overlay,
                )?;
                has_overlay = true;
            }
            let shading = types::Shading {
                shows_mask: (look.show == Show::Mask).into(),
                has_overlay: has_overlay.into(),
                ..lighting(world, shot, size)
            };
            let groups = image_grid(size, UVec2::splat(SHADE_GROUP));
            first.prepare(recorder, world, lamp, method.decal(), shading)?;
            if let Some((method, layer)) = &mut second {
                let first_column = ((1.0 - look.wipe) * f64::from(size.x)).round() as u32;
                layer.prepare(
                    recorder,
                    world,
                    lamp,
                    method.decal(),
                    types::Shading { first_column, ..shading },
                )?;
                if look.show == Show::Error {
                    let scorer = self.scorer.take().map_or_else(|| Scorer::new(&self.gpu), Ok)?;
                    self.scorer.insert(scorer).record(
                        recorder,
                        &targets.bindings,
                        [first, layer],
                        lamp,
                        groups,
                    );
                }
            }
            first.shade(recorder, &targets.bindings, groups);
            second
                .iter_mut()
                .for_each(|(_, layer)| layer.shade(recorder, &targets.bindings, groups));
            Ok(())
        })?;
        self.targets.drawn =
            Some(((shot.camera, shot.camera_mode), world.scene.changes().revision));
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
        let (frame, lamp) =
            (self.first.frame(world, shot, &self.targets.surfaces), shot.lamp(world)?);
        method.maps().map_or(Ok(None), |maps| maps.probe(&frame, lamp, pixel))
    }

    /// The lamps' visibilities in the last frame.
    pub fn lamps(&self) -> &LampMasks {
        &self.first.lamps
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

    /// Waits for the last frame's mask of the sun.
    pub fn read_sun_mask(&self) -> Result<ImageBuffer<Luma<f32>, Vec<f32>>> {
        Ok(self.image(self.gpu.read_texture(self.first.sun_mask.texture())?))
    }

    /// Waits for the last frame's mask of [`Shot::light`].
    pub fn read_mask(&self) -> Result<ImageBuffer<Luma<f32>, Vec<f32>>> {
        Ok(self.image(self.gpu.read_texture(self.first.chosen_mask().texture())?))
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
        to_sun: shot.sun.map(|sun| sun.direction().as_vec3()).unwrap_or_default(),
        haze: (HAZE / (scene.diagonal() * (1.0 + 200.0 * outside))) as f32,
        shadow_tint: shot.shadow_tint,
        sun_tint: world.sun_tint,
        ..Default::default()
    }
}
