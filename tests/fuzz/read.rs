//! Fuzzes the reader of one file, which `FILE` names: one of `seeds()`, `a.tfan` or `globe.tfan`.
//! The seed is put in the folder that `CORPUS` names.
//!
//! ```text
//! mkdir -p corpus/a.asc
//! FILE=a.asc CORPUS=corpus/a.asc RUSTC_BOOTSTRAP=1 \
//!     cargo fuzz run --fuzz-dir . -s none read corpus/a.asc -- -timeout=10 -malloc_limit_mb=1024
//! ```

#![no_main]

#[expect(dead_code)]
#[path = "../suite/grids.rs"]
mod grids;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use terrafan::glam::{IVec2, UVec2};
use terrafan::{
    Baker, Dataset, Dem, Ellipsoid, Extent, LodSettings, Selector, Source, Terrain, bake_file,
};

/// The most samples that are read of each end of a grid.
const MAX_SAMPLES: u32 = 1 << 16;

struct Target {
    _folder: grids::Folder,
    spoilt: PathBuf,
    opened: PathBuf,
}

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let [name, corpus] = ["FILE", "CORPUS"].map(|key| std::env::var(key).expect(key));
    let (folder, seeds) = (grids::Folder::new(), grids::seeds());
    seeds.iter().for_each(|(name, bytes, _)| drop(folder.put(name, bytes)));
    let height = |col, row| if col + row < 20 { f32::NAN } else { (col / 40 * (row / 50)) as f32 };
    let mut land = Dem::from_fn(UVec2::new(270, 70), 1.0, height);
    land.meta.georeference.ellipsoid = (name == "globe.tfan").then_some(Ellipsoid::WGS84);
    if name.ends_with(".tfan") {
        bake_file(&mut &land, folder.path().join(&name), &Baker::Cpu, &mut |_| ()).unwrap();
    }

    let opened = seeds.iter().find(|seed| seed.0 == name).map_or(name.as_str(), |seed| seed.2);
    let [spoilt, opened] = [&name, opened].map(|name| folder.path().join(name));
    std::fs::copy(&spoilt, Path::new(&corpus).join("seed")).unwrap();
    Target { _folder: folder, spoilt, opened }
});

libfuzzer_sys::fuzz_target!(init: { LazyLock::force(&TARGET); }, |bytes: &[u8]| {
    let Target { spoilt, opened, .. } = &*TARGET;
    let mut bytes = bytes.to_vec();
    let is_baked = spoilt.extension().is_some_and(|name| name == "tfan");
    if is_baked {
        mend_tfan(&mut bytes);
    } else if spoilt.ends_with("f.png") {
        mend_png(&mut bytes);
    }
    std::fs::write(spoilt, bytes).unwrap();
    let _ = if is_baked { read_baked(opened) } else { read_source(opened) };
});

fn read_source(path: &Path) -> terrafan::Result<()> {
    let mut source = Dataset::open(path, &Default::default())?;
    let size = source.metadata().size;
    let rows = (MAX_SAMPLES / size.x).clamp(1, size.y);
    let mut values = vec![0.0; (rows * size.x) as usize];
    source.read_rows(size.y - rows, &mut values)?;
    source.read_rows(0, &mut values[..size.x as usize])?;
    source.metadata().fitted_relief(&terrafan::Tally::of(&values));
    Ok(())
}

fn read_baked(path: &Path) -> terrafan::Result<()> {
    let terrain = Terrain::open(path)?;
    for at in [IVec2::ZERO, terrain.size().as_ivec2() - 1] {
        terrain.position(at)?;
    }
    if terrain.size().as_u64vec2().element_product() <= MAX_SAMPLES.into() {
        terrain.records()?;
    }
    let camera = terrain.overview(60.0, UVec2::new(64, 36));
    let settings = LodSettings { max_triangles: 20_000, ..LodSettings::default() };
    Selector::on_cpu(&terrain)?.select(&camera, &settings, Extent::Whole).map(drop)
}

/// Makes the checksums right, so that changes get past them. The header runs to the file's end.
fn mend_tfan(bytes: &mut [u8]) -> Option<()> {
    let number =
        |bytes: &[u8], at: usize| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let header_length = (bytes.len() as u64).checked_sub(number(bytes, 16)?)?;
    bytes.get_mut(24..28)?.copy_from_slice(&(header_length as u32).to_le_bytes());
    let index_end = number(bytes, 32)?.min(bytes.len() as u64) as usize;
    let tiles = (0..).zip((32..index_end).step_by(16));
    for (tile, at) in tiles.chain([(u64::MAX, 16)]) {
        let (offset, length) = (number(bytes, at)?, number(bytes, at + 8)? as u32);
        let Some(stored) = bytes.get(offset as usize..).and_then(|b| b.get(..length as usize))
        else {
            continue;
        };
        let all = [&tile.to_le_bytes(), &offset.to_le_bytes(), stored].concat();
        bytes[at + 12..at + 16].copy_from_slice(&crc32fast::hash(&all).to_le_bytes());
    }
    Some(())
}

fn mend_png(bytes: &mut [u8]) -> Option<()> {
    let mut at = 8;
    loop {
        let end = at + 8 + u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize;
        let checksum = crc32fast::hash(bytes.get(at + 4..end)?);
        bytes.get_mut(end..end + 4)?.copy_from_slice(&checksum.to_be_bytes());
        at = end + 4;
    }
}
