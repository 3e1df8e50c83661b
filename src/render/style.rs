//! How a picture looks.

use super::Ramp;
use crate::{Error, Light, Result};

/// The materials and the sky.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Look {
    /// Plants, rock and snow, with shadows, haze and a sky.
    #[default]
    Natural,
    /// One grey material and the sun, with no shadows, haze or antialiasing.
    Plain,
}

/// What is drawn in place of the picture, or over it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum DebugView {
    /// The triangles' edges.
    Wireframe,
    /// Each triangle in the colour of the test that left it as it is.
    Step,
    /// Each triangle in the colour of its level in the quadtree.
    Level,
    /// White where the sun is above the land's horizon, and black where it is not.
    Shadow,
    /// Each vertex by its weight: red as it appears, through yellow, and grey at its true height.
    Morph,
    /// Orange for the fans of nodes that the constraint split, and grey for the rest.
    Forced,
    /// Each triangle by its measured error: blue for none, to yellow at the bound, and red beyond.
    Error,
    /// Each fan in the colour of its tile's level, chequered by tile, and white as that fades in.
    Tiles,
    /// Green where the shaders and the CPU reference agree bit for bit, and red where they do not.
    Differences,
}

impl DebugView {
    /// Whether the mesh has to come back from the device to be coloured.
    pub(super) fn is_made_on_cpu(self) -> bool {
        matches!(self, Self::Forced | Self::Error | Self::Differences)
    }
}

/// Where there is water.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Water {
    /// At a height of zero, if the terrain seems to have a sea. A sea floor is tinted and left in view.
    #[default]
    Sea,
    /// Nowhere.
    Dry,
    /// Up to this height in metres.
    Level(f64),
}

/// How a picture looks. Heights are the source's, whatever the exaggeration. The plain look follows
/// only `light` and `debug`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Style {
    /// The materials and the sky.
    pub look: Look,
    /// The sun, and how the land reflects it.
    pub light: Light,
    /// Colours by height, in place of plants, rock and snow.
    pub colours: Option<Ramp>,
    /// The heights in metres of their first and last, in place of the terrain's lowest and highest.
    pub colour_range_m: Option<[f64; 2]>,
    /// Metres from one contour line to the next.
    pub contours_m: Option<f64>,
    /// Where there is water.
    pub water: Water,
    /// Whether the land casts shadows.
    pub shadows: bool,
    /// Whether each pixel has four samples.
    pub antialias: bool,
    /// What is drawn in place of the picture, or over it.
    pub debug: Option<DebugView>,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            look: Look::default(),
            light: Light::default(),
            colours: None,
            colour_range_m: None,
            contours_m: None,
            water: Water::default(),
            shadows: true,
            antialias: true,
            debug: None,
        }
    }
}

impl Style {
    /// The plain look under a light.
    pub fn plain(light: Light) -> Self {
        Self { look: Look::Plain, light, ..Self::default() }
    }

    /// Checks the style ahead of its use.
    ///
    /// # Errors
    /// If a number is out of range.
    pub fn check(&self) -> Result<()> {
        let is_height = |height_m: f64| height_m.abs() < 1e12;
        let faults = [
            (
                self.colour_range_m
                    .is_some_and(|[low, high]| !(is_height(low) && is_height(high) && low != high)),
                "the range of the colours needs two different heights within 1e12 m",
            ),
            (
                self.contours_m.is_some_and(|metres| !(1e-6..1e12).contains(&metres)),
                "contours must be 1e-6 to 1e12 m apart",
            ),
            (
                matches!(self.water, Water::Level(height_m) if !is_height(height_m)),
                "the water level must be a height within 1e12 m",
            ),
        ];
        let fault = faults.into_iter().find(|(is_so, _)| *is_so);
        fault.map_or_else(|| self.light.check(), |(_, message)| Err(Error::Setting(message.into())))
    }

    /// Whether the picture needs heights, horizons and the sky.
    pub(super) fn is_natural(&self) -> bool {
        match self.debug {
            None | Some(DebugView::Wireframe) => self.look == Look::Natural,
            Some(view) => view == DebugView::Shadow,
        }
    }

    /// The view, if it is of the triangles themselves.
    pub(super) fn traced_view(&self) -> Option<DebugView> {
        self.debug.filter(|&view| view != DebugView::Shadow)
    }

    pub(super) fn is_antialiased(&self) -> bool {
        self.antialias && self.look == Look::Natural
    }
}
