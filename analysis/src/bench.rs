//! Timing a method under a motion.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use serde::Serialize;
use vsm::{PageStats, REST_FRAMES, Recorder, ShadowMethod, Stats, Timing};
use vsm_compute::gpu::tracy;
use vsm_render::{Look, Shot};

use crate::{
    Session,
    methods::Method,
    metrics::{mean, percentile},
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
    /// The median percentage of the pixels that were left to rays.
    pub traced_percent: f64,
    /// Frames in which coarser pages stood in. A time counts only if there are none.
    pub frames_with_overflow: usize,
    /// The shadow time of each frame.
    pub frame_ms: Vec<f64>,
}

/// The spread of a time over the frames.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spread {
    /// The mean, which unlike the median counts the frames in which a cache is redrawn.
    pub mean: f64,
    /// The median.
    pub median: f64,
    /// The 99th percentile.
    pub p99: f64,
}

/// The most frames of one run: nearly two days of a motion.
pub const MOST_FRAMES: u64 = 10_000_000;

/// How many frames to time if the user does not say.
pub fn default_frames(session: &Session, motion: Motion) -> u64 {
    motion.frames(&session.setup.settings).unwrap_or(if session.gpu.is_software() {
        12
    } else {
        300
    })
}

/// The frames that a method averaged over frames gets before it is measured.
pub const TEMPORAL_WARM_UP: u64 = 32;

/// How long a GPU is kept busy for its clock to rise again.
const SPIN_UP: Duration = Duration::from_millis(300);

/// What one pass through a motion measured, frame by frame.
#[derive(Default)]
struct Lap {
    timings: Vec<Timing>,
    cpu_ms: Vec<f64>,
    stats: Vec<Stats>,
    gpu_bytes: u64,
}

/// Called with 0 after the warm-up, and then with the number of each frame once it is drawn.
pub type Observer<'a> = &'a mut dyn FnMut(u64, &Session) -> Result<()>;

fn warm_up_frames(method: Method, frames: u64) -> u64 {
    if method.temporal { TEMPORAL_WARM_UP } else { frames.div_ceil(10).min(30) }
}

/// Makes a method, and draws a motion's frame 0 with it as often as a run of `frames` starts with.
pub(crate) fn warmed_up(
    session: &mut Session,
    method: Method,
    player: &Player,
    frames: u64,
) -> Result<Box<dyn ShadowMethod>> {
    let mut shadows = method.create(&session.gpu, &session.setup)?;
    player.advance(session, 0)?;
    settle(session)?;
    for number in 0..warm_up_frames(method, frames) {
        let shot = Shot { number, ..player.advance(session, 0)? };
        session.draw(shot, &mut *shadows)?;
    }
    Ok(shadows)
}

fn lap(
    session: &mut Session,
    method: Method,
    motion: Motion,
    frames: u64,
    skips_stage_timers: bool,
    observe: Observer,
) -> Result<Lap> {
    let player = Player::new(motion, session)?;
    let lap = play(session, method, &player, frames, skips_stage_timers, observe);
    // Even after a failure, since the next run starts from the same view.
    let rewound = player.rewind(session);
    lap.and_then(|lap| rewound.map(|()| lap))
}

fn play(
    session: &mut Session,
    method: Method,
    player: &Player,
    frames: u64,
    skips_stage_timers: bool,
    observe: Observer,
) -> Result<Lap> {
    let mut shadows = warmed_up(session, method, player, frames)?;
    observe(0, session)?;

    let mut lap = Lap::default();
    for frame in 1..=frames {
        let shot = player.advance(session, frame).with_context(|| format!("frame {frame}"))?;
        let shot = Shot { number: warm_up_frames(method, frames) + frame, ..shot };
        // The camera pass leaves a GPU's caches as a real frame would. A software driver only waits for it.
        let look = Look {
            always_redraws: !session.gpu.is_software(),
            skips_stage_timers,
            ..Look::default()
        };
        let cost = session.draw_with(shot, &mut *shadows, look)?;
        lap.timings.push(cost.shadows.context("this adapter has no GPU timers")?);
        lap.cpu_ms.push(cost.cpu.as_secs_f64() * 1e3);
        lap.stats.push(shadows.stats());
        lap.gpu_bytes = lap.gpu_bytes.max(session.shadow_bytes(&*shadows));
        observe(frame, session)?;
    }
    Ok(lap)
}

/// Warms up at the session's view, then times `frames` frames of the motion.
///
/// On a GPU the stages' timers add to the whole, so that is timed without them, and the stages in a
/// second pass through the motion if `wants_stages`. Under Tracy, which shows them, there is one pass.
pub fn run(
    session: &mut Session,
    method: Method,
    motion: Motion,
    frames: u64,
    wants_stages: bool,
) -> Result<Run> {
    let times_apart = times_apart(session);
    let whole = lap(session, method, motion, frames, times_apart, &mut |_, _| Ok(()))?;
    let staged = (times_apart && wants_stages)
        .then(|| lap(session, method, motion, frames, false, &mut |_, _| Ok(())));
    Ok(summary(method, motion, &whole, staged.transpose()?.as_ref()))
}

/// The same, with no stages, and with a look at each frame.
///
/// A GPU that waits for the observer lowers its clock. So it is observed in one pass, kept busy for a
/// while, and timed in another.
pub fn run_observed(
    session: &mut Session,
    method: Method,
    motion: Motion,
    frames: u64,
    observe: Observer,
) -> Result<Run> {
    let observed = lap(session, method, motion, frames, false, observe)?;
    if !times_apart(session) {
        return Ok(summary(method, motion, &observed, None));
    }
    let (start, mut shadows) = (Instant::now(), method.create(&session.gpu, &session.setup)?);
    while start.elapsed() < SPIN_UP {
        let look = Look { always_redraws: true, ..Look::default() };
        session.draw_with(session.setup.shot()?, &mut *shadows, look)?;
    }
    drop(shadows);
    run(session, method, motion, frames, false)
}

fn times_apart(session: &Session) -> bool {
    !session.gpu.is_software() && !tracy::is_running()
}

fn summary(method: Method, motion: Motion, whole: &Lap, staged: Option<&Lap>) -> Run {
    let Lap { timings, cpu_ms, stats, gpu_bytes } = whole;
    let pages: Vec<_> = stats.iter().map(|stats| stats.pages).collect();
    let mut stages: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    for (frame, timing) in staged.unwrap_or(whole).timings.iter().enumerate() {
        for (name, ms) in timing.stage_milliseconds() {
            stages.entry(name).or_insert_with(|| vec![0.0; timings.len()])[frame] = ms;
        }
    }
    let frame_ms: Vec<f64> = timings.iter().map(Timing::milliseconds).collect();
    let median_of = |count: fn(&PageStats) -> u32| percentile(pages.iter().map(count), 0.5);
    Run {
        method,
        motion,
        shadow_ms: Spread {
            mean: mean(&frame_ms).unwrap_or_default(),
            median: percentile(frame_ms.iter().copied(), 0.5),
            p99: percentile(frame_ms.iter().copied(), 0.99),
        },
        cpu_ms: percentile(cpu_ms.iter().copied(), 0.5),
        gpu_bytes: *gpu_bytes,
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
        traced_percent: percentile(stats.iter().map(|stats| stats.traced_percent), 0.5),
        frames_with_overflow: pages.iter().filter(|pages| pages.overflow > 0).count(),
        frame_ms,
    }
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
