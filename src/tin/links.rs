//! Which triangles meet which, as half-edges.
//!
//! Triangle `t` owns the edges `3t` to `3t + 2`, in anticlockwise order. Every change is the same
//! one: the triangles within a polygon are replaced by others.

use std::hint::select_unpredictable;

/// No edge: what lies across a border.
pub const NONE: u32 = u32::MAX;

#[inline(always)]
pub fn next(edge: u32) -> u32 {
    select_unpredictable(edge % 3 == 2, edge.wrapping_sub(2), edge + 1)
}

#[inline(always)]
pub fn previous(edge: u32) -> u32 {
    select_unpredictable(edge.is_multiple_of(3), edge + 2, edge.wrapping_sub(1))
}

/// A mesh in which each vertex has one fan of triangles.
#[derive(Debug, Clone, Default)]
pub struct Links {
    /// The vertex at which each edge starts. It is `NONE` in a triangle that is gone.
    pub starts: Vec<u32>,
    /// The edge that runs the other way.
    pub twins: Vec<u32>,
    /// An edge that leaves each vertex, or `NONE` if it is gone.
    pub leaving: Vec<u32>,
}

/// The polygon round some triangles.
#[derive(Debug, Clone, Default)]
pub struct Hole {
    /// Its corners, anticlockwise, each with the outer twin of the side that starts there.
    pub ring: Vec<(u32, u32)>,
    pub triangles: Vec<u32>,
}

impl Hole {
    pub fn clear(&mut self) {
        self.ring.clear();
        self.triangles.clear();
    }

    /// Whether it is round a vertex on a border. Its last side then cuts that vertex off.
    pub fn is_open(&self) -> bool {
        self.ring.len() > self.triangles.len()
    }
}

impl Links {
    #[inline(always)]
    pub fn start(&self, edge: u32) -> u32 {
        self.starts[edge as usize]
    }

    #[inline(always)]
    pub fn twin(&self, edge: u32) -> u32 {
        self.twins[edge as usize]
    }

    #[inline(always)]
    pub fn corners(&self, triangle: u32) -> [u32; 3] {
        self.starts.as_chunks().0[triangle as usize]
    }

    /// The triangles that are left.
    pub fn triangles(&self) -> impl Iterator<Item = [u32; 3]> {
        self.starts.as_chunks().0.iter().copied().filter(|corners| corners[0] != NONE)
    }

    /// The edges that leave a vertex, anticlockwise up to a border or a whole turn.
    #[inline(always)]
    pub fn spokes(&self, vertex: u32) -> impl Iterator<Item = u32> {
        let first = self.leaving[vertex as usize];
        std::iter::successors(Some(first).filter(|&edge| edge != NONE), move |&edge| {
            Some(self.twin(previous(edge))).filter(|&edge| edge != first && edge != NONE)
        })
    }

    /// Finds the hole that a vertex would leave.
    #[inline]
    pub fn star(&self, vertex: u32, hole: &mut Hole) {
        hole.clear();
        let mut last = NONE;
        for spoke in self.spokes(vertex) {
            hole.ring.push((self.start(next(spoke)), self.twin(next(spoke))));
            hole.triangles.push(spoke / 3);
            last = spoke;
        }
        if last != NONE && self.twin(previous(last)) == NONE {
            hole.ring.push((self.start(previous(last)), NONE));
        }
    }

    /// Makes two edges twins. On a border, a vertex's `leaving` edge is the first of its fan.
    #[inline(always)]
    pub fn join(&mut self, edge: u32, twin: u32) {
        self.twins[edge as usize] = twin;
        match twin {
            NONE => self.leaving[self.starts[edge as usize] as usize] = edge,
            _ => self.twins[twin as usize] = edge,
        }
    }

    /// Makes borders where triangles have gone, and finds each vertex's `leaving` edge afresh.
    pub fn mend(&mut self) {
        self.leaving.fill(NONE);
        for edge in 0..self.starts.len() as u32 {
            let (start, twin) = (self.start(edge), self.twin(edge));
            if start != NONE && (twin == NONE || self.start(twin) == NONE) {
                self.join(edge, NONE);
            } else if start != NONE && self.leaving[start as usize] == NONE {
                self.leaving[start as usize] = edge;
            }
        }
    }

    /// Takes away the triangles of a hole, ahead of filling it.
    #[inline]
    pub fn open(&mut self, hole: &Hole) {
        for &triangle in &hole.triangles {
            self.starts.as_chunks_mut().0[triangle as usize] = [NONE; 3];
        }
        for &(vertex, _) in &hole.ring {
            let leaving = &mut self.leaving[vertex as usize];
            if *leaving != NONE && self.starts[*leaving as usize] == NONE {
                *leaving = NONE;
            }
        }
    }

    /// Puts a triangle in a slot that is free, or just past the last. Its edges are yet to be joined.
    #[inline(always)]
    pub fn put(&mut self, triangle: u32, corners: [u32; 3]) {
        if 3 * triangle as usize == self.starts.len() {
            self.starts.extend([NONE; 3]);
            self.twins.extend([NONE; 3]);
        }
        self.starts.as_chunks_mut().0[triangle as usize] = corners;
        for (edge, vertex) in (3 * triangle..).zip(corners) {
            let leaving = &mut self.leaving[vertex as usize];
            *leaving = if *leaving == NONE { edge } else { *leaving };
        }
    }

    /// Fills the hole of a vertex that goes. The triangle on the chord from corner `i` to a later
    /// corner `j` has its third at `apex(i, j)`. They take the hole's first slots, in ring order of
    /// those third corners.
    pub fn fill(&mut self, hole: &Hole, gone: u32, apex: impl Fn(usize, usize) -> usize) {
        self.open(hole);
        self.leaving[gone as usize] = NONE;
        let last = hole.ring.len() - 1;
        let edge = self.fill_chord(hole, [0, last], &apex);
        self.join(edge, hole.ring[last].1);
    }

    /// Returns the edge from `j` to `i`.
    fn fill_chord(
        &mut self,
        hole: &Hole,
        [i, j]: [usize; 2],
        apex: &impl Fn(usize, usize) -> usize,
    ) -> u32 {
        if j == i + 1 {
            return hole.ring[i].1;
        }
        let k = apex(i, j);
        let triangle = hole.triangles[k - 1];
        self.put(triangle, [i, k, j].map(|corner| hole.ring[corner].0));
        for (edge, chord) in (3 * triangle..).zip([[i, k], [k, j]]) {
            let twin = self.fill_chord(hole, chord, apex);
            self.join(edge, twin);
        }
        3 * triangle + 2
    }

    /// Fills a hole with a fan round a vertex inside it, leaving out the side that it lies on if
    /// that is a border. The hole's `triangles` become the fan's.
    pub fn fan(&mut self, hole: &mut Hole, vertex: u32, on_side: Option<usize>) {
        self.open(hole);
        self.leaving[vertex as usize] = NONE;
        hole.ring.rotate_left(on_side.map_or(0, |side| side + 1));
        let count = hole.ring.len() - usize::from(on_side.is_some());
        let fresh =
            (self.starts.len() as u32 / 3..).take(count.saturating_sub(hole.triangles.len()));
        hole.triangles.extend(fresh);
        hole.triangles.truncate(count);
        let mut before = NONE;
        for (i, &triangle) in hole.triangles.iter().enumerate() {
            let (from, outer) = hole.ring[i];
            self.put(triangle, [vertex, from, hole.ring.get(i + 1).unwrap_or(&hole.ring[0]).0]);
            self.join(3 * triangle, before);
            self.join(3 * triangle + 1, outer);
            before = 3 * triangle + 2;
        }
        self.join(before, if on_side.is_some() { NONE } else { 3 * hole.triangles[0] });
    }
}
