//! The picture, and all that is laid over it.

use egui::{Align2, Color32, CursorIcon, FontId, Rect, Sense, TextureId, Ui, pos2, vec2};
use glam::UVec2;
use vsm::Probe;
use vsm_render::Show;

use super::{
    actions,
    timeline::PathState,
    workbench::{Notice, Workbench},
};
use crate::gui::{self, Canvas};

const FAILURE: Color32 = Color32::from_rgb(255, 140, 120);

#[derive(Default)]
pub struct Viewport {
    registered: Option<(TextureId, wgpu::TextureView)>,
}

impl Viewport {
    /// The picture as egui knows it. The id stays the same when the picture is made anew.
    pub fn texture(&mut self, canvas: &mut Canvas, bench: &Workbench) -> TextureId {
        let (device, picture, filter) = (
            &bench.session.gpu.device,
            bench.session.renderer.picture(),
            wgpu::FilterMode::Nearest,
        );
        let (id, view) = self.registered.get_or_insert_with(|| {
            (canvas.renderer.register_native_texture(device, picture, filter), picture.clone())
        });
        if view != picture {
            canvas.renderer.update_egui_texture_from_wgpu_texture(device, picture, filter, *id);
            *view = picture.clone();
        }
        *id
    }

    /// Fills what the panels have left, and returns its size in pixels.
    pub fn show(
        &self,
        ui: &mut Ui,
        bench: &mut Workbench,
        texture: TextureId,
        seconds: f64,
    ) -> UVec2 {
        let (area, scale) = (ui.available_rect_before_wrap(), ui.pixels_per_point());
        let in_pixels = |vector: egui::Vec2| (glam::vec2(vector.x, vector.y) * scale).as_uvec2();
        let (picture, painter) =
            (ui.allocate_rect(area, Sense::click_and_drag()), ui.painter_at(area));
        painter.image(
            texture,
            area,
            Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
            Color32::WHITE,
        );
        bench.navigator.steer(&picture, &mut bench.shot, seconds);
        if let Some(point) = picture.interact_pointer_pos().filter(|_| picture.clicked()) {
            bench.probe = Some((in_pixels(point - area.min), None));
        }
        if !actions::is_available(bench, bench.show) {
            bench.show = Show::Picture;
        }

        gui::legend(&painter, area, bench.show, bench.session.renderer.score());
        label(
            &painter,
            area.left_top() + vec2(12.0, 10.0),
            Align2::LEFT_TOP,
            &caption(bench),
            Color32::WHITE,
        );
        if let Some(versus) =
            bench.versus.filter(|_| !bench.shows_reference && bench.show != Show::Error)
        {
            label(
                &painter,
                area.right_top() + vec2(-12.0, 10.0),
                Align2::RIGHT_TOP,
                &versus.to_string(),
                Color32::WHITE,
            );
            wipe_line(ui, area, &mut bench.wipe);
        }
        if let Some((pixel, Some(found))) = bench.probe {
            let point = area.min + (vec2(pixel.x as f32, pixel.y as f32) + vec2(0.5, 0.5)) / scale;
            painter.circle(point, 4.0, Color32::TRANSPARENT, (2.0, Color32::WHITE));
            let side = |is_far: bool| {
                if is_far { (egui::Align::Max, -16.0) } else { (egui::Align::Min, 16.0) }
            };
            let (x, y) = (side(point.x > area.center().x), side(point.y > area.center().y));
            label(
                &painter,
                point + vec2(x.1, y.1),
                Align2([x.0, y.0]),
                &describe(pixel, found),
                Color32::WHITE,
            );
        }
        messages(ui, &painter, area, bench);
        in_pixels(area.size() + vec2(0.5, 0.5) / scale).max(UVec2::ONE)
    }
}

fn label(painter: &egui::Painter, at: egui::Pos2, anchor: Align2, text: &str, color: Color32) {
    let text = painter.layout(
        text.to_owned(),
        FontId::monospace(12.5),
        color,
        0.9 * painter.clip_rect().width(),
    );
    let place = anchor.anchor_size(at, text.size());
    painter.rect_filled(place.expand(5.0), 4.0, Color32::from_black_alpha(215));
    painter.galley(place.min, text, color);
}

fn caption(bench: &Workbench) -> String {
    let method = bench.session.setup.settings.method.to_string();
    let parts = [
        Some(if bench.shows_reference { "ray-traced reference".into() } else { method }),
        bench.graphs.recent_ms().filter(|_| !bench.shows_reference).map(|ms| format!("{ms:.2} ms")),
        bench.is_frozen.then(|| "frozen".into()),
        match bench.timeline.path {
            PathState::Idle => None,
            PathState::Recording(at) => Some(format!("recording, {at:.1} s")),
            PathState::Replaying(at) => Some(format!("replaying, {at:.1} s")),
        },
        (!bench.shows_panel).then(|| "H: panel".into()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("   ")
}

fn wipe_line(ui: &Ui, area: Rect, wipe: &mut f64) {
    let x = area.right() - *wipe as f32 * area.width();
    let grip = ui.interact(
        Rect::from_x_y_ranges(x - 8.0..=x + 8.0, area.y_range()),
        ui.scope_id().with("wipe"),
        Sense::drag(),
    );
    if let Some(point) = grip.on_hover_cursor(CursorIcon::ResizeHorizontal).interact_pointer_pos() {
        *wipe = ((area.right() - point.x) / area.width()).clamp(0.01, 0.99).into();
    }
    ui.painter().vline(x, area.y_range(), (2.0, Color32::WHITE));
    ui.painter().circle(pos2(x, area.center().y), 8.0, Color32::WHITE, (1.0, Color32::BLACK));
}

fn describe(pixel: UVec2, found: Option<Probe>) -> String {
    let Some(Probe {
        level,
        page,
        texel,
        physical,
        moving,
        state,
        texel_size,
        receiver_depth,
        stored_depth,
    }) = found
    else {
        return format!("pixel {pixel}: no shadow map serves it");
    };
    let moving = moving.map(|page| format!(", movers in {page}")).unwrap_or_default();
    let stored = stored_depth.map_or("empty".into(), |depth| {
        format!("{depth:.6}, {:+.2} texels", (depth - receiver_depth) / texel_size)
    });
    [
        format!("pixel     {pixel}"),
        format!("level     {level}, texels of {texel_size}"),
        format!("page      [{}, {}], texel {texel}", page.x, page.y),
        format!("physical  {physical}{moving}: {state:?}"),
        format!("surface   {receiver_depth:.6} toward the light"),
        format!("stored    {stored}"),
    ]
    .join("\n")
}

fn messages(ui: &mut Ui, painter: &egui::Painter, area: Rect, bench: &Workbench) {
    let notice = bench.notice.as_ref().map(|notice| match notice {
        Notice::Done(text) => (text.clone(), Color32::WHITE),
        Notice::Failed(text) => (text.clone(), FAILURE),
    });
    let shader = bench
        .shader_error
        .as_ref()
        .map(|error| (format!("{error}\nThe last good shaders stay in use."), FAILURE));
    if let Some((text, color)) = shader.or(notice) {
        label(painter, area.center_top() + vec2(0.0, 44.0), Align2::CENTER_TOP, &text, color);
    }
    if let Some(loader) = &bench.loader {
        let bar = egui::ProgressBar::new(loader.progress())
            .text(format!("Loading {}", loader.name))
            .animate(true);
        ui.put(Rect::from_center_size(area.center(), vec2(0.6 * area.width(), 24.0)), bar);
    }
}
