//! Finding and ending a family of processes.

use super::service::{Process, failure};
use super::{NodePath, system};
use crate::error::Result;
use crate::text::list;
use std::collections::BTreeSet;
use std::thread;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(20);
/// How long a stopped service's processes get to end by themselves.
const GRACE: Duration = Duration::from_secs(30);
const KILL_LIMIT: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Running {
    pub process: Process,
    pub parent: u32,
    /// `None` if it cannot be seen, or is a path inside a container.
    pub program: Option<NodePath>,
}

impl Running {
    /// A parent's id may have been reused by a younger process.
    pub fn is_child_of(&self, parent: Process) -> bool {
        self.parent == parent.pid && self.process.started >= parent.started
    }
}

/// The names of their programs, each once.
pub fn names(all: &[Running]) -> BTreeSet<String> {
    all.iter().filter_map(|running| Some(running.program.as_ref()?.name().to_owned())).collect()
}

/// The processes whose program `is_head` accepts and their descendants, but not this process or
/// those that it runs beneath.
pub fn family(is_head: impl Fn(&NodePath) -> bool) -> Vec<Running> {
    family_of(|running| running.program.as_ref().is_some_and(&is_head))
}

pub fn family_of(is_head: impl Fn(&Running) -> bool) -> Vec<Running> {
    let mut others = system::processes();
    let mut own = std::process::id();
    while let Some(index) = others.iter().position(|running| running.process.pid == own) {
        own = others.swap_remove(index).parent;
    }
    let (mut family, mut others): (Vec<_>, Vec<_>) = others.into_iter().partition(is_head);
    let mut next = 0;
    while let Some(parent) = family.get(next).map(|running| running.process) {
        family.extend(others.extract_if(.., |running| running.is_child_of(parent)));
        next += 1;
    }
    family
}

/// Waits for a stopped service's process and those of its children that `is_its` accepts, and kills
/// them if they take too long.
pub fn outlast(old: Process, is_its: impl Fn(&Running) -> bool, limit: Duration) -> Result<()> {
    let remaining = || -> Vec<Running> {
        let all = system::processes().into_iter();
        all.filter(|running| running.process == old || running.is_child_of(old) && is_its(running))
            .collect()
    };
    let began = Instant::now();
    while !remaining().is_empty() && began.elapsed() < GRACE.min(limit) {
        thread::sleep(POLL);
    }
    end_all(remaining)
}

/// Kills what `find` returns until nothing is left, also of what it returned earlier.
pub fn end_all(find: impl Fn() -> Vec<Running>) -> Result<()> {
    let began = Instant::now();
    let mut alive = Vec::<Process>::new();
    loop {
        alive.extend(find().into_iter().map(|running| running.process));
        alive.sort_by_key(|process| process.pid);
        alive.dedup();
        alive.retain(|&process| system::is_alive(process));
        if alive.is_empty() {
            return Ok(());
        }
        if began.elapsed() > KILL_LIMIT {
            return Err(failure(
                "end RKE2's processes",
                format!("these outlive a kill: {}", list(alive.iter().map(|process| process.pid))),
            ));
        }
        alive.iter().for_each(|&process| system::kill(process));
        thread::sleep(POLL);
    }
}
