//! `terrafan mesh`.

use std::path::PathBuf;

use terrafan::export::{Base, MeshFormat, Model, ModelOptions, Region, Surface};
use terrafan::glam::dvec2;
use terrafan::{Error, Extent, Gpu, Selector, Terrain, tin};

use super::diagnostics::{warn_if_no_terrain_visible, warn_if_underground};
use super::memory::get_available_bytes;
use super::options::{Loaded, View};
use super::output::reject_terminal;
use super::pipeline_warmup::create_flat_terrain;
use super::progress::with_bar;
use super::values::{finite, numbers, path_ending, positive};
use super::{Failure, print_message, warn_if_coarse};

/// The maximum triangle count of a mesh within `--max-error-m`, however much memory there is.
const MAX_TRIANGLE_COUNT: u32 = 1 << 28;
/// Peak memory for each triangle of the quadtree's mesh, while the tiles' meshes are joined.
const BYTES_PER_TRIANGLE: u64 = 56;
/// The same with `--tin` or `--solid`, whose vectors grow by doubling.
const BYTES_PER_TRIANGLE_WITH_GROWTH: u64 = 96;
/// Peak memory for each texel of a `.glb`: RGBA, and a PNG in a vector that grows by doubling.
const BYTES_PER_TEXEL: u64 = 10;
/// This many triangles are always attempted. They fit in memory that the allocator has reserved
/// already, which does not count as available.
const MIN_TRIANGLE_LIMIT: u64 = 1 << 20;

/// The options that choose a mesh for a camera.
const FOR_A_CAMERA: [&str; 14] = [
    "eye",
    "target",
    "fov",
    "ortho",
    "ortho_height",
    "size",
    "max_error",
    "strict",
    "criterion",
    "stitch",
    "max_triangles",
    "shading",
    "max_shading_error",
    "light_test",
];

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Without --max-error-m, the mesh is the one that is drawn for the camera. It covers the whole
terrain, and is coarse where the camera does not look.

A .ply is in the input's coordinates. The others are in metres from an origin that they record.

Examples:
  terrafan mesh dem.tif -o dem.glb --max-error-m 5 --imagery aerial.tif
  terrafan mesh dem.tif -o small.glb --max-error-m 5 --tin
  terrafan mesh dem.tif -o peak.ply --max-error-m 1 --region 600000,5020000,606000,5028000
  terrafan mesh dem.tif -o print.stl --max-error-m 10 --solid --size-mm 150 --exaggeration 1.5
  terrafan mesh dem.tif -o view.obj --eye 595000,5010000,4000 --max-error 4"
)]
pub struct Args {
    /// The mesh to write: .ply, .glb, .obj or .stl, or `-` for a PLY on standard output
    #[arg(short, long, value_name = "OUT", value_parser = path_ending(MeshFormat::EXTENSIONS))]
    output: PathBuf,
    /// Keep all the land within this many metres of its true height, with no camera and no graphics
    /// device. 0 loses nothing
    #[arg(long, value_name = "M", value_parser = not_negative, conflicts_with_all = FOR_A_CAMERA)]
    max_error_m: Option<f64>,
    /// Use irregular triangles: far fewer for the same --max-error-m, in more time
    #[arg(long, requires = "max_error_m")]
    tin: bool,
    /// Only the cells that this box touches, in the input's coordinates
    #[arg(long, value_name = "WEST,SOUTH,EAST,NORTH", value_parser = numbers::<4>)]
    region: Option<[f64; 4]>,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    view: View,
}

#[derive(Debug, clap::Args)]
struct ModelArgs {
    /// Close the mesh with walls and a floor, for printing
    #[arg(long, help_heading = "Model")]
    solid: bool,
    /// Scale the longer side to this many millimetres, which are then the unit of an .stl or .obj
    #[arg(long, value_name = "MM", value_parser = positive, help_heading = "Model")]
    size_mm: Option<f64>,
    /// The solid's thickness under the lowest land [default: 2% of the longer side]
    #[arg(long, value_name = "MM", value_parser = positive, requires_all = ["solid", "size_mm"], help_heading = "Model")]
    base_mm: Option<f64>,
    /// The same, in metres of the terrain
    #[arg(long, value_name = "M", value_parser = positive, requires = "solid", conflicts_with = "base_mm", help_heading = "Model")]
    base_m: Option<f64>,
    /// The most pixels along a side of the imagery in a .glb
    #[arg(long, value_name = "PX", default_value_t = ModelOptions::default().texture_px, help_heading = "Model")]
    texture_px: u32,
}

impl ModelArgs {
    fn options(&self, format: MeshFormat) -> Result<ModelOptions, Failure> {
        let base = self.base_mm.map(Base::Millimetres).or(self.base_m.map(Base::Metres));
        let options = ModelOptions {
            solid: self.solid.then(|| base.unwrap_or_default()),
            size_mm: self.size_mm,
            texture_px: self.texture_px,
        };
        options.check(format)?;
        Ok(options)
    }
}

fn not_negative(text: &str) -> Result<f64, String> {
    Some(finite(text)?).filter(|n| *n >= 0.0).ok_or("it must be 0 or more".into())
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let (view, format) = (&args.view, MeshFormat::of(&args.output).unwrap_or(MeshFormat::Ply));
    let options = args.model.options(format)?;
    reject_terminal(&args.output)?;
    view.input.check_outputs([&args.output])?;
    let opened = view.open_input()?;
    // A bad region is reported before the bake, and a bad grid by the bake.
    if args.region.is_some()
        && let Ok(flat_terrain) = create_flat_terrain(opened.metadata().clone())
    {
        region(&flat_terrain, args.region)?;
    }
    let open_device = || if args.max_error_m.is_some() { Ok(None) } else { view.work.gpu() };
    let (loaded, gpu) = view.load_opened(opened, open_device, Option::as_ref)?;
    let terrain = &loaded.terrain;
    let region = region(terrain, args.region)?;
    let surface = match args.max_error_m {
        Some(max_error_m) => triangulate_within(args, terrain, max_error_m, region, format)?,
        None => drawn(view, &loaded, gpu.as_ref(), region)?,
    };
    let model = Model::of_terrain(surface, terrain, &options).map_err(|e| view.input.failure(e))?;
    if let Some(max_error_m) = args.max_error_m.filter(|_| format != MeshFormat::Ply)
        && let Some(rounding_m) = model.rounding_over_m(max_error_m)
    {
        let cause = format!("this format's floats move the land by up to {rounding_m:.1e} m");
        if max_error_m > 0.0 {
            return Err(Failure::Failed(format!(
                "{cause}, which is over --max-error-m {max_error_m}; write a .ply, or a smaller \
                 --region"
            )));
        }
        // A bound of 0 requests every sample, at the format's own precision.
        print_message(&format!("note: {cause}; a .ply is exact"));
    }
    model.save(&args.output, format)?;

    if options.size_mm.is_some() {
        let [x, y, z] = model.size().to_array();
        print_message(&format!("note: the model is {x:.1} x {y:.1} x {z:.1} mm"));
    }
    if let Some(pieces @ 2..) = model.pieces() {
        print_message(&format!("note: holes part the solid into {pieces} pieces"));
    }
    if terrain.imagery().is_some() && format != MeshFormat::Glb {
        print_message("note: the imagery is left out, because only a .glb holds it");
    }
    Ok(())
}

fn region(terrain: &Terrain, sides: Option<[f64; 4]>) -> terrafan::Result<Region> {
    sides.map_or(Ok(Region::whole(terrain)), |[west, south, east, north]| {
        Region::new(terrain, [dvec2(west, south), dvec2(east, north)])
    })
}

/// The surface within `max_error_m`, unless it is too large for `format` or for the available memory.
fn triangulate_within(
    args: &Args,
    terrain: &Terrain,
    max_error_m: f64,
    region: Region,
    format: MeshFormat,
) -> terrafan::Result<Surface> {
    let texel_count =
        terrain.imagery().filter(|_| format == MeshFormat::Glb).map_or(0, |imagery| {
            let [first, last] = region.samples();
            let size = (last - first + 1).as_dvec2() * f64::from(imagery.info().shift).exp2();
            size.element_product().min(f64::from(args.model.texture_px).powi(2)) as u64
        });
    let bytes_per_triangle = if args.tin || args.model.solid {
        BYTES_PER_TRIANGLE_WITH_GROWTH
    } else {
        BYTES_PER_TRIANGLE
    };
    let available_bytes = get_available_bytes();
    let memory_limit =
        available_bytes.saturating_sub(BYTES_PER_TEXEL * texel_count) / bytes_per_triangle;
    let format_limit = format.max_triangles().min(MAX_TRIANGLE_COUNT);
    let max_triangles = memory_limit.clamp(MIN_TRIANGLE_LIMIT, format_limit.into()) as u32;

    let surface = match args.tin {
        true => with_bar("Meshing", |progress| {
            tin::triangulate(terrain, max_error_m, region, max_triangles, progress)
        }),
        false => Surface::within(terrain, max_error_m, region, max_triangles),
    };
    surface.map_err(|error| match error {
        Error::TooLarge(cause) if max_triangles < format_limit => Error::TooLarge(format!(
            "not enough memory ({} MiB available): {cause}",
            available_bytes >> 20
        )),
        _ => error,
    })
}

/// The surface that is drawn for the camera.
fn drawn(
    view: &View,
    Loaded { terrain, camera, settings, memory }: &Loaded,
    gpu: Option<&Gpu>,
    region: Region,
) -> Result<Surface, Failure> {
    let mut selector = Selector::new(gpu, terrain, *memory)?;
    selector.light = view.light();
    warn_if_underground(terrain, camera)?;
    warn_if_no_terrain_visible(terrain, &[*camera])?;
    let selection = selector.select(camera, settings, Extent::Whole)?;
    view.check_strict(&selection.stats)?;
    warn_if_coarse(settings, *memory, &selection.stats);
    Ok(Surface::drawn(terrain, &selection.mesh, region)?)
}
