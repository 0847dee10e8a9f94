//! `vsm info`.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use crate::{args::InfoArgs, output, profiling::Tracy, start};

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

    let mut out = std::io::stdout().lock();
    if args.json {
        return Ok(out.write_all(&output::json(&info)?)?);
    }
    writeln!(out, "scene      {}", info.name)?;
    writeln!(out, "triangles  {}", info.triangles)?;
    writeln!(out, "instances  {} of {} meshes", info.instances, info.meshes)?;
    writeln!(out, "lights     {}", info.lights)?;
    if let Some(bounds) = bounds {
        writeln!(out, "bounds     {} to {}", bounds.min.as_vec3(), bounds.max.as_vec3())?;
    }
    for (index, animation) in info.animations.iter().enumerate() {
        writeln!(out, "animation  {index} {:?}, {:.2} s", animation.name, animation.seconds)?;
    }
    Ok(())
}
