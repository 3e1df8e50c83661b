//! The geotransform of a raster that is georeferenced by ground control points.

use glam::{DAffine2, DMat2, DVec2, dvec2};
use roxmltree::Node;

use super::sidecar::children;
use super::text::number;

/// The maximum distance of a control point from the fitted geotransform.
const MAX_RESIDUAL_PX: f64 = 1.0;
const ADVICE: &str = "resample it to a regular grid with gdalwarp";

/// A position in pixels from the raster's outer corner, and its X and Y.
pub type ControlPoint = [DVec2; 2];

/// The least-squares geotransform through `points`.
///
/// # Errors
/// If the points are collinear, or one is more than [`MAX_RESIDUAL_PX`] from the fit.
pub fn fit_geotransform(points: &[ControlPoint]) -> Result<[f64; 6], String> {
    let count = points.len();
    let [mean_pixel, mean_position] =
        [0, 1].map(|i| points.iter().map(|point| point[i]).sum::<DVec2>() / count as f64);
    let [pixel_covariance, cross_covariance] =
        [(0, mean_pixel), (1, mean_position)].map(|(i, mean)| {
            let outer_product = |point: &ControlPoint| {
                let (left, right) = (point[i] - mean, point[0] - mean_pixel);
                DMat2::from_cols(left * right.x, left * right.y)
            };
            points.iter().map(outer_product).sum::<DMat2>()
        });
    let matrix = match points {
        // Two points are opposite corners of a north-up rectangle.
        [a, b] => DMat2::from_diagonal((b[1] - a[1]) / (b[0] - a[0])),
        _ => cross_covariance * pixel_covariance.inverse(),
    };
    let spread = pixel_covariance.determinant() / pixel_covariance.diagonal().element_product();
    if !(matrix.determinant().is_normal() && (count == 2 || spread > 1e-9)) {
        return Err(format!("its {count} control points do not span an area; add more of them"));
    }
    let map = DAffine2::from_mat2_translation(matrix, mean_position - matrix * mean_pixel);
    let inverse = map.inverse();
    let residuals = points.iter().map(|[pixel, xy]| inverse.transform_point2(*xy).distance(*pixel));
    let residual_px = residuals.fold(0.0, f64::max);
    if residual_px > MAX_RESIDUAL_PX {
        return Err(format!(
            "its {count} control points are up to {residual_px:.1} pixels from an affine \
             geotransform, and the limit is {MAX_RESIDUAL_PX}; {ADVICE}"
        ));
    }
    let [x_col, y_col, x_row, y_row, x, y] = map.to_cols_array();
    Ok([x, x_col, x_row, y, y_col, y_row])
}

/// The geotransform through the control points of GDAL's `GCPList` or of Esri's `GeodataXform`, if
/// either has any.
pub fn fit_xml(
    gcp_list: Option<Node>,
    esri_transform: Option<Node>,
) -> Result<Option<[f64; 6]>, String> {
    let points = match (gcp_list, esri_transform) {
        (Some(list), _) => children(list, "GCP").map(parse_gdal_point).collect::<Result<_, _>>()?,
        (None, Some(transform)) => parse_esri_points(transform)?,
        (None, None) => Vec::new(),
    };
    (!points.is_empty()).then(|| fit_geotransform(&points)).transpose()
}

fn parse_gdal_point(node: Node) -> Result<ControlPoint, String> {
    let parse = |name| number(name, node.attribute(name).unwrap_or_default());
    Ok([dvec2(parse("Pixel")?, parse("Line")?), dvec2(parse("X")?, parse("Y")?)])
}

fn parse_esri_points(transform: Node) -> Result<Vec<ControlPoint>, String> {
    let parse = |name| -> Result<Vec<DVec2>, String> {
        let items = children(transform, name).flat_map(|list| children(list, "Double"));
        let values = items.map(|item| number(name, item.text().unwrap_or_default().trim()));
        let values: Vec<f64> = values.collect::<Result<_, _>>()?;
        Ok(values.as_chunks().0.iter().copied().map(DVec2::from).collect())
    };
    let (sources, targets) = (parse("SourceGCPs")?, parse("TargetGCPs")?);
    // ArcGIS counts rows as negative Y. Otherwise the source is in inches or in earlier map units.
    if sources.len() != targets.len() || sources.iter().any(|source| source.y > 0.5) {
        return Err(format!(
            "the source coordinates of its control points are not pixels; {ADVICE}, or rectify it in ArcGIS"
        ));
    }
    Ok(sources.into_iter().zip(targets).map(|(pixel, xy)| [pixel.with_y(-pixel.y), xy]).collect())
}
