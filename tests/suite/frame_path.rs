//! Frames whose tiles never arrive or cannot be read.

use std::sync::{Arc, RwLock, mpsc};
use std::time::Duration;

use terrafan::glam::UVec2;
use terrafan::{
    Baker, Dem, Executor, Formula, FrameStats, GpuMemory, Job, Layer, Light, Limit, LodSettings,
    Metadata, Renderer, Selector, Shading, Style, Terrain, View, bake_file,
};

use crate::app::APP;
use crate::layer::{TARGET, frame, layer_of};
use crate::support::{SMALL, bound};
use crate::waves::Waves;

/// A test that has not ended by then is blocked.
const DEADLOCK_TIMEOUT: Duration = Duration::from_secs(300);

#[test]
fn the_public_types_are_send_and_sync() {
    fn get_size<T: Send + Sync>() -> usize {
        size_of::<T>()
    }
    let sizes = [
        get_size::<Layer>(),
        get_size::<Renderer>(),
        get_size::<Selector>(),
        get_size::<Terrain>(),
    ];
    assert!(!sizes.contains(&0));
}

/// Its reads block on every thread while the lock is held for writing.
struct BlockingFormula(Waves, Arc<RwLock<()>>);

impl Formula for BlockingFormula {
    fn metadata(&self) -> Metadata {
        self.0.metadata()
    }

    fn range(&self) -> [f64; 2] {
        self.0.range()
    }

    fn value(&self, at: UVec2) -> f64 {
        drop(self.1.read());
        self.0.value(at)
    }

    fn deviation(&self, corner: UVec2, side: u32) -> f64 {
        self.0.deviation(corner, side)
    }
}

/// Keeps blocked jobs off the threads that other tests share.
#[derive(Debug)]
struct ThreadPerJob;

impl Executor for ThreadPerJob {
    fn spawn(&self, job: Job) {
        std::thread::spawn(job);
    }
}

#[test]
fn prepare_returns_while_reads_block_in_the_first_frame_and_after_a_change_of_look() {
    let lock = Arc::new(RwLock::new(()));
    let terrain = Terrain::computed(BlockingFormula(Waves::new(2049), Arc::clone(&lock))).unwrap();
    let gpu = APP.gpu.clone().with_executor(Arc::new(ThreadPerJob));
    let mut layer = Layer::new(&gpu, &terrain, GpuMemory::default()).unwrap();
    let camera = terrain.overview(60.0, SMALL);

    let _blocked = lock.write().unwrap();
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let plain = Style::plain(Light { azimuth_deg: 10.0, ..Light::default() });
        let natural = Style { light: plain.light, ..Style::default() };
        let lit = LodSettings { shading: Shading::Phong, ..bound(0.2) };
        for (style, settings) in
            [(natural, bound(0.2)), (plain, bound(0.2)), (plain, lit), (natural, bound(0.2))]
        {
            let view = View { settings, ..View::new(&camera, TARGET) };
            let images = [(); 3].map(|()| frame::<4>(&mut layer, &[view], &style).remove(0));
            let centre = (SMALL.y / 2 * SMALL.x + SMALL.x / 2) as usize;
            let stats = layer.drawings()[0].stats().unwrap().clone();
            sender.send((images[0].pixels[centre], stats)).unwrap();
        }
    });
    for _ in 0..4 {
        let (first_pixel, stats) = receiver.recv_timeout(DEADLOCK_TIMEOUT).unwrap();
        assert!(
            first_pixel[..3] != [0; 3] && stats.lod.triangles > 0 && stats.loading,
            "{stats:?}"
        );
    }
}

/// Draws frames until their statistics satisfy `is_expected`.
fn draw_until(
    layer: &mut Layer,
    view: View,
    is_expected: impl Fn(&FrameStats) -> bool,
) -> FrameStats {
    let start = std::time::Instant::now();
    loop {
        frame::<4>(layer, &[view], &Style::plain(Light::default()));
        let stats = layer.drawings()[0].stats();
        if let Some(stats) = stats.filter(|stats| is_expected(stats)) {
            return stats.clone();
        }
        assert!(start.elapsed() < DEADLOCK_TIMEOUT, "{stats:?}");
    }
}

#[test]
fn a_failed_read_is_reported_and_retried_and_fails_no_frame() {
    let file = tempfile::NamedTempFile::new().unwrap();
    bake_file(&mut &Dem::demo(1100), file.path(), &Baker::Cpu, &mut |_| ()).unwrap();
    let (bytes, terrain) =
        (std::fs::read(file.path()).unwrap(), Terrain::open(file.path()).unwrap());
    let (mut layer, camera) = (layer_of(&terrain), terrain.overview(60.0, SMALL));
    let view = View { settings: bound(0.1), ..View::new(&camera, TARGET) };

    std::fs::write(file.path(), vec![1; bytes.len()]).unwrap();
    let failed = draw_until(&mut layer, view, |stats| !stats.loading);
    assert_eq!(failed.lod.limited_by, Some(Limit::Unreadable));
    assert!(failed.lod.triangles > 0 && failed.lod.error_bound_px != Some(0.1));
    assert!(failed.require_tiles().unwrap_err().to_string().contains("checksum"));

    std::fs::write(file.path(), bytes).unwrap();
    let recovered =
        draw_until(&mut layer, view, |stats| !stats.loading && stats.read_error.is_none());
    assert_eq!((recovered.lod.error_bound_px, recovered.lod.limited_by), (Some(0.1), None));
}
