//! Compiles the passes that choose a mesh while the terrain is still being baked.
//!
//! They depend on the grid and the settings but not on the heights, so a flat terrain can be used.

use terrafan::glam::UVec2;
use terrafan::{Formula, Gpu, Metadata, Selector, Terrain};

use super::options::View;

struct FlatFormula(Metadata);

impl Formula for FlatFormula {
    fn metadata(&self) -> Metadata {
        self.0.clone()
    }

    fn range(&self) -> [f64; 2] {
        [0.0; 2]
    }

    fn value(&self, _: UVec2) -> f64 {
        0.0
    }

    fn deviation(&self, _: UVec2, _: u32) -> f64 {
        0.0
    }
}

/// A terrain with the grid and georeference of `meta`, and a height of zero. It needs no bake.
pub fn create_flat_terrain(meta: Metadata) -> terrafan::Result<Terrain> {
    Terrain::computed(FlatFormula(meta))
}

pub fn warm_up_pipelines(gpu: &Gpu, meta: Metadata, view: &View) -> terrafan::Result<()> {
    let terrain = create_flat_terrain(meta)?;
    let mut selector = Selector::new(Some(gpu), &terrain, view.memory()?)?;
    selector.light = view.light();
    let camera = view.framing.camera(&terrain)?;
    selector.resident_matrix(&camera, &view.settings()?).map(drop)
}
