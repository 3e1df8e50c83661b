//! Warm frames of terrafan and of CDLOD, in turns.

use terrafan::{
    Camera, Dem, FrameStats, Gpu, Image, LodPath, LodSettings, ReadOptions, Renderer, Terrain,
};

use crate::cdlod::{Cdlod, Heights, Plan, Tree, least_ranges};
use crate::fields::{Field, View};
use crate::support::{
    REFRESH, Result, figures, frame, heading, in_turns, lod_ms, median, plain, timed,
};

/// The shares of the samples in view that CDLOD may draw over 1 px off.
const SHARES_OVER: [f64; 2] = [0.0, 0.001];

pub struct Row {
    pub stats: FrameStats,
    pub reference_triangles: Option<f64>,
    pub frame_ms: f64,
    pub lod_ms: f64,
    /// As in [`SHARES_OVER`].
    pub cdlod_ms: [f64; 2],
}

pub fn start_table() {
    heading(
        "View | Triangles | Select | Constrain | Emit | Draw | Frame | CPU path \
        | CDLOD, all: patch | Triangles | Frame | CDLOD, 99.9%: patch | Triangles | Frame",
    );
}

/// The plan with the size of patch that draws a range fastest.
fn fastest<'a>(
    heights: &'a Heights,
    camera: &Camera,
    range: f32,
    renderer: &Renderer,
) -> Result<Cdlod<'a>> {
    let make = |plan| Cdlod::new(heights, camera, plan, renderer.texture());
    let mut all: Vec<Cdlod> = Plan::all(range).map(make).collect::<Result<_>>()?;
    let time = |one: &mut Cdlod| Ok([timed(|| one.frame())?.1]);
    // Slow frames need fewer rounds, and are no longer than their compilation.
    let first = in_turns(&mut all, 1, time)?;
    let rounds = (1e3 / first[0][0]).min(21.0) as usize;
    let times = if rounds == 0 { first } else { in_turns(&mut all, rounds | 1, time)? };
    let best = all.into_iter().zip(times).min_by(|a, b| a.1[0].total_cmp(&b.1[0]));
    Ok(best.ok_or("no size of patch fits")?.0)
}

/// The baseline must show what terrafan does, or its time means nothing.
fn check_alike(ours: &Image<[u8; 4]>, theirs: &Image<[u8; 4]>) -> Result<()> {
    let apart = ours.pixels.iter().zip(&theirs.pixels).map(|(a, b)| u64::from(a[0].abs_diff(b[0])));
    match apart.sum::<u64>() as f64 / ours.pixels.len() as f64 {
        ..3.0 => Ok(()),
        levels => Err(format!("CDLOD's picture differs by {levels:.1} levels on average").into()),
    }
}

/// Prints a row for each view.
pub fn race(gpu: &Gpu, field: &Field, seed: u64) -> Result<Vec<Row>> {
    let dem = Dem::open(&field.path, &ReadOptions::default())?;
    let terrain = &Terrain::bake(&mut &dem, &terrafan::Baker::Cpu)?;
    let tree = &Tree::new(&dem, terrain)?;
    let mut heights = Heights::new(gpu, tree, terrain)?;
    let [mut renderer, mut reference] =
        [Renderer::new(gpu, terrain, LodPath::Gpu)?, Renderer::new(gpu, terrain, LodPath::Cpu)?];
    let (settings, style) = (&LodSettings::default(), &plain());

    let mut rows = Vec::new();
    for View { name, camera, reference_triangles } in field.views(terrain, seed)? {
        let on_cpu = |_| Ok(reference.render(&camera, settings, style)?.cpu_ms);
        let on_cpu: Vec<_> = (0..3).map(on_cpu).collect::<Result<_>>()?;
        let stages = ["select", "constrain", "emit", "morph"];
        let cpu_ms = median(on_cpu.iter().map(|ms| stages.iter().map(|stage| ms[stage]).sum()));

        let stats = renderer.render(&camera, settings, style)?;
        let picture = renderer.picture()?;
        heights.aim(&camera)?;
        let mut rivals = Vec::new();
        for range in
            least_ranges(tree, terrain, &camera.projection(terrain.placement())?, SHARES_OVER)
        {
            let rival = fastest(&heights, &camera, range, &renderer)?;
            let triangles = rival.frame()?;
            check_alike(&picture, &renderer.picture()?)?;
            rivals.push((rival, triangles));
        }

        let rounds = if gpu.is_software() { 7 } else { 101 };
        let [select, constrain, emit, lod_ms, draw, frame_ms, all, most] =
            in_turns(&mut [()], rounds, |()| {
                let [all, most] = [0, 1].map(|i| timed(|| rivals[i].0.frame()));
                let (stats, ms) = frame(&mut renderer, &camera, settings, style, REFRESH)?;
                if stats.lod.error_bound_px != Some(1.0) {
                    return Err(format!("{name} is not within 1 px: {stats:?}").into());
                }
                let [select, constrain, emit, draw] =
                    ["select", "constrain", "emit", "draw"].map(|pass| stats.passes_ms[pass]);
                Ok([select, constrain, emit, lod_ms(&stats), draw, ms, all?.1, most?.1])
            })?[0];

        let own =
            figures([stats.lod.triangles.into(), select, constrain, emit, draw, frame_ms, cpu_ms]);
        let theirs = rivals.iter().zip([all, most]).map(|((rival, triangles), ms)| {
            format!("{} | {}", rival.plan.patch_cells, figures([*triangles as f64, ms]))
        });
        println!("| {} {name} | {own} | {} |", field.name, Vec::from_iter(theirs).join(" | "));
        rows.push(Row { stats, reference_triangles, frame_ms, lod_ms, cdlod_ms: [all, most] });
    }
    Ok(rows)
}
