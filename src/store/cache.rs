//! The directory in which large sources are baked, and large images warped, on first use.
//!
//! An entry is named by two hashes. The first is of the source's paths and the options that it was
//! read with. The second is of the versions of its files, so a changed source has a new name, and its
//! old entry is known to be stale. A checksum of both follows, which no other file's name has by
//! accident: only a file with such a name is ever deleted.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::imagery::alone;
use super::tfan::Reader;
use super::tile::{TileId, Tiles, Words};
use super::{Drape, Imagery, Progress, Terrain, bake_file};
use crate::geo::page::Page;
use crate::source::snapshot::{FileVersion, changed_error};
use crate::staging::write_error;
use crate::{Baker, Cancel, Dataset, Error, Metadata, ReadOptions, Result, Source};

const EXTENSION: &str = "cached.tfan";

/// Where baked sources are kept, and how many bytes of them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cache {
    /// It is made when it is first needed. Only the cache's own files in it are ever removed.
    pub folder: PathBuf,
    /// Beyond this, the entries that were used longest ago are removed.
    pub limit_bytes: u64,
}

impl Default for Cache {
    /// `terrafan` in the user's cache folder, with a limit of 32 GiB.
    fn default() -> Self {
        let folder = dirs::cache_dir().unwrap_or_else(|| ".cache".into()).join("terrafan");
        Self { folder, limit_bytes: 32 << 30 }
    }
}

fn hash(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// A hash that changes when any of `files` does.
fn fingerprint(files: &[PathBuf]) -> String {
    let versions = files.iter().map(|path| (path.file_name(), FileVersion::read(path)));
    hash((env!("CARGO_PKG_VERSION"), super::tfan::VERSION, Vec::from_iter(versions)))
}

/// The file name of an entry. `hashes` is its key's hash, a hyphen and its fingerprint.
fn format_entry_name(hashes: &str) -> String {
    let checksum = crc32fast::hash(format!("terrafan cache entry {hashes}").as_bytes());
    format!("{hashes}-{checksum:08x}.{EXTENSION}")
}

fn is_entry_name(name: &str) -> bool {
    name.rsplit_once('-').is_some_and(|(hashes, _)| name == format_entry_name(hashes))
}

/// A baked source, which removes itself once it is found damaged.
struct Entry(Reader);

impl Entry {
    fn open(path: &Path) -> Result<Terrain> {
        let (header, reader) = Reader::open(path)?;
        Terrain::from_tiles(header, Box::new(Self(reader)))
    }
}

/// Removes the entry that could not be read.
fn discard(error: Error) -> Error {
    let Error::Read { path, cause } = error else { return error };
    // Another thread may have removed it first.
    let _ = fs::remove_file(&path);
    let cause = format!("{cause}. It was only a cached copy, and the next run makes it anew");
    Error::Read { path, cause }
}

impl Tiles for Entry {
    fn read(&self, id: TileId) -> Result<Option<Words>> {
        self.0.read(id).map_err(discard)
    }

    fn heights(&self, page: Page) -> Result<Option<Words>> {
        self.0.heights(page).map_err(discard)
    }
}

impl Cache {
    /// Opens the entry for the source at `paths`, which is made of `files`, and bakes it first if
    /// there is none.
    pub(super) fn terrain(
        &self,
        paths: &[PathBuf],
        files: &[PathBuf],
        options: &ReadOptions,
        (baker, cancel): (&Baker, &Cancel),
        progress: Progress,
    ) -> Result<Terrain> {
        let absolute: Vec<_> = paths.iter().map(|path| std::path::absolute(path).ok()).collect();
        let key = (absolute, format!("{options:?}"));
        self.entry(key, &Dataset::name_of(paths), files, Entry::open, |entry, make_room| {
            let mut source = Dataset::open_all(paths, options)?;
            make_room(source.metadata().size.as_u64vec2().element_product());
            bake_file(&mut cancel.watch(&mut source), entry, baker, progress)?;
            Ok(source.files())
        })
    }

    /// Opens the entry for a picture on a terrain, and warps it first, into about `bytes`, if there
    /// is none.
    pub(super) fn imagery(
        &self,
        drape: &Drape,
        terrain: &Metadata,
        bytes: u64,
        progress: Progress,
    ) -> Result<Imagery> {
        let path = drape.path();
        let key = ("imagery", std::path::absolute(path).ok(), Drape::grid(terrain));
        let open = |entry: &Path| alone::open(entry, drape.terrain_tree(), discard);
        self.entry(key, &path.display().to_string(), drape.files(), open, |entry, make_room| {
            let drape = Drape::new(path, terrain)?;
            let files = drape.files().to_vec();
            make_room(bytes);
            alone::write(drape, entry, progress).map(|()| files)
        })
    }

    /// Opens the entry for `key`, which is made of `files` and called `name` in messages.
    ///
    /// If there is none, `make` opens the files anew, so that their headers are no older than the
    /// fingerprint, asks for room, writes the entry, and returns the files that it read.
    fn entry<T>(
        &self,
        key: impl Hash,
        name: &str,
        files: &[PathBuf],
        open: impl Fn(&Path) -> Result<T>,
        make: impl FnOnce(&Path, &dyn Fn(u64)) -> Result<Vec<PathBuf>>,
    ) -> Result<T> {
        let unwritable = |cause: io::Error| {
            let advice = "this is the cache folder; choose another, or bake the source to a .tfan";
            write_error(&self.folder, io::Error::new(cause.kind(), format!("{cause}; {advice}")))
        };
        let stem = hash(key);
        // Whoever comes second waits here, and then finds the entry made.
        let _lock = self.lock(&stem).map_err(unwritable)?;
        let version = fingerprint(files);
        let entry = self.folder.join(format_entry_name(&format!("{stem}-{version}")));
        if let Ok(found) = open(&entry) {
            // A failure to note the use costs at most an earlier removal.
            let _ = File::options()
                .append(true)
                .open(&entry)
                .and_then(|f| f.set_modified(SystemTime::now()));
            self.trim(&stem, &entry, 0);
            return Ok(found);
        }

        if fingerprint(&make(&entry, &|bytes| self.trim(&stem, &entry, bytes))?) != version {
            let _ = fs::remove_file(&entry);
            return Err(changed_error(Path::new(name)));
        }
        let made = open(&entry)?;
        self.trim(&stem, &entry, 0);
        Ok(made)
    }

    fn lock(&self, stem: &str) -> io::Result<File> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.folder)?;
        // Sources share 256 locks, so that these files do not pile up.
        let path = self.folder.join(format!("{}.cached.lock", &stem[..2]));
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        file.lock()?;
        Ok(file)
    }

    /// Removes a source's stale entries, then the least recently used until the rest and `more`
    /// bytes fit. `own` goes only if it is over the limit by itself. Whoever has one open can go on
    /// reading it.
    fn trim(&self, stem: &str, own: &Path, more: u64) {
        let describe = |entry: fs::DirEntry| {
            let (name, found) = (entry.file_name().into_string().ok()?, entry.metadata().ok()?);
            let is_stale = name.starts_with(stem) && entry.path() != own;
            let rank = (entry.path() == own, found.modified().ok());
            (found.is_file() && is_entry_name(&name))
                .then(|| (rank, is_stale, found.len(), entry.path()))
        };
        let listing = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut entries: Vec<_> = listing.filter_map(describe).collect();
        entries.sort();
        let mut room = self.limit_bytes.checked_sub(more).unwrap_or(self.limit_bytes);
        for (_, is_stale, bytes, path) in entries.into_iter().rev() {
            match room.checked_sub(bytes).filter(|_| !is_stale) {
                Some(left) => room = left,
                // Another process may have removed it first.
                None => drop(fs::remove_file(path)),
            }
        }
    }
}
