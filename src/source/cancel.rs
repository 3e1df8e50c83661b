//! Stopping a bake from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Metadata, Source};
use crate::{Error, Result};

/// A switch that stops a bake. Clones share it.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Makes the bakes that watch it fail with [`Error::Cancelled`], and leave no file.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// For a job to call between its steps.
    ///
    /// # Errors
    /// [`Error::Cancelled`], once it is.
    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// The same source, which fails at its next run of rows once this is cancelled.
    pub fn watch<'a>(&'a self, source: &'a mut dyn Source) -> impl Source + 'a {
        Watched { source, cancel: self }
    }
}

struct Watched<'a> {
    source: &'a mut dyn Source,
    cancel: &'a Cancel,
}

impl Source for Watched<'_> {
    fn metadata(&self) -> &Metadata {
        self.source.metadata()
    }

    fn block_rows(&self) -> u32 {
        self.source.block_rows()
    }

    fn read_rows(&mut self, first: u32, out: &mut [f32]) -> Result<()> {
        self.cancel.check()?;
        self.source.read_rows(first, out)?;
        self.cancel.check()
    }
}
