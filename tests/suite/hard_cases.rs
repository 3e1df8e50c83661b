//! The promises on the terrains and cameras most likely to break them.

use terrafan::glam::{DVec3, dvec3};
use terrafan::verify::Verifier;
use terrafan::{Camera, Dem, Lens, LodPath, Stitch, Terrain};

use crate::support::{
    SMALL, assert_smooth, assert_still, bound, camera, gpu, random, settings_for, terrain,
};

/// The default view; a metre above ground, level and tilted; straight down, high and low; from
/// outside, above and below the land; and from far away, wide and zoomed.
fn cameras(terrain: &Terrain) -> Vec<Camera> {
    let size = terrain.size().as_ivec2();
    let near_middle =
        (0..size.y).map(|i| terrain.position(size / 2 - terrafan::glam::IVec2::new(i % 2, i / 2)));
    let ground = near_middle.flat_map(Result::unwrap).next().unwrap();
    let extent = (terrain.placement().cell_m() * size.as_dvec2()).max_element();
    let [low, high] = terrain.range_m();
    let view = |eye: DVec3, target: DVec3| camera(eye.to_array(), target.to_array());
    let far = ground + dvec3(0.3, -1.0, 0.2) * 300.0 * extent;
    vec![
        terrain.overview(60.0, SMALL),
        view(ground + DVec3::Z, ground + dvec3(3.0, 10.0, 1.0)),
        view(ground + DVec3::Z, ground + dvec3(-2.0, -1.0, 0.0)),
        view(ground.with_z(high + extent / 2.0), ground),
        view(ground + DVec3::Z, ground),
        view((ground - DVec3::X * extent).with_z(high + extent / 10.0), ground),
        view((ground + DVec3::Y * extent * 0.7).with_z(low - extent / 20.0), ground),
        view(far, ground),
        Camera { lens: Lens::Perspective { fov_deg: 0.2 }, ..view(far, ground) },
    ]
}

fn check(terrain: &Terrain) {
    let mut verifier = Verifier::new(gpu(), terrain, LodPath::Gpu).unwrap();
    let (mut worst, mut jump_px) = (0.0_f64, 0.0_f64);
    for (view, camera) in cameras(terrain).into_iter().enumerate() {
        for settings in settings_for(view) {
            worst = worst.max(assert_still(&mut verifier, &camera, &settings));
        }
        for stitch in [Stitch::Insert, Stitch::Delete] {
            jump_px = jump_px.max(assert_smooth(&mut verifier, &camera, stitch)[0]);
        }
    }
    println!("largest error {worst:.3} of the bound; largest jump {jump_px:.3} px");
}

fn hills(col: u32, row: u32) -> f32 {
    40.0 * (col as f32 / 9.0).sin() * (row as f32 / 13.0).cos() + 3.0 * random(col, row, 1)
}

#[test]
fn one_sample_spikes_on_a_plain() {
    check(&terrain(300, 257, 10.0, |col, row| match random(col, row, 2) {
        ..0.0002 => 900.0,
        0.9998.. => -300.0,
        _ => 100.0,
    }));
}

#[test]
fn one_sample_walls_on_a_plain() {
    let is_wall = |col, row| col == 77 || row == 141 || col + row == 333;
    check(&terrain(257, 257, 5.0, |col, row| if is_wall(col, row) { 120.0 } else { 0.0 }));
}

#[test]
fn a_cliff() {
    check(&terrain(
        200,
        260,
        2.0,
        |col, row| if 3 * col + row > 450 { 1500.0 } else { 0.0 } + random(col, row, 3),
    ));
}

#[test]
fn a_cliff_clipped_to_slivers_by_a_wide_view() {
    let cliff =
        terrain(411, 300, 10.0, |col, row| if col >= 300 { 900.0 } else { (row % 2) as f32 });
    let mut verifier = Verifier::new(gpu(), &cliff, LodPath::Gpu).unwrap();
    for x in (2700..2790).step_by(5) {
        let view = Camera {
            lens: Lens::Perspective { fov_deg: 170.0 },
            ..camera([x.into(), 2585.0, 1000.0], [1250.0, 2570.0, -3000.0])
        };
        assert_still(&mut verifier, &view, &bound(0.5));
    }
}

#[test]
fn a_flat_sea() {
    check(&terrain(400, 300, 1000.0, |_, _| 0.0));
}

#[test]
fn two_by_two() {
    check(&terrain(2, 2, 30.0, |col, row| [[5.0, 20.0], [11.0, 2.0]][row as usize][col as usize]));
}

#[test]
fn three_by_five_thousand() {
    check(&terrain(3, 5000, 10.0, hills));
}

#[test]
fn scattered_nodata() {
    let is_hole = |col, row| random(col, row, 4) < 0.03 || random(col / 20, row / 20, 5) < 0.1;
    check(&terrain(
        190,
        210,
        10.0,
        |col, row| if is_hole(col, row) { f32::NAN } else { hills(col, row) },
    ));
}

#[test]
fn a_skewed_grid_far_from_the_origin() {
    let mut dem = Dem::from_fn([150, 140].into(), 1.0, hills);
    dem.meta.georeference.geotransform = Some([9e6, 6.0, 5.0, -7e6, -2.0, 11.0]);
    check(&Terrain::new(dem).unwrap());
}
