//! States that the public interface cannot be steered into: any set of resident pages with any
//! fades, lists that are one node short, and the last stamp.

use std::hash::BuildHasher;

use glam::{UVec2, dvec3};
use rustc_hash::FxHashSet;

use super::LodBackend;
use crate::geo::page::{Page, positions};
use crate::gpu::atlas::{Residency, Resident};
use crate::lod::FULL;
use crate::lod::gpu::buffers::LAST_STAMP;
use crate::verify::{Seams, Truth, incomplete_nodes, mesh_error, seams};
use crate::{
    Camera, Criterion, Dem, Ellipsoid, Extent, Gpu, Lens, LodSettings, LodStats, Selector, Stitch,
    Terrain,
};

/// Mountains on both paths.
struct Scene {
    terrain: Terrain,
    truth: Truth,
    camera: Camera,
    selectors: [Selector; 2],
}

impl Scene {
    fn new(dem: Dem) -> Self {
        let (eye, target) = match dem.meta.georeference.ellipsoid {
            None => (dvec3(9000.0, -3000.0, 7000.0), dvec3(11000.0, 9000.0, 1000.0)),
            Some(_) => (dvec3(175.0, -25.0, 40_000.0), dvec3(180.0, 0.0, 0.0)),
        };
        let camera = Camera {
            eye,
            target,
            lens: Lens::Perspective { fov_deg: 50.0 },
            size: UVec2::new(640, 480),
        };
        let terrain = Terrain::new(dem).unwrap();
        let truth = Truth::new(&terrain, &camera.projection(terrain.placement()).unwrap()).unwrap();
        let selectors = [Some(&Gpu::new().unwrap()), None]
            .map(|gpu| Selector::new(gpu, &terrain, Default::default()).unwrap());
        Self { terrain, truth, camera, selectors }
    }

    /// Asserts that the resident pages give one watertight mesh, within the bound that it reports.
    fn check_resident(&mut self, settings: &LodSettings) -> LodStats {
        let [on_gpu, on_cpu] = self.selectors.each_mut().map(|selector| {
            selector.select_resident(&self.camera, settings, Extent::Whole).unwrap()
        });
        assert!(on_gpu == on_cpu, "{:?}\n{:?}", on_gpu.stats, on_cpu.stats);
        assert_eq!(seams(&self.terrain, &on_gpu.mesh).unwrap(), Seams::default());
        assert_eq!(incomplete_nodes(&on_gpu.matrix), 0);
        let projection = self.camera.projection(self.terrain.placement()).unwrap();
        let error = mesh_error(&self.truth, &projection, &on_gpu.mesh);
        assert_eq!(error.missing, 0);
        assert!(on_gpu.stats.error_bound_px.is_none_or(|bound_px| error.max_px <= bound_px));
        on_gpu.stats
    }
}

#[test]
fn any_pages_with_any_fades_give_a_watertight_mesh_that_knows_its_bound() {
    let mut dem = Dem::demo(1100);
    dem.values.chunks_mut(1100).take(700).skip(250).for_each(|row| row[200..600].fill(f32::NAN));
    check_random_residency(Scene::new(dem));
}

#[test]
fn any_pages_with_any_fades_keep_a_seam_shut() {
    let mut dem = Dem::demo(1056);
    let cell = 360.0 / 1056.0;
    dem.meta.georeference.geotransform = Some([-180.0, cell, 0.0, 88.0, 0.0, -1.0 / 6.0]);
    dem.meta.georeference.ellipsoid = Some(Ellipsoid { equator_m: 3e4, flattening: 0.0 });
    check_random_residency(Scene::new(dem));
}

fn check_random_residency(mut scene: Scene) {
    let tree = scene.terrain.quadtree();
    // These and all that they need are always whole.
    let mut kept: Vec<Page> = Page::summit(tree).chain(tree.seam_pages()).collect();
    for level in 0..tree.top_level {
        let needs =
            kept.iter().filter(|page| page.level == level).flat_map(|page| page.needs(tree));
        kept.extend(needs.collect::<FxHashSet<_>>());
    }
    let of_level =
        |level| positions(Page::count(tree, level)).map(move |index| Page { level, index });
    let pages: Vec<Page> = (0..=tree.top_level).flat_map(of_level).collect();

    let mut bounds_px = Vec::new();
    for round in 0..60_u32 {
        let hasher = std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default();
        let fade = |page: Page| match hasher.hash_one((page, round)) {
            _ if kept.contains(&page) => FULL,
            draw if draw % 100 < u64::from(round % 10 * 3) => 0,
            draw if draw % 100 < 50 => (draw >> 32) as u32 % FULL,
            _ => FULL,
        };
        let resident = |&page: &Page| (page, Resident { slot: 0, fade: fade(page) });
        let residency: Residency = pages.iter().map(resident).filter(|(_, r)| r.fade > 0).collect();
        for selector in &mut scene.selectors {
            selector.streamer.mirror(&residency, &mut selector.path).unwrap();
        }
        let stitch = if round % 3 == 0 { Stitch::Delete } else { Stitch::Insert };
        let settings = LodSettings { stitch, morph: round % 7 > 0, ..LodSettings::default() };
        bounds_px.extend(scene.check_resident(&settings).error_bound_px);
    }
    assert!(bounds_px.iter().filter(|&&bound_px| bound_px > 1.0).count() > 50, "{bounds_px:?}");
}

#[test]
fn a_frame_that_fills_its_lists_is_watertight_and_knows_its_bound() {
    let mut scene = Scene::new(Dem::demo(300));
    let settings = LodSettings { max_error_px: 2.0, ..LodSettings::default() };
    let [_, requested] = (scene.selectors.each_mut())
        .map(|selector| selector.select(&scene.camera, &settings, Extent::Whole).unwrap());
    let nodes = requested.matrix.split.len() as u32;
    assert!(requested.stats.nodes_forced > 1);

    // With one node too few, select fits and the forced nodes overflow.
    for (capacity, stitch) in
        [(nodes - 1, Stitch::Insert), (nodes / 2, Stitch::Insert), (nodes / 5, Stitch::Delete)]
    {
        let settings = LodSettings { max_triangles: 6 * capacity + 2, stitch, ..settings };
        let stats = scene.check_resident(&settings);
        assert!(stats.overflowed && stats.error_bound_px > Some(2.0), "{stats:?}");
    }
}

#[test]
fn a_frame_that_fills_its_lists_keeps_a_seam_shut() {
    for columns in [129, 136, 192] {
        let mut dem = Dem::from_fn(UVec2::new(columns, 76), 1.0, |column, row| {
            (column * column % 61 * (row % 7)) as f32
        });
        let cell = 360.0 / f64::from(columns);
        dem.meta.georeference.geotransform = Some([-180.0, cell, 0.0, 75.0, 0.0, -2.0]);
        dem.meta.georeference.ellipsoid = Some(Ellipsoid { equator_m: 3e4, flattening: 0.0 });
        let mut scene = Scene::new(dem);
        let settings = LodSettings { max_error_px: 0.5, ..LodSettings::default() };
        let [_, complete] = (scene.selectors.each_mut())
            .map(|selector| selector.select(&scene.camera, &settings, Extent::Whole).unwrap());
        let (pinned_count, node_count) =
            (scene.terrain.quadtree().pinned_count(), complete.matrix.split.len() as u32);
        for step in 0..7 {
            let capacity = pinned_count.max(1) + ((node_count - pinned_count - 2) >> (2 * step));
            for (criterion, stitch) in [
                (Criterion::Bounded, Stitch::Insert),
                (Criterion::Bounded, Stitch::Delete),
                (Criterion::Vertex, Stitch::Delete),
            ] {
                let max_triangles = 6 * capacity + 2;
                let stats = scene.check_resident(&LodSettings {
                    max_triangles,
                    criterion,
                    stitch,
                    ..settings
                });
                assert!(stats.triangles <= max_triangles, "{columns}: {stats:?}");
                assert!(stats.overflowed || criterion == Criterion::Vertex, "{columns}: {stats:?}");
            }
        }
    }
}

#[test]
fn stamps_start_again_without_a_trace_of_old_frames() {
    let mut scene = Scene::new(Dem::demo(300));
    for selector in &mut scene.selectors {
        selector.select(&scene.camera, &LodSettings::default(), Extent::Whole).unwrap();
    }
    let swap_stamp = |scene: &mut Scene, stamp: u32| {
        let LodBackend::Gpu(lod) = &mut scene.selectors[0].path else { panic!("it is on the CPU") };
        std::mem::replace(&mut lod.lists[0].buffers.as_mut().unwrap().stamp, stamp)
    };
    swap_stamp(&mut scene, LAST_STAMP - 2);
    for max_error_px in [1.0, 2.0, 4.0, 8.0] {
        scene.check_resident(&LodSettings { max_error_px, ..LodSettings::default() });
    }
    assert_eq!(swap_stamp(&mut scene, 0), 2);
}
