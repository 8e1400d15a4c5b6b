//! The cluster's DNS: CoreDNS's Deployment, and the Service that leads to it.

use super::trouble::age_of;
use super::{Source, State, Subject, workloads};
use crate::checks::{Check, CheckId};
use crate::kube::apps::{App, Kind};
use crate::kube::pods::Pod;
use crate::kube::{items, text};
use crate::logs::line::Line;
use serde_json::Value;
use std::time::Duration;

pub(super) const CHART: &str = "rke2-coredns";
/// The name of both the Deployment and the Service.
const NAME: &str = "rke2-coredns-rke2-coredns";
const TIME_TO_INSTALL: Duration = Duration::from_secs(10 * 60);
/// The endpoints follow the pods within moments.
const TIME_TO_FOLLOW: Duration = Duration::from_secs(5);
const REINSTALL: &str = "Have Helm make it again: `kubectl -n kube-system delete job \
                         helm-install-rke2-coredns`. If you run a DNS of your own, add \
                         rke2-coredns to `disable`.";

/// A part of a line of CoreDNS's, with its meaning and its fix.
const IN_THE_LOG: [(&[&str], &str, &str); 4] = [
    (
        &["plugin/loop: Loop"],
        "CoreDNS forwards its queries to itself",
        "The node's resolv.conf leads back to it. Set resolv-conf to a file that names only real \
         name servers, and restart RKE2, or correct `forward` in the Corefile.",
    ),
    (
        &["no nameservers found"],
        "the node's resolv.conf names no name server",
        "Add one, or set resolv-conf to a file that has one, and restart RKE2.",
    ),
    (
        &["Corefile:", "Error during parsing", "not an IP address or file", "only be used once"],
        "CoreDNS refuses its Corefile",
        "Correct `servers` or `extraConfig` in the HelmChartConfig rke2-coredns, or undo the edit \
         of the ConfigMap rke2-coredns-rke2-coredns.",
    ),
    (
        &["Still waiting on: \"kubernetes\"", "Plugins not ready: \"kubernetes\""],
        "CoreDNS cannot reach the API at its Service address",
        "Check kube-proxy and the CNI's pod on its node, and that the firewall lets pods reach \
         TCP 6443 on the servers.",
    ),
];

pub fn read(source: &Source<'_>) -> Result<Vec<Subject>, String> {
    if source.node.config.split_list("disable").iter().any(|chart| chart == CHART) {
        return Ok(Vec::new());
    }
    let name = format!("Deployment kube-system/{NAME}");
    let Some(app) = source.api.app(Kind::Deployment, "kube-system", NAME)? else {
        return Ok(absence(source)?.map(|state| Subject::new(name, state)).into_iter().collect());
    };
    if app.desired() == 0 {
        let fix = format!("Run `kubectl -n kube-system scale deployment {NAME} --replicas 1`.");
        return Ok(vec![Subject::new(name, fault("CoreDNS is scaled to no pods", &fix))]);
    }
    let mut subjects = workloads::subjects_of(source, std::slice::from_ref(&app))?;
    for subject in &mut subjects {
        if let State::Unwell(finding) = &mut subject.state
            && finding.id == CheckId::WorkloadAvailable
        {
            finding.id = CheckId::DnsService;
        }
    }
    if app.available() > 0 {
        subjects.push(Subject::new(format!("Service kube-system/{NAME}"), service(source, &app)?));
    }
    Ok(subjects)
}

fn fault(message: &str, fix: &str) -> State {
    Check::fail(CheckId::DnsService, message, fix).into()
}

fn has_the_service(source: &Source<'_>) -> Result<bool, String> {
    Ok(source.api.find(&format!("/api/v1/namespaces/kube-system/services/{NAME}"))?.is_some())
}

/// `None` if the cluster does not have the chart, as when a `.skip` file keeps it out.
fn absence(source: &Source<'_>) -> Result<Option<State>, String> {
    let path = format!("/apis/helm.cattle.io/v1/namespaces/kube-system/helmcharts/{CHART}");
    let Some(chart) = source.api.find(&path)? else { return Ok(None) };
    let is_new = age_of(Some(text(&chart, "/metadata/creationTimestamp"))) < TIME_TO_INSTALL;
    if is_new && !has_the_service(source)? {
        return Ok(Some(State::Changing("CoreDNS is being installed".into())));
    }
    Ok(Some(fault("the cluster has no DNS, since CoreDNS's Deployment is missing", REINSTALL)))
}

fn service(source: &Source<'_>, app: &App) -> Result<State, String> {
    let path = "/apis/discovery.k8s.io/v1/namespaces/kube-system/endpointslices";
    for slice in source.api.list::<Value>(path, &format!("kubernetes.io/service-name={NAME}")) {
        let is_ready =
            |endpoint: &Value| endpoint.pointer("/conditions/ready") != Some(&false.into());
        if items(&slice?, "/endpoints").any(is_ready) {
            return Ok(State::Well);
        }
    }
    if !has_the_service(source)? {
        return Ok(fault("the cluster has no DNS, since CoreDNS's Service is missing", REINSTALL));
    }
    let since = app.condition("Available").and_then(|found| found.last_transition_time.as_deref());
    if since.is_some() && age_of(since) < TIME_TO_FOLLOW {
        return Ok(State::Changing("CoreDNS's Service does not lead to its pods yet".into()));
    }
    Ok(fault(
        &format!("CoreDNS runs, and its Service {NAME} leads to none of its pods"),
        "Make the Service's selector match the pods' labels. If it does, read the log of \
         kube-controller-manager on a server.",
    ))
}

/// The last line that tells why a pod of CoreDNS fails, with its meaning and its fix.
pub(super) fn fault_in_the_log<'a>(
    pod: &Pod,
    lines: &'a [Line],
) -> Option<(&'a Line, &'static str, &'static str)> {
    if !pod.metadata.name.contains("coredns") {
        return None;
    }
    IN_THE_LOG.iter().find_map(|(marks, cause, fix)| {
        let has_a_mark = |line: &&Line| marks.iter().any(|mark| line.text.contains(mark));
        Some((lines.iter().rfind(has_a_mark)?, *cause, *fix))
    })
}
