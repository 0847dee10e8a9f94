//! Normals for a renderer that has only depth.

use glam::{DMat3, UVec2};
use vsm_compute::{
    Result,
    geometry::Camera,
    gpu::{Gpu, Kernel, Recorder, image_grid},
};
use vsm_shaders::{constants::PIXEL_GROUP, programs};

use crate::{
    inputs::{Inputs, camera_uniforms},
    textures::{check_depth, image_size, size_of_view},
};

/// Works out [`Frame::normals`](crate::Frame::normals) from the depth, in one pass over the pixels.
/// A renderer's own are better on things that are a pixel or two thin.
pub struct DepthNormals {
    gpu: Gpu,
    inputs: Inputs,
    kernel: Kernel,
    normals: Option<wgpu::TextureView>,
}

impl DepthNormals {
    /// Compiles its kernel.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let kernel = Kernel::new(gpu, &programs::FIND_NORMALS, &[]);
        Ok(Self { gpu: gpu.clone(), inputs: Inputs::new(gpu)?, kernel, normals: None })
    }

    /// Records the pass, and returns the texture that it fills. Submit it before the next call.
    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        camera: &Camera,
        depth: &wgpu::TextureView,
    ) -> Result<&wgpu::TextureView> {
        check_depth(depth, camera)?;
        let (format, usage) =
            (wgpu::TextureFormat::Rgba16Float, wgpu::TextureUsages::STORAGE_BINDING);
        let kept = self.normals.take().filter(|kept| size_of_view(kept) == size_of_view(depth));
        let normals = kept
            .map_or_else(|| self.gpu.texture("normals", size_of_view(depth), format, usage), Ok)?;
        let size = image_size(camera, depth);
        self.inputs.bindings.set("camera_depth", depth).set("found_normals", &normals);
        self.inputs.write(
            recorder.encoder,
            "frame",
            &[camera_uniforms(camera, size, DMat3::IDENTITY)],
        );
        self.inputs.flush(recorder.encoder);
        let groups = image_grid(size, UVec2::splat(PIXEL_GROUP));
        recorder.compute(&[&self.inputs.bindings]).dispatch("normals", &mut self.kernel, groups);
        Ok(self.normals.insert(normals))
    }
}
