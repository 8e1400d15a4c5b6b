//! The logs of the jobs that install and delete RKE2's charts.

use super::{CHARTS, LOG_LINES, Member, masked_log};
use crate::config::{MASK, Mask};
use crate::host::threads::side_by_side;
use crate::host::{Root, files};
use crate::kube::Client;
use crate::kube::pods::{Pod, Start};
use crate::logs::pods;

const PODS: &str = "/api/v1/namespaces/kube-system/pods";
/// The Helm controller gives it to the pod of each job.
const CHART_LABEL: &str = "helmcharts.helm.cattle.io/chart";
const CONTAINER: &str = "helm";
const SEARCHED_BYTES: u64 = 256 << 10;

/// `missing` gets a line for each log that the API does not give.
pub fn logs_from_the_api(api: &Client, mask: &Mask, missing: &mut Vec<String>) -> Vec<Member> {
    let mut pods: Vec<Pod> = match api.list(PODS, CHART_LABEL).collect() {
        Ok(pods) => pods,
        Err(cause) => {
            missing.push(format!("the charts' logs from the API: {cause}"));
            return Vec::new();
        }
    };
    pods.retain(|pod| !pod.is_pending());
    let logs = side_by_side(&pods, |pod| api.log_of(pod, CONTAINER, Start::Latest));
    let mut members = Vec::new();
    for (pod, log) in pods.iter().zip(logs) {
        let name = &pod.metadata.name;
        match log {
            Ok(log) => members.push((format!("{CHARTS}{name}.log"), shown(log.lines(), mask))),
            Err(cause) => missing.push(format!("the log of {name} from the API: {cause}")),
        }
    }
    members
}

/// These need no API, but a node has only those of the jobs that have run on it.
pub fn logs_on_the_node(root: &Root, mask: &Mask) -> Vec<Member> {
    let mut members = Vec::new();
    for folder in pods::folders(root, |name| name.starts_with("kube-system_helm-")) {
        for (_, path) in pods::starts(root, &folder.join(CONTAINER)) {
            // Opening a pipe would block.
            let file = root.locate(&path).ok().filter(|file| file.is_file());
            let Some(Ok(lines)) = file.map(|file| files::tail(&file, SEARCHED_BYTES)) else {
                continue;
            };
            let last = lines.iter().skip(lines.len().saturating_sub(LOG_LINES));
            let name = path.with_slashes();
            let (_, name) = name.split_once("/var/log/").unwrap_or_default();
            members.push((format!("logs/{name}"), shown(last.map(String::as_str), mask)));
        }
    }
    members
}

fn shown<'a>(lines: impl Iterator<Item = &'a str>, mask: &Mask) -> String {
    masked_log(&lines.map(without_values).collect::<Vec<_>>(), mask)
}

/// A job's script prints its commands, and those have a HelmChart's `set`, where any key may hold a
/// secret. RKE2's own values begin with `global.` and hold none. Nothing tells where another ends.
fn without_values(line: &str) -> String {
    for (start, _) in line.match_indices("--set") {
        let rest = line.get(start..).unwrap_or_default();
        let Some((flag_and_key, _)) = rest.split_once('=') else { break };
        let key = flag_and_key.rsplit([' ', '\'', '"']).next().unwrap_or_default();
        if !key.starts_with("global.") {
            return format!("{}{flag_and_key}={MASK}", line.get(..start).unwrap_or_default());
        }
    }
    line.into()
}
