//! The forecast of blocked drains, `cluster logs` and `cluster doctor --report`, on one cluster.

use crate::container::Container;
use crate::machines::{OLD, kubectl};
use crate::site::*;
use crate::support::run::{Finish, eventually};
use crate::workloads::{Workload, apply, await_output, await_ready, start_the_controllers};
use serde_json::json;
use std::collections::BTreeMap;
use std::fs::{self, File};

const HOSTS: &str = "servers: {hosts: [s1]}\nagents: {general: {hosts: [w1]}}";
const KUBELET_LOG: &str = "/var/lib/rancher/rke2/agent/logs/kubelet.log";
const APPS: [&str; 6] = ["alone", "roomy", "twice", "sick", "freed", "lone"];

#[test]
fn blocked_drains_are_forecast_and_logs_and_reports_come_to_the_operator() {
    let site = Site::boot(&["s1", "w1"]);
    site.describe(OLD, HOSTS);
    site.run("apply --new").ok();
    let server = site.host("s1");
    start_the_controllers(server);
    let token = server.sh("sed 's/.*://' /var/lib/rancher/rke2/server/token");
    deploy(server, &token);

    the_plan_names_what_the_api_would_not_evict(&site);
    a_drain_leaves_the_skipped_pods(&site);
    a_log_is_shown_and_followed(&site, &token);
    a_report_holds_all_that_can_be_had(&site, &token);
}

/// The apps are on w1, and the pod of a chart's job is on s1.
fn deploy(server: &Container, token: &str) {
    let app = |name: &str, replicas| Workload::deployment(name, replicas).on("w1");
    let log = format!("+ helm install --set-string db.key=hunter2\nit said {token}\nError: no CRD");
    let of_a_chart = Workload::deployment("helm-install-shop", 1)
        .in_namespace("kube-system")
        .on("s1")
        .logging(&log)
        .with("/spec/template/spec/containers/0/name", "helm");
    let workloads = [
        app("alone", 1),
        Workload::budget("alone", 1),
        app("roomy", 2),
        Workload::budget("roomy", 1),
        app("twice", 1),
        Workload::budget("twice", 0),
        Workload::budget("twice", 0).with("/metadata/name", "second"),
        app("sick", 1).image("never-ready"),
        Workload::budget("sick", 1),
        app("freed", 1).image("never-ready"),
        Workload::budget("freed", 1).with("/spec/unhealthyPodEvictionPolicy", "AlwaysAllow"),
        of_a_chart,
    ];
    apply(server, &workloads);
    kubectl(
        server,
        "run lone -l app=lone --image a --overrides '{\"spec\": {\"nodeName\": \"w1\"}}'",
    );
    await_output(server, "get pods -o jsonpath='{..phase}'", &["Running"; 7].join(" "));
    let healthy = "get pdb alone-budget roomy-budget sick-budget -o jsonpath='{..currentHealthy}'";
    await_output(server, healthy, "1 2 0");
    await_ready(server, "helm-install-shop", 1);
    // The played kubelet would not have started a pod that has this label.
    let label = "helmcharts.helm.cattle.io/chart=shop";
    kubectl(server, &format!("label pods -n kube-system -l app=helm-install-shop {label}"));
}

fn the_plan_names_what_the_api_would_not_evict(site: &Site) {
    site.publish(PATCH, "sound");
    site.describe(PATCH, HOSTS);
    let refused = site.run("apply").fails(3, "check-failed").has(json!({"changed": false}));
    let refused = refused.check("drain.unmanaged", "fail").says("rollout.drain-skip");
    assert!(refused.stderr.contains("error (drain.unmanaged): these pods"), "{refused:?}");
    assert!(refused.stderr.contains("be drained: s1, w1"), "{refused:?}");

    site.describe(PATCH, &format!("{HOSTS}\nrollout: {{drain-skip: app=lone}}"));
    let plan = site.run("apply --dry-run").ok().check("drain.budget", "warn");
    let on = |host| row(&plan, host)["checks"].to_string();
    assert!(!on("s1").contains("drain."), "{}", on("s1"));
    let server = site.host("s1");
    let pods = kubectl(server, "get pods -o jsonpath='{.items[*].metadata.name}'");
    for (app, is_blocked) in APPS.into_iter().zip([true, false, true, true, false, false]) {
        let pod = pods.split(' ').find(|pod| pod.starts_with(app)).unwrap();
        assert_eq!(on("w1").contains(&format!("default/{pod}")), is_blocked, "{}", on("w1"));
        assert_eq!(would_evict(server, pod), !is_blocked, "{pod}");
    }
    let text = site.as_ops("rke2-install cluster apply --dry-run").finish().ok().stdout;
    assert!(
        text.contains("but for the pods with app=lone\n       warning (drain.budget)"),
        "{text}"
    );

    // A setting drains nothing, and so nothing can block it.
    site.describe(OLD, &format!("config: {{node-ip: auto, debug: true}}\n{HOSTS}"));
    let plan = site.as_ops("rke2-install cluster apply --dry-run").finish().ok();
    plan.says("These would restart: s1, w1").never_says("drain");
}

fn would_evict(server: &Container, pod: &str) -> bool {
    let eviction =
        json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
    fs::write(server.path("/srv/eviction"), eviction.to_string()).unwrap();
    let path = format!("/api/v1/namespaces/default/pods/{pod}/eviction?dryRun=All");
    let create = "kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml create -f /srv/eviction --raw";
    server.command(&format!("{create} '{path}'")).finish().code == Some(0)
}

fn a_drain_leaves_the_skipped_pods(site: &Site) {
    let names = || kubectl(site.host("s1"), "get pods -o jsonpath='{.items[*].metadata.name}'");
    let before = names();
    let rollout = "rollout: {drain: true, drain-timeout: 1m, drain-skip: 'app notin (freed)'}";
    site.describe(OLD, &format!("{HOSTS}\n{rollout}"));
    site.run("restart --limit w1").ok().says("w1: Done: cordon").never_says("drain.budget");
    let after = names();
    for pod in before.split(' ') {
        assert_eq!(after.contains(pod), !pod.starts_with("freed"), "{pod} in {after}");
    }
}

fn a_log_is_shown_and_followed(site: &Site, token: &str) {
    let server = site.host("s1");
    let log = |line: &str| server.sh(&format!("printf '{line}\\n' >>{KUBELET_LOG}"));
    log(&format!("earlier {token} \\033[2J"));
    let shown = site.run("logs s1 kubelet --lines 1").ok();
    assert_eq!(shown.json()["logs"][0]["lines"], json!(["earlier ******** ?[2J"]));
    site.run("logs w1").ok().says("rke2-agent");
    site.run("logs w1 etcd").fails(3, "check-failed").says("w1: this node has no such log");

    let follow = "echo $$ >pid; exec rke2-install cluster logs s1 kubelet --follow >followed";
    let mut following = site.as_ops(follow).spawn().unwrap();
    let followed =
        || fs::read_to_string(site.operator.path(&format!("{HOME}/followed"))).unwrap_or_default();
    eventually("the log's end is shown", || followed().contains("earlier"));
    log(&format!("later {token} \\033[2J"));
    eventually("the new line is shown", || followed().contains("later ******** ?[2J\n"));
    site.signal("INT");
    assert_eq!(following.wait().unwrap().code(), Some(0));
    let sessions = "grep -l 'serve-over-ss[h]' /proc/[0-9]*/cmdline 2>/dev/null || true";
    eventually("no process is left", || {
        (server.sh(sessions) + &site.operator.sh(sessions)).is_empty()
    });
}

/// The files of the report, by their names.
fn report(site: &Site, token: &str) -> BTreeMap<String, String> {
    site.run("doctor --report report.zip").has(json!({"path": "report.zip"}));
    let file = File::open(site.operator.path(&format!("{HOME}/report.zip"))).unwrap();
    let mut zip = zip::ZipArchive::new(file).unwrap();
    let mut files = BTreeMap::new();
    for index in 0..zip.len() {
        let member = zip.by_index(index).unwrap();
        let name = member.enclosed_name().unwrap().display().to_string();
        let text = std::io::read_to_string(member).unwrap();
        assert!(!text.contains(token) && !text.contains("hunter2"), "{name}: {text}");
        files.insert(name, text);
    }
    files
}

#[track_caller]
fn assert_has(files: &BTreeMap<String, String>, start_of_the_name: &str, wanted: &str) {
    let mut named = files.iter().filter(|(name, _)| name.starts_with(start_of_the_name));
    let has_it = named.any(|(_, text)| text.contains(wanted));
    assert!(has_it, "no {wanted} in {start_of_the_name}: {files:#?}");
}

fn a_report_holds_all_that_can_be_had(site: &Site, token: &str) {
    let whole = report(site, token);
    assert_has(&whole, "findings.txt", "HOST");
    assert_has(&whole, "hosts/s1/versions.txt", OLD);
    assert_has(&whole, "hosts/w1/findings.txt", "PASS");
    assert_has(&whole, "events.txt", "ScalingReplicaSet Deployment kube-system/helm-install-shop");
    assert_has(&whole, "charts/helm-install-shop", "Error: no CRD");
    assert_eq!(whole.get("missing.txt"), None);

    // A file that names another CA is not replaced.
    site.as_ops("head -c -64 report.zip >other.zip; printf %064d 0 >>other.zip").finish().ok();
    site.run("doctor --report other.zip --dry-run").fails(2, "usage").says("another cluster");

    site.host("s1").sh("/usr/local/bin/rke2-install stop --pods");
    site.host("w1").sh("systemctl stop ssh");
    let partial = report(site, token);
    assert_has(&partial, "hosts/s1/logs/pods/kube-system_helm-install-shop", "Error: no CRD");
    assert_has(&partial, "missing.txt", "the report of w1: ");
    assert_has(&partial, "missing.txt", "the events, since no server's API has answered");
}
