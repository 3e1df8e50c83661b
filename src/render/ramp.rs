//! Colours by height.

use std::str::FromStr;

use glam::{Vec3, Vec4};

use crate::{Error, Result};

/// The most colours that a ramp has.
pub const RAMP_STOPS: usize = 16;

/// The perceptual ones are sampled from Matplotlib's, by Smith and van der Walt (CC0).
const NAMED: [(&str, &str); 6] = [
    ("atlas", "4c7f52,86a862,cbc583,d2a566,a9744a,8a6652,b3aaa4,f4f4f4"),
    ("desert", "7d4a2e,a5653a,c58a52,dab078,e8d2a6"),
    ("grey", "5a5a5a,e6e6e6"),
    ("ice", "1d3557,457b9d,a8dadc,f7fbfc"),
    ("magma", "000004,1c1044,4f127b,812581,b5367a,e55064,fb8761,fec287,fcfdbf"),
    ("viridis", "440154,472d7b,3b528b,2c728e,21918c,28ae80,5ec962,addc30,fde725"),
];

/// Evenly spaced colours, from the lowest height to the highest.
///
/// It parses from a name (`atlas`, `desert`, `grey`, `ice`, `magma`, `viridis`), or from sRGB
/// colours such as `#203040,#ffeedd`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ramp {
    stops: [[u8; 3]; RAMP_STOPS],
    count: usize,
}

impl Ramp {
    /// The names that parse as ramps.
    pub fn names() -> [&'static str; NAMED.len()] {
        NAMED.map(|named| named.0)
    }

    /// A ramp through sRGB colours.
    ///
    /// # Errors
    /// If there are none, or more than 16.
    pub fn new(colours: &[[u8; 3]]) -> Result<Self> {
        let Some(&last) = colours.last().filter(|_| colours.len() <= RAMP_STOPS) else {
            return Err(Error::Setting(format!(
                "a ramp has 1 to {RAMP_STOPS} colours, not {}",
                colours.len()
            )));
        };
        let stops = std::array::from_fn(|i| colours.get(i).copied().unwrap_or(last));
        Ok(Self { stops, count: colours.len() })
    }

    /// The colours from 0 to 1, still in sRGB, and the index of the last.
    pub(super) fn stops(&self) -> ([Vec4; RAMP_STOPS], f32) {
        let colour = |stop: [u8; 3]| (Vec3::from(stop.map(f32::from)) / 255.0).extend(0.0);
        (self.stops.map(colour), (self.count - 1) as f32)
    }
}

impl FromStr for Ramp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_ascii_lowercase().replace("gray", "grey");
        let list = NAMED.iter().find(|named| named.0 == name).map_or(&name[..], |named| named.1);
        let colour = |text: &str| {
            let digits = text.trim().trim_start_matches('#');
            let is_hex = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
            let [_, rgb @ ..] =
                u32::from_str_radix(digits, 16).ok().filter(|_| is_hex)?.to_be_bytes();
            Some(rgb)
        };
        let colours: Option<Vec<[u8; 3]>> = list.split(',').map(colour).collect();
        Self::new(&colours.ok_or_else(|| {
            let names = Self::names().join(", ");
            Error::Setting(format!("it takes one of {names}, or colours such as '#203040,#ffeedd'"))
        })?)
    }
}
