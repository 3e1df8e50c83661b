//! Commas, which may part values, mark decimals, or mark thousands.

use multiversion::multiversion;

use super::lines;

/// No height reaches 100,000, so a comma after more digits than this is a decimal comma.
pub const MAX_HEIGHT_THOUSANDS_DIGITS: usize = 2;

/// What a comma among a grid's values is.
#[derive(Clone, Copy, PartialEq)]
pub enum Comma {
    Separator,
    Decimal,
    /// The values have decimal points, and something else between them.
    Mistake,
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

impl Comma {
    /// Tells it from the first values of a grid that is `width` wide.
    pub fn of(values: &[u8], width: usize) -> Self {
        let is_list = |word: &[u8]| word.ends_with(b",") || word.split(|&b| b == b',').count() > 2;
        let is_pairs = width == 2 && lines(values).all(|(_, line)| words(line).count() <= 1);
        // As in `1 ,2 ,3`, but not in Fortran's `,1 ,2 ,3`.
        let first_line = lines(values).next().unwrap_or_default().1;
        let leads = words(first_line).enumerate().all(|(i, word)| (word[0] == b',') == (i > 0));
        let is_led = leads && words(first_line).count() > 1;
        let may_part = values.contains(&b',') && !values.contains(&b';');
        match may_part && (is_pairs || is_led || words(values).any(is_list)) {
            true => Self::Separator,
            false if values.contains(&b'.') => Self::Mistake,
            false => Self::Decimal,
        }
    }
}

/// Leaves spaces between the values, and points within them.
#[multiversion(targets("x86_64+avx2"))]
pub fn normalise(text: &mut [u8], comma: Comma) {
    let comma = match comma {
        Comma::Separator => b' ',
        Comma::Decimal => b'.',
        Comma::Mistake => b',',
    };
    for byte in text {
        let other = if (*byte == b';') | (*byte == b'"') { b' ' } else { *byte };
        *byte = if *byte == b',' { comma } else { other };
    }
}

/// Whether the comma in `word` could follow up to `max_digit_count` digits of thousands.
pub fn may_mark_thousands(word: &[u8], max_digit_count: usize) -> bool {
    match word.strip_prefix(b"-").unwrap_or(word) {
        [thousands @ .., b',', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'] => {
            (1..=max_digit_count).contains(&thousands.len()) && thousands[0] != b'0'
        }
        _ => false,
    }
}

/// The offset and text of the first height with a comma, if every such comma could mark thousands.
pub fn find_ambiguous_height(text: &[u8]) -> Option<(usize, &[u8])> {
    let is_boundary = |byte: &u8| !(byte.is_ascii_digit() || *byte == b',');
    let mut words = memchr::memchr_iter(b',', text).map(|comma| {
        let start = text[..comma].iter().rposition(is_boundary).map_or(0, |before| before + 1);
        (start, text[start..].split(is_boundary).next().unwrap_or_default())
    });
    let is_ambiguous =
        |(_, word): &(usize, &[u8])| may_mark_thousands(word, MAX_HEIGHT_THOUSANDS_DIGITS);
    words.next().filter(is_ambiguous).filter(|_| words.all(|word| is_ambiguous(&word)))
}
