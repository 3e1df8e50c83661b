//! Where a GeoTIFF lies, and what its values mean in metres.

use geotiff_core::crs::{CrsInfo, ModelType, RasterType};
use geotiff_core::geokeys::{
    GEOG_ANGULAR_UNITS, GeoKeyDirectory, GeoKeyValue, PROJ_LINEAR_UNITS, VERTICAL_CS_TYPE,
    VERTICAL_UNITS,
};
use geotiff_core::tags::{
    TAG_GEO_ASCII_PARAMS, TAG_GEO_DOUBLE_PARAMS, TAG_GEO_KEY_DIRECTORY, TAG_MODEL_PIXEL_SCALE,
    TAG_MODEL_TIEPOINT, TAG_MODEL_TRANSFORMATION,
};
use geotiff_core::transform::GeoTransform;
use glam::dvec2;
use roxmltree::Document;
use tiff_reader::Ifd;

use super::{projection, text};
use crate::geo::Ellipsoid;
use crate::source::control_points::{ControlPoint, fit_geotransform};
use crate::source::crs::{Axes, Crs, ellipsoids, get_canonical_code, units};
use crate::source::header::RasterHeader;
use crate::source::sidecar::{declares_depth, parse_xml};
use crate::source::text::number;

const TAG_GDAL_METADATA: u16 = 42112;
const KEY_GEOG_LINEAR_UNITS: u16 = 2052;
const KEY_ELLIPSOID: u16 = 2056;
const KEY_SEMI_MAJOR_AXIS: u16 = 2057;
const KEY_SEMI_MINOR_AXIS: u16 = 2058;
const KEY_INVERSE_FLATTENING: u16 = 2059;
const KEY_PROJ_LINEAR_UNIT_SIZE: u16 = 3077;
const KEY_VERTICAL_CITATION: u16 = 4097;
const KEY_VERTICAL_DATUM: u16 = 4098;

fn doubles(ifd: &Ifd, tag: u16) -> Vec<f64> {
    ifd.tag(tag).and_then(|tag| tag.value.as_f64_vec()).unwrap_or_default()
}

fn tiepoint_and_scale(ifd: &Ifd) -> Option<([f64; 6], [f64; 3])> {
    Some((
        *doubles(ifd, TAG_MODEL_TIEPOINT).first_chunk()?,
        *doubles(ifd, TAG_MODEL_PIXEL_SCALE).first_chunk()?,
    ))
}

pub fn keys(ifd: &Ifd) -> Result<GeoKeyDirectory, String> {
    let Some(directory) = ifd.tag(TAG_GEO_KEY_DIRECTORY).and_then(|tag| tag.value.as_u16_slice())
    else {
        return Ok(GeoKeyDirectory::new());
    };
    let ascii = ifd.tag(TAG_GEO_ASCII_PARAMS).and_then(|tag| tag.value.as_str());
    GeoKeyDirectory::parse(directory, &doubles(ifd, TAG_GEO_DOUBLE_PARAMS), ascii.unwrap_or(""))
        .ok_or_else(|| "its GeoTIFF keys are damaged; export it again".into())
}

pub fn geotransform(ifd: &Ifd, keys: &GeoKeyDirectory) -> Option<[f64; 6]> {
    let kind = CrsInfo::from_geokeys(keys).raster_type_enum();
    let by_tiepoint = tiepoint_and_scale(ifd).map(|(tiepoint, scale)| {
        GeoTransform::from_tiepoint_and_scale_with_raster_type(&tiepoint, &scale, kind)
    });
    let by_matrix = (doubles(ifd, TAG_MODEL_TRANSFORMATION).first_chunk())
        .map(|matrix| GeoTransform::from_transformation_matrix_with_raster_type(matrix, kind));
    let t = by_tiepoint.or(by_matrix)?;
    Some([t.origin_x, t.pixel_width, t.skew_x, t.origin_y, t.skew_y, t.pixel_height])
}

/// The geotransform through several tiepoints, if the image has them.
pub fn fit_tiepoints(ifd: &Ifd, keys: &GeoKeyDirectory) -> Result<Option<[f64; 6]>, String> {
    let is_point = CrsInfo::from_geokeys(keys).raster_type_enum() == RasterType::PixelIsPoint;
    let offset_px = if is_point { 0.5 } else { 0.0 };
    let values = doubles(ifd, TAG_MODEL_TIEPOINT);
    let points: Vec<ControlPoint> = (values.as_chunks().0.iter())
        .map(|&[column, row, _, x, y, _]| [dvec2(column, row) + offset_px, dvec2(x, y)])
        .collect();
    (points.len() > 1).then(|| fit_geotransform(&points)).transpose()
}

pub fn double(keys: &GeoKeyDirectory, key: u16) -> Option<f64> {
    keys.get_double(key)?.first().copied()
}

fn unit_m(keys: &GeoKeyDirectory, key: u16) -> Option<Result<f64, String>> {
    keys.get_short(key).filter(|&unit| unit != 0).map(units::by_code)
}

/// The horizontal system, if the keys say anything of one.
pub fn system(keys: &GeoKeyDirectory, notes: &mut Vec<String>) -> Result<Option<Crs>, String> {
    let info = CrsInfo::from_geokeys(keys);
    let is_geographic = match info.model_type_enum() {
        ModelType::Geographic => true,
        _ => {
            info.model_type == 0
                && info.geodetic_epsg().is_some()
                && info.projected_epsg().is_none()
        }
    };
    let code = if is_geographic { info.geodetic_epsg() } else { info.projected_epsg() };
    let epsg = code.filter(|&code| projection::is_defined(code));
    let epsg = epsg.map(|code| get_canonical_code(code.into()));
    let usual = epsg.and_then(Crs::by_code).map(|crs| crs.axes);
    if usual.is_none()
        && let Some(crs) = projection::parse_esri_citation(keys)
    {
        return Ok(Some(Crs { epsg: epsg.or(crs.epsg), ..crs }));
    }
    if is_geographic {
        let projection = projection::format_geographic(keys);
        return Ok(Some(Crs { projection, ..Crs::new(epsg, angular(keys, usual)?) }));
    }

    let own_m = double(keys, KEY_PROJ_LINEAR_UNIT_SIZE).map(Ok).or(unit_m(keys, PROJ_LINEAR_UNITS));
    let own_m = own_m.transpose().map_err(|cause| cause + "; project it to metres")?;
    let (epsg, axes) = match (own_m, usual) {
        // A system with its unit overridden is no longer the one that the code names.
        (Some(unit_m), Some(Axes::Planar { unit_m: usual_m })) => {
            (epsg.filter(|_| (unit_m / usual_m - 1.0).abs() < 1e-9), Axes::Planar { unit_m })
        }
        (Some(unit_m), None) => (epsg, Axes::Planar { unit_m }),
        (_, Some(axes)) => (epsg, axes),
        (None, None) if epsg.is_none() && info.model_type_enum() != ModelType::Projected => {
            return Ok(None);
        }
        (None, None) => {
            notes.extend(epsg.map(|code| format!(
                "EPSG:{code} is unknown, so its unit is taken as the metre; if not, set --cell-size"
            )));
            (epsg, Axes::METRES)
        }
    };
    let is_defining = |id, value: &GeoKeyValue| {
        (2048..4096).contains(&id) && !matches!(value, GeoKeyValue::Ascii(_))
    };
    let defining = keys.keys.iter().filter(|key| is_defining(key.id, &key.value));
    let definition = defining.map(|key| format!("{}={:.7?} ", key.id, key.value)).collect();
    let projection = match axes {
        Axes::Planar { unit_m } if epsg.is_none() || usual.is_none() => {
            projection::format_projected(keys, unit_m)
        }
        _ => None,
    };
    Ok(Some(Crs { definition, projection, ..Crs::new(epsg, axes) }))
}

/// The body and the angle that the keys give, or else those that are `usual` for the code.
pub fn angular(keys: &GeoKeyDirectory, usual: Option<Axes>) -> Result<Axes, String> {
    let length_m = unit_m(keys, KEY_GEOG_LINEAR_UNITS).and_then(Result::ok).unwrap_or(1.0);
    let axis_m = |key| double(keys, key).map(|length| length * length_m);
    let by_code = keys.get_short(KEY_ELLIPSOID).and_then(ellipsoids::by_code);
    let ellipsoid = match (axis_m(KEY_SEMI_MAJOR_AXIS), by_code, usual) {
        (Some(equator_m), ..) => {
            let inverse = double(keys, KEY_INVERSE_FLATTENING);
            ellipsoids::by_axes(equator_m, axis_m(KEY_SEMI_MINOR_AXIS), inverse)
                .ok_or("its ellipsoid has no usable size; export it again")?
        }
        (_, Some(ellipsoid), _) | (.., Some(Axes::Angular { ellipsoid, .. })) => ellipsoid,
        _ => Ellipsoid::WGS84,
    };
    let unit_deg = match (keys.get_short(GEOG_ANGULAR_UNITS), usual) {
        (Some(9101), _) => 1_f64.to_degrees(),
        (Some(9103), _) => 1.0 / 60.0,
        (Some(9104), _) => 1.0 / 3600.0,
        (Some(9105 | 9106), _) => 0.9,
        (None, Some(Axes::Angular { unit_deg, .. })) => unit_deg,
        _ => 1.0,
    };
    Ok(Axes::Angular { ellipsoid, unit_deg })
}

pub fn gdal_metadata(ifd: &Ifd) -> Result<Document<'_>, String> {
    parse_xml(text(ifd, TAG_GDAL_METADATA).unwrap_or("<GDALMetadata/>"))
}

/// Whether GDAL reports a compound system: the keys are of GeoTIFF 1.1, and have a vertical system,
/// datum or unit. The codes from 4000 to 5199 are ellipsoids and datums.
fn has_vertical_system(keys: &GeoKeyDirectory) -> bool {
    let get_code = |key| keys.get_short(key).filter(|&code| code != 0);
    let is_declared = match get_code(VERTICAL_CS_TYPE) {
        Some(code) => !(4000..5200).contains(&code),
        None => get_code(KEY_VERTICAL_DATUM).or(get_code(VERTICAL_UNITS)).is_some(),
    };
    is_declared && keys.minor_revision >= 1
}

/// Adds the scale, the offset and the unit of the heights.
pub fn vertical(
    ifd: &Ifd,
    keys: &GeoKeyDirectory,
    header: &mut RasterHeader,
) -> Result<(), String> {
    let document = gdal_metadata(ifd)?;
    let item = |role| document.descendants().find(|n| n.attribute("role") == Some(role))?.text();
    let item_number = |role| item(role).map(|text| number(role, text)).transpose();

    // Under a vertical system, GDAL keeps the scale and offset with the tiepoint instead.
    let (scale, offset) = (tiepoint_and_scale(ifd))
        .filter(|(_, scale)| has_vertical_system(keys) && scale[2] != 0.0)
        .map(|(tiepoint, scale)| (scale[2], tiepoint[5] - tiepoint[2] * scale[2]))
        .unzip();
    header.scale = item_number("scale")?.or(scale);
    header.offset = item_number("offset")?.or(offset);

    let system = keys.get_short(VERTICAL_CS_TYPE).filter(|&code| projection::is_defined(code));
    let citation = keys.get_ascii(KEY_VERTICAL_CITATION).unwrap_or_default().to_ascii_lowercase();
    header.is_depth = system.map_or(citation.contains("depth"), units::is_depth)
        || document.descendants().any(|item| declares_depth(item.attribute("name"), item.text()));
    let by_system = system.map(|code| Ok(units::of_vertical_system(code)));
    let declared =
        [item("unittype").and_then(units::declared), unit_m(keys, VERTICAL_UNITS), by_system];
    header.unit_m = declared.into_iter().flatten().min_by_key(Result::is_err);
    Ok(())
}
