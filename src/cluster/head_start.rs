//! A node's first start takes minutes. Meanwhile the hosts that join after it install the release,
//! with no token and no enabled service, so that their own turns are shorter.

use super::engine::Rollout;
use super::hosts::{Host, Volume};
use super::jobs;
use crate::host::interrupt;
use crate::host::threads::side_by_side;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

const POLL: Duration = Duration::from_millis(50);

impl Rollout<'_> {
    /// `wave` is the work of `starting`. If that fails before a start, `later` are not touched.
    pub fn with_a_head_start<T>(
        &self,
        starting: &[&Host<'_>],
        later: &[&Host<'_>],
        wave: impl FnOnce() -> T,
    ) -> T {
        let (is_at_work, has_ended) = mpsc::channel::<()>();
        let install = move || {
            while !starting.iter().any(|host| host.has_started_rke2()) {
                if has_ended.recv_timeout(POLL) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
            side_by_side(later, |host| self.install_ahead(host));
        };
        thread::scope(|scope| {
            // Without this thread, each host installs the release in its own turn.
            let _ = thread::Builder::new().spawn_scoped(scope, install);
            let result = wave();
            drop(is_at_work);
            result
        })
    }

    /// A failure is not reported, since the host's own turn meets it again and knows more.
    fn install_ahead(&self, host: &Host<'_>) {
        if !host.is_bare() || interrupt::check().is_err() {
            return;
        }
        host.board.info("Installing the release ahead of its turn");
        host.put_the_tool_on_the_path();
        let install = jobs::only_the_release(self.hosts.file, host.spec);
        if let Ok(ran) = host.attempt(self.with_what_is_staged(host, install), Volume::Silent) {
            host.board.note_steps(&ran);
        }
        let _ = host.look();
    }
}
