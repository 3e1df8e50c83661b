//! Terrain that is computed on demand, at sizes where floats cannot address a sample.

use terrafan::glam::{DVec3, UVec2, dvec3, ivec2};
use terrafan::verify::{Outcome, Verifier};
use terrafan::{Ellipsoid, Formula, LodPath, Metadata, Renderer, Stitch, Style, Terrain};

use crate::support::{SMALL, assert_smooth, assert_still, bound, camera, gpu};
use crate::waves::Waves;

/// From 1 m above the ground in the north-east, toward the far corner and the horizon.
fn standing(terrain: &Terrain) -> terrafan::Camera {
    let at = ivec2(terrain.size().x as i32 - 40_000, 48_000);
    let eye = terrain.position(at).unwrap().unwrap() + DVec3::Z;
    camera(eye.into(), (eye + dvec3(-10.0, -7.0, -1.0)).into())
}

#[test]
fn a_thousand_kilometres_from_the_origin_keeps_the_promises() {
    let terrain = Terrain::computed(Waves::new((1 << 20) + 1)).unwrap();
    let (mut verifier, camera) =
        (Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap(), standing(&terrain));
    assert!(camera.eye.length() > 1e6);
    assert!(assert_still(&mut verifier, &camera, &bound(1.0)) > 0.3);
    assert_smooth(&mut verifier, &camera, Stitch::Insert);
}

#[test]
fn the_largest_grid_moves_by_a_millimetre_when_the_eye_does() {
    let terrain = Terrain::computed(Waves::new((1 << 24) + 1)).unwrap();
    let mut renderer = Renderer::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    let eye = standing(&terrain).eye;
    let depths_m = [0.0, 0.001, 0.002, 0.003].map(|step_m| {
        // Along the line of sight, so that the middle pixel shows the same point.
        let ahead = dvec3(-0.6, -0.48, -0.64);
        let mut camera = camera((eye + ahead * step_m).into(), (eye + ahead).into());
        camera.size = SMALL + 1;
        renderer.render(&camera, &bound(0.5), &Style::default()).unwrap();
        let depth = renderer.depth().unwrap().pixels;
        depth[depth.len() / 2]
    });
    let steps_m = [0, 1, 2].map(|i| depths_m[i] - depths_m[i + 1]);
    assert!(steps_m.iter().all(|step_m| (step_m - 0.001).abs() < 2e-5), "{depths_m:?}");
}

/// The Earth in cells of an arc second, with a ripple of 4 km.
struct Planet;

const RIPPLE: f64 = std::f64::consts::TAU / 144.0;

impl Formula for Planet {
    fn metadata(&self) -> Metadata {
        let (mut meta, cell) = (Metadata::plain(UVec2::new(1_296_000, 648_000), 1.0), 1.0 / 3600.0);
        meta.georeference.geotransform = Some([-180.0, cell, 0.0, 90.0, 0.0, -cell]);
        meta.georeference.ellipsoid = Some(Ellipsoid::WGS84);
        meta
    }

    fn range(&self) -> [f64; 2] {
        [-40.0, 40.0]
    }

    fn value(&self, at: UVec2) -> f64 {
        40.0 * (RIPPLE * f64::from(at.x + at.y)).sin()
    }

    fn deviation(&self, _: UVec2, side: u32) -> f64 {
        (20.0 * (RIPPLE * f64::from(side)).powi(2)).min(80.0)
    }
}

#[test]
fn a_metre_above_the_seam_of_a_planet_keeps_the_promises() {
    let terrain = Terrain::computed(Planet).unwrap();
    let ground = terrain.position(ivec2(1_295_999, 150_000)).unwrap().unwrap();
    let eye = terrain.placement().input_from_world(ground) + DVec3::Z;
    let view = camera(eye.into(), (eye + dvec3(0.001, 0.01, -100.0)).into());
    let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    assert!(assert_still(&mut verifier, &view, &bound(0.5)) > 0.2);
}

/// A plain with narrow spikes, which its bound does not own up to.
struct Understated(u32);

impl Formula for Understated {
    fn metadata(&self) -> Metadata {
        Metadata::plain(UVec2::splat(self.0), 1.0)
    }

    fn range(&self) -> [f64; 2] {
        [0.0, 30.0]
    }

    fn value(&self, at: UVec2) -> f64 {
        if at % 64 == UVec2::splat(33) { 30.0 } else { 0.0 }
    }

    fn deviation(&self, _: UVec2, _: u32) -> f64 {
        0.0
    }
}

#[test]
fn verify_catches_errors_that_are_understated() {
    let terrain = Terrain::computed(Understated(513)).unwrap();
    let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    let report = verifier.check_still(&terrain.overview(60.0, SMALL), &bound(1.0)).unwrap();
    for name in ["bake: nodes that understate", "mesh: largest error"] {
        let check = report.checks.iter().find(|check| check.name.starts_with(name)).unwrap();
        assert_eq!(check.outcome(), Outcome::Fail, "{report}");
    }
}

#[test]
fn a_size_that_cannot_be_addressed_is_refused() {
    for side in [0, 1, (1 << 24) + 2] {
        assert!(Terrain::computed(Understated(side)).unwrap_err().to_string().contains("16777217"));
    }
}
