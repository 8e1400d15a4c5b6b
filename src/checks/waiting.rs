//! Waiting for a node to become healthy, within a bound.

use super::health::{NotYet, STEADY_AFTER_UPGRADE};
use super::logs::Cause;
use crate::console::Console;
use crate::error::Result;
use crate::host::service::State;
use crate::host::{Os, Role, interrupt, system};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(250);
/// Between two readings of the logs.
const READING: Duration = Duration::from_secs(2);
const REMINDER: Duration = Duration::from_secs(30);
/// A server may restart once or twice while etcd is being replaced beneath it.
const CRASHES_IN_A_LOOP: u32 = 5;

/// Polls `look` until it passes, time is up, `gives_up` says so or `causes` has one that cannot
/// heal. The inner error completes "the node is not healthy".
pub fn wait(
    timeout: Duration,
    console: &Console,
    mut look: impl FnMut() -> Result<(), NotYet>,
    mut gives_up: impl FnMut() -> bool,
    mut causes: impl FnMut() -> Vec<Cause>,
) -> Result<Result<(), String>> {
    let (began, limit) = (Instant::now(), humantime::format_duration(timeout));
    let (mut next_reading, mut said) = (Duration::ZERO, (String::new(), began));
    loop {
        let Err(NotYet { reason, is_settling }) = look() else { return Ok(Ok(())) };
        // A node that came up in time may finish showing that it stays up.
        let grace = if is_settling { STEADY_AFTER_UPGRADE } else { Duration::ZERO };
        if began.elapsed() >= timeout + grace {
            return Ok(Err(format!("after {limit}: {reason}")));
        }
        if gives_up() {
            return Ok(Err(format!("and keeps crashing: {reason}")));
        }
        if next_reading.is_zero() {
            console.info(format!("Waiting up to {limit} for the node to be healthy"));
            next_reading = READING;
        } else if began.elapsed() >= next_reading && !is_settling {
            next_reading = began.elapsed() + READING;
            let cause = causes().into_iter().next();
            if cause.as_ref().is_some_and(|cause| cause.is_final) {
                return Ok(Err(format!("and waiting will not help: {reason}")));
            }
            let news = reason
                + &cause
                    .map(|cause| format!("; latest cause: {}", cause.summary))
                    .unwrap_or_default();
            if news != said.0 || said.1.elapsed() >= REMINDER {
                console.info(format!("Still waiting: {news}"));
                said = (news, Instant::now());
            }
        }
        interrupt::sleep(POLL)?;
    }
}

#[derive(Default)]
pub struct CrashCount {
    /// systemd counts by itself, from zero again after each restart that is asked for.
    lowest: Option<u32>,
    /// On Windows a crash shows as a failed service, until its recovery action restarts it.
    failures: u32,
    was_failed: bool,
}

impl CrashCount {
    pub fn is_a_loop(&mut self, role: Role) -> bool {
        let Ok(status) = system::service_status(role.service()) else { return false };
        let lowest = *self.lowest.insert(self.lowest.unwrap_or(u32::MAX).min(status.restarts));
        let is_failed = status.state == State::Failed;
        self.failures += u32::from(is_failed && !self.was_failed);
        self.was_failed = is_failed;
        let systemd_gave_up = is_failed && Os::HOST == Os::Linux;
        systemd_gave_up || (status.restarts - lowest).max(self.failures) >= CRASHES_IN_A_LOOP
    }
}
