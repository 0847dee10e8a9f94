//! Hard cases in scenes that stand still, under default settings.

use glam::{DAffine3, DQuat, DVec3, Vec3, dvec3, uvec2, vec3};
use vsm::LocalLight;
use vsm_analysis::{Mask, metrics::Truth};
use vsm_scenes::{Scene, Shape};

use crate::lab::{
    Lab, Lighting, assert_has_shadow, assert_matches, at, cube, ground, under_each_lighting, yard,
};

/// Hangs all of a scene from one new root.
fn transformed(mut scene: Scene, transform: DAffine3) -> Scene {
    for node in scene.nodes.iter_mut().filter(|node| node.parent.is_none()) {
        node.transform = (transform * node.transform.to_affine()).into();
    }
    scene
}

#[test]
fn sun_along_each_axis() {
    under_each_lighting(|lighting| {
        for axis in DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let turn = DQuat::from_rotation_arc(DVec3::Y, axis);
            let mut lab = Lab::lit(lighting, transformed(yard(), DAffine3::from_quat(turn)), &[]);
            lab.look(turn * dvec3(5.0, 5.0, 6.0), DVec3::ZERO).sun(axis).assert_right();
        }
    });
}

#[test]
fn sun_two_degrees_above_the_horizon() {
    under_each_lighting(|lighting| {
        let (mut lab, toward) =
            (Lab::lit(lighting, yard(), &[]), dvec3(-0.8, 2_f64.to_radians().tan(), -0.6));
        lab.sun(toward);
        // The usual scoring would leave the ground out at this angle.
        let surfaces = lab.tracer().surfaces(&lab.shot.camera, lab.size());
        let truth = Truth {
            scored: surfaces
                .iter()
                .map(|point| point.is_some_and(|point| point.normal.dot(toward) > 0.03))
                .collect(),
            ..lab.truth()
        };
        assert_has_shadow(&truth);
        assert_matches(&lab.mask(), &truth);
    });
}

#[test]
fn ground_of_two_triangles_kilometres_wide() {
    under_each_lighting(|lighting| {
        for (width, tilt) in [(4_000.0, 0.0), (20_000.0, 0.0), (6_000.0, 0.07)] {
            let mut scene = ground(width);
            scene.add(cube(), at(31.0, 0.0, 17.0) * DAffine3::from_scale(DVec3::splat(0.15)));
            let tilt = DAffine3::from_rotation_z(tilt) * DAffine3::from_rotation_y(tilt);
            let mut lab = Lab::lit(lighting, transformed(scene, tilt), &[]);
            lab.look(
                tilt.transform_point3(dvec3(31.9, 0.5, 17.6)),
                tilt.transform_point3(dvec3(31.0, 0.0, 17.0)),
            )
            .assert_right();
        }
    });
}

#[test]
fn a_single_quad_with_either_side_to_the_light() {
    under_each_lighting(|lighting| {
        for side in [1.0, -1.0] {
            let mut scene = ground(40.0);
            scene.add(
                Shape::of(|shape| shape.quad(2.0 * Vec3::Y, 1.5 * Vec3::X, side * Vec3::Z)),
                DAffine3::IDENTITY,
            );
            Lab::lit(lighting, scene, &[]).assert_right();
        }
    });
}

#[test]
fn mirrored_and_unevenly_scaled_instances() {
    under_each_lighting(|lighting| {
        let mut scene = ground(40.0);
        let off_centre = scene.add_surface(Shape::of(|shape| {
            shape.ball([2.0, 1.0, 0.0], 0.8, 16).block([1.0, 0.0, 1.0], [2.0, 1.0, 2.0])
        }));
        scene.place(off_centre, DAffine3::from_scale(dvec3(-1.0, 1.0, 1.0)));
        scene.place(
            off_centre,
            DAffine3::from_scale(dvec3(0.2, 1.5, -4.0)) * DAffine3::from_rotation_y(0.6),
        );
        scene.place(off_centre, at(0.0, 1.0, 0.0) * DAffine3::from_scale(dvec3(1.5, 0.0, 1.0)));
        Lab::lit(lighting, scene, &[]).assert_right();
    });
}

#[test]
fn the_far_end_of_a_long_pole() {
    let mut scene = ground(3000.0);
    scene.add(
        Shape::of(|shape| shape.block([-0.5, 0.0, -0.5], [0.5, 640.0, 0.5])),
        at(-450.0, 0.0, -360.0),
    );
    Lab::new(scene.clone()).assert_right();
    // A light with a size leaves only a faint shadow from so far off.
    let mut lab = Lab::lit(Lighting::DefaultSun, scene, &[]);
    assert_faint_shadow(&mut lab);
    let lamp = LocalLight::point(dvec3(-0.5, 0.7, -0.4) * 3000.0, 1e4);
    assert_faint_shadow(lab.lamps(&[LocalLight { radius: 8.0, ..lamp }]));
}

/// The next frame's shadows must hide as much of the light as the reference's, and in the same places.
#[track_caller]
fn assert_faint_shadow(lab: &mut Lab) {
    lab.rays = 64;
    let (mask, truth) = (lab.mask(), lab.truth());
    let darkness =
        |mask: &Mask| mask.iter().map(|value| 1.0 - value).sum::<f32>() / mask.len() as f32;
    let (found, expected) = (darkness(&mask), darkness(&truth.mask));
    assert!(expected > 0.01 && (found / expected - 1.0).abs() < 0.25, "{found} for {expected}");
    assert!(truth.score(&mask).rmse < 0.08, "{:?}", truth.score(&mask));
}

#[test]
fn casters_far_toward_the_light_and_behind_the_camera() {
    let cube_toward = |toward: DVec3, distance: f64| {
        let mut scene = ground(40.0);
        scene.add(cube(), DAffine3::from_translation(toward * distance));
        scene
    };
    let (above, behind) = (dvec3(-0.5, 0.7, -0.4), dvec3(5.0, 6.0, 9.0));
    Lab::new(cube_toward(above, 50_000.0)).assert_right();
    under_each_lighting(|lighting| {
        Lab::lit(lighting, cube_toward(above, 70.0), &[]).assert_right();
        Lab::lit(lighting, cube_toward(behind, 3.0), &[]).sun(behind).assert_right();
    });
}

#[test]
fn shadow_edges_cross_pages_and_levels_without_a_seam() {
    under_each_lighting(|lighting| {
        let mut scene = ground(2000.0);
        scene.add(
            Shape::of(|shape| shape.quad(vec3(-3.0, 4.0, -400.0), 2.0 * Vec3::X, 420.0 * Vec3::Z)),
            DAffine3::IDENTITY,
        );
        let mut lab = Lab::lit(lighting, scene, &["size=640,360"]);
        let mask = lab.look([0.0, 1.0, 0.0], [0.0, 0.0, -3.0]).mask();
        assert!(lab.pages().requested > 20);
        let truth = lab.truth();
        assert_matches(&mask, &truth);
        // Well inside the shadow, not even a part of a filter tap may leak.
        assert_has_shadow(&truth);
        let is_deep = |x: u32, y: u32| {
            (x - 4..=x + 4).all(|x| (y - 4..=y + 4).all(|y| truth.mask[(x, y)][0] == 0.0))
        };
        let deep: Vec<_> = (4..636)
            .flat_map(|x| (4..356).map(move |y| (x, y)))
            .filter(|&(x, y)| is_deep(x, y))
            .collect();
        assert!(deep.len() > 50_000 && deep.into_iter().all(|pixel| mask[pixel][0] == 0.0));
    });
}

#[test]
fn a_five_degree_lens() {
    under_each_lighting(|lighting| {
        // At this height, the pixels that a level serves lie beyond the edge of a centred window.
        let mut lab = Lab::lit(lighting, yard(), &["camera.fov=5", "size=160,1080"]);
        for distance in [70.0, 100.0, 125.0] {
            lab.look(dvec3(0.6, 0.35, -0.72) * distance, [0.0, 0.0, 0.5]).assert_right();
        }
    });
}

#[test]
fn any_unit_of_length() {
    under_each_lighting(|lighting| {
        for width in [1e-6, 0.01, 100_000.0, 1e9] {
            let scale = width / 40.0;
            let eye = format!("camera.eye={:?}", (dvec3(5.0, 7.0, 9.0) * scale).to_array());
            Lab::lit(
                lighting,
                transformed(yard(), DAffine3::from_scale(DVec3::splat(scale))),
                &[&eye],
            )
            .assert_right();
        }
    });
}

#[test]
fn a_hundred_kilometres_from_the_origin_nothing_jitters() {
    under_each_lighting(|lighting| {
        let far = dvec3(100_000.3, 2_000.7, -100_000.1);
        let mut scene = transformed(
            yard(),
            DAffine3::from_translation(far) * DAffine3::from_scale(DVec3::splat(0.05)),
        );
        // Something at the origin, so that the scene's own centre is no help.
        scene.add(cube(), DAffine3::IDENTITY);
        let mut lab = Lab::lit(lighting, scene, &[]);
        lab.shot.camera.near = 0.01;
        for step in 0..4 {
            // An f32 is 8 mm coarse here, and a pixel 3 mm.
            lab.look(far + dvec3(0.25 + 0.001 * f64::from(step), 0.35, 0.45), far).assert_right();
        }
    });
}

#[test]
fn a_mesh_modelled_far_from_its_own_origin() {
    under_each_lighting(|lighting| {
        let far = vec3(100_000.0, 0.0, 50_000.0);
        let mut scene = Scene::default();
        let shape = Shape::of(|shape| {
            shape.quad(far, 4.0 * Vec3::X, 4.0 * Vec3::Z).block(far - 0.25, far + 0.25)
        });
        let turn = DAffine3::from_rotation_y(0.3);
        scene.add(shape, turn);
        let center = turn.transform_point3(far.as_dvec3());
        let mut lab = Lab::lit(lighting, scene, &[]);
        lab.look(center + dvec3(0.6, 0.8, 1.0), center).assert_right();
    });
}

#[test]
fn odd_image_sizes_are_written_to_the_last_pixel() {
    under_each_lighting(|lighting| {
        let mut scene = ground(400.0);
        scene.add(
            Shape::of(|shape| {
                shape.quad(vec3(-30.0, 42.0, -24.0), 100.0 * Vec3::X, 100.0 * Vec3::Z)
            }),
            DAffine3::IDENTITY,
        );
        let mut lab = Lab::lit(lighting, scene, &[]);
        for size in [uvec2(1, 1), uvec2(1279, 719), uvec2(3, 130)] {
            lab.session.renderer.resize(size).unwrap();
            // Lit all over, then shadowed all over: a pixel that is never written fails one of them.
            assert!(
                lab.look([0.0, 50.0, 0.0], [-30.0, 0.0, -24.0])
                    .mask()
                    .iter()
                    .all(|&value| value == 1.0)
            );
            assert!(lab.look([3.0, 7.0, 3.0], [0.0; 3]).mask().iter().all(|&value| value == 0.0));
        }
    });
}

#[test]
fn only_sky_in_view() {
    under_each_lighting(|lighting| {
        for scene in [yard(), Scene::default()] {
            let mut lab = Lab::lit(lighting, scene, &[]);
            assert!(
                lab.look([0.0, 9.0, 0.0], [1.0, 20.0, 0.0])
                    .mask()
                    .iter()
                    .all(|&value| value == 1.0)
            );
            assert_eq!(lab.pages().requested, 0);
        }
        let mut lab = Lab::lit(lighting, yard(), &[]);
        lab.look([0.0, 9.0, 0.0], [1.0, 20.0, 0.0]).step();
        lab.look([5.0, 7.0, 9.0], [0.0; 3]).assert_right();
    });
}

#[test]
fn camera_looking_straight_down() {
    under_each_lighting(|lighting| {
        Lab::lit(lighting, yard(), &[]).look([0.0, 12.0, 0.0], [0.0; 3]).assert_right();
    });
}

#[test]
fn cut_outs_cast_their_holes_in_every_wrap_mode() {
    under_each_lighting(|lighting| {
        use vsm::Wrap::{Clamp, Mirror, Repeat};
        use vsm_scenes::{Material, Surface, Texture, Vertices};
        for wrap in [[Repeat, Mirror], [Mirror, Clamp], [Clamp, Repeat]] {
            let image = image::RgbaImage::from_fn(5, 3, |x, y| {
                [255, 255, 255, if x + 2 * y < 4 { 255 } else { 10 }].into()
            });
            let mesh = vsm::Mesh {
                positions: [(-3.0, -3.0), (3.0, -3.0), (3.0, 3.0), (-3.0, 3.0)]
                    .map(|(x, z)| vec3(x - 10.0, 14.0, z - 8.0))
                    .to_vec(),
                triangles: vec![[0, 1, 2], [0, 2, 3]],
                ..Default::default()
            };
            let vertices = Vertices {
                uvs: [[-1.2, -1.3], [1.9, -1.3], [1.9, 1.8], [-1.2, 1.8]].map(Into::into).to_vec(),
                colors: [1.0, 1.0, 0.6, 0.8].map(|alpha| Vec3::ONE.extend(alpha)).to_vec(),
                ..Default::default()
            };
            let material = Material {
                texture: Some(Texture::new(image, wrap)),
                cutoff: Some(0.4),
                ..Material::plain(Vec3::ONE)
            };
            let mut scene = ground(40.0);
            scene.add(Surface::new(mesh, vertices, material), DAffine3::IDENTITY);
            Lab::lit(lighting, scene, &[]).assert_right();
        }
    });
}

#[test]
fn a_fine_mesh_has_no_cracks() {
    under_each_lighting(|lighting| {
        // Triangles from far under a texel to hundreds of texels, so both raster paths meet on edges.
        let point = |uv: glam::Vec2| {
            (
                vec3(
                    -40.0 + 60.0 * uv.x.powi(3),
                    14.0 + (9.0 * uv.x).sin(),
                    -38.0 + 60.0 * uv.y.powi(2),
                ),
                Vec3::ZERO,
            )
        };
        let mut scene = ground(40.0);
        scene.add(Shape::of(|shape| shape.sheet(150, 150, point)), DAffine3::IDENTITY);
        let mut lab = Lab::lit(lighting, scene, &["size=512,320"]);
        for x in [-14.0, 0.0, 10.0] {
            assert!(
                lab.look([x, 5.0, x + 1.0], [x, 0.0, x]).mask().iter().all(|&value| value == 0.0)
            );
        }
        lab.look([12.0, 9.0, 40.0], [0.0, 0.0, 20.0]).assert_right();
    });
}

#[test]
fn other_layouts_and_sizes_are_right_too() {
    for settings in [
        &["vsm.layout=single"][..],
        &["vsm.page_size=16", "vsm.virtual_size=4096"],
        &["vsm.page_size=512", "vsm.virtual_size=4096"],
        &["vsm.page_size=128", "vsm.virtual_size=1024"],
        &["vsm.lod_bias=-2"],
    ] {
        Lab::with(yard(), settings).assert_right();
    }
}

#[test]
fn more_clusters_than_one_dimension_of_a_dispatch_holds() {
    let mut scene = ground(40.0);
    let tile = scene
        .add_surface(Shape::of(|shape| shape.quad(Vec3::ZERO, 0.02 * Vec3::X, 0.02 * Vec3::Z)));
    for index in 0..300 * 300 {
        scene.place(
            tile,
            at(-12.0 + 0.03 * f64::from(index % 300), 12.0, -11.0 + 0.03 * f64::from(index / 300)),
        );
    }
    let mut lab = Lab::new(scene);
    lab.assert_right();
    // By now the work lists have grown, and hold every cluster.
    for _ in 0..3 {
        lab.method.flush();
        lab.assert_right();
    }
}

#[test]
fn a_pool_split_over_several_bindings() {
    // Past 128 MiB, the least that a device may bind. Pages are handed out from the far end.
    Lab::with(yard(), &["vsm.pool_pages=4100"]).assert_right();
}
