//! A rectangle of one file, and how its values are pasted into a mosaic.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use glam::UVec2;
use multiversion::multiversion;
use rayon::prelude::*;

use super::{TileFile, prefix_path};
use crate::source::holes::{FillDetector, Survey};
use crate::source::raster::Raster;
use crate::source::{ReadOptions, format};

/// The steps from a tile's values to the mosaic's, in order.
#[derive(Clone, Copy)]
pub struct PasteRule {
    /// The scale and offset.
    pub conversion: [f64; 2],
    /// The range of the integer type that values are rounded and clamped to.
    pub integer_range: Option<[f64; 2]>,
    /// The converted value that is nodata.
    pub nodata: f32,
    /// The size of the tile's vertical unit in the mosaic's.
    pub unit_ratio: f64,
    /// Whether the tile's nodata replaces the values of earlier tiles.
    pub is_opaque: bool,
    /// The result where neither the tile nor an earlier one has a value.
    pub fallback: f32,
}

impl PasteRule {
    pub const IDENTITY: Self = Self {
        conversion: [1.0, 0.0],
        integer_range: None,
        nodata: f32::NAN,
        unit_ratio: 1.0,
        is_opaque: false,
        fallback: f32::NAN,
    };
}

#[multiversion(targets("x86_64+avx2"))]
fn paste_row(row: &[f32], out: &mut [f32], rule: PasteRule) {
    let [scale, offset] = rule.conversion;
    for (&value, out) in row.iter().zip(out) {
        let mut stored = f64::from(value) * scale + offset;
        if let Some([min, max]) = rule.integer_range {
            stored = stored.round().max(min).min(max);
        }
        let converted = (stored * rule.unit_ratio) as f32;
        let converted = if stored as f32 == rule.nodata { f32::NAN } else { converted };
        let beneath = if rule.is_opaque | out.is_nan() { rule.fallback } else { *out };
        *out = if value.is_finite() { converted } else { beneath };
    }
}

pub struct Tile {
    pub path: PathBuf,
    options: ReadOptions,
    pub file_size: UVec2,
    /// The rectangle's first column and row in the file, and in the mosaic.
    pub source: UVec2,
    pub destination: UVec2,
    pub size: UVec2,
    /// The file's nodata value, or the one that replaces it.
    pub nodata: Option<f64>,
    pub rule: PasteRule,
    /// Outlives `raster`, so that a tile is not surveyed again when it is reopened.
    pub fill_detector: FillDetector,
    /// The complete survey, once a tile without terrain has needed it.
    survey: Option<Arc<Survey>>,
    raster: Option<Raster>,
}

impl Tile {
    /// The whole of a file, with its values unchanged.
    pub fn new((path, header): &TileFile, options: &ReadOptions, destination: UVec2) -> Self {
        Self {
            path: path.clone(),
            options: *options,
            file_size: header.size,
            source: UVec2::ZERO,
            destination,
            size: header.size,
            nodata: header.nodata,
            rule: PasteRule::IDENTITY,
            fill_detector: FillDetector::default(),
            survey: None,
            raster: None,
        }
    }

    /// Those of the mosaic's `rows` that the tile covers.
    fn clip_rows(&self, rows: &Range<usize>) -> Range<usize> {
        let top = self.destination.y as usize;
        rows.start.max(top)..rows.end.min(top + self.size.y as usize)
    }

    pub fn intersects(&self, columns: &Range<u32>, rows: &Range<usize>) -> bool {
        let left = self.destination.x;
        left < columns.end && left + self.size.x > columns.start && !self.clip_rows(rows).is_empty()
    }

    fn open_file(&self) -> Result<Raster, String> {
        let mut raster = format::open(&self.path, &self.options)?;
        if raster.header.size != self.file_size {
            return Err("it changed while it was being read; try again".into());
        }
        raster.header.nodata = self.nodata;
        Ok(raster)
    }

    pub fn close(&mut self) {
        self.raster = None;
    }

    pub fn take_notes(&mut self) -> Vec<String> {
        self.raster.iter_mut().flat_map(|raster| raster.header.notes.drain(..)).collect()
    }

    pub fn get_survey(&mut self) -> Result<Arc<Survey>, String> {
        if let Some(survey) = &self.survey {
            return Ok(survey.clone());
        }
        let survey = self.open_file().and_then(|mut raster| raster.survey_fill());
        let survey = survey.map_err(|cause| prefix_path(&self.path, &cause))?;
        Ok(self.survey.insert(Arc::new(survey)).clone())
    }

    /// Whole rows of the file, for those of the mosaic's `rows` that the tile covers.
    pub fn read(&mut self, rows: &Range<usize>) -> Result<Vec<f32>, String> {
        let rows = self.clip_rows(rows);
        let mut values = vec![0.0; rows.len() * self.file_size.x as usize];
        if !rows.is_empty() {
            let first = rows.start - self.destination.y as usize + self.source.y as usize;
            self.read_file(first, &mut values).map_err(|cause| prefix_path(&self.path, &cause))?;
        }
        Ok(values)
    }

    fn read_file(&mut self, first: usize, out: &mut [f32]) -> Result<(), String> {
        let mut raster = self.raster.take().map_or_else(|| self.open_file(), Ok)?;
        raster.fill_detector.iter_mut().for_each(|own| own.clone_from(&self.fill_detector));
        raster.read(first, out)?;
        self.fill_detector = raster.fill_detector.clone().unwrap_or_default();
        self.raster = Some(raster);
        Ok(())
    }

    /// Pastes `values`, as [`Self::read`] returned them, over `out`, which holds the mosaic's `rows`.
    pub fn paste(&self, values: &[f32], rows: &Range<usize>, out: &mut [f32], out_width: usize) {
        let [source, destination, width, file_width] =
            [self.source, self.destination, self.size, self.file_size].map(|pair| pair.x as usize);
        let start = (self.clip_rows(rows).start - rows.start) * out_width;
        let out_rows = out.get_mut(start..).unwrap_or_default().par_chunks_mut(out_width);
        let rule = self.rule;
        (values.par_chunks(file_width).zip(out_rows).with_min_len(64)).for_each(|(row, out)| {
            paste_row(&row[source..][..width], &mut out[destination..], rule);
        });
    }
}
