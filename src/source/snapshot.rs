//! Detects that a file has changed, from its file system metadata.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::{Error, Result};

/// Metadata that changes with a file's contents, even if its modification time is then restored.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FileVersion {
    byte_count: u64,
    modified: Option<SystemTime>,
    /// The inode number, and the seconds and nanoseconds of its last change.
    #[cfg(unix)]
    inode: (u64, i64, i64),
    #[cfg(not(unix))]
    created: Option<SystemTime>,
}

impl FileVersion {
    /// `None` unless `path` is a regular file.
    pub fn read(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
        Some(Self {
            byte_count: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode: (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
            #[cfg(not(unix))]
            created: metadata.created().ok(),
        })
    }
}

/// The versions of some files, or their absence, at the time when they were added.
#[derive(Debug, Clone, Default)]
pub struct FileSnapshot(Vec<(PathBuf, Option<FileVersion>)>);

impl FileSnapshot {
    pub fn add_files(&mut self, paths: &[PathBuf]) {
        for path in paths {
            // An absolute path survives a change of the working directory.
            let path = std::path::absolute(path).unwrap_or_else(|_| path.clone());
            let version = FileVersion::read(&path);
            self.0.push((path, version));
        }
    }

    /// Forgets the files that no longer exist. One that is open can still be read.
    pub fn remove_deleted(&mut self) {
        self.0.retain(|(path, version)| version.is_none() || path.exists());
    }

    /// Returns the `result` of reading the files, or an error if one has been modified, replaced,
    /// created or deleted. That takes precedence over an error in `result`, which it probably caused.
    pub fn validate<T>(&self, result: Result<T>) -> Result<T> {
        match self.0.iter().find(|(path, version)| FileVersion::read(path) != *version) {
            Some((path, _)) => Err(changed_error(path)),
            None => result,
        }
    }
}

pub fn changed_error(path: &Path) -> Error {
    Error::Read { path: path.into(), cause: "it changed while it was being read; try again".into() }
}
