//! A surface made ready for a file, and the writers of the mesh formats.

mod blocks;
mod frame;
mod glb;
mod obj;
mod outline;
mod ply;
mod solid;
mod stl;
mod texture;

use std::path::Path;

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use self::frame::Frame;
use self::texture::Texture;
use super::surface::{ROUNDING, RUN};
use super::{Output, Surface};
use crate::{Error, Result, Terrain};

/// The thickness of a solid's base unless one is given, as a share of its longer side.
const BASE_SHARE: f64 = 0.02;
const UNSCALED: &str = "a .ply is in the input's coordinates, so it takes no size in millimetres; write .stl, .obj or .glb";

/// A kind of mesh file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MeshFormat {
    /// Binary PLY, with the input's X and Y as `double`. Z has their unit, or is in metres if they
    /// are degrees.
    Ply,
    /// Binary glTF, with normals and imagery. It is local, in metres, with Y up and north along -Z.
    Glb,
    /// Wavefront OBJ. It is local, with Z up.
    Obj,
    /// Binary STL. It is local, with Z up.
    Stl,
}

impl MeshFormat {
    /// The extensions that name the formats.
    pub const EXTENSIONS: &[&str] = &["ply", "glb", "obj", "stl"];

    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        let own = path.extension()?;
        let known = Self::EXTENSIONS.iter().position(|name| own.eq_ignore_ascii_case(name))?;
        Some([Self::Ply, Self::Glb, Self::Obj, Self::Stl][known])
    }

    /// About the most triangles that a file can hold. A `.glb` ends at 4 GiB.
    pub fn max_triangles(self) -> u32 {
        if self == Self::Glb { u32::MAX / glb::BYTES_PER_TRIANGLE } else { u32::MAX }
    }
}

/// How far a solid's floor is below its lowest land.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Base {
    /// By 2% of its longer side.
    #[default]
    Usual,
    /// In metres of the terrain.
    Metres(f64),
    /// In millimetres of a model that has a [size](ModelOptions::size_mm).
    Millimetres(f64),
}

/// What to make of a terrain's surface.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ModelOptions {
    /// Closes it with walls and a floor.
    pub solid: Option<Base>,
    /// Scales it until its longer side is this many millimetres. OBJ and STL are then in those.
    pub size_mm: Option<f64>,
    /// The most texels along a side of the imagery in a `.glb`, up to 16,384.
    pub texture_px: u32,
}

impl Default for ModelOptions {
    fn default() -> Self {
        Self { solid: None, size_mm: None, texture_px: 8192 }
    }
}

impl ModelOptions {
    /// Refuses, before any work, options that cannot give a file of this format.
    ///
    /// # Errors
    /// If a length is not above zero or is absurd, a base in millimetres has no size to go with, or
    /// a PLY is given a size.
    pub fn check(&self, format: MeshFormat) -> Result<()> {
        let base = match self.solid {
            Some(Base::Metres(length) | Base::Millimetres(length)) => Some(length),
            _ => None,
        };
        let is_absurd = |length: &f64| !(1e-6..=1e9).contains(length);
        let fault = if let Some(length) = base.into_iter().chain(self.size_mm).find(is_absurd) {
            format!("a model's size and base must be from 0.000001 to 1e9, not {length:e}")
        } else if matches!(self.solid, Some(Base::Millimetres(_))) && self.size_mm.is_none() {
            "a base in millimetres needs the model's size in millimetres".into()
        } else if format == MeshFormat::Ply && self.size_mm.is_some() {
            UNSCALED.into()
        } else if !(2..=16_384).contains(&self.texture_px) {
            format!("a texture's side must be from 2 to 16384, not {}", self.texture_px)
        } else {
            return Ok(());
        };
        Err(Error::Setting(fault))
    }
}

/// A surface that is ready to be saved in any [`MeshFormat`].
///
/// The *local* formats hold `f32`, so they measure from an origin near the surface, and record it.
#[derive(Debug, Clone)]
pub struct Model {
    surface: Surface,
    bounds: [DVec3; 2],
    frame: Frame,
    /// How many there are, if it is a solid.
    pieces: Option<usize>,
    texture: Option<Texture>,
    /// One for each vertex, or none unless they were given.
    normals: Vec<Vec3>,
}

impl Model {
    /// Any surface, as it is. Its origin moves only if `f32` would lose its detail otherwise.
    ///
    /// # Errors
    /// If it has no triangle, a position is not finite, or a triangle names one that is not there.
    pub fn new(surface: Surface) -> Result<Self> {
        surface.check()?;
        if surface.triangles.is_empty() {
            return Err(Error::Terrain("the mesh would have no triangles".into()));
        }
        let bounds = surface.bounds();
        if bounds[0].abs().max(bounds[1].abs()).max_element() > 1e30 {
            return Err(Error::Setting("the surface reaches further than 1e30 from zero".into()));
        }
        Ok(Self {
            surface,
            bounds,
            frame: Frame::plain(bounds),
            pieces: None,
            texture: None,
            normals: Vec::new(),
        })
    }

    /// A surface of this terrain, with its imagery. The local formats are in metres east, north and
    /// up from its middle. Degrees become metres at the scale of its middle latitude.
    ///
    /// # Errors
    /// As [`Self::new`] and [`ModelOptions::check`], or if a solid's triangles overlap from above.
    pub fn of_terrain(surface: Surface, terrain: &Terrain, options: &ModelOptions) -> Result<Self> {
        options.check(MeshFormat::Glb)?;
        if surface.triangles.is_empty() {
            return Err(Error::Terrain("it has no land there, only holes".into()));
        }
        let Self { mut surface, mut bounds, .. } = Self::new(surface)?;
        let mut frame = Frame::of_terrain(terrain, bounds);
        let [min, max] = frame.get_local_bounds(&surface.positions, &bounds);
        let side_m = (max - min).truncate().max_element();
        let mm_per_m = options.size_mm.map(|size_mm| size_mm / side_m);
        let mut pieces = None;
        if let Some(base) = options.solid {
            bounds[0].z -= match base {
                Base::Usual => BASE_SHARE * side_m,
                Base::Metres(base_m) => base_m,
                Base::Millimetres(base_mm) => base_mm / mm_per_m.unwrap_or(1.0),
            };
            // The floor is the origin. On a multiple of a float's spacing, whole metres stay exact.
            let spacing_m = ((bounds[1].z - bounds[0].z) * 2.0 * ROUNDING).log2().floor().exp2();
            bounds[0].z = (bounds[0].z / spacing_m).floor() * spacing_m;
            pieces = Some(solid::close(&mut surface, terrain.placement(), bounds[0].z)?);
            bounds = surface.bounds();
            frame.origin.z = bounds[0].z;
        }
        if let Some(mm_per_m) = mm_per_m {
            frame = frame.in_millimetres(mm_per_m);
        }
        let texture = Texture::new(terrain, options.texture_px);
        Ok(Self { surface, bounds, frame, pieces, texture, normals: Vec::new() })
    }

    /// The same with a unit normal for each vertex, which every format but STL holds.
    ///
    /// # Errors
    /// If there is another number of them, or one is not of unit length.
    pub fn with_normals(self, normals: Vec<Vec3>) -> Result<Self> {
        if normals.len() == self.surface.positions.len()
            && normals.iter().all(|normal| normal.is_normalized())
        {
            return Ok(Self { normals, ..self });
        }
        Err(Error::Setting("a model takes one normal of unit length for each vertex".into()))
    }

    /// Its triangles, with those of a solid's walls and floor, in the input's X and Y with Z in
    /// metres.
    pub fn surface(&self) -> &Surface {
        &self.surface
    }

    /// Its length along X, Y and Z in an OBJ or an STL.
    pub fn size(&self) -> DVec3 {
        let [min, max] = self.frame.get_local_bounds(&self.surface.positions, &self.bounds);
        max - min
    }

    /// How many separate pieces it has, if it is a solid.
    pub fn pieces(&self) -> Option<usize> {
        self.pieces
    }

    /// The furthest that rounding to `f32` moves a vertex in an STL or a `.glb`, in the file's unit.
    pub fn measure_rounding(&self) -> f64 {
        let locals = self.surface.positions.par_iter().map(|&at| self.frame.to_local(at));
        locals.map(|local| local.distance(local.as_vec3().as_dvec3())).reduce(|| 0.0, f64::max)
    }

    /// The furthest that a local format's rounding moves a terrain's land up or down, in metres, if
    /// that is over a limit.
    pub fn rounding_over_m(&self, limit_m: f64) -> Option<f64> {
        let frame = &self.frame;
        let [low, high] = frame.get_local_bounds(&self.surface.positions, &self.bounds);
        let max_rounding = low.abs().max(high.abs()) * ROUNDING;
        let z_m_per_unit = frame.matrix.z_axis.z.recip();
        let lift_m = |&triangle: &[u32; 3]| {
            let [a, b, c] = self.surface.corners(triangle).map(|at| frame.to_local(at));
            let normal = (b - a).cross(c - a);
            if normal.z <= 0.0
                || normal.abs().dot(max_rounding) * z_m_per_unit <= limit_m * normal.z
            {
                return 0.0;
            }
            let lift = |at: DVec3| (at.as_vec3().as_dvec3() - at).dot(normal).abs() * z_m_per_unit;
            lift(a).max(lift(b)).max(lift(c)) / normal.z
        };
        let of_run = |run: &[[u32; 3]]| run.iter().map(lift_m).fold(0.0, f64::max);
        let most_m = self.surface.triangles.par_chunks(RUN).map(of_run).reduce(|| 0.0, f64::max);
        (most_m > limit_m).then_some(most_m)
    }

    /// Writes a file, which appears whole or not at all. A pipe is written to directly.
    ///
    /// # Errors
    /// If the format cannot hold the model, its imagery cannot be read, or writing fails.
    pub fn save(&self, path: impl AsRef<Path>, format: MeshFormat) -> Result<()> {
        let Surface { positions, triangles } = &self.surface;
        if positions.len() > i32::MAX as usize || triangles.len() > u32::MAX as usize {
            return Err(Error::TooLarge(format!("no format holds {} triangles", triangles.len())));
        }
        let path = path.as_ref();
        match format {
            MeshFormat::Ply if self.frame.is_in_millimetres() => {
                Err(Error::Setting(UNSCALED.into()))
            }
            MeshFormat::Ply => Output::pour(path, |out| ply::write(out, self)),
            MeshFormat::Obj => Output::pour(path, |out| obj::write(out, self)),
            MeshFormat::Stl => Output::pour(path, |out| stl::write(out, self)),
            MeshFormat::Glb => {
                let glb = glb::Glb::new(self)?;
                Output::pour(path, |out| glb.write(out))
            }
        }
    }
}
