//! The rows that extend a globe's grid to its poles.
//!
//! The outermost rows of a cell-registered globe stop half a cell short of the poles. The bake adds
//! a *cap* of [`CAP_ROWS`] rows beyond each, which end at the pole. They are closer together than
//! the source's rows, so a grid row differs from its *uniform* row, which is linear in latitude.

use glam::UVec2;

use super::Georeference;

/// The number of rows in a cap. It is even, so that every cell keeps its diagonal.
pub const CAP_ROWS: i32 = 2;
/// The distances from a pole, in rows, at which an outermost row gets a cap. A closer row is on the
/// pole, and a grid with a wider gap does not cover the polar region.
const CAPPED_GAPS: std::ops::RangeInclusive<f64> = 1e-6..=1.25;

/// The caps before a source's first row and after its last.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct PoleCaps {
    /// The distance from each outermost row to its pole, in rows. It is 0 where there is no cap.
    gaps: [f64; 2],
    /// The grid rows of the source's first and last rows.
    source_rows: [i32; 2],
}

impl PoleCaps {
    /// The caps of a source of `size` samples. Only a grid that is joined at its seam has any.
    pub fn new(georef: &Georeference, size: UVec2) -> Self {
        let [_, _, _, y, _, y_row] = georef.geotransform_or_plain(size.y);
        let degrees_from_input = georef.get_ground_from_input();
        let get_latitude = |row: f64| {
            degrees_from_input.transform_point2(glam::dvec2(0.0, y + y_row * (row + 0.5))).y
        };
        let row_deg = get_latitude(1.0) - get_latitude(0.0);
        let last_row = size.y as i32 - 1;
        let is_closed = !georef.are_poles_open && georef.period(size).is_some();
        let gaps = [(0, -row_deg), (last_row, row_deg)].map(|(row, outward_deg)| {
            let gap = (90_f64.copysign(outward_deg) - get_latitude(row.into())) / outward_deg;
            if is_closed && CAPPED_GAPS.contains(&gap) { gap } else { 0.0 }
        });
        let first_row = if gaps[0] > 0.0 { CAP_ROWS } else { 0 };
        Self { gaps, source_rows: [first_row, first_row + last_row] }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.gaps == [0.0; 2]
    }

    /// The number of rows in each cap.
    pub fn get_row_counts(&self) -> [i32; 2] {
        self.gaps.map(|gap| if gap > 0.0 { CAP_ROWS } else { 0 })
    }

    /// The grid rows of the source's first and last rows.
    #[inline]
    pub fn get_source_rows(&self) -> [i32; 2] {
        self.source_rows
    }

    /// The grid rows outside which the caps start. They are out of reach where there is no cap.
    pub fn get_start_rows(&self) -> [i32; 2] {
        const OUT_OF_REACH: [i32; 2] = [-1 << 29, 1 << 29];
        [0, 1]
            .map(|end| if self.gaps[end] > 0.0 { self.source_rows[end] } else { OUT_OF_REACH[end] })
    }

    /// The largest difference between a grid row and its uniform row.
    pub fn get_max_shift(&self) -> f64 {
        let shifts = self.gaps.into_iter().filter(|&gap| gap > 0.0);
        shifts.map(|gap| f64::from(CAP_ROWS) - gap).fold(0.0, f64::max)
    }

    /// Applies `map` to the gap of the cap that holds `row` and to the distance into that cap.
    #[inline]
    fn map_row(&self, row: f64, map: impl Fn(f64, f64) -> f64) -> f64 {
        let [first, last] = self.source_rows.map(f64::from);
        match self.gaps {
            [gap, _] if gap > 0.0 && row < first => first - map(gap, first - row),
            [_, gap] if gap > 0.0 && row > last => last + map(gap, row - last),
            _ => row,
        }
    }

    /// The uniform row of a grid row. No row of a cap passes its pole, and the map is linear between
    /// whole rows. Beyond a cap, where only the corners of nodes lie, its slope is 1 again.
    #[inline]
    pub fn uniform_from_grid(&self, row: f64) -> f64 {
        self.map_row(row, |gap, distance| {
            let inner_gap = gap.min(1.0);
            inner_gap * distance.min(1.0)
                + (gap - inner_gap) * (distance - 1.0).clamp(0.0, 1.0)
                + (distance - f64::from(CAP_ROWS)).max(0.0)
        })
    }

    /// The inverse of [`Self::uniform_from_grid`]. A pole gives the innermost row that is on it.
    #[inline]
    pub fn grid_from_uniform(&self, row: f64) -> f64 {
        self.map_row(row, |gap, distance| match distance.min(gap) {
            distance if distance <= 1.0 => distance / gap.min(1.0),
            distance => 1.0 + (distance - 1.0) / (gap - 1.0),
        })
    }
}
