//! Questions about the true surface, answered with no device and from any thread.
//!
//! A `block` is a piece of the grid with a tree of boxes over it, and the `shelf` keeps blocks where
//! each thread finds them without a lock. A ray's `course` through the grid is a few straight
//! stretches, which `walk` takes down the boxes to the cells that they may touch. Only there is
//! anything exact: a `line` in the world meets a cell's two triangles.

mod block;
mod course;
mod height;
mod line;
mod patch;
mod ray;
mod shelf;
mod walk;

use std::sync::Arc;

use glam::{DAffine2, DMat2, DVec2, DVec3, IVec2, U64Vec2};

pub use self::height::Ground;
pub use self::patch::{HeightPatch, PatchMesh};
pub use self::ray::Hit;

use self::course::Shell;
use self::shelf::Shelf;
use super::Terrain;
use super::header::Header;
use crate::geo::Placement;
use crate::{Error, Result};

/// The tiles that queries keep from a file or a formula, unless they are told otherwise.
pub const DEFAULT_MEMORY_MIB: u32 = 256;

/// Rounding may put a point on an outline this many cells past it.
const EDGE: f64 = 1e-6;

/// As an array's `map`, which the compiler often leaves as a call for each item.
#[inline(always)]
fn each<T: Copy, U: Copy, const N: usize>(items: [T; N], of: impl Fn(T) -> U) -> [U; N] {
    let mut all = [of(items[0]); N];
    for i in 1..N {
        all[i] = of(items[i]);
    }
    all
}

/// What the queries work out once for a placement.
#[derive(Clone)]
pub struct Queries {
    shelf: Arc<Shelf>,
    /// It gives uniform rows.
    grid_from_input: DAffine2,
    cells: DVec2,
    /// The first row and the size of the cells that are not in a pole cap.
    first_source_row: u64,
    source_cells: U64Vec2,
    /// A line of sight may be this far under the ground.
    graze_m: f64,
    shell: Option<Shell>,
}

impl Queries {
    /// `memory_mib` limits the tiles that are kept.
    pub fn new(header: &Header, placement: &Placement, memory_mib: u32) -> Self {
        let shelf = Arc::new(Shelf::new(placement.tree, memory_mib));
        Self::on_shelf(shelf, header, placement)
    }

    /// The same tiles, under a placement that differs only in its heights.
    pub fn rescaled(&self, header: &Header, placement: &Placement) -> Self {
        Self::on_shelf(self.shelf.clone(), header, placement)
    }

    pub fn memory_mib(&self) -> u32 {
        self.shelf.memory_mib
    }

    /// The cell at the input's X and Y, and the shares of it, unless that is plainly off the grid
    /// or in a pole cap.
    #[inline(always)]
    fn locate(&self, at: DVec2) -> Option<(IVec2, DVec2)> {
        // Adding this leaves the nearest whole number in the low bits, which is quicker than a cast.
        const WHOLE: f64 = (3_u64 << 51) as f64;
        let grid = self.grid_from_input.transform_point2(at);
        let whole = grid - 0.5 + WHOLE;
        let [x, y] = each(whole.into(), |whole: f64| whole.to_bits().wrapping_sub(WHOLE.to_bits()));
        (x < self.source_cells.x && y.wrapping_sub(self.first_source_row) < self.source_cells.y)
            .then(|| (IVec2::new(x as i32, y as i32), grid - (whole - WHOLE)))
    }

    fn on_shelf(shelf: Arc<Shelf>, header: &Header, placement: &Placement) -> Self {
        let (cells, [first_row, last_row]) =
            (placement.tree.cells, placement.caps.get_source_rows());
        let origin = DVec3::Y * f64::from(first_row);
        let first = placement.input_from_grid(origin).truncate();
        let axes = DMat2::from_mat3(placement.grid_axes()) * placement.unit();
        Self {
            shelf,
            grid_from_input: DAffine2::from_mat2_translation(
                axes,
                origin.truncate() - axes * first,
            ),
            cells: cells.as_dvec2(),
            first_source_row: first_row as u64,
            source_cells: cells.with_y(last_row - first_row).as_u64vec2(),
            graze_m: placement.cell_m().min_element().min(1.0) / 1000.0,
            shell: Shell::new(header, placement),
        }
    }
}

impl Terrain {
    /// The same terrain, whose queries keep about this many MiB of tiles from its file or formula
    /// in place of 256. A MiB holds about 460² samples. It starts with none.
    pub fn with_query_memory(&self, mib: u32) -> Self {
        let mut terrain = self.clone();
        terrain.queries = Queries::new(&self.header, self.placement(), mib);
        terrain
    }

    fn check_point(&self, at: DVec2) -> Result<()> {
        let fault = match self.placement().ellipsoid() {
            _ if !at.is_finite() => "is not finite",
            Some(_) if self.placement().place_from_input(at.extend(0.0)).y.abs() > 90.0 + EDGE => {
                "is past a pole; give the longitude first"
            }
            _ => return Ok(()),
        };
        Err(Error::Setting(format!("the point {at} {fault}")))
    }

    /// The column and uniform row of a point, at the longitude that is nearest to the grid's middle.
    fn grid_near(&self, at: DVec2) -> Result<DVec2> {
        self.check_point(at)?;
        let mut grid = self.queries.grid_from_input.transform_point2(at);
        if self.queries.shell.is_some() {
            let turn = 360.0 / self.placement().degrees().x;
            grid.x -= turn * ((grid.x - self.queries.cells.x / 2.0) / turn).round();
        }
        // A point that is absurdly far may have overflowed.
        Ok(if grid.is_finite() { grid } else { DVec2::MIN })
    }
}
