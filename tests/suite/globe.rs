//! Grids in degrees, on their ellipsoid.

use std::time::Duration;

use terrafan::export::{Region, Surface};
use terrafan::glam::{DVec3, IVec2, UVec2, dvec3, ivec2};
use terrafan::verify::{Outcome, RayCaster, Seams, Truth, Verifier, depth_error, seams};
use terrafan::{
    Baker, Camera, Criterion, Dem, Ellipsoid, Extent, GpuMemory, Image, Input, Lens, LodPath,
    LodSettings, ReadOptions, Renderer, Selector, Stitch, Style, Terrain, bake_file,
};

use crate::support::{SMALL, assert_smooth, assert_still, bound, camera, gpu, random, sun};

const EARTH_M: f64 = Ellipsoid::WGS84.equator_m;

/// A north-up grid whose first sample is at this longitude and latitude.
pub fn in_degrees(
    [west, north]: [f64; 2],
    cell_deg: f64,
    size: [u32; 2],
    height_m: impl Fn(u32, u32) -> f32 + Sync,
) -> Dem {
    let mut dem = Dem::from_fn(size.into(), 1.0, height_m);
    let place = &mut dem.meta.georeference;
    place.geotransform =
        Some([west - cell_deg / 2.0, cell_deg, 0.0, north + cell_deg / 2.0, 0.0, -cell_deg]);
    place.ellipsoid = Some(Ellipsoid::WGS84);
    dem
}

pub fn rough(col: u32, row: u32) -> f32 {
    let ranges = 2500.0 * (col as f32 / 9.0).sin() * (row as f32 / 13.0).cos();
    ranges + 3000.0 * random(col, row, 1).powi(8)
}

/// The whole Earth, in cells whose last column stops one short of the first.
pub fn earth(columns: u32, height_m: impl Fn(u32, u32) -> f32 + Sync) -> Dem {
    let cell_deg = 360.0 / f64::from(columns);
    let first = [cell_deg / 2.0 - 180.0, 90.0 - cell_deg / 2.0];
    in_degrees(first, cell_deg, [columns, columns / 2], height_m)
}

pub fn depth(terrain: &Terrain, camera: &Camera) -> Image<f32> {
    let mut renderer = Renderer::new(gpu(), terrain, LodPath::Gpu).unwrap();
    renderer.render(camera, &bound(0.1), &Style::default()).unwrap();
    renderer.depth().unwrap()
}

/// Views of a sample: from a metre and 9 km above it, from straight above, and from far away.
fn views(terrain: &Terrain, at: IVec2) -> Vec<Camera> {
    let placement = terrain.placement();
    let ground = terrain.position(at).unwrap().unwrap();
    let local = placement.east_north_up(placement.input_from_world(ground));
    let view = |eye: DVec3, target: DVec3| {
        let [eye, target] = [eye, target].map(|p| placement.input_from_world(ground + local * p));
        camera(eye.into(), target.into())
    };
    vec![
        terrain.overview(60.0, SMALL),
        view(DVec3::Z, dvec3(300.0, 1000.0, -100.0)),
        view(DVec3::Z * 9e3, dvec3(-3e4, -1e4, 0.0).clamp_length_max(200.0 * placement.cell_m().y)),
        view(dvec3(1e4, 0.0, 6e5), DVec3::ZERO),
        Camera {
            lens: Lens::Perspective { fov_deg: 2.0 },
            ..view(dvec3(1e8, -2e8, 2e8), DVec3::ZERO)
        },
    ]
}

fn check(dem: Dem, at: IVec2) {
    let terrain = Terrain::new(dem).unwrap();
    let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    let (mut worst, mut jump_px) = (0.0_f64, 0.0_f64);
    for camera in views(&terrain, at) {
        for settings in [
            bound(0.5),
            LodSettings { stitch: Stitch::Delete, ..bound(4.0) },
            LodSettings { morph: false, ..bound(1.0) },
            bound(8.0),
        ] {
            worst = worst.max(assert_still(&mut verifier, &camera, &settings));
        }
        let paper =
            LodSettings { criterion: Criterion::Vertex, stitch: Stitch::Delete, ..bound(2.0) };
        let report = verifier.check_still(&camera, &paper).unwrap();
        assert_eq!(report.count(Outcome::Fail), 0, "{camera:?}\n{report}");
        jump_px = jump_px.max(assert_smooth(&mut verifier, &camera, Stitch::Insert)[0]);
    }
    println!("largest error {worst:.3} of the bound; largest jump {jump_px:.3} px");
}

#[test]
fn an_arc_second_tile_keeps_the_promises() {
    check(
        in_degrees([-121.8, 46.9], 1.0 / 3600.0, [300, 260], |c, r| rough(c, r) / 20.0),
        ivec2(140, 99),
    );
}

#[test]
fn a_calm_ocean_across_the_antimeridian_keeps_the_promises() {
    check(in_degrees([160.0, 30.0], 0.15, [333, 300], |_, _| 0.0), ivec2(133, 150));
}

#[test]
fn a_south_up_grid_with_holes_at_a_pole_keeps_the_promises() {
    let holed =
        |col, row| if random(col / 9, row / 9, 3) < 0.1 { f32::NAN } else { rough(col, row) / 9.0 };
    let mut dem = in_degrees([0.0, 0.0], 1.0, [201, 90], holed);
    dem.meta.georeference.geotransform = Some([-100.5, 1.0, 0.0, -90.005, 0.0, 0.01]);
    check(dem, ivec2(100, 2));
}

#[test]
fn the_whole_earth_keeps_the_promises_at_its_seam() {
    check(earth(360, rough), ivec2(0, 70));
}

#[test]
fn a_globe_of_any_width_is_joined_at_its_seam() {
    for columns in [8, 45, 128, 258, 384, 520, 1024] {
        // The views need terrain between latitudes 10° and 20°.
        let islands = |col: u32, row: u32| {
            let is_solid = row <= 3 || (66..84).contains(&(row * 360 / columns));
            if !is_solid && random(col / 30, row / 30, 8) < 0.4 {
                f32::NAN
            } else {
                rough(col, row)
            }
        };
        let terrain = Terrain::new(earth(columns, islands)).unwrap().exaggerated(30.0).unwrap();
        let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
        for (longitude, criterion, stitch) in [
            (177.0, Criterion::Bounded, Stitch::Insert),
            (-176.0, Criterion::Bounded, Stitch::Delete),
            (179.0, Criterion::Roughness, Stitch::Delete),
        ] {
            let view = camera([longitude, 10.0, 4e5], [longitude - 1.0, 30.0, 0.0]);
            let settings = LodSettings { criterion, stitch, ..bound(2.0) };
            let report = verifier.check_still(&view, &settings).unwrap();
            assert!(report.passed(), "{columns} {settings:?}\n{report}");
        }
    }
}

#[test]
fn the_seam_stays_shut_while_a_baked_globe_streams() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("earth.tfan");
    bake_file(&mut &earth(1440, rough), &path, &Baker::Cpu, &mut |_| ()).unwrap();
    let terrain = Terrain::open(path).unwrap().exaggerated(10.0).unwrap();
    assert_eq!(terrain.size(), UVec2::new(1440, 720));
    let memory = GpuMemory::from_mib(16).unwrap();
    let mut verifier = Verifier::with_memory(gpu(), &terrain, LodPath::Gpu, memory).unwrap();
    for frame in 0..16 {
        let [longitude, latitude] = if frame < 8 { [178.0, -20.0] } else { [-179.0, 25.0] };
        let view = camera([longitude, latitude, 3e5], [180.0, latitude + 9.0, 0.0]);
        let report =
            verifier.check_streamed(&view, &bound(0.5), Duration::from_millis(70)).unwrap();
        assert!(report.passed(), "{frame}\n{report}");
    }
}

#[test]
fn distances_are_true_at_every_latitude() {
    // The lengths of a hundredth of a degree to the east and to the north, on WGS 84.
    for (latitude, east_m, north_m) in [(0.0, 1113.19, 1105.74), (60.0, 558.00, 1114.12)] {
        let terrain =
            Terrain::new(in_degrees([7.0, latitude + 0.005], 0.005, [3, 3], |_, _| 0.0)).unwrap();
        let apart_m = |a, b| {
            let [a, b] = [a, b].map(|at| terrain.position(at).unwrap().unwrap());
            a.distance(b)
        };
        assert!((apart_m(ivec2(0, 1), ivec2(2, 1)) - east_m).abs() < 0.01);
        assert!((apart_m(ivec2(1, 0), ivec2(1, 2)) - north_m).abs() < 0.01);
    }
}

#[test]
fn the_horizon_dips_as_it_does_on_the_earth() {
    let sea = Terrain::new(in_degrees([-1.0, 4.0], 0.01, [900, 800], |_, _| 0.0)).unwrap();
    let (height_m, middle) = (10_000.0, SMALL.x / 2);
    let view = Camera {
        lens: Lens::Perspective { fov_deg: 10.0 },
        ..camera([0.0, 0.0, height_m], [1e-4, 0.0, height_m])
    };
    let depth = depth(&sea, &view);
    let first_row = (0..SMALL.y).find(|y| !depth.pixels[(y * SMALL.x + middle) as usize].is_nan());
    let dip = (EARTH_M / (EARTH_M + height_m)).acos();
    let expected = 90.0 + dip.tan() * 90.0 / 5_f64.to_radians().tan();
    assert!((f64::from(first_row.unwrap()) - expected).abs() < 1.0, "{first_row:?}, {expected}");
}

#[test]
fn north_is_up_and_east_is_right_from_above() {
    let raised = |col, row| if col > 50 && row < 50 { 100.0 } else { 0.0 };
    let terrain = Terrain::new(in_degrees([179.995, -39.995], 1e-4, [101, 101], raised)).unwrap();
    for longitude in [180.0, -180.0] {
        let depth = depth(&terrain, &camera([longitude, -40.0, 1000.0], [longitude, -40.0, 0.0]));
        let depths = [(200, 50), (120, 50), (200, 130), (120, 130)]
            .map(|(x, y)| depth.pixels[(y * SMALL.x + x) as usize].round());
        assert_eq!(depths, [900.0, 1000.0, 1000.0, 1000.0]);
    }
}

#[test]
fn a_slope_is_lit_alike_at_every_latitude() {
    let greys = [0.0_f64, 75.0].map(|latitude| {
        let rise_m = 0.5 * 11.14 * latitude.to_radians().cos() as f32;
        let dem =
            in_degrees([0.0, latitude + 0.005], 1e-4, [101, 101], |col, _| col as f32 * rise_m);
        let mut renderer = Renderer::new(gpu(), &Terrain::new(dem).unwrap(), LodPath::Gpu).unwrap();
        let view = camera([0.005, latitude, 900.0], [0.005, latitude, 0.0]);
        let style = Style::plain(sun(270.0, 20.0));
        renderer.render(&view, &bound(1.0), &style).unwrap();
        renderer.picture().unwrap().pixels[(90 * SMALL.x + 160) as usize][1]
    });
    // Lambert's law for a slope of one in two toward the sun.
    assert!(greys.iter().all(|grey| grey.abs_diff(195) <= 1), "{greys:?}");
}

#[test]
fn the_default_view_shows_land_of_any_extent() {
    for (first, cell_deg, size) in [
        ([10.0, 70.0], 0.001, [200, 100]),
        ([150.0, 47.0], 0.2, [300, 220]),
        ([-179.0, -60.0], 2.0, [180, 16]),
        ([0.0, 89.0], 2.0, [180, 90]),
    ] {
        let terrain =
            Terrain::new(in_degrees(first, cell_deg, size, |c, r| rough(c, r) / 9.0)).unwrap();
        let depth = depth(&terrain, &terrain.overview(60.0, SMALL));
        let share = depth.pixels.iter().filter(|depth| !depth.is_nan()).count() as f64 / 57_600.0;
        assert!((0.25..0.95).contains(&share), "{first:?}: {share}");
    }
}

#[test]
fn an_exported_globe_is_in_degrees_from_one_side_to_the_other() {
    let terrain = Terrain::new(earth(36, |col, _| col as f32)).unwrap();
    let view = terrain.overview(60.0, SMALL * 6);
    let mesh =
        Selector::on_cpu(&terrain).unwrap().select(&view, &bound(0.1), Extent::Whole).unwrap().mesh;
    let positions = Surface::drawn(&terrain, &mesh, Region::whole(&terrain)).unwrap().positions;
    assert_eq!(positions.len(), 37 * 18);
    for corner in [[-175.0, 85.0, 0.0], [175.0, -85.0, 35.0], [185.0, 5.0, 0.0]] {
        assert!(positions.contains(&corner.into()), "{corner:?}");
    }
}

#[test]
fn a_coarse_export_keeps_to_the_grid_and_its_heights() {
    let terrain = Terrain::new(earth(300, |_, _| 7.0)).unwrap();
    let view = camera([10.0, 45.0, 2e4], [10.0, 46.0, 0.0]);
    let mesh =
        Selector::on_cpu(&terrain).unwrap().select(&view, &bound(1.0), Extent::Whole).unwrap().mesh;
    let Surface { positions, triangles } =
        Surface::drawn(&terrain, &mesh, Region::whole(&terrain)).unwrap();
    assert!(positions.iter().all(|p| p.z == 7.0 && p.y.abs() < 89.5 && (p.x - 0.6).abs() < 180.1));
    let corners = triangles.iter().map(|triangle| triangle.map(|i| positions[i as usize]));
    assert!(corners.into_iter().all(|[a, b, c]| (b - a).cross(c - a).z > 0.0));
}

#[test]
fn holes_do_not_show_the_far_side() {
    let far_land = |col: u32, _| if col.abs_diff(180) > 100 { 0.0 } else { f32::NAN };
    let terrain = Terrain::new(earth(360, far_land)).unwrap();
    let view = Camera {
        lens: Lens::Perspective { fov_deg: 20.0 },
        ..camera([0.0, 0.0, 1.2e7], [0.0, 0.0, 0.0])
    };
    assert!(depth(&terrain, &view).pixels.iter().all(|depth| depth.is_nan()));
    let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    assert_still(&mut verifier, &camera([60.0, 10.0, 1.2e7], [60.0, 0.0, 0.0]), &bound(1.0));
}

#[test]
fn a_telescope_and_a_camera_over_a_pole_keep_the_promises() {
    let terrain = Terrain::new(in_degrees([-180.0, 90.0], 1.0, [361, 181], rough)).unwrap();
    let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    let narrow = Camera {
        lens: Lens::Perspective { fov_deg: 0.02 },
        ..camera([20.0, 40.0, 7e5], [20.0, 40.0, 0.0])
    };
    let report = verifier.check_still(&narrow, &bound(1.0)).unwrap();
    assert!(report.passed(), "{report}");
    assert_smooth(&mut verifier, &camera([0.0, 90.0, 1e6], [0.0, 90.0, 0.0]), Stitch::Delete);
}

#[test]
fn a_rounded_cell_size_still_goes_round_and_a_baked_globe_stays_one() {
    for (cell_deg, columns, is_joined) in [
        (0.3333, 1080, true),
        (0.008333, 43_201, true),
        (0.03125, 11_518, false),
        (0.333, 1080, false),
    ] {
        let terrain =
            Terrain::new(in_degrees([0.0, 1.0], cell_deg, [columns, 2], |_, _| 0.0)).unwrap();
        let [first, last] =
            [0, columns as i32 & !1].map(|x| terrain.position(ivec2(x, 0)).unwrap());
        assert_eq!(
            first.zip(last).is_some_and(|(a, b)| a.distance(b) < 1e-3),
            is_joined,
            "{cell_deg}"
        );
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("earth.tfan");
    bake_file(&mut &earth(36, rough), &path, &Baker::Cpu, &mut |_| ()).unwrap();
    let flat = ReadOptions { cell_size_m: Some(100.0), ..ReadOptions::default() };
    assert!(Input::open(path, &flat).unwrap_err().to_string().contains("fixed by the bake"));
}

#[test]
fn the_checks_catch_a_parted_seam_a_wrong_pixel_a_pinhole_and_other_land() {
    let terrain = Terrain::new(earth(360, rough)).unwrap();
    let view = camera([179.0, 0.0, 3e5], [180.0, 4.0, 0.0]);
    let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    renderer.render(&view, &bound(1.0), &Style::plain(Default::default())).unwrap();
    let mut mesh = renderer.selector().select(&view, &bound(1.0), Extent::Whole).unwrap().mesh;
    let projection = view.projection(terrain.placement()).unwrap();
    let error = |truth: &Terrain, factor: f32| {
        let mut depth = renderer.depth().unwrap();
        depth.pixels[(150 * SMALL.x + 160) as usize] *= factor;
        let caster = RayCaster::new(Truth::new(truth, &projection).unwrap());
        let error = depth_error(&caster, &projection, &depth, &mesh, 1.0, false);
        [error.drawn_px, error.missing_px].map(|px| px > 1.0)
    };
    assert_eq!(error(&terrain, 1.0), [false, false]);
    assert!(error(&terrain, 0.99)[0] && error(&terrain, f32::NAN)[1]);
    assert!(error(&Terrain::new(earth(360, |c, r| rough(c, r) + 9000.0)).unwrap(), 1.0)[0]);

    assert_eq!(seams(&terrain, &mesh).unwrap(), Seams::default());
    mesh.vertices.iter_mut().find(|vertex| vertex.at == ivec2(360, 88)).unwrap().shift_m.x += 1.0;
    assert_eq!(seams(&terrain, &mesh).unwrap().open_edges, 4);
}

#[test]
fn impossible_degrees_are_refused() {
    for (geotransform, words) in [
        ([0.0, 1.0, 0.0, 95.0, 0.0, -1.0], "past a pole"),
        ([0.0, 1.0, 0.1, 50.0, 0.1, -1.0], "north up"),
        ([0.0, 60.0, 0.0, 50.0, 0.0, -1.0], "45°"),
        ([0.0, 0.0, 0.0, 50.0, 0.0, -1.0], "no usable size"),
    ] {
        let mut dem = in_degrees([0.0, 0.0], 1.0, [4, 4], |_, _| 0.0);
        dem.meta.georeference.geotransform = Some(geotransform);
        let message = Terrain::new(dem).unwrap_err().to_string();
        assert!(message.contains(words) && message.contains("--cell-size"), "{message}");
    }
    let terrain = Terrain::new(earth(36, |_, _| -4000.0)).unwrap();
    assert!(terrain.exaggerated(1000.0).unwrap_err().to_string().contains("centre of the globe"));
    let few = LodSettings { max_triangles: 20, ..bound(1.0) };
    let view = terrain.overview(60.0, SMALL);
    let selection = Selector::on_cpu(&terrain).unwrap().select(&view, &few, Extent::InView);
    assert!(selection.unwrap_err().to_string().contains("seam"));
    let swapped =
        camera([46.0, -121.0, 900.0], [47.0, -121.0, 0.0]).projection(terrain.placement());
    assert!(swapped.unwrap_err().to_string().contains("longitude, latitude"));
}
