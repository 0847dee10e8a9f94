//! `vsm render`.

use std::path::Path;

use anyhow::{Result, ensure};
use image::buffer::ConvertBuffer;
use serde::Serialize;
use vsm::{PageStats, ShadowMethod};
use vsm_analysis::{
    FRAME_TIME, Session, baked_file,
    image_file::Format,
    methods::{Method, Source},
    motion::{Motion, Player},
    record::Provenance,
};
use vsm_render::{Look, Shot, Show};

use crate::{args::RenderArgs, console, gui, output, profiling::Tracy, start};

#[derive(Serialize)]
struct Stats {
    pages: PageStats,
    traced_percent: f64,
    shadow_ms: Option<f64>,
    gpu_bytes: u64,
    motion: Option<Motion>,
    frames: u64,
    #[serde(flatten)]
    provenance: Provenance,
}

pub fn run(args: &RenderArgs) -> Result<()> {
    let mut settings = args.common.settings(args.method)?;
    if args.motion == Some(Motion::Path) {
        args.common.yield_to_path(&mut settings)?;
    }
    let path_frames = args.motion.and_then(|motion| Some(motion.frames(&settings)? + 1));
    let frames = args.frames.or(path_frames).unwrap_or(1);
    let named = [&args.output, &args.mask, &args.stats, &args.save_baked];
    let named: Vec<&Path> = named.into_iter().filter_map(Option::as_deref).collect();
    let mut inputs = args.common.inputs();
    inputs.add(&settings.baked.file);
    output::check(&named, &inputs)?;
    let format = |path: Option<&Path>| path.map_or(Ok(Format::Png), output::image_format);
    let (picture_format, mask_format) =
        (format(args.output.as_deref())?, format(args.mask.as_deref())?);
    ensure!(
        matches!(format(args.save_baked.as_deref()), Ok(Format::Png)),
        "--save-baked writes a PNG, so its name must end in .png"
    );

    let _tracy = Tracy::start_and_wait(args.common.tracy);
    let mut session = start::session(&args.scene, settings, args.common.shaders.as_deref())?;
    inputs.add(&session.setup.scene.files);
    output::check(&named, &inputs)?;
    let (provenance, mut method) =
        (Provenance::of(&session, args.motion.as_slice())?, session.method()?);
    let baked = args
        .save_baked
        .as_deref()
        .map(|path| baked_file::bake(&mut session).map(|bytes| (path, bytes)))
        .transpose()?;
    let shadow_ms = draw(args, frames, &mut session, &mut *method)?;

    let mut picture = || {
        gui::add_legend(&mut session, args.show);
        picture_format.picture(&session.renderer.read_picture()?.convert())
    };
    if named.is_empty() {
        let stem = &provenance.scene;
        let names = [format!("{stem}.png").into()].into_iter().chain(output::numbered(stem, "png"));
        console::print(&output::write_new(names, &inputs, &picture()?)?.display().to_string());
    }
    let mut files = Vec::from_iter(baked);
    if let Some(path) = &args.output {
        files.push((path, picture()?));
    }
    if let Some(path) = &args.mask {
        files.push((path, mask_format.mask(&session.renderer.read_mask()?)?));
    }
    if let Some(path) = &args.stats {
        let stats = Stats {
            pages: method.stats().pages,
            shadow_ms,
            gpu_bytes: session.shadow_bytes(&*method),
            traced_percent: method.stats().traced_percent,
            motion: args.motion,
            frames,
            provenance,
        };
        files.push((path, output::json(&stats)?));
    }
    output::write_all(&files)
}

/// Draws every frame, and returns the last one's shadow time.
fn draw(
    args: &RenderArgs,
    frames: u64,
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
