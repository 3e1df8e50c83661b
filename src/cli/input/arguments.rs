//! From the input's options back to the arguments that give them.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::ValueEnum;

use super::{Heights, Input};

/// A choice, as the command line spells it.
pub fn name_of(choice: impl ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

impl Input {
    /// These files, read as they describe themselves.
    pub fn of(files: Vec<PathBuf>) -> Self {
        Self { heights: Heights { input: files, ..Heights::default() }, imagery: None }
    }

    /// Arguments that open the same from any directory. `--imagery` is omitted unless `with_imagery`.
    pub fn arguments(&self, with_imagery: bool) -> Vec<OsString> {
        // No `..`, so that a new option cannot be forgotten here.
        let Self { heights, imagery } = self;
        let Heights {
            input,
            cell_size,
            z_scale,
            z_offset,
            nodata,
            coordinates,
            encoding,
            raw_size,
            raw_type,
            raw_order,
            replaced: _,
        } = heights;
        let absolute =
            |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone()).into();
        let number = |value: &Option<f64>| value.map(|value| format!("{value:?}"));
        let options = [
            ("--cell-size", number(cell_size)),
            ("--z-scale", number(z_scale)),
            ("--z-offset", number(z_offset)),
            ("--nodata", number(nodata)),
            ("--coordinates", coordinates.map(name_of)),
            ("--encoding", encoding.map(name_of)),
            ("--raw-size", raw_size.map(|size| format!("{}x{}", size.x, size.y))),
            ("--raw-type", raw_type.map(name_of)),
            ("--raw-order", raw_order.map(name_of)),
        ];
        let given =
            options.into_iter().filter_map(|(name, text)| Some([name.into(), text?.into()]));
        let draped = imagery
            .iter()
            .filter(|_| with_imagery)
            .map(|path| ["--imagery".into(), absolute(path)]);
        input.iter().map(absolute).chain(given.chain(draped).flatten()).collect()
    }
}
