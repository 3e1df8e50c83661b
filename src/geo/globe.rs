//! Positions on an ellipsoid, measured from a sample near the eye. Twin of `shaders/globe.wgsl`,
//! which explains the method.

use encase::ShaderType;
use glam::{DVec2, IVec2, IVec3, Mat4, Vec2, Vec4, Vec4Swizzles, dvec4, vec2, vec4};

use super::{Ellipsoid, Placement};

/// An ellipsoid as it is at one sample, the *anchor*. Pairs are for longitude and latitude.
#[derive(Debug, Clone, Copy, Default, ShaderType)]
pub struct Globe {
    /// The whole number of cells nearest to a turn.
    pub period: IVec2,
    /// Turns in a cell.
    pub turns: Vec2,
    /// Half the radians in a cell, and half of those by which a period passes a turn.
    pub half_step: Vec2,
    pub half_spare: Vec2,
    pub sines: Vec2,
    pub cosines: Vec2,
    /// The normal's length from the anchor to the axis and to the equator's plane, its length to
    /// the axis from the ellipsoid itself, and the anchor's distance from the axis.
    pub radii: Vec4,
    /// `e² / (1 - e² sin² latitude)`, and `1 - e²`.
    pub swell: f32,
    pub squash: f32,
    pub step_m: f32,
    /// What to add to a difference in grid rows to get that in uniform rows: for a source row, and
    /// then for the first and for any later row of each pole cap.
    pub row_shift: f32,
    pub cap_row_shifts: Vec4,
    /// The rows from the anchor outside which the caps start.
    pub cap_rows: IVec2,
}

/// A grid position on the ellipsoid.
pub struct Spot {
    /// Metres along the world's axes, from the anchor.
    pub reach: Vec4,
    pub sines: Vec2,
    pub cosines: Vec2,
    /// Metres from the axis of rotation.
    pub axis_m: f32,
}

fn sines_and_cosines(angles: Vec2) -> Vec4 {
    let twice_over = vec4(angles.x, angles.y, angles.x, angles.y);
    let term = |inner: Vec4, n: u8| {
        let [odd, even] = [2 * n + 1, 2 * n - 1].map(|other| 1.0 / f32::from(2 * n * other));
        1.0 - twice_over * twice_over * vec4(odd, odd, even, even) * inner
    };
    (1..=7).rev().fold(Vec4::ONE, term) * vec4(angles.x, angles.y, 1.0, 1.0)
}

impl Spot {
    /// The world directions of those, as columns.
    pub fn east_north_up(&self) -> Mat4 {
        let outward = Vec2::new(self.cosines.x, self.sines.x);
        let north = (-self.sines.y * outward).extend(self.cosines.y).extend(0.0);
        let up = (self.cosines.y * outward).extend(self.sines.y).extend(0.0);
        Mat4::from_cols(outward.perp().extend(0.0).extend(0.0), north, up, Vec4::ZERO)
    }
}

impl Globe {
    pub fn new(placement: &Placement, body: Ellipsoid, anchor: IVec3) -> Self {
        let (place, degrees) = (placement.place(anchor.as_dvec3()), placement.degrees());
        let period = (360.0 / degrees.abs()).round().min(DVec2::splat(f64::from(1 << 30)));
        let spare = period * degrees - 360.0 * degrees.signum();
        // On a grid that wraps there is only rounding to spare, which must not part the seam.
        let spare = DVec2::select(spare.abs().cmplt(DVec2::splat(1e-12)), DVec2::ZERO, spare);
        let radians = place.truncate() * 1_f64.to_radians();
        let (sines, cosines) = (radians.map(f64::sin), radians.map(f64::cos));
        let (e2, [normal_m, _]) = (body.eccentricity_squared(), body.radii_m(sines.y));
        let [to_axis_m, to_plane_m] = [1.0, 1.0 - e2].map(|share| share * normal_m + place.z);
        let [first, last] = placement.caps.get_start_rows();
        let get_shift = |row: i32| placement.caps.uniform_from_grid(row.into()) - f64::from(row);
        let get_relative_shift = |row: i32| (get_shift(row) - get_shift(anchor.y)) as f32;
        Self {
            row_shift: get_relative_shift(placement.get_first_source_row()),
            cap_row_shifts: [first - 1, first - 2, last + 1, last + 2]
                .map(get_relative_shift)
                .into(),
            cap_rows: IVec2::new(first, last) - anchor.y,
            period: period.as_ivec2(),
            turns: (degrees.abs() / 360.0).as_vec2(),
            half_step: (degrees * 0.5_f64.to_radians()).as_vec2(),
            half_spare: (spare * 0.5_f64.to_radians()).as_vec2(),
            sines: sines.as_vec2(),
            cosines: cosines.as_vec2(),
            radii: dvec4(to_axis_m, to_plane_m, normal_m, to_axis_m * cosines.y).as_vec4(),
            swell: (e2 / (1.0 - e2 * sines.y * sines.y)) as f32,
            squash: (1.0 - e2) as f32,
            step_m: placement.axes().z_axis.z as f32,
        }
    }

    /// The shift for the row that is `rows` from the anchor.
    fn get_row_shift(&self, rows: i32) -> f32 {
        match (self.cap_rows.x - rows, rows - self.cap_rows.y) {
            (1, _) => self.cap_row_shifts.x,
            (2.., _) => self.cap_row_shifts.y,
            (_, 1) => self.cap_row_shifts.z,
            (_, 2..) => self.cap_row_shifts.w,
            _ => self.row_shift,
        }
    }

    /// The spot that is `apart` columns, rows and height steps from the anchor.
    pub fn spot_at(&self, apart: IVec3) -> Spot {
        let turns = (apart.truncate().as_vec2() * self.turns + 0.5).floor();
        let within = (apart.truncate() - turns.as_ivec2() * self.period).as_vec2()
            + vec2(0.0, self.get_row_shift(apart.y));
        let half_angles = within * self.half_step + turns * self.half_spare;
        let half = sines_and_cosines(half_angles.clamp(Vec2::splat(-2.0), Vec2::splat(2.0)));
        let (sine, versine) = (2.0 * half.xy() * half.zw(), 2.0 * half.xy() * half.xy());
        let more_sine = self.cosines * sine - self.sines * versine;
        let less_cosine = self.sines * sine + self.cosines * versine;
        let (sines, cosines) = (self.sines + more_sine, self.cosines - less_cosine);

        let t = self.swell * more_sine.y * (self.sines.y + sines.y);
        let longer = self.radii.z * t * (0.5 + t * (0.375 + t * (0.3125 + t * (35.0 / 128.0))));
        let higher = apart.z as f32 * self.step_m;
        let outward = (longer + higher) * cosines.y - self.radii.x * less_cosine.y;
        let north = (longer * self.squash + higher) * sines.y + self.radii.y * more_sine.y;
        let turned = self.radii.w * vec2(-less_cosine.x, more_sine.x);
        let level = turned + outward * vec2(cosines.x, sines.x);
        let reach = vec4(level.x, level.y, north, 0.0);
        Spot { reach, sines, cosines, axis_m: self.radii.w + outward }
    }
}

#[cfg(test)]
mod tests {
    use glam::{UVec2, ivec3};

    use super::*;
    use crate::Georeference;
    use crate::geo::poles::PoleCaps;
    use crate::geo::quadtree::Quadtree;

    #[test]
    fn the_error_is_a_small_share_of_the_distance_from_any_anchor() {
        let flattest = Ellipsoid { equator_m: 3e6, flattening: Ellipsoid::MOST_FLATTENING };
        for (body, cell) in [(Ellipsoid::WGS84, 1.0 / 3600.0), (flattest, 0.0007)] {
            let geotransform = Some([-180.0, cell, 0.0, 90.0 + cell / 2.0, 0.0, -cell]);
            let georef = Georeference { geotransform, ellipsoid: Some(body), ..Default::default() };
            let size = UVec2::new((360.0 / cell) as u32, (180.0 / cell) as u32);
            let placement = Placement::new(
                &georef,
                Quadtree::new(size),
                PoleCaps::default(),
                [0, 1 << 24],
                -9e3,
                1e-3,
            )
            .unwrap();
            let last = size.as_ivec2().extend(1 << 24) - 1;
            let mut worst = 0.0_f64;
            for i in 0..200_000 {
                let spread =
                    |n: i32, most: i32| (i64::from(i) * i64::from(n) % i64::from(most)) as i32;
                let anchor =
                    ivec3(spread(7919, last.x), spread(104_729, last.y), spread(337, last.z));
                let way =
                    ivec3(spread(31, 201), spread(77, 199), spread(13, 97)) - ivec3(100, 99, 48);
                let point = (anchor + way * (1 << (i % 15)) / 8).clamp(IVec3::ZERO, last);
                let [from, to] = [anchor, point].map(|at| placement.world_from_grid(at.as_dvec3()));
                let found = Globe::new(&placement, body, anchor).spot_at(point - anchor).reach;
                let error_m = (found.truncate().as_dvec3() - (to - from)).length() - 1e-8;
                worst = worst.max(error_m / from.distance(to) / f64::from(f32::EPSILON));
            }
            assert!((0.5..6.0).contains(&worst), "{worst}");
        }
    }
}
