//! How select's levels are shared out among its dispatches.
//!
//! Each dispatch waits for the one before, so a workgroup carries its nodes down several levels by
//! itself. With more than three, the densest workgroup would keep the device waiting longer than a
//! dispatch does.

use std::ops::RangeInclusive;

use crate::geo::quadtree::Quadtree;

/// The levels in a stage. The first has the root too, and may have fewer.
pub const STAGE_LEVELS: u32 = 3;

/// The levels of each stage, from the root's.
pub fn stages(tree: Quadtree) -> impl Iterator<Item = RangeInclusive<u32>> {
    let count = tree.top_level.div_ceil(STAGE_LEVELS).max(1);
    (0..count).rev().map(move |stage| {
        let finest = stage * STAGE_LEVELS;
        finest..=if stage + 1 == count { tree.top_level } else { finest + STAGE_LEVELS - 1 }
    })
}

/// Those of select, constrain and emit, each of which waits for the one before.
pub fn dispatches(tree: Quadtree) -> u32 {
    stages(tree).count() as u32 + 2
}
