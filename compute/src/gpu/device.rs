//! Opening a device, and making resources on it.

use std::{collections::BTreeMap, sync::Arc};

use bytemuck::Pod;
use glam::UVec2;
use vsm_shaders::{Program, programs};
use wgpu::{BufferUsages, util::DeviceExt};

use crate::{Error, Result};

/// A device and its queue. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// The device.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
    /// WGSL to compile in place of the built-in programs of the same names.
    sources: Arc<BTreeMap<String, String>>,
}

impl Gpu {
    /// The features worth asking an adapter for. None is needed: they give timers.
    pub fn features(adapter: &wgpu::Adapter) -> wgpu::Features {
        adapter.features() & wgpu_profiler::GpuProfiler::ALL_WGPU_TIMER_FEATURES
    }

    /// The limits to ask an adapter for: wgpu's defaults, with as many storage buffers as the
    /// kernels bind, and the adapter's own largest buffers and workgroups.
    pub fn limits(adapter: &wgpu::Adapter) -> wgpu::Limits {
        let own = adapter.limits();
        wgpu::Limits {
            max_storage_buffers_per_shader_stage: storage_buffers_needed(),
            max_storage_buffer_binding_size: own.max_storage_buffer_binding_size,
            max_buffer_size: own.max_buffer_size,
            max_compute_invocations_per_workgroup: own.max_compute_invocations_per_workgroup,
            max_compute_workgroup_size_x: own.max_compute_workgroup_size_x,
            ..wgpu::Limits::default().using_resolution(own)
        }
    }

    /// Wraps an engine's own device. Fails if that was opened with less than it needs of
    /// [`Self::limits`].
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        Error::check_limit(
            "storage buffers in a shader stage (see `Gpu::limits`)",
            storage_buffers_needed().into(),
            device.limits().max_storage_buffers_per_shader_stage.into(),
        )?;
        Ok(Self { device, queue, sources: Arc::default() })
    }

    /// The same device, compiling programs from `sources`. Those must bind what the built-in
    /// programs of their names do.
    ///
    /// # Safety
    /// They are compiled as the built-in ones are, so that their times compare. So their loops
    /// must end, and none may divide by zero.
    #[must_use]
    pub unsafe fn with_shaders(&self, sources: BTreeMap<String, String>) -> Self {
        Self { sources: Arc::new(sources), ..self.clone() }
    }

    /// An instance set up for this library. wgpu's `WGPU_*` environment variables apply.
    pub fn instance() -> wgpu::Instance {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        // The check costs a dispatch for each indirect one, and the kernels keep within the limits.
        descriptor.flags -= wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
        wgpu::Instance::new(descriptor.with_env())
    }

    /// Opens the fastest adapter, with no window.
    pub fn headless() -> Result<Self> {
        Self::open(&Self::adapter(&Self::instance(), None)?)
    }

    /// The fastest adapter that can present to `surface`, if there is one.
    pub fn adapter(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
    ) -> Result<wgpu::Adapter> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::from_env()
                .unwrap_or(wgpu::PowerPreference::HighPerformance),
            compatible_surface: surface,
            ..Default::default()
        };
        pollster::block_on(instance.request_adapter(&options)).map_err(|_| Error::NoAdapter)
    }

    /// Opens an adapter with all of its limits.
    pub fn open(adapter: &wgpu::Adapter) -> Result<Self> {
        let descriptor = wgpu::DeviceDescriptor {
            required_features: Self::features(adapter),
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Error::Device(error.to_string()))?;
        Self::new(device, queue)
    }

    /// Whether the device is a driver that runs on the CPU.
    pub fn is_software(&self) -> bool {
        self.device.adapter_info().device_type == wgpu::DeviceType::Cpu
    }

    /// The most bytes that a storage buffer can have and still be bound whole.
    pub fn max_binding_bytes(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
    }

    /// Blocks until all submitted work is done.
    pub fn wait(&self) -> Result<()> {
        let status = self.device.poll(wgpu::PollType::wait_indefinitely());
        status.map(drop).map_err(|error| Error::Device(error.to_string()))
    }

    /// A new command encoder.
    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Compiles one of this project's programs.
    pub fn shader(&self, program: &Program) -> wgpu::ShaderModule {
        let source = self.sources.get(program.name).map_or(program.source, String::as_str);
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: Some(program.name),
            source: wgpu::ShaderSource::Wgsl(source.into()),
        };
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: false,
            int_div_checks: false,
            ..wgpu::ShaderRuntimeChecks::checked()
        };
        // SAFETY: bounds checks stay on. The programs' loops end, and none divides by zero.
        unsafe { self.device.create_shader_module_trusted(descriptor, checks) }
    }

    /// A zeroed buffer of `count` values for shaders to use in any way.
    pub fn buffer<T>(&self, label: &str, count: u32) -> Result<wgpu::Buffer> {
        let size = u64::from(count.max(1)) * size_of::<T>() as u64;
        Error::check_limit(&format!("bytes of `{label}`"), size, self.max_binding_bytes())?;
        Ok(self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage: GENERAL_USE,
            mapped_at_creation: false,
        }))
    }

    /// Like [`Self::buffer`], holding `values`.
    pub fn buffer_of<T: Pod>(&self, label: &str, values: &[T]) -> wgpu::Buffer {
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some(label),
            contents: bytemuck::cast_slice(values),
            usage: GENERAL_USE,
        })
    }

    /// A 2D texture that can be sampled and copied, and used as `usage` says.
    pub fn texture(
        &self,
        label: &str,
        size: UVec2,
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> Result<wgpu::TextureView> {
        self.check_image_size(size)?;
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        Ok(texture.create_view(&Default::default()))
    }

    /// Fails if the device cannot make a texture of this size.
    pub fn check_image_size(&self, size: UVec2) -> Result<()> {
        Error::require(size.min_element() > 0, "an image needs at least one pixel on each side")?;
        let limit = self.device.limits().max_texture_dimension_2d;
        Error::check_limit(
            "pixels along a side of the image's `size`",
            size.max_element().into(),
            limit.into(),
        )
    }
}

fn storage_buffers_needed() -> u32 {
    let entries = programs::ALL.iter().flat_map(|program| program.entries);
    entries.map(|entry| entry.storage_buffers).max().unwrap_or(0)
}

const GENERAL_USE: BufferUsages = BufferUsages::STORAGE
    .union(BufferUsages::UNIFORM)
    .union(BufferUsages::INDIRECT)
    .union(BufferUsages::VERTEX)
    .union(BufferUsages::INDEX)
    .union(BufferUsages::COPY_SRC)
    .union(BufferUsages::COPY_DST);
