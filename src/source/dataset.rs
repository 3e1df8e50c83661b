//! Elevation files as one source, with what they leave unsaid filled in.

use std::fmt;
use std::path::{Path, PathBuf};

use glam::UVec2;

use super::header::RasterHeader;
use super::raster::{Raster, add_notes};
use super::snapshot::FileSnapshot;
use super::{
    Metadata, ReadOptions, Relief, Source, check_run, crs, degrees, format, mosaic, radii,
};
use crate::{Error, Result};

/// An elevation file of any supported format, or many tiles as one grid. Rows are decoded as they
/// are asked for, and come in GDAL's order.
pub struct Dataset {
    name: PathBuf,
    meta: Metadata,
    assumptions: Vec<String>,
    raster: Raster,
    /// The files when their headers had been read.
    snapshot: FileSnapshot,
}

impl Dataset {
    /// Opens a file by its content, or all the tiles in and below a folder.
    ///
    /// # Errors
    /// As [`Self::open_all`].
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        Self::open_all(&[path], options)
    }

    /// Reads and checks the headers of files and folders that make one grid, and applies `options`
    /// to what they say. Where tiles overlap, the later one's heights are taken.
    ///
    /// # Errors
    /// If a file is missing, truncated or damaged, or holds something other than heights; if two do
    /// not share a coordinate system and a grid; if the coordinates contradict their system; or if a
    /// side has more than 2²⁰ + 1 samples.
    pub fn open_all(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self> {
        let paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
        match paths[..] {
            [] => Err(Error::Setting("no file was named".into())),
            [path] if !path.is_dir() => {
                Self::new(path.into(), format::open(path, options), options)
            }
            _ => Self::new(Self::name_of(&paths).into(), mosaic::open(&paths, options), options),
        }
    }

    /// What messages call these files.
    pub fn name_of(paths: &[impl AsRef<Path>]) -> String {
        let first = paths.first().map_or(Path::new(""), AsRef::as_ref).display();
        match paths.len() {
            0 | 1 => first.to_string(),
            count => format!("{first} and {} more", count - 1),
        }
    }

    fn new(name: PathBuf, raster: Result<Raster, String>, options: &ReadOptions) -> Result<Self> {
        let described = raster.and_then(|mut raster| Ok((describe(&mut raster, options)?, raster)));
        let (meta, raster) =
            described.map_err(|cause| Error::Read { path: name.clone(), cause })?;
        let assumptions = assumptions(&raster.header, &meta, options);
        let mut snapshot = FileSnapshot::default();
        snapshot.add_files(&raster.header.files);
        Ok(Self { name, meta, assumptions, raster, snapshot })
    }

    /// Every file whose presence or content can affect what is read: those named, the tiles of a
    /// mosaic, and the files that may lie beside each, whether or not they exist.
    pub fn files(&self) -> Vec<PathBuf> {
        self.raster.header.files.clone()
    }

    /// What was taken to be as usual because the files do not say. Anything less usual is among the
    /// metadata's notes.
    pub fn assumptions(&self) -> &[String] {
        &self.assumptions
    }

    /// The value in one column and row, for which no other tile is read. It is not finite in a hole.
    ///
    /// # Errors
    /// If the grid has no such cell, or its row cannot be read.
    pub fn value(&mut self, at: UVec2) -> Result<f32> {
        self.meta.check_cell(at)?;
        let mut row = vec![0.0; self.meta.size.x as usize];
        self.raster.rows.focus(at.x..at.x + 1);
        let read = self.read_rows(at.y, &mut row);
        self.raster.rows.focus(0..self.meta.size.x);
        read.map(|()| row[at.x as usize])
    }
}

impl Source for Dataset {
    fn metadata(&self) -> &Metadata {
        &self.meta
    }

    fn block_rows(&self) -> u32 {
        self.raster.rows.block_rows()
    }

    fn read_rows(&mut self, first: u32, out: &mut [f32]) -> Result<()> {
        check_run(self.meta.size, first, out.len())?;
        let result = (self.raster.read(first as usize, out))
            .map_err(|cause| Error::Read { path: self.name.clone(), cause });
        let end_row = first as usize + out.len() / self.meta.size.x as usize;
        if result.is_err() || end_row == self.meta.size.y as usize {
            self.snapshot.remove_deleted();
            self.snapshot.validate(result)?;
        }
        add_notes(&mut self.meta.notes, self.raster.header.notes.drain(..));
        Ok(())
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, meta, .. } = self;
        f.debug_struct("Dataset").field("name", name).field("meta", meta).finish_non_exhaustive()
    }
}

fn describe(raster: &mut Raster, options: &ReadOptions) -> Result<Metadata, String> {
    let header = &raster.header;
    if options.cell_size_m.is_none() {
        header.check_control_points()?;
    }
    let unit_m = header.declared_unit_m();
    if let (Some(Err(cause)), None) = (&unit_m, options.z_scale) {
        return Err(format!("{cause}; give its size in metres with --z-scale"));
    }
    let [z_scale, z_offset_m] = header.metres_from_value();
    if !(z_scale.is_finite() && z_offset_m.is_finite()) {
        return Err("its scale or offset is not a number; export it again".into());
    }
    let relief = match header.geotransform {
        _ if header.is_picture && unit_m.is_none() && header.scale.is_none() => Relief::NoUnit,
        None => Relief::NoCellSize,
        Some(_) => Relief::True,
    };
    let (size, georeference, notes) = (header.size, header.georeference(), header.notes.clone());
    let projection = header.projection();
    let mut meta = Metadata { size, z_scale, z_offset_m, georeference, projection, notes, relief };
    crs::ground::resolve(&mut meta);
    meta.apply(options);
    if header.get_default_unit_m() != 1.0 && unit_m.is_none() && options.z_scale.is_none() {
        let z_scale = z_scale / header.get_default_unit_m();
        if options.coordinates.is_some() {
            meta.z_scale = z_scale;
            meta.z_offset_m =
                options.z_offset_m.unwrap_or(z_offset_m / header.get_default_unit_m());
        } else {
            meta.notes.push(format!(
                "it declares no vertical unit, so heights are in feet, as X and Y are; for heights \
                 in metres, pass --z-scale {z_scale}"
            ));
        }
    }
    if options.cell_size_m.is_none() {
        degrees::settle(&mut meta, raster, options.coordinates)?;
    }
    if options.z_offset_m.is_none() {
        let is_unit_known = unit_m.is_some() || options.z_scale.is_some();
        radii::convert_to_elevations(&mut meta, raster, is_unit_known)?;
    }
    if meta.georeference.geotransform.is_none() {
        meta.notes
            .push("it gives no cell size, so that is taken as 1 m; set it with --cell-size".into());
    }
    Ok(meta)
}

fn assumptions(header: &RasterHeader, meta: &Metadata, options: &ReadOptions) -> Vec<String> {
    let is_bare = header.crs.is_none() && header.geotransform.is_some();
    let is_told = options.coordinates.is_some() || options.cell_size_m.is_some();
    [
        (
            is_bare && !is_told && meta.georeference.ellipsoid.is_none(),
            "X and Y are metres, as it names no coordinate system; see --coordinates",
        ),
        (
            header.declared_unit_m().is_none()
                && options.z_scale.is_none()
                && meta.z_scale.abs() == header.scale.unwrap_or(1.0).abs(),
            "heights are metres, as it names no unit for them; see --z-scale",
        ),
    ]
    .into_iter()
    .filter(|(applies, _)| *applies)
    .map(|(_, text)| text.into())
    .collect()
}
