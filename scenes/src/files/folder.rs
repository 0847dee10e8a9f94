//! Finds and reads the files that a scene refers to. Never the network.

use std::{
    collections::BTreeSet,
    fs,
    io::Read,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result, ensure};
use hashbrown::HashMap;

use super::{limits, text};

/// The most parts of a foreign path's end that are looked for in the folder.
const TAIL: usize = 4;

/// A file's bytes.
pub(crate) type Contents = Arc<Vec<u8>>;

/// The place from which a file's references count.
pub(crate) struct Folder {
    path: PathBuf,
    /// Each file is read once, however many names it goes by.
    files: Mutex<HashMap<PathBuf, Contents>>,
    /// The files that were read, and those that were only referred to.
    listed: Mutex<BTreeSet<PathBuf>>,
}

impl Folder {
    /// The folder that holds a file.
    pub fn of(file: &Path) -> Self {
        let parent = file.parent().filter(|parent| !parent.as_os_str().is_empty());
        let path = parent.unwrap_or(Path::new(".")).into();
        Self { path, files: Mutex::default(), listed: Mutex::default() }
    }

    /// The file that a reference means. It may have been written on another machine, so slashes
    /// lean either way, letter case may be wrong, and folders at its start may not exist here.
    pub fn find(&self, reference: &str) -> Result<PathBuf> {
        let slashed = reference.replace("\\ ", " ").replace('\\', "/");
        let name = slashed.strip_prefix("file://").filter(|path| path.starts_with('/'));
        let name = name.unwrap_or(&slashed);
        // Windows opens a path that starts in one of these ways on another host.
        let is_share = name.starts_with("//") || name.starts_with("/??");
        // A single letter is a drive.
        let is_url = name.find("://").is_some_and(|scheme| scheme > 1);
        ensure!(!is_share && !is_url, "{reference}: only local files are read");

        let parts: Vec<_> = name.split('/').filter(|part| !part.is_empty()).collect();
        let tails = (0..parts.len()).filter(|&start| start == 0 || parts.len() - start <= TAIL);
        let guesses = tails.filter_map(|start| {
            parts[start..].iter().try_fold(self.path.clone(), |folder, part| entry(&folder, part))
        });
        let found = [self.path.join(name)].into_iter().chain(guesses).find(|path| path.is_file());
        found.with_context(|| format!("{reference}: no such file"))
    }

    /// Where a reference's file is, or else where it would be.
    pub fn locate(&self, reference: &str) -> PathBuf {
        self.find(reference).unwrap_or_else(|_| self.path.join(reference))
    }

    /// Counts a file among the scene's, whether or not it is read.
    pub fn list(&self, path: PathBuf) {
        self.listed.lock().expect("listing does not panic").insert(path);
    }

    pub fn into_listed(self) -> Vec<PathBuf> {
        Vec::from_iter(self.listed.into_inner().expect("listing does not panic"))
    }

    /// The bytes of the file that a reference means.
    pub fn follow(&self, reference: &str) -> Result<Contents> {
        self.read(&self.find(reference)?).with_context(|| reference.to_owned())
    }

    pub fn read(&self, path: &Path) -> Result<Contents> {
        let metadata = fs::metadata(path)?;
        // A device or a pipe would be read without end.
        ensure!(metadata.is_file(), "it is not a file");
        limits::FILE_BYTES.check(metadata.len())?;
        self.list(path.into());
        let key = path.canonicalize().unwrap_or_else(|_| path.into());
        let mut files = self.files.lock().expect("reading does not panic");
        if !files.contains_key(&key) {
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(metadata.len().try_into()?)?;
            fs::File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
            files.insert(key.clone(), bytes.into());
        }
        Ok(files[&key].clone())
    }

    /// The size of all the files read so far.
    pub fn bytes_read(&self) -> u64 {
        let files = self.files.lock().expect("reading does not panic");
        files.values().map(|bytes| bytes.len() as u64).sum()
    }
}

/// The entry of that name, or else one whose name differs only in letter case or encoding.
fn entry(folder: &Path, name: &str) -> Option<PathBuf> {
    Some(folder.join(name)).filter(|path| path.exists()).or_else(|| {
        let name = name.to_lowercase();
        let entries = fs::read_dir(folder).ok()?.flatten();
        let alike = entries
            .filter(|entry| text(entry.file_name().as_encoded_bytes()).to_lowercase() == name);
        alike.map(|entry| entry.path()).min()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder_with(name: &str) -> (tempfile::TempDir, Folder) {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "found").unwrap();
        let folder = Folder::of(&root.path().join("scene.obj"));
        (root, folder)
    }

    #[test]
    fn a_path_written_on_another_machine_is_found_and_read_once() {
        let (_root, folder) = folder_with("Maps/Old Bark.png");
        for reference in [
            "Maps/Old Bark.png",
            r".\Maps\\Old Bark.png",
            r"Maps/Old\ Bark.png",
            "maps/OLD BARK.PNG",
            "/Maps/Old Bark.png",
            r"C:\Users\me\Documents\models\tree\maps\Old Bark.png",
            "file:///D:/tree/Maps/Old Bark.png",
        ] {
            assert_eq!(*folder.follow(reference).unwrap(), b"found", "{reference}");
        }
        assert_eq!(folder.bytes_read(), 5);
        for reference in ["Maps/New Bark.png", "Maps", ""] {
            assert!(folder.find(reference).unwrap_err().to_string().ends_with("no such file"));
        }
    }

    #[test]
    fn an_address_is_not_followed() {
        let (_root, folder) = folder_with("a.bin");
        for reference in
            ["https://host.invalid/a.bin", r"\\host.invalid\a.bin", "file://host.invalid/a.bin"]
        {
            assert!(folder.find(reference).unwrap_err().to_string().contains("only local files"));
        }
    }
}
