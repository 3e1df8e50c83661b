//! What the panels show and change. It needs no window and no device.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use terrafan::{Camera, FrameStats, Matrix};

use super::Settings;
use super::loading::Step;
use super::navigator::Navigator;

/// How many frames the profiler remembers.
pub const HISTORY: usize = 240;
const NEWS_LASTS: Duration = Duration::from_secs(6);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    Detail,
    Look,
    Debug,
    Profiler,
}

/// What a panel or a key asks of the application.
#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    Open(Vec<PathBuf>),
    PickFiles,
    PickFolder,
    CancelLoading,
    ResetView,
    FaceNorth,
    Screenshot,
    CopyCommand,
    ToggleRecording,
    LoseDevice,
    Quit,
}

#[derive(Debug)]
pub struct Notice {
    pub text: String,
    /// When it goes by itself. An error stays until it is dismissed.
    pub until: Option<Instant>,
}

#[derive(Debug, Default)]
pub struct Model {
    pub settings: Settings,
    pub navigator: Option<Navigator>,
    /// The exaggeration of the navigator's terrain. The setting runs ahead while its slider is held.
    pub shown_exaggeration: f64,
    /// The camera that the mesh is chosen for, if that is not the one that it is seen from.
    pub frozen: Option<Camera>,
    pub tab: Option<Tab>,
    pub shows_keys: bool,
    pub hides_panels: bool,
    pub draws_always: bool,
    /// The path that is being typed, while the dialog for opening is up.
    pub typed_path: Option<String>,
    pub shows_matrix: bool,
    pub matrix: Option<Matrix>,
    /// How many times the picture of the matrix is magnified, as a power of two.
    pub matrix_zoom: u32,
    pub loading: Option<Step>,
    pub is_recording: bool,
    pub notice: Option<Notice>,
    /// The newest last.
    pub frames: VecDeque<FrameStats>,
    pub actions: Vec<Action>,
}

impl Model {
    pub fn announce(&mut self, text: String) {
        self.notice = Some(Notice { text, until: Some(Instant::now() + NEWS_LASTS) });
    }

    pub fn complain(&mut self, text: String) {
        self.notice = Some(Notice { text, until: None });
    }

    pub fn remember(&mut self, frame: FrameStats) {
        self.frames.drain(..self.frames.len().saturating_sub(HISTORY - 1));
        self.frames.push_back(frame);
    }

    pub fn toggle(&mut self, tab: Tab) {
        self.tab = Some(tab).filter(|&tab| self.tab != Some(tab));
    }

    pub fn toggle_freeze(&mut self) {
        let camera = self.navigator.as_ref().map(|navigator| navigator.camera);
        self.frozen = camera.filter(|_| self.frozen.is_none());
    }
}
