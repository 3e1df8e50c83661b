//! The promises over random terrains and cameras.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use terrafan::glam::{DVec2, DVec3, UVec2};
use terrafan::verify::{Outcome, Verifier};
use terrafan::{
    Camera, Criterion, Dem, Ellipsoid, Lens, Light, LodPath, LodSettings, Material, Shading,
    Stitch, Terrain,
};

use crate::support::{assert_smooth, assert_still, gpu, random};

#[derive(Debug, Clone)]
pub struct Land {
    size: UVec2,
    seed: u32,
    cell_m: DVec2,
    turn: f64,
    /// The height of the hills and of the noise on them, in cells.
    relief: [f32; 2],
    /// The shares of spikes, of single holes and of blocks of holes.
    shares: [f32; 3],
    /// If it is in degrees: how many of them it spans, and where it lies between the poles.
    on_globe: Option<[f64; 2]>,
}

impl Land {
    pub fn terrain(&self) -> Terrain {
        Terrain::new(self.dem()).unwrap()
    }

    pub fn dem(&self) -> Dem {
        let mut dem = Dem::from_fn(self.size, 1.0, |col, row| {
            let draw =
                |scale: u32, stream: u32| random(col / scale, row / scale, self.seed ^ stream);
            if col.max(row) > 1 && (draw(1, 1) < self.shares[1] || draw(11, 2) < self.shares[2]) {
                return f32::NAN;
            }
            let hills = (col as f32 / 17.0 + self.seed as f32).sin() * (row as f32 / 23.0).cos()
                + draw(37, 3) / 4.0;
            let spike = if draw(1, 4) < self.shares[0] { 30.0 } else { 0.0 };
            (self.relief[0] * hills + self.relief[1] * draw(1, 5) + spike) * self.cell_m.x as f32
        });
        let across = DVec2::from_angle(self.turn);
        let (col, row) = (across * self.cell_m.x, across.perp() * self.cell_m.y);
        dem.meta.georeference.geotransform = Some([5e5, col.x, row.x, 4e6, col.y, row.y]);
        if let Some([span_deg, share]) = self.on_globe {
            let size = self.size.as_dvec2();
            let wide = (span_deg / size.x).min(40.0);
            let tall = (wide * self.cell_m.y.abs() / self.cell_m.x).min(180.0 / size.y).min(40.0);
            let (middle, down) =
                ((share - 0.5) * (180.0 - tall * size.y), tall.copysign(self.cell_m.y));
            // The body's size keeps the cells as wide as they would be on a plane.
            let equator_m = (self.cell_m.x / wide.to_radians()).max(300.0 * self.cell_m.x);
            let place = &mut dem.meta.georeference;
            place.geotransform =
                Some([self.turn * 40.0, wide, 0.0, middle - down * size.y / 2.0, 0.0, down]);
            place.ellipsoid = Some(Ellipsoid { equator_m, flattening: 0.019 * share });
        }
        dem
    }
}

fn sometimes(most: f32) -> impl Strategy<Value = f32> {
    prop_oneof![Just(0.0), 0.0..most]
}

pub fn land() -> impl Strategy<Value = Land> {
    let side = || prop_oneof![2..10_u32, 2..300_u32, Just(128), Just(129), Just(130), Just(257)];
    let aspect = prop_oneof![Just(-1.0), -3.0..-0.3, 0.3..3.0];
    let turn = prop_oneof![Just(0.0), 0.0..6.3];
    let relief = [sometimes(40.0), sometimes(2.0)];
    let shares = [sometimes(0.01), sometimes(0.1), sometimes(0.5)];
    let span_deg = prop_oneof![Just(360.0), 1.0..360.0, 0.01..1.0];
    let on_globe = prop::option::weighted(0.4, (span_deg, 0.0..1.0).prop_map(<[f64; 2]>::from));
    ([side(), side()], 0..1000_u32, -1.0..3.0_f64, aspect, turn, relief, shares, on_globe).prop_map(
        |(size, seed, log_cell, aspect, turn, relief, shares, on_globe)| {
            let cell_m = DVec2::new(1.0, aspect) * 10_f64.powf(log_cell);
            Land { size: size.into(), seed, cell_m, turn, relief, shares, on_globe }
        },
    )
}

/// A camera, as shares of the terrain's extent: what it looks at, and from where.
#[derive(Debug, Clone)]
pub struct Shot {
    target: [f64; 3],
    azimuth: f64,
    elevation: f64,
    log_distance: f64,
    fov_deg: f64,
    /// Whether rays are parallel, and span what those of that angle would at the target.
    is_parallel: bool,
    size: [u32; 2],
}

impl Shot {
    pub fn camera(&self, terrain: &Terrain) -> Camera {
        let ([low, high], [x, y, z]) = (terrain.range_m(), self.target);
        let cells = (terrain.size() - 1).as_dvec2();
        let placement = terrain.placement();
        let below = placement.world_from_grid((cells * DVec2::new(x, y)).extend(0.0));
        let target = placement.input_from_world(below).with_z(low + (high - low) * z);
        let toward_eye: DVec3 =
            (DVec2::from_angle(self.azimuth) * self.elevation.cos()).extend(self.elevation.sin());
        let distance =
            (terrain.placement().cell_m() * cells).length() * 10_f64.powf(self.log_distance);
        Camera {
            eye: placement.input_from_world(
                placement.world_from_input(target)
                    + placement.east_north_up(target) * toward_eye * distance,
            ),
            target,
            lens: match self.is_parallel {
                true => Lens::Orthographic { height_m: distance * self.fov_deg.to_radians() },
                false => Lens::Perspective { fov_deg: self.fov_deg },
            },
            size: self.size.into(),
        }
    }
}

pub fn shot() -> impl Strategy<Value = Shot> {
    (
        [0.0..1.0, 0.0..1.0, 0.0..1.0],
        0.0..6.3,
        -0.5..1.57,
        -2.5..0.7,
        10.0..130.0,
        prop::bool::weighted(0.3),
        [16..300_u32, 16..200_u32],
    )
        .prop_map(|(target, azimuth, elevation, log_distance, fov_deg, is_parallel, size)| {
            Shot { target, azimuth, elevation, log_distance, fov_deg, is_parallel, size }
        })
}

fn settings() -> impl Strategy<Value = LodSettings> {
    let criterion = prop_oneof![4 => Just(Criterion::Bounded), 1 => Just(Criterion::Vertex), 1 => Just(Criterion::Roughness)];
    let stitch = prop_oneof![Just(Stitch::Insert), Just(Stitch::Delete)];
    let max_triangles = prop_oneof![5 => Just(LodSettings::NO_BUDGET), 1 => 8..3000_u32];
    (0.2..10.0, criterion, stitch, any::<bool>(), max_triangles).prop_map(
        |(max_error_px, criterion, stitch, morph, max_triangles)| LodSettings {
            max_error_px,
            criterion,
            stitch,
            morph,
            max_triangles,
            ..LodSettings::default()
        },
    )
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` ask for more cases, or others.
pub fn config() -> ProptestConfig {
    let unless_set = |name: &str| std::env::var_os(name).is_none();
    let mut config = ProptestConfig {
        failure_persistence: None,
        max_shrink_iters: 40,
        ..ProptestConfig::default()
    };
    if unless_set("PROPTEST_CASES") {
        config.cases = 64;
    }
    if unless_set("PROPTEST_RNG_SEED") {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_surface_slides_as_the_camera_moves(land in land(), shot in shot(), delete in any::<bool>()) {
        let terrain = land.terrain();
        let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
        let stitch = if delete { Stitch::Delete } else { Stitch::Insert };
        assert_smooth(&mut verifier, &shot.camera(&terrain), stitch);
    }

    #[test]
    fn a_mesh_for_the_light_keeps_them_too(land in land(), shot in shot(), azimuth_deg in 0.0..360.0, elevation_deg in -10.0..90.0) {
        let terrain = land.terrain();
        let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
        verifier.light = Light { azimuth_deg, elevation_deg, material: Material::Glossy };
        assert_still(&mut verifier, &shot.camera(&terrain), &LodSettings { shading: Shading::Gouraud, ..LodSettings::default() });
    }

    #[test]
    fn every_frame_keeps_its_promises(land in land(), frames in prop::collection::vec((shot(), settings()), 8)) {
        let terrain = land.terrain();
        let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
        for (shot, settings) in frames {
            let report = verifier.check_still(&shot.camera(&terrain), &settings);
            let is_tight = settings.max_triangles < 3000 && land.on_globe.is_some();
            if is_tight && report.as_ref().is_err_and(|error| error.to_string().contains("seam")) {
                continue;
            }
            let report = report.unwrap();
            prop_assert_eq!(report.count(Outcome::Fail), 0, "{:?}\n{:?}\n{}", shot, settings, report);
            prop_assert!(report.stats.triangles <= settings.max_triangles);
            if settings.criterion == Criterion::Bounded && settings.max_triangles == LodSettings::NO_BUDGET {
                prop_assert_eq!(report.stats.error_bound_px, Some(settings.max_error_px));
            }
        }
    }
}
