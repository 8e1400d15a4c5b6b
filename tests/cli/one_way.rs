//! What must be there before a step that cannot be undone.

use crate::node::*;
use crate::support::air_gap::archive;
use crate::support::mirror::bundle;
use crate::support::pki::sha256;
use crate::support::release::{Tarball, checksum_name};
use std::fs;

const V35: &str = "v1.35.3+rke2r1";
const V36: &str = "v1.36.0+rke2r1";

#[test]
fn a_profile_is_judged_by_the_release_that_will_read_it() {
    let from = "v1.32.5+rke2r1";
    let to = "v1.32.6+rke2r1";
    let node = Node::member(from, &[to]);
    node.run(&["configure", "--profile", "cis-1.23"]).ok();
    let run = node.refuses(&["upgrade"], 3, "config-invalid").check("config.release", "fail");
    node.follow(&run.fix(), &["upgrade"]).ok();
    node.assert_has(to);
    assert!(node.read(CONFIG).contains("profile: \"cis\""));
}

#[test]
fn a_stopped_server_needs_a_recent_snapshot_and_an_external_database_its_own_backup() {
    let install = ["--version", V36];
    let node = Node::etcd_server(V35, &[V36]);
    let snapshot = format!("{DATA}/server/db/snapshots/etcd-snapshot-1");
    node.write(&format!("{snapshot}.part"), "half");
    node.refuses(&install, 3, "check-failed").check("etcd.snapshot", "fail");
    node.write(&snapshot, "whole");
    node.run(&install).ok().says("etcd-snapshot-1");

    let node = Node::etcd_server(V35, &[V36]);
    node.write(CONFIG, "datastore-endpoint: postgres://db\n");
    node.refuses(&install, 3, "check-failed").says("external datastore");
}

#[test]
fn a_server_keeps_its_external_database_though_the_login_may_change() {
    let node = Node::etcd_server(V35, &[]);
    node.write(CONFIG, "datastore-endpoint: mysql://rke2:old@tcp(db:3306)/prod\n");
    let set = |endpoint: &str| format!("datastore-endpoint=mysql://{endpoint}");
    node.refuses(
        &["configure", "--set", &set("rke2:hunter2@tcp(db:3306)/staging")],
        3,
        "check-failed",
    )
    .check("config.fixed", "fail")
    .never_says("hunter2");
    node.run(&["configure", "--set", &set("rke2:n@w@tcp(db:3306)/prod?tls=true")]).ok();
}

#[test]
fn a_drop_in_does_not_take_a_server_out_of_etcd() {
    let node = Node::etcd_server(V35, &[]);
    node.write(CONFIG, "server: https://127.0.0.1:9\ntoken: secret\n");
    let drop_in = node.outside("roles.yaml");
    fs::write(&drop_in, "disable-etcd: true\n").unwrap();
    let file = format!("/etc/rancher/rke2/config.yaml.d/roles.yaml={}", drop_in.display());
    node.refuses(&["configure", "--file", &file], 3, "check-failed")
        .says("disable-etcd cannot change");
}

fn bundle_of(node: &Node, version: &str, components: &[&str]) -> String {
    let dir = node.outside(&format!("{version}-{}", components.join("-")));
    let folder = bundle(&dir, &Tarball::for_this_system(version).bytes());
    let mut list = fs::read_to_string(dir.join(checksum_name())).unwrap();
    for name in components.iter().map(|component| archive(component)) {
        list.push_str(&format!("{}  {name}\n", sha256(version)));
        fs::write(dir.join(name), version).unwrap();
    }
    fs::write(dir.join(checksum_name()), list).unwrap();
    folder
}

fn air_gapped(role: &str, version: &str, components: &[&str]) -> Node {
    let node = Node::new(&[]);
    node.write(CONFIG, "server: https://127.0.0.1:9\ntoken: secret\n");
    node.run(&["--type", role, "--artifact-path", &bundle_of(&node, version, components)]).ok();
    node.write(&format!("{DATA}/agent/client-kubelet.crt"), "");
    node
}

#[track_caller]
fn assert_needs(node: &Node, version: &str, components: &[&str], missing: &str) {
    let short = bundle_of(node, version, components);
    let run = node.refuses(&["upgrade", "--artifact-path", &short], 3, "check-failed");
    let fix = run.says(&format!("has: {missing};")).fix();

    // The mirror gets all that the release has, and the printed command picks from it.
    let all = bundle_of(node, version, &[components, &[missing, "cilium"]].concat());
    for file in fs::read_dir(all).unwrap().flatten() {
        let name = format!("{version}/{}", file.file_name().display());
        node.mirror.put(&name, fs::read(file.path()).unwrap());
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().to_str().unwrap();
    node.follow(&fix.replace("DIR", folder), &[]).ok();
    node.run(&["upgrade", "--artifact-path", folder]).ok();
}

#[test]
fn a_cluster_keeps_ingress_nginx_when_its_images_leave_the_core_archive() {
    for role in ["server", "agent"] {
        let node = air_gapped(role, V35, &["core", "canal"]);
        assert_needs(&node, V36, &["core", "canal"], "ingress-nginx");
    }
}

#[test]
fn an_agent_needs_the_archives_that_it_had() {
    let node = air_gapped("agent", V1, &["core", "canal", "multus"]);
    assert_needs(&node, V2, &["core", "canal"], "multus");

    let node = air_gapped("agent", V36, &["core", "flannel"]);
    let next = bundle_of(&node, "v1.36.1+rke2r1", &["core", "flannel"]);
    node.run(&["upgrade", "--artifact-path", &next]).ok();

    let node = air_gapped("agent", V35, &["core", "flannel", "traefik"]);
    node.run(&["upgrade", "--artifact-path", &bundle_of(&node, V36, &["core", "flannel"])]).ok();
}
