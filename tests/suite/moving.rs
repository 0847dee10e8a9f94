//! Hard cases in scenes that change, under default settings.

use glam::{DAffine3, DQuat, Vec3, dvec3};
use vsm::{Influences, Pose};
use vsm_analysis::{Mask, metrics::Truth};
use vsm_scenes::Shape;

use crate::lab::{Lab, Lighting, at, cube, ground, under_each_lighting, under_each_sun, yard};

#[test]
fn a_caster_that_goes_leaves_no_shadow() {
    under_each_lighting(|lighting| {
        let ways: [fn(&mut Lab, vsm::InstanceId); 5] = [
            |lab, id| lab.scene().remove_instance(id).unwrap(),
            |lab, id| lab.edit(id, |instance| instance.visible = false),
            |lab, id| lab.edit(id, |instance| instance.casts = false),
            |lab, id| lab.edit(id, |instance| instance.world_from_mesh = at(500.0, 0.0, 0.0)),
            |lab, id| {
                let mesh = lab.scene().instance(id).unwrap().mesh;
                lab.session.stage.world.remove_surface(mesh).unwrap();
            },
        ];
        let mut lab = Lab::lit(lighting, ground(40.0), &[]);
        for (go, was_moving) in ways.into_iter().flat_map(|go| [(go, false), (go, true)]) {
            let id = lab.add(cube(), DAffine3::IDENTITY);
            lab.assert_right();
            if was_moving {
                lab.edit(id, |instance| instance.world_from_mesh = at(-1.0, 0.5, 0.0));
                lab.assert_right();
            }
            go(&mut lab, id);
            lab.assert_no_shadow();
            lab.scene().remove_instance(id).ok();
        }
    });
}

#[test]
fn a_caster_moves_while_its_pages_are_out_of_view() {
    under_each_lighting(|lighting| {
        let mut lab = Lab::lit(lighting, yard(), &[]);
        let id = lab.add(cube(), at(2.0, 0.0, 2.0));
        lab.assert_right();
        for x in [-2.0, 1.0] {
            lab.look([5.0, 7.0, 9.0], [10.0, 3.0, 18.0]).step();
            lab.edit(id, |instance| instance.world_from_mesh = at(x, 0.0, 3.0));
            lab.step();
            lab.step();
            lab.look([5.0, 7.0, 9.0], [0.0; 3]).assert_right();
            assert!(
                lab.pages().rendered < lab.pages().requested,
                "the other pages were to stay cached"
            );
        }
    });
}

#[test]
fn skinning_and_morphing_carry_vertices_outside_the_rest_bounds() {
    under_each_lighting(|lighting| {
        let mut bar = Shape::of(|shape| shape.ball([0.0, 1.0, 0.0], 0.6, 24));
        let blend = |position: &Vec3| {
            let upper = (position.y - 0.5).clamp(0.0, 1.0);
            Influences { joints: [0, 1, 0, 0], weights: [1.0 - upper, upper, 0.0, 0.0] }
        };
        bar.rig().influences = bar.positions().iter().map(blend).collect();
        bar.rig().morph_targets = vec![
            bar.positions().iter().map(|position| Vec3::Z * 4.0 * position.z.max(0.0)).collect(),
        ];
        let mut lab = Lab::lit(lighting, ground(40.0), &[]);
        let id = lab.add(bar, at(-1.0, 0.0, 0.0));
        let mesh = lab.scene().instance(id).unwrap().mesh;
        lab.assert_right();
        for (weight, reach) in [(1.5, 0.0), (0.0, 5.0), (-2.0, -4.0), (0.0, 0.0)] {
            let joints =
                vec![DAffine3::IDENTITY, at(reach, 0.5, 0.0) * DAffine3::from_rotation_y(reach)];
            lab.scene().set_pose(mesh, Pose { morph_weights: vec![weight], joints }).unwrap();
            lab.assert_right();
        }
    });
}

#[test]
fn a_caster_swaps_its_mesh_with_no_wrong_frame() {
    under_each_lighting(|lighting| {
        let mut lab = Lab::lit(lighting, ground(40.0), &[]);
        let id = lab.add(cube(), DAffine3::IDENTITY);
        let first = lab.scene().instance(id).unwrap().mesh;
        // So many triangles that it takes more parts than the cube.
        let other = lab
            .session
            .stage
            .world
            .add_surface(&Shape::of(|shape| shape.ball([-3.0, 2.0, 1.0], 1.2, 64)).into())
            .unwrap();
        for mesh in [first, other, first] {
            lab.edit(id, |instance| instance.mesh = mesh);
            lab.assert_right();
        }
    });
}

/// Wide ground, and a long row of cubes along X.
fn long_road() -> vsm_scenes::Scene {
    let mut scene = ground(8000.0);
    let cube = scene.add_surface(cube());
    for step in -500..500 {
        scene.place(cube, at(6.0 * f64::from(step), 0.0, f64::from(step % 3)));
    }
    scene
}

#[test]
fn travel_far_along_the_light_keeps_the_cache() {
    under_each_sun(|lighting| {
        // A shaft runs toward the sun from the yard. Beside it, the same pages serve all the way.
        let toward = dvec3(-0.5, 0.7, -0.4).normalize();
        let mut scene = yard();
        scene.add(
            Shape::of(|shape| shape.cone(Vec3::ZERO, toward.as_vec3() * 6000.0, [2.0, 1.0], 12)),
            DAffine3::IDENTITY,
        );
        let mut lab = Lab::lit(lighting, scene, &[]);
        let mut fly_to = |distance: f64| {
            lab.look(toward * distance + dvec3(5.0, 7.0, 9.0), toward * distance).step()
        };
        fly_to(5900.0);
        let flight: Vec<_> = (1..59).rev().map(|step| fly_to(100.0 * f64::from(step))).collect();
        let (drawn, requested) = flight
            .iter()
            .fold((0, 0), |sum, pages| (sum.0 + pages.rendered, sum.1 + pages.requested));
        assert!(
            requested > 58 && drawn * 10 < requested,
            "{drawn} of {requested} pages were drawn"
        );
        let cached = lab.look([5.0, 7.0, 9.0], [0.0; 3]).mask();
        lab.method.flush();
        assert!(cached == lab.mask());
        // A sun with a size also shines on the shaft's sides, which no map holds: they are edge-on.
        if lighting == Lighting::HardSun {
            lab.assert_right();
        }
    });
}

#[test]
fn crossing_the_clipmaps_wrap_and_cutting() {
    under_each_sun(|lighting| {
        let mut lab = Lab::lit(lighting, long_road(), &[]);
        // Texels here are 1/32 to 1/8 wide, so windows wrap every 512 units and anchors move at 2048.
        for (step, x) in (0..460).map(|step| (step, 1.0 + 5.0 * f64::from(step))) {
            let pages = lab.look([x + 5.0, 7.0, 9.0], [x, 0.0, 0.0]).step();
            assert!(
                step == 0 || pages.rendered < pages.requested,
                "the whole cache was lost at x = {x}"
            );
            if step % 51 == 0 {
                lab.assert_right();
            }
        }
        // A whole window away, the table's entries are the same and the pages are not.
        for x in [0.0, 512.0, 1024.0, -2900.0, 0.0] {
            lab.look([x + 5.0, 7.0, 9.0], [x, 0.0, 0.0]).assert_right();
        }
    });
}

/// The share of ground pixels in `after` that show another visibility than they did `before`,
/// among those whose neighbours all agreed.
fn crawl(lab: &Lab, before: &(vsm::Camera, Mask), after: &Mask, truth: &Truth) -> f64 {
    let (size, surfaces) = (lab.size(), lab.tracer().surfaces(&lab.shot.camera, lab.size()));
    let (mut compared, mut changed) = (0, 0);
    for (index, point) in surfaces.iter().enumerate().filter(|&(index, _)| truth.scored[index]) {
        let ndc = before
            .0
            .clip_from_relative(size)
            .project_point3(point.unwrap().position - before.0.eye);
        let corner = ((ndc.truncate() * glam::dvec2(0.5, -0.5) + 0.5) * size.as_dvec2() - 0.5)
            .floor()
            .as_ivec2();
        let around = [(0, 0), (1, 0), (0, 1), (1, 1)]
            .map(|(x, y)| before.1.get_pixel_checked((corner.x + x) as u32, (corner.y + y) as u32));
        if let Some(first) =
            around[0].filter(|first| around.iter().all(|pixel| *pixel == Some(first)))
        {
            compared += 1;
            changed += u32::from((after.as_raw()[index] - first[0]).abs() > 0.5);
        }
    }
    assert!(compared > size.element_product() / 4);
    f64::from(changed) / f64::from(compared)
}

#[test]
fn turning_and_zooming_over_foliage_does_not_crawl() {
    under_each_sun(|lighting| {
        let scene = vsm_scenes::open("avenue".as_ref()).unwrap();
        let mut lab = Lab::lit(
            lighting,
            scene,
            &[
                "sun.direction=-0.66,0.6,0.2",
                "camera.eye=-2,3,-3",
                "camera.target=-2.5,0,-6",
                "size=640,400",
            ],
        );
        let start = (lab.shot.camera, lab.mask());
        let mut before = start.clone();
        for step in 1..=8 {
            if step <= 4 {
                lab.shot.camera.world_from_view =
                    DQuat::from_rotation_y(0.013) * lab.shot.camera.world_from_view;
            } else {
                lab.shot.camera.fov_y *= 0.97;
            }
            let (mask, truth) = (lab.mask(), lab.truth());
            crate::lab::assert_has_shadow(&truth);
            let wrong = truth.score(&mask).wrong_percent;
            assert!(
                wrong < 3.0,
                "step {step}: {wrong:.2}% wrong; see {}",
                crate::lab::save_pair(&mask, &truth)
            );
            let crawl = crawl(&lab, &before, &mask, &truth);
            assert!(crawl < 0.001, "step {step}: {crawl} of the pixels changed");
            before = (lab.shot.camera, mask);
        }
        lab.shot.camera = start.0;
        assert!(lab.mask() == start.1);
    });
}

#[test]
fn a_pool_that_is_too_small_costs_resolution_and_never_a_shadow() {
    under_each_sun(|lighting| {
        let mut errors = Vec::new();
        for pool in [64, 16, 8, 4, 1, 0] {
            let mut lab =
                Lab::lit(lighting, yard(), &["size=640,360", &format!("vsm.pool_pages={pool}")]);
            let (mask, truth, pages) = (lab.mask(), lab.truth(), lab.pages());
            assert!(pages.requested > 16 && pages.resident <= pool);
            assert_eq!(pages.overflow > 0, pages.requested > pool);
            let all_lit = truth.score(&Mask::from_pixel(640, 360, [1.0].into())).wrong_percent;
            errors.push(truth.score(&mask).wrong_percent / all_lit);
        }
        assert!(
            errors[..4].is_sorted() && errors.iter().all(|&error| error < 0.35),
            "{errors:?} of the error of having no shadows"
        );
    });
}

#[test]
fn the_built_in_scenes_animate_as_the_reference_does() {
    for name in ["avenue", "fair", "lamps"] {
        let scene = vsm_scenes::open(name.as_ref()).unwrap();
        let mut lab = Lab::with(scene, &["size=320,180"]);
        let own = &mut lab.session.setup.settings;
        (own.camera, own.sun.direction) = (Default::default(), None);
        lab.shot = lab.session.setup.shot().unwrap();
        if lab.shot.sun.is_none() {
            // One of the lamps that swing over the first road.
            lab.shot.light = 215;
        }
        let mut last = lab.mask();
        for time in [1.0, 7.7] {
            lab.session.seek(time).unwrap();
            let mask = lab.mask();
            let wrong = lab.truth().score(&mask).wrong_percent;
            assert!(wrong < 5.0 && mask != last, "{name} at {time} s: {wrong:.2}% wrong");
            lab.method.flush();
            last = lab.mask();
            assert!(last == mask, "{name} at {time} s was stale");
        }
    }
}
