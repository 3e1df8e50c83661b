//! Removes a third to a half of the vertices from a mesh that fits, and leaves one that still does.
//!
//! A vertex is removed if *any* triangulation of its neighbours fits, Delaunay or not, so the edges
//! come to follow ridges and valleys. One that must stay is moved to an adjacent sample where it
//! fits too, which lets some of its neighbours be removed.

use glam::{IVec2, Vec2, ivec2, vec2};
use multiversion::multiversion;

use super::mesh::BlockMesh;
use super::raster::{Point, Raster, get_area, get_index};

/// Whether each sweep moves the vertices that it cannot remove.
const SWEEP_MOVES_VERTICES: [bool; 3] = [false, true, false];
/// A vertex with more neighbours waits until some have been removed. It is one SIMD register.
const MAX_VALENCE: usize = 8;
/// The most times as long as it is wide that a new triangle may be.
const MAX_ASPECT_RATIO: f32 = 20.0;
const MOVES: [IVec2; 8] = [
    ivec2(1, 0),
    ivec2(0, 1),
    ivec2(-1, 0),
    ivec2(0, -1),
    ivec2(1, 1),
    ivec2(-1, 1),
    ivec2(1, -1),
    ivec2(-1, -1),
];

/// Whether a triangle has positive area, and is within [`MAX_ASPECT_RATIO`].
#[inline(always)]
fn is_well_shaped(a: Vec2, b: Vec2, c: Vec2) -> bool {
    // Unlike `f32::max`, this is one instruction.
    let max = |p: f32, q: f32| if p > q { p } else { q };
    let longest = max(max(a.distance_squared(b), b.distance_squared(c)), c.distance_squared(a));
    MAX_ASPECT_RATIO * (b - a).perp_dot(c - a) > longest
}

/// The columns, rows and heights of a vertex's neighbours, relative to it.
type RingLanes = [[f32; MAX_VALENCE]; 3];

/// A bit for each neighbour between `i` and `j` whose triangle with them is well shaped, and within
/// `max_error` of the vertex if it covers that. It is a filter ahead of the exact tests.
#[multiversion(targets("x86_64+avx2"))]
fn find_candidate_apexes(ring: &RingLanes, i: usize, j: usize, max_error: f32) -> u32 {
    let [x, y, z] = ring;
    let (a, c, mut bits) = (vec2(x[i], y[i]), vec2(x[j], y[j]), 0);
    for k in 0..MAX_VALENCE {
        let b = vec2(x[k], y[k]);
        let [u, v, w] = [b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)];
        let is_within = (u * z[i] + v * z[k] + w * z[j]).abs() <= max_error * (u + v + w);
        let is_candidate =
            is_well_shaped(a, b, c) & ((u < 0.0) | (v < 0.0) | (w < 0.0) | is_within);
        bits |= u32::from(is_candidate).wrapping_neg() & (1 << k);
    }
    bits & ((1 << j) - (2 << i))
}

/// A bit for each of [`MOVES`] that leaves every triangle round a vertex well shaped.
#[multiversion(targets("x86_64+avx2"))]
fn find_candidate_moves(at: IVec2, ring: &[Point]) -> u8 {
    let (mut allowed, mut from) = ([-1_i32; MOVES.len()], (ring[ring.len() - 1].at - at).as_vec2());
    for to in ring.iter().map(|corner| (corner.at - at).as_vec2()) {
        for i in 0..MOVES.len() {
            allowed[i] &= -i32::from(is_well_shaped(MOVES[i].as_vec2(), from, to));
        }
        from = to;
    }
    (0..MOVES.len()).fold(0, |bits, i| bits | allowed[i] & (1 << i)) as u8
}

/// The indices of the bits that are set, from the lowest.
#[inline(always)]
fn iter_set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = bits.lowest_one()?;
        bits &= bits - 1;
        Some(index as usize)
    })
}

/// A memoized search for a triangulation of a vertex's neighbours that fits.
struct RingSearch<'a> {
    raster: &'a Raster,
    ring: &'a [Point],
    lanes: RingLanes,
    /// For each chord, the third corner of its triangle, or one of the states below.
    apexes: [[u8; MAX_VALENCE]; MAX_VALENCE],
}

impl RingSearch<'_> {
    const UNKNOWN: u8 = 0;
    /// The chord fits, and the polygon behind it is yet to be searched.
    const CHORD_FITS: u8 = u8::MAX - 1;
    const INFEASIBLE: u8 = u8::MAX;

    #[inline(always)]
    fn test_chord(&mut self, i: usize, j: usize) -> bool {
        if j > i + 1 && self.apexes[i][j] == Self::UNKNOWN {
            let fits = self.raster.edge_fits([self.ring[i], self.ring[j]]);
            self.apexes[i][j] = if fits { Self::CHORD_FITS } else { Self::INFEASIBLE };
        }
        self.apexes[i][j] != Self::INFEASIBLE
    }

    /// Whether the polygon from corner `i` to corner `j`, whose chord fits, can be triangulated.
    fn fill_polygon(&mut self, i: usize, j: usize) -> bool {
        if self.apexes[i][j] == Self::CHORD_FITS {
            let candidates = find_candidate_apexes(&self.lanes, i, j, self.raster.max_error as f32);
            let apex = iter_set_bits(candidates).find(|&k| {
                self.apexes[i][k].max(self.apexes[k][j]) != Self::INFEASIBLE
                    && self.test_chord(i, k)
                    && self.test_chord(k, j)
                    && self.raster.interior_fits([self.ring[i], self.ring[k], self.ring[j]])
                    && self.fill_polygon(i, k)
                    && self.fill_polygon(k, j)
            });
            self.apexes[i][j] = apex.map_or(Self::INFEASIBLE, |k| k as u8);
        }
        self.apexes[i][j] != Self::INFEASIBLE
    }
}

impl BlockMesh {
    /// Leaves the block's sides as they are, and nodata outlines where they are.
    pub fn decimate(&mut self, raster: &Raster) {
        // Row-major order removes more than the order of insertion or its reverse.
        let mut order = Vec::from_iter(
            (self.points.iter().enumerate())
                .filter(|(_, point)| raster.is_interior(point.at))
                .map(|(vertex, point)| (get_index(point.at) as u64) << 32 | vertex as u64),
        );
        order.sort_unstable();
        let (mut ring, mut is_dirty) = (Vec::new(), vec![true; self.points.len()]);
        for moves_vertices in SWEEP_MOVES_VERTICES {
            for vertex in order.iter().map(|&key| key as u32 as usize) {
                if !std::mem::take(&mut is_dirty[vertex]) {
                    continue;
                }
                self.links.star(vertex as u32, &mut self.cavity);
                ring.clear();
                ring.extend(self.cavity.ring.iter().map(|&(other, _)| self.get_point(other)));
                if ring.len() < 3 {
                    continue;
                }
                if self.remove_vertex(raster, vertex, &ring)
                    || moves_vertices && self.move_vertex(raster, vertex, &ring)
                {
                    is_dirty[vertex] = true;
                    self.cavity.ring.iter().for_each(|&(other, _)| is_dirty[other as usize] = true);
                }
            }
        }
    }

    fn remove_vertex(&mut self, raster: &Raster, vertex: usize, ring: &[Point]) -> bool {
        let (removed, last) = (self.points[vertex], ring.len() - 1);
        let keeps_outline = || {
            get_area([ring[0], removed, ring[last]]) == 0 && raster.edge_fits([ring[0], ring[last]])
        };
        if last >= MAX_VALENCE || self.cavity.is_open() && !keeps_outline() {
            return false;
        }
        let mut search =
            RingSearch { raster, ring, lanes: Default::default(), apexes: Default::default() };
        for (i, point) in ring.iter().enumerate() {
            let delta = (point.at - removed.at).extend(point.height - removed.height).as_vec3();
            (0..3).for_each(|axis| search.lanes[axis][i] = delta[axis]);
        }
        search.apexes[0][last] = RingSearch::CHORD_FITS;
        let is_filled = search.fill_polygon(0, last);
        if is_filled {
            self.links.fill(&self.cavity, vertex as u32, |i, j| search.apexes[i][j].into());
        }
        is_filled
    }

    fn move_vertex(&mut self, raster: &Raster, vertex: usize, ring: &[Point]) -> bool {
        if self.cavity.is_open() {
            return false;
        }
        let at = self.points[vertex].at;
        // The neighbour that failed one move is likely to fail the next, so it is tested first.
        let mut last_failure = 0;
        for index in
            iter_set_bits(find_candidate_moves(at, ring).rotate_right(vertex as u32).into())
        {
            let point = raster.get_point(at + MOVES[(vertex + index) % MOVES.len()]);
            let get_triangle = |i: usize| [point, ring[i], *ring.get(i + 1).unwrap_or(&ring[0])];
            let order = || (last_failure..ring.len()).chain(0..last_failure);
            let failure = order()
                .find(|&i| !raster.edge_fits([point, ring[i]]))
                .or_else(|| order().find(|&i| !raster.interior_fits(get_triangle(i))));
            let Some(failure) = failure else {
                self.points[vertex] = point;
                return true;
            };
            last_failure = failure;
        }
        false
    }
}
