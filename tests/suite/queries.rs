//! Heights and rays on the true surface, and stopping a bake.

use std::assert_matches;

use terrafan::glam::{DVec2, DVec3, UVec2, dvec2, dvec3, ivec2};
use terrafan::{
    Baker, Camera, Cancel, Dem, Ellipsoid, Error, Input, Light, LodPath, ReadOptions, Renderer,
    Style, Terrain, bake_file,
};

use crate::site::Site;
use crate::support::{SMALL, bound, camera, draw, gpu, mountains, random};

const FAR: f64 = f64::INFINITY;

/// A rough globe with a hole in it.
pub fn earth() -> Terrain {
    let height_m = |col, row| match (col, row) {
        (50..70, 20..30) => f32::NAN,
        _ => 60_000.0 * random(col, row, 1),
    };
    let mut dem = Dem::from_fn(UVec2::new(120, 60), 1.0, height_m);
    dem.meta.georeference.geotransform = Some([-180.0, 3.0, 0.0, 90.0, 0.0, -3.0]);
    dem.meta.georeference.ellipsoid = Some(Ellipsoid::WGS84);
    Terrain::new(dem).unwrap()
}

/// The rasteriser is the reference. It rounds vertices, so it must lie among rays 1/64 px apart.
fn assert_rays_match_depth(terrain: &Terrain, camera: &Camera) {
    let mut renderer = Renderer::new(gpu(), terrain, LodPath::Gpu).unwrap();
    renderer.render(camera, &bound(0.004), &Style::plain(Light::default())).unwrap();
    let (depth, projection) =
        (renderer.depth().unwrap(), camera.projection(terrain.placement()).unwrap());
    let mut hits = 0;
    for (i, &depth_m) in depth.pixels.iter().enumerate().step_by(7) {
        let centre = UVec2::new(i as u32 % SMALL.x, i as u32 / SMALL.x).as_dvec2() + 0.5;
        let found_m = [DVec2::ZERO, DVec2::X, DVec2::Y, -DVec2::X, -DVec2::Y].map(|way| {
            let hit = terrain.pick(camera, centre + way / 64.0).unwrap();
            hit.map_or(FAR, |hit| projection.project(hit.world).z)
        });
        let depth_m = f64::from(depth_m).min(f64::INFINITY);
        let is_between = found_m.iter().any(|&near_m| near_m <= depth_m * 1.0001)
            && found_m.iter().any(|&far_m| far_m >= depth_m * 0.9999);
        assert!(is_between, "{depth_m} at {centre} is not among {found_m:?} under {camera:?}");
        hits += u32::from(depth_m.is_finite());
    }
    assert!(hits > 1000, "{hits}");
}

#[test]
fn the_point_under_a_pixel_is_found_along_parallel_rays() {
    let (terrain, camera) = mountains();
    assert_rays_match_depth(&terrain, &terrain.orthographic(&camera).unwrap());
    assert_rays_match_depth(
        &earth(),
        &earth().orthographic(&earth().overview(60.0, SMALL)).unwrap(),
    );
}

#[test]
fn rays_meet_the_surface_that_is_drawn() {
    let (terrain, among) = mountains();
    assert_rays_match_depth(&terrain, &among);
    let holed =
        |col, row| if col % 50 < 9 && row > 20 { f32::NAN } else { 9.0 * random(col, row, 2) };
    let holed = Terrain::new(Dem::from_fn(UVec2::new(301, 90), 10.0, holed)).unwrap();
    let holed = holed.exaggerated(3.0).unwrap();
    assert_rays_match_depth(&holed, &holed.overview(60.0, SMALL));
    let earth = earth();
    assert_rays_match_depth(&earth, &camera([0.0, 10.0, 9e6], [0.0, 10.0, 0.0]));
    assert_rays_match_depth(&earth, &camera([175.0, 60.0, 3e5], [-170.0, 65.0, 0.0]));
}

#[test]
fn heights_are_those_of_the_samples_and_of_rays_straight_down() {
    for terrain in [mountains().0.exaggerated(2.0).unwrap(), earth()] {
        let (placement, last) = (terrain.placement(), terrain.size().as_ivec2() - 1);
        for at in [ivec2(0, 0), ivec2(17, 40), last / 2 + 9, last] {
            let sample = placement.input_from_world(terrain.position(at).unwrap().unwrap());
            let height_m = terrain.height_m(sample.truncate()).unwrap().unwrap();
            let [eye, below] = [1e5, 0.0].map(|z| placement.world_from_input(sample.with_z(z)));
            let hit = terrain.cast(eye, below - eye, FAR).unwrap().expect("a ray slipped through");
            assert!((height_m - sample.z).abs() < 1e-3, "{height_m} {sample}");
            assert!((placement.input_from_world(hit.world).z - sample.z).abs() < 1e-3);
        }
    }
    assert_eq!(earth().height_m(dvec2(0.0, 15.0)).unwrap(), None);
    assert_eq!(mountains().0.height_m(dvec2(-1.0, 100.0)).unwrap(), None);
}

#[test]
fn an_outline_on_the_seam_has_heights_whichever_side_its_land_is_on() {
    for hole in [1, 35] {
        let mut dem =
            Dem::from_fn(UVec2::new(36, 4), 1.0, |col, _| if col == hole { f32::NAN } else { 7.0 });
        dem.meta.georeference.geotransform = Some([-185.0, 10.0, 0.0, 25.0, 0.0, -10.0]);
        dem.meta.georeference.ellipsoid = Some(Ellipsoid::WGS84);
        let terrain = Terrain::new(dem).unwrap();
        for longitude in [-180.0, 180.0] {
            assert!(
                (terrain.height_m(dvec2(longitude, 10.0)).unwrap().unwrap() - 7.0).abs() < 1e-6
            );
        }
    }
}

#[test]
fn the_drawn_surface_is_within_its_bound_of_the_answers() {
    let (mountains, among) = mountains();
    let mut dem = Dem::demo(257);
    dem.meta.georeference.geotransform = Some([10.0, 1e-3, 0.0, 46.0, 0.0, -1e-3]);
    dem.meta.georeference.ellipsoid = Some(Ellipsoid::WGS84);
    let curved = Terrain::new(dem).unwrap().exaggerated(1.5).unwrap();
    for (terrain, camera) in [(&mountains, among), (&curved, curved.overview(60.0, SMALL))] {
        let (placement, projection) =
            (terrain.placement(), camera.projection(terrain.placement()).unwrap());
        for bound_px in [1.0, 4.0] {
            let (_, depth) =
                draw(terrain, &camera, &bound(bound_px), &Style::plain(Light::default()));
            let mut worst_px = 0.0_f64;
            for (i, &depth_m) in (0..).zip(&depth.pixels).filter(|(_, depth_m)| !depth_m.is_nan()) {
                let centre = UVec2::new(i % SMALL.x, i / SMALL.x).as_dvec2() + 0.5;
                let drawn = projection.eye + projection.ray(centre) * f64::from(depth_m);
                let at = placement.input_from_world(drawn).truncate();
                let Some(height_m) = terrain.height_m(at).unwrap() else { continue };
                let answer = projection.project(placement.world_from_input(at.extend(height_m)));
                worst_px = worst_px.max(answer.truncate().distance(centre));
            }
            assert!((bound_px / 4.0..=bound_px).contains(&worst_px), "{worst_px} of {bound_px}");
        }
    }
}

#[test]
fn points_on_the_ground_see_each_other_across_a_valley_and_not_over_a_ridge() {
    // A valley at column 20 and a ridge at 40, in a sea of holes.
    let height_m = |col: u32, row: u32| match col.min(row).min(62 - col) {
        0 => f32::NAN,
        _ => 5.0 + 3.0 * col.abs_diff(20).min(60_u32.abs_diff(col)) as f32,
    };
    for geotransform in [[6e5, 10.0, 0.0, 5e6, 0.0, -10.0], [179.997, 1e-4, 0.0, 70.0, 0.0, -1e-4]]
    {
        let mut dem = Dem::from_fn(UVec2::new(63, 9), 1.0, height_m);
        dem.meta.georeference.geotransform = Some(geotransform);
        dem.meta.georeference.ellipsoid = (geotransform[0] < 180.0).then_some(Ellipsoid::WGS84);
        let terrain = Terrain::new(dem).unwrap();
        let placement = terrain.placement();
        let point = |col: f64, row: f64, above_m: f64| {
            let at = placement.input_from_world(placement.world_from_grid(dvec3(col, row, 0.0)));
            at.with_z(terrain.height_m(at.truncate()).unwrap().unwrap_or(4.0) + above_m)
        };
        let sees = |from, to| terrain.line_of_sight(from, to).unwrap();
        for i in 0..200 {
            let roll = |stream, scale: f64| f64::from(random(i, stream, 5)) * scale;
            let [a, b] = [0, 2].map(|j| point(1.0 + roll(j, 38.0), 1.0 + roll(j + 1, 7.0), 0.0));
            let beyond = point(41.0 + roll(4, 19.0), 4.0, 0.0);
            assert!(sees(a, b) && sees(a, a) && !sees(a, beyond), "{a} {b} {beyond}");
            let buried = [a, b].map(|point| point - DVec3::Z * 0.01);
            assert!(
                !sees(buried[0], b) && !sees(buried[0], buried[0]) && !sees(buried[0], buried[1])
            );

            let (origin, axes) = (placement.world_from_input(a), placement.east_north_up(a));
            let out = axes * dvec3(roll(5, 1.0) - 0.5, roll(6, 1.0) - 0.5, 1.0);
            assert_eq!(terrain.cast(origin, out, FAR).unwrap(), None);
            assert!(terrain.cast(origin, -out, FAR).unwrap().unwrap().distance_m < 1e-6);
        }
        // This line crosses no triangle, but passes under them all.
        assert!(!sees(point(-3.0, 4.0, 0.0), point(66.0, 4.0, 0.0)));
        assert!(sees(point(-3.0, 0.5, 0.0), point(66.0, 0.5, 0.0)));
    }
}

#[test]
fn absurd_questions_are_refused_and_extreme_ones_answered() {
    let level = Terrain::new(Dem::from_fn(UVec2::splat(300), 1.0, |_, _| 7.0)).unwrap();
    for (terrain, at) in [(level, dvec2(100.3, 50.1)), (earth(), dvec2(100.3, 50.1))] {
        let placement = terrain.placement();
        let (ground, up) = (at.extend(terrain.height_m(at).unwrap().unwrap()), DVec3::Z);
        let down = -placement.east_north_up(ground).z_axis;
        for (above_m, length) in [(1e-3, 1e-300), (9e11, 1e300), (50.0, 1e-160)] {
            let origin = placement.world_from_input(ground + up * above_m);
            let hit = terrain.cast(origin, down * length, FAR).unwrap().unwrap();
            assert!((hit.distance_m - above_m).abs() < 1e-6 + above_m * 1e-14, "{hit:?}");
            assert_eq!(terrain.cast(origin, down, above_m * 0.9).unwrap(), None);
            assert!(terrain.line_of_sight(ground, ground + up * above_m).unwrap());
        }
        let rays = [
            (DVec3::NAN, up, FAR),
            (up * 1e13, up, FAR),
            (up, DVec3::ZERO, FAR),
            (up, DVec3::INFINITY, FAR),
            (up, up, -1.0),
            (up, up, f64::NAN),
        ];
        for (origin, direction, max_m) in rays {
            assert_matches!(terrain.cast(origin, direction, max_m), Err(Error::Setting(_)));
        }
        for wild in [DVec3::NAN, up * 1e13, up.with_z(f64::NAN)] {
            assert_matches!(terrain.line_of_sight(ground, wild), Err(Error::Setting(_)));
        }
        assert_matches!(terrain.height_m(dvec2(f64::NAN, 0.0)), Err(Error::Setting(_)));
        assert!(terrain.height_m(dvec2(1e300, 0.0)).is_ok());
    }
    assert_matches!(earth().height_m(dvec2(46.0, -121.0)), Err(Error::Setting(_)));
    let [east, west] = [200.0, -160.0].map(|x| earth().height_m(dvec2(x, 5.0)).unwrap().unwrap());
    assert!((east - west).abs() < 1e-6);
    assert!(earth().cast(DVec3::ZERO, dvec3(1.0, 1.0, -1.0), FAR).unwrap().is_some());
}

#[test]
fn a_cancelled_bake_stops_and_leaves_no_file() {
    let (site, cancel) = (Site::new(), Cancel::default());
    let (path, mut shares) = (site.0.path().join("a.tfan"), Vec::new());
    let mut land = terrafan::Landscape::new(UVec2::new(600, 60_000), 30.0, 1).unwrap();
    let baked = bake_file(&mut cancel.watch(&mut land), &path, &Baker::Cpu, &mut |share| {
        shares.push(share);
        cancel.cancel();
    });
    assert!(matches!(baked, Err(Error::Cancelled)) && shares.len() == 1 && shares[0] < 0.1);
    assert_eq!(std::fs::read_dir(site.0.path()).unwrap().count(), 1);

    let input = Input::open(site.0.path().join("dem.tif"), &ReadOptions::default()).unwrap();
    let baked = input.cancelled_by(&cancel).terrain(&Baker::Cpu, &Default::default(), &mut |_| ());
    assert_matches!(baked, Err(Error::Cancelled));
}
