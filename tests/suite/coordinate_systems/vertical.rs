//! The unit and the direction of heights, and systems that only Esri's metadata gives.

use terrafan::export::{MeshFormat, Model, ModelOptions, Region, Surface};
use terrafan::glam::{DVec2, DVec3, dvec2};
use terrafan::{Coordinates, Dem, ReadOptions, Terrain};

use super::support::{GeoTiff, US_FOOT_M, write_grid};
use crate::grids::{Folder, UTM_PRJ, read};

const UTM_CENTRE: DVec2 = dvec2(5e5, 4e6);
const CALIFORNIA_CENTRE: DVec2 = dvec2(6e6, 2.1e6);

fn create_utm_tiff(vertical_keys: &[(u16, u16)]) -> GeoTiff {
    GeoTiff::new(UTM_CENTRE, 30.0, &[&[(1024, 1), (3072, 26910)], vertical_keys].concat())
}

#[track_caller]
fn assert_first_height(dem: &Dem, expected_m: f64) {
    let height_m = dem.meta.height_m(dem.values[0].into());
    assert!((height_m - expected_m).abs() < 1e-6, "{height_m} is not {expected_m}");
}

#[test]
fn heights_with_no_unit_are_feet_where_x_and_y_are() {
    let directory = Folder::new();
    let write = |keys: &[_]| {
        let keys = [&[(1024, 1), (3072, 2227)], keys].concat();
        GeoTiff::new(CALIFORNIA_CENTRE, 100.0, &keys).write(&directory)
    };
    assert_first_height(&read(write(&[])), 10.0 * US_FOOT_M);
    assert_first_height(&read(write(&[(4096, 0)])), 10.0 * US_FOOT_M);
    assert_first_height(&read(write(&[(4096, 5703)])), 10.0);
    assert_first_height(&read(write(&[(4099, 9001)])), 10.0);
    for options in [
        ReadOptions { z_scale: Some(1.0), ..ReadOptions::default() },
        ReadOptions { coordinates: Some(Coordinates::Metres), ..ReadOptions::default() },
    ] {
        assert_first_height(&Dem::open(write(&[]), &options).unwrap(), 10.0);
    }
}

#[test]
fn a_ply_has_one_unit_on_all_axes() {
    let directory = Folder::new();
    for (crs, expected_z) in [("EPSG:2227", 100.0), ("EPSG:2227+5703", 100.0 / US_FOOT_M)] {
        let path = write_grid(&directory, crs, [2, 2], CALIFORNIA_CENTRE, 100.0, |_, _| 100.0);
        let terrain = Terrain::new(read(path)).unwrap();
        let surface = Surface::within(&terrain, 1.0, Region::whole(&terrain), u32::MAX).unwrap();
        let model = Model::of_terrain(surface, &terrain, &ModelOptions::default()).unwrap();
        let path = directory.path().join("mesh.ply");
        model.save(&path, MeshFormat::Ply).unwrap();
        let ply = std::fs::read(path).unwrap();
        let start = ply.windows(11).position(|text| text == b"end_header\n").unwrap() + 11;
        let vertex: DVec3 = bytemuck::pod_read_unaligned(&ply[start..start + 24]);
        assert!(
            (vertex.truncate() - CALIFORNIA_CENTRE).abs().abs_diff_eq(DVec2::splat(50.0), 1e-6)
        );
        assert!((vertex.z - expected_z).abs() < 1e-6, "{crs}: {vertex}");
    }
}

#[test]
fn a_downward_axis_gives_negative_heights() {
    let directory = Folder::new();
    let metadata = r#"<GDALMetadata><Item name="positive" sample="0">down</Item></GDALMetadata>"#;
    for (tiff, expected_m) in [
        (create_utm_tiff(&[(4096, 5715)]), -10.0),
        (create_utm_tiff(&[(4096, 6358)]), -10.0 * US_FOOT_M),
        (
            GeoTiff {
                citations: vec![(4097, "MLLW depth".into())],
                ..create_utm_tiff(&[(4096, 32767)])
            },
            -10.0,
        ),
        (GeoTiff { text_tags: vec![(42112, metadata)], ..create_utm_tiff(&[]) }, -10.0),
    ] {
        assert_first_height(&read(tiff.write(&directory)), expected_m);
    }
    for (crs, expected_m) in [
        ("EPSG:26912+6358".into(), -10.0 * US_FOOT_M),
        (format!(r#"{UTM_PRJ},VERTCS["v",PARAMETER["Direction",-1.0],UNIT["Meter",1.0]]"#), -10.0),
        (format!(r#"{UTM_PRJ},VERTCS["v",PARAMETER["Direction",1.0],UNIT["Meter",1.0]]"#), 10.0),
        (
            format!(r#"COMPD_CS["c",{UTM_PRJ},VERT_CS["v",UNIT["foot",0.3048],AXIS["D",DOWN]]]"#),
            -3.048,
        ),
    ] {
        let dem = read(write_grid(&directory, &crs, [2, 2], UTM_CENTRE, 30.0, |_, _| 10.0));
        assert_first_height(&dem, expected_m);
    }
}

#[test]
fn the_z_pixel_scale_applies_only_where_gdal_applies_it() {
    let directory = Folder::new();
    for (minor_revision, keys, expected_m) in [
        (1, &[][..], 10.0),
        (1, &[(4096, 0)], 10.0),
        (0, &[(4096, 0)], 10.0),
        (1, &[(4096, 5030)], 10.0),
        (0, &[(4096, 5703)], 10.0),
        (1, &[(4096, 5703)], 5.0),
        (1, &[(4099, 9001)], 5.0),
    ] {
        let pixel_scale = vec![30.0, 30.0, 0.5];
        let tiff = GeoTiff { minor_revision, pixel_scale, ..create_utm_tiff(keys) };
        assert_first_height(&read(tiff.write(&directory)), expected_m);
    }
}

#[test]
fn an_empty_nodata_tag_declares_no_nodata() {
    let directory = Folder::new();
    for text in ["", " "] {
        let tiff = GeoTiff { text_tags: vec![(42113, text)], ..create_utm_tiff(&[]) };
        assert_eq!(read(tiff.write(&directory)).nodata_count(), 0);
    }
}

#[test]
fn a_system_is_read_from_an_esri_citation_or_geodata_xform() {
    let directory = Folder::new();
    let wkt = UTM_PRJ.replace("\"Meter\",1.0", "\"Foot_US\",0.304800609601219");
    let citations = vec![(3073, format!("ESRI PE String = {wkt}"))];
    let tiff = GeoTiff { citations, ..GeoTiff::new(UTM_CENTRE, 30.0, &[(1024, 32767)]) };
    assert_eq!(read(tiff.write(&directory)).meta.georeference.unit_m, US_FOOT_M);

    let xml = format!(
        r#"<PAMDataset><Metadata domain="xml:ESRI" format="xml"><GeodataXform><SpatialReference>
        <WKT>{wkt}</WKT></SpatialReference></GeodataXform></Metadata></PAMDataset>"#
    );
    directory.put("raster.tif.aux.xml", xml);
    let path = GeoTiff::new(UTM_CENTRE, 30.0, &[]).write(&directory);
    assert_eq!(read(path).meta.georeference.unit_m, US_FOOT_M);
}
