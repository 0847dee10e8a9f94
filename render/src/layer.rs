//! One shadow method's masks, and the shading of the picture with them.

use glam::{UVec2, UVec3};
use vsm::{Decal, Frame, Gpu, Lamp, LampMasks, MASK_FORMAT, Recorder, Result, ShadowMethod};
use vsm_compute::gpu::{Bindings, Kernel, List};
use vsm_shaders::{
    programs,
    types::{LampLook, Shading},
};

use crate::{Shot, World, camera::SurfaceTargets};

pub(crate) struct Layer {
    gpu: Gpu,
    pub sun_mask: wgpu::TextureView,
    lamp_mask: wgpu::TextureView,
    /// Whether the light that is looked into is a lamp.
    shows_lamp: bool,
    pub lamps: LampMasks,
    looks: List<LampLook>,
    pub bindings: Bindings,
    shade: Kernel,
}

fn masks(gpu: &Gpu, size: UVec2) -> Result<[wgpu::TextureView; 2]> {
    let mask = |label| {
        gpu.texture(
            label,
            size,
            MASK_FORMAT,
            wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::COPY_DST,
        )
    };
    Ok([mask("sun's mask")?, mask("lamp's mask")?])
}

impl Layer {
    pub fn new(gpu: &Gpu, size: UVec2) -> Result<Self> {
        let ([sun_mask, lamp_mask], mut bindings) = (masks(gpu, size)?, Bindings::default());
        bindings.create::<Shading>(gpu, "shading", 1)?;
        Ok(Self {
            gpu: gpu.clone(),
            sun_mask,
            lamp_mask,
            shows_lamp: false,
            lamps: LampMasks::new(gpu)?,
            looks: List::new(gpu, "lamp_looks", 1)?,
            bindings,
            shade: Kernel::new(gpu, &programs::SHADE, &[]),
        })
    }

    pub fn resize(&mut self, size: UVec2) -> Result<()> {
        [self.sun_mask, self.lamp_mask] = masks(&self.gpu, size)?;
        Ok(())
    }

    pub fn frame<'a>(
        &'a self,
        world: &'a World,
        shot: Shot,
        surfaces: &'a SurfaceTargets,
    ) -> Frame<'a> {
        Frame {
            scene: &world.scene,
            camera: shot.camera,
            sun: shot.sun,
            lamps: &self.lamps,
            depth: &surfaces.depth,
            normals: &surfaces.geometric_normals,
            mask: &self.sun_mask,
            number: shot.number,
            noise_seed: 0,
            ground: shot.ground,
        }
    }

    /// Has a method find the visibility of every light.
    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        world: &World,
        shot: Shot,
        surfaces: &SurfaceTargets,
        method: &mut dyn ShadowMethod,
    ) -> Result<()> {
        let lamps: Vec<_> = world.lamps.iter().map(|lit| lit.lamp).collect();
        self.lamps.update(
            recorder,
            &lamps,
            &shot.camera,
            &surfaces.depth,
            &surfaces.geometric_normals,
        )?;
        method.record(recorder, &self.frame(world, shot, surfaces))
    }

    /// The mask of the light that is looked into.
    pub fn chosen_mask(&self) -> &wgpu::TextureView {
        if self.shows_lamp { &self.lamp_mask } else { &self.sun_mask }
    }

    /// Gets all ready that [`Self::shade`] reads of it.
    pub fn prepare(
        &mut self,
        recorder: &mut Recorder,
        world: &World,
        lamp: Option<usize>,
        decal: Option<Decal>,
        shading: Shading,
    ) -> Result<()> {
        self.shows_lamp = lamp.is_some();
        lamp.map(|lamp| self.lamps.extract(recorder, lamp, &self.lamp_mask)).transpose()?;
        let look = |lit: &crate::LitLamp| {
            let is_spot = matches!(lit.lamp, Lamp::Local(light) if light.spot.is_some());
            LampLook {
                color: lit.color,
                inner_cone: if is_spot { lit.inner_angle.cos() as f32 } else { -1.0 },
            }
        };
        let looks: Vec<_> = world.lamps.iter().map(look).collect();
        self.looks.reserve(&self.gpu, looks.len() as u32)?;
        self.gpu.queue.write_buffer(self.looks.buffer(), 0, bytemuck::cast_slice(&looks));
        let shading = Shading {
            decal_color: decal.map(|decal| decal.color).unwrap_or_default(),
            has_decal: decal.is_some().into(),
            ..shading
        };
        self.gpu.queue.write_buffer(
            self.bindings.buffer("shading"),
            0,
            bytemuck::bytes_of(&shading),
        );
        let chosen = self.chosen_mask().clone();
        // Where there is no decal, any texture will do.
        self.bindings
            .set("decal", decal.map_or(&self.sun_mask, |decal| decal.coverage))
            .set("sun_mask", &self.sun_mask)
            .set("chosen_mask", &chosen);
        self.looks.bind(&mut self.bindings);
        Ok(())
    }

    pub fn shade(&mut self, recorder: &mut Recorder, textures: &Bindings, groups: UVec3) {
        recorder.compute(&[&self.bindings, textures, self.lamps.bindings()]).dispatch(
            "shade",
            &mut self.shade,
            groups,
        );
    }
}
