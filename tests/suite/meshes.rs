//! Meshes within a bound in metres: the bound, the count, regions and solids.

use std::assert_matches;
use std::collections::HashSet;

use proptest::prelude::*;
use terrafan::export::{Base, MeshFormat, Model, ModelOptions, Region, Surface};
use terrafan::glam::{DVec2, DVec3, IVec2, UVec2, dvec2, dvec3, ivec2};
use terrafan::{Baker, Dem, Ellipsoid, Error, Formula, Terrain, bake_file};

use crate::mesh_checks::{rasterised_error_m, solid_volume};
use crate::properties::{config, land};
use crate::support::random;
use crate::waves::Waves;
use crate::{grids, scenes};

fn within(terrain: &Terrain, max_error_m: f64, region: Region) -> Surface {
    Surface::within(terrain, max_error_m, region, u32::MAX).unwrap()
}

/// The region between two places in the grid.
fn region(terrain: &Terrain, corners: [DVec2; 2]) -> Region {
    let placement = terrain.placement();
    let input = |at: DVec2| placement.input_from_world(placement.world_from_grid(at.extend(0.0)));
    Region::new(terrain, corners.map(|at| input(at).truncate())).unwrap()
}

/// Heights are rounded to these steps on reading.
fn step_m(terrain: &Terrain) -> f64 {
    terrain.placement().axes().z_axis.z
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_land_keeps_its_bound_and_closes(
        land in land(),
        share in prop_oneof![1 => Just(0.0), 9 => 0.0..1.0_f64],
        corners in prop::option::of([0.0..0.5, 0.0..0.5, 0.51..0.99, 0.51..0.99]),
    ) {
        let dem = land.dem();
        let terrain = Terrain::new(dem.clone()).unwrap();
        let ([low, high], cells) = (terrain.range_m(), (terrain.size() - 1).as_dvec2());
        let part = |[a, b, c, d]: [f64; 4]| region(&terrain, [dvec2(a, b) * cells, dvec2(c, d) * cells]);
        let (region, bound_m) = (corners.map_or(Region::whole(&terrain), part), share.powi(3) * (high - low));
        let surface = within(&terrain, bound_m, region);
        let error_m = rasterised_error_m(&dem, &surface, region);
        prop_assert!(error_m <= bound_m.max(step_m(&terrain)) + 1e-7 * (high - low), "{error_m}");

        if !surface.triangles.is_empty() {
            let options = ModelOptions { solid: Some(Base::Usual), ..Default::default() };
            let model = Model::of_terrain(surface, &terrain, &options).unwrap();
            prop_assert!(solid_volume(model.surface()) > 0.0);
        }
    }
}

/// The vertices of the coarsest mesh of bisected triangles within a bound, by trial and error.
fn fewest_vertices(side: i32, height: impl Fn(IVec2) -> f64, bound: f64) -> usize {
    let corners = [ivec2(0, 0), ivec2(side, 0), ivec2(side, side), ivec2(0, side)];
    let mut vertices = HashSet::from(corners);
    let is_over = |[p, a, b]: [IVec2; 3]| {
        let (low, high, area) = (p.min(a).min(b), p.max(a).max(b), (a - p).perp_dot(b - p));
        (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| ivec2(x, y))).any(|at| {
            let shares = [[a, b], [b, p], [p, a]].map(|[u, v]| (v - u).perp_dot(at - u));
            let shares = DVec3::from(shares.map(f64::from)) / f64::from(area);
            shares.min_element() >= 0.0
                && (shares.dot([p, a, b].map(&height).into()) - height(at)).abs() > bound
        })
    };
    // A triangle is also split while a vertex lies on one of its sides, which would be a crack.
    loop {
        let count = vertices.len();
        let mut open =
            vec![[corners[1], corners[0], corners[2]], [corners[3], corners[2], corners[0]]];
        while let Some([p, a, b]) = open.pop() {
            let is_cracked = |[u, v]: [IVec2; 2]| {
                (u + v) % 2 == IVec2::ZERO && vertices.contains(&((u + v) / 2))
            };
            if [[a, b], [p, a], [p, b]].into_iter().any(is_cracked) || is_over([p, a, b]) {
                let middle = (a + b) / 2;
                vertices.insert(middle);
                open.extend([[middle, p, a], [middle, b, p]]);
            }
        }
        if vertices.len() == count {
            return count;
        }
    }
}

#[test]
fn no_quadtree_mesh_within_the_bound_is_smaller() {
    let mut dem = Dem::demo(513);
    dem.values.iter_mut().for_each(|value| *value = value.round());
    dem.meta.georeference = terrafan::Georeference::plain(30.0, 513);
    let terrain = Terrain::new(dem.clone()).unwrap();
    let whole = Region::whole(&terrain);
    for bound_m in [40.0, 150.0] {
        let surface = within(&terrain, bound_m, whole);
        assert!(
            (0.99 * bound_m..=bound_m + 1e-9).contains(&rasterised_error_m(&dem, &surface, whole))
        );
        let height = |at: IVec2| dem.values[(at.y * 513 + at.x) as usize].into();
        assert_eq!(surface.positions.len(), fewest_vertices(512, height, bound_m));
    }
}

#[test]
fn a_straight_border_costs_few_triangles() {
    let dem = Dem::from_fn(UVec2::new(1000, 700), 2.0, |_, _| 5.0);
    let terrain = Terrain::new(dem.clone()).unwrap();
    for region in
        [Region::whole(&terrain), region(&terrain, [dvec2(3.0, 7.0), dvec2(901.0, 555.0)])]
    {
        let surface = within(&terrain, 0.0, region);
        assert!(surface.triangles.len() <= 4);
        assert!(rasterised_error_m(&dem, &surface, region) < 1e-9);
    }
}

#[test]
fn a_baked_file_gives_the_same_mesh_and_exaggeration_counts() {
    let mut dem = Dem::from_fn(UVec2::new(1100, 530), 7.3, |col, row| {
        let is_hole = (250..600).contains(&col) && row < 300 || random(col, row, 1) < 1e-4;
        if is_hole {
            f32::NAN
        } else {
            (col as f32 / 90.0).sin() * (row as f32 / 70.0).cos() * 300.0
        }
    });
    let folder = grids::Folder::new();
    let path = folder.path().join("a.tfan");
    bake_file(&mut &dem, &path, &Baker::Cpu, &mut |_| ()).unwrap();
    let [held, streamed] = [Terrain::new(dem.clone()), Terrain::open(path)].map(|terrain| {
        let terrain = terrain.unwrap().exaggerated(3.0).unwrap();
        (within(&terrain, 4.0, Region::whole(&terrain)), Region::whole(&terrain))
    });
    assert!(held == streamed);
    dem.meta.z_scale = 3.0;
    assert!((3.9..=4.0).contains(&rasterised_error_m(&dem, &held.0, held.1)));
}

#[test]
fn a_vast_terrain_is_meshed_from_its_bake_and_a_mesh_too_large_is_stopped() {
    let side = (1 << 16) - 77;
    let terrain = Terrain::computed(Waves::new(side)).unwrap();
    let (whole, bound_m) = (Region::whole(&terrain), 60.0);
    let surface = within(&terrain, bound_m, whole);
    assert!((100..1_000_000).contains(&surface.triangles.len()), "{}", surface.triangles.len());
    let (waves, meta) = (Waves::new(side), terrain.metadata());
    for triangle in &surface.triangles {
        let middle = triangle.iter().map(|&i| surface.positions[i as usize]).sum::<DVec3>() / 3.0;
        let true_m = waves.value(meta.cell_at(middle.truncate()).unwrap());
        assert!((middle.z - true_m).abs() <= bound_m);
    }
    for max_triangles in [1000, MeshFormat::Glb.max_triangles()] {
        let refused = Surface::within(&terrain, 0.0, whole, max_triangles);
        assert_matches!(refused, Err(Error::TooLarge(_)));
    }
    for bound_m in [-1.0, f64::NAN, f64::INFINITY] {
        assert_matches!(Surface::within(&terrain, bound_m, whole, 1000), Err(Error::Setting(_)));
    }
}

#[test]
fn a_region_is_the_cells_that_a_box_touches() {
    let mut dem = Dem::from_fn(UVec2::new(36, 18), 10.0, |_, _| 0.0);
    let samples = |dem: &Dem, [a, b, c, d]: [f64; 4]| {
        let region = Region::new(&Terrain::new(dem.clone()).unwrap(), [dvec2(a, b), dvec2(c, d)]);
        region.map(|region| region.samples().map(<[i32; 2]>::from)).map_err(|e| e.to_string())
    };
    assert_eq!(samples(&dem, [15.0, 24.0, 46.0, 1e300]), Ok([[1, 0], [5, 16]]));
    assert_eq!(samples(&dem, [46.0, 175.0, 15.0, 24.0]), Ok([[1, 0], [5, 16]]));
    assert!(samples(&dem, [400.0, 0.0, 500.0, 90.0]).unwrap_err().contains("from 5,5 to 355,175"));
    for empty in [[9.0, 9.0, 9.0, 50.0], [f64::NAN, 9.0, 50.0, 50.0]] {
        assert!(samples(&dem, empty).unwrap_err().contains("no area"));
    }

    dem.meta.georeference.geotransform = Some([0.0, 10.0, 0.0, 90.0, 0.0, -10.0]);
    dem.meta.georeference.ellipsoid = Some(Ellipsoid::WGS84);
    assert_eq!(samples(&dem, [165.0, -5.0, -165.0, 5.0]), Ok([[16, 8], [19, 9]]));
    assert_eq!(samples(&dem, [-125.0, -5.0, -105.0, 5.0]), Ok([[23, 8], [25, 9]]));
    assert_eq!(samples(&dem, [-180.0, -5.0, 180.0, 5.0]), Ok([[0, 8], [36, 9]]));
    assert!(samples(&dem, [-25.0, -5.0, 45.0, 5.0]).unwrap_err().contains("both ends"));
}

#[test]
fn any_triangles_in_the_grid_are_cut_to_a_region() {
    let dem = Dem::from_fn(UVec2::new(12, 9), 3.0, |_, _| 0.0);
    let terrain = Terrain::new(dem.clone()).unwrap();
    let corners = [[0.0, 0.0], [11.0, 0.0], [11.0, 8.0], [0.0, 8.0], [4.0, 3.0]];
    let grid = Surface {
        positions: corners.map(|[x, y]| dvec3(x, y, 0.0)).into(),
        triangles: vec![[0, 1, 4], [2, 1, 4], [2, 3, 4], [4, 0, 3]],
    };
    let region = region(&terrain, [dvec2(1.0, 2.0), dvec2(9.0, 7.0)]);
    let surface = Surface::from_grid(&terrain, grid.clone(), region).unwrap();
    assert!(rasterised_error_m(&dem, &surface, region) < 1e-9);

    let broken = Surface { triangles: vec![[0, 1, 5]], ..grid };
    assert!(Surface::from_grid(&terrain, broken.clone(), region).is_err());
    assert!(Model::new(broken).is_err() && Model::new(Surface::default()).is_err());
}

#[test]
fn a_solid_keeps_holes_and_islands_and_parts_corners_that_touch() {
    let map = [
        "#########..",
        "#########..",
        "##.....##..",
        "##.##..##..",
        "##.##..##..",
        "##.....##..",
        "#########..",
        "##########.",
        "........###",
        ".........##",
    ];
    let dem = Dem::from_fn(UVec2::new(11, 10), 2.0, |col, row| {
        if map[row as usize].as_bytes()[col as usize] == b'#' { 10.0 } else { f32::NAN }
    });
    let terrain = Terrain::new(dem).unwrap();
    let options = ModelOptions { solid: Some(Base::Metres(3.0)), ..Default::default() };
    let surface = within(&terrain, 1.0, Region::whole(&terrain));
    let model = Model::of_terrain(surface, &terrain, &options).unwrap();
    // A ring of 26 cells, one within it, and two in a chain from its corner.
    assert_eq!(model.pieces(), Some(4));
    assert!((solid_volume(model.surface()) - 29.0 * 4.0 * 3.0).abs() < 0.3);
}

#[test]
#[ignore = "needs TERRAFAN_DATA"]
fn real_terrain_keeps_its_bound_at_every_sample() {
    for (file, bound_m) in [
        ("real/sierra_4097.tif", 100.0),
        ("real/puget_1025.tif", 20.0),
        ("real/mt_hood_30m_utm.tif", 5.0),
        ("real/rainier_adams_srtm3_filled.tif", 30.0),
        ("real/hawaii_bathymetry_etopo5.tif", 50.0),
        ("formats/gdalraster_south_up.tif", 1.0),
        ("formats/landlab_bijou_nodata0.asc", 0.05),
    ] {
        let dem = scenes::read(file);
        let terrain = Terrain::new(dem.clone()).unwrap();
        let whole = Region::whole(&terrain);
        let error_m = rasterised_error_m(&dem, &within(&terrain, bound_m, whole), whole);
        assert!((0.9 * bound_m..=bound_m + 1e-6).contains(&error_m), "{file}: {error_m}");
    }
}
