//! The limit on the height step, and the comparison of baked samples with their source.

use terrafan::glam::{UVec2, ivec2};
use terrafan::verify::{Outcome, Verifier};
use terrafan::{
    Baker, Dem, Extent, Limit, LodPath, Metadata, Selector, Source, Terrain, bake_file,
};

use crate::site::Site;
use crate::support::{SMALL, bound, gpu, random};

/// Release 0.1.0 baked this from 24×16 samples of about 500 m, one of which is 1e9.
const COARSE_STEPS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/version_2_coarse_steps.tfan");

fn make_dem_with_outlier(cell_m: f64, outlier: f32) -> Dem {
    Dem::from_fn(UVec2::splat(40), cell_m, |column, row| match (column, row) {
        (7, 9) => outlier,
        _ => 500.0 + 40.0 * random(column, row, 1),
    })
}

#[test]
fn an_outlier_is_refused_or_leaves_the_step_within_its_limit() {
    for (cell_m, outlier, limit_m) in [
        (1.0, 3e4, Some(0.001)),
        (1.0, 4e4, None),
        (30.0, 1e5, Some(30.0 / 4096.0)),
        (30.0, -1e6, None),
        (30.0, 1e9, None),
        (8192.0, 1e7, Some(2.0)),
    ] {
        let dem = make_dem_with_outlier(cell_m, outlier);
        match (Terrain::new(dem.clone()), limit_m) {
            (Ok(terrain), Some(limit_m)) => {
                for (index, &value) in (0..).zip(&dem.values) {
                    let baked = terrain.position(ivec2(index % 40, index / 40)).unwrap().unwrap();
                    assert!((baked.z - f64::from(value)).abs() <= limit_m / 2.0, "{outlier}");
                }
            }
            (Err(error), None) => {
                assert!(error.to_string().contains(&format!("{outlier:?}")), "{error}");
            }
            (result, _) => panic!("{outlier} on cells of {cell_m} m: {result:?}"),
        }
    }
}

/// A source too large to be read whole, with an outlier in its last row.
struct LateOutlier(Metadata);

impl Source for LateOutlier {
    fn metadata(&self) -> &Metadata {
        &self.0
    }

    fn read_rows(&mut self, first_row: u32, values: &mut [f32]) -> terrafan::Result<()> {
        values.fill(f32::NAN);
        let size = self.0.size;
        if first_row == 0 {
            values[..2 * size.x as usize].fill(500.0);
        }
        if first_row + values.len() as u32 / size.x == size.y {
            values[values.len() - 1] = 1e9;
        }
        Ok(())
    }
}

#[test]
fn an_outlier_late_in_a_large_source_is_refused() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("large.tfan");
    let mut source = LateOutlier(Metadata::plain(UVec2::new(4097, 8193), 30.0));
    let error = bake_file(&mut source, &path, &Baker::Cpu, &mut |_| ()).unwrap_err();
    assert!(error.to_string().contains("500.0 to 1000000000.0") && !path.exists(), "{error}");
}

#[test]
fn a_baked_file_with_coarse_steps_opens_without_a_bound_and_fails_verify() {
    let terrain = Terrain::open(COARSE_STEPS).unwrap();
    let camera = terrain.overview(60.0, SMALL);
    let mut selector = Selector::on_cpu(&terrain).unwrap();
    let stats = selector.select(&camera, &bound(1.0), Extent::InView).unwrap().stats;
    assert_eq!((stats.error_bound_px, stats.limited_by), (None, Some(Limit::Precision)));

    let output = Site::new().command("verify --size 160x90").arg(COARSE_STEPS).output().unwrap();
    let [report, message] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    let row = report.lines().find(|line| line.starts_with("source: height step")).unwrap();
    assert!(row.contains("3.20e1 m") && row.ends_with("FAILED"), "{report}");
    assert!(output.status.code() == Some(1) && message.contains("bake it again"), "{message}");
}

#[test]
fn the_source_check_catches_a_changed_height_and_a_changed_hole() {
    let dem = Dem::demo(300);
    let terrain = Terrain::new(dem.clone()).unwrap().exaggerated(2.0).unwrap();
    let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Cpu).unwrap();
    let mut check_with = |index: usize, offset_m: f32| {
        let mut source = dem.clone();
        source.values[index] += offset_m;
        let checks = verifier.check_source(&terrain.overview(60.0, SMALL), &mut &source).unwrap();
        assert!(checks.iter().all(|check| check.sample_count == 300 * 300));
        Vec::from_iter(checks.iter().map(|check| check.outcome()))
    };
    assert_eq!(check_with(0, 0.0), [Outcome::Pass, Outcome::Pass]);
    for index in [0, 256, 300 * 300 - 1] {
        assert_eq!(check_with(index, 0.05), [Outcome::Fail, Outcome::Pass]);
        assert_eq!(check_with(index, f32::NAN), [Outcome::Pass, Outcome::Fail]);
    }
}
