//! The commands that need no window.

pub mod bench;
pub mod compare;
pub mod info;
pub mod render;

use anyhow::{Result, ensure};

/// Fails if any row of a table did. Each has already said why.
fn check_rows(failed: usize, all: usize) -> Result<()> {
    ensure!(failed == 0, "{failed} of {all} rows failed");
    Ok(())
}
