//! A sample of the true surface in 32 bits: its height in whole steps, and its flags.

/// Heights take this many bits, so that 64 times a difference of two fits an `i32`.
pub const HEIGHT_BITS: u32 = 25;
pub const HEIGHT_MASK: u32 = (1 << HEIGHT_BITS) - 1;
/// The source has a height for the sample.
pub const MEASURED: u32 = 1 << 29;
/// The sample is a corner of a valid cell, and so lies on the surface.
pub const ON_SURFACE: u32 = 1 << 30;
/// The cell to the right of the sample and below it has four valid corners.
pub const VALID_CELL: u32 = 1 << 31;

#[inline(always)]
pub fn height(sample: u32) -> i32 {
    (sample & HEIGHT_MASK) as i32
}

/// Sets the other flags from `MEASURED`. They are wrong in the outermost ring.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn flag_surface(samples: &mut [u32], width: usize) {
    let mut cells_above = vec![0; width + 1];
    let mut cells = vec![0; width + 1];
    let mut rows = samples.chunks_exact_mut(width).peekable();
    while let Some(row) = rows.next() {
        // `cells[i + 1]` is the cell that starts at column `i`.
        cells.fill(0);
        if let Some(below) = rows.peek() {
            let corners = row.windows(2).zip(below.windows(2));
            for (cell, (top, bottom)) in cells[1..].iter_mut().zip(corners) {
                *cell = top[0] & top[1] & bottom[0] & bottom[1] & MEASURED;
            }
        }
        for (sample, (above, here)) in
            row.iter_mut().zip(cells_above.windows(2).zip(cells.windows(2)))
        {
            let on_surface = above[0] | above[1] | here[0] | here[1];
            *sample |= (on_surface * (ON_SURFACE / MEASURED)) | (here[1] * (VALID_CELL / MEASURED));
        }
        std::mem::swap(&mut cells, &mut cells_above);
    }
}
