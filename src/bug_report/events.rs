//! The cluster's newest events: all warnings, and what else concerns the Nodes and kube-system.

use crate::config::redaction;
use crate::kube::{ApiError, Client};
use serde::Deserialize;
use std::collections::BTreeSet;

const MOST_EVENTS: usize = 2000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    metadata: Metadata,
    involved_object: Object,
    r#type: String,
    reason: String,
    message: String,
    count: Option<u64>,
    last_timestamp: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    creation_timestamp: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    kind: String,
    namespace: String,
    name: String,
}

/// The lines of the events, with the oldest first.
pub fn newest(api: &Client) -> Result<Vec<String>, ApiError> {
    let mut newest = BTreeSet::new();
    for event in api.list::<Event>("/api/v1/events", "") {
        let event = event?;
        let object = &event.involved_object;
        if event.r#type == "Warning" || object.kind == "Node" || object.namespace == "kube-system" {
            // Each text begins with its time, and so they sort by age.
            newest.insert(event.text());
        }
        if newest.len() > MOST_EVENTS {
            newest.pop_first();
        }
    }
    Ok(newest.iter().flat_map(|text| text.lines()).map(str::to_owned).collect())
}

impl Event {
    fn text(&self) -> String {
        let Self { metadata, involved_object, r#type, reason, message, count, last_timestamp } =
            self;
        let Object { kind, namespace, name } = involved_object;
        let time = last_timestamp.as_deref().or(metadata.creation_timestamp.as_deref());
        let message = redaction::without_dumps(message);
        let slash = if namespace.is_empty() { "" } else { "/" };
        // A colon after a name such as token-cleaner would have the message masked as its value.
        format!(
            "{} {type} {reason} {kind} {namespace}{slash}{name} (x{}): {message}",
            time.unwrap_or_default(),
            count.unwrap_or(1),
        )
    }
}
