//! Finds which triangles of any soup meet which, and turns them all the same way.

use glam::{DVec3, UVec3};
use rayon::prelude::*;

use crate::export::Surface;
use crate::tin::links::{Links, NONE, next, previous};

/// A position's place along a Z-shaped curve through a cube.
fn along_curve(at: DVec3, [low, high]: [DVec3; 2]) -> u32 {
    let cell =
        ((at - low) * (1023.0 / (high - low).max_element())).as_uvec3().min(UVec3::splat(1023));
    let spread = |bits: u32| {
        [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)]
            .into_iter()
            .fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2
}

/// The triangles with vertices at equal positions made one, less those that then have no three.
/// What is near in space is put near in memory.
pub fn weld(surface: &Surface, bounds: [DVec3; 2]) -> Surface {
    let keyed = |(i, &at): (usize, &DVec3)| u64::from(along_curve(at, bounds)) << 32 | i as u64;
    let mut order: Vec<u64> = surface.positions.par_iter().enumerate().map(keyed).collect();
    order.par_sort_unstable();
    let at = |key: &u64| surface.positions[*key as u32 as usize] + 0.0;
    let (mut positions, mut welded) = (Vec::new(), vec![0; order.len()]);
    for in_cell in order.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
        in_cell.sort_unstable_by_key(|key| at(key).to_array().map(f64::to_bits));
        for key in &*in_cell {
            positions.extend(Some(at(key)).filter(|at| positions.last() != Some(at)));
            welded[*key as u32 as usize] = positions.len() as u32 - 1;
        }
    }
    let lowest_first = |corners: &[u32; 3]| match corners.map(|i| welded[i as usize]) {
        [a, b, c] if a == b || b == c || c == a => None,
        [a, b, c] => [[a, b, c], [b, c, a], [c, a, b]].into_iter().min_by_key(|corners| corners[0]),
    };
    let mut triangles: Vec<_> = surface.triangles.par_iter().filter_map(lowest_first).collect();
    triangles.par_sort_by_key(|corners| corners[0]);
    Surface { positions, triangles }
}

/// Makes twins of the edges that two triangles share, whichever way they run, and drops repeated
/// triangles. An edge of three or more is a border of each. `leaving` is yet to be found.
pub fn pair(triangles: Vec<[u32; 3]>, vertices: usize) -> Links {
    let starts = triangles.into_flattened();
    let mut links = Links { twins: vec![NONE; starts.len()], starts, leaving: Vec::new() };
    let ends = |edge: u32| [links.start(edge), links.start(next(edge))];
    let edges = 0..links.starts.len() as u32;

    // A counting sort by the lower end.
    let mut firsts = vec![0; vertices + 1];
    edges.clone().map(ends).for_each(|[a, b]| firsts[a.min(b) as usize] += 1);
    (0..vertices).for_each(|i| firsts[i + 1] += firsts[i]);
    let mut sorted = vec![[0; 3]; links.starts.len()];
    for (edge, [a, b]) in edges.map(|edge| (edge, ends(edge))) {
        firsts[a.min(b) as usize] -= 1;
        sorted[firsts[a.min(b) as usize]] = [a.max(b), links.start(previous(edge)), edge];
    }
    for range in firsts.windows(2) {
        let fan = &mut sorted[range[0]..range[1]];
        fan.sort_unstable();
        for along_edge in fan.chunk_by(|a, b| a[0] == b[0]) {
            let mut distinct = along_edge.chunk_by(|a, b| a[1] == b[1]).map(|copies| copies[0][2]);
            if let [Some(edge), Some(twin), None] = [(); 3].map(|()| distinct.next()) {
                links.join(edge, twin);
            }
            for copies in along_edge.windows(2).filter(|pair| pair[0][1] == pair[1][1]) {
                links.starts[copies[1][2] as usize] = NONE;
            }
        }
    }
    links
}

impl Links {
    fn is_against_twin(&self, edge: u32) -> bool {
        self.twin(edge) != NONE && self.start(edge) == self.start(self.twin(edge))
    }

    fn turn_over(&mut self, triangle: u32) {
        let first = 3 * triangle;
        self.starts.swap(first as usize + 1, first as usize + 2);
        self.twins.swap(first as usize, first as usize + 2);
        for edge in [first, first + 2] {
            if self.twin(edge) != NONE {
                self.join(edge, self.twin(edge));
            }
        }
    }

    /// Turns the triangles of each connected part the way that most of them are. One that has no
    /// two sides gets a border where they meet. Returns whether every part is closed and faces out.
    pub fn orient(&mut self, positions: &[DVec3]) -> bool {
        let mut is_reached =
            Vec::from_iter(self.starts.iter().step_by(3).map(|&start| start == NONE));
        let (mut part, mut is_solid) = (Vec::new(), true);
        for seed in 0..is_reached.len() {
            if std::mem::replace(&mut is_reached[seed], true) {
                continue;
            }
            part.clear();
            part.push(seed as u32);
            let (origin, mut volume) = (positions[self.start(3 * seed as u32) as usize], 0.0);
            let (mut done, mut turned) = (0, 0);
            while let Some(&triangle) = part.get(done) {
                for edge in 3 * triangle..3 * triangle + 3 {
                    let (twin, is_against) = (self.twin(edge), self.is_against_twin(edge));
                    if twin != NONE && !std::mem::replace(&mut is_reached[twin as usize / 3], true)
                    {
                        part.push(twin / 3);
                        if is_against {
                            self.turn_over(twin / 3);
                            turned += 1;
                        }
                    } else if is_against {
                        (self.twins[edge as usize], self.twins[twin as usize]) = (NONE, NONE);
                    }
                    is_solid &= self.twin(edge) != NONE;
                }
                let [a, b, c] = self.corners(triangle).map(|i| positions[i as usize] - origin);
                volume += a.dot(b.cross(c));
                done += 1;
            }
            if 2 * turned > part.len() {
                part.iter().for_each(|&triangle| self.turn_over(triangle));
                volume = -volume;
            }
            is_solid &= volume > 0.0;
        }
        is_solid
    }
}
