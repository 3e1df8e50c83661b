//! The experiment of Lei, Zeng and Wu: a terrain of 1024² samples, drawn at 1024×768 with 5,000 to
//! 8,000 triangles. For each criterion it prints the true error at that count, and writes the
//! wireframe and the mesh from above.
//!
//! Usage: `cargo run --release --example paper [FOLDER]`

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use terrafan::export::{Output, write_png};
use terrafan::glam::{UVec2, dvec3};
use terrafan::verify::{Truth, mesh_error};
use terrafan::{
    Camera, Criterion, DebugView, Dem, Extent, Gpu, Image, Lens, Light, LodPath, LodSettings, Mesh,
    Renderer, Selector, Style, Terrain,
};

const TRIANGLES: u32 = 6500;
const SIZE: UVec2 = UVec2::new(1024, 768);
const INK: [u8; 4] = [15, 15, 25, 255];
const FRAMES: u32 = 20;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).unwrap_or("target/paper".into()));
    std::fs::create_dir_all(&folder)?;
    let terrain = Terrain::new(Dem::demo(1024))?;
    let (eye, target) = (dvec3(7000.0, 2500.0, 3300.0), dvec3(11000.0, 11000.0, 900.0));
    let camera = Camera { eye, target, lens: Lens::Perspective { fov_deg: 45.0 }, size: SIZE };
    let projection = camera.projection(terrain.placement())?;
    let truth = Truth::new(&terrain, &projection)?;
    let gpu = Gpu::new()?;
    let mut renderer = Renderer::new(&gpu, &terrain, LodPath::Gpu)?;

    println!("{}\n", gpu.name());
    println!("| Criterion | Setting | Triangles | Largest error | Mean error | Frames a second |");
    println!("|{}", " --- |".repeat(6));
    for criterion in [Criterion::Bounded, Criterion::Vertex, Criterion::Roughness] {
        let name = format!("{criterion:?}").to_lowercase();
        let settings = settings_for_count(renderer.selector(), &camera, criterion)?;
        let triangles =
            renderer.render(&camera, &settings, &Style::plain(Light::default()))?.lod.triangles;
        let start = Instant::now();
        for _ in 0..FRAMES {
            renderer.render(&camera, &settings, &Style::plain(Light::default()))?;
        }
        let rate = f64::from(FRAMES) / start.elapsed().as_secs_f64();

        let mesh = renderer.selector().select(&camera, &settings, Extent::Whole)?.mesh;
        let error = mesh_error(&truth, &projection, &mesh);
        println!(
            "| {name} | {:.2} px | {triangles} | {:.2} px | {:.2} px | {rate:.0} |",
            settings.max_error_px, error.max_px, error.mean_px
        );
        let style = Style { debug: Some(DebugView::Wireframe), ..Style::default() };
        renderer.render(&camera, &settings, &style)?;
        let wireframe = renderer.picture()?;
        let save = |view, picture| {
            Output::new(folder.join(format!("{name}_{view}.png")), |out| write_png(out, &picture))
        };
        Output::save_all([save("wireframe", wireframe)?, save("top", top_view(&terrain, &mesh))?])?;
    }
    eprintln!("The pictures are in {}.", folder.display());
    Ok(())
}

/// The setting at which a criterion draws about `TRIANGLES`.
fn settings_for_count(
    lod: &mut Selector,
    camera: &Camera,
    criterion: Criterion,
) -> terrafan::Result<LodSettings> {
    let mut settings = LodSettings { criterion, max_error_px: 4.0, ..LodSettings::default() };
    for halving in 0..12 {
        let too_many = lod.select(camera, &settings, Extent::InView)?.stats.triangles > TRIANGLES;
        settings.max_error_px *= (if too_many { 2.0 } else { -2.0 } * 0.5_f64.powi(halving)).exp2();
    }
    Ok(settings)
}

fn top_view(terrain: &Terrain, mesh: &Mesh) -> Image<[u8; 4]> {
    let size = terrain.size() + 1;
    let mut picture = Image { size, pixels: vec![[255; 4]; size.element_product() as usize] };
    for [a, b] in mesh.triangles().flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]) {
        let [from, to] = [a, b].map(|i| mesh.vertices[i as usize].at);
        // Every edge runs along a row, a column or a diagonal.
        for step in 0..=(to - from).abs().max_element() {
            let at = (from + (to - from).signum() * step).as_uvec2().min(size - 1);
            picture.pixels[(at.y * size.x + at.x) as usize] = INK;
        }
    }
    picture
}
