//! One run at a time for a cluster. The servers hold the lock for as long as this run renews it.

use super::hosts::{Host, Hosts, POLL};
use super::protocol::{Locking, Request};
use crate::error::{Code, Error, Result};
use crate::host::threads::side_by_side;
use crate::host::{interrupt, system};
use crate::kube::lease::{self, DURATION, RENEWAL};
use crate::reconcile::cluster_lock::held_for_all_the_time;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Instant;

pub struct ClusterLock<'a> {
    hosts: &'a Hosts<'a>,
    holder: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Patience {
    /// For the other run to end.
    Wait,
    /// Only for a Lease that nobody renews, such as one that a restore has brought back.
    OutlastAStaleOne,
}

/// A dry run takes no lock.
pub fn holding<'a, T>(
    hosts: &'a Hosts<'a>,
    work: impl FnOnce(&ClusterLock<'a>) -> Result<T>,
) -> Result<T> {
    let user = std::env::var("USER").or(std::env::var("USERNAME")).unwrap_or("someone".into());
    let operator = format!("{user}@{}", system::host_name().unwrap_or_default());
    let holder = lease::holder_for_many_nodes(&operator, &hosts.id);
    let lock = ClusterLock { hosts, holder };
    if hosts.context.dry_run {
        return work(&lock);
    }
    let result = lock.acquire(Patience::Wait).and_then(|()| {
        let (stop, stopped) = mpsc::channel::<()>();
        thread::scope(|scope| {
            let lock = &lock;
            let renew = move || {
                while stopped.recv_timeout(RENEWAL) == Err(RecvTimeoutError::Timeout) {
                    lock.ask(None);
                }
            };
            thread::Builder::new().spawn_scoped(scope, renew).map_err(interrupt::no_thread)?;
            let result = work(lock);
            drop(stop);
            result
        })
    });
    lock.release();
    result
}

impl ClusterLock<'_> {
    /// Before each change, since a run that has lost the lock must make no more.
    pub fn confirm(&self) -> Result<()> {
        self.acquire(Patience::OutlastAStaleOne)
    }

    fn servers(&self) -> Vec<&Host<'_>> {
        self.hosts.reached().into_iter().filter(|host| host.spec.is_a_server()).collect()
    }

    /// From the first server whose API answers. It claims each server on the way there.
    fn ask(&self, stale: Option<&String>) -> Locking {
        let request = Request::Lock { holder: self.holder.clone(), stale: stale.cloned() };
        let mut answers = self.servers().into_iter().filter_map(|server| server.ask(&request).ok());
        answers
            .find(|answer| !matches!(answer, Locking::WithoutTheApi))
            .unwrap_or(Locking::WithoutTheApi)
    }

    fn acquire(&self, patience: Patience) -> Result<()> {
        let context = self.hosts.context;
        let began = Instant::now();
        let mut watched: Option<(Option<String>, Instant)> = None;
        loop {
            let stale = watched.as_ref().filter(|(_, since)| since.elapsed() >= DURATION);
            let answer = self.ask(stale.and_then(|(revision, _)| revision.as_ref()));
            interrupt::check()?;
            let Locking::Taken { holder, revision } = answer else { return Ok(()) };
            if watched.is_none() {
                context.console.info(format!("Waiting for the cluster's lock, which {holder} has"));
            }
            let is_renewed = watched.as_ref().is_some_and(|(earlier, _)| *earlier != revision);
            if patience == Patience::OutlastAStaleOne && (is_renewed || revision.is_none()) {
                let message = format!("this run has lost the cluster's lock to {holder}");
                return Err(Error::new(
                    Code::Locked,
                    message,
                    "Let that run finish, and run again.",
                ));
            }
            if patience == Patience::Wait {
                // The other run may come to need a server that was claimed on the way.
                self.release();
                if began.elapsed() >= context.timeout {
                    return Err(held_for_all_the_time(&holder));
                }
            }
            if is_renewed || watched.is_none() {
                watched = Some((revision, Instant::now()));
            }
            interrupt::sleep(POLL)?;
        }
    }

    fn release(&self) {
        // The server that has renewed it may be the one that this run has removed or lost.
        let servers = self.servers();
        let unlock = Request::Unlock { holder: self.holder.clone() };
        for server in &servers {
            if server.ask(&unlock).unwrap_or(false) {
                break;
            }
        }
        side_by_side(&servers, |server| drop(server.ask::<()>(&Request::Unclaim)));
    }
}
