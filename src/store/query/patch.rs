//! A rectangle of the true surface, in the forms that physics engines take.

use glam::{DAffine3, DMat2, DVec2, IVec2, UVec2, Vec3};

use crate::bake::TILE_BITS;
use crate::bake::sample::{ON_SURFACE, height};
use crate::geo::page::positions;
use crate::geo::poles::CAP_ROWS;
use crate::store::Terrain;
use crate::store::surface::{QUADRANTS, falls, halves};
use crate::{Error, Result};

/// The most samples in a patch, which then takes 1 GiB.
const MOST_SAMPLES: u64 = 8193 * 8193;

/// A rectangle of the true surface for a collider, as a height field or a [mesh](Self::mesh).
///
/// Its *local* space is metres east, north and up from the middle of its rectangle, half way up its
/// land, so that an `f32` is precise wherever it lies. Columns and rows count from its first sample.
#[derive(Debug, Clone, PartialEq)]
pub struct HeightPatch {
    /// The terrain's column and row at its first sample.
    pub first: IVec2,
    /// Samples across and down: at least two each.
    pub size: UVec2,
    /// Each sample's local Z in metres, row by row. It is NaN where the sample is on no land.
    pub heights_m: Vec<f32>,
    /// Local metres east and north from one column to the next, and from one row to the next. On an
    /// ellipsoid, whose meridians converge, they are those of the middle.
    pub steps_m: DMat2,
    /// The turn and the shift that put it in the world.
    pub world_from_local: DAffine3,
    /// Each sample's local X and Y.
    places_m: Vec<[f32; 2]>,
    /// The terrain's column for each of its own.
    columns: Vec<i32>,
}

/// Exactly the triangles of a [`HeightPatch`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PatchMesh {
    /// The samples on land, in the patch's local metres.
    pub vertices: Vec<[f32; 3]>,
    /// Indices of those, anticlockwise from above.
    pub triangles: Vec<[u32; 3]>,
}

impl HeightPatch {
    /// Whether the cell that starts at this sample is land, as it is if all its corners are.
    pub fn is_land(&self, cell: UVec2) -> bool {
        cell.cmplt(self.size - 1).all()
            && self
                .corners(cell)
                .into_iter()
                .all(|i| self.heights_m.get(i).is_some_and(|z| !z.is_nan()))
    }

    /// Whether the cell that starts at this sample is split from there to the opposite corner, and
    /// not by its other diagonal. They alternate as on a chessboard.
    pub fn splits_from_first(&self, cell: UVec2) -> bool {
        falls(self.in_terrain(cell))
    }

    /// Its triangles. Unlike a height field, they are exact on an ellipsoid too.
    pub fn mesh(&self) -> PatchMesh {
        let mut mesh = PatchMesh::default();
        let mut indices = vec![u32::MAX; self.heights_m.len()];
        let is_mirrored = self.steps_m.determinant() < 0.0;
        let cells = positions(self.size.as_ivec2() - 1).map(|cell| cell.as_uvec2());
        for cell in cells.filter(|&cell| self.is_land(cell)) {
            let corners = self.corners(cell).map(|i| {
                if indices[i] == u32::MAX {
                    let [x, y] = self.places_m[i];
                    indices[i] = mesh.vertices.len() as u32;
                    mesh.vertices.push([x, y, self.heights_m[i]]);
                }
                indices[i]
            });
            mesh.triangles.extend(halves(self.in_terrain(cell)).map(|[a, b, c]| {
                (if is_mirrored { [a, c, b] } else { [a, b, c] }).map(|corner| corners[corner])
            }));
        }
        mesh
    }

    /// A cell of the terrain that is split as this one is.
    fn in_terrain(&self, cell: UVec2) -> IVec2 {
        let column = self.columns.get(cell.x as usize).copied().unwrap_or_default();
        IVec2::new(column, self.first.y + (cell.y % 2) as i32)
    }

    fn corners(&self, cell: UVec2) -> [usize; 4] {
        QUADRANTS.map(|step| (cell + step.as_uvec2()).dot(UVec2::new(1, self.size.x)) as usize)
    }
}

impl Terrain {
    /// The patch of all cells within `radius_m` metres across the map of a point in the input's own
    /// X and Y. There is none if it would hold no land.
    ///
    /// # Errors
    /// If the point is not finite or the radius is negative, or as [`Self::height_patch`].
    pub fn height_patch_around(&self, at: DVec2, radius_m: f64) -> Result<Option<HeightPatch>> {
        if radius_m.is_nan() || radius_m < 0.0 {
            return Err(Error::Setting(format!("a radius must be at least 0, not {radius_m:?}")));
        }
        let (middle, cells) = (self.grid_near(at)?, self.queries.cells);
        let mut reach = DVec2::ZERO;
        // Away from the equator, a row that is nearer to the pole has narrower cells.
        for side in [0.0, -1.0, 1.0] {
            let axes =
                self.placement().axes_in_row((middle.y + side * reach.y).clamp(0.0, cells.y));
            let axes = DMat2::from_mat3(axes);
            let across = DVec2::new(axes.y_axis.length(), axes.x_axis.length());
            reach = reach.max(across / axes.determinant().abs() * radius_m);
        }
        let [mut low, mut high] = [(middle - reach).floor(), (middle + reach).floor() + 1.0];
        if !self.quadtree().wraps || high.x - low.x >= cells.x {
            (low.x, high.x) = (low.x.max(0.0), high.x.min(cells.x));
        }
        (low.y, high.y) = (low.y.max(0.0), high.y.min(cells.y));
        if !low.cmplt(high).all() {
            return Ok(None);
        }
        let origin = IVec2::Y * self.placement().get_first_source_row();
        self.height_patch(low.as_ivec2() - origin, (high - low).as_uvec2() + 1)
    }

    /// The patch of `size` samples from the column and row `first`. There is none if it would hold
    /// no land. It may reach beyond the grid, where it has holes, or across a globe's seam. Patches
    /// that share a column or a row of samples meet exactly.
    ///
    /// # Errors
    /// If it has fewer than 2 samples a side or more than 8,193² in all, or a tile cannot be read.
    pub fn height_patch(&self, first: IVec2, size: UVec2) -> Result<Option<HeightPatch>> {
        if size.min_element() < 2
            || first.saturating_add_unsigned(size).max_element() >= i32::MAX - CAP_ROWS
        {
            let message = format!("a patch cannot have {}x{} samples from {first}", size.x, size.y);
            return Err(Error::Setting(message + "; it needs at least 2x2"));
        }
        if size.as_u64vec2().element_product() > MOST_SAMPLES {
            return Err(Error::TooLarge(format!(
                "a patch of {}x{} samples is more than 8193x8193; take several smaller ones",
                size.x, size.y
            )));
        }
        let (tree, placement) = (self.quadtree(), self.placement());
        let wrapped = |x: i32| if tree.wraps { x.rem_euclid(tree.cells.x) } else { x };
        let columns = Vec::from_iter((first.x..).take(size.x as usize).map(wrapped));
        let origin = first + IVec2::Y * placement.get_first_source_row();
        let grid = |at: IVec2| IVec2::new(columns[at.x as usize], origin.y + at.y);

        let mut steps = Vec::with_capacity(size.element_product() as usize);
        let mut tables = self.queries.shelf.tables()?;
        for at in positions(size.as_ivec2()).map(grid) {
            let index = at.min(tree.cells - 1) >> TILE_BITS;
            let is_on_grid = at == at.clamp(IVec2::ZERO, tree.cells);
            let block = if is_on_grid { tables[0].block(self, index)? } else { None };
            let sample = block.map_or(0, |block| block.sample(at - (index << TILE_BITS)));
            steps.push(if sample & ON_SURFACE == 0 { -1 } else { height(sample) });
        }
        let land = || steps.iter().copied().filter(|&steps| steps >= 0);
        let Some((low, high)) = land().min().zip(land().max()) else { return Ok(None) };

        let half_way = f64::from(low.midpoint(high));
        let middle = (origin.as_dvec2() + (size - 1).as_dvec2() / 2.0).extend(half_way);
        let world_from_local = DAffine3::from_mat3_translation(
            placement.east_north_up(placement.input_from_grid(middle)),
            placement.world_from_grid(middle),
        );
        let local_from_world = world_from_local.matrix3.transpose();
        let local = |(at, &steps): (IVec2, &i32)| {
            let world = placement.world_from_grid(grid(at).extend(steps).as_dvec3());
            let local = local_from_world * (world - world_from_local.translation);
            let Vec3 { x, y, z } = local.as_vec3();
            ([x, y], if steps < 0 { f32::NAN } else { z })
        };
        let (places_m, heights_m) = positions(size.as_ivec2()).zip(&steps).map(local).unzip();
        // On an ellipsoid, cells widen with height.
        let widening =
            placement.ellipsoid().map_or(0.0, |body| placement.height_m(half_way) / body.equator_m);
        let steps_m = DMat2::from_mat3(placement.axes_in_row(middle.y)) * (1.0 + widening);
        let patch =
            HeightPatch { first, size, heights_m, steps_m, world_from_local, places_m, columns };
        let has_land = positions(size.as_ivec2() - 1).any(|cell| patch.is_land(cell.as_uvec2()));
        Ok(has_land.then_some(patch))
    }
}
