//! What a frame drew, and what it cost.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Error, Limit, LodStats, Result};

/// What a frame drew, and what it cost. Counts and times are summed over its parts.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FrameStats {
    /// The mesh and its bound.
    #[serde(flatten)]
    pub lod: LodStats,
    /// The largest size on screen of a shading texel that stands in for finer ones. It is 1 when
    /// the shading is as sharp as it gets.
    pub texel_px: f64,
    /// Whether tiles that the view needs are still on their way or fading in, so that later frames
    /// will be better.
    pub loading: bool,
    /// Why a tile that the view needs could not be read, until a retry succeeds. The frame is drawn
    /// from coarser tiles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_error: Option<String>,
    /// How many parts the picture was drawn in, to fit the memory.
    pub parts: u32,
    /// Device memory held, apart from the picture's own textures.
    pub gpu_bytes: u64,
    /// The adapter's name.
    pub adapter: String,
    /// Milliseconds of each pass on the device, by timestamps: `uploads`, `select`, `constrain`,
    /// `emit` and `draw`, `resolve` with antialiasing, and `bake` if the shaders baked the terrain
    /// into memory. Empty if the device has no timestamps.
    pub passes_ms: BTreeMap<&'static str, f64>,
    /// Wall-clock milliseconds of the stages that ran on the CPU instead. Two are the time of worker
    /// threads since the frame before, summed over them, which a moving picture does not wait for:
    /// `horizons` for the shadows and the sky of new pages, and `shadows` for those of a new sun.
    pub cpu_ms: BTreeMap<&'static str, f64>,
    /// Under [`DebugView::Differences`](crate::DebugView::Differences), how many triangles one path
    /// has and the other has not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differing_triangles: Option<u32>,
}

impl FrameStats {
    /// Whether a moving picture has come to rest: more frames from the same camera, with the same
    /// settings, would be no better. `before` is the frame before, if it had those too.
    pub fn is_settled(&self, before: Option<&Self>) -> bool {
        // Under a budget, the bound in force takes some frames to find its level.
        let is_free = self.lod.limited_by <= Some(Limit::Precision) && !self.lod.overflowed;
        !self.loading && (is_free || before.is_some_and(|before| before.lod == self.lod))
    }

    /// These statistics, for a caller to which an unreadable tile is a failure.
    ///
    /// # Errors
    /// If there is a [`Self::read_error`].
    pub fn require_tiles(self) -> Result<Self> {
        self.read_error.clone().map_or(Ok(self), |message| Err(Error::Terrain(message)))
    }

    /// The statistics of a picture with one more part.
    pub(super) fn with_part(mut self, part: Self) -> Self {
        let (a, b) = (self.lod, part.lod);
        self.lod = LodStats {
            triangles: a.triangles.saturating_add(b.triangles),
            fans: a.fans.saturating_add(b.fans),
            nodes_visited: a.nodes_visited.saturating_add(b.nodes_visited),
            nodes_forced: a.nodes_forced.saturating_add(b.nodes_forced),
            constraint_iterations: a.constraint_iterations.max(b.constraint_iterations),
            dispatches: a.dispatches + b.dispatches,
            max_error_px: a.max_error_px.max(b.max_error_px),
            max_shading_error: a.max_shading_error.max(b.max_shading_error),
            error_bound_px: a.error_bound_px.zip(b.error_bound_px).map(|(a, b)| a.max(b)),
            limited_by: a.limited_by.max(b.limited_by),
            overflowed: a.overflowed || b.overflowed,
        };
        for (own, more) in [(&mut self.passes_ms, part.passes_ms), (&mut self.cpu_ms, part.cpu_ms)]
        {
            for (name, ms) in more.into_iter().filter(|(name, _)| *name != "bake") {
                *own.entry(name).or_default() += ms;
            }
        }
        self.differing_triangles =
            self.differing_triangles.zip(part.differing_triangles).map(|(a, b)| a + b);
        let texel_px = self.texel_px.max(part.texel_px);
        Self { texel_px, parts: self.parts + part.parts, gpu_bytes: part.gpu_bytes, ..self }
    }
}
