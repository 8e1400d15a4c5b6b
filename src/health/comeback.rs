//! Whether all that was Ready before a restart is Ready again.
//!
//! The API keeps the old kubelet's word on the Node and on its pods until the new one has another,
//! so a Ready counts only after a sign of the new kubelet. A kubelet writes its times by this
//! machine's clock, so they can be compared with the start of the service.

use super::was_ready::daemon_set_of;
use super::{Health, NodeObject, NotYet};
use crate::host::service::Process;
use crate::host::{NodePath, system};
use crate::kube::pods::{Container, Pod};
use crate::kube::text;
use crate::node::DEFAULT_KUBELET_DIR;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant, SystemTime};

const NODE_LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";
/// A kubelet compares its Node's status with the truth this often.
const STATUS_PERIOD: Duration = Duration::from_secs(10);
/// A kubelet that has taken up its pods gets this long to report on them.
const REPORTING: Duration = Duration::from_millis(500);
/// A DaemonSet that has had no pod here for this long was deleted, or no longer wants this Node.
const REPLACEMENT: Duration = Duration::from_secs(5);
/// The longest wait for something that need not come. It is below the grace for a settling node.
const LONGEST_DOUBT: Duration = Duration::from_secs(25);

/// What is missing.
pub enum Missing {
    Node(String),
    /// With a DaemonSet's pod that is not Ready.
    Daemon(String, Box<Pod>),
    /// Nothing is known to be wrong, and at the latest after this time the doubt ends.
    Certainty(String, Duration),
}

impl From<String> for Missing {
    fn from(reason: String) -> Self {
        Self::Node(reason)
    }
}

impl Missing {
    pub fn reason(&self) -> &str {
        let (Self::Node(reason) | Self::Daemon(reason, _) | Self::Certainty(reason, _)) = self;
        reason
    }

    pub fn not_yet(&self) -> NotYet {
        let settles_in = match self {
            Self::Certainty(_, left) => Some(*left),
            Self::Node(_) | Self::Daemon(..) => None,
        };
        NotYet { reason: self.reason().into(), settles_in }
    }
}

pub struct Comeback {
    daemon_sets: BTreeSet<String>,
    seen: Seen,
}

/// What the looks have shown since the last start of the service.
#[derive(Default)]
struct Seen {
    service: Option<Process>,
    /// The first renewal of the Node's Lease by the new kubelet, and when it was seen.
    first_renewal: Option<(SystemTime, Instant)>,
    /// Since when the Node's status is known to be the new kubelet's.
    node_reported: Option<Instant>,
    pods_taken_up: Option<Instant>,
    /// The DaemonSets that have no pod here, or only one that is ending.
    gaps: BTreeMap<String, Gap>,
}

struct Gap {
    began: Instant,
    last_pod_seen: Instant,
}

impl Comeback {
    pub fn of(daemon_sets: BTreeSet<String>) -> Self {
        Self { daemon_sets, seen: Seen::default() }
    }

    /// The DaemonSets that were given up as deleted or moved.
    pub fn absent(&self) -> impl Iterator<Item = &String> {
        self.seen.gaps.keys()
    }

    pub fn look(&mut self, health: &Health<'_>, service: Process) -> Result<(), Missing> {
        if self.seen.service != Some(service) {
            self.seen = Seen { service: Some(service), ..Seen::default() };
        }
        let start = SystemTime::now().checked_sub(system::age(service));
        let start = start.unwrap_or(SystemTime::UNIX_EPOCH);
        let node = NodeObject::read(health)?;
        let reported = self.require_a_new_status(&node, start);
        node.require_ready(health)?;
        let reported = reported?;
        if self.daemon_sets.is_empty() {
            return Ok(());
        }
        let mut pods: BTreeMap<String, Vec<Pod>> = BTreeMap::new();
        for pod in node.api.all_pods_on(&node.name) {
            let pod = pod.map_err(String::from)?;
            if let Some(set) = daemon_set_of(&pod).filter(|set| self.daemon_sets.contains(set)) {
                pods.entry(set).or_default().push(pod);
            }
        }
        let tokens = pods.values().flatten().filter_map(|pod| last_token(health, pod));
        let news_of_pods = self.await_news_of_the_pods(tokens.max(), start, reported);
        self.judge_the_daemons(pods)?;
        news_of_pods
    }

    /// Returns since when the status is known to be new.
    fn require_a_new_status(
        &mut self,
        node: &NodeObject,
        start: SystemTime,
    ) -> Result<Instant, Missing> {
        if let Some(since) = self.seen.node_reported {
            return Ok(since);
        }
        let heartbeat =
            node.condition("Ready").and_then(|ready| ready.last_heartbeat_time.as_ref());
        if heartbeat.and_then(|time| time_since(time, start)).is_none() {
            self.await_a_round_without_news(node, start)?;
        }
        Ok(*self.seen.node_reported.insert(Instant::now()))
    }

    /// After a start, the kubelets of v1.32 and v1.33 write no status that has not changed
    /// (`isUpdateStatusPeriodExperid` in Kubernetes' pkg/kubelet/kubelet_node_status.go). One that
    /// has reached the API for a whole period has compared the old status, and agrees with it.
    fn await_a_round_without_news(
        &mut self,
        node: &NodeObject,
        start: SystemTime,
    ) -> Result<(), Missing> {
        let name = &node.name;
        let lease = node.api.find(&format!("{NODE_LEASES}/{name}")).map_err(String::from)?;
        let renewal = lease.and_then(|lease| time_since(text(&lease, "/spec/renewTime"), start));
        let reason = format!("the new kubelet has not reported on the Node {name}");
        let Some(renewal) = renewal else { return Err(Missing::Node(reason)) };
        let (first, seen) = *self.seen.first_renewal.get_or_insert((renewal, Instant::now()));
        if renewal == first { doubt(reason, seen, STATUS_PERIOD) } else { Ok(()) }
    }

    /// A kubelet reads its pods later than it reports on its Node (pkg/kubelet/config/apiserver.go),
    /// and writes no status of a pod that has not changed. But it gives each a new token then.
    fn await_news_of_the_pods(
        &mut self,
        last_token: Option<SystemTime>,
        start: SystemTime,
        node_reported: Instant,
    ) -> Result<(), Missing> {
        let reason = || "the new kubelet has not reported on its pods".to_owned();
        if last_token.is_some_and(|written| written < start) {
            return doubt(reason(), node_reported, LONGEST_DOUBT);
        }
        doubt(reason(), *self.seen.pods_taken_up.get_or_insert_with(Instant::now), REPORTING)
    }

    /// A kubelet may not read DaemonSets, so only their pods tell what has become of them.
    fn judge_the_daemons(&mut self, mut pods: BTreeMap<String, Vec<Pod>>) -> Result<(), Missing> {
        let now = Instant::now();
        let mut failure = Ok(());
        let mut doubts = Ok(());
        for set in &self.daemon_sets {
            let own = pods.remove(set).unwrap_or_default();
            let has_a_pod = !own.is_empty();
            let staying = own.into_iter().filter(|pod| !pod.is_ending());
            if let Some(best) = staying.max_by_key(Pod::is_ready) {
                self.seen.gaps.remove(set);
                if !best.is_ready() && failure.is_ok() {
                    failure = Err(not_ready(set, best));
                }
                continue;
            }
            let gap =
                self.seen.gaps.entry(set.clone()).or_insert(Gap { began: now, last_pod_seen: now });
            if has_a_pod {
                gap.last_pod_seen = now;
            }
            let limit = (gap.last_pod_seen - gap.began + REPLACEMENT).min(LONGEST_DOUBT);
            doubts = doubts.and(doubt(format!("the {set} has no new pod here"), gap.began, limit));
        }
        failure.and(doubts)
    }
}

fn doubt(reason: String, since: Instant, limit: Duration) -> Result<(), Missing> {
    let left = limit.saturating_sub(since.elapsed());
    if left.is_zero() { Ok(()) } else { Err(Missing::Certainty(reason, left)) }
}

/// `None` if the time is before `start`.
fn time_since(time: &str, start: SystemTime) -> Option<SystemTime> {
    humantime::parse_rfc3339(time).ok().filter(|time| *time >= start)
}

/// When the kubelet last wrote the token of the pod's service account, if the pod has one.
fn last_token(health: &Health<'_>, pod: &Pod) -> Option<SystemTime> {
    let Health { root, config, .. } = health;
    let moved = config.argument("kubelet-arg", "root-dir").and_then(|dir| dir.parse().ok());
    let kubelet_dir = moved.unwrap_or_else(|| NodePath::fixed(DEFAULT_KUBELET_DIR));
    let own = kubelet_dir.join("pods").join(&pod.metadata.uid);
    let volumes = own.join("volumes/kubernetes.io~projected");
    let name = root.list(&volumes).ok()?.into_iter().find(|name| name.starts_with("kube-api-"))?;
    root.locate(&volumes.join(&name)).ok()?.metadata().ok()?.modified().ok()
}

fn not_ready(set: &str, pod: Pod) -> Missing {
    let status = &pod.status;
    let mut containers = status.init_container_statuses.iter().chain(&status.container_statuses);
    let why = containers.find_map(trouble_of).map(|why| format!(": {why}")).unwrap_or_default();
    let reason = format!("the pod {} of the {set} is not Ready{why}", pod.metadata.name);
    Missing::Daemon(reason, Box::new(pod))
}

fn trouble_of(container: &Container) -> Option<String> {
    let Container { name, state, .. } = container;
    if container.ready == Some(true) {
        return None;
    }
    Some(match (&state.waiting, &state.terminated) {
        (Some(waiting), _) => format!("its container {name} waits ({})", waiting.reason),
        (None, Some(end)) => format!("its container {name} has exited with {}", end.exit_code),
        (None, None) => format!("its container {name} runs, and has not passed its probe"),
    })
}
