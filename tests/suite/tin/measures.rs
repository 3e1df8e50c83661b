//! Distances and topology, by brute force.

use std::collections::{BTreeMap, BTreeSet};

use terrafan::export::Surface;
use terrafan::glam::DVec3;

pub fn corners(surface: &Surface) -> impl Iterator<Item = [DVec3; 3]> + Clone {
    surface.triangles.iter().map(|corners| corners.map(|i| surface.positions[i as usize]))
}

pub fn normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

pub fn to_segment(at: DVec3, [a, b]: [DVec3; 2]) -> f64 {
    at.distance(a.lerp(b, ((at - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0)))
}

fn to_triangle(at: DVec3, corners @ [a, b, c]: [DVec3; 3]) -> f64 {
    let (sides, up) = ([[a, b], [b, c], [c, a]], normal(corners));
    if sides.iter().all(|&[p, q]| normal([p, q, at]).dot(up) > 0.0) {
        return (at - a).dot(up.normalize()).abs();
    }
    sides.into_iter().map(|side| to_segment(at, side)).fold(f64::INFINITY, f64::min)
}

/// Whether some triangle is within a distance of a point.
pub fn is_near(at: DVec3, surface: &Surface, distance: f64) -> bool {
    let distance = distance * (1.0 + 1e-6) + 1e-8;
    corners(surface).any(|[a, b, c]| {
        at.distance_squared(at.clamp(a.min(b).min(c), a.max(b).max(c))) <= distance * distance
            && to_triangle(at, [a, b, c]) <= distance
    })
}

/// The edges that one triangle has, and that none has the other way round.
pub fn borders(surface: &Surface) -> Vec<[u32; 2]> {
    let edges = BTreeSet::from_iter(
        surface.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]),
    );
    assert_eq!(
        edges.len(),
        3 * surface.triangles.len(),
        "an edge runs the same way in two triangles"
    );
    edges.iter().copied().filter(|&[a, b]| !edges.contains(&[b, a])).collect()
}

/// The Euler characteristic and the count of borders of a manifold. A crack changes the second.
pub fn topology(surface: &Surface) -> (i64, usize) {
    let sorted = |&(mut corners): &[u32; 3]| {
        corners.sort_unstable();
        corners
    };
    let distinct = BTreeSet::from_iter(surface.triangles.iter().map(sorted));
    assert_eq!(distinct.len(), surface.triangles.len(), "a triangle is there twice");
    let (borders, mut loops) = (borders(surface), 0);
    let mut after = BTreeMap::from_iter(borders.iter().map(|&[a, b]| (a, b)));
    assert_eq!(after.len(), borders.len(), "two borders touch");
    while let Some((_, mut vertex)) = after.pop_first() {
        while let Some(next) = after.remove(&vertex) {
            vertex = next;
        }
        loops += 1;
    }
    let vertices = BTreeSet::from_iter(surface.triangles.as_flattened()).len();
    let edges = (3 * distinct.len() + borders.len()) / 2;
    (vertices as i64 - edges as i64 + distinct.len() as i64, loops)
}
