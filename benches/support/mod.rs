//! What the benchmarks share: clocks, medians and Markdown tables.

#![allow(dead_code, reason = "each benchmark uses a part")]

pub mod flight;
#[path = "../../tests/suite/scenes.rs"]
pub mod scenes;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use terrafan::glam::UVec2;
use terrafan::{
    Baker, Camera, FrameStats, Gpu, Landscape, LodSettings, Look, Renderer, Style, bake_file,
};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub const FULL_HD: UVec2 = UVec2::new(1920, 1080);
/// A display shows a frame this often.
pub const REFRESH: Duration = Duration::from_micros(16_667);

pub fn plain() -> Style {
    Style { look: Look::Plain, ..Style::default() }
}

/// The fixed views by file, if `TERRAFAN_DATA` is set.
pub fn real_scenes() -> Vec<Vec<scenes::Scene>> {
    std::env::var_os(scenes::VARIABLE).map_or(Vec::new(), |_| scenes::by_file())
}

/// Generates and bakes a square of 1 m cells in a folder.
pub fn baked_landscape(gpu: &Gpu, side: u32, seed: u64, folder: &Path) -> Result<PathBuf> {
    let path = folder.join(format!("generated_{side}.tfan"));
    let land = &mut Landscape::new(UVec2::splat(side), 1.0, seed)?;
    bake_file(land, &path, &Baker::suited_to(gpu), &mut |_| ())?;
    Ok(path)
}

pub fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}

/// The arguments that follow `--` in `cargo bench`.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|argument| argument != "--bench").collect()
}

pub fn terrafan() -> Command {
    Command::new(env!("CARGO_BIN_EXE_terrafan"))
}

/// What a program prints. It must succeed.
pub fn run(program: &mut Command) -> Result<String> {
    let output = program.stdin(Stdio::null()).output()?;
    if !output.status.success() {
        let [out, err] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        return Err(format!("{program:?} failed:\n{out}{err}").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

pub fn ms_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

/// What some work gives, and its milliseconds.
pub fn timed<T, E>(
    work: impl FnOnce() -> std::result::Result<T, E>,
) -> std::result::Result<(T, f64), E> {
    let start = Instant::now();
    Ok((work()?, ms_since(start)))
}

/// One frame of a moving picture, which selects afresh, until the device has finished it.
pub fn frame(
    renderer: &mut Renderer,
    camera: &Camera,
    settings: &LodSettings,
    style: &Style,
    elapsed: Duration,
) -> Result<(FrameStats, f64)> {
    timed(|| {
        renderer.stream(camera, settings, style, elapsed)?;
        Ok(renderer.finish()?.ok_or("no frame came back")?)
    })
}

/// The milliseconds of select, constrain and emit.
pub fn lod_ms(stats: &FrameStats) -> f64 {
    ["select", "constrain", "emit"].iter().filter_map(|pass| stats.passes_ms.get(pass)).sum()
}

/// By nearest rank.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    let rank = ((values.len() as f64 * share).ceil() as usize).max(1) - 1;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let logs = Vec::from_iter(values.into_iter().map(f64::ln));
    (logs.iter().sum::<f64>() / logs.len() as f64).exp()
}

/// The median of each value that each case gives. The cases take turns, so that a busy machine
/// slows them alike.
pub fn in_turns<T, const N: usize>(
    cases: &mut [T],
    rounds: usize,
    mut measure: impl FnMut(&mut T) -> Result<[f64; N]>,
) -> Result<Vec<[f64; N]>> {
    let mut found = vec![Vec::new(); cases.len()];
    for _ in 0..rounds {
        for (case, values) in cases.iter_mut().zip(&mut found) {
            values.push(measure(case)?);
        }
    }
    let medians = |all: &Vec<[f64; N]>| std::array::from_fn(|i| median(all.iter().map(|v| v[i])));
    Ok(found.iter().map(medians).collect())
}

/// Three significant digits, or a whole number.
pub fn figure(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{value:.decimals$}")
}

pub fn figures(values: impl IntoIterator<Item = f64>) -> String {
    Vec::from_iter(values.into_iter().map(figure)).join(" | ")
}

/// Starts a table whose headings have ` | ` between them.
pub fn heading(headings: &str) {
    println!("\n| {headings} |\n|{}", " --- |".repeat(headings.split(" | ").count()));
}
