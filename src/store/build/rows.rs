//! A window of whole rows that slides down a grid.

use glam::{IVec2, ivec2};

#[derive(Debug)]
pub struct Rows<T> {
    pub size: IVec2,
    first: i32,
    data: Vec<T>,
}

impl<T: Copy + Default> Rows<T> {
    pub fn new(size: IVec2) -> Self {
        Self { size, first: 0, data: Vec::new() }
    }

    fn index(&self, y: i32) -> usize {
        (y - self.first) as usize * self.size.x as usize
    }

    /// The row after the last that is held.
    pub fn end(&self) -> i32 {
        self.first + (self.data.len() / self.size.x as usize) as i32
    }

    /// Whether the rows before `end` have been added, as far as the grid has them.
    pub fn reaches(&self, end: i32) -> bool {
        self.end() >= end.min(self.size.y)
    }

    /// Adds blank rows up to `end`, as far as the grid has them, and returns them.
    pub fn extend_to(&mut self, end: i32) -> &mut [T] {
        let (old, new) = (self.data.len(), self.index(end.clamp(self.end(), self.size.y)));
        self.data.reserve_exact(new - old);
        self.data.resize(new, T::default());
        &mut self.data[old..]
    }

    pub fn drop_before(&mut self, y: i32) {
        let y = y.clamp(self.first, (self.end() - 1).max(self.first));
        self.data.drain(..self.index(y));
        self.first = y;
    }

    /// A row, or the nearest that the grid has.
    pub fn row(&self, y: i32) -> &[T] {
        &self.data[self.index(y.clamp(0, self.size.y - 1))..][..self.size.x as usize]
    }

    /// The rows from `y` on.
    pub fn rest_mut(&mut self, y: i32) -> &mut [T] {
        let start = self.index(y);
        &mut self.data[start..]
    }

    /// A copy of a rectangle that starts in the grid or just before it. What lies beyond the grid is
    /// `outside` of the nearest entry.
    pub fn window(&self, origin: IVec2, size: IVec2, outside: impl Fn(T) -> T) -> Vec<T> {
        let mut window = Vec::with_capacity(size.element_product() as usize);
        for y in origin.y..origin.y + size.y {
            let (row, start) = (self.row(y), window.len());
            window.resize(start + (-origin.x).max(0) as usize, outside(row[0]));
            window.extend(
                &row[origin.x.max(0) as usize..row.len().min((origin.x + size.x) as usize)],
            );
            window.resize(start + size.x as usize, outside(row[row.len() - 1]));
            if !(0..self.size.y).contains(&y) {
                window[start..].iter_mut().for_each(|entry| *entry = outside(*entry));
            }
        }
        window
    }

    /// Adds every other entry of every other row of a finer grid, as far as that has come.
    pub fn thin_from(&mut self, finer: &Self, outside: impl Fn(T) -> T) {
        while let y = self.end()
            && y < self.size.y
            && finer.reaches(2 * y + 1)
        {
            let row = finer.window(ivec2(0, 2 * y), ivec2(2 * self.size.x, 1), &outside);
            let added = self.extend_to(y + 1);
            added.iter_mut().zip(row.iter().step_by(2)).for_each(|(to, from)| *to = *from);
        }
    }

    /// Overwrites as much of a square as the grid has.
    pub fn paste(&mut self, origin: IVec2, square: &[T]) {
        let side = square.len().isqrt();
        let width = side.min((self.size.x - origin.x) as usize);
        for (y, row) in (origin.y..self.end()).zip(square.chunks(side)) {
            self.rest_mut(y)[origin.x as usize..][..width].copy_from_slice(&row[..width]);
        }
    }
}
