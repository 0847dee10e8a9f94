//! Timing a method under a motion.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Serialize;
use vsm::{Gpu, PageStats, REST_FRAMES, Recorder};

use crate::{
    Session,
    methods::Method,
    metrics::percentile,
    motion::{Motion, Player},
};

/// One method's cost under one motion.
#[derive(Clone, Debug, Serialize)]
pub struct Run {
    /// The method.
    pub method: Method,
    /// The motion.
    pub motion: Motion,
    /// GPU time from the finished camera depth to the finished mask.
    pub shadow_ms: Spread,
    /// The median CPU time to record that work.
    pub cpu_ms: f64,
    /// The most GPU memory that the method held.
    pub gpu_bytes: u64,
    /// The median GPU time of each stage.
    pub passes: BTreeMap<String, f64>,
    /// The median of each count.
    pub pages: PageStats,
    /// Frames in which coarser pages stood in. A time counts only if there are none.
    pub frames_with_overflow: usize,
    /// The shadow time of each frame.
    pub frame_ms: Vec<f64>,
}

/// The spread of a time over the frames.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spread {
    /// The median.
    pub median: f64,
    /// The 99th percentile.
    pub p99: f64,
}

/// How many frames to time if the user does not say.
pub fn default_frames(gpu: &Gpu) -> u64 {
    if gpu.is_software() { 12 } else { 300 }
}

/// Warms up at the session's view, then times `frames` frames of the motion.
pub fn run(session: &mut Session, method: Method, motion: Motion, frames: u64) -> Result<Run> {
    settle(session)?;
    let mut shadows = method.create(&session.gpu, &session.setup.settings)?;
    let player = Player::new(motion, session)?;
    for _ in 0..frames.div_ceil(10).min(30) {
        let shot = player.advance(session, 0)?;
        session.draw(shot, &mut *shadows)?;
    }

    let (mut timings, mut cpu_ms, mut pages, mut gpu_bytes) =
        (Vec::new(), Vec::new(), Vec::new(), 0);
    for frame in 1..=frames {
        let shot = player.advance(session, frame)?;
        let cost = session.draw(shot, &mut *shadows)?;
        timings.push(cost.shadows.context("this adapter has no GPU timers")?);
        cpu_ms.push(cost.cpu.as_secs_f64() * 1e3);
        pages.push(shadows.stats().pages);
        gpu_bytes = gpu_bytes.max(shadows.gpu_bytes());
    }
    player.rewind(session)?;

    let mut stages: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    for (frame, timing) in timings.iter().enumerate() {
        for stage in &timing.stages {
            stages.entry(stage.name.clone()).or_insert_with(|| vec![0.0; timings.len()])[frame] +=
                stage.milliseconds();
        }
    }
    let frame_ms: Vec<f64> = timings.iter().map(vsm::Timing::milliseconds).collect();
    let median_of = |count: fn(&PageStats) -> u32| percentile(pages.iter().map(count), 0.5);
    Ok(Run {
        method,
        motion,
        shadow_ms: Spread {
            median: percentile(frame_ms.iter().copied(), 0.5),
            p99: percentile(frame_ms.iter().copied(), 0.99),
        },
        cpu_ms: percentile(cpu_ms, 0.5),
        gpu_bytes,
        passes: stages.into_iter().map(|(name, times)| (name, percentile(times, 0.5))).collect(),
        pages: PageStats {
            requested: median_of(|pages| pages.requested),
            resident: median_of(|pages| pages.resident),
            rendered: median_of(|pages| pages.rendered),
            evicted: median_of(|pages| pages.evicted),
            overflow: median_of(|pages| pages.overflow),
            moving: median_of(|pages| pages.moving),
            rendered_moving_only: median_of(|pages| pages.rendered_moving_only),
        },
        frames_with_overflow: pages.iter().filter(|pages| pages.overflow > 0).count(),
        frame_ms,
    })
}

/// Lets whatever moved in an earlier run turn static again, so that runs do not affect each other.
fn settle(session: &mut Session) -> Result<()> {
    for _ in 0..=REST_FRAMES {
        let mut encoder = session.gpu.encoder();
        session.stage.world.scene.commit(&mut Recorder::new(&mut encoder, None))?;
        session.gpu.queue.submit([encoder.finish()]);
        session.gpu.wait()?;
    }
    Ok(())
}
