//! The times of a frame's stages, and their spread over many frames.

use serde::Serialize;
use terrafan::FrameStats;

/// The stages in the order in which they run. Any other follows them.
const ORDER: [&str; 7] = ["uploads", "select", "constrain", "emit", "morph", "draw", "resolve"];
pub const ON_WORKERS: [&str; 2] = ["horizons", "shadows"];
/// It runs once, before any frame, though every frame's statistics repeat it.
const BAKE: &str = "bake";

/// What a stage was timed by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clock {
    /// Timestamps on the device.
    Gpu,
    /// The wall clock, round work on the CPU.
    Cpu,
    /// The same, summed over threads that the frame does not wait for.
    Workers,
}

impl Clock {
    pub fn label(self) -> &'static str {
        match self {
            Self::Gpu => "GPU",
            Self::Cpu => "CPU",
            Self::Workers => "CPU workers",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stage {
    pub name: &'static str,
    pub clock: Clock,
}

impl Stage {
    fn rank(&self) -> impl Ord + use<> {
        let place = ORDER.iter().position(|name| *name == self.name);
        (self.clock, place.unwrap_or(ORDER.len()), self.name)
    }

    /// Its milliseconds in a frame. One that did not run took none.
    pub fn ms_in(self, frame: &FrameStats) -> f64 {
        let times = if self.clock == Clock::Gpu { &frame.passes_ms } else { &frame.cpu_ms };
        times.get(self.name).copied().unwrap_or(0.0)
    }
}

fn stages_with_bake(frame: &FrameStats) -> impl Iterator<Item = Stage> {
    let on_cpu = |&name| Stage {
        name,
        clock: if ON_WORKERS.contains(&name) { Clock::Workers } else { Clock::Cpu },
    };
    let on_gpu = frame.passes_ms.keys().map(|name| Stage { name, clock: Clock::Gpu });
    on_gpu.chain(frame.cpu_ms.keys().map(on_cpu))
}

/// The stages that ran in any of the frames, in order.
pub fn stages<'a>(frames: impl IntoIterator<Item = &'a FrameStats>) -> Vec<Stage> {
    let mut found = Vec::new();
    for stage in frames.into_iter().flat_map(stages_with_bake) {
        if stage.name != BAKE && !found.contains(&stage) {
            found.push(stage);
        }
    }
    found.sort_by_key(Stage::rank);
    found
}

/// The clock and the milliseconds of the bake, if the terrain was baked into memory.
pub fn bake(frame: &FrameStats) -> Option<(Clock, f64)> {
    let stage = stages_with_bake(frame).find(|stage| stage.name == BAKE)?;
    Some((stage.clock, stage.ms_in(frame)))
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Spread {
    pub median: f64,
    pub p99: f64,
    pub mean: f64,
}

impl Spread {
    /// Percentiles are by nearest rank. No values give zeros.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        let percentile = |percent: usize| {
            let rank = (percent * values.len()).div_ceil(100);
            values.get(rank.saturating_sub(1)).copied().unwrap_or(0.0)
        };
        let mean = values.iter().sum::<f64>() / values.len().max(1) as f64;
        Self { median: percentile(50), p99: percentile(99), mean }
    }
}

#[cfg(test)]
mod tests {
    use super::Spread;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let spread = Spread::of((1..=200).rev().map(f64::from));
        assert_eq!(spread, Spread { median: 100.0, p99: 198.0, mean: 100.5 });
        assert_eq!(Spread::of([7.0]), Spread { median: 7.0, p99: 7.0, mean: 7.0 });
    }
}
