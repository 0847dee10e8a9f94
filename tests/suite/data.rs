//! Real models, against masks traced by another renderer. These need `../shared/data`.

use std::{collections::HashMap, path::PathBuf};

use glam::DVec3;
use vsm_analysis::{Mask, Setup, metrics::Truth, settings::Settings};

use crate::lab::Lab;

type Row = HashMap<String, String>;

fn data(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../shared/data").join(path)
}

fn table(name: &str) -> Vec<Row> {
    let text = std::fs::read_to_string(data(name)).unwrap();
    let mut lines = text.lines().map(|line| line.split('\t').map(str::to_owned));
    let header = lines.next().unwrap();
    let rows: Vec<Row> = lines.map(|line| header.clone().zip(line).collect()).collect();
    assert!(!rows.is_empty());
    rows
}

/// Each view, with its limits.
fn views() -> Vec<Row> {
    let limits = table("limits.tsv");
    let with_limits = |mut view: Row| {
        view.extend(limits.iter().find(|row| row["view"] == view["view"]).unwrap().clone());
        view
    };
    table("views.tsv").into_iter().map(with_limits).collect()
}

fn lab(view: &Row, more: &[&str]) -> Lab {
    let keys = [
        ("camera.eye", "eye"),
        ("camera.target", "target"),
        ("camera.fov", "fov"),
        ("sun.direction", "sun"),
    ];
    let assignments = keys.map(|(key, column)| format!("{key}={}", view[column]));
    let assignments: Vec<_> = assignments
        .iter()
        .map(String::as_str)
        .chain(["size=1280,720"])
        .chain(more.iter().copied())
        .collect();
    Lab::with(vsm_scenes::open(&data(&view["scene"])).unwrap(), &assignments)
}

fn truth(name: &str) -> Truth {
    let image = image::open(data(&format!("truth/{name}.png"))).unwrap().into_luma_alpha8();
    Truth {
        mask: Mask::from_fn(image.width(), image.height(), |x, y| {
            [f32::from(image[(x, y)][0]) / 255.0].into()
        }),
        scored: image.pixels().map(|pixel| pixel[1] > 127).collect(),
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn hard_shadows_are_within_their_limits_on_every_view() {
    for view in views() {
        let (mut lab, truth) = (lab(&view, &[]), truth(&view["view"]));
        // The street's own mask leaks light on 0.045% of its pixels: where a ray meets a leaf card
        // less than 1 mm after a hole in another, the tracer that made it steps over the second.
        let reference_limit = if view["view"] == "shipyard-street" { "0.055" } else { "0.05" };
        let limits = [
            ("vsm", &*view["max_vsm"]),
            ("csm+hard", &view["max_csm4096"]),
            ("vsm+exact", &view["max_exact"]),
            ("rays", "0.1"),
            ("reference", reference_limit),
        ];
        for (method, limit) in limits {
            lab.set(&[&format!("method={method}")]);
            let wrong = truth.score(&lab.mask()).wrong_percent;
            assert!(
                wrong <= limit.parse().unwrap(),
                "{method} on {}: {wrong:.3}% wrong, limit {limit}",
                view["view"]
            );
        }
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn soft_shadows_are_within_their_limits() {
    for view in views().into_iter().filter(|view| view["max_soft"] != "-") {
        let (mut lab, truth) =
            (lab(&view, &["sun.angle=2"]), truth(&format!("{}.soft", view["view"])));
        let first = truth.score(&lab.mask()).rmse;
        assert!(first <= view["max_soft"].parse().unwrap(), "{}: {first:.4}", view["view"]);
        // The limit is for 32 frames. Fewer meet it too, and take less time.
        let frames = if view["view"] == "shipyard-street" { 2 } else { 6 };
        lab.set(&["method=vsm+exact+temporal"]);
        (1..frames).for_each(|_| _ = lab.step());
        let averaged = truth.score(&lab.mask()).rmse;
        assert!(
            averaged < 0.5 * view["eevee_soft"].parse::<f64>().unwrap(),
            "{}: {averaged:.4}",
            view["view"]
        );
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn a_pool_of_32_pages_still_shades_the_ship_from_its_first_frame() {
    let view = views().into_iter().find(|view| view["view"] == "ship-deck").unwrap();
    let mut lab = lab(&view, &["vsm.pool_pages=32"]);
    let wrong = truth("ship-deck").score(&lab.mask()).wrong_percent;
    assert!(wrong < 4.0 && lab.pages().overflow > 0, "{wrong:.2}% wrong");
}

#[test]
#[ignore = "reads ../shared/data"]
fn skinned_characters_cast_animated_shadows() {
    for (file, animation) in [
        ("scenes/mannequiny.glb", "fight_kick_root.001"),
        ("conformance/Fox-Binary/Fox.glb", "Run"),
    ] {
        let mut scene = vsm_scenes::open(&data(file)).unwrap();
        let size = Setup::new(scene.clone(), Settings::default()).unwrap().bounds.diagonal();
        scene.add(
            vsm_scenes::Shape::of(|shape| shape.ground(4.0 * size as f32)),
            glam::DAffine3::IDENTITY,
        );
        let mut lab = Lab::with(scene, &[&format!("animation={animation}"), "size=480,320"]);
        lab.look(DVec3::new(0.5, 0.7, 0.8) * size, DVec3::splat(0.15 * size));
        let mut last = lab.truth().mask;
        for time in [0.1, 0.25, 0.4, 0.55] {
            lab.session.seek(time).unwrap();
            lab.assert_right();
            assert!(std::mem::replace(&mut last, lab.truth().mask) != last, "{file} does not move");
        }
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn files_have_the_triangles_lights_and_bounds_that_three_js_finds() {
    let vector = |text: &str| {
        DVec3::from_slice(
            &text.split(',').map(|number| number.parse().unwrap()).collect::<Vec<_>>(),
        )
    };
    for row in table("expected.tsv") {
        let file = row["file"].as_str();
        let scene = vsm_scenes::open(&data(file)).unwrap();
        assert_eq!(
            (scene.triangle_count().to_string(), scene.lights.len().to_string()),
            (row["triangles"].clone(), row["lights"].clone()),
            "{file}"
        );
        let at_time =
            row["time"].parse().ok().map(|time| (Some(time), "min_at_time", "max_at_time"));
        for (time, min, max) in [(None, "min", "max")].into_iter().chain(at_time) {
            let bounds =
                Setup::new(scene.clone(), Settings { time, ..Default::default() }).unwrap().bounds;
            let error =
                (bounds.min - vector(&row[min])).abs().max((bounds.max - vector(&row[max])).abs());
            assert!(
                error.max_element() <= 2e-4 * bounds.diagonal(),
                "{file} at {time:?}: {bounds:?}"
            );
        }
    }
}
