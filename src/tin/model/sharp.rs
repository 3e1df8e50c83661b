//! Tells a surface's sharp edges and corners from its noise.
//!
//! A scan is full of steep folds that are one edge long, and keeping them would keep the whole scan.
//! A real edge has smooth faces beside it, and is long, or part of a long line, or of a network with
//! no loose end.

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::original::Original;
use crate::tin::links::{Links, NONE, next, previous};

/// Edges that are this share of the model's size, alone or together, are not noise.
const LONG: f64 = 0.03;
/// A face is smooth if it goes on over another of its edges with this share of the fold.
const SMOOTH: f32 = 0.25;
/// A line that turns by less at a vertex runs straight through it.
const STRAIGHT_DEG: f64 = 30.0;

/// The edges that fold by more than `sharp_deg` and are not noise, one of each pair of twins.
pub fn sharp_edges(
    links: &Links,
    positions: &[DVec3],
    normals: &[Vec3],
    size: f64,
    sharp_deg: f64,
) -> Vec<u32> {
    let cosine = |edge: u32| match links.twin(edge) {
        NONE => 1.0,
        twin => match [edge, twin].map(|edge| normals[edge as usize / 3]) {
            [a, b] if a == Vec3::ZERO || b == Vec3::ZERO => 1.0,
            [a, b] => a.dot(b).clamp(-1.0, 1.0),
        },
    };
    let ends = |edge: u32| [edge, next(edge)].map(|edge| links.start(edge));
    let length = |edge: u32| {
        let [a, b] = ends(edge).map(|i| positions[i as usize]);
        a.distance(b)
    };
    let is_clean = |edge: u32| {
        let limit = (SMOOTH * cosine(edge).acos()).cos();
        let is_smooth = |side: u32| cosine(next(side)).max(cosine(previous(side))) >= limit;
        length(edge) >= LONG * size || is_smooth(edge) && is_smooth(links.twin(edge))
    };
    let limit = sharp_deg.to_radians().cos() as f32;
    let edges = (0..links.starts.len() as u32).filter(|&edge| edge < links.twin(edge));
    let folds = Vec::from_iter(edges.filter(|&edge| cosine(edge) < limit && is_clean(edge)));

    let mut at_vertex: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
    for &edge in &folds {
        ends(edge).into_iter().for_each(|end| at_vertex.entry(end).or_default().push(edge));
    }
    let mut sharp = Vec::new();
    for seed in folds {
        let (mut open, before, mut has_loose_end) = (vec![links.start(seed)], sharp.len(), false);
        // How many more of its vertices it runs straight through than not.
        let mut straightness = 0;
        while let Some(vertex) = open.pop() {
            let Some(edges) = at_vertex.remove(&vertex) else { continue };
            has_loose_end |= edges.len() == 1;
            let away = |edge: u32| {
                ends(edge)
                    .map(|end| positions[end as usize] - positions[vertex as usize])
                    .iter()
                    .sum::<DVec3>()
            };
            let is_straight = matches!(edges[..], [a, b] if away(a).angle_between(-away(b)) < STRAIGHT_DEG.to_radians());
            straightness += if is_straight { 1 } else { -1 };
            sharp.extend(edges.iter().filter(|&&edge| links.start(edge) == vertex));
            open.extend(edges.into_iter().flat_map(ends));
        }
        let lengths = || sharp[before..].iter().map(|&edge| length(edge) / size);
        let is_line = straightness > 0 && lengths().sum::<f64>() >= LONG;
        if has_loose_end && !is_line && lengths().all(|share| share < LONG) {
            sharp.truncate(before);
        }
    }
    sharp
}

/// Whether a border turns at a vertex by more than `sharp_deg`, between two long and smooth runs.
/// `behind` gives the vertex before each.
pub fn is_corner(
    original: &Original,
    behind: &FxHashMap<u32, u32>,
    vertex: u32,
    sharp_deg: f64,
) -> bool {
    let step_to = |other: u32| original.vertices.at(other) - original.vertices.at(vertex);
    let after =
        |at: u32, is_forward: bool| if is_forward { original.ahead(at) } else { behind[&at] };
    let [back, on] = [false, true].map(|is_forward| step_to(after(vertex, is_forward)));
    let turn = (-back).angle_between(on);
    let is_smooth = |is_forward: bool, first: DVec3| {
        let run = std::iter::successors(Some(vertex), |&at| Some(after(at, is_forward)));
        let steps = run.skip(1).take_while(|&at| at != vertex).map(step_to);
        let is_straight = |step: &DVec3| step.angle_between(first) <= f64::from(SMOOTH) * turn;
        steps
            .take_while(is_straight)
            .any(|step| step.length() >= LONG * original.scale.get_inlier_diagonal())
    };
    turn > sharp_deg.to_radians() && is_smooth(false, back) && is_smooth(true, on)
}
