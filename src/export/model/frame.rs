//! The coordinates of the formats that hold `f32`.

use glam::{DMat2, DMat3, DVec3, Vec3, dvec2};

use crate::Terrain;

/// A plain surface keeps its origin if that is within this many times its size.
const NEAR: f64 = 16.0;
/// An origin is a multiple of a power of two that is at most this share of the extent.
const ORIGIN_GRAIN: f64 = 1.0 / 64.0;

/// A local position is `matrix * (position - origin)`.
#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    pub origin: DVec3,
    /// Z is independent of X and Y.
    pub matrix: DMat3,
    /// Metres in one unit of a PLY's Z, which is the unit of its X and Y unless they are degrees.
    pub ply_unit_m: f64,
    /// The symbol of the local unit, if it is known.
    pub unit: Option<&'static str>,
    pub epsg: Option<u32>,
}

/// The largest power of two within `fraction` of a box's extent.
fn get_grain([low, high]: [DVec3; 2], fraction: f64) -> DVec3 {
    ((high - low) * fraction).max(DVec3::splat(1e-30)).log2().floor().exp2()
}

/// A point near the middle of a box, which few digits give exactly.
fn round_middle(bounds @ [low, high]: [DVec3; 2]) -> DVec3 {
    let grain = get_grain(bounds, ORIGIN_GRAIN);
    (low.midpoint(high) / grain).round() * grain + 0.0
}

impl Frame {
    pub fn plain(bounds @ [low, high]: [DVec3; 2]) -> Self {
        let is_near = low.abs().max(high.abs()).max_element() <= NEAR * (high - low).max_element();
        let origin = if is_near { DVec3::ZERO } else { round_middle(bounds) };
        Self { origin, matrix: DMat3::IDENTITY, ply_unit_m: 1.0, unit: None, epsg: None }
    }

    pub fn of_terrain(terrain: &Terrain, bounds: [DVec3; 2]) -> Self {
        let (place, placement) = (terrain.metadata().georeference, terrain.placement());
        // With the grid's own low digits in the origin, a round cell size gives exact floats.
        let low_digits = placement.input_from_grid(DVec3::ZERO) % get_grain(bounds, 1e-6);
        let offset = if place.is_geographic() { DVec3::ZERO } else { low_digits };
        let origin = (round_middle(bounds) + offset).with_z(0.0);
        let mut matrix = placement.unit();
        if let Some(body) = place.ellipsoid {
            let (sine, cosine) = placement.place_from_input(origin).y.to_radians().sin_cos();
            let [east_m, north_m] = body.radii_m(sine).map(f64::to_radians);
            matrix = DMat2::from_diagonal(dvec2(east_m * cosine, north_m)) * matrix;
        }
        if place.ellipsoid.is_some() || place.ground_from_input.is_some() {
            matrix = DMat2::from_cols_array(&matrix.to_cols_array().map(short));
        }
        Self {
            origin,
            matrix: DMat3::from_mat2(matrix),
            ply_unit_m: if place.is_geographic() { 1.0 } else { place.unit_m },
            unit: Some("m"),
            epsg: place.epsg,
        }
    }

    /// The diagonal of `matrix`, unless it swaps or shears the axes.
    pub fn get_scale(&self) -> Option<DVec3> {
        (self.matrix.x_axis.y == 0.0 && self.matrix.y_axis.x == 0.0).then(|| self.matrix.diagonal())
    }

    /// The keyword and the values by which a file records `matrix`: `scale` and its diagonal, or
    /// `matrix` and the entries xx, xy, yx, yy and zz, row by row.
    pub fn get_header_entry(&self) -> (&'static str, Vec<f64>) {
        let DMat3 { x_axis, y_axis, z_axis } = self.matrix;
        match self.get_scale() {
            Some(scale) => ("scale", scale.to_array().into()),
            None => ("matrix", vec![x_axis.x, y_axis.x, x_axis.y, y_axis.y, z_axis.z]),
        }
    }

    /// Whether the input's X, Y and Z are left-handed.
    pub fn is_mirrored(&self) -> bool {
        self.matrix.determinant() < 0.0
    }

    pub fn in_millimetres(self, mm_per_m: f64) -> Self {
        Self { matrix: self.matrix * mm_per_m, unit: Some("mm"), ..self }
    }

    pub fn is_in_millimetres(&self) -> bool {
        self.unit == Some("mm")
    }

    /// The same frame, measured in metres if it was in millimetres.
    pub fn in_metres(&self) -> Self {
        match self.is_in_millimetres() {
            true => Self { matrix: self.matrix / 1000.0, unit: Some("m"), ..*self },
            false => self.clone(),
        }
    }

    #[inline]
    pub fn to_local(&self, position: DVec3) -> DVec3 {
        self.matrix * (position - self.origin)
    }

    /// The local position as a file stores it.
    #[inline]
    pub fn to_local_f32(&self, position: DVec3) -> Vec3 {
        self.to_local(position).as_vec3()
    }

    /// The local AABB of `positions`, whose AABB in the input's coordinates is `bounds`.
    pub fn get_local_bounds(&self, positions: &[DVec3], bounds: &[DVec3; 2]) -> [DVec3; 2] {
        let extremes = if self.get_scale().is_some() { bounds } else { positions };
        let empty = [DVec3::INFINITY, DVec3::NEG_INFINITY];
        let local = extremes.iter().map(|&position| self.to_local(position));
        local.fold(empty, |[min, max], position| [min.min(position), max.max(position)])
    }
}

/// A number to seven digits, so that an STL's header has room for it.
fn short(number: f64) -> f64 {
    format!("{number:.6e}").parse().unwrap_or(number) + 0.0
}
