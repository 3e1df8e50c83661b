//! The right triangles that bisect a quadtree.

use glam::{IVec2, ivec2};

use crate::geo::quadtree::half_edge;

/// A right triangle: its apex, then the ends of its long edge. It turns from columns toward rows.
#[derive(Debug, Clone, Copy)]
pub struct Triangle(pub [IVec2; 3]);

/// The samples of a triangle, in lines that stand across a way from its apex.
pub struct Lines {
    /// The step from a line to the next, and from a sample in it to the next.
    pub ahead: IVec2,
    pub across: IVec2,
    /// The number of the last line. The apex is in line 0.
    pub last: i32,
    /// Whether the way leads to the middle of the long edge, and not along a short one.
    pub widens: bool,
}

impl Lines {
    /// How far a line's first and last samples are across the way.
    pub fn reach(&self, line: i32) -> [i32; 2] {
        if self.widens { [-line, line] } else { [0, self.last - line] }
    }
}

impl Triangle {
    /// The two triangles that the centre of a node splits.
    pub fn halves_of(first: IVec2, side: i32) -> [Self; 2] {
        let centre = first + side / 2;
        let half = half_edge(centre);
        [half, -half].map(|half| Self([centre + half.perp(), centre - half, centre + half]))
    }

    /// The vertex that would split it.
    pub fn middle(self) -> IVec2 {
        (self.0[1] + self.0[2]) >> ivec2(1, 1)
    }

    pub fn halves(self) -> [Self; 2] {
        let ([apex, a, b], middle) = (self.0, self.middle());
        [Self([middle, apex, a]), Self([middle, b, apex])]
    }

    /// The side of the node that it is a half or a quarter of. Half a cell has 1.
    pub fn node_side(self) -> i32 {
        (self.0[1] - self.0[2]).abs().max_element()
    }

    /// Whether its long edge is a side of its node, and not a diagonal.
    pub fn is_quarter(self) -> bool {
        self.0[1].cmpeq(self.0[2]).any()
    }

    pub fn bounds(self) -> [IVec2; 2] {
        let [apex, a, b] = self.0;
        [apex.min(a).min(b), apex.max(a).max(b)]
    }

    pub fn lines(self) -> Lines {
        let ([apex, a, b], side) = (self.0, self.node_side());
        let widens = self.is_quarter();
        let (ahead, across) = if widens { (a + b - 2 * apex, b - a) } else { (a - apex, b - apex) };
        Lines {
            ahead: ahead.signum(),
            across: across.signum(),
            last: side >> u8::from(widens),
            widens,
        }
    }

    /// The first corner of each cell that it lies on.
    pub fn cells(self) -> impl Iterator<Item = IVec2> {
        let Lines { ahead, across, last, widens } = self.lines();
        let start = self.0[0] + ahead.min(IVec2::ZERO) + across.min(IVec2::ZERO);
        (0..last).flat_map(move |line| {
            let steps = if widens { -line - 1..line + 1 } else { 0..last - line };
            steps.map(move |step| start + line * ahead + step * across)
        })
    }
}
