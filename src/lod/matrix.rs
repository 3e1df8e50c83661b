//! The Röttger matrix of a selection.

use glam::IVec2;
use rustc_hash::FxHashSet;

use crate::geo::quadtree::{Quadtree, centre_above, level_of};

/// An entry of the Röttger matrix.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NodeState {
    /// `1`: the node's centre exists.
    Split,
    /// `0`: only its parent's does.
    Leaf,
    /// `?`: neither does.
    Unreached,
}

/// The state of every quadtree node. A node is named by the column and row of its centre.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Matrix {
    pub(crate) tree: Quadtree,
    /// The centres of the nodes that are split.
    pub split: FxHashSet<IVec2>,
}

impl Matrix {
    /// Entries along each side: one for each sample of the root's square.
    pub fn side(&self) -> u32 {
        (2 << self.tree.top_level) + 1
    }

    /// The state at a column and row, if a node that overlaps the grid has its centre there.
    pub fn entry(&self, at: IVec2) -> Option<NodeState> {
        let level = level_of(at);
        let is_centre = level <= self.tree.top_level && at == centre_above(at, level);
        (is_centre && self.tree.has_node(at)).then(|| self.state(at))
    }

    /// The state of the node with this centre.
    pub fn state(&self, centre: IVec2) -> NodeState {
        if self.split.contains(&centre) {
            NodeState::Split
        } else if self.split.contains(&centre_above(centre, level_of(centre) + 1)) {
            NodeState::Leaf
        } else {
            NodeState::Unreached
        }
    }
}
