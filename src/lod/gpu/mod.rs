//! The level of detail on the device.

pub(crate) mod buffers;
pub(crate) mod counters;
mod pages;
mod read;
pub(crate) mod shaders;

use std::sync::Arc;

use encase::ShaderType;
use glam::IVec2;

use self::buffers::LodBuffers;
use self::counters::Counters;
use self::pages::GpuPages;
use super::budget::LodRequest;
use super::feedback::PageFeedback;
use super::result::LodResult;
use super::{Matrix, Mesh};
use crate::Result;
use crate::geo::quadtree::Quadtree;
use crate::gpu::Gpu;
use crate::gpu::atlas::{PageStorage, Residency};
use crate::gpu::profiler::Profiler;
use crate::gpu::readback::Readback;
use crate::store::pages::Geometry;

/// The lists start with room for this many split nodes, and grow fourfold as views fill them.
const FIRST_CAPACITY: u32 = 1 << 15;

/// Chooses meshes with the compute shaders.
#[derive(Debug)]
pub struct GpuLod {
    pub gpu: Gpu,
    tree: Quadtree,
    pages: GpuPages,
    residency: Arc<Residency>,
    /// By view.
    pub lists: Vec<Lists>,
    /// The view of the last run.
    last: usize,
}

/// What one view's passes write.
#[derive(Debug, Default)]
pub struct Lists {
    pub capacity: u32,
    /// Created on first use, and again after the lists or the pages grow.
    pub buffers: Option<LodBuffers>,
}

/// The counters and the feedback of one view's passes, which the device may not have finished.
#[derive(Debug)]
pub struct LodReadback {
    tree: Quadtree,
    capacity: u32,
    residency: Arc<Residency>,
    readback: Readback,
}

impl LodReadback {
    pub fn is_ready(&self) -> bool {
        self.readback.is_ready()
    }

    /// Their submission must have finished.
    pub fn read_result(&self, gpu: &Gpu) -> Result<LodResult> {
        let words: Vec<u32> = self.readback.read_values(gpu)?;
        let (counters, feedback) = words.split_at(Counters::min_size().get() as usize / 4);
        Ok(LodResult::new(
            self.tree,
            Counters::from_words(counters).counts(),
            self.capacity,
            PageFeedback::from_words(feedback, &self.residency, self.tree),
            &self.residency,
        ))
    }
}

impl GpuLod {
    /// `lit` is whether its pages will have normals.
    pub fn new(gpu: &Gpu, tree: Quadtree, lit: bool) -> Self {
        Self {
            gpu: gpu.clone(),
            tree,
            pages: GpuPages::new(gpu, tree, lit),
            residency: Arc::default(),
            lists: Vec::new(),
            last: 0,
        }
    }

    pub fn lists(&mut self, view: usize) -> &mut Lists {
        self.lists.resize_with(self.lists.len().max(view + 1), Lists::default);
        &mut self.lists[view]
    }

    /// Makes the lists longer if the budget allows, and says whether it did.
    pub fn grow_lists(&mut self, request: &LodRequest) -> bool {
        let first_capacity = FIRST_CAPACITY + self.tree.pinned_count();
        let lists = self.lists(request.view);
        let capacity = (4 * lists.capacity).max(first_capacity).min(request.node_budget());
        let grows = capacity > lists.capacity;
        if grows {
            *lists = Lists { capacity, buffers: None };
        }
        grows
    }

    /// Records select, constrain and emit. Their uniforms go ahead of the next submission, so a view
    /// is recorded once for each.
    pub fn encode(
        &mut self,
        request: &LodRequest,
        encoder: &mut wgpu::CommandEncoder,
        profiler: &mut Profiler,
    ) -> &LodBuffers {
        if self.lists(request.view).capacity == 0 {
            self.grow_lists(request);
        }
        let (gpu, Lists { capacity, buffers }) = (&self.gpu, &mut self.lists[request.view]);
        buffers.take_if(|buffers| buffers.is_spent());
        let buffers = buffers.get_or_insert_with(|| LodBuffers::new(gpu, &self.pages, *capacity));
        let view = request.uniform(request.node_budget().min(*capacity));
        buffers.encode(gpu, self.tree, request.key(), view, encoder, profiler);
        buffers
    }

    /// Records the read-back of what [`Self::encode`] recorded for `request`.
    pub fn record_readback(
        &self,
        request: &LodRequest,
        encoder: &mut wgpu::CommandEncoder,
    ) -> LodReadback {
        let buffers = self.get_buffers(request.view);
        let sources = [&buffers.counters, &buffers.feedback].map(|buffer| (buffer, buffer.size()));
        LodReadback {
            tree: self.tree,
            capacity: request.node_budget().min(buffers.capacity),
            residency: Arc::clone(&self.residency),
            readback: Readback::record_buffers(&self.gpu, encoder, &sources),
        }
    }

    /// Selects without drawing, growing the lists as far as the budget allows until the view fits.
    pub fn run(&mut self, request: &LodRequest) -> Result<LodResult> {
        self.last = request.view;
        let mut untimed = Profiler::new(&self.gpu.clone().without_timestamps());
        loop {
            let mut encoder = self.gpu.encoder();
            self.encode(request, &mut encoder, &mut untimed);
            let readback = self.record_readback(request, &mut encoder);
            self.gpu.wait_for(self.gpu.submit(None, Some(encoder)))?;
            let result = readback.read_result(&self.gpu)?;
            if !(result.overflowed() && self.grow_lists(request)) {
                return Ok(result);
            }
        }
    }

    fn get_buffers(&self, view: usize) -> &LodBuffers {
        self.lists[view].buffers.as_ref().expect("the view has been encoded")
    }

    /// The mesh that the last run chose.
    pub fn mesh(&self) -> Result<Mesh> {
        self.get_buffers(self.last).read_mesh(&self.gpu)
    }

    /// The matrix of the last run.
    pub fn matrix(&self, result: &LodResult) -> Result<Matrix> {
        let (tree, finest) = (self.tree, result.finest_level);
        let split = self.get_buffers(self.last).read_split(&self.gpu, &self.residency, finest)?;
        let pinned = (0..finest).flat_map(|level| tree.pinned_nodes(level));
        Ok(Matrix { tree, split: split.into_iter().chain(pinned).collect() })
    }

    /// The centres of the nodes that select itself split in the last run.
    pub fn selected(&self, result: &LodResult) -> Result<Vec<IVec2>> {
        self.get_buffers(self.last).read_selected(&self.gpu, result)
    }

    pub fn bytes(&self) -> u64 {
        let shared = self.pages.resources().bytes();
        let views = self.lists.iter().flat_map(|lists| &lists.buffers);
        shared + views.map(|buffers| buffers.resources.bytes() - shared).sum::<u64>()
    }
}

impl PageStorage<Geometry> for GpuLod {
    fn grow(&mut self, slots: u32) {
        self.lists.iter_mut().for_each(|lists| lists.buffers = None);
        self.pages.grow(&self.gpu, slots);
    }

    fn put(&mut self, slot: u32, page: Geometry) {
        self.pages.put(&self.gpu, slot, &page);
    }

    fn publish(&mut self, residency: &Arc<Residency>) {
        self.pages.table.write(&self.gpu, residency);
        self.residency = Arc::clone(residency);
    }
}
