//! Work that releases the GIL, stops on Ctrl-C and raises ordinary exceptions.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, mem, process};

use lagwise::workflow::internal::Interface;
use lagwise::{Error, Result};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// What a main thread usually has.
const STACK_BYTES: usize = 8 << 20;
const MOST_THREADS: usize = 1024;
const SIGNAL_CHECKS_APART: Duration = Duration::from_millis(50);

/// Whether Python wants the work to end.
#[derive(Clone, Default)]
pub(crate) struct Stop(Arc<AtomicBool>);

impl Stop {
    pub(crate) fn flow(&self) -> ControlFlow<()> {
        match self.0.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }
}

/// A pool, with the process that started it and the number of threads that was asked for.
type KeptPool = (u32, Option<usize>, Arc<ThreadPool>);

thread_local! {
    static LAST_POOL: Cell<Option<KeptPool>> = const { Cell::new(None) };
}

/// This thread's own pool, which is kept for its next call. Rayon's global one would have no threads
/// after a `fork`.
fn pool(threads: Option<usize>) -> Result<Arc<ThreadPool>> {
    if let Some(count) = threads {
        let rule = format!("from 1 to {MOST_THREADS}");
        Error::require((1..=MOST_THREADS).contains(&count), "threads", count, &rule)?;
    }
    let kept = match LAST_POOL.take() {
        Some((owner, _, pool)) if owner != process::id() => {
            // Ending it would take locks that the parent's threads may have held.
            mem::forget(pool);
            None
        }
        kept => kept.filter(|kept| kept.1 == threads).map(|kept| kept.2),
    };
    let builder =
        ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).stack_size(STACK_BYTES);
    let pool = kept.map_or_else(|| builder.build().map(Arc::new), Ok).map_err(Error::other)?;
    LAST_POOL.set(Some((process::id(), threads, pool.clone())));
    Ok(pool)
}

/// Does `work` on other threads while this one, the only one that may, handles Python's signals.
pub(crate) fn run<T: Send>(
    py: Python<'_>,
    threads: Option<usize>,
    work: impl FnOnce(&Stop) -> Result<T> + Send,
) -> PyResult<T> {
    let pool = pool(threads).map_err(exception)?;
    let stop = &Stop::default();
    py.detach(|| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work(stop))));
            loop {
                match receiver.recv_timeout(SIGNAL_CHECKS_APART) {
                    Ok(outcome) => return outcome.map_err(exception),
                    // The work panicked, which the scope passes on in place of this error.
                    Err(RecvTimeoutError::Disconnected) => return Err(exception(Error::Cancelled)),
                    Err(RecvTimeoutError::Timeout) => {
                        // A daemon thread may outlive the interpreter.
                        if let Some(Err(signal)) = Python::try_attach(|py| py.check_signals()) {
                            stop.0.store(true, Ordering::Relaxed);
                            return Err(signal);
                        }
                    }
                }
            }
        })
    })
}

/// An `OSError` if the system failed, and else a `ValueError`.
pub(crate) fn exception(error: Error) -> PyErr {
    let message = Interface::Python.spell(&error);
    match error {
        Error::File { system: Some(kind), .. } => io::Error::new(kind, message).into(),
        _ => PyValueError::new_err(message),
    }
}
