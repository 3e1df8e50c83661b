//! Deviation angles against normal cones, at equal measured error.

use terrafan::verify::{BrightnessError, Reference, Truth};
use terrafan::{
    Camera, Gpu, Light, LightTest, LodPath, LodSettings, Renderer, Result, Shading, Style, Terrain,
};

/// The tolerance of cones is searched for to within this factor.
const CLOSE: f64 = 1.06;

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub settings: LodSettings,
    pub triangles: u32,
    pub error: BrightnessError,
}

/// One view under Phong shading.
pub struct Contest {
    pub renderer: Renderer,
    pub camera: Camera,
    pub light: Light,
    reference: Reference,
}

impl Contest {
    pub fn new(gpu: &Gpu, terrain: &Terrain, camera: Camera, light: Light) -> Result<Self> {
        let projection = camera.projection(terrain.placement())?;
        let reference =
            Reference::new(&Truth::new(terrain, &projection)?, &projection, &light, Shading::Phong);
        Ok(Self { renderer: Renderer::new(gpu, terrain, LodPath::Gpu)?, camera, light, reference })
    }

    pub fn enter(&mut self, light_test: LightTest, max_shading_error: f64) -> Result<Entry> {
        let settings = LodSettings {
            shading: Shading::Phong,
            light_test,
            max_shading_error,
            ..LodSettings::default()
        };
        let triangles =
            self.renderer.render(&self.camera, &settings, &Style::plain(self.light))?.lod.triangles;
        let error = self.reference.error(&self.renderer.picture()?, &self.renderer.depth()?);
        Ok(Entry { settings, triangles, error })
    }

    /// Cones at the tightest tolerance at which they are no better than a rival, by some measure. So
    /// they would need more triangles still to equal it.
    pub fn cones_to_match(
        &mut self,
        rival: &Entry,
        measure: fn(&BrightnessError) -> f64,
    ) -> Result<Entry> {
        let (mut tight, mut loose) = (0.25_f64, self.enter(LightTest::Cones, 4096.0)?);
        while loose.settings.max_shading_error > CLOSE * tight {
            let entry =
                self.enter(LightTest::Cones, (tight * loose.settings.max_shading_error).sqrt())?;
            if measure(&entry.error) >= measure(&rival.error) {
                loose = entry;
            } else {
                tight = entry.settings.max_shading_error;
            }
        }
        Ok(loose)
    }
}
