//! Cuts through a hierarchy.

use proptest::prelude::*;
use terrafan::export::Surface;
use terrafan::glam::{DVec2, DVec3, UVec2, dvec3};
use terrafan::tin::{Cut, Hierarchy, Rules, Update, simplify};
use terrafan::{Camera, Dem, Lens, Light, LightTest, LodSettings, Material, Shading, Terrain};

use super::figure::{Figure, phong, surface_of};
use super::grids::measure_error_m;
use super::measures::{corners, is_near, normal, topology};
use super::shapes::{cube, plate, ring, rock};
use crate::bonnet;
use crate::properties::config;
use crate::support::SMALL;

#[derive(Debug, Clone)]
enum Move {
    Within(f64),
    View(Camera, Light, LodSettings),
}

fn any_move() -> impl Strategy<Value = Move> {
    let point = |reach: f64| [-reach..reach, -reach..reach, -reach..reach].prop_map(DVec3::from);
    let shading = prop_oneof![Just(Shading::Pixel), Just(Shading::Phong), Just(Shading::Gouraud)];
    let lens = prop_oneof![
        (5.0..90.0).prop_map(|fov_deg| Lens::Perspective { fov_deg }),
        (0.2..9.0).prop_map(|height_m| Lens::Orthographic { height_m }),
    ];
    let view = (point(5.0), point(1.0), lens, 0.3..9.0, 0.0..360.0, shading, 2.0..200.0);
    let view = view.prop_map(
        |(eye, target, lens, max_error_px, azimuth_deg, shading, max_shading_error)| {
            Move::View(
                Camera { eye: eye + 0.01, target, lens, size: SMALL },
                Light { azimuth_deg, elevation_deg: 30.0, material: Material::Glossy },
                LodSettings { max_error_px, shading, max_shading_error, ..LodSettings::default() },
            )
        },
    );
    prop_oneof![view, (-10.0..2.0_f64).prop_map(|octaves| Move::Within(octaves.exp2()))]
}

/// Asserts that each triangle faces the way that its shape does at its corners.
fn assert_upright(shape: usize, surface: &Surface) {
    for corners in corners(surface) {
        let out =
            |at: DVec3| [at, at - at.with_z(0.0).normalize(), DVec3::Z, at][shape].normalize();
        assert!(normal(corners).dot(corners.map(out).iter().sum()) > 0.0, "{corners:?} is flipped");
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_cut_keeps_the_topology_and_its_bound(
        shape in 0..4_usize,
        (cells, seed) in (6..15_u32, 0..1000_u32),
        noise in prop_oneof![Just(0.0), 0.0..0.6],
        moves in prop::collection::vec(any_move(), 5),
    ) {
        let original = match shape {
            0 => rock(cells, seed, noise),
            1 => ring(2 * cells + 8, seed, noise),
            2 => plate(2 * cells + 8, seed, noise),
            _ => cube(cells),
        };
        let (hierarchy, own) = (Hierarchy::new(&original, &Rules::default()).unwrap(), topology(&original));
        let mut cut = Cut::new(&hierarchy);
        // Noise on triangles this large makes real edges, which stay.
        let most = original.triangles.len() / if noise == 0.0 { 4 } else { 1 };
        prop_assert!(cut.triangle_count() < most);
        for step in moves {
            let surfaces = match step {
                Move::Within(distance) => {
                    cut.within(distance).unwrap();
                    let surfaces = vec![cut.surface(), simplify(&original, distance, &Rules::default()).unwrap()];
                    prop_assert!(surfaces.iter().all(|simple| original.positions.iter().all(|&at| is_near(at, simple, distance))));
                    surfaces
                }
                Move::View(camera, light, settings) => {
                    cut.for_view(&camera, &light, &settings).unwrap();
                    let (projection, surface) = (camera.projection(hierarchy.placement()).unwrap(), cut.surface());
                    for corners in corners(&original) {
                        let seen = projection.project(corners[0]);
                        let is_back = shape != 2 && normal(corners).dot(projection.ray(seen.truncate())) >= 0.0;
                        let bound = projection.unproject(seen + DVec3::X * settings.max_error_px).distance(corners[0]);
                        prop_assert!(is_back || !projection.shows(seen) || is_near(corners[0], &surface, bound));
                    }
                    vec![surface]
                }
            };
            for surface in surfaces {
                prop_assert_eq!(topology(&surface), own);
                assert_upright(shape, &surface);
            }
        }
    }
}

#[test]
fn a_terrains_cuts_keep_a_vertical_bound_and_its_holes() {
    let mut dem = Dem::demo(65);
    [900, 901, 966, 2000, 2132].into_iter().for_each(|i| dem.values[i] = f32::NAN);
    let terrain = Terrain::new(dem.clone()).unwrap();
    let hierarchy = Hierarchy::of_terrain(&terrain).unwrap();
    let (mut cut, all) =
        (Cut::new(&hierarchy), terrafan::export::Region::whole(&terrain).samples());
    let counts = [30.0, 300.0, 0.0, 3000.0, 100.0].map(|max_error_m| {
        cut.within(max_error_m).unwrap();
        assert!(measure_error_m(&dem, &terrain, &cut.surface(), all) <= max_error_m + 1e-3);
        cut.triangle_count()
    });
    assert!([3, 1, 4, 0, 2].map(|i| counts[i]).is_sorted_by(|a, b| a < b), "{counts:?}");
}

#[test]
fn a_terrain_in_degrees_is_cut_on_its_ellipsoid() {
    let mut dem = Dem::from_fn(UVec2::splat(41), 1.0, |_, _| 0.0);
    dem.meta.georeference.geotransform = Some([100.0, 0.5, 0.0, -20.0, 0.0, -0.5]);
    dem.meta.georeference.ellipsoid = Some(terrafan::Ellipsoid::WGS84);
    let terrain = Terrain::new(dem).unwrap();
    let hierarchy = Hierarchy::of_terrain(&terrain).unwrap();
    let mut cut = Cut::new(&hierarchy);
    cut.within(2000.0).unwrap();
    let (surface, samples) =
        (cut.surface(), (0..41 * 41).map(|i| terrafan::glam::ivec2(i % 41, i / 41)));
    assert!((50..800).contains(&surface.triangles.len()));
    assert!(samples.into_iter().all(|at| is_near(
        terrain.position(at).unwrap().unwrap(),
        &surface,
        2000.0
    )));
    assert!(corners(&surface).all(|corners| normal(corners).dot(corners[0]) > 0.0));

    let camera = hierarchy.overview(60.0, SMALL);
    cut.for_view(&camera, &Light::default(), &LodSettings::default()).unwrap();
    let projection = camera.projection(terrain.placement()).unwrap();
    assert!(
        cut.triangle_count() > 4
            && cut.surface().positions.iter().all(|&at| projection.shows(projection.project(at)))
    );
}

#[test]
fn deviation_angles_light_a_bonnet_with_fewer_triangles_than_cones() {
    let (camera, light) = bonnet::view(UVec2::new(400, 300));
    let figure = Figure::new(&surface_of(&bonnet::bonnet(161)), camera, light).unwrap();
    let own = figure.enter(phong(LightTest::Deviation, 4.0)).unwrap();
    let cones = figure.to_match(&own, |levels| phong(LightTest::Cones, levels)).unwrap();
    let geometry = figure.enter(LodSettings::default()).unwrap();
    assert!(
        own.error.shifted < 4.0 && geometry.error.shifted > 4.0,
        "{:?} {:?}",
        own.error,
        geometry.error
    );
    assert!(5 * own.triangles < 4 * cones.triangles, "{} {}", own.triangles, cones.triangles);

    // A small move of the camera or the sun takes few steps, and none takes none.
    let mut cut = Cut::new(&figure.hierarchy);
    let first = cut.for_view(&camera, &light, &own.settings).unwrap();
    assert_eq!(cut.for_view(&camera, &light, &own.settings).unwrap(), Update::default());
    let moved = Camera { eye: camera.eye + dvec3(20.0, 0.0, 0.0), ..camera };
    cut.for_view(&moved, &light, &own.settings).unwrap();
    let next = cut.for_view(&moved, &Light { azimuth_deg: 26.0, ..light }, &own.settings).unwrap();
    assert!((1..first.splits / 8).contains(&(next.splits + next.collapses)), "{first:?} {next:?}");
    assert!(cut.triangle_count().abs_diff(own.triangles) < own.triangles / 5);

    let away = Camera { target: 2.0 * camera.eye - camera.target, ..camera };
    cut.for_view(&away, &light, &own.settings).unwrap();
    assert!(cut.triangle_count() < own.triangles / 20);
}

#[test]
fn only_a_closed_surface_is_left_coarse_where_it_faces_away() {
    let count = |surface: &Surface, eye: DVec3| {
        let hierarchy = Hierarchy::new(surface, &Rules::default()).unwrap();
        let (mut cut, camera) = (
            Cut::new(&hierarchy),
            Camera {
                eye,
                target: DVec3::ZERO,
                lens: Lens::Perspective { fov_deg: 40.0 },
                size: SMALL,
            },
        );
        cut.for_view(
            &camera,
            &Light::default(),
            &LodSettings { max_error_px: 0.1, ..Default::default() },
        )
        .unwrap();
        cut.triangle_count()
    };
    let (closed, eye) = (rock(24, 1, 0.0), DVec2::ONE.extend(5.0));
    let open = Surface { triangles: closed.triangles[1..].to_vec(), ..closed.clone() };
    assert!(10 * count(&closed, eye) < 8 * count(&open, eye));
    let sheet = plate(40, 1, 0.0);
    assert!(10 * count(&sheet, -eye) > 8 * count(&sheet, eye));
}
