//! What is known of a source's values once they have been read.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Metadata;

/// The range of some values, and how many of them are holes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The lowest and the highest valid value, if any is valid.
    pub range: Option<[f64; 2]>,
    /// How many values are not finite.
    pub holes: u64,
}

impl Tally {
    /// Tallies values.
    pub fn of(values: &[f32]) -> Self {
        values.par_chunks(1 << 14).map(Self::of_run).reduce(Self::default, Self::join)
    }

    fn of_run(values: &[f32]) -> Self {
        // Integers that are ordered as the floats are, because their minimum vectorises.
        let flip = |bits: i32| bits ^ (bits >> 31 & i32::MAX);
        let (mut low, mut high, mut holes) = (i32::MAX, i32::MIN, 0_u32);
        for value in values {
            let (rank, valid) = (flip(value.to_bits() as i32), value.is_finite());
            low = low.min(if valid { rank } else { i32::MAX });
            high = high.max(if valid { rank } else { i32::MIN });
            holes += u32::from(!valid);
        }
        let range = [low, high].map(|rank| f32::from_bits(flip(rank) as u32).into());
        Self { range: (low <= high).then_some(range), holes: holes.into() }
    }

    /// The tally of both sets of values.
    #[must_use]
    pub fn join(self, other: Self) -> Self {
        let ranges = self.range.into_iter().chain(other.range);
        Self {
            range: ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]),
            holes: self.holes + other.holes,
        }
    }

    /// The lowest and highest valid heights in metres.
    pub fn range_m(&self, meta: &Metadata) -> Option<[f64; 2]> {
        let [a, b] = self.range?.map(|value| meta.height_m(value));
        Some([a.min(b), a.max(b)])
    }
}
