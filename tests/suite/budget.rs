//! Full lists, and bounds that cannot be met.

use terrafan::glam::UVec2;
use terrafan::verify::Verifier;
use terrafan::{
    Camera, Dem, Extent, GpuMemory, Lens, Limit, LodPath, LodSettings, Renderer, Selector, Style,
    Terrain,
};

use crate::support::{SMALL, assert_still, bound, gpu, mountains, random, terrain};

#[test]
fn a_small_budget_loosens_the_bound_only_as_far_as_it_must() {
    let (terrain, camera) = mountains();
    let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    let settings = LodSettings { max_triangles: 5000, ..bound(0.25) };
    let report = verifier.check_still(&camera, &settings).unwrap();
    assert!(report.passed(), "{report}");
    assert!(report.stats.error_bound_px.unwrap() > 0.25 && !report.stats.overflowed);
    assert!(report.stats.triangles <= 5000);

    let tighter = LodSettings { max_error_px: report.stats.max_error_px / 1.11, ..settings };
    assert!(
        verifier.check_still(&camera, &tighter).unwrap().stats.max_error_px > tighter.max_error_px
    );
}

#[test]
fn a_budget_that_no_bound_fits_still_gives_a_watertight_mesh() {
    let (terrain, mut camera) = mountains();
    camera.eye = terrain.position([100, 170].into()).unwrap().unwrap() + 1.0;
    let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    for max_triangles in [8, 14, 30, 60] {
        let report =
            verifier.check_still(&camera, &LodSettings { max_triangles, ..bound(1.0) }).unwrap();
        assert!(report.passed() && report.stats.overflowed, "{report}");
        assert!((1..=max_triangles).contains(&report.stats.triangles));
    }
}

#[test]
fn a_bound_of_zero_is_taken_as_the_tightest() {
    let (terrain, camera) = mountains();
    let report = Verifier::new(gpu(), &terrain, LodPath::Gpu)
        .unwrap()
        .check_still(&camera, &bound(0.0))
        .unwrap();
    assert!(report.passed(), "{report}");
    assert_eq!(report.stats.error_bound_px, Some(1.0 / 256.0));
    assert_eq!(report.stats.limited_by, Some(Limit::Precision));
}

#[test]
fn the_lists_grow_when_a_view_fills_them() {
    let noise = terrain(1025, 1025, 1.0, |col, row| 30.0 * random(col, row, 1));
    let camera = Camera { size: UVec2::new(160, 160), ..noise.overview(60.0, UVec2::ONE) };
    assert_still(&mut Verifier::new(gpu(), &noise, LodPath::Gpu).unwrap(), &camera, &bound(0.1));
    let selection = Selector::on_gpu(gpu(), &noise)
        .unwrap()
        .select(&camera, &bound(0.1), Extent::Whole)
        .unwrap();
    assert!(selection.matrix.split.len() > 200_000 && selection.mesh.vertices.len() > 1 << 19);
    assert_eq!(
        selection.stats,
        Selector::on_cpu(&noise)
            .unwrap()
            .select(&camera, &bound(0.1), Extent::Whole)
            .unwrap()
            .stats
    );
}

#[test]
fn the_parts_of_a_still_share_the_budget() {
    let terrain = Terrain::new(Dem::demo(1025)).unwrap();
    let style = Style::plain(Default::default());
    let memory = GpuMemory::from_mib(16).unwrap();
    let mut renderer = Renderer::with_memory(gpu(), &terrain, LodPath::Gpu, memory).unwrap();
    // The first is split for want of memory, and the second is a poster of several tiles.
    let strip = Camera { size: UVec2::new(17_000, 16), ..terrain.overview(60.0, SMALL) };
    let strip = terrain.orthographic(&strip).unwrap();
    let strip = Camera { lens: Lens::Orthographic { height_m: 20.0 }, ..strip };
    for camera in [terrain.overview(60.0, 4 * SMALL), strip] {
        let mut render = |max_triangles| {
            let settings = LodSettings { max_triangles, ..bound(2.0) };
            renderer.render_bands(&camera, &settings, &style, false, |_| Ok(()))
        };
        let unlimited = render(LodSettings::NO_BUDGET).unwrap();
        assert!(unlimited.parts > 2 && unlimited.lod.error_bound_px == Some(2.0), "{unlimited:?}");

        let max_triangles = unlimited.lod.triangles * 2 / 3;
        let limited = render(max_triangles).unwrap();
        assert!(
            (max_triangles / 2..=max_triangles).contains(&limited.lod.triangles),
            "{limited:?}"
        );
        assert!(limited.lod.error_bound_px > Some(2.0) && limited.parts > 1, "{limited:?}");
        assert_eq!(limited.lod.limited_by, Some(Limit::Budget));

        assert!(render(8).unwrap_err().to_string().contains("cannot cover"));
    }
}
