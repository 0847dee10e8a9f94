//! Filters, and the hard cases of soft shadows.

use glam::{DAffine3, Vec3};
use vsm_analysis::Mask;
use vsm_scenes::{Scene, Shape};

use crate::lab::{Lab, assert_matches, at, cube, ground, sheet, yard};

/// Looks straight down from 8 units on the shadow of an edge that lies along Z, at `height`.
fn under_an_edge(height: f32, settings: &[&str]) -> Lab {
    let mut scene = ground(200.0);
    scene.add(sheet([-50.0, height, 0.0], 50.0, 100.0), DAffine3::IDENTITY);
    Lab::with(scene, &[&["sun.direction=0,1,0", "camera.eye=0,8,0"], settings].concat())
}

/// The mean of each column.
fn profile(mask: &Mask) -> Vec<f64> {
    (0..mask.width())
        .map(|x| {
            (0..mask.height()).map(|y| f64::from(mask[(x, y)][0])).sum::<f64>()
                / f64::from(mask.height())
        })
        .collect()
}

/// The standard deviation of the blur across an edge, in pixels.
fn blur(mask: &Mask) -> f64 {
    let steps: Vec<_> = profile(mask).windows(2).map(|pair| pair[1] - pair[0]).collect();
    let moment = |of: &dyn Fn(f64) -> f64| {
        (0..).zip(&steps).map(|(x, step)| of(f64::from(x)) * step).sum::<f64>()
    };
    let middle = moment(&|x| x);
    moment(&|x| (x - middle).powi(2)).sqrt()
}

#[test]
fn fixed_filters_are_right_and_each_wider_than_the_last() {
    let mut blurs = Vec::new();
    for filter in ["hard", "pcf4", "tent"] {
        for source in ["vsm", "csm"] {
            Lab::with(yard(), &[&format!("method={source}+{filter}"), "csm.resolution=512"])
                .assert_right();
        }
        blurs.push(blur(
            &under_an_edge(10.0, &[&format!("method=vsm+{filter}"), "vsm.lod_bias=3"]).mask(),
        ));
    }
    // Texels are 1/4 wide. Two bilinear boxes have a variance of 1/12 between them, and the kernels add theirs.
    let texel = 0.25 / (16.0 * 25_f64.to_radians().tan() / 160.0);
    for (blur, kernel) in blurs.into_iter().zip([0.0, 0.25, 4.0 / 3.0]) {
        approx::assert_relative_eq!(
            blur / texel,
            f64::sqrt(1.0 / 12.0 + kernel),
            max_relative = 0.2
        );
    }
}

#[test]
fn a_penumbra_has_its_true_width_whatever_the_maps() {
    for filter in ["pcss", "smrt"] {
        for (source, settings) in [
            ("vsm", &[][..]),
            ("vsm", &["vsm.lod_bias=-2"]),
            ("vsm", &["vsm.page_size=16", "vsm.virtual_size=2048"]),
            ("csm", &["csm.cascades=1", "csm.resolution=256"]),
            ("csm", &["csm.cascades=4", "csm.resolution=1024"]),
            ("csm", &["csm.splits=[8.6,30]", "csm.resolution=512", "csm.blend=0.3"]),
            ("baked", &["baked.resolution=2048"]),
        ] {
            let mut lab = under_an_edge(
                20.0,
                &[&[&format!("method={source}+{filter}"), "sun.angle=6"], settings].concat(),
            );
            // Across a disc, the standard deviation is half of the radius.
            let expected = 0.5 * 20.0 * 3_f64.to_radians().tan()
                / (8.0 * lab.shot.camera.footprint(lab.size()));
            let found = blur(&lab.mask());
            assert!(
                (found / expected - 1.0).abs() < 0.08,
                "{source}+{filter} {settings:?}: {found:.2} pixels for {expected:.2}"
            );
        }
    }
}

#[test]
fn shadows_harden_toward_contact() {
    for method in ["method=vsm", "method=vsm+pcss", "method=csm"] {
        let score =
            Lab::with(yard(), &[method, "sun.angle=10", "csm.resolution=512"]).score_after(1);
        assert!(score.rmse < 0.035, "{method}: {score:?}");
    }
}

#[test]
fn a_thin_caster_far_above_the_ground_gives_an_unbroken_penumbra() {
    let mut scene = ground(200.0);
    scene.add(
        Shape::of(|shape| shape.rod([-20.0, 40.0, -90.0], [20.0, 40.0, 90.0], 0.15)),
        DAffine3::IDENTITY,
    );
    let mut lab = Lab::with(scene, &["sun.direction=0,1,0", "camera.eye=0,8,0", "sun.angle=3"]);
    let (mask, truth) = (lab.mask(), lab.truth());
    let darkness = |mask: &Mask, band: u32| {
        (0..256)
            .flat_map(|x| (0..8).map(move |y| (x, 8 * band + y)))
            .map(|pixel| 1.0 - mask[pixel][0])
            .sum::<f32>()
    };
    for band in 0..20 {
        let ratio = darkness(&mask, band) / darkness(&truth.mask, band);
        assert!((0.8..1.2).contains(&ratio), "rows from {}: {ratio} of the true shadow", 8 * band);
    }
    assert!(truth.score(&mask).rmse < 0.05);
}

#[test]
fn a_filter_that_reaches_far_outside_the_view_leaks_nothing() {
    for settings in [&[][..], &["method=vsm+pcss"], &["vsm.pool_pages=24"]] {
        // The penumbra is wider than the view. Its dark side ends at x = -1.76.
        let mut lab = under_an_edge(10.0, &[&["sun.angle=20"], settings].concat());
        assert!(
            lab.look([-2.6, 0.5, 0.0], [-2.6, 0.0, 0.0]).mask().iter().all(|&value| value == 0.0),
            "{settings:?}"
        );
        let (mask, truth) = (lab.look([0.5, 0.5, 0.0], [0.5, 0.0, 0.0]).mask(), lab.truth());
        let mean = |mask: &Mask| mask.iter().sum::<f32>() / mask.len() as f32;
        assert!(
            (mean(&mask) - mean(&truth.mask)).abs() < 0.08,
            "{settings:?}: {} for {}",
            mean(&mask),
            mean(&truth.mask)
        );
    }
}

#[test]
fn a_near_casters_shadow_stays_inside_a_far_casters_penumbra() {
    // A cliff's edge far up, and low things that lie across its penumbra and along it.
    let mut scene = ground(400.0);
    scene.add(sheet([-100.0, 120.0, 100.0], 100.0, 50.0), DAffine3::IDENTITY);
    scene.add(sheet([0.0, 0.3, -0.9], 3.0, 0.35), DAffine3::IDENTITY);
    scene.add(sheet([0.08, 0.3, 0.6], 0.04, 0.8), DAffine3::IDENTITY);
    for method in ["method=vsm", "method=vsm+exact"] {
        let view = [method, "sun.direction=0,1,0.8", "camera.eye=0,2,-4", "camera.target=0,0,-0.5"];
        Lab::with(scene.clone(), &[&view[..], &["sun.angle=0.53"]].concat())
            .assert_blotches_under(0.4, method);
    }
}

#[test]
fn noise_makes_no_pattern_at_any_distance() {
    // Noise fixed in light space would beat against the pixels, and leave blocks too bright or dark.
    let mut lab = under_an_edge(60.0, &["sun.angle=4"]);
    for height in [2.0, 3.3, 5.0] {
        let (mask, truth) = (lab.look([0.0, height, 0.0], [0.0; 3]).mask(), lab.truth());
        let error = |x, y| mask[(x, y)][0] - truth.mask[(x, y)][0];
        let block = |index: u32| {
            (0..64).map(|i| error(index % 32 * 8 + i % 8, index / 32 * 8 + i / 8)).sum::<f32>()
                / 64.0
        };
        let worst = (0..32 * 20).map(|index| block(index).abs()).fold(0.0, f32::max);
        assert!(worst < 0.05, "from {height}: a block is off by {worst}");
    }
}

#[test]
fn temporal_filters_converge_and_follow_a_moving_camera() {
    for method in ["vsm+temporal", "csm+pcss+temporal", "rays+temporal"] {
        let mut lab = under_an_edge(
            20.0,
            &[&format!("method={method}"), "sun.angle=10", "csm.resolution=256"],
        );
        let (first, later) = (lab.score_after(1).rmse, lab.score_after(24).rmse);
        let moved = lab.look([0.33, 8.0, 0.2], [0.33, 0.0, 0.2]).score_after(1).rmse;
        assert!(later < 0.5 * first && moved < 0.6 * first, "{method}: {first}, {later}, {moved}");
    }
    let mut lab = Lab::with(yard(), &["method=vsm+tent+temporal"]);
    lab.score_after(16);
    lab.assert_right();
}

#[test]
fn a_moving_caster_or_sun_leaves_no_ghost() {
    let mut scene = Scene::default();
    scene.add(
        Shape::of(|shape| shape.quad(Vec3::ZERO, 20.0 * Vec3::X, 20.0 * Vec3::Z)),
        DAffine3::IDENTITY,
    );
    let mut lab = Lab::with(scene, &["method=vsm+temporal", "sun.angle=0.53"]);
    // One in view, and one that is seen only by its shadow.
    let movers = [
        lab.add(cube(), DAffine3::IDENTITY),
        lab.add(sheet([-13.0, 14.0, -8.0], 1.0, 1.0), DAffine3::IDENTITY),
    ];
    lab.score_after(12);
    for step in 1..4 {
        movers.iter().for_each(|&id| {
            lab.edit(id, |instance| instance.world_from_mesh = at(0.7 * f64::from(step), 0.0, 0.0))
        });
        assert!(lab.score_after(1).rmse < 0.04);
    }
    lab.score_after(8);
    let mask = lab.sun([-0.3, 0.7, -0.5]).mask();
    assert_matches(&mask, &lab.truth());
}
