//! How far from an eye the underside of the land cannot show.
//!
//! A ray gets beneath the land only if it starts there, or passes through a hole or the border.

use glam::{DVec2, DVec3, IVec2, ivec2};

use crate::geo::page::{PAGE_SAMPLES, Page, positions};
use crate::store::pages::Cover;
use crate::{Projection, Result, Terrain};

/// The eye must be this many times the near plane's distance above the land, and twice that for
/// full effect.
const CLEARANCE: f64 = 16.0;
/// Over this many cells from the border of a flat grid, the effect fades in.
const BORDER_CELLS: f64 = 8.0;

/// Within `reach_m` of the eye, land that faces away is hidden.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct BackfaceCullRange {
    /// How far that is acted on, from 0 to 1, so that it sets in gradually.
    pub strength: f64,
    pub reach_m: f64,
}

/// Spheres that hold every way beneath a terrain. There are none for a flat grid with no holes,
/// where no ray from within the border crosses it and comes back.
#[derive(Debug)]
pub struct OpeningSpheres(Vec<(DVec3, f64)>);

impl OpeningSpheres {
    pub fn new(terrain: &Terrain) -> Result<Self> {
        let (tree, placement) = (terrain.quadtree(), terrain.placement());
        if !terrain.has_holes() && placement.ellipsoid().is_none() {
            return Ok(Self(Vec::new()));
        }
        // Below an ellipsoid's core nothing shows.
        let [mut low, high] = terrain.range().map(f64::from);
        if let Some(radii_m) = placement.core_m() {
            low = low.min(placement.grid_from_world(radii_m * DVec3::X).z);
        }
        let level = Page::summit(tree).last().map_or(0, |page| page.level);
        let squares = tree.squares(level).min(IVec2::splat(PAGE_SAMPLES as i32));
        let mut spheres = Vec::new();
        for at in positions(squares) {
            let is_outer = at.cmpeq(IVec2::ZERO) | at.cmpeq(squares - 1);
            if is_outer.y
                || (is_outer.x && !tree.wraps)
                || terrain.cover(at << level, level)? != Cover::All
            {
                let corner = |step: IVec2| ((at + step) << level).min(tree.cells).as_dvec2();
                let middle = corner(IVec2::ZERO).midpoint(corner(IVec2::ONE));
                let centre = placement.world_from_grid(middle.extend(low.midpoint(high)));
                let ends = positions(ivec2(2, 2))
                    .flat_map(|step| [low, high].map(|z| corner(step).extend(z)));
                let distances = ends.map(|end| placement.world_from_grid(end).distance(centre));
                spheres.push((centre, distances.fold(0.0, f64::max)));
            }
        }
        Ok(Self(spheres))
    }

    /// `ground` gives the height in steps at a grid position, if that is on land and known.
    pub fn cull_range(
        &self,
        terrain: &Terrain,
        projection: &Projection,
        ground: impl FnOnce(DVec2) -> Option<f64>,
    ) -> BackfaceCullRange {
        // Parallel rays start all over a plane, which may be partly underground or beyond the border.
        if projection.is_parallel {
            return BackfaceCullRange::default();
        }
        let placement = terrain.placement();
        let (eye, top) = (placement.grid_from_world(projection.eye), f64::from(terrain.range()[1]));
        let clearance_m =
            (eye.z - ground(eye.truncate()).unwrap_or(top)) * placement.axes().z_axis.z;
        let mut strength = clearance_m / (CLEARANCE * projection.cut_m) - 1.0;
        if self.0.is_empty() {
            let inside = eye.truncate().min(terrain.quadtree().cells.as_dvec2() - eye.truncate());
            strength = strength.min(inside.min_element() / BORDER_CELLS);
        }
        let gaps =
            self.0.iter().map(|(centre, radius_m)| centre.distance(projection.eye) - radius_m);
        BackfaceCullRange {
            strength: strength.clamp(0.0, 1.0),
            reach_m: gaps.fold(f64::INFINITY, f64::min),
        }
    }
}
