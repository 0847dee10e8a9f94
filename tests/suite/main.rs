//! Tests that cross crates. Those that read `../shared/data` are marked ignored.

mod baselines;
mod cache;
mod cameras;
mod cutouts;
mod data;
mod engine;
mod extremes;
mod gltf;
mod host;
mod lab;
mod lamps;
mod leaks;
mod lenses;
mod lighting;
mod looking;
mod moving;
mod overflow;
mod rays;
mod scale;
mod shading;
mod soak;
mod soft;
mod still;
