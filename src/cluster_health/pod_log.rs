//! What a pod has said, and what has been said of it.

use super::{Access, Source};
use crate::kube::pods::{Container, Pod, Start};
use crate::logs::line::{self, Line};
use crate::logs::{self, pods};
use serde::Deserialize;
use std::time::Duration;

/// The kubelet gets to these only once a pod has its volumes and its network.
const PROGRESS: [&str; 3] = ["Pulling", "Pulled", "Started"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    r#type: String,
    reason: String,
    message: String,
    last_timestamp: Option<String>,
}

impl Source<'_> {
    /// The end of the log of a container's start that has failed, or else of the one that runs. It
    /// comes from this node's files, or else through the API. Its lines still need `quote`.
    pub fn log_of(&self, pod: &Pod, container: &Container) -> Result<Vec<Line>, String> {
        let has_failed_before =
            container.last_state.terminated.as_ref().is_some_and(|end| end.exit_code != 0);
        let start = if container.state.running.is_some() && has_failed_before {
            Start::Previous
        } else {
            Start::Latest
        };
        if let Some(lines) = self.local_log(pod, container, start) {
            return Ok(lines);
        }
        if self.access != Access::Cluster {
            return Err("this node has no log of it".into());
        }
        let text = self.api.log_of(pod, &container.name, start)?;
        Ok(line::parse(&text.lines().map(|line| (Duration::ZERO, line)).collect::<Vec<_>>()))
    }

    fn local_log(&self, pod: &Pod, container: &Container, start: Start) -> Option<Vec<Line>> {
        let uid = Some(&pod.metadata.uid).filter(|uid| !uid.is_empty())?;
        let starts =
            pods::starts(self.root, &pods::folder_of(self.root, uid)?.join(&container.name));
        // A newer start may have begun its log before the pod's status tells of it.
        let mut told_of = starts.iter().filter(|(number, _)| *number <= container.restart_count);
        let (_, path) = told_of.nth(usize::from(start == Start::Previous))?;
        Some(self.logs.read(logs::Source::AddOn, path, Duration::MAX).lines)
    }

    /// The newest warning about an object that `is_meant` takes, by its reason and its message.
    /// Events only add detail to a finding, so a failure to read them is none.
    pub fn last_warning(
        &self,
        namespace: &str,
        uid: &str,
        is_meant: impl Fn(&str, &str) -> bool,
    ) -> Option<String> {
        newest_warning(&self.events_of(namespace, uid), is_meant).map(|event| event.message.clone())
    }

    /// The newest warning with one of these reasons, unless the pod has got further since.
    pub fn last_obstacle(&self, pod: &Pod, reasons: &[&str]) -> Option<String> {
        let events = self.events_of(&pod.metadata.namespace, &pod.metadata.uid);
        let warning = newest_warning(&events, |reason, _| reasons.contains(&reason))?;
        let is_later_progress = |event: &Event| {
            PROGRESS.contains(&event.reason.as_str())
                && event.last_timestamp >= warning.last_timestamp
        };
        (!events.iter().any(is_later_progress)).then(|| warning.message.clone())
    }

    fn events_of(&self, namespace: &str, uid: &str) -> Vec<Event> {
        if self.access != Access::Cluster {
            return Vec::new();
        }
        let path = format!("/api/v1/namespaces/{namespace}/events");
        let selector = format!("involvedObject.uid={uid}");
        self.api.select(&path, "fieldSelector", &selector).map_while(Result::ok).collect()
    }
}

fn newest_warning(events: &[Event], is_meant: impl Fn(&str, &str) -> bool) -> Option<&Event> {
    let warnings = events.iter().filter(|event| event.r#type == "Warning");
    let meant = warnings.filter(|event| is_meant(&event.reason, &event.message));
    meant.max_by_key(|event| &event.last_timestamp)
}
