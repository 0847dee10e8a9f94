//! `compare`.

use std::fs;

use crate::{json, succeed, vsm};

const EXPERIMENT: &str = r#"
title = "<b>A & B</b>"
scenes = ["fair"]
motion = "fly"
frames = 2
settings = { size = [96, 64], sun = { angle = 0 }, csm = { resolution = 256 } }

[[views]]
label = "near"
config = "view.toml"

[[methods]]
method = "vsm"
sweep = { key = "vsm.lod_bias", values = [0, 2] }

[[methods]]
label = "=<script>alert(1)</script>/../x"
method = "csm+tent"

[[methods]]
label = "theirs"
mask = "{view}.png"
shadow_ms = 0.0001

[[methods]]
label = "soft"
method = "reference"
settings = { sun = { angle = 3 }, reference = { samples = 8 } }
"#;

#[test]
fn an_experiment_becomes_a_page_tables_plots_and_pictures() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("lab")).unwrap();
    fs::write(path("lab/e.toml"), EXPERIMENT).unwrap();
    fs::write(path("lab/view.toml"), "camera = { eye = [20, 12, 20], target = [5, 0, 5] }")
        .unwrap();
    succeed(
        folder.path(),
        "render fair --config lab/view.toml --size 96x64 --sun-angle 0 --method reference --mask lab/near.png",
    );
    assert!(
        succeed(folder.path(), "compare --experiment lab/e.toml -o out")
            .trim()
            .ends_with("report.html")
    );

    let report = json(&path("out/results.json"));
    assert_eq!(report["command"], "vsm compare --experiment lab/e.toml -o out");
    let figure = |row: usize, key: &str| report["results"][row][key].as_f64().unwrap();
    assert!(
        0.0 < figure(0, "wrong_percent") && figure(0, "wrong_percent") < figure(1, "wrong_percent")
    );
    assert!(
        figure(0, "flip") < figure(1, "flip")
            && figure(0, "flicker") > 0.0
            && figure(0, "shadow_ms") > 0.0
    );
    assert!(
        (figure(2, "leaked_percent") + figure(2, "false_shadow_percent")
            - figure(2, "wrong_percent"))
        .abs()
            < 1e-9
    );
    assert!(figure(0, "shadow_ms_mean") > 0.0 && figure(0, "cpu_ms") > 0.0);
    assert!(figure(1, "blotch_percent") > 0.0 && figure(3, "blotch_percent") == 0.0);
    assert_eq!((figure(3, "rmse"), figure(3, "flip")), (0.0, 0.0));
    assert_eq!(report["results"][0]["error_over_time"].as_array().unwrap().len(), 3);
    // Another sun needs another reference.
    assert!(
        report["views"][0]["reference_noise"] == 0.0
            && report["views"][1]["reference_noise"].as_f64() > Some(0.0)
    );

    let text = |name: &str| fs::read_to_string(path(name)).unwrap();
    let page = text("out/report.html");
    assert!(
        page.contains("&lt;script&gt;alert")
            && !page.contains("<script>alert")
            && !page.contains("<b>")
    );
    assert!(page.split("src=\"").skip(1).all(|source| source.starts_with("data:")));
    assert!(
        text("out/results.csv").contains(",'=<script>")
            && text("out/results.md").contains("Less error than vsm, vsm.lod\\_bias=0: theirs.")
    );
    assert!(
        text("out/01-near/error-against-time.svg").contains("&lt;script&gt;")
            && text("out/01-sweep-near-vsm-lod-bias-Wrong.svg").contains("<polyline")
    );
    assert_eq!(
        image::open(path("out/01-near/03-script-alert-1-script-x.crop1.png")).unwrap().height(),
        192
    );
}

#[test]
fn compare_scores_what_render_draws_and_takes_a_path() {
    let folder = tempfile::tempdir().unwrap();
    let key = |at, x| format!("[[path]]\nat = {at}\neye = [{x}, 12, 20]\ntarget = [5, 0, 5]\n");
    fs::write(folder.path().join("p.toml"), key(0.0, 20) + &key(0.05, 21)).unwrap();
    let view = "fair --size 64x48 --sun-angle 0";
    succeed(folder.path(), &format!("compare {view} --config p.toml --methods vsm,reference -o ."));
    let report = json(&folder.path().join("results.json"));
    assert!(
        report["views"][0]["motion"] == "path"
            && report["views"][0]["frames"] == 3
            && report["results"][1]["wrong_percent"] == 0.0
    );
    let mask = |flags: &str| {
        succeed(folder.path(), &format!("render {view} {flags} --mask m.png"));
        image::open(folder.path().join("m.png")).unwrap().into_luma8()
    };
    assert!(
        mask("--eye 20,12,20 --target 5,0,5")
            == image::open(folder.path().join("01-fair/01-vsm.mask.png")).unwrap().into_luma8()
    );
    assert!(mask("--eye 21,12,20 --target 5,0,5") == mask("--config p.toml --motion path"));
}

#[test]
fn a_bad_experiment_gets_one_line() {
    let folder = tempfile::tempdir().unwrap();
    image::GrayImage::new(3, 3).save(folder.path().join("small.png")).unwrap();
    for (experiment, cause) in [
        ("", "no scene"),
        ("scene = 'fair'", "did you mean `scenes`"),
        ("scenes = ['gone.glb']", "gone.glb"),
        ("scenes = ['fair']\nmethods = [{ label = 'x' }]", "`x` needs either"),
        ("scenes = ['fair']\nmethods = [{ mask = 'small.png' }]", "the mask is 3x3"),
        (
            "scenes = ['fair']\nmethods = [{ method = 'vsm', sweep = { key = 'vsm.page_size', values = [100] } }]",
            "vsm.page_size",
        ),
    ] {
        fs::write(folder.path().join("e.toml"), experiment).unwrap();
        let output = vsm(folder.path(), "compare --experiment e.toml -o out");
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            !output.status.success() && message.lines().count() == 1 && message.contains(cause),
            "{experiment}: {message}"
        );
    }
}
