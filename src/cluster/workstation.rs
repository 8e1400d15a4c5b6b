//! The operator's real machine: its ssh, its clock, its threads and its disk.

use super::backups;
use super::file::{ClusterFile, Hook, HostSpec};
use super::operator::{KeptBackup, Link, Operator};
use super::ssh::connection::Connection;
use super::ssh::sudo::Trials;
use super::ssh::tool::Tools;
use crate::error::{Code, Error, Result};
use crate::host::threads::in_turns;
use crate::host::{command, interrupt};
use crate::net::WebUrl;
use crate::run::Context;
use std::any::Any;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const THREADS: usize = 32;

pub struct Workstation<'a> {
    tools: Tools<'a>,
    sudo_trials: Trials,
    timeout: Duration,
}

/// Dropping it ends the thread, and waits for a task that is under way.
struct Repeating {
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl<'a> Workstation<'a> {
    /// `mirror` is of this tool's own releases.
    pub fn new(file: &'a ClusterFile, mirror: Option<&'a WebUrl>, context: &'a Context) -> Self {
        let bundle = file.bundle().map(PathBuf::as_path);
        Self {
            tools: Tools::new(bundle, mirror, context.fetcher()),
            sudo_trials: Trials::default(),
            timeout: context.timeout,
        }
    }
}

impl Operator for Workstation<'_> {
    fn connect(&self, host: &HostSpec, session: &str) -> Result<Arc<dyn Link>> {
        interrupt::check()?;
        Ok(Arc::new(Connection::open(host, session, &self.tools, &self.sudo_trials)?))
    }

    fn now(&self) -> Instant {
        Instant::now()
    }

    fn sleep(&self, duration: Duration) -> Result<()> {
        interrupt::sleep(duration)
    }

    fn threads(&self) -> usize {
        THREADS
    }

    fn run_a_wave(&self, count: usize, step: &(dyn Fn(usize) + Sync)) {
        in_turns(THREADS, &Vec::from_iter(0..count), |&number| step(number));
    }

    fn repeat(
        &self,
        period: Duration,
        task: Box<dyn Fn() + Send + Sync>,
    ) -> Result<Box<dyn Any + Send + Sync>> {
        let (stop, stopped) = mpsc::channel();
        let repeat = move || {
            while stopped.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                task();
            }
        };
        let thread = thread::Builder::new().spawn(repeat).map_err(interrupt::no_thread)?;
        Ok(Box::new(Repeating { stop, thread: Some(thread) }))
    }

    fn run_the_hook(
        &self,
        hook: &Hook,
        file: &ClusterFile,
        host: &HostSpec,
        node: &str,
    ) -> Result<()> {
        let Hook { program, key, .. } = hook;
        let mut program = Command::new(program);
        program.args([&host.name, node]).current_dir(&file.dir);
        let cause = match command::run_long(&mut program, self.timeout) {
            Ok(ended) if ended.status.success() => return Ok(()),
            Ok(ended) => ended.complaint(),
            Err(cause) => interrupt::check().map(|()| cause.to_string())?,
        };
        Err(Error::new(
            Code::CheckFailed,
            format!("{key} has failed: {cause}"),
            format!(
                "Fix the cause, and run the command again. It repeats {key} for this node first."
            ),
        ))
    }

    fn keep_the_backup(
        &self,
        server: &dyn Link,
        file: &ClusterFile,
        name: &str,
    ) -> Result<KeptBackup> {
        let path = backups::place_beside(file, name)?;
        let left_out = backups::fetch(server, &path, None)?.left_out;
        Ok(KeptBackup { path, left_out })
    }
}

impl Drop for Repeating {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
