//! Tells tiles of heights from the masks, hillshades and images that cover the same ground.

use std::path::PathBuf;
use std::sync::OnceLock;

use glam::DVec2;
use rayon::prelude::*;

use super::Candidate;
use crate::source::format::{self, PixelLayout};
use crate::source::header::RasterHeader;
use crate::source::mosaic::{TileFile, prefix_path};
use crate::source::{ReadOptions, Tally, affine};

/// Rasters overlap by more than a margin if they share this fraction of the smaller one.
const MIN_OVERLAP_FRACTION: f64 = 0.25;
/// One raster contains another if they share this fraction of the smaller one.
const MIN_CONTAINED_FRACTION: f64 = 0.95;
/// Two sets of heights of the same ground differ on average by less than this, or than a quarter of
/// their relief.
const MAX_MEAN_DIFFERENCE_M: f64 = 10.0;

struct OpenCandidate {
    candidate: Candidate,
    header: RasterHeader,
    /// Read only when it is needed.
    is_8_bit: OnceLock<bool>,
    /// The minimum and maximum X and Y, if it has a position.
    bounds: Option<[DVec2; 2]>,
}

impl OpenCandidate {
    /// Of two rasters of the same ground, the one for which this is greater is not the heights.
    fn get_derived_rank(&self) -> (bool, bool) {
        let read = || PixelLayout::read(&self.candidate.path).is_some_and(|own| own.bit_count <= 8);
        (self.candidate.has_derived_name, *self.is_8_bit.get_or_init(read))
    }

    /// The height in metres of each cell that holds one of `points`, which are in one row.
    fn read_heights_m(&self, points: &[DVec2], options: &ReadOptions) -> Result<Vec<f32>, String> {
        let RasterHeader { size, geotransform, .. } = self.header;
        let grid_from_input = affine(geotransform.unwrap_or_default()).inverse();
        let get_cell =
            |point: &DVec2| grid_from_input.transform_point2(*point).as_uvec2().min(size - 1);
        let mut row = vec![0.0; size.x as usize];
        let path = &self.candidate.path;
        (format::open(path, options))
            .and_then(|mut raster| raster.read(get_cell(&points[0]).y as usize, &mut row))
            .map_err(|cause| prefix_path(path, &cause))?;
        let [scale, offset] = self.header.metres_from_value().map(|number| number as f32);
        Ok(points.iter().map(|point| row[get_cell(point).x as usize] * scale + offset).collect())
    }
}

fn get_bounds(header: &RasterHeader) -> Option<[DVec2; 2]> {
    let input_from_grid = affine(header.geotransform?);
    let [a, b] = [DVec2::ZERO, header.size.as_dvec2()].map(|p| input_from_grid.transform_point2(p));
    Some([a.min(b), a.max(b)])
}

/// Two rasters that overlap by more than a margin.
struct Overlap {
    indices: [usize; 2],
    bounds: [DVec2; 2],
    is_contained: bool,
}

fn find_overlaps(files: &[OpenCandidate]) -> Vec<Overlap> {
    let placed = files.iter().enumerate().filter_map(|(index, file)| Some((index, file.bounds?)));
    let mut placed: Vec<_> = placed.collect();
    placed.sort_by(|(_, a), (_, b)| a[0].x.total_cmp(&b[0].x));
    let get_area = |[min, max]: [DVec2; 2]| (max - min).max(DVec2::ZERO).element_product();
    let mut overlaps = Vec::new();
    for (position, &(index, a)) in placed.iter().enumerate() {
        for &(other, b) in placed[position + 1..].iter().take_while(|(_, b)| b[0].x < a[1].x) {
            let bounds = [a[0].max(b[0]), a[1].min(b[1])];
            let fraction = get_area(bounds) / get_area(a).min(get_area(b));
            if fraction > MIN_OVERLAP_FRACTION {
                let is_contained = fraction > MIN_CONTAINED_FRACTION;
                overlaps.push(Overlap { indices: [index, other], bounds, is_contained });
            }
        }
    }
    overlaps
}

/// Whether two rasters hold about the same heights along the middle row of their overlap.
fn have_similar_heights(
    files: [&OpenCandidate; 2],
    [min, max]: [DVec2; 2],
    options: &ReadOptions,
) -> Result<bool, String> {
    const POINT_COUNT: u32 = 255;
    // Just off the middle, which may be the edge between two rows.
    let get_point =
        |i| min + (max - min) * DVec2::new((f64::from(i) + 0.5) / f64::from(POINT_COUNT), 0.499);
    let points: Vec<DVec2> = (0..POINT_COUNT).map(get_point).collect();
    let [a, b] = files.map(|file| file.read_heights_m(&points, options));
    let (a, b) = (a?, b?);
    let [relief_a, relief_b] =
        [&a, &b].map(|row| Tally::of(row).range.map_or(0.0, |r| r[1] - r[0]));
    let differences =
        a.iter().zip(&b).map(|(a, b)| f64::from(a - b).abs()).filter(|d| d.is_finite());
    let max_mean = MAX_MEAN_DIFFERENCE_M.max(relief_a.min(relief_b) / 4.0);
    Ok(differences.clone().sum::<f64>() <= max_mean * differences.count() as f64)
}

fn explain_conflict([a, b]: [&OpenCandidate; 2], difference: &str) -> String {
    format!(
        "{} and {} cover the same ground, but {difference}; name only the files that hold the \
         heights",
        a.candidate.path.display(),
        b.candidate.path.display()
    )
}

/// Opens the candidates. Those that fail, and that their name or pixels show not to be heights, are
/// added to `excluded`.
fn open_candidates(
    candidates: Vec<Candidate>,
    options: &ReadOptions,
    excluded: &mut Vec<PathBuf>,
) -> Result<Vec<OpenCandidate>, String> {
    let open = |own: &Candidate| format::open(&own.path, options).map(|raster| raster.header);
    let headers: Vec<_> = candidates.par_iter().map(open).collect();
    let has_heights = candidates
        .iter()
        .zip(&headers)
        .any(|(own, header)| header.is_ok() && !own.has_derived_name);
    // With an encoding, every tile is an 8-bit colour image.
    let is_encoded = options.encoding.is_some();
    let is_derived = |candidate: &Candidate| {
        let is_colour = |layout: PixelLayout| layout.band_count >= 3 && layout.bit_count <= 16;
        candidate.has_derived_name
            || (!is_encoded && PixelLayout::read(&candidate.path).is_some_and(is_colour))
    };
    let mut files = Vec::new();
    for (candidate, header) in candidates.into_iter().zip(headers) {
        match header {
            Ok(header) => {
                let is_8_bit = if is_encoded { false.into() } else { OnceLock::new() };
                files.push(OpenCandidate {
                    candidate,
                    is_8_bit,
                    bounds: get_bounds(&header),
                    header,
                });
            }
            Err(_) if has_heights && !candidate.is_explicit && is_derived(&candidate) => {
                excluded.push(candidate.path);
            }
            Err(cause) => return Err(prefix_path(&candidate.path, &cause)),
        }
    }
    Ok(files)
}

/// Splits `candidates` into the tiles of heights and the paths of the others.
pub fn exclude_derived(
    candidates: Vec<Candidate>,
    options: &ReadOptions,
) -> Result<(Vec<TileFile>, Vec<PathBuf>), String> {
    let mut excluded = Vec::new();
    let files = open_candidates(candidates, options, &mut excluded)?;
    let is_mask =
        |file: &OpenCandidate| file.candidate.has_derived_name && file.get_derived_rank().1;
    let has_heights = files.iter().any(|file| !is_mask(file));
    let has_position = files.iter().any(|file| !is_mask(file) && file.bounds.is_some());
    // An image with no position among tiles that have one is a preview, or a render of them.
    let is_stray = |file: &OpenCandidate| {
        (has_heights && is_mask(file)) || (has_position && file.bounds.is_none())
    };
    let mut is_excluded =
        Vec::from_iter(files.iter().map(|f| !f.candidate.is_explicit && is_stray(f)));

    let overlaps = find_overlaps(&files);
    for Overlap { indices, .. } in &overlaps {
        let pair = indices.map(|index| &files[index]);
        let [a, b] = pair.map(OpenCandidate::get_derived_rank);
        let derived = indices[usize::from(b > a)];
        if a != b && files[derived].candidate.is_explicit {
            return Err(explain_conflict(pair, "only one is 8-bit, as a hillshade or a mask is"));
        }
        is_excluded[derived] |= a != b;
    }
    let is_unresolved = |index: usize| !is_excluded[index] && !files[index].candidate.is_explicit;
    let check_heights = |overlap: &Overlap| {
        let pair = overlap.indices.map(|index| &files[index]);
        match have_similar_heights(pair, overlap.bounds, options) {
            Ok(true) => None,
            Ok(false) => Some(explain_conflict(pair, "their values disagree")),
            Err(cause) => Some(cause),
        }
    };
    let nested =
        overlaps.par_iter().filter(|o| o.is_contained && o.indices.into_iter().all(is_unresolved));
    if let Some(cause) = nested.find_map_first(check_heights) {
        return Err(cause);
    }

    let mut tiles = Vec::new();
    for (file, is_excluded) in files.into_iter().zip(is_excluded) {
        match is_excluded {
            true => excluded.push(file.candidate.path),
            false => tiles.push((file.candidate.path, file.header)),
        }
    }
    Ok((tiles, excluded))
}
