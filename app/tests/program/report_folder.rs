//! `compare` replaces an earlier report, and nothing else.

use std::{fs, path::Path};

use serde_json::json;

use crate::{
    fail,
    outputs::contents,
    scenes::{SMALL, with_roof},
    succeed,
};

fn compare(methods: &str) -> String {
    format!("compare roof.obj {SMALL} --frames 1 --methods {methods} -o out")
}

fn write(folder: &Path, name: &str, text: &str) {
    let path = folder.join("out").join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[track_caller]
fn assert_refused(folder: &Path, arguments: &str, cause: &str) {
    let before = contents(folder);
    // One line, so nothing was measured.
    let message = fail(folder, arguments);
    assert!(message.lines().count() == 1 && message.contains(cause), "{message}");
    assert!(contents(folder) == before);
}

#[test]
fn a_file_of_the_users_is_never_replaced() {
    for name in ["results.md", "results.json", "01-roof/01-rays.mask.png"] {
        let folder = with_roof();
        write(folder.path(), name, "mine");
        assert_refused(folder.path(), &compare("rays"), name);
    }
}

#[test]
fn an_earlier_report_is_cleared_but_for_what_the_user_changed_or_still_reads() {
    let folder = with_roof();
    let (folder, out) = (folder.path(), folder.path().join("out"));
    succeed(folder, &compare("reference,rays"));
    write(folder, "01-roof/notes.png", "mine");
    write(folder, "01-roof/02-rays.error.png", "annotated");
    let import = |name: &str| {
        let mask = format!("methods = [{{ label = 'reference', mask = 'out/01-roof/{name}' }}]");
        fs::write(folder.join("e.toml"), mask).unwrap();
        format!("compare roof.obj {SMALL} --frames 1 --experiment e.toml -o out")
    };
    assert_refused(folder, &import("01-reference.mask.png"), "an input");
    succeed(folder, &import("02-rays.mask.png"));
    let exists = |name: &str| out.join("01-roof").join(name).exists();
    assert!(
        !exists("02-rays.png")
            && ["notes.png", "02-rays.error.png", "02-rays.mask.png"].into_iter().all(exists)
    );

    write(folder, "results.md", "my conclusions");
    assert_refused(folder, &compare("rays"), "results.md");
}

#[test]
fn a_report_from_before_the_list_of_files_is_recognised() {
    let folder = with_roof();
    let folder = folder.path();
    let row = json!({"view": "old", "label": "vsm, vsm.lod_bias=-1", "sweep": {"view": "old", "key": "vsm.lod_bias"}});
    let report =
        json!({"command": "vsm compare -o out", "views": [{"label": "old"}], "results": [row]});
    write(folder, "results.json", &report.to_string());
    let table = "## old\n\n| Method | Wrong % |\n";
    let stale = [
        "01-old/01-vsm-vsm-lod-bias-1.crop1.png",
        "01-old/reference.png",
        "02-sweep-old-vsm-lod-bias-Time-ms.svg",
    ];
    stale.iter().chain(&["mine.svg"]).for_each(|name| write(folder, name, "picture"));

    write(folder, "results.md", &format!("{table}\nMy conclusions\n"));
    assert_refused(folder, &compare("rays"), "results.md");
    write(folder, "results.md", table);
    succeed(folder, &compare("rays"));
    let exists = |name: &str| folder.join("out").join(name).exists();
    assert!(exists("mine.svg") && !exists("01-old") && !stale.into_iter().any(exists));
}
