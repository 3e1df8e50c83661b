//! The commands that draw one view.

use std::ops::Range;

use super::FrameStats;
use super::pipeline::DRAW;
use crate::Gpu;
use crate::gpu::shader::compile;
use crate::lod::gpu::counters::Counters;

/// Where the counts of a draw come from.
#[derive(Debug, Clone)]
pub enum Counts {
    /// The frame's counters.
    Emitted(wgpu::Buffer),
    /// The corners of the solid triangles, and those of the holed ones.
    Given([Range<u32>; 2]),
}

/// One view of a [`Layer`](crate::Layer), ready to be drawn. It holds until the layer is next
/// prepared or loaded.
#[derive(Debug, Clone)]
pub struct Drawing {
    /// For the solid fans, and for those over holes if there can be any.
    pub(super) pipelines: Vec<wgpu::RenderPipeline>,
    pub(super) sky: Option<wgpu::RenderPipeline>,
    pub(super) groups: Vec<wgpu::BindGroup>,
    pub(super) vertices: Vec<wgpu::Buffer>,
    pub(super) indices: Option<wgpu::Buffer>,
    pub(super) counts: Counts,
    pub(super) stats: Option<FrameStats>,
}

impl Drawing {
    /// Draws the land, in a pass that matches the view's [`Target`](crate::Target) and whose viewport
    /// has its camera's size. It is opaque, and tests and writes depth.
    ///
    /// It sets the pipeline, the index buffer, bind group 0, and those of a material. A debug view may
    /// set vertex buffers too.
    pub fn draw(&self, pass: &mut wgpu::RenderPass) {
        for (index, group) in (0..).zip(&self.groups) {
            pass.set_bind_group(index, group, &[]);
        }
        for (slot, buffer) in (0..).zip(&self.vertices) {
            pass.set_vertex_buffer(slot, buffer.slice(..));
        }
        if let Some(indices) = &self.indices {
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        }
        for (i, pipeline) in self.pipelines.iter().enumerate() {
            pass.set_pipeline(pipeline);
            match (&self.counts, self.indices.is_some()) {
                (Counts::Emitted(counters), true) => {
                    pass.draw_indexed_indirect(counters, Counters::DRAW_OFFSETS[i]);
                }
                // The arguments of an indexed draw start as those of a plain one do.
                (Counts::Emitted(counters), false) => {
                    pass.draw_indirect(counters, Counters::DRAW_OFFSETS[i]);
                }
                (Counts::Given(ranges), _) if ranges[i].is_empty() => (),
                (Counts::Given(ranges), true) => pass.draw_indexed(ranges[i].clone(), 0, 0..1),
                (Counts::Given(ranges), false) => pass.draw(ranges[i].clone(), 0..1),
            }
        }
    }

    /// Draws the sky of the natural look wherever the depth is still [`Depth::far`](crate::Depth::far).
    /// That is quickest after all that is opaque. The plain look has none.
    pub fn draw_sky(&self, pass: &mut wgpu::RenderPass) {
        if let Some(sky) = &self.sky {
            pass.set_pipeline(sky);
            pass.set_bind_group(0, &self.groups[0], &[]);
            pass.draw(0..3, 0..1);
        }
    }

    /// For the benchmarks, which draw other geometry in the same shading: the draw's WGSL with a
    /// vertex stage added, and its bind group 0.
    #[doc(hidden)]
    pub fn shading(
        &self,
        gpu: &Gpu,
        vertex_stage: &'static str,
    ) -> (wgpu::ShaderModule, wgpu::BindGroupLayout, wgpu::BindGroup) {
        let module = compile(gpu, "baseline", DRAW.source() + vertex_stage);
        (module, self.pipelines[0].get_bind_group_layout(0), self.groups[0].clone())
    }

    /// The statistics of the newest frame of this view that the device has finished, with the bound
    /// that it had. They are a frame or two old, and have no time for the draw, whose pass is the
    /// caller's.
    pub fn stats(&self) -> Option<&FrameStats> {
        self.stats.as_ref()
    }
}
