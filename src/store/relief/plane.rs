//! A rectangle of one level's values.

use glam::IVec2;

/// A rectangle of a level's samples, in that level's columns and rows.
#[derive(Debug, Clone, Copy)]
pub struct Area {
    pub first: IVec2,
    pub last: IVec2,
}

impl Area {
    pub fn size(self) -> IVec2 {
        self.last - self.first + 1
    }

    pub fn grown(self, by: i32) -> Self {
        Self { first: self.first - by, last: self.last + by }
    }

    /// The least that covers it on the next coarser level.
    pub fn halved(self) -> Self {
        Self { first: self.first >> 1, last: (self.last + 1) >> 1 }
    }
}

#[derive(Debug, Clone)]
pub struct Plane {
    pub area: Area,
    pub values: Vec<f32>,
}

impl Plane {
    pub fn zeros(area: Area) -> Self {
        Self { area, values: vec![0.0; area.size().element_product() as usize] }
    }

    /// The values from a position to the end of its row.
    #[inline(always)]
    pub fn from(&self, at: IVec2) -> &[f32] {
        let (local, width) = ((at - self.area.first).as_usizevec2(), self.area.size().x as usize);
        &self.values[local.y * width + local.x..(local.y + 1) * width]
    }

    /// Each row, with the position at which it starts.
    #[inline(always)]
    pub fn rows_mut(&mut self) -> impl Iterator<Item = (IVec2, &mut [f32])> {
        let (first, width) = (self.area.first, self.area.size().x as usize);
        (first.y..).map(move |y| first.with_y(y)).zip(self.values.chunks_exact_mut(width))
    }

    /// An area of the next finer level, by interpolation.
    #[inline(always)]
    pub fn doubled(&self, area: Area) -> Self {
        let (mut finer, width) = (Self::zeros(area), area.halved().size().x as usize);
        let (mut between, mut wide) = (vec![0.0; width + 1], vec![[0.0; 2]; width]);
        for (start, row) in finer.rows_mut() {
            let (above, below) = (self.from(start >> 1), self.from((start + IVec2::Y) >> 1));
            for ((mean, above), below) in between.iter_mut().zip(above).zip(below) {
                *mean = 0.5 * (above + below);
            }
            for ((pair, left), right) in wide.iter_mut().zip(&between).zip(&between[1..]) {
                *pair = [*left, 0.5 * (left + right)];
            }
            row.copy_from_slice(&wide.as_flattened()[(start.x & 1) as usize..][..row.len()]);
        }
        finer
    }
}
