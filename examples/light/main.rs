//! The experiment of Klein, Schilling and Straßer: how many triangles a picture takes with deviation
//! angles and with normal cones. It runs on a glossy bonnet, whose pictures it writes, and on any
//! elevation files that are named, whose light and shadows it also checks.
//!
//! Usage: `cargo run --release --example light [FOLDER [DEM...]]`

mod bonnet;
mod contest;

use std::error::Error;
use std::path::PathBuf;

use contest::{Contest, Entry};
use terrafan::export::{Output, write_png};
use terrafan::glam::UVec2;
use terrafan::verify::Verifier;
use terrafan::{
    DebugView, Dem, Gpu, Light, LightTest, LodPath, LodSettings, Material, ReadOptions, Shading,
    Style, Terrain,
};

const SIZE: UVec2 = UVec2::new(960, 720);

/// Prints a row, and returns the entries of deviation angles and of cones at the same error.
fn compare(name: &str, contest: &mut Contest, levels: f64) -> terrafan::Result<[Entry; 2]> {
    let own = contest.enter(LightTest::Deviation, levels)?;
    let as_set = contest.enter(LightTest::Cones, levels)?;
    let matched = contest.cones_to_match(&own, |error| error.shifted)?;
    let by_rms = contest.cones_to_match(&own, |error| error.rms)?;
    let cones = |entry: Entry| {
        format!(
            "{} ({:.2})",
            entry.triangles,
            f64::from(own.triangles) / f64::from(entry.triangles)
        )
    };
    let (error, cones) = (own.error, [matched, by_rms, as_set].map(cones).join(" | "));
    println!(
        "| {name} | {levels} | {:.2} | {:.2} | {} | {cones} |",
        error.shifted, error.rms, own.triangles
    );
    Ok([own, matched])
}

/// Rows of what `verify` measures of the light, in the default view under a high sun and a low one.
fn check(gpu: &Gpu, name: &str, terrain: &Terrain) -> terrafan::Result<Vec<String>> {
    let (mut verifier, mut rows) = (Verifier::new(gpu, terrain, LodPath::Gpu)?, Vec::new());
    let camera = terrain.overview(60.0, UVec2::new(1920, 1080));
    for (azimuth_deg, elevation_deg) in [(140.0, 65.0), (280.0, 8.0)] {
        verifier.light = Light { azimuth_deg, elevation_deg, ..Light::default() };
        let mut under = |shading| {
            verifier.check_light(&camera, &LodSettings { shading, ..LodSettings::default() })
        };
        let (phong, gouraud) = (under(Shading::Phong)?, under(Shading::Gouraud)?);
        let cells = phong[..2].iter().chain(&gouraud).map(|check| format!("{:.2}", check.measured));
        rows.push(format!(
            "| {name} | {elevation_deg}° | {}% |",
            Vec::from_iter(cells).join(" | ")
        ));
    }
    Ok(rows)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let folder = paths.next().unwrap_or("target/light".into());
    std::fs::create_dir_all(&folder)?;
    let gpu = Gpu::new()?;
    println!(
        "| Surface | Tolerance | Error | RMS | Triangles | Cones: same error | Same RMS | Same tolerance |"
    );
    println!("|{}", " --- |".repeat(8));

    let (camera, light) = bonnet::view(SIZE);
    let mut contest = Contest::new(&gpu, &Terrain::new(bonnet::bonnet(2049))?, camera, light)?;
    compare("Bonnet", &mut contest, 2.0)?;
    let [own, cones] = compare("Bonnet", &mut contest, 4.0)?;
    compare("Bonnet", &mut contest, 8.0)?;
    compare("Bonnet", &mut contest, 16.0)?;
    let pictures = [
        ("picture", own, None),
        ("deviation", own, Some(DebugView::Wireframe)),
        ("cones", cones, Some(DebugView::Wireframe)),
    ];
    for (name, entry, debug) in pictures {
        contest.renderer.render(
            &camera,
            &entry.settings,
            &Style { debug, ..Style::plain(light) },
        )?;
        let picture = contest.renderer.picture()?;
        Output::save_all([Output::new(folder.join(format!("{name}.png")), |out| {
            write_png(out, &picture)
        })?])?;
    }

    let mut checks = Vec::new();
    for path in paths {
        let terrain = Terrain::new(Dem::open(&path, &ReadOptions::default())?)?;
        checks.extend(check(
            &gpu,
            &path.file_stem().unwrap_or_default().to_string_lossy(),
            &terrain,
        )?);
        for material in [Material::Matte, Material::Glossy] {
            let name = format!("{}, {material:?}", path.file_stem().unwrap_or_default().display());
            let light = Light { material, ..Light::default() };
            compare(
                &name,
                &mut Contest::new(&gpu, &terrain, terrain.overview(60.0, SIZE), light)?,
                4.0,
            )?;
        }
    }
    println!(
        "\n| Terrain | Sun | Phong | Against means | Gouraud | Against means | Wrong shadows |"
    );
    println!("|{}\n{}", " --- |".repeat(7), checks.join("\n"));
    eprintln!("The pictures are in {}.", folder.display());
    Ok(())
}
