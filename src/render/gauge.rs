//! How far each triangle of a mesh is from the true surface, in the picture.
//!
//! It is measured at the true samples on a lattice four times finer than the triangle's fan. That is
//! every sample for the three finest levels, and it keeps the work in step with the mesh. `verify`
//! measures them all.

use glam::{DVec3, IVec2};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::bake::sample::{ON_SURFACE, height};
use crate::geo::page::{PAGE_SAMPLES, Page, positions};
use crate::geo::quadtree::level_of;
use crate::{Mesh, Projection, Result, Terrain};

/// How many levels below a fan's the lattice is.
const FINER: u32 = 2;

/// The largest error in pixels of each triangle, among its samples that are in the picture.
pub fn errors_px(terrain: &Terrain, projection: &Projection, mesh: &Mesh) -> Result<Vec<f64>> {
    let triangles = Vec::from_iter(mesh.triangles());
    let drawn: Vec<DVec3> = mesh.vertices.par_iter().map(|v| v.position(terrain)).collect();
    let mut by_page = FxHashMap::<Page, Vec<usize>>::default();
    for (i, [hub, ..]) in triangles.iter().enumerate() {
        let at = mesh.vertices[*hub as usize].at;
        by_page.entry(Page::owning(at, level_of(at).saturating_sub(FINER))).or_default().push(i);
    }

    let measure = |(page, members): (Page, Vec<usize>)| -> Result<Vec<(usize, f64)>> {
        let samples = page.exists(terrain.quadtree()).then(|| terrain.samples(page)).transpose()?;
        let Some(samples) = samples.flatten() else { return Ok(Vec::new()) };
        let truth = |local: IVec2| {
            let at = page.origin() + (local << page.level);
            let sample = samples[(local.y * PAGE_SAMPLES as i32 + local.x) as usize];
            let is_land = sample & ON_SURFACE != 0 && at.cmple(terrain.quadtree().cells).all();
            is_land.then(|| terrain.placement().world_from_grid(at.extend(height(sample)).into()))
        };
        let error_px = |corners: [u32; 3]| {
            let places = corners.map(|i| page.local(mesh.vertices[i as usize].at));
            let errors = lattice(places).filter_map(|(local, shares)| {
                let point = (0..3).map(|i| drawn[corners[i] as usize] * shares[i]).sum();
                let [own, true_px] = [point, truth(local)?].map(|at| projection.project(at));
                (projection.shows(true_px) && own.z > 0.0)
                    .then(|| (own - true_px).truncate().length())
            });
            errors.fold(0.0, f64::max)
        };
        Ok(members.into_iter().map(|i| (i, error_px(triangles[i]))).collect())
    };
    let measured: Vec<_> = by_page.into_par_iter().map(measure).collect::<Result<_>>()?;
    let mut errors = vec![0.0; triangles.len()];
    measured.into_iter().flatten().for_each(|(i, error_px)| errors[i] = error_px);
    Ok(errors)
}

/// The whole positions in a triangle, with each corner's share in them.
fn lattice([a, b, c]: [IVec2; 3]) -> impl Iterator<Item = (IVec2, [f64; 3])> {
    let (first, area) = (a.min(b).min(c), f64::from((b - a).perp_dot(c - a)));
    let shares = move |at: IVec2| {
        [(b, c), (c, a), (a, b)].map(|(p, q)| f64::from((q - p).perp_dot(at - p)) / area)
    };
    positions(a.max(b).max(c) - first + 1)
        .map(move |step| (first + step, shares(first + step)))
        .filter(|(_, shares)| shares.iter().all(|&share| share >= 0.0))
}
