//! The quadtree over a grid, and the triangles that bisect it. Twin of `shaders/quadtree.wgsl`.
//!
//! A node of level `k` is a square of side `2 << k` cells, named by the sample at its centre. Every
//! sample but the root's four corners is the centre or an edge midpoint of nodes of one level, which
//! is the count of trailing zeros that its coordinates share.

use glam::{IVec2, UVec2};

/// More levels than any accepted grid has.
pub const MAX_LEVELS: usize = 24;

/// The steps to a node's top, right, bottom and left. Rows count downward.
pub const SIDES: [IVec2; 4] = [IVec2::NEG_Y, IVec2::X, IVec2::Y, IVec2::NEG_X];

/// The steps to a node's corners and children, clockwise from the top left: side `i` runs from
/// corner `i` to the next.
pub const CORNERS: [IVec2; 4] =
    [IVec2::new(-1, -1), IVec2::new(1, -1), IVec2::new(1, 1), IVec2::new(-1, 1)];

/// The index in [`CORNERS`] of the quadrant in this column and row, each 0 or 1.
pub fn quadrant_of(half: IVec2) -> usize {
    ((half.y * 3) ^ half.x) as usize
}

/// The smallest quadtree that covers a grid. Nodes wholly beyond the grid do not exist.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quadtree {
    /// Cells across and down: one fewer than samples.
    pub cells: IVec2,
    /// The root's level.
    pub top_level: u32,
    /// Whether the last column is the first again. `seam.rs` has the rules for that.
    pub wraps: bool,
    /// The row of the source's first row. Any before it are a pole cap.
    pub first_source_row: i32,
}

impl Quadtree {
    pub fn new(samples: UVec2) -> Self {
        let cells = samples - 1;
        let top_level = cells.max_element().next_power_of_two().ilog2().max(1) - 1;
        Self { cells: cells.as_ivec2(), top_level, wraps: false, first_source_row: 0 }
    }

    pub fn root(&self) -> IVec2 {
        IVec2::splat(1 << self.top_level)
    }

    /// Whether the node with this centre overlaps the grid.
    pub fn has_node(&self, centre: IVec2) -> bool {
        let origin = centre - (1 << level_of(centre));
        origin.cmpge(IVec2::ZERO).all() && origin.cmplt(self.cells).all()
    }

    /// How many squares of `1 << log2_side` cells it takes to cover the grid, across and down.
    pub fn squares(&self, log2_side: u32) -> IVec2 {
        ((self.cells - 1) >> log2_side) + 1
    }

    /// Nodes across and down at a level.
    pub fn nodes_at(&self, level: u32) -> IVec2 {
        self.squares(level + 1)
    }

    pub fn node_count(&self) -> u64 {
        (0..=self.top_level).map(|level| self.nodes_at(level).as_u64vec2().element_product()).sum()
    }
}

/// The level of a vertex. The root's corners are above every node's.
pub fn level_of(vertex: IVec2) -> u32 {
    (vertex.x | vertex.y).trailing_zeros().min(MAX_LEVELS as u32)
}

/// The centre of the node in this column and row of a level.
pub fn centre_of(node: IVec2, level: u32) -> IVec2 {
    (node * 2 + 1) << level
}

/// The centre of the node of `level` that holds a cell.
pub fn centre_above(cell: IVec2, level: u32) -> IVec2 {
    centre_of(cell >> (level + 1), level)
}

fn is_centre(vertex: IVec2) -> bool {
    ((vertex.x & vertex.y) >> level_of(vertex)) & 1 == 1
}

/// Orders vertices by when bisection makes them: the lower, the later.
pub fn rank(vertex: IVec2) -> u32 {
    2 * level_of(vertex) + u32::from(is_centre(vertex))
}

/// Half the edge that a vertex bisects: its ends are `vertex ± half_edge`. A centre's edge is the
/// diagonal through its parent's centre.
pub fn half_edge(vertex: IVec2) -> IVec2 {
    let level = level_of(vertex);
    let mut step = (vertex >> level) & 1;
    if is_centre(vertex) && ((vertex.x ^ vertex.y) >> level) & 2 != 0 {
        step.y = -1;
    }
    step << level
}

/// The two vertices that must exist before this one: the apexes of the triangles that it splits.
pub fn apexes(vertex: IVec2) -> [IVec2; 2] {
    let across = half_edge(vertex).perp();
    [vertex + across, vertex - across]
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::ivec2;

    #[test]
    fn the_root_is_the_smallest_square_that_covers_the_grid() {
        let top = |w, h| Quadtree::new(UVec2::new(w, h)).top_level;
        assert_eq!([top(2, 2), top(3, 3), top(4, 2), top(1025, 9), top(3, 1026)], [0, 0, 1, 9, 10]);
    }

    #[test]
    fn a_centre_splits_the_diagonal_through_its_parents_centre() {
        for corner in CORNERS {
            let (parent, child) = (ivec2(12, 4), ivec2(12, 4) + corner * 2);
            assert!([child + half_edge(child), child - half_edge(child)].contains(&parent));
            assert!(apexes(child).iter().all(|&apex| apexes(apex).contains(&parent)));
        }
    }
}
