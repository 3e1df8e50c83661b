//! What the timestamps cost, and how much of a frame they account for.
//!
//! Frames with and without them take turns, so that both meet the same load on the machine. The
//! cost is the median of the pairs' ratios. The output is Markdown.

mod support;

use std::time::{Duration, Instant};

use terrafan::{Camera, Dem, Gpu, LodPath, LodSettings, Renderer, Style, Terrain};

use self::support::{Result, frame, heading, plain, quantile};

/// Size, whether the look is natural, and seconds.
const CASES: [([u32; 2], bool, u64); 2] = [([320, 180], false, 12), ([480, 270], true, 36)];
/// Where a renderer's buffers happen to lie changes its speed, so new ones are made this many times.
const ROUNDS: u32 = 6;

/// The milliseconds of a timed frame, of an untimed one, and of the first's passes.
type Pair = [f64; 3];

/// The median, and the ends of its 95% confidence interval.
fn median(pairs: &[Pair], of: fn(&Pair) -> f64) -> [f64; 3] {
    let doubt = (pairs.len() as f64).sqrt().recip().min(0.5);
    [0.5, 0.5 - doubt, 0.5 + doubt].map(|share| quantile(pairs.iter().map(of), share))
}

fn frame_ms(renderer: &mut Renderer, camera: &Camera, style: &Style) -> Result<[f64; 2]> {
    let (stats, whole_ms) =
        frame(renderer, camera, &LodSettings::default(), style, Duration::from_secs(1))?;
    let passes = stats.passes_ms.iter().filter(|(name, _)| **name != "bake");
    Ok([whole_ms, passes.map(|(_, ms)| ms).sum()])
}

fn main() -> Result<()> {
    let (gpu, terrain) = (Gpu::new()?, Terrain::new(Dem::demo(1025))?);
    println!("{}", gpu.name());
    heading("Picture | Pairs | Frame, ms | Passes / frame | Cost | 95% interval");
    for (size, is_natural, seconds) in CASES {
        let style = if is_natural { Style::default() } else { plain() };
        let (camera, mut pairs) = (terrain.overview(60.0, size.into()), Vec::new());
        let warm = |gpu: &Gpu| -> Result<Renderer> {
            let mut renderer = Renderer::new(gpu, &terrain, LodPath::Gpu)?;
            renderer.render(&camera, &LodSettings::default(), &style)?;
            frame_ms(&mut renderer, &camera, &style).map(|_| renderer)
        };
        for _ in 0..ROUNDS {
            let mut renderers = [warm(&gpu)?, warm(&gpu.clone().without_timestamps())?];
            let end = Instant::now() + Duration::from_secs(seconds) / ROUNDS;
            while Instant::now() < end {
                let mut ms = [[0.0; 2]; 2];
                for i in [pairs.len() % 2, 1 - pairs.len() % 2] {
                    ms[i] = frame_ms(&mut renderers[i], &camera, &style)?;
                }
                pairs.push([ms[0][0], ms[1][0], ms[0][1]]);
            }
        }
        let [cost, least, most] = median(&pairs, |ms| 100.0 * (ms[0] / ms[1] - 1.0));
        println!(
            "| {}×{}, {:?} | {} | {:.1} | {:.1}% | {cost:+.1}% | {least:+.1}% to {most:+.1}% |",
            size[0],
            size[1],
            style.look,
            pairs.len(),
            median(&pairs, |ms| ms[0])[0],
            median(&pairs, |ms| 100.0 * ms[2] / ms[0])[0],
        );
    }
    Ok(())
}
