//! The folder of a report, which may also hold files of the user's.

use std::{
    collections::BTreeSet,
    fs,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use twox_hash::XxHash3_64;
use vsm_analysis::compare::files_of_unlisted_report;

use super::{Inputs, cannot_write, target::is_read_only};

/// Lists what the last report wrote.
const MANIFEST: &str = ".vsm-report.json";
/// Files are replaced this many at a time, since each is open until then.
const OPEN_FILES: usize = 64;

/// Paths within the folder, each with the hash of its content. So a file that has been edited since
/// is no longer the report's.
type Manifest = BTreeSet<(PathBuf, u64)>;

pub struct ReportFolder<'a> {
    pub path: &'a Path,
    pub inputs: &'a Inputs,
}

impl ReportFolder<'_> {
    /// Makes the folder. Fails if any of `names` in it cannot be written, or is not a report's.
    pub fn prepare(&self, names: &[PathBuf]) -> Result<()> {
        fs::create_dir_all(self.path).with_context(|| cannot_write(self.path))?;
        self.check(names.iter(), &self.earlier_files()?)
    }

    /// Writes a report in the place of the earlier one.
    pub fn replace(&self, files: Vec<(PathBuf, Vec<u8>)>) -> Result<()> {
        let earlier = self.earlier_files()?;
        self.check(files.iter().map(|(name, _)| name), &earlier)?;
        let current: Manifest =
            files.iter().map(|(name, bytes)| (name.clone(), XxHash3_64::oneshot(bytes))).collect();
        // Both at first, so that the next run knows every file if this one is cut short.
        self.write_manifest(&(&earlier | &current))?;

        let (paths, contents): (Vec<_>, Vec<_>) =
            files.into_iter().map(|(name, bytes)| (self.path.join(name), bytes)).unzip();
        for folder in paths.iter().filter_map(|path| path.parent()) {
            fs::create_dir_all(folder).with_context(|| cannot_write(folder))?;
        }
        let files: Vec<_> = paths.iter().map(PathBuf::as_path).zip(contents).collect();
        files.chunks(OPEN_FILES).try_for_each(super::write_all)?;

        // Looked at again: where letter case does not count, an earlier name may be a new file's.
        let mut kept = Inputs::default();
        kept.add(&paths);
        for (name, _) in &earlier {
            let path = self.path.join(name);
            if !kept.contains(&path) && !self.inputs.contains(&path) && !is_read_only(&path) {
                fs::remove_file(&path)
                    .with_context(|| format!("cannot remove {}", path.display()))?;
                // This succeeds only once a view's folder is empty.
                path.parent().map(fs::remove_dir);
            }
        }
        self.write_manifest(&current)
    }

    fn check<'a>(
        &self,
        names: impl Iterator<Item = &'a PathBuf>,
        earlier: &Manifest,
    ) -> Result<()> {
        let earlier: BTreeSet<_> = earlier.iter().map(|(name, _)| name).collect();
        let mut paths = vec![self.path.join(MANIFEST)];
        for name in names {
            let path = self.path.join(name);
            ensure!(
                path.symlink_metadata().is_err() || earlier.contains(name),
                "{}: it is not as an earlier report wrote it; move it, or choose another folder",
                cannot_write(&path)
            );
            if path.parent().is_some_and(|folder| folder.symlink_metadata().is_ok()) {
                paths.push(path);
            }
        }
        super::check(paths, self.inputs)
    }

    /// The files that are still as an earlier report wrote them.
    fn earlier_files(&self) -> Result<Manifest> {
        let path = self.path.join(MANIFEST);
        let read = || -> Result<Manifest> {
            ensure!(path.is_file());
            Ok(serde_json::from_slice(&fs::read(&path)?)?)
        };
        let mut files = match path.symlink_metadata() {
            Ok(_) => read().ok().with_context(|| {
                format!("{}: it is not a report's list of files", cannot_write(&path))
            })?,
            Err(_) => Manifest::new(),
        };
        files.retain(|(name, hash)| self.hash_of(name) == Some(*hash));
        let unlisted = files_of_unlisted_report(self.path).into_iter();
        files.extend(unlisted.filter_map(|name| self.hash_of(&name).map(|hash| (name, hash))));
        Ok(files)
    }

    /// None unless it is a plain file, with no link on the way that could lead out of the folder.
    fn hash_of(&self, name: &Path) -> Option<u64> {
        let path = self.path.join(name);
        let is_inside = name.components().all(|part| matches!(part, Component::Normal(_)))
            && path.canonicalize().ok()? == self.path.canonicalize().ok()?.join(name);
        let bytes = (is_inside && path.is_file()).then(|| fs::read(path).ok())??;
        Some(XxHash3_64::oneshot(&bytes))
    }

    fn write_manifest(&self, manifest: &Manifest) -> Result<()> {
        super::write_all(&[(&self.path.join(MANIFEST), serde_json::to_vec(manifest)?)])
    }
}
