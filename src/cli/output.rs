//! What the commands share in writing their outputs.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use terrafan::export::{Output, Sidecar, Transaction};

use super::{Failure, print_message};

/// Whether `path` is `-`, or another name for standard output such as `/dev/stdout`.
pub fn is_standard_output(path: &Path) -> bool {
    let resolve = |path| Output::resolve_destination(path).ok();
    Output::is_stream(path) && resolve(path) == resolve(Path::new("-"))
}

/// Rejects `-o -` for an output that cannot be streamed.
pub fn reject_standard_output(path: &Path) -> Result<(), Failure> {
    if path.as_os_str() == "-" {
        let message =
            "this command cannot write to standard output; give -o a path (./- is one named -)";
        return Err(Failure::Usage(message.into()));
    }
    Ok(())
}

/// Rejects `path` for binary data if it is standard output and that is a terminal.
pub fn reject_terminal(path: &Path) -> Result<(), Failure> {
    if io::stdout().is_terminal() && is_standard_output(path) {
        return Err(Failure::Usage(format!(
            "the output {} is binary, and standard output is a terminal; redirect it, or name a file",
            path.display()
        )));
    }
    Ok(())
}

/// Detaches the stale sidecars of the rasters that `transaction` has written to `raster_paths`, and
/// commits it. See [`Sidecar::find_all`] for `georeferenced`.
pub fn commit_rasters<'a>(
    mut transaction: Transaction,
    raster_paths: impl IntoIterator<Item = &'a PathBuf>,
    georeferenced: bool,
) -> Result<(), Failure> {
    let mut notes = Vec::new();
    for raster_path in raster_paths {
        for sidecar in Sidecar::find_all(raster_path, georeferenced)? {
            let Some(new_path) = sidecar.detach(&mut transaction)? else { continue };
            notes.push(format!(
                "note: renamed {} to {}, because it would apply to the new {}",
                sidecar.path().display(),
                new_path.display(),
                raster_path.display()
            ));
        }
    }
    transaction.commit();
    notes.iter().for_each(|note| print_message(note));
    Ok(())
}
