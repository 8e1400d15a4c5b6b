//! Cordons a Node and evicts its pods, and later takes back the cordon if it is ours.

use crate::console::Console;
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::host::files::{self, DirAccess, FileAccess};
use crate::host::{NodePath, Root, interrupt};
use crate::kube::labels::LabelSelector;
use crate::kube::nodes::{Node, path_of};
use crate::kube::pods::Pod;
use crate::kube::{ApiError, Client, Eviction};
use crate::node::layout;
use crate::plan::rke2::Drain;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::time::{Duration, Instant};

/// On a Node that we have cordoned. One that someone else has cordoned stays so.
pub const OURS: &str = "rke2-install/cordoned";
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// An API server that has just started may still refuse a request.
const PATCH_LIMIT: Duration = Duration::from_secs(30);
const MOST_LISTED: usize = 10;

/// While it exists, a run that sees the node healthy looks for our cordon.
pub fn note() -> NodePath {
    layout::state_dir().join(layout::CORDONED)
}

pub fn pods_to_evict(drain: &Drain) -> Result<Vec<Pod>, ApiError> {
    let mut pods: Vec<Pod> = drain.api.all_pods_on(&drain.node).collect::<Result<_, _>>()?;
    pods.retain(|pod| is_to_be_evicted(pod, drain.skip.as_ref()));
    Ok(pods)
}

/// The pods of DaemonSets and the kubelet's own belong on their Node.
pub fn is_to_be_evicted(pod: &Pod, skip: Option<&LabelSelector>) -> bool {
    let is_skipped = skip.is_some_and(|skip| skip.selects(&pod.metadata.labels));
    !is_skipped && !pod.is_static() && pod.controller() != Some("DaemonSet")
}

/// Whether an eviction would end a pod that nothing creates again.
pub fn is_unmanaged(pod: &Pod) -> bool {
    pod.controller().is_none() && !pod.has_finished() && !pod.is_ending()
}

pub fn cordon(root: &Root, drain: &Drain) -> Result<()> {
    let note = root.locate(&note())?;
    files::make_dirs(&root.locate(&layout::state_dir())?, DirAccess::Public)?;
    files::replace(&note, b"", FileAccess::Public)?;
    let change =
        json!({"metadata": {"annotations": {OURS: "true"}}, "spec": {"unschedulable": true}});
    patch_if(&drain.api, &drain.node, |node| !node.is_cordoned(), change, "cordon").map(drop)
}

/// False if the cordon was not ours.
pub fn uncordon(root: &Root, api: &Client, node: &str) -> Result<bool> {
    let change =
        json!({"metadata": {"annotations": {OURS: null}}, "spec": {"unschedulable": null}});
    let was_ours = patch_if(api, node, |node| node.annotation(OURS).is_some(), change, "uncordon")?;
    files::remove(&root.locate(&note())?)?;
    Ok(was_ours)
}

/// The patch names the Node's version, so it never overwrites what someone has just changed.
fn patch_if(
    api: &Client,
    name: &str,
    is_due: impl Fn(&Node) -> bool,
    mut change: Value,
    what: &str,
) -> Result<bool> {
    let mut attempt = || -> Result<bool, ApiError> {
        let Some(node) = api.node(name)?.filter(&is_due) else { return Ok(false) };
        if let Some(Value::Object(metadata)) = change.get_mut("metadata") {
            metadata.insert("resourceVersion".into(), node.resource_version().into());
        }
        api.patch(&path_of(name), &change).map(|()| true)
    };
    let began = Instant::now();
    loop {
        match attempt() {
            Ok(is_done) => return Ok(is_done),
            Err(cause) if cause.is_a_denial() || began.elapsed() >= PATCH_LIMIT => {
                return Err(cause.while_trying_to(&format!("{what} the Node {name}")));
            }
            Err(_) => pause(began)?,
        }
    }
}

/// Most pods end at once, so the first looks follow each other closely.
fn pause(began: Instant) -> Result<()> {
    interrupt::sleep((began.elapsed() / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE))
}

/// Asks again and again, since a budget allows more as the evicted pods come up elsewhere.
/// `vet` sees the pods before any is evicted, and may refuse.
pub fn evict(drain: &Drain, vet: impl Fn(&[Pod]) -> Result<()>, console: &Console) -> Result<()> {
    let began = Instant::now();
    let mut last_said = Vec::new();
    let mut said_at = began;
    let mut first_listing = None;
    loop {
        let is_the_first = first_listing.is_none();
        let pods = pods_left(drain, &mut first_listing);
        if is_the_first && let Ok(pods) = &pods {
            vet(pods)?;
        }
        let staying = match pods.and_then(|pods| evict_once(drain, &pods, began)) {
            Ok(staying) if staying.is_empty() => return Ok(()),
            Ok(staying) => staying,
            Err(cause) if cause.is_a_denial() => return Err(cause.while_trying_to("evict a pod")),
            Err(cause) => vec![cause.to_string()],
        };
        interrupt::check()?;
        if began.elapsed() >= drain.limit {
            return Err(out_of_time(drain, &staying));
        }
        if staying != last_said && said_at.elapsed() >= LONGEST_PAUSE {
            console.info(format!(
                "Waiting for pods to leave ({}):{}",
                staying.len(),
                listed(&staying)
            ));
            (last_said, said_at) = (staying, Instant::now());
        }
        pause(began)?;
    }
}

/// Only the pods of the first listing count, as in kubectl's `pkg/drain/drain.go`. One that tolerates
/// the cordon may be replaced on the same Node, and that would never end.
fn pods_left(
    drain: &Drain,
    first_listing: &mut Option<HashSet<String>>,
) -> Result<Vec<Pod>, ApiError> {
    let mut pods = pods_to_evict(drain)?;
    let uids = first_listing
        .get_or_insert_with(|| pods.iter().map(|pod| pod.metadata.uid.clone()).collect());
    pods.retain(|pod| uids.contains(&pod.metadata.uid));
    Ok(pods)
}

/// Each pod, with the reason why it is still there. Those that are blocked come first.
fn evict_once(drain: &Drain, pods: &[Pod], began: Instant) -> Result<Vec<String>, ApiError> {
    let mut blocked = Vec::new();
    let mut ending = Vec::new();
    for pod in pods {
        let name = pod.full_name();
        let answer = if pod.is_ending() { Ok(Eviction::Accepted) } else { drain.api.evict(pod) };
        match answer {
            Ok(Eviction::Accepted) => ending.push(format!("{name}: it has not ended yet")),
            Ok(Eviction::Blocked(reason)) => blocked.push(format!("{name}: {reason}")),
            Err(cause) if cause.is_a_denial() => return Err(cause),
            Err(cause) => {
                blocked.push(format!("{name}: {cause}"));
                // A silent API takes seconds for each pod, and after Ctrl-C no more may be evicted.
                if began.elapsed() >= drain.limit || interrupt::check().is_err() {
                    break;
                }
            }
        }
    }
    Ok([blocked, ending].concat())
}

fn listed(staying: &[String]) -> String {
    staying.iter().take(MOST_LISTED).map(|pod| format!("\n  {pod}")).collect()
}

fn out_of_time(drain: &Drain, staying: &[String]) -> Error {
    let limit = humantime::format_duration(drain.limit);
    Error::new(
        Code::DrainFailed,
        format!("the Node {} was not drained within {limit}:{}", drain.node, listed(staying)),
        Fix::from(
            "For a budget, give its workload more replicas and room on other nodes. For a pod \
             that is slow to end,",
        )
        .and(Remedy::DrainTimeout.worded("raise --drain-timeout.")),
    )
}
