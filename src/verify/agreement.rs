//! Whether two paths chose the same, bit for bit.

use std::hash::Hash;

use rustc_hash::FxHashSet;

use crate::{Mesh, MeshVertex, Selection};

/// How many things one selection has that another has not, or has otherwise.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Differences {
    /// Nodes that one splits and the other does not.
    pub node_states: usize,
    /// Triangles of the fans, each with the draw that it is in.
    pub triangles: usize,
    /// Vertices, each with its weight and its morphed position.
    pub vertices: usize,
}

fn unshared<T: Eq + Hash, I: Iterator<Item = T>>(sides: [I; 2]) -> usize {
    let [a, b] = sides.map(FxHashSet::from_iter);
    a.symmetric_difference(&b).count()
}

/// Compares two selections.
pub fn differences(a: &Selection, b: &Selection) -> Differences {
    let node_states = a.matrix.split.symmetric_difference(&b.matrix.split).count();
    if a.mesh == b.mesh {
        return Differences { node_states, ..Differences::default() };
    }
    let meshes = [&a.mesh, &b.mesh];
    let triangles = |mesh: &Mesh| {
        let corners = |(i, triangle): (usize, [u32; 3])| {
            (i < mesh.solid.len(), triangle.map(|index| mesh.vertices[index as usize].at))
        };
        mesh.triangles().enumerate().map(corners).collect::<Vec<_>>().into_iter()
    };
    let bits = |vertex: &MeshVertex| bytemuck::cast::<_, [u32; 10]>(*vertex);
    Differences {
        node_states,
        triangles: unshared(meshes.map(triangles))
            + a.mesh.triangles().count().abs_diff(b.mesh.triangles().count()),
        vertices: unshared(meshes.map(|mesh| mesh.vertices.iter().map(bits))),
    }
}
