//! `vsm info`.

use anyhow::Result;
use serde::Serialize;

use crate::{args::InfoArgs, console::print, profiling::Tracy, start};

#[derive(Serialize)]
struct Info<'a> {
    name: &'a str,
    triangles: u64,
    instances: usize,
    meshes: usize,
    lights: usize,
    /// Absent if there are no triangles.
    min: Option<[f64; 3]>,
    max: Option<[f64; 3]>,
    animations: Vec<AnimationInfo<'a>>,
}

#[derive(Serialize)]
struct AnimationInfo<'a> {
    name: &'a str,
    seconds: f64,
}

pub fn run(args: &InfoArgs) -> Result<()> {
    let settings = args.common.settings(None)?;
    let _tracy = Tracy::start_and_wait(args.common.tracy);
    let setup = start::open(&args.scene, settings)?;
    let (scene, bounds) = (&setup.scene, Some(setup.bounds).filter(|bounds| !bounds.is_empty()));
    let info = Info {
        name: &scene.name,
        triangles: scene.triangle_count(),
        instances: scene.objects.len(),
        meshes: scene.surfaces.len(),
        lights: scene.lights.len(),
        min: bounds.map(|bounds| bounds.min.into()),
        max: bounds.map(|bounds| bounds.max.into()),
        animations: scene
            .animations
            .iter()
            .map(|animation| AnimationInfo { name: &animation.name, seconds: animation.duration() })
            .collect(),
    };

    if args.json {
        print(&serde_json::to_string_pretty(&info)?);
        return Ok(());
    }
    print(&format!("scene      {}", info.name));
    print(&format!("triangles  {}", info.triangles));
    print(&format!("instances  {} of {} meshes", info.instances, info.meshes));
    print(&format!("lights     {}", info.lights));
    if let Some(bounds) = bounds {
        print(&format!("bounds     {} to {}", bounds.min.as_vec3(), bounds.max.as_vec3()));
    }
    for (index, animation) in info.animations.iter().enumerate() {
        print(&format!("animation  {index} {:?}, {:.2} s", animation.name, animation.seconds));
    }
    Ok(())
}
