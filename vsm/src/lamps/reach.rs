//! The part of the image that a lamp may light.

use glam::{DMat4, DVec2, DVec3, UVec2, Vec3Swizzles};
use vsm_compute::{
    geometry::{Bounds, Camera},
    gpu::image_grid,
};
use vsm_shaders::constants::LAMP_TILE;

use crate::{Lamp, LocalLight};

/// The angle from the camera's axis past which nothing is in any image.
const SIDEWAYS: f64 = std::f64::consts::FRAC_PI_2 - 1e-9;

/// A sphere around all that a light reaches.
fn sphere_around(light: &LocalLight) -> (DVec3, f64) {
    let Some(spot) = light.spot.filter(|spot| spot.angle < 1.5) else {
        return (light.position, light.reach());
    };
    let (sin, cos) = spot.angle.sin_cos();
    let (ahead, radius) = if cos > sin { (0.5 / cos, 0.5 / cos) } else { (cos, sin) };
    (light.position + spot.direction.normalize() * ahead * light.reach(), radius * light.reach())
}

/// The first tile, and the one after the last.
pub fn tiles_around(lamp: &Lamp, camera: &Camera, size: UVec2) -> [UVec2; 2] {
    let tiles = image_grid(size, UVec2::splat(LAMP_TILE)).xy();
    let Lamp::Local(light) = lamp else { return [UVec2::ZERO, tiles] };
    let (center, radius) = sphere_around(light);
    let center = camera.world_from_view.inverse() * (center - camera.eye);
    // The GPU's own test is in f32.
    let radius = 1.001 * radius + 1e-5 * center.length();
    // Where the sphere's sides appear, at a depth of one.
    let sides = |across: f64| {
        if camera.fixed_distance().is_some() {
            return [across - radius, across + radius];
        }
        let (middle, distance) = (across.atan2(-center.z), across.hypot(center.z));
        let half = if distance > radius { (radius / distance).asin() } else { f64::INFINITY };
        [middle - half, middle + half].map(|angle| angle.clamp(-SIDEWAYS, SIDEWAYS).tan())
    };
    let clip_from_view = camera.clip_from_relative(size) * DMat4::from_quat(camera.world_from_view);
    let tile = |x, y| {
        let point = clip_from_view.project_point3(DVec3::new(x, y, -1.0)).xy();
        (point * DVec2::new(0.5, -0.5) + 0.5) * size.as_dvec2() / f64::from(LAMP_TILE)
    };
    let corners = sides(center.x).map(|x| sides(center.y).map(|y| tile(x, y).extend(0.0)));
    let around = Bounds::around(corners.into_iter().flatten());
    [around.min.floor(), around.max.ceil()].map(|corner| corner.xy().as_uvec2().min(tiles))
}
