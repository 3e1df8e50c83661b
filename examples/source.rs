//! A terrain from a source of one's own: `cargo run --release --example source FOLDER`.
//!
//! A source hands over rows as they are asked for, so it can be a database, a simulation or a format
//! that terrafan does not read, and far larger than memory. This one is a volcano with a hole for a
//! crater. `examples/endless` has land that is never visited whole.

use std::path::PathBuf;

use terrafan::glam::{UVec2, Vec2, vec2};
use terrafan::{
    Baker, Gpu, LodPath, LodSettings, Metadata, Renderer, Result, Source, Style, Terrain, bake_file,
};

const SIDE: u32 = 3000;

struct Volcano(Metadata);

fn height_m(from_middle: Vec2) -> f32 {
    let (radius, bearing) = (from_middle.length(), from_middle.to_angle());
    let gullies =
        (23.0 * bearing + 3.0 * (9.0 * radius).sin() + 2.0 * (5.0 * bearing).sin()).sin().abs();
    let height_m = 3600.0 * (-3.5 * radius).exp() * (1.0 + 0.25 * radius * gullies);
    if radius < 0.03 { f32::NAN } else { height_m }
}

impl Source for Volcano {
    fn metadata(&self) -> &Metadata {
        &self.0
    }

    fn read_rows(&mut self, first: u32, out: &mut [f32]) -> Result<()> {
        for (row, heights) in (first..).zip(out.chunks_mut(SIDE as usize)) {
            for (column, height) in heights.iter_mut().enumerate() {
                *height = height_m(vec2(column as f32, row as f32) * 2.0 / SIDE as f32 - 1.0);
            }
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).unwrap_or(".".into()));
    let (gpu, path) = (Gpu::new()?, folder.join("volcano.tfan"));
    let mut volcano = Volcano(Metadata::plain(UVec2::splat(SIDE), 5.0));
    // `Terrain::bake` would keep it in memory instead.
    bake_file(&mut volcano, &path, &Baker::suited_to(&gpu), &mut |_share_done| ())?;

    let terrain = Terrain::open(&path)?;
    let mut renderer = Renderer::new(&gpu, &terrain, LodPath::Gpu)?;
    let camera = terrain.overview(60.0, UVec2::new(1920, 1080));
    renderer.render(&camera, &LodSettings::default(), &Style::default())?;
    renderer.picture()?.save_png(folder.join("volcano.png"))
}
