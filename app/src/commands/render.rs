//! `vsm render`.

use std::{io::Write, path::PathBuf};

use anyhow::{Result, ensure};
use image::{ImageBuffer, Luma, buffer::ConvertBuffer};
use serde::Serialize;
use vsm::{PageStats, ShadowMethod};
use vsm_analysis::{
    FRAME_TIME, Session, baked_file,
    methods::{Method, Source},
    motion::Player,
    record::Provenance,
};
use vsm_render::{Look, Shot, Show};

use crate::{args::RenderArgs, gui, output, profiling::Tracy, start};

#[derive(Serialize)]
struct Stats {
    pages: PageStats,
    traced_percent: f64,
    shadow_ms: Option<f64>,
    gpu_bytes: u64,
    #[serde(flatten)]
    provenance: Provenance,
}

pub fn run(args: &RenderArgs) -> Result<()> {
    let settings = args.common.settings(args.method)?;
    let named = [&args.output, &args.mask, &args.stats, &args.save_baked];
    output::check(
        named.into_iter().flatten(),
        [Some(&args.scene), args.common.config.as_ref(), settings.baked.file.as_ref()]
            .into_iter()
            .flatten(),
    )?;
    let _tracy = Tracy::start_and_wait(args.common.tracy);
    let mut session = start::session(&args.scene, settings, args.common.shaders.as_deref())?;
    let default_path = named
        .iter()
        .all(|path| path.is_none())
        .then(|| PathBuf::from(format!("{}.png", session.setup.scene.name)));

    let (provenance, mut method) = (Provenance::of(&session)?, session.method()?);
    let baked = args
        .save_baked
        .as_deref()
        .map(|path| baked_file::bake(&mut session).map(|bytes| (path, bytes)))
        .transpose()?;
    let shadow_ms = draw(args, &mut session, &mut *method)?;

    let mut files = Vec::from_iter(baked);
    if let Some(path) = args.output.as_ref().or(default_path.as_ref()) {
        gui::add_legend(&mut session, args.show);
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
            gpu_bytes: session.shadow_bytes(&*method),
            traced_percent: method.stats().traced_percent,
            provenance,
        };
        files.push((path, output::json(&stats)?));
    }
    output::write_all(&files)?;
    if let Some(path) = &default_path {
        writeln!(std::io::stdout(), "{}", std::path::absolute(path)?.display())?;
    }
    Ok(())
}

/// Draws every frame, and returns the last one's shadow time.
fn draw(
    args: &RenderArgs,
    session: &mut Session,
    method: &mut dyn ShadowMethod,
) -> Result<Option<f64>> {
    let settings = session.setup.settings.clone();
    if let Show::Maps(view) = args.show {
        ensure!(
            method.maps().is_some_and(|maps| maps.has_view(view)),
            "`{}` has no view `{}`",
            settings.method,
            args.show
        );
    }
    let mut reference = Method::from(Source::Reference).create(&session.gpu, &session.setup)?;
    let player = args.motion.map(|motion| Player::new(motion, session)).transpose()?;
    let frames = args
        .frames
        .or(args.motion.and_then(|motion| Some(motion.frames(&settings)? + 1)))
        .unwrap_or(1);
    let mut shadow_ms = None;
    for number in 0..frames {
        let shot = if let Some(player) = &player {
            player.advance(session, number)?
        } else {
            settings
                .time
                .map(|time| session.seek(time - (frames - 1 - number) as f64 * FRAME_TIME))
                .transpose()?;
            Shot { number, ..session.setup.shot()? }
        };
        let needs_truth = args.show == Show::Error && number + 1 == frames;
        let look = Look {
            show: args.show,
            second: needs_truth.then_some(&mut *reference),
            ..Look::default()
        };
        shadow_ms = session.draw_with(shot, method, look)?.shadows.map(|span| span.milliseconds());
    }
    Ok(shadow_ms)
}
