//! A smooth surface like a car's bonnet, in millimetres drawn as metres.

use terrafan::glam::{DVec2, UVec2, dvec3};
use terrafan::{Camera, Dem, Lens, Light, Material};

const SIDE: f64 = 1500.0;

/// Rises smoothly from 0 to 1 over about this width.
fn edge(across: f64, width: f64) -> f64 {
    0.5 + 0.5 * (across / width).tanh()
}

/// It is crowned both ways and drops at the nose. A low bulge runs down its middle, and a crease
/// along each side.
pub fn bonnet(samples: u32) -> Dem {
    let cell = SIDE / f64::from(samples - 1);
    Dem::from_fn(UVec2::splat(samples), cell, |col, row| {
        let DVec2 { x, y } = 2.0 * UVec2::new(col, row).as_dvec2() * cell / SIDE - 1.0;
        let crown = 200.0 - 110.0 * x * x - 50.0 * y * y - 45.0 * (0.5 + 0.5 * y).powi(6);
        let aside = (x * x + 1e-4).sqrt();
        let bulge = 7.0 * edge(0.27 - 0.09 * y - aside, 0.05) * edge(0.7 - y, 0.2);
        let crease = 2.0 * edge(0.72 - 0.12 * y - aside, 0.025);
        (crown + bulge + crease) as f32
    })
}

/// From in front, with the highlight on the crown.
pub fn view(size: UVec2) -> (Camera, Light) {
    let (eye, target) = (dvec3(350.0, -900.0, 1500.0), dvec3(750.0, 680.0, 100.0));
    let light = Light { azimuth_deg: 25.0, elevation_deg: 45.0, material: Material::Glossy };
    (Camera { eye, target, lens: Lens::Perspective { fov_deg: 38.0 }, size }, light)
}
