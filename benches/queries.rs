//! Times heights, rays and lines of sight, in millions a second, once their tiles are resident.
//!
//! The arguments are elevation files. With none, it takes the real DEMs in `TERRAFAN_DATA`, if that
//! is set, and bakes a landscape of 16,385² samples to stream from. A terrain is queried within the
//! middle 5,000² samples, which the default memory holds. The output is Markdown.

use std::error::Error;
use std::f64::consts::TAU;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use terrafan::glam::{DVec2, DVec3, UVec2};
use terrafan::{Baker, Cache, Input, Landscape, ReadOptions, Terrain, bake_file};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WINDOW: f64 = 5000.0;
const POINTS: usize = 1 << 21;
const RAYS: usize = 1 << 16;
/// On one thread, each batch counts with the best of its rounds, so that being interrupted does not.
/// On all threads, the whole time counts.
const BATCHES: usize = 512;
const ROUNDS: usize = 4;
const REAL: [&str; 4] =
    ["mt_hood_30m_utm.tif", "puget_1025.tif", "sierra_4097.tif", "rainier_adams_srtm3_filled.tif"];

/// Draws places and rays on a terrain.
struct Dice<'a> {
    terrain: &'a Terrain,
    state: u64,
}

impl Dice<'_> {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        low + (high - low) * (self.state >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// The input's X and Y at shares of the window.
    fn place(&self, shares: DVec2) -> DVec2 {
        let (cells, placement) = ((self.terrain.size() - 1).as_dvec2(), self.terrain.placement());
        let grid = cells / 2.0 + (shares - 0.5) * cells.min(DVec2::splat(WINDOW));
        placement.input_from_world(placement.world_from_grid(grid.extend(0.0))).truncate()
    }

    fn anywhere(&mut self) -> DVec2 {
        let shares = DVec2::new(self.between(0.0, 1.0), self.between(0.0, 1.0));
        self.place(shares)
    }

    /// A point some metres above land, in the input's coordinates.
    fn above(&mut self, metres: f64) -> Result<DVec3> {
        loop {
            let at = self.anywhere();
            if let Some(height_m) = self.terrain.height_m(at)? {
                return Ok(at.extend(height_m + metres));
            }
        }
    }

    /// A ray from above land, on any bearing, within a range of degrees above the level.
    fn ray(&mut self, metres: f64, [low, high]: [f64; 2]) -> Result<[DVec3; 2]> {
        let (from, placement) = (self.above(metres)?, self.terrain.placement());
        let (sine, cosine) = self.between(low, high).to_radians().sin_cos();
        let local = (DVec2::from_angle(self.between(0.0, TAU)) * cosine).extend(sine);
        Ok([placement.world_from_input(from), placement.east_north_up(from) * local])
    }
}

/// Millions a second on one thread and on all, and the share of answers that were yes.
fn time<T: Sync>(items: &[T], ask: impl Fn(&T) -> bool + Sync) -> String {
    time_batches(items, |items| items.iter().filter(|item| ask(item)).count())
}

/// The same, given what counts those answers in a batch.
fn time_batches<T: Sync>(items: &[T], run: impl Fn(&[T]) -> usize + Sync) -> String {
    let share = 100.0 * run(items) as f64 / items.len() as f64;
    let batches = Vec::from_iter(items.chunks(items.len() / BATCHES));
    let rate = |first: usize| {
        let mut best_s = [f64::MAX; BATCHES];
        for batch in (first..first + ROUNDS * BATCHES).map(|i| i % BATCHES) {
            let start = Instant::now();
            black_box(run(batches[batch]));
            best_s[batch] = best_s[batch].min(start.elapsed().as_secs_f64());
        }
        items.len() as f64 / best_s.iter().sum::<f64>() / 1e6
    };
    let alone = rate(0);
    // Each thread starts elsewhere, so that none finds what another has just fetched.
    let (start, threads) = (Instant::now(), rayon::current_num_threads());
    rayon::broadcast(|thread| rate(BATCHES * thread.index() / threads));
    let together = (threads * ROUNDS * items.len()) as f64 / start.elapsed().as_secs_f64() / 1e6;
    format!("{alone:.2} | {together:.2} | {share:.0}%")
}

fn measure(name: &str, terrain: &Terrain) -> Result<()> {
    let row = |query: &str, figures: String| println!("| {name} | {query} | {figures} |");
    let mut dice = Dice { terrain, state: 1 };
    let scattered = Vec::from_iter((0..POINTS).map(|_| dice.anywhere()));
    // Straight tracks of 256 points, about half a cell apart.
    let step = (dice.place(DVec2::ONE) - dice.place(DVec2::ZERO))
        / (2.0 * terrain.size().as_dvec2().min(DVec2::splat(WINDOW)));
    let mut tracks = Vec::new();
    for &start in &scattered[..POINTS / 256] {
        let way = DVec2::from_angle(dice.between(0.0, TAU)) * step;
        tracks.extend((0..256).map(|i| start + way * f64::from(i)));
    }
    let height = |at: &DVec2| black_box(terrain.height_m(*at).expect("a height")).is_some();
    row("Heights, scattered", time(&scattered, height));
    let heights =
        |points: &[DVec2]| terrain.heights_m(points).expect("heights").iter().flatten().count();
    row("Heights, scattered, in batches", time_batches(&scattered, heights));
    row("Heights, along tracks", time(&tracks, height));
    let ground = |at: &DVec2| black_box(terrain.ground(*at).expect("a normal")).is_some();
    row("With normals, scattered", time(&scattered, ground));
    let grounds =
        |points: &[DVec2]| terrain.grounds(points).expect("normals").iter().flatten().count();
    row("With normals, in batches", time_batches(&scattered, grounds));

    // Rays end before they leave the window by far.
    let is_whole = terrain.size().as_dvec2().max_element() <= WINDOW;
    let max_m = if is_whole { f64::INFINITY } else { 800.0 * terrain.placement().cell_m().x };
    let cast = |&[origin, direction]: &[DVec3; 2]| {
        black_box(terrain.cast(origin, direction, max_m).expect("a ray")).is_some()
    };
    for (kind, above_m, degrees) in [
        ("steep", 1000.0, [-90.0, -30.0]),
        ("shallow", 300.0, [-10.0, -1.0]),
        ("grazing", 2.0, [-1.0, 1.0]),
        ("rising", 2.0, [1.0, 20.0]),
    ] {
        let rays = Result::<Vec<_>>::from_iter((0..RAYS).map(|_| dice.ray(above_m, degrees)))?;
        row(&format!("Rays, {kind}"), time(&rays, cast));
    }
    // Over the horizon that an eye has on some bearing, by under a hundredth of a degree.
    let mut misses = Vec::new();
    while misses.len() < RAYS {
        let [origin, level] = dice.ray(2.0, [0.0, 0.0])?;
        let up =
            terrain.placement().east_north_up(terrain.placement().input_from_world(origin)).z_axis;
        let (mut low, mut high) = (-1.0, 1.0);
        for _ in 0..14 {
            let middle = f64::midpoint(low, high);
            *(if cast(&[origin, level + up * middle]) { &mut low } else { &mut high }) = middle;
        }
        misses.push([origin, level + up * high]);
    }
    row("Rays, just missing", time(&misses, cast));

    let pairs =
        Result::<Vec<_>>::from_iter((0..RAYS).map(|_| Ok([dice.above(2.0)?, dice.above(100.0)?])))?;
    let sees = |&[from, to]: &[DVec3; 2]| terrain.line_of_sight(from, to).expect("a line of sight");
    row("Lines of sight", time(&pairs, sees));
    Ok(())
}

fn main() -> Result<()> {
    let arguments = std::env::args_os().skip(1).filter(|argument| argument != "--bench");
    let mut paths: Vec<PathBuf> = arguments.map(PathBuf::from).collect();
    let folder = tempfile::tempdir()?;
    if paths.is_empty() {
        if let Some(data) = std::env::var_os("TERRAFAN_DATA") {
            paths.extend(REAL.map(|name| PathBuf::from(&data).join("real").join(name)));
        }
        let path = folder.path().join("streamed_16385.tfan");
        bake_file(
            &mut Landscape::new(UVec2::splat(16_385), 10.0, 0)?,
            &path,
            &Baker::Cpu,
            &mut |_| (),
        )?;
        paths.push(path);
    }
    println!("| Terrain | Query | One thread | {} threads | Yes |", rayon::current_num_threads());
    println!("|{}", " --- |".repeat(5));
    for path in paths {
        let input = Input::open(&path, &ReadOptions::default())?;
        let terrain = input.terrain(&Baker::Cpu, &Cache::default(), &mut |_| ())?;
        measure(&path.file_stem().unwrap_or_default().to_string_lossy(), &terrain)?;
    }
    Ok(())
}
