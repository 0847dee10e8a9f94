//! `render`, `info` and `bench`.

use std::{fs, process::Command};

use serde_json::Value;

use crate::{fail, json, succeed, vsm};

#[test]
fn render_names_its_picture_after_the_scene() {
    let folder = tempfile::tempdir().unwrap();
    let printed = succeed(folder.path(), "render fair --size 96x64");
    assert!(printed.trim().ends_with("fair.png"));
    let picture = image::open(printed.trim()).unwrap().into_luma8();
    assert_eq!(picture.dimensions(), (96, 64));
    assert!(picture.iter().any(|&value| value < 90) && picture.iter().any(|&value| value > 170));
}

#[test]
fn render_writes_only_the_outputs_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("my.toml"),
        "size = [5, 5]\n[vsm]\npool_pages = 9\nlod_bias = 1\n",
    )
    .unwrap();
    let view = "--size 96x64 --eye -20,15,30 --target -2,0,0 --sun -1,2,1 --sun-angle 0";
    succeed(
        folder.path(),
        &format!(
            "render fair {view} --frames 2 --mask m.png --stats s.json --config my.toml --set vsm.pool_pages=99"
        ),
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);

    let image::DynamicImage::ImageLuma16(mask) = image::open(folder.path().join("m.png")).unwrap()
    else {
        panic!("a mask is 16-bit grey");
    };
    assert!(mask.dimensions() == (96, 64) && mask.contains(&0) && mask.contains(&u16::MAX));
    let stats = json(&folder.path().join("s.json"));
    assert!(stats["pages"]["requested"].as_u64() > Some(0));
    assert_eq!(stats["pages"]["resident"], stats["pages"]["requested"]);
    assert!(["rendered", "evicted", "overflow"].iter().all(|count| stats["pages"][count] == 0));
    assert!(
        stats["settings"]["vsm"]["pool_pages"] == 99 && stats["settings"]["vsm"]["lod_bias"] == 1.0
    );
}

#[test]
fn the_last_of_several_frames_is_the_frame_at_that_time() {
    let folder = tempfile::tempdir().unwrap();
    let mask = |flags: &str| {
        succeed(
            folder.path(),
            &format!("render fair --size 96x64 --sun-angle 0 --mask m.png {flags}"),
        );
        fs::read(folder.path().join("m.png")).unwrap()
    };
    assert!(mask("--time 2 --frames 4") == mask("--time 2"));
    assert!(mask("--time 2") != mask("--time 3"));
}

#[test]
fn info_follows_the_time() {
    let info = |flags: &str| {
        serde_json::from_str::<Value>(&succeed(".".as_ref(), &format!("info fair --json{flags}")))
            .unwrap()
    };
    let (rest, later) = (info(""), info(" --time 0.7"));
    assert!(
        rest["triangles"].as_u64() > Some(100_000)
            && rest["lights"] == 1
            && rest["min"][0] == -400.0
    );
    assert_ne!(rest["max"][1], later["max"][1]);
}

#[test]
fn bench_reports_every_motion() {
    let folder = tempfile::tempdir().unwrap();
    succeed(folder.path(), "bench fair --size 64x48 --frames 3 --json b.json");
    let report = json(&folder.path().join("b.json"));
    assert!(["adapter", "driver", "version"].iter().all(|key| report[key].is_string()));
    let runs = report["runs"].as_array().unwrap();
    assert_eq!(
        runs.iter().map(|run| &run["motion"]).collect::<Vec<_>>(),
        ["still", "fly", "movers", "sun", "cuts"]
    );
    for run in runs {
        assert_eq!(run["frame_ms"].as_array().unwrap().len(), 3);
        assert!(
            [
                &run["shadow_ms"]["median"],
                &run["shadow_ms"]["p99"],
                &run["cpu_ms"],
                &run["gpu_bytes"],
                &run["passes"]["mark"]
            ]
            .iter()
            .all(|figure| figure.is_number())
        );
    }
    assert_eq!(runs[0]["pages"]["rendered"], 0);
    assert!(runs[2]["pages"]["moving"].as_u64() > Some(0) && runs[3]["pages"]["moving"] == 0);
    assert_eq!(runs[3]["pages"]["rendered"], runs[3]["pages"]["requested"]);
}

#[test]
fn bench_sets_cached_cascades_beside_the_others_by_their_mean() {
    let folder = tempfile::tempdir().unwrap();
    let runs = "--methods csm,csm+cached --motion still,sun --set csm.resolution=256";
    let printed =
        succeed(folder.path(), &format!("bench fair --size 64x48 --frames 3 {runs} --json b.json"));
    let report = json(&folder.path().join("b.json"));
    let runs = report["runs"].as_array().unwrap();
    let drawn = |run: usize| runs[run]["pages"]["rendered"].as_u64().unwrap();
    assert!(drawn(0) > 0 && drawn(2) == 0 && drawn(3) > 0);
    for run in runs {
        let frames = run["frame_ms"].as_array().unwrap().iter();
        let mean = frames.map(|ms| ms.as_f64().unwrap()).sum::<f64>() / 3.0;
        assert!((run["shadow_ms"]["mean"].as_f64().unwrap() - mean).abs() < 1e-9);
        let cell = format!("{mean:.3} ({:.3})", run["shadow_ms"]["p99"].as_f64().unwrap());
        let start = format!("| `{}` |", run["method"].as_str().unwrap());
        let row = printed.lines().find(|line| line.starts_with(&start)).unwrap();
        assert!(row.replace("**", "").contains(&cell), "{printed}");
    }
}

#[test]
fn bad_input_gets_one_line_and_damages_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("kept.png", &b"earlier output"[..]),
        ("cut.glb", b"glTF\x02\0\0\0\0\x10\0\0\x20\0\0\0JSON{"),
        ("cut.gltf", br#"{"asset": {"version": "2.0"}, "nodes": ["#),
        ("new.gltf", br#"{"asset": {"version": "2.0"}, "extensionsRequired": ["ACME_warp"]}"#),
        ("model.fbx", b""),
        ("bad.toml", b"[vsm]\npool_pages = = 3"),
    ];
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    for (arguments, cause) in [
        ("gone.glb", "gone.glb: No such file"),
        ("avenu", "built-in scene"),
        ("cut.glb", "cut.glb: the file is truncated"),
        ("cut.gltf", "EOF while parsing"),
        ("new.gltf", "ACME_warp"),
        ("model.fbx", "unsupported file type"),
        ("fair --set vsm.pool=1", "unknown setting `vsm.pool`"),
        ("fair --set vsm.page_size=100", "vsm.page_size"),
        ("fair --set vsm.pool_pages=4000000000", "vsm.pool_pages"),
        ("fair --set animation=waltz", "no animation `waltz`"),
        ("fair --config bad.toml", "bad.toml: line 2"),
        ("fair --method blur", "unknown method `blur`"),
        ("fair --method planar+pcss", "vsm and csm take the filters"),
        ("fair --show cascades", "`vsm` has no view `cascades`"),
        ("fair --set csm.cascades=9", "csm.cascades"),
        ("fair --set plane.node=floor", "no node `floor`"),
        ("fair --method baked --set baked.file=cut.glb", "cut.glb"),
        ("fair --motion path", "needs a `path`"),
        ("fair --mask-light 1", "there is no light 1"),
        ("fair --light-radius -1", "light_radius"),
        ("fair --set lights=[{range=0}]", "light 1: a light's range"),
        ("fair --shaders nowhere", "nowhere"),
        ("fair --sun 0,0,0", "sun's direction"),
        ("fair --sun 1,2", "three numbers"),
        ("fair --sun-angle -1", "sun's angle"),
        ("fair --eye 1,2,3 --target 1,2,3", "the eye is at its target"),
        ("fair --eye nan,2,3", "finite"),
        ("fair --fov 180", "field of view"),
        ("fair --size 100000x10", "100000 is past the limit"),
        ("fair --size 0x10", "at least one pixel"),
        ("fair --mask nowhere/m.png", "cannot write nowhere/m.png"),
        ("fair --mask kept.png", "another output"),
    ] {
        let message = fail(folder.path(), &format!("render {arguments} -o kept.png"));
        assert!(message.lines().count() == 1 && message.contains(cause), "{arguments}: {message}");
    }
    assert_eq!(fs::read(folder.path().join("kept.png")).unwrap(), files[0].1);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), files.len());
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_adapter_it_says_what_to_install() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vsm"));
    // Linux has no Metal.
    let output = command.env("WGPU_BACKEND", "metal").args(["bench", "fair"]).output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8(output.stderr).unwrap().contains("mesa-vulkan-drivers"));
}

#[test]
fn shaders_are_taken_from_a_folder_and_a_broken_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let source = format!("{}/.", vsm_shaders::reload::SOURCE_FOLDER);
    assert!(
        Command::new("cp")
            .args(["-r", &source])
            .arg(folder.path().join("wesl"))
            .status()
            .unwrap()
            .success()
    );
    let (file, arguments) = (
        folder.path().join("wesl/shadow/project.wesl"),
        "render fair --size 32x32 --sun-angle 0 --mask m.png --shaders wesl",
    );
    let text = fs::read_to_string(&file).unwrap();
    fs::write(
        &file,
        text.replace("vec4f(visibility_at(pixel.xy))", "vec4f(0 * visibility_at(pixel.xy))"),
    )
    .unwrap();
    succeed(folder.path(), arguments);
    assert!(
        image::open(folder.path().join("m.png"))
            .unwrap()
            .into_luma8()
            .iter()
            .all(|&value| value == 0)
    );
    for (broken, cause) in [
        (text.replace("fn project", "fn project oops"), "project.wesl"),
        (text.replace("PIXEL_GROUP, PIXEL_GROUP)", "1, 1)"), "takes a rebuild"),
    ] {
        fs::write(&file, broken).unwrap();
        assert!(String::from_utf8(vsm(folder.path(), arguments).stderr).unwrap().contains(cause));
    }
}

#[test]
fn help_has_examples_and_shells_get_completions() {
    let here = std::path::Path::new(".");
    for command in ["view", "render", "compare", "bench", "info", "completions"] {
        assert!(
            succeed(here, &format!("{command} --help")).contains(&format!("\n  vsm {command} "))
        );
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(succeed(here, &format!("completions {shell}")).contains("sun-angle"), "{shell}");
    }
}
