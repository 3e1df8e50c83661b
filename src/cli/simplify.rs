//! `terrafan simplify`.

use std::path::PathBuf;

use terrafan::export::{MeshFormat, Model, Surface};
use terrafan::glam::{DVec3, UVec2, Vec3};
use terrafan::tin::{self, Cut, Hierarchy, Rules};
use terrafan::{Camera, Error, Shading};

use super::input::Heights;
use super::light::LightArgs;
use super::output::{is_standard_output, reject_terminal};
use super::values::{finite, numbers, path_ending, positive, size};
use super::{Failure, print, print_message};

#[derive(Debug, clap::Args)]
#[command(
    mut_arg("shading", |shading| shading.default_value("phong")
        .help("How the result will be shaded. Under `pixel`, as with a normal map, only its shape counts")),
    after_help = "Lengths are in the model's own unit. For the camera and the sun, Z is up and Y is north.
A mesh for a camera has normals, and is coarse where the camera does not look.

Examples:
  terrafan simplify cliff.ply -o light.ply --max-distance 0.02
  terrafan simplify part.stl -o part.glb --max-distance 0.1 --sharp-angle 25
  terrafan simplify bonnet.obj -o view.glb --eye 350,-900,1500 --sun 25,45 --material glossy"
)]
pub struct Args {
    /// The surface to simplify: .obj, .ply or .stl
    model: PathBuf,
    /// The mesh to write: .ply, .glb, .obj or .stl, or `-` for a PLY on standard output
    #[arg(short, long, value_name = "OUT", value_parser = path_ending(MeshFormat::EXTENSIONS))]
    output: PathBuf,
    /// Keep the result within this distance of the whole model, with no camera
    #[arg(long, value_name = "D", value_parser = finite, conflicts_with_all = ["View", "LightArgs"],
        required_unless_present_any = ["eye", "target", "sun", "max_error", "max_shading_error"])]
    max_distance: Option<f64>,
    /// Keep edges that fold by more than this, unless they are a scan's noise. 180 keeps none
    #[arg(long, value_name = "DEG", default_value_t = Rules::default().sharp_deg)]
    sharp_angle: f64,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    light: LightArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Camera")]
struct View {
    /// Where the camera is [default: above the model, to its south]
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>)]
    eye: Option<[f64; 3]>,
    /// The point to look at [default: the middle of the model]
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>)]
    target: Option<[f64; 3]>,
    /// The vertical field of view
    #[arg(long, value_name = "DEG", default_value_t = 60.0, value_parser = positive)]
    fov: f64,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = size)]
    size: UVec2,
    /// The furthest that the result may be from the model, in pixels
    #[arg(long, value_name = "PX", default_value_t = 1.0)]
    max_error: f64,
}

impl View {
    /// The mesh for the camera, and its normals.
    fn mesh(
        &self,
        surface: &Surface,
        rules: &Rules,
        lit: &LightArgs,
    ) -> terrafan::Result<(Surface, Vec<Vec3>)> {
        let hierarchy = Hierarchy::new(surface, rules)?;
        let overview = hierarchy.overview(self.fov, self.size);
        let target = self.target.map_or(overview.target, DVec3::from);
        let eye = self.eye.map_or(overview.eye + target - overview.target, DVec3::from);
        let (camera, mut cut) = (Camera { eye, target, ..overview }, Cut::new(&hierarchy));
        cut.for_view(&camera, &lit.light(), &lit.settings(self.max_error))?;
        let projection = camera.projection(hierarchy.placement())?;
        if !surface.positions.iter().any(|&at| projection.shows(projection.project(at))) {
            print_message("warning: no vertex of the model is in view; check --eye and --target");
        }
        Ok(cut.shaded())
    }
}

fn create_shaded_model((surface, normals): (Surface, Vec<Vec3>)) -> terrafan::Result<Model> {
    Model::new(surface)?.with_normals(normals)
}

/// A model that `surface` is within `max_distance` of, after `format` has rounded it.
fn simplify_within(
    surface: &Surface,
    max_distance: f64,
    rules: &Rules,
    format: MeshFormat,
) -> terrafan::Result<Model> {
    let has_f32 = matches!(format, MeshFormat::Glb | MeshFormat::Stl);
    // The part of `max_distance` that is left for rounding. The first guess is nearly always enough.
    let mut margin = if has_f32 && max_distance > 0.0 { max_distance / 256.0 } else { 0.0 };
    loop {
        let simplified = tin::simplify(surface, max_distance - margin, rules)?;
        let model = match format {
            // A .glb always has normals, which must not blur the sharp edges.
            MeshFormat::Glb => create_shaded_model(tin::shade(&simplified, rules)?)?,
            _ => Model::new(simplified)?,
        };
        let rounding = if has_f32 { model.measure_rounding() } else { 0.0 };
        if rounding <= margin {
            return Ok(model);
        } else if rounding > max_distance {
            return Err(Error::Terrain(format!(
                "the 32-bit floats of an .stl or a .glb would move a vertex by {rounding:.1e}, \
                 which exceeds --max-distance {max_distance}; write a .ply or an .obj"
            )));
        }
        margin = max_distance.min(2.0 * rounding);
    }
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let (view, format) = (&args.view, MeshFormat::of(&args.output).unwrap_or(MeshFormat::Ply));
    let rules = Rules { sharp_deg: args.sharp_angle, ..Rules::default() };
    let settings = args.light.settings(view.max_error);
    rules.check().and(args.light.light().check()).and(settings.check())?;
    reject_terminal(&args.output)?;
    let files = Heights::default();
    files.check_outputs([&args.output])?;
    files.check_kept(std::slice::from_ref(&args.model))?;

    let surface = tin::read_model(&args.model)?;
    let model = match args.max_distance {
        Some(max_distance) => simplify_within(&surface, max_distance, &rules, format),
        None => view.mesh(&surface, &rules, &args.light).and_then(create_shaded_model),
    };
    let model = model.map_err(|error| match error {
        Error::Terrain(cause) => {
            Failure::Failed(format!("cannot use {}: {cause}", args.model.display()))
        }
        _ => error.into(),
    })?;
    model.save(&args.output, format)?;
    if args.max_distance.is_none()
        && settings.shading != Shading::Pixel
        && format == MeshFormat::Stl
    {
        print_message(
            "note: an .stl has no normals at its vertices, so it will not be lit as the model is",
        );
    }
    let summary =
        format!("{} triangles, from {}", model.surface().triangles.len(), surface.triangles.len());
    // The mesh is saved, so the command must not fail now.
    if is_standard_output(&args.output) || print(&summary).is_err() {
        print_message(&summary);
    }
    Ok(())
}
