//! Ctrl-C and SIGTERM. They end a run at its next wait or read, through the usual undoing, and are
//! put off while files are swapped. A second one ends the process at once, like a kill.

use crate::error::{Code, Error, Result};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(50);

pub(super) static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn check() -> Result<()> {
    if REQUESTED.load(Ordering::Relaxed) {
        Err(Error::new(
            Code::Interrupted,
            "interrupted",
            "The same command, run again, finishes the job.",
        ))
    } else {
        Ok(())
    }
}

pub fn sleep(duration: Duration) -> Result<()> {
    let began = Instant::now();
    while let Some(left) = duration.checked_sub(began.elapsed()) {
        check()?;
        thread::sleep(left.min(POLL));
    }
    check()
}

/// The next message, or `None` once the sender has gone.
pub fn receive<T>(receiver: &Receiver<T>) -> Result<Option<T>> {
    receive_within(receiver, Duration::MAX)
}

/// `None` also once `limit` has passed.
pub fn receive_within<T>(receiver: &Receiver<T>, limit: Duration) -> Result<Option<T>> {
    let began = Instant::now();
    loop {
        check()?;
        match receiver.recv_timeout(POLL) {
            Err(RecvTimeoutError::Timeout) if began.elapsed() < limit => {}
            received => return Ok(received.ok()),
        }
    }
}

/// Runs `work` on a thread that nothing waits for, since it may never end.
pub fn detach<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<Receiver<T>> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || drop(sender.send(work()))).map_err(no_thread)?;
    Ok(receiver)
}

/// Lets an interruption end the wait for a call that blocks.
pub fn during<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    receive(&detach(work)?)?.ok_or_else(|| {
        Error::new(Code::Io, "a thread ended without a result", "Report this as a bug.")
    })
}

pub fn no_thread(cause: std::io::Error) -> Error {
    Error::new(Code::Io, format!("cannot start a thread: {cause}"), "Raise the limit on processes.")
}
