//! What is said of a baked file that cannot be read back.

use std::io::ErrorKind;

use positioned_io::ReadAt;

pub const TRUNCATED: &str = "the file is truncated; copy or bake it again";

pub fn damaged(what: impl std::fmt::Display) -> String {
    format!("the file is damaged ({what}); copy or bake it again")
}

/// Fills `bytes` from an offset that may itself be damaged.
pub fn read_exact(
    file: &(impl ReadAt + ?Sized),
    offset: u64,
    bytes: &mut [u8],
) -> Result<(), String> {
    file.read_exact_at(offset.min(i64::MAX as u64 / 2), bytes).map_err(|cause| match cause.kind() {
        ErrorKind::UnexpectedEof => TRUNCATED.into(),
        _ => cause.to_string(),
    })
}
