//! The window. It uses only the library's public interface.
//!
//! In a frame, `panels` lays out the `model` and `controls` moves its camera. Then `app` does what
//! they asked for and has the `stage` draw the terrain, and `screen` shows it all.

mod app;
mod captures;
mod controls;
mod loading;
mod model;
mod navigator;
mod panels;
mod pose;
mod screen;
mod settings;
mod stage;
#[cfg(test)]
mod tests;
mod window;

use std::path::PathBuf;
use std::sync::Arc;

use winit::event_loop::EventLoop;

pub use self::captures::Playback;
pub use self::settings::Settings;
use self::window::Shell;
use crate::cli::Failure;
use crate::cli::framing::Framing;
use crate::cli::input::Input;
use crate::cli::options::Where;

/// Asks for a frame, from any thread.
type Waker = Arc<dyn Fn() + Send + Sync>;

/// What the window starts with.
pub struct Launch {
    pub input: Input,
    pub work: Where,
    pub framing: Framing,
    pub settings: Settings,
    /// The folder for screenshots and recordings.
    pub captures: PathBuf,
    pub playback: Option<Playback>,
}

fn no_window(cause: impl std::fmt::Display) -> Failure {
    // winit starts its messages with a place in its own source.
    let cause = cause.to_string();
    let cause = cause
        .split_once(".rs:")
        .and_then(|(_, rest)| rest.split_once(": "))
        .map_or(&*cause, |pair| pair.1);
    Failure::Failed(format!(
        "cannot open a window: {}. With no display, draw a picture instead: terrafan render INPUT -o OUT.png",
        cause.trim_end_matches('.')
    ))
}

pub fn run(launch: Launch) -> Result<(), Failure> {
    let event_loop = EventLoop::with_user_event().build().map_err(no_window)?;
    let mut shell = Shell::new(launch, event_loop.create_proxy());
    let ran = event_loop.run_app(&mut shell);
    shell.app.save_recording()?;
    ran.map_err(|cause| Failure::Failed(format!("the window failed: {cause}")))?;
    shell.app.ending.take().unwrap_or(Ok(()))
}
