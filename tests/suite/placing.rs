//! Coordinate systems, the files beside a grid, and degrees.

use terrafan::glam::ivec2;
use terrafan::{Coordinates, Dem, Ellipsoid, ReadOptions, Terrain};
use tiff::encoder::colortype::GrayI16;

use crate::geotiff::{Tags, write};
use crate::grids::*;

const US_FOOT_M: f64 = 1200.0 / 3937.0;

fn told(coordinates: Coordinates) -> ReadOptions {
    ReadOptions { coordinates: Some(coordinates), ..ReadOptions::default() }
}

#[test]
fn a_prj_of_any_dialect_gives_the_units_and_the_code() {
    let folder = Folder::new();
    let in_feet = UTM_PRJ.replace("\"Meter\",1.0", &format!("\"Foot_US\",{US_FOOT_M}"));
    let version_2 = r#"COMPOUNDCRS["a ""b""",PROJCRS["c",BASEGEOGCRS["d",DATUM["e",ELLIPSOID["f",6378137,298]],
        ID["EPSG",4269]],CONVERSION["g",METHOD["h"],PARAMETER["i",1,LENGTHUNIT["metre",1]]],CS[Cartesian,2],
        AXIS["x",east,LENGTHUNIT["foot",0.3048]],ID["EPSG",2222]],VERTCRS["j",AXIS["z",up,LENGTHUNIT["foot",0.3048]]]]"#;
    for (prj, epsg, unit_m, z_scale) in [
        (UTM_PRJ.to_owned(), Some(26912), 1.0, 1.0),
        (format!("\u{feff}{UTM_PRJ}\r\n"), Some(26912), 1.0, 1.0),
        (UTM_PRJ.replace("-111.0", "-112.0"), None, 1.0, 1.0),
        (in_feet.clone(), None, US_FOOT_M, US_FOOT_M),
        (in_feet + r#",VERTCS["NAVD_1988",UNIT["Foot",0.3048]]"#, None, US_FOOT_M, 0.3048),
        (UTM_PRJ.replace("1.0]]", r#"1.0],AUTHORITY["EPSG","3742"]]"#), Some(3742), 1.0, 1.0),
        (version_2.into(), Some(2222), 0.3048, 0.3048),
        (
            "Projection UTM\nZone 12\nDatum NAD27\nZunits NO\nUnits METERS".into(),
            Some(26712),
            1.0,
            1.0,
        ),
        ("Projection STATEPLANE\nZunits FEET\nUnits FEET\n".into(), None, US_FOOT_M, US_FOOT_M),
        ("EPSG:23303".into(), Some(23303), US_FOOT_M, US_FOOT_M),
        (String::new(), None, 1.0, 1.0),
    ] {
        folder.put("a.prj", &prj);
        let dem = folder.read("a.asc", ASC);
        let place = dem.meta.georeference;
        assert_eq!((place.epsg, place.unit_m, dem.meta.z_scale), (epsg, unit_m, z_scale), "{prj}");
        let has_vertical_unit = prj.contains("VERT") || prj.contains("Zunits FEET");
        assert_eq!(is_noted(&dem, "in feet"), unit_m != 1.0 && !has_vertical_unit, "{prj}");
    }
    for prj in [&UTM_PRJ[..200], &"A[".repeat(100_000), "metres, I think"] {
        folder.put("a.prj", prj);
        folder.refuses("a.asc", ASC, "a.prj beside it");
    }
}

#[test]
fn the_ellipsoid_is_the_one_that_the_file_names() {
    let folder = Folder::new();
    let moon = r#"GEOGCS["Moon",DATUM["D_Moon",SPHEROID["Moon",1737400.0,0.0]],UNIT["Degree",0.0174532925199433]]"#;
    folder.put("a.prj", moon);
    let dem = folder.read("a.asc", asc([2, 2], [10.0, 20.0, 0.5], |_, _| 0.0));
    let moon = Ellipsoid { equator_m: 1_737_400.0, flattening: 0.0 };
    assert_eq!((dem.meta.georeference.ellipsoid, &dem.meta.notes[..]), (Some(moon), &[][..]));

    folder.put("a.prj", "Projection GEOGRAPHIC\nDatum WGS84\nUnits DS\n");
    let seconds = folder.read("a.asc", asc([2, 2], [36_000.0, 72_000.0, 1800.0], |_, _| 0.0));
    assert_placed(&seconds, [10.0, 0.5, 0.0, 21.0, 0.0, -0.5]);

    for (keys, equator_m) in [
        (&[[1024, 2], [2048, 4326]][..], 6_378_137.0),
        (&[[1024, 2], [2048, 4267]], 6_378_206.4),
        (&[[1024, 2], [2048, 32767], [2056, 7022]], 6_378_388.0),
    ] {
        let tags = Tags { place: Some([10.0, 20.0, 0.5]), keys, ..Tags::default() };
        let dem = read(write::<GrayI16>(folder.path(), 4, &VALUES, &tags));
        assert_eq!(dem.meta.georeference.ellipsoid.unwrap().equator_m, equator_m);
    }
    let mars = read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/mars.tif"));
    let Ellipsoid { equator_m, flattening } = mars.meta.georeference.ellipsoid.unwrap();
    assert!(
        equator_m == 3_396_190.0 && (equator_m * (1.0 - flattening) - 3_376_200.0).abs() < 1e-3
    );
}

#[test]
fn an_aux_xml_overrides_a_tiff_and_completes_other_files() {
    let folder = Folder::new();
    let xml = r#"<PAMDataset><SRS>EPSG:2263</SRS><GeoTransform>1e6, 10, 0, 2e5, 0, -10</GeoTransform>
        <PAMRasterBand band="1"><NoDataValue>1.1E+01</NoDataValue><UnitType>ft</UnitType>
        <Offset>100</Offset><Scale>0.5</Scale></PAMRasterBand></PAMDataset>"#;
    let tags = Tags { place: Some([5e5, 4e6, 30.0]), ..Tags::default() };
    let tiff = write::<GrayI16>(folder.path(), 4, &VALUES, &tags);
    std::fs::write(tiff.with_added_extension("aux.xml"), xml).unwrap();
    let dem = read(&tiff);
    assert_placed(&dem, [1e6, 10.0, 0.0, 2e5, 0.0, -10.0]);
    assert_eq!(
        (&heights(&dem)[..2], dem.meta.georeference.epsg),
        (&[Some(32.004), None][..], Some(2263))
    );

    folder.put("a.asc.aux.xml", xml);
    let dem = folder.read("a.asc", ASC);
    assert_placed(&dem, PLACE);
    assert_eq!(heights(&dem)[0], Some(32.004));

    folder.put("b.pgw", "30\r\n0\r\n0\r\n-30,0\r\n500015\r\n4000075\r\n");
    folder.put("b.PRJ", UTM_PRJ);
    let dem =
        folder.read("b.png", png(4, png::ColorType::Grayscale, png::BitDepth::Eight, &[1; 12]));
    assert_placed(&dem, PLACE);
    assert_eq!(dem.meta.georeference.epsg, Some(26912));

    folder.put("a.asc.aux.xml", "<a>".repeat(100_000));
    folder.refuses("a.asc", ASC, "XML is damaged");
}

#[test]
fn coordinates_with_no_system_are_degrees_where_that_is_clear() {
    let folder = Folder::new();
    for (size, place, relief, is_degrees) in [
        ([4, 3], [-122.0, 47.0, 0.001], 0.0, true),
        ([4, 3], [0.0, 0.0, 1.0 / 1200.0], 0.0, true),
        ([4, 3], [10.0, 50.0, 1.0 / 60.0], 0.0, true),
        ([72, 36], [-180.0, -90.0, 5.0], 0.0, true),
        ([4, 3], [10.0, 50.0, 0.25], 900.0, true),
        ([4, 3], [10.0, 50.0, 0.25], 0.5, false),
        ([4, 3], [0.0, 0.0, 0.001], 900.0, false),
        ([4, 3], [10.0, 500.0, 0.001], 900.0, false),
    ] {
        let path = folder.put("a.asc", asc(size, place, |col, _| relief * col as f64 / 3.0));
        let dem = read(&path);
        assert_eq!(
            dem.meta.georeference.ellipsoid,
            is_degrees.then_some(Ellipsoid::WGS84),
            "{place:?}"
        );
        assert_eq!(is_noted(&dem, "--coordinates metres"), is_degrees);
        let flat = Dem::open(&path, &told(Coordinates::Metres)).unwrap();
        assert!(flat.meta.georeference.ellipsoid.is_none() && flat.meta.notes.is_empty());
    }
}

#[test]
fn coordinates_that_contradict_their_system_are_refused_until_settled() {
    let folder = Folder::new();
    let tiff = |place, keys| {
        write::<GrayI16>(
            folder.path(),
            4,
            &VALUES,
            &Tags { place: Some(place), keys, ..Tags::default() },
        )
    };
    let place = |path, coordinates| Dem::open(path, &told(coordinates)).unwrap().meta.georeference;
    let path = tiff([-122.0, 47.0, 0.001], &[[1024, 1], [3072, 32610]]);
    let words =
        ["look like degrees", "EPSG:32610", "--coordinates degrees", "--coordinates metres"];
    assert_unread(&path, &ReadOptions::default(), &words);
    let (round, flat) = (place(&path, Coordinates::Degrees), place(&path, Coordinates::Metres));
    assert_eq!((round.epsg, round.ellipsoid), (None, Some(Ellipsoid::WGS84)));
    assert_eq!((flat.epsg, flat.ellipsoid), (Some(32610), None));

    let path = tiff([5e5, 4e6, 30.0], &[[1024, 2], [2048, 4326]]);
    assert_unread(&path, &ReadOptions::default(), &["off the globe", "--coordinates metres"]);
    assert_eq!(place(&path, Coordinates::Metres).ellipsoid, None);
}

#[test]
fn north_is_up_and_east_is_right_in_either_row_order() {
    let folder = Folder::new();
    let upwards: Vec<_> = points().chunks(WIDTH).rev().flatten().copied().collect();
    for (points, row) in [(points(), 2), (upwards, 0)] {
        let terrain = Terrain::new(folder.read("a.xyz", xyz(&points))).unwrap();
        let peak = terrain.position(ivec2(3, row)).unwrap().unwrap();
        assert_eq!(peak.to_array(), [500_105.0, 4_000_015.0, 1500.0]);
    }
}
