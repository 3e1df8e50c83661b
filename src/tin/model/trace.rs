//! Follows an edge of a simpler mesh across the original, to sample its normals and distance.

use std::hint::select_unpredictable;

use glam::DVec3;

use super::original::Original;
use crate::tin::links::{NONE, next, previous};

impl Original {
    /// Visits the points of the original that an edge stands for, as [`Self::trace`] does.
    #[inline]
    pub fn along(
        &self,
        [from, to]: [u32; 2],
        is_border: bool,
        up: DVec3,
        mut visit: impl FnMut([u32; 2], f64) -> bool,
    ) {
        if is_border {
            self.along_border(from, to).all(|vertex| visit([vertex; 2], 0.0));
        } else if self.trace([from, to], up, &mut visit) == Trail::Lost {
            self.trace([to, from], up, visit);
        }
    }

    /// The vertices of a border that lie between two others.
    pub fn along_border(&self, from: u32, to: u32) -> impl Iterator<Item = u32> {
        let after = |&vertex: &u32| Some(self.ahead(vertex));
        std::iter::successors(Some(from), after).skip(1).take_while(move |&vertex| vertex != to)
    }

    /// Visits the original edges that pass over or under the line between two vertices, as seen from
    /// `up`, while `visit` returns true. It is given each edge's ends and the share of the way
    /// between them. The trail ends early at a border, or where it turns back to its start.
    #[inline]
    pub fn trace(
        &self,
        [from, to]: [u32; 2],
        up: DVec3,
        mut visit: impl FnMut([u32; 2], f64) -> bool,
    ) -> Trail {
        let (links, start) = (&self.links, self.vertices.at(from));
        let left = up.cross(self.vertices.at(to) - start);
        let side = |vertex: u32| left.dot(self.vertices.at(vertex) - start);
        let mut crossed = NONE;
        for edge in links.spokes(from).map(next) {
            let ends = [links.start(edge), links.start(next(edge))];
            if ends.contains(&to) {
                return Trail::Whole;
            }
            let sides = ends.map(side);
            let is_crossed = (sides[0] <= 0.0) & (sides[1] > 0.0);
            crossed = select_unpredictable(is_crossed, edge, crossed);
        }
        if crossed == NONE {
            return Trail::Lost;
        }
        let (mut edge, mut ends) =
            (crossed, [crossed, next(crossed)].map(|edge| links.start(edge)));
        let mut sides = ends.map(side);
        while visit(ends, sides[0] / (sides[0] - sides[1])) {
            let twin = links.twin(edge);
            if twin == NONE {
                return Trail::Lost;
            }
            let beyond = links.start(previous(twin));
            if beyond == to || beyond == from {
                return if beyond == to { Trail::Whole } else { Trail::Lost };
            }
            let its_side = side(beyond);
            let replaced = usize::from(its_side > 0.0);
            (ends[replaced], sides[replaced]) = (beyond, its_side);
            edge = select_unpredictable(its_side > 0.0, next(twin), previous(twin));
        }
        Trail::Stopped
    }
}

/// How far [`Original::trace`] came.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trail {
    Whole,
    Lost,
    Stopped,
}
