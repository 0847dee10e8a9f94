//! Reads glTF 2.0 and GLB files.

mod accessor;
mod animation;
mod document;
mod material;
mod primitive;
mod tree;

use std::path::Path;

use anyhow::Result;

use self::document::Document;
use crate::Scene;

pub(crate) fn load(path: &Path) -> Result<Scene> {
    let bytes = std::fs::read(path)?;
    let document = Document::parse(&bytes, path.parent().unwrap_or(path))?;
    let (mut scene, tree) = tree::read(&document)?;
    scene.animations = animation::read(&document, &tree)?;
    Ok(scene)
}
