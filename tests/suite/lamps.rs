//! Point and spot lights, and further suns.

use glam::{DAffine3, DVec3, Vec3, dvec3, vec3};
use vsm::{Lamp, LocalLight, Spot, Sun};
use vsm_render::LitLamp;
use vsm_scenes::{Material, Scene, Shape, Texture};

use crate::lab::{Lab, assert_matches, at, cube, disagreement, ground, sheet, yard};

fn point(position: [f64; 3]) -> LocalLight {
    LocalLight::point(position.into(), 30.0)
}

fn spot(position: [f64; 3], direction: [f64; 3], degrees: f64) -> LocalLight {
    LocalLight {
        spot: Some(Spot { direction: direction.into(), angle: degrees.to_radians() }),
        ..point(position)
    }
}

/// A ring of pillars around the origin.
fn pillars() -> Scene {
    let mut scene = ground(60.0);
    let pillar =
        scene.add_surface(Shape::of(|shape| shape.cone(Vec3::ZERO, 3.0 * Vec3::Y, [0.25; 2], 16)));
    for step in 0..12 {
        scene.place(
            pillar,
            DAffine3::from_rotation_y(30_f64.to_radians() * f64::from(step) + 0.25)
                * at(2.5, 0.0, 0.0),
        );
    }
    scene
}

#[test]
fn a_lamp_among_pillars() {
    let mut lab = Lab::with(pillars(), &["size=640,360"]);
    let score = lab.lamps(&[point([0.2, 1.8, 0.1])]).score_after(1);
    assert!(score.wrong_percent < 0.6 && lab.pages().overflow == 0, "{score:?}");
    lab.assert_right();
}

#[test]
fn every_method_handles_points_and_spots() {
    let lights = [point([-1.0, 5.0, 2.5]), spot([-4.0, 5.0, -4.0], [1.0, -1.0, 1.0], 40.0)];
    for settings in [
        &["method=vsm"][..],
        &["method=vsm+tent"],
        &["raster=hardware"],
        &["method=csm", "csm.local_resolution=512"],
        &["method=rays"],
        &["method=vsm+exact"],
        &["method=reference"],
    ] {
        let mut lab = Lab::with(yard(), settings);
        for light in 0..2 {
            lab.lamps(&lights).shot.light = light;
            lab.assert_right();
        }
    }
}

#[test]
fn planar_and_contact_shadows_handle_lamps() {
    let mut scene = ground(60.0);
    scene.add(sheet([0.0, 12.0, 0.0], 0.5, 0.3), DAffine3::IDENTITY);
    // This one is above the lamp, and casts nothing on the ground.
    scene.add(sheet([0.3, 18.0, 0.3], 1.0, 1.0), DAffine3::IDENTITY);
    Lab::with(scene, &["method=planar"]).lamps(&[point([0.0, 15.0, 0.0])]).assert_right();

    let mut lab = Lab::with(
        pillars(),
        &["method=contact", "contact.length=9", "contact.thickness=0.5", "contact.steps=128"],
    );
    let score = lab.lamps(&[point([0.0, 2.5, 0.0])]).score_after(1);
    let shadowed = 100.0 * crate::lab::shadowed_share(&lab.truth());
    assert!(score.wrong_percent < 0.6 * shadowed, "{score:?} of {shadowed}");
}

#[test]
fn shadows_cross_cube_faces_without_a_seam() {
    // A ball's shadow lies over the corner where three faces meet.
    let mut scene = ground(60.0);
    scene.add(Shape::of(|shape| shape.ball([-1.5, 1.5, -1.5], 0.7, 24)), DAffine3::IDENTITY);
    for (method, radius, limit) in [
        ("vsm", 0.0, 0.05),
        ("vsm+tent", 0.0, 0.05),
        ("vsm", 0.25, 0.025),
        ("vsm+pcss", 0.25, 0.04),
        ("csm", 0.15, 0.03),
    ] {
        let mut lab = Lab::with(
            scene.clone(),
            &[
                &format!("method={method}"),
                "csm.local_resolution=512",
                "camera.eye=1,8,1.1",
                "camera.target=1,0,1",
            ],
        );
        let (mask, truth) =
            (lab.lamps(&[LocalLight { radius, ..point([-3.0, 3.0, -3.0]) }]).mask(), lab.truth());
        assert_matches(&mask, &truth);
        assert!(
            truth.score(&mask).rmse < limit,
            "{method} with a radius of {radius}: {:?}",
            truth.score(&mask)
        );
    }
}

#[test]
fn triangles_that_pass_beside_and_behind_the_light_are_clipped_not_lost() {
    let image = image::RgbaImage::from_fn(8, 8, |x, y| {
        [255, 255, 255, if (x / 2 + y / 2) % 2 == 0 { 255 } else { 0 }].into()
    });
    let checks = Material {
        texture: Some(Texture::new(image, [vsm::Wrap::Repeat; 2])),
        cutoff: Some(0.5),
        ..Material::plain(Vec3::ONE)
    };
    for raster in ["raster=compute", "raster=hardware"] {
        // A long strip that runs right under the lamp, and a slanting cut-out that runs past it.
        let mut scene = ground(4000.0);
        scene.add(sheet([0.3, 9.9, 0.0], 0.28, 500.0), DAffine3::IDENTITY);
        scene.add(
            Shape::of(|shape| shape.quad(vec3(-0.6, 9.2, 0.0), vec3(0.5, 0.9, 0.0), 1.5 * Vec3::Z))
                .with_material(checks.clone()),
            DAffine3::IDENTITY,
        );
        let mut lab = Lab::with(scene, &[raster]);
        for radius in [0.0, 0.004] {
            lab.lamps(&[LocalLight { radius, ..point([0.0, 10.0, 0.0]) }]).assert_right();
        }
    }
}

#[test]
fn a_light_that_almost_touches_a_wall_makes_no_acne() {
    let mut lab = Lab::new(ground(60.0));
    for height in [0.3, 0.02, 2e-3] {
        let mask = lab.lamps(&[point([0.3, height, 0.2])]).mask();
        assert!(
            mask.iter().all(|&value| value > 0.9) && lab.pages().requested < 120,
            "at {height}: {:?}",
            lab.pages()
        );
    }
    // The floor is then too aslant to be scored, but a caster still shadows it.
    lab.add(cube(), at(-2.5, 0.0, 0.0));
    for (height, radius) in [(0.3, 0.0), (0.02, 0.0), (2e-3, 0.0), (0.3, 0.1), (0.02, 0.01)] {
        lab.lamps(&[LocalLight { radius, ..point([0.3, height, 0.2]) }]);
        lab.assert_blotches_under(0.5, &format!("a radius of {radius} at {height}"));
    }
}

#[test]
fn a_spot_of_any_width_is_right_and_takes_no_more_pages_than_a_point_light() {
    let mut lab = Lab::new(pillars());
    for radius in [0.0, 0.05] {
        let all_around =
            lab.lamps(&[LocalLight { radius, ..point([0.0, 3.5, 0.0]) }]).step().requested;
        for degrees in [45.0, 52.0, 80.0, 89.9, 90.0, 179.0] {
            let light = LocalLight { radius, ..spot([0.0, 3.5, 0.0], [0.05, -1.0, 0.0], degrees) };
            lab.lamps(&[light]).assert_right();
            assert!(lab.pages().requested <= all_around + 4, "{degrees}°: {:?}", lab.pages());
        }
    }
}

#[test]
fn every_one_of_many_lights_on_a_pixel_has_its_shadow() {
    let ring = |index: u32| {
        (glam::DQuat::from_rotation_y(f64::from(index))
            * dvec3(4.0, 5.0 + 0.01 * f64::from(index), 0.0))
        .to_array()
    };
    let mut lab = Lab::with(yard(), &["size=96,64"]);
    let light = |index| LocalLight { radius: 0.05 * f64::from(index % 2), ..point(ring(index)) };
    lab.lamps(&(0..300).map(light).collect::<Vec<_>>());
    for light in [0, 31, 32, 255, 256, 299] {
        lab.shot.light = light;
        let (mask, truth) = (lab.mask(), lab.truth());
        assert!(
            truth.score(&mask).wrong_percent < 0.4 * 100.0 * crate::lab::shadowed_share(&truth),
            "light {light}: {:?}",
            lab.pages()
        );
    }
    lab.lamps(&vec![point([0.0; 3]); Lamp::MAX_COUNT + 1]);
    let refusal = lab.session.draw(lab.shot, &mut *lab.method).unwrap_err().to_string();
    assert!(refusal.ends_with("1025 is past the limit of 1024"), "{refusal}");
}

#[test]
fn only_the_lamp_that_changes_is_redrawn() {
    let (a, b, c) = (
        point([-1.0, 5.0, 2.5]),
        spot([-4.0, 5.0, -4.0], [1.0, -1.0, 1.0], 40.0),
        point([3.0, 4.0, 0.0]),
    );
    let mut lab = Lab::new(yard());
    let moved = point([3.1, 4.0, 0.0]);
    let alone = lab.lamps(&[moved]).step().requested;
    lab.lamps(&[a, b, c]).step();
    assert_eq!(lab.step().rendered, 0);
    assert_eq!(lab.lamps(&[a, b, moved]).step().rendered, alone);
    assert_eq!(lab.lamps(&[moved, b]).step().rendered, 0);
    lab.assert_right();
}

#[test]
fn a_caster_that_leaves_a_lamps_range_leaves_no_shadow() {
    let mut lab = Lab::new(ground(60.0));
    let id = lab.add(cube(), DAffine3::IDENTITY);
    lab.lamps(&[LocalLight { range: 9.0, ..point([-3.0, 4.0, -2.0]) }]).assert_right();
    lab.edit(id, |instance| instance.world_from_mesh = at(0.5, 0.0, 0.0));
    lab.assert_right();
    lab.edit(id, |instance| instance.world_from_mesh = at(-40.0, 0.0, 0.0));
    lab.assert_no_shadow();
}

#[test]
fn a_far_light_takes_one_page_for_all_its_faces() {
    let mut lab = Lab::with(pillars(), &["camera.eye=0,90,40"]);
    let mask = lab.lamps(&[LocalLight { range: 6.0, ..point([0.0, 2.0, 0.0]) }]).mask();
    assert_eq!((lab.pages().requested, lab.pages().resident), (1, 0));
    assert!(mask.iter().filter(|&&value| value < 0.5).count() > 30);
    // With no pool at all, that page is what is left up close too.
    let mut lab = Lab::with(yard(), &["vsm.pool_pages=0"]);
    for radius in [0.0, 0.2] {
        let score = lab.lamps(&[LocalLight { radius, ..point([-1.0, 5.0, 2.5]) }]).score_after(1);
        assert!(score.wrong_percent < 3.0, "{score:?}");
    }
}

#[test]
fn beyond_its_range_and_its_cone_a_mask_is_white() {
    let mut lab = Lab::new(yard());
    let light = LocalLight { range: 6.0, ..spot([-2.0, 4.0, 2.0], [0.0, -1.0, -0.5], 35.0) };
    let (mask, truth) = (lab.lamps(&[light]).mask(), lab.truth());
    assert!(truth.scored.iter().filter(|&&scored| scored).count() < mask.len() / 4);
    assert!(disagreement(&mask, &truth.mask) < 0.5);
}

#[test]
fn several_suns_and_a_lamp_shine_together() {
    for method in ["method=vsm", "method=csm", "method=rays", "method=vsm+exact"] {
        let mut lab =
            Lab::with(yard(), &[method, "csm.resolution=1024", "csm.local_resolution=512"]);
        let lamps = [
            Lamp::Local(point([-1.0, 5.0, 2.5])),
            Lamp::Sun(Sun::new(dvec3(0.6, 0.5, 0.2), 0.0).unwrap()),
            Lamp::Sun(Sun::new(DVec3::Y, 0.1).unwrap()),
        ];
        lab.session.stage.world.lamps =
            lamps.map(|lamp| LitLamp { lamp, color: Vec3::ONE, inner_angle: 0.0 }).to_vec();
        for light in 0..4 {
            lab.shot.light = light;
            lab.assert_right();
        }
    }
}

#[test]
fn lamps_are_right_far_from_the_origin_and_in_any_unit() {
    for (scale, far) in [(1e-4, DVec3::ZERO), (1e5, DVec3::ZERO), (0.05, dvec3(1e5, 2e3, -1e5))] {
        let (mut scene, whole) =
            (yard(), DAffine3::from_translation(far) * DAffine3::from_scale(DVec3::splat(scale)));
        scene.nodes.iter_mut().for_each(|node| node.transform = whole.into());
        let mut lab = Lab::new(scene);
        lab.shot.camera.near = 0.1 * scale;
        let light = LocalLight {
            range: 30.0 * scale,
            ..point(whole.transform_point3(dvec3(-1.0, 5.0, 2.5)).into())
        };
        lab.lamps(&[light]).look(far + scale * dvec3(5.0, 7.0, 9.0), far).assert_right();
    }
}

#[test]
fn a_lamps_range_and_distance_cost_no_accuracy() {
    for method in ["method=vsm", "method=csm", "method=vsm+exact"] {
        let mut lab = Lab::with(yard(), &[method, "csm.local_resolution=1024"]);
        for range in [1e9, 1e30, f64::MAX] {
            lab.lamps(&[LocalLight { range, ..point([-1.0, 5.0, 2.5]) }]).assert_right();
        }
        for distance in [300.0, 2e4] {
            let light = LocalLight::point(dvec3(-0.5, 0.7, -0.4) * distance, 2.0 * distance);
            lab.lamps(&[light]).assert_right();
        }
    }
}

#[test]
fn a_lamps_penumbra_is_averaged_until_it_or_a_caster_moves() {
    let mut lab = Lab::with(yard(), &["method=vsm+exact+temporal"]);
    let (light, id) =
        (LocalLight { radius: 0.5, ..point([-1.0, 5.0, 2.5]) }, lab.add(cube(), at(1.0, 0.0, 4.0)));
    let (first, later) = (lab.lamps(&[light]).score_after(1).rmse, lab.score_after(24).rmse);
    assert!(later < 0.5 * first, "{first}, then {later}");
    lab.edit(id, |instance| instance.world_from_mesh = at(-3.0, 0.0, 3.0));
    assert!(lab.score_after(1).rmse < 1.3 * first);
    assert!(
        lab.lamps(&[LocalLight { position: dvec3(2.0, 5.0, 0.0), ..light }]).score_after(1).rmse
            < 1.5 * first
    );
}

#[test]
fn lights_come_from_gltf_and_from_the_settings() {
    let folder = tempfile::tempdir().unwrap();
    let gltf = r#"{"asset": {"version": "2.0"},
        "extensions": {"KHR_lights_punctual": {"lights": [
            {"type": "point", "intensity": 4, "range": 20, "color": [1, 0.5, 0]},
            {"type": "spot", "range": 7, "spot": {"outerConeAngle": 0.5}}]}},
        "nodes": [
            {"translation": [1, 2, 3], "extensions": {"KHR_lights_punctual": {"light": 0}}},
            {"scale": [5, 5, 5], "extensions": {"KHR_lights_punctual": {"light": 1}}}]}"#;
    std::fs::write(folder.path().join("lit.gltf"), gltf).unwrap();
    let mut layers = vsm_analysis::settings::Layers::default();
    layers.assign("light_radius=0.1").unwrap();
    layers.assign("lights=[{ position = [0, 9, 0], range = 2, radius = 0 }]").unwrap();
    let setup = vsm_analysis::Setup::new(
        vsm_scenes::open(&folder.path().join("lit.gltf")).unwrap(),
        layers.finish().unwrap(),
    )
    .unwrap();
    let expected = [
        LocalLight { range: 20.0, radius: 0.1, ..point([1.0, 2.0, 3.0]) },
        LocalLight {
            range: 7.0,
            radius: 0.1,
            ..spot([0.0; 3], [0.0, 0.0, -1.0], 0.5_f64.to_degrees())
        },
        LocalLight { range: 2.0, ..point([0.0, 9.0, 0.0]) },
    ];
    assert_eq!(
        setup.lamps().unwrap().iter().map(|lit| lit.lamp).collect::<Vec<_>>(),
        expected.map(Lamp::Local)
    );
    assert!(setup.shot().unwrap().sun.is_none());
}
