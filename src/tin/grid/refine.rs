//! Greedy insertion (Garland and Heckbert, "Fast polygonal approximation of terrains and height
//! fields"), extended from the samples to the whole surface.
//!
//! The worst sample inside a triangle is inserted first. When there is none, an edge that does not
//! fit gets an end of the grid edge at its worst crossing. Grid edges are Delaunay, so one of those
//! ends is in the circumcircle of the edge's triangle, and inserting it replaces that triangle.

use glam::IVec2;

use super::mesh::{BlockMesh, is_in_circumcircle};
use super::raster::{Point, Raster, get_area};
use crate::store::surface::QUADRANTS;
use crate::tin::links::NONE;

/// Errors within an eighth of an octave share a bucket of the queue.
const BUCKET_SHIFT: u32 = 20;
const BUCKET_COUNT: usize = 128;

/// A triangle's worst sample. It is stale once the triangle's first corner is not `first_corner`.
struct Candidate {
    triangle: u32,
    first_corner: u32,
    at: IVec2,
}

/// A priority queue of candidates, by approximate error.
struct BucketQueue {
    buckets: [Vec<Candidate>; BUCKET_COUNT],
    /// A bit for each bucket that may have a candidate.
    occupied: u128,
    min_rank: u32,
}

impl BucketQueue {
    fn new(min_error: i64) -> Self {
        let min_rank = (min_error.max(1) as f32).to_bits() >> BUCKET_SHIFT;
        Self { buckets: std::array::from_fn(|_| Vec::new()), occupied: 0, min_rank }
    }

    #[inline(always)]
    fn push(&mut self, candidate: Candidate, error: f64) {
        let rank = (error as f32).to_bits() >> BUCKET_SHIFT;
        let bucket = (rank.saturating_sub(self.min_rank) as usize).min(BUCKET_COUNT - 1);
        self.buckets[bucket].push(candidate);
        self.occupied |= 1 << bucket;
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Candidate> {
        loop {
            let bucket = self.occupied.checked_ilog2()?;
            match self.buckets[bucket as usize].pop() {
                None => self.occupied ^= 1 << bucket,
                candidate => return candidate,
            }
        }
    }
}

/// The edges that are yet to be measured.
#[derive(Default)]
struct EdgeQueue {
    triangles: Vec<u32>,
    /// For each triangle, a bit for each edge that is known to fit, and [`Self::QUEUED`].
    flags: Vec<u8>,
}

impl EdgeQueue {
    const QUEUED: u8 = 8;

    /// Queues a triangle that is new.
    #[inline(always)]
    fn push(&mut self, triangle: u32) {
        self.flags.resize(self.flags.len().max(triangle as usize + 1), 0);
        if std::mem::replace(&mut self.flags[triangle as usize], Self::QUEUED) < Self::QUEUED {
            self.triangles.push(triangle);
        }
    }

    fn is_verified(&self, edge: u32) -> bool {
        self.flags[edge as usize / 3] >> (edge % 3) & 1 != 0
    }

    /// A triangle with an edge that does not fit, and a sample that would replace it.
    fn find_insertion(&mut self, mesh: &BlockMesh, raster: &Raster) -> Option<(u32, IVec2)> {
        while let Some(triangle) = self.triangles.pop() {
            self.flags[triangle as usize] &= !Self::QUEUED;
            for edge in 3 * triangle..3 * triangle + 3 {
                // The block's sides fit already, and a nodata outline has only grid edges.
                let twin = mesh.links.twin(edge);
                if twin != NONE
                    && !self.is_verified(twin)
                    && let Some(ends) = raster.find_worst_crossing(mesh.get_ends(edge))
                {
                    match choose_sample(raster, mesh.get_corners(triangle), ends) {
                        Some(at) => return Some((triangle, at)),
                        None => continue,
                    }
                }
                self.flags[triangle as usize] |= 1 << (edge % 3);
            }
        }
        None
    }
}

/// An interior sample in a triangle's circumcircle, preferably one of `preferred`. If there is
/// none, the triangle is in the strip of cells along a side, where any triangle fits.
fn choose_sample(raster: &Raster, corners: [Point; 3], preferred: [IVec2; 2]) -> Option<IVec2> {
    let is_usable = |&at: &IVec2| raster.is_interior(at) && is_in_circumcircle(corners, at);
    preferred.into_iter().find(is_usable).or_else(|| {
        let [u, v] = [1, 2].map(|i| (corners[i].at - corners[0].at).as_dvec2());
        let to_center = (v * u.length_squared() - u * v.length_squared()).perp()
            / f64::from(-2 * get_area(corners));
        let ([first, last], center) = (raster.bounds, corners[0].at + to_center.floor().as_ivec2());
        QUADRANTS
            .map(|step| (center + step).max(first + 1).min(last - 1))
            .into_iter()
            .find(is_usable)
    })
}

impl BlockMesh {
    /// Inserts samples until every triangle and every edge fits.
    pub fn refine(&mut self, raster: &Raster) {
        let (mut samples, mut edges) = (BucketQueue::new(raster.max_error), EdgeQueue::default());
        let slots = 0..self.links.starts.len() as u32 / 3;
        self.cavity.triangles = slots.filter(|&slot| self.links.start(3 * slot) != NONE).collect();
        loop {
            for &triangle in &self.cavity.triangles {
                edges.push(triangle);
                if let Some((at, error)) = raster.find_worst_sample(self.get_corners(triangle)) {
                    let first_corner = self.links.start(3 * triangle);
                    samples.push(Candidate { triangle, first_corner, at }, error);
                }
            }
            let insertion = std::iter::from_fn(|| samples.pop())
                .find(|found| self.links.start(3 * found.triangle) == found.first_corner)
                .map(|found| (found.triangle, found.at))
                .or_else(|| edges.find_insertion(self, raster));
            let Some((triangle, at)) = insertion else { return };
            self.insert_point(triangle, raster.get_point(at));
        }
    }
}
