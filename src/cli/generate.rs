//! `terrafan generate`.

use std::path::PathBuf;

use terrafan::export::{Output, Sidecar, Transaction, write_geotiff};
use terrafan::glam::UVec2;
use terrafan::{Landscape, bake_file};

use super::Failure;
use super::options::Where;
use super::output::{commit_rasters, reject_standard_output};
use super::progress::with_bar;
use super::values::{path_ending, positive, size};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  terrafan generate --size 4097x4097 --seed 7 -o hills.tif
  terrafan generate --size 65537x65537 --cell-size 1 -o country.tfan")]
pub struct Args {
    /// The terrain to write: a GeoTIFF of floats, or a baked file
    #[arg(short, long, value_name = "OUT.{tif,tfan}", value_parser = path_ending(&["tif", "tiff", "tfan"]))]
    output: PathBuf,
    /// Samples across and down
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: UVec2,
    /// Chooses the landscape
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Metres between samples
    #[arg(long, value_name = "M", default_value_t = 10.0, value_parser = positive)]
    cell_size: f64,
    #[command(flatten)]
    work: Where,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    reject_standard_output(&args.output)?;
    let land = &mut Landscape::new(args.size, args.cell_size, args.seed)
        .map_err(|error| Failure::Usage(error.to_string()))?;
    if args.output.extension().is_some_and(|name| name.eq_ignore_ascii_case("tfan")) {
        let baker = args.work.baker_alone(args.size)?;
        return Ok(with_bar("Generating", |progress| {
            bake_file(land, &args.output, &baker, progress)
        })?);
    }
    if Output::is_stream(&args.output) {
        let name = args.output.display();
        return Err(Failure::Failed(format!(
            "cannot write {name}: a GeoTIFF needs a regular file"
        )));
    }
    // A conflicting sidecar is reported before the work.
    Sidecar::find_all(&args.output, true)?;
    let output = with_bar("Generating", |progress| {
        let mut rows_done = |rows| progress(f64::from(rows) / f64::from(args.size.y));
        Output::new(&args.output, |out| write_geotiff(out, land, &mut rows_done))
    })?;
    let mut transaction = Transaction::default();
    transaction.save([output])?;
    commit_rasters(transaction, [&args.output], true)
}
