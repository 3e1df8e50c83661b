//! Ground lengths and directions under a projection. Expected lengths are geodesics from PROJ.

use serde_json::{Value, json};
use terrafan::export::{MeshFormat, Model, ModelOptions, Region, Surface};
use terrafan::glam::{DMat2, DVec2, DVec3, dvec2, ivec2};
use terrafan::{Coordinates, Dem, ReadOptions, Terrain};

use super::support::{GeoTiff, format_geographic, format_projected, write_grid};
use crate::grids::{Folder, read};
use crate::site::{Site, assert_refused};

const WGS84: &str = "6378137.0,298.257223563";
const SINUSOIDAL: &str = "+proj=sinu +datum=WGS84";
const KROVAK_CENTRE: DVec2 = dvec2(1_058_147.0, 703_012.0);

/// A grid of 5 × 5 cells of 30 units that rises by 3 m a column.
fn create_ramp(crs: &str, centre: DVec2) -> Terrain {
    let directory = Folder::new();
    let path = write_grid(&directory, crs, [5, 5], centre, 30.0, |column, _| 3.0 * column as f64);
    Terrain::new(read(path)).unwrap()
}

/// The world vectors of one unit of X and of Y.
fn get_axes(terrain: &Terrain) -> DMat2 {
    let get_axis = |axis| terrain.placement().world_from_input(axis).truncate();
    DMat2::from_cols(get_axis(DVec3::X), get_axis(DVec3::Y))
}

#[test]
fn lengths_are_ground_metres_in_every_projection() {
    let geographic = format_geographic("D_WGS_1984", WGS84);
    let web = format_projected(&geographic, "Mercator_Auxiliary_Sphere", &[]);
    let parameters = [("Standard_Parallel_1", -71.0)];
    let polar = format_projected(&geographic, "Stereographic_South_Pole", &parameters);
    let arc_info =
        "Projection MERCATOR\nDatum WGS84\nUnits METERS\nParameters\n0 0 0.0\n0 0 0.0\n0.0\n0.0\n";
    // The ground lengths of (1, 0), (0, 1) and (1, 1).
    for (crs, centre, expected) in [
        ("EPSG:3857", [890_556, 8_399_738], [0.50126, 0.50042, 0.70829]),
        ("EPSG:900913", [890_556, 8_399_738], [0.50126, 0.50042, 0.70829]),
        (&web, [890_556, 8_399_738], [0.50126, 0.50042, 0.70829]),
        ("EPSG:3857", [890_556, 0], [1.0, 0.99331, 1.40949]),
        ("EPSG:3857", [20_037_600, 0], [1.0, 0.99331, 1.40949]),
        ("EPSG:3395", [890_556, 5_591_296], [0.70829, 0.70829, 1.00168]),
        (arc_info, [890_556, 5_591_296], [0.70829, 0.70829, 1.00168]),
        ("EPSG:4087", [890_556, 6_679_169], [0.50126, 1.00083, 1.11934]),
        ("EPSG:3413", [0, -216_676], [1.03076, 1.03076, 1.45772]),
        ("EPSG:3031", [3_282_496, -578_793], [0.95919, 0.95919, 1.3565]),
        (&polar, [3_282_496, -578_793], [0.95919, 0.95919, 1.3565]),
        ("EPSG:6933", [771_890, 6_005_522], [0.66325, 1.50774, 1.64717]),
        ("EPSG:3035", [2_948_183, 4_956_848], [0.99627, 1.0042, 1.39296]),
        ("EPSG:5070", [-408_613, 226_721], [0.98797, 1.01217, 1.41587]),
        ("EPSG:10603", [7_482_729, -2_315_226], [1.23228, 0.84267, 1.2919]),
        (SINUSOIDAL, [7_096_215, 4_984_944], [1.0, 1.49456, 2.33563]),
    ] {
        let axes = get_axes(&create_ramp(crs, centre.map(f64::from).into()));
        let lengths = [DVec2::X, DVec2::Y, DVec2::ONE].map(|vector| (axes * vector).length());
        assert!(DVec3::from(lengths).abs_diff_eq(expected.into(), 1e-4), "{crs}: {lengths:?}");
    }
}

#[test]
fn a_scale_within_half_a_percent_is_not_applied() {
    for (crs, centre) in [("EPSG:32610", dvec2(8e5, 4e6)), ("EPSG:5514", dvec2(-7e5, -1e6))] {
        assert_eq!(get_axes(&create_ramp(crs, centre)), DMat2::IDENTITY, "{crs}");
    }
    let at_pole = get_axes(&create_ramp("EPSG:3031", DVec2::ZERO));
    assert!(at_pole.abs_diff_eq(DMat2::IDENTITY / 0.972_769, 1e-5), "{at_pole}");
}

#[test]
fn south_and_west_axes_point_south_and_west() {
    let geographic = format_geographic("D_WGS_1984", WGS84);
    let parameters = [("Central_Meridian", 19.0), ("Scale_Factor", -1.0)];
    let esri_lo = format_projected(&geographic, "Transverse_Mercator", &parameters);
    let (south, west) = (DVec2::NEG_Y, DVec2::NEG_X);
    for (crs, centre, [x_axis, y_axis]) in [
        ("EPSG:2048", dvec2(0.0, 3_763_661.0), [west, south]),
        (&esri_lo, dvec2(0.0, 3_763_661.0), [west, south]),
        ("EPSG:5513", KROVAK_CENTRE, [south, west]),
        ("EPSG:2065", KROVAK_CENTRE, [south, west]),
        ("EPSG:5515", KROVAK_CENTRE + 5e6, [south, west]),
    ] {
        assert_eq!(get_axes(&create_ramp(crs, centre)), DMat2::from_cols(x_axis, y_axis), "{crs}");
    }
}

#[test]
fn queries_take_input_coordinates_and_give_true_slopes() {
    let centre = dvec2(890_556.0, 8_399_738.0);
    let terrain = create_ramp("EPSG:3857", centre);
    assert!((terrain.height_m(centre + dvec2(15.0, 7.0)).unwrap().unwrap() - 7.5).abs() < 1e-6);
    let [a, b] = [0, 4].map(|column| terrain.position(ivec2(column, 0)).unwrap().unwrap());
    assert!(((b.z - a.z) / (b.x - a.x) - 0.1 / 0.50126).abs() < 1e-4);
}

/// The numbers on each line of an OBJ that starts with `prefix`.
fn parse_lines(obj: &str, prefix: &str) -> Vec<Vec<f64>> {
    let parse = |line: &str| line.split_whitespace().map(|word| word.parse().unwrap()).collect();
    obj.lines().filter_map(|line| line.strip_prefix(prefix)).map(parse).collect()
}

#[test]
fn a_mesh_of_swapped_or_sheared_axes_faces_up_and_maps_back_to_the_input() {
    let directory = Folder::new();
    for (crs, centre, expected_size) in [
        ("EPSG:5513", KROVAK_CENTRE, dvec2(120.0, 120.0)),
        (SINUSOIDAL, dvec2(7_096_215.0, 4_984_944.0), dvec2(253.29, 120.0)),
    ] {
        let terrain = create_ramp(crs, centre);
        let surface = Surface::within(&terrain, 0.1, Region::whole(&terrain), u32::MAX).unwrap();
        let model = Model::of_terrain(surface, &terrain, &ModelOptions::default()).unwrap();
        assert!(model.size().truncate().abs_diff_eq(expected_size, 0.02), "{}", model.size());

        let path = directory.path().join("mesh");
        model.save(&path, MeshFormat::Obj).unwrap();
        let obj = std::fs::read_to_string(&path).unwrap();
        let vertices = Vec::from_iter(parse_lines(&obj, "v ").iter().map(|v| DVec2::from_slice(v)));
        let origin = DVec2::from_slice(&parse_lines(&obj, "# origin ")[0]);
        let matrix = DMat2::from_cols_slice(&parse_lines(&obj, "# matrix ")[0]).transpose();
        for (vertex, expected) in vertices.iter().zip(&model.surface().positions) {
            assert!((origin + matrix.inverse() * vertex).abs_diff_eq(expected.truncate(), 1e-5));
        }
        for face in parse_lines(&obj, "f ") {
            let [a, b, c] = [0, 1, 2].map(|i| vertices[face[i] as usize - 1]);
            assert!((b - a).perp_dot(c - a) > 0.0, "{crs}");
        }

        model.save(&path, MeshFormat::Ply).unwrap();
        let ply = std::fs::read(&path).unwrap();
        let last_face: [u32; 3] = bytemuck::pod_read_unaligned(&ply[ply.len() - 12..]);
        let [a, b, c] = last_face.map(|index| model.surface().positions[index as usize]);
        assert!((b - a).cross(c - a).z > 0.0, "{crs}");
    }
}

#[test]
fn info_reports_the_scale_and_a_tfan_keeps_it() {
    let (site, directory) = (Site::new(), Folder::new());
    let path = GeoTiff::new(dvec2(890_556.0, 8_399_738.0), 60.0, &[(1024, 1), (3072, 3857)])
        .write(&directory);
    std::fs::copy(path, site.0.path().join("web.tif")).unwrap();
    site.run("bake web.tif -o web.tfan --lod cpu");
    site.run("bake web.tif -o flat.tfan --lod cpu --coordinates metres");
    for (name, expected) in [("web.tif", 0.50126), ("web.tfan", 0.50126), ("flat.tfan", 1.0)] {
        let info: Value =
            serde_json::from_str(&site.run(&format!("info {name} --json"))[0]).unwrap();
        assert!((info["ground_scale"][0][0].as_f64().unwrap() - expected).abs() < 1e-4, "{name}");
        assert_eq!([&info["geotransform"][1], &info["xy_unit_m"]], [&json!(60.0), &json!(1.0)]);
    }
    assert!(site.run("info web.tif")[0].contains("0.5013 m a projected metre in X, 0.5004 in Y"));
}

#[test]
fn a_tfan_with_only_a_code_gets_its_scale() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/version_2_web_mercator.tfan");
    let cell_m = Terrain::open(path).unwrap().placement().cell_m();
    assert!(cell_m.abs_diff_eq(60.0 * dvec2(0.50126, 0.50042), 0.01), "{cell_m}");
}

#[test]
fn a_grid_that_no_plane_fits_is_drawn_only_as_a_flat_map() {
    let (site, directory) = (Site::new(), Folder::new());
    let flat = ReadOptions { coordinates: Some(Coordinates::Metres), ..ReadOptions::default() };
    for (crs, cause) in
        [("EPSG:3857", "varies by"), ("+proj=vandg +R=6371000", "cannot be computed")]
    {
        let path = write_grid(&directory, crs, [8, 8], DVec2::ZERO, 5e6, |_, _| 1.0);
        assert_refused(site.command("bake -o out.tfan --lod cpu").arg(&path), 1, cause);
        let terrain = Terrain::new(Dem::open(path, &flat).unwrap()).unwrap();
        assert_eq!(terrain.placement().cell_m(), DVec2::splat(5e6));
    }

    // The outer rows are 100 km from the centre on the ground.
    let path =
        write_grid(&directory, "EPSG:3857", [5, 5], dvec2(0.0, 8_399_738.0), 1e5, |_, _| 1.0);
    let scale_error = Terrain::new(read(path)).unwrap().metadata().georeference.scale_error;
    assert!((scale_error.unwrap() - 0.0276).abs() < 5e-4, "{scale_error:?}");
}

#[test]
fn a_dem_in_memory_gets_the_scale_of_its_code() {
    let mut dem = Dem::from_fn([4, 4].into(), 1.0, |_, _| 0.0);
    dem.meta.georeference.geotransform = Some([890_436.0, 60.0, 0.0, 8_399_858.0, 0.0, -60.0]);
    dem.meta.georeference.epsg = Some(3857);
    let cell_m = Terrain::new(dem).unwrap().placement().cell_m();
    assert!(cell_m.abs_diff_eq(60.0 * dvec2(0.50126, 0.50042), 0.01), "{cell_m}");
}
