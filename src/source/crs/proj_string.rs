//! Queries and edits on PROJ strings, the form in which every coordinate system is computed.

use glam::{DMat2, DVec2};

use super::{Axes, ellipsoids, normalize_name, units};
use crate::geo::Ellipsoid;

/// Web Mercator's datum: WGS 84 latitudes on a sphere.
pub const WEB_MERCATOR_DATUM: &str = "+a=6378137 +b=6378137 +nadgrids=@null";
/// The parameters that give the linear unit.
pub const UNIT_KEYS: [&str; 2] = ["units", "to_meter"];
/// The parameters that give the ellipsoid.
pub const ELLIPSOID_KEYS: [&str; 6] = ["ellps", "a", "b", "f", "rf", "R"];

fn split_parameter(word: &str) -> (&str, &str) {
    let word = word.trim_start_matches('+');
    word.split_once('=').unwrap_or((word, ""))
}

pub fn get_parameter<'a>(definition: &'a str, key: &str) -> Option<&'a str> {
    let mut parameters = definition.split_whitespace().map(split_parameter);
    Some(parameters.find(|(name, _)| *name == key)?.1)
}

fn get_number(definition: &str, key: &str) -> Option<f64> {
    get_parameter(definition, key)?.parse().ok()
}

/// The parameters of `definition` whose keys satisfy `predicate`.
pub fn filter_parameters(definition: &str, predicate: impl Fn(&str) -> bool) -> String {
    let words = definition.split_whitespace().filter(|word| predicate(split_parameter(word).0));
    Vec::from_iter(words).join(" ")
}

pub fn remove_parameters(definition: &str, keys: &[&str]) -> String {
    filter_parameters(definition, |key| !keys.contains(&key))
}

pub fn format_ellipsoid(Ellipsoid { equator_m, flattening }: Ellipsoid) -> String {
    format!("+a={equator_m} +b={}", equator_m * (1.0 - flattening))
}

pub fn is_geographic(definition: &str) -> bool {
    matches!(get_parameter(definition, "proj"), Some("longlat" | "latlong"))
}

/// Whether `definition` has [`WEB_MERCATOR_DATUM`].
pub fn has_web_mercator_datum(definition: &str) -> bool {
    get_parameter(definition, "nadgrids") == Some("@null")
        && get_number(definition, "a") == Some(Ellipsoid::WGS84.equator_m)
}

/// Whether the name of a Mercator system says that it is Web Mercator.
pub fn is_web_mercator_name(name: &str) -> bool {
    let name = normalize_name(name);
    ["pseudomercator", "webmercator", "auxiliarysphere", "popularvisuali", "googlemaps"]
        .iter()
        .any(|part| name.contains(part))
}

/// The ellipsoid that latitudes refer to, unless its size is invalid.
pub fn get_ellipsoid(definition: &str) -> Option<Ellipsoid> {
    let number = |key| get_number(definition, key);
    match number("a").or(number("R")).filter(|_| !has_web_mercator_datum(definition)) {
        Some(equator_m) => {
            let inverse = number("rf").or(number("f").filter(|&f| f != 0.0).map(f64::recip));
            ellipsoids::by_axes(equator_m, number("b"), inverse)
        }
        None => {
            let name = get_parameter(definition, "ellps").or(get_parameter(definition, "datum"));
            Some(name.and_then(ellipsoids::by_name).unwrap_or(Ellipsoid::WGS84))
        }
    }
}

pub fn get_axes(definition: &str) -> Option<Axes> {
    get_parameter(definition, "proj")?;
    if is_geographic(definition) {
        return get_ellipsoid(definition).map(Axes::degrees);
    }
    let unit_m = match (get_number(definition, "to_meter"), get_parameter(definition, "units")) {
        (Some(unit_m), _) => unit_m,
        (None, Some(name)) => units::by_name(name).ok()?,
        (None, None) => 1.0,
    };
    Some(Axes::Planar { unit_m })
}

/// The vertical unit in metres, if `definition` has one.
pub fn get_vertical_unit_m(definition: &str) -> Option<f64> {
    get_number(definition, "vto_meter")
        .or_else(|| units::by_name(get_parameter(definition, "vunits")?).ok())
}

/// The directions of X and Y in easting and northing, which `+axis` may reverse or swap.
pub fn get_axis_directions(definition: &str) -> DMat2 {
    let default = if get_parameter(definition, "czech").is_some() { "ws" } else { "en" };
    let direction = |letter| match letter {
        b'e' => DVec2::X,
        b'w' => DVec2::NEG_X,
        b'n' => DVec2::Y,
        b's' => DVec2::NEG_Y,
        _ => DVec2::ZERO,
    };
    match get_parameter(definition, "axis").unwrap_or(default).as_bytes() {
        // GDAL stores a raster with easting first, whatever the order of these two.
        [b'n', b'e', ..] => DMat2::IDENTITY,
        &[x, y, ..] if direction(x).perp_dot(direction(y)) != 0.0 => {
            DMat2::from_cols(direction(x), direction(y))
        }
        _ => DMat2::IDENTITY,
    }
}
