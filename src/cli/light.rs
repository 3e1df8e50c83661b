//! The options that say how land or a model is lit, and how finely.

use terrafan::{Light, LightTest, LodSettings, Material, Shading};

use super::values::numbers;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Light")]
pub struct LightArgs {
    /// Degrees clockwise from north, and above the horizon [default: low in the west]
    #[arg(long, value_name = "AZIMUTH,ELEVATION", value_parser = numbers::<2>)]
    sun: Option<[f64; 2]>,
    /// How the surface reflects the sun
    #[arg(long, value_enum, default_value_t)]
    material: Material,
    /// Where normals come from
    #[arg(long, value_enum, default_value_t)]
    shading: Shading,
    /// How far brightness may be wrong, in 8-bit levels
    #[arg(long, value_name = "LEVELS", default_value_t = LodSettings::default().max_shading_error)]
    max_shading_error: f64,
    /// How phong and gouraud decide where to refine
    #[arg(long, value_enum, default_value_t)]
    light_test: LightTest,
}

impl LightArgs {
    pub fn light(&self) -> Light {
        let light = Light { material: self.material, ..Light::default() };
        self.sun.map_or(light, |[azimuth_deg, elevation_deg]| Light {
            azimuth_deg,
            elevation_deg,
            ..light
        })
    }

    /// The default settings, with these and a bound.
    pub fn settings(&self, max_error_px: f64) -> LodSettings {
        let Self { shading, max_shading_error, light_test, .. } = *self;
        LodSettings { max_error_px, shading, max_shading_error, light_test, ..Default::default() }
    }
}
