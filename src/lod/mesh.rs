//! The drawn surface, as vertices and triangles on the CPU.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, IVec2, Vec2, Vec3};
use rayon::prelude::*;

use crate::Terrain;

/// A sample of the grid that is a vertex of the mesh.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct MeshVertex {
    /// Its column and row. A fan that straddles the terrain's border has vertices beyond it.
    pub at: IVec2,
    /// Its true height, in steps.
    pub height: i32,
    /// From 1, when it has just appeared, to 32,768, when it stands at its true height.
    pub weight: u32,
    /// On an ellipsoid, how far from its true position it is drawn, in the world. Zero on a plane.
    pub shift_m: Vec3,
    /// How far above its true height it is drawn, in height steps, curvature aside.
    pub offset: f32,
    /// What is interpolated to light a pixel, morphed like the height. Under Phong shading it is the
    /// slope to the east and the north that the normal stands on. Under Gouraud it is the diffuse and
    /// the specular light, from 0 to 1. Otherwise it is zero.
    pub light: Vec2,
}

impl MeshVertex {
    /// Where the vertex is drawn, in world metres.
    pub fn position(&self, terrain: &Terrain) -> DVec3 {
        let placement = terrain.placement();
        let true_place = self.at.extend(self.height).as_dvec3();
        let grid = if placement.ellipsoid().is_some() { true_place } else { self.in_grid() };
        placement.world_from_grid(grid) + self.shift_m.as_dvec3()
    }

    /// Where it is drawn in grid space, curvature aside.
    pub(crate) fn in_grid(&self) -> DVec3 {
        self.at.as_dvec2().extend(f64::from(self.height) + f64::from(self.offset))
    }
}

/// The triangles of a selection. Equal surfaces are equal values, whatever order they were made in.
///
/// Each triangle starts at the centre of its fan and turns clockwise when rows count downward.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Mesh {
    /// The vertices, row by row.
    pub vertices: Vec<MeshVertex>,
    /// The triangles of fans that lie wholly on valid cells.
    pub solid: Vec<[u32; 3]>,
    /// The triangles of fans that reach over a hole or the border. Only their valid cells show.
    pub holed: Vec<[u32; 3]>,
}

impl Mesh {
    /// Builds a mesh from solid and holed triangles whose corners have any kind of name. `place`
    /// is given each name once, and returns the vertices.
    pub(crate) fn assemble<Name: Ord + Copy + Send + Sync, E>(
        triangles: [&[[Name; 3]]; 2],
        place: impl FnOnce(&[Name]) -> Result<Vec<MeshVertex>, E>,
    ) -> Result<Self, E> {
        let mut names = triangles.map(<[_]>::as_flattened).concat();
        names.par_sort_unstable();
        names.dedup();
        let placed = place(&names)?;

        let mut order: Vec<usize> = (0..placed.len()).collect();
        order.par_sort_unstable_by_key(|&i| (placed[i].at.y, placed[i].at.x));
        let mut new_index = vec![0; order.len()];
        for (new, &old) in order.iter().enumerate() {
            new_index[old] = new as u32;
        }
        let [solid, holed] = triangles.map(|list| {
            let index = |name| new_index[names.partition_point(|other| *other < name)];
            let mut list: Vec<_> = list.par_iter().map(|corners| corners.map(index)).collect();
            list.par_sort_unstable();
            list
        });
        Ok(Self { vertices: order.iter().map(|&i| placed[i]).collect(), solid, holed })
    }

    /// All triangles, solid and holed.
    pub fn triangles(&self) -> impl Iterator<Item = [u32; 3]> + '_ {
        self.solid.iter().chain(&self.holed).copied()
    }
}
