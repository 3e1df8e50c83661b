//! `terrafan profile`.

mod report;
pub mod stages;
mod trace;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use terrafan::export::{Output, Transaction};
use terrafan::{Camera, CameraPath, FrameStats, LodSettings, Renderer, Style};

use self::report::Report;
use super::diagnostics::{
    warn_if_no_terrain_visible, warn_if_path_underground, warn_if_underground,
};
use super::look::LookArgs;
use super::options::{Loaded, View};
use super::output::is_standard_output;
use super::progress::with_bar;
use super::{Failure, print, print_message, warn_if_coarse};

/// Longer than a tile takes to fade in.
const LONG_STEP: Duration = Duration::from_secs(1);
/// Frames that are drawn and not counted, while pipelines compile and buffers grow.
const WARM_UP_FRAMES: u32 = 3;
/// A view that is still loading after this long is timed as it is.
const LOADING_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, clap::Args)]
#[command(mut_arg("strict", |strict| strict.hide(true)), after_help = "Examples:
  terrafan profile dem.tif --size 1280x720
  terrafan profile dem.tif --path flight.json --streaming --trace trace.json")]
pub struct Args {
    /// How many frames to time
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    frames: u32,
    /// Spread the frames along this camera path, which the viewer can record
    #[arg(long, value_name = "PATH.json", conflicts_with_all = ["eye", "target"])]
    path: Option<PathBuf>,
    /// Let tiles load while the frames are timed, as they do in the viewer [default: wait for them]
    #[arg(long, requires = "path")]
    streaming: bool,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
    /// Also write every frame as a trace, to open at ui.perfetto.dev. With `-` it goes to standard
    /// output, and the table to standard error
    #[arg(long, value_name = "OUT.json")]
    trace: Option<PathBuf>,
    /// Use the CPU's clock alone, as on an adapter that has no timestamps
    #[arg(long)]
    no_timestamps: bool,
    #[command(flatten)]
    look: LookArgs,
    #[command(flatten)]
    view: View,
}

/// One frame, from its start until the device has finished it.
struct Frame {
    stats: FrameStats,
    /// Since the profile began.
    start_ms: f64,
    /// Until it was submitted, and until it was finished.
    submit_ms: f64,
    whole_ms: f64,
}

struct Stopwatch {
    renderer: Renderer,
    settings: LodSettings,
    style: Style,
    epoch: Instant,
}

impl Stopwatch {
    fn frame(&mut self, camera: &Camera, elapsed: Duration) -> terrafan::Result<Frame> {
        let now_ms = |epoch: Instant| epoch.elapsed().as_secs_f64() * 1e3;
        let start_ms = now_ms(self.epoch);
        self.renderer.stream(camera, &self.settings, &self.style, elapsed)?;
        let submit_ms = now_ms(self.epoch) - start_ms;
        let stats = self.renderer.finish()?.expect("a frame was submitted").require_tiles()?;
        Ok(Frame { stats, start_ms, submit_ms, whole_ms: now_ms(self.epoch) - start_ms })
    }

    /// The first frame from this camera that later ones would not improve on.
    fn warm_frame(&mut self, camera: &Camera) -> terrafan::Result<Frame> {
        let (start, mut before) = (Instant::now(), None);
        loop {
            let frame = self.frame(camera, LONG_STEP)?;
            if frame.stats.is_settled(before.as_ref()) || start.elapsed() > LOADING_TIMEOUT {
                return Ok(frame);
            }
            before = Some(frame.stats);
        }
    }
}

pub fn run(args: &Args) -> Result<(), Failure> {
    args.view.reject_strict("profile")?;
    let trace_uses_stdout = args.trace.as_deref().is_some_and(is_standard_output);
    if trace_uses_stdout && args.json {
        let message =
            "--json and --trace cannot both use standard output; give --trace a file name";
        return Err(Failure::Usage(message.into()));
    }
    args.view.input.check_outputs(&args.trace)?;
    args.view.input.check_kept(args.path.as_slice())?;
    let style = args.look.fixed_style(&args.view)?;
    let path = args.path.as_ref().map(CameraPath::read).transpose()?;
    let (Loaded { terrain, camera, settings, memory }, mut gpu) = args.view.load_opened(
        args.view.open_input()?,
        || args.view.work.open(),
        |gpu| Some(gpu),
    )?;
    if args.no_timestamps {
        gpu = gpu.without_timestamps();
    }
    let time_s = |frame| path.as_ref().map_or(0.0, |path| path.frame_time_s(frame, args.frames));
    let camera_at = |frame| {
        path.as_ref().map_or(camera, |path| path.place(camera, time_s(frame), terrain.placement()))
    };
    if path.is_some() {
        let cameras = Vec::from_iter((0..args.frames).map(camera_at));
        warn_if_no_terrain_visible(&terrain, &cameras)?;
        warn_if_path_underground(
            &terrain,
            &cameras,
            &Vec::from_iter((0..args.frames).map(time_s)),
        )?;
    } else {
        warn_if_underground(&terrain, &camera)?;
        warn_if_no_terrain_visible(&terrain, &[camera])?;
    }

    let renderer = Renderer::with_memory(&gpu, &terrain, args.view.work.path(), memory)?;
    let mut watch = Stopwatch { renderer, settings, style, epoch: Instant::now() };
    let frames = with_bar("Profiling", |progress| {
        // A still waits for its tiles without drawing, which is the quickest way to load them.
        watch.renderer.render(&camera_at(0), &settings, &style)?;
        for _ in 0..WARM_UP_FRAMES {
            watch.warm_frame(&camera_at(0))?;
        }
        watch.epoch = Instant::now();
        let timed = |frame| {
            progress(f64::from(frame) / f64::from(args.frames));
            match args.streaming {
                true => watch.frame(&camera_at(frame), Duration::from_secs_f64(time_s(1))),
                false => watch.warm_frame(&camera_at(frame)),
            }
        };
        (0..args.frames).map(timed).collect::<terrafan::Result<Vec<_>>>()
    })?;

    if let Some(last) = frames.last().filter(|last| !last.stats.loading) {
        warn_if_coarse(&settings, memory, &last.stats.lod);
    }
    if !gpu.has_timestamps() {
        print_message(
            "note: with no GPU timestamps, the passes are not timed apart; these are CPU timings",
        );
    }
    let trace = args.trace.as_ref().map(|path| Output::new(path, |out| trace::write(out, &frames)));
    // The trace is rolled back if the report cannot be printed.
    let mut transaction = Transaction::default();
    transaction.save(trace.transpose()?)?;
    let report = Report::new(&frames, camera.size, gpu.has_timestamps());
    let text = if args.json { report.json() } else { report.table() };
    if trace_uses_stdout {
        print_message(&text);
    } else {
        print(&text)?;
    }
    transaction.commit();
    Ok(())
}
