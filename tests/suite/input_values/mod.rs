//! Undeclared nodata, directories, VRT semantics and delimited text.

mod delimited_text;
mod directories;
mod fill;
mod raw_headers;
mod vrt_semantics;

use std::path::PathBuf;

use tiff::encoder::TiffValue;
use tiff::encoder::colortype::ColorType;

use crate::geotiff::{Tags, write};
use crate::grids::{Folder, PLACE};

/// Writes a GeoTIFF of 30 m cells that starts `first_column` cells east of [`PLACE`].
fn write_tile<C: ColorType>(
    directory: &Folder,
    name: &str,
    [first_column, width]: [u32; 2],
    values: &[C::Inner],
    tags: Tags,
) -> PathBuf
where
    [C::Inner]: TiffValue,
{
    let place = Some([PLACE[0] + 30.0 * f64::from(first_column), PLACE[3], 30.0]);
    let path = directory.put(name, "");
    std::fs::rename(write::<C>(directory.path(), width, values, &Tags { place, ..tags }), &path)
        .unwrap();
    path
}

/// The values of a grid, row by row.
fn create_grid<T>([width, height]: [u32; 2], get_value: impl Fn(u32, u32) -> T) -> Vec<T> {
    (0..width * height).map(|index| get_value(index % width, index / width)).collect()
}

/// Smooth terrain from 500 m to 700 m.
fn get_hill_height(column: u32, row: u32) -> f32 {
    600.0 + 50.0 * ((column as f32 / 5.0).sin() + (row as f32 / 7.0).cos())
}
