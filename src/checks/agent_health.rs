//! Whether Rancher's agent stays up. It connects just after it starts, and dies if it cannot.

use super::health::NotYet;
use crate::host::service::{Process, State};
use crate::host::{Os, system};
use crate::rancher::AGENT;
use std::cell::Cell;
use std::time::{Duration, Instant};

/// Windows restarts wins after at most 15 seconds, or not at all.
const DOWN_FOR_GOOD: Duration = Duration::from_secs(20);

pub struct AgentHealth {
    /// A process that is being replaced, and must not pass for the new one.
    leaving: Option<Process>,
    steady: Duration,
    began: Instant,
    down_since: Cell<Option<Instant>>,
    crashes: Cell<u32>,
}

impl AgentHealth {
    pub fn new(leaving: Option<Process>, steady: Duration) -> Self {
        Self {
            leaving,
            steady,
            began: Instant::now(),
            down_since: Cell::default(),
            crashes: Cell::default(),
        }
    }

    pub fn look(&self) -> Result<(), NotYet> {
        let status = system::service_status(AGENT).map_err(|error| error.message)?;
        // systemd may not have taken up the restart at the first look.
        let is_down = status.awaits_restart
            || status.state == State::Failed
            || Os::HOST == Os::Windows && status.state == State::Stopped;
        if !is_down {
            self.down_since.set(None);
        } else if self.down_since.get().is_none()
            && self.began.elapsed() > Duration::from_millis(200)
        {
            self.down_since.set(Some(Instant::now()));
            self.crashes.set(self.crashes.get() + 1);
        }
        match status.process.filter(|_| status.state == State::Running) {
            None if is_down => Err(format!("{AGENT} has ended by itself").into()),
            None => Err(format!("the service {AGENT} is {}", status.state).into()),
            process if process == self.leaving => {
                Err(format!("the old {AGENT} has not stopped").into())
            }
            Some(process) if system::age(process) < self.steady => Err(NotYet {
                reason: format!("{AGENT} has not yet stayed up for {}s", self.steady.as_secs()),
                is_settling: true,
            }),
            Some(_) => Ok(()),
        }
    }

    pub fn has_crashed(&self, times: u32) -> bool {
        self.crashes.get() >= times
            || self.down_since.get().is_some_and(|since| since.elapsed() > DOWN_FOR_GOOD)
    }
}
