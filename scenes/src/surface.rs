//! Meshes with the attributes and materials that shading needs.

use std::sync::{Arc, OnceLock};

use glam::{UVec2, Vec2, Vec3, Vec4};
use image::RgbaImage;
use vsm_compute::geometry::{AlphaMap, Cutout, Mesh, TextureFilter, Wrap};

/// A mesh and its looks. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Surface {
    /// All that shadows need.
    pub mesh: Arc<Mesh>,
    /// What only shading needs.
    pub vertices: Arc<Vertices>,
    /// Its material.
    pub material: Material,
    /// What poses it, if its mesh has a rig.
    pub deformer: Option<Deformer>,
}

/// Attributes of each vertex. Any may be empty.
#[derive(Clone, Debug, Default)]
pub struct Vertices {
    /// With none, or where one is zero, shading is flat.
    pub normals: Vec<Vec3>,
    /// Coordinates in the material's texture.
    pub uvs: Vec<Vec2>,
    /// Linear colour and alpha.
    pub colors: Vec<Vec4>,
}

/// Where a surface's pose comes from.
#[derive(Clone, Copy, Debug)]
pub struct Deformer {
    /// The node whose weights drive the morph targets.
    pub node: usize,
    /// An index into [`Scene::skins`](crate::Scene::skins).
    pub skin: Option<usize>,
}

/// A diffuse material.
#[derive(Clone, Debug)]
pub struct Material {
    /// Linear colour and alpha.
    pub base_color: Vec4,
    /// Multiplies the colour.
    pub texture: Option<Arc<Texture>>,
    /// The least alpha that is solid, if the material has holes.
    pub cutoff: Option<f32>,
}

impl Material {
    /// The cutoff of a translucent material: leaves keep their shape, and glass lets the light in.
    pub(crate) const BLEND_CUTOFF: f32 = 0.5;

    /// A solid, plain colour.
    pub fn plain(color: Vec3) -> Self {
        Self { base_color: color.extend(1.0), texture: None, cutoff: None }
    }
}

/// An sRGB image with linear alpha.
#[derive(Debug)]
pub struct Texture {
    /// Its texels.
    pub image: Arc<RgbaImage>,
    /// What lies outside it, along u and along v.
    pub wrap: [Wrap; 2],
    /// How it is read when it is magnified, and by shadows.
    pub filter: TextureFilter,
    least_alpha: OnceLock<f32>,
    alpha: OnceLock<Arc<AlphaMap>>,
}

impl Texture {
    /// A texture over an image, filtered bilinearly.
    pub fn new(image: impl Into<Arc<RgbaImage>>, wrap: [Wrap; 2]) -> Arc<Self> {
        Self::with_filter(image, wrap, TextureFilter::Linear)
    }

    /// The same, with any filter.
    pub fn with_filter(
        image: impl Into<Arc<RgbaImage>>,
        wrap: [Wrap; 2],
        filter: TextureFilter,
    ) -> Arc<Self> {
        Arc::new(Self {
            image: image.into(),
            wrap,
            filter,
            least_alpha: OnceLock::new(),
            alpha: OnceLock::new(),
        })
    }

    /// One white, solid texel.
    pub fn white() -> Arc<Self> {
        Self::new(RgbaImage::from_pixel(1, 1, [255; 4].into()), [Wrap::Clamp; 2])
    }

    /// Kept, since thousands of surfaces may share a texture.
    fn least_alpha(&self) -> f32 {
        let least = || self.image.pixels().map(|pixel| pixel[3]).min().unwrap_or(u8::MAX);
        *self.least_alpha.get_or_init(|| f32::from(least()) / 255.0)
    }

    fn alpha_map(&self) -> Arc<AlphaMap> {
        let extract = || AlphaMap {
            size: UVec2::from(self.image.dimensions()),
            texels: self.image.pixels().map(|pixel| pixel[3]).collect(),
            wrap: self.wrap,
            filter: self.filter,
        };
        self.alpha.get_or_init(|| Arc::new(extract())).clone()
    }
}

impl Surface {
    /// Joins the parts, and gives the mesh the holes that the material cuts into it.
    pub fn new(mut mesh: Mesh, vertices: Vertices, material: Material) -> Self {
        let count = mesh.positions.len();
        mesh.cutout = material.cutoff.and_then(|cutoff| {
            let texture = material.texture.clone().unwrap_or_else(Texture::white);
            let vertex_alpha =
                |vertex: usize| vertices.colors.get(vertex).map_or(1.0, |color| color.w);
            let factors: Vec<_> =
                (0..count).map(|vertex| vertex_alpha(vertex) * material.base_color.w).collect();
            let has_holes = factors.iter().any(|factor| factor * texture.least_alpha() < cutoff);
            has_holes.then(|| {
                let mut uvs = vertices.uvs.clone();
                uvs.resize(count, Vec2::ZERO);
                Cutout { map: texture.alpha_map(), uvs, factors, cutoff }
            })
        });
        Self { mesh: Arc::new(mesh), vertices: Arc::new(vertices), material, deformer: None }
    }
}
