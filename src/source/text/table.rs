//! A table of points: its delimiter, its first point, and which fields are X, Y and Z.

use rustc_hash::FxHashSet;

use super::columns::ColumnNames;
use super::commas::{MAX_HEIGHT_THOUSANDS_DIGITS, may_mark_thousands};
use super::records::{OwnedRecord, Record, collect_records};
use super::{describe_ambiguous_comma, describe_invalid_number, is_line_end, value};
use crate::source::header::RasterHeader;

/// In order of precedence. A space stands for any run of spaces and tabs.
const DELIMITERS: [u8; 5] = *b";\t,| ";
/// The dialect is found from this many records.
const SAMPLE_RECORD_COUNT: usize = 128;
/// How many digits of thousands X, Y and Z can have before a single separator.
const MAX_THOUSANDS_DIGITS: [usize; 3] = [3, 3, MAX_HEIGHT_THOUSANDS_DIGITS];

/// What a table's header row says of its axes.
#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    Known,
    /// It has a name for each column, but they are not recognised.
    Unknown,
    Absent,
}

/// The decimal mark that the first points show.
#[derive(Clone, Copy, PartialEq)]
enum DecimalMark {
    Point,
    Comma,
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Table {
    /// The offset of the first point.
    pub start: usize,
    pub delimiter: u8,
    pub naming: Naming,
    /// Whether Z is named as a depth.
    pub is_depth: bool,
    decimal_mark: DecimalMark,
    /// How many fields a record has, up to the last that is not empty.
    field_count: usize,
    /// The indices of the fields of X, Y and Z.
    columns: [usize; 3],
    /// How many of X, Y and Z are parsed. The others are NaN.
    parsed_axis_count: usize,
}

/// Whether a field is a number in any locale.
fn is_numeric(field: &[u8], delimiter: u8) -> bool {
    // Where commas are within numbers, spaces within a field are the real delimiter.
    let is_mark = |byte: &u8| b".,'".contains(byte) || (*byte == b' ' && delimiter == b';');
    let digits: Vec<u8> = field.iter().copied().filter(|byte| !is_mark(byte)).collect();
    !field.ends_with(b",") && value(field).or(value(&digits)).is_some()
}

fn parse_decimal_comma(field: &[u8]) -> Option<f64> {
    let mut copy = [0; 48];
    let copy = copy.get_mut(..field.len())?;
    copy.iter_mut().zip(field).for_each(|(to, &byte)| *to = if byte == b',' { b'.' } else { byte });
    value(copy)
}

#[inline]
fn is_comment(first_field: &[u8]) -> bool {
    // A spreadsheet's errors start as comments do.
    let errors = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"];
    matches!(first_field, [b'#', ..] | [b'/', b'/', ..])
        && !errors.iter().any(|error| first_field.starts_with(error.as_bytes()))
}

/// The count of numeric fields in a record that could be a point, and else 0.
fn count_numbers(record: &OwnedRecord, delimiter: u8) -> usize {
    let count = record.fields.iter().filter(|field| is_numeric(field, delimiter)).count();
    let may_be_point = count >= 2 && record.fields.len() >= 3 && !is_comment(&record.fields[0]);
    if may_be_point { count } else { 0 }
}

/// The delimiter that gives the most numbers in records of one length, and the first point's offset.
pub fn find_dialect(head: &[u8]) -> Option<(u8, usize)> {
    let score = |delimiter| {
        let records = collect_records(head, delimiter, SAMPLE_RECORD_COUNT);
        let counted = records.iter().map(|record| (record, count_numbers(record, delimiter)));
        let mut counted: Vec<_> = counted.filter(|&(_, count)| count > 0).collect();
        counted.sort_by_key(|(record, _)| record.fields.len());
        let (number_count, length) = (counted
            .chunk_by(|a, b| a.0.fields.len() == b.0.fields.len()))
        .map(|group| (group.iter().map(|own| own.1).sum::<usize>(), group[0].0.fields.len()))
        .max()?;
        // A record of another length is a title, unless it is mostly numbers.
        let points = (counted.iter().map(|(record, count)| (record, count, record.fields.len())))
            .filter(|&(_, count, own_length)| own_length == length || 2 * count >= own_length);
        Some((number_count, delimiter, points.map(|(record, ..)| record.offset).min()?))
    };
    let best = DELIMITERS.into_iter().rev().filter_map(score).max_by_key(|&(count, ..)| count);
    best.map(|(_, delimiter, start)| (delimiter, start))
}

/// Whether the first field of `points` is a row name, over which R writes no column name.
fn has_row_names(points: &[OwnedRecord], delimiter: u8) -> bool {
    let names: FxHashSet<_> = points.iter().map(|point| &point.fields[0]).collect();
    let first = &points[0].fields[0];
    names.len() == points.len()
        && (!is_numeric(first, delimiter) || matches!(first[..], [b'0' | b'1']))
}

/// The first three fields of a table that does not name its columns.
fn get_default_columns(points: &[OwnedRecord], delimiter: u8) -> Result<[usize; 3], String> {
    let get_column = |index| points.iter().filter_map(move |point| point.fields.get(index));
    let first = &points[0].fields;
    let filled = (0..first.len()).filter(|&index| get_column(index).any(|field| !field.is_empty()));
    let (columns, extra) = match Vec::from_iter(filled)[..] {
        [x, y, z, extra, ..] => ([x, y, z], extra),
        [x, y, z] => return Ok([x, y, z]),
        _ => return Ok([0, 1, 2]),
    };
    let count_digits = |field: &Vec<u8>| field.iter().take_while(|b| b.is_ascii_digit()).count();
    let is_split_at_thousands = matches!(delimiter, b',' | b' ')
        && get_column(columns[2])
            .all(|field| (1..=3).contains(&field.len()) && !field.contains(&b'.'))
        && get_column(extra).all(|field| count_digits(field) == 3);
    if is_split_at_thousands || columns[..2].iter().any(|&i| !is_numeric(&first[i], delimiter)) {
        return Err(format!(
            "its lines have {} fields, and which are X, Y and Z is ambiguous; add a first line that \
             names the columns, with x, y and z among them, and write nothing between thousands",
            first.len()
        ));
    }
    Ok(columns)
}

impl Table {
    /// Also returns what the header row says of units and the coordinate system.
    pub fn new(head: &[u8]) -> Result<(Self, RasterHeader), String> {
        const NO_POINTS: &str = "it has no lines of three plain numbers; write X, Y and Z on each, \
            with nothing between thousands";
        let (delimiter, start) = find_dialect(head).ok_or(NO_POINTS)?;
        let mut points = collect_records(&head[start..], delimiter, usize::MAX);
        points.retain(|record| count_numbers(record, delimiter) > 0);
        let last_filled =
            points.first().ok_or(NO_POINTS)?.fields.iter().rposition(|f| !f.is_empty());
        let field_count = last_filled.map_or(0, |index| index + 1).max(3);

        let has_row_names = has_row_names(&points, delimiter);
        let names = ColumnNames::find(&head[..start], delimiter, field_count, has_row_names);
        let (naming, columns, header, is_depth) = match names.as_ref().map(|n| (n, n.find_axes())) {
            Some((names, Some(axes))) => {
                let columns = names
                    .find_columns(axes)
                    .ok_or("its header does not say which column is the height; name that one z")?;
                (Naming::Known, columns, names.get_header(columns), names.is_depth(columns[2]))
            }
            unnamed => {
                let naming = if unnamed.is_some() { Naming::Unknown } else { Naming::Absent };
                (naming, get_default_columns(&points, delimiter)?, RasterHeader::default(), false)
            }
        };
        let field_count = names.map_or(0, |names| names.get_count()).max(field_count);
        let field_count = field_count.max(columns[2] + 1);

        let get_fields =
            |axis: usize| points.iter().filter_map(move |p| p.fields.get(columns[axis]));
        let shows_comma = |axis: usize| {
            get_fields(axis).any(|field| {
                field.contains(&b',') && !may_mark_thousands(field, MAX_THOUSANDS_DIGITS[axis])
            })
        };
        let decimal_mark = match (0..3).flat_map(get_fields).any(|field| field.contains(&b'.')) {
            true => DecimalMark::Point,
            false if (0..3).any(shows_comma) => DecimalMark::Comma,
            false => DecimalMark::Unknown,
        };
        Ok((
            Self {
                start,
                delimiter,
                naming,
                is_depth,
                decimal_mark,
                field_count,
                columns,
                parsed_axis_count: 3,
            },
            header,
        ))
    }

    /// The same table, which parses only X and Y.
    pub fn without_z(self) -> Self {
        Self { parsed_axis_count: 2, ..self }
    }

    /// Whether X, Y and Z are only assumed to be the first of more than three columns.
    pub fn has_unnamed_extras(&self) -> bool {
        self.naming != Naming::Known && self.field_count > self.columns[2] + 1
    }

    #[inline]
    fn parse_number(&self, field: &[u8], axis: usize) -> Result<f64, String> {
        let number = match self.decimal_mark {
            DecimalMark::Unknown if may_mark_thousands(field, MAX_THOUSANDS_DIGITS[axis]) => {
                return Err(describe_ambiguous_comma(field));
            }
            DecimalMark::Comma | DecimalMark::Unknown if field.contains(&b',') => {
                parse_decimal_comma(field)
            }
            _ => value(field),
        };
        let number = number.filter(|number| axis == 2 || number.is_finite());
        number.ok_or_else(|| describe_invalid_number(field))
    }

    /// A record's X, Y and Z, unless it is blank or a comment. An empty Z is NaN. An error says what
    /// is wrong with the record's line.
    #[inline]
    pub fn parse_point(&self, record: Record) -> Result<Option<[f64; 3]>, String> {
        let (mut point, mut field_count, mut filled_count) = ([f64::NAN; 3], 0, 0);
        for (index, field) in record.get_fields().enumerate() {
            field_count += 1;
            if field.is_empty() {
                continue;
            }
            if index == 0 && is_comment(field) {
                return match record.get_fields().flatten().any(|&byte| is_line_end(byte)) {
                    true => Err("opens a quote in a comment, and does not close it".into()),
                    false => Ok(None),
                };
            }
            filled_count = field_count;
            if let Some(axis) = self.columns.iter().position(|&column| column == index)
                && axis < self.parsed_axis_count
            {
                point[axis] = self.parse_number(field, axis)?;
            }
        }
        let has_position = point[0].is_finite() && point[1].is_finite();
        match filled_count {
            0 => Ok(None),
            _ if has_position && (filled_count..=field_count).contains(&self.field_count) => {
                Ok(Some(point))
            }
            _ => Err("does not have the fields of the first line; correct or remove it".into()),
        }
    }
}
