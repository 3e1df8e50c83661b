//! The multiresolution model: every collapse down to the coarsest mesh, as a directed acyclic graph.
//!
//! A *step* takes some triangles away and makes others, and depends on the steps that made those
//! that it takes. An edge is made at most once, and goes only with one of its ends, so no order of
//! steps can make it twice: every cut through the graph has the original's topology.

mod cut;
mod facet;
mod judge;
mod terrain;

use std::fmt;
use std::ops::Range;

use glam::{DVec2, DVec3, UVec2};

pub use self::cut::{Cut, Update};
use self::facet::Facet;
use super::Rules;
use super::links::{Hole, NONE};
use super::model::collapse::Collapse;
use super::model::original::{Original, Vertices};
use super::model::queue::{Queue, Recorder};
use crate::export::Surface;
use crate::geo::quadtree::Quadtree;
use crate::{Camera, Georeference, Lens, Placement, Result};

#[derive(Debug, Clone)]
struct Step {
    /// Among the facets.
    made: Range<u32>,
    /// Among [`Graph::removed`].
    removed: Range<u32>,
}

#[derive(Default)]
struct Graph {
    facets: Vec<Facet>,
    steps: Vec<Step>,
    removed: Vec<u32>,
    /// The facet in each slot of the mesh so far, or `NONE`.
    coarsest: Vec<u32>,
}

impl Graph {
    fn facet(&self, index: u32) -> &Facet {
        &self.facets[index as usize]
    }

    fn made(&self, step: u32) -> Range<u32> {
        self.steps[step as usize].made.clone()
    }

    fn removed(&self, step: u32) -> &[u32] {
        let Range { start, end } = self.steps[step as usize].removed;
        &self.removed[start as usize..end as usize]
    }
}

impl Recorder for Graph {
    type Note = Vec<Facet>;

    fn note(&self, original: &Original, collapse: &Collapse) -> Vec<Facet> {
        let mut facets = Vec::new();
        for (sector, coverage) in collapse.sectors() {
            Facet::of_fan(original, sector, coverage, &mut facets);
        }
        facets
    }

    fn record(&mut self, made: Vec<Facet>, holes: &[Hole]) {
        let (step, first_removed) = (self.steps.len() as u32, self.removed.len() as u32);
        let mut fresh = self.facets.len() as u32..(self.facets.len() + made.len()) as u32;
        let made_range = fresh.clone();
        for hole in holes {
            for (i, &slot) in hole.triangles.iter().enumerate() {
                let new = if i + 2 < hole.ring.len() { fresh.next() } else { None };
                let old = std::mem::replace(&mut self.coarsest[slot as usize], new.unwrap_or(NONE));
                self.facets[old as usize].removed_by = step;
                self.removed.push(old);
            }
        }
        self.facets.extend(made.into_iter().map(|facet| Facet { made_by: step, ..facet }));
        self.steps
            .push(Step { made: made_range, removed: first_removed..self.removed.len() as u32 });
    }
}

/// A surface at every level of detail. A [`Cut`] takes meshes from it.
///
/// It keeps about 250 bytes for each triangle of the surface.
pub struct Hierarchy {
    graph: Graph,
    vertices: Vertices,
    bounds: [DVec3; 2],
    is_solid: bool,
    placement: Placement,
}

impl fmt::Debug for Hierarchy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Hierarchy").field("steps", &self.graph.steps.len()).finish_non_exhaustive()
    }
}

impl Hierarchy {
    /// Simplifies a surface as far as it goes, as [`simplify`](super::simplify) does. Cameras are
    /// placed in its own coordinates, with Z up and Y north.
    ///
    /// # Errors
    /// As [`simplify`](super::simplify).
    pub fn new(surface: &Surface, rules: &Rules) -> Result<Self> {
        let original = Original::new(surface, rules)?;
        let mut graph = Graph::default();
        for &corners in original.links.starts.as_chunks().0 {
            let is_there = corners[0] != NONE;
            graph.coarsest.push(if is_there { graph.facets.len() as u32 } else { NONE });
            graph.facets.extend(is_there.then(|| Facet::finest(&original, corners)));
        }
        // The limits start from the model's size without its outliers, and end at that with them.
        let (size, diagonal) =
            (original.scale.get_inlier_diagonal(), original.scale.get_diagonal());
        let limit_count = 30 + (diagonal / size).log2().ceil() as i32;
        Queue::new(&original).run(diagonal, limit_count, &mut graph);
        graph.coarsest.retain(|&facet| facet != NONE);

        let Original { vertices, is_solid, scale, .. } = original;
        // Cameras take their near plane from the size of a cell.
        let plain = Georeference::plain((size * 1e-4).clamp(1e-8, 1.0), 2);
        let tree = Quadtree::new(UVec2::splat(2));
        let placement = Placement::new(&plain, tree, Default::default(), [0, 1], 0.0, 1.0)?;
        Ok(Self { graph, vertices, bounds: scale.bounds, is_solid, placement })
    }

    /// The space that its cameras are placed in.
    pub fn placement(&self) -> &Placement {
        &self.placement
    }

    /// A camera that shows all of it from above and to the south, with a vertical field of view.
    pub fn overview(&self, fov_deg: f64, size: UVec2) -> Camera {
        let [low, high] = self.bounds;
        let (middle, half) = (low.midpoint(high), (fov_deg.to_radians() / 2.0).tan());
        let narrowest = (half * (size.as_dvec2() / f64::from(size.y)).min(DVec2::ONE).x).atan();
        let target = self.placement.input_from_world(middle);
        let away = self.placement.east_north_up(target) * DVec3::new(0.0, -0.8, 0.6);
        let eye = middle + away * low.distance(high) / 2.0 / narrowest.sin();
        Camera {
            eye: self.placement.input_from_world(eye),
            target,
            lens: Lens::Perspective { fov_deg },
            size,
        }
    }
}
