//! `tin::triangulate`.

use std::assert_matches;
use std::collections::BTreeSet;

use proptest::prelude::*;
use terrafan::export::{Base, MeshFormat, Model, ModelOptions, Region, Surface};
use terrafan::glam::{DVec2, DVec3, IVec2, UVec2, ivec2};
use terrafan::tin::{read_model, triangulate};
use terrafan::{Baker, Dem, Ellipsoid, Error, ReadOptions, Terrain, bake_file};

use super::measures::{borders, corners, normal};
use super::vertical_error::{get_sample, iter_rectangle, measure_triangle};
use crate::properties::config;
use crate::support::random;

fn triangulate_whole(terrain: &Terrain, max_error_m: f64) -> Surface {
    triangulate(terrain, max_error_m, Region::whole(terrain), u32::MAX, &mut |_| ()).unwrap()
}

fn get_grid_position(terrain: &Terrain, input: DVec3) -> DVec2 {
    let placement = terrain.placement();
    placement.grid_from_world(placement.world_from_input(input)).truncate()
}

/// Asserts that a surface covers just the valid cells between two samples, once and with no crack.
/// Returns its largest error at any point.
pub fn measure_error_m(
    dem: &Dem,
    terrain: &Terrain,
    surface: &Surface,
    [first, last]: [IVec2; 2],
) -> f64 {
    let is_valid = |cell: IVec2| {
        cell == cell.clamp(first, last - 1)
            && iter_rectangle(cell, cell + 1).all(|at| get_sample(dem, at).is_finite())
    };
    let grid = Vec::from_iter(
        surface.positions.iter().map(|&at| get_grid_position(terrain, at).round().as_ivec2()),
    );
    assert_eq!(
        BTreeSet::from_iter(grid.iter().map(IVec2::to_array)).len(),
        grid.len(),
        "a vertex is duplicated"
    );
    assert!(corners(surface).all(|corners| normal(corners).z > 0.0), "a triangle is flipped");

    let (mut max_error_m, mut doubled_area) = (0.0_f64, 0);
    for triangle in &surface.triangles {
        let [a, b, c] = triangle.map(|i| grid[i as usize]);
        assert!(is_valid((a + b + c) / 3), "a triangle is over nodata at {a}");
        doubled_area += (b - a).perp_dot(c - a).unsigned_abs() as usize;
        let corners =
            triangle.map(|i| grid[i as usize].as_dvec2().extend(surface.positions[i as usize].z));
        max_error_m = max_error_m.max(measure_triangle(dem, corners));
    }
    assert_eq!(
        doubled_area,
        2 * iter_rectangle(first, last).filter(|&cell| is_valid(cell)).count()
    );
    for [a, b] in borders(surface).into_iter().map(|ends| ends.map(|i| grid[i as usize])) {
        let (min, max, step) = (a.min(b), a.max(b), (b - a).signum().abs());
        let is_outline = |at| is_valid(at) != is_valid(at - 1 + step);
        assert!(
            step.element_sum() == 1 && iter_rectangle(min, max - step).all(is_outline),
            "a crack from {a} to {b}"
        );
    }
    max_error_m
}

/// Hills with cliffs and noise. `nodata_fractions` are those of single samples and of squares.
fn generate_hills(size: UVec2, seed: u32, noise_m: f32, nodata_fractions: [f32; 2]) -> Dem {
    Dem::from_fn(size, 10.0, |col, row| {
        let draw = |scale: u32, stream: u32| random(col / scale, row / scale, seed ^ stream);
        if col.max(row) > 1
            && (draw(1, 1) < nodata_fractions[0]
                || draw(if seed.is_multiple_of(2) { 16 } else { 37 }, 2) < nodata_fractions[1])
        {
            return f32::NAN;
        }
        let height_m = 60.0 * (col as f32 / 17.0 + seed as f32).sin() * (row as f32 / 23.0).cos();
        let steps_per_m = if seed.is_multiple_of(3) { 1.0 } else { 4.0 };
        ((height_m + 20.0 * draw(29, 3) + noise_m * draw(1, 4)) * steps_per_m).round() / steps_per_m
    })
}

/// The number of georeferences that [`set_georeference`] has.
const GEOREFERENCE_COUNT: u32 = 6;

/// Plain metres, a rotated grid, degrees, degrees across 180°, a fractional origin, or feet.
fn set_georeference(dem: &mut Dem, index: u32) {
    let georeference = &mut dem.meta.georeference;
    match index {
        0 => {}
        1 => georeference.geotransform = Some([5e5, 8.1, 2.3, 4e6, -1.7, 9.9]),
        2 | 3 => {
            let west_deg = if index == 2 { 7.0 } else { 179.98 };
            georeference.geotransform = Some([west_deg, 0.001, 0.0, 46.0, 0.0, -0.001]);
            georeference.ellipsoid = Some(Ellipsoid::WGS84);
        }
        4 => {
            georeference.geotransform =
                Some([587_049.617_315_754, 30.0, 0.0, 5_037_312.406_910_9, 0.0, -30.0])
        }
        _ => (georeference.unit_m, dem.meta.z_scale) = (0.3048, 0.3048),
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_point_of_any_terrain_is_within_the_bound(
        // 258 samples leave a block of one cell.
        long in prop_oneof![2..1100_u32, 257..260_u32],
        (short, is_wide) in (prop_oneof![4 => 2..70_u32, 1 => 257..260_u32], any::<bool>()),
        seed in 0..1000_u32,
        noise_m in prop_oneof![Just(0.0), 0.0..30.0_f32],
        nodata_fractions in [prop_oneof![Just(0.0), 0.0..0.1_f32], prop_oneof![Just(0.0), 0.0..0.6_f32]],
        max_error_m in prop_oneof![Just(0.0), Just(2.0), 0.0..8.0, 0.0..40.0, 0.0..300.0],
        georeference in 0..GEOREFERENCE_COUNT,
        exaggeration in prop_oneof![Just(1.0), 0.3..5.0],
        region_fractions in prop::option::of([[0.0..0.5, 0.0..0.5], [0.5..1.0, 0.5..1.0]]),
    ) {
        let size = if is_wide { UVec2::new(long, short) } else { UVec2::new(short, long) };
        let mut dem = generate_hills(size, seed, noise_m, nodata_fractions);
        set_georeference(&mut dem, georeference);
        let terrain = Terrain::new(dem.clone()).unwrap().exaggerated(exaggeration).unwrap();
        dem.meta.z_scale *= exaggeration;
        let region = region_fractions.map_or(Region::whole(&terrain), |fractions| {
            let [a, b] = fractions.map(|fraction| {
                let at = DVec2::from(fraction) * (size - 1).as_dvec2();
                terrain.placement().input_from_world(terrain.placement().world_from_grid(at.extend(0.0))).truncate()
            });
            Region::new(&terrain, [a.min(b), a.max(b)]).unwrap()
        });
        let surface = triangulate(&terrain, max_error_m, region, u32::MAX, &mut |_| ()).unwrap();
        let error_m = measure_error_m(&dem, &terrain, &surface, region.samples());
        prop_assert!(error_m <= max_error_m + 1e-9, "{error_m}");
    }
}

#[test]
fn the_bound_holds_after_rounding_to_floats() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("mesh.stl");
    for georeference in 0..GEOREFERENCE_COUNT {
        let mut dem = generate_hills(UVec2::new(900, 30), 3, 4.0, [0.0; 2]);
        set_georeference(&mut dem, georeference);
        let terrain = Terrain::new(dem.clone()).unwrap();
        let options = ModelOptions { solid: Some(Base::Usual), ..ModelOptions::default() };
        let model = Model::of_terrain(triangulate_whole(&terrain, 2.0), &terrain, &options);
        model.unwrap().save(&path, MeshFormat::Stl).unwrap();

        let header = String::from_utf8(std::fs::read(&path).unwrap()[..80].to_vec()).unwrap();
        let numbers = Vec::from_iter(header.split(' ').filter_map(|word| word.parse().ok()));
        let [origin, scale] = [0, 3].map(|start| DVec3::from_slice(&numbers[start..]));
        let saved = read_model(&path).unwrap();
        let top = corners(&saved).filter(|&corners| normal(corners).z > 0.0);
        let errors_m = top.map(|corners| {
            let inputs = corners.map(|local| origin + local / scale);
            measure_triangle(&dem, inputs.map(|at| get_grid_position(&terrain, at).extend(at.z)))
        });
        let error_m = errors_m.fold(0.0, f64::max);
        assert!((1.9..=2.0 + 1e-9).contains(&error_m), "georeference {georeference}: {error_m}");
    }
}

#[test]
fn blocks_match_in_a_region_in_a_file_and_for_any_thread_count() {
    let mut dem = generate_hills(UVec2::new(700, 600), 2, 3.0, [0.001, 0.2]);
    // One tile is all nodata.
    dem.values.chunks_mut(700).skip(250).take(270).for_each(|row| row[250..514].fill(f32::NAN));
    let terrain = Terrain::new(dem.clone()).unwrap();
    let surface = triangulate_whole(&terrain, 4.0);
    let error_m = measure_error_m(&dem, &terrain, &surface, Region::whole(&terrain).samples());
    assert!((3.9..=4.0 + 1e-9).contains(&error_m), "{error_m}");
    let quadtree = Surface::within(&terrain, 4.0, Region::whole(&terrain), u32::MAX).unwrap();
    assert!(2 * surface.triangles.len() < quadtree.triangles.len());

    let directory = tempfile::tempdir().unwrap();
    bake_file(&mut &dem, directory.path().join("a.tfan"), &Baker::Cpu, &mut |_| ()).unwrap();
    let streamed = Terrain::open(directory.path().join("a.tfan")).unwrap();
    for threads in [1, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| triangulate_whole(&streamed, 4.0)) == surface);
    }

    let region =
        Region::new(&terrain, [DVec2::new(4805.0, 305.0), DVec2::new(5135.0, 3995.0)]).unwrap();
    assert_eq!(region.samples(), [ivec2(480, 200), ivec2(513, 569)]);
    let part = triangulate(&terrain, 1.0, region, u32::MAX, &mut |_| ()).unwrap();
    assert!(measure_error_m(&dem, &terrain, &part, region.samples()) <= 1.0 + 1e-9);
}

#[test]
fn a_plane_takes_two_triangles_and_invalid_bounds_are_rejected() {
    let plane =
        Terrain::new(Dem::from_fn(UVec2::new(250, 200), 1.0, |col, row| (3 * col + row) as f32))
            .unwrap();
    assert_eq!(triangulate_whole(&plane, 0.0).triangles.len(), 2);
    let mesh = |max_error_m, max_triangles| {
        triangulate(&plane, max_error_m, Region::whole(&plane), max_triangles, &mut |_| ())
    };
    assert_matches!(mesh(1.0, 1), Err(Error::TooLarge(_)));
    assert!(
        [-1.0, f64::NAN, f64::INFINITY]
            .iter()
            .all(|&bound| matches!(mesh(bound, 9), Err(Error::Setting(_))))
    );
    assert_eq!(mesh(1e300, 2).unwrap().triangles.len(), 2);
}

#[test]
fn the_triangle_limit_stops_the_work_before_any_progress() {
    let terrain = Terrain::new(generate_hills(UVec2::new(2000, 20), 1, 10.0, [0.0; 2])).unwrap();
    let result = triangulate(&terrain, 0.0, Region::whole(&terrain), 1000, &mut |fraction| {
        panic!("the work reached {fraction}")
    });
    assert_matches!(result, Err(Error::TooLarge(_)));
}

#[test]
#[ignore = "needs TERRAFAN_DATA"]
fn real_terrain_keeps_the_bound_in_fewer_triangles_than_pydelatin() {
    // The counts are pydelatin 0.4.0's, which bounds only the samples.
    for (name, max_error_m, pydelatin_count) in [
        ("real/puget_1025.tif", 5.0, 1_177_060),
        ("real/puget_1025.tif", 20.0, 476_716),
        ("real/rainier_adams_srtm3_filled.tif", 10.0, 531_442),
        ("real/hawaii_bathymetry_etopo5.tif", 10.0, 397_509),
    ] {
        let dem = Dem::open(crate::scenes::path(name), &ReadOptions::default()).unwrap();
        let terrain = Terrain::new(dem.clone()).unwrap();
        let surface = triangulate_whole(&terrain, max_error_m);
        let error_m = measure_error_m(&dem, &terrain, &surface, Region::whole(&terrain).samples());
        assert!(error_m <= max_error_m + 1e-9, "{name}: {error_m}");
        assert!(surface.triangles.len() < pydelatin_count, "{name}: {}", surface.triangles.len());
    }
}
