//! A TIFF as a picture: from the samples of its bands to pixels.

use std::ops::Range;
use std::sync::Arc;

use geotiff_core::tags::TAG_MODEL_TIEPOINT;
use tiff_reader::PhotometricInterpretation::MinIsWhite;
use tiff_reader::{ExtraSample, TiffFile};

use super::mask::Mask;
use super::plane::{Plane, some_values};
use super::roles::Roles;
use super::tone::{Channel, Levels};
use super::{explain, has_palette, nodata, parse, placed};
use crate::source::handle::Handle;
use crate::source::header::RasterHeader;
use crate::source::picture::{Orientation, Picture, pack};
use crate::source::raster::Rows;
use crate::source::{ByteOrder, SampleType, sidecar};

/// Samples are converted this many pixels at a time, which stay in the cache.
const PIXELS_AT_ONCE: usize = 256;

struct Colours {
    planes: Vec<Plane>,
    /// One for each place of each plane.
    channels: Vec<Channel>,
    /// Whether the one plane's bytes are grey or RGB as they stand, with or without alpha.
    is_plain: bool,
    is_premultiplied: bool,
    mask: Option<Mask>,
}

pub fn open(handle: &Handle) -> Result<Picture, String> {
    let file = parse(handle)?;
    let ifd = file.ifd(0).map_err(explain)?;
    let (mut header, _) = placed(ifd)?;
    header.nodata = nodata(ifd)?;
    sidecar::complete(&mut header, handle.path(), true)?;
    header.check_control_points()?;
    if header.geotransform.is_none() && ifd.tag(TAG_MODEL_TIEPOINT).is_some() {
        return Err("it has one tiepoint and no pixel scale; georeference it again".into());
    }
    let roles = Roles::of(ifd)?;
    let planes = Plane::all(&file, &[&roles.colours, roles.alpha.as_slice()].concat())?;
    let first = &planes[0];
    let channels = channels(&file, &roles, first, &mut header)?;
    let is_plain = planes.len() == 1
        && first.places.iter().copied().eq(0..first.interleaved)
        && first.band.layout.bits_per_sample == 8
        && first.sample == SampleType::U8
        && header.nodata.is_none()
        && !has_palette(ifd)
        && ifd.photometric_interpretation_enum() != Some(MinIsWhite);
    let mask_path = handle.path().with_added_extension("msk");
    let mask = Mask::find(&mask_path, &file, None, &first.band.layout)?;
    header.files.push(mask_path);
    let is_premultiplied =
        ifd.extra_samples().map_err(explain)?.contains(&ExtraSample::AssociatedAlpha);
    let rows = Box::new(Colours { planes, channels, is_plain, is_premultiplied, mask });
    Ok(Picture::new(header, Orientation::of_tiff(ifd), rows))
}

/// What each of the colours, and then alpha, gives to a pixel. A stretch is noted in the header.
fn channels(
    file: &Arc<TiffFile>,
    roles: &Roles,
    any: &Plane,
    header: &mut RasterHeader,
) -> Result<Vec<Channel>, String> {
    let ifd = file.ifd(0).map_err(explain)?;
    let (photometric, full) = (ifd.photometric_interpretation_enum(), any.full_scale());
    let nodata = header.nodata.map_or(f32::NAN, |value| value as f32);
    let (mut levels, mut opaque) = (Levels([0.0, full]), full);
    if any.sample != SampleType::U8 && !has_palette(ifd) {
        // Wide samples often hold what were bytes.
        let whites = [full.min(255.0), full.max(255.0)];
        let alphas = some_values(file, roles.alpha.as_slice())?;
        opaque = whites[usize::from(alphas.iter().any(|&alpha| alpha > whites[0]))];
        let mut values = some_values(file, &roles.colours)?;
        values.retain(|&value| value != nodata);
        let is_stretched;
        (levels, is_stretched) = Levels::fitting(values, &whites);
        let Levels([black, white]) = levels;
        header.notes.extend(is_stretched.then(|| {
            format!(
                "its values from {black} to {white} are stretched from black to white; to choose \
                 others, use gdal_translate -ot Byte -scale"
            )
        }));
    }
    if photometric == Some(MinIsWhite) {
        levels.0.reverse();
    }
    let mut channels = match (ifd.color_map().map_err(explain)?, &roles.colours[..]) {
        (Some(map), [_]) if has_palette(ifd) => vec![Channel::palette(&map, nodata)],
        (_, [_]) => vec![Channel::colour(levels, 0x01_01_01, nodata)],
        _ => [1, 1 << 8, 1 << 16].map(|byte| Channel::colour(levels, byte, nodata)).into(),
    };
    channels.extend(roles.alpha.map(|_| Channel::alpha(opaque)));
    Ok(channels)
}

impl Rows<u32> for Colours {
    fn block_rows(&self) -> u32 {
        self.planes[0].band.block_rows() as u32
    }

    fn focus(&mut self, columns: Range<u32>) {
        let planes = self.planes.iter_mut().map(|plane| &mut plane.band);
        for band in planes.chain(self.mask.iter_mut().map(|mask| &mut mask.band)) {
            band.columns = columns.start as usize..columns.end as usize;
        }
    }

    fn read(&mut self, first: usize, out: &mut [u32]) -> Result<(), String> {
        let Self { is_plain, is_premultiplied, .. } = *self;
        let last = self.planes.len() - 1;
        let planes = self.planes.iter_mut().enumerate();
        for (index, Plane { band, sample, interleaved, places }) in planes {
            let channels = places.iter().copied().zip(&self.channels[index..]);
            band.read(first, out, |bytes: Option<&[u8]>, out: &mut [u32]| {
                if index == 0 {
                    out.fill(0);
                }
                match bytes {
                    Some(bytes) if is_plain => pack(bytes, *interleaved, out),
                    Some(bytes) => add(bytes, *sample, *interleaved, channels.clone(), out),
                    None => (),
                }
                if is_premultiplied && index == last {
                    out.iter_mut().for_each(unmultiply);
                }
            })?;
        }
        self.mask.iter_mut().try_for_each(|mask| mask.clear(first, out, 0))
    }
}

/// Adds channels to pixels, each from its place among `count` interleaved bands.
fn add<'a>(
    bytes: &[u8],
    sample: SampleType,
    count: usize,
    channels: impl Iterator<Item = (usize, &'a Channel)> + Clone,
    out: &mut [u32],
) {
    let mut values = vec![0.0; PIXELS_AT_ONCE * count];
    let parts = bytes.chunks(values.len() * sample.bytes());
    for (bytes, out) in parts.zip(out.chunks_mut(PIXELS_AT_ONCE)) {
        sample.convert(ByteOrder::NATIVE, bytes, &mut values);
        for (place, channel) in channels.clone() {
            channel.add(values.chunks_exact(count).map(|pixel| pixel[place]), out);
        }
    }
}

fn unmultiply(pixel: &mut u32) {
    if let [red, green, blue, alpha @ 1..255] = pixel.to_le_bytes().map(u32::from) {
        let [red, green, blue] =
            [red, green, blue].map(|n| ((n * 255 + alpha / 2) / alpha).min(255));
        *pixel = red | green << 8 | blue << 16 | alpha << 24;
    }
}
