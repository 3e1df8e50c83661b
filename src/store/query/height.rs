//! The surface at a point of the map.

use glam::{DMat3, DVec2, DVec3, IVec2, dvec2, dvec3};

use super::block::{Cell, Parallel};
use super::course::Shell;
use super::line::{Line, meet, normal};
use super::shelf::Table;
use super::{EDGE, each};
use crate::Result;
use crate::bake::{TILE_BITS, TILE_CELLS};
use crate::geo::page::positions;
use crate::store::Terrain;
use crate::store::surface::falls;

/// How many points wait for memory together.
const BATCH: usize = 64;

/// The true surface at a point of the map.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ground {
    /// The height in metres, exaggeration included.
    pub height_m: f64,
    /// The triangle's unit normal, in east, north and up at the point. On a plane those are the
    /// world's axes, and [`Placement::east_north_up`](crate::Placement::east_north_up) gives them
    /// on an ellipsoid.
    pub normal: DVec3,
}

impl Ground {
    #[inline(always)]
    fn new(height_m: f64, triangle: [DVec3; 3]) -> Self {
        let normal = normal(triangle);
        Self {
            height_m,
            normal: if normal.z == 0.0 { DVec3::Z } else { normal * normal.z.signum() },
        }
    }
}

/// What makes an answer from a height, and its triangle in metres east, north and up.
trait Answer<T>: Fn(f64, [DVec3; 3]) -> T + Copy {}
impl<T, F: Fn(f64, [DVec3; 3]) -> T + Copy> Answer<T> for F {}

/// A point in one of a cell's triangles, whose corners start with the diagonal's.
struct Half {
    corners: [usize; 3],
    shares: DVec3,
}

impl Half {
    /// It has no branch, since those on scattered points cannot be predicted.
    #[inline(always)]
    fn of(cell: IVec2, within: DVec2) -> Self {
        let mirror = usize::from(!falls(cell));
        let (x, y) = ((within.x - mirror as f64).abs(), within.y);
        let off = (x - y).abs();
        let last = (x + y - off) / 2.0;
        Self {
            corners: [mirror, 3 ^ mirror, (2 - usize::from(x > y)) ^ mirror],
            shares: dvec3(1.0 - last - off, last, off),
        }
    }

    #[inline(always)]
    fn steps(&self, cell: &Cell) -> f64 {
        self.shares.dot(each(self.corners, |corner| cell.steps(corner)).into())
    }
}

impl Terrain {
    /// The height of the true surface in metres, exaggeration included, at the input's own X and Y.
    /// There is none in a hole or beyond the outermost samples.
    ///
    /// # Errors
    /// If the point is not finite or is past a pole, or its tile cannot be read.
    #[inline]
    pub fn height_m(&self, at: DVec2) -> Result<Option<f64>> {
        self.ground_with(&mut self.queries.shelf.tables()?[0], at, |height_m, _| height_m)
    }

    /// The same with the surface's normal.
    ///
    /// # Errors
    /// As [`Self::height_m`].
    #[inline]
    pub fn ground(&self, at: DVec2) -> Result<Option<Ground>> {
        self.ground_with(&mut self.queries.shelf.tables()?[0], at, Ground::new)
    }

    /// [`Self::height_m`] at each of many points. Scattered ones are several times as fast this way,
    /// since they wait for memory together.
    ///
    /// # Errors
    /// As [`Self::height_m`].
    pub fn heights_m(&self, points: &[DVec2]) -> Result<Vec<Option<f64>>> {
        self.each_ground_with(points, |height_m, _| height_m)
    }

    /// [`Self::ground`] at each of many points, likewise.
    ///
    /// # Errors
    /// As [`Self::height_m`].
    pub fn grounds(&self, points: &[DVec2]) -> Result<Vec<Option<Ground>>> {
        self.each_ground_with(points, Ground::new)
    }

    fn each_ground_with<T>(
        &self,
        points: &[DVec2],
        answer: impl Answer<T>,
    ) -> Result<Vec<Option<T>>> {
        let table = &mut self.queries.shelf.tables()?[0];
        let (mut answers, mut unsure) = (Vec::with_capacity(points.len()), Vec::new());
        for batch in points.chunks(BATCH) {
            let mut found = [None; BATCH];
            for (found, &at) in found.iter_mut().zip(batch) {
                *found = self.held(table, at);
            }
            found.iter().flatten().for_each(|(cell, _)| cell.fetch());
            for (found, &at) in found.iter().zip(batch) {
                let plain = found.and_then(|(cell, within)| self.amid(&cell, within, answer));
                if plain.is_none() {
                    unsure.push((answers.len(), at));
                }
                answers.push(plain.flatten());
            }
            for (i, at) in unsure.drain(..) {
                answers[i] = self.search_near(table, at, answer)?;
            }
        }
        Ok(answers)
    }

    #[inline(always)]
    fn ground_with<T>(
        &self,
        table: &mut Table,
        at: DVec2,
        answer: impl Answer<T>,
    ) -> Result<Option<T>> {
        if let Some((cell, within)) = self.held(table, at)
            && let Some(plain) = self.amid(&cell, within, answer)
        {
            return Ok(plain);
        }
        self.search_near(table, at, answer)
    }

    /// The cell at a point and the shares of it, if its tile is at hand.
    #[inline(always)]
    fn held<'a>(&self, table: &'a Table, at: DVec2) -> Option<(Cell<'a>, DVec2)> {
        let (first, within) = self.queries.locate(at)?;
        Some((table.held(first >> TILE_BITS)?.cell(first)?, within))
    }

    /// The answer at a point of a cell, unless another cell may have it.
    #[inline(always)]
    fn amid<T>(&self, cell: &Cell, within: DVec2, answer: impl Answer<T>) -> Option<Option<T>> {
        if !cell.is_land() {
            return ((within - 0.5).abs() + self.reach())
                .cmplt(DVec2::splat(0.5))
                .all()
                .then_some(None);
        }
        let half = Half::of(cell.at, within);
        let Some(shell) = &self.queries.shell else {
            return Some(Some(self.on_plane(cell, &half, answer)));
        };
        let triangle = self.round_triangle(cell, &half, within, shell);
        Some(Some(answer(meet(triangle)?, triangle)))
    }

    /// How many cells from a point its triangle may be.
    #[inline(always)]
    fn reach(&self) -> DVec2 {
        dvec2(EDGE, EDGE + self.queries.shell.as_ref().map_or(0.0, |shell| shell.stray.y))
    }

    #[inline(always)]
    fn on_plane<T>(&self, cell: &Cell, half: &Half, answer: impl Answer<T>) -> T {
        let (placement, [a, b, c]) = (self.placement(), half.corners);
        let corner = |corner| cell.flat_corner(corner, placement);
        answer(placement.height_m(half.steps(cell)), [corner(a), corner(b), corner(c)])
    }

    /// On an ellipsoid, a triangle in metres east, north and up from a point of its cell.
    #[inline(always)]
    fn round_triangle(&self, cell: &Cell, half: &Half, within: DVec2, shell: &Shell) -> [DVec3; 3] {
        let (plumb, placement) = (plumb_in(cell, within * shell.radians, shell), self.placement());
        [
            plumb.sees(cell.round_corner(half.corners[0], placement)),
            plumb.sees(cell.round_corner(half.corners[1], placement)),
            plumb.sees(cell.round_corner(half.corners[2], placement)),
        ]
    }

    /// Reads the tiles round a point and searches their cells. It may be on an outline, or a whole
    /// turn away. On an ellipsoid a straight edge also leaves its parallel, so the point may be over
    /// another triangle of its column, or in a sliver that none covers.
    #[inline(never)]
    fn search_near<T>(
        &self,
        table: &mut Table,
        at: DVec2,
        answer: impl Answer<T>,
    ) -> Result<Option<T>> {
        // The point's own cell comes first, so that no answer depends on what was at hand.
        if let Some((first, within)) = self.queries.locate(at)
            && let Some(block) = table.block(self, first >> TILE_BITS)?
            && let Some(plain) = block.cell(first).and_then(|cell| self.amid(&cell, within, answer))
        {
            return Ok(plain);
        }
        let (grid, shell) = (self.grid_near(at)?, self.queries.shell.as_ref());
        // Across a seam, the column beyond each side is the other's.
        let (tree, caps) = (self.quadtree(), &self.placement().caps);
        let beyond = DVec2::X * f64::from(tree.wraps);
        let low = (grid - self.reach()).max(-beyond);
        let high = (grid + self.reach()).min((self.queries.cells + beyond).map(f64::next_down));
        if !low.cmple(high).all() {
            return Ok(None);
        }
        let (low, mut nearest) = (low.floor().as_ivec2(), None);
        for first in positions(high.floor().as_ivec2() - low + 1).map(|step| low + step) {
            let [top, bottom] = [0, 1].map(|step| caps.uniform_from_grid((first.y + step).into()));
            // The cells between two rows on a pole have no area.
            if top == bottom {
                continue;
            }
            let offset = grid - dvec2(first.x.into(), top);
            let within = offset / dvec2(1.0, bottom - top);
            let first = first.with_x(first.x.rem_euclid(tree.cells.x));
            let cell = table.block(self, first >> TILE_BITS)?.and_then(|block| block.cell(first));
            let Some(cell) = cell.filter(Cell::is_land) else { continue };
            let half = Half::of(first, within.clamp(DVec2::ZERO, DVec2::ONE));
            let Some(shell) = shell else { return Ok(Some(self.on_plane(&cell, &half, answer))) };
            let plumb = plumb_in(&cell, offset * shell.radians, shell);
            for triangle in plumb.sees_halves(first, cell.corners(self.placement())) {
                if let Some(height_m) = meet(triangle) {
                    return Ok(Some(answer(height_m, triangle)));
                }
            }
            if within.abs_diff_eq(DVec2::splat(0.5), 0.5 + EDGE) {
                let triangle = self.round_triangle(&cell, &half, offset, shell);
                let height_m = half.shares.dot(each(triangle, |corner| corner.z).into());
                nearest = Some(answer(height_m, triangle));
            }
        }
        Ok(nearest)
    }
}

/// The vertical at some radians from a cell's first corner, with east and north for its other axes.
#[inline(always)]
fn plumb_in(cell: &Cell, radians: DVec2, shell: &Shell) -> Line {
    let local = (cell.at & (TILE_CELLS - 1)).as_usizevec2();
    let meridian = turned(cell.block.meridians[local.x], radians.x);
    let up = turned(cell.block.parallels[local.y].up, radians.y);
    Line {
        origin: Parallel::new(&shell.body, up).point(meridian, 0.0),
        world_from_line: DMat3::from_cols(
            meridian.perp().extend(0.0),
            (meridian * -up.y).extend(up.x),
            (meridian * up.x).extend(up.y),
        ),
    }
}

/// A cosine and a sine, after an angle that is usually so small that a short series is exact.
#[inline(always)]
fn turned(direction: DVec2, radians: f64) -> DVec2 {
    let square = radians * radians;
    direction.rotate(if square < 1e-6 {
        dvec2(1.0 + square * (square * (1.0 / 24.0) - 0.5), radians * (1.0 - square * (1.0 / 6.0)))
    } else {
        DVec2::from_angle(radians)
    })
}
