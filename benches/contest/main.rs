//! terrafan beside CDLOD, GDAL, PyVista and forge3d, at 1080p and 1 px with the plain look. It runs
//! `verify` first, and ends with the table of targets. The output is Markdown.
//!
//! A number among the arguments seeds the fresh terrains and views, which otherwise differ in each run.
//! `frames` leaves out all but the race with CDLOD.

mod cdlod;
mod fields;
mod frames;
mod programs;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;
use std::time::SystemTime;

use terrafan::{Gpu, GpuMemory, LodPath, Renderer, Terrain};

use self::fields::Field;
use self::frames::Row;
use self::support::flight::{self, Flight};
use self::support::{
    Result, arguments, baked_landscape, figure, geometric_mean, heading, quantile,
};

/// What was measured, its target, and the figure if there is one.
type Score = (&'static str, &'static str, Option<String>);

fn fly(gpu: &Gpu, seed: u64, folder: &Path) -> Result<Score> {
    let terrain = Terrain::open(baked_landscape(gpu, 16_385, seed, folder)?)?;
    let mut renderer =
        Renderer::with_memory(gpu, &terrain, LodPath::Gpu, GpuMemory::from_mib(512)?)?;
    let flight = Flight::fly(&terrain, &mut renderer)?;
    heading(&format!("Flight | {}", flight::HEADINGS));
    println!("| generated_16385 | {} |", flight.cells());
    let ratio = flight.frame_ms(0.99) / flight.frame_ms(0.5);
    Ok(("Streamed flight: 99th percentile over the median", "≤ 1.5", Some(figure(ratio))))
}

fn frame_scores(rows: &[Row]) -> Vec<Score> {
    let means = |of: fn(&Row) -> f64| {
        let (fixed, fresh): (Vec<_>, _) =
            rows.iter().partition(|row| row.reference_triangles.is_some());
        let parts =
            [(fixed, "fixed"), (fresh, "fresh")].into_iter().filter(|(own, _)| !own.is_empty());
        let parts = parts.map(|(own, name)| {
            format!("{} {name}", figure(geometric_mean(own.into_iter().map(of))))
        });
        Some(Vec::from_iter(parts).join(", "))
    };
    let ratios = rows
        .iter()
        .filter_map(|row| Some(f64::from(row.stats.lod.triangles) / row.reference_triangles?));
    let dispatches = rows.iter().map(|row| row.stats.lod.dispatches.into());
    vec![
        (
            "Frame, times as fast as CDLOD with all samples within 1 px",
            "≥ 5",
            means(|row| row.cdlod_ms[0] / row.frame_ms),
        ),
        ("The same with 99.9% within 1 px", "≥ 2", means(|row| row.cdlod_ms[1] / row.frame_ms)),
        (
            "Triangles over the reference count",
            "≤ 1.3",
            ratios.clone().next().map(|_| figure(geometric_mean(ratios))),
        ),
        (
            "Select + constrain + emit, share of the frame",
            "≤ 0.25 on lavapipe",
            means(|row| row.lod_ms / row.frame_ms),
        ),
        ("Select + constrain + emit, ms", "≤ 0.25 on a discrete GPU", means(|row| row.lod_ms)),
        (
            "Dependent dispatches in a frame, at most",
            "few",
            Some(quantile(dispatches, 1.0).to_string()),
        ),
    ]
}

fn program_scores(gpu: &Gpu, fields: &[Field], seed: u64, folder: &Path) -> Result<Vec<Score>> {
    let baked = programs::bake(gpu, fields, folder)?;
    let times_gdal: Option<Vec<f64>> = baked.iter().map(|one| one.times_gdal).collect();
    let rate = geometric_mean(baked.iter().map(|one| one.kernel_samples_a_second));
    let peers = programs::peers(&fields[0], seed)?;
    let of_peers = |of: fn([programs::Program; 3]) -> f64| peers.map(of).map(figure);
    Ok(vec![
        (
            "Bake kernels, billion samples a second",
            "≥ 2 on a discrete GPU",
            Some(figure(rate / 1e9)),
        ),
        (
            "Bake, times as fast as GDAL's ZSTD COG",
            "≥ 2",
            times_gdal.map(geometric_mean).map(figure),
        ),
        (
            "Frame, times as fast as PyVista",
            "≥ 20",
            of_peers(|[ours, vtk, _]| vtk.frame_ms / ours.frame_ms),
        ),
        ("Memory, share of PyVista's", "≤ 0.2", of_peers(|[ours, vtk, _]| ours.mib / vtk.mib)),
        (
            "First PNG, times as fast as the faster of PyVista and forge3d",
            "≥ 4",
            of_peers(|[ours, vtk, forge]| vtk.first_s.min(forge.first_s) / ours.first_s),
        ),
    ])
}

fn main() -> Result<()> {
    let (arguments, now) = (arguments(), SystemTime::UNIX_EPOCH.elapsed()?.as_secs());
    let seed = arguments.iter().find_map(|word| word.parse().ok()).unwrap_or(now % 100_000);
    let is_whole = !arguments.iter().any(|word| word == "frames");
    let (gpu, folder) = (Gpu::new()?, tempfile::tempdir()?);
    if !gpu.has_timestamps() {
        return Err(format!("{} has no timestamps to time its passes by", gpu.name()).into());
    }
    let kind = if gpu.is_software() { "Software" } else { "Hardware" };
    println!("{kind} figures: {}, seed {seed}. Times are in milliseconds.", gpu.name());

    let fields = Field::all(seed, folder.path())?;
    if is_whole {
        programs::verify(&fields[0])?;
    }
    frames::start_table();
    let mut rows = Vec::new();
    for field in &fields {
        rows.extend(frames::race(&gpu, field, seed)?);
    }
    let mut scores = frame_scores(&rows);
    if is_whole {
        scores.push(fly(&gpu, seed, folder.path())?);
        scores.extend(program_scores(&gpu, &fields, seed, folder.path())?);
    }
    heading(&format!("What | Target | {kind}"));
    for (what, target, found) in scores {
        println!("| {what} | {target} | {} |", found.as_deref().unwrap_or("not measured"));
    }
    Ok(())
}
