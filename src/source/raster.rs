//! An open raster of any format: its header, and a reader of its rows.

use std::ops::Range;

use super::Encoding;
use super::header::RasterHeader;
use super::holes::{self, Coverage, Criteria, FillDetector, Survey, SurveyInput};

/// Thousands of tiles could each have a note of their own.
const MAX_NOTES: usize = 32;

/// Adds those of `more` that are new.
pub fn add_notes(notes: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    for note in more {
        if notes.len() < MAX_NOTES && !notes.contains(&note) {
            notes.push(note);
        }
    }
}

/// The stored values of a grid. An error is the cause and its remedy, without the file's name.
pub trait Rows<T = f32>: Send {
    /// Fills `out` with whole rows from row `first`, which the grid has.
    fn read(&mut self, first: usize, out: &mut [T]) -> Result<(), String>;

    /// The rows that are best read together.
    fn block_rows(&self) -> u32 {
        1
    }

    /// Says that later reads need only fill these columns.
    fn focus(&mut self, _columns: Range<u32>) {}

    /// What the reads since the last call had to assume.
    fn take_notes(&mut self) -> Vec<String> {
        Vec::new()
    }
}

pub struct Raster {
    pub header: RasterHeader,
    pub rows: Box<dyn Rows>,
    /// The caller's nodata value.
    pub extra_nodata: Option<f64>,
    /// The encoding that the values were decoded with, if they must be possible heights.
    pub checked_encoding: Option<Encoding>,
    /// `None` keeps undeclared fill.
    pub fill_detector: Option<FillDetector>,
}

impl Raster {
    pub fn new(header: RasterHeader, rows: impl Rows + 'static) -> Self {
        let (rows, fill_detector) = (Box::new(rows), Some(FillDetector::default()));
        Self { header, rows, extra_nodata: None, checked_encoding: None, fill_detector }
    }

    fn get_criteria(&self) -> Criteria {
        Criteria::new(&self.header, self.extra_nodata, self.checked_encoding)
    }

    /// Fills `out` with whole rows from row `first`, with NaN for nodata.
    pub fn read(&mut self, first: usize, out: &mut [f32]) -> Result<(), String> {
        if out.is_empty() {
            return Ok(());
        }
        self.rows.read(first, out)?;
        add_notes(&mut self.header.notes, self.rows.take_notes());
        let (criteria, width) = (self.get_criteria(), self.header.size.x as usize);
        let suspects = holes::clear_declared(out, width, &criteria);
        if let Some(detector) = self.fill_detector.as_mut().filter(|_| !suspects.is_empty()) {
            let input = SurveyInput::new(self.rows.as_mut(), self.header.size, &criteria);
            let surveys = detector.select_surveys(&suspects, input.with_decoded(first, out))?;
            add_notes(&mut self.header.notes, holes::clear_fill(out, width, &suspects, &surveys));
        }
        Ok(())
    }

    /// Reads every row to decide which values are fill.
    pub fn survey_fill(&mut self) -> Result<Survey, String> {
        let criteria = self.get_criteria();
        let mut input = SurveyInput::new(self.rows.as_mut(), self.header.size, &criteria);
        Survey::new(&mut input, Coverage::Complete)
    }
}
