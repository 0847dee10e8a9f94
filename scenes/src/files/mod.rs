//! What the readers of scene files share.

mod folder;
pub(crate) mod images;
mod ktx2;
pub(crate) mod limits;
#[cfg(test)]
pub(crate) mod testing;

use std::{borrow::Cow, path::Path};

use anyhow::{Result, anyhow, ensure};
use encoding_rs::{UTF_8, WINDOWS_1252};
use hashbrown::HashSet;

pub(crate) use self::folder::{Contents, Folder};
use crate::Scene;

/// Reads a file with the reader of its format. An error is one line, and so is each warning,
/// given once.
pub(crate) fn load(path: &Path, read: fn(&[u8], &Folder) -> Result<Scene>) -> Result<Scene> {
    let attempt = || {
        let folder = Folder::of(path);
        let bytes = folder.read(path)?;
        ensure!(!bytes.is_empty(), "the file is empty");
        ensure!(
            !bytes.starts_with(b"version https://git-lfs"),
            "the file is only a Git LFS pointer: run `git lfs pull`"
        );
        read(&bytes, &folder).map(|scene| Scene { files: folder.into_listed(), ..scene })
    };
    let mut scene = attempt().map_err(|error| anyhow!(one_line(&format!("{error:#}"))))?;
    let mut seen = HashSet::new();
    let lines = scene.warnings.iter().map(|warning| one_line(warning));
    scene.warnings = lines.filter(|line| seen.insert(line.clone())).collect();
    Ok(scene)
}

/// Messages quote the file, which may hold anything.
fn one_line(message: &str) -> String {
    const LONGEST: usize = 500;
    let printable = |letter: char| if letter.is_control() { ' ' } else { letter };
    let cut = message.chars().nth(LONGEST).map(|_| '…');
    message.chars().take(LONGEST).map(printable).chain(cut).collect()
}

/// A byte-order mark decides the encoding. Older tools write names in their system's code page:
/// read as Windows-1252 those may look odd, but different names stay different.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    let encoding = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    encoding.decode(bytes).0
}
