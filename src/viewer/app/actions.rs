//! What the buttons and the keys do.

use std::path::PathBuf;

use terrafan::export::write_png;
use terrafan::{Error, Gpu, Result};

use super::App;
use crate::cli::framing::Framing;
use crate::cli::input::Input;
use crate::cli::print;
use crate::viewer::captures::{Recording, find_unused_path, save_capture};
use crate::viewer::loading::Background;
use crate::viewer::model::Action;

impl App {
    pub(super) fn act(&mut self, action: Action, gpu: &Gpu, context: &egui::Context) -> Result<()> {
        let shot = self.shot();
        let shown = self.scene.as_mut().zip(self.model.navigator.as_mut()).zip(shot);
        match (action, shown) {
            (Action::Open(files), _) => {
                let mut framing = Framing::default();
                framing.fov = self.fov_deg;
                (self.wanted, self.model.typed_path) = (Some((Input::of(files), framing)), None);
                self.playback = None;
            }
            (Action::PickFiles, _) => self.pick(|dialog| dialog.pick_files()),
            (Action::PickFolder, _) => self.pick(|dialog| Some(vec![dialog.pick_folder()?])),
            (Action::CancelLoading, _) => self.loading = None,
            (Action::LoseDevice, _) => gpu.device().destroy(),
            (Action::Quit, _) => self.ending = Some(Ok(())),
            (_, None) => (),
            (Action::ResetView, Some(((scene, navigator), shot))) => {
                scene.framing.size = Some(shot.camera.size);
                self.playback = None;
                navigator.go_to(scene.framing.camera(navigator.terrain())?)?;
            }
            (Action::FaceNorth, Some(((_, navigator), _))) => navigator.face_north()?,
            (Action::Screenshot, Some(((scene, _), shot))) => {
                let Some(stage) = &mut scene.stage else { return Ok(()) };
                let picture = stage.still(shot)?;
                let path = save_capture(&self.captures, "png", |out| write_png(out, &picture))?;
                self.deliver(format!("Saved {}", path.display()), &path.to_string_lossy());
            }
            (Action::CopyCommand, Some(((scene, _), shot))) => {
                let (adapter, output) =
                    (self.work.adapter.as_deref(), find_unused_path(&self.captures, "png"));
                let command =
                    self.model.settings.command(&scene.input, adapter, &shot.camera, &output);
                let command = command.map_err(Error::Setting)?;
                let caveat = shot.frozen.map_or("", |_| ", without the frozen selection");
                self.deliver(format!("Copied the command that draws this view{caveat}"), &command);
                context.copy_text(command);
            }
            (Action::ToggleRecording, _) if self.recording.is_some() => self.save_recording()?,
            (Action::ToggleRecording, _) => self.recording = Some(Recording::default()),
        }
        Ok(())
    }

    fn pick(&mut self, ask: fn(rfd::FileDialog) -> Option<Vec<PathBuf>>) {
        let job = move || ask(rfd::FileDialog::new().set_title("Open a terrain"));
        self.dialog.get_or_insert_with(|| Background::start(&self.wake, job));
    }

    /// Ends the recording, if there is one. One that cannot be saved goes on.
    pub fn save_recording(&mut self) -> Result<()> {
        let Some((recording, navigator)) =
            self.recording.as_mut().zip(self.model.navigator.as_ref())
        else {
            return Ok(());
        };
        recording.note(&navigator.camera);
        let flight = recording.path()?;
        let path = save_capture(&self.captures, "json", |out| flight.write(out))?;
        let news = format!("Saved {:.1} s of flight as {}", flight.duration_s(), path.display());
        self.deliver(news, &path.to_string_lossy());
        self.recording = None;
        Ok(())
    }

    /// Says in the window what was made, and prints it.
    fn deliver(&mut self, news: String, result: &str) {
        self.model.announce(news);
        print(result).unwrap_or_else(|failure| self.fail(failure));
    }
}
