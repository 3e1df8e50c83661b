//! Long lists, encoded by all threads while the blocks before are written.

use std::fs::File;
use std::io::{self, Write};

use rayon::prelude::*;

use crate::export::surface::RUN;

/// Writes what `encode` appends for each item, in order.
pub fn write_each<T: Sync>(
    mut out: &File,
    items: &[T],
    encode: impl Fn(&T, &mut Vec<u8>) + Sync,
) -> io::Result<()> {
    let blocks = 4 * rayon::current_num_threads();
    let [mut full, mut spare] = [(); 2].map(|()| vec![Vec::new(); blocks]);
    for batch in items.chunks(blocks * RUN).chain([&[][..]]) {
        spare.iter_mut().for_each(Vec::clear);
        let write = || full.iter().try_for_each(|block| out.write_all(block));
        let fill = || {
            spare.par_iter_mut().zip(batch.par_chunks(RUN)).for_each(|(block, run)| {
                // A local list keeps its length out of the cache line that its neighbours share.
                let mut bytes = std::mem::take(block);
                run.iter().for_each(|item| encode(item, &mut bytes));
                *block = bytes;
            });
        };
        rayon::join(write, fill).0?;
        std::mem::swap(&mut full, &mut spare);
    }
    Ok(())
}

/// Appends floats, little-endian.
pub fn put_floats<const N: usize>(bytes: &mut Vec<u8>, floats: [f32; N]) {
    bytes.extend_from_slice(floats.map(f32::to_le_bytes).as_flattened());
}
