//! Files of every format with a few bytes spoilt, which must be read or refused, but never panic.

use terrafan::{Dataset, ReadOptions, Source};

use crate::grids::*;
use crate::support::random;

const ROUNDS: u32 = 400;
/// What is most likely to reach a limit.
const WORDS: [&[u8]; 10] = [
    b"0",
    b"-1",
    b"99999999999",
    b"1e308",
    b"nan",
    b"\n",
    b",",
    b"\0\0\0\0",
    b"\xff\xff\xff\x7f",
    b"\"",
];

pub fn spoil(bytes: &[u8], round: u32) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for change in 0..1 + round % 3 {
        let below = |limit: usize, salt| (random(round, change, salt) * limit as f32) as usize;
        let (at, word) = (below(bytes.len(), 0), WORDS[below(WORDS.len(), 1)]);
        let (removed, added) = match below(8, 2) {
            0 => (bytes.len(), &[][..]),
            1 => (below(9, 3), word),
            2..=4 => (word.len(), word),
            _ => (1, &[below(256, 3) as u8][..]),
        };
        bytes.splice(at..bytes.len().min(at + removed), added.iter().copied());
    }
    bytes
}

#[test]
fn spoilt_files_are_read_or_refused_by_name() {
    let (folder, seeds) = (Folder::new(), seeds());
    seeds.iter().for_each(|(name, bytes, _)| drop(folder.put(name, bytes)));
    for (name, bytes, opened) in &seeds {
        let read_top = || {
            let mut source = Dataset::open(folder.path().join(opened), &ReadOptions::default())?;
            let size = source.metadata().size;
            let rows = size.y.min((1 << 21) / size.x);
            source.read_rows(0, &mut vec![0.0; (rows * size.x) as usize])
        };
        read_top().unwrap();
        let refusals = (0..ROUNDS).filter_map(|round| {
            folder.put(name, spoil(bytes, round));
            read_top().err()
        });
        let messages: Vec<_> = refusals.map(|error| error.to_string()).collect();
        assert!(messages.len() > 10 && messages.iter().all(|text| text.contains(opened)), "{name}");
        folder.put(name, bytes);
    }
}
