//! A low flight over a terrain that is streamed while it goes.

use std::time::{Duration, Instant};

use terrafan::glam::{DVec2, DVec3};
use terrafan::{Camera, FrameStats, Lens, LodSettings, Renderer, Terrain};

use super::{FULL_HD, REFRESH, Result, figures, frame, median, plain, quantile};

const LENGTH: Duration = Duration::from_secs(30);
/// With fewer, the 99th percentile would be little more than the worst frame.
const LEAST_FRAMES: usize = 300;
const CELLS_A_SECOND: f64 = 500.0;
const CELLS_ABOVE_GROUND: f64 = 200.0;

pub const HEADINGS: &str = "Frames | Triangles | Median frame | 99th percentile | Worst | Frames within 1 px \
    | Median bound | Worst bound | Device MiB";

/// The camera after some seconds of a circle round the terrain's middle.
pub fn camera_at(terrain: &Terrain, seconds: f64) -> Result<Camera> {
    let (middle, cell_m) = (terrain.size().as_dvec2() / 2.0, terrain.placement().cell_m().x);
    let radius = middle.min_element() * 0.6;
    let above = |angle: f64, cells: f64| -> Result<DVec3> {
        let ground = terrain.position((middle + radius * DVec2::from_angle(angle)).as_ivec2())?;
        Ok(ground.ok_or("the flight crosses a hole")? + DVec3::Z * cells * cell_m)
    };
    let angle = seconds * CELLS_A_SECOND / radius;
    let eye = above(angle, CELLS_ABOVE_GROUND)?;
    let ahead = (above(angle + 0.3, 0.0)? - eye).truncate().normalize();
    let [eye, target] =
        [eye, eye + ahead.extend(-0.3)].map(|point| terrain.placement().input_from_world(point));
    Ok(Camera { eye, target, lens: Lens::Perspective { fov_deg: 60.0 }, size: FULL_HD })
}

/// Each frame, with its milliseconds.
pub struct Flight(Vec<(FrameStats, f64)>);

impl Flight {
    /// Flies in real time, and draws no more often than a display would show it.
    pub fn fly(terrain: &Terrain, renderer: &mut Renderer) -> Result<Self> {
        let settings = LodSettings::default();
        renderer.render(&camera_at(terrain, 0.0)?, &settings, &plain())?;
        let (start, mut elapsed, mut frames) = (Instant::now(), Duration::ZERO, Vec::new());
        while start.elapsed() < LENGTH || frames.len() < LEAST_FRAMES {
            let camera = camera_at(terrain, start.elapsed().as_secs_f64())?;
            let began = Instant::now();
            frames.push(frame(renderer, &camera, &settings, &plain(), elapsed)?);
            std::thread::sleep(REFRESH.saturating_sub(began.elapsed()));
            elapsed = began.elapsed();
        }
        Ok(Self(frames))
    }

    pub fn frame_ms(&self, share: f64) -> f64 {
        quantile(self.0.iter().map(|(_, ms)| *ms), share)
    }

    /// The cells under [`HEADINGS`].
    pub fn cells(&self) -> String {
        let all = self.0.iter().map(|(stats, _)| stats);
        let bounds = all.clone().map(|stats| stats.lod.error_bound_px.unwrap_or(f64::INFINITY));
        format!(
            "{} | {} | {}% | {} | {}",
            self.0.len(),
            figures([
                median(all.clone().map(|stats| stats.lod.triangles.into())),
                self.frame_ms(0.5),
                self.frame_ms(0.99),
                self.frame_ms(1.0)
            ]),
            100 * bounds.clone().filter(|&px| px <= 1.0).count() / self.0.len(),
            figures([median(bounds.clone()), quantile(bounds, 1.0)]),
            all.map(|stats| stats.gpu_bytes >> 20).max().unwrap_or(0),
        )
    }
}
