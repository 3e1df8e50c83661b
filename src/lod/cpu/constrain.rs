//! Raises every vertex to the weight of all that need it, which completes the Röttger matrix.
//! Twin of `shaders/constrain.wgsl`.
//!
//! A midpoint needs the centres on both its sides, and a centre needs the two midpoints of its
//! parent that are its corners. Needs only point up the tree, so one round for each level, from fine
//! to coarse, meets them all.

use glam::IVec2;

use super::Frame;
use crate::geo::quadtree::{Quadtree, SIDES, apexes, level_of};
use crate::lod::FULL;

/// Raises a centre to `weight`, and lists its node if it was not split. Returns whether it rose.
fn raise_centre(frame: &mut Frame, centre: IVec2, weight: u32) -> bool {
    let (level, before) = (level_of(centre) as usize, frame.weights.raise(centre, weight));
    if before == 0 {
        frame.split[level].push(centre);
        frame.counts.forced[level] += 1;
    }
    frame.counts.raised_levels |= u32::from(before < weight) << level;
    before < weight
}

pub fn constrain(tree: &Quadtree, frame: &mut Frame) {
    for level in 0..frame.requested.len() {
        for centre in tree.pinned_nodes(level as u32) {
            raise_centre(frame, centre, FULL);
            for side in SIDES.into_iter().filter(|&side| tree.is_midpoint_pinned(centre, side)) {
                frame.weights.raise(centre + (side << level as u32), FULL);
            }
        }
        let with_twin = |(midpoint, weight)| {
            [midpoint].into_iter().chain(tree.twin(midpoint)).map(move |copy| (copy, weight))
        };
        for (midpoint, weight) in
            std::mem::take(&mut frame.requested[level]).into_iter().flat_map(with_twin)
        {
            if frame.weights.raise(midpoint, weight) >= weight {
                continue;
            }
            for centre in apexes(midpoint).into_iter().filter(|&centre| tree.has_node(centre)) {
                // The root is always `FULL`, so a node that rises has a parent.
                if raise_centre(frame, centre, weight) {
                    frame.requested[level + 1]
                        .extend(apexes(centre).map(|corner| (corner, weight)));
                }
            }
        }
    }
}
