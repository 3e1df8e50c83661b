//! A bar for long jobs, on standard error. It shows only on a terminal.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use terrafan::Progress;

const STEPS: u64 = 10_000;
/// A job that is done sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(300);

pub fn with_bar<T>(doing: &str, job: impl FnOnce(Progress) -> T) -> T {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent}%, {eta} left")
        .expect("the template is valid");
    let (bar, start) =
        (ProgressBar::new(STEPS).with_style(style).with_prefix(doing.to_owned()), Instant::now());
    let result = job(&mut |share| {
        if start.elapsed() > PATIENCE {
            bar.set_position((share * STEPS as f64) as u64);
        }
    });
    bar.finish_and_clear();
    result
}
