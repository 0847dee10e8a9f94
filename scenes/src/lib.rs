//! Scenes on the CPU: glTF and OBJ files, generated scenes, and their animation.

mod animation;
mod builder;
mod builtin;
mod files;
mod gltf;
mod light;
mod obj;
mod playback;
mod scene;
mod shape;
mod subject;
mod surface;

use std::path::Path;

use anyhow::{Context, Result, bail};

pub use animation::{Animation, CameraProperty, Channel, Interpolation, LightProperty, Property};
pub use builtin::{BUILTIN_SCENES, CitySettings, DEFAULT_SCENE};
pub use light::{Light, LightKind};
pub use playback::Playback;
pub use scene::{Node, Object, Projection, Scene, Skin, Transform, Viewpoint};
pub use shape::Shape;
pub use surface::{Deformer, Material, Surface, Texture, Vertices};

/// Opens a scene file, or makes the built-in scene of that name. A file of the name wins.
pub fn open(source: &Path) -> Result<Scene> {
    open_with(source, CitySettings::default())
}

/// The same, with a size for the built-in city.
pub fn open_with(source: &Path, city: CitySettings) -> Result<Scene> {
    let _zone = vsm_compute::gpu::tracy::zone("load");
    let builtin = BUILTIN_SCENES.iter().find(|(name, _)| source == Path::new(name));
    if let Some((name, make)) = builtin.filter(|_| !source.is_file()) {
        return Ok(Scene { name: (*name).to_owned(), ..make(city) });
    }
    let scene = open_file(source).with_context(|| source.display().to_string())?;
    let name = source.file_stem().unwrap_or_default().display().to_string();
    Ok(Scene { name, ..scene })
}

fn open_file(path: &Path) -> Result<Scene> {
    let extension = path.extension().map(|extension| extension.to_ascii_lowercase());
    match extension.as_ref().map(|extension| extension.to_str()) {
        Some(Some("gltf" | "glb")) => files::load(path, gltf::read),
        Some(Some("obj")) => files::load(path, obj::read),
        None if !path.exists() => {
            let names: Vec<_> = BUILTIN_SCENES.iter().map(|(name, _)| *name).collect();
            bail!("no such file or built-in scene (those are: {})", names.join(", "))
        }
        _ => bail!("unsupported file type: a scene is a .gltf, .glb or .obj file"),
    }
}
