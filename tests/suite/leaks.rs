//! Light that must not get in: through walls, under roofs and along joins.

use glam::{DAffine3, DVec3, Vec3, dvec3};
use vsm::{LocalLight, Spot};
use vsm_scenes::{Scene, Shape};

use crate::lab::{
    Lab, Lighting, assert_has_shadow, at, ground, save_pair, sheet, under_each_lighting,
};

const SOFT_METHODS: [&str; 6] = ["vsm", "vsm+pcss", "vsm+exact", "csm", "csm+pcss", "rays"];

/// A closed room of 5 × 3 × 7 units on the ground, with walls of no thickness.
fn hut() -> Scene {
    let mut scene = ground(50.0);
    scene.add(
        Shape::of(|shape| shape.block([-2.5, -0.1, -3.5], [2.5, 3.0, 3.5])),
        DAffine3::IDENTITY,
    );
    scene
}

const INDOORS: [&str; 3] =
    ["camera.eye=1.2,1.6,3.2", "camera.target=-0.4,1.4,-3.5", "camera.fov=70"];

/// The room is dark, but for the odd pixel on a join. Outside there are light and shadow.
#[track_caller]
fn assert_dark_indoors(lab: &mut Lab, case: &str) {
    let camera = lab.shot.camera;
    let mask = lab.mask();
    let leaks = mask.iter().filter(|&&value| value > 0.1).count();
    assert!(
        leaks < mask.len() / 2000,
        "{case}: {leaks} leak; see {}",
        save_pair(&mask, &lab.truth())
    );
    let mask = lab.look([-14.0, 16.0, 12.0], [0.0; 3]).mask();
    assert!(
        mask.iter().filter(|&&value| value > 0.3).count() > mask.len() / 10,
        "{case}: no light"
    );
    lab.shot.camera = camera;
}

#[test]
fn a_closed_room_stays_dark_under_a_lamp_of_any_size_next_to_it() {
    let lamp = |position: [f64; 3], radius| LocalLight {
        radius,
        ..LocalLight::point(position.into(), 40.0)
    };
    let at_the_wall = Some(Spot { direction: DVec3::X, angle: 0.28 });
    let lamps = [
        lamp([-2.56, 1.4, 0.3], 0.05),
        lamp([-3.2, 1.0, -1.5], 0.3),
        lamp([-3.3, 2.9, 2.0], 0.75),
        lamp([-6.6, 4.2, 0.0], 4.0),
        lamp([0.5, 4.1, -1.0], 1.0),
        lamp([-3.2, 3.7, -4.2], 1.1),
        lamp([-9.0, 1.5, 0.5], 1.0),
        LocalLight { spot: at_the_wall, ..lamp([-20.0, 1.5, 0.0], 1.0) },
    ];
    for method in SOFT_METHODS {
        let settings = [&format!("method={method}"), "csm.local_resolution=512", "rays.samples=4"];
        let mut lab = Lab::with(hut(), &[&INDOORS[..], &settings].concat());
        for lamp in lamps {
            assert_dark_indoors(lab.lamps(&[lamp]), &format!("{method} under {lamp:?}"));
        }
    }
}

#[test]
fn no_light_leaks_along_the_joins_of_thin_walls() {
    under_each_lighting(|lighting| {
        for method in ["method=vsm", "method=vsm+exact"] {
            let mut lab =
                Lab::lit(lighting, hut(), &[&INDOORS[..], &[method, "size=384,216"]].concat());
            for toward in [[-0.5, 0.7, -0.4], [0.6, 0.3, 0.7], [-0.9, 0.5, 0.25]] {
                assert_dark_indoors(lab.sun(toward), &format!("{method} from {toward:?}"));
            }
        }
    });
}

#[test]
fn a_room_with_thin_walls_is_dark_seen_along_a_wall() {
    // At the far end, the walls are two and a half pixels thick.
    let mut scene = hut();
    scene.add(
        Shape::of(|shape| shape.block([-2.55, -0.1, -3.55], [2.55, 3.05, 3.55])),
        DAffine3::IDENTITY,
    );
    under_each_lighting(|lighting| {
        let mut lab = Lab::lit(lighting, scene.clone(), &["size=640,360"]);
        for toward in [[-0.5, 0.7, -0.4], [0.6, 0.3, 0.7], [-0.1, 1.0, 0.05]] {
            let mask = lab.look([-2.2, 1.2, 3.0], [-2.4, 0.6, -3.5]).sun(toward).mask();
            assert!(mask.iter().all(|&value| value < 0.1), "from {toward:?}");
        }
        lab.look([9.0, 9.0, 14.0], [0.0; 3]).sun([-0.5, 0.7, -0.4]).assert_right();
    });
}

#[test]
fn a_shade_around_a_lamp_casts_its_whole_penumbra() {
    let mut scene = ground(30.0);
    // An open drum, whose lower rim's shadow crosses the edges of the cube's faces.
    scene.add(
        Shape::of(|shape| shape.cone(1.8 * Vec3::Y, 2.2 * Vec3::Y, [0.22; 2], 32)),
        DAffine3::IDENTITY,
    );
    let lamp = LocalLight { radius: 0.06, ..LocalLight::point(dvec3(0.0, 2.0, 0.0), 20.0) };
    for (method, limit) in [("vsm", 1.0), ("vsm+pcss", 3.0), ("csm", 1.0), ("vsm+exact", 1.0)] {
        let settings =
            [&format!("method={method}"), "csm.local_resolution=512", "camera.eye=3,4,5"];
        let mut lab = Lab::with(scene.clone(), &settings);
        assert_has_shadow(&lab.lamps(&[lamp]).truth());
        lab.assert_blotches_under(limit, method);
    }
}

#[test]
fn surfaces_that_the_light_grazes_are_not_lit_through_a_roof() {
    // Upright boards, turned from the light's direction by angles down to nothing.
    let mut scene = ground(40.0);
    scene.add(sheet([3.0, 5.0, 0.0], 7.0, 3.0), DAffine3::IDENTITY);
    let board = scene.add_surface(Shape::of(|shape| shape.quad(Vec3::Y, 0.4 * Vec3::X, Vec3::Y)));
    for (index, angle) in (-3..).zip([3e-2, 5e-3, 1e-3, 3e-4, 5e-5, 1e-5, 1e-7]) {
        scene.place(board, at(f64::from(index), 0.0, 0.0) * DAffine3::from_rotation_y(angle));
    }
    for lighting in [Lighting::HardSun, Lighting::DefaultSun] {
        for method in ["vsm", "vsm+tent", "vsm+pcss", "vsm+exact", "csm", "rays"] {
            let view = [
                "sun.direction=1,1.5,0",
                "camera.eye=0,2,7",
                "camera.target=0,1,0",
                "csm.resolution=1024",
            ];
            let mut lab = Lab::lit(
                lighting,
                scene.clone(),
                &[&view[..], &[&format!("method={method}")]].concat(),
            );
            assert_has_shadow(&lab.truth());
            let limit = if method == "vsm+tent" { 1.0 } else { 0.1 };
            lab.assert_blotches_under(limit, &format!("{method} under {lighting:?}"));
        }
    }
}
