//! What a path leads to.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf, is_separator},
};

use anyhow::{Result, ensure};
use atomic_write_file::AtomicWriteFile;
use file_id::{FileId, get_file_id};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// The same for all the names of one file, be they symbolic or hard links.
#[derive(PartialEq, Eq, Hash)]
pub enum Identity {
    Existing(FileId),
    /// Where it would be made.
    Absent(PathBuf),
}

impl Identity {
    pub fn of(path: &Path) -> io::Result<Self> {
        get_file_id(path).map(Self::Existing).or_else(|_| resolve(path).map(Self::Absent))
    }
}

/// How a path is written to.
pub enum Target {
    /// A file to make or replace, with all links followed.
    File(PathBuf),
    /// A device, a pipe, or a file that the shell has opened. It is appended to.
    Stream(PathBuf),
    /// Written through the program's own handle, which shares its position with the shell's.
    StandardOutput,
    StandardError,
}

impl Target {
    pub fn of(path: &Path) -> io::Result<Self> {
        if path.is_dir() || path.to_string_lossy().ends_with(is_separator) {
            return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder"));
        }
        let (id, place) = (get_file_id(path).ok(), resolve(path)?);
        let is = |stream: &str| id.is_some() && id == get_file_id(stream).ok();
        Ok(if is("/dev/stdout") {
            Self::StandardOutput
        } else if is("/dev/stderr") {
            Self::StandardError
        } else if is_descriptor(&place) || (path.exists() && !path.is_file()) {
            Self::Stream(place)
        } else {
            Self::File(place)
        })
    }

    /// Fails if it cannot or may not be written.
    pub fn check(&self) -> Result<()> {
        match self {
            Self::File(path) if path.exists() => {
                // Replacing a file takes only the folder's permission, and root needs none at all.
                ensure!(!is_read_only(path), "it is read-only");
                File::options().append(true).open(path)?;
                AtomicWriteFile::open(path)?.discard()?;
            }
            Self::File(path) => AtomicWriteFile::open(path)?.discard()?,
            // Not opened: a pipe would wait for its reader, who would then see it end.
            Self::Stream(path) => {
                ensure!(!fs::metadata(path)?.permissions().readonly(), "it is read-only")
            }
            Self::StandardOutput | Self::StandardError => {}
        }
        Ok(())
    }

    pub fn append(&self, bytes: &[u8]) -> io::Result<()> {
        let mut stream: Box<dyn Write> = match self {
            Self::File(path) | Self::Stream(path) => {
                Box::new(File::options().append(true).open(path)?)
            }
            Self::StandardOutput => Box::new(io::stdout()),
            Self::StandardError => Box::new(io::stderr()),
        };
        stream.write_all(bytes)?;
        stream.flush()
    }
}

pub fn is_read_only(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.permissions().readonly())
}

/// Whether a resolved path names an open file descriptor, as `/dev/fd/3` does.
fn is_descriptor(path: &Path) -> bool {
    path.parent().is_some_and(|folder| {
        folder == "/dev/fd" || (folder.starts_with("/proc") && folder.ends_with("fd"))
    })
}

/// Follows links as far as a descriptor, or to their end, where there need be no file yet.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let folder = path.parent().unwrap_or(&path).canonicalize()?;
        path = folder.join(path.file_name().unwrap_or_default());
        match path.read_link() {
            Ok(next) if !is_descriptor(&path) => path = folder.join(next),
            _ => return Ok(path),
        }
    }
    Err(io::Error::other("its links go in a circle"))
}
