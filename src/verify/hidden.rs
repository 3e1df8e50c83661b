//! Whether a sample is hidden, by rays that know nothing of how the mesh was chosen.

use glam::{DVec2, DVec3, IVec2, UVec2};

use super::Truth;
use super::slivers::Facet;
use crate::bake::TILE_BITS;
use crate::geo::page::positions;
use crate::store::surface::height_in_tile;
use crate::{Mesh, Projection};

/// Triangles are sorted into squares of this many pixels a side.
const BIN_PX: u32 = 4;
/// Where a ray is first looked at, in cells from the sample.
const FIRST_STEPS: [f64; 3] = [0.001, 0.1, 0.5];

/// Whether the line from a point of the true surface to the eye starts beneath that surface and comes
/// out through it, or crosses the body's core.
pub(super) fn hides_true(truth: &Truth, projection: &Projection, point: DVec3) -> bool {
    let (terrain, to_eye) = (&truth.terrain, -projection.line_to(point));
    let behind_core = truth.core_m.is_some_and(|radii_m| {
        let [from, way] = [point, to_eye].map(|vector| vector / radii_m);
        let share = -from.dot(way) / way.length_squared();
        (0.0..1.0).contains(&share)
            && (from + way * share).length() < 1.0
            && (from + way).length() > 1.0
    });
    let (placement, [_, top_m]) = (terrain.placement(), terrain.range_m());
    // A cell is flat, so on an ellipsoid it lies below its corners' heights.
    let radians = placement.degrees().length().to_radians() / 2.0;
    let sag = placement.ellipsoid().map_or(0.0, |body| body.sag_m(top_m, 0.0, radians))
        / placement.axes().z_axis.z;

    let cell_m = placement.axes_at_level(placement.grid_from_world(point).y as i32, 0);
    let cell_m = cell_m.x_axis.length().min(cell_m.y_axis.length());
    let mut held = (IVec2::MIN, None);
    let mut height_above = |cells: f64| {
        let grid = placement.grid_from_world(point + to_eye.clamp_length_max(cells * cell_m));
        let cell = grid.truncate().floor().as_ivec2();
        if cell.cmplt(IVec2::ZERO).any() || cell.cmpge(terrain.quadtree().cells).any() {
            return None;
        }
        if held.0 != cell >> TILE_BITS {
            held = (cell >> TILE_BITS, terrain.base(cell >> TILE_BITS).ok()?);
        }
        Some(grid.z - height_in_tile(held.1.as_ref()?, grid.truncate())?)
    };
    let mut comes_out = || {
        let first = FIRST_STEPS
            .into_iter()
            .find(|&cells| height_above(cells).is_some_and(|steps| steps < -sag))?;
        let steps =
            (1..=(2.0 * to_eye.length() / cell_m).ceil() as u64).map(|i| first + i as f64 / 2.0);
        steps.map(&mut height_above).find(|above| above.is_none_or(|steps| steps > 0.0))?
    };
    behind_core || comes_out().is_some()
}

/// A mesh's triangles, by where they are in the picture.
pub(super) struct Screen {
    bins: Vec<Vec<[u32; 3]>>,
    across: u32,
}

impl Screen {
    /// It runs on one thread, because others wait for it in the middle of their parallel work.
    pub fn new(truth: &Truth, projection: &Projection, mesh: &Mesh) -> Self {
        let count = (projection.size + BIN_PX - 1) / BIN_PX;
        let pixels = |corners: &[u32; 3]| Facet::new(truth, projection, mesh, *corners).pixels;
        let boxes: Vec<[UVec2; 2]> = mesh.solid.iter().chain(&mesh.holed).map(pixels).collect();
        let mut bins = vec![Vec::new(); count.element_product() as usize];
        for (corners, [first, end]) in mesh.triangles().zip(boxes) {
            let (first, end) =
                ((first / BIN_PX).as_ivec2(), ((end + BIN_PX - 1) / BIN_PX).as_ivec2());
            for at in positions(end - first).map(|step| (first + step).as_uvec2()) {
                bins[(at.y * count.x + at.x) as usize].push(corners);
            }
        }
        Self { bins, across: count.x }
    }

    /// Whether the ray through the place in the picture where a sample is drawn meets other drawn
    /// land first.
    pub fn hides(
        &self,
        truth: &Truth,
        projection: &Projection,
        mesh: &Mesh,
        at: IVec2,
        pixel: DVec2,
    ) -> bool {
        let bin = pixel.as_uvec2().min(projection.size - 1) / BIN_PX;
        let hits = self.bins[(bin.y * self.across + bin.x) as usize]
            .iter()
            .filter_map(|&corners| {
                Facet::new(truth, projection, mesh, corners).hit(projection.tangents(pixel))
            })
            .filter(|(depth_m, at)| {
                *depth_m >= projection.near_m
                    && !matches!(truth.cell(at.floor().as_ivec2()), Some(None))
            });
        hits.min_by(|a, b| a.0.total_cmp(&b.0))
            .is_some_and(|(_, first)| first.distance(at.as_dvec2()) > 0.25)
    }
}
