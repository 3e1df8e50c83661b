//! Which reader a file goes to. Its content counts for more than its name.

use std::path::Path;
use std::sync::Arc;

use tiff_reader::TiffFile;

use super::handle::{Handle, TRUNCATED};
use super::raster::Raster;
use super::raw::{bare, ehdr, hgt};
use super::sidecar::{self, extension};
use super::text::{self, esri, xyz};
use super::{RawLayout, ReadOptions, colour, dted, exr, geotiff, mosaic, picture, png, usgs};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Tiff,
    Png,
    Exr,
    Hgt,
    Zip,
    Gzip,
    Dted,
    Usgs,
    Vrt,
    EsriAscii,
    Xyz,
    /// Samples that a `.hdr` describes.
    Ehdr,
    /// Samples and nothing else.
    Bare,
}

/// Opens a file of any format.
pub fn open(path: &Path, options: &ReadOptions) -> Result<Raster, String> {
    let file = Handle::open(path)?;
    Format::of(&file, options)?.open(&file, options)
}

/// How a raster's pixels are stored.
#[derive(Clone, Copy)]
pub struct PixelLayout {
    pub band_count: usize,
    /// The bits of each sample.
    pub bit_count: usize,
}

impl PixelLayout {
    /// The layout of a readable file in one of the formats that can also hold 8-bit images.
    pub fn read(path: &Path) -> Option<Self> {
        let file = Handle::open(path).ok()?;
        let (band_count, bit_count) = match Format::of(&file, &ReadOptions::default()).ok()? {
            Format::Tiff => {
                let tiff = TiffFile::from_source(Arc::new(file)).ok()?;
                let image = tiff.ifd(0).ok()?;
                (image.samples_per_pixel().into(), (*image.bits_per_sample().ok()?.first()?).into())
            }
            Format::Png => {
                let (_, scanlines) = png::Scanlines::open(&file).ok()?;
                (scanlines.channels, 8 * scanlines.sample.bytes())
            }
            Format::Ehdr => (1, 8 * ehdr::read_sample_type(&file).ok()?.bytes()),
            _ => return None,
        };
        Some(Self { band_count, bit_count })
    }
}

impl Format {
    pub fn of(file: &Handle, options: &ReadOptions) -> Result<Self, String> {
        let (path, head) = (file.path(), file.up_to(0, text::HEAD_BYTES)?);
        if head.is_empty() {
            return Err(TRUNCATED.into());
        }
        let by_name = Self::by_name(path);
        let has_header = || ehdr::get_header_paths(path).any(|header| header.exists());
        let is_told = options.raw != RawLayout::default();
        Ok(match (Self::by_content(&head), by_name) {
            (None | Some(Self::EsriAscii | Self::Xyz), _) if sidecar::is_sidecar(path) => {
                return Err("it only describes another file; name the one with the heights".into());
            }
            (Some(format), _) => format,
            (None, None | Some(Self::Bare | Self::Hgt | Self::Ehdr)) if is_told => Self::Bare,
            (None, None | Some(Self::Bare | Self::Usgs)) if has_header() => Self::Ehdr,
            (None, Some(format @ (Self::Bare | Self::Hgt | Self::Ehdr))) => format,
            _ if head.starts_with(picture::JPEG_MAGIC) => {
                return Err(colour::not_heights("it is a JPEG")
                    + ". Heights in colours need a PNG or a TIFF, as JPEG spoils them");
            }
            _ if hgt::is_tile(file) => Self::Hgt,
            // The reader that the name promises says what is wrong.
            (None, Some(format)) => format,
            (None, None) => {
                text::start(&head)?;
                return Err("it is in none of the formats that are read: GeoTIFF, SRTM .hgt, \
                    Esri ASCII, .bil, .flt, XYZ, DTED, USGS DEM, VRT, PNG and EXR. Convert it to \
                    GeoTIFF, for example with gdal_translate; or if it is bare samples, give \
                    --raw-type and --raw-size"
                    .into());
            }
        })
    }

    pub fn by_content(head: &[u8]) -> Option<Self> {
        Some(match head {
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Tiff,
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            [0x76, 0x2f, 0x31, 0x01, ..] => Self::Exr,
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            [0x1f, 0x8b, 8, 0..32, ..] => Self::Gzip,
            _ if dted::label_offset(head).is_some() => Self::Dted,
            _ if usgs::is_header(head) => Self::Usgs,
            _ if !text::is_text(head) => return None,
            _ if memchr::memmem::find(head, b"<VRTDataset").is_some() => Self::Vrt,
            _ if esri::is_header(head) => Self::EsriAscii,
            _ if xyz::has_points(head) => Self::Xyz,
            _ => return None,
        })
    }

    pub fn by_name(path: &Path) -> Option<Self> {
        Some(match extension(path).as_str() {
            "tif" | "tiff" => Self::Tiff,
            "png" => Self::Png,
            "exr" => Self::Exr,
            "hgt" => Self::Hgt,
            "zip" => Self::Zip,
            "gz" => Self::Gzip,
            "dt0" | "dt1" | "dt2" => Self::Dted,
            "dem" => Self::Usgs,
            "vrt" => Self::Vrt,
            "asc" => Self::EsriAscii,
            "xyz" | "csv" | "tsv" => Self::Xyz,
            "bil" | "bip" | "bsq" | "flt" => Self::Ehdr,
            "r8" | "r16" | "r32" | "raw" => Self::Bare,
            _ => return None,
        })
    }

    /// Reads the file's headers, and the files beside it.
    pub fn open(self, file: &Handle, options: &ReadOptions) -> Result<Raster, String> {
        if options.encoding.is_some() && !matches!(self, Self::Tiff | Self::Png | Self::Vrt) {
            return Err(colour::NOT_ENCODED.into());
        }
        if options.raw != RawLayout::default() && self != Self::Bare {
            return Err("it is not bare samples, so leave out the --raw options".into());
        }
        let mut raster = match self {
            Self::Tiff => geotiff::open(file, options.encoding),
            Self::Png => png::open(file, options.encoding),
            Self::Exr => exr::open(file),
            Self::Hgt => hgt::open(file, options),
            Self::Zip => hgt::open_zip(file, options),
            Self::Gzip => hgt::open_gzip(file, options),
            Self::Dted => dted::open(file),
            Self::Usgs => usgs::open(file),
            Self::Vrt => mosaic::vrt::open(file, options),
            Self::EsriAscii => esri::open(file),
            Self::Xyz => xyz::open(file),
            Self::Ehdr => ehdr::open(file),
            Self::Bare => bare::open(file, options.raw),
        }?;
        raster.extra_nodata = options.nodata;
        raster.fill_detector.take_if(|_| options.nodata.is_some_and(f64::is_nan));
        let is_rescaled = options.z_scale.or(options.z_offset_m).is_some();
        raster.checked_encoding = options.encoding.filter(|_| !is_rescaled);
        raster.header.files.push(file.path().to_owned());
        sidecar::complete(&mut raster.header, file.path(), self == Self::Tiff)?;
        Ok(raster)
    }
}
