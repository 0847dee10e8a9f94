//! Work lists that are too short cost time, and never a caster.

use glam::{DAffine3, Vec3, vec3};
use vsm::LocalLight;
use vsm_scenes::{Scene, Shape};

use crate::lab::{Lab, ground};

/// A roof of `count` planks, each two thin triangles as long as the roof, with a gap down its middle.
fn planks(count: u32) -> Scene {
    let mut scene = ground(40.0);
    for side in [-1.0, 1.0] {
        let point = |uv: glam::Vec2| {
            (vec3(40.0 * uv.x - 20.0, 30.0, side * (0.5 + 2.0 * uv.y)), Vec3::ZERO)
        };
        scene.add(Shape::of(|shape| shape.sheet(1, count / 2, point)), DAffine3::IDENTITY);
    }
    scene
}

/// Looks down on a stretch of the roof's shadow that is thousands of texels long.
const ALONG_THE_PLANKS: [&str; 5] = [
    "size=1024,192",
    "camera.eye=0,8,0",
    "sun.direction=0,1,0.001",
    "vsm.lod_bias=-1",
    "shortcuts.detail_error=0",
];

#[test]
fn long_thin_triangles_keep_their_shadows_in_lists_of_any_length() {
    for capacity in [None, Some(600), Some(1)] {
        let capacity = capacity.map(|capacity| format!("vsm.list_capacity={capacity}"));
        let settings: Vec<_> = ALONG_THE_PLANKS.into_iter().chain(capacity.as_deref()).collect();
        Lab::with(planks(2000), &settings).assert_right();
    }
}

#[test]
fn huge_triangles_keep_their_shadows_with_no_room_in_any_list() {
    for raster in ["raster=compute", "raster=hardware"] {
        let settings = [&ALONG_THE_PLANKS[..], &["vsm.list_capacity=1", raster]].concat();
        let mut lab = Lab::with(planks(16), &settings);
        lab.assert_right();
        lab.lamps(&[LocalLight::point([1.0, 80.0, 0.5].into(), 200.0)]).assert_right();
    }
}
