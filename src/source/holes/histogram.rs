//! A histogram with 32 logarithmic bins to each power of two, in which gaps between values show.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::criteria::KNOWN_FILLS;

/// The bits of an `f32` below its sign, its exponent and the first 5 bits of its mantissa.
const DISCARDED_BITS: u32 = 18;

#[derive(Clone, Copy)]
pub struct Bin {
    pub min: f32,
    pub max: f32,
    pub count: u64,
}

impl Bin {
    const EMPTY: Self = Self { min: f32::INFINITY, max: f32::NEG_INFINITY, count: 0 };

    fn merge(self, other: Self) -> Self {
        let (min, max) = (self.min.min(other.min), self.max.max(other.max));
        Self { min, max, count: self.count + other.count }
    }
}

#[derive(Default)]
pub struct Histogram {
    /// The occupied bins, which count no known fill.
    bins: BTreeMap<usize, Bin>,
    /// Whether each of [`KNOWN_FILLS`] occurs.
    has_fill: [bool; KNOWN_FILLS.len()],
}

impl Histogram {
    pub fn new(values: &[f32]) -> Self {
        values.par_chunks(1 << 18).map(Self::count_chunk).reduce(Self::default, Self::merge)
    }

    fn count_chunk(values: &[f32]) -> Self {
        let get_index = |value: f32| (value.to_bits() >> DISCARDED_BITS) as usize;
        let mut bins = vec![Bin::EMPTY; 1 << (32 - DISCARDED_BITS)];
        let mut may_hold_fill = vec![false; bins.len()];
        KNOWN_FILLS.iter().for_each(|&fill| may_hold_fill[get_index(fill)] = true);
        let mut has_fill = [false; KNOWN_FILLS.len()];
        for run in values.chunk_by(|a, b| a == b).filter(|run| run[0].is_finite()) {
            let (value, index) = (run[0], get_index(run[0]));
            if may_hold_fill[index]
                && let Some(position) = KNOWN_FILLS.iter().position(|&fill| fill == value)
            {
                has_fill[position] = true;
            } else {
                let bin = &mut bins[index];
                if value < bin.min || value > bin.max {
                    (bin.min, bin.max) = (bin.min.min(value), bin.max.max(value));
                }
                bin.count += run.len() as u64;
            }
        }
        let bins = bins.into_iter().enumerate().filter(|(_, bin)| bin.count > 0).collect();
        Self { bins, has_fill }
    }

    pub fn merge(mut self, other: Self) -> Self {
        for (index, bin) in other.bins {
            self.bins.entry(index).and_modify(|own| *own = own.merge(bin)).or_insert(bin);
        }
        self.has_fill.iter_mut().zip(other.has_fill).for_each(|(own, other)| *own |= other);
        self
    }

    /// The occupied bins in ascending order.
    pub fn get_bins(&self) -> Vec<Bin> {
        let mut bins: Vec<Bin> = self.bins.values().copied().collect();
        bins.sort_by(|a, b| a.min.total_cmp(&b.min));
        bins
    }

    /// Whether any value that is not a known fill occurs.
    pub fn has_bins(&self) -> bool {
        !self.bins.is_empty()
    }

    /// The known fills that occur.
    pub fn get_fills(&self) -> impl Iterator<Item = f32> {
        KNOWN_FILLS
            .into_iter()
            .zip(self.has_fill)
            .filter_map(|(fill, occurs)| occurs.then_some(fill))
    }
}
