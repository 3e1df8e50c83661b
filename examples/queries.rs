//! Asks a terrain about heights, rays, lines of sight and a collider, with no graphics device.
//!
//! `cargo run --release --example queries -- [DEM]`

use terrafan::glam::{DVec3, dvec3};
use terrafan::{Baker, Cache, Dem, Input, ReadOptions, Terrain};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let terrain = match std::env::args_os().nth(1) {
        Some(path) => {
            let input = Input::open(path, &ReadOptions::default())?;
            input.terrain(&Baker::Cpu, &Cache::default(), &mut |_| ())?
        }
        None => Terrain::new(Dem::demo(1025))?,
    };
    let (placement, cells) = (terrain.placement(), (terrain.size() - 1).as_dvec2());

    // Places on the map are in the input's own X and Y: here, a lattice of 200 × 200.
    let place = |i: u32| {
        let grid = cells.extend(0.0) * dvec3((i % 200).into(), (i / 200).into(), 0.0) / 199.0;
        placement.input_from_world(placement.world_from_grid(grid)).truncate()
    };
    let places = Vec::from_iter((0..200 * 200).map(place));
    let heights_m = terrain.heights_m(&places)?;
    let land: Vec<DVec3> = places
        .iter()
        .zip(heights_m)
        .filter_map(|(at, height_m)| Some(at.extend(height_m?)))
        .collect();
    let top = *land.iter().max_by(|a, b| a.z.total_cmp(&b.z)).ok_or("none of them is on land")?;
    let ground = terrain.ground(top.truncate())?.ok_or("the top is on land")?;
    println!("The highest is {top:.4}, on a slope of {:.1}°", ground.normal.z.acos().to_degrees());

    // Any thread can ask.
    let mast = top + DVec3::Z * 30.0;
    let seen = std::thread::scope(|scope| {
        let count = |points: &[DVec3]| -> terrafan::Result<usize> {
            points.iter().map(|&point| Ok(usize::from(terrain.line_of_sight(mast, point)?))).sum()
        };
        let (north, south) = land.split_at(land.len() / 2);
        let other = scope.spawn(move || count(north));
        Ok::<_, terrafan::Error>(count(south)? + other.join().expect("it does not panic")?)
    })?;
    println!("A mast of 30 m there sees {seen} of the {} points", land.len());

    // Rays are in the world, where they are straight.
    let direction = placement.east_north_up(mast) * dvec3(1.0, 0.0, -0.5);
    match terrain.cast(placement.world_from_input(mast), direction, 50_000.0)? {
        Some(hit) => {
            let at = placement.input_from_world(hit.world);
            println!("A ray down to the east lands {:.1} m away, at {at:.4}", hit.distance_m);
        }
        None => println!("A ray down to the east meets nothing within 50 km"),
    }

    let patch = terrain.height_patch_around(top.truncate(), 500.0)?.ok_or("the top is on land")?;
    let (size, triangles) = (patch.size, patch.mesh().triangles.len());
    println!(
        "A collider for 500 m round it has {}x{} heights, or {triangles} triangles",
        size.x, size.y
    );
    Ok(())
}
