//! The logs of the jobs that install and delete RKE2's charts.

use super::{CHARTS, LOG_LINES, Member, masked_log};
use crate::config::charts::CLUSTER_VALUES;
use crate::config::{MASK, Mask, redaction};
use crate::host::threads::side_by_side;
use crate::host::{Root, files};
use crate::kube::Client;
use crate::kube::pods::{Pod, Start};
use crate::logs::{line, pods};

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
            let lines = line::as_written(&lines);
            let name = path.with_slashes();
            let (_, name) = name.split_once("/var/log/").unwrap_or_default();
            members.push((format!("logs/{name}"), shown(lines.iter().map(String::as_str), mask)));
        }
    }
    members
}

/// A job's script prints its commands, and those have a HelmChart's `set`, where any key may hold a
/// secret of several lines.
fn shown<'a>(lines: impl Iterator<Item = &'a str>, mask: &Mask) -> String {
    let lines: Vec<&str> = lines.collect();
    // The end of a log may begin in the middle of a value.
    let first_command = lines.iter().position(|line| is_a_command(line)).unwrap_or(0);
    let mut kept = Vec::new();
    let mut is_in_quotes = false;
    for line in lines.into_iter().skip(first_command) {
        if !is_in_quotes {
            kept.push(redaction::without_dumps(&without_values(line)));
        }
        if is_in_quotes || is_a_command(line) {
            // Bash writes a quote within quotes as '\''.
            is_in_quotes ^= line.replace(r"'\''", "").matches('\'').count() % 2 == 1;
        }
    }
    masked_log(kept.get(kept.len().saturating_sub(LOG_LINES)..).unwrap_or_default(), mask)
}

fn is_a_command(line: &str) -> bool {
    line.starts_with('+') && line.trim_start_matches('+').starts_with(' ')
}

/// RKE2's own values hold no secret. Nothing tells where another value ends.
fn without_values(line: &str) -> String {
    for (start, _) in line.match_indices("--set") {
        let rest = line.get(start..).unwrap_or_default();
        let Some((flag_and_key, _)) = rest.split_once('=') else { break };
        let key = flag_and_key.rsplit([' ', '\'', '"']).next().unwrap_or_default();
        if !CLUSTER_VALUES.contains(&key) {
            return format!("{}{flag_and_key}={MASK}", line.get(..start).unwrap_or_default());
        }
    }
    line.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_value_of_a_chart_is_shown_and_its_error_is() {
        let records = [
            "F end of a SECRET'",
            "F + helm install --set-string global.clusterDNS=10.43.0.10 --set global.licence=SECRET",
            r"F ++ helm upgrade --set-string 'config=it'\''s",
            "F + a SECRET",
            "F SECRET' shop",
            "P + helm upgrade --set long=a",
            "F SECRET",
            r#"F Error: patch: Invalid value: "{\"env\":[{\"value\":\"SECRET\"}]}": it's immutable"#,
            "F + exit",
        ];
        let lines =
            line::as_written(&records.map(|own| format!("2026-01-02T03:04:05Z stderr {own}")));
        let text = shown(lines.iter().map(String::as_str), &Mask::of(&[]));
        assert!(!text.contains("SECRET"), "{text}");
        for part in ["global.clusterDNS=10.43.0.10", "it's immutable", "+ exit"] {
            assert!(text.contains(part), "{text}");
        }
    }
}
