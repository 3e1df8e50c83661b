//! A folder in which the binary is run as a user would.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;
use tiff::encoder::colortype::GrayI16;

use crate::geotiff::{Tags, write};

/// A folder with `dem.tif`: a cone of 60 × 50 samples with one hole, west and south of the origin.
pub struct Site(pub TempDir);

impl Site {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let height = |i: i32| {
            if i == 200 {
                -9999
            } else {
                900 - (12.0 * f64::from(i % 60 - 30).hypot(f64::from(i / 60 - 25))) as i16
            }
        };
        let tags = Tags {
            place: Some([-3000.0, -1000.0, 30.0]),
            keys: &[[1024, 1], [3072, 3857]],
            nodata: Some("-9999"),
            ..Tags::default()
        };
        let path =
            write::<GrayI16>(folder.path(), 60, &(0..3000).map(height).collect::<Vec<_>>(), &tags);
        std::fs::rename(path, folder.path().join("dem.tif")).unwrap();
        Self(folder)
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_terrafan"));
        command.current_dir(self.0.path()).args(line.split(' '));
        command.env("TERRAFAN_CACHE", self.0.path().join("cache")).env_remove("NODEVICE_SELECT");
        command
    }

    /// Runs a command that must succeed, and returns its standard output and error.
    pub fn run(&self, line: &str) -> [String; 2] {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let texts = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(status.success(), "{line}: {texts:?}");
        texts
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }
}

/// Asserts that a command fails with one error, which holds `words`.
pub fn assert_refused(command: &mut Command, status: i32, words: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{command:?}: {message}");
    assert!(
        output.stdout.is_empty()
            && message.matches("error:").count() == 1
            && message.contains(words),
        "{command:?}: {message}"
    );
}
