//! `terrafan render`.

use std::io::ErrorKind;
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::mpsc::sync_channel;

use terrafan::export::{Output, Sidecar, Transaction, write_depth_tiff, write_png_bands};
use terrafan::{Error, Renderer};

use super::diagnostics::warn_if_no_terrain_visible;
use super::look::LookArgs;
use super::options::{Loaded, View};
use super::output::{commit_rasters, reject_terminal};
use super::progress::with_bar;
use super::values::path_ending;
use super::{Failure, warn_if_blurred, warn_if_coarse};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  terrafan render -o demo.png
  terrafan render dem.tif -o dem.png --eye 600000,5015000,4000 --target 602000,5025000,3000
  terrafan render dem.tif -o map.png --colours atlas --contours 100 --sun 315,40
  terrafan render dem.tif -o poster.png --size 24000x16000
  terrafan render dem.tif -o plan.png --ortho --eye 602000,5025000,9000 --target 602000,5025000,0
  terrafan render dem.tif -o aerial.png --imagery photo.tif")]
pub struct Args {
    /// The picture to write. Any one output can be `-`, for standard output
    #[arg(short, long, value_name = "OUT.png", value_parser = path_ending(&["png"]))]
    output: PathBuf,
    /// Also write metres along the view axis as a float TIFF, NaN where there is no land
    #[arg(long, value_name = "OUT.tif", value_parser = path_ending(&["tif", "tiff"]))]
    depth: Option<PathBuf>,
    /// Also write the frame's counts, bound and pass times as JSON
    #[arg(long, value_name = "OUT.json")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    look: LookArgs,
    #[command(flatten)]
    view: View,
}

/// Why the writers stopped, apart from running out of bands.
fn first_cause(written: Vec<terrafan::Result<Output>>) -> Error {
    let ran_out = |error: &Error| matches!(error, Error::Write { cause, .. } if cause.kind() == ErrorKind::UnexpectedEof);
    written.into_iter().filter_map(Result::err).min_by_key(ran_out).unwrap_or(Error::Cancelled)
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let raster_paths = Vec::from_iter([&args.output].into_iter().chain(&args.depth));
    let mut sidecar_paths = Vec::new();
    for path in &raster_paths {
        reject_terminal(path)?;
        sidecar_paths.extend(Sidecar::find_all(path, false)?.iter().map(Sidecar::path));
    }
    let output_paths = raster_paths.iter().copied().chain(&args.stats);
    args.view.input.check_outputs_and_sidecars(output_paths, sidecar_paths)?;
    let style = args.look.fixed_style(&args.view)?;
    let (Loaded { terrain, camera, settings, memory }, gpu) =
        args.view.load(|| args.view.work.open(), |gpu| Some(gpu))?;
    let mut renderer = Renderer::with_memory(&gpu, &terrain, args.view.work.path(), memory)?;
    let (stats, mut outputs) = std::thread::scope(|scope| {
        // Each file is encoded on a thread of its own, while the next band is drawn.
        let (size, (pictures, to_png), (depths, to_tiff)) =
            (camera.size, sync_channel(0), sync_channel(0));
        let png = scope
            .spawn(move || Output::new(&args.output, |out| write_png_bands(out, size, to_png)));
        let tiff = (args.depth.as_ref()).map(|path| {
            scope.spawn(move || Output::new(path, |out| write_depth_tiff(out, size, to_tiff)))
        });
        let stats = with_bar("Drawing", move |progress| {
            renderer.render_bands(&camera, &settings, &style, args.depth.is_some(), |band| {
                progress(f64::from(band.top + band.picture.size.y) / f64::from(size.y));
                let is_taken = pictures.send(band.picture).is_ok()
                    && band.depth.is_none_or(|depth| depths.send(depth).is_ok());
                is_taken.then_some(()).ok_or(Error::Cancelled)
            })
        });
        // A writer that stops says why itself, and the other then only misses its bands.
        let writers = [png].into_iter().chain(tiff);
        let written = Vec::from_iter(
            writers.map(|own| own.join().unwrap_or_else(|panic| resume_unwind(panic))),
        );
        match stats {
            Err(Error::Cancelled) => Err(first_cause(written)),
            stats => Ok((stats?, written.into_iter().collect::<Result<Vec<_>, _>>()?)),
        }
    })?;
    args.view.check_strict(&stats.lod)?;
    warn_if_coarse(&settings, memory, &stats.lod);
    warn_if_blurred(memory, &stats);
    warn_if_no_terrain_visible(&terrain, &[camera])?;

    if let Some(path) = &args.stats {
        outputs.push(Output::new(path, |out| {
            writeln!(out, "{}", serde_json::to_string_pretty(&stats)?)
        })?);
    }
    let mut transaction = Transaction::default();
    transaction.save(outputs)?;
    commit_rasters(transaction, raster_paths, false)
}
