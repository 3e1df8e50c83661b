//! Frames a second of `terrafan fly` round its default orbit, beside drawing the same frames with
//! nothing read back, and beside writing each before the next is drawn.
//!
//! The arguments are elevation files. With none, it makes a landscape. Each way is timed less a flight
//! of one frame, which leaves out the start. The output is Markdown.

mod support;

use std::path::{Path, PathBuf};

use terrafan::export::{Output, write_png};
use terrafan::{
    Baker, Cache, CameraPath, Gpu, Input, LodPath, LodSettings, Look, ReadOptions, Renderer, Style,
};

use self::support::{
    FULL_HD, Result, arguments, baked_landscape, figures, heading, name_of, run, terrafan, timed,
};

const FRAMES: u32 = 21;

/// Draws the orbit, and writes it if there is a folder.
fn draw(gpu: &Gpu, input: &Path, look: Look, frames: u32, folder: Option<&Path>) -> Result<()> {
    let input = Input::open(input, &ReadOptions::default())?;
    let terrain = input.terrain(&Baker::suited_to(gpu), &Cache::default(), &mut |_| ())?;
    let (start, style) = (terrain.overview(60.0, FULL_HD), Style { look, ..Style::default() });
    let path = CameraPath::orbit(&terrain, &start)?;
    let mut renderer = Renderer::new(gpu, &terrain, LodPath::Gpu)?;
    for frame in 0..frames {
        let camera = path.place(start, path.frame_time_s(frame, frames), terrain.placement());
        renderer.render(&camera, &LodSettings::default(), &style)?;
        if let Some(folder) = folder {
            let (picture, name) = (renderer.picture()?, format!("{frame}.png"));
            Output::save_all([Output::new(folder.join(name), |out| write_png(out, &picture))?])?;
        }
    }
    Ok(())
}

fn fly(input: &Path, look: &str, frames: u32, folder: &Path) -> Result<()> {
    let options = ["--look", look, "--frames", &frames.to_string()];
    run(terrafan().arg("fly").arg(input).arg("-o").arg(folder).args(options)).map(drop)
}

fn rate(flight: impl Fn(u32) -> Result<()>) -> Result<f64> {
    let ms = |frames| timed(|| flight(frames)).map(|((), ms)| ms);
    // The first compiles the shaders.
    let (_, one_ms, all_ms) = (ms(1)?, ms(1)?, ms(FRAMES)?);
    Ok(1e3 * f64::from(FRAMES - 1) / (all_ms - one_ms))
}

fn main() -> Result<()> {
    let mut inputs = Vec::from_iter(arguments().into_iter().map(PathBuf::from));
    let (gpu, folder) = (Gpu::new()?, tempfile::tempdir()?);
    if inputs.is_empty() {
        inputs.push(baked_landscape(&gpu, 2049, 0, folder.path())?);
    }
    heading("Terrain | Look | Drawing alone | `fly` | Writing in turn");
    for input in &inputs {
        for (look, name) in [(Look::Plain, "plain"), (Look::Natural, "natural")] {
            let rates = [
                rate(|frames| draw(&gpu, input, look, frames, None))?,
                rate(|frames| fly(input, name, frames, folder.path()))?,
                rate(|frames| draw(&gpu, input, look, frames, Some(folder.path())))?,
            ];
            println!("| {} | {name} | {} |", name_of(input), figures(rates));
        }
    }
    Ok(())
}
