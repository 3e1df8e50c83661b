//! Cuts a face into triangles.

use glam::DVec3;

use crate::export::Surface;

impl Surface {
    /// Adds a face, which may be concave. Its corners must be vertices.
    pub(super) fn add_polygon(&mut self, corners: &[u32]) {
        let &[first, _, _, _, ..] = corners else {
            return self.triangles.extend(<[u32; 3]>::try_from(corners));
        };
        let at = |vertex: u32| self.positions[vertex as usize] - self.positions[first as usize];
        let fan = || corners[1..].windows(2).map(|side| [first, side[0], side[1]]);
        let normal_of = |[a, b, c]: [u32; 3]| (at(b) - at(a)).cross(at(c) - at(a));
        let normal = fan().map(normal_of).sum::<DVec3>().try_normalize();
        let Some(normal) =
            normal.filter(|&normal| fan().any(|part| normal_of(part).dot(normal) <= 0.0))
        else {
            return self.triangles.extend(fan());
        };
        let (x, y) = normal.any_orthonormal_pair();
        let (flat, mut indices) =
            (corners.iter().map(|&vertex| [at(vertex).dot(x), at(vertex).dot(y)]), Vec::new());
        earcut::Earcut::new().earcut(flat, &[], &mut indices);
        for part in indices.as_chunks::<3>().0 {
            let [a, b, c] = part.map(|i: u32| corners[i as usize]);
            self.triangles.push(if normal_of([a, b, c]).dot(normal) < 0.0 {
                [a, c, b]
            } else {
                [a, b, c]
            });
        }
    }
}
