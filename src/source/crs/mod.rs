//! Coordinate reference systems: their units, their body, their projection's scale, and what tells
//! one from another. Heights are never resampled; only imagery is, onto them.

mod arc_info;
pub mod datum;
pub mod ellipsoids;
pub mod ground;
pub mod method;
pub mod proj_string;
mod projection;
pub mod registry;
pub mod reprojection;
pub mod units;
mod wkt;

use crate::geo::Ellipsoid;

/// What X and Y measure.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Axes {
    Planar { unit_m: f64 },
    Angular { ellipsoid: Ellipsoid, unit_deg: f64 },
}

impl Axes {
    pub const METRES: Self = Self::Planar { unit_m: 1.0 };

    pub fn degrees(ellipsoid: Ellipsoid) -> Self {
        Self::Angular { ellipsoid, unit_deg: 1.0 }
    }

    /// The length of one unit, along the equator if it is an angle.
    fn unit_m(self) -> f64 {
        match self {
            Self::Planar { unit_m } => unit_m,
            Self::Angular { ellipsoid, unit_deg } => ellipsoid.equator_m * unit_deg.to_radians(),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Crs {
    pub epsg: Option<u32>,
    pub axes: Axes,
    /// The projection and its parameters, to compare where there is no code.
    pub definition: String,
    /// A PROJ string, or failing that some text that stands for it.
    pub projection: Option<String>,
    /// The unit of the heights, if it includes a vertical system.
    pub z_unit_m: Option<f64>,
    /// Whether it includes a vertical system whose axis points down.
    pub is_depth: bool,
}

/// The datums whose systems are known by their parameters, when a file gives no code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Datum {
    Wgs84,
    Wgs72,
    Nad83,
    Nad27,
    Etrs89,
}

impl Datum {
    fn by_name(name: &str) -> Option<Self> {
        Some(match normalize_name(name.strip_prefix("D_").unwrap_or(name)).as_str() {
            "wgs84" | "wgs1984" | "worldgeodeticsystem1984" | "worldgeodeticsystem1984ensemble" => {
                Self::Wgs84
            }
            "wgs72" | "wgs1972" | "worldgeodeticsystem1972" => Self::Wgs72,
            "nad83" | "northamerican1983" | "northamericandatum1983" => Self::Nad83,
            "nad27" | "northamerican1927" | "northamericandatum1927" => Self::Nad27,
            "etrs89" | "etrs1989" | "europeanterrestrialreferencesystem1989" => Self::Etrs89,
            _ => return None,
        })
    }

    /// The EPSG code of its longitudes and latitudes.
    pub fn geographic(self) -> u32 {
        match self {
            Self::Wgs84 => 4326,
            Self::Wgs72 => 4322,
            Self::Nad83 => 4269,
            Self::Nad27 => 4267,
            Self::Etrs89 => 4258,
        }
    }

    /// The EPSG code of a UTM zone in metres. Southern zones are negative.
    pub fn utm(self, zone: i32) -> Option<u32> {
        let base = match (self, zone) {
            (Self::Wgs84, 1..=60) => 32600,
            (Self::Wgs84, -60..=-1) => 32700,
            (Self::Wgs72, 1..=60) => 32200,
            (Self::Nad83, 1..=23) => 26900,
            (Self::Nad27, 1..=22) => 26700,
            (Self::Etrs89, 28..=37) => 25800,
            _ => return None,
        };
        Some(base + zone.unsigned_abs())
    }
}

/// A name as its letters and digits in lower case, as writers differ in the rest.
pub fn normalize_name(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

impl Crs {
    pub fn new(epsg: Option<u32>, axes: Axes) -> Self {
        Self {
            epsg,
            axes,
            definition: String::new(),
            projection: None,
            z_unit_m: None,
            is_depth: false,
        }
    }

    /// Longitude and latitude on a datum.
    pub fn geographic(datum: Datum) -> Self {
        let listed = Self::by_code(datum.geographic());
        listed.unwrap_or(Self::new(None, Axes::degrees(Ellipsoid::WGS84)))
    }

    /// The system with this EPSG code, if it is known.
    pub fn by_code(epsg: u32) -> Option<Self> {
        let epsg = get_canonical_code(epsg);
        let Some(definition) = registry::find_definition(epsg) else {
            let unit_m = units::of_unlisted_system(epsg)?;
            return Some(Self::new(Some(epsg), Axes::Planar { unit_m }));
        };
        let mut axes = proj_string::get_axes(&definition)?;
        if let Axes::Angular { unit_deg, .. } = &mut axes {
            *unit_deg = registry::get_angular_unit_deg(epsg);
        }
        let z_unit_m = proj_string::get_vertical_unit_m(&definition);
        Some(Self { z_unit_m, ..Self::new(Some(epsg), axes) })
    }

    /// The system with the code `horizontal`, or the compound one `horizontal+vertical`.
    fn parse_codes(codes: &str) -> Option<Self> {
        let Some((horizontal, vertical)) = codes.split_once('+') else {
            return Self::by_code(codes.parse().ok()?);
        };
        let vertical = vertical.trim_start_matches("epsg:").parse().ok()?;
        Some(Self {
            z_unit_m: Some(units::of_vertical_system(vertical)),
            is_depth: units::is_depth(vertical),
            ..Self::by_code(horizontal.parse().ok()?)?
        })
    }

    /// Reads well-known text of any dialect, Arc/Info's keywords, a PROJ string or `EPSG:n`. Some
    /// files only say that the system is unknown.
    pub fn parse(text: &str) -> Result<Option<Self>, String> {
        let text = text.trim_matches(|c: char| c.is_whitespace() || c.is_control());
        let lower = text.to_ascii_lowercase();
        let crs = if text.is_empty() || text.starts_with('{') && text.len() == 38 {
            return Ok(None);
        } else if let Some(code) = lower.strip_prefix("epsg:") {
            Self::parse_codes(code)
        } else if text.starts_with('+') {
            proj_string::get_axes(text).map(|axes| Self {
                definition: lower,
                projection: Some(text.into()),
                z_unit_m: proj_string::get_vertical_unit_m(text),
                is_depth: proj_string::get_parameter(text, "axis")
                    .is_some_and(|axis| axis.ends_with('d')),
                ..Self::new(None, axes)
            })
        } else if lower.starts_with("projection") {
            return arc_info::parse(&lower);
        } else {
            wkt::parse(text)
        };
        let refusal = "its coordinate system is not understood; export it again, as WKT";
        crs.filter(|crs| crs.axes.unit_m().is_normal() && crs.axes.unit_m() > 0.0)
            .map(Some)
            .ok_or(refusal.into())
    }

    /// Whether coordinates mean the same in both.
    pub fn is_same(&self, other: &Self) -> bool {
        if let Some((own, other)) = self.epsg.zip(other.epsg) {
            return own == other;
        }
        let is_angular = |crs: &Self| matches!(crs.axes, Axes::Angular { .. });
        is_angular(self) == is_angular(other)
            && (self.axes.unit_m() / other.axes.unit_m() - 1.0).abs() < 1e-8
            && (is_angular(self) || self.definition == other.definition)
    }
}

/// Replaces the unofficial and deprecated codes of Web Mercator with EPSG's.
pub fn get_canonical_code(code: u32) -> u32 {
    if matches!(code, 3785 | 102_100 | 102_113 | 900_913) { 3857 } else { code }
}
