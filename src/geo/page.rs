//! The pyramid of pages that a terrain is streamed in. `shaders/pages.wgsl` reads this layout.
//!
//! A page of level `k` holds every `1 << k`-th sample of a square, its far edges included, and the
//! quadtree nodes of level `k` in that square.

use glam::{IVec2, ivec2};

use super::quadtree::{CORNERS, Quadtree, centre_of};

pub const PAGE_BITS: u32 = 7;
/// Samples along a page's side.
pub const PAGE_SAMPLES: u32 = (1 << PAGE_BITS) + 1;
/// Nodes along a page's side.
pub const PAGE_NODES: u32 = 1 << (PAGE_BITS - 1);
pub const SAMPLES_IN_PAGE: usize = (PAGE_SAMPLES * PAGE_SAMPLES) as usize;
pub const NODES_IN_PAGE: usize = (PAGE_NODES * PAGE_NODES) as usize;

/// The positions in a rectangle that starts at zero, row by row.
pub fn positions(size: IVec2) -> impl Iterator<Item = IVec2> + Clone {
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| ivec2(x, y)))
}

/// One page of the pyramid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Page {
    pub level: u32,
    /// Its column and row among the pages of its level.
    pub index: IVec2,
}

impl Page {
    /// The page of a level that owns a sample. One on the border between two belongs to the first.
    pub fn owning(at: IVec2, level: u32) -> Self {
        Self { level, index: ((at >> level) - 1).max(IVec2::ZERO) >> PAGE_BITS }
    }

    /// The pages of the levels that have only one, from the root's down.
    pub fn summit(tree: Quadtree) -> impl Iterator<Item = Self> {
        let levels = tree.top_level.saturating_sub(PAGE_BITS - 1)..=tree.top_level;
        levels.rev().map(|level| Self { level, index: IVec2::ZERO })
    }

    /// How many pages a level has, across and down.
    pub fn count(tree: Quadtree, level: u32) -> IVec2 {
        tree.squares(PAGE_BITS + level)
    }

    /// How many pages the whole pyramid has.
    pub fn total(tree: Quadtree) -> u64 {
        (0..=tree.top_level).map(|k| Self::count(tree, k).as_u64vec2().element_product()).sum()
    }

    pub fn exists(self, tree: Quadtree) -> bool {
        self.level <= tree.top_level
            && self.index.cmpge(IVec2::ZERO).all()
            && self.index.cmplt(Self::count(tree, self.level)).all()
    }

    /// The grid position of the page's first sample.
    pub fn origin(self) -> IVec2 {
        self.index << (PAGE_BITS + self.level)
    }

    /// A sample's column and row within the page.
    pub fn local(self, at: IVec2) -> IVec2 {
        (at - self.origin()) >> self.level
    }

    /// The centres of the page's nodes, row by row. Some may lie beyond the grid.
    pub fn centres(self) -> impl Iterator<Item = IVec2> {
        positions(IVec2::splat(PAGE_NODES as i32))
            .map(move |node| self.origin() + centre_of(node, self.level))
    }

    pub fn beside(self, step: IVec2) -> Self {
        Self { index: self.index + step, ..self }
    }

    pub fn parent(self) -> Self {
        Self { level: self.level + 1, index: self.index >> 1 }
    }

    /// The finer page over a quadrant, clockwise from the top left.
    pub fn child(self, quadrant: usize) -> Self {
        Self { level: self.level - 1, index: 2 * self.index + CORNERS[quadrant].max(IVec2::ZERO) }
    }

    /// The coarser pages in which the page's nodes can force others: its parent, the parent's two
    /// neighbours that touch it, and the one across a seam. They may not exist.
    pub fn needs(self, tree: Quadtree) -> [Self; 4] {
        let (parent, outward) = (self.parent(), (self.index & 1) * 2 - 1);
        let is_last = tree.wraps && self.index.x == Self::count(tree, self.level).x - 1;
        [IVec2::ZERO, outward.with_y(0), outward.with_x(0), ivec2(is_last.into(), 0)]
            .map(|step| parent.beside(step).wrapped(tree))
    }
}
