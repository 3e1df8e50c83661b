//! A directory of numbered frames, which appear all together or not at all.
//!
//! They are written to a hidden staging directory inside it, and moved out once the last is complete.
//! A killed process leaves the staging directory behind, and the next run deletes it.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use terrafan::export::Transaction;
use terrafan::{Error, Image, Result};

use super::frame_marker::{encode_frame, is_own_frame};
use crate::cli::Failure;
use crate::cli::output::commit_rasters;

/// The frames' names, in ffmpeg's syntax.
pub const FRAME_PATTERN: &str = "frame_%06d.png";
pub const MAX_FRAME_COUNT: u32 = 1_000_000;
const STAGING_NAME: &str = ".terrafan-unfinished";
const LOCK_NAME: &str = "lock";

fn get_frame_path(directory: &Path, index: u32) -> PathBuf {
    directory.join(FRAME_PATTERN.replace("%06d", &format!("{index:06}")))
}

fn write_error(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Write { path: path.into(), cause }
}

/// The index and the lowercase extension of each entry of `directory` named `frame_NNNNNN.EXTENSION`.
fn list_numbered_entries(directory: &Path) -> Result<BTreeSet<(u32, String)>> {
    let entries = match fs::read_dir(directory) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(BTreeSet::new()),
        entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>),
    };
    let parse_entry = |entry: fs::DirEntry| {
        // On a case-insensitive file system, `Frame_000000.PNG` would be replaced too.
        let name = entry.file_name().to_str()?.to_ascii_lowercase();
        let (digits, extension) = name.strip_prefix("frame_")?.split_once('.')?;
        Some((digits.parse().ok().filter(|_| digits.len() == 6)?, extension.into()))
    };
    Ok(entries.map_err(write_error(directory))?.into_iter().filter_map(parse_entry).collect())
}

/// The index and path of each entry of `directory` that has a frame's name, in order.
fn list_frames(directory: &Path) -> Result<Vec<(u32, PathBuf)>> {
    let entries = list_numbered_entries(directory)?.into_iter();
    Ok(entries
        .filter(|(_, extension)| extension == "png")
        .map(|(index, _)| (index, get_frame_path(directory, index)))
        .filter(|(_, path)| path.symlink_metadata().is_ok())
        .collect())
}

/// The paths of those of the first `frame_count` frames that may have a sidecar in `directory`.
pub fn list_frames_with_sidecars(directory: &Path, frame_count: u32) -> Result<BTreeSet<PathBuf>> {
    let entries = list_numbered_entries(directory)?.into_iter();
    Ok(entries
        .filter(|(index, extension)| *index < frame_count && extension != "png")
        .map(|(index, _)| get_frame_path(directory, index))
        .collect())
}

/// As [`list_frames`], but fails unless each is an unmodified frame of an earlier run.
pub fn list_own_frames(directory: &Path) -> Result<Vec<(u32, PathBuf)>> {
    let frames = list_frames(directory)?;
    for (index, path) in &frames {
        if !is_own_frame(*index, path).map_err(write_error(path))? {
            return Err(write_error(directory)(io::Error::other(format!(
                "{} is not a frame that `terrafan fly` wrote, or has been edited or renamed since; \
                 move it, or choose another directory",
                path.display()
            ))));
        }
    }
    Ok(frames)
}

/// Stages frames for a directory. Dropping it without a commit leaves the directory unchanged.
pub struct FrameSequenceWriter {
    directory: PathBuf,
    staging_directory: PathBuf,
    /// The directories that did not exist before, from the innermost.
    created_directories: Vec<PathBuf>,
    /// Excludes other processes.
    lock_file: Option<File>,
}

impl FrameSequenceWriter {
    pub fn new(directory: &Path) -> Result<Self> {
        let staging_directory = directory.join(STAGING_NAME);
        let lock_path = staging_directory.join(LOCK_NAME);
        let has_entries =
            staging_directory.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        if staging_directory.is_symlink() || (has_entries && !lock_path.is_file()) {
            let cause = "`terrafan fly` did not create it; move it, or choose another directory";
            return Err(write_error(&staging_directory)(io::Error::other(cause)));
        }
        let missing_directories = directory.ancestors().take_while(|ancestor| !ancestor.exists());
        let mut writer = Self {
            directory: directory.into(),
            staging_directory,
            created_directories: missing_directories.map(PathBuf::from).collect(),
            lock_file: None,
        };
        let lock_file = fs::create_dir_all(&writer.staging_directory)
            .and_then(|()| File::options().write(true).create(true).truncate(false).open(lock_path))
            .map_err(write_error(directory))?;
        // On a file system without locks, other processes cannot be detected.
        if let Err(TryLockError::WouldBlock) = lock_file.try_lock() {
            let cause =
                "another `terrafan fly` is writing there; wait, or choose another directory";
            return Err(write_error(directory)(io::Error::other(cause)));
        }
        writer.lock_file = Some(lock_file);
        for (_, stale_path) in list_frames(&writer.staging_directory)? {
            fs::remove_file(&stale_path).map_err(write_error(&stale_path))?;
        }
        Ok(writer)
    }

    pub fn write_frame(&self, index: u32, image: &Image<[u8; 4]>) -> Result<()> {
        let write = || {
            let mut file = File::create(get_frame_path(&self.staging_directory, index))?;
            file.write_all(&encode_frame(index, image)?)?;
            file.sync_all()
        };
        write().map_err(write_error(&get_frame_path(&self.directory, index)))
    }

    /// Replaces the directory's frames with the `frame_count` staged ones. Returns how many old
    /// frames had a higher index, and were removed so that they do not play at the end of the film.
    pub fn commit(self, frame_count: u32) -> Result<usize, Failure> {
        // A frame may have been added or edited while this run was drawing.
        let mut surplus_frames = list_own_frames(&self.directory)?;
        surplus_frames.retain(|&(index, _)| index >= frame_count);
        let mut transaction = Transaction::default();
        for index in 0..frame_count {
            let staged_path = get_frame_path(&self.staging_directory, index);
            transaction.rename(&staged_path, &get_frame_path(&self.directory, index))?;
        }
        for (_, path) in &surplus_frames {
            transaction.remove(path)?;
        }
        commit_rasters(
            transaction,
            &list_frames_with_sidecars(&self.directory, frame_count)?,
            false,
        )?;
        Ok(surplus_frames.len())
    }
}

impl Drop for FrameSequenceWriter {
    fn drop(&mut self) {
        if self.lock_file.take().is_some() {
            let _ = fs::remove_dir_all(&self.staging_directory);
        }
        // This fails for a directory that is not empty.
        for directory in [&self.staging_directory].into_iter().chain(&self.created_directories) {
            let _ = fs::remove_dir(directory);
        }
    }
}
