//! The one error type of the library.

use std::path::PathBuf;

/// A result whose failure is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Each message names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An elevation file could not be read or understood.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// An output could not be written. A file that was at `path` is unharmed.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system reported.
        cause: std::io::Error,
    },
    /// The heights or their placement do not make a surface that can be drawn.
    #[error("{0}")]
    Terrain(String),
    /// The camera or a setting is out of range.
    #[error("{0}")]
    Setting(String),
    /// A [`CustomMaterial`](crate::CustomMaterial) does not compile, or does not fit its bind groups.
    #[error("the material is not valid: {0}")]
    Material(String),
    /// The work needs more than the device or the memory budget allows.
    #[error("{0}")]
    TooLarge(String),
    /// No adapter was found.
    #[error(
        "no graphics adapter found. Install your GPU's Vulkan, Metal or DirectX 12 driver, or a \
         software one (on Debian and Ubuntu: apt-get install mesa-vulkan-drivers)"
    )]
    NoAdapter,
    /// The job was stopped by its [`Cancel`](crate::Cancel).
    #[error("it was cancelled")]
    Cancelled,
    /// The device refused a request, ran out of memory or was lost.
    #[error("the graphics device failed: {0}")]
    Device(String),
}
