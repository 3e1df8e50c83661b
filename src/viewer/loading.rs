//! Opens and bakes a terrain on another thread.

use std::sync::{Arc, Mutex, PoisonError};

use terrafan::{Baker, Cancel, Terrain};

use super::Waker;
use crate::cli::Failure;
use crate::cli::input::{Input, Job, Opened};

/// A job on another thread, which wakes the window when it ends.
pub struct Background<T> {
    result: std::sync::mpsc::Receiver<T>,
}

impl<T: Send + 'static> Background<T> {
    pub fn start(wake: &Waker, job: impl FnOnce() -> T + Send + 'static) -> Self {
        let ((sender, result), wake) = (std::sync::mpsc::channel(), Arc::clone(wake));
        std::thread::spawn(move || {
            // Nobody listens to a job that has been given up.
            if sender.send(job()).is_ok() {
                wake();
            }
        });
        Self { result }
    }

    pub fn take(&self) -> Option<T> {
        self.result.try_recv().ok()
    }
}

/// What a load is doing, and the share of that which is done, if it is known.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub name: String,
    pub doing: String,
    pub share: Option<f32>,
}

/// Dropping it cancels the bake.
pub struct Loading {
    pub input: Input,
    pub job: Background<Result<Terrain, Failure>>,
    step: Arc<Mutex<Step>>,
    cancel: Cancel,
}

impl Loading {
    pub fn start(input: Input, baker: Baker, wake: &Waker) -> Self {
        let step = Step { name: input.name(), doing: "Reading".into(), share: None };
        let (step, cancel) = (Arc::new(Mutex::new(step)), Cancel::default());
        let theirs = (input.clone(), Arc::clone(&step), cancel.clone(), Arc::clone(wake));
        let job = Background::start(wake, move || {
            let (input, step, cancel, wake) = theirs;
            let opened = match input.open()? {
                Opened::File(file) => Opened::File(file.cancelled_by(&cancel)),
                demo @ Opened::Demo(_) => demo,
            };
            let terrain = input.terrain_shown(opened, &baker, &|doing, job: Job| {
                cancel.check()?;
                job(&mut |share| {
                    let share = Some((share as f32 * 100.0).floor() / 100.0);
                    let mut step = step.lock().unwrap_or_else(PoisonError::into_inner);
                    if step.share != share {
                        (step.doing, step.share) = (doing.into(), share);
                        wake();
                    }
                })
            })?;
            input.print_notes(terrain.metadata());
            Ok(terrain)
        });
        Self { input, job, step, cancel }
    }

    pub fn step(&self) -> Step {
        self.step.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Drop for Loading {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}
