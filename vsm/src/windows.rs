//! How large a camera's texels are, and where the windows of a sun's levels lie to hold its pixels.

use glam::{DVec3, UVec2};
use vsm_compute::geometry::{Bounds, Camera};

/// Levels follow a pixel's distance, so that they stay as the camera turns. But toward the corners
/// of an image a pixel spans a smaller angle than in the middle. A lens that makes it smaller than
/// this, as one of over 60° does, gets finer texels all over.
const SMALLEST_PIXEL: f64 = 0.625;

/// An `f32` position tells no more texels apart between the camera and a surface.
const MOST_TEXELS_AWAY: f64 = (1 << 22) as f64;

/// The view may take this share of a window's width, which leaves the rest for its depth.
const WIDEST_STRIP: f64 = 0.75;

/// The size that a texel may have at a distance of one.
pub(crate) fn pixel_angle(camera: &Camera, size: UVec2) -> f64 {
    let corner = camera.fixed_distance().map_or(camera.half_extent(size).length(), |_| 0.0);
    let octaves = (SMALLEST_PIXEL * corner.hypot(1.0)).log2().max(0.0);
    // In steps, so that a jittered projection does not stir it.
    camera.footprint(size) / ((8.0 * octaves).ceil() / 8.0).exp2()
}

/// The place of a clipmap's windows. Each holds `radius` texels around its centre.
pub(crate) struct Windows {
    /// The point in the world that they lie around.
    pub focus: DVec3,
    /// A pixel wants the level whose exponent is floor(log2(distance × scale)).
    pub scale: f64,
    /// How far each lies ahead of that point along the line of sight, in its own texels.
    pub lead: f64,
    /// If no fixed place will do, the longest strip along the line of sight that one holds, in texels.
    pub strip_length: Option<f64>,
}

impl Windows {
    /// A level serves the pixels from 1/scale to 2/scale of its texels away. Through a long lens
    /// that is past the window's edge, so the window moves ahead to the middle of them. Through a
    /// longer one they no longer fit, and it goes to those that show a surface.
    pub fn perspective(camera: &Camera, size: UVec2, footprint: f64, radius: f64) -> Self {
        let (sin, cos) = camera.half_extent(size).length().atan().sin_cos();
        let ahead = (2.0 * cos).min(1.5 / cos);
        // The least scales at which a window holds all of those pixels, and a strip of them.
        let for_all = (4.0 - 4.0 * ahead * cos + ahead * ahead).sqrt() / radius;
        let for_strip = (2.0 * sin / (WIDEST_STRIP * radius)).max(2.0 / MOST_TEXELS_AWAY);
        let scale = footprint.max(for_all.min(for_strip));
        Self {
            focus: camera.eye,
            scale,
            lead: if 2.0 / scale > radius { ahead / scale } else { 0.0 },
            strip_length: (scale < for_all).then_some(2.0 * (radius - 2.0 * sin / scale)),
        }
    }

    /// One level serves every pixel, over the stretch of the line of sight that lies in the scene.
    pub fn orthographic(
        camera: &Camera,
        size: UVec2,
        footprint: f64,
        radius: f64,
        height: f64,
        scene: Bounds,
    ) -> Self {
        let forward = camera.forward();
        let depths = scene.corners().map(|corner| forward.dot(corner - camera.eye).max(0.0));
        let [near, far] =
            [f64::min, f64::max].map(|pick| depths.into_iter().reduce(pick).unwrap_or(0.0));
        // A texel is at least half as large as a pixel.
        let texel = 0.5 * height * footprint;
        let half_width = camera.half_extent(size).length() * height / texel;
        let length = 2.0 * (radius - half_width.min(WIDEST_STRIP * radius));
        Self {
            focus: camera.eye + forward * near.midpoint(far.min(near + length * texel)),
            scale: footprint,
            lead: 0.0,
            strip_length: (far - near > length * texel).then_some(length),
        }
    }
}
