//! Whether Rancher's agent stays up. It connects just after it starts, and dies if it cannot.

use super::Watch;
use crate::checks::host::windows;
use crate::checks::{Check, CheckId, Skip, rancher as guards};
use crate::console::{Console, Verbosity};
use crate::diagnosis::Diagnosis;
use crate::health::{NotYet, STEADY};
use crate::host::service::{Process, StartMode, State};
use crate::host::{Os, Root, system};
use crate::logs::Logs;
use crate::node::rancher::RancherAgent;
use crate::rancher::{AGENT, CsiProxy, Line};
use std::cell::Cell;
use std::time::{Duration, Instant, SystemTime};

/// Windows restarts wins after at most 15 seconds, or not at all.
const DOWN_FOR_GOOD: Duration = Duration::from_secs(20);

pub struct AgentHealth {
    /// A process that is being replaced, and must not pass for the new one.
    leaving: Option<Process>,
    steady: Duration,
    began: Instant,
    down_since: Cell<Option<Instant>>,
    crashes: Cell<u32>,
}

impl AgentHealth {
    pub fn new(leaving: Option<Process>, steady: Duration) -> Self {
        Self {
            leaving,
            steady,
            began: Instant::now(),
            down_since: Cell::default(),
            crashes: Cell::default(),
        }
    }

    pub fn look(&self) -> Result<(), NotYet> {
        let status = system::service_status(AGENT).map_err(|error| error.message)?;
        // systemd may not have taken up the restart at the first look.
        let is_down = status.awaits_restart
            || status.state == State::Failed
            || Os::HOST == Os::Windows && status.state == State::Stopped;
        if !is_down {
            self.down_since.set(None);
        } else if self.down_since.get().is_none()
            && self.began.elapsed() > Duration::from_millis(200)
        {
            self.down_since.set(Some(Instant::now()));
            self.crashes.set(self.crashes.get() + 1);
        }
        if is_down {
            return Err(format!("{AGENT} has ended by itself").into());
        }
        let (Some(process), State::Running) = (status.process, status.state) else {
            return Err(format!("the service {AGENT} is {}", status.state).into());
        };
        if Some(process) == self.leaving {
            return Err(format!("the old {AGENT} has not stopped").into());
        }
        let left = self.steady.saturating_sub(system::age(process));
        if !left.is_zero() {
            let reason = format!("{AGENT} has not yet stayed up for {}s", self.steady.as_secs());
            return Err(NotYet { reason, settles_in: Some(left) });
        }
        Ok(())
    }
}

pub struct AgentWatch<'a> {
    pub health: AgentHealth,
    pub logs: &'a Logs<'a>,
    pub most_crashes: u32,
}

impl Watch for AgentWatch<'_> {
    fn look(&mut self) -> Result<(), NotYet> {
        self.health.look()
    }

    fn crash_loop(&mut self, reason: &str) -> Option<String> {
        let down_since = self.health.down_since.get();
        let has_crashed = self.health.crashes.get() >= self.most_crashes
            || down_since.is_some_and(|since| since.elapsed() > DOWN_FOR_GOOD);
        has_crashed.then(|| reason.into())
    }

    fn diagnose(&self) -> Diagnosis {
        Diagnosis::of_a_service(self.logs)
    }

    fn last_progress(&self) -> Option<SystemTime> {
        None
    }
}

impl RancherAgent {
    pub fn logs<'a>(&self, root: &'a Root) -> Logs<'a> {
        let token = self.connection().and_then(|connection| connection.token.clone());
        let mut secrets = self.secrets_of_its_plans(root);
        secrets.extend(token.into_iter().chain(self.proxies(root).passwords()));
        Logs { root, service: AGENT, data_dir: None, secrets, not_before: None }
    }

    /// For `doctor`.
    pub fn examine(&self, root: &Root, skips: &[Skip]) -> Vec<Check> {
        let unreadable = self.config.as_ref().err().or(self.connection.as_ref().err());
        let mut checks: Vec<Check> = unreadable
            .map(|error| Check::fail(CheckId::RancherFiles, &error.message, &error.fix))
            .into_iter()
            .collect();
        let fix = "Run `rke2-install rancher configure`.";
        for path in [&self.layout.config, &self.layout.connection] {
            let is_refused =
                root.locate(path).is_ok_and(|file| file.exists() && !system::is_private(&file));
            if is_refused && unreadable.is_none() {
                let message =
                    format!("the agent reads {path} only if it is root's, with mode 0600");
                checks.push(Check::fail(CheckId::RancherFiles, message, fix));
            }
        }
        if self.config.as_ref().is_ok_and(|config| config.path("workDirectory").is_none()) {
            checks.push(Check::fail(
                CheckId::RancherFiles,
                format!("{} has no settings for the agent, so it does nothing", self.layout.config),
                fix,
            ));
        }
        if self.is_strict() {
            checks.extend(guards::honours_strict(self.version_on_disk(root).as_ref()));
        }
        if !Skip::covers(skips, CheckId::RancherConnection) {
            checks.extend(self.against_rancher(root));
        }
        if !Skip::covers(skips, CheckId::RancherCsiProxy) {
            checks.extend(self.of_the_csi_proxy(root));
        }
        let is_left_out_at_boot = self
            .wins_service()
            .is_some_and(|service| service.registration.start != StartMode::Automatic);
        if is_left_out_at_boot && self.is_registered() {
            checks.push(Check::warn(
                CheckId::RancherService,
                format!("{AGENT} does not start at boot"),
                "Run `rke2-install rancher register`.",
            ));
        }
        if Os::HOST == Os::Windows && root.is_live() {
            checks.extend(windows::access(root, &self.places()));
        }
        if self.has_a_path_that_breaks_plans() {
            let message = "with the PATH of wins' service, Rancher's plans cannot find rke2.exe";
            checks.push(Check::fail(CheckId::HostPath, message, fix));
        }
        if self.config.as_ref().is_ok_and(|config| config.would_break_in_ranchers_job()) {
            let path = &self.layout.config;
            let message = format!("Rancher's upgrade job would leave half of tls-config in {path}");
            checks.push(Check::warn(CheckId::RancherFiles, message, fix));
        }
        if self.service.is_some() && !matches!(self.connection, Ok(None)) {
            match AgentHealth::new(None, STEADY).look() {
                Err(NotYet { reason, settles_in: None }) => {
                    checks.extend(Diagnosis::of_a_service(&self.logs(root)).into_checks());
                    checks.push(Check::suspect(
                        CheckId::RancherService,
                        reason,
                        "Fix any other fault, and run `rke2-install rancher register`, which \
                         starts it.",
                    ));
                }
                _ if self.restart_is_due(root) => checks.push(Check::warn(
                    CheckId::RancherService,
                    "the agent has not read the latest change to its files",
                    fix,
                )),
                _ => {
                    checks.push(Check::pass(CheckId::RancherService, format!("{AGENT} is running")))
                }
            }
        }
        checks
    }

    /// wins logs nothing of a failed download.
    fn of_the_csi_proxy(&self, root: &Root) -> Option<Check> {
        if !self.is_registered() || !self.has_yet_to_get_the_csi_proxy() {
            return None;
        }
        let config = self.config.as_ref().ok()?;
        let proxy = CsiProxy::of(config.csi_proxy())?;
        if config.has_half_of_the_tls_settings() {
            return Some(Check::suspect(
                CheckId::RancherCsiProxy,
                "wins has yet to download the CSI proxy, and many of its versions then crash on a \
                 tls-config without `insecure`",
                "Run `rke2-install rancher register`.",
            ));
        }
        let trust = self.trust_for_the_csi_proxy(root, config, Vec::new());
        Some(guards::gets_the_csi_proxy(&proxy, &self.proxies(root), trust))
    }

    /// Whether the agent can connect, and is as strict as Rancher wants it.
    fn against_rancher(&self, root: &Root) -> Vec<Check> {
        let Some(connection) = self.connection() else { return Vec::new() };
        if self.is_strict() && connection.ca.is_none() {
            return vec![guards::strict_without_a_ca("Rancher gives its agents no CA")];
        }
        let cas = connection.ca.iter().flat_map(|ca| ca.certificates()).cloned().collect();
        let trust = self.trust(root, self.is_strict(), cas);
        let line = Line {
            url: &connection.server,
            proxies: &self.proxies(root),
            deadline: Instant::now(),
            console: &Console::new(Verbosity::Quiet),
        };
        if let Err(error) = line.greet(&trust) {
            let message = format!("the agent cannot connect: {}", error.message);
            return vec![Check::fail(CheckId::RancherConnection, message, error.fix)];
        }
        let message = format!("the agent can verify {}", connection.server);
        let mut checks = vec![Check::pass(CheckId::RancherConnection, message)];
        let wants_strict = || line.with(trust).and_then(|rancher| rancher.script()).ok()?.strict;
        if !self.is_strict() && wants_strict() == Some(true) {
            checks.push(guards::is_less_strict(self.version_on_disk(root).as_ref()));
        }
        checks
    }
}
