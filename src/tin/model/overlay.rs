//! Finds the [fragments](super::fragment) of a mesh that was simplified without them.
//!
//! Each original triangle starts at a nearby triangle of the mesh, and whatever lies beyond one of
//! that triangle's edges passes to the neighbour there. Any outcome covers the original, so the
//! distance that is measured is an upper bound even where this walk goes wrong.

use glam::DVec3;
use rayon::prelude::*;

use super::Distance;
use super::collapse::Coarse;
use super::fragment::{
    Clipper, Corner, SlotFragments, append_fragment, get_rounding, interpolate, iter_corners,
    iter_fragments,
};
use super::measure::Gauge;
use crate::tin::links::NONE;

/// A fragment that has crossed this many edges stays where it is.
const MAX_STEP_COUNT: u32 = 64;
/// About how many triangles are searched for a fragment that is too far from its own.
const SEARCH_SIZE: usize = 128;
/// How many original triangles a thread takes at a time.
const CHUNK_SIZE: u32 = 4096;

/// Fragments, and a value for each.
#[derive(Default)]
struct FragmentList<T> {
    corners: Vec<Corner>,
    values: Vec<T>,
}

struct Overlay<'a> {
    coarse: &'a Coarse<'a>,
    limit: f64,
    /// The slot that stands for each removed vertex, or `NONE`.
    owners: Vec<u32>,
    /// For each slot, the unit vector along which distances are measured.
    directions: Vec<DVec3>,
}

/// The fragments of each slot of `coarse`, unless one is further than `limit` from its triangle.
pub fn find_fragments(coarse: &Coarse, limit: f64) -> Option<SlotFragments> {
    let slot_count = coarse.heads.len() as u32;
    let mut owners = vec![NONE; coarse.tails.len()];
    for slot in 0..slot_count {
        coarse.iter_points(slot).for_each(|vertex| owners[vertex as usize] = slot);
    }
    let get_direction = |slot: u32| {
        if coarse.links.start(3 * slot) == NONE {
            return DVec3::ZERO;
        }
        let [a, b, c] = coarse.get_positions(slot);
        let normal = (b - a).cross(c - a);
        match coarse.original.distance {
            Distance::Nearest => normal.normalize_or_zero(),
            Distance::Vertical => DVec3::Z * normal.z.signum(),
        }
    };
    let directions = (0..slot_count).into_par_iter().map(get_direction).collect();
    let overlay = Overlay { coarse, limit, owners, directions };

    let chunks = (0..slot_count.div_ceil(CHUNK_SIZE)).into_par_iter().map(|chunk| {
        let (mut found, mut buffers) = Default::default();
        (chunk * CHUNK_SIZE..slot_count.min((chunk + 1) * CHUNK_SIZE))
            .all(|triangle| overlay.walk_triangle(triangle, &mut found, &mut buffers))
            .then_some(found)
    });
    let mut lists = vec![Vec::new(); slot_count as usize];
    for found in chunks.collect::<Option<Vec<FragmentList<u32>>>>()? {
        for (fragment, slot) in iter_fragments(&found.corners).zip(found.values) {
            lists[slot as usize].extend_from_slice(fragment);
        }
    }
    Some(lists.into_iter().map(|list| Some(list.into())).collect())
}

impl Overlay<'_> {
    /// A slot near a triangle of the original: that of a removed corner, or else one at a corner.
    fn find_start(&self, corners: [u32; 3]) -> u32 {
        let [a, b, c] = corners.map(|vertex| self.owners[vertex as usize]);
        match a.min(b).min(c) {
            NONE => self.coarse.links.leaving[corners[0] as usize] / 3,
            slot => slot,
        }
    }

    /// Appends an original triangle's fragments and their slots to `found`. Returns whether they are
    /// all within the limit. `pending` is a stack of fragments with their slots and step counts.
    fn walk_triangle(
        &self,
        triangle: u32,
        found: &mut FragmentList<u32>,
        (clipper, pending): &mut (Clipper, FragmentList<[u32; 2]>),
    ) -> bool {
        let Coarse { original, links, .. } = self.coarse;
        let (corners, whole) = (original.links.corners(triangle), [Corner::for_whole(triangle)]);
        if corners[0] == NONE {
            return true;
        } else if corners == links.corners(triangle) {
            append_fragment(&mut found.corners, &whole);
            found.values.push(triangle);
            return true;
        }
        append_fragment(&mut pending.corners, &whole);
        pending.values.push([self.find_start(corners), 0]);
        while let Some([mut slot, step_count]) = pending.values.pop() {
            let start = pending.corners.iter().rposition(|corner| corner.is_first).unwrap_or(0);
            clipper.load(&pending.corners[start..]);
            pending.corners.truncate(start);

            let origin = original.vertices.at(corners[0]);
            let vertices = corners.map(|vertex| original.vertices.at(vertex) - origin);
            let own = self.coarse.get_positions(slot).map(|at| at - origin);
            let rounding = get_rounding(vertices) + get_rounding(own);
            for i in (0..3).filter(|_| step_count < MAX_STEP_COUNT) {
                let twin = links.twin(3 * slot + i as u32);
                if twin == NONE || clipper.is_empty() {
                    continue;
                }
                let up = self.directions[slot as usize] + self.directions[twin as usize / 3];
                let inward = up.cross(own[(i + 1) % 3] - own[i]);
                if let Some(outside) = clipper.cut(vertices, own[i], inward, rounding) {
                    append_fragment(&mut pending.corners, outside);
                    pending.values.push([twin / 3, step_count + 1]);
                }
            }
            if clipper.is_empty() {
                continue;
            }
            let fragment = clipper.get_rest();
            let get_distance = |slot: u32| {
                let gauge = self.get_gauge(slot, origin);
                let distances =
                    iter_corners(fragment).map(|at| gauge.distance(interpolate(vertices, at)));
                distances.fold(0.0, f64::max) + get_rounding(vertices) + get_rounding(gauge.corners)
            };
            let mut is_within = get_distance(slot) <= self.limit;
            // The walk can reach a dead end at a ragged border or in a fold.
            if !is_within {
                slot = self.find_nearest_slot(slot, get_distance);
                is_within = get_distance(slot) <= self.limit;
            }
            if is_within {
                append_fragment(&mut found.corners, fragment);
                found.values.push(slot);
            } else if step_count < MAX_STEP_COUNT {
                append_fragment(&mut pending.corners, fragment);
                pending.values.push([slot, step_count + MAX_STEP_COUNT / 4]);
            } else {
                return false;
            }
        }
        true
    }

    /// A slot's triangle, relative to `origin`.
    #[inline(always)]
    fn get_gauge(&self, slot: u32, origin: DVec3) -> Gauge {
        Gauge::new(
            self.coarse.get_positions(slot).map(|at| at - origin),
            self.coarse.original.distance,
        )
    }

    /// The slot with the least distance in a breadth-first search from `start`.
    fn find_nearest_slot(&self, start: u32, get_distance: impl Fn(u32) -> f64) -> u32 {
        let (mut slots, mut index) = (vec![start], 0);
        while let Some(&slot) = slots.get(index).filter(|_| slots.len() < SEARCH_SIZE) {
            for twin in (3 * slot..3 * slot + 3).map(|edge| self.coarse.links.twin(edge)) {
                if twin != NONE && !slots.contains(&(twin / 3)) {
                    slots.push(twin / 3);
                }
            }
            index += 1;
        }
        slots.into_iter().min_by_key(|&slot| get_distance(slot).to_bits()).unwrap_or(start)
    }
}
