//! Connects again to a host that has gone away.

use super::host::Host;
use super::hosts::new_id;
use super::operator::Wait;
use crate::error::{Code, Error, Result};
use crate::host::Os;
use std::time::Duration;

/// RKE2 deletes the old virtual switch and makes a new one, and Calico then adds its own network.
const MOST_CUTS: usize = 5;
const LONGEST_CUT: Duration = Duration::from_secs(3 * 60);
/// After a boot, the directory that sudo asks may come up later than sshd. Each refusal of a password
/// counts towards a lock on the account, so there are only these further tries.
const PAUSES_FOR_SUDO: [Duration; 2] = [Duration::from_secs(20), Duration::from_secs(40)];

fn is_a_loss(error: &Error) -> bool {
    error.code == Code::HostUnreachable
}

impl Host<'_> {
    /// Logs in again and again, until the host answers or `limit` is over. The host's old session
    /// may still be alive, so it gets a new one, which has none of the old one's uploads or claims.
    pub fn await_its_return(&self, limit: Duration) -> Result<()> {
        let mut wait = Wait::up_to(limit, self.operator);
        let mut pauses_for_sudo = PAUSES_FOR_SUDO.into_iter();
        loop {
            wait.pause(|| self.board.info("Connecting again"))?;
            let link = self.operator.connect(self.spec, &new_id());
            match &link {
                Err(_) if wait.is_over() => {}
                Err(error) if error.code == Code::NoPrivilege => {
                    if let Some(pause) = pauses_for_sudo.next() {
                        self.board.info("sudo refuses, and is tried again in a moment");
                        self.operator.sleep(pause)?;
                        continue;
                    }
                }
                // While a host boots, its sshd may also refuse a login that is right.
                Err(_) => continue,
                Ok(_) => {}
            }
            self.set_link(link);
            return self.link().map(drop);
        }
    }

    /// On Windows, HNS cuts every connection whenever it makes or deletes a virtual switch. That
    /// happens at an uninstall, and may at any start (RKE2's pkg/windows/calico.go). So `request`,
    /// which must be safe to repeat, is sent again on a new connection.
    pub(super) fn despite_cuts<T>(&self, request: impl Fn() -> Result<T>) -> Result<T> {
        if self.spec.os != Os::Windows || self.link().is_err() {
            return request();
        }
        for _ in 0..MOST_CUTS {
            let loss = match request() {
                Err(error) if is_a_loss(&error) => error,
                other => return other,
            };
            // The first error also says that the work on the host goes on.
            self.await_its_return(LONGEST_CUT.min(self.context.timeout))
                .map_err(|error| if is_a_loss(&error) { loss } else { error })?;
        }
        request()
    }
}
