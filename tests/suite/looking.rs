//! Debug views, the probe, frozen pages, the wipe and the live error.

use glam::{DAffine3, UVec2};
use image::RgbaImage;
use vsm::{DebugView, PageState};
use vsm_render::{Look, Show};

use crate::lab::{Lab, at, cube, ground, sheet, yard};

fn picture(lab: &mut Lab, show: Show) -> RgbaImage {
    lab.session.draw_with(lab.shot, &mut *lab.method, Look { show, ..Look::default() }).unwrap();
    lab.session.renderer.read_picture().unwrap()
}

/// The meanings whose hues cover at least a hundredth of a view.
fn meanings(lab: &mut Lab, view: DebugView) -> Vec<String> {
    let picture = picture(lab, Show::Maps(view));
    let hue = |color: &[u8]| {
        let color = glam::U8Vec3::from_slice(color).as_vec3();
        (color - color.element_sum() / 3.0).normalize_or_zero()
    };
    let covers = |color: [u8; 3]| {
        100 * picture.pixels().filter(|pixel| hue(&pixel.0).dot(hue(&color)) > 0.998).count()
            > picture.pixels().len()
    };
    view.legend()
        .into_iter()
        .filter(|(color, _)| covers(*color))
        .map(|(_, meaning)| meaning)
        .collect()
}

#[test]
fn views_show_what_their_legends_say() {
    let mut lab = Lab::new(yard());
    let id = lab.add(cube(), DAffine3::IDENTITY);
    assert_eq!(meanings(&mut lab, DebugView::Cache), ["redrawn"]);
    assert_eq!(meanings(&mut lab, DebugView::Cache), ["kept"]);
    for x in [0.1, 0.2] {
        lab.edit(id, |instance| instance.world_from_mesh = at(x, 0.0, 0.0));
        assert!(
            meanings(&mut lab, DebugView::Cache)
                .contains(&if x == 0.1 { "redrawn" } else { "movers redrawn" }.into())
        );
    }
    assert_eq!(meanings(&mut lab, DebugView::Density), ["1 to 2"]);
    assert_eq!(meanings(&mut lab, DebugView::Overdraw)[..2], ["up to 1", "3 or 4"]);
    assert_eq!(meanings(&mut lab, DebugView::Level), meanings(&mut lab, DebugView::Pages));
    assert!(
        meanings(lab.set(&["vsm.pool_pages=4"]), DebugView::Cache)
            .contains(&"coarser stand-in".into())
    );
    assert_eq!(meanings(&mut lab, DebugView::Pool)[0], "kept");
    let kept = DebugView::Table.legend()[0].0;
    assert!(
        picture(&mut lab, Show::Maps(DebugView::Table)).pixels().any(|pixel| pixel.0[..3] == kept)
    );
    assert_eq!(meanings(lab.set(&["method=vsm+exact"]), DebugView::Traced), ["traced"]);
    assert_eq!(
        meanings(
            lab.set(&["method=csm", "csm.cascades=2", "csm.resolution=256"]),
            DebugView::Cascades
        ),
        ["cascade 0", "cascade 1"]
    );
}

#[test]
fn a_probe_gives_the_casters_height() {
    let mut scene = ground(40.0);
    scene.add(sheet([0.0, 14.0, 0.0], 1.0, 1.0), DAffine3::IDENTITY);
    let mut lab = Lab::with(scene, &["sun.direction=0,1,0"]);
    let probe = |lab: &mut Lab| {
        lab.step();
        lab.session
            .renderer
            .probe(&lab.session.stage.world, lab.shot, &mut *lab.method, UVec2::new(128, 80))
            .unwrap()
    };
    let found = probe(&mut lab).unwrap();
    assert_eq!((found.state, found.texel_size), (PageState::Redrawn, 0.0625));
    approx::assert_abs_diff_eq!(found.receiver_depth, -7.0, epsilon = 0.01);
    approx::assert_abs_diff_eq!(found.stored_depth.unwrap(), 7.0, epsilon = 0.01);
    let found = probe(lab.lamps(&[vsm::LocalLight::point([0.0, 20.0, 0.0].into(), 30.0)])).unwrap();
    approx::assert_abs_diff_eq!(found.receiver_depth, -20.0, epsilon = 0.01);
    approx::assert_abs_diff_eq!(found.stored_depth.unwrap(), -6.0, epsilon = 0.01);
    assert_eq!(probe(lab.look([0.0, 5.0, 0.0], [9.0, 9.0, 0.0])), None);
}

#[test]
fn frozen_pages_stay_as_they_are_while_the_camera_looks_at_them() {
    for method in ["method=vsm", "method=csm"] {
        let mut lab = Lab::with(yard(), &[method, "csm.resolution=512"]);
        let (before, start) = (lab.mask(), lab.shot);
        let pages = lab.method.maps().unwrap().read_page_map().unwrap().pages;
        lab.method.maps().unwrap().freeze(true);
        lab.look([7.0, 12.0, 13.0], [0.0; 3]).assert_right();
        lab.sun([1.0, 1.0, 0.0]).shot.camera = start.camera;
        assert!(crate::lab::disagreement(&lab.mask(), &before) == 0.0);
        assert!(lab.method.maps().unwrap().read_page_map().unwrap().pages == pages);
        lab.method.maps().unwrap().freeze(false);
        lab.assert_right();
    }
}

#[test]
fn the_wipe_and_the_live_error_agree_with_their_parts() {
    let mut lab = Lab::with(yard(), &["method=reference"]);
    let right = picture(&mut lab, Show::Picture);
    let mut reference = lab.session.method().unwrap();
    let left = picture(lab.set(&["method=contact"]), Show::Picture);
    let mut draw = |show| {
        let look = Look { show, second: Some(&mut *reference), wipe: 0.25, ..Look::default() };
        lab.session.draw_with(lab.shot, &mut *lab.method, look).unwrap();
        lab.session.renderer.read_picture().unwrap()
    };
    assert!(
        left != right
            && draw(Show::Picture)
                .enumerate_pixels()
                .all(|(x, y, pixel)| *pixel == if x < 192 { left[(x, y)] } else { right[(x, y)] })
    );
    draw(Show::Error);
    let (live, traced) = (lab.session.renderer.score().unwrap(), lab.score_after(1));
    assert!(traced.leaked_percent > 0.1);
    approx::assert_abs_diff_eq!(live.leaked_percent, traced.leaked_percent, epsilon = 0.02);
    approx::assert_abs_diff_eq!(live.rmse, traced.rmse, epsilon = 0.002);
}
