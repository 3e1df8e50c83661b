//! Rasters that are georeferenced by ground control points.

use terrafan::glam::{DVec2, dvec2};
use terrafan::{Dem, ReadOptions, Terrain};

use super::support::{GeoTiff, write_grid};
use crate::grids::{Folder, UTM_PRJ, assert_placed, assert_unread, read};
use crate::imagery::{QUADRANTS, around, drape, quadrants};

/// Column, row, X and Y, under [`GEOTRANSFORM`].
const POINTS: [[f64; 4]; 4] = [
    [0.0, 0.0, 500_000.0, 4_000_000.0],
    [72.0, 0.0, 500_216.0, 4_000_072.0],
    [0.0, 36.0, 500_036.0, 3_999_892.0],
    [72.0, 36.0, 500_252.0, 3_999_964.0],
];
const GEOTRANSFORM: [f64; 6] = [500_000.0, 3.0, 1.0, 4_000_000.0, 1.0, -3.0];

fn format_gdal_xml(points: &[[f64; 4]]) -> String {
    let format_point = |[column, row, x, y]: &[f64; 4]| {
        format!(r#"<GCP Pixel="{column}" Line="{row}" X="{x}" Y="{y}"/>"#)
    };
    let points: String = points.iter().map(format_point).collect();
    format!(r#"<PAMDataset><GCPList Projection="EPSG:26912">{points}</GCPList></PAMDataset>"#)
}

fn format_esri_xml() -> String {
    let format_pair = |x: f64, y: f64| format!("<Double>{x}</Double><Double>{y}</Double>");
    let sources = POINTS.map(|[column, row, ..]| format_pair(column, -row)).concat();
    let targets = POINTS.map(|[.., x, y]| format_pair(x, y)).concat();
    format!(
        r#"<PAMDataset><Metadata domain="xml:ESRI"><GeodataXform><SpatialReference><WKT>{UTM_PRJ}</WKT>
        </SpatialReference><SourceGCPs>{sources}</SourceGCPs><TargetGCPs>{targets}</TargetGCPs>
        </GeodataXform></Metadata></PAMDataset>"#
    )
}

#[test]
fn control_points_georeference_heights_and_imagery() {
    let directory = Folder::new();
    let tiepoints = POINTS.map(|[column, row, x, y]| [column, row, 0.0, x, y, 0.0]).concat();
    assert_placed(
        &read(GeoTiff { tiepoints, ..GeoTiff::default() }.write(&directory)),
        GEOTRANSFORM,
    );

    let centre = dvec2(500_126.0, 3_999_982.0);
    let path = write_grid(&directory, "EPSG:26912", [201, 101], centre + 90.0, 3.0, |_, _| 1.0);
    let terrain = Terrain::new(read(path)).unwrap();
    for xml in [format_gdal_xml(&POINTS), format_esri_xml()] {
        directory.put("raster.tif.aux.xml", &xml);
        let dem = read(GeoTiff::default().write(&directory));
        assert_placed(&dem, GEOTRANSFORM);
        assert_eq!(dem.meta.georeference.epsg, Some(26912));

        directory.put("map.png.aux.xml", xml);
        let imagery = drape(&terrain, directory.put("map.png", quadrants(72, 36))).unwrap();
        assert_eq!(around(&imagery, dvec2(70.0, 80.0), DVec2::splat(3.0)), QUADRANTS);
    }
}

#[test]
fn control_points_that_give_no_geotransform_are_refused() {
    let directory = Folder::new();
    let path = GeoTiff::default().write(&directory);
    let outlier = [[36.0, 18.0, 500_156.0, 3_999_982.0]];
    let collinear = [POINTS[0], outlier[0], POINTS[3]];
    for (points, cause) in [
        ([&POINTS[..], &outlier].concat(), "pixels from an affine"),
        (collinear.into(), "do not span an area"),
    ] {
        directory.put("raster.tif.aux.xml", format_gdal_xml(&points));
        assert_unread(&path, &ReadOptions::default(), &["control points", cause]);
        let options = ReadOptions { cell_size_m: Some(3.0), ..ReadOptions::default() };
        assert_placed(&Dem::open(&path, &options).unwrap(), [0.0, 3.0, 0.0, 108.0, 0.0, -3.0]);
    }
}
