//! The `vsm` program: the viewer, and the commands that need no window.

mod args;
mod commands;
mod device;
mod gui;
mod output;
mod profiling;
mod start;
mod viewer;

use std::{io::Write, process::ExitCode};

use anyhow::Result;
use clap::CommandFactory;

use crate::args::{Cli, Command};

fn main() -> ExitCode {
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // Outside a desktop session, Mesa's device-selection layer prints errors that are not ours.
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    match run(Cli::parse_or_exit()) {
        Ok(()) => ExitCode::SUCCESS,
        // A reader that has seen enough, such as `head`, is no failure.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            report("error", &format!("{error:#}"));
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
            Ok(std::io::stdout().write_all(&script)?)
        }
    }
}

/// Puts a message on one line, whatever text from a file it holds.
fn one_line(message: &str) -> String {
    let parts: Vec<_> =
        message.split(char::is_control).map(str::trim).filter(|part| !part.is_empty()).collect();
    parts.join(" ")
}

fn report(kind: &str, message: &str) {
    eprintln!("{kind}: {}", one_line(message));
}
