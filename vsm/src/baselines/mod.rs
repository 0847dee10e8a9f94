//! The methods that virtual shadow maps are measured against.

mod baked;
mod cascades;
mod classic;
mod planar;
mod settings;

pub use baked::BakedMap;
pub use cascades::CascadedShadowMap;
pub use planar::{PlanarSettings, PlanarShadows};
pub use settings::{BakedSettings, CascadeCache, CsmSettings};
