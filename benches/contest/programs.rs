//! Whole programs, from file to file: `verify`, the bake beside GDAL, and pictures beside the peers.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::json;
use terrafan::{Baker, Dem, Gpu, LodPath, LodSettings, ReadOptions, Renderer, Terrain};

use crate::fields::Field;
use crate::support::{Result, figures, heading, in_turns, median, plain, run, terrafan, timed};

/// Names a Python that has PyVista and forge3d.
const PEERS: &str = "TERRAFAN_PEERS";

/// Prints the report of `verify` on a view.
pub fn verify(field: &Field) -> Result<()> {
    println!("\n```text\n{}```", run(terrafan().arg("verify").arg(&field.path))?);
    Ok(())
}

pub struct Baked {
    /// Where GDAL is installed.
    pub times_gdal: Option<f64>,
    pub kernel_samples_a_second: f64,
}

/// Samples a second in the bake's own passes, by timestamps.
fn kernel_rate(gpu: &Gpu, path: &Path) -> Result<f64> {
    let dem = Dem::open(path, &ReadOptions::default())?;
    let once = |_| {
        let terrain = Terrain::bake(&mut &dem, &Baker::Gpu(gpu.clone()))?;
        let camera = terrain.overview(60.0, [16, 9].into());
        let mut renderer = Renderer::new(gpu, &terrain, LodPath::Gpu)?;
        Ok(renderer.render(&camera, &LodSettings::default(), &plain())?.passes_ms["bake"])
    };
    Ok(1e3 * dem.values.len() as f64 / median((0..3).map(once).collect::<Result<Vec<_>>>()?))
}

pub fn bake(gpu: &Gpu, fields: &[Field], folder: &Path) -> Result<Vec<Baked>> {
    let has_gdal = Command::new("gdal_translate").arg("--version").output().is_ok();
    let [tfan, cog] = ["baked.tfan", "cog.tif"].map(|name| folder.join(name));
    heading("Bake | Kernels, M samples/s | `bake`, ms | GDAL, ms | Size against the COG");
    let of_field = |field: &Field| {
        let mut programs = vec![terrafan(), Command::new("gdal_translate")];
        programs[0].arg("bake").arg(&field.path).arg("-o").arg(&tfan);
        let options = "-q -of COG -co COMPRESS=ZSTD -co PREDICTOR=YES -co NUM_THREADS=ALL_CPUS";
        programs[1].args(options.split(' ')).args([&field.path, &cog]);
        programs.truncate(1 + usize::from(has_gdal));
        let times = in_turns(&mut programs, 7, |program| Ok([timed(|| run(program))?.1]))?.concat();
        let rate = kernel_rate(gpu, &field.path)?;
        let gdal = match times[..] {
            [_, ms] => figures([ms, tfan.metadata()?.len() as f64 / cog.metadata()?.len() as f64]),
            _ => "- | -".into(),
        };
        println!("| {} | {} | {gdal} |", field.name, figures([rate / 1e6, times[0]]));
        Ok(Baked {
            times_gdal: times.get(1).map(|ms| ms / times[0]),
            kernel_samples_a_second: rate,
        })
    };
    fields.iter().map(of_field).collect()
}

#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Program {
    pub first_s: f64,
    pub frame_ms: f64,
    pub mib: f64,
}

/// The figures of terrafan, PyVista and forge3d on a field's first four views, if those are installed.
pub fn peers(field: &Field, seed: u64) -> Result<Option<[Program; 3]>> {
    let Some(python) = std::env::var_os(PEERS) else { return Ok(None) };
    let terrain = Terrain::open(&field.path)?;
    let mut views = field.views(&terrain, seed)?;
    views.truncate(4);
    // The oblique view is saved: forge3d cannot look level or straight down.
    views.swap(0, 2);
    let cameras = views.iter().map(|view| {
        json!({"eye": view.camera.eye, "target": view.camera.target, "lowest_m": terrain.range_m()[0]})
    });
    let mut race = Command::new(python);
    race.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/peers/race.py"));
    race.arg(terrafan().get_program()).arg(&field.path);
    let found: BTreeMap<String, Program> =
        serde_json::from_str(&run(race.arg(serde_json::Value::from_iter(cameras).to_string()))?)?;
    heading(&format!("{} | First PNG, s | Frame, ms | Peak MiB", field.name));
    Ok(Some(["terrafan", "PyVista", "forge3d"].map(|name| {
        let Program { first_s, frame_ms, mib } = found[name];
        println!("| {name} | {} |", figures([first_s, frame_ms, mib]));
        found[name]
    })))
}
