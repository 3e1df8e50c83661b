//! GPU timestamps round each pass.
//!
//! A pass is timed from the end of the one before, so the barriers between passes are counted and
//! the times add up to the whole.

use super::Gpu;
use super::readback::Readback;
use crate::Result;

const MAX_STAMPS: u32 = 16;
/// What comes before the clock starts.
const LEAD_IN: &str = "lead-in";
/// Mesa 22's lavapipe takes a timestamp only when the next is written, so one that nothing else would
/// follow until a pass later is followed by this. Its own time is not used.
const NUDGE: &str = "nudge";
const UPLOADS: &str = "uploads";

/// Times the passes of one submission. On a device without timestamps it reports none.
#[derive(Debug)]
pub struct Profiler {
    queries: Option<(wgpu::QuerySet, wgpu::Buffer)>,
    /// What each timestamp marks the end of.
    names: Vec<&'static str>,
    lead_in: Option<wgpu::CommandEncoder>,
    is_software: bool,
}

impl Profiler {
    pub fn new(gpu: &Gpu) -> Self {
        let queries = gpu.has_timestamps().then(|| {
            let count = MAX_STAMPS;
            let descriptor =
                wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
            let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
            (
                gpu.device.create_query_set(&descriptor),
                gpu.buffer("timestamps", 8 * u64::from(count), usage),
            )
        });
        Self { queries, names: Vec::new(), lead_in: None, is_software: gpu.is_software() }
    }

    /// An encoder for passes that are to be timed, with the uploads before them.
    pub fn begin(&mut self, gpu: &Gpu) -> wgpu::CommandEncoder {
        self.names.clear();
        self.lead_in = None;
        if self.queries.is_some() && gpu.has_page_uploads() {
            let mut lead_in = gpu.encoder();
            self.compute_pass(&mut lead_in, LEAD_IN);
            self.lead_in = Some(lead_in);
        }
        let mut encoder = gpu.encoder();
        self.start_clock(&mut encoder);
        encoder
    }

    /// Makes ready to time passes in the caller's encoder.
    pub fn begin_in(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.names.clear();
        self.start_clock(encoder);
    }

    /// Mesa 22's lavapipe takes a starting timestamp only after the pass's first dispatch.
    fn start_clock(&mut self, encoder: &mut wgpu::CommandEncoder) {
        if self.queries.is_some() && self.is_software {
            let name = if self.lead_in.is_some() { UPLOADS } else { LEAD_IN };
            self.compute_pass(encoder, name);
        }
    }

    /// The query set, and the indices for the start and the end of a new pass. Only the first needs
    /// its start, which ends whatever came before.
    fn next(
        &mut self,
        name: &'static str,
        nudges: bool,
    ) -> Option<(&wgpu::QuerySet, Option<u32>, Option<u32>)> {
        let (set, _) = self.queries.as_ref()?;
        let before = match self.names[..] {
            _ if [LEAD_IN, UPLOADS].contains(&name) => None,
            [] => Some(LEAD_IN),
            [LEAD_IN] if self.lead_in.is_some() => Some(UPLOADS),
            [.., LEAD_IN | UPLOADS] => None,
            _ => nudges.then_some(NUDGE),
        };
        let mut stamp = |name| {
            self.names.push(name);
            self.names.len() as u32 - 1
        };
        Some((set, before.map(&mut stamp), Some(stamp(name))))
    }

    pub fn compute_pass<'e>(
        &mut self,
        encoder: &'e mut wgpu::CommandEncoder,
        name: &'static str,
    ) -> wgpu::ComputePass<'e> {
        let timestamp_writes = self.next(name, self.is_software).map(|(query_set, start, end)| {
            wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: start,
                end_of_pass_write_index: end,
            }
        });
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some(name),
            timestamp_writes,
        })
    }

    pub fn render_writes(
        &mut self,
        name: &'static str,
    ) -> Option<wgpu::RenderPassTimestampWrites<'_>> {
        self.next(name, false).map(|(query_set, start, end)| wgpu::RenderPassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: start,
            end_of_pass_write_index: end,
        })
    }

    /// Ends the timed passes of the caller's `encoder`.
    pub fn end(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) -> PassTimes {
        let names = std::mem::take(&mut self.names);
        let ticks = self.queries.as_ref().filter(|_| !names.is_empty()).map(|(set, ticks)| {
            encoder.resolve_query_set(set, 0..names.len() as u32, ticks, 0);
            Readback::record_buffers(gpu, encoder, &[(ticks, 8 * names.len() as u64)])
        });
        PassTimes { names, ticks, submission: None }
    }

    /// Ends the timed passes of the `encoder` from [`Self::begin`], and submits it without waiting.
    pub fn submit(&mut self, gpu: &Gpu, mut encoder: wgpu::CommandEncoder) -> PassTimes {
        let times = self.end(gpu, &mut encoder);
        PassTimes { submission: Some(gpu.submit(self.lead_in.take(), Some(encoder))), ..times }
    }
}

/// The timestamps of passes that the device may not have finished.
#[derive(Debug)]
pub struct PassTimes {
    names: Vec<&'static str>,
    ticks: Option<Readback>,
    /// There is none if the encoder is the caller's.
    submission: Option<wgpu::SubmissionIndex>,
}

impl PassTimes {
    pub fn is_ready(&self) -> bool {
        self.ticks.as_ref().is_none_or(Readback::is_ready)
    }

    /// Waits for the passes, if the profiler submitted them.
    pub fn wait(&self, gpu: &Gpu) -> Result<()> {
        self.submission.clone().map_or(Ok(()), |submission| gpu.wait_for(submission))
    }

    /// The milliseconds of each pass. They must have finished.
    pub fn read_ms(&self, gpu: &Gpu) -> Result<Vec<(&'static str, f64)>> {
        let Some(ticks) = &self.ticks else { return Ok(Vec::new()) };
        let stamps = self.names.iter().copied().zip(ticks.read_values::<u64>(gpu)?);
        let (names, ticks): (Vec<_>, Vec<_>) = stamps.filter(|(name, _)| *name != NUDGE).unzip();
        let tick_ms = f64::from(gpu.queue.get_timestamp_period()) / 1e6;
        let times_ms = spans(&ticks).map(|span| span as f64 * tick_ms);
        let idle = (names.get(1).filter(|name| self.submission.is_some() && **name != UPLOADS))
            .map(|_| (UPLOADS, 0.0));
        Ok(names.into_iter().skip(1).zip(times_ms).chain(idle).collect())
    }
}

/// The ticks from each stamp to the next. A driver may skip an empty pass and leave its stamp at zero.
fn spans(ticks: &[u64]) -> impl Iterator<Item = u64> {
    let span = |&[start, end]: &[u64; 2]| if start == 0 { 0 } else { end.saturating_sub(start) };
    ticks.array_windows().map(span)
}

#[cfg(test)]
mod tests {
    #[test]
    fn spans_add_up_to_the_whole_and_leave_out_a_missing_stamp() {
        assert!(super::spans(&[10, 15, 20, 30]).eq([5, 5, 10]));
        assert!(super::spans(&[0, 17, 20, 30]).eq([0, 3, 10]));
    }
}
