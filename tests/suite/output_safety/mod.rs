//! Commands never destroy a file, and report what would otherwise be silent.

mod cache;
mod changed_sources;
mod frames;
#[cfg(target_os = "linux")]
mod memory;
mod messages;
mod outputs;
mod sidecars;
mod standard_output;
mod strict;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use terrafan::Image;
use terrafan::export::write_png;

use crate::site::{Site, assert_refused};

/// Each path under `directory`, with its contents if it is a file.
fn read_tree(directory: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut tree = BTreeMap::new();
    for entry in fs::read_dir(directory).unwrap().map(Result::unwrap) {
        if entry.file_type().unwrap().is_dir() {
            tree.extend(read_tree(&entry.path()));
        }
        tree.insert(entry.path(), fs::read(entry.path()).ok());
    }
    tree
}

fn write_file(site: &Site, name: &str, contents: impl AsRef<[u8]>) {
    let path = site.0.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

/// Asserts that the command fails with `expected_text`, and creates, changes and deletes no file.
fn assert_fails_cleanly(site: &Site, command_line: &str, status: i32, expected_text: &str) {
    let tree_before = read_tree(site.0.path());
    assert_refused(&mut site.command(command_line), status, expected_text);
    assert!(read_tree(site.0.path()) == tree_before, "{command_line} changed a file");
}

/// The options of a render that takes little time.
const SMALL_RENDER: &str = "--size 32x18 --lod cpu --look plain";

/// A 2x2 PNG of one colour.
fn encode_png(colour: [u8; 4]) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_png(&mut bytes, &Image { size: [2, 2].into(), pixels: vec![colour; 4] }).unwrap();
    bytes
}
