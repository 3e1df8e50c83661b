//! Pictures to drape over a terrain: their pixels, and where those lie on it.
//!
//! A pixel is little-endian RGBA8, in sRGB and not premultiplied.

pub mod jpeg;
mod orientation;
mod overlay;
mod png;

use std::path::{Path, PathBuf};

use glam::UVec2;

pub use self::orientation::Orientation;
pub use self::overlay::Overlay;
use super::format::Format;
use super::handle::{Handle, TRUNCATED};
use super::header::RasterHeader;
use super::raster::Rows;
use super::{geotiff, sidecar};

pub const JPEG_MAGIC: &[u8] = b"\xff\xd8\xff";
/// The alpha of an opaque pixel.
pub const OPAQUE: u32 = 0xff << 24;

/// A picture of which only the headers have been read. Errors are a cause and its remedy.
pub struct Picture {
    header: RasterHeader,
    orientation: Orientation,
    /// Reading is fastest from top to bottom.
    pub rows: Box<dyn Rows<u32>>,
}

impl Picture {
    pub(super) fn new(
        header: RasterHeader,
        orientation: Orientation,
        rows: Box<dyn Rows<u32>>,
    ) -> Self {
        Self { header, orientation, rows }
    }

    /// Opens a file by its content.
    pub fn open(path: &Path) -> Result<Self, String> {
        let file = Handle::open(path)?;
        let head = file.up_to(0, 8)?;
        let completed = |mut picture: Self| {
            sidecar::complete(&mut picture.header, path, false).map(|()| picture)
        };
        let mut picture = match Format::by_content(&head) {
            Some(Format::Tiff) => geotiff::open_picture(&file),
            Some(Format::Png) => png::open(&file).and_then(completed),
            _ if head.starts_with(JPEG_MAGIC) => jpeg::open(&file).and_then(completed),
            _ if head.is_empty() => Err(TRUNCATED.into()),
            _ => Err("it is not a GeoTIFF, a PNG or a JPEG, as imagery must be; convert it, for \
                example with gdal_translate"
                .into()),
        }?;
        picture.header.check_control_points()?;
        picture.header.files.push(path.to_owned());
        Ok(picture)
    }

    /// Pixels across and down, as they are stored.
    pub fn size(&self) -> UVec2 {
        self.header.size
    }

    /// Every file whose presence or content can affect what is read, whether or not it exists.
    pub fn files(&self) -> &[PathBuf] {
        &self.header.files
    }

    /// What was assumed that the user should know.
    pub fn notes(&self) -> &[String] {
        &self.header.notes
    }
}

/// Makes pixels of bytes that are grey, grey and alpha, RGB or RGBA, as `channels` counts them.
pub fn pack(bytes: &[u8], channels: usize, out: &mut [u32]) {
    fn each<const N: usize>(bytes: &[u8], out: &mut [u32], rgba: impl Fn([u8; N]) -> [u8; 4]) {
        for (pixel, out) in bytes.as_chunks().0.iter().zip(out) {
            *out = u32::from_le_bytes(rgba(*pixel));
        }
    }
    match channels {
        1 => each(bytes, out, |[grey]| [grey, grey, grey, 255]),
        2 => each(bytes, out, |[grey, alpha]| [grey, grey, grey, alpha]),
        3 => each(bytes, out, |[red, green, blue]| [red, green, blue, 255]),
        _ => each(bytes, out, |rgba| rgba),
    }
}
