//! The Linux agent's own rule for not being restarted in the middle of a plan.

use crate::console::Console;
use crate::error::{Code, Error, Result};
use crate::host::files::{self, FileAccess};
use crate::host::{Os, Root, interrupt, system};
use crate::node::rancher::RancherAgent;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// After this the agent ignores our mark, so waiting longer gains nothing.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(200);

/// While it lives, the agent begins no plan.
pub struct Interlock(PathBuf);

impl Interlock {
    /// Waits for the plan that the agent is applying, if any.
    pub fn take(
        root: &Root,
        agent: &RancherAgent,
        timeout: Duration,
        console: &Console,
    ) -> Result<Option<Self>> {
        let dir = agent.config.as_ref().ok().and_then(|config| config.path("interlockDirectory"));
        let Some(dir) = dir.filter(|dir| Os::HOST == Os::Linux && root.exists(dir)) else {
            return Ok(None);
        };
        let lock = Self(root.locate(&dir.join("restart-pending"))?);
        let active = root.locate(&dir.join("applyinator-active"))?;
        files::write(&lock.0, b"", FileAccess::Secret)?;
        // A mark that is older than the agent's process is from one that died.
        let is_active = || {
            let age = active
                .metadata()
                .and_then(|mark| mark.modified())
                .map(|time| time.elapsed().unwrap_or_default());
            let process = agent.process().filter(|&process| system::is_alive(process));
            age.ok()
                .zip(process)
                .is_some_and(|(age, process)| age <= system::age(process) + Duration::from_secs(1))
        };
        let began = Instant::now();
        if is_active() {
            console.info("Waiting for the agent to finish the plan that it is applying");
        }
        while is_active() {
            if began.elapsed() >= LONGEST_WAIT {
                console.warn(
                    "the agent is still applying a plan after 5 minutes, and is restarted all the \
                     same",
                );
                break;
            }
            if began.elapsed() >= timeout {
                let message = format!(
                    "the agent was applying a plan for all of --timeout: {} is there",
                    active.display()
                );
                return Err(Error::new(Code::Locked, message, "Let it finish, and run again."));
            }
            interrupt::sleep(POLL)?;
        }
        Ok(Some(lock))
    }
}

impl Drop for Interlock {
    fn drop(&mut self) {
        let _ = files::remove(&self.0);
    }
}
