//! The options that say how a picture looks.

use terrafan::{DebugView, Light, Look, Ramp, Style, Water};

use super::options::View;
use super::values::{finite, numbers, positive};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Look")]
pub struct LookArgs {
    /// The materials and the sky
    #[arg(long, value_enum, default_value_t)]
    look: Look,
    /// Colour by height: atlas, desert, grey, ice, magma, viridis, or a list such as '#203040,#ffeedd'
    /// [default: plants, rock and snow]
    #[arg(long, alias = "colors", value_name = "RAMP", value_parser = ramp)]
    colours: Option<(Ramp, String)>,
    /// The heights in metres of the first colour and the last [default: the terrain's]
    #[arg(long, alias = "color-range", value_name = "LOW,HIGH", value_parser = numbers::<2>, requires = "colours")]
    colour_range: Option<[f64; 2]>,
    /// Draw contour lines this many metres apart
    #[arg(long, value_name = "M", value_parser = positive)]
    contours: Option<f64>,
    /// Flood the land up to this height in metres, or `none` [default: zero, if there is a sea]
    #[arg(long, value_name = "M", value_parser = water)]
    water_level: Option<Water>,
    /// Cast no shadows
    #[arg(long)]
    no_shadows: bool,
    /// Take one sample for each pixel, not four
    #[arg(long)]
    no_antialias: bool,
    /// Show how the picture is made
    #[arg(long, value_enum, value_name = "VIEW")]
    debug: Option<DebugView>,
}

/// A ramp, and the text that gave it.
fn ramp(text: &str) -> terrafan::Result<(Ramp, String)> {
    Ok((text.parse()?, text.into()))
}

fn water(text: &str) -> Result<Water, String> {
    if text.eq_ignore_ascii_case("none") { Ok(Water::Dry) } else { finite(text).map(Water::Level) }
}

impl LookArgs {
    #[cfg(feature = "viewer")]
    pub fn ramp_text(&self) -> &str {
        self.colours.as_ref().map_or("", |(_, text)| text)
    }

    /// The style for a command that cannot change its look later, and so cannot use `--imagery` under
    /// `--look plain`.
    pub fn fixed_style(&self, view: &View) -> terrafan::Result<Style> {
        if self.look == Look::Plain && view.input.has_imagery() {
            let message = "--look plain draws no imagery; leave out --look plain or --imagery";
            return Err(terrafan::Error::Setting(message.into()));
        }
        self.style(view.light())
    }

    pub fn style(&self, light: Light) -> terrafan::Result<Style> {
        let style = Style {
            look: self.look,
            light,
            colours: self.colours.as_ref().map(|(ramp, _)| *ramp),
            colour_range_m: self.colour_range,
            contours_m: self.contours,
            water: self.water_level.unwrap_or_default(),
            shadows: !self.no_shadows,
            antialias: !self.no_antialias,
            debug: self.debug,
        };
        let needs_natural =
            self.colours.is_some() || self.contours.is_some() || self.water_level.is_some();
        if needs_natural && self.look == Look::Plain {
            let message = "--look plain has no colours, contours or water; leave it out, or try --colours grey";
            return Err(terrafan::Error::Setting(message.into()));
        }
        style.check().map(|()| style)
    }
}
