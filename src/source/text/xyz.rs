//! Gridded XYZ: a point on each line, in any order, with or without the points of holes.
//!
//! One pass finds the grid and which rows each chunk touches. A run of rows is then read from those
//! chunks alone.

use std::ops::{Range, RangeInclusive};

use glam::DVec2;
use rayon::prelude::*;

use super::lattice::{Lattice, Positions};
use super::records::parse_records;
use super::table::{Naming, Table, find_dialect};
use super::{Body, CHUNK_BYTES, HEAD_BYTES, is_line_end, start};
use crate::source::crs::units::DEPTH_NOTE;
use crate::source::degrees;
use crate::source::handle::Handle;
use crate::source::header::RasterHeader;
use crate::source::holes::KNOWN_FILLS;
use crate::source::raster::{Raster, Rows};

/// How many chunks are parsed at a time.
const BATCH_CHUNKS: usize = 32;
/// Points that fill a smaller share of their lattice are scattered, and only rounded to it.
const MAX_CELLS_PER_POINT: u64 = 100;
const SCATTERED: &str = "its points are not on an evenly spaced grid; make one of them, for \
    example with gdal_grid, or save a gridded file with more digits";

const UNNAMED_COLUMNS: &str = "it has more than three columns, and the first two are not the X \
    and Y of a grid; add a first line that names the columns, with x, y and z among them. \
    gdal_grid makes a grid of scattered points, and gdal_translate converts the grids of Surfer, \
    GRASS and ZMap";

/// The whole lines of a file's `head`, and the length of the byte order mark before them.
fn trim_head(head: &[u8]) -> Result<(&[u8], usize), String> {
    let skipped = start(head)?;
    let last_line_end = head.iter().rposition(|&byte| is_line_end(byte));
    let end = last_line_end.filter(|_| head.len() >= HEAD_BYTES).unwrap_or(head.len());
    Ok((&head[skipped..end], skipped))
}

pub fn has_points(head: &[u8]) -> bool {
    trim_head(head).is_ok_and(|(head, _)| find_dialect(head).is_some())
}

/// Whether the lines are points throughout, which those of a document with numbers in it are not.
pub fn is_table(head: &[u8]) -> bool {
    let Ok((head, _)) = trim_head(head) else { return false };
    Table::new(head).is_ok_and(|(table, _)| {
        let mut point_count = 0;
        let _ = parse_records(head[table.start..].into(), table.delimiter, |record| {
            table.parse_point(record).map(|point| point_count += usize::from(point.is_some()))
        });
        point_count >= 4
    })
}

/// Points, and the bytes of the file that hold them.
type ParsedPoints = (Vec<[f64; 3]>, Range<u64>);

struct Points {
    body: Body,
    table: Table,
}

impl Points {
    /// Parses `text`, which starts a record at `offset` in the file. Also returns the range of the
    /// file that was parsed, which ends before any record that is still within quotes at the end.
    fn parse(&self, offset: u64, text: Vec<u8>) -> Result<ParsedPoints, (u64, String)> {
        let mut points = Vec::new();
        let length = parse_records(text, self.table.delimiter, |record| {
            let point = self.table.parse_point(record);
            points.extend(point.map_err(|problem| (offset + record.get_offset() as u64, problem))?);
            Ok(())
        })?;
        Ok((points, offset..offset + length as u64))
    }

    fn read_range(&self, bytes: &Range<u64>) -> Result<ParsedPoints, String> {
        let text = self.body.file.up_to(bytes.start, (bytes.end - bytes.start) as usize)?;
        self.parse(bytes.start, text).map_err(|(offset, problem)| self.body.fault(offset, &problem))
    }

    /// Parses the whole file. Each chunk is parsed in parallel as if it started a record, and again
    /// if a quoted line break makes that wrong.
    fn survey(&self) -> Result<Survey, String> {
        let (mut survey, mut parsed_end) = (Survey::default(), self.body.start);
        let speculate = |&index: &usize| {
            let (offset, text) = self.body.chunk(index)?;
            let bytes = offset..offset + text.len() as u64;
            Ok::<_, String>((bytes, self.parse(offset, text).ok().map(Survey::new)))
        };
        let unclosed = |offset| self.body.fault(offset, "opens a quote that is not closed");
        for batch in Vec::from_iter(0..self.body.chunks()).chunks(BATCH_CHUNKS) {
            for result in batch.par_iter().map(speculate).collect::<Vec<_>>() {
                let (bytes, part) = result?;
                let part = match part.filter(|_| bytes.start == parsed_end) {
                    Some(part) => part,
                    None if bytes.start > parsed_end + CHUNK_BYTES => {
                        return Err(unclosed(parsed_end));
                    }
                    None => Survey::new(self.read_range(&(parsed_end..bytes.end))?),
                };
                parsed_end = part.segments[0].bytes.end;
                survey.add(part).ok_or(self.table.explain_no_grid())?;
            }
        }
        if parsed_end < self.body.file.length() { Err(unclosed(parsed_end)) } else { Ok(survey) }
    }
}

impl Table {
    fn explain_no_grid(&self) -> &'static str {
        if self.has_unnamed_extras() { UNNAMED_COLUMNS } else { SCATTERED }
    }
}

/// Whole records of the file.
struct Segment {
    bytes: Range<u64>,
    y_range: Option<[f64; 2]>,
}

/// What the first pass finds.
#[derive(Default)]
struct Survey {
    positions: [Positions; 2],
    point_count: u64,
    /// The count of positive Z values minus that of negative ones.
    sign_sum: i64,
    /// The Y of the first two points.
    first_ys: Vec<f64>,
    segments: Vec<Segment>,
}

impl Survey {
    fn new((points, bytes): ParsedPoints) -> Self {
        let positions = [0, 1].map(|axis| Positions::new(points.iter().map(|p| p[axis]).collect()));
        let values = points.iter().map(|point| point[2] as f32);
        let values = values.filter(|z| !z.is_nan() && !KNOWN_FILLS.contains(z));
        Self {
            segments: vec![Segment { bytes, y_range: positions[1].range() }],
            positions,
            point_count: points.len() as u64,
            sign_sum: values.map(|z| i64::from(z > 0.0) - i64::from(z < 0.0)).sum(),
            first_ys: points.iter().take(2).map(|point| point[1]).collect(),
        }
    }

    /// Returns `None` once there are too many positions for a grid.
    fn add(&mut self, other: Self) -> Option<()> {
        for (own, other) in self.positions.iter_mut().zip(other.positions) {
            *own = std::mem::take(own).join(other)?;
        }
        self.point_count += other.point_count;
        self.sign_sum += other.sign_sum;
        self.first_ys.extend(other.first_ys.into_iter().take(2 - self.first_ys.len()));
        self.segments.extend(other.segments);
        Some(())
    }

    /// The lattices of X and Y, if the points are on a grid.
    fn find_lattices(&self, table: &Table) -> Option<[Lattice; 2]> {
        let [x, y] = self.positions.each_ref().map(Lattice::new);
        let (x, y) = (x?, y?);
        let is_dense = x.count.saturating_mul(y.count) <= MAX_CELLS_PER_POINT * self.point_count;
        // A column of point numbers is evenly spaced too, but its values do not repeat.
        let has_repeats = 2 * self.point_count >= 3 * x.count.max(y.count);
        (is_dense && (has_repeats || !table.has_unnamed_extras())).then_some([x, y])
    }
}

/// Returns an error if the first column of a table that does not name its axes could be Y.
fn check_axis_order(naming: Naming, header: &RasterHeader) -> Result<(), String> {
    let Some([x, across, _, y, _, down]) = header.geotransform else { return Ok(()) };
    let size = header.size;
    let (corner, step) = (DVec2::new(x, y), DVec2::new(across, down));
    let opposite = corner + step * size.as_dvec2();
    let transposed_size = size.with_x(size.y).with_y(size.x);
    let is_latitude_first =
        y.abs() > 91.0 && degrees::are_evident([y, down, 0.0, x, 0.0, across], transposed_size);
    // A local grid in metres has its corner at the origin.
    let may_be_latitudes = corner.abs().max(opposite.abs()).max_element() <= 91.0
        && step.abs().max_element() < 1.0
        && corner.abs().min(opposite.abs()).cmpgt(step.abs()).any();
    let may_be_northing_first = x > 1e6 && (0.0..1e6).contains(&y);
    match naming {
        Naming::Absent | Naming::Unknown if is_latitude_first => {
            Err("its points look like latitude and then longitude; if they are, add a first line \
                that names the columns lat, lon and z, and if not, x, y and z"
                .into())
        }
        Naming::Unknown if may_be_latitudes || may_be_northing_first => {
            Err("its column names are not recognised, and its first column could be either axis; \
                name the columns lon, lat and z, or x, y and z, in the order that they have"
                .into())
        }
        _ => Ok(()),
    }
}

struct Grid {
    points: Points,
    columns: Lattice,
    rows: Lattice,
    /// The bytes of each segment that has points, and the rows that they are in.
    segments: Vec<(Range<u64>, RangeInclusive<usize>)>,
}

pub fn open(file: &Handle) -> Result<Raster, String> {
    let head = file.up_to(0, HEAD_BYTES)?;
    let (head, skipped) = trim_head(&head)?;
    let (table, mut header) = Table::new(head)?;
    let body = Body::new(file, skipped + table.start, is_line_end);
    // The first pass needs Z only for the sign of depths.
    let mut points = Points { body, table: if table.is_depth { table } else { table.without_z() } };
    let survey = points.survey()?;
    points.table = table;

    if survey.positions.iter().any(|axis| axis.range().is_none_or(|[low, high]| low == high)) {
        return Err("its points are all in one line, and so make no surface".into());
    }
    let [columns, upwards] = survey.find_lattices(&table).ok_or(table.explain_no_grid())?;
    // As in GDAL, rows that are listed from the south stay in that order.
    let is_south_up = survey.first_ys.iter().all(|&y| upwards.index(y) == 0);
    let rows = if is_south_up { upwards } else { upwards.reversed() };
    header.size = RasterHeader::of_size(columns.count, rows.count)?.size;
    header.place([columns.first, rows.first], [columns.step, -rows.step]);
    check_axis_order(table.naming, &header)?;
    // A column of depths that are mostly negative already holds heights.
    header.is_depth = table.is_depth && survey.sign_sum > 0;
    header.notes.extend((table.is_depth && !header.is_depth).then(|| DEPTH_NOTE.into()));
    let locate = |segment: Segment| {
        let [a, b] = segment.y_range?.map(|y| rows.index(y));
        Some((segment.bytes, a.min(b)..=a.max(b)))
    };
    let segments = survey.segments.into_iter().filter_map(locate).collect();
    Ok(Raster::new(header, Grid { points, columns, rows, segments }))
}

impl Rows for Grid {
    /// Points that are not listed by rows are parsed again for each run, so long runs are best.
    fn block_rows(&self) -> u32 {
        let tallest = self.segments.iter().map(|(_, rows)| rows.end() - rows.start()).max();
        tallest.unwrap_or(0).clamp(1, (1 << 26) / self.columns.count as usize) as u32
    }

    fn read(&mut self, first: usize, out: &mut [f32]) -> Result<(), String> {
        let width = self.columns.count as usize;
        let row_count = out.len() / width;
        let segments = (self.segments.iter())
            .filter(|(_, rows)| *rows.start() < first + row_count && *rows.end() >= first);
        let get_cell = |[x, y, z]: [f64; 3]| {
            let row = self.rows.index(y).checked_sub(first).filter(|&row| row < row_count)?;
            let column = Some(self.columns.index(x)).filter(|&column| column < width)?;
            (!z.is_nan()).then_some((row * width + column, z as f32))
        };
        let read_cells = |(bytes, _): &&(Range<u64>, _)| {
            let (points, _) = self.points.read_range(bytes)?;
            Ok::<_, String>(Vec::from_iter(points.into_iter().filter_map(get_cell)))
        };
        out.fill(f32::NAN);
        for batch in Vec::from_iter(segments).chunks(BATCH_CHUNKS) {
            for cells in batch.par_iter().map(read_cells).collect::<Vec<_>>() {
                for (index, z) in cells? {
                    let old = std::mem::replace(&mut out[index], z);
                    if old != z && !old.is_nan() {
                        let x = self.columns.first + self.columns.step * (index % width) as f64;
                        let y = self.rows.first + self.rows.step * (first + index / width) as f64;
                        return Err(format!("it has both {old} and {z} at {x},{y}; remove one"));
                    }
                }
            }
        }
        Ok(())
    }
}
