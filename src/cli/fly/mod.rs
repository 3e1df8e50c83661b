//! `terrafan fly`.

mod ffmpeg;
mod frame_marker;
mod frame_sequence;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, ScopedJoinHandle};

use signal_hook::consts::{SIGINT, SIGTERM};
use terrafan::export::Sidecar;
use terrafan::{Camera, CameraPath, FrameStats, Image, Progress, Renderer, Terrain};

use self::frame_sequence::{
    FrameSequenceWriter, MAX_FRAME_COUNT, list_frames_with_sidecars, list_own_frames,
};
use super::diagnostics::{is_underground, warn_if_no_terrain_visible, warn_if_path_underground};
use super::look::LookArgs;
use super::options::{Loaded, View};
use super::output::reject_standard_output;
use super::progress::with_bar;
use super::values::positive;
use super::{Failure, print_message, warn_if_blurred, warn_if_coarse};

/// Extensions with which `-o` names a file, and so not a directory.
const FILE_EXTENSIONS: [&str; 8] = ["png", "jpg", "gif", "mp4", "mov", "mkv", "webm", "avi"];
/// The maximum pixel count of the frames queued for writing, unless one has more: eight 4K frames.
const MAX_QUEUED_PIXELS: usize = 1 << 26;

#[derive(Debug, clap::Args)]
#[command(
    after_help = r#"With no --path, the camera circles its target once in 12 seconds, from its eye, and climbs over
any land in its way. A path is [{"time": seconds, "eye": [x, y, z], "target": [x, y, z]}, ...].

The frames appear once all are drawn, and replace those of an earlier `fly`. Any other file with
a frame's name is an error. Files with other names stay.

Examples:
  terrafan fly dem.tif -o frames
  terrafan fly dem.tif -o frames --frames 90 --size 1280x720 --target 602000,5025000,3000 --eye 600000,5015000,4000
  terrafan fly dem.tif -o frames --path flight.json --fps 60
  ffmpeg -framerate 30 -i frames/frame_%06d.png -pix_fmt yuv420p film.mp4"#
)]
pub struct Args {
    /// The directory for frame_000000.png and the rest. It is created if it is missing
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// Follow this camera path, which the viewer can record [default: an orbit]
    #[arg(long, value_name = "PATH.json", conflicts_with_all = ["eye", "target"])]
    path: Option<PathBuf>,
    /// Spread this many frames over the whole flight, however long it is [default: as --fps gives]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_FRAME_COUNT)))]
    frames: Option<u32>,
    /// Frames for each second of the film
    #[arg(long, value_name = "RATE", default_value_t = 30.0, value_parser = rate)]
    fps: f64,
    #[command(flatten)]
    look: LookArgs,
    #[command(flatten)]
    view: View,
}

fn rate(text: &str) -> Result<f64, String> {
    Some(positive(text)?)
        .filter(|fps| (1e-3..=1e6).contains(fps))
        .ok_or("it must be 0.001 to 1000000".into())
}

impl Args {
    /// Each frame's seconds from the start of the path.
    fn times_s(&self, path: &CameraPath) -> Result<Vec<f64>, Failure> {
        let steps = (path.duration_s() * self.fps + 1e-6).floor();
        if self.frames.is_none() && steps >= f64::from(MAX_FRAME_COUNT) {
            return Err(Failure::Usage(format!(
                "{} seconds at --fps {} are over {MAX_FRAME_COUNT} frames; give --frames or a lower rate",
                path.duration_s(),
                self.fps
            )));
        }
        let evenly = |frames| (0..frames).map(|frame| path.frame_time_s(frame, frames)).collect();
        Ok(match (self.frames, &self.path) {
            (Some(frames), _) => evenly(frames),
            (None, None) => evenly((steps as u32).max(1)),
            (None, Some(_)) => (0..=steps as u32).map(|i| f64::from(i) / self.fps).collect(),
        })
    }

    /// Rejects an invalid camera before any frame is drawn, and warns about the valid ones.
    fn check_cameras(
        &self,
        terrain: &Terrain,
        cameras: &[Camera],
        times_s: &[f64],
    ) -> Result<(), Failure> {
        for (camera, time_s) in cameras.iter().zip(times_s) {
            camera.projection(terrain.placement()).map_err(|error| match &self.path {
                Some(path) => Failure::Failed(format!(
                    "cannot follow {} at {time_s:.2} s from its start: {error}",
                    path.display()
                )),
                None => error.into(),
            })?;
        }
        warn_if_path_underground(terrain, cameras, times_s)?;
        Ok(warn_if_no_terrain_visible(terrain, cameras)?)
    }
}

/// Draws each frame while other threads write those before it.
fn draw_frames(
    writer: &FrameSequenceWriter,
    cameras: &[Camera],
    mut draw_frame: impl FnMut(&Camera) -> Result<Image<[u8; 4]>, Failure>,
    progress: Progress,
) -> Result<(), Failure> {
    let core_count = thread::available_parallelism().map_or(1, usize::from);
    let join = |thread: ScopedJoinHandle<_>| {
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    };
    thread::scope(|scope| {
        let mut threads = VecDeque::<ScopedJoinHandle<_>>::new();
        for (index, camera) in (0..).zip(cameras) {
            let image = draw_frame(camera)?;
            let max_thread_count = (MAX_QUEUED_PIXELS / image.pixels.len()).clamp(1, core_count);
            while threads.len() >= max_thread_count
                || threads.front().is_some_and(|oldest| oldest.is_finished())
            {
                threads.pop_front().map_or(Ok(()), join)?;
            }
            threads.push_back(scope.spawn(move || writer.write_frame(index, &image)));
            progress(f64::from(index + 1) / cameras.len() as f64);
        }
        Ok(threads.into_iter().try_for_each(join)?)
    })
}

/// A flag that SIGINT and SIGTERM set, so that the run can clean up. A second SIGINT kills it.
fn catch_interrupts() -> std::io::Result<Arc<AtomicBool>> {
    let is_stopped = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_default(SIGINT, is_stopped.clone())?;
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, is_stopped.clone())?;
    }
    Ok(is_stopped)
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let (directory, view) = (&args.output, &args.view);
    reject_standard_output(directory)?;
    if !directory.is_dir()
        && (directory.extension()).is_some_and(|extension| {
            FILE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
        })
    {
        let message = "fly writes numbered pictures, so -o names a folder; `terrafan fly --help` shows how to make a film of them";
        return Err(Failure::Usage(message.into()));
    }
    view.input.check_outputs(list_own_frames(directory)?.iter().map(|(_, path)| path))?;
    view.input.check_kept(args.path.as_slice())?;
    let style = args.look.fixed_style(view)?;
    let path = args.path.as_ref().map(CameraPath::read).transpose()?;
    // An unwritable directory is reported before the bake.
    drop(FrameSequenceWriter::new(directory)?);
    let (Loaded { terrain, camera, settings, memory }, gpu) =
        view.load_opened(view.open_input()?, || view.work.open(), |gpu| Some(gpu))?;
    if path.is_none() && is_underground(&terrain, &camera)? {
        print_message("note: --eye is under the ground, so the orbit starts above it");
    }
    let path = path.map_or_else(|| CameraPath::orbit(&terrain, &camera), Ok)?;
    let times_s = args.times_s(&path)?;
    let cameras = Vec::from_iter(
        times_s.iter().map(|&time_s| path.place(camera, time_s, terrain.placement())),
    );
    args.check_cameras(&terrain, &cameras, &times_s)?;
    let frame_count = cameras.len() as u32;
    // A conflicting sidecar is reported before the first frame.
    for frame_path in list_frames_with_sidecars(directory, frame_count)? {
        Sidecar::find_all(&frame_path, false)?;
    }

    let mut renderer = Renderer::with_memory(&gpu, &terrain, view.work.path(), memory)?;
    let is_stopped = catch_interrupts()
        .map_err(|cause| Failure::Failed(format!("cannot listen for Ctrl-C: {cause}")))?;
    let writer = FrameSequenceWriter::new(directory)?;
    let mut worst_frames = WorstFrames::default();
    let draw_frame = |camera: &Camera| {
        let stats = renderer.render(camera, &settings, &style)?;
        view.check_strict(&stats.lod)?;
        worst_frames.add_frame(&stats);
        if is_stopped.load(Ordering::Relaxed) {
            return Err(Failure::Failed(format!(
                "interrupted; {} is unchanged",
                directory.display()
            )));
        }
        Ok(renderer.picture()?)
    };
    let label = format!("Drawing {frame_count} frames");
    with_bar(&label, |progress| draw_frames(&writer, &cameras, draw_frame, progress))?;
    let removed_count = writer.commit(frame_count)?;

    worst_frames.coarsest.inspect(|stats| warn_if_coarse(&settings, memory, &stats.lod));
    worst_frames.blurriest.inspect(|stats| warn_if_blurred(memory, stats));
    if removed_count > 0 {
        print_message(&format!(
            "note: removed {removed_count} later frames that an earlier flight had left"
        ));
    }
    let instructions = ffmpeg::format_instructions(directory, args.fps, camera.size);
    print_message(&format!("Wrote {frame_count} frames. {instructions}"));
    Ok(())
}

/// The statistics of the frames that a warning may be about.
#[derive(Default)]
struct WorstFrames {
    coarsest: Option<FrameStats>,
    blurriest: Option<FrameStats>,
}

impl WorstFrames {
    fn add_frame(&mut self, stats: &FrameStats) {
        let keep_max = |max: &mut Option<FrameStats>, key: fn(&FrameStats) -> [f64; 2]| {
            if max.as_ref().is_none_or(|max| key(stats) > key(max)) {
                *max = Some(stats.clone());
            }
        };
        keep_max(&mut self.coarsest, |FrameStats { lod, .. }| {
            [lod.error_bound_px.unwrap_or(f64::INFINITY), lod.max_error_px + lod.max_shading_error]
        });
        keep_max(&mut self.blurriest, |stats| [stats.texel_px, 0.0]);
    }
}
