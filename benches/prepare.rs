//! Times `Layer::prepare` on the CPU at 1080p, in a low flight: while tiles stream, and with all of
//! them resident. Nothing is drawn, and the device is idle at each call, so a software driver's work is
//! left out.
//!
//! The arguments are `.tfan` files. With none, it bakes a landscape of 4097² samples. The output is
//! Markdown.

mod support;

use std::path::PathBuf;
use std::time::Instant;

use terrafan::wgpu::{PollType, TextureFormat};
use terrafan::{Camera, Gpu, GpuMemory, Layer, Style, Target, Terrain, View};

use self::support::flight::camera_at;
use self::support::{
    REFRESH, Result, arguments, baked_landscape, heading, median, ms_since, name_of, plain,
    quantile,
};

const FRAME_COUNT: u32 = 600;
const TARGET: Target = Target {
    colour: Some(TextureFormat::Rgba8UnormSrgb),
    depth: TextureFormat::Depth32Float,
    samples: 1,
};

/// The milliseconds of `prepare` for each of `cameras`, at no more than 60 frames a second.
fn time_frames(
    gpu: &Gpu,
    layer: &mut Layer,
    style: &Style,
    cameras: &[Camera],
) -> Result<Vec<f64>> {
    let time_frame = |camera: &Camera| {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let start = Instant::now();
        layer.prepare(&mut encoder, &[View::new(camera, TARGET)], style, REFRESH)?;
        let prepare_ms = ms_since(start);
        gpu.queue().submit([encoder.finish()]);
        gpu.device().poll(PollType::wait_indefinitely())?;
        std::thread::sleep(REFRESH.saturating_sub(start.elapsed()));
        Ok(prepare_ms)
    };
    cameras.iter().map(time_frame).collect()
}

fn main() -> Result<()> {
    let mut paths = Vec::from_iter(arguments().into_iter().map(PathBuf::from));
    let (gpu, directory) = (Gpu::new()?, tempfile::tempdir()?);
    if paths.is_empty() {
        paths.push(baked_landscape(&gpu, 4097, 0, directory.path())?);
    }
    println!("{}; times in ms", gpu.name());
    heading(
        "Terrain | Look | Layer::new | Warm median | Flight median | Flight 99th percentile | Worst",
    );
    for path in &paths {
        for (look, style) in [("plain", plain()), ("natural", Style::default())] {
            let terrain = Terrain::open(path)?;
            let get_camera = |frame: u32| camera_at(&terrain, (REFRESH * frame).as_secs_f64());
            let cameras: Vec<_> = (0..FRAME_COUNT).map(get_camera).collect::<Result<_>>()?;
            let start = Instant::now();
            let mut layer = Layer::new(&gpu, &terrain, GpuMemory::default())?;
            let new_ms = ms_since(start);
            layer.load(&[View::new(&cameras[0], TARGET)], &style)?;
            let warm = time_frames(&gpu, &mut layer, &style, &[cameras[0]; 120])?;
            let flight = time_frames(&gpu, &mut layer, &style, &cameras)?;
            let [flight_median, p99, worst] =
                [0.5, 0.99, 1.0].map(|fraction| quantile(flight.iter().copied(), fraction));
            println!(
                "| {} | {look} | {new_ms:.0} | {:.3} | {flight_median:.3} | {p99:.3} | {worst:.3} |",
                name_of(path),
                median(warm)
            );
        }
    }
    Ok(())
}
