//! Meshes that are drawn from the CPU, with the numbers that `shaders/trace.wgsl` colours them by.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::Layer;
use crate::geo::page::Page;
use crate::geo::quadtree::level_of;
use crate::lod::FULL;
use crate::lod::budget::LodRequest;
use crate::lod::result::LodResult;
use crate::render::gauge::errors_px;
use crate::streaming::LodBackend;
use crate::{DebugView, Mesh, MeshVertex, Result, Selector};

/// A selection on the CPU, whichever path made it.
pub struct Tagged {
    pub result: LodResult,
    pub mesh: Mesh,
    /// One for each corner of each triangle, under a view of the triangles themselves.
    pub tags: Vec<u32>,
    pub times: Vec<(&'static str, Duration)>,
    pub differing_triangles: Option<u32>,
}

/// A triangle's vertices, bit for bit.
type Bits = [[u32; 10]; 3];

fn triangles(mesh: &Mesh) -> impl Iterator<Item = [MeshVertex; 3]> {
    mesh.triangles().map(|corners| corners.map(|i| mesh.vertices[i as usize]))
}

/// Whether each triangle is one that the other mesh lacks, and how many either lacks of the other.
fn differences(mesh: &Mesh, other: &Mesh) -> (Vec<bool>, u32) {
    let mut others: FxHashSet<Bits> = triangles(other).map(bytemuck::cast).collect();
    let lacked =
        Vec::from_iter(triangles(mesh).map(|own| !others.remove(&bytemuck::cast::<_, Bits>(own))));
    let count = lacked.iter().filter(|&&is_lacked| is_lacked).count() + others.len();
    (lacked, count as u32)
}

impl Layer {
    pub(super) fn select_tagged(
        &mut self,
        request: &LodRequest,
        view: Option<DebugView>,
    ) -> Result<Tagged> {
        let start = Instant::now();
        let result = self.selector.path.run(request)?;
        let mesh = self.selector.path.mesh()?;
        let mut times = match &self.selector.path {
            LodBackend::Gpu(_) => vec![("read-back", start.elapsed())],
            LodBackend::Cpu(lod) => lod.times.clone(),
        };
        let mut differing_triangles = None;
        let Some(view) = view else {
            return Ok(Tagged { result, mesh, tags: Vec::new(), times, differing_triangles });
        };

        let start = Instant::now();
        let hubs = || triangles(&mesh).map(|[hub, ..]| hub.at);
        let for_each_triangle: Vec<u32> = match (view, &self.selector.path) {
            (DebugView::Step, LodBackend::Cpu(lod)) => {
                lod.steps(request, &mesh).into_iter().map(|step| step as u32).collect()
            }
            (DebugView::Forced, path) => {
                let selected = FxHashSet::from_iter(path.selected(&result)?);
                hubs().map(|hub| (!selected.contains(&hub)).into()).collect()
            }
            (DebugView::Error, _) => {
                let errors = errors_px(&request.terrain, &request.projection, &mesh)?;
                let tag = |px: f64| (px / request.max_error_px() * f64::from(FULL)) as u32;
                errors.into_iter().map(tag).collect()
            }
            (DebugView::Tiles, _) => {
                let tag = |page: Page| {
                    let is_odd = (page.index.x ^ page.index.y) as u32 & 1;
                    self.selector.fade_of(page) << 16 | is_odd << 8 | page.level
                };
                hubs().map(|hub| tag(Page::owning(hub, level_of(hub)))).collect()
            }
            (DebugView::Differences, _) => {
                let (lacked, count) = differences(&mesh, &self.select_by_twin(request)?);
                differing_triangles = Some(count);
                lacked.into_iter().map(u32::from).collect()
            }
            _ => hubs().map(level_of).collect(),
        };
        let tags = match view {
            DebugView::Morph => triangles(&mesh).flatten().map(|vertex| vertex.weight).collect(),
            _ => for_each_triangle.into_iter().flat_map(|tag| [tag; 3]).collect(),
        };
        times.push(("debug view", start.elapsed()));
        Ok(Tagged { result, mesh, tags, times, differing_triangles })
    }

    /// The mesh that the other path chooses from the same pages.
    fn select_by_twin(&mut self, request: &LodRequest) -> Result<Mesh> {
        let gpu = matches!(self.selector.path, LodBackend::Cpu(_)).then_some(&self.gpu);
        let make = || Selector::new(gpu, &request.terrain, self.memory);
        let twin = self.twin.take().map_or_else(make, Ok)?;
        let twin = self.twin.insert(twin);
        twin.mirror(&self.selector)?;
        twin.path.run(request)?;
        twin.path.mesh()
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;

    #[test]
    fn a_triangle_differs_if_one_bit_of_a_vertex_does() {
        let vertex = |height| MeshVertex { height, ..MeshVertex::zeroed() };
        let (vertices, solid) = ((0..4).map(vertex).collect(), vec![[0, 1, 2], [1, 2, 3]]);
        let mesh = Mesh { vertices, solid, holed: Vec::new() };
        let mut other = mesh.clone();
        assert_eq!(differences(&mesh, &other), (vec![false, false], 0));
        other.vertices[3].weight = 1;
        assert_eq!(differences(&mesh, &other), (vec![false, true], 2));
    }
}
