//! The queries against a search of every triangle, over random terrains.

use proptest::prelude::*;
use terrafan::glam::{DVec2, DVec3, IVec2, UVec2, dvec3, ivec2};
use terrafan::{Baker, Dem, Ellipsoid, Terrain, bake_file};

use crate::properties::{config, land};
use crate::queries::earth;
use crate::support::random;
use crate::waves::Waves;

/// A line that passes within this share of a triangle's edge may be taken to hit it or to miss it.
const DOUBT: f64 = 1e-5;

/// The triangles of a rectangle of samples, from the definition of the true surface.
pub fn triangles(terrain: &Terrain, first: IVec2, size: IVec2) -> Vec<[DVec3; 3]> {
    let mut all = Vec::new();
    for cell in (0..size.y - 1).flat_map(|y| (0..size.x - 1).map(move |x| first + ivec2(x, y))) {
        let (odd, even) = (cell | 1, (cell + 1) & !1);
        let corners = [odd, odd.with_x(even.x), even, odd.with_y(even.y)];
        if let [Some(a), Some(b), Some(c), Some(d)] =
            corners.map(|at| terrain.position(at).unwrap())
        {
            all.extend([[a, b, c], [a, c, d]]);
        }
    }
    all
}

/// A triangle that a line meets, and whether it is well inside it.
#[derive(Debug)]
struct Met {
    distance_m: f64,
    normal: DVec3,
    is_sure: bool,
}

struct Search<'a> {
    terrain: &'a Terrain,
    triangles: Vec<[DVec3; 3]>,
    /// The rectangle of samples.
    first: DVec2,
    cells: DVec2,
    /// On an ellipsoid, a ray that goes below all the triangles may end in the body.
    floor_m: f64,
    close_m: f64,
    seed: u32,
}

impl<'a> Search<'a> {
    fn new(terrain: &'a Terrain, first: IVec2, size: IVec2, seed: u32) -> Self {
        Self::with_triangles(terrain, triangles(terrain, first, size), [first, size], seed)
    }

    fn with_triangles(
        terrain: &'a Terrain,
        triangles: Vec<[DVec3; 3]>,
        [first, size]: [IVec2; 2],
        seed: u32,
    ) -> Self {
        let placement = terrain.placement();
        let floor_m = placement.ellipsoid().map_or(f64::MIN, |_| {
            let points =
                triangles.iter().flat_map(|&[a, b, c]| [a, (a + c) / 2.0, (a + b + c) / 3.0]);
            points.map(|point| placement.input_from_world(point).z).fold(f64::MAX, f64::min)
        });
        let (first, cells) = (first.as_dvec2(), (size - 1).as_dvec2());
        let close_m = 1e-5 * placement.cell_m().max_element();
        Self { terrain, triangles, first, cells, floor_m, close_m, seed }
    }

    fn whole(terrain: &'a Terrain, seed: u32) -> Self {
        // The column after the last is on the surface only if it closes a seam.
        let size = terrain.size().as_ivec2() + IVec2::X;
        // So are two rows beyond each end only if they are a pole cap.
        let triangles = triangles(terrain, ivec2(0, -2), size + ivec2(0, 4));
        Self::with_triangles(terrain, triangles, [IVec2::ZERO, size], seed)
    }

    fn roll(&mut self) -> f64 {
        self.seed += 1;
        f64::from(random(self.seed, 7, 1)) + f64::from(random(self.seed, 3, 2)) / 16e6
    }

    fn triangle(&mut self) -> [DVec3; 3] {
        let share = self.roll() * 0.999;
        self.triangles[(share * self.triangles.len() as f64) as usize]
    }

    /// A point in the input's coordinates, up to `spill` of the rectangle beyond it.
    fn point(&mut self, spill: f64) -> DVec3 {
        let shares = DVec2::new(self.roll(), self.roll()) * (1.0 + 2.0 * spill) - spill;
        let (placement, grid) = (self.terrain.placement(), self.first + shares * self.cells);
        let near = self.triangle()[0];
        let input = placement.input_from_world(placement.world_from_grid(grid.extend(0.0)));
        let ground_m = self.terrain.height_m(input.truncate()).unwrap();
        let rise_m = placement.cell_m().x * (0.01 + 30.0 * self.roll().powi(4));
        let side = if self.roll() < 0.15 { -0.3 } else { 1.0 };
        input.with_z(ground_m.unwrap_or(placement.input_from_world(near).z) + side * rise_m)
    }

    /// Möller and Trumbore's test of each triangle.
    fn along(&self, origin: DVec3, direction: DVec3) -> Vec<Met> {
        let meet = |&[a, b, c]: &[DVec3; 3]| {
            let (p, q) = (direction.cross(c - a), (origin - a).cross(b - a));
            let [u, v, distance_m] =
                [p.dot(origin - a), q.dot(direction), q.dot(c - a)].map(|n| n / p.dot(b - a));
            let inside = dvec3(u, v, 1.0 - u - v);
            inside.cmpgt(DVec3::splat(-DOUBT)).all().then(|| Met {
                distance_m,
                normal: (b - a).cross(c - a).normalize(),
                is_sure: inside.min_element() > DOUBT,
            })
        };
        self.triangles.iter().filter_map(meet).collect()
    }

    /// The input's coordinates of points along a line.
    fn between(&self, from: DVec3, to: DVec3, steps: u32) -> impl Iterator<Item = DVec3> {
        let points = (0..=steps).map(move |i| from.lerp(to, f64::from(i) / f64::from(steps)));
        points.map(|point| self.terrain.placement().input_from_world(point))
    }

    fn check_ground(&mut self, spill: f64) {
        let (input, placement) = (self.point(spill), self.terrain.placement());
        let (at, axes) = (input.truncate(), placement.east_north_up(input));
        let mut met = self.along(placement.world_from_input(at.extend(0.0)), axes.z_axis);
        let far_side_m = placement.ellipsoid().map_or(f64::MIN, |body| -0.9 * body.equator_m);
        met.retain(|met| met.distance_m > far_side_m);
        let ground = self.terrain.ground(at).unwrap();
        assert_eq!(ground.map(|ground| ground.height_m), self.terrain.height_m(at).unwrap());
        let Some(ground) = ground else {
            return assert!(met.iter().all(|met| !met.is_sure), "{at}: {met:?}");
        };
        let agrees = |met: &Met| {
            (met.distance_m - ground.height_m).abs() < self.close_m
                && met.normal.dot(axes * ground.normal).abs() > 1.0 - 1e-9
        };
        // On an ellipsoid, an outline's straight edge leaves a sliver of its cell uncovered.
        let row = placement.grid_from_world(placement.world_from_input(input)).y;
        let is_in_sliver = placement.ellipsoid().is_some_and(|body| {
            let [low_m, high_m] = self.terrain.range_m();
            let cell_m = placement.cell_m();
            let sliver_m = cell_m.length() * (cell_m.length() + high_m - low_m) / body.equator_m;
            met.is_empty() && (row - row.round()).abs() * cell_m.y < sliver_m
        });
        assert!(met.iter().any(agrees) || is_in_sliver, "{at}: {ground:?} {met:?}");
        assert!(ground.normal.z > 0.0 && ground.normal.is_normalized());
    }

    fn check_ray(&self, origin: DVec3, direction: DVec3, max_m: f64) -> bool {
        let (direction, hit) =
            (direction.normalize(), self.terrain.cast(origin, direction, max_m).unwrap());
        let met = self.along(origin, direction);
        let end_m = hit.map_or(max_m, |hit| hit.distance_m);
        let is_missed = |met: &&Met| {
            met.is_sure
                && (self.close_m..end_m - self.close_m).contains(&met.distance_m)
                && (self.between(origin, origin + direction * met.distance_m, 999))
                    .all(|point| point.z >= self.floor_m)
        };
        assert!(!met.iter().any(|met| is_missed(&met)), "{origin} {direction}: {hit:?} {met:?}");
        let Some(hit) = hit else { return false };
        let agrees = |met: &Met| {
            (met.distance_m - hit.distance_m).abs() < self.close_m
                && met.normal.dot(hit.normal).abs() > 1.0 - 1e-9
        };
        assert!(met.iter().any(agrees), "{origin} {direction}: {hit:?} {met:?}");
        assert!((0.0..=max_m).contains(&hit.distance_m));
        assert!(hit.world.distance(origin + direction * hit.distance_m) < self.close_m);
        let placement = self.terrain.placement();
        let up = placement.east_north_up(placement.input_from_world(hit.world)).z_axis;
        assert!(hit.normal.dot(up) > -1e-6, "{hit:?}");
        true
    }

    fn check_sight(&self, ends: [DVec3; 2]) -> bool {
        let placement = self.terrain.placement();
        let graze_m = placement.cell_m().min_element().min(1.0) / 1000.0;
        let [from, to] = ends.map(|end| placement.world_from_input(end + DVec3::Z * graze_m));
        let mut met = self.along(from, (to - from).normalize());
        met.retain(|met| (0.0..from.distance(to)).contains(&met.distance_m));
        let is_buried = |point: &DVec3| {
            self.terrain
                .height_m(point.truncate())
                .unwrap()
                .is_some_and(|ground_m| point.z < ground_m)
        };
        let sees = self.terrain.line_of_sight(ends[0], ends[1]).unwrap();
        assert_eq!(sees, self.terrain.line_of_sight(ends[1], ends[0]).unwrap(), "{ends:?}");
        if sees {
            assert!(met.iter().all(|met| !met.is_sure), "{ends:?}: {met:?}");
            assert_eq!(self.between(from, to, 200).find(is_buried), None, "{ends:?}");
        } else {
            let mut points = self.between(from, to, 99_999);
            let is_hidden = |point: DVec3| point.z < self.floor_m || is_buried(&point);
            assert!(!met.is_empty() || points.any(is_hidden), "{ends:?}");
        }
        sees
    }

    /// Rays reach up to `spill` of the rectangle beyond it. Returns how many of one kind hit, and how
    /// many lines of sight were clear.
    fn check(&mut self, rounds: u32, spill: f64) -> [u32; 2] {
        let (placement, mut counts) = (*self.terrain.placement(), [0; 2]);
        for _ in 0..rounds {
            self.check_ground(spill);
            self.check_ground(0.0);
            let (a, b) = (self.point(spill), self.point(spill));
            let (from, to) = (placement.world_from_input(a), placement.world_from_input(b));
            let max_m =
                if spill == 0.0 || self.roll() < 0.3 { from.distance(to) } else { f64::INFINITY };
            counts[0] += u32::from(self.check_ray(from, to - from, max_m));
            counts[1] += u32::from(self.check_sight([a, b]));

            // No ray slips past a corner or between two triangles, and none is lost along an axis.
            let [p, q, _] = self.triangle();
            let goal = if self.roll() < 0.5 { p } else { p.lerp(q, self.roll()) };
            let back = (DVec3::AXES[self.seed as usize % 3] * (from - goal)).normalize()
                * placement.cell_m().x;
            for origin in [from, goal + back * 3.0].into_iter().filter(|_| spill > 0.0) {
                let hits =
                    self.check_ray(origin, goal - origin, origin.distance(goal) + self.close_m);
                let is_edge_on = (self.along(origin, (goal - origin).normalize()).iter())
                    .filter(|met| (met.distance_m - origin.distance(goal)).abs() < self.close_m)
                    .all(|met| met.normal.dot(goal - origin).abs() < self.close_m);
                let is_deep = self.between(origin, goal, 99).any(|point| point.z < self.floor_m);
                assert!(hits || is_edge_on || is_deep, "{origin} to {goal}");
            }
        }
        counts
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn queries_agree_with_brute_force(land in land(), exaggeration in 0.5..2.0, seed in 0..1_u32 << 30) {
        let terrain = land.terrain().exaggerated(exaggeration).unwrap();
        let mut search = Search::whole(&terrain, seed);
        search.check(8, 0.2);

        // The corners of triangles have heights, on outlines too, alone or in a batch.
        let corners = Vec::from_iter((0..99).map(|i| terrain.placement().input_from_world(search.triangle()[i % 3])));
        let mut points = Vec::from_iter(corners.iter().map(|corner| corner.truncate()));
        points.extend((0..99).map(|_| search.point(0.2).truncate()));
        let fresh = terrain.with_query_memory(0);
        let (heights_m, grounds) = (fresh.heights_m(&points).unwrap(), fresh.grounds(&points).unwrap());
        for (i, &at) in points.iter().enumerate() {
            assert_eq!((heights_m[i], grounds[i]), (terrain.height_m(at).unwrap(), terrain.ground(at).unwrap()));
            // A pole has many samples.
            let is_pole = terrain.placement().ellipsoid().is_some() && at.y.abs() > 89.999_999;
            if i < corners.len() && !is_pole {
                assert!((heights_m[i].unwrap() - corners[i].z).abs() < search.close_m, "{at}");
            }
        }
    }
}

fn assert_mixed([hits, clear]: [u32; 2], rounds: u32) {
    let mixed = rounds / 30..=rounds - rounds / 30;
    assert!(mixed.contains(&hits) && mixed.contains(&clear), "{hits} and {clear} of {rounds}");
}

#[test]
fn queries_agree_on_a_globe_and_round_a_pole() {
    assert_mixed(Search::whole(&earth(), 0).check(400, 0.01), 400);
    let mut dem = Dem::from_fn(UVec2::new(361, 9), 1.0, |col, row| 300.0 * random(col, row, 4));
    dem.meta.georeference.geotransform = Some([9.5, 1.0, 0.0, -89.915, 0.0, -0.01]);
    dem.meta.georeference.ellipsoid = Some(Ellipsoid::WGS84);
    assert_mixed(Search::whole(&Terrain::new(dem).unwrap(), 0).check(300, 0.1), 300);
}

#[test]
fn queries_agree_on_a_streamed_strip_in_feet_that_their_memory_cannot_hold() {
    let hills = |col: u32, row| (col as f32 / 5000.0).cos() * 40.0 + random(col, row, 3);
    let mut dem = Dem::from_fn(UVec2::new(20_000, 3), 2.0, hills);
    dem.meta.georeference.unit_m = 0.3048;
    let file = tempfile::NamedTempFile::new().unwrap();
    bake_file(&mut &dem, file.path(), &Baker::Cpu, &mut |_| ()).unwrap();
    let terrain = Terrain::open(file.path()).unwrap().with_query_memory(0);
    std::thread::scope(|scope| {
        for (thread, terrain) in (0..3).zip([&terrain; 3]) {
            scope.spawn(move || {
                assert_mixed(Search::whole(terrain, thread << 20).check(30, 0.05), 30)
            });
        }
    });
}

#[test]
fn queries_agree_far_into_a_formula() {
    let terrain = Terrain::computed(Waves::new((1 << 22) + 1)).unwrap();
    // Four blocks of every size meet in the middle of this.
    let mut search = Search::new(&terrain, IVec2::splat((3 << 20) - 70), IVec2::splat(140), 0);
    assert_mixed(search.check(150, 0.0), 150);
}
