//! The hosts of one run: their connections, and work that is done on several of them at once.

use super::file::{ClusterFile, HostSpec};
use super::host::Host;
use super::operator::{Operator, Wait};
use super::view::Seen;
use crate::checks::{Check, Skip};
use crate::digest::Sha256;
use crate::error::{Code, Error, Result};
use crate::host::interrupt;
use crate::host::threads::in_turns;
use crate::run::Context;
use crate::text;
use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

/// A jump host's sshd begins to drop connections when more than ten are logging in.
const LOGINS_AT_ONCE: usize = 10;

pub struct Hosts<'a> {
    pub file: &'a ClusterFile,
    pub context: &'a Context<'a>,
    pub operator: &'a dyn Operator,
    /// In the order of the file.
    pub all: Vec<Host<'a>>,
    /// The id tells this run from any other.
    pub id: String,
}

pub(super) fn new_id() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let count = COUNT.fetch_add(1, Ordering::Relaxed);
    let unique = format!("{:?} {} {count}", SystemTime::now(), std::process::id());
    Sha256::of(unique.as_bytes()).to_string().chars().take(12).collect()
}

fn names_for_a_limit(spec: &HostSpec) -> [String; 3] {
    [spec.name.clone(), spec.group.clone(), format!("{}s", spec.role)]
}

fn require_known_names(file: &ClusterFile, limit: &[String]) -> Result<()> {
    let known: Vec<String> = file.hosts.iter().flat_map(names_for_a_limit).collect();
    let Some(unknown) = limit.iter().find(|name| !known.contains(name)) else { return Ok(()) };
    let fix = match text::nearest(unknown, known.iter().map(String::as_str)) {
        Some(meant) => format!("Did you mean {meant}?"),
        None => "Name a host, a group, `servers` or `agents`.".into(),
    };
    Err(Error::usage(format!("the file has no host or group {unknown}"), fix))
}

impl<'a> Hosts<'a> {
    /// Logs in to every host that is not in maintenance. `limit` names hosts and groups. A failure is noted for its host,
    /// unless the run does not need that host.
    pub fn connect(
        file: &'a ClusterFile,
        limit: &[String],
        operator: &'a dyn Operator,
        context: &'a Context<'a>,
    ) -> Result<Self> {
        require_known_names(file, limit)?;
        file.require_the_sudo_passwords()?;
        let limit: HashSet<&String> = limit.iter().collect();
        let width = file.hosts.iter().map(|spec| spec.name.len()).max().unwrap_or(0);
        let host = |(index, spec): (usize, &'a HostSpec)| {
            let is_named = || names_for_a_limit(spec).iter().any(|name| limit.contains(name));
            let is_selected = (limit.is_empty() || is_named()) && !spec.is_in_maintenance();
            Host::new(index, spec, is_selected, width, file, context, operator)
        };
        let all = file.hosts.iter().enumerate().map(host).collect();
        let hosts = Self { file, context, operator, all, id: new_id() };

        in_turns(LOGINS_AT_ONCE.min(operator.threads()), &hosts.all, |host| {
            if host.spec.is_in_maintenance() {
                host.board.show("in maintenance");
                let fix = "Take `state: maintenance` off it in the cluster file.";
                host.set_link(Err(Error::new(Code::CheckFailed, "it is in maintenance", fix)));
                return;
            }
            host.board.show("connecting");
            let link = operator.connect(host.spec, &hosts.id);
            host.board.show(if link.is_ok() { "connected" } else { "not reached" });
            if let Err(error) = &link {
                let may_have_gone = !host.spec.stays() && error.code == Code::HostUnreachable;
                if !may_have_gone && (host.is_selected || host.spec.is_a_server()) {
                    host.board.note_failure(error.clone());
                }
            }
            host.set_link(link);
        });
        interrupt::check()?;
        Ok(hosts)
    }

    pub fn reached(&self) -> Vec<&Host<'a>> {
        self.all.iter().filter(|host| host.link().is_ok()).collect()
    }

    pub fn at(&self, index: usize) -> Result<&Host<'a>> {
        self.all.get(index).ok_or_else(|| {
            Error::new(Code::Io, "a step names a host that the file lacks", "Report this as a bug.")
        })
    }

    pub fn those<'v>(&self, seen: impl IntoIterator<Item = &'v Seen<'v>>) -> Vec<&Host<'a>> {
        seen.into_iter().filter_map(|seen| self.all.get(seen.index)).collect()
    }

    /// The results come in the order of `items`.
    pub fn side_by_side<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> R + Sync,
    ) -> Vec<R> {
        in_turns(self.operator.threads(), items, work)
    }

    /// Each failure is noted for its host, and the first is returned once all hosts have ended.
    pub fn each<R: Send>(
        &self,
        hosts: &[&Host<'a>],
        work: impl Fn(&Host<'a>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let noting = |host: &&Host<'a>| work(host).map_err(|error| host.board.note_failure(error));
        self.side_by_side(hosts, noting).into_iter().collect()
    }

    /// A wait of `--timeout`.
    pub fn wait(&self) -> Wait<'a> {
        self.wait_at_most(Duration::MAX)
    }

    pub fn wait_at_most(&self, limit: Duration) -> Wait<'a> {
        Wait::up_to(limit.min(self.context.timeout), self.operator)
    }

    pub fn skips(&self) -> Vec<Skip> {
        [self.file.skips.as_slice(), &self.context.skips].concat()
    }

    pub fn enforce(&self, checks: impl IntoIterator<Item = Check>) -> Result<()> {
        self.context.enforce(checks.into_iter().map(|check| check.unless_skipped(&self.file.skips)))
    }
}

impl Drop for Hosts<'_> {
    /// Each connection takes a moment to close.
    fn drop(&mut self) {
        self.side_by_side(&self.all, Host::disconnect);
    }
}
