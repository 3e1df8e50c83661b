//! A terrain of 1,048,577² samples that is computed on demand. It is drawn and checked from 1 m
//! above the ground, 1,400 km from the origin, and from the air.
//!
//! Usage: `cargo run --release --example endless [FOLDER]`

mod waves;

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use terrafan::glam::{DVec3, UVec2, dvec3, ivec2};
use terrafan::verify::Verifier;
use terrafan::{Camera, Gpu, Lens, LodPath, LodSettings, Renderer, Style, Terrain};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).unwrap_or("target/endless".into()));
    std::fs::create_dir_all(&folder)?;
    let terrain = Terrain::computed(waves::Waves::new((1 << 20) + 1))?;
    let ground = terrain.position(ivec2(1_000_000, 48_000))?.ok_or("there is no ground")?;
    let (gpu, settings) = (Gpu::new()?, LodSettings::default());

    for (name, above_m) in [("ground", 1.0), ("air", 3000.0)] {
        let eye = ground + DVec3::Z * above_m;
        let target = eye + dvec3(-10.0, -7.0, -1.0);
        let camera = Camera {
            eye,
            target,
            lens: Lens::Perspective { fov_deg: 60.0 },
            size: UVec2::new(1920, 1080),
        };
        let start = Instant::now();
        let mut renderer = Renderer::new(&gpu, &terrain, LodPath::Gpu)?;
        let stats = renderer.render(&camera, &settings, &Style::default())?;
        let (triangles, mib) = (stats.lod.triangles, stats.gpu_bytes >> 20);
        println!("{name}: {triangles} triangles in {mib} MiB, after {:.1?}\n", start.elapsed());

        let (path, picture) = (folder.join(format!("{name}.png")), renderer.picture()?);
        picture.save_png(path)?;
        let report = Verifier::new(&gpu, &terrain, LodPath::Gpu)?.check(&camera, &settings)?;
        println!("{report}\n");
        if !report.passed() {
            return Err("a promise is broken".into());
        }
    }
    eprintln!("The pictures are in {}.", folder.display());
    Ok(())
}
