//! `terrafan info`.

use terrafan::glam::DMat2;
use terrafan::{ImageryInfo, Metadata, Tally};

use super::input::{Input, Opened};
use super::progress::with_bar;
use super::{Failure, print};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  terrafan info dem.tif --json")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let mut opened = args.input.open()?;
    let imagery = match (args.input.drape(&opened)?, &opened) {
        (Some(drape), _) => Some(drape.info()),
        (None, Opened::File(input)) => input.imagery().map(|imagery| imagery.info().clone()),
        (None, Opened::Demo(_)) => None,
    };
    let (tally, assumed) = match &mut opened {
        Opened::Demo(dem) => (Tally::of(&dem.values), Vec::new()),
        Opened::File(input) => {
            (with_bar("Reading", |progress| input.tally(progress))?, input.assumptions().to_vec())
        }
    };
    let meta = opened.metadata();
    args.input.print_notes(meta);
    args.input.print_relief_note(meta, &tally);
    print(&match args.json {
        true => json(meta, &tally, imagery, &assumed),
        false => table(&args.input.name(), meta, &tally, imagery, &assumed),
    })
}

fn texels_per_cell(imagery: &ImageryInfo) -> f64 {
    f64::from(imagery.shift).exp2()
}

/// Ground metres east and north for each projected metre of X and Y, on a plane.
fn get_ground_scale(meta: &Metadata) -> Option<DMat2> {
    let georef = &meta.georeference;
    let scale = georef.ground_from_input.map_or(DMat2::IDENTITY, |map| map.matrix2 / georef.unit_m);
    (georef.ellipsoid.is_none() && !georef.is_scale_unknown).then_some(scale)
}

/// The table's row on the projection's scale, unless that is 1 throughout the grid.
fn describe_ground(meta: &Metadata) -> Option<String> {
    let georef = &meta.georeference;
    if georef.is_scale_unknown {
        return Some("the scale of the projection cannot be computed".into());
    }
    let Some(scale) = get_ground_scale(meta) else {
        return (!georef.is_geographic()).then(|| "equirectangular, on the ellipsoid".into());
    };
    let [x, y] = [scale.x_axis, scale.y_axis].map(|axis| format!("{:.4}", axis.length()));
    let error = georef.scale_error.map(|error| format!(", within {:.1}%", error * 100.0));
    (scale != DMat2::IDENTITY || error.is_some())
        .then(|| format!("{x} m a projected metre in X, {y} in Y{}", error.unwrap_or_default()))
}

fn json(
    meta: &Metadata,
    tally: &Tally,
    imagery: Option<ImageryInfo>,
    assumed: &[String],
) -> String {
    let (drawn_z_scale, relief_note) = meta.fitted_relief(tally).unzip();
    let notes = assumed.iter().chain(&meta.notes).chain(&relief_note).cloned();
    let range = tally.range_m(meta);
    let object = serde_json::json!({
        "width": meta.size.x,
        "height": meta.size.y,
        "min": range.map(|[low, _]| low),
        "max": range.map(|[_, high]| high),
        "nodata_cells": tally.holes,
        "epsg": meta.georeference.epsg,
        "geotransform": meta.georeference.geotransform,
        "geographic": meta.georeference.is_geographic(),
        "ellipsoid": meta.georeference.ellipsoid,
        "xy_unit_m": (!meta.georeference.is_geographic()).then_some(meta.georeference.unit_m),
        "ground_scale": get_ground_scale(meta).map(|scale| scale.transpose().to_cols_array_2d()),
        "scale_error": meta.georeference.scale_error,
        "body": meta.georeference.ellipsoid.or(meta.georeference.body),
        "z_scale": meta.z_scale,
        "z_offset": meta.z_offset_m,
        "drawn_z_scale": drawn_z_scale.unwrap_or(meta.z_scale),
        "imagery": imagery.map(|imagery| serde_json::json!({
            "name": imagery.name,
            "width": imagery.size.x,
            "height": imagery.size.y,
            "texels_per_cell": texels_per_cell(&imagery),
        })),
        "notes": notes.collect::<Vec<_>>(),
    });
    format!("{object:#}")
}

fn table(
    name: &str,
    meta: &Metadata,
    tally: &Tally,
    imagery: Option<ImageryInfo>,
    assumed: &[String],
) -> String {
    let georef = &meta.georeference;
    let unit = match georef.unit_m {
        _ if georef.is_geographic() => "degrees".into(),
        1.0 => "metres".into(),
        unit_m => format!("units of {} m", brief(unit_m)),
    };
    let body = (georef.ellipsoid.or(georef.body))
        .map_or(String::new(), |body| format!(", on a body of radius {} m", body.equator_m));
    let system = georef.epsg.map_or("no EPSG code".into(), |code| format!("EPSG:{code}"));
    let [x, x_col, x_row, y, y_col, y_row] = georef.geotransform_or_plain(meta.size.y);
    let size = meta.size.as_dvec2();
    let span = |start: f64, across: f64, down: f64| {
        let [low, high] = [f64::min, f64::max]
            .map(|pick| start + pick(across * size.x, 0.0) + pick(down * size.y, 0.0));
        format!("{} to {}", brief(low), brief(high))
    };
    let heights = tally
        .range_m(meta)
        .map_or("none".into(), |[low, high]| format!("{} to {} m", brief(low), brief(high)));
    [
        ("input", name.to_owned()),
        ("samples", format!("{} x {}", meta.size.x, meta.size.y)),
        ("coordinates", format!("{system}, in {unit}{body}")),
        ("cell", format!("{} x {}", brief(x_col.hypot(y_col)), brief(x_row.hypot(y_row)))),
        ("x", span(x, x_col, x_row)),
        ("y", span(y, y_col, y_row)),
        ("heights", heights),
        ("scale", format!("{} m a unit, from {} m", brief(meta.z_scale), brief(meta.z_offset_m))),
        ("nodata", format!("{} samples", tally.holes)),
    ]
    .into_iter()
    .chain(describe_ground(meta).map(|text| ("ground", text)))
    .chain(imagery.map(|imagery| {
        let (name, size, texels) = (&imagery.name, imagery.size, texels_per_cell(&imagery));
        (
            "imagery",
            format!("{name}, {} x {} pixels, kept at {texels} texels a cell", size.x, size.y),
        )
    }))
    .chain(assumed.iter().map(|text| ("assumed", text.clone())))
    .map(|(label, value)| format!("{label:<12} {value}"))
    .collect::<Vec<_>>()
    .join("\n")
}

/// A number to eight significant digits.
fn brief(value: f64) -> f64 {
    format!("{value:.7e}").parse().unwrap_or(value)
}
