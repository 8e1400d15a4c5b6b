//! Reading the logs of a service and of the programs that it starts.

mod signatures;

use super::Check;
use crate::config::{Mask, masked_line};
use crate::host::service::State;
use crate::host::{NodePath, Os, Root, files, interrupt, system};
use signatures::{Outlook, Signature};
use std::time::{Duration, Instant, SystemTime};

const SEARCHED_LINES: usize = 2000;
const SEARCHED_BYTES: u64 = 256 << 10;
const SHOWN_LINES: usize = 15;
const LONGEST_QUOTE: usize = 400;
const TIME_TO_CRASH: Duration = Duration::from_secs(2);
/// On Linux these programs are pods.
const OF_THE_WINDOWS_NETWORK: [&str; 5] = [
    "agent/logs/kube-proxy.log",
    "agent/logs/calico-node.log",
    "agent/logs/felix.log",
    "agent/logs/confd.log",
    "agent/logs/flanneld.log",
];

pub struct Logs<'a> {
    pub root: &'a Root,
    pub service: &'a str,
    /// RKE2's, where the kubelet and containerd log.
    pub data_dir: Option<&'a NodePath>,
    pub secrets: Vec<String>,
    /// For a service that we started; Windows forgets when a dead one did.
    pub not_before: Option<SystemTime>,
}

pub struct Cause {
    pub check: Check,
    pub summary: &'static str,
    pub is_final: bool,
}

impl Logs<'_> {
    fn files(&self) -> impl Iterator<Item = NodePath> {
        let mut names = vec!["agent/logs/kubelet.log", "agent/containerd/containerd.log"];
        if Os::HOST == Os::Windows {
            names.extend(OF_THE_WINDOWS_NETWORK);
        }
        let dir = self.data_dir;
        names.into_iter().filter_map(move |name| Some(dir?.join(name)))
    }

    fn is_managed(&self) -> bool {
        self.root.is_live() && system::has_service_manager()
    }

    fn read(&self, path: &NodePath) -> Vec<String> {
        self.root
            .locate(path)
            .ok()
            .and_then(|file| files::tail(&file, SEARCHED_BYTES).ok())
            .unwrap_or_default()
    }

    /// Each log's name and its last lines, without secrets.
    pub fn tails(&self, lines: usize) -> Vec<(String, Vec<String>)> {
        let own = self.is_managed().then(|| {
            (system::service_log_hint(self.service), system::service_log(self.service, lines))
        });
        let all =
            own.into_iter().chain(self.files().map(|path| (path.to_string(), self.read(&path))));
        let mask = Mask::of(&self.secrets);
        let last = |all: &[String]| {
            all.iter().skip(all.len().saturating_sub(lines)).map(|line| mask.line(line)).collect()
        };
        all.map(|(name, all)| (name, last(&all))).collect()
    }

    /// The end of the first log that has anything.
    pub fn shown_tail(&self) -> String {
        match self.tails(SHOWN_LINES).into_iter().find(|(_, lines)| !lines.is_empty()) {
            Some((source, lines)) => format!(
                "The last lines of {source}:{}",
                lines.iter().map(|line| format!("\n  | {line}")).collect::<String>()
            ),
            None => format!("There is nothing in {}.", system::service_log_hint(self.service)),
        }
    }

    fn since_last_start(&self) -> Vec<(String, Vec<String>)> {
        let status = self.is_managed().then(|| system::service_status(self.service).ok()).flatten();
        let start = status.as_ref().and_then(|status| status.started).max(self.not_before);
        let is_at_rest = start.is_none()
            && status
                .as_ref()
                .is_some_and(|status| matches!(status.state, State::Absent | State::Stopped));
        let written =
            |path: &NodePath| self.root.locate(path).ok()?.metadata().ok()?.modified().ok();
        let files = self
            .files()
            .filter(|path| !is_at_rest && written(path) >= start)
            .map(|path| (path.to_string(), self.read(&path)));
        let own = status
            .as_ref()
            .map(|_| system::service_log_since_start(self.service, start, SEARCHED_LINES));
        own.map(|lines| (system::service_log_hint(self.service), lines))
            .into_iter()
            .chain(files)
            .collect()
    }

    pub fn count_since_last_start(&self, text: &str) -> usize {
        let logs = self.since_last_start();
        logs.iter().flat_map(|(_, lines)| lines).filter(|line| line.contains(text)).count()
    }

    /// The last error in a component's log, or else its last line.
    pub fn last_complaint(&self, log: &NodePath) -> Option<String> {
        let lines = self.read(log);
        let is_an_error = |line: &&String| {
            ["Error: ", "\"command failed\"", "panic: ", "\"fatal\""]
                .iter()
                .any(|mark| line.contains(mark))
        };
        let last = || lines.iter().rfind(|line| !line.trim().is_empty());
        Some(self.quote(lines.iter().rfind(is_an_error).or_else(last)?))
    }

    fn quote(&self, line: &str) -> String {
        masked_line(line.trim(), &self.secrets).chars().take(LONGEST_QUOTE).collect()
    }

    /// One for each kind of line: what cannot heal first, and otherwise the latest.
    pub fn causes(&self) -> Vec<Cause> {
        let mut causes: Vec<Cause> = Vec::new();
        for (source, lines) in self.since_last_start() {
            for line in lines
                .iter()
                .rev()
                .take_while(|line| !signatures::is_success(line) && !signatures::is_banner(line))
            {
                let new = signatures::of(line)
                    .filter(|known| causes.iter().all(|cause| cause.check.id != known.id));
                causes.extend(new.map(|signature| self.cause(signature, &source, line)));
            }
        }
        causes.sort_by_key(|cause| cause.check.clone().in_a_diagnosis().rank());
        causes
    }

    /// A service that keeps crashing may just have been started again, and has then not yet logged
    /// what it dies of.
    pub fn causes_of_a_failure(&self) -> Vec<Cause> {
        let began = Instant::now();
        loop {
            let causes = self.causes();
            let has_crashed = || {
                self.is_managed()
                    && system::service_status(self.service).is_ok_and(|status| status.restarts > 0)
            };
            if !causes.is_empty()
                || began.elapsed() >= TIME_TO_CRASH
                || !has_crashed()
                || interrupt::sleep(TIME_TO_CRASH / 10).is_err()
            {
                return causes;
            }
        }
    }

    fn cause(&self, signature: &Signature, source: &str, line: &str) -> Cause {
        let message = format!("{}, says {source}:\n  | {}", signature.cause, self.quote(line));
        let check = match signature.outlook {
            Outlook::Final => Check::fail(signature.id, message, signature.fix),
            Outlook::MayHeal => Check::suspect(signature.id, message, signature.fix),
            Outlook::Remark => Check::warn(signature.id, message, signature.fix),
        };
        Cause { check, summary: signature.cause, is_final: signature.outlook == Outlook::Final }
    }
}
