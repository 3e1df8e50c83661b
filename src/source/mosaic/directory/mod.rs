//! Which files of a directory or a list are the tiles of a mosaic.

mod derived;
mod file_kind;
mod listing;

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::TileFile;
use crate::source::ReadOptions;
use crate::source::sidecar::is_sidecar;

/// A file that a reader accepts.
struct Candidate {
    path: PathBuf,
    /// Whether the caller named the file itself, so that it may not be left out.
    is_explicit: bool,
    /// Whether its name says that it holds something other than heights.
    has_derived_name: bool,
}

/// The tiles with their headers, each once, and a note of the rasters that were left out.
pub fn find_tiles(
    paths: &[&Path],
    options: &ReadOptions,
) -> Result<(Vec<TileFile>, Option<String>), String> {
    let mut candidates = Vec::new();
    for &path in paths {
        if path.is_dir() {
            candidates.extend(listing::list_candidates(path)?);
        } else if !(is_sidecar(path) && path.exists()) {
            let path = path.to_owned();
            candidates.push(Candidate { path, is_explicit: true, has_derived_name: false });
        }
    }
    let mut seen = FxHashSet::default();
    candidates
        .retain(|Candidate { path, .. }| seen.insert(path.canonicalize().unwrap_or(path.clone())));
    if candidates.is_empty() {
        return Err("no file holds heights; name the files that do, or their directory".into());
    }
    let (tiles, excluded) = derived::exclude_derived(candidates, options)?;
    // A note is stored in a baked file, so it names no directory.
    let note = excluded.first().and_then(|path| path.file_name()).map(|name| {
        format!(
            "masks, images, derived rasters and files with no position are left out ({}, such as {})",
            excluded.len(),
            name.display()
        )
    });
    Ok((tiles, note))
}
