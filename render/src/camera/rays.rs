//! The camera pass by rays. Its cost follows the pixels, and it shows every mesh in full detail.

use glam::{DMat3, DVec3, DVec4, Mat3A, UVec2, Vec4Swizzles};
use hashbrown::HashMap;
use vsm::{Camera, Gpu, MeshId, Recorder, Result};
use vsm_compute::{
    gpu::{Bindings, Kernel, List, Painter, Uploader, grid, image_grid},
    rays::{RayKind, RayScene},
};
use vsm_shaders::{
    constants::{CAMERA_GROUP, EXTENT_GROUP},
    programs,
    types::{CameraRays, MeshExtent},
};

use super::{SurfaceTargets, surface::GpuSurface};

pub(super) struct RayPass {
    gpu: Gpu,
    scene: RayScene,
    bindings: Bindings,
    /// The size of the textures in `bindings`.
    size: UVec2,
    uploader: Uploader,
    extents: List<MeshExtent>,
    cast: Kernel,
    fit_extents: Kernel,
    resolve: Kernel,
    copy: Painter,
}

impl RayPass {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let mut bindings = Bindings::default();
        bindings.create::<CameraRays>(gpu, "camera_rays", 1)?;
        Ok(Self {
            gpu: gpu.clone(),
            scene: RayScene::new(gpu, RayKind::Camera)?,
            bindings,
            size: UVec2::ZERO,
            uploader: Uploader::new(gpu),
            extents: List::new(gpu, "mesh_extents", 1)?,
            cast: Kernel::new(gpu, &programs::CAST_CAMERA, &[]),
            fit_extents: Kernel::new(gpu, &programs::FIT_EXTENTS, &[]),
            resolve: Kernel::new(gpu, &programs::RESOLVE_CAMERA, &[]),
            copy: Painter::new(gpu, &programs::COPY_CAMERA, &[], SurfaceTargets::state(&[])),
        })
    }

    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        scene: &mut vsm::Scene,
        surfaces: &mut HashMap<MeshId, GpuSurface>,
        camera: &Camera,
        targets: &SurfaceTargets,
    ) -> Result<()> {
        scene.repeat_posing(recorder)?;
        self.scene.update(recorder, scene, camera.eye)?;
        self.resize(targets.size)?;
        let meshes = surfaces.values().map(|surface| surface.mesh_number + 1).max();
        self.extents.reserve(&self.gpu, meshes.unwrap_or(0))?;
        self.extents.bind(&mut self.bindings);
        recorder.encoder.clear_buffer(self.extents.buffer(), 0, None);
        let uniforms = [uniforms(camera, self.size)];
        self.uploader.write(recorder.encoder, self.bindings.buffer("camera_rays"), &uniforms);
        self.uploader.finish(recorder.encoder);

        let recorder = &mut recorder.untimed();
        let sets = [&self.bindings, self.scene.bindings(), scene.bindings()];
        let groups = image_grid(self.size, UVec2::splat(CAMERA_GROUP));
        let mut pass = recorder.compute(&sets);
        pass.dispatch("cast", &mut self.cast, groups);
        pass.dispatch(
            "fit_extents",
            &mut self.fit_extents,
            grid(self.extents.capacity(), EXTENT_GROUP),
        );
        // A mesh has its own texture, and a kernel can bind only so many.
        for surface in surfaces.values_mut() {
            let kernel = surface.resolver.get_or_insert_with(|| self.resolve.clone());
            let extent = surface.mesh_number as usize * size_of::<MeshExtent>();
            pass.dispatch_indirect_with(&surface.bindings, (kernel, self.extents.buffer(), extent));
        }
        drop(pass);
        let mut pass = targets.begin(recorder.encoder);
        self.copy.bind(&mut pass, &sets);
        pass.draw(0..3, 0..1);
        Ok(())
    }

    fn resize(&mut self, size: UVec2) -> Result<()> {
        if size != self.size {
            for [written, read] in
                [["new_hits", "camera_hits"], ["new_surfaces", "camera_surfaces"]]
            {
                let (format, usage) =
                    (wgpu::TextureFormat::Rgba32Uint, wgpu::TextureUsages::STORAGE_BINDING);
                let texture = self.gpu.texture(read, size, format, usage)?;
                self.bindings.set(written, &texture).set(read, &texture);
            }
            self.size = size;
        }
        Ok(())
    }
}

fn uniforms(camera: &Camera, size: UVec2) -> CameraRays {
    let step = camera.footprint(size);
    let corner = (0.5 - 0.5 * size.as_dvec2()) * step;
    let view_from_pixel =
        DMat3::from_cols_array(&[step, 0.0, 0.0, 0.0, -step, 0.0, corner.x, -corner.y, -1.0]);
    let world_from_view = DMat3::from_quat(camera.world_from_view);
    let (directions, origins) = match camera.fixed_distance() {
        None => (view_from_pixel, DMat3::ZERO),
        Some(height) => (
            DMat3::from_cols(DVec3::ZERO, DVec3::ZERO, DVec3::NEG_Z),
            DMat3::from_diagonal(DVec3::new(height, height, 0.0)) * view_from_pixel,
        ),
    };
    let clip = |vector: DVec4| (camera.clip_from_relative(size) * vector).zw();
    let (ahead, at_eye) = (clip(camera.forward().extend(0.0)), clip(DVec4::W));
    CameraRays {
        direction_from_pixel: Mat3A::from((world_from_view * directions).as_mat3()),
        origin_from_pixel: Mat3A::from((world_from_view * origins).as_mat3()),
        clip_from_distance: DVec4::from((ahead, at_eye)).as_vec4(),
        size,
        near: camera.near as f32,
        ..Default::default()
    }
}
