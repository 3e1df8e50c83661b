//! Samples that a mesh is likely to need, found without measuring any triangle.
//!
//! They are inserted in spatial order, which is much faster than greedy insertion and ends in as few
//! triangles.

use glam::{IVec2, ivec2};

use super::raster::Raster;

/// The spacings of the lattices that are searched, in cells.
const SPACINGS: [i32; 6] = [64, 32, 16, 8, 4, 2];

/// Appends the interior samples of a restricted quadtree that are more than `max_error` from the
/// midpoint of two opposite neighbours at their own level, from coarse to fine.
pub fn find_seeds(raster: &Raster, seeds: &mut Vec<IVec2>) {
    let [first, last] = raster.bounds;
    let get_height = |at: IVec2| i64::from(raster.get_point(at).height);
    for spacing in SPACINGS {
        // The range of lattice points whose neighbours are in the block.
        let [min, max] = [(first + spacing - 1) / spacing + 1, last / spacing - 1];
        // The centres of the squares have two odd coordinates, and the midpoints of their sides one.
        for (odd_count, directions) in [(2, [ivec2(1, 1), ivec2(1, -1)]), (1, [IVec2::X, IVec2::Y])]
        {
            let mut is_reversed = false;
            for y in min.y..=max.y {
                let start = seeds.len();
                let row = (min.x..=max.x).filter(|x| x % 2 + y % 2 == odd_count);
                seeds.extend(row.map(|x| ivec2(x, y) * spacing).filter(|&at| {
                    directions.iter().map(|&direction| direction * spacing).any(|step| {
                        let sum = get_height(at - step) + get_height(at + step);
                        (sum - 2 * get_height(at)).abs() > 2 * raster.max_error
                    })
                }));
                // Rows alternate in direction, so each search starts beside the last insertion.
                if is_reversed {
                    seeds[start..].reverse();
                }
                is_reversed ^= seeds.len() > start;
            }
        }
    }
}
