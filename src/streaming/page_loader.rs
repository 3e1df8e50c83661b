//! Reads and decodes pages on an executor, and retries those that fail.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::geo::page::Page;
use crate::{Executor, Result};

/// The delay before a page is read again. It doubles with each failure, up to the second value.
const RETRY_DELAYS: [Duration; 2] = [Duration::from_millis(50), Duration::from_secs(5)];

type FinishedReads<T> = Mutex<VecDeque<(Page, Result<T>)>>;

#[derive(Debug)]
struct Failure {
    message: String,
    time: Instant,
    retry_delay: Duration,
}

#[derive(Debug)]
pub struct PageLoader<T> {
    finished: Arc<FinishedReads<T>>,
    /// The pages that have been started and not yet taken.
    pub pending: FxHashSet<Page>,
    /// The pages whose last read failed.
    failures: FxHashMap<Page, Failure>,
}

impl<T> Default for PageLoader<T> {
    fn default() -> Self {
        let (finished, pending, failures) = Default::default();
        Self { finished, pending, failures }
    }
}

impl<T: Send + 'static> PageLoader<T> {
    /// Has `executor` call `read`, unless `page` is pending or its retry is not due.
    pub fn start_read(
        &mut self,
        executor: &dyn Executor,
        page: Page,
        read: impl FnOnce() -> Result<T> + Send + 'static,
    ) {
        let is_due = (self.failures.get(&page))
            .is_none_or(|failure| failure.time.elapsed() >= failure.retry_delay);
        if is_due && self.pending.insert(page) {
            let finished = Arc::downgrade(&self.finished);
            executor.spawn(Box::new(move || {
                // A job that starts after its loader has been dropped reads nothing.
                if let Some(finished) = finished.upgrade() {
                    let result = (page, read());
                    finished.lock().unwrap_or_else(PoisonError::into_inner).push_back(result);
                }
            }));
        }
    }

    /// A page that has been read, if there is one. It never waits.
    pub fn take_page(&mut self) -> Option<(Page, T)> {
        loop {
            let (page, result) =
                self.finished.lock().unwrap_or_else(PoisonError::into_inner).pop_front()?;
            self.pending.remove(&page);
            let last_failure = self.failures.remove(&page);
            let message = match result {
                Ok(data) => return Some((page, data)),
                Err(error) => error.to_string(),
            };
            let retry_delay = last_failure
                .map_or(RETRY_DELAYS[0], |last| (2 * last.retry_delay).min(RETRY_DELAYS[1]));
            self.failures.insert(page, Failure { message, time: Instant::now(), retry_delay });
        }
    }

    /// Why the last read of `page` failed, if it did.
    pub fn get_error(&self, page: Page) -> Option<&str> {
        Some(&self.failures.get(&page)?.message)
    }
}

/// The time that some kind of job has taken, summed over the threads that did it.
#[derive(Debug, Default)]
pub struct WorkTime {
    nanoseconds: AtomicU64,
}

impl WorkTime {
    pub fn add<T>(&self, job: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), job());
        self.nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        result
    }

    /// What has been added since the last call, if anything.
    pub fn take(&self) -> Option<Duration> {
        Some(Duration::from_nanos(self.nanoseconds.swap(0, Relaxed))).filter(|time| !time.is_zero())
    }
}
