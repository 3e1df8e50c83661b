//! The quadtree of height ranges, and the choice of patches from it.

use rayon::prelude::*;
use terrafan::glam::{Affine3A, DVec3, IVec2, Vec2, Vec3A, ivec2, vec2, vec3a};
use terrafan::{Dem, Projection, Terrain};

use super::Plan;
use crate::support::Result;

/// The smallest squares that have a range are `1 << this` cells wide.
const LEAF_BITS: u32 = 3;

/// A square grid of 2ᵏ cells with no holes. Heights are in terrafan's steps.
pub struct Tree {
    pub cells: i32,
    heights: Vec<i32>,
    /// The lowest and highest heights in squares, from the smallest.
    ranges: Vec<Vec<[i32; 2]>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Patch {
    pub origin: IVec2,
    pub level: u32,
}

/// A camera, in the grid's own units.
pub struct Sight {
    eye: Vec3A,
    /// Cells in a column, a row and a height step.
    scale: Vec3A,
    /// From the eye: to pixels right and up times the depth, and to that depth.
    pub view_from_grid: Affine3A,
    pub half_size: Vec2,
}

impl Sight {
    pub fn new(terrain: &Terrain, seen: &Projection) -> Self {
        let (placement, axes) = (terrain.placement(), terrain.placement().axes());
        let eye = placement.grid_from_world(seen.eye);
        let lens = DVec3::new(seen.focal_px, seen.focal_px, 1.0);
        let matrix = terrafan::glam::DMat3::from_diagonal(lens) * seen.view_from_world * axes;
        Self {
            eye: eye.as_vec3a(),
            scale: vec3a(1.0, 1.0, (axes.z_axis.z / placement.cell_m().x) as f32),
            view_from_grid: Affine3A::from_mat3(matrix.as_mat3()),
            half_size: seen.size.as_vec2() / 2.0,
        }
    }

    pub fn in_view(&self, point: Vec3A) -> Vec3A {
        self.view_from_grid.transform_vector3a(point - self.eye)
    }

    /// In cells.
    pub fn distance(&self, point: Vec3A) -> f32 {
        ((point - self.eye) * self.scale).length()
    }

    fn touches(&self, [low, high]: [Vec3A; 2]) -> bool {
        let rows = self.view_from_grid.matrix3.transpose();
        let sides = [vec2(1.0, 0.0), vec2(-1.0, 0.0), vec2(0.0, 1.0), vec2(0.0, -1.0)];
        sides.into_iter().all(|side| {
            let outward = rows * Vec3A::from((side, -side.abs().dot(self.half_size)));
            (outward * (low - self.eye)).min(outward * (high - self.eye)).element_sum() <= 0.0
        })
    }
}

impl Tree {
    pub fn new(dem: &Dem, terrain: &Terrain) -> Result<Self> {
        let (side, placement) = (dem.meta.size.x as i32, terrain.placement());
        let is_flat = placement.ellipsoid().is_none() && dem.nodata_count() == 0;
        if !(is_flat && dem.meta.size.y == side as u32 && (side as u32 - 1).is_power_of_two()) {
            return Err("the baseline takes flat squares of 2^k + 1 samples with no holes".into());
        }
        let steps = |&value: &f32| {
            placement.grid_from_world(DVec3::Z * dem.meta.height_m(value.into())).z.round() as i32
        };
        let heights = dem.values.par_iter().map(steps).collect();
        let mut tree = Self { cells: side - 1, heights, ranges: Vec::new() };
        let widen = |a: [i32; 2], b: [i32; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        for bits in LEAF_BITS..=tree.cells.ilog2() {
            let count = tree.cells >> bits;
            let range = |i: i32| {
                let origin = ivec2(i % count, i / count) << bits;
                let (parts, stride) =
                    if bits == LEAF_BITS { ((1 << bits) + 1, 0) } else { (2, bits - 1) };
                let part = |j: i32| match origin + (ivec2(j % parts, j / parts) << stride) {
                    at if bits == LEAF_BITS => [tree.height(at); 2],
                    at => tree.range(at, bits - 1),
                };
                (0..parts * parts).map(part).fold([i32::MAX, i32::MIN], widen)
            };
            let ranges = (0..count * count).into_par_iter().map(range).collect();
            tree.ranges.push(ranges);
        }
        Ok(tree)
    }

    pub fn height(&self, at: IVec2) -> i32 {
        self.heights[(at.y * (self.cells + 1) + at.x) as usize]
    }

    /// Twice how far the next level lies above a vertex of this one.
    pub fn twice_off(&self, at: IVec2, level: u32) -> i32 {
        let (index, odd) = (at >> level, (at >> level) & 1);
        let rising = odd == IVec2::ONE && (index.x ^ index.y) & 2 != 0;
        let half = (if rising { ivec2(1, -1) } else { odd }) << level;
        self.height(at - half) + self.height(at + half) - 2 * self.height(at)
    }

    fn range(&self, origin: IVec2, bits: u32) -> [i32; 2] {
        let index = (origin.y >> bits) * (self.cells >> bits) + (origin.x >> bits);
        self.ranges[(bits - LEAF_BITS) as usize][index as usize]
    }

    /// The patches in view, from near to far.
    pub fn select(&self, sight: &Sight, plan: Plan) -> Vec<Patch> {
        let top_level = (self.cells / plan.patch_cells).ilog2() - 1;
        let mut patches = Vec::new();
        self.descend(sight, plan, Patch { origin: IVec2::ZERO, level: top_level }, &mut patches);
        patches
    }

    /// Each quarter of a node is a patch, unless the level below reaches it.
    fn descend(&self, sight: &Sight, plan: Plan, node: Patch, patches: &mut Vec<Patch>) {
        let side = plan.patch_cells << node.level;
        let nearest = IVec2::from(sight.eye.truncate().cmpge((node.origin + side).as_vec2()));
        for step in [ivec2(0, 0), ivec2(1, 0), ivec2(0, 1), ivec2(1, 1)] {
            let origin = node.origin + (step ^ nearest) * side;
            let [low, high] = self.range(origin, side.ilog2());
            let corners =
                [origin.extend(low), (origin + side).extend(high)].map(|at| at.as_vec3a());
            if !sight.touches(corners) {
                continue;
            }
            let distance = sight.distance(sight.eye.clamp(corners[0], corners[1]));
            match node.level.checked_sub(1).filter(|&level| distance < plan.morph(level)[1]) {
                Some(level) => self.descend(sight, plan, Patch { origin, level }, patches),
                None => patches.push(Patch { origin, ..node }),
            }
        }
    }
}

/// Whether the diagonal of a cell in this column and row of its level runs from the top left.
pub fn falls(cell: IVec2) -> bool {
    (cell.x ^ cell.y) & 1 == 0
}
