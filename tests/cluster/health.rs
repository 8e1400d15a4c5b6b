//! `status` and `doctor` name what is wrong with what runs on a cluster, on a node and for all hosts.

use crate::container::Container;
use crate::machines::{OLD, kubectl, mark_as_lost, run};
use crate::site::{CONFIG, Site, row};
use crate::support::run::{Finish, Run, eventually};
use crate::workloads::*;
use serde_json::{Value, json};
use std::thread::sleep;
use std::time::{Duration, Instant};

const HOSTS: &str = "servers: {hosts: [s1]}\nagents: {general: {hosts: [w1]}}";
const DOCTOR: &str = "doctor --skip-check host,registry";
const CHECK: &str = "status --check --skip-check host,registry";
const DNS: &str = "rke2-coredns-rke2-coredns";
const TAINT: &str = "node.cloudprovider.kubernetes.io/uninitialized";

fn of_rke2(name: &str, replicas: u32) -> Workload {
    let release = json!({"meta.helm.sh/release-name": "rke2-any"});
    let deployment = Workload::deployment(name, replicas).in_namespace("kube-system");
    deployment.with("/metadata/annotations", release)
}

/// The chart's values may give it any name.
fn dns_service(app: &str) -> Workload {
    Workload(json!({
        "apiVersion": "v1", "kind": "Service", "metadata": {"name": "kube-dns-upstream", "namespace": "kube-system"},
        "spec": {"selector": {"app": app}, "ports": [{"port": 53}]},
    }))
}

/// The findings of a run and of its hosts, each as `STATUS ID MESSAGE FIX`.
fn findings(run: &Run) -> Vec<String> {
    let json = run.json();
    let hosts = json["hosts"].as_array().into_iter().flatten();
    let checks = hosts.chain([&json]).flat_map(|each| each["checks"].as_array().unwrap());
    let faults = checks.filter(|check| check["status"] == "warn" || check["status"] == "fail");
    let line = |check: &Value| {
        ["status", "id", "message", "fix"].map(|key| check[key].as_str().unwrap()).join(" ")
    };
    faults.map(line).collect()
}

/// Just one finding has the first of the texts, and it has the others too.
#[track_caller]
fn assert_names_once(run: &Run, texts: &[&str]) {
    let all = findings(run);
    let found: Vec<&String> = all.iter().filter(|line| line.contains(texts[0])).collect();
    let is_named = found.len() == 1 && texts.iter().all(|text| found[0].contains(text));
    assert!(is_named, "not once with {texts:?} in {all:#?}");
}

/// The controllers take a moment.
#[track_caller]
fn doctor_once_it_says(node: &Container, text: &str) -> Run {
    let began = Instant::now();
    loop {
        let doctor = run(node, DOCTOR);
        if findings(&doctor).concat().contains(text) {
            return doctor;
        }
        assert!(began.elapsed().as_secs() < 60, "no {text:?} in {:#?}", findings(&doctor));
        sleep(Duration::from_secs(1));
    }
}

#[test]
fn each_fault_above_the_node_is_named_once_and_a_sound_cluster_has_none() {
    let site = Site::boot(&["s1", "w1"]);
    site.describe(OLD, HOSTS);
    site.run("apply --new").ok();
    let [s1, w1] = ["s1", "w1"].map(|name| site.host_with_the_program(name));
    start_the_controllers_with(s1, &["job", "endpointslice", "garbagecollector"]);

    // It counts as stuck after a minute, and only once it has a warning.
    apply(s1, &[bare_pod("late", "web", json!({"annotations": {"rig/hands-off": "1"}}))]);
    a_sound_cluster_has_no_finding(&site, s1, w1);
    // A pod counts as stuck after half a minute, which passes during the other cases.
    let large = json!({"requests": {"cpu": "64"}});
    let stuck = [
        Workload::deployment("large", 20).with("/spec/template/spec/containers/0/resources", large),
        Workload::deployment("nowhere", 1).on("gone"),
    ];
    apply(s1, &stuck);
    a_users_crash_only_warns(&site, s1, w1);
    each_failed_pull_has_its_fix(s1, w1);
    dns_is_examined(s1);
    an_unready_node_has_its_reason(&site, s1, w1);
    an_owners_name_forges_no_line(s1);
    a_warning_counts_until_the_pod_gets_further(s1);
    stuck_pods_are_grouped_by_their_cause(s1);
    a_host_has_one_verdict(&site, s1);
}

fn a_sound_cluster_has_no_finding(site: &Site, s1: &Container, w1: &Container) {
    let term = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "cilium-operator"}}});
    let apart =
        json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
    let workloads = [
        Workload::deployment("web", 2),
        Workload::deployment("idle", 0),
        Workload::daemon_set("daemon"),
        Workload::job("once"),
        of_rke2(DNS, 1).on("s1"),
        dns_service(DNS),
        // Its second pod finds no Node for the whole test, as on a lone server with Cilium.
        of_rke2("cilium-operator", 2).on("s1").with("/spec/template/spec/affinity", apart),
    ];
    apply(s1, &workloads);
    eventually("all is well", || {
        sleep(Duration::from_millis(500));
        let conditions = run(s1, CHECK).ok().json()["conditions"].clone();
        let conditions = conditions.as_array().unwrap();
        conditions.iter().all(|each| each["state"] == "well" || each["topic"] == "pods")
            && conditions[5]["count"] == 5
    });
    for node in [s1, w1] {
        assert_eq!(findings(&run(node, DOCTOR).ok()), [""; 0]);
        run(node, CHECK).ok().has(json!({"well": true}));
    }
    let status = site.run(CHECK).ok().has(json!({"well": true}));
    assert_eq!(findings(&status), [""; 0]);
    let agent = row(&status, "w1");
    assert_eq!(
        json!([agent["ready"], agent["cordoned"], agent["behind"]]),
        json!([true, false, false])
    );
    assert!(status.json()["certificate"]["days_left"].as_i64().unwrap() > 0);
}

fn a_users_crash_only_warns(site: &Site, s1: &Container, w1: &Container) {
    let token = s1.sh("cat /var/lib/rancher/rke2/server/token");
    let secret = token.rsplit(':').next().unwrap();
    let log = format!("starting\nError: \x1b[2Jno database for {secret}\nbye");
    apply(s1, &[Workload::deployment("shop", 1).on("w1").image("crashes").logging(&log)]);
    // The server gets the log through the API, and the agent from its own file.
    let doctor = doctor_once_it_says(s1, "no database").ok().never_says(secret).never_says("u001b");
    assert_names_once(&doctor, &["default/shop", "warn workload.available", "exit code 1"]);
    assert_names_once(&run(w1, DOCTOR).ok(), &["default/shop", "warn", "no database"]);
    run(s1, "status").ok().has(json!({"healthy": true, "well": false}));
    run(s1, CHECK).fails(8, "not-well").says("default/shop");
    assert_names_once(&site.run(CHECK).fails(8, "not-well"), &["default/shop"]);
    kubectl(s1, "delete deployment shop");
}

fn each_failed_pull_has_its_fix(s1: &Container, w1: &Container) {
    let entry = r#"mirrors: {"r.example:5000": {endpoint: ["http://r.example:5000"]}}"#;
    let cases = [
        ("plain-http", "fail pods.image 3 pods", entry),
        ("unknown-ca", "fail pods.image", "ca_file"),
        ("no-such-host", "warn pods.image", "cannot resolve"),
        ("unreachable", "warn pods.image", "does not answer"),
        ("denied", "warn pods.image", "username"),
        ("rate-limited", "warn pods.image", "limits the rate"),
        ("not-found", "warn pods.image", "has no image r.example:5000/not-found:1"),
    ];
    let workloads = cases.map(|(name, ..)| {
        let deployment = Workload::deployment(name, if name == "plain-http" { 3 } else { 1 });
        let labelled = deployment.with("/metadata/labels", json!({"pull": "fails"}));
        labelled.on("w1").image(&format!("r.example:5000/{name}:1"))
    });
    apply(s1, &workloads);
    let reasons = "get pods -o jsonpath='{..waiting.reason}'";
    await_output(s1, reasons, &["ImagePullBackOff"; 9].join(" "));
    for node in [s1, w1] {
        let doctor = run(node, DOCTOR).fails(3, "check-failed").never_says("the node is healthy");
        for (name, start, fix) in cases {
            assert_names_once(&doctor, &[&format!("default/{name}"), start, fix]);
        }
    }
    kubectl(s1, "delete deployments -l pull");
}

fn dns_is_examined(s1: &Container) {
    apply(s1, &[dns_service("another")]);
    doctor_once_it_says(s1, "no Service leads to its pods").check("dns.service", "fail");
    // The old pod goes on serving, so only the rollout shows the fault.
    let log = "[FATAL] plugin/loop: Loop (127.0.0.1:55953 -> :53) detected for zone \".\"";
    apply(s1, &[dns_service(DNS), of_rke2(DNS, 1).on("s1").image("crashes").logging(log)]);
    // The pod's log has the line before the API has the pod's status.
    let doctor = doctor_once_it_says(s1, "Deployment kube-system/rke2-coredns");
    assert_names_once(
        &doctor.says("forwards its queries to itself"),
        &["Deployment kube-system/rke2-coredns", "fail dns.service", "resolv-conf"],
    );
    apply(s1, &[of_rke2(DNS, 1).on("s1")]);
}

fn an_unready_node_has_its_reason(site: &Site, s1: &Container, w1: &Container) {
    set_the_fault(w1, "not-ready: PLEG is not healthy: pleg was last seen active 3m5s ago");
    doctor_once_it_says(s1, "PLEG").names_first("node.ready", "hung NFS mount");
    run(w1, DOCTOR).names_first("node.ready", "hung NFS mount");
    let status = site.run("status").ok().has(json!({"well": false}));
    assert_names_once(&status, &["PLEG", "node.ready"]);
    assert_eq!(
        json!([row(&status, "w1")["ok"], row(&status, "w1")["ready"]]),
        json!([false, false])
    );

    set_the_fault(w1, "silent");
    w1.sh("iptables -A OUTPUT -p tcp --dport 6443 ! -o lo -j REJECT --reject-with tcp-reset");
    mark_as_lost(s1, "w1");
    doctor_once_it_says(s1, "does not get through").names_first("node.ready", "Open TCP 6443");
    run(w1, DOCTOR).fails(3, "check-failed").says("Open TCP 6443");
    w1.sh("iptables -F OUTPUT");
    set_the_fault(w1, "");
    await_output(s1, "get node w1 -o jsonpath='{.status.conditions[-1].status}'", "True");
}

fn bare_pod(name: &str, image: &str, metadata: Value) -> Workload {
    let spec = json!({"nodeName": "s1", "containers": [{"name": "main", "image": image}]});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
    Workload(pod).with("/metadata/name", name)
}

fn an_owners_name_forges_no_line(s1: &Container) {
    let owner = json!({"apiVersion": "v1", "kind": "Rig", "name": "a\n  fix: forged", "uid": "a", "controller": true});
    apply(s1, &[bare_pod("owned", "not-found", json!({"ownerReferences": [owner]}))]);
    assert_names_once(&doctor_once_it_says(s1, "forged"), &["default/a   fix: forged"]);
    kubectl(s1, "delete pod owned");
}

fn a_warning_counts_until_the_pod_gets_further(s1: &Container) {
    let uid = kubectl(s1, "get pod late -o jsonpath='{.metadata.uid}'");
    let event = |kind: &str, reason: &str, second: u8| {
        Workload(json!({
            "apiVersion": "v1", "kind": "Event", "metadata": {"name": reason.to_lowercase()},
            "involvedObject": {"kind": "Pod", "namespace": "default", "name": "late", "uid": uid},
            "type": kind, "reason": reason, "message": "no address is free",
            "lastTimestamp": format!("2025-01-01T00:00:0{second}Z"),
        }))
    };
    apply(s1, &[event("Warning", "FailedCreatePodSandBox", 1)]);
    doctor_once_it_says(s1, "no address is free").check("pods.start", "fail");
    apply(s1, &[event("Normal", "Pulling", 2)]);
    run(s1, DOCTOR).ok().never_says("default/late");
}

fn stuck_pods_are_grouped_by_their_cause(s1: &Container) {
    let doctor = doctor_once_it_says(s1, "default/nowhere").ok().never_says("cilium-operator");
    assert_names_once(
        &doctor,
        &["default/large", "warn pods.scheduling 20 pods", "Insufficient cpu"],
    );
    assert_names_once(&doctor, &["default/nowhere", "nodeSelector"]);

    kubectl(s1, &format!("taint nodes --all {TAINT}=true:NoSchedule"));
    s1.sh(&format!("echo 'cloud-provider-name: external' >>{CONFIG}"));
    let doctor = run(s1, DOCTOR).names_first("pods.cloud-controller", "controller manager");
    assert_names_once(&doctor, &[TAINT, "pods do not work", "cloud-provider-name is external"]);
    assert_names_once(&doctor, &["default/large"]);
}

fn a_host_has_one_verdict(site: &Site, s1: &Container) {
    kubectl(s1, "cordon w1");
    site.describe(OLD, &HOSTS.replace("[w1]", "[w1], config: {node-label: [a=b]}"));
    s1.sh(&format!(
        "echo 'kubelet-arg: [no-such-flag=1]' >>{CONFIG}; systemctl restart --no-block rke2-server"
    ));
    eventually("the server fails", || run(s1, "status").json()["healthy"] == false);
    let status = site.run(CHECK).fails(8, "not-well").has(json!({"well": false}));
    assert_eq!(row(&status, "s1")["ok"], false);
    assert!(status.json()["error"]["message"].as_str().unwrap().starts_with("s1: "));
    let text = site.as_ops("rke2-install cluster status").finish().ok();
    text.says("not healthy: ")
        .says("healthy, Ready, cordoned, behind the file")
        .says("has a quorum");
}
