//! Turns each split node into a fan round its centre. Twin of `shaders/emit.wgsl`.

use glam::IVec2;

use super::bounds::Bounds;
use super::pages::Pages;
use super::{Frame, Weights};
use crate::geo::quadtree::{CORNERS, Quadtree, SIDES, centre_above, level_of};
use crate::lod::settings::PipelineKey;
use crate::lod::view::View;
use crate::lod::{Criterion, FULL, Stitch};

pub fn emit(pages: &Pages, view: &View, key: PipelineKey, frame: &mut Frame) {
    let tree = pages.tree;
    let finest = frame.counts.finest_level(tree, view.capacity);
    for level in 0..finest {
        frame.split[level as usize] = tree.pinned_nodes(level).collect();
    }
    for &centre in frame.split.iter().flatten() {
        if key.stitch == Stitch::Delete {
            delete_edges(&pages.tree, &mut frame.weights, centre);
        }
        let Some(record) = pages.record(centre) else { continue };
        let range = pages.record(drawn_range(key, &frame.weights, centre)).unwrap_or(record);
        if view.cull != 0 && Bounds::new(view, key, centre, &range).frustum_weight(view) < FULL {
            continue;
        }

        let level = level_of(centre);
        let is_split = |i: usize| {
            let child = centre + ((CORNERS[i] << level) >> 1);
            match level > finest {
                true => frame.weights.get(child) > 0,
                false => level > 0 && tree.is_pinned(child),
            }
        };
        let drawn: [bool; 4] =
            std::array::from_fn(|i| record.covered >> i & 1 == 1 && !is_split(i));
        let mut fan = Vec::with_capacity(8);
        let mut touched = 0;
        for (side, next) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
            let [start, midpoint, end] =
                [CORNERS[side], SIDES[side], CORNERS[next]].map(|step| centre + (step << level));
            let mut add = |quadrants: u32, corners: [IVec2; 3]| {
                fan.push(corners.map(Into::into));
                touched |= quadrants;
            };
            let has_midpoint = match level < finest {
                true => tree.is_midpoint_pinned(centre, SIDES[side]),
                false => frame.weights.get(midpoint) > 0,
            };
            if !has_midpoint {
                if drawn[side] || drawn[next] {
                    add(1 << side | 1 << next, [centre, start, end]);
                }
                continue;
            }
            if drawn[side] {
                add(1 << side, [centre, start, midpoint]);
            }
            if drawn[next] {
                add(1 << next, [centre, midpoint, end]);
            }
        }
        frame.counts.fans += u32::from(!fan.is_empty());
        frame.counts.triangles += fan.len() as u32;
        frame.triangles[usize::from(touched & !record.whole != 0)].extend(fan);
    }
}

/// A node whose heights hold the morphed fan, give or take the bound. Under the paper's criteria
/// there is no bound, so it is the first node up the tree that is not morphing.
fn drawn_range(key: PipelineKey, weights: &Weights, mut centre: IVec2) -> IVec2 {
    while key.criterion != Criterion::Bounded && weights.get(centre) < FULL {
        centre = centre_above(centre, level_of(centre) + 1);
    }
    centre
}

/// Gives each midpoint the lesser weight of its two centres, so that it is left out beside a coarser
/// node.
fn delete_edges(tree: &Quadtree, weights: &mut Weights, centre: IVec2) {
    for step in SIDES.map(|side| side << level_of(centre)) {
        let across = tree.wrapped(centre + 2 * step);
        let other = if tree.has_node(across) { weights.get(across) } else { FULL };
        weights.0.insert(centre + step, weights.get(centre).min(other));
    }
}
