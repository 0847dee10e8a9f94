//! The program, run as its users run it.

mod commands;
mod compare;
mod outputs;
mod report_folder;
mod results;
mod scenes;
mod tracy;
#[cfg(target_os = "linux")]
mod window;

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

use serde_json::Value;

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vsm"));
    command.current_dir(folder).args(arguments.split(' '));
    command
}

fn vsm(folder: &Path, arguments: &str) -> Output {
    command(folder, arguments).output().unwrap()
}

/// What a command that must fail, and not by a panic, says.
#[track_caller]
fn fail(folder: &Path, arguments: &str) -> String {
    let output = vsm(folder, arguments);
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{arguments}: {message}");
    message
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
