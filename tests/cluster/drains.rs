//! Drains, against the real Eviction API, disruption controller and scheduler.

use crate::container::Container;
use crate::machines::*;
use crate::support::run::{Finish, eventually};
use crate::workloads::{Workload, apply, places, start_the_controllers};
use serde_json::json;
use std::fs;

fn is_cordoned(server: &Container, node: &str) -> bool {
    kubectl(server, &format!("get node {node} -o jsonpath='{{.spec.unschedulable}}'")) == "true"
}

/// Two pods of `web` on the agent, of which one must stay up, and a DaemonSet.
fn deploy(server: &Container) {
    kubectl(server, "cordon s1");
    let web = Workload::deployment("web", 2);
    apply(server, &[Workload::daemon_set("daemon"), web, Workload::budget("web", 1)]);
    eventually("the pods run", || places(server, "web") == "a1 a1");
    eventually("the daemons run", || places(server, "daemon").len() == "s1 a1".len());
}

/// Pods of about `bytes` each on s1. Their controller does not exist, so none is replaced.
pub fn create_pods(server: &Container, name: &str, count: usize, bytes: usize) {
    let owner =
        json!({"apiVersion": "v1", "kind": "Rig", "name": "a", "uid": "a", "controller": true});
    let container = json!({"name": "a", "image": "a", "args": ["a".repeat(bytes)]});
    let pod = |number| {
        json!({
            "apiVersion": "v1", "kind": "Pod", "spec": {"nodeName": "s1", "containers": [container]},
            "metadata": {"name": format!("{name}-{number}"), "ownerReferences": [owner]},
        })
    };
    let list =
        json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter((0..count).map(pod))});
    fs::write(server.path("/srv/pods"), list.to_string()).unwrap();
    server
        .command("kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml create serviceaccount default")
        .finish();
    kubectl(server, "create --validate=false -f /srv/pods");
}

#[test]
fn a_drain_ends_although_pods_come_back_and_objects_are_large() {
    let [server] = machines();
    found_a_cluster(&[&server], &format!("--version {NEW}"));
    start_the_controllers(&server);
    // A StatefulSet gives the replacement the name of the evicted pod.
    let workloads = [Workload::deployment("operator", 1), Workload::stateful_set("db", 1)];
    apply(&server, &workloads.map(Workload::tolerant));
    let both_run = || places(&server, "operator") == "s1" && places(&server, "db") == "s1";
    let uids = || kubectl(&server, "get pods -o jsonpath='{.items[*].metadata.uid}'");
    let drain = || {
        eventually("both pods run", both_run);
        let before = uids();
        let restart = run(&server, "restart --drain --drain-timeout 40s").ok();
        assert_eq!(restart.actions(), ["drain", "write-receipt", "restart-service", "uncordon"]);
        assert!(uids().split(' ').all(|uid| !before.contains(uid)), "{before}");
    };
    drain();

    create_pods(&server, "large", 20, 55_000);
    create_pods(&server, "largest", 1, 1_400_000);
    let images = json!({"status": {"images": [{"names": ["a".repeat(1_400_000)]}]}});
    fs::write(server.path("/srv/images"), images.to_string()).unwrap();
    kubectl(&server, "patch node s1 --subresource status --patch-file /srv/images");
    drain();
    run(&server, "status --wait-ready").ok();
}

#[test]
fn a_drain_honours_a_budget_and_takes_back_only_its_own_cordon() {
    let [server, agent] = machines();
    found_a_cluster(&[&server], &format!("--version {NEW}"));
    start_the_controllers(&server);
    let join = run(&server, "generate join --ttl 1h").ok().never_says("secret").json();
    let join = join["output"].as_str().unwrap().trim().replace("sudo ", "");
    agent.sh(&format!("{join} --node-name a1 --node-ip auto"));
    run(&server, "generate kubeconfig --context prod --output /srv/admin").ok();
    assert_eq!(server.sh("kubectl --kubeconfig /srv/admin config current-context"), "prod");
    copy(&server, &agent, "/srv/admin");
    deploy(&server);
    let drain = "--drain --kubeconfig /srv/admin";

    run(&agent, "restart --drain").fails(2, "usage").says("--kubeconfig");
    let as_user =
        |user: &str| format!("--drain --kubeconfig /var/lib/rancher/rke2/agent/{user}.kubeconfig");
    let run_as = run(&agent, &format!("restart {} --drain-timeout 6s", as_user("kubeproxy")));
    run_as.fails(1, "api-failed").says("forbidden");
    assert!(!is_cordoned(&server, "a1"));

    // The evicted pod has nowhere to go, so the budget keeps the other.
    run(&agent, &format!("restart {drain} --drain-timeout 6s"))
        .fails(1, "drain-failed")
        .says("default/web-")
        .says("web-budget");
    assert!(places(&server, "web").contains("a1") && !is_cordoned(&server, "a1"));
    assert_eq!(agent.starts().len(), 1);

    kubectl(&server, "uncordon s1");
    kubectl(&server, "run lone --image a --overrides '{\"spec\": {\"nodeName\": \"a1\"}}'");
    run(&agent, &format!("stop {drain}")).check("drain.unmanaged", "fail").says("default/lone");
    kubectl(&server, "delete pod lone");
    // Kubernetes lets a kubelet evict the pods of its own Node.
    let stop = run(&agent, &format!("stop {}", as_user("kubelet"))).ok();
    assert_eq!(stop.actions(), ["drain", "stop-service"]);
    eventually("both pods have moved", || places(&server, "web") == "s1 s1");
    assert!(is_cordoned(&server, "a1") && places(&server, "daemon").contains("a1"));
    run(&agent, "status").ok().has(json!({"drained": true, "service": "stopped"}));
    assert_eq!(run(&agent, "start").ok().actions(), ["start-service", "uncordon"]);
    assert!(!is_cordoned(&server, "a1"));

    kubectl(&server, "cordon a1");
    run(&agent, &format!("restart {drain}")).ok();
    assert!(is_cordoned(&server, "a1"));
    kubectl(&server, "uncordon a1");

    // A release that is rolled back leaves no cordon either.
    agent.publish("v1.34.3+rke2r2", "crashes");
    run(&agent, &format!("upgrade --version v1.34.3+rke2r2 {drain}")).fails(6, "unhealthy");
    assert!(!is_cordoned(&server, "a1"));
    server.publish("v1.34.3+rke2r2", "sound");
    let actions = run(&server, "upgrade --version v1.34.3+rke2r2 --drain").ok().actions();
    assert_eq!([&actions[1], actions.last().unwrap()], ["drain", "uncordon"]);
    eventually("both pods have moved back", || places(&server, "web") == "a1 a1");

    agent.command("rke2-install uninstall --yes --leave --kubeconfig /srv/admin").finish().ok();
    assert_eq!(nodes(&server), "s1");
    eventually("no pod was lost", || places(&server, "web") == "s1 s1");
    assert!(!kubectl(&server, "get secrets -n kube-system").contains("a1"));
}
