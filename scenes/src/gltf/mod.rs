//! Reads glTF 2.0 and GLB files.

mod accessor;
mod animation;
mod container;
mod document;
mod draco;
mod extensions;
mod material;
mod meshopt;
mod objects;
mod pointer;
mod primitive;
mod schema;
#[cfg(test)]
mod tests;
mod tree;

use anyhow::Result;

use self::document::Document;
use crate::{Scene, files::Folder};

pub(crate) fn read(bytes: &[u8], folder: &Folder) -> Result<Scene> {
    let document = Document::open(bytes, folder)?;
    let (mut scene, tree) = tree::read(&document)?;
    objects::read(&document, &tree, &mut scene)?;
    animation::read(&document, &tree, &mut scene)?;
    Ok(scene)
}
