//! Squares of texels within which the map to the picture is as good as bilinear.
//!
//! A square is split until exact transforms at its middle and at those of its sides agree with its
//! corners. The squares are aligned to the whole grid, so a texel on the border of two pages gets
//! the same place, to the bit, in both.

use glam::{DVec2, IVec2, ivec2};

use super::layout::Layout;
use crate::geo::page::{PAGE_BITS, Page, positions};

const PAGE_CELLS: i32 = 1 << PAGE_BITS;
/// How far interpolation may stray, in pixels or in texels, whichever are larger.
const TOLERANCE: f64 = 0.05;
/// A square is split if it spans more pixels than this, so that they stay in the cache.
const USUAL_SPAN_PX: f64 = 200.0;
/// The smallest square that is filtered may span this many.
const MAX_SPAN_PX: f64 = 1024.0;
/// A square of this side with no place at any of its nine points is taken to have none.
const BLANK_SIDE: i32 = 16;
/// How many pixels the filter reaches beyond a place.
const REACH_PX: i32 = 3;

pub struct Patch {
    origin: IVec2,
    side: i32,
    /// The places of the square's corners, row by row.
    corners: [DVec2; 4],
    /// The first and last texels that are in both the square and the page.
    pub texels: [IVec2; 2],
}

impl Patch {
    /// The place of the square's first texel in a row, and the step to the next.
    pub fn row(&self, y: i32) -> [DVec2; 2] {
        let ([a, b, c, d], side) = (self.corners, f64::from(self.side));
        let down = f64::from(y - self.origin.y) / side;
        let (left, right) = (a.lerp(c, down), b.lerp(d, down));
        [left, (right - left) / side]
    }

    /// How many steps along its row a column is.
    pub fn steps_to(&self, x: i32) -> i32 {
        x - self.origin.x
    }

    fn place(&self, texel: IVec2) -> DVec2 {
        let [left, step] = self.row(texel.y);
        left + step * f64::from(self.steps_to(texel.x))
    }

    /// The sides of a texel, in pixels.
    pub fn footprint(&self) -> [DVec2; 2] {
        let [a, b, c, d] = self.corners;
        [b - a + d - c, c - a + d - b].map(|twice| twice / f64::from(2 * self.side))
    }

    /// The first and last pixels that its texels are made of, which may be just beyond the
    /// picture. There are none if it is off the picture.
    pub fn pixels(&self, layout: &Layout) -> Option<[IVec2; 2]> {
        let ([first, last], [across, down]) = (self.texels, self.footprint());
        let ends = [first, first.with_x(last.x), last.with_x(first.x), last].map(|t| self.place(t));
        let [low, high] = [DVec2::min, DVec2::max].map(|pick| ends.into_iter().fold(ends[0], pick));
        let ([start, end], half) = (layout.overlay.outline_px(), (across.abs() + down.abs()) / 2.0);
        // Rounding must not leave a texel out of one page that the next has.
        let slack = 1e-6;
        ((low - slack).cmple(end).all() && (high + slack).cmpge(start).all()).then(|| {
            [
                (low - half).max(start).as_ivec2() - REACH_PX,
                (high + half).min(end).as_ivec2() + REACH_PX,
            ]
        })
    }
}

/// The patches of a page of the finest level. Texels in none have no place in the picture's system.
pub fn patches(layout: &Layout, page: Page) -> Vec<Patch> {
    let mut found = Vec::new();
    let mut squares = Vec::from_iter(
        positions(IVec2::splat(2)).map(|step| (page.beside(step).origin(), PAGE_CELLS)),
    );
    while let Some((origin, side)) = squares.pop() {
        let texels = [origin, (origin + side - 1).min(page.origin() + PAGE_CELLS)];
        if texels[0].cmpgt(texels[1]).any() {
            continue;
        }
        if side == 1 {
            found.extend(layout.pixel(origin).map(|at| Patch {
                origin,
                side,
                corners: [at; 4],
                texels,
            }));
            continue;
        }
        let point = |i: usize| origin + ivec2(i as i32 % 3, i as i32 / 3) * (side / 2);
        let places: [Option<DVec2>; 9] = std::array::from_fn(|i| layout.pixel(point(i)));
        if let [Some(a), _, Some(b), .., Some(c), _, Some(d)] = places {
            let patch = Patch { origin, side, corners: [a, b, c, d], texels };
            let texel_px = patch.footprint().map(DVec2::length).into_iter().fold(0.0, f64::max);
            let agrees = |(i, place): (usize, &Option<DVec2>)| {
                place.is_some_and(|at| {
                    at.distance(patch.place(point(i))) <= TOLERANCE * texel_px.max(1.0)
                })
            };
            let most_px = if side == 2 { MAX_SPAN_PX } else { USUAL_SPAN_PX };
            let is_small = texel_px * f64::from(side) <= most_px;
            if places.iter().enumerate().all(agrees) && is_small {
                found.push(patch);
                continue;
            }
        }
        if side > BLANK_SIDE || places.iter().any(Option::is_some) {
            squares.extend([0, 1, 3, 4].map(|i| (point(i), side / 2)));
        }
    }
    found
}
