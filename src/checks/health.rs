//! Whether the node is healthy, and waiting until it is.

use crate::config::{Config, Kubeconfig, masked_line};
use crate::console::Console;
use crate::host::service::{Process, State};
use crate::host::{Role, Root, system};
use crate::net::{Probe, Trust};
use crate::node::{Layout, kubeconfig_of};
use crate::release::Version;
use std::io::{Read, Seek, SeekFrom};
use std::time::{Duration, Instant};
use std::{fs, thread};

/// How long the service must have kept one process.
pub const STEADY: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(250);
const REMINDER: Duration = Duration::from_secs(30);
const LOG_LINES: usize = 15;

pub struct Health<'a> {
    pub root: &'a Root,
    pub role: Role,
    pub layout: &'a Layout,
    pub config: &'a Config,
    /// What a server's API must report, since old static pods go on answering.
    pub version: Option<&'a Version>,
    /// A process that is being replaced, and must not pass for the new one.
    pub leaving: Option<Process>,
    pub steady: Duration,
}

impl Health<'_> {
    /// The error is the first thing that is not yet as it should be.
    pub fn look(&self) -> Result<(), String> {
        let name = self.role.service();
        let status = system::service_status(name).map_err(|error| error.message)?;
        let history = status.history.map(|history| format!(" ({history})")).unwrap_or_default();
        let process = match status.process {
            Some(process) if Some(process) == self.leaving => {
                return Err(format!("the old {name} has not stopped"));
            }
            Some(process) if status.state == State::Running => process,
            None if status.state == State::Running => {
                return Err(format!("the service {name} has no process that can be seen"));
            }
            _ => return Err(format!("the service {name} is {}{history}", status.state)),
        };
        if !self.config.is_on("disable-agent") {
            self.kubelet(process)?;
        }
        if self.role == Role::Server && !self.config.is_on("disable-apiserver") {
            self.api_server()?;
        }
        if system::age(process) < self.steady {
            return Err(format!(
                "the service {name} has not yet stayed up for {}s{history}",
                self.steady.as_secs()
            ));
        }
        Ok(())
    }

    fn kubelet(&self, service: Process) -> Result<(), String> {
        let arguments = self.config.list("kubelet-arg");
        let argument = |name: &str| {
            arguments
                .iter()
                .rev()
                .find_map(|each| each.trim_start_matches('-').strip_prefix(name)?.strip_prefix('='))
        };
        let port = argument("healthz-port").and_then(|port| port.parse().ok()).unwrap_or(10248);
        if port == 0 {
            return Ok(());
        }
        let url = match argument("healthz-bind-address")
            .filter(|address| !matches!(*address, "0.0.0.0" | "::"))
        {
            Some(ipv6) if ipv6.contains(':') => format!("http://[{ipv6}]:{port}/healthz"),
            address => format!("http://{}:{port}/healthz", address.unwrap_or("127.0.0.1")),
        };
        match Probe::new(Trust::Only(Vec::new()), None).and_then(|probe| probe.get(&url, None)) {
            Ok(reply) if reply.status != 200 => {
                Err(format!("the kubelet answers {} at {url}", reply.status))
            }
            Ok(_) if system::listener_started_since(port, service) == Some(false) => {
                Err("the kubelet that answers is older than the service".into())
            }
            Ok(_) => Ok(()),
            Err(failure) => Err(format!("the kubelet does not answer at {url}: {failure}")),
        }
    }

    fn api_server(&self) -> Result<(), String> {
        let api = Kubeconfig::load(self.root, &kubeconfig_of(self.config))?;
        api.get("/readyz")?;
        let Some(version) = self.version else { return Ok(()) };
        let reply: serde_json::Value =
            serde_json::from_slice(&api.get("/version")?).unwrap_or_default();
        let reported =
            reply.get("gitVersion").and_then(serde_json::Value::as_str).unwrap_or("no version");
        // Kubernetes' own part only: candidates and revisions are not reported faithfully.
        match reported.split(['+', '-']).next() == Some(&version.kubernetes.to_string()) {
            true => Ok(()),
            false => Err(format!("the API server reports {reported}, not {version}")),
        }
    }

    /// The error is the last reason.
    pub fn wait(&self, timeout: Duration, console: &Console) -> Result<(), String> {
        let began = Instant::now();
        let mut reminded = None::<Instant>;
        loop {
            let Err(reason) = self.look() else { return Ok(()) };
            if began.elapsed() >= timeout {
                return Err(reason);
            }
            match reminded {
                None => console.info(format!(
                    "Waiting up to {} for the node to be healthy",
                    humantime::format_duration(timeout)
                )),
                Some(at) if at.elapsed() >= REMINDER => {
                    console.info(format!("Still waiting: {reason}"))
                }
                Some(_) => {}
            }
            reminded =
                reminded.filter(|at| at.elapsed() < REMINDER).or_else(|| Some(Instant::now()));
            thread::sleep(POLL);
        }
    }

    /// The end of the service's log, or failing that of the kubelet's, without secrets.
    pub fn log_tail(&self, secrets: &[String]) -> String {
        let name = self.role.service();
        let kubelet_log = self.layout.data_dir.join("agent/logs/kubelet.log");
        let mut found = (system::service_log_hint(name), system::service_log(name, LOG_LINES));
        if found.1.is_empty() {
            let lines = self.root.locate(&kubelet_log).ok().and_then(|file| last_lines(&file).ok());
            found = lines.map_or(found, |lines| (kubelet_log.to_string(), lines));
        }
        match found {
            (source, lines) if lines.is_empty() => format!("There is nothing in {source}."),
            (source, lines) => {
                let lines =
                    lines.iter().map(|line| format!("\n  | {}", masked_line(line, secrets)));
                format!("The last lines of {source}:{}", lines.collect::<String>())
            }
        }
    }
}

fn last_lines(path: &std::path::Path) -> std::io::Result<Vec<String>> {
    const TAIL: u64 = 16 << 10;
    let (mut file, mut bytes) = (fs::File::open(path)?, Vec::new());
    let start = file.metadata()?.len().saturating_sub(TAIL);
    file.seek(SeekFrom::Start(start))?;
    file.take(TAIL).read_to_end(&mut bytes)?;
    // A line that was cut might hold half a secret, which masking would miss.
    let lines: Vec<String> = String::from_utf8_lossy(&bytes)
        .lines()
        .skip(usize::from(start > 0))
        .map(str::to_owned)
        .collect();
    Ok(lines.iter().skip(lines.len().saturating_sub(LOG_LINES)).cloned().collect())
}
