//! How fine the virtual grid is, and where its texels are in the picture.

use glam::{DMat2, DVec2, IVec2};

use crate::geo::page::Page;
use crate::geo::poles::PoleCaps;
use crate::geo::quadtree::{MAX_LEVELS, Quadtree};
use crate::source::Overlay;

/// The most pixels from one texel to the next.
const COARSEST_PX: f64 = 1.2;
/// A small picture is seen magnified, so it gets texels as fine as this while they are few.
const FINEST_PX: f64 = 0.3;
const FEW_TEXELS: f64 = (1 << 22) as f64 * 1.1;
/// Texels are square in the grid. Where pixels are far from that, their finer side gives way to this.
const MAX_TEXELS_PER_PIXEL: f64 = 16.0;

/// The tree of the virtual grid, if it can be addressed.
pub fn virtual_tree(terrain: Quadtree, shift: i32) -> Option<Quadtree> {
    let cells = (terrain.cells.as_dvec2() * f64::from(shift).exp2()).ceil();
    (shift >= -(MAX_LEVELS as i32) && cells.max_element() <= f64::from(1 << MAX_LEVELS))
        .then(|| Quadtree::new(cells.as_uvec2() + 1))
}

pub struct Layout {
    pub overlay: Overlay,
    pub terrain: Quadtree,
    /// The overlay counts uniform rows from the source's first.
    caps: PoleCaps,
    pub shift: i32,
    pub tree: Quadtree,
    /// About how many texels of the finest level the picture covers, at most.
    pub texels: f64,
}

impl Layout {
    pub fn new(overlay: Overlay, terrain: Quadtree, caps: PoleCaps, pixels: f64) -> Self {
        let mut slopes = Vec::from_iter(
            overlay.covered.iter().filter_map(|&at| pixels_from_cells(&overlay, at)),
        );
        let finer_side = |slope: &DMat2| slope.x_axis.length().max(slope.y_axis.length());
        slopes.sort_by(|a, b| finer_side(a).total_cmp(&finer_side(b)));
        let usual = slopes.get(slopes.len() / 2).copied().unwrap_or(DMat2::IDENTITY);
        let (cell_px, cell_area_px) = (finer_side(&usual), usual.determinant().abs());
        let cells = (pixels / cell_area_px).min(terrain.cells.as_dvec2().element_product());

        let texels = |shift: i32| cells * f64::from(2 * shift).exp2();
        let is_wanted = |shift: i32| {
            let coarser_px = cell_px / f64::from(shift - 1).exp2();
            match texels(shift) <= FEW_TEXELS {
                true => coarser_px > FINEST_PX,
                false => {
                    coarser_px > COARSEST_PX
                        && texels(shift) <= MAX_TEXELS_PER_PIXEL * cells * cell_area_px
                }
            }
        };
        let shifts =
            (-(MAX_LEVELS as i32)..=MAX_LEVELS as i32).rev().filter(|&shift| is_wanted(shift));
        let mut fitting = shifts.filter_map(|shift| Some((shift, virtual_tree(terrain, shift)?)));
        let (shift, tree) = fitting.next().unwrap_or((0, Quadtree { wraps: false, ..terrain }));
        Self { overlay, terrain, caps, shift, tree, texels: texels(shift) }
    }

    /// Where a texel of the finest level is in the picture. One beyond the grid takes the place of
    /// the edge, unless the grid goes on round its body.
    pub fn pixel(&self, texel: IVec2) -> Option<DVec2> {
        let grid = texel.as_dvec2() * f64::from(-self.shift).exp2();
        let within = grid.min(self.terrain.cells.as_dvec2());
        let row = self.caps.uniform_from_grid(within.y) - f64::from(self.caps.get_source_rows()[0]);
        self.overlay.pixel(DVec2::new(if self.terrain.wraps { grid.x } else { within.x }, row))
    }

    /// Some finest pages on every piece of what the picture covers.
    pub fn seeds(&self) -> impl Iterator<Item = Page> {
        let origin = DVec2::Y * f64::from(self.caps.get_source_rows()[0]);
        let texel = move |at: &DVec2| ((origin + at) * f64::from(self.shift).exp2()).as_ivec2();
        self.overlay.covered.iter().map(move |grid| Page::owning(texel(grid), 0))
    }
}

/// The pixels that a step of one column, and of one row, goes from a grid position.
fn pixels_from_cells(overlay: &Overlay, grid: DVec2) -> Option<DMat2> {
    const STEP_CELLS: f64 = 1.0 / 64.0;
    let here = overlay.pixel(grid)?;
    let along = |axis: DVec2| Some((overlay.pixel(grid + axis * STEP_CELLS)? - here) / STEP_CELLS);
    Some(DMat2::from_cols(along(DVec2::X)?, along(DVec2::Y)?))
}
