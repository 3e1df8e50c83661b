//! Decides from a raster's histogram which suspect values are far from its terrain.

use std::ops::{Range, RangeInclusive};

use glam::UVec2;

use super::clear_and_measure;
use super::criteria::{Criteria, HEIGHTMAP_VALUES, KNOWN_FILLS, MAX_LENGTH, POSSIBLE_HEIGHTS_M};
use super::histogram::{Bin, Histogram};
use crate::source::raster::Rows;

/// A raster of up to this many samples is always surveyed completely.
const MAX_UNSAMPLED_COUNT: usize = 1 << 20;
/// A sampled survey reads one strip in this many, or fewer if that exceeds `MAX_SAMPLED_COUNT`.
const MIN_STRIP_STEP: usize = 16;
const MAX_SAMPLED_COUNT: usize = 1 << 24;
const MAX_STRIP_SAMPLES: usize = 1 << 26;
/// An impossible value is an outlier if it is this many times the terrain's range away from it.
const OUTLIER_RANGE_FACTOR: f32 = 4.0;
/// A known fill is compared with the spread of this many of the bins that are nearest to it.
const NEAREST_BIN_COUNT: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    /// Evenly spaced strips of rows.
    Sampled,
    Complete,
}

/// The raster to survey.
pub struct SurveyInput<'a> {
    rows: &'a mut dyn Rows,
    size: [usize; 2],
    criteria: &'a Criteria,
    decoded: &'a [f32],
    first_decoded_row: usize,
}

impl<'a> SurveyInput<'a> {
    pub fn new(rows: &'a mut dyn Rows, size: UVec2, criteria: &'a Criteria) -> Self {
        let size = size.to_array().map(|side| side as usize);
        Self { rows, size, criteria, decoded: &[], first_decoded_row: 0 }
    }

    /// Adds whole rows that need no second decoding, with their declared nodata cleared.
    pub fn with_decoded(self, first_decoded_row: usize, decoded: &'a [f32]) -> Self {
        Self { decoded, first_decoded_row, ..self }
    }

    /// The strips to read, which are aligned to the reader's blocks.
    fn get_strips(&self, coverage: Coverage) -> Vec<Range<usize>> {
        let [width, height] = self.size;
        let (min_samples, step) = match coverage {
            Coverage::Sampled if width * height > MAX_UNSAMPLED_COUNT => {
                (1_usize << 15, MIN_STRIP_STEP.max(width * height / MAX_SAMPLED_COUNT))
            }
            _ => (1 << 22, 1),
        };
        let block_rows = (self.rows.block_rows() as usize).clamp(1, MAX_STRIP_SAMPLES / width);
        let row_count = min_samples.div_ceil(width).next_multiple_of(block_rows);
        let skipped_count = step.min(height.div_ceil(row_count)) / 2;
        let first_rows = (0..height).step_by(row_count).skip(skipped_count).step_by(step);
        first_rows.map(|first| first..height.min(first + row_count)).collect()
    }

    fn read_histogram(&mut self, strip: &Range<usize>) -> Result<Histogram, String> {
        let sample_count = strip.len() * self.size[0];
        if let Some(offset) = strip.start.checked_sub(self.first_decoded_row)
            && let Some(rest) = self.decoded.get(offset * self.size[0]..)
            && let Some(values) = rest.get(..sample_count)
        {
            return Ok(Histogram::new(values));
        }
        let mut values = vec![0.0; sample_count];
        self.rows.read(strip.start, &mut values)?;
        clear_and_measure(&mut values, self.criteria.nodata);
        Ok(Histogram::new(&values))
    }
}

pub struct Survey {
    is_complete: bool,
    has_terrain: bool,
    /// Values outside this range are outliers.
    valid: RangeInclusive<f32>,
    /// The known fills that are far from the terrain, whether or not they occur.
    far_fills: Vec<f32>,
    /// The known fills that share a strip with other values, so that their edge was surveyed.
    bordered_fills: Vec<f32>,
    has_heightmap_fill: bool,
}

impl Survey {
    pub fn new(input: &mut SurveyInput, coverage: Coverage) -> Result<Self, String> {
        let strips = input.get_strips(coverage);
        let (mut histogram, mut bordered_fills) = (Histogram::default(), Vec::new());
        for strip in &strips {
            let part = input.read_histogram(strip)?;
            bordered_fills.extend(part.get_fills().filter(|_| part.has_bins()));
            histogram = histogram.merge(part);
        }
        let (criteria, bins) = (input.criteria, histogram.get_bins());
        check_encoding(&bins, criteria)?;

        let terrain = &bins[find_terrain(&bins, criteria)];
        let is_flat = terrain.iter().all(|bin| bin.max == terrain[0].min);
        // A flat or two-level heightmap has no relief for its levels to be far from.
        let is_level = |fill| criteria.is_unitless && is_flat && HEIGHTMAP_VALUES.contains(&fill);
        let far_fills = KNOWN_FILLS.into_iter().filter(|&v| !is_level(v) && is_far(v, terrain));
        let [min, max] = get_reach(terrain).unwrap_or([-MAX_LENGTH, MAX_LENGTH]);
        Ok(Self {
            is_complete: strips.iter().map(Range::len).sum::<usize>() == input.size[1],
            has_terrain: !terrain.is_empty(),
            valid: min.min(*criteria.possible.start())..=max.max(*criteria.possible.end()),
            far_fills: far_fills.collect(),
            bordered_fills,
            has_heightmap_fill: histogram.get_fills().any(|fill| HEIGHTMAP_VALUES.contains(&fill)),
        })
    }

    pub fn has_terrain(&self) -> bool {
        self.has_terrain
    }

    pub(super) fn is_undecided(&self) -> bool {
        self.is_complete && !self.has_terrain && self.has_heightmap_fill
    }

    fn is_fill(&self, value: f32) -> bool {
        !self.valid.contains(&value) || self.far_fills.contains(&value)
    }

    /// Whether `value` needs no complete survey: it is no peak or trench between the sampled strips.
    pub(super) fn is_conclusive(&self, value: f32) -> bool {
        let is_never_a_height = value.abs() >= MAX_LENGTH
            || (KNOWN_FILLS.contains(&value) && value < *POSSIBLE_HEIGHTS_M.start());
        let is_evident =
            !self.is_fill(value) || is_never_a_height || self.bordered_fills.contains(&value);
        self.is_complete || (self.has_terrain && is_evident)
    }

    /// Replaces the fill in `row`, whose valid values span `range`, with NaN. Returns the extremes
    /// that were replaced.
    pub(super) fn clear_row(&self, row: &mut [f32], mut range: [f32; 2]) -> Vec<f32> {
        let mut cleared = Vec::new();
        // Fill lies outside the terrain's range, so each value in turn becomes an extreme.
        while range[0] <= range[1] && range.iter().any(|&extreme| self.is_fill(extreme)) {
            let fills = range.map(|extreme| if self.is_fill(extreme) { extreme } else { f32::NAN });
            cleared.extend(fills.into_iter().filter(|fill| !fill.is_nan()));
            if fills.iter().any(|fill| fill.is_finite() && !KNOWN_FILLS.contains(fill)) {
                let is_outlier = |v: &&mut f32| !self.valid.contains(v) && !KNOWN_FILLS.contains(v);
                row.iter_mut().filter(is_outlier).for_each(|value| *value = f32::NAN);
            }
            range = clear_and_measure(row, fills);
        }
        cleared
    }
}

/// Returns an error if at least 90% of the heights that the encoding gives are impossible.
fn check_encoding(bins: &[Bin], criteria: &Criteria) -> Result<(), String> {
    let impossible = bins.iter().filter(|bin| !POSSIBLE_HEIGHTS_M.contains(&bin.min));
    let total_count: u64 = bins.iter().map(|bin| bin.count).sum();
    let impossible_count: u64 = impossible.clone().map(|bin| bin.count).sum();
    match (criteria.encoding, impossible.max_by_key(|bin| bin.count)) {
        (Some(encoding), Some(mode)) if 10 * impossible_count >= 9 * total_count => {
            Err(encoding.explain_impossible(mode.min, &POSSIBLE_HEIGHTS_M))
        }
        _ => Ok(()),
    }
}

/// The indices of the bins that hold terrain: possible heights, surfaces of impossible values (which
/// are in another unit, or radii), and all that is within reach of those.
fn find_terrain(bins: &[Bin], criteria: &Criteria) -> Range<usize> {
    let total_count: u64 = bins.iter().map(|bin| bin.count).sum();
    // A surface varies within a bin or fills 3 bins within a factor of 4, with at least 1% of the samples.
    let is_surface = |bin: &Bin| {
        let (a, b) = (bin.min / 4.0, bin.max);
        let start = bins.partition_point(|other| other.max < a.min(bin.min));
        let window = &bins[start..bins.partition_point(|other| other.min <= a.max(b))];
        let value_count: usize =
            window.iter().map(|bin| if bin.min < bin.max { 3 } else { 1 }).sum();
        value_count >= 3 && 100 * window.iter().map(|bin| bin.count).sum::<u64>() >= total_count
    };
    let is_terrain = |bin: &Bin| criteria.possible.contains(&bin.min) || is_surface(bin);
    let mut indices = match (bins.iter().position(is_terrain), bins.iter().rposition(is_terrain)) {
        (Some(first), Some(last)) => first..last + 1,
        _ => 0..0,
    };
    while let Some([min, max]) = get_reach(&bins[indices.clone()]) {
        let start = bins.partition_point(|bin| bin.max < min);
        let extended = start..bins.partition_point(|bin| bin.min <= max);
        if std::mem::replace(&mut indices, extended) == indices {
            break;
        }
    }
    indices
}

/// The minimum and maximum values that are not outliers beside `terrain`, unless it is empty.
fn get_reach(terrain: &[Bin]) -> Option<[f32; 2]> {
    let (min, max) = (terrain.first()?.min, terrain.last()?.max);
    let margin = OUTLIER_RANGE_FACTOR * (max - min);
    Some([min - margin.max(min.abs()), max + margin.max(max.abs())])
}

/// Whether the gap between `fill` and `terrain` exceeds both 1/8 of `fill` and the spread of the
/// nearest bins, as in Dixon's test. A peak or trench has values all along its slope, and fails it.
fn is_far(fill: f32, terrain: &[Bin]) -> bool {
    let (Some(first), Some(last)) = (terrain.first(), terrain.last()) else { return true };
    let count = NEAREST_BIN_COUNT.min(terrain.len());
    let (gap, spread) = if fill < first.min {
        (first.min - fill, terrain[count - 1].max - first.min)
    } else {
        (fill - last.max, last.max - terrain[terrain.len() - count].min)
    };
    gap > spread.max(fill.abs() / 8.0)
}
