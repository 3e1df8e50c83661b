//! The uniform that tells `shaders/draw.wgsl` of the camera, the light and the land.

use encase::ShaderType;
use glam::{DMat4, DVec3, DVec4, IVec2, Mat4, Vec4};

use super::atmosphere::Atmosphere;
use super::land_cover::LandCover;
use super::textures::{TextureRequest, TextureStreamer};
use crate::Terrain;
use crate::geo::quadtree::Quadtree;
use crate::lod::eye::Eye;
use crate::lod::light::Sun;

/// A pyramid of texels.
#[derive(Debug, Clone, Copy, ShaderType)]
pub struct Pyramid {
    /// Its finest level has these many, of which `1 << shift` lie along a cell of the terrain.
    pub cells: IVec2,
    pub shift: i32,
    pub top_level: u32,
    pub finest_level: f32,
    /// As `Detail::shading_cells`.
    pub cells_for_each_m: f32,
}

#[derive(Debug, Clone, Copy, ShaderType)]
pub struct Scene {
    pub eye: Eye,
    pub sun: Sun,
    pub atmosphere: Atmosphere,
    pub land: LandCover,
    /// From reaches, which start at the eye.
    pub clip_from_reach: Mat4,
    /// To metres east, north and up, as those are at the eye.
    pub local_from_reach: Mat4,
    /// From there to a space in which the core is the unit sphere. It is zero if the eye is inside.
    pub core_from_local: Mat4,
    /// From a clip position to the local direction that it shows.
    pub ray_from_clip: Mat4,
    #[shader(align(16), size(32))]
    pub shading: Pyramid,
    #[shader(align(16), size(32))]
    pub imagery: Pyramid,
    /// For a caller's material: from local metres to the world's, less the material's origin.
    pub world_from_local: Mat4,
    /// Twice a term and a factor. They give metres from steps above the eye's whole part, and from a
    /// texel's height.
    pub heights: Vec4,
    /// As in `Detail`.
    pub outline_cells: f32,
}

impl Scene {
    pub fn new(
        terrain: &Terrain,
        TextureRequest { projection, detail, error_test }: &TextureRequest,
        textures: &TextureStreamer,
        origin: DVec3,
    ) -> Self {
        let (placement, anchor) = (terrain.placement(), projection.anchor());
        let (local_from_world, world_from_reach) =
            (projection.world_from_local.transpose(), placement.world_from_reach());
        let half = projection.size.as_dvec2() / 2.0;
        let [right, up, forward] = [half.with_x(2.0 * half.x), half.with_y(0.0), half]
            .map(|pixel| (local_from_world * projection.ray(pixel)).extend(0.0));
        let hides = |radii_m: &DVec3| match projection.is_parallel {
            true => projection.eye.dot(projection.forward()) < 0.0,
            false => (projection.eye / radii_m).length() > 1.0,
        };

        let pyramid = |Quadtree { cells, top_level, .. }, shift, finest_level: u32| {
            let (finest_level, cells_for_each_m) =
                (finest_level as f32, detail.shading_cells as f32);
            Pyramid { cells, shift, top_level, finest_level, cells_for_each_m }
        };
        let [finest_shading, finest_imagery] = textures.finest_levels();
        let shading = pyramid(terrain.quadtree(), 0, finest_shading);
        let atmosphere = textures
            .survey()
            .map(|survey| Atmosphere::new(terrain, projection, &error_test.light, survey.is_earth));
        let (eye, [low_m, high_m]) = (Eye::new(terrain, projection), terrain.range_m());
        let (whole_m, step_m) =
            (placement.place(eye.whole.as_dvec3()).z, placement.axes().z_axis.z);
        Self {
            eye,
            sun: Sun::new(terrain, &error_test.light),
            atmosphere: atmosphere.unwrap_or_default(),
            land: error_test.land.unwrap_or_default().0,
            clip_from_reach: (projection.clip_from_world(anchor)
                * DMat4::from_mat3(world_from_reach))
            .as_mat4(),
            local_from_reach: DMat4::from_mat3(local_from_world * world_from_reach).as_mat4(),
            core_from_local: placement.core_m().filter(hides).map_or(Mat4::ZERO, |radii_m| {
                let world = DMat4::from_mat3_translation(projection.world_from_local, anchor);
                (DMat4::from_scale(radii_m.recip()) * world).as_mat4()
            }),
            ray_from_clip: DMat4::from_cols(right - forward, up - forward, DVec4::ZERO, forward)
                .as_mat4(),
            shading,
            imagery: (terrain.imagery())
                .map_or(shading, |own| pyramid(own.quadtree(), own.shift(), finest_imagery)),
            world_from_local: DMat4::from_mat3_translation(
                projection.world_from_local,
                anchor - origin,
            )
            .as_mat4(),
            heights: DVec4::new(whole_m, step_m, low_m, high_m - low_m).as_vec4(),
            outline_cells: detail.outline_cells as f32,
        }
    }
}
