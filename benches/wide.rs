//! Every command and every main library call, on a tiny terrain and on a large one. The output is
//! Markdown, in milliseconds. An argument keeps only the commands that contain it, or is `library`.

mod support;

use std::fs::File;
use std::io::{BufWriter, sink};
use std::path::{Path, PathBuf};

use terrafan::export::{
    MeshFormat, Model, ModelOptions, Region, Surface, write_geotiff, write_png,
};
use terrafan::glam::UVec2;
use terrafan::{
    Baker, Dem, Extent, Gpu, GpuMemory, Landscape, Layer, LodPath, LodSettings, ReadOptions,
    Renderer, Selector, Style, Terrain, tin,
};

use self::support::{
    FULL_HD, Result, arguments, figures, heading, median, plain, run, terrafan, timed,
};

const SIDES: [u32; 2] = [129, 4097];

/// In order: `simplify` reads what `mesh` wrote.
const COMMANDS: [&str; 16] = [
    "generate --size SIZE -o out.tif",
    "info dem.tif",
    "probe dem.tif --cell 64,64",
    "bake dem.tif -o dem.tfan",
    "render dem.tif -o out.png --look plain",
    "render dem.tif -o out.png",
    "render dem.tfan -o out.png",
    "render dem.tif -o out.png --size 3840x2160 --look plain",
    "render dem.tif -o out.png --size 3840x2160",
    "fly dem.tif -o frames --frames 8",
    "mesh dem.tif -o out.glb",
    "mesh dem.tif -o out.glb --max-error-m 10 --tin",
    "mesh dem.tif -o model.ply --max-error-m 10",
    "simplify model.ply -o out.glb --max-distance 20",
    "profile dem.tif --frames 8",
    "verify dem.tif",
];

/// The median of up to five runs, of which no more are begun after three seconds.
fn time<T, E>(mut work: impl FnMut() -> std::result::Result<T, E>) -> Result<f64>
where
    Box<dyn std::error::Error>: From<E>,
{
    let mut all = Vec::new();
    while all.len() < 5 && all.iter().sum::<f64>() < 3e3 {
        all.push(timed(&mut work)?.1);
    }
    Ok(median(all))
}

fn time_command(line: &str, side: u32, folder: &Path) -> Result<f64> {
    let line = line.replace("SIZE", &format!("{side}x{side}"));
    time(|| run(terrafan().args(line.split(' ')).current_dir(folder)))
}

fn time_calls(gpu: &Gpu, folder: &Path) -> Result<Vec<(&'static str, f64)>> {
    let (path, settings) = (&folder.join("dem.tif"), &LodSettings::default());
    let (dem, terrain) = (Dem::open(path, &ReadOptions::default())?, &Terrain::open(path)?);
    let (camera, whole) = (&terrain.overview(60.0, FULL_HD), Region::whole(terrain));
    let large = &terrain.overview(60.0, 2 * FULL_HD);
    let fresh = || Renderer::new(gpu, terrain, LodPath::Gpu);
    let first = |style| time(|| fresh()?.render(camera, settings, &style));
    let (mut on_gpu, mut on_cpu) = (Selector::on_gpu(gpu, terrain)?, Selector::on_cpu(terrain)?);
    let mut renderer = fresh()?;
    let mut warm = |camera, style| {
        renderer.render(camera, settings, &style)?;
        time(|| renderer.render(camera, settings, &style))
    };
    let mut rows = vec![
        ("`Dem::open`", time(|| Dem::open(path, &ReadOptions::default()))?),
        ("`Terrain::bake`", time(|| Terrain::bake(&mut &dem, &Baker::suited_to(gpu)))?),
        ("`Gpu::new`", time(Gpu::new)?),
        ("`Layer::new`", time(|| Layer::new(gpu, terrain, GpuMemory::default()))?),
        ("`Renderer::new` and `render`, plain", first(plain())?),
        ("The same, natural", first(Style::default())?),
        ("`render` again at 4K, plain", warm(large, plain())?),
        ("At 1080p, plain", warm(camera, plain())?),
        ("At 4K, natural", warm(large, Style::default())?),
        ("At 1080p, natural", warm(camera, Style::default())?),
    ];
    let (picture, surface) =
        (renderer.picture()?, || Surface::within(terrain, 10.0, whole, u32::MAX));
    let model = Model::of_terrain(surface()?, terrain, &ModelOptions::default())?;
    rows.extend([
        ("`picture`", time(|| renderer.picture())?),
        ("`depth`", time(|| renderer.depth())?),
        ("`write_png`", time(|| write_png(sink(), &picture))?),
        ("`Selector::select`, shaders", time(|| on_gpu.select(camera, settings, Extent::InView))?),
        ("The same, CPU reference", time(|| on_cpu.select(camera, settings, Extent::InView))?),
        ("`Surface::within`, 10 m", time(surface)?),
        (
            "`tin::triangulate`, 10 m",
            time(|| tin::triangulate(terrain, 10.0, whole, u32::MAX, &mut |_| ()))?,
        ),
        ("`Model::save`, glTF", time(|| model.save(folder.join("out.glb"), MeshFormat::Glb))?),
    ]);
    Ok(rows)
}

fn main() -> Result<()> {
    let (gpu, root) = (Gpu::new()?, tempfile::tempdir()?);
    let filter = arguments().pop().unwrap_or_default();
    let prepare = |side: u32| -> Result<PathBuf> {
        let folder = root.path().join(side.to_string());
        std::fs::create_dir(&folder)?;
        let file = BufWriter::new(File::create(folder.join("dem.tif"))?);
        write_geotiff(file, &mut Landscape::new(UVec2::splat(side), 30.0, 1)?, &mut |_| ())?;
        Ok(folder)
    };
    let ([tiny, large], [tiny_side, large_side]) =
        ([prepare(SIDES[0])?, prepare(SIDES[1])?], SIDES);

    println!("{}; times in ms", gpu.name());
    heading(&format!("Command | {tiny_side}² | {large_side}²"));
    for line in COMMANDS.iter().filter(|line| line.contains(&filter)) {
        let ms = [time_command(line, tiny_side, &tiny)?, time_command(line, large_side, &large)?];
        println!("| `{line}` | {} |", figures(ms));
    }
    if "library".contains(&filter) {
        heading(&format!("Call | {tiny_side}² | {large_side}²"));
        for ((name, tiny_ms), (_, large_ms)) in
            time_calls(&gpu, &tiny)?.into_iter().zip(time_calls(&gpu, &large)?)
        {
            println!("| {name} | {} |", figures([tiny_ms, large_ms]));
        }
    }
    Ok(())
}
