//! What a file in a directory is, from its name and its first bytes.

use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::bufread::GzDecoder;
use zip::ZipArchive;

use crate::source::format::Format;
use crate::source::handle::Handle;
use crate::source::raw::{ehdr, hgt};
use crate::source::sidecar::{extension, is_sidecar};
use crate::source::text::{HEAD_BYTES, xyz};

/// Formats of elevation data that no reader accepts.
const UNSUPPORTED_EXTENSIONS: [&str; 32] = [
    "bag", "bt", "cub", "ddf", "e00", "e57", "ecw", "ers", "grb", "grb2", "grd", "grib", "grib2",
    "h5", "hdf", "he5", "hf2", "hfz", "hgts", "img", "j2k", "jp2", "kea", "las", "laz", "mbtiles",
    "nc", "nc4", "pmtiles", "rst", "sdat", "ter",
];
const UNSUPPORTED_SIGNATURES: [&[u8]; 8] =
    [b"LASF", b"EHFA_", b"CDF\x01", b"CDF\x02", b"\x89HDF", b"DSAA", b"DSBB", b"DSRB"];
/// Archives whose members cannot be listed.
const OPAQUE_ARCHIVE_EXTENSIONS: [&str; 8] = ["7z", "bz2", "rar", "tar", "tbz", "tgz", "xz", "zst"];
/// What files of samples are called when only their `.hdr` or their length identifies them.
const GENERIC_EXTENSIONS: [&str; 5] = ["", "bin", "dat", "envi", "img"];

#[derive(PartialEq)]
pub enum FileKind {
    /// A format that a reader accepts.
    Raster,
    /// Elevation data in another format.
    Unsupported,
    /// An archive, with the names of the members that may hold heights, if they can be listed.
    Archive(Option<Vec<PathBuf>>),
    /// A sidecar file, a document, or the like.
    Other,
}

/// Classifies a file or a member of an archive. `read_head` is called only if `name` is not enough.
fn classify(name: &Path, read_head: impl FnOnce() -> Vec<u8>) -> FileKind {
    let extension = extension(name);
    let is_arc_info_grid = name.file_name().is_some_and(|own| own.eq_ignore_ascii_case("hdr.adf"));
    match Format::by_name(name) {
        _ if is_sidecar(name) => return FileKind::Other,
        Some(Format::Zip | Format::Gzip) => return FileKind::Archive(None),
        Some(format) if format != Format::Xyz || extension == "xyz" => return FileKind::Raster,
        _ if OPAQUE_ARCHIVE_EXTENSIONS.contains(&&*extension) => return FileKind::Archive(None),
        _ => (),
    }
    let head = read_head();
    let is_unsupported = is_arc_info_grid
        || UNSUPPORTED_EXTENSIONS.contains(&&*extension)
        || UNSUPPORTED_SIGNATURES.iter().any(|signature| head.starts_with(signature))
        // Other GeoPackages are tile indexes.
        || (extension == "gpkg" && memchr::memmem::find(&head, b"gpkg_2d_gridded").is_some());
    // Documents and spreadsheets are zips, and indexes and licences are text.
    match Format::by_content(&head) {
        None | Some(Format::Xyz) if is_unsupported => FileKind::Unsupported,
        None | Some(Format::Zip | Format::Gzip) => FileKind::Other,
        Some(Format::Xyz) if !xyz::is_table(&head) => FileKind::Other,
        Some(_) => FileKind::Raster,
    }
}

/// The first bytes of `reader`, as far as they can be read.
fn read_head(reader: impl Read) -> Vec<u8> {
    let mut head = Vec::new();
    // The name still classifies a damaged member, and its reader would report the damage.
    let _ = reader.take(HEAD_BYTES as u64).read_to_end(&mut head);
    head
}

/// The members of a zip or a gzip file that may hold heights, unless they cannot be listed.
fn list_members(file: &Handle) -> Option<Vec<PathBuf>> {
    let mut members = Vec::new();
    match Format::by_name(file.path())? {
        Format::Gzip => {
            let name = PathBuf::from(file.path().file_stem()?);
            match classify(&name, || read_head(GzDecoder::new(file.stream(0)))) {
                FileKind::Archive(_) => return None,
                kind => members.extend((kind != FileKind::Other).then_some(name)),
            }
        }
        _ => {
            let mut archive = ZipArchive::new(file.stream(0)).ok()?;
            let names =
                archive.file_names().map(|name| name.map(|name| PathBuf::from(&*name)).ok());
            for (index, name) in names.collect::<Option<Vec<_>>>()?.into_iter().enumerate() {
                let kind =
                    classify(&name, || archive.by_index(index).map_or(Vec::new(), read_head));
                let is_described = extension(&name) == "hdr";
                if (kind != FileKind::Other || is_described) && !name.iter().any(is_hidden) {
                    members.push(name);
                }
            }
        }
    }
    Some(members)
}

pub fn is_hidden(name: &std::ffi::OsStr) -> bool {
    (name.as_encoded_bytes().starts_with(b".") && name != ".") || name == "__MACOSX"
}

impl FileKind {
    pub fn detect(path: &Path) -> Self {
        let open = || Handle::open(path).ok();
        let is_raw = || {
            ehdr::get_header_paths(path).any(|header| header.exists())
                || open().is_some_and(|file| hgt::is_tile(&file))
        };
        match classify(path, || open().map_or(Vec::new(), |file| read_head(file.stream(0)))) {
            Self::Archive(_) => Self::Archive(open().and_then(|file| list_members(&file))),
            Self::Other | Self::Unsupported
                if (GENERIC_EXTENSIONS.contains(&&*extension(path)) && is_raw())
                    || path.with_added_extension("hdr").exists() =>
            {
                Self::Raster
            }
            kind => kind,
        }
    }
}
