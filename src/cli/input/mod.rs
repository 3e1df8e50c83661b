//! The input, and the options for reading it.

#[cfg(feature = "viewer")]
pub mod arguments;

use std::collections::HashSet;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use terrafan::export::Output;
use terrafan::glam::UVec2;
use terrafan::{
    Baker, ByteOrder, Cache, Coordinates, Dataset, Dem, Drape, Encoding, Error, Metadata, Progress,
    RawLayout, ReadOptions, SampleType, Tally, Terrain,
};

use super::progress::with_bar;
use super::values::{finite, positive, size};
use super::{Failure, print_message};

/// Samples along each side of the built-in terrain.
const DEMO_SIDE: u32 = 1025;
const CACHE_FOLDER: &str = "TERRAFAN_CACHE";
const CACHE_LIMIT: &str = "TERRAFAN_CACHE_MIB";

/// Runs a long job that has a name, and shows its progress.
pub type Show<'a> = &'a dyn Fn(&str, Job) -> terrafan::Result<Terrain>;
pub type Job<'a> = Box<dyn FnOnce(Progress) -> terrafan::Result<Terrain> + 'a>;

// The heights, for a command that has no use for imagery.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Heights {
    /// An elevation file, several tiles, a folder of them, or a .tfan [default: a built-in mountain
    /// range]
    input: Vec<PathBuf>,
    /// Use square cells of this many metres, in place of the file's georeferencing
    #[arg(long, value_name = "M", value_parser = positive)]
    cell_size: Option<f64>,
    /// Metres in one unit of the stored values [default: from the file]
    #[arg(long, value_name = "K", value_parser = finite)]
    z_scale: Option<f64>,
    /// The height of a stored zero, in metres [default: from the file]
    #[arg(long, value_name = "M", value_parser = finite)]
    z_offset: Option<f64>,
    /// A stored value that marks holes, besides the file's own
    #[arg(long, value_name = "V")]
    nodata: Option<f64>,
    /// What X and Y are, whatever the file says [default: from the file]
    #[arg(long, value_enum, conflicts_with = "cell_size")]
    coordinates: Option<Coordinates>,
    /// How a picture's colours hold heights
    #[arg(long, value_enum)]
    encoding: Option<Encoding>,
    /// Samples across and down a file with no header [default: a square]
    #[arg(long, value_name = "WxH", value_parser = size)]
    raw_size: Option<UVec2>,
    /// The type of its samples [default: from its name and length]
    #[arg(long, value_name = "TYPE", value_enum)]
    raw_type: Option<SampleType>,
    /// The order of their bytes [default: little, unless big is much smoother]
    #[arg(long, value_name = "ORDER", value_enum)]
    raw_order: Option<ByteOrder>,
    /// The outputs that exist already, which none of the input's files may be.
    #[arg(skip)]
    replaced: OnceLock<Vec<(PathBuf, PathBuf)>>,
}

// The heights and the picture over them.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct Input {
    #[command(flatten)]
    heights: Heights,
    /// Drape a picture: a GeoTIFF in any coordinate system, or a PNG or JPEG, which is stretched over
    /// the terrain unless it has a world file [default: the one in a .tfan]
    #[arg(long, value_name = "FILE")]
    imagery: Option<PathBuf>,
}

impl Deref for Input {
    type Target = Heights;

    fn deref(&self) -> &Heights {
        &self.heights
    }
}

impl Input {
    /// Whether `--imagery` is given.
    pub fn has_imagery(&self) -> bool {
        self.imagery.is_some()
    }

    /// Places the picture, of which no more than headers are read.
    pub fn drape(&self, opened: &Opened) -> Result<Option<Drape>, Failure> {
        let Some(path) = &self.imagery else { return Ok(None) };
        let drape = Drape::new(path, opened.metadata()).map_err(|error| self.failure(error))?;
        self.check_kept(drape.files())?;
        drape.notes().iter().for_each(|note| print_note(&path.display().to_string(), note));
        Ok(Some(drape))
    }

    pub fn terrain(&self, opened: Opened, baker: &Baker) -> Result<Terrain, Failure> {
        self.terrain_shown(opened, baker, &|doing, job| with_bar(doing, job))
    }

    pub fn terrain_shown(
        &self,
        opened: Opened,
        baker: &Baker,
        show: Show,
    ) -> Result<Terrain, Failure> {
        let drape = self.drape(&opened)?;
        let (mut terrain, cache) = (self.bare_terrain(opened, baker, show)?, cache()?);
        if let Some(drape) = drape {
            terrain =
                show("Draping", Box::new(|progress| terrain.draped(drape, &cache, progress)))?;
        }
        if let Some(imagery) = terrain.imagery().filter(|imagery| imagery.is_empty()) {
            let note = "it is transparent or nodata wherever it overlaps the terrain";
            print_note(&imagery.info().name, note);
        }
        Ok(terrain)
    }
}

fn print_note(name: &str, note: &str) {
    print_message(&format!("note: {name}: {}", note.replace('\n', " ")));
}

pub enum Opened {
    File(terrafan::Input),
    Demo(Dem),
}

impl Opened {
    pub fn metadata(&self) -> &Metadata {
        match self {
            Self::File(input) => input.metadata(),
            Self::Demo(dem) => &dem.meta,
        }
    }
}

fn would_replace(output: &Path) -> Failure {
    let name = output.display();
    Failure::Usage(format!("{name} is also the input or another output; choose another name"))
}

/// The user's cache, unless the environment moves it or changes its limit.
fn cache() -> Result<Cache, Failure> {
    let set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let mut cache = Cache::default();
    cache.folder = set(CACHE_FOLDER).map_or(cache.folder, PathBuf::from);
    if let Some(text) = set(CACHE_LIMIT) {
        let mib: u32 =
            (text.to_str().and_then(|text| text.trim().parse().ok())).ok_or_else(|| {
                Failure::Usage(format!("{CACHE_LIMIT} must be a whole number of MiB"))
            })?;
        cache.limit_bytes = u64::from(mib) << 20;
    }
    Ok(cache)
}

impl Heights {
    pub fn name(&self) -> String {
        if self.input.is_empty() {
            "the built-in terrain".into()
        } else {
            // A line break in a file name would forge a line of output.
            Dataset::name_of(&self.input).replace('\n', "\\u000a")
        }
    }

    /// Reads no more than headers.
    pub fn open(&self) -> Result<Opened, Failure> {
        let options = ReadOptions {
            cell_size_m: self.cell_size,
            z_scale: self.z_scale,
            z_offset_m: self.z_offset,
            nodata: self.nodata,
            coordinates: self.coordinates,
            encoding: self.encoding,
            raw: RawLayout { size: self.raw_size, sample: self.raw_type, order: self.raw_order },
        };
        if self.input.is_empty() {
            let mut dem = Dem::demo(DEMO_SIDE);
            dem.meta.apply(&options);
            return Ok(Opened::Demo(dem));
        }
        let input =
            terrafan::Input::open_all(&self.input, &options).map_err(|e| self.failure(e))?;
        self.check_kept(&input.files())?;
        Ok(Opened::File(input))
    }

    /// Refuses files that an output would replace.
    pub fn check_kept(&self, files: &[PathBuf]) -> Result<(), Failure> {
        if let Some(replaced) = self.replaced.get().filter(|replaced| !replaced.is_empty()) {
            for file in files.iter().filter_map(|path| path.canonicalize().ok()) {
                if let Some((output, _)) = replaced.iter().find(|(_, real)| *real == file) {
                    return Err(would_replace(output));
                }
            }
        }
        Ok(())
    }

    fn bare_terrain(&self, opened: Opened, baker: &Baker, show: Show) -> Result<Terrain, Failure> {
        let (cache, meta) = (cache()?, opened.metadata().clone());
        let terrain = show(
            "Baking for the cache",
            Box::new(|progress| match opened {
                Opened::File(input) => input.terrain(baker, &cache, progress),
                Opened::Demo(dem) => Terrain::bake(&mut &dem, baker),
            }),
        );
        let terrain = terrain.map_err(|error| self.failure(error))?;
        self.print_relief_note(&meta, &terrain.tally());
        Ok(terrain)
    }

    /// Names the input in an error that does not.
    pub fn failure(&self, error: Error) -> Failure {
        match error {
            Error::Terrain(cause) => {
                Failure::Failed(format!("cannot use {}: {cause}", self.name()))
            }
            _ => error.into(),
        }
    }

    fn print_note(&self, note: &str) {
        print_note(&self.name(), note);
    }

    pub fn print_notes(&self, meta: &Metadata) {
        meta.notes.iter().for_each(|note| self.print_note(note));
    }

    /// Says so if the terrain is drawn with a relief that was chosen for it.
    pub fn print_relief_note(&self, meta: &Metadata, tally: &Tally) {
        meta.fitted_relief(tally).iter().for_each(|(_, note)| self.print_note(note));
    }

    /// Refuses, before any work, outputs that would replace the input or each other, or that have
    /// no folder to go in. The tiles and side files of the input are checked when it is opened.
    pub fn check_outputs<'a>(
        &self,
        outputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<(), Failure> {
        self.check_outputs_and_sidecars(outputs, Vec::new())
    }

    /// As [`Self::check_outputs`]. No file of the input may be among `sidecar_paths` either, which the
    /// command will rename.
    pub fn check_outputs_and_sidecars<'a>(
        &self,
        outputs: impl IntoIterator<Item = &'a PathBuf>,
        sidecar_paths: Vec<PathBuf>,
    ) -> Result<(), Failure> {
        let mut used_paths: HashSet<_> =
            self.input.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let mut replaced = Vec::new();
        for output in outputs {
            let destination = Output::resolve_destination(output).map_err(|error| {
                Failure::Failed(format!("{error}; check that its directory exists"))
            })?;
            if !used_paths.insert(destination.clone()) {
                return Err(would_replace(output));
            }
            replaced.extend(destination.exists().then(|| (output.clone(), destination)));
        }
        for path in sidecar_paths {
            replaced.extend(path.canonicalize().map(|destination| (path, destination)));
        }
        self.replaced.get_or_init(|| replaced);
        Ok(())
    }
}
