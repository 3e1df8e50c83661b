//! A picture of any elevation file: `cargo run --release --example picture dem.tif`.

use terrafan::{Dem, Gpu, LodPath, LodSettings, Renderer, Style, Terrain};

fn main() -> terrafan::Result<()> {
    let path = std::env::args_os().nth(1);
    let terrain = path.map_or_else(|| Terrain::new(Dem::demo(1025)), Terrain::open)?;
    let camera = terrain.overview(60.0, [1920, 1080].into());
    let mut renderer = Renderer::new(&Gpu::new()?, &terrain, LodPath::Gpu)?;
    renderer.render(&camera, &LodSettings::default(), &Style::default())?;
    renderer.picture()?.save_png("picture.png")
}
