//! One-node commands that disturb a server take turns, through the cluster's lock.

use crate::container::Container;
use crate::machines::*;
use crate::site::{Site, deeds};
use crate::support::run::{Finish, Run, eventually};
use serde_json::json;
use std::thread;

const WAITING: &str = "Waiting for the cluster's lock";

/// The one that has succeeded comes first.
fn at_once<'a>(servers: [&'a Container; 2], arguments: &str) -> [(&'a Container, Run); 2] {
    let script = format!("timeout 5m rke2-install --json --timeout 2m {arguments}");
    let started = servers.map(|server| {
        let mut command = server.command(&script);
        (server, thread::spawn(move || command.finish()))
    });
    let mut runs = started.map(|(server, thread)| (server, thread.join().unwrap()));
    runs.sort_by_key(|(_, run)| run.code);
    runs
}

fn holder(server: &Container) -> String {
    let field = "-o jsonpath='{.spec.holderIdentity}'";
    kubectl(server, &format!("-n kube-system get lease rke2-install --ignore-not-found {field}"))
}

/// As a run that was killed leaves it, or a backup holds it.
fn leave_a_lease(server: &Container, holder: &str) {
    let lease = json!({
        "apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
        "metadata": {"name": "rke2-install", "namespace": "kube-system"},
        "spec": {"holderIdentity": holder},
    });
    kubectl(server, &format!("apply -f - <<EOF\n{lease}\nEOF"));
}

#[test]
fn of_two_servers_that_stop_or_leave_at_once_only_one_does() {
    let [s1, s2, s3] = machines();
    found_a_cluster(&[&s1, &s2, &s3], &format!("--version {NEW}"));

    let [(stopped, first), (running, second)] = at_once([&s2, &s3], "stop --pods");
    first.ok();
    second.fails(3, "check-failed").check("etcd.quorum", "fail");
    write(running, "still");
    assert_eq!(holder(running), "");

    // The stopped server has no API of its own, and finds the lock through the others.
    leave_a_lease(&s1, "rke2-install on s1");
    run(stopped, "uninstall --yes --delete-datastore --timeout 2s").fails(7, "locked");
    kubectl(&s1, "-n kube-system delete lease rke2-install");
    run(stopped, "uninstall --yes --delete-datastore").ok();
    let name = if stopped.pid() == s2.pid() { "s2" } else { "s3" };
    mark_as_lost(&s1, name);
    run(&s1, &format!("remove-node {name} --yes")).ok();

    // Only RKE2 removes a member, so the other server's pods are not enough.
    let leave = "uninstall --leave --yes --delete-datastore";
    running.sh("systemctl stop rke2-server");
    run(&s1, leave).fails(3, "check-failed").has(json!({"changed": false}));
    run(running, "start").ok();

    let [(_, first), (last, second)] = at_once([&s1, running], leave);
    first.ok();
    second.fails(3, "check-failed").has(json!({"changed": false}));
    write(last, "alone");
    assert_eq!((members(last).len(), holder(last)), (1, String::new()));
    assert_runs(last, NEW);
}

#[test]
fn a_lease_holds_up_a_command_only_while_its_run_may_live() {
    let [server] = machines();
    found_a_cluster(&[&server], &format!("--version {NEW}"));

    leave_a_lease(&server, "rke2-install on s9");
    for command in ["restart", "stop", "uninstall --yes --keep-data", "remove-node s9 --yes"] {
        run(&server, &format!("{command} --timeout 1s"))
            .fails(7, "locked")
            .says("rke2-install on s9")
            .has(json!({"changed": false}));
    }
    for command in ["start", "restart --dry-run", "configure --set debug=true"] {
        run(&server, command).ok().never_says(WAITING);
    }
    run(&server, "restart").ok().says(WAITING);
    assert_eq!(holder(&server), "");

    // A run of `cluster` would wait for this server in turn.
    leave_a_lease(&server, "ops@laptop (cluster 1)");
    server.sh("systemd-run -q --unit renewals sh -c 'while sleep 1; do
        kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml -n kube-system \
            annotate --overwrite lease rke2-install at=$(date -Ins | tr -d :,+); done'");
    run(&server, "restart").fails(7, "locked").says("ops@laptop").says("needs this server too");
    server.sh("systemctl stop renewals");

    // The only server releases the lock while it still has an API, and needs none without one.
    leave_a_lease(&server, "rke2-install on s1");
    run(&server, "stop --pods").ok().never_says(WAITING);
    run(&server, "start").ok();
    assert_eq!(holder(&server), "");
    leave_a_lease(&server, "rke2-install on s9");
    server.sh("systemctl stop rke2-server; kill -KILL $(pgrep -x kube-apiserver)");
    run(&server, "uninstall --yes --delete-datastore --timeout 20s").ok().never_says(WAITING);
}

#[test]
fn a_run_of_cluster_shares_the_lock_with_its_own_commands_only() {
    let site = Site::boot(&["s1"]);
    site.describe(NEW, "servers: {hosts: [s1]}");
    site.run("apply --new").ok();
    assert_eq!(deeds(&site.run("restart").ok().never_says(WAITING)), "restart s1");

    leave_a_lease(site.host("s1"), "rke2-install on s9");
    site.run("restart --timeout 2s").fails(7, "locked").says("rke2-install on s9");
}

#[test]
fn a_ready_api_that_refuses_the_lease_stops_a_command_and_a_full_etcd_does_not() {
    let [server] = machines();
    found_a_cluster(&[&server], &format!("--version {NEW}"));
    let quota = "-n kube-system create quota none --hard count/leases.coordination.k8s.io=0";
    kubectl(&server, quota);
    let counted = json!({"count/leases.coordination.k8s.io": "0"});
    let status = json!({"status": {"hard": counted, "used": counted}});
    kubectl(
        &server,
        &format!("-n kube-system patch quota none --subresource status --type merge -p '{status}'"),
    );
    run(&server, "restart --timeout 3s").fails(1, "api-failed").has(json!({"changed": false}));
    run(&server, "restart --skip-check cluster.lock").ok();
    kubectl(&server, "-n kube-system delete quota none");

    run(&server, "configure --set etcd-arg=quota-backend-bytes=1 --at-next-start").ok();
    server.sh("systemctl restart --no-block rke2-server");
    eventually("etcd is full", || {
        let write = "kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml create namespace n$$ 2>&1";
        server.command(write).finish().stdout.contains("space exceeded")
    });
    run(&server, "stop --pods").ok().check("cluster.lock", "warn");
}

#[test]
fn a_bare_pod_that_arrives_during_a_drains_preparation_stays() {
    let [server] = machines();
    found_a_cluster(&[&server], &format!("--version {NEW}"));
    server
        .command("kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml create serviceaccount default")
        .finish();
    leave_a_lease(&server, "rke2-install on s9");
    let mut restart = server.command(
        "rke2-install --json restart --drain 2>/srv/said || { code=$?; cat /srv/said >&2; exit $code; }",
    );
    let restart = thread::spawn(move || restart.finish());
    eventually("the command waits", || {
        std::fs::read_to_string(server.path("/srv/said")).is_ok_and(|said| said.contains(WAITING))
    });
    kubectl(&server, "run lone --image a --overrides '{\"spec\": {\"nodeName\": \"s1\"}}'");
    kubectl(&server, "-n kube-system delete lease rke2-install");

    restart.join().unwrap().fails(3, "check-failed").check("drain.unmanaged", "fail");
    assert_eq!(kubectl(&server, "get pod lone -o jsonpath='{.metadata.deletionTimestamp}'"), "");
    assert_eq!(kubectl(&server, "get node s1 -o jsonpath='{.spec.unschedulable}'"), "");
    assert_eq!(server.starts().len(), 1);
}
