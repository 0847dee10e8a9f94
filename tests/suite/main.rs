//! Tests that cross crates. Those that read `../shared/data` are marked ignored.

mod cache;
mod data;
mod gltf;
mod lab;
mod moving;
mod soak;
mod still;
