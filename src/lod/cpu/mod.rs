//! The CPU reference: plain twins of the shaders, with no device.

mod bounds;
mod constrain;
mod criterion;
pub(crate) mod decision;
mod emit;
mod facing;
mod forced;
mod illumination;
mod morph;
mod pages;
mod select;
mod step;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::IVec2;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::pages::Pages;
use super::budget::LodRequest;
use super::feedback::PageFeedback;
use super::result::{Counts, LodResult};
use super::settings::PipelineKey;
use super::view::View;
use super::{Matrix, Mesh, MeshVertex, Step};
use crate::geo::quadtree::Quadtree;
use crate::gpu::atlas::{PageStorage, Residency};
use crate::store::pages::Geometry;

/// The weights of the vertices that exist.
#[derive(Debug, Default)]
struct Weights(FxHashMap<IVec2, u32>);

impl Weights {
    fn get(&self, vertex: IVec2) -> u32 {
        self.0.get(&vertex).copied().unwrap_or(0)
    }

    /// Raises a vertex to at least `weight`, and returns the weight that it had.
    fn raise(&mut self, vertex: IVec2, weight: u32) -> u32 {
        let entry = self.0.entry(vertex).or_default();
        std::mem::replace(entry, weight.max(*entry))
    }
}

/// What the passes of one frame build up.
#[derive(Debug, Default)]
struct Frame {
    weights: Weights,
    /// For each level, the centres of its split nodes.
    split: Vec<Vec<IVec2>>,
    /// For each level, the midpoints that select asks for, with their weights.
    requested: Vec<Vec<(IVec2, u32)>>,
    /// Solid and holed triangles.
    triangles: [Vec<[[i32; 2]; 3]>; 2],
    counts: Counts,
    feedback: Vec<u32>,
    /// What it was selected for.
    seen: Option<(View, PipelineKey)>,
}

/// Chooses the same meshes as the shaders, bit for bit.
#[derive(Debug)]
pub struct CpuLod {
    pages: Pages,
    frame: Frame,
    /// The wall-clock time of each stage of the last selection.
    pub times: Vec<(&'static str, Duration)>,
}

impl CpuLod {
    pub fn new(tree: Quadtree) -> Self {
        let pages = Pages { tree, residency: Arc::default(), slots: Vec::new() };
        Self { pages, frame: Frame::default(), times: Vec::new() }
    }

    fn timed<T>(&mut self, name: &'static str, stage: impl FnOnce(&mut Self) -> T) -> T {
        let start = Instant::now();
        let result = stage(self);
        self.times.push((name, start.elapsed()));
        result
    }

    /// Selects, constrains and emits.
    pub fn run(&mut self, request: &LodRequest) -> LodResult {
        let (view, key) = (&request.uniform(request.node_budget()), request.key());
        self.times.clear();
        self.timed("select", |lod| lod.frame = select::select(&lod.pages, view, key));
        self.timed("constrain", |lod| constrain::constrain(&lod.pages.tree, &mut lod.frame));
        self.timed("emit", |lod| emit::emit(&lod.pages, view, key, &mut lod.frame));
        self.frame.seen = Some((*view, key));
        let feedback =
            PageFeedback::from_words(&self.frame.feedback, &self.pages.residency, self.pages.tree);
        LodResult::new(
            self.pages.tree,
            self.frame.counts,
            view.capacity,
            feedback,
            &self.pages.residency,
        )
    }

    /// The matrix of the last run.
    pub fn matrix(&self) -> Matrix {
        Matrix {
            tree: self.pages.tree,
            split: self.frame.split.iter().flatten().copied().collect(),
        }
    }

    /// The test that left each triangle of the last run's mesh as it is.
    pub fn steps(&self, request: &LodRequest, mesh: &Mesh) -> Vec<Step> {
        let (view, key) = (&request.uniform(request.node_budget()), request.key());
        let step = |corners: &[u32; 3]| {
            step::step_of(&self.pages, view, key, corners.map(|i| mesh.vertices[i as usize].at))
        };
        mesh.solid.par_iter().chain(&mesh.holed).map(step).collect()
    }

    /// Morphs the triangles of the last run.
    pub fn mesh(&mut self) -> Mesh {
        self.timed("morph", |lod| {
            let (view, key) = lod.frame.seen.as_ref().expect("a run has made the frame");
            let [solid, holed] = &lod.frame.triangles;
            let place = |&at: &[i32; 2]| -> MeshVertex {
                morph::morph(&lod.pages, &lod.frame.weights, view, *key, at.into())
            };
            let Ok(mesh) = Mesh::assemble::<_, Infallible>([solid, holed], |vertices| {
                Ok(vertices.par_iter().map(place).collect())
            });
            mesh
        })
    }
}

impl PageStorage<Geometry> for CpuLod {
    fn grow(&mut self, slots: u32) {
        self.pages.slots.resize(slots as usize, None);
    }

    fn put(&mut self, slot: u32, page: Geometry) {
        self.pages.slots[slot as usize] = Some(page);
    }

    fn publish(&mut self, residency: &Arc<Residency>) {
        self.pages.residency = Arc::clone(residency);
    }
}
