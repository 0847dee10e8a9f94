//! `vsm render`.

use std::{io::Write, path::PathBuf};

use anyhow::Result;
use image::{ImageBuffer, Luma, buffer::ConvertBuffer};
use serde::Serialize;
use vsm::PageStats;
use vsm_analysis::{FRAME_TIME, Session, record::Provenance};
use vsm_render::Shot;

use crate::{
    args::{self, RenderArgs},
    device, output,
    profiling::Tracy,
};

#[derive(Serialize)]
struct Stats {
    pages: PageStats,
    shadow_ms: Option<f64>,
    gpu_bytes: u64,
    #[serde(flatten)]
    provenance: Provenance,
}

pub fn run(args: &RenderArgs) -> Result<()> {
    let settings = args.common.settings(args.method)?;
    let named = [&args.output, &args.mask, &args.stats];
    output::check(named.into_iter().flatten(), &[&args.scene])?;
    let _tracy = Tracy::start_and_wait(args.common.tracy);
    let setup = args::open(&args.scene, settings)?;
    let default_path = named
        .iter()
        .all(|path| path.is_none())
        .then(|| PathBuf::from(format!("{}.png", setup.scene.name)));

    let mut session = Session::new(&device::headless()?, setup)?;
    let mut method = session.method()?;
    let mut shadow_ms = None;
    for number in 0..args.frames {
        if let Some(time) = session.setup.settings.time {
            session.seek(time - (args.frames - 1 - number) as f64 * FRAME_TIME)?;
        }
        let shot = Shot { number, ..session.setup.shot()? };
        shadow_ms = session.draw(shot, &mut *method)?.shadows.map(|span| span.milliseconds());
    }

    let mut files = Vec::new();
    if let Some(path) = args.output.as_ref().or(default_path.as_ref()) {
        let picture: image::RgbImage = session.renderer.read_picture()?.convert();
        files.push((path.as_path(), output::png(picture)?));
    }
    if let Some(path) = &args.mask {
        let mask: ImageBuffer<Luma<u16>, _> = session.renderer.read_mask()?.convert();
        files.push((path, output::png(mask)?));
    }
    if let Some(path) = &args.stats {
        let stats = Stats {
            pages: method.stats().pages,
            shadow_ms,
            gpu_bytes: method.gpu_bytes(),
            provenance: Provenance::of(&session)?,
        };
        files.push((path, output::json(&stats)?));
    }
    output::write_all(&files)?;
    if let Some(path) = &default_path {
        writeln!(std::io::stdout(), "{}", std::path::absolute(path)?.display())?;
    }
    Ok(())
}
