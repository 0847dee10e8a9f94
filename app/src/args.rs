//! The command line.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand};
use vsm_analysis::{
    bench::MOST_FRAMES,
    methods::Method,
    motion::Motion,
    path::PathKey,
    settings::{Layers, Settings},
};
use vsm_render::Show;
use walkdir::WalkDir;

use crate::{console, output::Inputs};

const EXAMPLES: &str = "\
Examples:
  vsm                                   open the viewer on the built-in scene
  vsm render model.glb --mask mask.png  draw a file, and save its shadow mask too
  vsm render avenue --show pages        draw a debug view
  vsm compare avenue -o report          hold the methods against ray tracing
  vsm bench avenue --methods vsm,csm    time the shadows
  vsm render fair --time 3 --set vsm.pool_pages=64

A method is SOURCE[+FILTER][+cached][+contact][+temporal], as in vsm+exact or csm+tent+cached.
  Sources: vsm, csm, baked, planar, contact, rays, reference
  Filters: hard, pcf4, tent, pcss, smrt, exact";

/// Virtual shadow maps: view, render and measure them.
#[derive(Parser)]
#[command(name = "vsm", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub view: ViewArgs,
}

impl Cli {
    /// None if only the help or the version was asked for. Like every other error, a mistake on
    /// the command line gets one line.
    pub fn parse_or_exit() -> Option<Self> {
        let error = match Self::try_parse() {
            Ok(cli) => return Some(cli),
            Err(error) => error,
        };
        if !error.use_stderr() {
            console::print_with(|| error.print());
            return None;
        }
        let text = error.to_string();
        let cause =
            text.split("\n\nUsage").next().and_then(|text| text.split("\n\nFor more").next());
        console::report("error", cause.unwrap_or_default().trim_start_matches("error: "));
        std::process::exit(error.exit_code())
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Open the viewer (the default)
    #[command(
        after_help = "Examples:\n  vsm view model.glb --method vsm+exact\n  vsm view city --set city.size=100000"
    )]
    View(ViewArgs),
    /// Draw a picture, with no window
    #[command(
        after_help = "Examples:\n  vsm render model.obj -o picture.png --mask mask.png\n  vsm render fair --time 3 --sun -1,2,1 --size 1920x1080"
    )]
    Render(RenderArgs),
    /// Hold shadow methods against ray tracing, and write a report
    #[command(
        after_help = "Examples:\n  vsm compare avenue -o report\n  vsm compare model.glb -o report --methods vsm,csm+tent --sun-angle 0"
    )]
    Compare(CompareArgs),
    /// Time shadow methods under camera motions
    #[command(
        after_help = "Examples:\n  vsm bench avenue --methods vsm,csm+cached,csm\n  vsm bench city --motion fly,sun --sun-angle 0 --json times.json"
    )]
    Bench(BenchArgs),
    /// Describe a scene
    #[command(after_help = "Examples:\n  vsm info model.glb\n  vsm info fair --time 2 --json")]
    Info(InfoArgs),
    /// Print a shell's completions
    #[command(
        after_help = "Example:\n  vsm completions bash > ~/.local/share/bash-completion/completions/vsm"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct ViewArgs {
    /// A .gltf, .glb or .obj file, or a built-in scene: avenue, fair, lamps, forest, city
    #[arg(default_value = vsm_scenes::DEFAULT_SCENE)]
    pub scene: PathBuf,
    /// The shadow method
    #[arg(long, value_name = "M")]
    pub method: Option<Method>,
    /// Close the window after this many frames
    #[arg(long, value_name = "N", value_parser = frame_count)]
    pub frames: Option<u64>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct RenderArgs {
    /// A .gltf, .glb or .obj file, or a built-in scene: avenue, fair, lamps, forest, city
    pub scene: PathBuf,
    /// The picture, as .png, .jpg or .exr [default, if no output is named: a free name after the scene's]
    #[arg(short, long, value_name = "IMAGE.png")]
    pub output: Option<PathBuf>,
    /// The light's visibility, as .png (16-bit grey), .jpg or .exr
    #[arg(long, value_name = "MASK.png")]
    pub mask: Option<PathBuf>,
    /// The last frame's counters
    #[arg(long, value_name = "FILE.json")]
    pub stats: Option<PathBuf>,
    /// The shadow method
    #[arg(long, value_name = "M")]
    pub method: Option<Method>,
    /// Draw this many frames 1/60 s apart, the last at --time [default: 1, or all of a path]
    #[arg(long, value_name = "N", value_parser = frame_count)]
    pub frames: Option<u64>,
    /// Draw the frames along a motion, which starts at --time: fly, movers, sun, cuts or path
    #[arg(long)]
    pub motion: Option<Motion>,
    /// A debug view in place of the picture: mask, error, level, pages, cache, table, pool,
    /// density, overdraw, cascades or traced
    #[arg(long, value_name = "VIEW", default_value_t, hide_default_value = true)]
    pub show: Show,
    /// Also bake the static casters, and save the map for the setting baked.file
    #[arg(long, value_name = "MAP.png")]
    pub save_baked: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct CompareArgs {
    /// A .gltf, .glb or .obj file, or a built-in scene: avenue, fair, lamps, forest, city
    #[arg(required_unless_present = "experiment")]
    pub scene: Option<PathBuf>,
    /// The folder for report.html, results.json, and the tables, plots and pictures
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// The methods to compare [default: one of each kind]
    #[arg(long, value_name = "M,M,...", value_delimiter = ',')]
    pub methods: Vec<Method>,
    /// A file that crosses scenes, views and methods
    #[arg(long, value_name = "FILE.toml")]
    pub experiment: Option<PathBuf>,
    /// What time and flicker are measured under: still, fly, movers, sun, cuts or path
    /// [default: path if the settings have one, else still]
    #[arg(long)]
    pub motion: Option<Motion>,
    /// Frames of the motion [default: all of a path, else 300, or 12 on a software driver]
    #[arg(long, value_name = "N", value_parser = frame_count)]
    pub frames: Option<u64>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct BenchArgs {
    /// A .gltf, .glb or .obj file, or a built-in scene: avenue, fair, lamps, forest, city
    pub scene: PathBuf,
    /// The methods to time
    #[arg(long, value_name = "M,M,...", value_delimiter = ',')]
    pub methods: Vec<Method>,
    /// Any of still, fly, movers, sun, cuts and path [default: all that apply]
    #[arg(long, value_name = "MOTION,...", value_delimiter = ',')]
    pub motion: Vec<Motion>,
    /// Also write every figure to this file
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Frames to time in each run [default: all of a path, else 300, or 12 on a software driver]
    #[arg(long, value_name = "N", value_parser = frame_count)]
    pub frames: Option<u64>,
    /// Leave out the second pass that times each stage
    #[arg(long)]
    pub no_stages: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct InfoArgs {
    /// A .gltf, .glb or .obj file, or a built-in scene: avenue, fair, lamps, forest, city
    pub scene: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub common: Common,
}

/// Flags win over `--set`, which wins over `--config`.
#[derive(Args)]
#[command(next_help_heading = "View and settings")]
pub struct Common {
    /// The image's size [default: 1280x720]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<[u32; 2]>,
    /// Where the camera stands; Y is up [default: the scene's camera, else all in view]
    #[arg(long, value_name = "x,y,z", value_parser = vector, allow_hyphen_values = true)]
    eye: Option<[f64; 3]>,
    /// What the camera looks at
    #[arg(long, value_name = "x,y,z", value_parser = vector, allow_hyphen_values = true)]
    target: Option<[f64; 3]>,
    /// The vertical field of view
    #[arg(long, value_name = "DEG", allow_negative_numbers = true)]
    fov: Option<f64>,
    /// The direction toward the sun
    #[arg(long, value_name = "x,y,z", value_parser = vector, allow_hyphen_values = true)]
    sun: Option<[f64; 3]>,
    /// The sun's angular diameter; 0 is hard [default: 0.53]
    #[arg(long, value_name = "DEG", allow_negative_numbers = true)]
    sun_angle: Option<f64>,
    /// The radius of the source of point and spot lights; 0 is hard [default: 0]
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    light_radius: Option<f64>,
    /// The light that masks and debug views are of, from 0; the sun is first
    #[arg(long, value_name = "N")]
    mask_light: Option<usize>,
    /// The time in the scene's animation [default: at rest]
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    time: Option<f64>,
    /// A file of settings
    #[arg(long, value_name = "FILE.toml")]
    pub config: Option<PathBuf>,
    /// One setting, as in vsm.pool_pages=512; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Link the shaders from this copy of shaders/wesl, with no rebuild
    #[arg(long, value_name = "DIR")]
    pub shaders: Option<PathBuf>,
    /// Start the Tracy client
    #[arg(help = format!("Listen on localhost for Tracy {}; with no window, wait for it", crate::profiling::TRACY_VERSION), long)]
    pub tracy: bool,
}

impl Common {
    /// The settings of `--config`.
    pub fn base(&self) -> Result<Layers> {
        Ok(self.config.as_deref().map(Layers::from_file).transpose()?.unwrap_or_default())
    }

    /// Those of `--set` and of the flags.
    pub fn overrides(&self) -> Result<Layers> {
        fn flag(
            layers: &mut Layers,
            key: &str,
            value: Option<impl serde::Serialize>,
        ) -> Result<()> {
            value.map_or(Ok(()), |value| layers.set(key, value))
        }
        let mut layers = Layers::default();
        self.set.iter().try_for_each(|assignment| layers.assign(assignment))?;
        flag(&mut layers, "size", self.size)?;
        flag(&mut layers, "light_radius", self.light_radius)?;
        flag(&mut layers, "mask_light", self.mask_light)?;
        flag(&mut layers, "time", self.time)?;
        flag(&mut layers, "camera.eye", self.eye)?;
        flag(&mut layers, "camera.target", self.target)?;
        flag(&mut layers, "camera.fov", self.fov)?;
        flag(&mut layers, "sun.direction", self.sun)?;
        flag(&mut layers, "sun.angle", self.sun_angle)?;
        Ok(layers)
    }

    /// The files that these flags name.
    pub fn inputs(&self) -> Inputs {
        let mut inputs = Inputs::default();
        inputs.add(&self.config);
        let shaders =
            self.shaders.iter().flat_map(WalkDir::new).flatten().map(|entry| entry.into_path());
        inputs.add(
            shaders.filter(|path| path.extension().is_some_and(|extension| extension == "wesl")),
        );
        inputs
    }

    /// For a run that only follows the path. A setting that the path overrides in every frame takes
    /// the value of its first key, so that no value is recorded that was not used.
    pub fn yield_to_path(&self, settings: &mut Settings) -> Result<()> {
        fn replace<T: PartialEq>(value: &mut Option<T>, in_path: Option<T>) -> bool {
            value.is_some() && in_path.is_some() && std::mem::replace(value, in_path) != *value
        }
        let (given, keys) = (self.overrides()?, &settings.path);
        let Some(first) = keys.first() else { return Ok(()) };
        let in_all = |has: fn(&PathKey) -> bool| keys.iter().all(has);
        let fov = first.fov.filter(|_| in_all(|key| key.fov.is_some()));
        let sun = first.sun.filter(|_| in_all(|key| key.sun.is_some()));
        let time = first.time.filter(|_| in_all(|key| key.time.is_some()));
        let camera = &mut settings.camera;
        for (name, has_changed) in [
            ("camera.eye", replace(&mut camera.eye, Some(first.eye))),
            ("camera.target", replace(&mut camera.target, Some(first.target))),
            ("camera.fov", replace(&mut camera.fov, fov)),
            ("sun.direction", replace(&mut settings.sun.direction, sun)),
            ("time", replace(&mut settings.time, time)),
        ] {
            if has_changed && given.has(name) {
                console::report(
                    "warning",
                    &format!("the path sets `{name}` in every frame, so its flag is not used"),
                );
            }
        }
        Ok(())
    }

    pub fn settings(&self, method: Option<Method>) -> Result<Settings> {
        let mut base = self.base()?;
        // The flag wins over a file's orthographic view.
        if self.fov.is_some() {
            base.unset("camera.ortho_height");
        }
        let settings = base.under(&self.overrides()?).finish()?;
        Ok(Settings { method: method.unwrap_or(settings.method), ..settings })
    }
}

fn numbers<T: std::str::FromStr, const N: usize>(
    text: &str,
    separators: &[char],
) -> Option<[T; N]> {
    let numbers: Option<Vec<T>> =
        text.split(separators).map(|part| part.trim().parse().ok()).collect();
    numbers?.try_into().ok()
}

fn size(text: &str) -> Result<[u32; 2]> {
    numbers(text, &['x', 'X', '×']).context("expected a width and a height, as in 1280x720")
}

fn vector(text: &str) -> Result<[f64; 3]> {
    numbers(text, &[',']).context("expected three numbers, as in 1,2.5,-3")
}

fn frame_count(text: &str) -> Result<u64> {
    let count = text.parse().ok().filter(|count| (1..=MOST_FRAMES).contains(count));
    count.with_context(|| format!("expected a whole number from 1 to {MOST_FRAMES}"))
}
