//! A result says what was run, and what could not be.

use std::{fs, path::Path};

use serde_json::Value;

use crate::{
    fail, json,
    outputs::contents,
    scenes::{PATH_THAT_FAILS, SMALL, roof_obj, with_roof, write_slide},
    succeed, vsm,
};

fn column<'a>(rows: &'a Value, key: &str) -> Vec<&'a Value> {
    rows.as_array().unwrap().iter().map(|row| &row[key]).collect()
}

fn run_experiment(folder: &Path, experiment: &str) -> Value {
    fs::create_dir_all(folder.join("lab")).unwrap();
    fs::write(folder.join("lab/e.toml"), experiment).unwrap();
    succeed(folder, &format!("compare --experiment lab/e.toml {SMALL} --frames 1 -o out"));
    json(&folder.join("out/results.json"))
}

#[test]
fn every_fault_is_found_before_anything_is_measured() {
    let folder = with_roof();
    fs::write(folder.path().join("cut.glb"), "glTF").unwrap();
    fs::write(folder.path().join("e.toml"), "scenes = ['roof.obj', 'cut.glb']").unwrap();
    let before = contents(folder.path());
    for (arguments, cause) in [
        ("compare --experiment e.toml --methods rays -o out", "cut.glb"),
        (
            "compare roof.obj --methods rays,baked --set baked.file=gone.png -o out",
            "baked.file gone.png",
        ),
        (
            "compare roof.obj --methods rays,vsm --set vsm.pool_pages=4000000000 -o out",
            "vsm.pool_pages",
        ),
        ("compare roof.obj --methods rays -o roof.mtl/out", "cannot write"),
        (
            "bench roof.obj --methods rays,csm --set csm.resolution=16384 --set csm.cascades=8 --set csm.cache=moved --set csm.baked=true",
            "csm.resolution",
        ),
        ("bench roof.obj --motion still,path", "needs a `path`"),
        ("bench roof.obj --json gone/b.json", "cannot write"),
    ] {
        let output = crate::vsm(folder.path(), &format!("{arguments} {SMALL} --frames 1"));
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && output.stdout.is_empty(), "{arguments}");
        assert!(message.lines().count() == 1 && message.contains(cause), "{arguments}: {message}");
    }
    assert!(contents(folder.path()) == before && !folder.path().join("out").exists());
}

#[test]
fn a_row_that_fails_late_says_why_and_costs_no_other() {
    let folder = with_roof();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("p.toml"), PATH_THAT_FAILS).unwrap();
    fs::write(path("e.toml"), "views = [{ label = 'bad', config = 'p.toml' }, { label = 'good' }]")
        .unwrap();
    let run = format!("roof.obj {SMALL} --methods rays --frames 2");
    let bench = fail(
        folder.path(),
        &format!("bench {run} --config p.toml --motion path,still --json b.json"),
    );
    let compare = fail(folder.path(), &format!("compare {run} --experiment e.toml -o out"));
    for (message, rows) in [
        (bench, &json(&path("b.json"))["runs"]),
        (compare, &json(&path("out/results.json"))["results"]),
    ] {
        let cause = rows[0]["error"].as_str().unwrap();
        assert!(
            cause.contains("frame 1") && message.contains(cause) && message.contains("1 of 2 rows")
        );
        assert!(rows[0]["shadow_ms"].is_null() && rows[1]["cpu_ms"].is_number());
    }
    for table in ["report.html", "results.md", "results.csv"] {
        assert!(
            fs::read_to_string(path("out").join(table)).unwrap().contains("frame 1"),
            "{table}"
        );
    }
}

#[test]
fn a_baked_map_is_refused_once_its_scene_has_changed() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let load = |map: &str| {
        format!("render roof.obj {SMALL} --method baked --set baked.file={map} --mask m.png")
    };
    let mask = |map: &str| {
        succeed(folder.path(), &load(map));
        image::open(path("m.png")).unwrap().into_luma8()
    };
    fs::write(path("roof.obj"), roof_obj(0.0)).unwrap();
    succeed(
        folder.path(),
        &format!("render roof.obj {SMALL} --set baked.resolution=64 --save-baked new.png"),
    );
    fs::write(path("old.png"), include_bytes!("baked_by_0.1.0.png")).unwrap();
    let (new, old) = (mask("new.png"), mask("old.png"));
    assert!(
        old.contains(&0)
            && new.iter().zip(old.iter()).filter(|(a, b)| a.abs_diff(**b) > 127).count() < 5
    );

    fs::write(path("roof.obj"), roof_obj(-2.0)).unwrap();
    assert!(fail(folder.path(), &load("new.png")).contains("another scene"));
}

#[test]
fn a_sweep_runs_its_methods_and_finds_its_files() {
    let folder = with_roof();
    fs::create_dir(folder.path().join("lab")).unwrap();
    succeed(
        folder.path(),
        &format!("render roof.obj {SMALL} --set baked.resolution=64 --save-baked lab/m.png"),
    );
    let report = run_experiment(
        folder.path(),
        "scenes = ['../roof.obj']
        methods = [
            { method = 'vsm', sweep = { key = 'method', values = ['contact', 'rays'] } },
            { method = 'baked', sweep = { key = 'baked.file', values = ['m.png'] } },
        ]",
    );
    assert_eq!(column(&report["results"], "method"), ["contact", "rays", "baked"]);
    assert_ne!(report["results"][0]["rmse"], report["results"][1]["rmse"]);
}

#[test]
fn scenes_and_values_keep_their_own_names_and_plots() {
    let folder = tempfile::tempdir().unwrap();
    for (name, x) in [("a", 0.0), ("b", -2.0)] {
        fs::create_dir(folder.path().join(name)).unwrap();
        fs::write(folder.path().join(name).join("roof.obj"), roof_obj(x)).unwrap();
    }
    let report = run_experiment(
        folder.path(),
        "scenes = ['../a/roof.obj', '../b/roof.obj']
        methods = [
            { method = 'reference', sweep = { key = 'vsm.lod_bias', values = [-1, 1] } },
            { method = 'reference', sweep = { key = 'csm.distance', values = [1, 1e308] } },
        ]",
    );
    assert_eq!(column(&report["views"], "label"), ["a/roof", "b/roof"]);
    assert_eq!(report["results"][3]["label"], "reference (2), csm.distance=1e308");
    for name in [
        "01-a-roof/01-reference-vsm-lod-bias-minus1.png",
        "01-a-roof/02-reference-vsm-lod-bias-1.png",
        "03-sweep-a-roof-csm-distance-Wrong.svg",
        "07-sweep-b-roof-csm-distance-Wrong.svg",
    ] {
        assert!(folder.path().join("out").join(name).exists(), "{name}");
    }
}

#[test]
fn compare_scores_the_lights_the_time_and_the_view_that_it_records() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    write_slide(folder.path());
    let key = |at| {
        format!("{{ at = {at}, eye = [0, 8, 5], target = [0, 0, 0], sun = [1, 2, 1], time = 0 }}")
    };
    let lamp = "lights = [{ position = [-1, 4, 0], range = 20 }]";
    fs::write(path("p.toml"), format!("{lamp}\npath = [{}, {}]", key(0.0), key(0.02))).unwrap();
    let grey = |name: &str| image::open(path(name)).unwrap().into_luma8();
    // What is given, and what the path then supplies.
    for (given, supplied) in [
        ("--config p.toml --time 2", " --eye 0,8,5 --target 0,0,0 --sun 1,2,1"),
        ("--config p.toml --eye 5,8,1", " --sun 1,2,1 --time 0"),
        ("--time 2", ""),
    ] {
        let motion = if supplied.is_empty() { "movers" } else { "path" };
        succeed(
            folder.path(),
            &format!(
                "compare slide.gltf {SMALL} {given} --motion {motion} --frames 1 --methods rays -o out"
            ),
        );
        let flags = format!("slide.gltf {SMALL} {given}{supplied} --method rays");
        succeed(folder.path(), &format!("render {flags} --mask m.png --stats s.json"));
        let (report, stats) = (json(&path("out/results.json")), json(&path("s.json")));
        // The movers' sun is left open, since the animation may turn it.
        for key in ["camera", "time"].into_iter().chain((motion == "path").then_some("sun")) {
            assert_eq!(report["settings"][key], stats["settings"][key], "{given}");
        }
        assert!(
            grey("m.png").contains(&0) && grey("m.png") == grey("out/01-slide/01-rays.mask.png"),
            "{given}"
        );
        let row = &report["results"][0];
        let errors = column(&row["error_over_time"], "wrong_percent");
        assert!(
            errors
                .into_iter()
                .chain([&row["wrong_percent"]])
                .all(|wrong| wrong.as_f64().unwrap() < 0.5),
            "{row}"
        );
    }
    for (command, output) in [("render", "--stats"), ("bench", "--json")] {
        let flags = format!("--config p.toml --motion path --eye 5,8,1 {output} {command}.json");
        let run = vsm(folder.path(), &format!("{command} slide.gltf {SMALL} {flags}"));
        assert!(
            run.status.success() && String::from_utf8_lossy(&run.stderr).contains("camera.eye")
        );
        let settings = &json(&folder.path().join(format!("{command}.json")))["settings"];
        assert_eq!(settings["camera"]["eye"], settings["path"][0]["eye"]);
    }
}

#[test]
fn an_error_names_the_setting_and_what_to_change() {
    let folder = with_roof();
    let lamps = format!("lights=[{}]", "{position=[0,5,0]},".repeat(4));
    for (method, settings, cause) in [
        (
            "csm+cached",
            "csm.resolution=16384 --set csm.cascades=8 --set csm.baked=true",
            "lower csm.resolution or csm.cascades",
        ),
        ("csm", &format!("csm.local_resolution=16384 --set {lamps}"), "lower csm.local_resolution"),
        ("vsm", "vsm.pool_pages=4000000000", "lower vsm.pool_pages"),
        ("vsm", "vsm.memory_budget=1", "raise vsm.memory_budget"),
        ("contact", "contact.length=inf", "finite"),
        ("planar", "planar.lift=inf", "finite"),
    ] {
        let message = fail(
            folder.path(),
            &format!("render roof.obj {SMALL} --method {method} --set {settings}"),
        );
        assert!(message.contains(cause), "{message}");
    }
}
