//! What a commit tells the caches.

/// A state of a scene, as one commit left it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision {
    scene: u64,
    commit: u64,
}

/// What one commit changed, for caches to act on.
#[derive(Debug)]
pub struct Changes {
    /// The state after the commit.
    pub revision: Revision,
    /// The number of boxes in the `changes` buffer: where casters were, are, and are moving.
    pub boxes: u32,
    /// The last commit that changed anything, and the last such commit before this one.
    last_change: u64,
    earlier_change: u64,
    last_static_change: u64,
}

impl Changes {
    pub(super) fn new(scene: u64) -> Self {
        Self {
            revision: Revision { scene, commit: 0 },
            boxes: 0,
            last_change: 0,
            earlier_change: 0,
            last_static_change: 0,
        }
    }

    /// Whether the boxes tell all that has changed since `seen`.
    pub fn are_all_since(&self, seen: Revision) -> bool {
        seen.scene == self.revision.scene && self.earlier_change <= seen.commit
    }

    /// Whether the scene is still as it was at `seen`.
    pub fn are_none_since(&self, seen: Revision) -> bool {
        seen.scene == self.revision.scene && self.last_change <= seen.commit
    }

    /// Whether the static casters are still as they were at `seen`.
    pub fn are_none_static_since(&self, seen: Revision) -> bool {
        seen.scene == self.revision.scene && self.last_static_change <= seen.commit
    }

    pub(super) fn commit(&self) -> u64 {
        self.revision.commit
    }

    pub(super) fn begin_commit(&mut self) {
        self.revision.commit += 1;
        self.earlier_change = self.last_change;
    }

    pub(super) fn note_change(&mut self) {
        self.last_change = self.revision.commit;
    }

    pub(super) fn note_static_change(&mut self) {
        self.last_static_change = self.revision.commit;
    }

    /// The boxes leave something out, so every cache must start afresh.
    pub(super) fn note_untold_change(&mut self) {
        self.earlier_change = self.revision.commit;
    }
}
