//! A mesh of the hierarchy, which moves by taking steps and taking them back.
//!
//! A vertex's normal is the mean of those that its triangles have for it, so it changes with their
//! level of detail. The paper adds the most that it ever could to each deviation angle. Here the
//! cut knows the change that there is, and adds that.

use glam::{I64Vec3, Vec3};
use rayon::prelude::*;

use super::Hierarchy;
use super::facet::Facet;
use super::judge::Judge;
use crate::export::Surface;
use crate::tin::links::NONE;
use crate::tin::model::check_distance;
use crate::{Camera, Light, LodSettings, Result};

/// Deviations below this do not give a triangle any more say in its corners' normals.
const EXACT: f32 = 1e-4;
/// The fewest facets or steps that are worth another thread.
const RUN: usize = 2048;

/// One mesh of a [`Hierarchy`]. Each change starts from the last, and so takes few steps if the
/// camera or the light has moved a little. The mesh then depends on where they were before.
#[derive(Debug, Clone)]
pub struct Cut<'a> {
    hierarchy: &'a Hierarchy,
    /// The facets in the mesh, and the place of each facet among them or `NONE`.
    facets: Vec<u32>,
    places: Vec<u32>,
    /// Whether each step has been taken back.
    is_split: Vec<bool>,
    /// Whole numbers, so that taking a triangle away leaves no trace.
    normal_sums: Vec<I64Vec3>,
    /// The vertices whose triangles have changed since they were last judged.
    is_changed: Vec<bool>,
    view: Option<(Camera, Light, LodSettings)>,
}

/// What a change to a [`Cut`] took.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Update {
    /// Vertices that were put in.
    pub splits: u32,
    /// Vertices that were taken out.
    pub collapses: u32,
}

impl<'a> Cut<'a> {
    /// The coarsest mesh.
    pub fn new(hierarchy: &'a Hierarchy) -> Self {
        let (graph, vertices) = (&hierarchy.graph, hierarchy.vertices.positions.len());
        let mut cut = Self {
            hierarchy,
            facets: Vec::new(),
            places: vec![NONE; graph.facets.len()],
            is_split: vec![false; graph.steps.len()],
            normal_sums: vec![I64Vec3::ZERO; vertices],
            is_changed: vec![false; vertices],
            view: None,
        };
        graph.coarsest.iter().for_each(|&facet| cut.toggle(facet));
        cut
    }

    /// Moves to a mesh that the original is within `max_distance` of, in its own unit.
    ///
    /// # Errors
    /// If the distance is negative or not finite.
    pub fn within(&mut self, max_distance: f64) -> Result<Update> {
        check_distance(max_distance)?;
        self.view = None;
        Ok(self.update(|facet, _| f64::from(facet.distance) <= max_distance))
    }

    /// Moves to a mesh for a camera and a light, by the settings' `max_error_px`, `shading`,
    /// `max_shading_error` and `light_test`. Under [`Shading::Pixel`](crate::Shading::Pixel) only the
    /// geometry counts. What is out of view is left coarse, and so is the back of a closed surface.
    ///
    /// # Errors
    /// If the camera, the light or a setting is out of range.
    pub fn for_view(
        &mut self,
        camera: &Camera,
        light: &Light,
        settings: &LodSettings,
    ) -> Result<Update> {
        let (judge, view) =
            (Judge::new(self.hierarchy, camera, light, settings)?, (*camera, *light, *settings));
        if self.view.replace(view) == Some(view) {
            return Ok(Update::default());
        }
        Ok(self.update(|facet, normals| judge.keeps(facet, normals)))
    }

    /// How many triangles it has.
    pub fn triangle_count(&self) -> usize {
        self.facets.len()
    }

    /// The mesh, with each vertex once.
    pub fn surface(&self) -> Surface {
        self.hierarchy.vertices.joined(self.triangles())
    }

    /// The mesh with a unit normal for each vertex. One on a sharp edge is there once for each side.
    pub fn shaded(&self) -> (Surface, Vec<Vec3>) {
        let (surface, used) = self.hierarchy.vertices.apart(self.triangles());
        (surface, used.into_iter().map(|vertex| self.normal(vertex)).collect())
    }

    fn triangles(&self) -> impl Iterator<Item = [u32; 3]> {
        let mut facets = self.facets.clone();
        facets.sort_unstable();
        facets.into_iter().map(|facet| self.hierarchy.graph.facet(facet).corners)
    }

    fn normal(&self, vertex: u32) -> Vec3 {
        self.normal_sums[vertex as usize].as_vec3().normalize_or(Vec3::Z)
    }

    fn has(&self, facet: u32) -> bool {
        self.places[facet as usize] != NONE
    }

    /// Puts a facet in the mesh, or takes it out.
    fn toggle(&mut self, index: u32) {
        let (facet, place) = (self.hierarchy.graph.facet(index), self.places[index as usize]);
        // The closer it is to the original, the more it counts, so a coarse neighbour does no harm.
        let deviation = facet.deviations.into_iter().fold(EXACT, f32::max);
        let mut weight = (4.0 / (deviation * deviation)).ceil() as i64;
        if place == NONE {
            self.places[index as usize] = self.facets.len() as u32;
            self.facets.push(index);
        } else {
            self.places[self.facets[self.facets.len() - 1] as usize] = place;
            self.places[self.facets.swap_remove(place as usize) as usize] = NONE;
            weight = -weight;
        }
        for (vertex, normal) in facet.corners.into_iter().zip(facet.packed_normals) {
            let sum = &mut self.normal_sums[vertex as usize];
            *sum = sum.wrapping_add(normal.as_i64vec3() * weight);
            self.is_changed[vertex as usize] = true;
        }
    }

    /// Takes a step, or takes it back. The facets on one side of it must be in the mesh.
    fn cross(&mut self, step: u32) {
        let graph = &self.hierarchy.graph;
        graph
            .made(step)
            .chain(graph.removed(step).iter().copied())
            .for_each(|facet| self.toggle(facet));
        self.is_split[step as usize] ^= true;
    }

    /// Takes a step back, after those that depend on it. Returns how many that came to.
    fn split(&mut self, step: u32) -> u32 {
        let (graph, mut open, mut count) = (&self.hierarchy.graph, vec![step], 0);
        while let Some(&step) = open.last() {
            if self.is_split[step as usize] {
                open.pop();
            } else if let Some(gone) = graph.made(step).find(|&facet| !self.has(facet)) {
                open.push(graph.facet(gone).removed_by);
            } else {
                self.cross(step);
                count += 1;
            }
        }
        count
    }

    fn update(&mut self, keeps: impl Fn(&Facet, [Vec3; 3]) -> bool + Sync) -> Update {
        let collapses = self.coarsen(&keeps);
        // While the neighbours are too coarse, their share in the normals says nothing.
        let splits = self.refine(|_, facet| keeps(facet, facet.normals()));
        let splits = splits + self.refine(|cut, facet| keeps(facet, cut.shared_normals(facet)));
        Update { splits, collapses }
    }

    fn shared_normals(&self, facet: &Facet) -> [Vec3; 3] {
        facet.corners.map(|vertex| self.normal(vertex))
    }

    /// Takes every step that can be taken and whose facets will do.
    fn coarsen(&mut self, keeps: &(impl Fn(&Facet, [Vec3; 3]) -> bool + Sync)) -> u32 {
        let (graph, mut count) = (&self.hierarchy.graph, 0);
        let mut fresh = self.facets.clone();
        while !fresh.is_empty() {
            let is_open = |&step: &u32| {
                step != NONE && graph.removed(step).iter().all(|&facet| self.has(facet))
            };
            let steps = fresh
                .par_iter()
                .with_min_len(RUN)
                .map(|&facet| graph.facet(facet).removed_by)
                .filter(is_open);
            let mut steps: Vec<u32> = steps.collect();
            steps.sort_unstable();
            steps.dedup();
            let made = |step: u32| graph.made(step).map(|facet| graph.facet(facet));
            let steps: Vec<u32> = steps
                .into_par_iter()
                .with_min_len(RUN)
                .filter(|&step| made(step).all(|facet| keeps(facet, facet.normals())))
                .collect();
            fresh.clear();
            for step in steps {
                self.cross(step);
                if made(step).all(|facet| keeps(facet, self.shared_normals(facet))) {
                    fresh.extend(graph.made(step));
                    count += 1;
                } else {
                    self.cross(step);
                }
            }
        }
        count
    }

    /// Splits until every facet will do, or is one of the original's.
    fn refine(&mut self, keeps: impl Fn(&Self, &Facet) -> bool + Sync) -> u32 {
        let (graph, mut count) = (&self.hierarchy.graph, 0);
        self.is_changed.fill(true);
        loop {
            let is_changed = |facet: &&Facet| {
                facet.corners.iter().any(|&vertex| self.is_changed[vertex as usize])
            };
            let facets = self
                .facets
                .par_iter()
                .with_min_len(RUN)
                .map(|&facet| graph.facet(facet))
                .filter(is_changed);
            let failed = facets.filter(|facet| facet.made_by != NONE && !keeps(self, facet));
            let steps: Vec<u32> = failed.map(|facet| facet.made_by).collect();
            if steps.is_empty() {
                return count;
            }
            self.is_changed.fill(false);
            count += steps.into_iter().map(|step| self.split(step)).sum::<u32>();
        }
    }
}
