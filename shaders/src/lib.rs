//! Every shader of the virtual shadow map system, linked and validated at build time.
//!
//! The modules under `wesl/` are the one definition of constants and buffer layouts: the build
//! writes [`constants`] and [`types`] from them. They declare resources without binding numbers.
//! The build assigns those, and Rust binds by name.

#[expect(missing_docs, reason = "documented in the shaders that they come from")]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/generated.rs"));
}

#[cfg(test)]
mod back_ends;
#[cfg(feature = "reload")]
mod link;
#[cfg(feature = "reload")]
pub mod reload;

pub use generated::{constants, programs, types};

/// A linked shader module.
#[derive(Clone, Copy, Debug)]
pub struct Program {
    /// The stem of its file.
    pub name: &'static str,
    /// Plain WGSL.
    pub source: &'static str,
    /// The names of its pipeline-overridable constants.
    pub overrides: &'static [&'static str],
    /// The names of all that it declares outside functions.
    pub globals: &'static [&'static str],
    /// A hash of all that Rust relies on in it.
    pub interface: u64,
    /// Its entry points.
    pub entries: &'static [EntryPoint],
}

impl Program {
    /// The name and binding number of each resource that any of its entry points uses.
    pub fn bindings(&self) -> Vec<(&'static str, u32)> {
        let mut all: Vec<_> =
            self.entries.iter().flat_map(|entry| entry.bindings).copied().collect();
        all.sort_unstable();
        all.dedup();
        all
    }
}

/// An entry point of a [`Program`].
#[derive(Clone, Copy, Debug)]
pub struct EntryPoint {
    /// The function's name.
    pub name: &'static str,
    /// The name and binding number of each resource that it uses, all in group 0.
    pub bindings: &'static [(&'static str, u32)],
    /// How many of those are storage buffers.
    pub storage_buffers: u32,
}
