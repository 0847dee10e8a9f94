//! The visibility of every lamp at every pixel that it reaches, packed by tile.

use glam::{DVec3, UVec2, UVec3, Vec3Swizzles};
use vsm_compute::{
    Error, Result,
    geometry::Camera,
    gpu::{Bindings, ComputePass, Gpu, Kernel, List, Readback, Recorder, image_grid},
};
use vsm_shaders::{
    constants::{LAMP_TILE, MAX_LAMPS, TILE_PIXELS},
    programs,
    types::{self, LampGrid, LampTile, Queue, TileRect},
};

use super::reach::tiles_around;
use crate::{
    Lamp,
    inputs::{Inputs, camera_uniforms},
    textures::{check_depth, check_mask, check_normals, image_size},
};

type TileBytes = [u32; TILE_PIXELS as usize / 4];

/// What a [`ShadowMethod`](crate::ShadowMethod) writes for the lamps, as it writes a mask for the sun.
///
/// The image is cut into tiles of 16² pixels, and a tile holds a byte a pixel for each lamp that
/// lights some of it. Shaders read them through the `lamps::lamp` module and [`Self::bindings`].
pub struct LampMasks {
    gpu: Gpu,
    lamps: Vec<Lamp>,
    /// For each lamp, the first tile that it may light, and the one after the last.
    rects: Vec<[UVec2; 2]>,
    size: UVec2,
    inputs: Inputs,
    shared: Bindings,
    gpu_lamps: List<types::Lamp>,
    tiles: List<LampTile>,
    pairs: List<u32>,
    visibilities: List<TileBytes>,
    demands: Readback<Queue>,
    pair_demand: Option<u32>,
    cull: Option<Kernel>,
    extract: Option<Kernel>,
}

impl LampMasks {
    /// With no lamps, and so no cost.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let mut shared = Bindings::default();
        shared
            .create::<LampGrid>(gpu, "lamp_grid", 1)?
            .create::<u32>(gpu, "chosen_lamp", 1)?
            .create_queue(gpu, "pair_queue");
        let mut masks = Self {
            gpu: gpu.clone(),
            lamps: Vec::new(),
            rects: Vec::new(),
            size: UVec2::ONE,
            inputs: Inputs::new(gpu)?,
            shared,
            gpu_lamps: List::new(gpu, "lamps", 1)?,
            tiles: List::new(gpu, "lamp_tiles", 1)?,
            pairs: List::new(gpu, "lamp_pairs", 1)?,
            visibilities: List::new(gpu, "lamp_visibilities", 1)?,
            demands: Readback::new(gpu),
            pair_demand: None,
            cull: None,
            extract: None,
        };
        masks.bind();
        Ok(masks)
    }

    fn bind(&mut self) {
        self.gpu_lamps.bind(&mut self.shared);
        self.tiles.bind(&mut self.shared);
        self.pairs.bind(&mut self.shared);
        self.visibilities.bind(&mut self.shared);
    }

    /// Takes a frame's lamps, and records the work that finds the tiles that each lights. Call it
    /// before the shadow method, with the camera and textures of its [`Frame`](crate::Frame).
    ///
    /// Lamps may come, go and change places freely. One that is as it was keeps its cached pages.
    pub fn update(
        &mut self,
        recorder: &mut Recorder,
        lamps: &[Lamp],
        camera: &Camera,
        depth: &wgpu::TextureView,
        normals: &wgpu::TextureView,
    ) -> Result<()> {
        if lamps.is_empty() && self.lamps.is_empty() {
            return Ok(());
        }
        Error::check_limit("lights beside the first sun", lamps.len() as u64, MAX_LAMPS.into())?;
        lamps.iter().try_for_each(Lamp::validate)?;
        let (gpu, size) = (&self.gpu, image_size(camera, depth));
        check_depth(depth, camera)?;
        check_normals(normals, size)?;
        let tiles = image_grid(size, UVec2::splat(LAMP_TILE)).xy();
        let rects: Vec<_> = lamps.iter().map(|lamp| tiles_around(lamp, camera, size)).collect();
        // Room for every tile that a lamp could light, so that no frame ever runs out.
        let most = rects.iter().map(|[low, high]| u64::from((high - low).element_product())).sum();
        Error::check_limit(
            "tiles of 16² pixels within the ranges of all lights (shorten those, or shrink the image)",
            most,
            List::<TileBytes>::max_capacity(gpu).into(),
        )?;
        self.tiles.reserve(gpu, tiles.element_product())?;
        self.pairs.reserve(gpu, most as u32)?;
        self.visibilities.reserve(gpu, most as u32)?;

        let (encoder, uploader) = (&mut *recorder.encoder, &mut self.inputs.uploader);
        self.gpu_lamps.write(
            gpu,
            uploader,
            encoder,
            &lamps.iter().map(|lamp| to_gpu(lamp, camera.eye)).collect::<Vec<_>>(),
        )?;
        uploader.write(
            encoder,
            self.shared.buffer("lamp_grid"),
            &[LampGrid { tiles, lamp_count: lamps.len() as u32, ..Default::default() }],
        );
        self.shared.empty_queue(encoder, "pair_queue");
        self.inputs.write(
            encoder,
            "frame",
            &[camera_uniforms(camera, size, glam::DMat3::IDENTITY)],
        );
        self.inputs.flush(encoder);
        self.inputs.bindings.set("camera_depth", depth).set("camera_normals", normals);
        (self.lamps, self.rects, self.size) = (lamps.to_vec(), rects, size);
        self.bind();

        let cull =
            self.cull.get_or_insert_with(|| Kernel::new(&self.gpu, &programs::CULL_LAMPS, &[]));
        recorder.compute(&[&self.inputs.bindings, &self.shared]).dispatch(
            "cull_lamps",
            cull,
            tiles.extend(1),
        );
        self.demands.request(recorder.encoder, 0, self.shared.buffer("pair_queue"));
        self.pair_demand = self.demands.latest().map(|(_, queue)| queue.demand);
        Ok(())
    }

    /// The lamps of the last update.
    pub fn lamps(&self) -> &[Lamp] {
        &self.lamps
    }

    /// Its buffers, by their names in the `lamps::lamp` shader module.
    pub fn bindings(&self) -> &Bindings {
        &self.shared
    }

    /// The GPU memory that it holds.
    pub fn gpu_bytes(&self) -> u64 {
        self.shared.bytes()
    }

    /// Whether a lamp's range reaches into the view.
    pub fn is_in_view(&self, lamp: usize) -> bool {
        self.rects[lamp][0].cmplt(self.rects[lamp][1]).all()
    }

    pub(crate) fn size(&self) -> UVec2 {
        self.size
    }

    pub(crate) fn tile_grid(&self) -> UVec3 {
        image_grid(self.size, UVec2::splat(LAMP_TILE))
    }

    /// How many pairs of a tile and a lamp a recent frame had, or else a guess.
    pub(crate) fn expected_pairs(&self) -> u32 {
        self.pair_demand
            .unwrap_or(self.pairs.capacity().min(12 * self.tile_grid().element_product()))
    }

    /// Runs a kernel with a workgroup for each pair, if there are lamps.
    pub(crate) fn dispatch(
        &self,
        pass: &mut ComputePass,
        stage: &str,
        kernel: Option<&mut Kernel>,
    ) {
        if let Some(kernel) = kernel.filter(|_| !self.lamps.is_empty()) {
            pass.dispatch_indirect(stage, [(kernel, self.shared.buffer("pair_queue"), 0)]);
        }
    }

    /// Records a copy of one lamp's visibility into a texture like [`Frame::mask`](crate::Frame::mask).
    /// Outside the lamp's reach it is 1.
    pub fn extract(
        &mut self,
        recorder: &mut Recorder,
        lamp: usize,
        mask: &wgpu::TextureView,
    ) -> Result<()> {
        Error::require(lamp < self.lamps.len(), "there is no such lamp")?;
        check_mask(mask, self.size)?;
        self.inputs.uploader.write(
            recorder.encoder,
            self.shared.buffer("chosen_lamp"),
            &[lamp as u32],
        );
        self.inputs.flush(recorder.encoder);
        self.inputs.bindings.set("mask", mask);
        let groups = self.tile_grid();
        let extract = self
            .extract
            .get_or_insert_with(|| Kernel::new(&self.gpu, &programs::EXTRACT_LAMP, &[]));
        recorder
            .compute(&[&self.inputs.bindings, &self.shared])
            .dispatch("extract", extract, groups);
        Ok(())
    }

    /// For a method on the CPU: records the filling in of `visibility(lamp, pixel)`.
    pub fn fill(&self, recorder: &mut Recorder, visibility: impl Fn(usize, UVec2) -> f32) {
        if !(0..self.lamps.len()).any(|lamp| self.is_in_view(lamp)) {
            return;
        }
        let (mut rects, mut bytes) = (Vec::new(), Vec::new());
        for (lamp, &[low, high]) in self.rects.iter().enumerate() {
            rects.push(TileRect {
                low,
                width: high.x - low.x,
                first: bytes.len() as u32 / TILE_PIXELS,
            });
            for tile in (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| UVec2::new(x, y)))
            {
                let pixels = (0..TILE_PIXELS)
                    .map(|lane| tile * LAMP_TILE + UVec2::new(lane % LAMP_TILE, lane / LAMP_TILE));
                bytes.extend(pixels.map(|pixel| {
                    (255.0 * visibility(lamp, pixel.min(self.size - 1))).round() as u8
                }));
            }
        }
        let mut given = Bindings::default();
        given
            .set("tile_rects", &self.gpu.buffer_of("tile_rects", &rects))
            .set("given_tiles", &self.gpu.buffer_of("given_tiles", &bytes));
        let mut kernel = Kernel::new(&self.gpu, &programs::FILL_LAMPS, &[("COPIES", 1.0)]);
        self.dispatch(
            &mut recorder.compute(&[&given, &self.inputs.bindings, &self.shared]),
            "fill",
            Some(&mut kernel),
        );
    }

    /// Waits for the GPU and reads every visibility.
    pub fn read(&self) -> Result<LampTable> {
        Ok(LampTable {
            across: self.tile_grid().x,
            tiles: if self.lamps.is_empty() {
                Vec::new()
            } else {
                self.gpu.read_buffer(self.tiles.buffer())?
            },
            pairs: self.gpu.read_buffer(self.pairs.buffer())?,
            bytes: self.gpu.read_buffer(self.visibilities.buffer())?,
        })
    }
}

/// [`LampMasks`], read back.
pub struct LampTable {
    across: u32,
    tiles: Vec<LampTile>,
    pairs: Vec<u32>,
    bytes: Vec<u8>,
}

impl LampTable {
    /// None if the lamp lights nothing in the pixel's tile.
    pub fn visibility(&self, lamp: usize, pixel: UVec2) -> Option<f32> {
        let (tile, inside) = (pixel / LAMP_TILE, pixel % LAMP_TILE);
        let tile = self.tiles.get((tile.y * self.across + tile.x) as usize)?;
        let pair = (tile.first_pair..tile.first_pair + tile.pair_count)
            .find(|&pair| (self.pairs[pair as usize] % MAX_LAMPS) as usize == lamp)?;
        Some(
            f32::from(self.bytes[(pair * TILE_PIXELS + inside.y * LAMP_TILE + inside.x) as usize])
                / 255.0,
        )
    }
}

fn to_gpu(lamp: &Lamp, eye: DVec3) -> types::Lamp {
    let turned = types::Lamp {
        lamp_from_world: lamp.lamp_from_world().as_mat3().into(),
        cone: -2.0,
        channels: lamp.channels().into(),
        ..Default::default()
    };
    match lamp {
        Lamp::Sun(sun) => types::Lamp { radius: sun.spread() as f32, ..turned },
        Lamp::Local(light) => types::Lamp {
            position: (light.position - eye).as_vec3(),
            range: light.reach() as f32,
            radius: light.radius as f32,
            cone: light.spot.map_or(turned.cone, |spot| spot.angle.cos() as f32),
            ..turned
        },
    }
}
