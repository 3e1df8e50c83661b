//! Draws the terrain for as long as the picture is changing, and no longer.

use std::time::{Duration, Instant};

use terrafan::{
    Camera, FrameStats, Gpu, Image, LodSettings, Matrix, Renderer, Result, Style, Terrain, wgpu,
};

use super::Settings;

/// The time that a frame after a rest is taken to follow the last.
const USUAL_STEP: Duration = Duration::from_millis(16);

/// All that a frame depends on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shot {
    pub camera: Camera,
    /// The camera that the mesh is chosen for, if that is another.
    pub frozen: Option<Camera>,
    pub lod: LodSettings,
    pub style: Style,
}

#[derive(Debug)]
pub struct Stage {
    renderer: Renderer,
    drawn: Option<Shot>,
    /// The newest statistics that are known to be of `drawn`.
    stats: Option<FrameStats>,
    /// When the last frame began, unless the picture is at rest.
    last_start: Option<Instant>,
}

impl Stage {
    pub fn new(gpu: &Gpu, terrain: &Terrain, settings: &Settings) -> Result<Self> {
        let renderer = Renderer::with_memory(gpu, terrain, settings.path, settings.memory)?;
        Ok(Self { renderer, drawn: None, stats: None, last_start: None })
    }

    pub fn is_at_rest(&self) -> bool {
        self.last_start.is_none()
    }

    /// Submits a frame if it could differ from the last, or `always`. Returns the statistics of one
    /// that has finished. After an error it rests until the shot changes.
    pub fn advance(&mut self, shot: Shot, always: bool) -> Result<Option<FrameStats>> {
        let (last_start, mut finished) = (self.last_start.take(), None);
        if self.drawn.replace(shot) != Some(shot) || always {
            self.stats = None;
        } else if last_start.is_none() {
            return Ok(None);
        } else {
            // Nothing is moving, so there is time to learn how the last frame turned out.
            finished = self.renderer.finish()?;
            let before = std::mem::replace(&mut self.stats, finished.clone());
            if finished.as_ref().is_some_and(|stats| stats.is_settled(before.as_ref())) {
                return Ok(finished);
            }
        }
        let (start, elapsed) = (Instant::now(), last_start.map_or(USUAL_STEP, |at| at.elapsed()));
        self.renderer.freeze(shot.frozen);
        let earlier = self.renderer.stream(&shot.camera, &shot.lod, &shot.style, elapsed)?;
        self.last_start = Some(start);
        let mut finished = finished.or(earlier);
        // With no timestamps, the time between frames is all that can be had without a stall.
        if let Some(stats) = finished.as_mut().filter(|stats| stats.passes_ms.is_empty()) {
            stats.cpu_ms.extend(last_start.map(|_| ("frame", elapsed.as_secs_f64() * 1e3)));
        }
        Ok(finished)
    }

    /// The picture with every tile that it needs, as `terrafan render` draws it. That has no frozen
    /// selection, which is taken as it is on the screen.
    pub fn still(&mut self, shot: Shot) -> Result<Image<[u8; 4]>> {
        if shot.frozen.is_none() {
            self.drawn = None;
            self.renderer.render(&shot.camera, &shot.lod, &shot.style)?;
        }
        self.renderer.picture()
    }

    pub fn matrix(&mut self, shot: Shot) -> Result<Matrix> {
        self.renderer.selector().resident_matrix(&shot.frozen.unwrap_or(shot.camera), &shot.lod)
    }

    pub fn texture(&self) -> &wgpu::Texture {
        self.renderer.texture()
    }
}
