//! Moving pictures with tiles that come late or never, and pictures in too little memory.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use terrafan::glam::{DVec3, UVec2, dvec3, ivec2};
use terrafan::verify::{Report, Verifier};
use terrafan::{
    Camera, Dem, Formula, GpuMemory, Limit, LodPath, LodSettings, Metadata, Renderer, Style,
    Terrain,
};

use crate::support::{SMALL, bound, camera, gpu, random};
use crate::waves::Waves;

const TICK: Duration = Duration::from_millis(90);
/// Far more frames than a view takes to load, however slow the machine.
const MOST_FRAMES: usize = 2000;

/// Holds up the threads that load tiles, for as long as it is shut.
#[derive(Default)]
struct Gate {
    is_open: Mutex<bool>,
    opened: Condvar,
}

impl Gate {
    fn set(&self, is_open: bool) {
        *self.is_open.lock().unwrap() = is_open;
        self.opened.notify_all();
    }
}

/// Waves on a disk that stalls.
struct Stalling(Waves, Arc<Gate>);

impl Formula for Stalling {
    fn metadata(&self) -> Metadata {
        self.0.metadata()
    }

    fn range(&self) -> [f64; 2] {
        self.0.range()
    }

    fn value(&self, at: UVec2) -> f64 {
        if at % 128 == UVec2::ZERO && std::thread::current().name() == Some("terrafan loader") {
            drop(self.1.opened.wait_while(self.1.is_open.lock().unwrap(), |is_open| !*is_open));
        }
        self.0.value(at)
    }

    fn deviation(&self, corner: UVec2, side: u32) -> f64 {
        self.0.deviation(corner, side)
    }
}

/// Asserts that the next frame is watertight, agrees on both paths and keeps the bound it reports.
fn next_frame(verifier: &mut Verifier, camera: &Camera, settings: &LodSettings) -> Report {
    let report = verifier.check_streamed(camera, settings, TICK).unwrap();
    assert!(report.passed(), "{camera:?}\n{:?}\n{report}", report.stats);
    report
}

fn above(terrain: &Terrain, [col, row]: [i32; 2], metres: f64, ahead: DVec3) -> Camera {
    let eye = terrain.position(ivec2(col, row)).unwrap().unwrap() + DVec3::Z * metres;
    camera(eye.into(), (eye + ahead).into())
}

#[test]
fn frames_go_on_while_tiles_never_come_and_sharpen_when_they_do() {
    let gate = Arc::new(Gate::default());
    let terrain = Terrain::computed(Stalling(Waves::new(1025), Arc::clone(&gate))).unwrap();
    let camera = above(&terrain, [100, 900], 60.0, dvec3(1.0, 1.0, -0.3));
    let mut verifier = Verifier::new(gpu(), &terrain, LodPath::Gpu).unwrap();
    let mut frame = || next_frame(&mut verifier, &camera, &bound(1.0)).stats;

    let first = frame();
    assert!(first.limited_by == Some(Limit::Loading) && first.error_bound_px != Some(1.0));
    (0..5).for_each(|_| assert_eq!(frame(), first));

    gate.set(true);
    let coarse: Vec<_> =
        (0..MOST_FRAMES).map(|_| frame()).take_while(|stats| stats.limited_by.is_some()).collect();
    assert!(coarse.is_sorted_by_key(|stats| stats.triangles));
    let last = frame();
    assert!(coarse.iter().any(|stats| stats.triangles > first.triangles));
    assert_eq!(last, verifier.check_still(&camera, &bound(1.0)).unwrap().stats);
    assert_eq!(last.error_bound_px, Some(1.0));
}

/// Rough land of 1,100² samples with a lake of nodata.
fn rough() -> Terrain {
    let mut dem = Dem::demo(1100);
    for (i, value) in (0..).zip(&mut dem.values) {
        let (col, row) = (i % 1100_u32, i / 1100);
        let in_lake = col.abs_diff(850).pow(2) + row.abs_diff(500).pow(2) < 40_000;
        *value = if in_lake { f32::NAN } else { *value + 12.0 * random(col, row, 0) };
    }
    Terrain::new(dem).unwrap()
}

#[test]
fn a_camera_that_teleports_in_a_tiny_budget_never_sees_a_crack() {
    let (terrain, memory) = (rough(), GpuMemory::from_mib(GpuMemory::LEAST_MIB).unwrap());
    let mut verifier = Verifier::with_memory(gpu(), &terrain, LodPath::Gpu, memory).unwrap();
    let mut renderer = Renderer::with_memory(gpu(), &terrain, LodPath::Gpu, memory).unwrap();
    let mut limits = Vec::new();
    for stop in 0..6 {
        let at = [1, 2].map(|axis| (600.0 * random(stop, axis, 7)) as i32);
        let angle = f64::from(stop) - 2.0;
        let camera = above(&terrain, at, 400.0, dvec3(angle.cos(), angle.sin(), -0.3));
        for _ in 0..2 + 2 * stop {
            limits.push(next_frame(&mut verifier, &camera, &bound(0.25)).stats.limited_by);
            renderer.stream(&camera, &bound(0.25), &Style::default(), TICK).unwrap();
            assert!(renderer.finish().unwrap().unwrap().gpu_bytes <= 8 << 20);
        }
    }
    assert!(limits.contains(&Some(Limit::Memory)), "{limits:?}");
}

#[test]
fn a_moving_picture_that_does_not_fit_settles_at_an_even_bound() {
    let (terrain, memory) = (rough(), GpuMemory::from_mib(13).unwrap());
    let camera = above(&terrain, [100, 1000], 900.0, dvec3(1.0, 1.0, -0.3));
    let mut renderer = Renderer::with_memory(gpu(), &terrain, LodPath::Gpu, memory).unwrap();
    let frames = (0..MOST_FRAMES).map(|_| {
        renderer.stream(&camera, &bound(0.1), &Style::plain(Default::default()), TICK).unwrap();
        renderer.finish().unwrap().unwrap().lod
    });
    let mut recent = Vec::new();
    let is_steady = frames.into_iter().any(|stats| {
        recent.push(stats);
        recent.len() > 40
            && recent.iter().rev().take(40).all(|old| old.triangles == stats.triangles)
            && stats.error_bound_px < Some(2.0)
    });
    let last = recent[recent.len() - 1];
    assert!(is_steady && last.limited_by == Some(Limit::Memory) && !last.overflowed, "{last:?}");
    assert!(last.error_bound_px > Some(0.1), "{last:?}");
}

#[test]
fn a_still_that_does_not_fit_is_drawn_in_parts_and_comes_out_the_same() {
    let terrain = rough();
    let camera = Camera { size: 2 * SMALL, ..terrain.overview(60.0, SMALL) };
    let [(ample, whole), (tight, in_parts)] = [1024, 24].map(|mib| {
        let memory = GpuMemory::from_mib(mib).unwrap();
        let mut renderer = Renderer::with_memory(gpu(), &terrain, LodPath::Gpu, memory).unwrap();
        let style = Style { antialias: false, ..Style::default() };
        let stats = renderer.render(&camera, &bound(0.3), &style).unwrap();
        (stats, renderer.picture().unwrap().pixels)
    });
    assert!(ample.parts == 1 && tight.parts > 1 && tight.gpu_bytes <= 24 << 20, "{tight:?}");
    assert_eq!((tight.lod.error_bound_px, tight.texel_px), (Some(0.3), 1.0));
    let differing = whole.iter().zip(&in_parts).filter(|(a, b)| a != b).count();
    assert!(differing < whole.len() / 100, "{differing}");

    let memory = GpuMemory::from_mib(8).unwrap();
    let mut renderer = Renderer::with_memory(gpu(), &terrain, LodPath::Gpu, memory).unwrap();
    let short = renderer
        .render(&terrain.overview(60.0, SMALL / 4), &bound(0.05), &Style::default())
        .unwrap();
    assert!(short.lod.limited_by == Some(Limit::Memory) && !short.loading, "{short:?}");

    let memory = GpuMemory::from_mib(24).unwrap();
    let mut verifier = Verifier::with_memory(gpu(), &terrain, LodPath::Gpu, memory).unwrap();
    let report = verifier.check_still(&camera, &bound(0.3)).unwrap();
    assert!(report.passed() && report.stats.error_bound_px == Some(0.3), "{report}");
}
