//! Resolves output paths, and stages files so that they replace their destination atomically.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::{Error, Result};

/// The output path that means standard output. `./-` names a file.
const STANDARD_OUTPUT: &str = "-";
const DESCRIPTOR_PATHS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
/// Linux's limit on the symlinks in one path.
const MAX_SYMLINK_COUNT: usize = 40;

pub fn write_error(path: &Path, cause: io::Error) -> Error {
    Error::Write { path: path.to_owned(), cause }
}

/// `path`, followed by the target of each symlink in turn. The last need not exist.
fn follow_symlinks(path: &Path) -> impl Iterator<Item = PathBuf> {
    let read_target = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), read_target).take(MAX_SYMLINK_COUNT + 1)
}

/// The canonical path of the file that a write to `path` creates or replaces.
pub fn resolve_destination(path: &Path) -> io::Result<PathBuf> {
    if path.as_os_str() == STANDARD_OUTPUT {
        return resolve_destination(Path::new("/dev/stdout")).or_else(|_| Ok(path.into()));
    }
    match path.canonicalize() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            let target = std::path::absolute(follow_symlinks(path).last().unwrap_or_default())?;
            let (directory, name) = target.parent().zip(target.file_name()).ok_or(cause)?;
            Ok(directory.canonicalize()?.join(name))
        }
        // Windows cannot canonicalize a device, such as `NUL`.
        Err(_) if is_stream(path) => Ok(path.into()),
        result => result,
    }
}

/// Whether `path` is `-`, a pipe, a device or a file descriptor. A descriptor that is redirected to
/// a regular file is appended to, and that file is never replaced.
pub fn is_stream(path: &Path) -> bool {
    let is_descriptor = |hop: PathBuf| DESCRIPTOR_PATHS.iter().any(|name| hop.starts_with(name));
    path.as_os_str() == STANDARD_OUTPUT
        || path.metadata().is_ok_and(|metadata| {
            !metadata.is_dir() && (!metadata.is_file() || follow_symlinks(path).any(is_descriptor))
        })
}

/// Opens a path for which [`is_stream`] is true.
pub fn open_stream(path: &Path) -> io::Result<File> {
    if path.as_os_str() != STANDARD_OUTPUT {
        return File::options().append(true).open(path);
    }
    #[cfg(unix)]
    let duplicate = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let duplicate = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    duplicate.map(File::from)
}

/// Creates a temporary file that replaces the destination of `path` when it is committed. It is
/// unnamed on Linux, so that a killed process leaves nothing, and hidden elsewhere.
pub fn stage_file(path: &Path) -> Result<AtomicWriteFile> {
    let stage = || {
        if path.is_dir() {
            return Err(ErrorKind::IsADirectory.into());
        }
        if is_stream(path) {
            return Err(io::Error::other("it is not a regular file, which this format needs"));
        }
        // A rename ignores the permissions of the file that it replaces.
        match File::options().write(true).open(path) {
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => Err(cause),
            _ => AtomicWriteFile::open(resolve_destination(path)?),
        }
    };
    stage().map_err(|cause| write_error(path, cause))
}
