//! Frames in Chrome's trace format, which Perfetto opens.
//!
//! The device's clock is not tied to the CPU's. Its passes have their measured lengths, and are laid
//! end to end so that the last ends with the wait for it.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::Frame;
use super::stages::{Clock, ON_WORKERS, stages};

const FRAMES: u32 = 1;
const CPU_STAGES: u32 = 2;
const GPU: u32 = 3;

fn slice(name: &str, track: u32, start_ms: f64, ms: f64) -> Value {
    // Slices on a track must nest exactly, which whole nanoseconds keep through rounding.
    let [start_ns, end_ns] = [start_ms, start_ms + ms].map(|ms| (ms * 1e6).round());
    let (ts, dur) = (start_ns / 1e3, (end_ns - start_ns) / 1e3);
    json!({"name": name, "ph": "X", "pid": 1, "tid": track, "ts": ts, "dur": dur})
}

fn events_of(frame: &Frame) -> Vec<Value> {
    let &Frame { ref stats, start_ms, submit_ms, whole_ms } = frame;
    let counter = |name: &str, value: f64| json!({"name": name, "ph": "C", "pid": 1, "ts": start_ms * 1e3, "args": {"value": value}});
    let mut events = vec![
        slice("frame", FRAMES, start_ms, whole_ms),
        slice("submit", FRAMES, start_ms, submit_ms),
        slice("wait", FRAMES, start_ms + submit_ms, whole_ms - submit_ms),
        counter("triangles", stats.lod.triangles.into()),
        counter("GPU bytes", stats.gpu_bytes as f64),
    ];
    events.extend(ON_WORKERS.map(|name| {
        counter(&format!("{name}, ms of CPU workers"), stats.cpu_ms.get(name).map_or(0.0, |ms| *ms))
    }));
    for (clock, track) in [(Clock::Cpu, CPU_STAGES), (Clock::Gpu, GPU)] {
        let own = stages([stats]).into_iter().filter(|stage| stage.clock == clock);
        let spare_ms = whole_ms - own.clone().map(|stage| stage.ms_in(stats)).sum::<f64>();
        let mut at_ms = start_ms + if clock == Clock::Gpu { spare_ms.max(0.0) } else { 0.0 };
        for stage in own {
            events.push(slice(stage.name, track, at_ms, stage.ms_in(stats)));
            at_ms += stage.ms_in(stats);
        }
    }
    events
}

pub fn write(mut out: impl Write, frames: &[Frame]) -> io::Result<()> {
    let name = |(track, name): (u32, &str)| json!({"name": "thread_name", "ph": "M", "pid": 1, "tid": track, "args": {"name": name}});
    let names = [(FRAMES, "Frames"), (CPU_STAGES, "CPU stages"), (GPU, "GPU passes")].map(name);
    let mut separator = "{\"traceEvents\": [";
    for event in names.into_iter().chain(frames.iter().flat_map(events_of)) {
        write!(out, "{}\n{event}", std::mem::replace(&mut separator, ","))?;
    }
    writeln!(out, "\n]}}")
}
