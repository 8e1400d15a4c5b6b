//! What a pod's own status shows to be wrong with it. Nothing here does I/O.

use crate::kube::pods::{Container, Pod};
use std::time::Duration;

/// A drain, or a Node that is joining, leaves a pod without a place for a moment.
pub const TIME_TO_SCHEDULE: Duration = Duration::from_secs(30);
const TIME_TO_START: Duration = Duration::from_secs(60);
const TIME_TO_BE_READY: Duration = Duration::from_secs(5 * 60);
/// A container that has ended this often is in a loop, also in the moments in which it runs.
const ENDS_OF_A_LOOP: u32 = 2;

/// The reasons in Kubernetes' pkg/kubelet/images/types.go.
const PULL_ERRORS: [&str; 7] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "ErrImageNeverPull",
    "InvalidImageName",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
];

pub enum Trouble<'a> {
    /// With the scheduler's words. There are none if it has not looked at the pod.
    Unscheduled(Option<&'a str>),
    CannotPull(&'a Container),
    /// The kubelet or the runtime refuses to make the container.
    Refused(&'a Container),
    Crashes(&'a Container),
    NotStarted,
    NotReady(&'a Container),
}

/// The time since one of the API's timestamps. It is zero if there is none.
pub fn age_of(timestamp: Option<&str>) -> Duration {
    let time = timestamp.and_then(|text| humantime::parse_rfc3339(text).ok());
    time.and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

pub fn age_of_the_pod(pod: &Pod) -> Duration {
    age_of(pod.metadata.creation_timestamp.as_deref())
}

impl<'a> Trouble<'a> {
    /// `None` if the pod works, has finished, or is held back on purpose.
    pub fn of(pod: &'a Pod) -> Option<Self> {
        if pod.has_finished() || pod.is_ending() || pod.is_ready() {
            return None;
        }
        let status = &pod.status;
        let containers = || status.init_container_statuses.iter().chain(&status.container_statuses);
        if pod.spec.node_name.is_empty() && containers().next().is_none() {
            return match pod.condition("PodScheduled") {
                Some(condition) if condition.reason == "SchedulingGated" => None,
                condition => Some(Self::Unscheduled(condition.map(|found| &*found.message))),
            };
        }
        if let Some(failure) = containers().find_map(Self::failure_of) {
            return Some(failure);
        }
        let runs_unready =
            |each: &&Container| each.state.running.is_some() && each.ready == Some(false);
        match containers().find(runs_unready) {
            Some(container) => Some(Self::NotReady(container)),
            None if containers().any(|each| each.state.running.is_some()) => None,
            None => Some(Self::NotStarted),
        }
    }

    fn failure_of(container: &'a Container) -> Option<Self> {
        let state = &container.state;
        if let Some(waiting) = &state.waiting {
            return match waiting.reason.as_str() {
                "" | "PodInitializing" | "ContainerCreating" => None,
                "CrashLoopBackOff" => Some(Self::Crashes(container)),
                reason if PULL_ERRORS.contains(&reason) => Some(Self::CannotPull(container)),
                _ => Some(Self::Refused(container)),
            };
        }
        // Each reboot of the Node counts as a restart too, and ends a container as `Unknown`.
        let end = state.terminated.as_ref().or(container.last_state.terminated.as_ref())?;
        let has_just_failed = end.exit_code != 0
            && end.reason != "Unknown"
            && age_of(end.finished_at.as_deref()) < TIME_TO_BE_READY;
        let is_done = state.terminated.as_ref().is_some_and(|end| end.exit_code == 0);
        let is_looping = has_just_failed && container.restart_count >= ENDS_OF_A_LOOP;
        (is_looping && !is_done && container.ready != Some(true))
            .then_some(Self::Crashes(container))
    }

    /// Whether a sound pod may be like this, at its age.
    pub fn is_usual(&self, pod: &Pod) -> bool {
        match self {
            Self::Unscheduled(_) => age_of_the_pod(pod) < TIME_TO_SCHEDULE,
            Self::NotStarted => age_of_the_pod(pod) < TIME_TO_START,
            Self::NotReady(container) => {
                let running = container.state.running.as_ref();
                age_of(running.and_then(|run| run.started_at.as_deref())) < TIME_TO_BE_READY
            }
            Self::CannotPull(_) | Self::Refused(_) | Self::Crashes(_) => false,
        }
    }

    /// The words that go after the pod's name.
    pub fn in_short(&self) -> String {
        match self {
            Self::Unscheduled(None) => "waits for the scheduler".into(),
            Self::Unscheduled(Some(words)) => format!("waits for a Node ({words})"),
            Self::CannotPull(container) => format!("cannot pull {}", container.image),
            Self::Refused(_) | Self::NotStarted => "has not started".into(),
            Self::Crashes(_) => "crashes".into(),
            Self::NotReady(_) => "runs, and is not ready".into(),
        }
    }
}
