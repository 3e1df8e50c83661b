//! Putting a terrain up, and making its stage anew.

use terrafan::glam::UVec2;
use terrafan::{Gpu, Result, Terrain};

use super::App;
use crate::cli::diagnostics::{is_underground, warn_if_no_terrain_visible};
use crate::cli::framing::Framing;
use crate::cli::input::Input;
use crate::cli::print_message;
use crate::viewer::Settings;
use crate::viewer::loading::Loading;
use crate::viewer::model::Model;
use crate::viewer::navigator::Navigator;
use crate::viewer::stage::Stage;

/// The terrain that is up.
pub struct Scene {
    pub input: Input,
    terrain: Terrain,
    /// Where a reset of the view leads.
    pub framing: Framing,
    /// The settings that the stage was made for.
    built_for: Settings,
    pub stage: Option<Stage>,
}

impl App {
    /// Starts the load that is wanted, and follows the one under way.
    pub(super) fn load(&mut self, gpu: &Gpu, context: &egui::Context, size: UVec2) {
        if let Some((input, framing)) = self.wanted.take() {
            let loading = Loading::start(input, self.work.baker(Some(gpu)), &self.wake);
            (self.loading, self.model.notice) = (Some((loading, framing)), None);
        }
        if let Some(loaded) = self.loading.as_ref().and_then(|(loading, _)| loading.job.take())
            && let Some((loading, mut framing)) = self.loading.take()
        {
            framing.size = Some(size);
            let shown = loaded.and_then(|terrain| {
                let shown = self.show(gpu, &loading.input, terrain, framing);
                shown.map_err(|error| loading.input.failure(error))
            });
            shown.unwrap_or_else(|failure| self.fail(failure));
        }
        let step = self.loading.as_ref().map(|(loading, _)| loading.step());
        if std::mem::replace(&mut self.model.loading, step) != self.model.loading {
            context.request_repaint();
        }
    }

    /// Puts up a new terrain. If that fails, the old one stays.
    fn show(&mut self, gpu: &Gpu, input: &Input, terrain: Terrain, framing: Framing) -> Result<()> {
        let built_for = self.model.settings.clone();
        let exaggerated = terrain.exaggerated(built_for.exaggeration)?;
        let camera = framing.camera(&exaggerated)?;
        let navigator = Navigator::new(&exaggerated, camera)?;
        if self.playback.is_none() {
            if is_underground(&exaggerated, &camera)? {
                print_message("note: --eye is under the ground, so the viewer starts above it");
            }
            warn_if_no_terrain_visible(&exaggerated, &[navigator.camera])?;
        }
        let stage = Some(Stage::new(gpu, &exaggerated, &built_for)?);
        self.save_recording()?;
        let model = &mut self.model;
        (model.navigator, model.shown_exaggeration) = (Some(navigator), built_for.exaggeration);
        (model.frozen, model.matrix, model.frames) = Default::default();
        if !terrain.metadata().notes.is_empty() {
            model.announce(terrain.metadata().notes.join("\n"));
        }
        self.scene = Some(Scene { input: input.clone(), terrain, framing, built_for, stage });
        Ok(())
    }

    /// Makes a stage, if there is none or a setting needs another. If that fails, the settings go back.
    pub(super) fn rebuild(&mut self, gpu: &Gpu) -> Result<()> {
        let Model {
            settings, navigator: Some(navigator), frozen, frames, shown_exaggeration, ..
        } = &mut self.model
        else {
            return Ok(());
        };
        let Some(scene) = &mut self.scene else { return Ok(()) };
        let key = |settings: &Settings| (settings.exaggeration, settings.path, settings.memory);
        if scene.stage.is_some() && key(settings) == key(&scene.built_for) {
            return Ok(());
        }
        let made = (scene.terrain.exaggerated(settings.exaggeration))
            .and_then(|terrain| Ok((Stage::new(gpu, &terrain, settings)?, terrain)));
        let (stage, terrain) = made.inspect_err(|_| {
            (settings.exaggeration, settings.path, settings.memory) = key(&scene.built_for);
        })?;
        let factor = settings.exaggeration / scene.built_for.exaggeration;
        (scene.stage, scene.built_for) = (Some(stage), settings.clone());
        *shown_exaggeration = settings.exaggeration;
        // The times of one path say nothing of the other's.
        frames.clear();
        if factor != 1.0 {
            *frozen = None;
            navigator.rescale(&terrain, factor)?;
        }
        Ok(())
    }
}
