//! The `vsm` program: the viewer, and the commands that need no window.

mod args;
mod commands;
mod console;
mod device;
mod gui;
mod output;
mod profiling;
mod start;
mod viewer;

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::args::{Cli, Command};

fn main() -> ExitCode {
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // Outside a desktop session, Mesa's device-selection layer prints errors that are not ours.
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    match Cli::parse_or_exit().map_or(Ok(()), run).and_then(|()| console::finish()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            console::report("error", &format!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    match cli.command.unwrap_or(Command::View(cli.view)) {
        Command::View(args) => viewer::run(&args),
        Command::Render(args) => commands::render::run(&args),
        Command::Compare(args) => commands::compare::run(&args),
        Command::Bench(args) => commands::bench::run(&args),
        Command::Info(args) => commands::info::run(&args),
        Command::Completions { shell } => {
            // Into memory first, since the generator panics if it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "vsm", &mut script);
            console::print(String::from_utf8(script)?.trim_end());
            Ok(())
        }
    }
}
