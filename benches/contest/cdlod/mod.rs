//! CDLOD, after Strugar's "Continuous distance-dependent level of detail for rendering heightmaps":
//! the baseline that most engines use.
//!
//! A level is drawn out to twice the distance of the one below, in instanced grid patches whose
//! vertices morph to the next level as they near that distance. It has what a good engine gives it:
//! frustum and back-face culling, patches in order from near to far, and one texel read a vertex.
//! Vertices morph vertically, on the true surface's diagonals, which is more accurate than sliding.
//! It is shaded by terrafan's own fragment shader, from the same resident texels.

mod draw;
mod tree;
mod tune;

pub use draw::{Cdlod, Heights};
pub use tree::Tree;
pub use tune::least_ranges;

/// Morphing starts this far from the range of the level below to a level's own, as Strugar's does.
const MORPH_START: f32 = 0.66;

/// What a picture is drawn with.
#[derive(Debug, Clone, Copy)]
pub struct Plan {
    /// How far the finest level reaches, in cells.
    pub range: f32,
    /// Cells along a patch, which is a quarter of a node.
    pub patch_cells: i32,
}

impl Plan {
    /// A shorter range would leave no room for a node between two levels' morphs, and so open cracks.
    const LEAST_RANGE_IN_PATCHES: f32 = 5.0;

    /// The plans for a range, with every patch size that keeps the mesh closed.
    pub fn all(range: f32) -> impl Iterator<Item = Self> {
        let fits = move |&cells: &i32| range >= Self::LEAST_RANGE_IN_PATCHES * cells as f32;
        [8, 16, 32, 64].into_iter().filter(fits).map(move |patch_cells| Self { range, patch_cells })
    }

    /// The distances in cells at which a level starts and ends its morph.
    fn morph(self, level: u32) -> [f32; 2] {
        let end = self.range * (1 << level) as f32;
        [end * (0.5 + 0.5 * MORPH_START), end]
    }
}
