//! The threads on which pages are read and decoded.

use std::fmt::Debug;
use std::sync::OnceLock;

/// A unit of work for an [`Executor`].
pub type Job = Box<dyn FnOnce() + Send>;

/// Runs the jobs that read and decode tiles while frames are drawn. A host with its own task pool
/// implements it for [`Gpu::with_executor`](crate::Gpu::with_executor).
pub trait Executor: Debug + Send + Sync {
    /// Starts `job`, preferably after those that were spawned before it. A job may block on I/O.
    fn spawn(&self, job: Job);
}

/// One thread for each core, started by the first job. It is separate from rayon's global pool, so a
/// slow disk does not delay the caller's parallel work.
#[derive(Debug, Default)]
pub struct ThreadPoolExecutor(OnceLock<Option<rayon::ThreadPool>>);

impl Executor for ThreadPoolExecutor {
    fn spawn(&self, job: Job) {
        let builder = || rayon::ThreadPoolBuilder::new().thread_name(|_| "terrafan loader".into());
        match self.0.get_or_init(|| builder().build().ok()) {
            Some(pool) => pool.spawn_fifo(job),
            // The process may start no more threads.
            None => job(),
        }
    }
}
