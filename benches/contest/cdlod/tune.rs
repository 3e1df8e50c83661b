//! The shortest ranges at which a view is accurate enough, by measuring every sample in it.

use rayon::prelude::*;
use terrafan::glam::{IVec2, Vec3A, Vec3Swizzles, ivec2};
use terrafan::{Projection, Terrain};

use super::tree::{Patch, Sight, falls};
use super::{Plan, Tree};

/// The morphed surface is the same for any size of patch.
const PATCH_CELLS: i32 = 8;

/// How many of a patch's samples are in view, and how many of those are drawn over 1 px off.
fn count(tree: &Tree, sight: &Sight, plan: Plan, Patch { origin, level }: Patch) -> [u64; 2] {
    let [start, end] = plan.morph(level);
    let drawn = |vertex: IVec2| {
        let at = origin + (vertex << level);
        let distance = sight.distance(at.extend(tree.height(at)).as_vec3a());
        let morph = ((distance - start) / (end - start)).clamp(0.0, 1.0);
        tree.height(at) as f32 + 0.5 * morph * tree.twice_off(at, level) as f32
    };
    let square = |side: i32| (0..side).flat_map(move |y| (0..side).map(move |x| ivec2(x, y)));
    let vertices = Vec::from_iter(square(PATCH_CELLS + 1).map(drawn));
    let (mut seen, mut over, stride) = (0, 0, 1 << level);
    for cell in square(PATCH_CELLS) {
        let [a, b, c, d] = [0, 1, PATCH_CELLS + 1, PATCH_CELLS + 2]
            .map(|step| vertices[(cell.y * (PATCH_CELLS + 1) + cell.x + step) as usize]);
        square(stride).for_each(|within| {
            let (at, part) = (origin + cell * stride + within, within.as_vec2() / stride as f32);
            let height = tree.height(at);
            let truth = sight.in_view(at.extend(height).as_vec3a());
            if truth.xy().abs().cmple(sight.half_size * truth.z).all() {
                let twist =
                    if falls(cell) { part.min_element() } else { (part.x + part.y - 1.0).max(0.0) };
                let drawn = a + (b - a) * part.x + (c - a) * part.y + (a - b - c + d) * twist;
                let shown: Vec3A = truth + sight.view_from_grid.z_axis * (drawn - height as f32);
                seen += 1;
                over +=
                    u64::from((shown.xy() / shown.z).distance_squared(truth.xy() / truth.z) > 1.0);
            }
        });
    }
    [seen, over]
}

/// The shortest ranges, to 1%, that leave no more than each share of the samples over 1 px.
pub fn least_ranges<const N: usize>(
    tree: &Tree,
    terrain: &Terrain,
    seen: &Projection,
    shares: [f64; N],
) -> [f32; N] {
    let sight = &Sight::new(terrain, seen);
    let share_over = |range| {
        let plan = Plan { range, patch_cells: PATCH_CELLS };
        let patches = tree.select(sight, plan).into_par_iter();
        let counts = patches.map(|patch| count(tree, sight, plan, patch));
        let [seen, over] = counts.reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
        over as f64 / seen.max(1) as f64
    };
    shares.map(|most| {
        let (mut short, mut enough) = (Plan::LEAST_RANGE_IN_PATCHES * PATCH_CELLS as f32, 16_384.0);
        while enough > 1.01 * short {
            let range = f32::sqrt(short * enough);
            *(if share_over(range) > most { &mut short } else { &mut enough }) = range;
        }
        enough
    })
}
