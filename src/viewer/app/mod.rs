//! The application between the panels and the device: the terrain that is up, and the next one.

mod actions;
mod scene;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use terrafan::glam::UVec2;
use terrafan::{Error, Gpu, Result, wgpu};

use self::scene::Scene;
use super::captures::{Playback, Recording};
use super::loading::{Background, Loading};
use super::model::{Action, Model};
use super::stage::Shot;
use super::{Launch, Settings, Waker};
use crate::cli::framing::Framing;
use crate::cli::input::Input;
use crate::cli::options::Where;
use crate::cli::{Failure, escape_control_chars, print_message};

/// The matrix has to be waited for, so it is read no more often than this while the view moves.
const MATRIX_EVERY: Duration = Duration::from_millis(200);

pub struct App {
    pub model: Model,
    pub work: Where,
    /// How it ends, once it is to.
    pub ending: Option<Result<(), Failure>>,
    scene: Option<Scene>,
    /// What is to be opened as soon as there is a device, and what is being opened.
    wanted: Option<(Input, Framing)>,
    loading: Option<(Loading, Framing)>,
    dialog: Option<Background<Option<Vec<PathBuf>>>>,
    recording: Option<Recording>,
    playback: Option<Playback>,
    matrix_read: Option<Instant>,
    captures: PathBuf,
    fov_deg: f64,
    wake: Waker,
}

impl App {
    pub fn new(launch: Launch, wake: Waker) -> Self {
        let Launch { input, work, framing, settings, captures, playback } = launch;
        Self {
            model: Model { settings, ..Model::default() },
            work,
            ending: None,
            scene: None,
            wanted: Some((input, framing)),
            loading: None,
            dialog: None,
            recording: None,
            playback,
            matrix_read: None,
            captures,
            fov_deg: framing.fov,
            wake,
        }
    }

    pub fn title(&self) -> String {
        let name =
            |scene: &Scene| format!("{} - terrafan", escape_control_chars(&scene.input.name()));
        self.scene.as_ref().map_or("terrafan".into(), name)
    }

    pub fn picture(&self) -> Option<&wgpu::Texture> {
        Some(self.scene.as_ref()?.stage.as_ref()?.texture())
    }

    /// Lets go of all that is on a device that has been lost.
    pub fn forget_device(&mut self) {
        self.scene.iter_mut().for_each(|scene| scene.stage = None);
    }

    /// Does all that the last layout asked for, and draws a picture of `size` if it has changed.
    ///
    /// # Errors
    /// Only if the device has failed. Others are shown in the window.
    pub fn update(&mut self, gpu: &Gpu, context: &egui::Context, size: UVec2) -> Result<()> {
        if let Some(picked) = self.dialog.as_ref().and_then(Background::take) {
            self.model.actions.extend(picked.map(Action::Open));
            self.dialog = None;
        }
        if let Some(navigator) = &mut self.model.navigator {
            navigator.camera.size = size;
        }
        for action in std::mem::take(&mut self.model.actions) {
            let done = self.act(action, gpu, context);
            self.survive(done, context)?;
            context.request_repaint();
        }
        self.load(gpu, context, size);
        let drawn = self.draw(gpu, context);
        self.survive(drawn, context)
    }

    fn survive(&mut self, result: Result<()>, context: &egui::Context) -> Result<()> {
        match result {
            Ok(()) | Err(Error::Device(_)) => return result,
            // One that comes back in every frame must not keep the window drawing.
            Err(error)
                if self.model.notice.as_ref().is_some_and(|up| up.text == error.to_string()) =>
            {
                return Ok(());
            }
            Err(error) => self.fail(error.into()),
        }
        context.request_repaint();
        Ok(())
    }

    fn fail(&mut self, failure: Failure) {
        // A flight of so many frames is run by a script, which cannot dismiss a message.
        if self.playback.take().is_some_and(|playback| playback.frames.is_some()) {
            self.ending = Some(Err(failure));
        } else {
            print_message(&format!("error: {failure}"));
            self.model.complain(failure.to_string());
        }
    }

    fn shot(&self) -> Option<Shot> {
        let Model { navigator, frozen, settings: Settings { lod, style, .. }, .. } = &self.model;
        Some(Shot { camera: navigator.as_ref()?.camera, frozen: *frozen, lod: *lod, style: *style })
    }

    /// Moves the camera along a path that is being played, and notes it for one being recorded.
    fn fly(&mut self, context: &egui::Context) -> Result<()> {
        self.model.is_recording = self.recording.is_some();
        let Some(navigator) = &mut self.model.navigator else { return Ok(()) };
        if let Some(playback) = &mut self.playback {
            let (camera, is_last) =
                playback.next(navigator.camera, navigator.terrain().placement());
            navigator.go_to(camera)?;
            if self.playback.take_if(|_| is_last).is_some_and(|ended| ended.frames.is_some()) {
                self.ending = Some(Ok(()));
            }
            context.request_repaint();
        }
        if let Some(recording) = &mut self.recording {
            recording.note(&navigator.camera);
        }
        Ok(())
    }

    fn draw(&mut self, gpu: &Gpu, context: &egui::Context) -> Result<()> {
        // A new stage starts from the coarsest tiles, so it waits until a slider is let go.
        if !context.egui_is_using_pointer() || self.picture().is_none() {
            self.rebuild(gpu)?;
        }
        self.fly(context)?;
        let shot = self.shot();
        let stage = self.scene.as_mut().and_then(|scene| scene.stage.as_mut());
        let Some((stage, shot)) = stage.zip(shot) else { return Ok(()) };
        let (model, was_at_rest) = (&mut self.model, stage.is_at_rest());
        let mut read_error = None;
        if let Some(stats) = stage.advance(shot, model.draws_always)? {
            // A tile that stays unreadable is reported once.
            let is_reported = model.frames.back().is_some_and(|last| last.read_error.is_some());
            read_error = stats.read_error.clone().filter(|_| !is_reported);
            model.remember(stats);
        }
        let has_changed = !(was_at_rest && stage.is_at_rest());
        let is_due =
            stage.is_at_rest() || self.matrix_read.is_none_or(|at| at.elapsed() > MATRIX_EVERY);
        if !model.shows_matrix {
            (model.matrix, self.matrix_read) = (None, None);
        } else if self.matrix_read.is_none() || (has_changed && is_due) {
            self.matrix_read = Some(Instant::now());
            model.matrix = Some(stage.matrix(shot)?);
            context.request_repaint();
        }
        if has_changed {
            context.request_repaint();
        }
        read_error.map_or(Ok(()), |message| Err(Error::Terrain(message)))
    }
}
