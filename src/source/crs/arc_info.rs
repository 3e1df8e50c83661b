//! The `.prj` of Arc/Info: a keyword and its value on each line.

use super::method::{Parameters, format_projection};
use super::{Axes, Crs, Datum, datum, ellipsoids, proj_string, units};
use crate::geo::Ellipsoid;

/// `text` is in lower case.
pub fn parse(text: &str) -> Result<Option<Crs>, String> {
    let lines = || text.split(['\n', '\r']).map(|line| line.split("/*").next().unwrap_or(line));
    let get = |key: &str| {
        lines().map(str::split_whitespace).find_map(|mut words| {
            words.next().filter(|word| *word == key)?;
            words.next()
        })
    };
    let number = |key| get(key).and_then(|word| word.parse::<f64>().ok());
    // A number is how many of the unit make a metre.
    let length_m = |word: &str| match word.parse::<f64>() {
        Ok(count) if count.is_normal() && count > 0.0 => Ok(1.0 / count),
        _ if word == "feet" => Ok(units::US_SURVEY_FOOT_M),
        _ => units::by_name(word).map_err(|cause| cause + "; export it again, as WKT"),
    };
    let datum = get("datum").and_then(Datum::by_name);
    let named = ["datum", "spheroid"].iter().find_map(|key| ellipsoids::by_name(get(key)?));
    let ellipsoid = named.unwrap_or(Ellipsoid::WGS84);
    let (epsg, axes) = match get("projection") {
        None | Some("unknown") => return Ok(None),
        Some("geographic") => {
            let unit_deg = match get("units") {
                Some("ds") => 1.0 / 3600.0,
                Some("dm") => 1.0 / 60.0,
                Some("radians") => 1_f64.to_degrees(),
                _ => 1.0,
            };
            let epsg = datum.filter(|_| unit_deg == 1.0).map(Datum::geographic);
            (epsg, Axes::Angular { ellipsoid, unit_deg })
        }
        Some(projection) => {
            let unit_m = get("units").map_or(Ok(1.0), length_m)?;
            let zone = number("zone").filter(|_| projection == "utm" && unit_m == 1.0);
            let shift = ["xshift", "yshift"].map(|key| number(key).unwrap_or(0.0));
            let zone = zone.and_then(|zone| match shift {
                [0.0, 0.0] => Some(zone),
                [0.0, 1e7] => Some(-zone),
                _ => None,
            });
            let epsg = datum.zip(zone).and_then(|(datum, zone)| datum.utm(zone as i32));
            (epsg, Axes::Planar { unit_m })
        }
    };
    let horizontal = lines().filter(|line| !line.starts_with("zunits"));
    let definition = horizontal.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    let datum_parameters =
        proj_string::format_ellipsoid(ellipsoid) + &datum::format_id(get("datum").unwrap_or(""));
    let projection = match axes {
        Axes::Angular { .. } => format!("+proj=longlat {datum_parameters}"),
        Axes::Planar { unit_m } => {
            let lines = lines().skip_while(|line| !line.starts_with("parameters")).skip(1);
            let values = Vec::from_iter(lines.filter_map(parse_value));
            let is_shifted =
                ["xshift", "yshift"].iter().any(|key| number(key).unwrap_or(0.0) != 0.0);
            (get("projection").filter(|_| !is_shifted))
                .and_then(|name| convert_projection(name, &values))
                .map_or(definition.clone(), |projection| {
                    format!("{projection} {datum_parameters} +to_meter={unit_m}")
                })
        }
    };
    Ok(Some(Crs {
        projection: Some(projection),
        definition,
        z_unit_m: get("zunits").filter(|word| *word != "no").map(length_m).transpose()?,
        ..Crs::new(epsg, axes)
    }))
}

/// Parses a line of the parameter list: a number, or degrees, minutes and seconds.
fn parse_value(line: &str) -> Option<f64> {
    let parts: Vec<f64> = line.split_whitespace().map(str::parse).collect::<Result<_, _>>().ok()?;
    let magnitude: f64 = parts
        .iter()
        .zip([1.0, 60.0, 3600.0])
        .map(|(part, per_degree)| part.abs() / per_degree)
        .sum();
    Some(magnitude.copysign(*parts.first()?))
}

/// The PROJ string of a projection from its parameter list, if its name is known.
fn convert_projection(name: &str, values: &[f64]) -> Option<String> {
    let mut parameters = Parameters::default();
    let Parameters {
        latitude,
        longitude,
        first_parallel,
        second_parallel,
        scale,
        easting_m,
        northing_m,
        ..
    } = &mut parameters;
    let (method, mut fields) = match name {
        "albers" => ("albers", vec![first_parallel, second_parallel, longitude, latitude]),
        "lambert" => {
            ("lambertconformalconic", vec![first_parallel, second_parallel, longitude, latitude])
        }
        "transverse" => ("transversemercator", vec![scale, longitude, latitude]),
        "polar" => ("polarstereographic", vec![longitude, first_parallel]),
        "mercator" => ("mercator", vec![longitude, first_parallel]),
        "polyconic" => ("polyconic", vec![longitude, latitude]),
        _ => return None,
    };
    fields.extend([easting_m, northing_m]);
    if fields.len() != values.len() {
        return None;
    }
    fields.into_iter().zip(values).for_each(|(field, &value)| *field = Some(value));
    Some(format_projection(method, parameters))
}
