//! The edges of a surface that have a triangle on one side only.

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::export::Surface;

/// The edges of a triangle, each with the triangle on its left.
fn edges([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// 64 bits that no sum of other vertices' gives, but by a chance of one in 2⁶⁴.
fn fingerprint(vertex: u32) -> u64 {
    let mix = |bits: u64| (bits ^ (bits >> 31)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mix(mix(mix(u64::from(vertex) + 1)))
}

/// The outline's edges, with the surface on their left.
pub fn outline(surface: &Surface) -> Vec<[u32; 2]> {
    // Round an inner vertex, each neighbour comes before it in one triangle and after it in another.
    let mut balance = vec![0_u64; surface.positions.len()];
    for &triangle in &surface.triangles {
        let prints = triangle.map(fingerprint);
        for i in 0..3 {
            let sum = &mut balance[triangle[i] as usize];
            *sum = sum.wrapping_add(prints[(i + 1) % 3]).wrapping_sub(prints[(i + 2) % 3]);
        }
    }
    let is_outer = |edge: &[u32; 2]| edge.iter().all(|&end| balance[end as usize] != 0);
    let mut outer =
        Vec::from_iter(surface.triangles.iter().copied().flat_map(edges).filter(is_outer));
    let all = FxHashSet::from_iter(outer.iter().copied());
    outer.retain(|&[a, b]| !all.contains(&[b, a]));
    outer
}

/// Gives each piece of land that meets another at a point a vertex of its own, since four walls on
/// one edge are not a solid. `step` moves it toward a point within its piece. Returns whether there
/// was any.
pub fn part_corners(
    surface: &mut Surface,
    outline: &[[u32; 2]],
    step: impl Fn(DVec3, DVec3) -> DVec3,
) -> bool {
    let mut seen = FxHashSet::default();
    let pinched =
        FxHashSet::from_iter(outline.iter().map(|edge| edge[0]).filter(|&v| !seen.insert(v)));
    if pinched.is_empty() {
        return false;
    }
    // For each edge from such a vertex: its triangle, the vertex's place in that, and the next edge's end.
    let mut fans = FxHashMap::default();
    for (t, &triangle) in surface.triangles.iter().enumerate() {
        for (i, edge) in edges(triangle).into_iter().enumerate() {
            if pinched.contains(&edge[0]) {
                fans.insert(edge, (t, i, triangle[(i + 2) % 3]));
            }
        }
    }
    let corners = FxHashMap::from_iter(pinched.iter().map(|&v| (v, surface.positions[v as usize])));
    seen.clear();
    for &[vertex, mut end] in outline.iter().filter(|edge| pinched.contains(&edge[0])) {
        let corner = corners[&vertex];
        let own = if seen.insert(vertex) { vertex } else { surface.positions.len() as u32 };
        if own != vertex {
            surface.positions.push(corner);
        }
        let mut within = DVec3::ZERO;
        while let Some((t, i, next)) = fans.remove(&[vertex, end]) {
            surface.triangles[t][i] = own;
            within = surface.positions[end as usize].midpoint(surface.positions[next as usize]);
            end = next;
        }
        surface.positions[own as usize] = step(corner, within);
    }
    true
}
