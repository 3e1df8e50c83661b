//! Where imagery lands across datums and prime meridians. Coordinates are as PROJ pairs them.

use std::path::PathBuf;

use terrafan::Terrain;
use terrafan::glam::{DVec2, dvec2};

use super::support::{GeoTiff, format_geographic, format_projected, write_grid};
use crate::grids::{Folder, read};
use crate::imagery::{QUADRANTS, around, drape, quadrants};

const CENTRE_CELL: DVec2 = dvec2(35.5, 17.5);
const BESSEL: &str = "6377397.155,299.1528128";
const GREY_QUADRANTS: [[u8; 4]; 4] =
    [[10, 10, 10, 255], [20, 20, 20, 255], [30, 30, 30, 255], [40, 40, 40, 255]];

fn create_terrain(crs: &str, centre: DVec2, cell_size: f64) -> Terrain {
    let directory = Folder::new();
    Terrain::new(read(write_grid(&directory, crs, [72, 36], centre, cell_size, |_, _| 1.0)))
        .unwrap()
}

/// Writes [`QUADRANTS`] with a world file and a `.prj`.
fn write_image(directory: &Folder, crs: &str, centre: DVec2, pixel_size: f64) -> PathBuf {
    let first = centre + CENTRE_CELL * dvec2(-pixel_size, pixel_size);
    directory.put("map.pgw", format!("{pixel_size} 0 0 -{pixel_size} {} {}", first.x, first.y));
    directory.put("map.prj", crs);
    directory.put("map.png", quadrants(72, 36))
}

/// The colours about 4 m from the terrain's centre on each diagonal.
fn sample_centre(terrain: &Terrain, image: PathBuf) -> [[u8; 4]; 4] {
    around(&drape(terrain, image).unwrap(), CENTRE_CELL, DVec2::splat(1.5))
}

fn format_tmerc(geographic: &str, [latitude, longitude, scale, x, y]: [f64; 5]) -> String {
    let parameters = [
        ("False_Easting", x),
        ("False_Northing", y),
        ("Central_Meridian", longitude),
        ("Scale_Factor", scale),
        ("Latitude_Of_Origin", latitude),
    ];
    format_projected(geographic, "Transverse_Mercator", &parameters)
}

#[test]
fn imagery_and_terrain_get_the_shift_of_their_datum() {
    let greek = format_geographic("D_GGRS_1987", "6378137.0,298.257222101");
    let declared =
        greek.replace("D_GGRS_1987", "x").replace("101]]", "101],TOWGS84[-199.87,74.79,246.62]]");
    let british = format_geographic("D_OSGB_1936", "6377563.396,299.3249646");
    let parameters = [
        ("False_Easting", 2.6e6),
        ("False_Northing", 1.2e6),
        ("Scale_Factor", 1.0),
        ("Azimuth", 90.0),
        ("Longitude_Of_Center", 7.439_583_333),
        ("Latitude_Of_Center", 46.952_405_556),
    ];
    let swiss = format_geographic("D_CH1903+", BESSEL);
    let swiss = format_projected(&swiss, "Hotine_Oblique_Mercator_Azimuth_Center", &parameters);
    let paris = r#"GEOGCS["g",DATUM["D_NTF",SPHEROID["s",6378249.2,293.466021293627]],
        PRIMEM["Paris",2.33722917],UNIT["Grad",0.0157079632679489]]"#;
    let parameters = [
        ("False_Easting", 6e5),
        ("False_Northing", 2.2e6),
        ("Standard_Parallel_1", 52.0),
        ("Scale_Factor", 0.999_877_42),
        ("Latitude_Of_Origin", 52.0),
    ];
    let lambert = format_projected(paris, "Lambert_Conformal_Conic", &parameters);
    let greek_grid = [0.0, 24.0, 0.9996, 5e5, 0.0];
    let national_grid = [49.0, -2.0, 0.999_601_271_7, 4e5, -1e5];
    let cases: [(&str, _, _, _); _] = [
        (&format_tmerc(&greek, greek_grid), [23.7, 38.0], [473_511.1, 4_205_569.6], 2.0),
        (&format_tmerc(&declared, greek_grid), [23.7, 38.0], [473_511.1, 4_205_569.6], 2.0),
        (&format_tmerc(&british, national_grid), [-3.2, 55.9], [325_063.7, 668_082.1], 2.0),
        (&swiss, [8.0, 46.9], [2_642_774.9, 1_194_473.7], 2.0),
        ("EPSG:21781", [8.0, 46.9], [642_774.9, 194_473.7], 2.0),
        (&lambert, [2.5, 46.5], [612_546.5, 2_166_673.1], 2.0),
        (paris, [2.5, 46.5], [0.181_618, 51.666_718_4], 3e-5),
        ("EPSG:4807", [2.5, 46.5], [0.181_618, 51.666_718_4], 3e-5),
        (
            &format_geographic("D_European_1950", "6378388.0,297.0"),
            [2.0, 41.5],
            [2.001_159_8, 41.501_124_4],
            3e-5,
        ),
        ("EPSG:31251", [10.8, 47.2], [35_383.8, 229_117.0], 2.0),
        ("EPSG:3399", [14.0, 51.0], [5_429_940.5, 5_652_116.2], 2.0),
        ("EPSG:9377", [-74.0, 4.6], [4_889_119.9, 2_066_372.8], 2.0),
    ];
    let directory = Folder::new();
    for (crs, degrees, centre, cell_size) in cases {
        let systems = [("EPSG:4326", degrees.into(), 3e-5), (crs, centre.into(), cell_size)];
        for [terrain, image] in [systems, [systems[1], systems[0]]] {
            let path = write_image(&directory, image.0, image.1, image.2 / 2.0);
            let colours = sample_centre(&create_terrain(terrain.0, terrain.1, terrain.2), path);
            assert_eq!(colours, QUADRANTS, "{image:?} on {terrain:?}");
        }
    }
}

#[test]
fn imagery_with_south_and_west_axes_is_not_mirrored() {
    let (directory, [a, b, c, d]) = (Folder::new(), QUADRANTS);
    for (crs, degrees, centre, expected) in [
        ("EPSG:2048", dvec2(19.0, -34.0), dvec2(0.0, 3_763_661.4), [d, c, b, a]),
        ("EPSG:5513", dvec2(15.0, 50.0), dvec2(1_058_147.3, 703_011.9), [a, c, b, d]),
    ] {
        let terrain = create_terrain("EPSG:4326", degrees, 3e-5);
        assert_eq!(
            sample_centre(&terrain, write_image(&directory, crs, centre, 1.0)),
            expected,
            "{crs}"
        );
    }
}

#[test]
fn a_datum_with_no_known_shift_is_refused_unless_the_terrain_shares_it() {
    let directory = Folder::new();
    let geographic = format_geographic("D_Unknown", BESSEL);
    let crs = format_tmerc(&geographic, [50.0, 10.0, 1.0, 0.0, 0.0]);
    let path = write_image(&directory, &crs, DVec2::ZERO, 1.0);
    let error = drape(&create_terrain("EPSG:4326", dvec2(10.0, 50.0), 3e-5), &path).unwrap_err();
    assert!(error.to_string().contains("no shift to WGS 84 is known"), "{error}");
    assert_eq!(
        sample_centre(&create_terrain(&geographic, dvec2(10.0, 50.0), 3e-5), path),
        QUADRANTS
    );
}

#[test]
fn web_mercator_is_recognised_in_geokeys() {
    let (directory, terrain) = (Folder::new(), create_terrain("EPSG:4326", dvec2(8.0, 46.9), 3e-5));
    let keys = [(1024, 1), (2048, 4326), (3072, 32767), (3075, 7), (3076, 9001)];
    let mercator = GeoTiff::new(dvec2(890_555.9, 5_925_766.8), 2.0, &keys);
    let geographic = format_geographic("D_WGS_1984", "6378137.0,298.257223563");
    let wkt = format_projected(&geographic, "Mercator_Auxiliary_Sphere", &[]);
    for tiff in [
        GeoTiff { doubles: vec![(2057, 6_378_137.0), (2058, 6_378_137.0)], ..mercator.clone() },
        GeoTiff { citations: vec![(1026, "WGS 84 / Pseudo-Mercator".into())], ..mercator.clone() },
        GeoTiff { citations: vec![(3073, format!("ESRI PE String = {wkt}"))], ..mercator },
    ] {
        assert_eq!(sample_centre(&terrain, tiff.write(&directory)), GREY_QUADRANTS);
    }
}

#[test]
fn a_prime_meridian_is_read_from_geokeys() {
    let (directory, terrain) = (Folder::new(), create_terrain("EPSG:4326", dvec2(2.5, 46.5), 3e-5));
    let in_grads = dvec2(0.181_618, 51.666_718_4);
    let keys = [(1024, 2), (2048, 32767), (2050, 6275)];
    let in_degrees = GeoTiff::new(in_grads * 0.9, 1e-5, &keys);
    for tiff in [
        GeoTiff::new(in_grads, 1e-5, &[(1024, 2), (2048, 4807)]),
        GeoTiff { shorts: [&keys[..], &[(2051, 8903)]].concat(), ..in_degrees.clone() },
        GeoTiff { doubles: vec![(2061, 2.337_229_17)], ..in_degrees },
    ] {
        assert_eq!(sample_centre(&terrain, tiff.write(&directory)), GREY_QUADRANTS);
    }
}

#[test]
fn a_colour_table_applies_under_a_grey_photometric_interpretation() {
    let (directory, centre) = (Folder::new(), dvec2(5e5, 4e6));
    let get_entry = |i: usize| u16::from(QUADRANTS[(i % 256 / 10).clamp(1, 4) - 1][i / 256]) * 257;
    let colour_map = (0..768).map(get_entry).collect();
    let tiff = GeoTiff { colour_map, ..GeoTiff::new(centre, 2.0, &[(1024, 1), (3072, 32610)]) };
    let terrain = create_terrain("EPSG:32610", centre, 2.0);
    assert_eq!(sample_centre(&terrain, tiff.write(&directory)), QUADRANTS);
}
