//! Painting egui's output, in the window or onto a picture, and the legend that both show.

use egui::{Color32, FontId, Pos2, Rect, vec2};
use vsm::Gpu;
use vsm_analysis::Session;
use vsm_render::{Renderer, Score, Show};

pub struct Canvas {
    gpu: Gpu,
    pub renderer: egui_wgpu::Renderer,
}

impl Canvas {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        Self { gpu: gpu.clone(), renderer: egui_wgpu::Renderer::new(&gpu.device, format, options) }
    }

    /// Paints over what the target holds.
    pub fn paint(
        &mut self,
        context: &egui::Context,
        mut output: egui::FullOutput,
        target: &wgpu::TextureView,
    ) {
        let (Gpu { device, queue, .. }, mut encoder) = (&self.gpu, self.gpu.encoder());
        let jobs = context.tessellate(output.shapes, output.pixels_per_point);
        let size_in_pixels = [target.texture().width(), target.texture().height()];
        let screen = egui_wgpu::ScreenDescriptor {
            size_in_pixels,
            pixels_per_point: output.pixels_per_point,
        };
        for (id, deltas) in output.textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.renderer.update_texture(device, queue, id, delta));
        }
        let uploads = self.renderer.update_buffers(device, queue, &mut encoder, &jobs, &screen);
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let attachment = wgpu::RenderPassColorAttachment {
            view: target,
            depth_slice: None,
            resolve_target: None,
            ops,
        };
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        self.renderer.render(&mut pass.forget_lifetime(), &jobs, &screen);
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
        output.textures_delta.free.drain().for_each(|id| self.renderer.free_texture(&id));
    }
}

/// Draws a view's legend into the lower left corner of `area`, if it has one.
pub fn legend(painter: &egui::Painter, area: Rect, show: Show, score: Option<Score>) {
    const ROW: f32 = 18.0;
    const MARGIN: f32 = 8.0;
    if show == Show::Picture {
        return;
    }
    let figure = score
        .filter(|_| show == Show::Error)
        .map(|score| format!("{:.2}% wrong, RMSE {:.4}", score.wrong_percent, score.rmse));
    let swatches = show
        .legend()
        .into_iter()
        .map(|([r, g, b], meaning)| (Some(Color32::from_rgb(r, g, b)), meaning));
    let rows = [(None, show.title().to_owned())]
        .into_iter()
        .chain(swatches)
        .chain(figure.map(|figure| (None, figure)));
    let rows: Vec<_> = rows
        .map(|(color, text)| {
            (color, painter.layout_no_wrap(text, FontId::proportional(14.0), Color32::WHITE))
        })
        .collect();
    let width = rows
        .iter()
        .map(|(color, text)| text.size().x + color.map_or(0.0, |_| ROW))
        .fold(0.0, f32::max);
    let size = vec2(width, ROW * rows.len() as f32);
    let inside =
        Rect::from_min_size(area.left_bottom() + vec2(2.0 * MARGIN, -2.0 * MARGIN - size.y), size);
    painter.rect_filled(inside.expand(MARGIN), 4.0, Color32::from_black_alpha(215));
    for (index, (color, text)) in rows.into_iter().enumerate() {
        let mut corner = inside.min + vec2(0.0, ROW * index as f32);
        if let Some(color) = color {
            painter.rect(
                Rect::from_min_size(corner + vec2(0.0, 2.0), vec2(12.0, 12.0)),
                0.0,
                color,
                (1.0, Color32::GRAY),
                egui::StrokeKind::Outside,
            );
            corner.x += ROW;
        }
        painter.galley(corner, text, Color32::WHITE);
    }
}

/// Draws the legend onto the last frame's picture, unless it would hide much of it.
pub fn add_legend(session: &mut Session, show: Show) {
    let size = session.renderer.size().as_vec2();
    if show == Show::Picture || size.x < 480.0 || size.y < 270.0 {
        return;
    }
    let (context, area, score) = (
        egui::Context::default(),
        Rect::from_min_size(Pos2::ZERO, vec2(size.x, size.y)),
        session.renderer.score(),
    );
    let output = context
        .run_ui(egui::RawInput { screen_rect: Some(area), ..Default::default() }, |ui| {
            legend(ui.painter(), area, show, score)
        });
    Canvas::new(&session.gpu, Renderer::PICTURE_FORMAT).paint(
        &context,
        output,
        session.renderer.picture(),
    );
}
