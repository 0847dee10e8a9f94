//! The program, run as its users run it.

mod commands;
mod compare;
#[cfg(target_os = "linux")]
mod window;

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

use serde_json::Value;

fn vsm(folder: &Path, arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_vsm"))
        .current_dir(folder)
        .args(arguments.split(' '))
        .output()
        .unwrap()
}

#[track_caller]
fn succeed(folder: &Path, arguments: &str) -> String {
    let output = vsm(folder, arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}
