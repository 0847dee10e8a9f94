//! A texel follows the pixel's size, whatever the lens and however large the scene's box is.

use glam::{DAffine3, DVec3, UVec2, dcamera::rh, dvec3};
use vsm::{Camera, DepthOrder, Lamp, Sun};
use vsm_render::LitLamp;
use vsm_scenes::Scene;

use crate::lab::{Lab, Lighting, at, cube, ground, under_each_sun, yard};

/// The share of the reference's shadow that is wrong.
fn error(lab: &mut Lab) -> f64 {
    let (mask, truth) = (lab.mask(), lab.truth());
    crate::lab::assert_has_shadow(&truth);
    truth.score(&mask).wrong_percent / (100.0 * crate::lab::shadowed_share(&truth))
}

/// Under a hard sun, the share of the image that lies in the blur of an edge. It follows the texel's size.
fn blur(lab: &mut Lab) -> f64 {
    let mask = lab.mask();
    mask.iter().filter(|&&value| value > 0.02 && value < 0.98).count() as f64 / mask.len() as f64
}

#[test]
fn a_wide_lens_has_fine_texels_in_its_corners() {
    // From straight above, flat things look the same through any lens.
    let mut scene = ground(400.0);
    let tile = scene.add_surface(crate::lab::sheet([0.0, 0.1, 0.0], 0.2, 0.2));
    for index in 0..21 * 13 {
        scene.place(
            tile,
            at(f64::from(index % 21 - 10), 0.0, f64::from(index / 21 - 6))
                * DAffine3::from_rotation_y(0.4),
        );
    }
    let errors = [40.0_f64, 110.0, 150.0].map(|fov| {
        let eye = format!("camera.eye=0,{},0", 5.0 / (0.5 * fov).to_radians().tan());
        let settings = [&eye, &format!("camera.fov={fov}"), "sun.direction=1,0.3,0.4"];
        error(&mut Lab::with(scene.clone(), &settings))
    });
    assert!(errors.iter().all(|&error| error < 1.3 * errors[0]), "{errors:?}");
}

/// The yard, in a box that is so large that it does not tell where the yard is.
fn yard_among_strays(distance: f64) -> Scene {
    let mut scene = yard();
    for corner in [dvec3(1.0, 0.7, 0.9), dvec3(-1.0, -0.8, -1.0)] {
        scene.add(cube(), DAffine3::from_translation(corner * distance));
    }
    scene
}

/// Shows the yard as large as from 12 units off, but from `distance`.
fn from_afar(lighting: Lighting, distance: f64) -> Lab {
    let eye = format!("camera.eye={:?}", (dvec3(0.4, 0.5, 0.77) * distance).to_array());
    let fov = format!("camera.fov={}", 2.0 * (5.0 / distance).atan().to_degrees());
    Lab::lit(lighting, yard_among_strays(1e5), &[&eye, &fov])
}

#[test]
fn a_long_lens_has_texels_no_larger_than_its_pixels() {
    let usual = blur(&mut from_afar(Lighting::HardSun, 100.0));
    for distance in [3e3, 2e4] {
        let mut lab = from_afar(Lighting::HardSun, distance);
        assert!(blur(&mut lab) < 2.0 * usual, "from {distance}");
        // A further sun has windows of its own.
        let lamp = Lamp::Sun(Sun::new(dvec3(0.6, 0.5, -0.2), 0.0).unwrap());
        lab.session.stage.world.lamps =
            vec![LitLamp { lamp, color: glam::Vec3::ONE, inner_angle: 0.0 }];
        lab.shot.light = 1;
        assert!(blur(&mut lab) < 3.0 * usual, "from {distance}");
        lab.assert_right();
        under_each_sun(|lighting| from_afar(lighting, distance).assert_right());
    }
}

#[test]
fn a_long_lens_keeps_its_cache_as_it_pans_and_zooms_out() {
    let mut lab = from_afar(Lighting::DefaultSun, 3e3);
    let eye = lab.shot.camera.eye;
    lab.step();
    for x in [0.5, 1.0] {
        let pages = lab.look(eye, [x, 0.0, 0.0]).step();
        assert!(2 * pages.rendered < pages.requested, "{pages:?}");
    }
    lab.assert_right();
    lab.shot.camera.fov_y = 0.9;
    lab.look([5.0, 7.0, 9.0], [0.0; 3]).assert_right();
}

#[test]
fn an_orthographic_view_is_sharp_in_a_deep_scene() {
    let blurs = [yard(), yard_among_strays(1e5)].map(|scene| {
        let mut lab = Lab::with(scene, &["camera.mode=raster"]);
        let UVec2 { x, y } = lab.size();
        let half = 5.0 * f64::from(x) / f64::from(y);
        let view = rh::view::look_at_mat4(dvec3(500.0, 700.0, 900.0), DVec3::ZERO, DVec3::Y);
        let lens = rh::proj::directx::orthographic(-half, half, -5.0, 5.0, 1300.0, 1200.0);
        lab.shot.camera = Camera::from_matrices(view, lens, DepthOrder::Reversed).unwrap();
        lab.assert_right();
        blur(&mut lab)
    });
    assert!(blurs[1] < 1.1 * blurs[0], "{blurs:?}");
}

#[test]
fn a_stray_object_or_a_close_near_plane_costs_no_resolution() {
    under_each_sun(|lighting| {
        let usual = error(&mut Lab::lit(lighting, yard(), &[]));
        for (distance, near) in [(1e9, 0.1), (1e15, 0.1), (30.0, 1e-12), (1e9, 1e-9)] {
            let mut lab = Lab::lit(lighting, yard_among_strays(distance), &[]);
            lab.shot.camera.near = near;
            let found = error(&mut lab);
            assert!(found < 1.2 * usual, "{distance} off, from {near} on: {found} for {usual}");
        }
    });
}
