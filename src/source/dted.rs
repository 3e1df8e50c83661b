//! DTED (MIL-PRF-89020): a record for each column, from the south, of heights as sign and magnitude.

use rayon::prelude::*;

use super::crs::{Crs, Datum};
use super::handle::{Handle, TRUNCATED, damaged};
use super::header::RasterHeader;
use super::raster::{Raster, Rows};
use super::stretches;

const LABEL_BYTES: usize = 80;
/// The user header label, the data set identification and the accuracy description.
const HEADER_BYTES: usize = LABEL_BYTES + 648 + 2700;
/// A record's sentinel and counts, which come before its heights.
const LEAD_BYTES: u64 = 8;
const CHECKSUM_BYTES: u64 = 4;
const SENTINEL: u8 = 0xaa;
const VOID: i16 = -32767;
/// How many columns a thread turns into rows at a time.
const STRETCH: usize = 64;

/// Where the user header label is. Files from tape have other labels first.
pub fn label_offset(head: &[u8]) -> Option<usize> {
    let mut labels = head.chunks(LABEL_BYTES).take(3);
    let is_tape = |label: &[u8]| label.starts_with(b"VOL") || label.starts_with(b"HDR");
    let offset = labels.position(|label| !is_tape(label))? * LABEL_BYTES;
    head[offset..].starts_with(b"UHL1").then_some(offset)
}

struct Columns {
    file: Handle,
    start: u64,
    size: [usize; 2],
}

pub fn open(file: &Handle) -> Result<Raster, String> {
    let head = file.up_to(0, 2 * LABEL_BYTES + HEADER_BYTES)?;
    let start = label_offset(&head).ok_or("it is not a DTED file; convert it to GeoTIFF")?;
    let record = head.get(start..start + HEADER_BYTES).ok_or(TRUNCATED)?;
    let field = |at: usize, digits: usize| {
        let number =
            str::from_utf8(&record[at..at + digits]).ok().and_then(|t| t.trim().parse().ok());
        number.map(|number: u16| f64::from(number)).ok_or(damaged("its header is not numbers"))
    };
    let angle = |at: usize| {
        let degrees = field(at, 3)? + field(at + 3, 2)? / 60.0 + field(at + 5, 2)? / 3600.0;
        match record[at + 7] {
            b'E' | b'N' => Ok(degrees),
            b'W' | b'S' => Ok(-degrees),
            _ => Err(damaged("its corner has no hemisphere")),
        }
    };
    let [width, height] = [field(47, 4)?, field(51, 4)?];
    let [across, down] = [field(20, 4)?, field(24, 4)?].map(|tenths| tenths / 36_000.0);
    let mut header = RasterHeader::of_size(width as u64, height as u64)?;
    header.place([angle(4)?, angle(12)? + (height - 1.0) * down], [across, down]);
    let is_old = record[LABEL_BYTES + 144..].starts_with(b"WGS72");
    header.crs = Some(Crs::geographic(if is_old { Datum::Wgs72 } else { Datum::Wgs84 }));
    (header.unit_m, header.nodata) = (Some(Ok(1.0)), Some(VOID.into()));

    let (start, size) = ((start + HEADER_BYTES) as u64, [width as usize, height as usize]);
    let columns = Columns { file: file.clone(), start, size };
    if columns.record(size[0]) > file.length() {
        return Err(TRUNCATED.into());
    }
    for column in [0, size[0] - 1] {
        if file.up_to(columns.record(column), 1)? != [SENTINEL] {
            return Err(damaged("its columns are not where its header puts them"));
        }
    }
    Ok(Raster::new(header, columns))
}

impl Columns {
    fn record(&self, column: usize) -> u64 {
        self.start + column as u64 * (LEAD_BYTES + 2 * self.size[1] as u64 + CHECKSUM_BYTES)
    }
}

fn height(bytes: [u8; 2]) -> f32 {
    let stored = i16::from_be_bytes(bytes);
    let height = if stored < 0 { -(stored & i16::MAX) } else { stored };
    // Some writers use two's complement, which shows as depths that the Earth does not have.
    f32::from(if height < -16_000 && height != VOID { stored } else { height })
}

impl Rows for Columns {
    fn read(&mut self, first: usize, out: &mut [f32]) -> Result<(), String> {
        let count = out.len() / self.size[0];
        let below = LEAD_BYTES + 2 * (self.size[1] - first - count) as u64;
        let stretches = stretches(out, self.size[0], STRETCH).into_par_iter().enumerate();
        stretches.try_for_each(|(stretch, rows)| {
            let mut heights = vec![[0; 2]; count * rows[0].len()];
            for (column, heights) in (stretch * STRETCH..).zip(heights.chunks_mut(count)) {
                self.file.fill(self.record(column) + below, heights.as_flattened_mut())?;
            }
            for (from_south, row) in rows.into_iter().rev().enumerate() {
                let along = heights[from_south..].iter().step_by(count);
                row.iter_mut().zip(along).for_each(|(out, bytes)| *out = height(*bytes));
            }
            Ok(())
        })
    }
}
