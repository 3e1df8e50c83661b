//! The eye, as the shaders measure from it. Twin of `shaders/eye.wgsl`.

use encase::ShaderType;
use glam::{DVec3, IVec3, Vec4};

use crate::geo::globe::Globe;
use crate::{Projection, Terrain};

const FAR_M: f64 = 1e8;

/// The eye as a nearby sample and height step, and what is left over.
///
/// That, like every *reach* from the eye, is in grid units on a plane and in the world's metres on
/// an ellipsoid. Where rays are parallel, the eye is the projection's anchor.
#[derive(Debug, Clone, Copy, ShaderType)]
pub struct Eye {
    pub whole: IVec3,
    pub rest: Vec4,
    /// Where rays are parallel, this long reach along them stands for the line to any point.
    pub ahead: Vec4,
    /// Anchored at `whole`, on an ellipsoid.
    pub globe: Globe,
}

impl Eye {
    pub fn new(terrain: &Terrain, projection: &Projection) -> Self {
        let (placement, [low, high]) = (terrain.placement(), terrain.range());
        let grid = placement.grid_from_world(projection.anchor());
        let last = terrain.quadtree().cells.extend(high);
        let whole = grid.round().clamp(DVec3::Z * f64::from(low), last.as_dvec3());
        let (rest, globe) =
            placement.ellipsoid().map_or((grid - whole, Globe::default()), |body| {
                let globe = Globe::new(placement, body, whole.as_ivec3());
                (projection.anchor() - placement.world_from_grid(whole), globe)
            });
        // Up turns across a node on an ellipsoid as much as the line from an eye this far away would.
        let far_m = placement.ellipsoid().map_or(FAR_M, |body| body.equator_m / 2.0);
        let ahead = placement.world_from_reach().inverse() * projection.forward() * far_m;
        let [rest, ahead] = [rest, ahead].map(|reach| reach.as_vec3().extend(0.0));
        Self { whole: whole.as_ivec3(), rest, ahead, globe }
    }
}
