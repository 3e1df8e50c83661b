//! Screenshots and recorded flights, under names that no file has yet.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Instant;

use terrafan::export::{Output, Sidecar, Sink};
use terrafan::{Camera, CameraPath, Error, Keyframe, Placement, Result};

/// A recording keeps a camera this often at most. The path's curve fills in the rest.
const KEYFRAME_S: f64 = 0.1;

/// The first of `terrafan-1`, `terrafan-2` and so on that neither exists nor has a sidecar.
pub fn find_unused_path(directory: &Path, extension: &str) -> PathBuf {
    let directory = std::path::absolute(directory).unwrap_or_else(|_| directory.into());
    let is_unused = |path: &PathBuf| {
        path.symlink_metadata().is_err()
            && Sidecar::find_all(path, false).is_ok_and(|sidecars| sidecars.is_empty())
    };
    let mut paths = (1_u64..).map(|index| directory.join(format!("terrafan-{index}.{extension}")));
    paths.find(is_unused).expect("a directory has finitely many entries")
}

/// Saves what `write` produces under an unused name in `directory`, and returns its path.
pub fn save_capture(
    directory: &Path,
    extension: &str,
    write: impl FnOnce(&mut dyn Sink) -> io::Result<()>,
) -> Result<PathBuf> {
    // An empty file reserves the name, which another viewer may have chosen too.
    let path = loop {
        let path = find_unused_path(directory, extension);
        match File::create_new(&path) {
            Ok(_) => break path,
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => (),
            Err(cause) => return Err(Error::Write { path, cause }),
        }
    };
    let result = Output::new(&path, write).and_then(|output| Output::save_all([output]));
    result.inspect_err(|_| drop(fs::remove_file(&path))).map(|()| path)
}

#[derive(Debug, Default)]
pub struct Recording {
    start: Option<Instant>,
    keyframes: Vec<Keyframe>,
}

impl Recording {
    /// Notes where the camera is. It must be told in every frame.
    pub fn note(&mut self, camera: &Camera) {
        let time_s = self.start.get_or_insert_with(Instant::now).elapsed().as_secs_f64();
        self.note_at(time_s, camera);
    }

    pub fn note_at(&mut self, time_s: f64, camera: &Camera) {
        if let [.., before, last] = &mut self.keyframes[..] {
            let was_at_rest = (before.eye, before.target) == (last.eye, last.target);
            match (was_at_rest, (last.eye, last.target) != (camera.eye, camera.target)) {
                // No frames are drawn during a rest, which lasted until just now.
                (true, true) => last.time_s = last.time_s.max(time_s - KEYFRAME_S),
                (true, false) => _ = self.keyframes.pop(),
                (false, true) if last.time_s - before.time_s < KEYFRAME_S => {
                    _ = self.keyframes.pop()
                }
                (false, _) => (),
            }
        }
        if self.keyframes.last().is_none_or(|last| last.time_s < time_s) {
            self.keyframes.push(Keyframe { time_s, eye: camera.eye, target: camera.target });
        }
    }

    pub fn path(&self) -> Result<CameraPath> {
        CameraPath::new(self.keyframes.clone())
    }
}

/// A flight along a path, by the clock or in a count of frames.
#[derive(Debug)]
pub struct Playback {
    path: CameraPath,
    pub frames: Option<u32>,
    frame: u32,
    start: Option<Instant>,
}

impl Playback {
    pub fn new(path: CameraPath, frames: Option<u32>) -> Self {
        Self { path, frames, frame: 0, start: None }
    }

    /// The camera for the next frame, and whether that is the last.
    pub fn next(&mut self, camera: Camera, placement: &Placement) -> (Camera, bool) {
        let clock_s = self.start.get_or_insert_with(Instant::now).elapsed().as_secs_f64();
        let after_s = self.frames.map_or(clock_s, |all| self.path.frame_time_s(self.frame, all));
        self.frame += 1;
        let is_last =
            self.frames.map_or(clock_s >= self.path.duration_s(), |all| self.frame >= all);
        (self.path.place(camera, after_s, placement), is_last)
    }
}
