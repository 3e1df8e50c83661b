//! GeoTIFF, read as GDAL reads it: the first image, with its scale, offset, nodata and mask.

mod band;
mod blocks;
mod codec;
mod colours;
mod georeference;
mod mask;
mod plane;
mod projection;
mod roles;
mod row;
mod samples;
mod tone;

use std::sync::Arc;

use geotiff_core::geokeys::GeoKeyDirectory;
use geotiff_core::tags::TAG_GDAL_NODATA;
use positioned_io::ReadAt;
use tiff_reader::source::TiffSource;
use tiff_reader::{Ifd, OpenOptions, PhotometricInterpretation, TiffError, TiffFile};

pub use self::colours::open as open_picture;
use self::samples::Samples;
use super::Encoding;
use super::handle::{self, Handle, TRUNCATED, damaged};
use super::header::RasterHeader;
use super::raster::Raster;
use super::text::number;

const TAG_COLOR_MAP: u16 = 320;
const HEADER_BYTES: u64 = 8;
/// Room for the tile offsets of the largest grid.
const MAX_TAG_BYTES: usize = 256 << 20;

pub fn open(handle: &Handle, encoding: Option<Encoding>) -> Result<Raster, String> {
    let file = parse(handle)?;
    let ifd = file.ifd(0).map_err(explain)?;
    let (mut header, keys) = placed(ifd)?;
    if encoding.is_some() {
        header.unit_m = Some(Ok(1.0));
    } else {
        georeference::vertical(ifd, &keys, &mut header)?;
        header.nodata = nodata(ifd)?;
    }
    // GRASS also writes a palette for 16-bit heights.
    if has_palette(ifd) && ifd.bits_per_sample().is_ok_and(|bits| bits.first() <= Some(&8)) {
        let cause =
            "its values index a palette, as those of a scanned map do, so they have no unit";
        header.unit_m.get_or_insert_with(|| Err(cause.into()));
    }
    let mask_path = handle.path().with_added_extension("msk");
    let samples = Samples::new(&file, &mask_path, encoding, header.nodata.is_some())?;
    header.files.push(mask_path);
    Ok(Raster::new(header, samples))
}

/// The size of an image and where it lies, and the keys that said so.
fn placed(ifd: &Ifd) -> Result<(RasterHeader, GeoKeyDirectory), String> {
    let mut header = RasterHeader::of_size(ifd.width().into(), ifd.height().into())?;
    let keys = georeference::keys(ifd)?;
    header.geotransform = georeference::geotransform(ifd, &keys);
    if header.geotransform.is_none() {
        header.set_fitted_geotransform(georeference::fit_tiepoints(ifd, &keys));
    }
    header.crs = georeference::system(&keys, &mut header.notes)?;
    Ok((header, keys))
}

/// Whether the samples index a colour table. As in GDAL, a table also counts under a grey
/// photometric interpretation, which remains when it is added after the pixels.
fn has_palette(ifd: &Ifd) -> bool {
    use PhotometricInterpretation::{MinIsBlack, MinIsWhite, Palette};
    matches!(ifd.photometric_interpretation_enum(), None | Some(Palette | MinIsBlack | MinIsWhite))
        && ifd.tag(TAG_COLOR_MAP).is_some()
}

fn nodata(ifd: &Ifd) -> Result<Option<f64>, String> {
    text(ifd, TAG_GDAL_NODATA)
        .filter(|text| !text.trim().is_empty())
        .map(|text| number("nodata", text))
        .transpose()
}

impl TiffSource for Handle {
    fn len(&self) -> u64 {
        self.length()
    }

    fn read_exact_at(&self, offset: u64, count: usize) -> Result<Vec<u8>, TiffError> {
        let (length, data_len) = (count as u64, self.length());
        if offset.saturating_add(length) > data_len {
            return Err(TiffError::OffsetOutOfBounds { offset, length, data_len });
        }
        let mut bytes = vec![0; count];
        ReadAt::read_exact_at(self, offset, &mut bytes)
            .map_err(|cause| TiffError::Io(cause, self.path().display().to_string()))?;
        Ok(bytes)
    }
}

fn parse(handle: &Handle) -> Result<Arc<TiffFile>, String> {
    if handle.length() < HEADER_BYTES {
        return Err(TRUNCATED.into());
    }
    let mut options =
        OpenOptions { block_cache_bytes: 0, decode_output_bytes: usize::MAX, ..Default::default() };
    options.parse_budgets.max_tag_value_bytes = MAX_TAG_BYTES;
    let file = TiffFile::from_source_with_options(Arc::new(handle.clone()), options);
    file.map(Arc::new).map_err(explain)
}

fn explain(error: TiffError) -> String {
    match error {
        TiffError::Io(cause, _) => handle::explain(cause),
        TiffError::InvalidMagic | TiffError::UnsupportedVersion(_) => {
            "it is not a TIFF file; convert it to GeoTIFF, for example with gdal_translate".into()
        }
        TiffError::Truncated { .. } | TiffError::OffsetOutOfBounds { .. } => {
            format!("the file is truncated ({error}); copy or download it again")
        }
        _ if error.to_string().starts_with("unsupported") => {
            format!(
                "{error}; convert it, for example with gdal_translate -ot Float32 -co COMPRESS=DEFLATE"
            )
        }
        _ => damaged(error),
    }
}

fn text(ifd: &Ifd, tag: u16) -> Option<&str> {
    ifd.tag(tag)?.value.as_str().map(|text| text.trim_matches(['\0', ' ']))
}
