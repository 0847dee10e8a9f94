//! Surfaces in the GPU's memory, as the camera pass draws them.

use std::sync::{Arc, Weak};

use glam::{UVec2, Vec2, Vec3, Vec4};
use hashbrown::HashMap;
use image::{RgbaImage, imageops};
use rayon::prelude::*;
use vsm::{Error, Gpu, Pose, Result, TextureFilter, Wrap};
use vsm_compute::gpu::{Bindings, Kernel, Painter, SharedBuffers, Uploader};
use vsm_scenes::{Surface, Texture};
use vsm_shaders::types;

use super::rounding::EdgeLengths;
use crate::normals::{facet_tilts, wound_to_normals};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vertex {
    position: Vec3,
    normal: Vec3,
    uv: Vec2,
    color: [u8; 4],
    tilt: [i8; 4],
}

const _: () = assert!(size_of::<Vertex>() == 4 * vsm_shaders::constants::VERTEX_WORDS as usize);

impl Vertex {
    pub const ATTRIBUTES: [wgpu::VertexAttribute; 5] = wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Unorm8x4, 4 => Snorm8x4];
}

pub struct GpuSurface {
    pub mesh_number: u32,
    /// Copies of the passes' pipelines, which keep its bind groups.
    pub painter: Option<Painter>,
    pub resolver: Option<Kernel>,
    pub cuts_out: bool,
    pub edges: EdgeLengths,
    pub bindings: Bindings,
    /// The one in `bindings`.
    pose: Pose,
    /// Keeps the texture in the cache for other surfaces.
    _texture: Arc<GpuTexture>,
}

impl GpuSurface {
    pub fn new(
        gpu: &Gpu,
        surface: &Surface,
        mesh_number: u32,
        textures: &mut TextureCache,
        buffers: &mut SharedBuffers,
    ) -> Result<Self> {
        let (mesh, attributes) = (&surface.mesh, &surface.vertices);
        let count = mesh.positions.len();
        let bytes = (count * size_of::<Vertex>()).max(size_of_val(mesh.triangles.as_slice()));
        Error::check_limit("bytes of one mesh", bytes as u64, gpu.device.limits().max_buffer_size)?;
        let pivot = mesh.pivot().as_vec3();
        let (tilts, triangles) = rayon::join(
            || facet_tilts(mesh, &attributes.normals),
            || wound_to_normals(mesh, &attributes.normals),
        );
        let vertex = |index: usize| Vertex {
            position: mesh.positions[index] - pivot,
            normal: attributes.normals.get(index).copied().unwrap_or_default(),
            uv: attributes.uvs.get(index).copied().unwrap_or_default(),
            color: (attributes.colors.get(index).unwrap_or(&Vec4::ONE) * 255.0)
                .round()
                .as_u8vec4()
                .into(),
            tilt: tilts.get(index).copied().unwrap_or_default().extend(0).into(),
        };

        let pose = mesh.rig.rest_pose();
        let material = types::Material {
            base_color: surface.material.base_color,
            rig: types::Rig {
                morph_count: pose.morph_weights.len() as u32,
                joint_count: pose.joints.len() as u32,
                ..Default::default()
            },
            cutoff: mesh.cutout.as_ref().map_or(0.0, vsm::Cutout::threshold),
            mesh: mesh_number,
            ..Default::default()
        };
        let rest_words =
            if mesh.rig.is_rigid() { vec![0] } else { mesh.rest_words(0..count as u32) };
        Error::check_limit(
            "bytes of one deforming mesh",
            4 * rest_words.len() as u64,
            gpu.max_binding_bytes(),
        )?;
        let texture = textures.get(gpu, surface.material.texture.as_ref());
        let vertices: Vec<_> = (0..count).into_par_iter().map(vertex).collect();
        let poses: Vec<_> = pose.to_floats().chain([0.0]).collect();
        let mut bindings = Bindings::default();
        bindings
            .set("material", buffers.insert("material", &[material])?)
            .set("rest_vertices", buffers.insert("rest_vertices", &rest_words)?)
            .set("poses", buffers.insert("poses", &poses)?)
            .set("surface_vertices", buffers.insert("vertices", &vertices)?)
            .set("surface_indices", buffers.insert("indices", &triangles)?)
            .set("base_color_map", &texture.view)
            .set("base_color_sampler", &texture.sampler);
        Ok(Self {
            mesh_number,
            painter: None,
            resolver: None,
            cuts_out: mesh.cutout.is_some(),
            edges: EdgeLengths::of(mesh),
            bindings,
            pose,
            _texture: texture,
        })
    }

    pub fn set_pose(
        &mut self,
        uploader: &mut Uploader,
        encoder: &mut wgpu::CommandEncoder,
        pose: &Pose,
    ) {
        if self.pose != *pose {
            self.pose.clone_from(pose);
            let (place, floats) = (self.bindings.slice("poses"), Vec::from_iter(pose.to_floats()));
            uploader.write_at(encoder, place.buffer(), place.offset() as usize / 4, &floats);
        }
    }
}

struct GpuTexture {
    view: wgpu::TextureView,
    sampler: wgpu::Sampler,
    /// Keeps the address by which the cache knows it.
    _source: Arc<Texture>,
}

/// Uploads each texture once, for as long as a surface uses it.
pub struct TextureCache {
    white: Arc<Texture>,
    uploaded: HashMap<usize, Weak<GpuTexture>>,
    /// Textures whose mips are yet to be written. Written at once, each would leave a gap in the
    /// allocator's memory where it was staged, and every later allocation searches all the gaps.
    unwritten: Vec<(wgpu::Texture, Vec<Arc<RgbaImage>>)>,
}

impl TextureCache {
    pub fn new() -> Self {
        Self { white: Texture::white(), uploaded: HashMap::new(), unwritten: Vec::new() }
    }

    /// Fills the new textures, ahead of the next submitted work.
    pub fn flush(&mut self, gpu: &Gpu) {
        for (texture, mips) in std::mem::take(&mut self.unwritten) {
            for (level, mip) in (0..).zip(&mips) {
                gpu.write_texture::<[u8; 4]>(&texture, level, mip.as_raw().as_chunks().0);
            }
        }
    }

    fn get(&mut self, gpu: &Gpu, texture: Option<&Arc<Texture>>) -> Arc<GpuTexture> {
        let texture = texture.unwrap_or(&self.white);
        let cached = self.uploaded.entry(Arc::as_ptr(texture).addr()).or_default();
        cached.upgrade().unwrap_or_else(|| {
            let mips = mips_of(gpu, texture);
            let uploaded = Arc::new(create(gpu, texture, &mips));
            self.unwritten.push((uploaded.view.texture().clone(), mips));
            *cached = Arc::downgrade(&uploaded);
            uploaded
        })
    }
}

/// Leaves out any mips that are too large for the device.
fn mips_of(gpu: &Gpu, source: &Texture) -> Vec<Arc<RgbaImage>> {
    let mut mips = vec![source.image.clone()];
    while let Some(last) = mips.last().filter(|last| last.dimensions() != (1, 1)) {
        let size = (UVec2::from(last.dimensions()) / 2).max(UVec2::ONE);
        mips.push(Arc::new(imageops::thumbnail(&**last, size.x, size.y)));
    }
    mips.retain(|mip| gpu.check_image_size(mip.dimensions().into()).is_ok());
    mips
}

fn create(gpu: &Gpu, source: &Arc<Texture>, mips: &[Arc<RgbaImage>]) -> GpuTexture {
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: Some("base color"),
        size: wgpu::Extent3d {
            width: mips[0].width(),
            height: mips[0].height(),
            depth_or_array_layers: 1,
        },
        mip_level_count: mips.len() as u32,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8UnormSrgb,
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
    });
    let [address_mode_u, address_mode_v] = source.wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    GpuTexture {
        view: texture.create_view(&Default::default()),
        sampler: gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u,
            address_mode_v,
            mag_filter: match source.filter {
                TextureFilter::Linear => wgpu::FilterMode::Linear,
                TextureFilter::Nearest => wgpu::FilterMode::Nearest,
            },
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        }),
        _source: source.clone(),
    }
}
