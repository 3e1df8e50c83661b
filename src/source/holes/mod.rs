//! Which values are nodata, whatever the format: declared values, and undeclared fill.
//!
//! Each row is tested as it is read. Only a row whose minimum or maximum could be fill needs a
//! [`Survey`], which reads rows that depend on the raster alone. The result for a row is therefore
//! the same whichever other rows are read, and in any order.

mod criteria;
mod histogram;
mod survey;

use std::sync::Arc;

use multiversion::multiversion;
use rayon::prelude::*;

pub use self::criteria::{Criteria, KNOWN_FILLS};
pub use self::survey::{Coverage, Survey, SurveyInput};

/// Writers print `f32::MAX` with too few digits or too many, so all larger magnitudes are nodata.
const MAX_VALID_MAGNITUDE: f32 = 3.399_99e38;
const LANE_COUNT: usize = 32;

/// A row that may contain fill.
pub struct SuspectRow {
    /// Counted from the first row of the read.
    index: usize,
    /// The minimum and maximum of its valid values.
    range: [f32; 2],
}

/// Replaces declared nodata in `values` with NaN, and returns the rows that may contain fill.
pub fn clear_declared(values: &mut [f32], width: usize, criteria: &Criteria) -> Vec<SuspectRow> {
    let clear_row = |(index, row): (usize, &mut [f32])| {
        let range = clear_and_measure(row, criteria.nodata);
        let is_suspect = range.iter().any(|&extreme| criteria.needs_survey(extreme, row));
        is_suspect.then_some(SuspectRow { index, range })
    };
    let rows = values.par_chunks_mut(width).with_min_len((1 << 14) / width);
    rows.enumerate().filter_map(clear_row).collect()
}

/// Replaces `nodata` values with NaN. Returns the minimum and maximum of the others, which are
/// infinite if there are none.
#[multiversion(targets("x86_64+avx2"))]
fn clear_and_measure(row: &mut [f32], nodata: [f32; 2]) -> [f32; 2] {
    // Independent lanes let the compiler vectorise the minimum and the maximum.
    let (mut min, mut max) = ([f32::INFINITY; LANE_COUNT], [f32::NEG_INFINITY; LANE_COUNT]);
    let mut update = |lane: usize, value: &mut f32| {
        let is_declared = (*value == nodata[0]) | (*value == nodata[1]);
        *value = if is_declared | (value.abs() >= MAX_VALID_MAGNITUDE) { f32::NAN } else { *value };
        min[lane] = if *value < min[lane] { *value } else { min[lane] };
        max[lane] = if *value > max[lane] { *value } else { max[lane] };
    };
    let (blocks, remainder) = row.as_chunks_mut::<LANE_COUNT>();
    for block in blocks {
        block.iter_mut().enumerate().for_each(|(lane, value)| update(lane, value));
    }
    remainder.iter_mut().enumerate().for_each(|(lane, value)| update(lane, value));
    [min.into_iter().fold(min[0], f32::min), max.into_iter().fold(max[0], f32::max)]
}

/// The surveys of one raster, each made at most once.
#[derive(Clone, Default)]
pub struct FillDetector {
    sampled: Option<Arc<Survey>>,
    complete: Option<Arc<Survey>>,
}

impl FillDetector {
    /// A detector that decides by `survey`, which is of another raster.
    pub fn with_survey(survey: Arc<Survey>) -> Self {
        Self { sampled: Some(survey.clone()), complete: Some(survey) }
    }

    /// Whether the raster was found to hold only a value that is either fill or a clipped plateau.
    pub fn is_undecided(&self) -> bool {
        [&self.sampled, &self.complete].into_iter().flatten().any(|survey| survey.is_undecided())
    }

    /// The survey that decides each of `suspects`.
    pub fn select_surveys(
        &mut self,
        suspects: &[SuspectRow],
        mut input: SurveyInput,
    ) -> Result<Vec<Arc<Survey>>, String> {
        let mut get_survey = |cached: &mut Option<Arc<Survey>>, coverage| match cached {
            Some(survey) => Ok::<_, String>(survey.clone()),
            None => Ok(cached.insert(Arc::new(Survey::new(&mut input, coverage)?)).clone()),
        };
        let select = |suspect: &SuspectRow| {
            let sampled = get_survey(&mut self.sampled, Coverage::Sampled)?;
            if suspect.range.iter().all(|&extreme| sampled.is_conclusive(extreme)) {
                return Ok(sampled);
            }
            get_survey(&mut self.complete, Coverage::Complete)
        };
        suspects.iter().map(select).collect()
    }
}

/// Replaces the fill in each of `suspects` with NaN, as its entry in `surveys` decides. Returns a
/// note for each kind of value that was replaced.
pub fn clear_fill(
    values: &mut [f32],
    width: usize,
    suspects: &[SuspectRow],
    surveys: &[Arc<Survey>],
) -> Vec<String> {
    let clear_row = |(index, row): (usize, &mut [f32])| {
        let position = suspects.binary_search_by_key(&index, |suspect| suspect.index).ok()?;
        Some(surveys[position].clear_row(row, suspects[position].range))
    };
    let rows = values.par_chunks_mut(width).with_min_len((1 << 14) / width).enumerate();
    let mut cleared: Vec<f32> = rows.filter_map(clear_row).flatten_iter().collect();
    cleared.sort_by(f32::total_cmp);
    cleared.dedup();
    let (fills, outliers): (Vec<_>, Vec<_>) =
        cleared.into_iter().partition(|value| KNOWN_FILLS.contains(value));
    let subjects = (fills.into_iter().map(|fill| format!("samples of {fill}")))
        .chain(outliers.first().map(|_| "physically impossible outliers".into()));
    subjects
        .map(|subject| format!("{subject} are undeclared nodata; --nodata nan keeps them"))
        .collect()
}
