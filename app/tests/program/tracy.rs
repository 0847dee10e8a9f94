//! `--tracy`.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
};

use serde_json::Value;

use crate::{command, succeed};

/// The version in the source of the client that is linked.
fn linked_version() -> String {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args("metadata --format-version 1 --frozen --filter-platform host-tuple".split(' '));
    let metadata: Value = serde_json::from_slice(&cargo.output().unwrap().stdout).unwrap();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let client = packages.find(|package| package["name"] == "tracy-client-sys").unwrap();
    let manifest = Path::new(client["manifest_path"].as_str().unwrap());
    let header =
        fs::read_to_string(manifest.with_file_name("tracy/common/TracyVersion.hpp")).unwrap();
    let part =
        |name| header.split_once(&format!("{name} = ")).unwrap().1.split_once(';').unwrap().0;
    ["Major", "Minor", "Patch"].map(part).join(".")
}

#[test]
fn tracy_names_the_version_of_the_linked_client() {
    let (here, version) = (Path::new("."), format!("Tracy {}", linked_version()));
    let mut waiting = command(here, "info fair --tracy").stderr(Stdio::piped()).spawn().unwrap();
    let first_line = BufReader::new(waiting.stderr.take().unwrap()).lines().next();
    waiting.kill().and_then(|()| waiting.wait()).unwrap();
    assert!(first_line.unwrap().unwrap().contains(&version));
    assert!(succeed(here, "info --help").contains(&version));
}
