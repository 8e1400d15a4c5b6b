//! Connects again to a host that has gone away.

use super::host::Host;
use super::hosts::new_id;
use super::operator::Wait;
use super::ssh::sudo::has_refused_the_password;
use crate::error::{Code, Error, Result};
use crate::host::Os;
use std::time::Duration;

/// RKE2 deletes the old virtual switch and makes a new one, and Calico then adds its own network.
const MOST_CUTS: usize = 5;
const LONGEST_CUT: Duration = Duration::from_secs(3 * 60);
/// After a boot, the directory that sudo asks may come up later than sshd. Each refusal of a password
/// counts towards a lock on the account, so there is one further try, after this long.
const PAUSE_FOR_THE_PASSWORD: Duration = Duration::from_secs(90);
/// sshd may also refuse a login that is right while the host boots. It bans a client that fails often.
const PAUSE_AFTER_A_REFUSAL: Duration = Duration::from_secs(30);

fn is_a_loss(error: &Error) -> bool {
    error.code == Code::HostUnreachable
}

impl Host<'_> {
    /// Logs in again and again, until the host answers or `limit` is over. The host's old session
    /// may still be alive, so it gets a new one, which has none of the old one's uploads or claims.
    pub fn await_its_return(&self, limit: Duration) -> Result<()> {
        let mut wait = Wait::up_to(limit, self.operator);
        let mut has_a_try_left = true;
        loop {
            wait.pause(|| self.board.info("Connecting again"))?;
            let link = self.operator.connect(self.spec, &new_id());
            match &link {
                Err(_) if wait.is_over() => {}
                Err(error) if has_refused_the_password(error) => {
                    if std::mem::take(&mut has_a_try_left) {
                        self.board.info("sudo refuses the password, and is asked once more");
                        self.operator.sleep(PAUSE_FOR_THE_PASSWORD)?;
                        continue;
                    }
                }
                Err(error) if matches!(error.code, Code::HostRefused | Code::NoPrivilege) => {
                    self.operator.sleep(PAUSE_AFTER_A_REFUSAL.min(wait.time_left()))?;
                    continue;
                }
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
