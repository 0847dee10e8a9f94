//! Output files. One that exists is replaced whole or not at all, and never if the run reads it.

mod inputs;
mod report_folder;
mod target;

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use hashbrown::HashSet;
use vsm_analysis::image_file::Format;

use self::target::{Identity, Target};
pub use self::{inputs::Inputs, report_folder::ReportFolder};

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Fails if any of the files cannot or may not be written. Changes nothing.
pub fn check(paths: impl IntoIterator<Item = impl AsRef<Path>>, inputs: &Inputs) -> Result<()> {
    let mut outputs = HashSet::new();
    let mut check_one = |path: &Path| {
        ensure!(!inputs.contains(path), "it is an input of this run; choose another name");
        ensure!(outputs.insert(Identity::of(path)?), "it is also another output");
        Target::of(path)?.check()
    };
    paths
        .into_iter()
        .try_for_each(|path| check_one(path.as_ref()).with_context(|| cannot_write(path.as_ref())))
}

/// The format that an image's name asks for. A device or a pipe with no extension gets PNG.
pub fn image_format(path: &Path) -> Result<Format> {
    let is_stream = || Target::of(path).is_ok_and(|target| !matches!(target, Target::File(_)));
    match path.extension() {
        None if is_stream() => Ok(Format::Png),
        _ => Format::of(path).with_context(|| cannot_write(path)),
    }
}

pub fn is_standard_output(path: &Path) -> bool {
    matches!(Target::of(path), Ok(Target::StandardOutput))
}

/// Writes every file beside its place, and only then moves them all in. Streams come last, so that
/// a reader who has gone costs no file.
pub fn write_all(files: &[(&Path, Vec<u8>)]) -> Result<()> {
    let (mut staged, mut streams) = (Vec::new(), Vec::new());
    for (path, bytes) in files {
        let mut stage = || -> io::Result<()> {
            match Target::of(path)? {
                Target::File(place) => {
                    let mut file = AtomicWriteFile::open(place)?;
                    file.write_all(bytes)?;
                    staged.push((path, file));
                }
                stream => streams.push((path, stream, bytes)),
            }
            Ok(())
        };
        stage().with_context(|| cannot_write(path))?;
    }
    for (path, file) in staged {
        file.commit().with_context(|| cannot_write(path))?;
    }
    streams.into_iter().try_for_each(|(path, stream, bytes)| {
        stream.append(bytes).with_context(|| cannot_write(path))
    })
}

/// `stem-1.extension`, `stem-2.extension` and so on.
pub fn numbered(stem: &str, extension: &str) -> impl Iterator<Item = PathBuf> {
    (1_u64..).map(move |number| format!("{stem}-{number}.{extension}").into())
}

/// Writes under the first of `names` that is free, and returns that as an absolute path.
pub fn write_new(
    names: impl Iterator<Item = PathBuf>,
    inputs: &Inputs,
    bytes: &[u8],
) -> Result<PathBuf> {
    for path in names.filter(|path| path.symlink_metadata().is_err() && !inputs.contains(path)) {
        let mut file = match File::create_new(&path) {
            // Another run has just taken it.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
            file => file.with_context(|| cannot_write(&path))?,
        };
        let written = file.write_all(bytes).and_then(|()| file.sync_all());
        drop(file);
        written
            .inspect_err(|_| drop(fs::remove_file(&path)))
            .with_context(|| cannot_write(&path))?;
        return Ok(std::path::absolute(path)?);
    }
    anyhow::bail!("no name is free")
}

pub fn json(value: &impl serde::Serialize) -> Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(value)? + "\n").into_bytes())
}
