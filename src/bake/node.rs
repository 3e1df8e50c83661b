//! The measurement of one node, done for several side by side, as a workgroup of
//! `shaders/bake.wgsl` does it. Each loop over the lanes becomes vector instructions.

use glam::IVec2;

use super::NodeRecord;
use super::record::Packed;
use super::sample::{HEIGHT_MASK, ON_SURFACE, VALID_CELL, height};
use crate::geo::quadtree::{CORNERS, SIDES};

pub const LANES: usize = 16;
/// One value for each of the nodes that are measured together.
pub type Lanes<T> = [T; LANES];
/// The four words of their records.
pub type Records = [Lanes<u32>; 4];

#[inline(always)]
pub fn lanes<T: Copy + Default>(of_lane: impl Fn(usize) -> T) -> Lanes<T> {
    let mut values = [T::default(); LANES];
    for (lane, value) in values.iter_mut().enumerate() {
        *value = of_lane(lane);
    }
    values
}

#[inline(always)]
pub fn record_in(records: &Records, lane: usize) -> Packed {
    [records[0][lane], records[1][lane], records[2][lane], records[3][lane]]
}

/// The larger of two floats that are not negative, whose bits are in the same order.
#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    f32::from_bits(a.to_bits().max(b.to_bits()))
}

/// The errors of nodes' triangles at points up to `reach` from the centre along each axis.
/// Distances are in height steps times `2 * reach`, which keeps them whole.
pub struct Node {
    reach: i32,
    pub middle: Lanes<u32>,
    corners: [Lanes<u32>; 4],
    midpoints: [Lanes<u32>; 4],
    /// For each side's triangle, its rise toward that side and along it.
    outward: [Lanes<i32>; 4],
    along: [Lanes<i32>; 4],
    /// Twice the centre's height above the diagonal.
    bulge: Lanes<i32>,
    edge_errors: [Lanes<i32>; 4],
    centre_error: Lanes<i32>,
}

impl Node {
    /// `sample` gives the samples at an offset from the centre. `falls` is whether the diagonal
    /// that the centre splits falls to the right.
    #[inline(always)]
    pub fn new(reach: i32, falls: Lanes<bool>, sample: impl Fn(IVec2) -> Lanes<u32>) -> Self {
        let none = [0; LANES];
        let mut node = Self {
            reach,
            middle: sample(IVec2::ZERO),
            corners: [[0; LANES]; 4],
            midpoints: [[0; LANES]; 4],
            outward: [none; 4],
            along: [none; 4],
            bulge: none,
            edge_errors: [none; 4],
            centre_error: none,
        };
        for i in 0..4 {
            (node.corners[i], node.midpoints[i]) =
                (sample(CORNERS[i] * reach), sample(SIDES[i] * reach));
        }
        for (lane, falls) in falls.into_iter().enumerate() {
            let corner = |i: usize| height(node.corners[i][lane]);
            let (a, b, c, d) = (corner(0), corner(1), corner(2), corner(3));
            let middle = 2 * height(node.middle[lane]);
            let (sides, along) = ([a + b, b + c, c + d, d + a], [b - a, c - b, c - d, d - a]);
            for i in 0..4 {
                (node.outward[i][lane], node.along[i][lane]) = (sides[i] - middle, along[i]);
            }
            node.bulge[lane] = middle - if falls { a + c } else { b + d };
        }
        node
    }

    /// Takes in one point, and the `slack` of what lies between points, in the lanes where all the
    /// bits of `counts` are set.
    #[inline(always)]
    pub fn measure(
        &mut self,
        at: IVec2,
        above: &Lanes<i32>,
        slack: &Lanes<i32>,
        counts: &Lanes<i32>,
    ) {
        let ring = at.abs().max_element();
        for (side, step) in SIDES.into_iter().enumerate() {
            if step.dot(at) != ring {
                continue;
            }
            let along = if side % 2 == 0 { at.x } else { at.y };
            // The terms may overflow, but the distances fit.
            let off_edge = lanes(|lane| {
                (above[lane].wrapping_mul(2 * self.reach))
                    .wrapping_sub(ring.wrapping_mul(self.outward[side][lane]))
                    .wrapping_sub(along.wrapping_mul(self.along[side][lane]))
            });
            let error =
                |off: i32, lane: usize| off.wrapping_abs().wrapping_add(slack[lane]) & counts[lane];
            self.edge_errors[side] =
                lanes(|lane| self.edge_errors[side][lane].max(error(off_edge[lane], lane)));
            self.centre_error = lanes(|lane| {
                let bulge = (self.reach - ring).wrapping_mul(self.bulge[lane]);
                self.centre_error[lane].max(error(off_edge[lane].wrapping_add(bulge), lane))
            });
        }
    }

    /// The records of the finest nodes, whose quadrants are cells.
    #[inline(always)]
    pub fn finish_over_cells(&self, variance: &Lanes<f32>) -> Records {
        let cells = [&self.corners[0], &self.midpoints[0], &self.middle, &self.midpoints[3]];
        self.finish(variance, |i, lane| {
            let covered = if cells[i][lane] & VALID_CELL == 0 { 0 } else { 15 };
            NodeRecord { covered, whole: covered, low: i32::MAX, ..NodeRecord::default() }
        })
    }

    /// The records of nodes that have children, given clockwise from the top left.
    #[inline(always)]
    pub fn finish_over(&self, variance: &Lanes<f32>, children: [&Records; 4]) -> Records {
        self.finish(variance, |i, lane| NodeRecord::unpack(record_in(children[i], lane)))
    }

    /// Joins what was measured to all that a node takes from its nine samples and its children.
    #[inline(always)]
    fn finish(&self, variance: &Lanes<f32>, child: impl Fn(usize, usize) -> NodeRecord) -> Records {
        // Whole steps, rounded up even where a float is too coarse to hold them all.
        let log2_scale = self.reach.ilog2() + 1;
        let to_steps = |scaled: i32| {
            let steps = (((scaled - 1) >> log2_scale) + 1).min(HEIGHT_MASK as i32);
            (steps + (steps >> 24)) as f32
        };
        let mut low = lanes(|lane| height(self.middle[lane]));
        let (mut high, mut delta) = (low, [0.0; LANES]);
        let (mut covered, mut whole) = ([0; LANES], [0; LANES]);
        let mut below = [[0.0; LANES]; 4];
        for (i, below) in below.iter_mut().enumerate() {
            for lane in 0..LANES {
                let (corner, next) = (self.corners[i][lane], self.corners[(i + 1) % 4][lane]);
                let (corner, midpoint) = (height(corner), self.midpoints[i][lane]);
                let twice_off = 2 * height(midpoint) - corner - height(next);
                let off = if midpoint & ON_SURFACE == 0 { 0 } else { (twice_off.abs() + 1) >> 1 };
                let child = child(i, lane);
                let (child_low, child_high) =
                    if child.covered == 0 { (corner, corner) } else { (child.low, child.high) };
                low[lane] = low[lane].min(corner).min(height(midpoint)).min(child_low);
                high[lane] = high[lane].max(corner).max(height(midpoint)).max(child_high);
                delta[lane] = larger(larger(delta[lane], off as f32), child.delta);
                covered[lane] |= u32::from(child.covered != 0) << i;
                whole[lane] |= u32::from(child.whole == 15) << i;
                below[lane] = child.centre_error;
            }
        }

        let mut records = [[0; LANES]; 4];
        for lane in 0..LANES {
            let edge = |i: usize| {
                let nested = larger(below[i][lane], below[(i + 1) % 4][lane]);
                larger(nested, to_steps(self.edge_errors[i][lane]))
            };
            let (top, right, bottom, left) = (edge(0), edge(1), edge(2), edge(3));
            let edges = larger(larger(top, right), larger(bottom, left));
            let record = NodeRecord {
                edge_errors: [top, right, bottom, left],
                centre_error: larger(edges, to_steps(self.centre_error[lane])),
                delta: delta[lane],
                variance: variance[lane],
                covered: covered[lane],
                whole: whole[lane],
                low: low[lane],
                high: high[lane],
            };
            [records[0][lane], records[1][lane], records[2][lane], records[3][lane]] =
                record.pack();
        }
        records
    }
}
