//! The one local operation: a vertex collapses into a neighbour, and its hole becomes a fan from there.

use glam::DVec3;

use super::coverage::Coverage;
use super::fragment::SlotFragments;
use super::original::Original;
use super::sector::Sector;
use crate::tin::links::{Hole, Links, NONE, next, previous};

/// A vertex with more neighbours waits until some have gone.
const MOST_NEIGHBOURS: usize = 256;
/// How many of the nearest neighbours are tried.
const MOST_TARGETS: usize = 8;

/// The mesh so far.
pub struct Coarse<'a> {
    pub original: &'a Original,
    pub links: Links,
    /// For each triangle, the first of the removed vertices that it stands for.
    pub heads: Vec<u32>,
    /// For each removed vertex, the next in its list.
    pub tails: Vec<u32>,
    /// With these a collapse's distance is an upper bound, and without them an estimate.
    pub fragments: Option<SlotFragments>,
}

impl Coarse<'_> {
    /// The removed vertices that a triangle stands for.
    #[inline(always)]
    pub fn iter_points(&self, slot: u32) -> impl Iterator<Item = u32> {
        let get_entry = |vertex: u32| Some(vertex).filter(|&vertex| vertex != NONE);
        std::iter::successors(get_entry(self.heads[slot as usize]), move |&vertex| {
            get_entry(self.tails[vertex as usize])
        })
    }

    #[inline(always)]
    pub fn get_positions(&self, slot: u32) -> [DVec3; 3] {
        self.links.corners(slot).map(|vertex| self.original.vertices.at(vertex))
    }
}

/// A vertex whose collapse is being weighed. It is kept for its buffers.
#[derive(Default)]
pub struct Collapse {
    sectors: Vec<(Sector, Coverage)>,
    count: usize,
    targets: Vec<(f64, u32)>,
    link: Link,
}

impl Collapse {
    pub fn sectors(&self) -> &[(Sector, Coverage)] {
        &self.sectors[..self.count]
    }

    /// Lists the neighbours that a vertex may collapse into, nearest first. One on a line may only
    /// move along it, and one where lines meet, end or turn may not move.
    fn find_targets(&mut self, coarse: &Coarse, vertex: u32) {
        let vertices = &coarse.original.vertices;
        self.targets.clear();
        self.count = 0;
        let mut line = None;
        for copy in coarse.original.copies(vertex) {
            self.count += 1;
            self.sectors.resize_with(self.count.max(self.sectors.len()), Default::default);
            let (sector, coverage) = &mut self.sectors[self.count - 1];
            sector.open(coarse, copy);
            coverage.clear();
            let hole = &sector.hole;
            if !(3..=MOST_NEIGHBOURS).contains(&hole.ring.len())
                || coarse.original.is_corner[copy as usize]
            {
                return;
            }
            let [a, b] = [0, hole.ring.len() - 1].map(|i| vertices.first(hole.ring[i].0));
            let own = hole.is_open().then_some([a.min(b), a.max(b)]);
            if self.count > 1 && (own.is_none() || own != line) {
                return;
            }
            line = own;
        }
        for other in self.sectors[0].0.hole.ring.iter().map(|&(other, _)| vertices.first(other)) {
            if line.is_none_or(|ends| ends.contains(&other)) {
                self.targets
                    .push((vertices.at(other).distance_squared(vertices.at(vertex)), other));
            }
        }
        self.targets.sort_unstable_by_key(|target| target.0.to_bits());
        self.targets.truncate(MOST_TARGETS);
    }

    /// Finds a neighbour that a vertex can collapse into within `limit`, and leaves its fans laid.
    /// Failing that, it gives a distance that any collapse has at least.
    pub fn weigh(
        &mut self,
        coarse: &Coarse,
        vertex: u32,
        limit: f64,
        tests_topology: bool,
    ) -> Result<u32, f64> {
        self.find_targets(coarse, vertex);
        let (sectors, mut least) = (&mut self.sectors[..self.count], f64::INFINITY);
        for &(_, target) in &self.targets {
            let mut distance = sectors
                .iter_mut()
                .map(|(sector, _)| sector.aim(coarse.original, target))
                .fold(0.0, f64::max);
            for (sector, coverage) in &mut *sectors {
                if distance <= limit {
                    distance = distance.max(sector.measure(coarse, limit));
                }
                if distance <= limit {
                    distance = distance.max(match &coarse.fragments {
                        Some(stored) => {
                            coverage.assign_fragments(coarse.original, stored, sector, limit)
                        }
                        None => sector.measure_crossings(coarse.original, limit),
                    });
                }
            }
            if distance > limit {
                least = least.min(distance);
            } else if !tests_topology
                || self.link.is_kept(coarse, sectors.iter().map(|(sector, _)| &sector.hole), target)
            {
                return Ok(target);
            }
        }
        Err(least)
    }
}

/// The test of topology, and its buffer.
#[derive(Default)]
pub struct Link {
    /// The target's new neighbours, and then those of its old ones that are round the holes.
    round: Vec<u32>,
    old: Vec<u32>,
}

impl Link {
    /// Whether fans from a target would make no edge or triangle twice.
    pub fn is_kept<'a>(
        &mut self,
        coarse: &Coarse,
        holes: impl Iterator<Item = &'a Hole>,
        target: u32,
    ) -> bool {
        let (first, links) = (|vertex: u32| coarse.original.vertices.first(vertex), &coarse.links);
        let (Self { round, old }, mut other_end) = (self, None);
        round.clear();
        old.clear();
        for hole in holes {
            let (count, at) = (hole.ring.len(), |i: usize| first(hole.ring[i].0));
            let apex = (0..count).find(|&i| at(i) == target).unwrap_or(0);
            let after = |i: usize| at(if apex + i < count { apex + i } else { apex + i - count });
            round.extend((2..count - 1).map(after));
            if hole.is_open() {
                other_end = Some(at(count - 1 - apex));
                old.push(after(if apex == 0 { 1 } else { count - 1 }));
            } else {
                old.extend([after(1), after(count - 1)]);
            }
        }
        round.extend(other_end);
        let count = round.len();
        round.extend(old.iter().chain([&target]));
        let is_simple = (1..round.len()).all(|i| !round[..i].contains(&round[i]));
        let is_clear = |spoke: u32| {
            let side = [next(spoke), previous(spoke)].map(|edge| first(links.start(edge)));
            // With no new edge, the one new triangle may be there already.
            side.iter().all(|other| !round[..count].contains(other))
                && (count > 0 || side.iter().any(|other| !old.contains(other)))
        };
        is_simple && coarse.original.copies(target).all(|copy| links.spokes(copy).all(is_clear))
    }
}
