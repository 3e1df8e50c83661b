//! The PROJ parameters of a projection that WKT, GeoKeys or the registry give by method name.

/// Methods that `proj4rs` lacks, and that serve only local grids, whose scale is close to 1.
const LOCAL_METHODS: [&str; 5] = ["local", "bonnesouth", "guam", "hyperboliccassini", "tunisia"];

/// A projection's parameters, in degrees and metres.
#[derive(Debug, Clone, Copy, Default)]
pub struct Parameters {
    pub latitude: Option<f64>,
    pub longitude: Option<f64>,
    pub first_parallel: Option<f64>,
    pub second_parallel: Option<f64>,
    pub scale: Option<f64>,
    pub easting_m: Option<f64>,
    pub northing_m: Option<f64>,
    pub azimuth: Option<f64>,
    pub grid_angle: Option<f64>,
    pub height_m: Option<f64>,
}

/// Formats a projection as a PROJ string with no datum and no unit. `method` is its OGC, Esri or
/// EPSG name after [`normalize_name`](super::normalize_name). The result starts with `+proj` unless
/// the method is one of [`LOCAL_METHODS`].
pub fn format_projection(method: &str, parameters: Parameters) -> String {
    let Parameters { mut latitude, mut longitude, mut scale, mut easting_m, .. } = parameters;
    let Parameters { first_parallel, second_parallel, mut northing_m, azimuth, .. } = parameters;
    let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| method.starts_with(prefix));
    let parallels = vec![("lat_1", first_parallel), ("lat_2", second_parallel)];
    let true_scale = vec![("lat_ts", first_parallel)];
    let negate = |length_m: Option<f64>| length_m.map(|length_m| 0.0 - length_m);

    let (name, specific) = match method {
        // Esri writes a south-oriented grid with a negative scale factor.
        "transversemercator" | "gausskruger" if scale.is_some_and(|scale| scale < 0.0) => {
            (scale, easting_m, northing_m) = (negate(scale), negate(easting_m), negate(northing_m));
            ("tmerc +axis=wsu", vec![])
        }
        "transversemercatorsouthorientated" => {
            (easting_m, northing_m) = (negate(easting_m), negate(northing_m));
            ("tmerc +axis=wsu", vec![])
        }
        "transversemercator"
        | "transversemercatorcomplex"
        | "transversemercator3d"
        | "gausskruger" => ("tmerc", vec![]),
        "mercatorauxiliarysphere" | "popularvisualisationpseudomercator" => ("merc", true_scale),
        _ if has_prefix(&["mercator"]) => {
            let origin = latitude.take().filter(|&latitude| latitude != 0.0);
            ("merc", vec![("lat_ts", first_parallel.or(origin))])
        }
        "lambertconicconformalwestorientated" => {
            easting_m = negate(easting_m);
            ("lcc", vec![("lat_1", latitude)])
        }
        _ if has_prefix(&["lambertconformalconic", "lambertconicconformal"]) => {
            let first = first_parallel.or(latitude);
            ("lcc", vec![("lat_1", first), ("lat_2", second_parallel.or(first))])
        }
        "polarstereographic"
        | "polarstereographicvarianta"
        | "polarstereographicvariantb"
        | "stereographicnorthpole"
        | "stereographicsouthpole" => {
            let true_scale = first_parallel.or(latitude).unwrap_or(90.0);
            latitude = Some(90_f64.copysign(true_scale));
            ("stere", vec![("lat_ts", Some(true_scale))])
        }
        "hotineobliquemercator"
        | "hotineobliquemercatorvarianta"
        | "hotineobliquemercatorazimuthnaturalorigin"
        | "rectifiedskeworthomorphicnaturalorigin"
        | "hotineobliquemercatorvariantb"
        | "hotineobliquemercatorazimuthcenter"
        | "rectifiedskeworthomorphiccenter"
        | "obliquemercator" => {
            let is_centred = method == "obliquemercator"
                || ["variantb", "center"].iter().any(|suffix| method.ends_with(suffix));
            let gamma = parameters.grid_angle.or(azimuth);
            if is_centred && [azimuth, gamma] == [Some(90.0); 2] {
                ("somerc", vec![])
            } else {
                let name = if is_centred { "omerc" } else { "omerc +no_uoff" };
                (name, vec![("lonc", longitude.take()), ("alpha", azimuth), ("gamma", gamma)])
            }
        }
        "swissobliquecylindrical" => ("somerc", vec![]),
        "labordeobliquemercator" => ("labrd", vec![("azi", azimuth)]),
        "stereographic" => ("stere", vec![]),
        "obliquestereographic" | "doublestereographic" => ("sterea", vec![]),
        "equidistantconic" => ("eqdc", parallels),
        "azimuthalequidistant" | "modifiedazimuthalequidistant" => ("aeqd", vec![]),
        "behrmann" => ("cea", vec![("lat_ts", Some(30.0))]),
        "cassini" | "cassinisoldner" => ("cass", vec![]),
        "colombiaurban" | "igacplanocartesiano" => {
            ("col_urban", vec![("h_0", parameters.height_m)])
        }
        "equalearth" => ("eqearth", vec![]),
        "geostationarysatellite" => ("geos", vec![("h", parameters.height_m)]),
        "gnomonic" => ("gnom", vec![]),
        "millercylindrical" => ("mill", vec![]),
        "mollweide" => ("moll", vec![]),
        "newzealandmapgrid" => ("nzmg", vec![]),
        "orthographic" => ("ortho", vec![]),
        "polyconic" | "americanpolyconic" => ("poly", vec![]),
        "robinson" => ("robin", vec![]),
        "sinusoidal" => ("sinu", vec![]),
        _ if has_prefix(&["albers"]) => ("aea", parallels),
        _ if has_prefix(&["krovak"]) => ("krovak", vec![]),
        _ if has_prefix(&["lambertazimuthalequalarea"]) => ("laea", vec![]),
        _ if has_prefix(&["cylindricalequalarea", "lambertcylindricalequalarea"]) => {
            ("cea", true_scale)
        }
        _ if has_prefix(&["equirectangular", "equidistantcylindrical", "platecarree"]) => {
            ("eqc", true_scale)
        }
        _ => (method, parallels),
    };
    let common = [
        ("lat_0", latitude),
        ("lon_0", longitude),
        ("k_0", scale),
        ("x_0", easting_m),
        ("y_0", northing_m),
    ];
    let words = (specific.into_iter().chain(common))
        .filter_map(|(key, value)| Some(format!(" +{key}={}", value?)));
    let prefix = if has_prefix(&LOCAL_METHODS) { "" } else { "+proj=" };
    format!("{prefix}{name}{}", String::from_iter(words))
}
