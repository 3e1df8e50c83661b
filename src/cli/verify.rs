//! `terrafan verify`.

use terrafan::verify::{Outcome, Report, Verifier};
use terrafan::{LodSettings, Source};

use super::input::Opened;
use super::options::{Loaded, View};
use super::{Failure, print, warn_if_coarse};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "--lod says whose meshes and pictures are measured. The other path is compared with it.
The exit status is 1 if a check fails or has nothing to measure, or with --strict if the frame
misses --max-error.

Examples:
  terrafan verify dem.tif --max-error 0.5 --stitch delete
  terrafan verify dem.tif --json --strict"
)]
pub struct Args {
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
    /// Check the frame that `render --depth` draws, whose bound covers depth
    #[arg(long)]
    depth: bool,
    #[command(flatten)]
    view: View,
}

/// Why a report does not pass, if it does not.
fn find_failure(report: &Report) -> Option<String> {
    let total = report.checks.len();
    match [Outcome::Fail, Outcome::Unmeasured].map(|outcome| report.count(outcome)) {
        [0, 0] => None,
        [0, count] => Some(format!(
            "{count} of {total} checks had nothing to measure; choose a view that shows more terrain"
        )),
        [count, _] => Some(format!("{count} of {total} checks are over their limits")),
    }
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let view = &args.view;
    let (Loaded { terrain, camera, settings, memory }, gpu) =
        view.load(|| view.work.open(), |gpu| Some(gpu))?;
    let settings = LodSettings { bound_depth: args.depth, ..settings };
    let mut verifier = Verifier::with_memory(&gpu, &terrain, view.work.path(), memory)?;
    verifier.light = view.light();
    let mut source_checks = Vec::new();
    let mut check_source = |source: &mut dyn Source| {
        verifier.check_source(&camera, source).map(|checks| source_checks = checks)
    };
    match view.input.open()? {
        Opened::File(mut input) => input.source().map_or(Ok(()), check_source)?,
        Opened::Demo(dem) => check_source(&mut &dem)?,
    }
    let mut report = verifier.check(&camera, &settings)?;
    report.checks.extend(source_checks);
    warn_if_coarse(&settings, memory, &report.stats);
    super::diagnostics::warn_if_no_terrain_visible(&terrain, &[camera])?;

    let failure =
        find_failure(&report).or_else(|| Some(view.check_strict(&report.stats).err()?.to_string()));
    if args.json {
        let json = serde_json::json!({
            "passed": failure.is_none(),
            "checks": report.checks,
            "adapter": gpu.name(),
            "triangles": report.stats.triangles,
            "error_bound_px": report.stats.error_bound_px,
            "measured_tiles": report.tiles[0],
            "tiles": report.tiles[1],
        });
        print(&format!("{json:#}"))?;
    } else {
        let sampled = match report.tiles {
            [measured, all] if measured < all => {
                format!(", measured on {measured} of its {all} tiles")
            }
            _ => String::new(),
        };
        let (name, triangles) = (view.input.name(), report.stats.triangles);
        let verdict = if failure.is_none() { "PASS" } else { "FAIL" };
        print(&format!(
            "{name} on {}: {triangles} triangles{sampled}\n\n{report}\n\n{verdict}",
            gpu.name()
        ))?;
    }
    failure.map_or(Ok(()), |cause| Err(Failure::Failed(cause)))
}
