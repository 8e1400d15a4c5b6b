//! Reading the logs of a service and of the programs that it starts.

pub mod components;
pub mod innermost;
pub mod line;
pub mod pods;
pub mod tail;

use crate::config::Mask;
use crate::host::service::{Record, State};
use crate::host::{NodePath, Os, Root, files, system};
use crate::node::StaticPod;
use line::Line;
use std::time::{Duration, SystemTime};

const SEARCHED_LINES: usize = 2000;
const SEARCHED_BYTES: u64 = 256 << 10;
const SHOWN_LINES: usize = 15;
/// The times in a log may be in whole seconds.
const CLOCK_SLACK: Duration = Duration::from_secs(1);
/// After this long, the end of the start before no longer explains anything.
const CRASH_MEMORY: Duration = Duration::from_secs(10 * 60);
/// On Linux these programs are pods.
const OF_THE_WINDOWS_NETWORK: [&str; 5] = [
    "agent/logs/kube-proxy.log",
    "agent/logs/calico-node.log",
    "agent/logs/felix.log",
    "agent/logs/confd.log",
    "agent/logs/flanneld.log",
];
/// Pods outlive the service, which systemd remarks on at each start and stop.
const ROUTINE: [&str; 4] = [
    "Found left-over process",
    "This usually indicates unclean termination",
    "remains running after unit stopped",
    "has been deprecated",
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

/// Whose log it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Service,
    /// The service's start before the latest, which has ended by itself.
    PreviousStart,
    Containerd,
    Kubelet,
    WindowsNetwork,
    Pod(StaticPod),
    /// A pod of the CNI, of DNS or of another part of the cluster.
    AddOn,
}

impl Source {
    pub fn is_the_service(self) -> bool {
        matches!(self, Self::Service | Self::PreviousStart)
    }
}

pub struct Log {
    pub source: Source,
    /// Where a person can read it.
    pub name: String,
    pub lines: Vec<Line>,
}

impl Log {
    pub fn forget_before(&mut self, horizon: Duration) {
        self.lines.retain(|line| line.age <= horizon.saturating_add(CLOCK_SLACK));
    }
}

/// What has been logged since the service started, or since the start before if that has crashed.
pub struct Recent {
    pub logs: Vec<Log>,
    /// How long ago that was.
    pub horizon: Duration,
    /// How often the service has been restarted after it ended by itself.
    pub restarts: u32,
}

impl Recent {
    pub fn lines_of(&self, source: Source) -> impl DoubleEndedIterator<Item = &Line> {
        self.logs.iter().filter(move |log| log.source == source).flat_map(|log| &log.lines)
    }

    pub fn count_since_last_start(&self, text: &str) -> usize {
        let current = self.logs.iter().filter(|log| log.source != Source::PreviousStart);
        current.flat_map(|log| &log.lines).filter(|line| line.text.contains(text)).count()
    }
}

fn age_of(time: SystemTime) -> Duration {
    time.elapsed().unwrap_or_default()
}

impl Logs<'_> {
    fn files(&self) -> Vec<(Source, NodePath)> {
        let Some(dir) = self.data_dir else { return Vec::new() };
        let mut files = vec![
            (Source::Kubelet, dir.join("agent/logs/kubelet.log")),
            (Source::Containerd, dir.join("agent/containerd/containerd.log")),
        ];
        if Os::HOST == Os::Windows {
            let network = OF_THE_WINDOWS_NETWORK.map(|name| dir.join(name));
            files.extend(network.map(|path| (Source::WindowsNetwork, path)));
        }
        files
    }

    pub fn is_managed(&self) -> bool {
        self.root.is_live() && system::has_service_manager()
    }

    /// The end of the file, and when it was written. Opening a pipe would block.
    fn end_of(&self, path: &NodePath) -> Option<(Vec<String>, SystemTime)> {
        let file = self.root.locate(path).ok()?;
        let written = file.metadata().ok().filter(|found| found.is_file())?.modified().ok()?;
        Some((files::tail(&file, SEARCHED_BYTES).ok()?, written))
    }

    pub fn read(&self, source: Source, path: &NodePath, horizon: Duration) -> Log {
        let lines = match self.end_of(path) {
            Some((raw, written)) if age_of(written) <= horizon => {
                line::of_a_file(&raw, age_of(written), horizon.saturating_add(CLOCK_SLACK))
            }
            _ => Vec::new(),
        };
        Log { source, name: path.to_string(), lines }
    }

    /// Each log's name and its last lines, without secrets.
    pub fn tails(&self, lines: usize) -> Vec<(String, Vec<String>)> {
        let mut all = Vec::new();
        if self.is_managed() {
            let hint = system::service_log_hint(self.service);
            all.push((hint, system::service_log(self.service, SEARCHED_LINES)));
        }
        let mut paths: Vec<NodePath> = self.files().into_iter().map(|(_, path)| path).collect();
        if self.data_dir.is_some() {
            paths.extend(pods::of_the_system(self.root));
        }
        for path in paths {
            all.push((path.to_string(), self.end_of(&path).map(|end| end.0).unwrap_or_default()));
        }
        let mask = Mask::of(&self.secrets);
        for (_, tail) in &mut all {
            tail.retain(|line| !ROUTINE.iter().any(|mark| line.contains(mark)));
            let last = tail.iter().skip(tail.len().saturating_sub(lines));
            *tail = last.map(|line| mask.line(line)).collect();
        }
        all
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

    pub fn recent(&self) -> Recent {
        let mut recent = Recent { logs: Vec::new(), horizon: Duration::MAX, restarts: 0 };
        let status = self.is_managed().then(|| system::service_status(self.service).ok()).flatten();
        let mut start = self.not_before;
        if let Some(status) = status {
            start = start.max(status.started);
            if start.is_none() && matches!(status.state, State::Absent | State::Stopped) {
                recent.horizon = Duration::ZERO;
            }
            let mut starts = system::service_starts(self.service, start, SEARCHED_LINES);
            let has_just_crashed = (status.restarts > 0 || Os::HOST == Os::Windows)
                && start.is_some_and(|start| age_of(start) < CRASH_MEMORY);
            starts.previous.retain(|line| has_just_crashed && Some(line.time) >= self.not_before);
            start = starts.previous.first().map(|first| first.time).or(start);
            recent.restarts = status.restarts;
            recent.logs.push(self.of_a_start(Source::Service, &starts.latest));
            recent.logs.push(self.of_a_start(Source::PreviousStart, &starts.previous));
        }
        recent.horizon = start.map_or(recent.horizon, age_of);
        for (source, path) in self.files() {
            recent.logs.push(self.read(source, &path, recent.horizon));
        }
        recent
    }

    fn of_a_start(&self, source: Source, records: &[Record]) -> Log {
        let aged: Vec<(Duration, &str)> =
            records.iter().map(|record| (age_of(record.time), record.text.as_str())).collect();
        Log { source, name: system::service_log_hint(self.service), lines: line::parse(&aged) }
    }
}
