//! Cuts through one hierarchy by three rules, each drawn and measured against the original.

use terrafan::export::Surface;
use terrafan::glam::dvec3;
use terrafan::tin::{self, Cut, Hierarchy, Rules};
use terrafan::{Camera, Dem, Light, LightTest, LodSettings, Result, Shading};

use super::picture::{Picture, PictureError};

/// The tolerance of a rival is searched for to within this factor.
const CLOSE: f64 = 1.05;

pub struct Entry {
    pub settings: LodSettings,
    pub triangles: usize,
    pub picture: Picture,
    pub error: PictureError,
}

pub struct Figure {
    pub hierarchy: Hierarchy,
    camera: Camera,
    light: Light,
    truth: Picture,
}

/// A square grid as a plain surface, as a file would give it.
pub fn surface_of(dem: &Dem) -> Surface {
    let (side, cell) = (dem.meta.size.x, dem.meta.georeference.geotransform_or_plain(0)[1]);
    let position = |(i, &z): (u32, &f32)| {
        dvec3(f64::from(i % side) * cell, f64::from(side - 1 - i / side) * cell, z.into())
    };
    let cells = (0..side * (side - 1)).filter(|i| i % side < side - 1);
    Surface {
        positions: (0..).zip(&dem.values).map(position).collect(),
        triangles: cells
            .flat_map(|i| [[i, i + side, i + 1], [i + 1, i + side, i + side + 1]])
            .collect(),
    }
}

pub fn phong(light_test: LightTest, max_shading_error: f64) -> LodSettings {
    LodSettings { shading: Shading::Phong, light_test, max_shading_error, ..LodSettings::default() }
}

impl Figure {
    pub fn new(surface: &Surface, camera: Camera, light: Light) -> Result<Self> {
        let hierarchy = Hierarchy::new(surface, &Rules::default())?;
        let projection = camera.projection(hierarchy.placement())?;
        let truth = Picture::new(&tin::shade(surface, &Rules::default())?, &projection, &light);
        Ok(Self { hierarchy, camera, light, truth })
    }

    pub fn enter(&self, settings: LodSettings) -> Result<Entry> {
        let mut cut = Cut::new(&self.hierarchy);
        cut.for_view(&self.camera, &self.light, &settings)?;
        let projection = self.camera.projection(self.hierarchy.placement())?;
        let picture = Picture::new(&cut.shaded(), &projection, &self.light);
        Ok(Entry {
            settings,
            triangles: cut.triangle_count(),
            error: picture.error(&self.truth),
            picture,
        })
    }

    /// Another rule at the tightest tolerance at which its RMS error is no less than a rival's. So it
    /// would need more triangles still to equal that.
    pub fn to_match(&self, rival: &Entry, rule: impl Fn(f64) -> LodSettings) -> Result<Entry> {
        let (mut tight, mut loose) = (1e-3_f64, 1e3);
        while loose > CLOSE * tight {
            let middle = (tight * loose).sqrt();
            match self.enter(rule(middle))?.error.rms >= rival.error.rms {
                true => loose = middle,
                false => tight = middle,
            }
        }
        self.enter(rule(loose))
    }
}
