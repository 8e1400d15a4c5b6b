//! Containers with the real control plane, and the cluster as its users see it.

use crate::container::{Container, connect};
use crate::support::run::{Finish, Run, eventually};
use serde_json::{Value, json};
use std::fs;

pub const OLD: &str = "v1.33.4+rke2r1";
pub const NEW: &str = "v1.34.3+rke2r1";
pub const DB: &str = "/var/lib/rancher/rke2/server/db";
pub const PROGRAMS: &str = "/usr/lib/control-plane";
/// A server that starts several times faster.
pub const ONLY_ETCD: &str = "--set disable-apiserver=true --set disable-controller-manager=true --set disable-scheduler=true";

/// The real programs, for `Container::boot_bare`.
pub fn binds() -> [String; 5] {
    [
        format!("etcd-server/usr/bin/etcd:{PROGRAMS}/etcd"),
        format!("etcd-client/usr/bin/etcdctl:{PROGRAMS}/etcdctl"),
        format!("kubernetes-1.33.4/bin:{PROGRAMS}/v1.33.4"),
        format!("kubernetes-1.34.3/bin:{PROGRAMS}/v1.34.3"),
        "kubectl/bin/kubectl:/usr/bin/kubectl".into(),
    ]
}

/// They have the addresses from 10.9.0.1 on. The last has the bridge, and so must live longest.
pub fn machines<const N: usize>() -> [Container; N] {
    let machines = [(); N].map(|()| Container::boot_bare("debian-rig", &binds()));
    connect(&machines.each_ref());
    for machine in &machines {
        machine.publish(OLD, "sound");
        machine.publish(NEW, "sound");
    }
    machines
}

/// With the time that real programs need on a busy machine.
pub fn run(machine: &Container, arguments: &str) -> Run {
    machine.command(&format!("timeout 5m rke2-install --json --timeout 4m {arguments}")).finish()
}

/// The first founds it. They are named s1, s2 and so on.
pub fn found_a_cluster(servers: &[&Container], options: &str) {
    for (number, server) in (1..).zip(servers) {
        let start = if number == 1 { "--start" } else { "--server 10.9.0.1" };
        let own = format!("--type server --token secret --node-ip auto --node-name s{number}");
        run(server, &format!("{own} {start} {options}")).ok();
    }
}

#[track_caller]
pub fn kubectl(server: &Container, arguments: &str) -> String {
    server.sh(&format!("kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml {arguments}"))
}

#[track_caller]
pub fn etcdctl(server: &Container, arguments: &str) -> String {
    server.sh(&format!(
        "cd /var/lib/rancher/rke2/server/tls/etcd
         {PROGRAMS}/etcdctl --endpoints https://127.0.0.1:2379 --cacert server-ca.crt \
         --cert client.crt --key client.key --command-timeout 30s {arguments}"
    ))
}

/// A write takes a quorum, so this also proves one.
#[track_caller]
pub fn write(server: &Container, name: &str) {
    kubectl(server, &format!("create configmap {name}"));
    kubectl(server, &format!("label configmap {name} written=yes"));
}

#[track_caller]
pub fn written(server: &Container) -> String {
    kubectl(server, "get configmaps -l written -o jsonpath='{.items[*].metadata.name}'")
}

/// The nodes of etcd's members, as etcd itself lists them.
#[track_caller]
pub fn members(server: &Container) -> Vec<String> {
    let list: Value = serde_json::from_str(&etcdctl(server, "member list -w json")).unwrap();
    let names = list["members"].as_array().unwrap().iter().map(|one| one["name"].as_str().unwrap());
    let mut nodes: Vec<String> = names.map(|name| name.split('-').next().unwrap().into()).collect();
    nodes.sort();
    nodes
}

#[track_caller]
pub fn nodes(server: &Container) -> String {
    kubectl(server, "get nodes -o jsonpath='{.items[*].metadata.name}'")
}

/// What the controller manager does to a Node whose kubelet has been silent for a while.
pub fn mark_as_lost(server: &Container, node: &str) {
    let status = json!({"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}});
    kubectl(server, &format!("patch node {node} --subresource status -p '{status}'"));
}

/// The others elect a leader, and accept changes of membership again, only after a while.
pub fn await_a_leader(server: &Container) {
    eventually("etcd has a leader", || {
        let ready = "kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml get --raw /readyz";
        server.command(ready).finish().code == Some(0)
    });
}

pub fn copy(from: &Container, to: &Container, path: &str) {
    fs::copy(from.path(path), to.path(path)).unwrap();
}

#[track_caller]
pub fn assert_runs(machine: &Container, version: &str) {
    run(machine, "status --wait").ok().has(json!({
        "version": version, "running_version": version, "healthy": true, "restart_required": false,
        "interrupted": false, "drift": [], "drained": false,
    }));
}

/// The line of a result that holds this command, as a user would copy it.
#[track_caller]
pub fn printed(run: &Run, command: &str) -> String {
    let mut lines = run.stdout.lines().chain(run.stderr.lines()).map(str::trim);
    let line = lines.find(|line| line.starts_with(&format!("rke2-install {command}")));
    line.unwrap_or_else(|| panic!("no {command} in {run:?}")).replace("rke2-install ", "")
}
