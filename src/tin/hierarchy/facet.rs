//! A triangle of the hierarchy, with its filtered normals and deviation angles.
//!
//! Its three normals are the linear fit to the original's normals over it, so it does not alias as
//! point samples would. They are compared with the original's at each vertex that it stands for, and
//! where original edges cross its own (the paper's figure 4). Angles are chords between unit vectors.

use glam::{DMat3, DVec3, I16Vec3, Vec3};

use crate::tin::links::NONE;
use crate::tin::model::coverage::Coverage;
use crate::tin::model::original::Original;
use crate::tin::model::sector::Sector;

/// The length of a packed normal.
const UNIT: f32 = i16::MAX as f32;

#[derive(Debug, Clone, Copy)]
pub struct Facet {
    pub corners: [u32; 3],
    pub packed_normals: [I16Vec3; 3],
    /// At its corners, a linear bound on how far the original's normals are from the interpolated ones.
    pub deviations: [f32; 3],
    /// How much further than that a face of the original may be turned.
    pub roughness: f32,
    /// An upper bound on its distance from every point of the part of the original that it stands for.
    pub distance: f32,
    /// The step that makes it, and the one that takes it away. Either may be `NONE`.
    pub made_by: u32,
    pub removed_by: u32,
}

/// A point of the original: each corner's share in it, and its normal.
type Sample = (DVec3, Vec3);

fn pack(normal: Vec3) -> I16Vec3 {
    (normal * UNIT).round().as_i16vec3()
}

impl Facet {
    /// A triangle of the original.
    pub fn finest(original: &Original, corners: [u32; 3]) -> Self {
        Self {
            corners,
            packed_normals: corners.map(|vertex| pack(original.normals[vertex as usize])),
            deviations: [0.0; 3],
            roughness: corners
                .iter()
                .fold(0.0, |most, &vertex| original.roughness[vertex as usize].max(most)),
            distance: 0.0,
            made_by: NONE,
            removed_by: NONE,
        }
    }

    /// Adds the triangles of a sector's fan to a list.
    pub fn of_fan(
        original: &Original,
        sector: &Sector,
        coverage: &Coverage,
        facets: &mut Vec<Self>,
    ) {
        let mut samples = Vec::new();
        for (i, gauge) in sector.fan.iter().enumerate() {
            let corners = sector.triangle(i);
            let mut facet = Self::finest(original, corners);
            facet.distance = (coverage.assignments[i].distance as f32).next_up();
            samples.clear();
            samples.extend(DVec3::AXES.into_iter().zip(facet.normals()));
            let mut add = |ends: [u32; 2], share: f64| {
                let [a, b] = ends.map(|vertex| original.vertices.at(vertex));
                let [m, n] = ends.map(|vertex| original.normals[vertex as usize]);
                let at = a - sector.centre + (b - a) * share;
                let shares = gauge.shares(at).max(DVec3::ZERO);
                samples
                    .push((shares / shares.element_sum(), m.lerp(n, share as f32).normalize_or(m)));
                facet.roughness = ends
                    .iter()
                    .fold(facet.roughness, |most, &end| original.roughness[end as usize].max(most));
                true
            };
            for point in sector.points.iter().filter(|point| point.owner == i as u32) {
                add([point.vertex; 2], 0.0);
            }
            for k in 0..3 {
                original.along(
                    [corners[k], corners[(k + 1) % 3]],
                    sector.is_border(i, k),
                    sector.up,
                    &mut add,
                );
            }
            facet.fit(&samples);
            facets.push(facet);
        }
    }

    pub fn normals(&self) -> [Vec3; 3] {
        self.packed_normals.map(|normal| normal.as_vec3() / UNIT)
    }

    /// The samples start with the corners.
    fn fit(&mut self, samples: &[Sample]) {
        let outer = |a: DVec3, b: DVec3| DMat3::from_cols(a * b.x, a * b.y, a * b.z);
        let squares: DMat3 = samples.iter().map(|&(shares, _)| outer(shares, shares)).sum();
        let moments: DMat3 =
            samples.iter().map(|&(shares, normal)| outer(normal.as_dvec3(), shares)).sum();
        let fitted = moments * squares.inverse();
        self.packed_normals =
            [0, 1, 2].map(|i| pack(fitted.col(i).as_vec3().normalize_or(samples[i].1)));

        let [a, b, c] = self.normals();
        let deviations = Vec::from_iter(samples.iter().map(|&(shares, normal)| {
            let shares = shares.as_vec3();
            (
                shares,
                (a * shares.x + b * shares.y + c * shares.z).normalize_or_zero().distance(normal),
            )
        }));
        // Each corner in turn comes down from the largest, until the bound meets a sample.
        let mut bound = Vec3::splat(deviations.iter().fold(0.0, |most, sample| sample.1.max(most)));
        for i in 0..3 {
            let rooms = deviations
                .iter()
                .map(|&(shares, deviation)| (bound.dot(shares) - deviation).max(0.0) / shares[i]);
            bound[i] -= rooms.fold(bound[i], f32::min);
        }
        self.deviations = bound.into();
    }
}
