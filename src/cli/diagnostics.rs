//! Messages about a frame that differs from what was requested.

use rayon::prelude::*;
use terrafan::glam::UVec2;
use terrafan::{
    Camera, Criterion, FrameStats, GpuMemory, Limit, LodSettings, LodStats, Result, Shading,
    Terrain,
};

use super::print_message;

const NO_TERRAIN_WARNING: &str = "warning: no land is in view; check --eye and --target against the extent that `terrafan info` gives";
/// The maximum number of rays in one pass of [`is_terrain_visible`]. 1920x1080 gets one per pixel.
const MAX_RAY_COUNT: u64 = 1 << 22;

/// Warns if no pixel of any of `cameras`, which have the same size, shows terrain.
pub fn warn_if_no_terrain_visible(terrain: &Terrain, cameras: &[Camera]) -> Result<()> {
    if !is_terrain_visible(terrain, cameras)? {
        print_message(NO_TERRAIN_WARNING);
    }
    Ok(())
}

/// Casts rays through ever denser lattices of pixel centres, until one hits `terrain`.
fn is_terrain_visible(terrain: &Terrain, cameras: &[Camera]) -> Result<bool> {
    let projections = cameras.iter().map(|camera| camera.projection(terrain.placement()));
    let projections: Vec<_> = projections.collect::<Result<_>>()?;
    let size = cameras.first().map_or(UVec2::ONE, |camera| camera.size);
    for stride in (0..=size.max_element().ilog2()).rev().map(|level| 1_u32 << level) {
        let lattice_size = size.map(|pixel_count| pixel_count.div_ceil(stride));
        if lattice_size.as_u64vec2().element_product() * cameras.len() as u64 > MAX_RAY_COUNT {
            break;
        }
        let offset = (size - 1) % stride / 2;
        let cast_ray = |projection, index: u32| {
            let pixel =
                UVec2::new(index % lattice_size.x, index / lattice_size.x) * stride + offset;
            terrain.pick(projection, pixel.as_dvec2() + 0.5).transpose()
        };
        let first_hit = projections.par_iter().find_map_any(|projection| {
            let indices = (0..lattice_size.element_product()).into_par_iter();
            indices.find_map_any(|index| cast_ray(projection, index))
        });
        if first_hit.transpose()?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the eye of `camera` is below the surface.
pub fn is_underground(terrain: &Terrain, camera: &Camera) -> Result<bool> {
    Ok(!terrain.line_of_sight(camera.eye, camera.eye)?)
}

/// Warns if the eye of `camera` is below the surface, and gives the ground's height.
pub fn warn_if_underground(terrain: &Terrain, camera: &Camera) -> Result<()> {
    if is_underground(terrain, camera)? {
        let ground_m = terrain.height_m(camera.eye.truncate())?;
        let ground = ground_m.map_or(String::new(), |ground_m| format!(" at {ground_m:.1} m"));
        print_message(&format!(
            "warning: the eye, at Z = {:.1} m, is under the ground{ground}; raise the Z of --eye",
            camera.eye.z
        ));
    }
    Ok(())
}

/// Warns if any of `cameras`, which are at `times_s` on a camera path, is below the surface.
pub fn warn_if_path_underground(
    terrain: &Terrain,
    cameras: &[Camera],
    times_s: &[f64],
) -> Result<()> {
    let mut underground_times_s = Vec::<&f64>::new();
    for (camera, time_s) in cameras.iter().zip(times_s) {
        underground_times_s.extend(is_underground(terrain, camera)?.then_some(time_s));
    }
    if let Some(first_s) = underground_times_s.first() {
        print_message(&format!(
            "warning: the eye is under the ground in {} of {} frames, first at {first_s:.2} s from \
             the start; raise the path there",
            underground_times_s.len(),
            cameras.len()
        ));
    }
    Ok(())
}

/// Warns if shading pages were dropped to fit `memory`.
pub fn warn_if_blurred(memory: GpuMemory, stats: &FrameStats) {
    if stats.texel_px > 1.0 {
        print_message(&format!(
            "warning: the shading does not fit in --gpu-memory {}, so it is blurred over {:.1} px",
            memory.mib(),
            stats.texel_px
        ));
    }
}

/// Why a tolerance was not met, as the predicate of a sentence about its option.
pub fn describe_limit(limit: Limit, settings: &LodSettings, memory: GpuMemory) -> String {
    match limit {
        Limit::Precision => "is finer than the rasteriser or the baked heights resolve".into(),
        Limit::Budget => format!("does not fit in --max-triangles {}", settings.max_triangles),
        Limit::Unreadable => "needs tiles that cannot be read".into(),
        _ => format!("does not fit in --gpu-memory {}", memory.mib()),
    }
}

/// Warns if the mesh is coarser than `settings` request.
pub fn warn_if_coarse(settings: &LodSettings, memory: GpuMemory, stats: &LodStats) {
    let Some(limit) = stats.limited_by else { return };
    let reason = describe_limit(limit, settings, memory);
    if settings.shading != Shading::Pixel && stats.max_shading_error > settings.max_shading_error {
        print_message(&format!(
            "warning: --max-shading-error {:?} {reason}, so the light was refined for {:.1} levels",
            settings.max_shading_error, stats.max_shading_error
        ));
    }
    let outcome = match stats.error_bound_px {
        Some(bound_px) if bound_px <= settings.max_error_px => return,
        Some(bound_px) => format!("its bound is {bound_px:.4} px"),
        None if settings.criterion == Criterion::Bounded => "it has no bound".into(),
        None => format!("it was made with {:.4} px", stats.max_error_px),
    };
    print_message(&format!(
        "warning: --max-error {:?} {reason}, so the mesh is coarser: {outcome}",
        settings.max_error_px
    ));
}
