//! What must be there before a server takes a step that cannot be undone.

use crate::container::*;
use crate::services::join;
use crate::support::advice;
use crate::support::pki::Identity;
use crate::support::run::Finish;
use crate::support::supervisor::{Supervisor, cluster_settings};
use crate::upgrades::{NEW_MINOR, OLD_MINOR, assert_runs, server};
use serde_json::json;

#[test]
fn a_snapshot_that_rke2_did_not_write_stops_the_upgrade() {
    let node = server(OLD_MINOR);
    node.publish(NEW_MINOR, "sound");
    node.sh("cd /var/lib/rancher/rke2/server/db; mkdir snapshots
             mount -t tmpfs -o size=4k tmpfs snapshots; ! cat /dev/zero >snapshots/filler");
    let upgrade = format!("upgrade --version {NEW_MINOR}");
    node.run(&upgrade).fails(3, "check-failed").says("wrote no etcd snapshot");
    assert_runs(&node, OLD_MINOR);

    node.sh("systemctl stop rke2-server; umount /var/lib/rancher/rke2/server/db/snapshots");
    node.follow(&node.run(&format!("--version {NEW_MINOR}")).fails(3, "check-failed").fix());
    node.run(&upgrade).ok();
}

#[test]
fn cgroup_v1_stops_a_release_whose_kubelet_exits_on_it() {
    let node = Container::boot();
    node.publish(OLD_MINOR, "sound");
    node.run("--start").ok();
    node.publish(NEW_MINOR, "sound");
    // Only this command sees a folder like that of cgroup v1.
    let upgrade = |more: &str| {
        let script = format!(
            "mount -t tmpfs tmpfs /sys/fs/cgroup; mkdir /sys/fs/cgroup/memory /sys/fs/cgroup/cpuset
             rke2-install --json upgrade --version {NEW_MINOR} {more}"
        );
        node.command(&format!("unshare --mount sh -ec '{script}'")).finish()
    };
    let run = upgrade("").fails(3, "check-failed").check("host.cgroups", "fail");
    upgrade(&advice::commands(&run.has(json!({"changed": false})).fix())[0]).ok();
    assert_runs(&node, NEW_MINOR);
}

#[test]
fn an_upgrade_with_no_archive_and_no_registry_is_refused() {
    let mut node = Container::boot();
    let cluster = Supervisor::with_ca(&Identity::ca("cluster-ca", &[]));
    let _server =
        Supervisor { settings: Some(cluster_settings("canal", "")), ..cluster }.start(9345);
    node.run(&join()).ok();
    node.publish(V2, "cannot-pull");
    node.docker_hub = None;
    node.run("upgrade --timeout 5s").fails(3, "check-failed").check("registry.image", "fail");
    assert_runs(&node, V1);
}

#[test]
fn a_value_that_rke2_dies_on_stops_the_upgrade() {
    let node = server(V1);
    node.publish(V2, "sound");
    node.sh("echo 'egress-selector-mode: off2' >>/etc/rancher/rke2/config.yaml");
    node.run("upgrade").fails(3, "config-invalid").says("egress-selector-mode");
    assert_eq!(node.starts(), [V1]);
}
