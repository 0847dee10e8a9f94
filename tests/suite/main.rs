//! Tests that cross crates. Those that read `../shared/data` are marked ignored.

mod baselines;
mod cache;
mod data;
mod gltf;
mod lab;
mod lamps;
mod looking;
mod moving;
mod rays;
mod soak;
mod soft;
mod still;
