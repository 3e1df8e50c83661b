//! Evenly spaced positions along one axis, found from those that points have.

use crate::source::MAX_SIDE;

/// How far from its place a position may be, in steps, because it was printed with few digits.
const TOLERANCE: f64 = 0.2;

/// The positions seen, each once and in order.
#[derive(Default)]
pub struct Positions(Vec<f64>);

impl Positions {
    pub fn new(mut all: Vec<f64>) -> Self {
        // This sort is quick on the long ordered runs that rows and columns make.
        all.sort_by(f64::total_cmp);
        all.dedup();
        Self(all)
    }

    /// Returns nothing once there are too many for a grid.
    pub fn join(mut self, other: Self) -> Option<Self> {
        self.0.extend(other.0);
        Some(Self::new(self.0)).filter(|all| all.0.len() <= 4 * MAX_SIDE as usize)
    }

    pub fn range(&self) -> Option<[f64; 2]> {
        Some([*self.0.first()?, *self.0.last()?])
    }
}

#[derive(Clone, Copy)]
pub struct Lattice {
    pub first: f64,
    pub step: f64,
    pub count: u64,
}

impl Lattice {
    /// The coarsest lattice that holds all the positions, with or without gaps.
    pub fn new(positions: &Positions) -> Option<Self> {
        let [first, last] = positions.range()?;
        // Less than any step can be, so it is the same position computed twice.
        let noise = (last - first) / f64::from(4 * MAX_SIDE);
        let gaps = positions.0.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > noise);
        let least = gaps.clone().reduce(f64::min)?;
        let single: Vec<f64> = gaps.clone().filter(|&gap| gap < 1.5 * least).collect();
        // Otherwise it is a finer lattice that some stray points happen to lie on.
        if 2 * single.len() < gaps.clone().count() {
            return None;
        }
        let rough = single.iter().sum::<f64>() / single.len() as f64;
        let steps: f64 = gaps.map(|gap| (gap / rough).round()).sum();
        let lattice = Self { first, step: (last - first) / steps, count: steps as u64 + 1 };
        let is_on = |&position: &f64| {
            let steps = (position - first) / lattice.step;
            (steps - steps.round()).abs() <= TOLERANCE
        };
        positions.0.iter().all(is_on).then_some(lattice)
    }

    /// The same positions from the last to the first.
    pub fn reversed(self) -> Self {
        Self { first: self.first + self.step * (self.count - 1) as f64, step: -self.step, ..self }
    }

    #[inline]
    pub fn index(&self, position: f64) -> usize {
        ((position - self.first) / self.step + 0.5) as usize
    }
}
