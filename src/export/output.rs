//! Outputs that are written completely or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::Transaction;
use crate::Result;
use crate::staging::{is_stream, open_stream, resolve_destination, stage_file, write_error};

/// The complete contents of an output, which reach their destination in [`Output::save_all`].
///
/// A symlink is written through, even if its target does not exist yet. The path `-` is standard
/// output.
#[derive(Debug)]
pub struct Output {
    pub(super) path: PathBuf,
    pub(super) contents: Contents,
}

#[derive(Debug)]
pub(super) enum Contents {
    Staged(AtomicWriteFile),
    /// For a pipe or a device, to which a write cannot be undone.
    Buffered(Vec<u8>),
}

/// What the writer of an [`Output`] writes to.
pub trait Sink: Write + Seek {}

impl<T: Write + Seek> Sink for T {}

impl Output {
    /// Calls `write` to produce the contents for `path`.
    ///
    /// # Errors
    /// If `write` fails, the file at `path` is read-only, or its directory is missing, read-only or
    /// full.
    pub fn new(
        path: impl Into<PathBuf>,
        write: impl FnOnce(&mut dyn Sink) -> io::Result<()>,
    ) -> Result<Self> {
        let path = path.into();
        let contents = if is_stream(&path) {
            let mut buffer = io::Cursor::default();
            write(&mut buffer).map(|()| Contents::Buffered(buffer.into_inner()))
        } else {
            let mut writer = BufWriter::new(stage_file(&path)?);
            write(&mut writer).and_then(|()| {
                let file = writer.into_inner()?;
                // Some file systems report a full disk only here.
                file.sync_all().map(|()| Contents::Staged(file))
            })
        };
        Ok(Self { contents: contents.map_err(|cause| write_error(&path, cause))?, path })
    }

    /// Saves `outputs` in one [`Transaction`].
    ///
    /// # Errors
    /// As [`Transaction::save`]. Every existing file is then unchanged.
    pub fn save_all(outputs: impl IntoIterator<Item = Self>) -> Result<()> {
        let mut transaction = Transaction::default();
        transaction.save(outputs)?;
        transaction.commit();
        Ok(())
    }

    /// The canonical path of the file that an output to `path` creates or replaces.
    ///
    /// # Errors
    /// If its directory does not exist, or its symlinks form a loop.
    pub fn resolve_destination(path: &Path) -> Result<PathBuf> {
        resolve_destination(path).map_err(|cause| write_error(path, cause))
    }

    /// Whether `path` is `-`, a pipe, a device or a file descriptor.
    pub fn is_stream(path: &Path) -> bool {
        is_stream(path)
    }

    /// Writes a regular file and replaces `path` with it atomically.
    ///
    /// # Errors
    /// As [`Self::new`], or if `path` [is a stream](Self::is_stream).
    pub fn stream(path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> Result<()> {
        let file = stage_file(path)?;
        write(file.as_file()).and_then(|()| file.commit()).map_err(|cause| write_error(path, cause))
    }

    /// As [`Self::stream`], for a writer that never seeks, and so can write to a stream too.
    pub(super) fn pour(path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> Result<()> {
        if !is_stream(path) {
            return Self::stream(path, write);
        }
        open_stream(path)
            .and_then(|stream| write(&stream))
            .map_err(|cause| write_error(path, cause))
    }
}
