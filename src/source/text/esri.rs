//! Esri ASCII grids: a header of keywords, then values from the north-west, in lines of any length.

use std::mem;

use multiversion::multiversion;
use rayon::prelude::*;

use super::commas::{Comma, find_ambiguous_height, normalise};
use super::keywords::{self, Keywords};
use super::{
    Body, HEAD_BYTES, describe_ambiguous_comma, describe_invalid_number, is_line_end, lines, start,
    value,
};
use crate::source::handle::Handle;
use crate::source::raster::{Raster, Rows};

/// How many chunks have their values counted at a time.
const BATCH_CHUNKS: usize = 32;

pub fn is_header(head: &[u8]) -> bool {
    let is_side = |(_, line): (usize, &[u8])| {
        matches!(keywords::split(&line[..line.len().min(80)]).0.as_str(), "ncols" | "nrows")
    };
    lines(head).take(40).any(is_side)
}

/// Whether a line that follows a keyword's is neither another such nor a comment.
fn is_values(line: &[u8]) -> bool {
    match line.split(|byte| b" \t;,\"".contains(byte)).find(|word| !word.is_empty()) {
        None | Some([b'/', ..]) => false,
        Some(word) if word[0].is_ascii_alphabetic() || word[0] == b'#' => {
            value(word).is_some() && !word.eq_ignore_ascii_case(b"nodata")
        }
        Some(_) => true,
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn count_values(text: &[u8]) -> usize {
    let starts = text.iter().zip(text.get(1..).unwrap_or_default());
    let later: u32 = starts.map(|(&a, &b)| u32::from((a <= b' ') & (b > b' '))).sum();
    later as usize + usize::from(text.first().is_some_and(|&byte| byte > b' '))
}

struct Values {
    body: Body,
    comma: Comma,
    /// Whether neither the header nor the first values show that commas are decimal commas.
    checks_commas: bool,
    size: [usize; 2],
    /// Whether the first line is a whole row, in which case every line must be.
    has_row_lines: bool,
    /// How many values come before each chunk that has been counted, and after the last.
    before: Vec<usize>,
}

pub fn open(file: &Handle) -> Result<Raster, String> {
    let head = file.up_to(0, HEAD_BYTES)?;
    let skipped = start(&head)?;
    let mut rest = lines(&head[skipped..]).skip_while(|(_, line)| !is_header(line));
    let found = rest.find(|(_, line)| is_values(line));
    let start = found.map_or(head.len(), |(offset, _)| skipped + offset);
    let mut header = Keywords::new(&head[skipped..start]).header()?;
    let [width, height] = header.size.to_array().map(|side| side as usize);
    if 2 * header.size.as_u64vec2().element_product() - 1 > file.length() - start as u64 {
        return Err(format!(
            "it is too short for the {width}x{height} values that its header promises, so it is \
             truncated; copy or download it again"
        ));
    }

    let mut sample = file.up_to(start as u64, HEAD_BYTES + 32 * width)?;
    if sample.len() > HEAD_BYTES {
        sample.truncate(
            sample.iter().rposition(|byte| !b"0123456789,.-".contains(byte)).unwrap_or(0),
        );
    }
    let comma = Comma::of(&sample, width);
    let is_break = match comma {
        Comma::Separator => |byte| byte <= b' ' || byte == b',',
        _ => |byte| byte <= b' ' || byte == b';',
    };
    let body = Body::new(file, start, is_break);
    let shows_decimal_comma =
        |text: &[u8]| text.contains(&b',') && find_ambiguous_height(text).is_none();
    let has_decimal_comma = lines(&head[skipped..start])
        .skip_while(|(_, line)| !is_header(line))
        .any(|(_, line)| shows_decimal_comma(keywords::split(line).1.as_bytes()));
    let checks_commas =
        comma == Comma::Decimal && !has_decimal_comma && !shows_decimal_comma(&sample);
    normalise(&mut sample, comma);
    let first_line = lines(&sample).next().map_or(0, |(_, line)| count_values(line));
    if first_line == height && width != height {
        header.notes.push(format!(
            "its lines have {height} values but its ncols is {width}; if each is a row, swap ncols \
             and nrows"
        ));
    }
    let (size, has_row_lines) = ([width, height], first_line == width);
    Ok(Raster::new(
        header,
        Values { body, comma, checks_commas, size, has_row_lines, before: vec![0] },
    ))
}

impl Values {
    fn chunk(&self, index: usize) -> Result<(u64, Vec<u8>), String> {
        let (offset, mut text) = self.body.chunk(index)?;
        if self.checks_commas
            && let Some((start, word)) = find_ambiguous_height(&text)
        {
            return Err(self.body.fault(offset + start as u64, &describe_ambiguous_comma(word)));
        }
        normalise(&mut text, self.comma);
        Ok((offset, text))
    }

    fn counted(&self) -> usize {
        self.before[self.before.len() - 1]
    }

    /// Counts until more than `values` are found, or the file ends.
    fn count_past(&mut self, values: usize) -> Result<(), String> {
        while self.counted() <= values && self.before.len() <= self.body.chunks() {
            let next = self.before.len() - 1;
            let batch = (next..self.body.chunks().min(next + BATCH_CHUNKS)).into_par_iter();
            let counts: Vec<_> =
                batch.map(|index| Ok(count_values(&self.chunk(index)?.1))).collect();
            for count in counts {
                let count: Result<usize, String> = count;
                self.before.push(self.counted() + count?);
            }
        }
        Ok(())
    }

    /// Parses into `out` the values of a chunk that follow its first `skipped`.
    fn parse(&self, chunk: usize, skipped: usize, out: &mut [f32]) -> Result<(), String> {
        let (offset, text) = self.chunk(chunk)?;
        let (mut at, mut seen) = (0, 0_usize);
        while let Some(&byte) = text.get(at) {
            if byte <= b' ' {
                let column = || (self.before[chunk] + seen) % self.size[0];
                if is_line_end(byte) && self.has_row_lines && column() != 0 {
                    let is =
                        format!("does not have the {} values of a row; correct it", self.size[0]);
                    return Err(self.body.fault(offset + at as u64, &is));
                }
                at += 1;
                continue;
            }
            let rest = &text[at..];
            let word = || rest.split(|&byte| byte <= b' ').next().unwrap_or(rest);
            at += match out.get_mut(seen.wrapping_sub(skipped)) {
                None => word().len(),
                Some(out) => {
                    let (number, length) = match fast_float2::parse_partial::<f64, _>(rest) {
                        Ok(found) if rest.get(found.1).is_none_or(|&byte| byte <= b' ') => found,
                        _ => value(word()).map(|hole| (hole, word().len())).ok_or_else(|| {
                            let written = self.body.file.up_to(offset + at as u64, word().len());
                            let problem = describe_invalid_number(&written.unwrap_or_default());
                            self.body.fault(offset + at as u64, &problem)
                        })?,
                    };
                    *out = number as f32;
                    length
                }
            };
            seen += 1;
        }
        Ok(())
    }
}

impl Rows for Values {
    fn read(&mut self, first: usize, mut out: &mut [f32]) -> Result<(), String> {
        let [width, height] = self.size;
        let (start, end) = (first * width, first * width + out.len());
        self.count_past(end)?;
        let mut parts = Vec::new();
        for (chunk, span) in self.before.windows(2).enumerate() {
            let count = span[1].min(end).saturating_sub(span[0].max(start));
            if count > 0 {
                let (part, rest) = mem::take(&mut out).split_at_mut(count);
                parts.push((chunk, start.saturating_sub(span[0]), part));
                out = rest;
            }
        }
        let parse = |(chunk, skipped, out)| self.parse(chunk, skipped, out).err();
        if let Some(fault) = parts.into_par_iter().find_map_first(parse) {
            return Err(fault);
        }
        match self.counted() {
            count if count < end => Err(format!(
                "it has {count} of the {width}x{height} values that its header promises, so it is \
                 truncated or the header is wrong"
            )),
            count if count > width * height => Err(format!(
                "it has more than the {width}x{height} values that its header promises; correct \
                 ncols and nrows, or what lies between the values"
            )),
            _ => Ok(()),
        }
    }
}
