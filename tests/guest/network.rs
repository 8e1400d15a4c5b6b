//! The pods' network and DNS, with the real kubelet, containerd, kube-proxy and CoreDNS.

use crate::cluster::*;
use crate::machine::*;
use crate::support::daemon::cached;
use crate::support::run::{Finish, Run};
use reqwest::Method;
use serde_json::{Value, json};
use std::fs;
use std::time::{Duration, Instant};

const COREDNS: &str = "rke2-coredns-rke2-coredns";
const SYSTEM: &str = "/api/v1/namespaces/kube-system";
const TEMPLATE: &str = "/var/lib/rancher/rke2/agent/etc/containerd/config.toml.tmpl";
const DIAGNOSIS: Duration = Duration::from_secs(300);

#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn a_broken_coredns_is_named_and_a_broken_cni_is_rolled_back() {
    let guest = Guest::new(1).with_the_program();
    guest.mirror.put("coredns", fs::read(cached("coredns/bin/coredns")).unwrap());
    // RKE2 loads the module at each start.
    guest.sh("curl -fsSo /usr/lib/rig/coredns http://10.0.2.100/releases/coredns
         chmod +x /usr/lib/rig/coredns; modprobe br_netfilter; mkdir -p /srv/data/web");
    let endpoints = "--set kube-controller-manager-arg=controllers=endpointslice";
    guest.run(&format!("--version {NEW} {} {endpoints} --wait-ready", server_options())).ok();
    let api = Api::of(&guest);
    api.deploy_a_web_server("daemonsets");
    deploy_coredns(&api);
    patiently("the pod is Ready", || web_pod(&api)["containerStatuses"][0]["ready"] == true);

    break_coredns(&guest, &api);
    break_the_cni(&guest, &api);
}

fn web_pod(api: &Api) -> Value {
    api.get("/api/v1/namespaces/default/pods?labelSelector=app%3Dweb")["items"][0]["status"].clone()
}

fn corefile(more: &str) -> Value {
    let text = format!(".:53 {{\nerrors\nready\nkubernetes cluster.local\n{more}\n}}\n");
    json!({"metadata": {"name": COREDNS}, "data": {"Corefile": text}})
}

/// With the names that RKE2's chart gives.
fn deploy_coredns(api: &Api) {
    let labels = json!({"k8s-app": "kube-dns"});
    let metadata = json!({"name": COREDNS, "labels": labels});
    let rbac = "/apis/rbac.authorization.k8s.io/v1";
    let rule = json!({
        "apiGroups": ["", "discovery.k8s.io"], "verbs": ["list", "watch"],
        "resources": ["services", "namespaces", "endpoints", "endpointslices"],
    });
    api.create(&format!("{rbac}/clusterroles"), json!({"metadata": metadata, "rules": [rule]}));
    let binding = json!({
        "metadata": metadata, "roleRef": {"kind": "ClusterRole", "name": COREDNS},
        "subjects": [{"kind": "ServiceAccount", "name": "default", "namespace": "kube-system"}],
    });
    api.create(&format!("{rbac}/clusterrolebindings"), binding);
    api.create(&format!("{SYSTEM}/configmaps"), corefile(""));
    let ports = [json!({"name": "udp-53", "port": 53, "protocol": "UDP"})];
    let service = json!({"clusterIP": "10.43.0.10", "selector": labels, "ports": ports});
    api.create(&format!("{SYSTEM}/services"), json!({"metadata": metadata, "spec": service}));
    let pod = json!({
        "dnsPolicy": "Default", "terminationGracePeriodSeconds": 1,
        "containers": [{
            "name": "coredns", "image": "rancher/hardened-coredns:1",
            "command": ["/rig/coredns", "-conf", "/etc/coredns/Corefile"],
            "readinessProbe": {"httpGet": {"path": "/ready", "port": 8181}, "timeoutSeconds": 10},
            "volumeMounts": [
                {"name": "program", "mountPath": "/rig"},
                {"name": "config", "mountPath": "/etc/coredns"},
            ],
        }],
        "volumes": [
            {"name": "program", "hostPath": {"path": "/usr/lib/rig"}},
            {"name": "config", "configMap": {"name": COREDNS}},
        ],
    });
    let template = json!({"metadata": {"labels": labels}, "spec": pod});
    let spec = json!({
        "selector": {"matchLabels": labels}, "strategy": {"type": "Recreate"}, "template": template,
    });
    let deployments = "/apis/apps/v1/namespaces/kube-system/deployments";
    api.create(deployments, json!({"metadata": metadata, "spec": spec}));
}

/// The first `doctor` whose findings are as wanted.
#[track_caller]
fn await_a_diagnosis(guest: &Guest, is_wanted: impl Fn(&[Value]) -> bool) -> Run {
    let began = Instant::now();
    loop {
        let run = guest.run("doctor --skip-check config,host");
        if is_wanted(run.json()["checks"].as_array().unwrap()) {
            return run;
        }
        println!("{:#?}", run.faults());
        assert!(began.elapsed() < DIAGNOSIS, "{run:?}");
        std::thread::sleep(Duration::from_secs(10));
    }
}

fn break_coredns(guest: &Guest, api: &Api) {
    let has_passed = |check: &Value| check["id"] == "network.dns" && check["status"] == "pass";
    await_a_diagnosis(guest, |checks| checks.iter().any(has_passed))
        .ok()
        .check("network.service", "pass");

    let looping = corefile("forward . 127.0.0.1\nloop");
    api.send(Method::PUT, &format!("{SYSTEM}/configmaps/{COREDNS}"), looping);
    api.send(Method::DELETE, &format!("{SYSTEM}/pods?labelSelector=k8s-app%3Dkube-dns"), json!({}));
    let cause = "CoreDNS forwards its queries to itself";
    // The log tells of it a moment before the pod's status does.
    let is_named = |first: &Value| {
        first["id"] == "dns.service" && first["message"].to_string().contains(cause)
    };
    await_a_diagnosis(guest, |checks| is_named(&checks[0]))
        .fails(3, "check-failed")
        .names_first("dns.service", "plugin/loop: Loop");
}

/// CoreDNS is still broken, which is no reason to undo or to keep a change.
fn break_the_cni(guest: &Guest, api: &Api) {
    guest.sh(r#"printf '%s\n' '{{ template "base" . }}' 'cni.conf_dir = "/srv/none"' >template"#);
    guest
        .run(&format!("configure --restart --file {TEMPLATE}=template --timeout 4m"))
        .fails(6, "unhealthy")
        .has(json!({"rolled_back": true}))
        .says("the Node node1 is not Ready")
        .says("cni plugin not initialized")
        .says("and is healthy again");
    assert_eq!(web_pod(api)["containerStatuses"][0]["ready"], true);
    assert_eq!(guest.command(&format!("test -e {TEMPLATE}")).finish().code, Some(1));

    // The wait takes a new token for the sign that the kubelet has read its pods.
    let tokens = "/var/lib/kubelet/pods/*/volumes/kubernetes.io~projected/kube-api-access-*";
    let since_the_start = "-maxdepth 0 -newer /var/lib/rancher/rke2/agent/logs/starts";
    patiently("the kubelet has written new tokens", || {
        !guest.sh(&format!("find {tokens} {since_the_start}")).is_empty()
    });
}
