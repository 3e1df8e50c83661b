//! Where each tile lies in the grid that they all share.

use glam::{DAffine2, DVec2, I64Vec2, UVec2};

use super::tile::Tile;
use super::{TileFile, get_conversion, prefix_path};
use crate::source::crs::{Axes, Crs};
use crate::source::header::RasterHeader;
use crate::source::{Coordinates, ReadOptions, affine, degrees};

/// How far a tile's corners may be from the grid's, in cells, because their numbers were rounded.
const TOLERANCE: f64 = 0.1;

fn mismatch(a: &TileFile, b: &TileFile, how: &str) -> String {
    format!("{} and {} {how}", a.0.display(), b.0.display())
}

/// The grid that holds all the files, with the first one's units, and each file's place in it.
pub fn arrange(
    files: &[TileFile],
    options: &ReadOptions,
) -> Result<(RasterHeader, Vec<Tile>), String> {
    let first = &files[0];
    let placed = |(path, header): &TileFile| {
        let cause = "it has no position, so it cannot be one of several tiles; name it alone";
        header.geotransform.ok_or_else(|| prefix_path(path, cause))
    };
    let numbers = files.iter().map(placed).collect::<Result<Vec<_>, _>>()?;
    files.iter().try_for_each(|file| check_system(first, file))?;
    let mut maps: Vec<DAffine2> = numbers.iter().copied().map(affine).collect();
    let unit_deg = match (options.coordinates, first.1.crs.as_ref().map(|crs| crs.axes)) {
        (Some(Coordinates::Metres), _) => None,
        (_, Some(Axes::Angular { unit_deg, .. })) => Some(unit_deg),
        (Some(Coordinates::Degrees), _) => Some(1.0),
        (None, axes) => {
            (axes.is_none() && degrees::are_evident(numbers[0], first.1.size)).then_some(1.0)
        }
    };
    if let Some(unit_deg) = unit_deg {
        gather_longitudes(&mut maps, files, 360.0 / unit_deg);
    }

    let places = files.iter().zip(&maps).map(|(file, map)| {
        place(&maps[0], map, file.1.size).map_err(|how| {
            let advice = "resample them to one grid, for example with gdalwarp";
            mismatch(first, file, &format!("do not share a grid: {how}; {advice}"))
        })
    });
    let places = places.collect::<Result<Vec<_>, _>>()?;
    let low = places.iter().copied().fold(I64Vec2::MAX, I64Vec2::min);
    let ends = places.iter().zip(files).map(|(place, file)| place + file.1.size.as_i64vec2());
    let size = (ends.fold(I64Vec2::MIN, I64Vec2::max) - low).as_u64vec2();
    let size = RasterHeader::of_size(size.x, size.y)?.size;

    let mut sorted: Vec<_> = places.iter().zip(files).collect();
    let rectangle = |(at, file): &(&I64Vec2, &TileFile)| (at.to_array(), file.1.size.to_array());
    sorted.sort_by_key(rectangle);
    if let Some(pair) = sorted.windows(2).find(|pair| rectangle(&pair[0]) == rectangle(&pair[1])) {
        let how = "cover the same ground; name only the files that hold the heights";
        return Err(mismatch(pair[0].1, pair[1].1, how));
    }

    let [x_col, y_col, x_row, y_row] = maps[0].matrix2.to_cols_array();
    let corner = maps[0].transform_point2(low.as_dvec2());
    let geotransform = Some([corner.x, x_col, x_row, corner.y, y_col, y_row]);
    let header =
        RasterHeader { size, geotransform, nodata: None, files: Vec::new(), ..first.1.clone() };
    let tile = |(place, file): (&I64Vec2, &TileFile)| {
        let mut tile = Tile::new(file, options, (place - low).as_uvec2());
        tile.rule.conversion = get_conversion(file, &first.1)?;
        Ok(tile)
    };
    Ok((header, places.iter().zip(files).map(tile).collect::<Result<_, String>>()?))
}

fn check_system(a: &TileFile, b: &TileFile) -> Result<(), String> {
    let name = |crs: &Option<Crs>| match crs {
        Some(Crs { epsg: Some(code), .. }) => format!("EPSG:{code}"),
        Some(_) => "one with no code".into(),
        None => "none".into(),
    };
    let advice = match (&a.1.crs, &b.1.crs) {
        (None, None) => return Ok(()),
        (Some(a), Some(b)) if a.is_same(b) => return Ok(()),
        (Some(_), Some(_)) => "project them to one, for example with gdalwarp",
        _ => "give each a .prj file",
    };
    let names = [a, b].map(|file| name(&file.1.crs)).join(" and ");
    Err(mismatch(a, b, &format!("do not share a coordinate system ({names}); {advice}")))
}

/// Moves tiles by whole turns so that the widest gap between them is the one round the back.
fn gather_longitudes(maps: &mut [DAffine2], files: &[TileFile], turn: f64) {
    let least = maps.iter().map(|map| map.translation.x).fold(f64::INFINITY, f64::min);
    let cell = maps[0].x_axis.x.abs();
    for map in maps.iter_mut() {
        map.translation.x -= ((map.translation.x - least + cell / 2.0) / turn).floor() * turn;
    }
    let span = |(map, file): (&DAffine2, &TileFile)| {
        [map.translation.x, map.transform_point2(file.1.size.as_dvec2()).x]
    };
    let mut spans: Vec<_> = maps.iter().zip(files).map(span).collect();
    spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let (mut reach, mut widest, mut cut) = (least, 0.0, least);
    for [west, east] in spans {
        if west - reach > widest {
            (widest, cut) = (west - reach, west);
        }
        reach = reach.max(east);
    }
    if widest > (least + turn - reach).max(0.0) + cell {
        maps.iter_mut().filter(|map| map.translation.x < cut).for_each(|m| m.translation.x += turn);
    }
}

/// The column and row of `grid` at which a tile starts.
fn place(grid: &DAffine2, tile: &DAffine2, size: UVec2) -> Result<I64Vec2, String> {
    let within = grid.inverse() * *tile;
    let stretch = (within.x_axis - DVec2::X).abs() + (within.y_axis - DVec2::Y).abs();
    let drift = (within.matrix2 * size.as_dvec2() - size.as_dvec2()).abs();
    if !(stretch.cmplt(DVec2::splat(1e-3)).all() && drift.cmple(DVec2::splat(TOLERANCE)).all()) {
        let [a, b] = [grid, tile].map(|m| format!("{}x{}", m.x_axis.x as f32, -m.y_axis.y as f32));
        return Err(format!("their cells differ in size or direction ({a} and {b})"));
    }
    let nearest = within.translation.round();
    let off = (within.translation - nearest).abs();
    if !off.cmple(DVec2::splat(TOLERANCE)).all() {
        return Err(format!("their cells are offset by {:.2} of a cell", off.max_element()));
    }
    Ok(nearest.clamp(DVec2::splat(-1e12), DVec2::splat(1e12)).as_i64vec2())
}
