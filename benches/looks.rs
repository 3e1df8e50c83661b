//! Times a frame in each look, and what it takes to light the land, at 1080p and 1 px.
//!
//! It runs on the built-in terrain, and on the benchmark views if `TERRAFAN_DATA` is set. The looks
//! take turns, so that a machine's changing speed favours none. The output is Markdown.

mod support;

use terrafan::glam::UVec2;
use terrafan::{Camera, Dem, Gpu, Light, LodPath, LodSettings, Renderer, Shading, Style, Terrain};

use self::support::{
    FULL_HD, Result, figure, figures, geometric_mean, heading, in_turns, name_of, plain,
    real_scenes, scenes, timed,
};

/// Prints a row, and returns the ratio of the natural look to the plain one.
fn measure(gpu: &Gpu, name: &str, terrain: &Terrain, camera: &Camera) -> Result<f64> {
    let (settings, natural) =
        (LodSettings::default(), Style { antialias: false, ..Style::default() });
    let draw = |renderer: &mut Renderer, settings: &LodSettings, style: &Style| {
        timed(|| renderer.render(camera, settings, style))
    };
    let (mut looks, mut first_ms) = (Vec::new(), Vec::new());
    for style in [plain(), natural, Style::default()] {
        // A first picture is timed with its pipelines compiled.
        let tiny = Camera { size: UVec2::ONE, ..*camera };
        Renderer::new(gpu, terrain, LodPath::Gpu)?.render(&tiny, &settings, &style)?;
        let mut renderer = Renderer::new(gpu, terrain, LodPath::Gpu)?;
        first_ms.push(draw(&mut renderer, &settings, &style)?.1);
        looks.push((renderer, style));
    }
    let rounds = if gpu.is_software() { 7 } else { 101 };
    let ms = in_turns(&mut looks, rounds, |(renderer, style)| {
        Ok([draw(renderer, &settings, style)?.1])
    })?
    .concat();
    let turned = Style { light: Light { azimuth_deg: 200.0, ..natural.light }, ..natural };
    let new_sun = draw(&mut looks[1].0, &settings, &turned)?.1;

    let phong = LodSettings { shading: Shading::Phong, ..settings };
    draw(&mut looks[0].0, &phong, &plain())?;
    let (stats, phong_ms) = draw(&mut looks[0].0, &phong, &plain())?;
    let (ratio, triangles) = (ms[1] / ms[0], stats.lod.triangles.into());
    let row = [ms[0], ms[1], ratio, ms[2], first_ms[0], first_ms[1], new_sun, triangles, phong_ms];
    println!("| {name} | {} |", figures(row));
    Ok(ratio)
}

fn main() -> Result<()> {
    let gpu = Gpu::new()?;
    println!("{}", gpu.name());
    heading(
        "View | Plain | Natural | Ratio | Antialiased | First plain | First natural | New sun | Phong's triangles | Phong",
    );
    let demo = Terrain::new(Dem::demo(1025))?;
    let mut ratios =
        vec![measure(&gpu, "demo_1025 default", &demo, &demo.overview(60.0, FULL_HD))?];
    for group in real_scenes() {
        let terrain = Terrain::new(scenes::read(&group[0].file))?;
        for scene in &group {
            let name = format!("{} {}", name_of(scene.file.as_ref()), scene.view);
            ratios.push(measure(&gpu, &name, &terrain, &scene.camera())?);
        }
    }
    println!("\nThe geometric mean of the ratios is {}.", figure(geometric_mean(ratios)));
    Ok(())
}
