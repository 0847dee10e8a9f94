//! Linking the shaders again while the program runs, to try a change without a rebuild.

use std::{collections::BTreeMap, path::Path};

use crate::{link, programs};

/// Where the shaders were when this crate was built. It is there only beside a checkout.
pub const SOURCE_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/wesl");

/// The WGSL of each program under `folder`, by name. Fails with the compiler's message, or if a
/// program no longer fits the Rust that was built for it.
pub fn link_sources(folder: &Path) -> Result<BTreeMap<String, String>, String> {
    let mut sources = BTreeMap::new();
    // The linker colours its messages for a terminal.
    for linked in
        link::link_all(folder).map_err(|error| anstream::adapter::strip_str(&error).to_string())?
    {
        let built = programs::ALL.iter().find(|program| program.name == linked.name);
        if built.is_some_and(|built| built.interface != linked.interface()) {
            return Err(format!(
                "{}: its resources, structs, overrides or workgroup size have changed, which takes a rebuild",
                linked.name
            ));
        }
        sources.insert(linked.name, linked.source);
    }
    Ok(sources)
}
