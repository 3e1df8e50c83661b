//! The refinement of one tile. A sample is named by the index of its word in the tile.

use glam::IVec2;

use super::judge::{Job, Judge};
use super::samples::{SMALL_RANK, SMALL_SCALE, index_of, place_of, small_error, stride};
use super::triangle::Triangle;
use crate::Result;
use crate::bake::sample::height;
use crate::bake::{TILE_BITS, TILE_PITCH};
use crate::export::Surface;
use crate::geo::quadtree::{half_edge, rank};
use crate::store::tile::Words;

/// The vertices that split a square of the grid. Its corners are not among them.
pub struct Tile {
    pub origin: IVec2,
    side: i32,
    vertices: Vec<i32>,
    /// Whether any of them makes small triangles.
    is_fine: bool,
}

impl Tile {
    pub fn new(origin: IVec2, side: i32) -> Self {
        Self { origin, side, vertices: Vec::new(), is_fine: false }
    }

    pub fn centre(&self) -> IVec2 {
        self.origin + self.side / 2
    }

    pub fn vertex_count(&self) -> usize {
        self.vertices.len()
    }

    /// The origin of the other tile that has a vertex of this one's border.
    pub fn across(&self, vertex: IVec2) -> IVec2 {
        self.origin + (vertex - self.centre()) / (self.side / 2) * self.side
    }

    fn triangle(&self, [apex, a, b]: [i32; 3]) -> Triangle {
        let at = |index| self.origin + place_of(index);
        Triangle([at(apex), at(a), at(b)])
    }

    fn roots(&self) -> [[i32; 3]; 2] {
        let roots = Triangle::halves_of(self.origin, self.side);
        roots.map(|root| root.0.map(|corner| index_of(corner - self.origin)))
    }

    /// Whether each sample is a vertex.
    fn marks(&self) -> Vec<bool> {
        let mut marks = vec![false; TILE_PITCH * TILE_PITCH];
        self.vertices.iter().for_each(|&index| marks[index as usize] = true);
        marks
    }

    /// Takes in vertices from its neighbours, and splits all that must be. Returns the vertices
    /// that it added to its border.
    pub fn refine(&mut self, job: &Job, given: &[IVec2]) -> Result<Vec<IVec2>> {
        let (marks, top) = (self.marks(), rank(self.centre()) as usize);
        let mut work = Refiner {
            tile: self,
            judge: Judge::new(job),
            marks,
            waiting: Default::default(),
            plain: None,
            doubtful: job.tolerance.doubtful().map(|steps| (steps * f64::from(SMALL_SCALE)) as i32),
            on_border: Vec::new(),
        };
        work.tile.roots().into_iter().try_for_each(|root| work.judge(root, top))?;
        given.iter().for_each(|&at| work.add(index_of(at - work.tile.origin), rank(at) as usize));
        while let Some(rank) = work.waiting.iter().rposition(|vertices| !vertices.is_empty()) {
            if rank <= SMALL_RANK + 1 && work.plain.is_none() {
                (work.tile.is_fine, work.plain) = (true, work.judge.plain(work.tile.origin)?);
            }
            let vertices = std::mem::take(&mut work.waiting[rank]);
            vertices.iter().try_for_each(|&vertex| work.follow(vertex, rank, rank < top))?;
            work.tile.vertices.extend(vertices);
        }
        work.on_border.retain(|vertex| !given.contains(vertex));
        Ok(work.on_border)
    }

    /// Its triangles on the region's land, in grid space. Neighbours follow each other.
    pub fn surface(self, job: &Job) -> Result<Surface> {
        let (marks, mut judge) = (self.marks(), Judge::new(job));
        let mut leaves = Vec::with_capacity(2 * self.vertices.len() + 2);
        for root in self.roots() {
            add_leaves(&mut leaves, &marks, root, rank(self.centre()) + 1);
        }

        let plain = if self.is_fine { judge.plain(self.origin)? } else { None };
        let mut positions = Vec::with_capacity(self.vertices.len() + 4);
        let mut numbers = vec![0_u32; marks.len()];
        let mut number = |index: i32, height: i32| {
            let number = &mut numbers[index as usize];
            if *number == 0 {
                positions.push((self.origin + place_of(index)).extend(height).as_dvec3());
                *number = positions.len() as u32;
            }
            *number - 1
        };
        let mut triangles = Vec::with_capacity(leaves.len());
        for [i, j, k] in leaves {
            if let Some(words) = &plain {
                let mut corner = |index: i32| number(index, height(words[index as usize]));
                triangles.push([corner(i), corner(j), corner(k)]);
            } else if let Some([a, b, c]) = judge.on_land(self.triangle([i, j, k]))? {
                triangles.push([number(i, a.z), number(j, b.z), number(k, c.z)]);
            }
        }
        let mut surface = Surface { positions, triangles };
        if plain.is_none() {
            surface.crop(job.region);
        }
        Ok(surface)
    }
}

/// Appends the unsplit triangles in one that can be bisected `depth` times.
fn add_leaves(leaves: &mut Vec<[i32; 3]>, marks: &[bool], [apex, a, b]: [i32; 3], depth: u32) {
    let middle = (a + b) >> 1;
    if !marks[middle as usize] {
        return leaves.push([apex, a, b]);
    }
    let halves = [[middle, apex, a], [middle, b, apex]];
    if depth == 1 {
        return leaves.extend(halves);
    }
    // Turning about at each level, the triangles follow Sierpiński's curve.
    let first = depth as usize & 1;
    add_leaves(leaves, marks, halves[first], depth - 1);
    add_leaves(leaves, marks, halves[1 - first], depth - 1);
}

/// A tile that is being refined.
struct Refiner<'a> {
    tile: &'a mut Tile,
    judge: Judge<'a>,
    marks: Vec<bool>,
    /// The new vertices of each rank. One rank is followed at a time, so that branches repeat.
    waiting: [Vec<i32>; 2 * TILE_BITS as usize],
    /// The tile's words, once small triangles need them, if it has no hole and no border.
    plain: Option<Words>,
    /// The errors of a small triangle between which the judge must decide.
    doubtful: [i32; 2],
    on_border: Vec<IVec2>,
}

impl Refiner<'_> {
    #[inline(always)]
    fn add(&mut self, vertex: i32, rank: usize) {
        if !std::mem::replace(&mut self.marks[vertex as usize], true) {
            self.waiting[rank].push(vertex);
        }
    }

    /// Adds the vertex of this rank that splits a triangle, if it must.
    #[inline(always)]
    fn judge(&mut self, corners: [i32; 3], rank: usize) -> Result<()> {
        let middle = (corners[1] + corners[2]) >> 1;
        if self.marks[middle as usize] {
            return Ok(());
        }
        let words = self.plain.as_ref().filter(|_| rank <= SMALL_RANK);
        let must_split = match words.map(|words| small_error(words, corners, rank)) {
            Some(error) if error <= self.doubtful[0] => false,
            Some(error) if error > self.doubtful[1] => true,
            _ => self.judge.must_split(self.tile.triangle(corners))?,
        };
        if must_split {
            self.add(middle, rank);
        }
        Ok(())
    }

    /// Adds the vertices that a new one needs, and judges the triangles that it makes.
    fn follow(&mut self, vertex: i32, rank: usize, needs_apexes: bool) -> Result<()> {
        let local = place_of(vertex);
        let half = half_edge(self.tile.origin + local);
        for half in [half, -half] {
            if (local + half.perp()).as_uvec2().max_element() > self.tile.side as u32 {
                self.on_border.push(self.tile.origin + local);
                continue;
            }
            let apex = vertex + stride(half.perp());
            if needs_apexes {
                self.add(apex, rank + 1);
            }
            if rank > 0 {
                for end in [vertex - stride(half), vertex + stride(half)] {
                    self.judge([vertex, apex, end], rank - 1)?;
                }
            }
        }
        Ok(())
    }
}
