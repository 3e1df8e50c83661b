//! Where a picture lands. Coordinates in two systems are as `gdaltransform` pairs them.

use std::assert_matches;
use std::path::PathBuf;

use terrafan::glam::{DVec2, UVec2, dvec2};
use terrafan::{Dem, Drape, Error, Terrain};

use crate::grids::{Folder, asc};
use crate::imagery::{QUADRANTS, around, corners, drape, fixture, plain, quadrants};

const ESRI_ALBERS: &str = r#"PROJCS["USA_Contiguous_Albers_Equal_Area_Conic",
    GEOGCS["GCS_North_American_1983",DATUM["D_North_American_1983",
    SPHEROID["GRS_1980",6378137.0,298.257222101]],PRIMEM["Greenwich",0.0],
    UNIT["Degree",0.0174532925199433]],PROJECTION["Albers"],PARAMETER["False_Easting",0.0],
    PARAMETER["False_Northing",0.0],PARAMETER["Central_Meridian",-96.0],
    PARAMETER["Standard_Parallel_1",29.5],PARAMETER["Standard_Parallel_2",45.5],
    PARAMETER["Latitude_Of_Origin",37.5],UNIT["Meter",1.0]]"#;
const SIZE: [usize; 2] = [72, 36];
const MIDDLE: DVec2 = dvec2(35.5, 17.5);

/// A coordinate system, and the X and Y of a grid's middle and the side of its cells in that.
type Place<'a> = (&'a str, [f64; 3]);

fn terrain((system, [x, y, cell]): Place) -> Terrain {
    let folder = Folder::new();
    folder.put("land.prj", system);
    let grid = asc(SIZE, [x - 36.0 * cell, y - 18.0 * cell, cell], |_, _| 1.0);
    Terrain::new(folder.read("land.asc", grid)).unwrap()
}

/// The quadrants in 72 by 36 pixels, with a world file and a `.prj`.
fn picture(folder: &Folder, (system, [x, y, pixel]): Place) -> PathBuf {
    let first = dvec2(x, y) + MIDDLE * dvec2(-pixel, pixel);
    folder.put("map.pgw", format!("{pixel} 0 0 -{pixel} {} {}", first.x, first.y));
    folder.put("map.prj", system);
    folder.put("map.png", quadrants(72, 36))
}

#[test]
fn a_picture_in_another_system_lands_within_about_a_pixel() {
    let pairs: [[Place; 2]; 8] = [
        [("EPSG:32610", [500_000.0, 4e6, 3.0]), ("", [500_000.0, 4e6, 3.0])],
        [("EPSG:4326", [-121.7, 45.37, 3e-5]), ("EPSG:32610", [601_798.2, 5_024_876.0, 3.0])],
        [("EPSG:3857", [-13.6e6, 5.8e6, 4.0]), ("EPSG:2927", [1_216_768.4, 292_261.8, 9.0])],
        [
            ("EPSG:27700", [216_600.0, 771_200.0, 3.0]),
            ("EPSG:4326", [-5.004_712, 56.796_088, 4e-5]),
        ],
        [
            ("EPSG:2056", [2_617_000.0, 1_091_700.0, 3.0]),
            ("EPSG:25832", [396_041.1, 5_092_329.5, 3.0]),
        ],
        [("EPSG:32660", [833_000.0, 1e5, 1100.0]), ("EPSG:4326", [179.991_588, 0.903_490, 0.01])],
        [(ESRI_ALBERS, [-2e6, 150_000.0, 3.0]), ("EPSG:32611", [338_332.5, 4_061_601.3, 3.0])],
        [("EPSG:4326", [-121.7, 45.37, 3e-5]), ("EPSG:4326", [238.3, 45.37, 3e-5])],
    ];
    let folder = Folder::new();
    for [land, map] in pairs.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]) {
        let imagery = drape(&terrain(land), picture(&folder, map)).unwrap();
        assert_eq!(around(&imagery, MIDDLE, DVec2::splat(1.5)), QUADRANTS, "{map:?} on {land:?}");
    }
}

#[test]
fn a_projection_is_read_from_the_keys_of_a_geotiff() {
    let land = terrain(("EPSG:32610", [778_964.0, 3_772_381.9, 30.0]));
    let imagery = drape(&land, fixture("other_lambert_in_feet.tif")).unwrap();
    assert_eq!(around(&imagery, MIDDLE, DVec2::ONE), QUADRANTS);
    assert_eq!(corners(&land, &imagery), [[0; 4]; 4]);
}

#[test]
fn a_globe_takes_pictures_across_its_seam_and_round_its_pole() {
    let (folder, globe) = (Folder::new(), terrain(("EPSG:4326", [0.0, 0.0, 5.0])));
    let [a, b, c, d] = QUADRANTS;
    let stretched = folder.put("world.png", quadrants(720, 360));
    let maps = [("EPSG:4326", [180.0, 0.0, 5.0]), ("EPSG:3857", [20_037_508.34, 0.0, 50e3])];
    for path in maps.into_iter().map(|map| picture(&folder, map)) {
        assert_eq!(around(&drape(&globe, path).unwrap(), MIDDLE, dvec2(35.0, 1.0)), [b, a, d, c]);
    }
    let imagery = drape(&globe, stretched).unwrap();
    assert_eq!(corners(&globe, &imagery), QUADRANTS);
    assert_eq!(imagery.colour_at(dvec2(72.0, 0.0), 0).unwrap(), a);

    // Longitude 0 is at the top of this one, and 90° east to the right.
    let imagery = drape(&globe, picture(&folder, ("EPSG:3031", [0.0, 0.0, 60e3]))).unwrap();
    let at = |col: f64, row: f64| imagery.colour_at(dvec2(col, row), 0).unwrap();
    assert_eq!([8.5, 26.5, 44.5, 62.5].map(|col| at(col, 34.0)), [c, a, b, d]);
    assert_eq!(at(35.0, 20.0), [0; 4]);
}

#[test]
fn a_stretched_picture_has_its_top_to_the_north() {
    let folder = Folder::new();
    let path = folder.put("map.png", quadrants(300, 20));
    let grids = [
        (None, [0, 1, 2, 3]),
        (Some([9.0, 2.0, 0.0, 9.0, 0.0, 2.0]), [2, 3, 0, 1]),
        (Some([9.0, 0.0, -2.0, 9.0, -2.0, 0.0]), [1, 3, 0, 2]),
    ];
    for (geotransform, order) in grids {
        let mut dem = Dem::from_fn(UVec2::new(50, 700), 1.0, |_, _| 0.0);
        dem.meta.georeference.geotransform = geotransform;
        let land = Terrain::new(dem).unwrap();
        assert_eq!(corners(&land, &drape(&land, &path).unwrap()), order.map(|i| QUADRANTS[i]));
    }

    let placed = picture(&folder, ("EPSG:32610", [5e5, 4e6, 3.0]));
    assert_eq!(corners(&plain(), &drape(&plain(), &placed).unwrap()), QUADRANTS);
    assert!(Drape::new(placed, plain().metadata()).unwrap().notes()[0].contains("stretched"));
}

#[test]
fn a_picture_that_cannot_be_placed_is_refused() {
    let (folder, land) = (Folder::new(), terrain(("EPSG:32610", [5e5, 4e6, 3.0])));
    let refusal = |path| drape(&land, path).unwrap_err().to_string();
    let elsewhere = refusal(picture(&folder, ("EPSG:32633", [5e5, 4e6, 3.0])));
    let words = ["map.png", "does not overlap", "EPSG:32633", "EPSG:32610"];
    assert!(words.iter().all(|word| elsewhere.contains(word)), "{elsewhere}");
    assert!(refusal(picture(&folder, ("EPSG:32610", [5e5, 4e6, 0.0]))).contains("no usable size"));
    let unknown = refusal(fixture("other_van_der_grinten.tif"));
    assert!(unknown.contains("cannot be computed") && unknown.contains("gdalwarp"), "{unknown}");

    let for_another = Drape::new(fixture("grey.tif"), plain().metadata()).unwrap();
    let misplaced = land.draped(for_another, &Default::default(), &mut |_| ());
    assert_matches!(misplaced, Err(Error::Setting(_)));
}
