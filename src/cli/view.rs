//! `terrafan view`.

use std::path::PathBuf;

use terrafan::CameraPath;

use super::Failure;
use super::look::LookArgs;
use super::options::View;
use crate::viewer::{self, Launch, Playback, Settings};

#[derive(Debug, clap::Args)]
#[command(
    mut_arg("size", |size| size.help("The window's size in pixels [default: 1280x720 at the screen's scale]")),
    mut_arg("strict", |strict| strict.hide(true)),
    mut_arg("ortho", |ortho| ortho.hide(true)),
    mut_arg("ortho_height", |ortho| ortho.hide(true)),
    after_help = "Press H in the window for the keys. The word `view` can be left out.

Examples:
  terrafan
  terrafan dem.tif --exaggeration 2
  terrafan view dem.tif --path flight.json"
)]
pub struct Args {
    /// The folder for screenshots and recorded paths
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    captures: PathBuf,
    /// Start by flying along this camera path
    #[arg(long, value_name = "PATH.json")]
    path: Option<PathBuf>,
    /// Fly the path in this many frames, however long they take, and then close
    #[arg(long, value_name = "N", requires = "path", value_parser = clap::value_parser!(u32).range(1..))]
    frames: Option<u32>,
    #[command(flatten)]
    look: LookArgs,
    #[command(flatten)]
    view: View,
}

pub fn run(Args { captures, path, frames, look, view }: Args) -> Result<(), Failure> {
    view.reject_strict("view")?;
    let settings = Settings {
        lod: view.settings()?,
        style: look.style(view.light())?,
        ramp: look.ramp_text().into(),
        path: view.work.path(),
        memory: view.memory()?,
        exaggeration: view.exaggeration,
    };
    if view.framing.is_orthographic() {
        return Err(Failure::Usage(
            "the viewer flies in perspective; use `render` for --ortho".into(),
        ));
    }
    if !captures.is_dir() {
        let folder = captures.display();
        return Err(Failure::Usage(format!("{folder} is no folder; make it, or choose another")));
    }
    let path = path.map(CameraPath::read).transpose()?;
    let playback = path.map(|path| Playback::new(path, frames));
    let View { input, work, framing, .. } = view;
    viewer::run(Launch { input, work, framing, settings, captures, playback })
}
