//! The priority queue: collapses are made in the order of their distance from the original.
//!
//! It is a queue of buckets. A *limit* rises in steps, and under each, every vertex whose key is
//! within it is weighed. A key is what the collapse was last found to cost at least, and it is not
//! worked out again until the limit reaches it. Vertices that are not neighbours are weighed side by
//! side, in an order that no thread can change.

use rayon::prelude::*;

use super::collapse::{Coarse, Collapse, Link};
use super::fragment::Corner;
use super::original::Original;
use super::overlay::find_fragments;
use crate::tin::links::{Hole, NONE};

/// Vertices that a thread takes at a time.
const RUN: usize = 256;
/// Vertices that are weighed before any of them is collapsed.
const BATCH: usize = 64 * RUN;
/// The fraction of a model's typical edge length within which it counts as flat.
const FLAT: f64 = 1e-9;
/// One vertex in this many shows how flat a model is.
const SCATTER: usize = 251;

/// Whoever keeps what the collapses did.
pub trait Recorder: Sync {
    type Note: Send;

    /// Takes what it needs of a collapse that is likely to be made.
    fn note(&self, original: &Original, collapse: &Collapse) -> Self::Note;

    /// The collapse is made. Its new triangles take the first slots of each hole.
    fn record(&mut self, note: Self::Note, holes: &[Hole]);
}

impl Recorder for () {
    type Note = ();

    fn note(&self, _: &Original, _: &Collapse) {}

    fn record(&mut self, (): (), _: &[Hole]) {}
}

/// A collapse that is within the limit.
struct Plan<Note> {
    target: u32,
    /// How many of [`Verdicts::moves`] are its own.
    move_count: usize,
    /// The slots of its new triangles, and the fragments that they will stand for.
    fragments: Vec<(u32, Box<[Corner]>)>,
    note: Note,
}

/// What a run of vertices came to.
struct Verdicts<Note> {
    /// A plan or a new key for each vertex.
    each: Vec<Result<Plan<Note>, f64>>,
    /// Original vertices, and the slots of the triangles that will stand for them.
    moves: Vec<[u32; 2]>,
}

pub struct Queue<'a> {
    pub coarse: Coarse<'a>,
    /// The first vertices that are left.
    left: Vec<u32>,
    keys: Vec<f32>,
    /// The last round in which a neighbour was chosen.
    blocked: Vec<u32>,
    /// Whether a vertex has been weighed since its neighbours last changed.
    is_fresh: Vec<bool>,
    /// Whether a collapse of it has failed the test of topology. That is rare, so it is otherwise
    /// tested only when the collapse is made.
    is_tangled: Vec<bool>,
    round: u32,
    link: Link,
    holes: Vec<Hole>,
}

impl<'a> Queue<'a> {
    pub fn new(original: &'a Original) -> Self {
        let (links, count) = (original.links.clone(), original.normals.len());
        let is_first = |&vertex: &u32| original.vertices.first(vertex) == vertex;
        let (heads, tails) = (vec![NONE; links.starts.len() / 3], vec![NONE; count]);
        Self {
            coarse: Coarse {
                original,
                links,
                fragments: Some(vec![None; heads.len()]),
                heads,
                tails,
            },
            left: (0..count as u32).filter(is_first).collect(),
            keys: vec![0.0; count],
            blocked: vec![0; count],
            is_fresh: vec![false; count],
            is_tangled: vec![false; count],
            round: 0,
            link: Link::default(),
            holes: Vec::new(),
        }
    }

    /// Whether a scatter of the vertices shows that few of them are where it is flat, as in a scan.
    fn is_rarely_flat(&self, flat: f64) -> bool {
        let (mut collapse, scatter) = (Collapse::default(), self.left.iter().step_by(SCATTER));
        let flats =
            scatter.filter(|&&vertex| collapse.weigh(&self.coarse, vertex, flat, false).is_ok());
        flats.count() < self.left.len() / SCATTER / 32
    }

    /// The distance within which a vertex counts as flat. It exceeds only a `max_distance` of 0,
    /// where rounding alone would prevent every collapse.
    fn get_flat_limit(&self, max_distance: f64) -> f64 {
        let flat = FLAT * self.coarse.original.scale.edge_length;
        if max_distance > 0.0 { flat.min(max_distance) } else { flat }
    }

    /// Finds the fragments after collapses that were made without them. Returns whether they prove
    /// that the mesh is within `max_distance`.
    pub fn restore_fragments(&mut self, max_distance: f64) -> bool {
        let limit = max_distance.max(self.get_flat_limit(max_distance));
        self.coarse.fragments = find_fragments(&self.coarse, limit);
        self.is_fresh.fill(false);
        self.coarse.fragments.is_some()
    }

    /// Collapses what is flat, and then all that can be within each of some limits that double up to
    /// the last. Under that one, keys are not trusted.
    pub fn run(&mut self, last: f64, count: i32, recorder: &mut impl Recorder) {
        let scale = self.coarse.original.scale;
        let flat = self.get_flat_limit(last);
        let rising =
            (1 - count..=0).map(|octaves| last.min(scale.get_diagonal()) * 2_f64.powi(octaves));
        let mut limits = Vec::from_iter(rising.filter(|&limit| limit > flat));
        if limits.is_empty() || !self.is_rarely_flat(flat) {
            limits.insert(0, flat);
        }
        for (i, &limit) in limits.iter().enumerate() {
            let most_key = if i + 1 == limits.len() { f32::INFINITY } else { limit as f32 };
            loop {
                let leaving = &self.coarse.links.leaving;
                self.left.retain(|&vertex| leaving[vertex as usize] != NONE);
                let is_due = |&vertex: &u32| match (
                    self.keys[vertex as usize],
                    self.is_fresh[vertex as usize],
                ) {
                    (key, true) => f64::from(key) <= limit,
                    (key, false) => key <= most_key,
                };
                let mut due = Vec::from_iter(self.left.iter().copied().filter(is_due));
                if due.is_empty() {
                    break;
                }
                while !due.is_empty() {
                    due = self.pass(&due, limit, recorder);
                }
            }
        }
    }

    /// Weighs and collapses those of some vertices that are not neighbours. Returns the others.
    fn pass(&mut self, due: &[u32], limit: f64, recorder: &mut impl Recorder) -> Vec<u32> {
        let (mut waiting, mut chosen) = (Vec::new(), Vec::new());
        for batch in due.chunks(BATCH) {
            self.round += 1;
            chosen.clear();
            let Coarse { original, links, .. } = &self.coarse;
            for &vertex in batch {
                if self.blocked[vertex as usize] == self.round {
                    waiting.push(vertex);
                    continue;
                }
                chosen.push(vertex);
                for spoke in original.copies(vertex).flat_map(|copy| links.spokes(copy)) {
                    for other in links.corners(spoke / 3) {
                        self.blocked[original.vertices.first(other) as usize] = self.round;
                    }
                }
            }
            let weigh =
                |collapse: &mut Collapse, run: &[u32]| self.weigh(collapse, run, limit, recorder);
            let verdicts: Vec<_> =
                chosen.par_chunks(RUN).map_init(Collapse::default, weigh).collect();
            for (run, Verdicts { each, moves }) in chosen.chunks(RUN).zip(verdicts) {
                let mut moves = &moves[..];
                for (&vertex, verdict) in run.iter().zip(each) {
                    match verdict {
                        Ok(Plan { target, move_count, fragments, note }) => {
                            let own_moves = &moves[..move_count];
                            if let Some(holes) = self.collapse(vertex, target, own_moves, fragments)
                            {
                                recorder.record(note, holes);
                            }
                            moves = &moves[move_count..];
                        }
                        Err(key) => {
                            self.keys[vertex as usize] = (key as f32).next_up();
                            self.is_fresh[vertex as usize] = true;
                        }
                    }
                }
            }
        }
        waiting
    }

    fn weigh<R: Recorder>(
        &self,
        collapse: &mut Collapse,
        run: &[u32],
        limit: f64,
        recorder: &R,
    ) -> Verdicts<R::Note> {
        let mut moves = Vec::new();
        let each = Vec::from_iter(run.iter().map(|&vertex| {
            let (target, before) = (
                collapse.weigh(&self.coarse, vertex, limit, self.is_tangled[vertex as usize])?,
                moves.len(),
            );
            let mut fragments = Vec::new();
            for (sector, coverage) in collapse.sectors() {
                let slots = &sector.hole.triangles;
                if self.coarse.fragments.is_some() {
                    let assignments = slots.iter().zip(&coverage.assignments[..sector.fan.len()]);
                    fragments
                        .extend(assignments.map(|(&slot, own)| (slot, own.fragments[..].into())));
                }
                moves.extend(
                    sector.points.iter().map(|point| [point.vertex, slots[point.owner as usize]]),
                );
            }
            let note = recorder.note(self.coarse.original, collapse);
            Ok(Plan { target, move_count: moves.len() - before, fragments, note })
        }));
        Verdicts { each, moves }
    }

    /// Makes a collapse, unless it would change the topology.
    fn collapse(
        &mut self,
        vertex: u32,
        target: u32,
        moves: &[[u32; 2]],
        fragments: Vec<(u32, Box<[Corner]>)>,
    ) -> Option<&[Hole]> {
        let (original, coarse) = (self.coarse.original, &mut self.coarse);
        let count = original.copies(vertex).count();
        self.holes.resize_with(count.max(self.holes.len()), Hole::default);
        let holes = &mut self.holes[..count];
        original
            .copies(vertex)
            .zip(&mut *holes)
            .for_each(|(copy, hole)| coarse.links.star(copy, hole));
        if !self.link.is_kept(coarse, holes.iter(), target) {
            self.is_tangled[vertex as usize] = true;
            return None;
        }
        for (copy, hole) in original.copies(vertex).zip(&mut *holes) {
            let firsts =
                || hole.ring.iter().map(|&(other, _)| original.vertices.first(other) as usize);
            for other in firsts() {
                self.is_fresh[other] = false;
                // It may have been barred by the shape of a triangle that has now gone.
                if self.keys[other] == f32::INFINITY {
                    self.keys[other] = 0.0;
                }
            }
            let apex = firsts().position(|other| other == target as usize).unwrap_or(0);
            hole.ring.rotate_left(apex);
            coarse.links.fill(hole, copy, |_, last| last - 1);
            for &slot in &hole.triangles {
                coarse.heads[slot as usize] = NONE;
                coarse.fragments.iter_mut().for_each(|stored| stored[slot as usize] = None);
            }
        }
        if let Some(stored) = &mut coarse.fragments {
            fragments.into_iter().for_each(|(slot, list)| stored[slot as usize] = Some(list));
        }
        for &[point, slot] in moves {
            coarse.tails[point as usize] =
                std::mem::replace(&mut coarse.heads[slot as usize], point);
        }
        Some(holes)
    }
}
