//! Links and validates every shader, and writes the Rust side of their interface.

mod codegen;
#[path = "../src/link.rs"]
mod link;

use std::{env, fs, path::PathBuf, process::ExitCode};

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=wesl");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    match link::link_all("wesl".as_ref()) {
        Ok(programs) => {
            fs::write(out.join("generated.rs"), codegen::rust_source(&programs))
                .expect("OUT_DIR is writable");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
