//! Times the streaming of `.tfan` files at 1080p, within 512 MiB of device memory: the first frame,
//! warm frames of equal triangle counts, and a low flight at 1 px.
//!
//! The arguments are the files. With none, it bakes a landscape of 4097² samples. The output is
//! Markdown.

mod support;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use terrafan::glam::DVec3;
use terrafan::{Camera, Extent, Gpu, GpuMemory, Lens, LodPath, LodSettings, Renderer, Terrain};

use self::support::flight::{self, Flight};
use self::support::{
    FULL_HD, REFRESH, Result, arguments, baked_landscape, figures, frame, heading, in_turns,
    lod_ms, ms_since, name_of, plain,
};

const TRIANGLES: f64 = 200_000.0;

/// The most memory that the process has held, where the system tells.
fn peak_mib() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
    Some(kib.trim().parse::<u64>().ok()? >> 10)
}

/// Straight down from over the middle, with land in every pixel.
fn above(terrain: &Terrain) -> Result<Camera> {
    let ground = terrain.position(terrain.size().as_ivec2() / 2)?.ok_or("the middle is a hole")?;
    let target = terrain.placement().input_from_world(ground);
    let side_m = (terrain.size().as_dvec2() * terrain.placement().cell_m()).min_element();
    Ok(Camera {
        eye: target + DVec3::Z * side_m / 3.0,
        target,
        lens: Lens::Perspective { fov_deg: 60.0 },
        size: FULL_HD,
    })
}

/// Opens a file and draws its first frame. Also returns the milliseconds that all of that took, and
/// those of the draw alone.
fn first_frame(gpu: &Gpu, path: &Path) -> Result<(Terrain, Renderer, [f64; 2])> {
    let start = Instant::now();
    let terrain = Terrain::open(path)?;
    let mut renderer =
        Renderer::with_memory(gpu, &terrain, LodPath::Gpu, GpuMemory::from_mib(512)?)?;
    let camera = terrain.overview(60.0, FULL_HD);
    renderer.stream(&camera, &LodSettings::default(), &plain(), Duration::ZERO)?;
    let passes = renderer.finish()?.ok_or("no frame came back")?.passes_ms;
    Ok((terrain, renderer, [ms_since(start), passes["draw"]]))
}

/// A view with all its tiles resident, at the bound that gives it [`TRIANGLES`].
struct Warm {
    name: String,
    renderer: Renderer,
    camera: Camera,
    settings: LodSettings,
}

impl Warm {
    fn new(name: String, mut renderer: Renderer, camera: Camera) -> Result<Self> {
        let mut settings = LodSettings { max_error_px: 2.0, ..LodSettings::default() };
        for _ in 0..6 {
            let stats = renderer.selector().select(&camera, &settings, Extent::InView)?.stats;
            settings.max_error_px *= (f64::from(stats.triangles) / TRIANGLES).powf(0.6);
        }
        let triangles = renderer.render(&camera, &settings, &plain())?.lod.triangles;
        let depths = renderer.depth()?.pixels;
        let land = 100 * depths.iter().filter(|depth| !depth.is_nan()).count() / depths.len();
        Ok(Self { name: format!("{name} | {triangles} | {land}%"), renderer, camera, settings })
    }

    /// The milliseconds of the compute passes, and of the whole frame.
    fn frame(&mut self) -> Result<[f64; 2]> {
        let (stats, ms) =
            frame(&mut self.renderer, &self.camera, &self.settings, &plain(), REFRESH)?;
        Ok([lod_ms(&stats), ms])
    }
}

fn main() -> Result<()> {
    let mut paths = Vec::from_iter(arguments().into_iter().map(PathBuf::from));
    let (gpu, folder) = (Gpu::new()?, tempfile::tempdir()?);
    if paths.is_empty() {
        paths.push(baked_landscape(&gpu, 4097, 0, folder.path())?);
    }
    // This compiles the pipelines.
    paths.iter().try_for_each(|path| first_frame(&gpu, path).map(drop))?;
    let firsts = in_turns(&mut paths, 21, |path| Ok(first_frame(&gpu, path)?.2))?;

    println!("{}; times in ms", gpu.name());
    heading(&format!("Terrain | First frame | Its draw | {} | Process MiB", flight::HEADINGS));
    for (path, first_ms) in paths.iter().zip(firsts) {
        // Starts the peak of memory afresh, where the system can.
        let _ = std::fs::write("/proc/self/clear_refs", "5");
        let (terrain, mut renderer, _) = first_frame(&gpu, path)?;
        let flight = Flight::fly(&terrain, &mut renderer)?.cells();
        let peak = peak_mib().map_or("-".into(), |mib| mib.to_string());
        println!("| {} | {} | {flight} | {peak} |", name_of(path), figures(first_ms));
    }

    let mut views = Vec::new();
    for (view, path) in ["default", "low", "above"]
        .into_iter()
        .flat_map(|view| paths.iter().map(move |path| (view, path)))
    {
        let (terrain, renderer, _) = first_frame(&gpu, path)?;
        let camera = match view {
            "low" => flight::camera_at(&terrain, 0.0)?,
            "above" => above(&terrain)?,
            _ => terrain.overview(60.0, FULL_HD),
        };
        views.push(Warm::new(format!("{} {view}", name_of(path)), renderer, camera)?);
    }
    let times = in_turns(&mut views, if gpu.is_software() { 41 } else { 301 }, Warm::frame)?;
    heading("View | Triangles | Land in the picture | Compute | Frame");
    for (view, ms) in views.iter().zip(times) {
        println!("| {} | {} |", view.name, figures(ms));
    }
    Ok(())
}
