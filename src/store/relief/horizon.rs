//! How high the land rises round each sample, as the tangent of the horizon.
//!
//! A level looks only a few samples ahead. What lies further changes slowly from sample to sample, so
//! it is found on the next coarser level and interpolated. No step depends on where a page ends, so
//! pages meet with no seam, and a distant ridge casts the same shadow on every level near enough.

use glam::{DMat2, DVec2, IVec2};
use multiversion::multiversion;

use super::heights::Heights;
use super::plane::{Area, Plane};
use crate::Result;

/// Far below any land.
const NO_LAND: f32 = -1e15;

/// Which way to look.
#[derive(Debug, Clone, Copy)]
pub enum Way {
    /// East and north.
    Bearing(DVec2),
    /// Along the row and down the column.
    InGrid(DVec2),
}

#[derive(Debug)]
pub struct Search<'a> {
    pub ways: &'a [Way],
    /// The distances in samples on the first level, of which the coarser ones take those from `far`.
    pub taps: &'a [i32],
    pub far: usize,
    /// It ends where no land could rise to this tangent.
    pub least_tangent: f64,
    /// Steps by which land must rise before it counts.
    pub grain: f32,
}

impl Search<'_> {
    /// One plane for each way.
    pub fn tangents(&self, heights: &Heights, level: u32, area: Area) -> Result<Vec<Plane>> {
        self.beyond_tap(heights, level, area, 0)
    }

    fn beyond_tap(
        &self,
        heights: &Heights,
        level: u32,
        area: Area,
        first: usize,
    ) -> Result<Vec<Plane>> {
        let (terrain, reach) = (&heights.terrain, self.taps[self.taps.len() - 1]);
        let (placement, [low_m, high_m]) = (terrain.placement(), terrain.range_m());
        let reach_cells = f64::from(reach) * f64::from(1 << level);
        let goes_on = reach_cells < f64::from(terrain.quadtree().cells.max_element())
            && reach_cells * placement.cell_m().min_element() * self.least_tangent < high_m - low_m;
        let mut planes = match goes_on {
            true => doubled(&self.beyond_tap(heights, level + 1, area.halved(), self.far)?, area),
            false => vec![Plane::zeros(area); self.ways.len()],
        };

        // For each way and row: the step to the next tap, and the tangent of a height step there.
        let strides = |way: &Way| -> Vec<(DVec2, f64)> {
            let stride = |row: i32| {
                let axes = placement.axes_at_level(
                    row.saturating_mul(1 << level).clamp(0, terrain.quadtree().cells.y),
                    level,
                );
                let toward = match *way {
                    Way::Bearing(bearing) => DMat2::from_mat3(axes).inverse() * bearing,
                    Way::InGrid(toward) => toward,
                };
                let step = toward / toward.abs().max_element();
                (step, axes.z_axis.z / (axes * step.extend(0.0)).length() / f64::from(1 << level))
            };
            let rows = area.first.y..=area.last.y;
            match placement.ellipsoid() {
                Some(_) => rows.map(stride).collect(),
                None => vec![stride(0); rows.count()],
            }
        };
        let strides: Vec<_> = self.ways.iter().map(strides).collect();
        let looks = |sign: f64| {
            let along =
                |axis: usize| strides.iter().flatten().any(|(step, _)| sign * step[axis] > 0.0);
            IVec2::from([0, 1].map(|axis| 1 + reach * i32::from(along(axis))))
        };
        let seen = heights.window(
            level,
            Area { first: area.first - looks(-1.0), last: area.last + looks(1.0) },
        )?;
        raise(&mut planes, &strides, &self.taps[first..], &seen, self.grain);
        Ok(planes)
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn doubled(planes: &[Plane], area: Area) -> Vec<Plane> {
    let mut finer = Vec::with_capacity(planes.len());
    for plane in planes {
        finer.push(plane.doubled(area));
    }
    finer
}

#[multiversion(targets("x86_64+avx2"))]
fn raise(
    planes: &mut [Plane],
    strides: &[Vec<(DVec2, f64)>],
    taps: &[i32],
    seen: &Plane,
    grain: f32,
) {
    let mut land = seen.clone();
    for steps in &mut land.values {
        *steps = if steps.is_sign_negative() { NO_LAND } else { *steps - grain };
    }
    for (plane, strides) in planes.iter_mut().zip(strides) {
        for ((start, row), &(step, tangent)) in plane.rows_mut().zip(strides) {
            let own = seen.from(start);
            for &tap in taps {
                // One part of the step is whole, so a tap lies between two samples.
                let to = step * f64::from(tap);
                let (share, gain) =
                    (to.fract_gl().max_element() as f32, (tangent / f64::from(tap)) as f32);
                let [before, after] =
                    [to.floor(), to.ceil()].map(|end| land.from(start + end.as_ivec2()));
                for (((most, own), before), after) in row.iter_mut().zip(own).zip(before).zip(after)
                {
                    let rise = (before * (1.0 - share) + after * share - own.abs()) * gain;
                    *most = if rise > *most { rise } else { *most };
                }
            }
        }
    }
}
