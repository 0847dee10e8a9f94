//! Shadows for an engine's own shaders.

use vsm_compute::{
    Error, Result,
    gpu::{BoundGroup, Gpu},
    raster::PoolLayout,
};
use vsm_shaders::programs::ENGINE;

use crate::{LampMasks, VirtualShadowMap};

const PREFIX: &str = "vsm_";

/// A WGSL module and a bind group, through which a fragment or compute shader looks shadows up.
///
/// Put [`Self::source`] before your own WGSL. All of its names start with `vsm_`. It gives:
///
/// ```wgsl
/// // The first sun at any point: on glass or a particle, or with a zero normal in fog.
/// // The position counts from the frame's `camera.eye`.
/// fn vsm_sun_visibility(position: vec3f, normal: vec3f) -> f32
/// // The lamps on the surface that a pixel shows: `.lamp` is a place in the frame's list, and
/// // `.visibility` goes from 0 to 1.
/// fn vsm_lamp_count(pixel: vec2u) -> u32
/// fn vsm_lamp_shadow(pixel: vec2u, index: u32) -> vsm_LampShadow
/// ```
///
/// A point near a visible surface gets that surface's resolution, and any other a coarser level's.
pub struct Lookup {
    source: String,
    layout: wgpu::BindGroupLayout,
    group: BoundGroup,
    page_size: u32,
}

impl Lookup {
    /// For bind group number `group` of your pipeline. From now on `shadows` keeps coarse levels
    /// resident: see [`VsmSettings::coarse_radius`](crate::VsmSettings::coarse_radius).
    pub fn new(gpu: &Gpu, shadows: &mut VirtualShadowMap, group: u32) -> Self {
        if shadows.settings.coarse_radius == 0 {
            (shadows.settings.coarse_radius, shadows.pipeline) = (1, None);
        }
        let entry = |(name, binding): (&str, u32)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::FRAGMENT | wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: match ENGINE.source.contains(&format!("var<uniform> {name}:")) {
                    true => wgpu::BufferBindingType::Uniform,
                    false => wgpu::BufferBindingType::Storage { read_only: true },
                },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        };
        let entries: Vec<_> = ENGINE.bindings().into_iter().map(entry).collect();
        let descriptor =
            wgpu::BindGroupLayoutDescriptor { label: Some("vsm lookup"), entries: &entries };
        let (layout, page_size) =
            (gpu.device.create_bind_group_layout(&descriptor), shadows.settings.page_size);
        Self {
            source: module(group, &PoolLayout::overrides_for_any(gpu, page_size)),
            group: BoundGroup::new(gpu, &ENGINE, layout.clone()),
            layout,
            page_size,
        }
    }

    /// The module. It stays the same for as long as the shadow map does.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The layout of its bind group.
    pub fn layout(&self) -> &wgpu::BindGroupLayout {
        &self.layout
    }

    /// The bind group for passes that follow the frame just recorded. Ask for it in each frame.
    pub fn bind_group(
        &mut self,
        shadows: &VirtualShadowMap,
        lamps: &LampMasks,
    ) -> Result<&wgpu::BindGroup> {
        let is_own =
            shadows.settings.page_size == self.page_size && shadows.settings.coarse_radius > 0;
        Error::require(is_own, "the lookup was made for another shadow map")?;
        let pipeline = shadows.pipeline.as_ref();
        let pipeline = pipeline
            .ok_or_else(|| Error::Invalid("the shadow map has recorded no frame yet".into()))?;
        Ok(self.group.get(&[&pipeline.inputs.bindings, lamps.bindings()]))
    }
}

/// The linked program as a module: with no entry point, no overrides and no name that could clash.
fn module(group: u32, overrides: &[(&str, f64)]) -> String {
    let mut source = (ENGINE.source.replace("@group(0)", &format!("@group({group})")))
        .replace("@compute", "")
        .replace("@workgroup_size(1)", "")
        .replace("override CASCADED: bool", "const CASCADED = false");
    for (name, value) in overrides {
        source = source
            .replace(&format!("override {name}: u32"), &format!("const {name}: u32 = {value}"));
    }
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let renamed = |piece: &str| {
        let is_global =
            ENGINE.globals.contains(&piece.trim_end_matches(|letter| !is_in_word(letter)));
        [if is_global { PREFIX } else { "" }, piece].concat()
    };
    source.split_inclusive(|letter| !is_in_word(letter)).map(renamed).collect()
}
