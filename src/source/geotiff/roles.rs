//! Which bands of a TIFF are its colours.

use tiff_reader::PhotometricInterpretation::{MinIsBlack, MinIsWhite, Palette, Rgb, YCbCr};
use tiff_reader::{ExtraSample, Ifd};

use super::georeference::gdal_metadata;
use super::{codec, explain};

const CONVERT: &str = "convert it with gdal_translate -co COMPRESS=DEFLATE -co TILED=YES";

/// The bands that hold red, green and blue, or else grey or a palette's indices, and then alpha.
pub struct Roles {
    pub colours: Vec<usize>,
    pub alpha: Option<usize>,
}

impl Roles {
    /// Refuses a compression or a kind of colours that is not read.
    pub fn of(ifd: &Ifd) -> Result<Self, String> {
        let scheme = ifd.compression();
        if scheme != codec::JPEG {
            codec::check(scheme).map_err(|error| format!("{error}; {CONVERT}"))?;
        }
        match ifd.photometric_interpretation_enum() {
            None | Some(MinIsBlack | MinIsWhite | Rgb | Palette) => (),
            Some(YCbCr) if scheme == codec::JPEG => (),
            Some(other) => return Err(format!("its colours are {other:?} and not RGB; {CONVERT}")),
        }
        let all = usize::from(ifd.samples_per_pixel());
        let document = gdal_metadata(ifd)?;
        let named = |colour: &str| {
            let mut items = document.descendants();
            let item = items.find(|item| {
                item.attribute("role") == Some("colorinterp") && item.text() == Some(colour)
            })?;
            item.attribute("sample")?.parse().ok().filter(|&band: &usize| band < all)
        };
        let extras = ifd.extra_samples().map_err(explain)?;
        let tagged = (0..all).rev().zip(extras.iter().rev()).find(|(_, extra)| {
            matches!(extra, ExtraSample::AssociatedAlpha | ExtraSample::UnassociatedAlpha)
        });
        let alpha = tagged.map(|(band, _)| band).or(named("Alpha")).filter(|&band| band > 0);
        let others = Vec::from_iter((0..all).filter(|&band| Some(band) != alpha).take(3));
        let colours = ["Red", "Green", "Blue"].map(named).into_iter().collect::<Option<_>>();
        Ok(Self {
            colours: colours.unwrap_or(if others.len() == 3 { others } else { vec![0] }),
            alpha,
        })
    }
}
