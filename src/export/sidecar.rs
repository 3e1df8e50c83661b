//! Sidecar files of an earlier raster, which readers would apply to the raster that replaces it.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::Transaction;
use crate::Result;
use crate::staging::{is_stream, resolve_destination, write_error};

/// The suffixes that GDAL appends to a raster's full name: metadata, mask and overviews.
const APPENDED_SUFFIXES: [&str; 4] = ["aux.xml", "aux", "msk", "ovr"];

/// An existing file whose name makes it part of a raster: `a.tif.aux.xml` or `a.tfw` for `a.tif`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sidecar {
    /// Its path without the suffix.
    base_path: PathBuf,
    suffix: String,
}

impl Sidecar {
    /// The sidecars that would apply to a raster written to `raster_path`. One that is
    /// `georeferenced` takes its CRS from a `.prj`; any other takes its geotransform from a `.wld`.
    ///
    /// # Errors
    /// If that `.prj` or `.wld` exists, and may belong to another file with the same stem.
    pub fn find_all(raster_path: &Path, georeferenced: bool) -> Result<Vec<Self>> {
        if is_stream(raster_path) {
            return Ok(Vec::new());
        }
        let find = || {
            let mut sidecars = find_beside(raster_path, georeferenced)?;
            if raster_path.is_symlink() {
                sidecars.extend(find_beside(&resolve_destination(raster_path)?, georeferenced)?);
            }
            Ok(sidecars)
        };
        find().map_err(|cause| write_error(raster_path, cause))
    }

    /// The file's path.
    pub fn path(&self) -> PathBuf {
        self.base_path.with_added_extension(&self.suffix)
    }

    /// Renames it so that it applies to no raster, as from `a.tfw` to `a.stale-1.tfw`. Returns the
    /// new path, or `None` if the file no longer exists.
    ///
    /// # Errors
    /// If it cannot be renamed.
    pub fn detach(&self, transaction: &mut Transaction) -> Result<Option<PathBuf>> {
        if !self.path().is_file() {
            return Ok(None);
        }
        let new_path = (1_u64..)
            .map(|index| {
                self.base_path.with_added_extension(format!("stale-{index}.{}", self.suffix))
            })
            .find(|path| path.symlink_metadata().is_err())
            .expect("a directory has finitely many entries");
        transaction.rename(&self.path(), &new_path).map(|()| Some(new_path))
    }
}

fn find_beside(raster_path: &Path, georeferenced: bool) -> io::Result<Vec<Sidecar>> {
    let find_existing = |base_path: &Path, suffix: &str| {
        [suffix.to_lowercase(), suffix.to_uppercase()]
            .map(|suffix| Sidecar { base_path: base_path.into(), suffix })
            .into_iter()
            .filter(|sidecar| sidecar.path().is_file())
    };
    let stem_path = raster_path.with_extension("");
    let extension = raster_path.extension().unwrap_or_default().to_string_lossy();
    let mut sidecars = Vec::new();
    for suffix in APPENDED_SUFFIXES {
        sidecars.extend(find_existing(raster_path, suffix));
    }
    if let Some((first, last)) = extension.chars().next().zip(extension.chars().last()) {
        for world_file_suffix in [format!("{first}{last}w"), format!("{extension}w")] {
            sidecars.extend(find_existing(&stem_path, &world_file_suffix));
        }
    }

    let shared_suffix = if georeferenced { "prj" } else { "wld" };
    let shared_sidecars = Vec::from_iter(find_existing(&stem_path, shared_suffix));
    sidecars.extend_from_slice(&shared_sidecars);
    if let Some(shared_sidecar) = shared_sidecars.first()
        && let Some(owner_name) = find_other_owner(raster_path, &sidecars)?
    {
        return Err(io::Error::other(format!(
            "{} would change its georeferencing, and may belong to {}; choose another name",
            shared_sidecar.path().display(),
            owner_name.display()
        )));
    }
    Ok(sidecars)
}

/// The name of a file that has the stem of `raster_path`, and is neither it nor in `sidecars`.
fn find_other_owner(raster_path: &Path, sidecars: &[Sidecar]) -> io::Result<Option<OsString>> {
    for entry in std::path::absolute(raster_path)?.with_file_name("").read_dir()? {
        let name = entry?.file_name();
        let path = raster_path.with_file_name(&name);
        if path.file_stem() == raster_path.file_stem()
            && path != raster_path
            && sidecars.iter().all(|sidecar| sidecar.path() != path)
        {
            return Ok(Some(name));
        }
    }
    Ok(None)
}
