//! Compute pipelines, bound by the names that their shaders use.

use std::{
    ops::Range,
    sync::{Arc, LazyLock},
};

use bytemuck::Pod;
use glam::{UVec2, UVec3};
use hashbrown::HashMap;
use vsm_shaders::{Program, constants::GRID_WIDTH};

use super::Gpu;

/// Something that a shader can bind.
#[derive(Clone, Debug, PartialEq)]
pub enum Resource {
    /// A whole buffer.
    Buffer(wgpu::Buffer),
    /// Some bytes of a buffer.
    Stretch(wgpu::Buffer, Range<u64>),
    /// A texture.
    Texture(wgpu::TextureView),
    /// A sampler.
    Sampler(wgpu::Sampler),
}

impl From<&wgpu::Buffer> for Resource {
    fn from(buffer: &wgpu::Buffer) -> Self {
        Self::Buffer(buffer.clone())
    }
}

impl From<&wgpu::TextureView> for Resource {
    fn from(view: &wgpu::TextureView) -> Self {
        Self::Texture(view.clone())
    }
}

impl From<&wgpu::Sampler> for Resource {
    fn from(sampler: &wgpu::Sampler) -> Self {
        Self::Sampler(sampler.clone())
    }
}

/// Resources by their names in the shaders.
#[derive(Clone, Debug, Default)]
pub struct Bindings(HashMap<&'static str, Resource>);

impl Bindings {
    /// Names a resource, in place of any that had the name.
    pub fn set(&mut self, name: &'static str, resource: impl Into<Resource>) -> &mut Self {
        self.0.insert(name, resource.into());
        self
    }

    /// Creates and names a zeroed buffer of `count` values.
    pub fn create<T>(
        &mut self,
        gpu: &Gpu,
        name: &'static str,
        count: u32,
    ) -> crate::Result<&mut Self> {
        Ok(self.set(name, &gpu.buffer::<T>(name, count)?))
    }

    /// The buffer with this name.
    ///
    /// # Panics
    /// If there is none.
    pub fn buffer(&self, name: &str) -> &wgpu::Buffer {
        match self.0.get(name) {
            Some(Resource::Buffer(buffer)) => buffer,
            _ => panic!("no buffer is named `{name}`"),
        }
    }

    /// The buffer, or the stretch of one, with this name.
    ///
    /// # Panics
    /// If there is none.
    pub fn slice(&self, name: &str) -> wgpu::BufferSlice<'_> {
        match self.0.get(name) {
            Some(Resource::Stretch(buffer, bytes)) => buffer.slice(bytes.clone()),
            _ => self.buffer(name).slice(..),
        }
    }

    /// Waits for the GPU and reads the buffer, or the stretch of one, with this name.
    pub fn read<T: Pod>(&self, gpu: &Gpu, name: &str) -> crate::Result<Vec<T>> {
        let Some(Resource::Stretch(buffer, bytes)) = self.0.get(name) else {
            return gpu.read_buffer(self.buffer(name));
        };
        let all = gpu.read_buffer::<u8>(buffer)?;
        Ok(bytemuck::pod_collect_to_vec(&all[bytes.start as usize..bytes.end as usize]))
    }

    /// The size of all the buffers. Textures do not count.
    pub fn bytes(&self) -> u64 {
        let size = |resource: &Resource| match resource {
            Resource::Buffer(buffer) => buffer.size(),
            Resource::Stretch(_, bytes) => bytes.end - bytes.start,
            _ => 0,
        };
        self.0.values().map(size).sum()
    }

    /// A bind group with the `wanted` names and numbers, each from the first set that has it.
    ///
    /// # Panics
    /// If a name is in none of the sets.
    pub fn group(
        gpu: &Gpu,
        layout: &wgpu::BindGroupLayout,
        wanted: &[(&str, u32)],
        sets: &[&Self],
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = wanted
            .iter()
            .map(|&(name, binding)| wgpu::BindGroupEntry {
                binding,
                resource: match find(sets, name) {
                    Resource::Buffer(buffer) => buffer.as_entire_binding(),
                    Resource::Stretch(buffer, bytes) => {
                        wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                            buffer,
                            offset: bytes.start,
                            size: wgpu::BufferSize::new(bytes.end - bytes.start),
                        })
                    }
                    Resource::Texture(view) => wgpu::BindingResource::TextureView(view),
                    Resource::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
                },
            })
            .collect();
        gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }
}

fn find<'a>(sets: &[&'a Bindings], name: &str) -> &'a Resource {
    let found = sets.iter().find_map(|set| set.0.get(name));
    found.unwrap_or_else(|| panic!("nothing is bound to `{name}`"))
}

/// A bind group that is made anew only when one of its resources is replaced.
#[derive(Clone)]
pub struct BoundGroup {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    wanted: Vec<(&'static str, u32)>,
    bound: Option<(Vec<Resource>, wgpu::BindGroup)>,
}

impl BoundGroup {
    /// For the resources of `program`.
    pub fn new(gpu: &Gpu, program: &Program, layout: wgpu::BindGroupLayout) -> Self {
        Self { gpu: gpu.clone(), layout, wanted: program.bindings(), bound: None }
    }

    /// With each resource from the first of `sets` that has it.
    pub fn get(&mut self, sets: &[&Bindings]) -> &wgpu::BindGroup {
        let resources = || self.wanted.iter().map(|(name, _)| find(sets, name));
        self.bound.take_if(|(bound, _)| !bound.iter().eq(resources()));
        let (_, group) = self.bound.get_or_insert_with(|| {
            let group = Bindings::group(&self.gpu, &self.layout, &self.wanted, sets);
            (resources().cloned().collect(), group)
        });
        group
    }
}

/// Of `overrides`, those that the program has.
pub(super) fn constants_of<'a>(
    program: &Program,
    overrides: &[(&'a str, f64)],
) -> Vec<(&'a str, f64)> {
    overrides.iter().copied().filter(|(name, _)| program.overrides.contains(name)).collect()
}

type Compiling = LazyLock<wgpu::ComputePipeline, Box<dyn FnOnce() -> wgpu::ComputePipeline + Send>>;

/// A compute pipeline. A clone shares it, and has a bind group of its own.
#[derive(Clone)]
pub struct Kernel {
    gpu: Gpu,
    program: Program,
    pipeline: Arc<Compiling>,
    group: Option<BoundGroup>,
}

impl Kernel {
    /// Starts to compile a program with one entry point, side by side with other kernels. Of
    /// `overrides`, it takes those that it has.
    pub fn new(gpu: &Gpu, program: &Program, overrides: &[(&'static str, f64)]) -> Self {
        let (device, program, constants) =
            (gpu.clone(), *program, constants_of(program, overrides));
        let compile = move || {
            device.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(program.name),
                layout: None,
                module: &device.shader(&program),
                entry_point: None,
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &constants,
                    // The kernels write their workgroup memory before they read it.
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            })
        };
        let pipeline = Arc::new(Compiling::new(Box::new(compile)));
        let ahead = Arc::downgrade(&pipeline);
        rayon::spawn(move || _ = ahead.upgrade().inspect(|pipeline| _ = LazyLock::force(pipeline)));
        Self { gpu: gpu.clone(), program, pipeline, group: None }
    }

    pub(super) fn bind(&mut self, pass: &mut wgpu::ComputePass, sets: &[&Bindings]) {
        let layout = || self.pipeline.get_bind_group_layout(0);
        let group =
            self.group.get_or_insert_with(|| BoundGroup::new(&self.gpu, &self.program, layout()));
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, group.get(sets), &[]);
    }
}

impl Drop for Kernel {
    /// A driver must not be left compiling as the program ends.
    fn drop(&mut self) {
        if !std::thread::panicking() {
            LazyLock::force(&self.pipeline);
        }
    }
}

/// The dispatch for an image in workgroups that each take `per_group` pixels.
pub fn image_grid(size: UVec2, per_group: UVec2) -> UVec3 {
    ((size + per_group - 1) / per_group).extend(1)
}

/// The dispatch for `items` in workgroups of `per_group`, as the shaders' `group_number` counts.
pub fn grid(items: u32, per_group: u32) -> UVec3 {
    let groups = items.div_ceil(per_group);
    UVec3::new(groups.min(GRID_WIDTH), groups.div_ceil(GRID_WIDTH), 1)
}
