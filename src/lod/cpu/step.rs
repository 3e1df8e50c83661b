//! Which test left a triangle as it is. Twin of `shaders/step.wgsl`.

use glam::IVec2;

use super::bounds::Bounds;
use super::criterion::Seen;
use super::pages::Pages;
use crate::geo::quadtree::{SIDES, level_of};
use crate::lod::settings::PipelineKey;
use crate::lod::view::View;
use crate::lod::{FULL, Step};

/// The corners are in the order of the draw: the fan's centre first.
pub fn step_of(pages: &Pages, view: &View, key: PipelineKey, [hub, p, q]: [IVec2; 3]) -> Step {
    let is_centre = p.cmpeq(hub).any() || q.cmpeq(hub).any();
    if is_centre && level_of(hub) == 0 {
        return Step::Finest;
    }
    // Half of an edge triangle is a centre triangle of the node's child.
    let corner = if p.cmpne(hub).all() { p } else { q };
    let (centre, corners) = if is_centre {
        ((hub + corner) / 2, [p + q - corner, hub, corner])
    } else {
        (hub, [hub, p, q])
    };
    let Some(node) = pages.node(centre).filter(|node| node.record.covered != 0) else {
        return Step::Inherited;
    };
    let (bounds, level) = (&Bounds::new(view, key, centre, &node.record), level_of(centre));
    let seen = Seen { view, key, bounds, level };
    if seen.facing_weight(node.page.rises(node.local)) < FULL {
        return Step::BackFacing;
    }
    let side =
        SIDES.iter().position(|&side| side == (p + q - 2 * hub).signum()).filter(|_| !is_centre);
    let excess = seen.excess(&node.record);
    if side.map_or(excess.centre, |side| excess.edges[side]) > 0 {
        return Step::Inherited;
    }
    let Some(normals) = node.page.normals() else { return Step::Geometry };

    let corners =
        corners.map(|at| seen.unit_normal(normals.normal(node.local + ((at - centre) >> level))));
    let deviation = seen.deviations(normals.deviations(node.local))[side.unwrap_or(4)];
    match seen.test(corners, deviation, is_centre, &seen.surround()) {
        tests if tests.size <= 0 => Step::Small,
        tests if tests.unlit <= 0 => Step::Unlit,
        tests if tests.excess() > 0 => Step::Inherited,
        tests if tests.linear > tests.shift.min(tests.brightness) => Step::Linear,
        tests if tests.shift <= 0 => Step::Shift,
        _ => Step::Brightness,
    }
}
