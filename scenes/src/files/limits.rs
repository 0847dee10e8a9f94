//! The most that a scene file may ask for. Each limit is checked before the memory is taken.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Result, anyhow, ensure};
use vsm_compute::geometry::AlphaMap;

/// The most there may be of something.
pub(crate) struct Limit {
    what: &'static str,
    pub most: u64,
}

pub(crate) const FILE_BYTES: Limit = Limit { what: "bytes in one file", most: 1 << 34 };
/// Three indices each still count in a `u32`.
pub(crate) const TRIANGLES: Limit = Limit { what: "stored triangles", most: 1 << 28 };
/// Finding a scene's bounds visits every one.
pub(crate) const INSTANCED_TRIANGLES: Limit = Limit { what: "instanced triangles", most: 1 << 35 };
pub(crate) const INSTANCES: Limit = Limit { what: "instances", most: 1 << 24 };
pub(crate) const NODE_DEPTH: Limit = Limit { what: "levels of nodes", most: 1 << 16 };
/// Cutting up a polygon that touches or crosses itself can take more than linear time.
pub(crate) const POLYGON_CORNERS: Limit = Limit { what: "corners in one face", most: 1 << 18 };
pub(crate) const TEXTURE_SIDE: Limit =
    Limit { what: "texels along a side", most: AlphaMap::MAX_SIZE as u64 };

impl Limit {
    pub fn check(&self, count: u64) -> Result<()> {
        ensure!(count <= self.most, "{count} {} are over the limit of {}", self.what, self.most);
        Ok(())
    }
}

/// The memory that some files may unfold into. It grows with their size, so that a large scene
/// loads and a small file that claims a large one does not.
pub(crate) struct Budget {
    what: &'static str,
    total: u64,
    left: AtomicU64,
}

impl Budget {
    /// What even the smallest file gets.
    const BASE: u64 = 256 << 20;

    /// For vertices, indices, instances and keys.
    pub fn for_geometry(file_bytes: u64) -> Self {
        Self::new("geometry", Self::BASE + 1024 * file_bytes)
    }

    /// For texels. They get more, since a plain image packs into next to nothing.
    pub fn for_images(file_bytes: u64) -> Self {
        Self::new("images", (Self::BASE + 8192 * file_bytes).min(16 << 30))
    }

    fn new(what: &'static str, total: u64) -> Self {
        Self { what, total, left: total.into() }
    }

    /// Takes the memory for `count` values of `T`.
    pub fn take<T>(&self, count: usize) -> Result<()> {
        let bytes = (count as u64).saturating_mul(size_of::<T>() as u64);
        let taken = self.left.try_update(Relaxed, Relaxed, |left| left.checked_sub(bytes));
        taken.map(drop).map_err(|_| {
            let (what, mebibytes) = (self.what, self.total >> 20);
            anyhow!("it claims more {what} than the limit for a file of its size, {mebibytes} MiB")
        })
    }

    /// In bytes.
    pub fn left(&self) -> u64 {
        self.left.load(Relaxed)
    }
}
