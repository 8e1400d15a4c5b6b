//! All that the engine needs from outside itself. `workstation.rs` has the real thing, and the
//! simulation has its own.

use super::file::{ClusterFile, Hook, HostSpec};
use super::protocol::{Answer, Event, Request, Session};
use crate::backup::Part;
use crate::error::Result;
use crate::host::Platform;
use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_secs(1);

/// A session with one host. Several requests may be under way at once.
pub trait Link: Send + Sync {
    fn platform(&self) -> Platform;

    fn session(&self) -> &Session;

    /// Sends a file into the session's folder, unless one of that name was sent before.
    fn upload(&self, name: &str, content: Upload<'_>) -> Result<()>;

    /// `listen` gets each event that comes before the answer.
    fn ask(&self, request: Request, listen: &mut dyn FnMut(Event) -> Result<()>) -> Result<Answer>;
}

#[derive(Clone, Copy)]
pub enum Upload<'a> {
    Bytes(&'a [u8]),
    File(&'a Path),
    /// That of a backup, which is decrypted on its way.
    Content(&'a Part),
}

/// The operator's machine.
pub trait Operator: Sync {
    fn connect(&self, host: &HostSpec, session: &str) -> Result<Arc<dyn Link>>;

    fn now(&self) -> Instant;

    fn sleep(&self, duration: Duration) -> Result<()>;

    /// How many threads may ask hosts side by side. With none, the hosts are asked in their order.
    fn threads(&self) -> usize;

    /// Calls `step` with each number below `count`, side by side. One step may wait for another.
    fn run_a_wave(&self, count: usize, step: &(dyn Fn(usize) + Sync));

    /// Runs `task` once in each period, until the result is dropped.
    fn repeat(
        &self,
        period: Duration,
        task: Box<dyn Fn() + Send + Sync>,
    ) -> Result<Box<dyn Any + Send + Sync>>;

    /// Runs `before-node` or `after-node`.
    fn run_the_hook(
        &self,
        hook: &Hook,
        file: &ClusterFile,
        host: &HostSpec,
        node: &str,
    ) -> Result<()>;

    /// Fetches the backup that the server has just saved, into the folder beside the cluster file.
    /// The file's name begins with `name`.
    fn keep_the_backup(
        &self,
        server: &dyn Link,
        file: &ClusterFile,
        name: &str,
    ) -> Result<KeptBackup>;
}

pub struct KeptBackup {
    pub path: PathBuf,
    /// What a rebuilt server would lack.
    pub left_out: Vec<String>,
}

/// A wait with a limit, for a loop that tries something again.
pub struct Wait<'a> {
    operator: &'a dyn Operator,
    began: Instant,
    limit: Duration,
    has_paused: bool,
}

impl<'a> Wait<'a> {
    pub fn up_to(limit: Duration, operator: &'a dyn Operator) -> Self {
        Self { operator, began: operator.now(), limit, has_paused: false }
    }

    pub fn time_left(&self) -> Duration {
        self.limit.saturating_sub(self.operator.now().saturating_duration_since(self.began))
    }

    pub fn is_over(&self) -> bool {
        self.time_left().is_zero()
    }

    pub fn has_paused(&self) -> bool {
        self.has_paused
    }

    /// `announce` is called before the first pause only.
    pub fn pause(&mut self, announce: impl FnOnce()) -> Result<()> {
        if !std::mem::replace(&mut self.has_paused, true) {
            announce();
        }
        self.operator.sleep(POLL)
    }
}
