//! The benchmark views of real terrain, which lie outside the project.

use std::path::PathBuf;

use serde::Deserialize;
use terrafan::glam::{DVec3, UVec2};
use terrafan::{Camera, Dem, Lens, ReadOptions};

/// The variable that names the folder with `scenes.json`, `expected.json` and the DEMs.
pub const VARIABLE: &str = "TERRAFAN_DATA";

#[derive(Debug, Deserialize)]
pub struct Scene {
    pub file: String,
    pub view: String,
    eye: [f64; 3],
    target: [f64; 3],
    /// Triangles in view for exact errors, tight projection and no morph.
    pub reference_triangles: f64,
}

impl Scene {
    pub fn camera(&self) -> Camera {
        let [eye, target] = [self.eye, self.target].map(DVec3::from_array);
        Camera {
            eye,
            target,
            lens: Lens::Perspective { fov_deg: 60.0 },
            size: UVec2::new(1920, 1080),
        }
    }
}

pub fn path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os(VARIABLE).unwrap_or_else(|| panic!("set {VARIABLE}"))).join(name)
}

pub fn read(name: &str) -> Dem {
    Dem::open(path(name), &ReadOptions::default()).unwrap()
}

/// The views, grouped by file.
pub fn by_file() -> Vec<Vec<Scene>> {
    let scenes: Vec<Scene> =
        serde_json::from_slice(&std::fs::read(path("scenes.json")).unwrap()).unwrap();
    let mut groups: Vec<Vec<Scene>> = Vec::new();
    for scene in scenes {
        match groups.last_mut().filter(|group| group[0].file == scene.file) {
            Some(group) => group.push(scene),
            None => groups.push(vec![scene]),
        }
    }
    groups
}
