//! The wait for RKE2: whether it stays up, keeps crashing, or is getting on.

use super::{READING, Watch};
use crate::config::masked_line;
use crate::diagnosis::{Condition, Diagnosis};
use crate::health::{Comeback, Health, Manifest, Missing, NotYet, Part, Steadiness};
use crate::host::service::{Process, State};
use crate::host::{NodePath, Os, Root, system};
use crate::logs::{Logs, Recent};
use crate::node::StaticPod;
use std::collections::BTreeMap;
use std::time::{Duration, Instant, SystemTime};

/// A server may restart once or twice while etcd is being replaced beneath it.
const SERVICE_CRASHES: u32 = 5;
const COMPONENT_CRASHES: u32 = 3;
/// Each look at the Node lists its pods, which costs the API more than a probe does.
const BETWEEN_LOOKS_AT_THE_NODE: Duration = Duration::from_millis(250);

/// When containerd or RKE2 last wrote a part of an image. A long import logs nothing.
pub fn last_image_write(root: &Root, data_dir: &NodePath) -> Option<SystemTime> {
    let content = data_dir.join("agent/containerd/io.containerd.content.v1.content");
    let snapshots = "agent/containerd/io.containerd.snapshotter.v1.overlayfs/snapshots";
    let mut places = vec![content.join("blobs/sha256"), data_dir.join(snapshots)];
    for (dir, inner) in [(content.join("ingest"), "data"), (data_dir.join("data"), "")] {
        let names = root.list(&dir).unwrap_or_default();
        places.extend(names.iter().map(|name| dir.join(name).join(inner)));
    }
    places.iter().filter_map(|path| root.locate(path).ok()?.metadata().ok()?.modified().ok()).max()
}

/// The wait after a start or a restart of RKE2.
pub struct NodeWatch<'a> {
    health: &'a Health<'a>,
    logs: &'a Logs<'a>,
    steadiness: Steadiness,
    comeback: Option<Comeback>,
    /// The last look at the Node and its pods, and when it was.
    of_the_comeback: Option<(Result<(), Missing>, Instant)>,
    late_daemon: Option<LateDaemon<'a>>,
    /// Only where there is something to go back to is a crashing service not worth the whole wait.
    service_crashes: Option<ServiceCrashes>,
    /// The first part that failed the last look.
    failing: Option<Part>,
    /// The last part in the order of a start that has been waited for, and since when.
    furthest: Option<(Part, SystemTime)>,
    /// Each pod's uid, and the number of its start when it was first waited for.
    first_starts: BTreeMap<StaticPod, (Option<String>, u32)>,
    next_reading: Instant,
    /// The logs as they were last read while the kubelet was down.
    reading: Option<Recent>,
    earlier_kubelet_exits: usize,
}

/// What to do, once, when the Node is Ready and a DaemonSet's pod stays away.
struct LateDaemon<'a> {
    patience: Duration,
    missed_since: Option<Instant>,
    help: &'a dyn Fn(),
}

impl<'a> NodeWatch<'a> {
    pub fn new(health: &'a Health<'a>, logs: &'a Logs<'a>, steadiness: Steadiness) -> Self {
        Self {
            health,
            logs,
            steadiness,
            comeback: None,
            of_the_comeback: None,
            late_daemon: None,
            service_crashes: None,
            failing: None,
            furthest: None,
            first_starts: BTreeMap::new(),
            next_reading: Instant::now(),
            reading: None,
            earlier_kubelet_exits: usize::MAX,
        }
    }

    pub fn give_up_on_a_crashing_service(&mut self) {
        self.service_crashes = Some(ServiceCrashes::default());
    }

    pub fn also_await(&mut self, comeback: Comeback) {
        self.comeback = Some(comeback);
    }

    pub fn if_a_daemon_is_late(&mut self, patience: Duration, help: &'a dyn Fn()) {
        self.late_daemon = Some(LateDaemon { patience, missed_since: None, help });
    }

    fn help_a_late_daemon(&mut self) {
        let is_missed = matches!(self.missing(), Some(Missing::Daemon(..)));
        let Some(late) = self.late_daemon.as_mut().filter(|_| is_missed) else { return };
        if late.missed_since.get_or_insert_with(Instant::now).elapsed() >= late.patience {
            (late.help)();
            self.late_daemon = None;
        }
    }

    pub fn comeback(&self) -> Option<&Comeback> {
        self.comeback.as_ref()
    }

    /// What the last look missed in the API, if the node itself passed that look.
    pub fn missing(&self) -> Option<&Missing> {
        self.of_the_comeback.as_ref()?.0.as_ref().err()
    }

    /// It runs during the steady time. What has come back early is looked at again at its end.
    fn look_at_the_comeback(&mut self, service: Process, is_steady: bool) {
        let Some(comeback) = &mut self.comeback else { return };
        let is_due = match &self.of_the_comeback {
            None => true,
            Some((Ok(()), _)) => is_steady,
            Some((Err(Missing::Certainty(_, left)), time)) => {
                time.elapsed() >= BETWEEN_LOOKS_AT_THE_NODE.min(*left)
            }
            Some((Err(_), time)) => time.elapsed() >= BETWEEN_LOOKS_AT_THE_NODE,
        };
        if is_due {
            let mut look = comeback.look(self.health, service);
            if let Err(Missing::Node(reason) | Missing::Daemon(reason, _)) = &mut look {
                *reason = masked_line(&reason.replace(char::is_control, " "), &self.logs.secrets);
            }
            self.of_the_comeback = Some((look, Instant::now()));
        }
    }

    /// RKE2 starts the kubelet again for ever, and stays up itself.
    fn kubelet_crashes(&mut self) -> Option<String> {
        if Instant::now() < self.next_reading {
            return None;
        }
        self.next_reading = Instant::now() + READING;
        let exits =
            self.reading.insert(self.logs.recent()).count_since_last_start("Kubelet exited");
        // Until a new start has written to the log, it shows the exits of the one before.
        self.earlier_kubelet_exits = self.earlier_kubelet_exits.min(exits);
        if exits - self.earlier_kubelet_exits < COMPONENT_CRASHES as usize {
            return None;
        }
        Some(has_crashed("the kubelet"))
    }

    fn pod_crashes(&mut self, pod: StaticPod) -> Option<String> {
        let Health { root, layout, .. } = self.health;
        let manifest = Manifest::read(root, layout, pod).ok()??;
        let latest = manifest.latest_start(root);
        let now = (manifest.uid, latest.as_ref().map_or(0, |start| start.number));
        let first = self.first_starts.entry(pod).or_insert(now.clone());
        if first.0 != now.0 {
            *first = now;
        }
        let latest = latest?;
        let crashes = latest.number.saturating_sub(first.1) + u32::from(latest.has_ended);
        (crashes >= COMPONENT_CRASHES).then(|| has_crashed(pod.name()))
    }
}

fn has_crashed(who: &str) -> String {
    format!("{who} has crashed {COMPONENT_CRASHES} times")
}

impl Watch for NodeWatch<'_> {
    fn look(&mut self) -> Result<(), NotYet> {
        let look = self.health.look();
        self.failing = look.as_ref().err().map(|fault| fault.part);
        let service = look.as_ref().ok().and_then(|processes| processes.first().copied());
        let steady = self.steadiness.judge(look);
        match service {
            Some(service) => self.look_at_the_comeback(service, steady.is_ok()),
            None => self.of_the_comeback = None,
        }
        self.help_a_late_daemon();
        if matches!(self.missing(), Some(Missing::Node(_) | Missing::Daemon(..))) {
            self.failing = Some(Part::NodeObject);
        }
        if self.failing != Some(Part::Kubelet) {
            self.reading = None;
        }
        if let Some(failing) = self.failing {
            // A pod is not to blame for crashing while something that it needs is down.
            self.first_starts.retain(|&pod, _| Part::of(pod) <= failing);
            if self.furthest.is_none_or(|(furthest, _)| failing > furthest) {
                self.furthest = Some((failing, SystemTime::now()));
            }
        }
        match self.missing() {
            Some(missing) => Err(missing.not_yet()),
            None => steady,
        }
    }

    fn crash_loop(&mut self, reason: &str) -> Option<String> {
        let service = self.health.role.service();
        if self.service_crashes.as_mut().is_some_and(|crashes| crashes.is_a_loop(service)) {
            return Some(reason.into());
        }
        match self.failing? {
            Part::Kubelet => self.kubelet_crashes(),
            Part::ControlPlanePod(pod) | Part::LaterPod(pod) => self.pod_crashes(pod),
            Part::Process | Part::Readiness | Part::WindowsNetwork | Part::NodeObject => None,
        }
    }

    fn diagnose(&self) -> Diagnosis {
        let condition = self.failing.map_or(Condition::Unknown, Condition::Failing);
        let diagnosis = match &self.reading {
            Some(recent) => Diagnosis::of_a_reading(self.health, self.logs, recent, condition),
            None => Diagnosis::of_a_node(self.health, self.logs, condition),
        };
        // With a Node that is Ready, the start has got past every stage.
        match self.missing() {
            Some(Missing::Daemon(..)) => Diagnosis { stage: None, ..diagnosis },
            _ => diagnosis,
        }
    }

    fn last_progress(&self) -> Option<SystemTime> {
        let written = last_image_write(self.health.root, &self.health.layout.data_dir);
        written.max(self.furthest.map(|(_, since)| since))
    }
}

#[derive(Default)]
struct ServiceCrashes {
    /// systemd counts by itself, from zero again after each restart that is asked for.
    lowest: Option<u32>,
    /// On Windows a crash shows as a failed service, until its recovery action restarts it.
    failures: u32,
    was_failed: bool,
}

impl ServiceCrashes {
    fn is_a_loop(&mut self, service: &str) -> bool {
        let Ok(status) = system::service_status(service) else { return false };
        let lowest = *self.lowest.insert(self.lowest.unwrap_or(u32::MAX).min(status.restarts));
        let is_failed = status.state == State::Failed;
        self.failures += u32::from(is_failed && !self.was_failed);
        self.was_failed = is_failed;
        let systemd_gave_up = is_failed && Os::HOST == Os::Linux;
        systemd_gave_up || (status.restarts - lowest).max(self.failures) >= SERVICE_CRASHES
    }
}
