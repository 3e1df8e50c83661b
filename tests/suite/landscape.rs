//! The seeded land, and the built-in range.

use terrafan::glam::UVec2;
use terrafan::{Dem, Landscape, Source};

use crate::geotiff_rows::bits_in_runs;

const MAX_SIDE: u32 = (1 << 20) + 1;

fn land(size: [u32; 2], cell_m: f64, seed: u64) -> Landscape {
    Landscape::new(size.into(), cell_m, seed).unwrap()
}

fn far_rows(cell_m: f64) -> Vec<f32> {
    let mut rows = vec![0.0; 2 * MAX_SIDE as usize];
    land([MAX_SIDE; 2], cell_m, 1).read_rows(MAX_SIDE - 2, &mut rows).unwrap();
    rows
}

#[test]
fn a_sample_depends_on_its_place_alone() {
    for cell_m in [0.01, 1.0, 10.0, 30.0, 1e5] {
        let whole = bits_in_runs(&mut land([1100, 150], cell_m, 5), 150);
        assert!(whole.iter().all(|&bits| f32::from_bits(bits).is_finite()));
        for rows in [1, 7, 65] {
            let part = bits_in_runs(&mut land([531, 131], cell_m, 5), rows);
            let mut pairs = part.chunks(531).zip(whole.chunks(1100));
            assert!(pairs.all(|(part, whole)| whole.starts_with(part)), "{cell_m} m, {rows} rows");
        }
    }
}

#[test]
fn every_machine_makes_the_same_bits() {
    let digest = |values: &[f32]| {
        values.iter().fold(0_u32, |sum, value| sum.wrapping_mul(31).wrapping_add(value.to_bits()))
    };
    assert_eq!(
        [digest(&far_rows(10.0)), digest(&Dem::demo(257).values)],
        [3_113_849_737, 312_136_662]
    );
}

#[test]
fn far_land_has_plains_and_mountains_and_no_steps() {
    let rows = far_rows(1.0);
    let (upper, lower) = rows.split_at(MAX_SIDE as usize);
    let rises = || upper.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let share = |test: fn(f32) -> bool| rises().filter(|&rise| test(rise)).count() as f32 / 1e6;
    let shares = [share(|m| m < 0.02), share(|m| m > 0.4), share(|m| m == 0.0)];
    assert!(shares[0] > 0.1 && shares[1] > 0.01 && shares[2] < 0.02, "{shares:?}");
    assert!(rises().chain(upper.iter().zip(lower).map(|(a, b)| (a - b).abs())).all(|m| m < 8.0));
}

#[test]
fn every_small_landscape_has_a_mountain_of_its_own() {
    let mut summits_m = Vec::new();
    for seed in (0..12).chain([1 << 32, u64::MAX]) {
        let dem = Dem::read(&mut land([1025; 2], 10.0, seed)).unwrap();
        let [low_m, high_m] = dem.range_m().unwrap();
        let middle_m = f64::from(dem.values[dem.values.len() / 2]);
        assert!(low_m > 0.0 && middle_m > low_m + 1500.0 && high_m < 6000.0, "seed {seed}");
        assert!(!summits_m.contains(&high_m));
        summits_m.push(high_m);
    }
}

#[test]
fn the_demo_is_one_range_at_every_size() {
    for side in [200, 1024] {
        let dem = Dem::demo(side);
        let [low_m, high_m] = dem.range_m().unwrap();
        assert!(
            (low_m - 720.0).abs() < 50.0 && (high_m - 2950.0).abs() < 150.0,
            "{low_m} {high_m}"
        );
        assert_eq!(dem.meta.georeference.geotransform.unwrap()[3], 20_480.0);
    }
}

#[test]
fn absurd_sizes_and_cells_are_refused() {
    for (side, cell_m) in [(1, 1.0), (MAX_SIDE + 1, 1.0), (9, 0.0), (9, f64::NAN), (9, 1e9)] {
        assert!(Landscape::new(UVec2::new(9, side), cell_m, 0).is_err(), "{side} {cell_m}");
    }
}
