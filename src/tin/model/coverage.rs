//! Hands the [fragments](super::fragment) of a sector's triangles over to the fan that replaces them.

use super::fragment::{
    Clipper, Corner, SlotFragments, append_fragment, append_hull, get_rounding, interpolate,
    iter_corners, iter_fragments,
};
use super::original::Original;
use super::sector::Sector;

/// What one triangle of a fan stands for.
#[derive(Debug, Default)]
pub struct Assignment {
    pub fragments: Vec<Corner>,
    /// An upper bound on their distance from the triangle.
    pub distance: f64,
}

#[derive(Debug, Default)]
pub struct Coverage {
    /// One for each triangle of the fan, followed by spare buffers.
    pub assignments: Vec<Assignment>,
    /// The sector's fragments, or none until they are gathered.
    fragments: Vec<Corner>,
    hull_corners: Vec<Corner>,
    clipper: Clipper,
}

impl Coverage {
    /// Forgets the last sector.
    pub fn clear(&mut self) {
        self.fragments.clear();
    }

    /// Collects the fragments of `slots`, and merges those of the same original triangle.
    fn gather_fragments(&mut self, stored: &SlotFragments, slots: &[u32]) {
        let mut polygons = Vec::with_capacity(64);
        for &slot in slots {
            let Some(list) = &stored[slot as usize] else {
                self.fragments.push(Corner::for_whole(slot));
                continue;
            };
            for fragment in iter_fragments(list) {
                match fragment {
                    &[whole] => self.fragments.push(whole),
                    _ => polygons.push((fragment[0].triangle, fragment)),
                }
            }
        }
        polygons.sort_unstable_by_key(|&(triangle, _)| triangle);
        for group in polygons.chunk_by(|a, b| a.0 == b.0) {
            if let [(_, fragment)] = group {
                self.fragments.extend_from_slice(fragment);
            } else {
                self.hull_corners.clear();
                group
                    .iter()
                    .for_each(|(_, fragment)| self.hull_corners.extend_from_slice(fragment));
                append_hull(&mut self.fragments, &mut self.hull_corners);
            }
        }
    }

    /// Cuts the sector's fragments along the spokes of its fan. Returns the fan's distance from
    /// them, or stops at a lower bound that exceeds `limit`.
    pub fn assign_fragments(
        &mut self,
        original: &Original,
        stored: &SlotFragments,
        sector: &Sector,
        limit: f64,
    ) -> f64 {
        if self.fragments.is_empty() {
            self.gather_fragments(stored, &sector.hole.triangles);
        }
        let Self { assignments, fragments, clipper, .. } = self;
        assignments.resize_with(assignments.len().max(sector.fan.len()), Assignment::default);
        for assignment in &mut assignments[..sector.fan.len()] {
            assignment.fragments.clear();
            assignment.distance = 0.0;
        }
        let (apex, is_reflex, mut max_distance) = (sector.get_apex(), sector.is_reflex(), 0.0_f64);
        for fragment in iter_fragments(fragments) {
            let corners = original.links.corners(fragment[0].triangle);
            let vertices = corners.map(|vertex| original.vertices.at(vertex) - sector.centre);
            let rounding = get_rounding(vertices);
            let mut assign_part = |owner: usize, part: &[Corner]| {
                let (gauge, own) = (&sector.fan[owner], &mut assignments[owner]);
                iter_corners(part).map(|at| interpolate(vertices, at)).for_each(|position| {
                    own.distance = own.distance.max(gauge.distance(position) + rounding);
                });
                append_fragment(&mut own.fragments, part);
                max_distance = max_distance.max(own.distance);
            };
            // A spoke's plane parts the fan only within half a turn of the spoke.
            let positions = iter_corners(fragment).map(|at| interpolate(vertices, at));
            let [first, last] = match is_reflex {
                true => sector.find_owner_range(positions, rounding),
                false => [0, sector.fan.len() - 1],
            };
            clipper.load(fragment);
            for owner in first..last {
                if let Some(part) =
                    clipper.cut(vertices, apex, sector.get_spoke_normal(owner), rounding)
                {
                    assign_part(owner, part);
                }
                if clipper.is_empty() {
                    break;
                }
            }
            if !clipper.is_empty() {
                assign_part(last, clipper.get_rest());
            }
            if max_distance > limit {
                break;
            }
        }
        max_distance
    }
}
