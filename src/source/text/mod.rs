//! Grids in text, as people save them.
//!
//! A file is cut into chunks that end between values, so that threads can read and parse each by
//! itself, and only those that hold the rows asked for.

mod columns;
mod commas;
pub mod esri;
pub mod keywords;
mod lattice;
mod records;
mod table;
pub mod xyz;

use super::handle::Handle;

/// A file's format and dialect are told from this much of it.
pub const HEAD_BYTES: usize = 64 << 10;
const CHUNK_BYTES: u64 = 256 << 10;
/// No value or point is longer.
const OVERHANG_BYTES: usize = 4 << 10;
/// What programs and people write for a missing value, besides NaN.
const HOLES: [&str; 10] =
    ["null", "none", "nodata", "na", "n/a", "#n/a", "*", "1.#qnan", "1.#ind", "1.#inf"];

/// The length of the byte order mark.
pub fn start(head: &[u8]) -> Result<usize, String> {
    match head {
        [0xef, 0xbb, 0xbf, ..] => Ok(3),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Err("it is UTF-16 text; save it as UTF-8".into()),
        _ => Ok(0),
    }
}

pub fn is_text(head: &[u8]) -> bool {
    // Some writers end or pad a file with control bytes.
    let padding = head.iter().rev().take_while(|byte| byte.is_ascii_control()).count();
    let body = &head[..head.len() - padding];
    body.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}

pub fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// Each line that is not empty, with its offset.
fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut start = 0;
    memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]).filter_map(move |end| {
        let start = std::mem::replace(&mut start, end + 1);
        (end > start).then(|| (start, &text[start..end]))
    })
}

/// The start of some text from a file, fit to be shown in a message.
pub fn quoted(text: &[u8]) -> String {
    let more = if text.len() > 40 { "..." } else { "" };
    format!("{:?}{more}", String::from_utf8_lossy(&text[..text.len().min(40)]))
}

/// A number, or NaN for a word that stands for a hole.
#[inline]
fn value(word: &[u8]) -> Option<f64> {
    fast_float2::parse(word).ok().or_else(|| {
        let word = word.strip_prefix(b"-").unwrap_or(word);
        let is_hole = |hole: &&str| {
            let length = if hole.starts_with("1.#") { hole.len() } else { word.len() };
            word.get(..length).is_some_and(|word| word.eq_ignore_ascii_case(hole.as_bytes()))
        };
        HOLES.iter().any(is_hole).then_some(f64::NAN)
    })
}

/// A number that stands alone, so that a comma in it can only be a decimal one.
pub fn number(what: &str, text: &str) -> Result<f64, String> {
    value(text.trim().replace(',', ".").as_bytes()).ok_or_else(|| {
        format!("its {what} value {} is not a number; correct it", quoted(text.as_bytes()))
    })
}

/// The part of a file that follows its header.
struct Body {
    file: Handle,
    start: u64,
    /// Whether a chunk may end with this byte.
    is_break: fn(u8) -> bool,
}

impl Body {
    fn new(file: &Handle, start: usize, is_break: fn(u8) -> bool) -> Self {
        Self { file: file.clone(), start: start as u64, is_break }
    }

    fn chunks(&self) -> usize {
        (self.file.length() - self.start).div_ceil(CHUNK_BYTES) as usize
    }

    /// A chunk's offset in the file, and its bytes. It runs from one break to another, each the first
    /// from a multiple of the chunks' size.
    fn chunk(&self, index: usize) -> Result<(u64, Vec<u8>), String> {
        let offset = self.start + index as u64 * CHUNK_BYTES;
        let mut bytes = self.file.up_to(offset, CHUNK_BYTES as usize + OVERHANG_BYTES)?;
        let cut = |from: usize| {
            let rest = bytes.get(from..).unwrap_or_default();
            match rest.iter().take(OVERHANG_BYTES).position(|&byte| (self.is_break)(byte)) {
                Some(found) => Ok(from + found + 1),
                None if rest.len() < OVERHANG_BYTES => Ok(bytes.len()),
                None => Err(self.fault(offset + from as u64, "is not a line of a grid")),
            }
        };
        let (start, end) = (if index == 0 { 0 } else { cut(0)? }, cut(CHUNK_BYTES as usize)?);
        bytes.truncate(end);
        bytes.drain(..start);
        Ok((offset + start as u64, bytes))
    }

    /// A message that says of the line at `offset` that it `is` something.
    fn fault(&self, offset: u64, is: &str) -> String {
        let (mut feeds, mut returns) = (0, 0);
        for at in (0..offset).step_by(CHUNK_BYTES as usize) {
            let bytes = self.file.up_to(at, CHUNK_BYTES.min(offset - at) as usize);
            let bytes = bytes.unwrap_or_default();
            feeds += memchr::memchr_iter(b'\n', &bytes).count();
            returns += memchr::memchr_iter(b'\r', &bytes).count();
        }
        format!("line {} {is}", 1 + if feeds > 0 { feeds } else { returns })
    }
}

/// Says of a line that `word` in it is not a number.
fn describe_invalid_number(word: &[u8]) -> String {
    format!(
        "has {}, which is not a number; write plain numbers, with one kind of decimal mark and \
         none for thousands",
        quoted(word)
    )
}

/// Says of a line that the comma in `word` is ambiguous.
fn describe_ambiguous_comma(word: &[u8]) -> String {
    format!(
        "has {}, whose comma could mark decimals or thousands; write decimal points, and nothing \
         between thousands",
        quoted(word)
    )
}
