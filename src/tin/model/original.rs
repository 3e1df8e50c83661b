//! The surface that is simplified, cut into sheets that are smooth and have two sides.
//!
//! It is cut along sharp edges, and wherever more than two triangles meet or fans touch. A vertex
//! then has one copy in each fan round it. A sharp edge is thus two borders that move together, and
//! one rule keeps all such lines.

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::pair::{pair, weld};
use super::scale::Scale;
use super::sharp::{self, sharp_edges};
use super::{Distance, Rules};
use crate::export::Surface;
use crate::tin::links::{Links, NONE, next};
use crate::{Error, Result};

/// A hierarchy has a few times as many triangles as its model, and numbers them all in 32 bits.
const MOST_TRIANGLES: usize = 1 << 28;

/// The vertices of the sheets.
#[derive(Debug)]
pub struct Vertices {
    pub positions: Vec<DVec3>,
    /// The first copy of each, which stands for them all.
    pub firsts: Vec<u32>,
}

#[derive(Debug)]
pub struct Original {
    pub vertices: Vertices,
    /// The next copy of each vertex, up to `NONE`.
    copies: Vec<u32>,
    pub links: Links,
    /// The mean at each vertex of its triangles' normals, by area.
    pub normals: Vec<Vec3>,
    /// The longest chord from that to one of them.
    pub roughness: Vec<f32>,
    /// Whether each vertex is a corner of a border.
    pub is_corner: Vec<bool>,
    pub distance: Distance,
    pub scale: Scale,
    /// Whether it is closed and faces out, and so hides its own back.
    pub is_solid: bool,
    /// A way along an axis that every triangle faces, so that it has no overhang. None may be made.
    pub facing: Option<DVec3>,
}

impl Vertices {
    #[inline(always)]
    pub fn at(&self, vertex: u32) -> DVec3 {
        self.positions[vertex as usize]
    }

    #[inline(always)]
    pub fn first(&self, vertex: u32) -> u32 {
        self.firsts[vertex as usize]
    }

    /// Some triangles with only the vertices that they use, and which those are.
    pub fn apart(&self, triangles: impl Iterator<Item = [u32; 3]>) -> (Surface, Vec<u32>) {
        let (mut indices, mut used) = (vec![NONE; self.positions.len()], Vec::new());
        let mut index = |vertex: u32| {
            if indices[vertex as usize] == NONE {
                indices[vertex as usize] = used.len() as u32;
                used.push(vertex);
            }
            indices[vertex as usize]
        };
        let triangles = triangles.map(|corners| corners.map(&mut index)).collect();
        (
            Surface { positions: used.iter().map(|&vertex| self.at(vertex)).collect(), triangles },
            used,
        )
    }

    /// The same with the sheets joined again.
    pub fn joined(&self, triangles: impl Iterator<Item = [u32; 3]>) -> Surface {
        self.apart(triangles.map(|corners| corners.map(|vertex| self.first(vertex)))).0
    }
}

impl Original {
    pub fn new(surface: &Surface, rules: &Rules) -> Result<Self> {
        rules.check()?;
        surface.check()?;
        if surface.triangles.len().max(surface.positions.len() / 3) > MOST_TRIANGLES {
            return Err(Error::TooLarge(format!(
                "a model may have {MOST_TRIANGLES} triangles at most"
            )));
        }
        let scale = Scale::new(surface);
        let (size, Surface { positions, triangles }) =
            (scale.get_diagonal(), weld(surface, scale.inlier_bounds));
        if triangles.is_empty() {
            return Err(Error::Terrain("it has no triangle with three different corners".into()));
        } else if !(1e-12..=1e12).contains(&size) {
            return Err(Error::Terrain(format!(
                "it is {size:e} across, and must be 1e-12 to 1e12"
            )));
        }
        let mut links = pair(triangles, positions.len());
        let is_solid = links.orient(&positions);

        let face = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|i| positions.get(i as usize).copied().unwrap_or_default());
            (b - a).cross(c - a)
        };
        let faces: Vec<DVec3> = links.starts.as_chunks().0.par_iter().map(face).collect();
        let units: Vec<Vec3> =
            faces.par_iter().map(|face| face.normalize_or_zero().as_vec3()).collect();
        for edge in
            sharp_edges(&links, &positions, &units, scale.get_inlier_diagonal(), rules.sharp_deg)
        {
            let twin = std::mem::replace(&mut links.twins[edge as usize], NONE);
            links.twins[twin as usize] = NONE;
        }

        let is_faced =
            |way: &Vec3| units.iter().all(|&unit| unit.dot(*way) > 1e-3 || unit == Vec3::ZERO);
        let facing = Vec3::AXES
            .into_iter()
            .rev()
            .flat_map(|axis| [axis, -axis])
            .find(is_faced)
            .map(DVec3::from);

        let count = positions.len();
        let vertices = Vertices { positions, firsts: (0..count as u32).collect() };
        let (copies, normals, roughness) = (vec![NONE; count], Vec::new(), Vec::new());
        let distance = rules.distance;
        let mut original = Self {
            vertices,
            copies,
            links,
            normals,
            roughness,
            is_corner: Vec::new(),
            distance,
            scale,
            is_solid,
            facing,
        };
        original.part_fans();
        let of_vertex = |vertex: u32| {
            let round = || original.links.spokes(vertex).map(|spoke| spoke as usize / 3);
            let normal = round().map(|i| faces[i]).sum::<DVec3>().normalize_or(DVec3::Z).as_vec3();
            let chords =
                round().filter(|&i| units[i] != Vec3::ZERO).map(|i| units[i].distance(normal));
            (normal, chords.fold(0.0, f32::max))
        };
        let (normals, roughness) =
            (0..original.copies.len() as u32).into_par_iter().map(of_vertex).unzip();
        let mut is_corner = vec![false; original.copies.len()];
        let Links { leaving, twins, .. } = &original.links;
        let on_borders =
            (0..).zip(leaving).filter(|(_, edge)| twins.get(**edge as usize) == Some(&NONE));
        let behind =
            FxHashMap::from_iter(on_borders.map(|(vertex, _)| (original.ahead(vertex), vertex)));
        for &vertex in behind.keys() {
            is_corner[vertex as usize] =
                sharp::is_corner(&original, &behind, vertex, rules.sharp_deg);
        }
        Ok(Self { normals, roughness, is_corner, ..original })
    }

    /// Gives each fan a vertex of its own.
    fn part_fans(&mut self) {
        let Self { links, vertices, copies, .. } = self;
        links.leaving = vec![NONE; copies.len()];
        let (mut is_done, mut fan) = (vec![false; links.starts.len()], Vec::new());
        for is_on_border in [true, false] {
            for edge in 0..links.starts.len() as u32 {
                let first = links.start(edge);
                if is_done[edge as usize]
                    || first == NONE
                    || is_on_border && links.twin(edge) != NONE
                {
                    continue;
                }
                let mut vertex = first;
                if links.leaving[first as usize] != NONE {
                    vertex = copies.len() as u32;
                    let later = std::mem::replace(&mut copies[first as usize], vertex);
                    copies.push(later);
                    vertices.positions.push(vertices.at(first));
                    vertices.firsts.push(first);
                    links.leaving.push(NONE);
                }
                links.leaving[vertex as usize] = edge;
                fan.extend(links.spokes(vertex));
                for spoke in fan.drain(..) {
                    (links.starts[spoke as usize], is_done[spoke as usize]) = (vertex, true);
                }
            }
        }
    }

    /// The next vertex along a border.
    pub fn ahead(&self, vertex: u32) -> u32 {
        self.links.start(next(self.links.leaving[vertex as usize]))
    }

    /// A first vertex and its copies.
    #[inline(always)]
    pub fn copies(&self, first: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(first), |&vertex| {
            Some(self.copies[vertex as usize]).filter(|&copy| copy != NONE)
        })
    }
}
