//! A bake fails, and keeps the old output, if its source is corrupt or changes meanwhile.

use std::fs;
use std::path::Path;

use terrafan::{Baker, Cache, Drape, Input, ReadOptions};

use super::{assert_fails_cleanly, encode_png, write_file};
use crate::site::Site;

fn format_tile(west: u32, height: u32) -> String {
    format!("ncols 2\nnrows 2\nxllcorner {west}\nyllcorner 0\ncellsize 500\n1 2\n3 {height}\n")
}

fn create_site_with_tiles() -> Site {
    let site = Site::new();
    write_file(&site, "tiles/a.asc", format_tile(0, 4));
    write_file(&site, "tiles/b.asc", format_tile(1000, 4));
    write_file(&site, "photo.png", encode_png([9; 4]));
    site
}

fn open_input(site: &Site, name: &str) -> Input {
    Input::open(site.0.path().join(name), &ReadOptions::default()).unwrap()
}

/// Replaces the file with a copy that has the same contents and modification time.
#[cfg(unix)]
fn replace_with_copy(path: &Path) {
    let copy_path = path.with_extension("copy");
    fs::copy(path, &copy_path).unwrap();
    let modified = path.metadata().unwrap().modified().unwrap();
    fs::File::options().write(true).open(&copy_path).unwrap().set_modified(modified).unwrap();
    fs::rename(copy_path, path).unwrap();
}

#[test]
fn a_bake_fails_if_any_file_of_its_source_changes() {
    let append: fn(&Path) =
        |path| fs::write(path, [fs::read(path).unwrap(), vec![b'\n']].concat()).unwrap();
    let truncate: fn(&Path) = |path| fs::write(path, "").unwrap();
    let delete: fn(&Path) = |path| fs::remove_file(path).unwrap();
    for (input_name, changed_name, change_file) in [
        ("dem.tif", "dem.tif", append),
        ("dem.tif", "dem.tif.aux.xml", truncate),
        ("dem.tif", "photo.png", append),
        ("dem.tif", "photo.pgw", truncate),
        #[cfg(unix)]
        ("dem.tif", "dem.tif", replace_with_copy),
        ("tiles", "tiles/b.asc", truncate),
        ("tiles", "tiles/a.asc", delete),
        ("tiles", "tiles/a.prj", truncate),
        ("dem.tfan", "dem.tfan", append),
    ] {
        let site = create_site_with_tiles();
        site.run("bake dem.tif -o dem.tfan");
        write_file(&site, "keep.tfan", "old");
        let mut input = open_input(&site, input_name);
        let drape = Drape::new(site.0.path().join("photo.png"), input.metadata()).unwrap();
        let mut pending_path = Some(site.0.path().join(changed_name));
        let mut change_once =
            |_| pending_path.take().into_iter().for_each(|path| change_file(&path));
        let output_path = site.0.path().join("keep.tfan");
        let result = input.bake_file(Some(drape), output_path, &Baker::Cpu, &mut change_once);
        let message = result.expect_err(changed_name).to_string();
        let file_name = changed_name.rsplit('/').next().unwrap();
        assert!(message.contains(&format!("{file_name}: it changed")), "{message}");
        assert_eq!(site.read("keep.tfan"), b"old");
    }
}

#[test]
fn a_bake_into_memory_fails_if_a_tile_moves_after_its_header_was_read() {
    let site = create_site_with_tiles();
    let input = open_input(&site, "tiles");
    write_file(&site, "tiles/b.asc", format_tile(20_000, 5));
    let error = input.terrain(&Baker::Cpu, &Cache::default(), &mut |_| ()).unwrap_err();
    assert!(error.to_string().contains("b.asc: it changed"), "{error}");
}

#[test]
fn adding_imagery_verifies_every_tile_that_it_copies() {
    let site = create_site_with_tiles();
    site.run("generate --size 600x600 -o source.tif");
    site.run("bake source.tif -o source.tfan");
    site.run("bake source.tif --imagery photo.png -o expected.tfan");
    let command = "bake source.tfan --imagery photo.png -o keep.tfan";
    site.run(command);
    assert!(site.read("keep.tfan") == site.read("expected.tfan"));

    let original = site.read("source.tfan");
    // The first entry of the index, and bytes throughout the tiles.
    for offset in [32].into_iter().chain((1..16).map(|step| original.len() * step / 16)) {
        let mut corrupt = original.clone();
        corrupt[offset] ^= 1;
        write_file(&site, "source.tfan", corrupt);
        assert_fails_cleanly(&site, command, 1, "fails its checksum");
    }
}

#[test]
fn a_dataset_fails_if_its_file_changes_before_the_last_row_is_read() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("tile.asc");
    std::fs::write(&path, format_tile(0, 1)).unwrap();
    let mut dataset = terrafan::Dataset::open(&path, &Default::default()).unwrap();
    replace_with_copy(&path);
    let output = directory.path().join("tile.tfan");
    let result = terrafan::bake_file(&mut dataset, &output, &terrafan::Baker::Cpu, &mut |_| ());
    assert!(result.unwrap_err().to_string().contains("changed while it was being read"));
    assert!(!output.exists());
}
