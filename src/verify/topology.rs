//! Whether a mesh is watertight, and its matrix complete.

use glam::{DVec2, IVec2};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::geo::quadtree::{SIDES, centre_above, level_of};
use crate::store::pages::Cover;
use crate::{Matrix, Mesh, MeshVertex, NodeState, Result, Terrain};

/// The faults in how a mesh's triangles join.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Seams {
    /// Edges that have land on both sides but not exactly one triangle on each.
    pub open_edges: usize,
    /// Vertices that lie within an edge.
    pub t_junctions: usize,
}

/// Finds the cracks in a mesh of a whole terrain.
///
/// # Errors
/// If a tile cannot be read.
pub fn seams(terrain: &Terrain, mesh: &Mesh) -> Result<Seams> {
    let mut edges: Vec<[u32; 2]> =
        mesh.triangles().flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    edges.par_sort_unstable();
    let mut seams = Seams {
        open_edges: edges.windows(2).filter(|pair| pair[0] == pair[1]).count(),
        t_junctions: 0,
    };

    // An edge on a seam is matched by its twin, if both ends are drawn at the same place.
    let tree = terrain.quadtree();
    let twin = |index: u32| {
        let own = mesh.vertices[index as usize];
        let at = own.at.with_x(tree.cells.x - own.at.x);
        let found = mesh.vertices.binary_search_by_key(&(at.y, at.x), |v| (v.at.y, v.at.x)).ok();
        let is_twin = |&i: &usize| mesh.vertices[i] == MeshVertex { at, ..own };
        found
            .filter(|_| tree.wraps && own.at.x % tree.cells.x == 0)
            .filter(is_twin)
            .map(|i| i as u32)
    };
    let has = |edge: [u32; 2]| edges.binary_search(&edge).is_ok();
    let is_matched =
        |[a, b]: [u32; 2]| has([b, a]) || twin(b).zip(twin(a)).is_some_and(|(b, a)| has([b, a]));
    let unmatched: Vec<_> = edges.par_iter().filter(|&&edge| !is_matched(edge)).collect();
    let at = |index: u32| mesh.vertices[index as usize].at;
    let on_outline: FxHashSet<IVec2> = unmatched.iter().flat_map(|edge| edge.map(at)).collect();
    for edge in unmatched {
        let [start, end] = edge.map(at);
        let length = (end - start).abs().max_element().max(1);
        let step = (end - start).as_dvec2() / f64::from(length);
        let along = |i: f64| start.as_dvec2() + step * i;
        // The triangle is on the side of `perp`.
        let cell_outside = |i: i32| {
            let cell = (along(f64::from(i) + 0.5) - step.perp() / 4.0).floor().as_ivec2();
            if tree.wraps { cell.with_x(cell.x.rem_euclid(tree.cells.x)) } else { cell }
        };
        // Squares with no land are passed over whole, so a long outline costs little.
        let mut i = 0;
        while i < length {
            let mut level = 0;
            while level < (length - i).ilog2()
                && terrain.cover(cell_outside(i), level + 1)? == Cover::None
            {
                level += 1;
            }
            if level == 0 && terrain.cover(cell_outside(i), 0)? != Cover::None {
                seams.open_edges += 1;
                break;
            }
            let square = cell_outside(i) >> level;
            i += (i..length).take_while(|&j| cell_outside(j) >> level == square).count() as i32;
        }
        let points =
            (1..length).map(|i| along(i.into())).filter(|point| point.fract() == DVec2::ZERO);
        seams.t_junctions += points.filter(|point| on_outline.contains(&point.as_ivec2())).count();
    }
    Ok(seams)
}

/// Counts the split nodes that keep a matrix from being complete: those whose parent is not split,
/// or that have an unreached neighbour.
pub fn incomplete_nodes(matrix: &Matrix) -> usize {
    let is_incomplete = |&&centre: &&IVec2| {
        let level = level_of(centre);
        let orphan = matrix.state(centre_above(centre, level + 1)) != NodeState::Split;
        let neighbours = SIDES.map(|side| matrix.tree.wrapped(centre + (side << (level + 1))));
        let unreached = |&node: &IVec2| {
            matrix.tree.has_node(node) && matrix.state(node) == NodeState::Unreached
        };
        level < matrix.tree.top_level && (orphan || neighbours.iter().any(unreached))
    };
    matrix.split.iter().filter(is_incomplete).count()
}
