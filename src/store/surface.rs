//! Points of the true surface between its samples.

use glam::{DVec2, DVec4, IVec2, dvec4, ivec2};

use crate::bake::sample::{VALID_CELL, height};
use crate::bake::{TILE_CELLS, TILE_PITCH};

/// The corners of a cell.
pub const QUADRANTS: [IVec2; 4] = [ivec2(0, 0), ivec2(1, 0), ivec2(0, 1), ivec2(1, 1)];

/// Whether a cell's diagonal joins its first corner and its last. It passes through the corner of
/// odd row and column.
#[inline]
pub fn falls(cell: IVec2) -> bool {
    (cell.x + cell.y) % 2 == 0
}

/// The corners of a cell's two triangles, as indices into [`QUADRANTS`].
#[inline]
pub fn halves(cell: IVec2) -> [[usize; 3]; 2] {
    if falls(cell) { [[0, 1, 3], [0, 3, 2]] } else { [[0, 1, 2], [1, 3, 2]] }
}

/// Each corner's share in a point of a cell, which is measured from the first corner.
pub fn shares(falls: bool, DVec2 { x, y }: DVec2) -> DVec4 {
    match falls {
        true if x > y => dvec4(1.0 - x, x - y, 0.0, y),
        true => dvec4(1.0 - y, 0.0, y - x, x),
        false if x + y > 1.0 => dvec4(0.0, 1.0 - y, 1.0 - x, x + y - 1.0),
        false => dvec4(1.0 - x - y, x, y, 0.0),
    }
}

/// The height in steps at a grid position, from the base tile that holds it, unless it is in a hole.
pub fn height_in_tile(tile: &[u32], at: DVec2) -> Option<f64> {
    let cell = at.floor().as_ivec2();
    let local = (cell & (TILE_CELLS - 1)) + 1;
    let corners =
        QUADRANTS.map(|step| tile[(local + step).dot(ivec2(1, TILE_PITCH as i32)) as usize]);
    let heights = DVec4::from_array(corners.map(|sample| height(sample).into()));
    (corners[0] & VALID_CELL != 0).then(|| shares(falls(cell), at - cell.as_dvec2()).dot(heights))
}
