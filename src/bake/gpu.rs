//! Runs `shaders/bake.wgsl`, which explains the layout of its buffers.

use encase::ShaderType;
use glam::IVec2;
use wgpu::BufferUsages;

use super::record::{
    DELTA_SHIFT, ERROR_SHIFT, EXACT_LEVELS, HALF_BITS, LATTICE_BITS, Packed, RANGE_SHIFT,
    VARIANCE_SHIFT,
};
use super::sample::{HEIGHT_MASK, ON_SURFACE, VALID_CELL};
use super::tilt::{DEVIATION_SHIFT, MOST_DEVIATION, RISE_SHIFT, Tilt};
use super::{Baked, FIRST_KEPT_NORMALS, Lattice, TILE_BITS, TILE_CELLS, TILE_PITCH, team};
use crate::Result;
use crate::gpu::Gpu;
use crate::gpu::binding::{Binding, Resources};
use crate::gpu::profiler::Profiler;
use crate::gpu::readback::Readback;
use crate::gpu::shader::{Constants, GROUP_SIZE, Grid, Shader, constants, wgsl};

/// What `shaders/record.wgsl` and `shaders/tilt.wgsl` need.
pub const RECORD_CONSTANTS: Constants = constants![
    HALF_BITS,
    ERROR_SHIFT,
    DELTA_SHIFT,
    VARIANCE_SHIFT,
    RANGE_SHIFT,
    RISE_SHIFT,
    DEVIATION_SHIFT,
    MOST_DEVIATION
];

pub const BAKE: Shader = Shader {
    name: "bake",
    constants: &[
        RECORD_CONSTANTS,
        constants![HEIGHT_MASK, ON_SURFACE, VALID_CELL],
        constants![EXACT_LEVELS, LATTICE_BITS, TILE_BITS, TILE_PITCH, FIRST_KEPT_NORMALS],
    ],
    body: &[wgsl!("record", "tilt", "bake", "bake_slopes")],
};

/// One dispatch. Its places are indices into the buffer of records.
#[derive(Debug, Default, ShaderType)]
pub struct Job {
    pub nodes: u32,
    pub level: u32,
    /// 1 if the first node's diagonal rises to the right.
    pub first_rises: u32,
    pub results_at: u32,
    pub children_at: u32,
    /// An index into the buffer of normals instead.
    pub normals_at: u32,
    /// Threads to a node.
    pub team: u32,
}

/// The buffers of one submission.
struct Buffers {
    samples: wgpu::Buffer,
    normals: wgpu::Buffer,
    records: wgpu::Buffer,
    tilts: wgpu::Buffer,
}

/// The starts of the buffers that the shaders write.
struct Found {
    normals: Vec<IVec2>,
    records: Vec<Packed>,
    tilts: Vec<Tilt>,
}

pub fn bake_exact(
    gpu: &Gpu,
    tiles: &[&[u32]],
    first_level: u32,
    spent_ms: &mut f64,
) -> Result<Vec<Baked>> {
    if tiles.is_empty() {
        return Ok(Vec::new());
    }
    let in_tile = |level: u32| 1_usize << (2 * (TILE_BITS - 1 - level));
    let nodes = |level: u32| (tiles.len() * in_tile(level)) as u32;
    // The moments come first, then the levels from the coarsest, so that what is kept is one run.
    let end = |level: u32| nodes(EXACT_LEVELS - 1) + (level..EXACT_LEVELS).map(nodes).sum::<u32>();
    let kept_normals = ((TILE_CELLS as usize >> FIRST_KEPT_NORMALS) + 1).pow(2);
    let normals_at = (tiles.len() * kept_normals) as u32;
    let job = |level: u32| Job {
        nodes: nodes(level),
        level,
        results_at: end(level + 1),
        children_at: end(level),
        normals_at,
        team: team(level),
        ..Job::default()
    };
    let jobs: Vec<Job> = (0..EXACT_LEVELS).map(job).collect();
    let samples = (tiles.len() * TILE_PITCH.pow(2)) as u64;
    let buffers = Buffers {
        samples: storage(gpu, 4 * samples, 0, tiles),
        normals: storage(gpu, 8 * (u64::from(normals_at) + samples), 0, &[]),
        records: storage(gpu, 16 * u64::from(end(0)), 0, &[]),
        tilts: storage(gpu, 16 * u64::from(end(0)), 0, &[]),
    };
    let found = run(gpu, tiles.len() as u32, &jobs, &buffers, end(first_level), spent_ms)?;

    let of_tile = |tile: usize| {
        let run = |at: u32, level| {
            let start = at as usize + tile * in_tile(level);
            start..start + in_tile(level)
        };
        let levels = |all: &[[u32; 4]]| {
            (first_level..EXACT_LEVELS).map(|k| all[run(end(k + 1), k)].to_vec()).collect()
        };
        Baked {
            levels: levels(&found.records),
            tilts: levels(&found.tilts),
            normals: found.normals[tile * kept_normals..][..kept_normals].to_vec(),
            moments: bytemuck::cast_slice(&found.records[run(0, EXACT_LEVELS - 1)]).to_vec(),
        }
    };
    Ok((0..tiles.len()).map(of_tile).collect())
}

pub fn bake_merged(gpu: &Gpu, lattice: &Lattice, spent_ms: &mut f64) -> Result<Baked> {
    let (nodes, level) = (lattice.nodes() as u32, lattice.level);
    let first_rises = u32::from(!lattice.first_falls);
    let job = Job {
        nodes,
        level,
        first_rises,
        results_at: nodes,
        children_at: 2 * nodes,
        normals_at: 0,
        team: GROUP_SIZE,
    };
    let below: [&[u32]; 3] = [
        lattice.children.as_flattened(),
        bytemuck::cast_slice(&lattice.moments),
        lattice.parts.as_flattened(),
    ];
    let after = |start: u64, runs: &[&[u32]]| {
        let size = start + runs.iter().map(|words| size_of_val(*words) as u64).sum::<u64>();
        storage(gpu, size, start, runs)
    };
    let buffers = Buffers {
        samples: after(0, &[&lattice.samples]),
        normals: after(0, &[bytemuck::cast_slice(&lattice.normals)]),
        records: after(16 * u64::from(job.children_at), &below),
        tilts: after(16 * u64::from(job.children_at), &[lattice.tilts.as_flattened()]),
    };
    let mut found = run(gpu, 0, &[job], &buffers, 2 * nodes, spent_ms)?;
    Ok(Baked {
        levels: vec![found.records.split_off(nodes as usize)],
        tilts: vec![found.tilts.split_off(nodes as usize)],
        normals: Vec::new(),
        moments: bytemuck::cast_slice(&found.records).to_vec(),
    })
}

/// A buffer with runs of words one after another from a byte offset.
fn storage(gpu: &Gpu, size: u64, mut offset: u64, runs: &[&[u32]]) -> wgpu::Buffer {
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
    let buffer = gpu.buffer("bake", size, usage);
    for run in runs {
        gpu.queue.write_buffer(&buffer, offset, bytemuck::cast_slice(run));
        offset += size_of_val(*run) as u64;
    }
    buffer
}

/// Runs the jobs in order: on tiles, after their normals, or with none on a lattice. Returns the
/// first `kept` records and tilts.
fn run(
    gpu: &Gpu,
    tiles: u32,
    jobs: &[Job],
    buffers: &Buffers,
    kept: u32,
    spent_ms: &mut f64,
) -> Result<Found> {
    use Binding::{Normals, Records, Samples, Tilts};
    let resources = Resources::default()
        .with_buffer(Binding::Grid, &gpu.uniform::<Grid>("grid"))
        .with_buffer(Samples, &buffers.samples)
        .with_buffer(Normals, &buffers.normals)
        .with_buffer(Records, &buffers.records)
        .with_buffer(Tilts, &buffers.tilts);

    let mut profiler = Profiler::new(gpu);
    let mut encoder = profiler.begin(gpu);
    let mut pass = profiler.compute_pass(&mut encoder, "bake");
    let mut dispatch = |entry_point, used: &[Binding], job: &Job, [threads, times]: [u32; 2]| {
        let pipeline = BAKE.compute(gpu, entry_point, &[]);
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(
            0,
            &resources.group(gpu, &pipeline.get_bind_group_layout(0), used),
            &[],
        );
        pass.set_bind_group(1, &gpu.argument(&pipeline.get_bind_group_layout(1), job), &[]);
        pass.dispatch_workgroups(threads.div_ceil(GROUP_SIZE), times, 1);
    };
    if tiles > 0 {
        let samples = (TILE_CELLS as u32 + 1).pow(2);
        dispatch("bake_normals", &[Samples, Normals], &jobs[0], [samples, tiles]);
    }
    for job in jobs {
        let entry_point = if tiles > 0 { "bake_exact" } else { "bake_merged" };
        let used = [Binding::Grid, Samples, Normals, Records, Tilts];
        dispatch(entry_point, &used, job, [job.nodes * job.team, 1]);
    }
    drop(pass);

    let (nodes, normals) = (16 * u64::from(kept), 8 * u64::from(jobs[0].normals_at));
    let requested =
        [(&buffers.records, nodes), (&buffers.tilts, nodes), (&buffers.normals, normals)];
    let readback = Readback::record_buffers(gpu, &mut encoder, &requested);
    let times = profiler.submit(gpu, encoder);
    times.wait(gpu)?;
    *spent_ms += times.read_ms(gpu)?.iter().map(|(_, ms)| ms).sum::<f64>();
    let words: Vec<u32> = readback.read_values(gpu)?;
    let (records, rest) = words.split_at(4 * kept as usize);
    let (tilts, normals) = rest.split_at(4 * kept as usize);
    Ok(Found {
        normals: bytemuck::cast_slice(normals).to_vec(),
        records: records.as_chunks().0.to_vec(),
        tilts: tilts.as_chunks().0.to_vec(),
    })
}
