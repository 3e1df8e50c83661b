//! The seam of a grid that goes round its ellipsoid. Twin of `shaders/seam.wgsl`.
//!
//! The last column is a copy of the first, and each vertex there is drawn as its *twin* is. Nodes
//! whose side divides the width meet across the seam as any neighbours do. Larger ones would not
//! line up, so the two columns of them on each side of the seam are *pinned*: they are split in every
//! frame, with the midpoints between them, even at a level that a full list drops. All that a pinned
//! vertex needs is pinned too, so those nodes alone make a mesh with no cracks.

use glam::IVec2;

use super::page::{PAGE_NODES, Page};
use super::quadtree::{Quadtree, centre_of, level_of};

impl Quadtree {
    fn meets_across(&self, level: u32) -> bool {
        self.wraps && level < self.cells.x.trailing_zeros()
    }

    /// A vertex that lies beyond either side of the grid, brought round to the other.
    pub fn wrapped(&self, vertex: IVec2) -> IVec2 {
        let turns = i32::from(vertex.x < 0) - i32::from(vertex.x > self.cells.x);
        let meets = self.meets_across(level_of(vertex));
        vertex.with_x(vertex.x + if meets { turns * self.cells.x } else { 0 })
    }

    /// The other copy of a vertex on the seam, where nodes meet across it.
    pub fn twin(&self, vertex: IVec2) -> Option<IVec2> {
        (self.meets_across(level_of(vertex)) && [0, self.cells.x].contains(&vertex.x))
            .then(|| vertex.with_x(self.cells.x - vertex.x))
    }

    /// The levels that have pinned nodes, from the finest.
    fn pinned_levels(self) -> impl Iterator<Item = u32> {
        (0..=self.top_level).filter(move |&level| self.wraps && !self.meets_across(level))
    }

    /// The columns of nodes that are pinned at `level`.
    fn pinned_columns(self, level: u32) -> impl Iterator<Item = i32> + Clone {
        let has_pinned_nodes = self.wraps && !self.meets_across(level) && level <= self.top_level;
        let count = if has_pinned_nodes { self.nodes_at(level).x } else { 0 };
        (0..count.min(2)).chain((count - 2).max(2)..count)
    }

    /// Whether the node with this centre exists and is pinned.
    pub fn is_pinned(&self, centre: IVec2) -> bool {
        let level = level_of(centre);
        self.has_node(centre) && self.pinned_columns(level).any(|x| x == centre.x >> (level + 1))
    }

    /// Whether the midpoint on `side` of a pinned node is pinned: the node across is, or is absent.
    pub fn is_midpoint_pinned(&self, centre: IVec2, side: IVec2) -> bool {
        let across = centre + (side << (level_of(centre) + 1));
        !self.has_node(across) || self.is_pinned(across)
    }

    /// The centres of the pinned nodes of `level`.
    pub fn pinned_nodes(self, level: u32) -> impl Iterator<Item = IVec2> {
        self.pinned_columns(level).flat_map(move |x| {
            (0..self.nodes_at(level).y).map(move |y| centre_of(IVec2::new(x, y), level))
        })
    }

    /// How many nodes of `level` are pinned.
    pub fn pinned_count_at(self, level: u32) -> u32 {
        self.pinned_columns(level).map(|_| self.nodes_at(level).y as u32).sum()
    }

    /// How many nodes are pinned at all levels.
    pub fn pinned_count(self) -> u32 {
        self.pinned_levels().map(|level| self.pinned_count_at(level)).sum()
    }

    /// The pages of the pinned nodes. A page may be listed more than once.
    pub fn seam_pages(self) -> impl Iterator<Item = Page> {
        self.pinned_levels().flat_map(move |level| {
            self.pinned_columns(level).flat_map(move |column| {
                let x = column / PAGE_NODES as i32;
                (0..Page::count(self, level).y)
                    .map(move |y| Page { level, index: IVec2::new(x, y) })
            })
        })
    }
}

impl Page {
    /// A page just beyond either side of a grid that wraps, brought round to the other.
    pub fn wrapped(self, tree: Quadtree) -> Self {
        let column = self.index.x.rem_euclid(Self::count(tree, self.level).x);
        Self { index: self.index.with_x(if tree.wraps { column } else { self.index.x }), ..self }
    }
}
