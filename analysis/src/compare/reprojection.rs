//! Finding a surface in the frame before, for flicker.

use glam::{DVec2, IVec2, UVec2, Vec2};
use vsm::Camera;

use crate::reference::SurfacePoint;

/// The four pixels around a point, with their bilinear weights, leaving out those that have none.
fn around(point: Vec2) -> impl Iterator<Item = (IVec2, f32)> {
    let pixels = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE]
        .map(|offset| point.floor().as_ivec2() + offset);
    pixels
        .into_iter()
        .map(move |pixel| (pixel, (1.0 - (pixel.as_vec2() - point).abs()).element_product()))
        .filter(|(_, weight)| *weight > 1e-3)
}

/// The last frame's error at a point, if all the pixels around it were scored.
pub(super) fn error_at(errors: &[Option<f32>], width: u32, point: Vec2) -> Option<f32> {
    around(point)
        .map(|(pixel, weight)| Some(errors[(pixel.y * width as i32 + pixel.x) as usize]? * weight))
        .sum()
}

/// Where the last frame showed each surface point, if it showed that very surface all around there.
pub(super) fn reproject(
    surfaces: &[Option<SurfacePoint>],
    camera: &Camera,
    before: &[Option<SurfacePoint>],
    size: UVec2,
) -> Vec<Option<Vec2>> {
    let clip_from_relative = camera.clip_from_relative(size);
    let find = |point: SurfacePoint| {
        let clip = clip_from_relative * (point.position - camera.eye).extend(1.0);
        let at =
            ((DVec2::new(clip.x, -clip.y) / clip.w * 0.5 + 0.5) * size.as_dvec2() - 0.5).as_vec2();
        let distance = camera.fixed_distance().unwrap_or(point.position.distance(camera.eye));
        let tolerance = 0.5 * camera.footprint(size) * distance;
        let is_same = |(pixel, _): (IVec2, f32)| {
            let seen = pixel
                .as_uvec2()
                .cmplt(size)
                .all()
                .then(|| before[(pixel.y * size.x as i32 + pixel.x) as usize])
                .flatten();
            seen.is_some_and(|seen| {
                (seen.position - point.position).dot(point.normal).abs() < tolerance
            })
        };
        (clip.w > 0.0 && at.abs().max_element() < 1e6 && around(at).all(is_same)).then_some(at)
    };
    surfaces.iter().map(|surface| surface.and_then(find)).collect()
}
