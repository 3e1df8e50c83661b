//! Where a grid lies. Everything that turns a sample into a position goes through [`Placement`].

use glam::{DAffine2, DAffine3, DMat2, DMat3, DVec2, DVec3, dvec2, dvec3};

use super::poles::PoleCaps;
use super::quadtree::Quadtree;
use super::{Ellipsoid, Georeference};
use crate::{Error, Result};

/// The largest cell of a grid in degrees, for which the series in `shaders/globe.wgsl` holds.
const MOST_CELL_DEG: f64 = 45.0;
/// The largest [`Georeference::scale_error`] at which a plane still approximates the ground.
const MAX_SCALE_ERROR: f64 = 0.25;

/// The map from grid space (column, row, height steps) to the world, which is in metres.
///
/// A projected grid lies on a plane, in a world of ground metres east, north and up. A grid in
/// degrees, or a large equirectangular one, lies on its ellipsoid, in a world centred on that, with Z
/// toward the north pole and X toward longitude 0. A globe whose first row stops short of a pole has
/// two more rows before it in grid space: see [`Self::get_first_source_row`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Placement {
    /// A *place* is a world position on a plane, and longitude, latitude and height on an ellipsoid.
    place_from_grid: DAffine3,
    grid_from_place: DAffine3,
    /// The map from the input's X and Y to those of a place, and its inverse.
    place_from_input: DAffine2,
    input_from_place: DAffine2,
    /// It does not pass through ground metres, so that round coordinates stay exact.
    input_from_grid: DAffine2,
    ellipsoid: Option<Ellipsoid>,
    pub(crate) tree: Quadtree,
    /// The affine maps take uniform rows, which differ from grid rows in these.
    pub(crate) caps: PoleCaps,
    /// The grid's middle column, and the row whose cells are widest.
    middle: DVec2,
    /// The least and the greatest grid position of the land.
    pub(super) corners: [DVec3; 2],
}

/// A box round a part of the terrain, with sides along the grid's.
pub(crate) struct Patch {
    /// Its lowest and highest corners, from the eye, in units of `axes`.
    pub corners: [DVec3; 2],
    /// The world vector of each unit.
    pub axes: DMat3,
    /// Metres in each unit, never overstating a distance.
    pub metres: DVec3,
}

/// What takes steps for each column and row to metres of rise for each metre east and north, given
/// the grid's axes in metres.
pub(crate) fn slopes_from_grid(axes: DMat3) -> DMat2 {
    DMat2::from_mat3(axes).inverse().transpose() * axes.z_axis.z
}

/// Returns an error if no plane approximates the ground under a projected grid.
fn check_scale(georef: &Georeference) -> Result<()> {
    let cause = match georef.scale_error {
        _ if georef.is_scale_unknown => "the scale of its projection cannot be computed".into(),
        Some(error) if error > MAX_SCALE_ERROR => format!(
            "the scale of its projection varies by {:.0}% across the grid, and the limit for a plane \
             is {:.0}%",
            error * 100.0,
            MAX_SCALE_ERROR * 100.0
        ),
        _ => return Ok(()),
    };
    Err(Error::Terrain(format!(
        "{cause}; reproject it to degrees with gdalwarp -t_srs, or pass --coordinates metres to \
         draw it as a flat map in projected units"
    )))
}

impl Placement {
    /// No coordinate or height is further from zero, so that squared distances fit an `f32`.
    pub(crate) const LIMIT_M: f64 = 1e12;

    /// Samples stand at cell centres, and a height of `n` steps is `base_m + n * step_m`.
    /// `range` is the lowest and the highest of those.
    pub(crate) fn new(
        georef: &Georeference,
        tree: Quadtree,
        caps: PoleCaps,
        range: [i32; 2],
        base_m: f64,
        step_m: f64,
    ) -> Result<Self> {
        let numbers = georef.geotransform_or_plain(tree.cells.y as u32 + 1);
        let place_from_input = georef.get_ground_from_input();
        let [x, mut x_col, x_row, y, y_col, y_row] = numbers;
        if let Some(x_period) = georef.get_x_period().filter(|_| tree.wraps) {
            x_col = (x_period / f64::from(tree.cells.x)).copysign(x_col);
        }
        let (col, row) = (dvec2(x_col, y_col), dvec2(x_row, y_row));
        let first_sample = dvec2(x, y) + (col + row) / 2.0;
        let first_row = f64::from(caps.get_source_rows()[0]);
        let input_from_grid = DAffine2::from_cols(col, row, first_sample - row * first_row);
        let [col, row] =
            [col, row].map(|axis| place_from_input.transform_vector2(axis).extend(0.0));
        let origin = place_from_input.transform_point2(input_from_grid.translation).extend(base_m);
        let place_from_grid = DAffine3::from_cols(col, row, DVec3::Z * step_m, origin);
        let equator = (-origin.y / row.y).max(0.0).min(tree.cells.y.into());
        let placement = Self {
            place_from_grid,
            grid_from_place: place_from_grid.inverse(),
            place_from_input,
            input_from_place: place_from_input.inverse(),
            input_from_grid,
            ellipsoid: georef.ellipsoid,
            tree,
            caps,
            middle: dvec2(f64::from(tree.cells.x) / 2.0, equator),
            corners: [DVec3::Z * f64::from(range[0]), tree.cells.extend(range[1]).as_dvec3()],
        };

        check_scale(georef)?;
        let sane = |length_m: f64| (1e-9..Self::LIMIT_M / 1e5).contains(&length_m);
        let skew = col.normalize().dot(row.normalize()).abs();
        let is_usable = placement.cell_m().to_array().into_iter().all(sane)
            && skew < 0.999
            && origin.length() < Self::LIMIT_M;
        match placement.fault_on_ellipsoid(tree).filter(|_| skew < 0.999) {
            None if is_usable => Ok(placement),
            fault => Err(Error::Terrain(format!(
                "the geotransform {numbers:?} {}; to draw it flat, give a cell's size in metres \
                 with --cell-size",
                fault.unwrap_or("gives the cells no usable size or position")
            ))),
        }
    }

    fn fault_on_ellipsoid(&self, tree: Quadtree) -> Option<&'static str> {
        let (body, axes) = (self.ellipsoid?, self.place_from_grid.matrix3);
        let (cell, cells) = (self.degrees().abs(), tree.cells.as_dvec2());
        let [first, last] = [DVec2::ZERO, cells].map(|at| self.place(at.extend(0.0)));
        let faults = [
            (
                !(0.0..=Ellipsoid::MOST_FLATTENING).contains(&body.flattening)
                    || !(1.0..1e9).contains(&body.equator_m),
                "is on an ellipsoid that is flatter than 1 in 50, or of an absurd size",
            ),
            (
                (axes.x_axis.y * cells.x / cell.y)
                    .abs()
                    .max((axes.y_axis.x * cells.y / cell.x).abs())
                    > 1e-9,
                "is in degrees but its rows do not follow the parallels: warp it north up",
            ),
            (
                first.y.abs().max(last.y.abs()) > 90.0 + cell.y / 4.0
                    || (last.x - first.x).abs() > 720.0,
                "is in degrees but reaches past a pole, or twice round the globe",
            ),
            (cell.max_element() > MOST_CELL_DEG, "has cells of more than 45°"),
        ];
        faults.into_iter().find_map(|(is_so, fault)| is_so.then_some(fault))
    }

    /// The body that the grid lies on, unless it is flat.
    pub fn ellipsoid(&self) -> Option<Ellipsoid> {
        self.ellipsoid
    }

    /// The row in grid space of the source's first row: 2 if rows were added before it to reach a
    /// pole, and otherwise 0.
    pub fn get_first_source_row(&self) -> i32 {
        self.caps.get_source_rows()[0]
    }

    #[inline]
    pub(crate) fn place(&self, grid: DVec3) -> DVec3 {
        self.place_from_grid.transform_point3(grid.with_y(self.caps.uniform_from_grid(grid.y)))
    }

    /// The result has a uniform row, so the map is affine.
    #[inline]
    pub(crate) fn grid_from_place(&self, place: DVec3) -> DVec3 {
        self.grid_from_place.transform_point3(place)
    }

    #[inline]
    pub(crate) fn height_m(&self, steps: f64) -> f64 {
        self.place_from_grid.matrix3.z_axis.z * steps + self.place_from_grid.translation.z
    }

    /// The vectors between places for one unit of the input's X and of its Y.
    pub(crate) fn unit(&self) -> DMat2 {
        self.place_from_input.matrix2
    }

    /// Whether the input's X and Y are degrees of longitude and latitude.
    pub fn is_geographic(&self) -> bool {
        self.ellipsoid.is_some() && self.place_from_input == DAffine2::IDENTITY
    }

    #[inline]
    pub(crate) fn place_from_input(&self, input: DVec3) -> DVec3 {
        self.place_from_input.transform_point2(input.truncate()).extend(input.z)
    }

    #[inline]
    pub(crate) fn input_from_place(&self, place: DVec3) -> DVec3 {
        self.input_from_place.transform_point2(place.truncate()).extend(place.z)
    }

    /// 1 if columns, rows and up are right-handed, and -1 if not, as when row 0 is in the north.
    #[inline]
    pub(crate) fn handedness(&self) -> f64 {
        DMat2::from_mat3(self.place_from_grid.matrix3).determinant().signum()
    }

    /// On an ellipsoid, the degrees from one column to the next and from one row to the next.
    pub(crate) fn degrees(&self) -> DVec2 {
        dvec2(self.place_from_grid.x_axis.x, self.place_from_grid.y_axis.y)
    }

    fn world_from_place(&self, place: DVec3) -> DVec3 {
        self.ellipsoid.map_or(place, |body| body.world_from_place(place))
    }

    fn place_from_world(&self, world: DVec3) -> DVec3 {
        let near_deg = self.place(DVec3::X * self.middle.x).x;
        self.ellipsoid.map_or(world, |body| body.place_from_world(world, near_deg))
    }

    /// The world position of a grid position.
    pub fn world_from_grid(&self, grid: DVec3) -> DVec3 {
        self.world_from_place(self.place(grid))
    }

    /// The grid position of a world position.
    pub fn grid_from_world(&self, world: DVec3) -> DVec3 {
        let uniform = self.grid_from_place(self.place_from_world(world));
        uniform.with_y(self.caps.grid_from_uniform(uniform.y))
    }

    /// The world position of a point in the input's own X and Y, with Z in metres.
    pub fn world_from_input(&self, input: DVec3) -> DVec3 {
        self.world_from_place(self.place_from_input(input))
    }

    /// The inverse of [`Self::world_from_input`]. A longitude is within half a turn of the grid's
    /// middle.
    pub fn input_from_world(&self, world: DVec3) -> DVec3 {
        self.input_from_place(self.place_from_world(world))
    }

    pub(crate) fn input_from_grid(&self, grid: DVec3) -> DVec3 {
        let uniform = dvec2(grid.x, self.caps.uniform_from_grid(grid.y));
        self.input_from_grid.transform_point2(uniform).extend(self.height_m(grid.z))
    }

    pub(crate) fn grid_from_input(&self, input: DVec3) -> DVec3 {
        let place = self.place_from_input(input);
        let uniform = self.grid_from_place.matrix3 * (place - self.place_from_grid.translation);
        uniform.with_y(self.caps.grid_from_uniform(uniform.y))
    }

    /// The world directions of east, north and up at a point in the input's coordinates.
    pub fn east_north_up(&self, input: DVec3) -> DMat3 {
        self.ellipsoid
            .map_or(DMat3::IDENTITY, |_| Ellipsoid::east_north_up(self.place_from_input(input)))
    }

    /// Metres east, north and up for one column, one row and one height step, in a row.
    pub(crate) fn axes_in_row(&self, row: f64) -> DMat3 {
        let Some(body) = self.ellipsoid else { return self.place_from_grid.matrix3 };
        let (sine, cosine) = self.place(DVec3::Y * row).y.to_radians().sin_cos();
        let [east_m, north_m] = body.radii_m(sine).map(f64::to_radians);
        DMat3::from_diagonal(dvec3(east_m * cosine.abs(), north_m, 1.0))
            * self.place_from_grid.matrix3
    }

    /// The same for what is filtered at a level. Columns meet at a pole, but the values there come
    /// from rows a texel or two away.
    pub(crate) fn axes_at_level(&self, row: i32, level: u32) -> DMat3 {
        let mut axes = self.axes_in_row(row.into());
        if self.ellipsoid.is_some() {
            let column = self.degrees().x.to_radians();
            let reach_m = axes.y_axis.length() * f64::from(2 << level);
            let narrowest_m = (reach_m * column.abs()).min(self.cell_m().x);
            axes.x_axis = DVec3::X * axes.x_axis.length().max(narrowest_m).copysign(column);
        }
        axes
    }

    /// Metres east, north and up for one column, one row and one height step. On an ellipsoid they
    /// are those of the row nearest to the equator.
    pub fn axes(&self) -> DMat3 {
        self.axes_in_row(self.middle.y)
    }

    /// The world vectors of the units in which shaders measure from the eye: those of the grid on
    /// a plane, and the world's own on an ellipsoid.
    pub(crate) fn world_from_reach(&self) -> DMat3 {
        self.ellipsoid.map_or(self.axes(), |_| DMat3::IDENTITY)
    }

    /// On a plane, the grid vectors of a metre east, north and up.
    #[inline]
    pub(crate) fn grid_axes(&self) -> DMat3 {
        self.grid_from_place.matrix3
    }

    /// Metres in a column, a row and a height step, never overstating a distance on a skewed grid.
    pub(crate) fn metres(&self) -> DVec3 {
        let (axes, cell_m) = (self.axes(), self.cell_m());
        let skew = axes.x_axis.dot(axes.y_axis).abs() / cell_m.element_product();
        (cell_m * (1.0 - skew).sqrt()).extend(axes.z_axis.z)
    }

    /// The length of a cell along a row and along a column, in metres, as in [`Self::axes`].
    pub fn cell_m(&self) -> DVec2 {
        let axes = self.axes();
        DVec2::new(axes.x_axis.length(), axes.y_axis.length())
    }

    /// What finds the box, as seen from an eye, round all that lies between two grid positions.
    pub(crate) fn patches(&self, eye: DVec3) -> impl Fn([DVec3; 2]) -> Patch {
        let (eye_in_grid, axes, metres) = (self.grid_from_world(eye), self.axes(), self.metres());
        move |[low, high]| {
            let Some(body) = self.ellipsoid else {
                return Patch { corners: [low - eye_in_grid, high - eye_in_grid], axes, metres };
            };
            let [low, high] = [low, high].map(|corner| self.place(corner));
            let (middle, half) = (low.midpoint(high), (high - low).abs() / 2.0);
            let (axes, world) = (Ellipsoid::east_north_up(middle), body.world_from_place(middle));
            let radians = half.truncate() * 1_f64.to_radians();
            let sag_m = body.sag_m(high.z, half.z, radians.length());
            let radii_m = dvec2(world.truncate().length(), body.most_radius_m(high.z));
            let (centre, extent) =
                (axes.transpose() * (world - eye), (radii_m * radians).extend(half.z) + sag_m);
            Patch { corners: [centre - extent, centre + extent], axes, metres: DVec3::ONE }
        }
    }
}
