//! Checks a host's textures, so that a mistake is an error and not a failure inside wgpu.

use glam::UVec2;
use vsm_compute::{Error, Result, geometry::Camera};
use wgpu::{TextureSampleType, TextureUsages, TextureView};

use crate::MASK_FORMAT;

pub fn size_of_view(view: &TextureView) -> UVec2 {
    UVec2::new(view.texture().width(), view.texture().height())
}

/// The size of a camera's image in one of its textures.
pub fn image_size(camera: &Camera, view: &TextureView) -> UVec2 {
    camera.viewport.unwrap_or(size_of_view(view))
}

fn check(view: &TextureView, name: &str, usage: TextureUsages, size: UVec2) -> Result<()> {
    let texture = view.texture();
    let fault = if texture.sample_count() != 1 {
        "be resolved to one sample".into()
    } else if !texture.usage().contains(usage) {
        format!("have the usage {usage:?}")
    } else if size.min_element() == 0 || size_of_view(view).cmplt(size).any() {
        format!("hold the viewport of {}x{} pixels, which must not be empty", size.x, size.y)
    } else {
        return Ok(());
    };
    Err(Error::Invalid(format!("the {name} must {fault}")))
}

/// Also checks the camera.
pub fn check_depth(depth: &TextureView, camera: &Camera) -> Result<()> {
    camera.validate()?;
    Error::require(
        depth.texture().format().has_depth_aspect(),
        "the depth must have a depth format",
    )?;
    check(depth, "depth", TextureUsages::TEXTURE_BINDING, image_size(camera, depth))
}

pub fn check_normals(normals: &TextureView, size: UVec2) -> Result<()> {
    let format = normals.texture().format();
    let is_float = matches!(format.sample_type(None, None), Some(TextureSampleType::Float { .. }));
    Error::require(
        is_float && format.components() >= 3,
        "the normals must have three signed, non-integer channels",
    )?;
    check(normals, "normals", TextureUsages::TEXTURE_BINDING, size)
}

pub fn check_mask(mask: &TextureView, size: UVec2) -> Result<()> {
    Error::require(mask.texture().format() == MASK_FORMAT, "the mask's format must be R32Float")?;
    check(mask, "mask", TextureUsages::STORAGE_BINDING, size)
}
