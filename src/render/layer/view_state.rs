//! What a layer keeps of one view between frames.

use std::collections::VecDeque;
use std::time::Duration;

use crate::gpu::profiler::{PassTimes, Profiler};
use crate::lod::budget::LodRequest;
use crate::lod::gpu::LodReadback;
use crate::lod::result::LodResult;
use crate::render::draw::DrawingCache;
use crate::render::scene::Scene;
use crate::render::textures::Coarseness;
use crate::streaming::LodBackend;
use crate::{FrameStats, Gpu, Limit, Result, Selector};

/// Older frames than this many are discarded. Their encoders may have been dropped.
const MAX_FRAMES_IN_FLIGHT: usize = 8;

#[derive(Debug)]
pub struct ViewState {
    /// The draw's uniform.
    pub scene: wgpu::Buffer,
    pub drawing_cache: DrawingCache,
    pub profiler: Profiler,
    /// The oldest is first.
    pub frames_in_flight: VecDeque<(FrameRecord, FrameReadback)>,
    /// Those of the newest frame that has finished.
    pub stats: Option<FrameStats>,
}

/// What the CPU knows of a frame when it records it.
#[derive(Debug)]
pub struct FrameRecord {
    pub request: LodRequest,
    pub coarseness: Coarseness,
    pub texture_bytes: u64,
    pub cpu_times: Vec<(&'static str, Duration)>,
    pub read_error: Option<String>,
    /// The selection, if its mesh is drawn from the CPU.
    pub cpu_result: Option<LodResult>,
    pub differing_triangles: Option<u32>,
}

/// What the device returns of a frame.
#[derive(Debug)]
pub struct FrameReadback {
    pub lod: Option<LodReadback>,
    pub times: PassTimes,
}

impl FrameReadback {
    fn is_ready(&self) -> bool {
        self.times.is_ready() && self.lod.as_ref().is_none_or(LodReadback::is_ready)
    }
}

impl ViewState {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            scene: gpu.uniform::<Scene>("scene"),
            drawing_cache: DrawingCache::default(),
            profiler: Profiler::new(gpu),
            frames_in_flight: VecDeque::new(),
            stats: None,
        }
    }

    /// Passes the newest finished frame's feedback to `selector`, and discards the frames before it.
    /// The first `finished_count` frames are known to have finished.
    pub fn collect_feedback(
        &mut self,
        gpu: &Gpu,
        selector: &mut Selector,
        finished_count: usize,
    ) -> Result<()> {
        let frames = &mut self.frames_in_flight;
        let newest_ready = frames.iter().rposition(|(_, readback)| readback.is_ready());
        let count = newest_ready.map_or(0, |index| index + 1).max(finished_count);
        if let Some((record, readback)) = frames.drain(..count).next_back() {
            self.stats = Some(record.finish(gpu, &readback, selector)?);
        }
        frames.drain(..frames.len().saturating_sub(MAX_FRAMES_IN_FLIGHT));
        Ok(())
    }
}

impl FrameRecord {
    fn finish(
        self,
        gpu: &Gpu,
        readback: &FrameReadback,
        selector: &mut Selector,
    ) -> Result<FrameStats> {
        let Self { request, coarseness, .. } = self;
        let result = match &readback.lod {
            Some(lod) => lod.read_result(gpu)?,
            None => self.cpu_result.expect("a mesh is selected on the device or on the CPU"),
        };
        let mut lod = selector.stats(&request, &result);
        let lacks_texels = coarseness.texel_px > 1.0 || coarseness.outline_px.is_some();
        let loading = lod.limited_by == Some(Limit::Loading)
            || coarseness.is_relighting
            || (lacks_texels && coarseness.lacking == Limit::Loading);
        if let Some(outline_px) = coarseness.outline_px.filter(|&px| px > lod.max_error_px) {
            lod.error_bound_px = lod.error_bound_px.map(|bound_px| bound_px.max(outline_px));
            lod.limited_by = lod.limited_by.max(Some(coarseness.lacking));
        }
        let geometry_bytes =
            if let LodBackend::Gpu(lod) = &selector.path { lod.bytes() } else { 0 };
        let cpu_times = self.cpu_times.into_iter();
        let mut stats = FrameStats {
            lod,
            texel_px: coarseness.texel_px,
            loading,
            read_error: self.read_error,
            parts: 1,
            differing_triangles: self.differing_triangles,
            gpu_bytes: geometry_bytes + self.texture_bytes,
            adapter: gpu.name(),
            passes_ms: readback.times.read_ms(gpu)?.into_iter().collect(),
            cpu_ms: cpu_times.map(|(name, time)| (name, time.as_secs_f64() * 1e3)).collect(),
        };
        if let Some((by_shaders, ms)) = selector.terrain().baked.filter(|(_, ms)| *ms > 0.0) {
            (if by_shaders { &mut stats.passes_ms } else { &mut stats.cpu_ms }).insert("bake", ms);
        }
        selector.note(request, result);
        Ok(stats)
    }
}
