//! The summary of a profile, as a table or as JSON.

use serde_json::{Map, Value, json};
use terrafan::glam::UVec2;

use super::Frame;
use super::stages::{Clock, Spread, Stage, bake, stages};

pub struct Report<'a> {
    frames: &'a [Frame],
    size: UVec2,
    has_timestamps: bool,
    stages: Vec<(Stage, Spread)>,
}

impl<'a> Report<'a> {
    /// There must be a frame.
    pub fn new(frames: &'a [Frame], size: UVec2, has_timestamps: bool) -> Self {
        let mut report = Self { frames, size, has_timestamps, stages: Vec::new() };
        let spread = |stage: Stage| (stage, report.spread(|frame| stage.ms_in(&frame.stats)));
        let mut found =
            Vec::from_iter(stages(frames.iter().map(|f| &f.stats)).into_iter().map(spread));
        let on_cpu = |name| Stage { name, clock: Clock::Cpu };
        found.push((on_cpu("submit"), report.spread(|frame| frame.submit_ms)));
        found.push((on_cpu("wait"), report.spread(|frame| frame.whole_ms - frame.submit_ms)));
        report.stages = found;
        report
    }

    fn spread(&self, of: impl Fn(&Frame) -> f64) -> Spread {
        Spread::of(self.frames.iter().map(of))
    }

    fn all_passes(&self) -> Spread {
        let passes = self.stages.iter().filter(|(stage, _)| stage.clock == Clock::Gpu);
        self.spread(|frame| passes.clone().map(|(stage, _)| stage.ms_in(&frame.stats)).sum())
    }

    fn triangles(&self) -> Spread {
        self.spread(|frame| frame.stats.lod.triangles.into())
    }

    fn most_gpu_bytes(&self) -> u64 {
        self.frames.iter().map(|frame| frame.stats.gpu_bytes).max().unwrap_or(0)
    }

    fn loading_frames(&self) -> usize {
        self.frames.iter().filter(|frame| frame.stats.loading).count()
    }

    pub fn json(&self) -> String {
        let stats = &self.frames[0].stats;
        let by_name = |on_gpu: bool, value: fn(Spread) -> Value| -> Map<String, Value> {
            let stages = self.stages.iter().filter(|pair| (pair.0.clock == Clock::Gpu) == on_gpu);
            stages.map(|(stage, spread)| (stage.name.into(), value(*spread))).collect()
        };
        let bounds = self.frames.iter().map(|frame| frame.stats.lod.error_bound_px);
        let report = json!({
            "adapter": stats.adapter,
            "size": self.size,
            "frames": self.frames.len(),
            "loading_frames": self.loading_frames(),
            "timestamps": self.has_timestamps,
            "frame_ms": self.spread(|frame| frame.whole_ms),
            "passes_ms": by_name(true, |spread| json!(spread.median)),
            "passes_spread_ms": by_name(true, |spread| json!(spread)),
            "all_passes_ms": self.has_timestamps.then(|| self.all_passes()),
            "cpu_ms": by_name(false, |spread| json!(spread.median)),
            "cpu_spread_ms": by_name(false, |spread| json!(spread)),
            "bake": bake(stats).map(|(clock, ms)| json!({"ms": ms, "clock": clock.label()})),
            "triangles": self.triangles(),
            "error_bound_px": bounds.reduce(|a, b| Some(a?.max(b?))).flatten(),
            "gpu_bytes": self.most_gpu_bytes(),
        });
        format!("{report:#}")
    }

    pub fn table(&self) -> String {
        let stats = &self.frames[0].stats;
        let row = |name: &str, clock: &str, Spread { median, p99, mean }| {
            format!("{name:<12}{clock:<12}{median:>10.3}{p99:>10.3}{mean:>10.3}")
        };
        let mut lines = vec![
            format!(
                "{} frames of {}x{} on {}: {} triangles (median), {:.0} MiB",
                self.frames.len(),
                self.size.x,
                self.size.y,
                stats.adapter,
                self.triangles().median,
                self.most_gpu_bytes() as f64 / f64::from(1 << 20)
            ),
            String::new(),
            format!("{:<12}{:<12}{:>10}{:>10}{:>10}", "ms", "clock", "median", "p99", "mean"),
        ];
        let rows = |on_gpu: bool| {
            let stages = self.stages.iter().filter(move |s| (s.0.clock == Clock::Gpu) == on_gpu);
            stages.map(|(stage, spread)| row(stage.name, stage.clock.label(), *spread))
        };
        lines.extend(rows(true));
        lines.extend(self.has_timestamps.then(|| row("all passes", "GPU", self.all_passes())));
        lines.extend(rows(false));
        lines.push(row("frame", "wall", self.spread(|frame| frame.whole_ms)));
        if let Some((clock, ms)) = bake(stats) {
            lines.push(format!("\nThe bake took {ms:.1} ms, once, on the {}.", clock.label()));
        }
        if self.loading_frames() > 0 {
            lines.push(format!("Tiles were still loading in {} frames.", self.loading_frames()));
        }
        lines.join("\n")
    }
}
