//! Closes a terrain's surface with upright walls and a flat floor.
//!
//! The floor is a constrained Delaunay triangulation of the outline alone, so it costs few triangles
//! whatever holes and islands there are.

use glam::{DMat2, DVec3};
use rustc_hash::FxHashMap;
use spade::handles::FixedVertexHandle;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

use super::outline::{outline, part_corners};
use crate::export::Surface;
use crate::{Error, Placement, Result};

/// Positions in the grid are rounded to this share of a cell, so that a straight side is straight.
const GRAIN_CELLS: f64 = 1.0 / (1 << 20) as f64;
/// How far corners that touch are moved apart, as a share of the surface's side: 16 steps of `f32`.
const GAP_SHARE: f64 = 1.0 / (1 << 20) as f64;
/// The least and the most that that is, in cells.
const GAP_CELLS: [f64; 2] = [1.0 / 256.0, 1.0 / 4.0];

/// Returns how many separate pieces there are.
pub fn close(surface: &mut Surface, placement: &Placement, floor_m: f64) -> Result<usize> {
    let in_grid = |at: DVec3| placement.grid_from_input(at).truncate();
    let [low, high] = surface.bounds().map(in_grid);
    let gap_cells = (low.distance(high) * GAP_SHARE).clamp(GAP_CELLS[0], GAP_CELLS[1]);
    let step = |from, to| {
        DVec3::lerp(from, to, (gap_cells / in_grid(from).distance(in_grid(to))).min(0.5))
    };
    let mut edges = outline(surface);
    if part_corners(surface, &edges, step) {
        edges = outline(surface);
    }

    // Each vertex of the outline now starts one edge, whose number the one below it takes.
    let numbers = FxHashMap::from_iter(edges.iter().enumerate().map(|(i, edge)| (edge[0], i)));
    let sides: Option<Vec<_>> =
        edges.iter().enumerate().map(|(i, edge)| Some([i, *numbers.get(&edge[1])?])).collect();
    let turn = DMat2::from_mat3(placement.axes()).determinant().signum();
    let points = edges.iter().map(|edge| {
        let at = (in_grid(surface.positions[edge[0] as usize]) / GRAIN_CELLS).round();
        Point2::new(at.x, at.y * turn)
    });
    let floor = sides.as_ref().and_then(|sides| fill(points.collect(), sides));
    let (Some(sides), Some((floor, pieces))) = (sides, floor) else {
        return Err(Error::Setting(
            "a solid needs triangles that do not overlap from above".into(),
        ));
    };

    let first = surface.positions.len();
    let below = |i: usize| (first + i) as u32;
    for (&[a, b], [i, j]) in edges.iter().zip(sides) {
        surface.positions.push(surface.positions[a as usize].with_z(floor_m));
        surface.triangles.extend([[b, a, below(i)], [b, below(i), below(j)]]);
    }
    surface.triangles.extend(floor.into_iter().map(|[a, b, c]| [a, c, b].map(below)));
    Ok(pieces)
}

/// Anticlockwise triangles that fill what is on the left of closed loops, and how many pieces they
/// make. There are none if the loops cross.
fn fill(points: Vec<Point2<f64>>, sides: &[[usize; 2]]) -> Option<(Vec<[usize; 3]>, usize)> {
    let (count, mut crosses) = (points.len(), false);
    let all: ConstrainedDelaunayTriangulation<_> =
        ConstrainedDelaunayTriangulation::try_bulk_load_cdt(points, sides.to_vec(), |_| {
            crosses = true
        })
        .ok()?;
    if crosses || all.num_vertices() != count {
        return None;
    }
    let (mut filled, mut triangles, mut pieces) = (vec![false; all.num_all_faces()], Vec::new(), 0);
    for side in sides {
        let [from, to] = side.map(FixedVertexHandle::from_index);
        let mut open = vec![all.get_edge_from_neighbors(from, to)?];
        pieces += usize::from(!filled[open[0].face().index()]);
        while let Some(edge) = open.pop() {
            let face = edge.face().as_inner()?;
            if !std::mem::replace(&mut filled[face.index()], true) {
                triangles.push(face.vertices().map(|vertex| vertex.index()));
                let ways =
                    face.adjacent_edges().into_iter().filter(|edge| !edge.is_constraint_edge());
                open.extend(ways.map(|edge| edge.rev()));
            }
        }
    }
    Some((triangles, pieces))
}
