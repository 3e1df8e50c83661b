//! Surfaces to simplify.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use terrafan::export::Surface;
use terrafan::glam::{DVec2, DVec3, dvec2, dvec3};

use crate::support::random;

/// The triangles with one vertex for each position.
pub fn welded(triangles: impl IntoIterator<Item = [DVec3; 3]>) -> Surface {
    let (mut positions, mut indices) = (Vec::new(), BTreeMap::new());
    let mut index = |at: DVec3| {
        *indices.entry((at * 1e9).round().as_i64vec3().to_array()).or_insert_with(|| {
            positions.push(at);
            positions.len() as u32 - 1
        })
    };
    let triangles = triangles.into_iter().map(|corners| corners.map(&mut index)).collect();
    Surface { positions, triangles }
}

/// The unit square in cells, put in place by a function. Cells where that is not finite are holes.
pub fn sheet(cells: u32, place: impl Fn(DVec2) -> DVec3) -> impl Iterator<Item = [DVec3; 3]> {
    (0..cells * cells).flat_map(move |i| {
        let at = |[x, y]: [u32; 2]| {
            place(dvec2((i % cells + x).into(), (i / cells + y).into()) / f64::from(cells))
        };
        let corners @ [a, b, c, d] = [[0, 0], [1, 0], [1, 1], [0, 1]].map(at);
        [[a, b, c], [a, c, d]].into_iter().filter(move |_| corners.iter().all(|at| at.is_finite()))
    })
}

/// From -1 to 1 along each axis.
pub fn cube(cells: u32) -> Surface {
    let face = move |(axis, sign): (usize, f64)| {
        sheet(cells, move |at| {
            let mut parts = [sign, sign * (2.0 * at.x - 1.0), 2.0 * at.y - 1.0];
            parts.rotate_right(axis);
            parts.into()
        })
    };
    welded((0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]).flat_map(face))
}

/// Smooth bumps of about 1, with `noise` on them.
fn bumps(at: DVec3, seed: u32, noise: f64) -> f64 {
    let (shift, cell) = (f64::from(seed), (at * 1e4).round().as_ivec3().as_uvec3());
    (4.0 * at.x + shift).sin() * (5.0 * at.y - shift).cos()
        + 0.5 * (7.0 * at.z + shift).sin()
        + noise * f64::from(random(cell.x, cell.y, cell.z ^ seed) - 0.5)
}

pub fn rock(cells: u32, seed: u32, noise: f64) -> Surface {
    let mut rock = cube(cells);
    rock.positions
        .iter_mut()
        .for_each(|at| *at = at.normalize() * (1.0 + 0.08 * bumps(at.normalize(), seed, noise)));
    rock
}

pub fn ring(cells: u32, seed: u32, noise: f64) -> Surface {
    welded(sheet(cells, move |at| {
        let [round, tube] = (at % 1.0 * TAU).to_array().map(DVec2::from_angle);
        let (middle, out) = (round.extend(0.0), (round * tube.x).extend(tube.y));
        middle + out * (0.4 + 0.03 * bumps(middle + 0.4 * out, seed, noise))
    }))
}

/// Hills with a round hole in them.
pub fn plate(cells: u32, seed: u32, noise: f64) -> Surface {
    welded(sheet(cells, move |at| match at.distance(dvec2(0.4, 0.5)) < 0.15 {
        true => DVec3::NAN,
        false => {
            dvec3(2.0 * at.x - 1.0, 2.0 * at.y - 1.0, 0.1 * bumps(at.extend(0.0), seed, noise))
        }
    }))
}
