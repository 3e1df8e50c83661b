//! Heights as a GeoTIFF of 32-bit floats.
//!
//! It is not compressed. The low bits of float heights are noise, so ZSTD does not even halve them,
//! and plain strips are read back faster, in any run of rows.

use std::io::{self, Seek, Write};

use tiff::encoder::colortype::Gray32Float;
use tiff::encoder::{DirectoryEncoder, TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard};
use tiff::tags::Tag;
use tiff::{TiffError, TiffResult};

use crate::{Metadata, Source};

/// About how many samples are read from the source at a time.
const RUN_SAMPLES: u32 = 1 << 22;
/// A source's own blocks set the length of a run, up to this many samples.
const MAX_RUN_SAMPLES: u32 = 1 << 26;
/// About how many samples make a strip.
const STRIP_SAMPLES: u32 = 1 << 16;
/// A classic TIFF ends at 4 GiB, and its tags need some room.
const MAX_CLASSIC_SAMPLES: u64 = 1_000_000_000;
const TAG_GDAL_METADATA: Tag = Tag::Unknown(42112);

/// Writes a source's values, placement, scale and offset, with NaN as the nodata value. It holds a
/// few runs of rows at most, and calls `progress` with the count of rows written after each. Over
/// 10⁹ samples, the file is a BigTIFF.
///
/// # Errors
/// If `out` fails, or the source does: its [`Error`](crate::Error) is then the inner error.
pub fn write_geotiff(
    mut out: impl Write + Seek,
    source: &mut dyn Source,
    progress: &mut dyn FnMut(u32),
) -> io::Result<()> {
    let written = if source.metadata().size.as_u64vec2().element_product() > MAX_CLASSIC_SAMPLES {
        write::<TiffKindBig>(&mut out, source, progress)
    } else {
        write::<TiffKindStandard>(&mut out, source, progress)
    };
    written.map_err(|error| match error {
        TiffError::IoError(cause) => cause,
        _ => io::Error::other(error),
    })?;
    out.flush()
}

fn write<K: TiffKind>(
    out: impl Write + Seek,
    source: &mut dyn Source,
    progress: &mut dyn FnMut(u32),
) -> TiffResult<()> {
    let [width, height] = source.metadata().size.to_array();
    let mut encoder = TiffEncoder::<_, K>::new_generic(out)?;
    let mut image = encoder.new_image::<Gray32Float>(width, height)?;
    describe(image.encoder(), source.metadata())?;
    let strip_rows = STRIP_SAMPLES.div_ceil(width).next_power_of_two();
    image.rows_per_strip(strip_rows)?;
    let run_rows = (RUN_SAMPLES.div_ceil(width).next_multiple_of(source.block_rows().max(1)))
        .min(MAX_RUN_SAMPLES.div_ceil(width))
        .next_multiple_of(strip_rows);

    // The source fills one run while the run before it is written.
    let (mut reading, mut writing) = (Vec::new(), Vec::new());
    for first in (0..height).step_by(run_rows as usize).chain([height]) {
        reading.resize(run_rows.min(height - first) as usize * width as usize, 0.0);
        let mut read = Ok(());
        rayon::in_place_scope(|scope| {
            if first < height {
                scope.spawn(|_| read = source.read_rows(first, &mut reading));
            }
            let mut strips = writing.chunks(strip_rows as usize * width as usize);
            strips.try_for_each(|strip| image.write_strip(strip))
        })?;
        read.map_err(io::Error::other)?;
        if first > 0 {
            progress(first);
        }
        std::mem::swap(&mut reading, &mut writing);
    }
    image.finish()
}

/// Writes the tags that say where the samples lie and what they mean.
fn describe<K: TiffKind>(
    tags: &mut DirectoryEncoder<impl Write + Seek, K>,
    meta: &Metadata,
) -> TiffResult<()> {
    use geotiff_core::geokeys::*;
    const METRE: u16 = 9001;
    const USER_DEFINED: u16 = 32767;
    const PROJ_LINEAR_UNIT_SIZE: u16 = 3077;

    let place = &meta.georeference;
    match place.geotransform {
        Some([x, width, 0.0, y, 0.0, height]) if width > 0.0 && height < 0.0 => {
            tags.write_tag(Tag::ModelPixelScaleTag, &[width, -height, 0.0][..])?;
            tags.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, x, y, 0.0][..])?;
        }
        Some([x, x_col, x_row, y, y_col, y_row]) => {
            let matrix =
                [[x_col, x_row, 0.0, x], [y_col, y_row, 0.0, y], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
            tags.write_tag(Tag::ModelTransformationTag, matrix.as_flattened())?;
        }
        None => (),
    }

    let code = place.epsg.and_then(|code| u16::try_from(code).ok());
    if code.is_some() || place.is_geographic() || place.unit_m != 1.0 {
        let (model, system) =
            if place.is_geographic() { (2, GEOGRAPHIC_TYPE) } else { (1, PROJECTED_CS_TYPE) };
        let mut keys = vec![
            [GT_MODEL_TYPE, 0, 1, model],
            [GT_RASTER_TYPE, 0, 1, 1],
            [system, 0, 1, code.unwrap_or(USER_DEFINED)],
        ];
        if code.is_none() && !place.is_geographic() {
            keys.push([PROJ_LINEAR_UNITS, 0, 1, USER_DEFINED]);
            keys.push([PROJ_LINEAR_UNIT_SIZE, Tag::GeoDoubleParamsTag.to_u16(), 1, 0]);
            tags.write_tag(Tag::GeoDoubleParamsTag, place.unit_m)?;
        }
        // Heights with no declared unit would be read in the unit of X and Y.
        keys.extend((place.unit_m != 1.0).then_some([VERTICAL_UNITS, 0, 1, METRE]));
        keys.insert(0, [1, 1, 0, keys.len() as u16]);
        tags.write_tag(Tag::GeoKeyDirectoryTag, keys.as_flattened())?;
    }

    if (meta.z_scale, meta.z_offset_m) != (1.0, 0.0) {
        let item = |role: &str, value: f64| {
            let name = role.to_uppercase();
            format!(r#"<Item name="{name}" sample="0" role="{role}">{value}</Item>"#)
        };
        let items = item("scale", meta.z_scale) + &item("offset", meta.z_offset_m);
        tags.write_tag(TAG_GDAL_METADATA, &*format!("<GDALMetadata>{items}</GDALMetadata>"))?;
    }
    tags.write_tag(Tag::GdalNodata, "nan")
}
