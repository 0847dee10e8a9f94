//! The files that a run reads.

use std::path::Path;

use hashbrown::HashSet;

use super::target::Identity;

/// Files that no output may replace, under any of their names.
#[derive(Default)]
pub struct Inputs(HashSet<Identity>);

impl Inputs {
    /// A file need not exist: an output in the place of a model's missing texture would become that.
    pub fn add(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        self.0.extend(paths.into_iter().filter_map(|path| Identity::of(path.as_ref()).ok()));
    }

    pub fn contains(&self, path: &Path) -> bool {
        Identity::of(path).is_ok_and(|identity| self.0.contains(&identity))
    }
}
