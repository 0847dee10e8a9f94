//! Text for the user. A stream that cannot take it never stops a command from writing its files.

use std::{
    io::{self, ErrorKind, Write},
    sync::OnceLock,
};

use anyhow::{Result, bail};

/// Why standard output stopped taking text.
static FAILURE: OnceLock<io::Error> = OnceLock::new();

/// Prints a line to standard output. [`finish`] tells whether all of them arrived.
pub fn print(line: &str) {
    print_with(|| writeln!(io::stdout(), "{line}"));
}

/// The same for whatever `write` sends there.
pub fn print_with(write: impl FnOnce() -> io::Result<()>) {
    if is_heard()
        && let Err(error) = write().and_then(|()| io::stdout().flush())
    {
        FAILURE.get_or_init(|| error);
    }
}

/// Whether standard output still takes text.
pub fn is_heard() -> bool {
    FAILURE.get().is_none()
}

/// Fails if text was lost. A reader that has seen enough, such as `head`, is no failure.
pub fn finish() -> Result<()> {
    match FAILURE.get() {
        Some(error) if error.kind() != ErrorKind::BrokenPipe => {
            bail!("cannot write to standard output: {error}")
        }
        _ => Ok(()),
    }
}

/// Prints to standard error, whose own failure there is nobody to tell of.
pub fn note(text: &str) {
    writeln!(io::stderr(), "{text}").ok();
}

/// Notes an error or a warning.
pub fn report(kind: &str, message: &str) {
    note(&format!("{kind}: {}", one_line(message)));
}

/// Puts a message on one line, whatever text from a file it holds.
pub fn one_line(message: &str) -> String {
    let parts: Vec<_> =
        message.split(char::is_control).map(str::trim).filter(|part| !part.is_empty()).collect();
    parts.join(" ")
}
