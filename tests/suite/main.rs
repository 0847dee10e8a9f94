//! Tests that cross crates. Those that read `../shared/data` are marked ignored.

mod baselines;
mod cache;
mod data;
mod engine;
mod gltf;
mod host;
mod lab;
mod lamps;
mod looking;
mod moving;
mod rays;
mod scale;
mod soak;
mod soft;
mod still;
