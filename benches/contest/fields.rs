//! The terrains and views of the contest: the fixed ones, and fresh ones that follow from a seed.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use terrafan::export::write_geotiff;
use terrafan::glam::{DVec2, UVec2};
use terrafan::{Camera, Landscape, Lens, Terrain};

use crate::support::{FULL_HD, Result, name_of, real_scenes, scenes};

/// Each kind of fresh view: its eye's height above the ground as a share of the terrain's width, and
/// how many degrees it looks down.
const KINDS: [(&str, f64, f64); 4] =
    [("ground", 0.001, 1.0), ("low", 0.012, 6.0), ("oblique", 0.1, 20.0), ("overhead", 0.45, 80.0)];

pub struct View {
    pub name: String,
    pub camera: Camera,
    /// A fixed view has one.
    pub reference_triangles: Option<f64>,
}

/// A GeoTIFF and its fixed views.
pub struct Field {
    pub name: String,
    pub path: PathBuf,
    fixed: Vec<scenes::Scene>,
}

impl Field {
    /// The real terrains if `TERRAFAN_DATA` is set, and one or two that are generated in a folder.
    pub fn all(seed: u64, folder: &Path) -> Result<Vec<Self>> {
        let real = |fixed: Vec<scenes::Scene>| {
            let path = scenes::path(&fixed[0].file);
            Self { name: name_of(&path), path, fixed }
        };
        let mut all = Vec::from_iter(real_scenes().into_iter().map(real));
        for side in [4097, 2049].into_iter().skip(all.len().min(1)) {
            let name = format!("generated_{side}");
            let path = folder.join(&name).with_extension("tif");
            let land = &mut Landscape::new(UVec2::splat(side), 30.0, seed ^ u64::from(side))?;
            write_geotiff(BufWriter::new(File::create(&path)?), land, &mut |_| ())?;
            all.push(Self { name, path, fixed: Vec::new() });
        }
        Ok(all)
    }

    /// Its fixed views and two fresh ones, or else a fresh one of each kind.
    pub fn views(&self, terrain: &Terrain, seed: u64) -> Result<Vec<View>> {
        let random = |what: &dyn Fn(&mut DefaultHasher)| {
            let mut hasher = DefaultHasher::new();
            (seed, &self.name).hash(&mut hasher);
            what(&mut hasher);
            hasher.finish() as f64 / u64::MAX as f64
        };
        let fresh = |&(kind, height, pitch_deg): &(&str, f64, f64)| {
            let [x, y, turn] = [0, 1, 2].map(|i| random(&|hasher| (kind, i).hash(hasher)));
            let (size, inward) = (terrain.size().as_dvec2(), DVec2::new(0.5 - x, y - 0.5));
            let cell = (size * (0.15 + 0.7 * DVec2::new(x, y))).as_ivec2();
            let mut eye = terrain.position(cell)?.ok_or("the eye is over a hole")?;
            eye.z += height * size.x * terrain.placement().cell_m().x;
            let ahead = DVec2::from_angle(inward.to_angle() + 2.0 * turn - 1.0);
            let target = eye + 1e3 * ahead.extend(-f64::to_radians(pitch_deg).tan());
            let camera =
                Camera { eye, target, lens: Lens::Perspective { fov_deg: 60.0 }, size: FULL_HD };
            Ok(View { name: format!("fresh {kind}"), camera, reference_triangles: None })
        };
        let fixed = self.fixed.iter().map(|scene| {
            let (name, camera) = (scene.view.clone(), scene.camera());
            Ok(View { name, camera, reference_triangles: Some(scene.reference_triangles) })
        });
        let step = if self.fixed.is_empty() { 1 } else { 2 };
        let first = (random(&|_| ()) * step as f64) as usize;
        fixed.chain(KINDS.iter().skip(first).step_by(step).map(fresh)).collect()
    }
}
