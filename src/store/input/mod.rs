//! Files of any kind that can become a terrain.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use glam::UVec2;

use super::build::{is_large, survey};
use super::tfan::{self, MAGIC};
use super::{Cache, Drape, Imagery, Progress, Terrain};
use crate::source::snapshot::FileSnapshot;
use crate::{
    Baker, Cancel, Dataset, Error, Metadata, RawLayout, ReadOptions, Result, Source, Tally,
};

/// A `.tfan` or a [`Dataset`], of which only the headers have been read.
#[derive(Debug)]
pub struct Input {
    kind: Kind,
    paths: Vec<PathBuf>,
    options: ReadOptions,
    cancel: Cancel,
    /// The versions of the files whose headers were read.
    snapshot: FileSnapshot,
}

#[derive(Debug)]
enum Kind {
    Baked(Box<Terrain>),
    Source(Box<Dataset>),
}

fn is_baked(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    // Whichever reader follows says what is wrong with a file that cannot be read.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == MAGIC
}

impl Input {
    /// Opens a file by its content, or the tiles in a folder.
    ///
    /// # Errors
    /// As [`Self::open_all`].
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        Self::open_all(&[path], options)
    }

    /// Opens one `.tfan`, or files and folders that make one grid. A `.tfan` takes the options for
    /// its coordinates, cell size, scale and offset, and no others.
    ///
    /// # Errors
    /// As [`Terrain::open`] or [`Dataset::open_all`].
    pub fn open_all(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self> {
        let paths: Vec<PathBuf> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        let mut snapshot = FileSnapshot::default();
        snapshot.add_files(&paths);
        let is_named_so = |path: &Path| {
            path.is_file() && path.extension().is_some_and(|name| name.eq_ignore_ascii_case("tfan"))
        };
        let baked = |path: &Path| {
            if options.encoding.is_some() || options.raw != RawLayout::default() {
                let message = "it is baked already, so leave out --encoding and the --raw options";
                return Err(Error::Terrain(message.into()));
            }
            Ok(Kind::Baked(Box::new(Terrain::open_baked(path)?.reinterpreted(options)?)))
        };
        let kind = match (&paths[..], paths.iter().find(|path| is_baked(path))) {
            ([_], Some(path)) => baked(path)?,
            (_, Some(path)) => {
                let cause = "a baked terrain cannot be one of several tiles; name it alone".into();
                return Err(Error::Read { path: path.clone(), cause });
            }
            _ => match (Dataset::open_all(&paths, options), &paths[..]) {
                (Err(_), [path]) if is_named_so(path) => baked(path)?,
                (opened, _) => Kind::Source(Box::new(opened?)),
            },
        };
        if let Kind::Source(source) = &kind {
            snapshot.add_files(&source.files());
        }
        Ok(Self { kind, paths, options: *options, cancel: Cancel::default(), snapshot })
    }

    /// The same input, whose [`Self::terrain`] another thread can stop.
    pub fn cancelled_by(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// What the files say of themselves.
    pub fn metadata(&self) -> &Metadata {
        match &self.kind {
            Kind::Baked(terrain) => terrain.metadata(),
            Kind::Source(source) => source.metadata(),
        }
    }

    /// See [`Dataset::files`].
    pub fn files(&self) -> Vec<PathBuf> {
        match &self.kind {
            Kind::Baked(_) => self.paths.clone(),
            Kind::Source(source) => source.files(),
        }
    }

    /// See [`Dataset::assumptions`].
    pub fn assumptions(&self) -> &[String] {
        match &self.kind {
            Kind::Baked(_) => &[],
            Kind::Source(source) => source.assumptions(),
        }
    }

    /// The rows, unless the input is already baked.
    pub fn source(&mut self) -> Option<&mut dyn Source> {
        match &mut self.kind {
            Kind::Baked(_) => None,
            Kind::Source(source) => Some(source.as_mut()),
        }
    }

    /// The picture that a `.tfan` holds.
    pub fn imagery(&self) -> Option<&Imagery> {
        match &self.kind {
            Kind::Baked(terrain) => terrain.imagery(),
            Kind::Source(_) => None,
        }
    }

    /// Writes a `.tfan`, which holds the picture if one is given. The tiles of a `.tfan` are copied,
    /// and any picture that it holds is replaced.
    ///
    /// # Errors
    /// As [`Drape::bake_file`]; if one of its [files](Self::files) has changed since it was opened; or
    /// if it is a `.tfan` with a corrupt tile, or with no imagery to add.
    pub fn bake_file(
        &mut self,
        drape: Option<Drape>,
        path: impl AsRef<Path>,
        baker: &Baker,
        progress: Progress,
    ) -> Result<()> {
        let (snapshot, path) = (self.snapshot.clone(), path.as_ref());
        match (&mut self.kind, drape) {
            (Kind::Source(source), drape) => {
                tfan::bake_source(source.as_mut(), drape, snapshot, path, baker, progress)
            }
            (Kind::Baked(terrain), Some(drape)) => tfan::copy_with_imagery(
                &self.paths[0],
                terrain.metadata(),
                drape,
                snapshot,
                path,
                progress,
            ),
            (Kind::Baked(_), None) => Err(Error::Setting(format!(
                "{} is already baked, and there is no imagery to add",
                self.paths[0].display()
            ))),
        }
    }

    /// The range of the values and the count of holes. A source is read through for them.
    ///
    /// # Errors
    /// If it cannot be read.
    pub fn tally(&mut self, progress: Progress) -> Result<Tally> {
        match &mut self.kind {
            Kind::Baked(terrain) => Ok(terrain.tally()),
            Kind::Source(source) => self.snapshot.validate(survey(source.as_mut(), progress)),
        }
    }

    /// The height in one column and row, unless it is a hole. Nothing is baked for it. A `.tfan`
    /// has only the samples that are a corner of some valid cell.
    ///
    /// # Errors
    /// If the grid has no such cell, or it cannot be read.
    pub fn height_m(&mut self, at: UVec2) -> Result<Option<f64>> {
        self.metadata().check_cell(at)?;
        Ok(match &mut self.kind {
            Kind::Baked(terrain) => terrain.position(at.as_ivec2())?.map(|world| {
                // The way through the world leaves nanometres of rounding.
                (terrain.placement().input_from_world(world).z * 1e7).round() / 1e7 + 0.0
            }),
            Kind::Source(source) => {
                let value = source.value(at)?;
                value.is_finite().then(|| source.metadata().height_m(value.into()))
            }
        })
    }

    /// The terrain, with its [fitted relief](Metadata::fitted_relief) if it has one. A source of up
    /// to 2²⁵ samples is baked into memory, and a larger one into the cache unless it is there
    /// already.
    ///
    /// # Errors
    /// If the source cannot be read, changes meanwhile or makes no surface, or the cache cannot be written.
    pub fn terrain(self, baker: &Baker, cache: &Cache, progress: Progress) -> Result<Terrain> {
        let terrain = match self.kind {
            Kind::Baked(terrain) => *terrain,
            Kind::Source(source) if is_large(source.metadata()) => cache.terrain(
                &self.paths,
                &source.files(),
                &self.options,
                (baker, &self.cancel),
                progress,
            )?,
            Kind::Source(mut source) => self
                .snapshot
                .validate(Terrain::bake(&mut self.cancel.watch(source.as_mut()), baker))?,
        };
        match terrain.metadata().fitted_relief(&terrain.tally()) {
            Some((z_scale, _)) => {
                terrain.reinterpreted(&ReadOptions { z_scale: Some(z_scale), ..Default::default() })
            }
            None => Ok(terrain),
        }
    }
}
