//! A file to read at any offset from any thread, of which thousands can be in use at once.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use positioned_io::{RandomAccessFile, ReadAt, Size, SizeCursor};

/// Some systems let a process have only 256 files open.
const MAX_KEPT: usize = 64;
static IN_USE: AtomicUsize = AtomicUsize::new(0);

pub const TRUNCATED: &str = "the file is empty or truncated; copy or download it again";

pub fn damaged(cause: impl std::fmt::Display) -> String {
    format!("the file is damaged ({cause}); export or download it again")
}

/// What to tell the user of a failure to read.
pub fn explain(error: io::Error) -> String {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => TRUNCATED.into(),
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => damaged(error),
        _ => format!("{error}; check the path"),
    }
}

pub type Stream = BufReader<SizeCursor<Handle>>;

#[derive(Clone)]
pub struct Handle(Arc<Shared>);

struct Shared {
    path: PathBuf,
    length: u64,
    /// Beyond the first few, a file is opened anew for each read.
    kept: Option<RandomAccessFile>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        IN_USE.fetch_sub(1, Ordering::Relaxed);
    }
}

fn open_file(path: &Path) -> io::Result<RandomAccessFile> {
    RandomAccessFile::try_new(File::open(path)?)
}

impl Handle {
    pub fn open(path: &Path) -> Result<Self, String> {
        let found = path.metadata().map_err(explain)?;
        // To open a pipe would be to wait for its writer.
        if !found.is_file() {
            return Err("it is a folder, a pipe or a device; name a plain file".into());
        }
        let file = open_file(path).map_err(explain)?;
        let kept = (IN_USE.fetch_add(1, Ordering::Relaxed) < MAX_KEPT).then_some(file);
        Ok(Self(Arc::new(Shared { path: path.to_owned(), length: found.len(), kept })))
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    pub fn length(&self) -> u64 {
        self.0.length
    }

    pub fn fill(&self, offset: u64, bytes: &mut [u8]) -> Result<(), String> {
        self.read_exact_at(offset, bytes).map_err(explain)
    }

    /// As many as the file has of `count` bytes from `offset`.
    pub fn up_to(&self, offset: u64, count: usize) -> Result<Vec<u8>, String> {
        let mut bytes = vec![0; self.length().saturating_sub(offset).min(count as u64) as usize];
        self.fill(offset, &mut bytes)?;
        Ok(bytes)
    }

    pub fn stream(&self, offset: u64) -> Stream {
        BufReader::with_capacity(64 << 10, SizeCursor::new_pos(self.clone(), offset))
    }
}

impl ReadAt for Handle {
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<usize> {
        match &self.0.kept {
            _ if offset >= self.length() => Ok(0),
            Some(file) => file.read_at(offset, bytes),
            None => open_file(self.path())?.read_at(offset, bytes),
        }
    }
}

impl Size for Handle {
    fn size(&self) -> io::Result<Option<u64>> {
        Ok(Some(self.length()))
    }
}
