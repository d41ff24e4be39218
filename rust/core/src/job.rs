//! Progress and cancellation, shared between the workers and whoever waits for them.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{Error, Result};

#[derive(Debug, Default)]
pub struct Job {
    done: AtomicU64,
    expected: AtomicU64,
    cancelled: AtomicBool,
}

impl Job {
    /// Announces more work, in whatever unit `advance` will count.
    pub fn expect(&self, work: u64) {
        self.expected.fetch_add(work, Relaxed);
    }

    /// Records finished work, and fails if the job was cancelled meanwhile.
    pub fn advance(&self, work: u64) -> Result<()> {
        self.done.fetch_add(work, Relaxed);
        self.check()
    }

    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            return Err(Error::Cancelled);
        }
        Ok(())
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn fraction_done(&self) -> f64 {
        self.done.load(Relaxed) as f64 / self.expected.load(Relaxed).max(1) as f64
    }
}
