//! Cuts the mesh that is drawn for a camera exactly to the terrain's valid cells.
//!
//! A triangle that is partly over a hole is bisected, in its own plane, until each piece is wholly
//! valid or wholly not. Its neighbours are bisected to match, so the surface does not move and
//! stays free of T-junctions.

use glam::IVec2;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Region, Surface};
use crate::geo::quadtree::{apexes, level_of};
use crate::store::pages::Cover;
use crate::{Mesh, MeshVertex, Result, Terrain};

/// A grid position and its drawn height in steps.
type Point = (IVec2, f64);

/// A right triangle: its apex, then the ends of its long edge.
#[derive(Clone, Copy)]
struct Triangle([Point; 3]);

impl Triangle {
    fn new(mut points: [Point; 3]) -> Self {
        let long_edge = |i: &usize| {
            (points[(i + 1) % 3].0 - points[(i + 2) % 3].0).as_i64vec2().length_squared()
        };
        let apex = (0..3).max_by_key(long_edge).unwrap_or(0);
        points.rotate_left(apex);
        Self(points)
    }

    /// The middle of the long edge and the two halves, unless the triangle is half a cell.
    fn bisect(&self) -> Option<(IVec2, [Self; 2])> {
        let [apex, a, b] = self.0;
        let middle = ((a.0 + b.0) / 2, a.1.midpoint(b.1));
        (middle.0 * 2 == a.0 + b.0)
            .then_some((middle.0, [Self([middle, apex, a]), Self([middle, b, apex])]))
    }

    /// Whether the one or two squares round the triangle have both land and holes.
    fn is_mixed(&self, terrain: &Terrain) -> Result<bool> {
        let [a, b, c] = self.0.map(|point| point.0);
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        let level = (high - low).min_element().ilog2();
        let covers = [terrain.cover(low, level)?, terrain.cover(high - 1, level)?];
        Ok(covers[0] != covers[1] || covers[0] == Cover::Part)
    }
}

struct Clipper<'a> {
    terrain: &'a Terrain,
    /// The mesh's own vertices, and those that the cut adds.
    vertices: FxHashSet<IVec2>,
    indices: FxHashMap<IVec2, u32>,
    surface: Surface,
}

impl Clipper<'_> {
    /// Adds a vertex, after those that it needs.
    fn require(&mut self, vertex: IVec2) {
        let inside = vertex.cmpge(IVec2::ZERO).all()
            && level_of(vertex) < self.terrain.quadtree().top_level + 1;
        if inside && self.vertices.insert(vertex) {
            apexes(vertex).into_iter().for_each(|apex| self.require(apex));
        }
    }

    fn follow_outline(&mut self, triangle: Triangle) -> Result<()> {
        if let Some((middle, halves)) = triangle.bisect()
            && triangle.is_mixed(self.terrain)?
        {
            self.require(middle);
            return halves.into_iter().try_for_each(|half| self.follow_outline(half));
        }
        Ok(())
    }

    /// A triangle that is not known to be on land has pieces that are wholly on it or wholly off.
    fn keep_land(&mut self, triangle: Triangle, on_land: bool) -> Result<()> {
        if let Some((_, halves)) =
            triangle.bisect().filter(|(middle, _)| self.vertices.contains(middle))
        {
            return halves.into_iter().try_for_each(|half| self.keep_land(half, on_land));
        }
        let [apex, a, b] = triangle.0.map(|point| point.0);
        let level = (apex.max(a).max(b) - apex.min(a).min(b)).min_element().ilog2();
        if on_land || self.terrain.cover((apex * 2 + a + b) / 4, level)? == Cover::All {
            let corners = triangle.0.map(|point| self.index(point));
            self.surface.triangles.push(corners);
        }
        Ok(())
    }

    fn index(&mut self, (at, height): Point) -> u32 {
        let positions = &mut self.surface.positions;
        *self.indices.entry(at).or_insert_with(|| {
            positions.push(at.as_dvec2().extend(height));
            positions.len() as u32 - 1
        })
    }
}

impl Surface {
    /// The part of a mesh that lies on a region's valid cells, with the morph applied.
    ///
    /// # Errors
    /// If a tile on an outline cannot be read.
    pub fn drawn(terrain: &Terrain, mesh: &Mesh, region: Region) -> Result<Self> {
        if !terrain.has_holes() {
            let positions = mesh.vertices.iter().map(MeshVertex::in_grid).collect();
            let grid = Self { positions, triangles: mesh.triangles().collect() };
            return Self::from_grid(terrain, grid, region);
        }
        let point = |index: u32| {
            let vertex = &mesh.vertices[index as usize];
            (vertex.at, vertex.in_grid().z)
        };
        let triangle = |corners: [u32; 3]| Triangle::new(corners.map(point));
        let vertices = mesh.vertices.iter().map(|vertex| vertex.at).collect();
        let mut clipper =
            Clipper { terrain, vertices, indices: FxHashMap::default(), surface: Self::default() };
        mesh.holed.iter().try_for_each(|&corners| clipper.follow_outline(triangle(corners)))?;
        for (i, corners) in mesh.triangles().enumerate() {
            clipper.keep_land(triangle(corners), i < mesh.solid.len())?;
        }
        Self::from_grid(terrain, clipper.surface, region)
    }
}
