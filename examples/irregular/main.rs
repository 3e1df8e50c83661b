//! Figure 2 of Klein, Schilling and Straßer, on their own irregular model: a glossy bonnet refined by
//! its geometry alone, by normal cones and by deviation angles. It writes the pictures and the
//! wireframes, and times a cut that follows the camera.
//!
//! Usage: `cargo run --release --example irregular [FOLDER]`

#[path = "../light/bonnet.rs"]
mod bonnet;
mod figure;
mod picture;

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use figure::{Figure, phong, surface_of};
use terrafan::export::{Output, write_png};
use terrafan::glam::{DQuat, UVec2};
use terrafan::tin::Cut;
use terrafan::{Camera, Lens, LightTest, LodSettings};

const LEVELS: f64 = 4.0;
const FRAMES: u32 = 100;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args_os().nth(1).map_or("target/irregular".into(), PathBuf::from);
    std::fs::create_dir_all(&folder)?;
    let (surface, (camera, light)) =
        (surface_of(&bonnet::bonnet(769)), bonnet::view(UVec2::new(960, 720)));
    let camera = Camera { lens: Lens::Perspective { fov_deg: 46.0 }, ..camera };
    let figure = Figure::new(&surface, camera, light)?;

    let own = figure.enter(phong(LightTest::Deviation, LEVELS))?;
    let by_geometry = |max_error_px| LodSettings { max_error_px, ..LodSettings::default() };
    let entries = [
        ("geometry", figure.enter(by_geometry(1.0))?),
        ("geometry_matched", figure.to_match(&own, by_geometry)?),
        ("cones_as_set", figure.enter(phong(LightTest::Cones, LEVELS))?),
        ("cones", figure.to_match(&own, |levels| phong(LightTest::Cones, levels))?),
        ("deviation", own),
    ];
    println!("The bonnet has {} triangles.\n", surface.triangles.len());
    println!("| Rule | Bound, px | Tolerance | Triangles | Error | RMS |\n|{}", " --- |".repeat(6));
    for (name, entry) in entries {
        let (settings, error) = (entry.settings, entry.error);
        println!(
            "| {name} | {:.2} | {:.1} | {} | {:.2} | {:.2} |",
            settings.max_error_px,
            settings.max_shading_error,
            entry.triangles,
            error.shifted,
            error.rms
        );
        for (kind, is_wireframe) in [("lit", false), ("wires", true)] {
            let (path, image) =
                (folder.join(format!("{name}_{kind}.png")), entry.picture.image(is_wireframe));
            Output::save_all([Output::new(path, |out| write_png(out, &image))?])?;
        }
    }

    println!("\n| Half a degree of orbit | Triangles | Steps | ms |\n|{}", " --- |".repeat(4));
    for (name, is_afresh) in [("Afresh", true), ("From the last cut", false)] {
        let (mut cut, settings) =
            (Cut::new(&figure.hierarchy), phong(LightTest::Deviation, LEVELS));
        cut.for_view(&camera, &light, &settings)?;
        let (start, mut steps, mut triangles) = (Instant::now(), 0, 0);
        for frame in 1..=FRAMES {
            let turn = DQuat::from_rotation_z((0.5 * f64::from(frame)).to_radians());
            let camera =
                Camera { eye: camera.target + turn * (camera.eye - camera.target), ..camera };
            if is_afresh {
                cut = Cut::new(&figure.hierarchy);
            }
            let update = cut.for_view(&camera, &light, &settings)?;
            steps += update.splits + update.collapses;
            triangles += cut.triangle_count() as u32;
        }
        let ms = (start.elapsed() / FRAMES).as_secs_f64() * 1e3;
        println!("| {name} | {} | {} | {ms:.1} |", triangles / FRAMES, steps / FRAMES);
    }
    eprintln!("The pictures are in {}.", folder.display());
    Ok(())
}
