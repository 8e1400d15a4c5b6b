//! The files and logs of a server whose start has gone wrong, judged as `doctor` judges them.
//! `tests/systemd/scenes.rs` plays the faults that need a running service, in the same terms.

use super::{Condition, Diagnosis};
use crate::checks::server::CaPin;
use crate::checks::survey::ranked;
use crate::checks::{Check, CheckId, CheckInput, Skip, Verdict};
use crate::health::{Health, Part};
use crate::host::{Role, Root};
use crate::logs::{Log, Source, line};
use crate::node::rke2::samples::empty_root;
use crate::node::{Rke2State, StaticPod};
use serde_json::json;
use std::fs;
use std::time::{Duration, SystemTime};
use tempfile::TempDir;

const DATA: &str = "/var/lib/rancher/rke2";
const KUBELET_LOG: &str = "DATA/agent/logs/kubelet.log";
const VERSION: &str = "v1.33.1+rke2r1";

/// Each point of a start, what RKE2 has just logged there, and the part that a hang there keeps down.
const POINTS: [(&str, &str, Part); 6] = [
    ("at-bootstrap", "Managed etcd cluster initializing", Part::Kubelet),
    ("at-containerd", "Running containerd", Part::Kubelet),
    ("at-kubelet", "Running kubelet", Part::Kubelet),
    ("at-etcd", "Starting etcd for new cluster", Part::ControlPlanePod(StaticPod::Etcd)),
    ("at-api", "Connection to etcd is ready", Part::ControlPlanePod(StaticPod::ApiServer)),
    ("at-ready", "Kube API server is now running", Part::Readiness),
];

pub struct Scene {
    root: Root,
    dir: TempDir,
    journal: Vec<String>,
    condition: Condition,
    crash: Option<(Duration, String)>,
    probes: Vec<Check>,
    uptime: Duration,
}

impl Scene {
    pub fn new() -> Self {
        let (root, dir) = empty_root();
        let mut scene = Self {
            root,
            dir,
            journal: Vec::new(),
            condition: Condition::Healthy,
            crash: None,
            probes: Vec::new(),
            uptime: Duration::MAX,
        };
        scene.reach("at-ready");
        scene
    }

    pub fn file(&mut self, path: &str, text: &str) -> &mut Self {
        let path = self.dir.path().join(path.replace("DATA", DATA).trim_start_matches('/'));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub fn config(&mut self, lines: &str) -> &mut Self {
        self.file("/etc/rancher/rke2/config.yaml", &format!("{lines}\n"))
    }

    /// `who` is a component, one of the `POINTS`, or `no-POD` for the kubelet on a pod that it cannot
    /// start. A last line of `!exit` or `!hang` ends or stalls the program.
    pub fn says(&mut self, who: &str, script: &str) -> &mut Self {
        let (text, ending) = script.rsplit_once("\n!").unwrap_or((script, ""));
        let ends = ending == "exit";
        // A program that goes on says the same again.
        let times = if ends { 1 } else { 3 };
        let log = text.lines().map(stamped).collect::<String>().repeat(times).replace("DATA", DATA);
        match who {
            "containerd" => return self.file("DATA/agent/containerd/containerd.log", &log),
            "kubelet" => {
                self.condition = Condition::Failing(self.reach("at-kubelet"));
                self.journal.push("level=error msg=\"Kubelet exited: exit status 1\"".into());
                return self.file(KUBELET_LOG, &log);
            }
            _ => {}
        }
        if who.starts_with("at-") {
            let hanging = self.reach(who);
            self.condition = Condition::Failing(if ends { Part::Process } else { hanging });
            self.journal.extend(log.lines().map(str::to_owned));
            return self;
        }

        let name = who.trim_start_matches("no-");
        let pod = StaticPod::ALL.into_iter().find(|pod| pod.name() == name).unwrap();
        if ends || name != who {
            let is_awaited = pod <= StaticPod::ApiServer;
            let part = if is_awaited { Part::ControlPlanePod(pod) } else { Part::LaterPod(pod) };
            self.condition = Condition::Failing(part);
        }
        let uid = format!("uid-of-{name}");
        let manifest = json!({"metadata": {"uid": uid}, "spec": {"containers": [{"name": name}]}});
        self.file(&format!("DATA/agent/pod-manifests/{name}.yaml"), &manifest.to_string());
        if name != who {
            return self.file(KUBELET_LOG, &log);
        }
        let with_a_prefix = |line| format!("2026-01-01T00:00:00Z stderr F {line}\n");
        let log: String = log.lines().map(with_a_prefix).collect();
        self.file(&format!("/var/log/pods/kube-system_{name}-a_{uid}/{name}/0.log"), &log)
    }

    /// The log of one start of a pod in kube-system. Each line has its age in seconds.
    pub fn pod_logs(&mut self, pod: &str, start: u32, lines: &[(u64, &str)]) -> &mut Self {
        let now = SystemTime::now();
        let time = |age: u64| now - Duration::from_secs(age);
        let prefixed = |(age, line): &(u64, &str)| {
            format!("{} stderr F {}", humantime::format_rfc3339_seconds(time(*age)), stamped(line))
        };
        let mut path = format!("var/log/pods/kube-system_{pod}-a_0c1/main/{start}.log");
        if StaticPod::ALL.iter().any(|known| known.name() == pod) {
            self.says(pod, "");
            path = format!("var/log/pods/kube-system_{pod}-a_uid-of-{pod}/{pod}/{start}.log");
        }
        self.file(&path, &lines.iter().map(prefixed).collect::<String>());
        let file = fs::File::options().write(true).open(self.dir.path().join(path)).unwrap();
        file.set_modified(time(lines.last().unwrap().0)).unwrap();
        self
    }

    /// The last words of the service's start before this one.
    pub fn has_crashed(&mut self, seconds_ago: u64, line: &str) -> &mut Self {
        self.crash = Some((Duration::from_secs(seconds_ago), line.into()));
        self
    }

    pub fn has_started(&mut self, seconds_ago: u64) -> &mut Self {
        self.uptime = Duration::from_secs(seconds_ago);
        self
    }

    /// What one of the tool's own probes has just found sound.
    pub fn passes(&mut self, probe: CheckId) -> &mut Self {
        self.probes.push(Check::pass(probe, ""));
        self
    }

    /// Fills the journal up to a point, and returns the part that comes up next.
    fn reach(&mut self, point: &str) -> Part {
        let last = POINTS.iter().position(|(name, ..)| *name == point).unwrap();
        let lines = POINTS[..=last].iter().map(|(_, text, _)| format!("level=info msg=\"{text}\""));
        self.journal = lines.collect();
        POINTS[last].2
    }

    /// The likeliest cause comes first.
    pub fn diagnosed(&self) -> Vec<Check> {
        let node = Rke2State::observe(&self.root, Some(Role::Server), None).unwrap();
        let version = VERSION.parse().unwrap();
        let input = CheckInput { version: Some(&version), ..CheckInput::of(&self.root, &node) };
        let logs = input.logs();
        let mut recent = logs.recent();
        recent.horizon = self.uptime;
        let journal: Vec<_> =
            self.journal.iter().map(|line| (Duration::ZERO, line.as_str())).collect();
        let lines = line::parse(&journal);
        recent.logs.insert(0, Log { source: Source::Service, name: "the journal".into(), lines });
        if let Some((age, text)) = &self.crash {
            let lines = line::parse(&[(*age, text)]);
            recent.logs.push(Log {
                source: Source::PreviousStart,
                name: "the journal".into(),
                lines,
            });
        }
        let health = Health::as_it_runs(&self.root, &node);
        let diagnosis = Diagnosis::of_a_reading(&health, &logs, &recent, self.condition);

        let skips = ["registry".parse().unwrap(), Skip::Check(CheckId::HostSpace)];
        let examined = input.examine(&CaPin::default(), &skips);
        let found = [examined, self.probes.clone(), diagnosis.into_checks()].concat();
        ranked(found.into_iter().map(|check| check.in_a_diagnosis().unless_skipped(&skips)))
    }
}

/// A line that starts with a klog severity and a space, or with `level=`, gets its usual time.
fn stamped(line: &str) -> String {
    match line.split_once(' ') {
        Some((severity @ ("I" | "W" | "E" | "F"), text)) => {
            format!("{severity}0101 00:00:00.000001 1 a.go:1] {text}\n")
        }
        _ if line.starts_with("level=") => format!("time=\"2026-01-01T00:00:00Z\" {line}\n"),
        _ => format!("{line}\n"),
    }
}

/// A name, the id and a part of the text of the finding that must come first, and the fault.
pub type Case = (&'static str, &'static str, &'static str, fn(&mut Scene) -> &mut Scene);

pub fn assert_all_are_named(cases: &[Case]) {
    let told =
        |check: &Check| format!("{} {}", check.message, check.fix.clone().unwrap_or_default());
    let mut missed = Vec::new();
    for (name, id, text, plant) in cases {
        let checks = plant(&mut Scene::new()).diagnosed();
        let is_named = checks.first().is_some_and(|first| {
            let has_the_id = id.is_empty() || first.id.to_string() == *id;
            first.verdict == Verdict::Fail && has_the_id && told(first).contains(text)
        });
        if !is_named {
            missed.push((name, Vec::from_iter(checks.iter().map(told))));
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}
