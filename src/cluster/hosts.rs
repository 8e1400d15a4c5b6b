//! The hosts of one run, each with its connection and what it has last told.

use super::board::{self, Board};
use super::file::{ClusterFile, HostSpec};
use super::jobs::Invocation;
use super::protocol::facts::{Facts, NodeFacts};
use super::protocol::{Ran, Reply, Request};
use super::ssh::connection::{Connection, locked};
use super::ssh::tool::Tools;
use super::view::{Seen, View};
use crate::checks::health::waiting::Limit;
use crate::checks::{Check, Skip};
use crate::config::masked_line;
use crate::digest::Sha256;
use crate::error::{Code, Error, Result};
use crate::host::interrupt;
use crate::host::threads::{in_turns, side_by_side};
use crate::net::WebUrl;
use crate::run::Context;
use crate::text;
use serde::de::DeserializeOwned;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

/// A jump host's sshd begins to drop connections when more than ten are logging in.
const LOGINS_AT_ONCE: usize = 10;
/// The line with which a one-node command reports that step.
const STARTED: &str = "Done: start rke2";
const JUST_NOW: Duration = Duration::from_millis(250);
pub const POLL: Duration = Duration::from_secs(1);

pub struct Hosts<'a> {
    pub file: &'a ClusterFile,
    pub context: &'a Context<'a>,
    /// In the order of the file.
    pub all: Vec<Host<'a>>,
    /// It tells this run from any other.
    pub id: String,
    /// The one for agents, once a server has told it.
    pub(super) agent_token: Mutex<Option<String>>,
    tools: Tools<'a>,
}

pub struct Host<'a> {
    pub index: usize,
    pub spec: &'a HostSpec,
    pub is_selected: bool,
    pub board: Board<'a>,
    /// The options that each command on it gets.
    common: Vec<String>,
    link: Mutex<Result<Arc<Connection>>>,
    /// With the moment at which they came.
    facts: Mutex<Option<(Facts, Instant)>>,
    has_started_rke2: AtomicBool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Volume {
    /// Its progress is shown, and its steps count as the host's.
    Heard,
    Silent,
}

fn new_id() -> String {
    let unique = format!("{:?} {}", SystemTime::now(), std::process::id());
    Sha256::of(unique.as_bytes()).to_string().chars().take(12).collect()
}

fn not_connected() -> Error {
    Error::new(Code::HostUnreachable, "it was not contacted", "Run the command again.")
}

impl<'a> Hosts<'a> {
    /// `limit` names hosts and groups, and `mirror` is of this tool's own releases. It connects to none yet.
    pub fn new(
        file: &'a ClusterFile,
        limit: &[String],
        mirror: Option<&'a WebUrl>,
        context: &'a Context<'a>,
    ) -> Result<Self> {
        let names =
            |spec: &HostSpec| [spec.name.clone(), spec.group.clone(), format!("{}s", spec.role)];
        let known: Vec<String> = file.hosts.iter().flat_map(names).collect();
        if let Some(unknown) = limit.iter().find(|name| !known.contains(name)) {
            let fix = match text::nearest(unknown, known.iter().map(String::as_str)) {
                Some(meant) => format!("Did you mean {meant}?"),
                None => "Name a host, a group, `servers` or `agents`.".into(),
            };
            return Err(Error::usage(format!("the file has no host or group {unknown}"), fix));
        }
        let skips = file.skips.iter().chain(&context.skips);
        let mut common: Vec<String> =
            skips.map(|skip| format!("--skip-check={}", skip.name())).collect();
        if let Limit::Given(limit) = context.health_limit {
            common.push(format!("--timeout={}ms", limit.as_millis()));
        }
        let width = file.hosts.iter().map(|spec| spec.name.len()).max().unwrap_or(0);
        let host = |(index, spec): (usize, &'a HostSpec)| Host {
            index,
            spec,
            is_selected: limit.is_empty() || names(spec).iter().any(|name| limit.contains(name)),
            board: Board::new(spec, width, context.console),
            common: common.clone(),
            link: Mutex::new(Err(not_connected())),
            facts: Mutex::default(),
            has_started_rke2: AtomicBool::new(false),
        };
        Ok(Self {
            file,
            context,
            all: file.hosts.iter().enumerate().map(host).collect(),
            id: new_id(),
            agent_token: Mutex::default(),
            tools: Tools::new(
                file.bundle().map(|folder| folder.as_path()),
                mirror,
                context.fetcher(),
            ),
        })
    }

    /// A failure is noted for its host, unless the run does not need that one.
    pub fn connect(&self) -> Result<()> {
        in_turns(LOGINS_AT_ONCE, &self.all, |host| {
            host.board.show("connecting");
            let link = interrupt::check()
                .and_then(|()| Connection::open(host.spec, &self.id, &self.tools));
            host.board.show(if link.is_ok() { "connected" } else { "not reached" });
            if let Err(error) = &link {
                let may_have_gone = !host.spec.stays() && error.code == Code::HostUnreachable;
                if !may_have_gone && (host.is_selected || host.spec.is_a_server()) {
                    host.board.note_failure(error.clone());
                }
            }
            *locked(&host.link) = link.map(Arc::new);
        });
        interrupt::check()
    }

    /// Its first session may still be alive, so it gets a new one.
    pub fn reconnect(&self, host: &Host<'_>) -> Result<()> {
        *locked(&host.link) = Ok(Arc::new(Connection::open(host.spec, &new_id(), &self.tools)?));
        Ok(())
    }

    /// Only an agent that is out of reach may be left behind. Any other failure is the user's to fix.
    pub fn require_all_but_lost_agents(&self) -> Result<()> {
        for host in &self.all {
            let error = host.board.row().error.clone();
            match error {
                Some(error) if host.spec.is_a_server() || error.code != Code::HostUnreachable => {
                    return Err(host.board.note_failure(error));
                }
                Some(_) => host.board.alert("warning: it is out of reach, and is skipped"),
                None => {}
            }
        }
        Ok(())
    }

    pub fn reached(&self) -> Vec<&Host<'a>> {
        self.all.iter().filter(|host| locked(&host.link).is_ok()).collect()
    }

    pub fn at(&self, places: &[usize]) -> Vec<&Host<'a>> {
        places.iter().filter_map(|&index| self.all.get(index)).collect()
    }

    pub fn those<'v>(&self, seen: impl IntoIterator<Item = &'v Seen<'v>>) -> Vec<&Host<'a>> {
        seen.into_iter().filter_map(|seen| self.all.get(seen.index)).collect()
    }

    /// Side by side. Each failure is noted for its host, and the first is returned once all have ended.
    pub fn each<R: Send>(
        &self,
        hosts: &[&Host<'a>],
        work: impl Fn(&Host<'a>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        side_by_side(hosts, |host| work(host).map_err(|error| host.board.note_failure(error)))
            .into_iter()
            .collect()
    }

    /// A command that an earlier run has started may still be at work, and is waited for.
    pub fn look_when_idle(&self) -> Result<()> {
        let idle = |host: &Host<'_>| {
            let began = Instant::now();
            let mut has_announced = false;
            while host.look()?.is_busy && (host.is_selected || host.spec.is_a_server()) {
                if began.elapsed() >= self.context.timeout {
                    let message = "another rke2-install was at work there for all of --timeout";
                    return Err(Error::new(Code::Locked, message, "Let it finish, and run again."));
                }
                if !std::mem::replace(&mut has_announced, true) {
                    host.board.info("Waiting for another rke2-install to finish");
                }
                interrupt::sleep(POLL)?;
            }
            Ok(())
        };
        self.each(&self.reached(), idle).map(drop)
    }

    /// Without the Nodes.
    pub fn view_of_the_hosts(&self) -> View<'a> {
        let seen = |host: &Host<'a>| Seen {
            index: host.index,
            spec: host.spec,
            facts: host.facts(),
            is_selected: host.is_selected,
        };
        View { file: self.file, hosts: self.all.iter().map(seen).collect(), nodes: Vec::new() }
    }

    pub fn view(&self) -> View<'a> {
        let view = self.view_of_the_hosts();
        let nodes: Option<Vec<NodeFacts>> = self.ask_a_server(&view, &Request::Nodes).ok();
        View { nodes: nodes.unwrap_or_default(), ..view }
    }

    /// The members that can answer for the cluster, best first.
    pub fn servers_to_ask(&self, view: &View<'_>) -> Vec<&Host<'a>> {
        let mut servers: Vec<&Seen<'_>> = view.member_servers().collect();
        servers.sort_by_key(|server| (!server.is_healthy(), !server.spec.stays()));
        self.those(servers)
    }

    pub fn ask_a_server<T: DeserializeOwned>(
        &self,
        view: &View<'_>,
        request: &Request,
    ) -> Result<T> {
        let mut failure = None;
        for server in self.servers_to_ask(view) {
            match server.ask(request) {
                Ok(answer) => return Ok(answer),
                Err(error) => failure = failure.or(Some(server.named_in(error))),
            }
        }
        Err(failure.unwrap_or_else(no_cluster))
    }

    pub fn skips(&self) -> Vec<Skip> {
        [self.file.skips.as_slice(), &self.context.skips].concat()
    }

    pub fn enforce(&self, checks: impl IntoIterator<Item = Check>) -> Result<()> {
        self.context.enforce(checks.into_iter().map(|check| check.unless_skipped(&self.file.skips)))
    }
}

pub fn no_cluster() -> Error {
    Error::new(
        Code::CheckFailed,
        "no server that was reached has a cluster",
        "`rke2-install cluster apply --new` founds one.",
    )
}

impl Drop for Hosts<'_> {
    fn drop(&mut self) {
        side_by_side(&self.all, |host| *locked(&host.link) = Err(not_connected()));
    }
}

impl Host<'_> {
    pub fn connection(&self) -> Result<Arc<Connection>> {
        locked(&self.link).clone()
    }

    pub fn named_in(&self, error: Error) -> Error {
        Error { message: format!("{}: {}", self.spec.name, error.message), ..error }
    }

    pub fn ask<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        self.connection()?.ask(request)
    }

    pub fn look(&self) -> Result<Facts> {
        let facts: Facts =
            self.ask(&Request::Look).inspect_err(|_| self.board.row().healthy = None)?;
        self.board.note_facts(&facts);
        self.board.show(&board::state_of(&facts));
        *locked(&self.facts) = Some((facts.clone(), Instant::now()));
        Ok(facts)
    }

    /// As the last look has found it.
    pub fn facts(&self) -> Option<Facts> {
        locked(&self.facts).as_ref().map(|(facts, _)| facts.clone())
    }

    /// A step ends with a look at its host, which the next step need not repeat.
    pub fn look_unless_just_seen(&self) -> Result<()> {
        let seen_at = locked(&self.facts).as_ref().map(|(_, moment)| *moment);
        if seen_at.is_some_and(|moment| moment.elapsed() < JUST_NOW) {
            return Ok(());
        }
        self.look().map(drop)
    }

    /// It has no release of RKE2.
    pub fn is_bare(&self) -> bool {
        self.facts().is_some_and(|facts| facts.version.is_none())
    }

    /// In this run. It is true while the command still waits for the node.
    pub fn has_started_rke2(&self) -> bool {
        self.has_started_rke2.load(Ordering::Relaxed)
    }

    /// The fixes in its messages then run as typed. It is refused where a package has the tool.
    pub fn put_the_tool_on_the_path(&self) {
        let _ = self.attempt(Invocation::of("self install"), Volume::Silent);
    }

    /// Fails if the command does.
    pub fn run(&self, invocation: Invocation, volume: Volume) -> Result<Ran> {
        let mut ran = self.attempt(invocation, volume)?;
        ran.name_the_files_keys();
        let Some(error) = ran.error.take() else { return Ok(ran) };
        self.board.note_faults(&ran);
        Err(error)
    }

    /// Fails only if no result comes back.
    pub fn attempt(&self, invocation: Invocation, volume: Volume) -> Result<Ran> {
        let connection = self.connection()?;
        let Invocation { mut arguments, files, settings } = invocation;
        for (prefix, file) in files {
            arguments
                .push(format!("{prefix}{}", connection.send(&file.name, file.bytes.as_slice())?));
        }
        arguments.extend(self.common.iter().cloned());
        self.board.detail(&format!("rke2-install {}", masked_line(&arguments.join(" "), &[])));
        // The error comes last, and is told from the result.
        let mut is_failing = false;
        let ran: Ran =
            connection.ask_and_listen(&Request::Run { arguments, settings }, |frame| {
                let Reply::Line(line) = frame.message else { return Ok(()) };
                if line.starts_with(STARTED) {
                    self.has_started_rke2.store(true, Ordering::Relaxed);
                }
                is_failing |= line.starts_with("error: ");
                if is_failing || volume == Volume::Silent {
                    self.board.detail(&line);
                } else if line.starts_with("warning") || line.starts_with("  fix: ") {
                    self.board.alert(&line);
                } else {
                    self.board.info(&line);
                }
                Ok(())
            })?;
        if volume == Volume::Heard {
            self.board.note_run(&ran);
        }
        Ok(ran)
    }
}
