//! The readable rasters in and below a directory, unless it also has heights that cannot be read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Candidate;
use super::file_kind::{FileKind, is_hidden};
use crate::source::format::Format;
use crate::source::handle::explain;
use crate::source::mosaic::prefix_path;
use crate::source::raw::hgt;
use crate::source::sidecar::extension;

/// Words in the names of quality masks, previews, indexes and rasters derived from heights.
const DERIVED_WORDS: &str = "acm amp aspect auxfiles bitmask browse count curvature datamask edm \
    err flm footprints hem hillshade hillshaded hs index mad mask masks matchtag maxdate mindate \
    msk num ortho orthophoto preview qa ql quicklook roughness shade shaded slope src stk swb \
    thumbnail tid tpi tri wam wbm";
/// An error lists at most this many files.
const MAX_LISTED_COUNT: usize = 3;

/// Adds the files in and below `directory` in order of name. It skips a link to a directory in
/// `visited`, or to one that contains `root`.
fn walk(
    directory: &Path,
    root: &Path,
    visited: &mut FxHashSet<PathBuf>,
    files: &mut Vec<PathBuf>,
) -> Result<(), String> {
    let describe = |cause| prefix_path(directory, &explain(cause));
    let canonical = directory.canonicalize().map_err(describe)?;
    if (canonical != root && root.starts_with(&canonical)) || !visited.insert(canonical) {
        return Ok(());
    }
    let entries = directory.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.map_err(describe)?;
    entries.sort_by_cached_key(|entry| entry.file_name());
    for entry in entries.iter().filter(|entry| !is_hidden(&entry.file_name())) {
        match entry.path() {
            path if path.is_dir() => walk(&path, root, visited, files)?,
            path => files.push(path),
        }
    }
    Ok(())
}

fn get_derived_words(path: &Path) -> BTreeSet<&'static str> {
    let name = path.to_string_lossy().to_lowercase();
    let find = |word| DERIVED_WORDS.split(' ').find(|own| *own == word);
    name.split(|c: char| !c.is_alphabetic()).filter_map(find).collect()
}

/// The directory that holds a dataset, and its name in lower case with no extension.
fn split_dataset_path(path: &Path) -> (&Path, String) {
    // An Arc/Info grid is a directory.
    let path = path.parent().filter(|_| extension(path) == "adf").unwrap_or(path);
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    (path.parent().unwrap_or(path), stem.trim_end_matches(".tar").into())
}

/// Finds whether a file that cannot be read has been unpacked or converted.
struct CopyIndex<'a> {
    rasters_by_name: FxHashMap<String, Vec<&'a Path>>,
    /// How many zips hold a dataset of each name.
    archive_counts: FxHashMap<String, usize>,
}

impl<'a> CopyIndex<'a> {
    fn new(files: &'a [(PathBuf, FileKind)]) -> Self {
        let mut index =
            Self { rasters_by_name: FxHashMap::default(), archive_counts: FxHashMap::default() };
        for (path, kind) in files {
            match kind {
                FileKind::Raster => {
                    index.rasters_by_name.entry(Self::get_key(path)).or_default().push(path);
                }
                FileKind::Archive(Some(members)) if extension(path) == "zip" => {
                    for key in BTreeSet::from_iter(members.iter().map(|path| Self::get_key(path))) {
                        *index.archive_counts.entry(key).or_default() += 1;
                    }
                }
                _ => (),
            }
        }
        index
    }

    /// The dataset's name, or for an SRTM tile its position.
    fn get_key(path: &Path) -> String {
        match hgt::corner(&path.to_string_lossy()).filter(|_| extension(path) == "hgt") {
            Some(corner) => format!("{corner:?}"),
            None => split_dataset_path(path).1,
        }
    }

    fn get_namesakes(&self, path: &Path) -> impl Iterator<Item = &'a Path> {
        self.rasters_by_name.get(&Self::get_key(path)).into_iter().flatten().copied()
    }

    fn has_converted(&self, path: &Path) -> bool {
        self.get_namesakes(path).any(|raster| raster.parent() == Some(split_dataset_path(path).0))
    }

    /// Whether `raster` is below the directory of `archive`, in a path that is named after it.
    fn is_named_after(raster: &Path, archive: &Path) -> bool {
        let (directory, prefix) = split_dataset_path(archive);
        raster.strip_prefix(directory).into_iter().flatten().any(|name| {
            let name = name.to_string_lossy().to_lowercase();
            name.strip_prefix(&prefix).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
        })
    }

    fn has_unpacked_archive(&self, archive: &Path) -> bool {
        self.rasters_by_name.values().flatten().any(|raster| Self::is_named_after(raster, archive))
    }

    fn has_unpacked_member(&self, archive: &Path, member: &Path) -> bool {
        let is_unique = extension(member) == "hgt"
            || self.archive_counts.get(&Self::get_key(member)) == Some(&1);
        self.get_namesakes(member).any(|raster| {
            Self::is_named_after(raster, archive)
                || (is_unique
                    && (raster.starts_with(split_dataset_path(archive).0)
                        || extension(raster) == "hgt"))
        })
    }
}

pub fn list_candidates(directory: &Path) -> Result<Vec<Candidate>, String> {
    let mut paths = Vec::new();
    let root = directory.canonicalize().map_err(explain)?;
    walk(directory, &root, &mut FxHashSet::default(), &mut paths)?;
    let detect = |path: &PathBuf| {
        (path.strip_prefix(directory).unwrap_or(path).to_owned(), FileKind::detect(path))
    };
    let files: Vec<(PathBuf, FileKind)> = paths.par_iter().map(detect).collect();
    let rasters = files.iter().filter(|(_, kind)| *kind == FileKind::Raster).map(|(path, _)| path);

    // A word that every raster has, as in `north_slope_1.tif`, is part of the dataset's name.
    let words = rasters.clone().map(|path| get_derived_words(path));
    let shared_words = words.reduce(|a, b| &a & &b).unwrap_or_default();
    let has_derived_name = |path: &Path| !get_derived_words(path).is_subset(&shared_words);
    let is_vrt = |path: &Path| Format::by_name(path) == Some(Format::Vrt);
    let has_plain_tile = rasters.clone().any(|path| !is_vrt(path) && !has_derived_name(path));

    let copies = CopyIndex::new(&files);
    let (mut candidates, mut unreadable) = (Vec::new(), Vec::new());
    for ((name, kind), path) in files.iter().zip(paths) {
        let (is_tile, is_unreadable) = match kind {
            FileKind::Raster => (!(has_plain_tile && is_vrt(name)), false),
            FileKind::Unsupported => (false, !copies.has_converted(name)),
            FileKind::Archive(None) => (false, !copies.has_unpacked_archive(name)),
            FileKind::Archive(Some(members)) => {
                let (srtm_tiles, others): (Vec<_>, Vec<_>) = (members.iter())
                    .filter(|member| !copies.has_unpacked_member(name, member))
                    .partition(|member| extension(member) == "hgt");
                (!srtm_tiles.is_empty(), others.iter().any(|member| !has_derived_name(member)))
            }
            FileKind::Other => (false, false),
        };
        let has_derived_name = has_derived_name(name);
        if is_unreadable && !has_derived_name {
            unreadable.push(name.display().to_string());
        } else if is_tile {
            candidates.push(Candidate { path, is_explicit: false, has_derived_name });
        }
    }
    if unreadable.is_empty() {
        return Ok(candidates);
    }
    let unlisted_count = unreadable.len().saturating_sub(MAX_LISTED_COUNT);
    unreadable.truncate(MAX_LISTED_COUNT);
    unreadable.extend((unlisted_count > 0).then(|| format!("{unlisted_count} more")));
    Err(format!(
        "some files may hold heights but are archives or in a format that is not read: {}. Unpack \
         each, or convert it to a GeoTIFF of the same name with gdal_translate; or name only the \
         tiles to read",
        unreadable.join(", ")
    ))
}
