//! Delimited text as records of fields, which the `csv` crate parses.

use csv::{ByteRecord, ReaderBuilder};

use super::is_line_end;

/// Follows the text, and is a record of its own unless the text ends within quotes.
const END_MARKER: &[u8] = b"\n$";

#[derive(Clone, Copy)]
pub struct Record<'a> {
    fields: &'a ByteRecord,
    text: &'a [u8],
    delimiter: u8,
}

impl<'a> Record<'a> {
    /// The offset of the record's first byte in the text.
    pub fn get_offset(self) -> usize {
        let start = self.fields.position().map_or(0, |position| position.byte() as usize);
        start + self.text[start..].iter().take_while(|&&byte| is_line_end(byte)).count()
    }

    /// The fields, with no spaces or control bytes around them.
    #[inline]
    pub fn get_fields(self) -> impl Iterator<Item = &'a [u8]> {
        let trim = |mut field: &'a [u8]| {
            while let [..=b' ', rest @ ..] | [rest @ .., ..=b' '] = field {
                field = rest;
            }
            field
        };
        self.fields
            .iter()
            .map(trim)
            .filter(move |field| self.delimiter != b' ' || !field.is_empty())
    }
}

/// Moves each opening quote before the spaces that precede it, since `csv` takes a quote as one only
/// at the start of a field. No other byte changes its offset.
fn move_opening_quotes(text: &mut [u8], delimiter: u8) {
    let (mut position, mut is_quoted) = (0, false);
    while let Some(distance) = memchr::memchr(b'"', &text[position..]) {
        let quote = position + distance;
        let start = quote - text[..quote].iter().rev().take_while(|&&byte| byte == b' ').count();
        let starts_field =
            start == 0 || text[start - 1] == delimiter || is_line_end(text[start - 1]);
        if !is_quoted && starts_field {
            text.swap(start, quote);
        }
        // A quote that follows a closing one at once is an escaped quote.
        is_quoted = !is_quoted && (starts_field || distance == 0);
        position = quote + 1;
    }
}

/// Replaces each run of spaces and tabs with one space, since `csv` would spend time on an empty field
/// for each. Line feeds pad each line to its old length, so that no line changes its offset.
fn collapse_spaces(text: &mut [u8]) {
    text.iter_mut().for_each(|byte| *byte = if *byte == b'\t' { b' ' } else { *byte });
    if memchr::memmem::find(text, b"  ").is_none() {
        return;
    }
    let mut start = 0;
    while let Some(length) = memchr::memchr2(b'\n', b'\r', &text[start..]) {
        let line = &mut text[start..start + length];
        let (mut kept_count, mut previous) = (0, b' ');
        for index in 0..length {
            let byte = line[index];
            line[kept_count] = byte;
            kept_count += usize::from((byte != b' ') | (previous != b' '));
            previous = byte;
        }
        line[kept_count..].fill(b'\n');
        start += length + 1;
    }
}

/// Calls `visit` for each record of `text`, until it returns an error. A space as `delimiter` stands
/// for any run of spaces and tabs.
///
/// Returns the length of `text`, or the offset of its last record if that ends within quotes.
pub fn parse_records<E>(
    mut text: Vec<u8>,
    delimiter: u8,
    mut visit: impl FnMut(Record) -> Result<(), E>,
) -> Result<usize, E> {
    match delimiter {
        b' ' => collapse_spaces(&mut text),
        _ => move_opening_quotes(&mut text, delimiter),
    }
    let length = text.len();
    text.extend(END_MARKER);
    let mut reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(&*text);
    let mut fields = ByteRecord::new();
    // Flexible records of bytes in memory have no errors.
    while let Ok(true) = reader.read_byte_record(&mut fields) {
        let record = Record { fields: &fields, text: &text, delimiter };
        if reader.position().byte() == text.len() as u64 {
            return Ok(record.get_offset().min(length));
        }
        visit(record)?;
    }
    Ok(length)
}

/// A record that owns its fields.
pub struct OwnedRecord {
    pub offset: usize,
    pub fields: Vec<Vec<u8>>,
}

/// The first records of `text`, up to `max_count`.
pub fn collect_records(text: &[u8], delimiter: u8, max_count: usize) -> Vec<OwnedRecord> {
    let mut records = Vec::new();
    let _ = parse_records(text.into(), delimiter, |record| {
        let fields = record.get_fields().map(Vec::from).collect();
        records.push(OwnedRecord { offset: record.get_offset(), fields });
        if records.len() < max_count { Ok(()) } else { Err(()) }
    });
    records
}
