//! Changes to several files that are kept together or rolled back together.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::output::{Contents, Output};
use crate::Result;
use crate::staging::{resolve_destination, write_error};

/// Changes to files, which are rolled back if it is dropped before [`Transaction::commit`].
///
/// Until then, each file that it replaces or removes has a hidden backup in the same directory.
#[derive(Debug, Default)]
pub struct Transaction {
    undo_log: Vec<Change>,
}

#[derive(Debug)]
enum Change {
    Created(PathBuf),
    Renamed { from: PathBuf, to: PathBuf },
    BackedUp { path: PathBuf, backup_path: PathBuf },
}

/// An unused hidden name in the directory of `path`.
fn choose_backup_path(path: &Path) -> PathBuf {
    static NEXT_INDEX: AtomicU64 = AtomicU64::new(0);
    loop {
        let index = NEXT_INDEX.fetch_add(1, Ordering::Relaxed);
        let name = format!(".terrafan-backup-{}-{index}", std::process::id());
        let backup_path = path.with_file_name(name);
        if backup_path.symlink_metadata().is_err() {
            return backup_path;
        }
    }
}

impl Transaction {
    /// Moves `outputs` to their destinations. Streams are written first, so that no file changes
    /// while a write to a pipe blocks. A write to a stream cannot be rolled back.
    ///
    /// # Errors
    /// If a stream rejects its contents, or a file cannot be replaced.
    pub fn save(&mut self, outputs: impl IntoIterator<Item = Output>) -> Result<()> {
        let mut outputs = Vec::from_iter(outputs);
        outputs.sort_by_key(|output| matches!(output.contents, Contents::Staged(_)));
        outputs.into_iter().try_for_each(|Output { path, contents }| match contents {
            Contents::Buffered(bytes) => Output::pour(&path, |mut stream| stream.write_all(&bytes)),
            Contents::Staged(file) => {
                let replace = || {
                    let destination = resolve_destination(&path)?;
                    // With a hard link, the destination exists throughout. FAT has none.
                    let link = |from: &Path, to: &Path| {
                        fs::hard_link(from, to).or_else(|_| fs::rename(from, to))
                    };
                    if !self.back_up(&destination, link)? {
                        self.undo_log.push(Change::Created(destination));
                    }
                    file.commit()
                };
                replace().map_err(|cause| write_error(&path, cause))
            }
        })
    }

    /// Renames the file `from` to `to`, and replaces any file of that name.
    ///
    /// # Errors
    /// If either cannot be renamed.
    pub fn rename(&mut self, from: &Path, to: &Path) -> Result<()> {
        self.remove(to)?;
        fs::rename(from, to).map_err(|cause| write_error(to, cause))?;
        self.undo_log.push(Change::Renamed { from: from.into(), to: to.into() });
        Ok(())
    }

    /// Removes the file at `path`, if there is one.
    ///
    /// # Errors
    /// If it is a directory, or cannot be renamed.
    pub fn remove(&mut self, path: &Path) -> Result<()> {
        let result = self.back_up(path, |from, to| fs::rename(from, to));
        result.map(drop).map_err(|cause| write_error(path, cause))
    }

    /// Keeps the changes, and deletes the backups.
    pub fn commit(mut self) {
        for change in self.undo_log.drain(..) {
            if let Change::BackedUp { backup_path, .. } = change {
                let _ = fs::remove_file(backup_path);
            }
        }
    }

    /// Calls `make_backup` with `path` and its backup path. Returns false if `path` does not exist.
    fn back_up(
        &mut self,
        path: &Path,
        make_backup: impl FnOnce(&Path, &Path) -> io::Result<()>,
    ) -> io::Result<bool> {
        match path.symlink_metadata() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(false),
            Err(cause) => return Err(cause),
            Ok(metadata) if metadata.is_dir() => return Err(ErrorKind::IsADirectory.into()),
            Ok(_) => (),
        }
        let backup_path = choose_backup_path(path);
        make_backup(path, &backup_path)?;
        self.undo_log.push(Change::BackedUp { path: path.into(), backup_path });
        Ok(true)
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        for change in self.undo_log.drain(..).rev() {
            // A backup that cannot be restored is left in the directory.
            let _ = match change {
                Change::Created(path) => fs::remove_file(path),
                Change::Renamed { from, to } => fs::rename(to, from),
                // A rename between two links to one inode succeeds and leaves both.
                Change::BackedUp { path, backup_path } => {
                    fs::rename(&backup_path, path).and_then(|()| fs::remove_file(backup_path))
                }
            };
        }
    }
}
