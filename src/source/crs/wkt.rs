//! Well-known text, in Esri's dialect and in both of the OGC's versions.
//!
//! Libraries for it refuse a projection that they cannot compute, and a terrain may need only the units.

use super::method::{Parameters, format_projection};
use super::proj_string::{self, WEB_MERCATOR_DATUM};
use super::{Axes, Crs, Datum, datum, ellipsoids, get_canonical_code, normalize_name, units};
use crate::geo::Ellipsoid;

const MAX_DEPTH: u32 = 16;
const PROJECTED: &[&str] = &["PROJCS", "PROJCRS", "PROJECTEDCRS", "LOCAL_CS", "ENGCRS"];
const GEOGRAPHIC: &[&str] = &["GEOGCS", "GEOGCRS", "GEODCRS", "GEOGRAPHICCRS", "GEODETICCRS"];
const VERTICAL: &[&str] = &["VERTCS", "VERT_CS", "VERTCRS", "VERTICALCRS"];
const UNIT: &[&str] = &["UNIT", "LENGTHUNIT", "ANGLEUNIT"];

/// A keyword with what its brackets hold, or a name or a number with nothing.
struct Node<'a> {
    word: &'a str,
    inside: Vec<Node<'a>>,
}

/// Takes nodes with commas between them off the front of `rest`.
fn list<'a>(rest: &mut &'a str, depth: u32) -> Option<Vec<Node<'a>>> {
    let mut nodes = Vec::new();
    loop {
        *rest = rest.trim_start();
        let length = match rest.starts_with('"') {
            // Within a name, a quote is doubled, and so counts twice.
            true => {
                let mut is_quoted = false;
                rest.find(|c| {
                    is_quoted ^= c == '"';
                    !is_quoted && c != '"'
                })?
            }
            false => rest.find(['[', '(', ',', ')', ']'])?,
        };
        let mut node = Node { word: rest[..length].trim().trim_matches('"'), inside: Vec::new() };
        *rest = rest[length..].trim_start();
        if let Some(opened) = rest.strip_prefix(['[', '(']).filter(|_| depth < MAX_DEPTH) {
            *rest = opened;
            node.inside = list(rest, depth + 1)?;
            *rest = rest.strip_prefix([']', ')'])?.trim_start();
        }
        nodes.push(node);
        let Some(more) = rest.strip_prefix(',') else { return Some(nodes) };
        *rest = more;
    }
}

impl<'a> Node<'a> {
    fn is(&self, keywords: &[&str]) -> bool {
        !self.inside.is_empty() && keywords.iter().any(|key| self.word.eq_ignore_ascii_case(key))
    }

    fn child(&self, keywords: &[&str]) -> Option<&Self> {
        self.inside.iter().find(|node| node.is(keywords))
    }

    /// The outermost of the nodes with one of these keywords, at any depth, in order.
    fn all(&self, keywords: &[&str]) -> Vec<&Self> {
        match self.is(keywords) {
            true => vec![self],
            false => self.inside.iter().flat_map(|node| node.all(keywords)).collect(),
        }
    }

    fn first(&self, keywords: &[&str]) -> Option<&Self> {
        self.all(keywords).into_iter().next()
    }

    fn name(&self) -> &'a str {
        self.inside.first().map_or("", |node| node.word)
    }

    fn number(&self, index: usize) -> Option<f64> {
        self.inside.get(index)?.word.parse().ok()
    }

    /// The size of its unit, which version 2 may give with each axis.
    fn unit(&self) -> Option<f64> {
        self.child(UNIT).or_else(|| self.child(&["AXIS"])?.child(UNIT))?.number(1)
    }

    /// The value of the `PARAMETER` with this normalized name.
    fn get_parameter(&self, name: &str) -> Option<f64> {
        self.all(&["PARAMETER"]).iter().find(|node| normalize_name(node.name()) == name)?.number(1)
    }

    /// The initial of each axis direction, in lower case.
    fn get_axis_initials(&self) -> String {
        let axes = self.inside.iter().filter(|node| node.is(&["AXIS"]));
        let initials = axes.filter_map(|axis| axis.inside.get(1)?.word.chars().next());
        initials.map(|initial| initial.to_ascii_lowercase()).collect()
    }

    fn get_ellipsoid(&self) -> Option<Ellipsoid> {
        let node = self.first(&["SPHEROID", "ELLIPSOID"])?;
        ellipsoids::by_axes(node.number(1)? * node.unit().unwrap_or(1.0), None, node.number(2))
    }

    /// Degrees in the angular unit of a geographic system.
    fn get_unit_deg(&self) -> f64 {
        self.unit().map_or(1.0, snap_to_degrees)
    }
}

/// Converts a unit from radians to degrees, undoing the rounding of the degree itself.
fn snap_to_degrees(unit_rad: f64) -> f64 {
    Some(unit_rad.to_degrees()).filter(|unit_deg| (unit_deg - 1.0).abs() >= 1e-4).unwrap_or(1.0)
}

pub fn parse(text: &str) -> Option<Crs> {
    let root = Node { word: "", inside: list(&mut { text }, 0)? };
    let system = root.first(&[PROJECTED, GEOGRAPHIC].concat())?;
    let authority = system.child(&["AUTHORITY", "ID"]);
    let epsg = authority.filter(|node| node.name().eq_ignore_ascii_case("epsg"));
    let epsg = epsg.and_then(|node| node.number(1)).map(|code| get_canonical_code(code as u32));
    let datum_name = system.first(&["DATUM", "ENSEMBLE"]).map_or("", Node::name);
    let prime_meridian = system
        .first(&["PRIMEM"])
        .and_then(|node| Some(datum::format_prime_meridian(node.number(1)?, node.get_unit_deg())));
    let prime_meridian = prime_meridian.unwrap_or_default();
    let datum = Datum::by_name(datum_name).filter(|_| prime_meridian.is_empty());
    let datum_parameters = system.get_ellipsoid().map(|ellipsoid| {
        let (id, shift) = (datum::format_id(datum_name), datum::format_shift(&get_shift(&root)));
        format!("{}{id}{shift}{prime_meridian}", proj_string::format_ellipsoid(ellipsoid))
    });

    let vertical = root.first(VERTICAL);
    let z_unit_m = vertical.and_then(Node::unit).map(units::undo_rounding);
    let is_depth = vertical.is_some_and(|node| {
        node.get_axis_initials() == "d" || node.get_parameter("direction") == Some(-1.0)
    });

    if system.is(GEOGRAPHIC) {
        let (ellipsoid, unit_deg) = (system.get_ellipsoid()?, system.get_unit_deg());
        let epsg = epsg.or(datum.filter(|_| unit_deg == 1.0).map(Datum::geographic));
        let projection = datum_parameters.map(|parameters| format!("+proj=longlat {parameters}"));
        let axes = Axes::Angular { ellipsoid, unit_deg };
        return Some(Crs { projection, z_unit_m, is_depth, ..Crs::new(epsg, axes) });
    }

    let unit_m = system.unit().map_or(1.0, units::undo_rounding);
    let method = normalize_name(system.first(&["PROJECTION", "METHOD"]).map_or("", Node::name));
    let named =
        |node: &Node| Some((normalize_name(node.name()), node.number(1).filter(|&n| n != 0.0)?));
    let mut parameters: Vec<_> = system.all(&["PARAMETER"]).into_iter().filter_map(named).collect();
    parameters.sort_by(|a, b| a.0.cmp(&b.0));
    let by_parameters = match method.as_str() {
        "transversemercator" if unit_m == 1.0 => datum.zip(utm_zone(&parameters)),
        _ => None,
    };
    let is_web = is_web_mercator(system, &method);
    let is_default = parameters.iter().all(|(name, value)| name == "scalefactor" && *value == 1.0);
    let epsg = (epsg.or((is_web && is_default && unit_m == 1.0).then_some(3857)))
        .or_else(|| by_parameters.and_then(|(datum, zone)| datum.utm(zone)));
    let datum = datum.map_or(normalize_name(datum_name), |datum| format!("{datum:?}"));
    let parameters = parameters.iter().map(|(name, value)| format!(" {name}={value:.7}"));
    let definition = format!("{datum} {method}{}", parameters.collect::<String>());

    let projection = (!method.is_empty()).then(|| {
        let datum =
            if is_web { WEB_MERCATOR_DATUM } else { datum_parameters.as_deref().unwrap_or("") };
        let projection = format_projection(&method, get_parameters(system, unit_m));
        let axes = format_axes(system).filter(|_| !projection.contains("+axis"));
        format!("{projection}{} {datum} +to_meter={unit_m}", axes.unwrap_or_default())
    });
    Some(Crs { epsg, axes: Axes::Planar { unit_m }, definition, projection, z_unit_m, is_depth })
}

/// The Helmert parameters of version 1's `TOWGS84` or version 2's `ABRIDGEDTRANSFORMATION`, in the
/// position vector convention.
fn get_shift(root: &Node) -> Vec<f64> {
    if let Some(node) = root.first(&["TOWGS84"]) {
        return (0..node.inside.len()).filter_map(|index| node.number(index)).collect();
    }
    let Some(node) = root.first(&["ABRIDGEDTRANSFORMATION"]) else { return Vec::new() };
    let method = normalize_name(node.child(&["METHOD"]).map_or("", Node::name));
    let rotation_sign = if method.starts_with("coordinateframe") { -1.0 } else { 1.0 };
    let get_vector =
        |kind| ["x", "y", "z"].map(|axis| node.get_parameter(&format!("{axis}axis{kind}")));
    let rotation = get_vector("rotation").map(|arcsec| Some(arcsec? * rotation_sign));
    let scale_ppm = node.get_parameter("scaledifference").map(|scale| (scale - 1.0) * 1e6);
    get_vector("translation").into_iter().chain(rotation).chain([scale_ppm]).flatten().collect()
}

/// Whether a system projects WGS 84 latitudes as if on a sphere.
fn is_web_mercator(system: &Node, method: &str) -> bool {
    let extension = system.child(&["EXTENSION"]).and_then(|node| node.inside.get(1));
    let sphere = Ellipsoid { flattening: 0.0, ..Ellipsoid::WGS84 };
    let is_spherical = method == "mercatorauxiliarysphere"
        || method == "popularvisualisationpseudomercator"
        || method.starts_with("mercator")
            && (system.get_ellipsoid() == Some(sphere)
                || extension.is_some_and(|node| proj_string::has_web_mercator_datum(node.word))
                || proj_string::is_web_mercator_name(system.name()));
    is_spherical && system.get_ellipsoid().is_none_or(|ellipsoid| ellipsoid.is_earth())
}

/// The `+axis` parameter of a projected system with an axis that points south or west.
fn format_axes(system: &Node) -> Option<String> {
    let initials = match system.get_parameter("xscale") {
        // Esri's Krovak has no axes, and turns them east and north with these parameters.
        Some(1.0) if system.get_parameter("xyplanerotation") == Some(0.0) => "sw".into(),
        _ => system.get_axis_initials(),
    };
    let is_reversed = matches!(initials.as_str(), "ws" | "sw" | "wn" | "nw" | "es" | "se");
    is_reversed.then(|| format!(" +axis={initials}u"))
}

/// A projection's parameters under the names of every dialect.
fn get_parameters(system: &Node, unit_m: f64) -> Parameters {
    let unit_deg = system.child(GEOGRAPHIC).map_or(1.0, Node::get_unit_deg);
    let nodes = system.all(&["PARAMETER"]);
    // Version 2 gives each parameter a unit, and version 1 uses those of the system.
    let find = |prefixes: &[&str]| {
        prefixes.iter().find_map(|prefix| {
            let node = nodes.iter().find(|node| normalize_name(node.name()).starts_with(prefix))?;
            Some((node.number(1)?, node.unit()))
        })
    };
    let angle = |prefixes: &[&str]| {
        find(prefixes).map(|(value, unit)| value * unit.map_or(unit_deg, snap_to_degrees))
    };
    let length_m =
        |prefixes: &[&str]| find(prefixes).map(|(value, unit)| value * unit.unwrap_or(unit_m));
    let natural_latitude = angle(&["latitudeofnaturalorigin"]);
    let false_latitude = angle(&["latitudeoffalseorigin"]);
    Parameters {
        latitude: (false_latitude.or(natural_latitude)).or(angle(&[
            "latitudeoforigin",
            "latitudeofcenter",
            "latitudeofprojectioncent",
        ])),
        longitude: angle(&["centralmeridian", "longitudeof"]),
        first_parallel: angle(&["standardparallel1", "latitudeof1st", "latitudeofstandard"])
            .or(false_latitude.and(natural_latitude)),
        second_parallel: angle(&["standardparallel2", "latitudeof2nd"]),
        scale: find(&["scalefactor", "ellipsoidscal"]).map(|(value, _)| value),
        easting_m: length_m(&["falseeasting", "eastingat"]),
        northing_m: length_m(&["falsenorthing", "northingat"]),
        azimuth: angle(&["azimuth"]),
        grid_angle: angle(&["rectifiedgridangle", "anglefromrectified", "xyplanerotation"]),
        height_m: length_m(&["height", "satelliteheight", "projectionplaneoriginheight"]),
    }
}

/// The zone that a transverse Mercator is, by its parameters other than zero.
fn utm_zone(parameters: &[(String, f64)]) -> Option<i32> {
    let get = |names: [&str; 2]| {
        parameters.iter().find(|(name, _)| names.contains(&name.as_str())).map(|found| found.1)
    };
    let zone = (get(["centralmeridian", "longitudeofnaturalorigin"])? + 183.0) / 6.0;
    let is_south = get(["falsenorthing"; 2]) == Some(1e7);
    let is_utm = get(["scalefactor", "scalefactoratnaturalorigin"]) == Some(0.9996)
        && get(["falseeasting"; 2]) == Some(5e5)
        && parameters.len() == 3 + usize::from(is_south)
        && (1.0..=60.0).contains(&zone)
        && zone.fract() == 0.0;
    is_utm.then_some(if is_south { -zone } else { zone } as i32)
}
