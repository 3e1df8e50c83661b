//! What a selection counted, and what that says of it.

use serde::Serialize;

use super::feedback::PageFeedback;
use crate::geo::quadtree::{MAX_LEVELS, Quadtree};
use crate::gpu::atlas::Residency;

/// Why a mesh is coarser than was asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Limit {
    /// The bound is finer than a rasteriser can place a vertex: 1/256 px, or more under a field of
    /// view of a few degrees. Or the terrain is a `.tfan` whose height step is over the limit.
    Precision,
    /// The mesh may need more than [`LodSettings::max_triangles`](crate::LodSettings::max_triangles).
    Budget,
    /// The view needs more than the [`GpuMemory`](crate::GpuMemory) holds.
    Memory,
    /// Tiles are still on their way, or fading in.
    Loading,
    /// Tiles cannot be read. [`FrameStats::read_error`](crate::FrameStats::read_error) has the cause,
    /// and later frames retry them.
    Unreadable,
}

/// What a selection took, and what it achieved.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct LodStats {
    /// Triangles drawn.
    pub triangles: u32,
    /// Fans drawn.
    pub fans: u32,
    /// Nodes that select reached: the root, and the children of those that it split.
    pub nodes_visited: u32,
    /// Nodes that the constraint split.
    pub nodes_forced: u32,
    /// Rounds of the constraint that raised a node. There is one round for each level.
    pub constraint_iterations: u32,
    /// Compute dispatches that the shaders take for it, each of which waits for the one before.
    pub dispatches: u32,
    /// The setting that the criterion was run with: the one asked for, unless that is impossible.
    pub max_error_px: f64,
    /// The tolerated error of brightness, in 8-bit levels. A budget loosens it before the bound.
    pub max_shading_error: f64,
    /// The bound that the mesh is proven to keep. The paper's criteria have none.
    pub error_bound_px: Option<f64>,
    /// Why the mesh is coarser than was asked, if it is.
    pub limited_by: Option<Limit>,
    /// Whether levels were dropped to fit the budget.
    pub overflowed: bool,
}

/// What the passes of one frame counted.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Counts {
    /// Nodes split at each level by select, and by constrain.
    pub selected: [u32; MAX_LEVELS],
    pub forced: [u32; MAX_LEVELS],
    /// The largest excess over the bound among each level's selected nodes, as a logarithm.
    pub worst: [i32; MAX_LEVELS],
    /// A bit for each level at which the constraint raised a centre.
    pub raised_levels: u32,
    pub fans: u32,
    pub triangles: u32,
}

impl Counts {
    pub fn split_nodes(&self) -> u32 {
        self.selected.iter().chain(&self.forced).sum()
    }

    /// The finest level that fits in `capacity` with all those above it, and with the pinned nodes
    /// below it.
    pub fn finest_level(&self, tree: Quadtree, capacity: u32) -> u32 {
        let (mut total, mut finest) = (self.split_nodes(), 0);
        while total > capacity {
            total -= self.selected[finest] + self.forced[finest];
            total += tree.pinned_count_at(finest as u32);
            finest += 1;
        }
        finest as u32
    }
}

/// What the passes of one frame found.
#[derive(Debug, Clone)]
pub struct LodResult {
    pub counts: Counts,
    /// The most split nodes that the frame had room for.
    pub capacity: u32,
    /// See [`Counts::finest_level`]. Finer levels were dropped.
    pub finest_level: u32,
    pub feedback: PageFeedback,
    /// See [`PageFeedback::shortfall`].
    pub shortfall: Option<i32>,
}

impl LodResult {
    pub fn new(
        tree: Quadtree,
        counts: Counts,
        capacity: u32,
        feedback: PageFeedback,
        residency: &Residency,
    ) -> Self {
        let finest_level = counts.finest_level(tree, capacity);
        Self { counts, capacity, finest_level, shortfall: feedback.shortfall(residency), feedback }
    }

    pub fn overflowed(&self) -> bool {
        self.finest_level > 0
    }
}
