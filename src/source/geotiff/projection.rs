//! A coordinate system that a GeoTIFF spells out in its keys, as a PROJ string.

use geotiff_core::crs::CrsInfo;
use geotiff_core::geokeys::{GeoKeyDirectory, GeoKeyValue};

use super::georeference::{angular, double};
use crate::geo::Ellipsoid;
use crate::source::crs::method::{self, Parameters};
use crate::source::crs::proj_string::{self, ELLIPSOID_KEYS, UNIT_KEYS, WEB_MERCATOR_DATUM};
use crate::source::crs::{Axes, Crs, datum};

const KEY_DATUM: u16 = 2050;
const KEY_PRIME_MERIDIAN: u16 = 2051;
const KEY_SEMI_MAJOR_AXIS: u16 = 2057;
const KEY_PRIME_MERIDIAN_LONGITUDE: u16 = 2061;
const KEY_TO_WGS84: u16 = 2062;
const KEY_CONVERSION: u16 = 3074;
const KEY_METHOD: u16 = 3075;
const METHOD_MERCATOR: u16 = 7;
/// The method names for the values of [`KEY_METHOD`].
const METHODS: [(u16, &str); 26] = [
    (1, "transversemercator"),
    (3, "hotineobliquemercator"),
    (4, "labordeobliquemercator"),
    (5, "swissobliquecylindrical"),
    (METHOD_MERCATOR, "mercator"),
    (8, "lambertconformalconic2sp"),
    (9, "lambertconformalconic1sp"),
    (10, "lambertazimuthalequalarea"),
    (11, "albers"),
    (12, "azimuthalequidistant"),
    (13, "equidistantconic"),
    (14, "stereographic"),
    (15, "polarstereographic"),
    (16, "obliquestereographic"),
    (17, "equirectangular"),
    (18, "cassini"),
    (19, "gnomonic"),
    (20, "millercylindrical"),
    (21, "orthographic"),
    (22, "polyconic"),
    (23, "robinson"),
    (24, "sinusoidal"),
    (26, "newzealandmapgrid"),
    (27, "transversemercatorsouthorientated"),
    (28, "cylindricalequalarea"),
    (9815, "hotineobliquemercatorvariantb"),
];
/// How much greater a datum's EPSG code is than that of its longitudes and latitudes.
const DATUM_CODE_STEP: u16 = 2000;

/// The PROJ string of a projected system whose unit is `unit_m`.
pub fn format_projected(keys: &GeoKeyDirectory, unit_m: f64) -> Option<String> {
    let code = CrsInfo::from_geokeys(keys).projected_epsg().filter(|&code| is_defined(code));
    let without_unit = match code.and_then(|code| datum::find_base_definition(code.into())) {
        Some(listed) => proj_string::remove_parameters(&listed, &UNIT_KEYS),
        None => {
            let datum =
                if is_web_mercator(keys) { WEB_MERCATOR_DATUM } else { &format_datum(keys)? };
            format!("{} {datum}", format_projection(keys, unit_m)?)
        }
    };
    Some(format!("{without_unit} +to_meter={unit_m}"))
}

/// The PROJ string of a geographic system.
pub fn format_geographic(keys: &GeoKeyDirectory) -> Option<String> {
    Some(format!("+proj=longlat {}", format_datum(keys)?))
}

/// Whether a key's value is an EPSG code, and neither undefined nor user-defined.
pub fn is_defined(code: u16) -> bool {
    (1..32767).contains(&code)
}

fn get_citations(keys: &GeoKeyDirectory) -> impl Iterator<Item = &str> {
    keys.keys.iter().filter_map(|key| match &key.value {
        GeoKeyValue::Ascii(text) => Some(text.as_str()),
        _ => None,
    })
}

/// The rest of the item that starts with `prefix`, in a citation of items that `|` separates.
fn get_cited_item<'a>(keys: &'a GeoKeyDirectory, prefix: &str) -> Option<&'a str> {
    get_citations(keys).flat_map(|text| text.split('|')).find_map(|item| item.strip_prefix(prefix))
}

/// The system that ArcGIS and GDAL keep as WKT in a citation, where the keys cannot express it.
pub fn parse_esri_citation(keys: &GeoKeyDirectory) -> Option<Crs> {
    Crs::parse(get_cited_item(keys, "ESRI PE String = ")?).ok()?
}

/// Whether a Mercator system is cited as Web Mercator, or projects the Earth as its sphere.
fn is_web_mercator(keys: &GeoKeyDirectory) -> bool {
    let sphere = Ellipsoid { flattening: 0.0, ..Ellipsoid::WGS84 };
    let has_sphere =
        matches!(angular(keys, None), Ok(Axes::Angular { ellipsoid, .. }) if ellipsoid == sphere);
    let is_cited = get_citations(keys).any(proj_string::is_web_mercator_name);
    keys.get_short(KEY_CONVERSION) == Some(3856)
        || keys.get_short(KEY_METHOD) == Some(METHOD_MERCATOR) && (has_sphere || is_cited)
}

fn format_projection(keys: &GeoKeyDirectory, unit_m: f64) -> Option<String> {
    let Some(code) = keys.get_short(KEY_METHOD) else {
        return match keys.get_short(KEY_CONVERSION).filter(|&code| is_defined(code))? {
            3856 => Some("+proj=merc".into()),
            code @ 16001..=16060 => Some(format!("+proj=utm +zone={}", code - 16000)),
            code @ 16101..=16160 => Some(format!("+proj=utm +zone={} +south", code - 16100)),
            code => Some(format!("conversion EPSG:{code}")),
        };
    };
    // Methods differ in which of these keys they keep the same parameter in.
    let get = |ids: &[u16]| ids.iter().find_map(|&id| double(keys, id));
    let Axes::Angular { unit_deg, .. } = angular(keys, None).ok()? else { return None };
    let get_angle = |ids: &[u16]| get(ids).map(|angle| angle * unit_deg);
    let parameters = Parameters {
        latitude: get_angle(&[3085, 3089, 3081]),
        longitude: get_angle(&[3095, 3084, 3088, 3080]),
        first_parallel: get_angle(&[3078]),
        second_parallel: get_angle(&[3079]),
        scale: get(&[3092, 3093]),
        easting_m: get(&[3086, 3090, 3082]).map(|length| length * unit_m),
        northing_m: get(&[3087, 3091, 3083]).map(|length| length * unit_m),
        azimuth: get(&[3094]),
        grid_angle: get(&[3096]),
        height_m: None,
    };
    let name = match METHODS.iter().find(|method| method.0 == code) {
        Some((_, name)) => *name,
        None => &format!("geotiff_method_{code}"),
    };
    Some(method::format_projection(name, parameters))
}

/// The PROJ parameters of the ellipsoid, the datum and the prime meridian.
fn format_datum(keys: &GeoKeyDirectory) -> Option<String> {
    let datum_code = keys.get_short(KEY_DATUM).filter(|&code| is_defined(code));
    let geographic_code =
        CrsInfo::from_geokeys(keys).geodetic_epsg().filter(|&code| is_defined(code));
    let by_datum = datum_code.and_then(|code| code.checked_sub(DATUM_CODE_STEP));
    let listed = [geographic_code, by_datum].into_iter().flatten().find_map(|code| {
        datum::find_base_definition(code.into()).filter(|text| proj_string::is_geographic(text))
    });
    let Axes::Angular { ellipsoid, unit_deg } = angular(keys, None).ok()? else { return None };

    let mut parameters = match &listed {
        Some(definition) => definition.clone(),
        None => {
            let cited = get_cited_item(keys, "Datum = ").map(String::from);
            let id = datum_code.map(|code| code.to_string()).or(cited);
            proj_string::format_ellipsoid(ellipsoid) + &datum::format_id(&id.unwrap_or_default())
        }
    };
    if listed.is_some() && double(keys, KEY_SEMI_MAJOR_AXIS).is_some() {
        parameters = proj_string::remove_parameters(&parameters, &ELLIPSOID_KEYS);
        parameters = format!("{parameters} {}", proj_string::format_ellipsoid(ellipsoid));
    }
    if let Some(shift) = keys.get_double(KEY_TO_WGS84) {
        parameters =
            proj_string::remove_parameters(&parameters, &["towgs84"]) + &datum::format_shift(shift);
    }
    // GDAL writes the longitude in varying units, so a code or a name comes first.
    let longitude =
        double(keys, KEY_PRIME_MERIDIAN_LONGITUDE).filter(|_| !parameters.contains("+pm="));
    let prime_meridian = (keys.get_short(KEY_PRIME_MERIDIAN).and_then(datum::find_prime_meridian))
        .or_else(|| datum::find_prime_meridian_by_name(get_cited_item(keys, "Primem = ")?))
        .or_else(|| Some(datum::format_prime_meridian(longitude?, unit_deg)));
    if let Some(prime_meridian) = prime_meridian {
        parameters = proj_string::remove_parameters(&parameters, &["pm"]) + &prime_meridian;
    }
    Some(proj_string::remove_parameters(&parameters, &["proj", "no_defs"]))
}
