//! Pictures as PNG, and depth as TIFF. Each is written from bands, so it need not be held whole.

use std::borrow::Borrow;
use std::io::{self, Seek, Write};
use std::path::Path;

use glam::UVec2;
use tiff::encoder::{TiffEncoder, TiffKind, colortype::Gray32Float};

use super::Output;
use crate::{Image, Result};

/// A classic TIFF has room for this many bytes of samples, and for its tables.
const MOST_CLASSIC_BYTES: u64 = 4_000_000_000;
const CHUNK_BYTES: usize = 1 << 18;

impl Image<[u8; 4]> {
    /// Saves it as a PNG, which appears only once it is whole.
    ///
    /// # Errors
    /// If the folder is missing, read-only or full.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::save_all([Output::new(path.as_ref(), |out| write_png(out, self))?])
    }
}

/// Writes a picture as an 8-bit sRGB PNG with no alpha.
///
/// # Errors
/// If `out` fails.
pub fn write_png(out: impl Write, picture: &Image<[u8; 4]>) -> io::Result<()> {
    write_png_bands(out, picture.size, [picture])
}

/// Hands each row of some bands to `write`.
fn for_each_row<T>(
    size: UVec2,
    bands: impl IntoIterator<Item = impl Borrow<Image<T>>>,
    mut write: impl FnMut(&[T]) -> io::Result<()>,
) -> io::Result<()> {
    let misfit = || {
        let message = format!("the pixels do not fill {}x{}", size.x, size.y);
        io::Error::new(io::ErrorKind::UnexpectedEof, message)
    };
    let mut rows = 0..size.y;
    for band in bands {
        for row in band.borrow().pixels.chunks(size.x.max(1) as usize) {
            rows.next().filter(|_| row.len() == size.x as usize).ok_or_else(misfit)?;
            write(row)?;
        }
    }
    if rows.is_empty() { Ok(()) } else { Err(misfit()) }
}

/// As [`write_png`], for a picture of `size` that comes as whole rows from the top.
///
/// # Errors
/// If `out` fails, or the bands do not fill the picture.
pub fn write_png_bands(
    out: impl Write,
    size: UVec2,
    bands: impl IntoIterator<Item = impl Borrow<Image<[u8; 4]>>>,
) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, size.x, size.y);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    let (mut stream, mut rgb) = (writer.stream_writer_with_size(CHUNK_BYTES)?, Vec::new());
    for_each_row(size, bands, |row| {
        rgb.clear();
        rgb.extend(row.iter().map(|&[r, g, b, _]| [r, g, b]));
        stream.write_all(rgb.as_flattened())
    })?;
    stream.finish()?;
    Ok(writer.finish()?)
}

/// Writes depth of `size`, which comes as whole rows from the top, as a TIFF of 32-bit floats. Above
/// 4 GB it is a BigTIFF.
///
/// # Errors
/// If `out` fails, or the bands do not fill the picture.
pub fn write_depth_tiff(
    out: impl Write + Seek,
    size: UVec2,
    bands: impl IntoIterator<Item = impl Borrow<Image<f32>>>,
) -> io::Result<()> {
    fn write<Kind: TiffKind>(
        encoder: tiff::TiffResult<TiffEncoder<impl Write + Seek, Kind>>,
        size: UVec2,
        bands: impl IntoIterator<Item = impl Borrow<Image<f32>>>,
    ) -> tiff::TiffResult<()> {
        let mut encoder = encoder?;
        let mut image = encoder.new_image::<Gray32Float>(size.x, size.y)?;
        image.rows_per_strip(1)?;
        for_each_row(size, bands, |row| image.write_strip(row).map_err(io_error))?;
        image.finish()
    }
    match 4 * size.as_u64vec2().element_product() {
        ..=MOST_CLASSIC_BYTES => write(TiffEncoder::new(out), size, bands),
        _ => write(TiffEncoder::new_big(out), size, bands),
    }
    .map_err(io_error)
}

fn io_error(error: tiff::TiffError) -> io::Error {
    if let tiff::TiffError::IoError(cause) = error { cause } else { io::Error::other(error) }
}
