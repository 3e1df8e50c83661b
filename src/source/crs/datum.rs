//! Geodetic datums: how a PROJ string records one, and the shift from it to WGS 84.

use glam::{DVec2, Vec3Swizzles};
use proj_core::{AreaOfInterest, Coord, CrsDef, GeographicCrsDef, SelectionOptions, Transform};
use proj4rs::Proj;

use super::proj_string::{self, ELLIPSOID_KEYS, get_parameter};
use super::projection::{parse_proj, transform_point};
use super::{normalize_name, registry};
use crate::geo::Ellipsoid;

/// WGS 84, and ETRS89, which is within a metre of it and is all that some datums have a shift to.
const TARGET_CODES: [u32; 2] = [4326, 4258];
/// No datum is further from WGS 84. The registry has operations whose rotations are in the wrong unit.
const MAX_SHIFT_DEG: f64 = 0.03;
/// Systems that the registry lacks for their prime meridian or their axes, each with a geographic
/// system that has the same shift.
const DATUM_ALIASES: [(u32, u32); 23] = [
    (2065, 4156),
    (5513, 4156),
    (8352, 8351),
    (4801, 4149),
    (4802, 4218),
    (4803, 4207),
    (4804, 4257),
    (4805, 4312),
    (4806, 4265),
    (4807, 4275),
    (4808, 4280),
    (4809, 4215),
    (4810, 4297),
    (4811, 4304),
    (4813, 4211),
    (4814, 4308),
    (4815, 4120),
    (4816, 4223),
    (4817, 4273),
    (4818, 4156),
    (4820, 4613),
    (4821, 4671),
    (4904, 4666),
];
/// The prime meridians with EPSG codes from 8901, by PROJ's names for them.
const PRIME_MERIDIANS: [&str; 13] = [
    "greenwich",
    "lisbon",
    "paris",
    "bogota",
    "madrid",
    "rome",
    "bern",
    "jakarta",
    "ferro",
    "brussels",
    "stockholm",
    "athens",
    "oslo",
];
const PARIS_DEG: f64 = 2.337_229_17;

/// The PROJ parameter that records a datum's EPSG code or name. PROJ itself ignores it.
pub fn format_id(code_or_name: &str) -> String {
    match normalize_name(code_or_name.strip_prefix("D_").unwrap_or(code_or_name)).as_str() {
        "" => String::new(),
        "wgs84" | "wgs1984" | "6326" => " +datum=WGS84".into(),
        id => format!(" +datum_id={id}"),
    }
}

/// The PROJ string of the system with this EPSG code, for another system to take its datum from.
/// The code replaces the table's Helmert parameters, which suit only one area.
pub fn find_base_definition(epsg: u32) -> Option<String> {
    let definition =
        proj_string::remove_parameters(&registry::find_definition(epsg)?, &["towgs84"]);
    Some(format!("{definition} +base_epsg={epsg}"))
}

/// The PROJ parameter for a declared Helmert shift to WGS 84.
pub fn format_shift(parameters: &[f64]) -> String {
    match parameters.len() {
        3 | 7 => {
            format!(" +towgs84={}", Vec::from_iter(parameters.iter().map(f64::to_string)).join(","))
        }
        _ => String::new(),
    }
}

/// The PROJ parameter for a prime meridian at `longitude`, in units of `unit_deg` degrees.
pub fn format_prime_meridian(longitude: f64, unit_deg: f64) -> String {
    // Writers disagree on whether Paris is in degrees or in the system's grads.
    let is_paris =
        [1.0, 0.9].iter().any(|unit_deg| (longitude * unit_deg - PARIS_DEG).abs() < 1e-7);
    match longitude * unit_deg {
        _ if is_paris => " +pm=paris".into(),
        0.0 => String::new(),
        degrees => format!(" +pm={degrees}"),
    }
}

/// The PROJ parameter for the prime meridian with this EPSG code, if it is known.
pub fn find_prime_meridian(code: u16) -> Option<String> {
    let name = PRIME_MERIDIANS.get(usize::from(code.checked_sub(8901)?))?;
    Some(format!(" +pm={name}"))
}

/// The PROJ parameter for the prime meridian with this name, if it is known.
pub fn find_prime_meridian_by_name(name: &str) -> Option<String> {
    let name = normalize_name(name);
    PRIME_MERIDIANS.contains(&name.as_str()).then(|| format!(" +pm={name}"))
}

/// The transformation between longitude and latitude on a datum and on WGS 84, in degrees.
pub enum DatumShift {
    Identity,
    /// The datum's own geographic system, and WGS 84.
    Helmert(Box<[Proj; 2]>),
    /// To WGS 84, and from it.
    Registry(Box<[Transform; 2]>),
}

impl DatumShift {
    /// The shift of the system with this code and PROJ string near `location`, if one is known.
    ///
    /// A file's own Helmert parameters come first. For a code, the registry's operation for the area
    /// comes before the table's, which is one for the whole datum.
    pub fn find(epsg: Option<u32>, definition: &str, location: DVec2) -> Option<Self> {
        let radii_m = get_radii_m(definition)?;
        let is_geocentric = radii_m.distance(Ellipsoid::WGS84.axes_m().xz()) < 1.5;
        let helmert = get_parameter(definition, "towgs84");
        let is_zero = |values: &str| values.split(',').all(|value| value.parse() == Ok(0.0));
        if matches!(get_parameter(definition, "datum"), Some("WGS84" | "NAD83"))
            || proj_string::has_web_mercator_datum(definition)
            || is_geocentric && helmert.is_some_and(is_zero)
        {
            return Some(Self::Identity);
        }
        let from_registry = || Self::from_registry(find_code(epsg, definition)?, location);
        let found = match (epsg, helmert) {
            (None, Some(_)) => Self::from_parameters(definition),
            _ => from_registry().or_else(|| Self::from_parameters(definition)),
        };
        // Latitudes on a sphere are by custom those of WGS 84.
        found.or((is_geocentric || radii_m.x == radii_m.y).then_some(Self::Identity))
    }

    /// The registry's most accurate operation at `location` that needs no grid file.
    fn from_registry(datum_code: u32, location: DVec2) -> Option<Self> {
        let datum = proj_core::lookup_datum_epsg(datum_code)?.with_epsg(datum_code);
        let source = CrsDef::Geographic(GeographicCrsDef::new(0, datum, ""));
        let location = location.with_x((location.x + 180.0).rem_euclid(360.0) - 180.0);
        let point = Coord::new(location.x, location.y);
        let options =
            SelectionOptions::new().with_area_of_interest(AreaOfInterest::geographic_point(point));
        TARGET_CODES.into_iter().filter_map(proj_core::lookup_epsg).find_map(|target| {
            let mut candidates = proj_core::operation_candidates_between_with_selection_options(
                &source, &target, &options,
            )
            .ok()?;
            candidates.sort_by_key(|candidate| {
                let is_local =
                    candidate.area_of_use.as_ref().is_some_and(|area| area.contains_point(point));
                let accuracy_mm =
                    candidate.accuracy.map_or(u32::MAX, |accuracy| (accuracy.meters * 1e3) as u32);
                (!is_local, candidate.deprecated, if is_local { accuracy_mm } else { 0 })
            });
            candidates.iter().filter(|candidate| !candidate.uses_grids).find_map(|candidate| {
                let options = options.clone().with_operation(candidate.id?);
                let forward =
                    Transform::from_crs_defs_with_selection_options(&source, &target, options)
                        .ok()?;
                let inverse = forward.inverse().ok()?;
                let shift = Self::Registry(Box::new([forward, inverse]));
                let moved_deg = shift.convert_to_wgs84(location)?.y - location.y;
                (moved_deg.abs() < MAX_SHIFT_DEG).then_some(shift)
            })
        })
    }

    fn from_parameters(definition: &str) -> Option<Self> {
        get_parameter(definition, "towgs84").or(get_parameter(definition, "datum"))?;
        let own = parse_proj(&format_geographic(definition)).ok()?;
        Some(Self::Helmert(Box::new([own, parse_proj("+proj=longlat +datum=WGS84").ok()?])))
    }

    pub fn convert_to_wgs84(&self, degrees: DVec2) -> Option<DVec2> {
        self.convert(degrees, 0)
    }

    pub fn convert_from_wgs84(&self, degrees: DVec2) -> Option<DVec2> {
        self.convert(degrees, 1)
    }

    fn convert(&self, degrees: DVec2, direction: usize) -> Option<DVec2> {
        match self {
            Self::Identity => Some(degrees),
            Self::Helmert(systems) => {
                transform_point(&systems[direction], &systems[1 - direction], degrees)
            }
            Self::Registry(transforms) => {
                transforms[direction].convert((degrees.x, degrees.y)).ok().map(DVec2::from)
            }
        }
    }
}

/// The equatorial and polar radii of the ellipsoid of `definition`.
pub fn get_radii_m(definition: &str) -> Option<DVec2> {
    Some(parse_proj(&format_geographic(definition)).ok()?.ellipse_parameters().into())
}

/// The geographic system with the datum of `definition` and the Greenwich meridian.
fn format_geographic(definition: &str) -> String {
    let is_datum_key =
        |key: &str| matches!(key, "datum" | "towgs84") || ELLIPSOID_KEYS.contains(&key);
    format!("+proj=longlat {}", proj_string::filter_parameters(definition, is_datum_key))
}

/// The EPSG code of a system's datum, or of its counterpart with the Greenwich meridian.
pub fn find_code(epsg: Option<u32>, definition: &str) -> Option<u32> {
    let base_epsg = || get_parameter(definition, "base_epsg")?.parse().ok();
    let resolve_alias =
        |code| DATUM_ALIASES.iter().find(|pair| pair.0 == code).map_or(code, |pair| pair.1);
    let system_code = epsg.or_else(base_epsg).map(resolve_alias);
    system_code.and_then(proj_core::lookup_datum_code_for_crs).or_else(|| {
        let id = get_parameter(definition, "datum_id").or(get_parameter(definition, "datum"))?;
        let greenwich_id = PRIME_MERIDIANS.iter().find_map(|name| id.strip_suffix(name));
        let find_by_name = |name: &str| {
            proj_core::lookup_datum_code_for_name(name)
                .or_else(|| proj_core::lookup_datum_code_for_name(&format!("d{name}")))
        };
        id.parse().ok().or_else(|| greenwich_id.and_then(find_by_name)).or_else(|| find_by_name(id))
    })
}
