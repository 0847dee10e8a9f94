//! No command loses a file or a result.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use image::ImageFormat;

use crate::{
    fail, json,
    scenes::{SMALL, with_roof, write_slide},
    succeed,
};

/// The content of every file under a folder.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    files.map(|path| (path.strip_prefix(folder).unwrap().into(), fs::read(path).unwrap())).collect()
}

#[test]
fn a_default_name_gives_way() {
    let folder = with_roof();
    let before = contents(folder.path());
    for name in ["roof-1.png", "roof-2.png"] {
        assert!(succeed(folder.path(), &format!("render roof.obj {SMALL}")).trim().ends_with(name));
    }
    let after = contents(folder.path());
    assert!(after.len() == 5 && before.iter().all(|(name, bytes)| after[name] == *bytes));
}

#[test]
fn no_output_replaces_an_input_or_a_read_only_file() {
    let folder = with_roof();
    let path = |name: &str| folder.path().join(name);
    write_slide(folder.path());
    fs::write(path("view.toml"), "baked.file = 'map.png'").unwrap();
    for name in ["map.png", "locked.png"] {
        fs::write(path(name), "kept").unwrap();
    }
    let mut permissions = fs::metadata(path("locked.png")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(path("locked.png"), permissions).unwrap();
    fs::hard_link(path("roof.png"), path("twin.png")).unwrap();
    let mut cases = vec![
        ("render roof.obj -o roof.png", "an input"),
        ("render roof.obj --mask ./twin.png", "an input"),
        ("render roof.obj --save-baked roof.png", "an input"),
        ("render roof.obj --stats roof.mtl", "an input"),
        ("bench slide.gltf --frames 1 --json slide.bin", "an input"),
        ("bench roof.obj --frames 1 --config view.toml --json map.png", "an input"),
        ("render roof.obj --mask locked.png", "read-only"),
        ("bench roof.obj --frames 1 --json locked.png", "read-only"),
        ("render roof.obj --stats new/", "a folder"),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("roof.png", path("link.png")).unwrap();
        std::os::unix::fs::symlink("new.png", path("dangling.png")).unwrap();
        cases.push(("render roof.obj -o link.png", "an input"));
        cases.push(("render roof.obj -o new.png --mask dangling.png", "another output"));
    }
    let before = contents(folder.path());
    for (arguments, cause) in cases {
        let message = fail(folder.path(), &format!("{arguments} {SMALL}"));
        assert!(message.lines().count() == 1 && message.contains(cause), "{arguments}: {message}");
    }
    assert!(contents(folder.path()) == before);
}

#[test]
fn the_extension_chooses_the_format() {
    let folder = with_roof();
    let open = |name: &str, format| {
        let bytes = fs::read(folder.path().join(name)).unwrap();
        image::load_from_memory_with_format(&bytes, format).unwrap().into_rgb32f()
    };
    for extension in ["png", "JPG", "exr"] {
        succeed(
            folder.path(),
            &format!("render roof.obj {SMALL} -o a.{extension} --mask m.{extension}"),
        );
    }
    let (picture, mask) = (open("a.png", ImageFormat::Png), open("m.png", ImageFormat::Png));
    assert!(mask.contains(&0.0) && mask.contains(&1.0));
    let linear =
        |srgb: f32| if srgb <= 0.04045 { srgb / 12.92 } else { ((srgb + 0.055) / 1.055).powf(2.4) };
    for (found, expected, limit) in [
        (open("a.JPG", ImageFormat::Jpeg), picture.to_vec(), 0.03),
        (open("m.JPG", ImageFormat::Jpeg), mask.to_vec(), 0.01),
        (open("a.exr", ImageFormat::OpenExr), picture.iter().copied().map(linear).collect(), 1e-3),
        (open("m.exr", ImageFormat::OpenExr), mask.to_vec(), 1e-5),
    ] {
        let error: f32 = found.iter().zip(&expected).map(|(a, b)| (a - b).abs()).sum();
        assert!(found.len() == expected.len() && error / (found.len() as f32) < limit, "{error}");
    }
    for output in ["-o a.bmp", "--mask m", "--save-baked b.jpg"] {
        assert!(
            fail(folder.path(), &format!("render roof.obj {output}")).contains("must end in .png")
        );
    }
}

#[cfg(target_os = "linux")]
mod streams {
    use std::process::{Command, Stdio};

    use super::*;
    use crate::command;

    #[test]
    fn a_file_that_the_shell_opened_is_appended_to() {
        let folder = with_roof();
        for redirection in ["/dev/stdout >>", "/dev/stderr 2>>", "/dev/fd/3 3>>"] {
            fs::write(folder.path().join("log"), "earlier\n").unwrap();
            let script = format!("\"$0\" render roof.obj {SMALL} --stats {redirection} log");
            let mut shell = Command::new("sh");
            shell.current_dir(&folder).args(["-c", &script, env!("CARGO_BIN_EXE_vsm")]);
            assert!(shell.status().unwrap().success());
            let log = fs::read_to_string(folder.path().join("log")).unwrap();
            assert!(log.starts_with("earlier\n{") && log.contains("gpu_bytes"), "{redirection}");
        }
    }

    #[test]
    fn json_on_standard_output_stands_alone() {
        let bench = format!("bench roof.obj {SMALL} --frames 1 --motion still --json /dev/stdout");
        let report: serde_json::Value =
            serde_json::from_str(&succeed(with_roof().path(), &bench)).unwrap();
        assert_eq!(report["runs"][0]["motion"], "still");
    }

    #[test]
    fn a_closed_pipe_or_a_full_disk_costs_no_file() {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let full = || Stdio::from(fs::File::options().write(true).open("/dev/full").unwrap());
        for (stream, code) in [(closed as fn() -> Stdio, 0), (full, 1)] {
            let folder = with_roof();
            let run = |arguments: &str| {
                command(folder.path(), arguments)
                    .stdout(stream())
                    .stderr(stream())
                    .status()
                    .unwrap()
                    .code()
            };
            for arguments in [
                &format!(
                    "bench roof.obj {SMALL} --frames 1 --motion still,fly --methods rays --json b.json"
                ),
                &format!("compare roof.obj {SMALL} --frames 1 --methods rays -o out"),
                &format!("render roof.obj {SMALL} --method rays"),
                "info roof.obj --json",
                "completions bash",
                "--help",
            ] {
                assert_eq!(run(arguments), Some(code), "{arguments}");
            }
            // An output that was asked for by name and did not arrive is always a failure.
            assert_eq!(
                run(&format!("render roof.obj {SMALL} --stats /dev/stdout --mask m.png")),
                Some(1)
            );
            assert_eq!(json(&folder.path().join("b.json"))["runs"][1]["motion"], "fly");
            assert!(
                ["out/report.html", "roof-1.png", "m.png"]
                    .iter()
                    .all(|name| folder.path().join(name).exists())
            );
        }
    }
}
