//! Output files. One that exists is replaced whole or not at all.

use std::{
    io::{Cursor, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use image::{DynamicImage, ImageFormat};

/// Finds the usual mistakes before any time is spent. `inputs` must not be overwritten.
pub fn check<'a>(
    paths: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    let mut taken: Vec<_> =
        inputs.into_iter().filter_map(|input| input.as_ref().canonicalize().ok()).collect();
    for path in paths {
        let resolved = resolve(path).with_context(|| format!("cannot write {}", path.display()))?;
        ensure!(!resolved.is_dir(), "cannot write {}: it is a folder", path.display());
        ensure!(
            !taken.contains(&resolved),
            "cannot write {}: it is also an input or another output",
            path.display()
        );
        taken.push(resolved);
    }
    Ok(())
}

/// The file that a path leads to, through any links.
fn resolve(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    path.canonicalize().or_else(|_| {
        let folder = path.parent().unwrap_or(&path).canonicalize()?;
        Ok(folder.join(path.file_name().unwrap_or_default()))
    })
}

/// The first of `name-1.extension`, `name-2.extension` and so on that does not exist.
pub fn unused_path(name: &str, extension: &str) -> PathBuf {
    let paths = (1..).map(|number| PathBuf::from(format!("{name}-{number}.{extension}")));
    paths.into_iter().find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}

/// Writes every file beside its place, and only then moves them all in.
pub fn write_all(files: &[(&Path, Vec<u8>)]) -> Result<()> {
    let stage = |path: &Path, bytes: &[u8]| -> std::io::Result<Option<AtomicWriteFile>> {
        // A pipe or a terminal has no earlier content to keep, and cannot be replaced.
        if path.exists() && !path.is_file() {
            return std::fs::write(path, bytes).map(|()| None);
        }
        let mut file = AtomicWriteFile::open(resolve(path)?)?;
        file.write_all(bytes)?;
        Ok(Some(file))
    };
    let failure = |path: &Path| format!("cannot write {}", path.display());
    let staged =
        files.iter().map(|(path, bytes)| stage(path, bytes).with_context(|| failure(path)));
    for (file, (path, _)) in staged.collect::<Result<Vec<_>>>()?.into_iter().zip(files) {
        file.map(AtomicWriteFile::commit).transpose().with_context(|| failure(path))?;
    }
    Ok(())
}

pub fn png(image: impl Into<DynamicImage>) -> Result<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, ImageFormat::Png)?;
    Ok(bytes.into_inner())
}

pub fn json(value: &impl serde::Serialize) -> Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(value)? + "\n").into_bytes())
}
