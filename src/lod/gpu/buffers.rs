//! The buffers of one view, and the select, constrain and emit passes that fill them.

use std::ops::RangeInclusive;
use std::panic::resume_unwind;

use encase::ShaderType;
use glam::UVec2;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::counters::Counters;
use super::pages::GpuPages;
use super::shaders::{self, WEIGHT_BITS};
use crate::geo::page::{PAGE_NODES, SAMPLES_IN_PAGE};
use crate::geo::quadtree::Quadtree;
use crate::gpu::Gpu;
use crate::gpu::atlas::Atlas;
use crate::gpu::binding::{Binding, Resources};
use crate::gpu::profiler::Profiler;
use crate::gpu::shader::GROUP_SIZE;
use crate::lod::budget::max_triangle_count;
use crate::lod::feedback::FEEDBACK_WORDS;
use crate::lod::settings::PipelineKey;
use crate::lod::stages::{STAGE_LEVELS, stages};
use crate::lod::view::View;

/// A forced node is one of the eight neighbours of a selected node, or one of the pinned nodes, which
/// fit the capacity. So a list this many times as long as select's cannot overflow.
const FORCED_PER_SELECTED: u64 = 9;
/// A large GPU holds about this many workgroups at once.
const MAX_GROUPS: u32 = 4096;
pub const LAST_STAMP: u32 = u32::MAX >> WEIGHT_BITS;
/// Bytes of a page's weights. No buffer takes more for a page.
pub const WEIGHTS_PAGE_BYTES: u64 = 4 * SAMPLES_IN_PAGE as u64;
/// Bytes that the lists take for each split node: its entry, those that it may force, and its fan.
pub const NODE_BYTES: u64 = ENTRY_BYTES + 4 * FORCED_PER_SELECTED + 12 * 6;
/// Each level of a stage appends to a list of its own.
const ENTRY_BYTES: u64 = 16 * STAGE_LEVELS as u64;

/// The pipelines for one rule, bound to one frame's buffers.
#[derive(Debug)]
struct Passes {
    key: PipelineKey,
    pipelines: [(wgpu::ComputePipeline, wgpu::BindGroup); 3],
    /// For each of select's dispatches: the most parents that it can have, and its levels.
    stages: Vec<(u64, wgpu::BindGroup)>,
}

impl Passes {
    fn new(gpu: &Gpu, tree: Quadtree, key: PipelineKey, resources: &Resources) -> Self {
        use Binding::*;
        let mut constants = key.constants();
        constants.extend([("STITCH", f64::from(key.stitch as u32)), ("WRAPS", tree.wraps.into())]);
        let pass = |entry_point, own: &[Binding]| {
            let pipeline = shaders::FRAME.compute(gpu, entry_point, &constants);
            let used =
                [&[Grid, PageSlots, View, Counters, Weights, Selected, States], own].concat();
            let group = resources.group(gpu, &pipeline.get_bind_group_layout(0), &used);
            (pipeline, group)
        };
        // Drivers compile on the calling thread. The module comes first, so that they share it.
        shaders::FRAME.module(gpu);
        let pipelines = std::thread::scope(|scope| {
            let own: [(_, &[Binding]); 3] = [
                ("select_stage", &[Records, Feedback, Rises, Normals, Deviations]),
                ("constrain", &[Forced]),
                ("emit", &[Records, Forced, SlotPages, Indices]),
            ];
            let threads = own.map(|(entry_point, own)| scope.spawn(move || pass(entry_point, own)));
            threads.map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
        });
        let stage = |levels: RangeInclusive<u32>| {
            let parents = tree.nodes_at(levels.end() + 1).as_u64vec2().element_product();
            let layout = pipelines[0].0.get_bind_group_layout(1);
            (parents, gpu.argument(&layout, &UVec2::from(levels.into_inner())))
        };
        Self { key, stages: stages(tree).map(stage).collect(), pipelines }
    }
}

/// What a frame writes, with room for `capacity` split nodes.
#[derive(Debug)]
pub struct LodBuffers {
    pub capacity: u32,
    /// The stamp of the last frame.
    pub stamp: u32,
    view: wgpu::Buffer,
    pub counters: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub feedback: wgpu::Buffer,
    pub(super) selected: wgpu::Buffer,
    pub states: Atlas,
    /// These and the terrain's own.
    pub resources: Resources,
    passes: Option<Passes>,
}

impl LodBuffers {
    pub fn new(gpu: &Gpu, pages: &GpuPages, capacity: u32) -> Self {
        let storage = |label, size, usage| gpu.buffer(label, size, BufferUsages::STORAGE | usage);
        let none = BufferUsages::empty();
        let view = gpu.uniform::<View>("view");
        let usage = BufferUsages::INDIRECT | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let counters = storage("counters", Counters::min_size().get(), usage);
        let size = 12 * u64::from(max_triangle_count(capacity));
        let indices = storage("indices", size, BufferUsages::INDEX | BufferUsages::COPY_SRC);
        let size = 4 * u64::from(FEEDBACK_WORDS * pages.slots);
        let feedback = storage("feedback", size, BufferUsages::COPY_SRC | BufferUsages::COPY_DST);
        let usage = TextureUsages::STORAGE_BINDING;
        let states = Atlas::new(gpu, pages.slots, PAGE_NODES, TextureFormat::R32Uint, usage);

        let nodes = u64::from(capacity);
        let selected = storage("selected", ENTRY_BYTES * nodes, BufferUsages::COPY_SRC);
        let resources = (pages.resources())
            .with_buffer(Binding::View, &view)
            .with_buffer(Binding::Counters, &counters)
            .with_buffer(Binding::Indices, &indices)
            .with_buffer(Binding::Feedback, &feedback)
            .with_atlas(Binding::States, &states)
            .with_buffer(
                Binding::Weights,
                &storage("weights", WEIGHTS_PAGE_BYTES * u64::from(pages.slots), none),
            )
            .with_buffer(Binding::Selected, &selected)
            .with_buffer(
                Binding::Forced,
                &storage("forced", 4 * FORCED_PER_SELECTED * nodes, none),
            );
        Self {
            capacity,
            stamp: 0,
            view,
            counters,
            indices,
            feedback,
            selected,
            states,
            resources,
            passes: None,
        }
    }

    /// That of the last frame.
    pub fn key(&self) -> PipelineKey {
        self.passes.as_ref().expect("a frame has been recorded").key
    }

    /// Whether the stamps have run out, so that the next frame needs clean buffers.
    pub fn is_spent(&self) -> bool {
        self.stamp == LAST_STAMP
    }

    /// Records the three passes. Nothing here depends on how many nodes they will find.
    pub fn encode(
        &mut self,
        gpu: &Gpu,
        tree: Quadtree,
        key: PipelineKey,
        view: View,
        encoder: &mut wgpu::CommandEncoder,
        profiler: &mut Profiler,
    ) {
        self.passes.take_if(|passes| passes.key != key);
        let passes =
            self.passes.get_or_insert_with(|| Passes::new(gpu, tree, key, &self.resources));
        self.stamp += 1;
        gpu.write(&self.view, &View { stamp: self.stamp, ..view });
        gpu.write(&self.counters, &Counters::empty(3 * max_triangle_count(self.capacity)));

        encoder.clear_buffer(&self.feedback, 0, None);

        // Threads stride over their lists. A GPU wants many to hide its latency; a CPU pays for each.
        let max_groups = match gpu.is_software() {
            true => view.capacity.div_ceil(32 * GROUP_SIZE),
            false => view.capacity.div_ceil(GROUP_SIZE).min(MAX_GROUPS),
        };
        for (name, (pipeline, group)) in
            ["select", "constrain", "emit"].into_iter().zip(&passes.pipelines)
        {
            let mut pass = profiler.compute_pass(encoder, name);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, group, &[]);
            if name != "select" {
                pass.dispatch_workgroups(max_groups, 1, 1);
                continue;
            }
            for (parents, levels) in &passes.stages {
                pass.set_bind_group(1, levels, &[]);
                pass.dispatch_workgroups((*parents).min(max_groups.into()) as u32, 1, 1);
            }
        }
    }
}
