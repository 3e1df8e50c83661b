//! The triangles round one copy of a vertex, and a fan that could take their place.
//!
//! Each triangle keeps the original vertices that it stands for, which reject most bad fans cheaply.
//! [`Coverage`](super::coverage::Coverage) then measures the surface between them. Positions are
//! relative to the sector's centre, so a large offset costs no precision.

use std::hint::select_unpredictable;

use glam::{DVec2, DVec3};

use super::Distance;
use super::collapse::Coarse;
use super::measure::Gauge;
use super::original::Original;
use super::trace::Trail;
use crate::tin::links::{Hole, NONE};

/// The least cosine between a new triangle's normal and its fan's, and the least mean of those with the
/// original's at its corners.
const UPRIGHT: f64 = 0.5;
/// A new triangle may be this many times as long as it is wide, or as thin as one that it replaces.
const SLENDER: f64 = 30.0;

/// A vertex of the original.
#[derive(Clone, Copy)]
pub struct Point {
    pub vertex: u32,
    /// The triangle of the fan that stands for it.
    pub owner: u32,
    at: DVec3,
}

#[derive(Default)]
pub struct Sector {
    pub hole: Hole,
    /// The ring twice over, so that it can start anywhere: each vertex, where it is, and where that
    /// is seen from `up`.
    ring: Vec<(u32, DVec3, DVec2)>,
    pub centre: DVec3,
    /// The direction from which the sector is seen whole, and two across that.
    pub up: DVec3,
    across: [DVec3; 2],
    /// The original vertices within it, those that have spoiled a fan first.
    pub points: Vec<Point>,
    is_gathered: bool,
    /// The ring's index of the vertex that the fan starts from.
    apex: usize,
    pub fan: Vec<Gauge>,
}

/// Whether a triangle is more times as long as it is wide than the root of `ratio`.
#[inline(always)]
fn is_slender([a, b, c]: [DVec3; 3], ratio: f64) -> bool {
    let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
    longest * longest > ratio * (b - a).cross(c - a).length_squared()
}

impl Sector {
    pub fn open(&mut self, coarse: &Coarse, vertex: u32) {
        let (vertices, distance) = (&coarse.original.vertices, coarse.original.distance);
        coarse.links.star(vertex, &mut self.hole);
        self.centre = vertices.at(vertex);
        self.ring.clear();
        self.ring.extend(
            self.hole
                .ring
                .iter()
                .map(|&(other, _)| (other, vertices.at(other) - self.centre, DVec2::ZERO)),
        );
        self.ring.extend_from_within(..);
        let up: DVec3 = self.old_triangles().map(|[a, b, c]| (b - a).cross(c - a)).sum();
        self.up = if distance == Distance::Vertical {
            DVec3::Z * up.z.signum()
        } else {
            up.normalize_or(DVec3::Z)
        };
        self.across = self.up.any_orthonormal_pair().into();
        for i in 0..self.ring.len() {
            self.ring[i].2 = self.flat(self.ring[i].1);
        }
        self.points.clear();
        self.points.push(Point { vertex, owner: 0, at: DVec3::ZERO });
        self.is_gathered = false;
    }

    fn old_triangles(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.ring
            .windows(2)
            .take(self.hole.triangles.len())
            .map(|side| [DVec3::ZERO, side[0].1, side[1].1])
    }

    #[inline(always)]
    fn flat(&self, at: DVec3) -> DVec2 {
        self.across.map(|axis| axis.dot(at)).into()
    }

    /// The ring, from the apex.
    #[inline(always)]
    fn rim(&self) -> &[(u32, DVec3, DVec2)] {
        &self.ring[self.apex..self.apex + self.hole.ring.len()]
    }

    /// The vertices of a triangle of the fan.
    pub fn triangle(&self, i: usize) -> [u32; 3] {
        [0, i + 1, i + 2].map(|i| self.rim()[i].0)
    }

    /// Whether the edge that starts at a corner of a triangle of the fan is on a border.
    pub fn is_border(&self, triangle: usize, corner: usize) -> bool {
        let side = (self.apex + [0, triangle + 1, triangle + 2][corner]) % self.hole.ring.len();
        [triangle == 0, true, triangle + 1 == self.fan.len()][corner]
            && self.hole.ring[side].1 == NONE
    }

    /// The triangle of the fan that stands for a point.
    #[inline(always)]
    fn owner(&self, at: DVec3) -> usize {
        let (rim, apex) = (self.rim(), self.rim()[0].2);
        let (step, count) = (self.flat(at) - apex, rim.len());
        let middle = (rim[1].2 - apex).perp() - (rim[count - 1].2 - apex).perp();
        // A spoke's line parts the fan only within half a turn of the spoke.
        let is_late = middle.perp_dot(step) > 0.0;
        let is_past = |spoke: DVec2| {
            select_unpredictable(
                (middle.perp_dot(spoke) > 0.0) == is_late,
                spoke.perp_dot(step) > 0.0,
                is_late,
            )
        };
        rim[2..count - 1].iter().filter(|corner| is_past(corner.2 - apex)).count()
    }

    /// The first and last triangles of the fan that stand for some points. Those within `tolerance`
    /// of the apex are in every triangle, and are ignored.
    #[inline(always)]
    pub fn find_owner_range(
        &self,
        points: impl Iterator<Item = DVec3>,
        tolerance: f64,
    ) -> [usize; 2] {
        let (apex, last) = (self.rim()[0].1, self.fan.len() - 1);
        let owners = points.filter(|&at| (at - apex).abs().max_element() > tolerance);
        owners.map(|at| self.owner(at)).fold([last, 0], |[min, max], i| [min.min(i), max.max(i)])
    }

    #[inline(always)]
    pub fn get_apex(&self) -> DVec3 {
        self.rim()[0].1
    }

    /// Whether the fan spans half a turn or more at its apex.
    pub fn is_reflex(&self) -> bool {
        let rim = self.rim();
        (rim[1].2 - rim[0].2).perp_dot(rim[rim.len() - 1].2 - rim[0].2) <= 0.0
    }

    /// The normal of the plane through the apex between a triangle of the fan and the next one. It
    /// points to the next one.
    #[inline(always)]
    pub fn get_spoke_normal(&self, triangle: usize) -> DVec3 {
        self.up.cross(self.rim()[triangle + 2].1 - self.get_apex())
    }

    /// Starts the fan from a vertex of the ring. Returns a distance that it has at least, which is
    /// infinite if it would overlap itself.
    pub fn aim(&mut self, original: &Original, target: u32) -> f64 {
        self.apex = self
            .ring
            .iter()
            .position(|corner| original.vertices.first(corner.0) == target)
            .unwrap_or(0);
        let (rim, apex) = (self.rim(), self.rim()[0].2);
        let (start, mut has_turned) = (rim[1].2 - apex, false);
        for side in rim[1..].windows(2) {
            let [from, to] = [side[0].2 - apex, side[1].2 - apex];
            let is_past_half = start.perp_dot(to) < 0.0;
            if from.perp_dot(to) <= 1e-7 * from.length_squared() || has_turned && !is_past_half {
                return f64::INFINITY;
            }
            has_turned = is_past_half;
        }
        let (at, owner) = (self.points[0].at, self.owner(self.points[0].at));
        let normal = (rim[owner + 1].1 - rim[0].1).cross(rim[owner + 2].1 - rim[0].1);
        normal.dot(at - rim[0].1).abs() / normal.length()
    }

    /// Lays the fan, unless a triangle of it would stand on end or be too thin.
    fn lay(&mut self, original: &Original) -> bool {
        self.fan.clear();
        for i in 0..self.hole.ring.len() - 2 {
            let corners @ [a, b, c] = [0, i + 1, i + 2].map(|i| self.rim()[i].1);
            let normal = (b - a).cross(c - a);
            let unit = normal.normalize_or_zero();
            let cosines = DVec3::from(
                self.triangle(i)
                    .map(|vertex| original.normals[vertex as usize].as_dvec3().dot(unit)),
            );
            let is_upright = original.facing.is_none_or(|way| unit.dot(way) > 1e-6)
                && cosines.min_element() > 0.0
                && unit.dot(self.up).min(cosines.element_sum() / 3.0) > UPRIGHT;
            if original.distance == Distance::Nearest && !is_upright {
                return false;
            }
            if is_slender(corners, SLENDER * SLENDER) {
                let longest =
                    a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
                let own = 0.999 * longest * longest / normal.length_squared();
                if !self.old_triangles().any(|old| is_slender(old, own)) {
                    return false;
                }
            }
            self.fan.push(Gauge::new(corners, original.distance));
        }
        true
    }

    fn gather(&mut self, coarse: &Coarse) {
        for &triangle in &self.hole.triangles {
            self.points.extend(coarse.iter_points(triangle).map(|vertex| Point {
                vertex,
                owner: 0,
                at: coarse.original.vertices.at(vertex) - self.centre,
            }));
        }
    }

    /// Estimates the fan's distance between the original's vertices, from where its spokes cross
    /// the original's edges. It is infinite if a spoke cannot be traced.
    pub fn measure_crossings(&self, original: &Original, limit: f64) -> f64 {
        let (rim, mut max_distance) = (self.rim(), 0.0_f64);
        for end in &rim[2..rim.len() - 1] {
            let trail = original.trace([rim[0].0, end.0], self.up, |between, fraction| {
                let [a, b] = between.map(|vertex| original.vertices.at(vertex) - self.centre);
                let distance = original.distance.to_edge([rim[0].1, end.1], a.lerp(b, fraction));
                max_distance = max_distance.max(distance);
                max_distance <= limit
            });
            match trail {
                Trail::Whole => {}
                Trail::Stopped => break,
                Trail::Lost => return f64::INFINITY,
            }
        }
        max_distance
    }

    /// Lays the fan, and gives its distance from the original's vertices, or a lower bound that exceeds
    /// `limit`. A border's vertices are measured to the border that replaces them.
    pub fn measure(&mut self, coarse: &Coarse, limit: f64) -> f64 {
        let (original, mut most) = (coarse.original, 0.0_f64);
        if !self.lay(original) {
            return f64::INFINITY;
        }
        if !std::mem::replace(&mut self.is_gathered, true) {
            self.gather(coarse);
        }
        for i in 0..self.points.len() {
            let (at, owner) = (self.points[i].at, self.owner(self.points[i].at));
            self.points[i].owner = owner as u32;
            most = most.max(self.fan[owner].distance(at));
            if most > limit {
                self.points[..=i].rotate_right(1);
                return most;
            }
        }
        if self.hole.is_open() {
            let [from, to] = [self.ring[self.hole.ring.len() - 1], self.ring[0]];
            for vertex in original.along_border(from.0, to.0) {
                let at = original.vertices.at(vertex) - self.centre;
                most = most.max(original.distance.to_edge([from.1, to.1], at));
            }
        }
        most
    }
}
