//! The body that a grid in degrees lies on.
//!
//! Its world is centred on the body, with Z toward the north pole and X toward longitude 0. A
//! *place* is longitude and latitude in degrees, and metres above the surface.

use glam::{DMat3, DVec3, dvec3};
use serde::{Deserialize, Serialize};

/// An ellipsoid of revolution.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Ellipsoid {
    /// The radius at the equator.
    pub equator_m: f64,
    /// How much shorter the radius at the poles is, as a share of that. A sphere has 0.
    pub flattening: f64,
}

impl Ellipsoid {
    /// The Earth of GPS, and of most elevation data.
    pub const WGS84: Self = Self { equator_m: 6_378_137.0, flattening: 1.0 / 298.257_223_563 };
    /// The series in `shaders/globe.wgsl` is exact to a float up to this. Mars has 0.006.
    pub(crate) const MOST_FLATTENING: f64 = 0.02;

    /// Whether the equatorial radius is within 1% of the Earth's.
    pub(crate) fn is_earth(&self) -> bool {
        (self.equator_m / Self::WGS84.equator_m - 1.0).abs() < 0.01
    }

    /// The radii along the world's axes.
    pub(crate) fn axes_m(&self) -> DVec3 {
        DVec3::ONE.with_z(1.0 - self.flattening) * self.equator_m
    }

    /// The radii of an ellipsoid that holds every place up to a height.
    pub(crate) fn roof_m(&self, height_m: f64) -> DVec3 {
        self.axes_m() * (1.0 + 1e-9) + height_m + height_m.abs() * self.flattening
    }

    #[inline]
    pub(crate) fn eccentricity_squared(&self) -> f64 {
        self.flattening * (2.0 - self.flattening)
    }

    /// The radii of curvature to the east and to the north, at the latitude with this sine.
    #[inline]
    pub(crate) fn radii_m(&self, sine: f64) -> [f64; 2] {
        let (e2, squeeze) =
            (self.eccentricity_squared(), 1.0 - self.eccentricity_squared() * sine * sine);
        let east_m = self.equator_m / squeeze.sqrt();
        [east_m, east_m * (1.0 - e2) / squeeze]
    }

    /// The most metres in a radian, anywhere up to a height.
    pub(crate) fn most_radius_m(&self, height_m: f64) -> f64 {
        self.radii_m(1.0)[0] + height_m.max(0.0)
    }

    /// Up to a height, the surface leaves a tangent plane by at most this times the square of the
    /// radians of longitude and latitude travelled. So does a triangle within a circle of that many.
    ///
    /// It is half the largest second derivative. On a sphere that is the radius along the equator,
    /// and 2/√3 of it at the poles, where meridians converge.
    pub(crate) fn bow_m(&self, height_m: f64) -> f64 {
        self.most_radius_m(height_m) * (1.155 + 4.0 * self.flattening) / 2.0
    }

    /// That distance for these radians, with the lean of heights up to `relief_m` from the middle.
    pub(crate) fn sag_m(&self, height_m: f64, relief_m: f64, radians: f64) -> f64 {
        (self.bow_m(height_m) * radians + relief_m) * radians
    }

    pub(crate) fn world_from_place(&self, place: DVec3) -> DVec3 {
        let up = Self::east_north_up(place).z_axis;
        let [east_m, _] = self.radii_m(up.z);
        up * (east_m + place.z) - DVec3::Z * (east_m * self.eccentricity_squared() * up.z)
    }

    /// The place of a world position, with its longitude within half a turn of `near_deg`.
    pub(crate) fn place_from_world(&self, world: DVec3, near_deg: f64) -> DVec3 {
        self.place_within(world, near_deg, 0.0)
    }

    /// The same, sooner, to within a distance.
    pub(crate) fn place_within(&self, world: DVec3, near_deg: f64, doubt_m: f64) -> DVec3 {
        // The normal meets the axis below the centre. Each round finds where, 25 times better.
        let (axis_m, e2) = (world.truncate().length(), self.eccentricity_squared());
        let (mut rise_m, mut east_m) = (world.z / (1.0 - e2), self.equator_m);
        for _ in 0..12 {
            let sine = rise_m / (rise_m * rise_m + axis_m * axis_m).sqrt().max(f64::MIN_POSITIVE);
            east_m = self.radii_m(sine)[0];
            let last_m = std::mem::replace(&mut rise_m, world.z + east_m * e2 * sine);
            if (rise_m - last_m).abs() * e2 * 16.0 <= doubt_m {
                break;
            }
        }
        let longitude = world.y.atan2(world.x).to_degrees();
        dvec3(
            longitude + 360.0 * ((near_deg - longitude) / 360.0).round(),
            rise_m.atan2(axis_m).to_degrees(),
            (rise_m * rise_m + axis_m * axis_m).sqrt() - east_m,
        )
    }

    /// The world directions of east, north and up at a place.
    pub(crate) fn east_north_up(place: DVec3) -> DMat3 {
        let [(sin_lon, cos_lon), (sin_lat, cos_lat)] =
            [place.x, place.y].map(|degrees| degrees.to_radians().sin_cos());
        DMat3::from_cols(
            dvec3(-sin_lon, cos_lon, 0.0),
            dvec3(-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat),
            dvec3(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat),
        )
    }
}

/// The distances at which a line enters and leaves an ellipsoid with these radii.
#[inline]
pub(crate) fn crossings(radii_m: DVec3, origin: DVec3, direction: DVec3) -> Option<[f64; 2]> {
    let (origin, direction) = (origin / radii_m, direction / radii_m);
    let per_square = direction.length_squared().recip();
    let nearest = -origin.dot(direction) * per_square;
    let half = ((1.0 - (origin + direction * nearest).length_squared()) * per_square).sqrt();
    (half >= 0.0).then_some([nearest - half, nearest + half])
}
