//! Runs core work without the GIL, while the calling thread shows progress and watches for Ctrl-C.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use baitprey_core::Job;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

const POLL: Duration = Duration::from_millis(50);

/// Calls `work` on a thread pool of its own: a global pool would hang in a forked child.
///
/// `watcher` is a `baitprey.runtime.progress.Job`, which names the threads and gets the progress.
pub fn run<T: Send>(
    watcher: &Bound<'_, PyAny>,
    work: impl FnOnce(&Job) -> baitprey_core::Result<T> + Send,
) -> PyResult<T> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(watcher.getattr("threads")?.extract()?)
        .build()
        .map_err(|error| PyOSError::new_err(error.to_string()))?;
    let show = watcher.getattr("show")?.unbind();
    let job = &Job::default();
    let watch = || {
        Python::attach(|py| {
            py.check_signals()?;
            show.call1(py, (job.fraction_done(),)).map(drop)
        })
    };
    watcher.py().detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = channel();
            scope.spawn(move |_| drop(sender.send(work(job))));
            loop {
                match receiver.recv_timeout(POLL) {
                    Ok(result) => return result.map_err(crate::to_python),
                    Err(RecvTimeoutError::Timeout) => watch().inspect_err(|_| job.cancel())?,
                    // The work panicked, and the scope passes that on in place of this error.
                    Err(lost) => return Err(PyOSError::new_err(lost.to_string())),
                }
            }
        })
    })
}
