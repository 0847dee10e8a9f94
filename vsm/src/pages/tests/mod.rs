//! Page-allocation tests. They run the real kernel, and check every frame against a CPU model.

mod model;
mod random;
mod rig;
mod stories;
