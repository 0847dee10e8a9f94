//! The window and its surface.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use glam::UVec2;
use vsm::Gpu;
use wgpu::CurrentSurfaceTexture;
use winit::{dpi::PhysicalSize, event_loop::ActiveEventLoop, window::Window};

use crate::device;

pub struct Screen {
    pub window: Arc<Window>,
    pub gpu: Gpu,
    instance: wgpu::Instance,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
}

impl Screen {
    /// The window has room for a picture of `size` pixels, and a panel of so many points beside it.
    pub fn open(event_loop: &ActiveEventLoop, size: UVec2, panel: f32) -> Result<Self> {
        let instance = Gpu::instance();
        // Before a window of any size is asked for.
        let limit = Gpu::adapter(&instance, None)?.limits().max_texture_dimension_2d;
        vsm::Error::check_limit(
            "pixels along a side of the image's `size`",
            size.max_element().into(),
            limit.into(),
        )?;
        let scale = event_loop.primary_monitor().map_or(1.0, |monitor| monitor.scale_factor());
        let size = size.with_x((size.x + (f64::from(panel) * scale) as u32).min(limit));
        let attributes = Window::default_attributes()
            .with_title("vsm")
            .with_inner_size(PhysicalSize::new(size.x, size.y));
        let window = Arc::new(event_loop.create_window(attributes)?);
        let surface = instance.create_surface(window.clone())?;
        let adapter = Gpu::adapter(&instance, Some(&surface))?;
        let mut config = surface
            .get_default_config(&adapter, size.x, size.y)
            .context("the adapter cannot show this window")?;
        // The picture is encoded already, and must reach the screen unchanged.
        config.view_formats = vec![config.format.remove_srgb_suffix()];
        config.present_mode = wgpu::PresentMode::AutoVsync;
        Ok(Self {
            gpu: device::exiting_on_failure(Gpu::open(&adapter)?),
            window,
            instance,
            surface,
            config,
            is_configured: false,
        })
    }

    pub fn format(&self) -> wgpu::TextureFormat {
        self.config.view_formats[0]
    }

    pub fn size(&self) -> UVec2 {
        UVec2::new(self.config.width, self.config.height)
    }

    /// The texture to draw the next frame into, or none if there is no frame to show just now.
    pub fn acquire(&mut self) -> Result<Option<(wgpu::SurfaceTexture, wgpu::TextureView)>> {
        let PhysicalSize { width, height } = self.window.inner_size();
        if width == 0 || height == 0 {
            return Ok(None);
        }
        if !self.is_configured || self.size() != UVec2::new(width, height) {
            self.gpu.check_image_size(UVec2::new(width, height))?;
            (self.config.width, self.config.height) = (width, height);
            self.surface.configure(&self.gpu.device, &self.config);
        }
        let current = self.surface.get_current_texture();
        self.is_configured = matches!(
            current,
            CurrentSurfaceTexture::Success(_)
                | CurrentSurfaceTexture::Timeout
                | CurrentSurfaceTexture::Occluded
        );
        match current {
            CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) => {
                let descriptor = wgpu::TextureViewDescriptor {
                    format: Some(self.format()),
                    ..Default::default()
                };
                let view = frame.texture.create_view(&descriptor);
                return Ok(Some((frame, view)));
            }
            CurrentSurfaceTexture::Lost => {
                self.surface = self.instance.create_surface(self.window.clone())?
            }
            CurrentSurfaceTexture::Validation => bail!("the window's surface cannot be drawn to"),
            CurrentSurfaceTexture::Timeout
            | CurrentSurfaceTexture::Occluded
            | CurrentSurfaceTexture::Outdated => {}
        }
        Ok(None)
    }

    pub fn present(&self, frame: wgpu::SurfaceTexture) {
        self.window.pre_present_notify();
        self.gpu.queue.present(frame);
    }
}
