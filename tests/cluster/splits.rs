//! No command leaves two etcd clusters with one CA, or costs a server its quorum, unnoticed.

use crate::machines::{NEW, copy, kubectl, mark_as_lost, members, nodes, run, write, written};
use crate::site::*;
use crate::support::advice;
use crate::support::run::{Finish, eventually};
use serde_json::json;

const SERVERS: [&str; 3] = ["s1", "s2", "s3"];
const THREE: &str = "name: shop\nservers: {hosts: [s1, s2, s3]}";
const STOP: &str = "stop --pods --skip-check etcd.quorum";

fn found(site: &Site, hosts: &str) {
    site.describe(NEW, hosts);
    site.run("apply --new").ok();
    write(site.host("s1"), "before");
}

#[track_caller]
fn assert_is_one_cluster_with(site: &Site, data: &str) {
    for server in SERVERS.map(|name| site.host(name)) {
        assert_eq!((written(server), members(server).join(" ")), (data.into(), "s1 s2 s3".into()));
    }
    site.assert_is_settled(NEW);
}

#[track_caller]
fn assert_all_fail_for(site: &Site, check: &str) -> String {
    site.run("status").fails(3, "check-failed").check(check, "fail");
    site.run("doctor").fails(3, "check-failed").check(check, "fail").never_says("node.held");
    site.run("apply").fails(3, "check-failed").has(json!({"changed": false})).fix_of(check)
}

#[test]
fn a_restore_that_is_cut_short_and_a_split_by_hand_are_failures_until_they_are_repaired() {
    let site = Site::boot(&SERVERS);
    found(&site, THREE);
    back_up_with_the_lock_inside(&site);
    write(site.host("s2"), "after");
    interrupt_a_restore(&site);
    split_by_hand(&site);
}

/// The backup before a new minor version is made under the lock.
fn back_up_with_the_lock_inside(site: &Site) {
    let lease = json!({
        "apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
        "metadata": {"name": "rke2-install", "namespace": "kube-system"},
        "spec": {"holderIdentity": "ops@laptop (cluster 1)"},
    });
    kubectl(site.host("s1"), &format!("apply -f - <<EOF\n{lease}\nEOF"));
    site.run("backup --output kept.tar").ok();
    kubectl(site.host("s1"), "-n kube-system delete lease rke2-install");
}

fn interrupt_a_restore(site: &Site) {
    let plan = deeds(&site.run("restore kept.tar --dry-run").ok());
    assert_eq!(plan, "stop s2, stop s3, restore s1, rejoin s2, rejoin s3, point s1");

    let mut restore = site.start("restore kept.tar --yes");
    restore.reaches("s1: Done: start");
    site.signal("INT");
    restore.finish().fails(1, "interrupted");
    let s1 = site.host_with_the_program("s1");
    eventually("the job has ended", || {
        s1.command("pgrep -f 'rke2-instal[l].* restore'").finish().code == Some(1)
    });
    run(s1, "status --wait").ok();
    assert_eq!((written(s1), members(s1).join(" ")), ("before".into(), "s1".into()));

    assert!(assert_all_fail_for(site, "cluster.restore").contains("cluster restore FILE"));
    site.run("restart").fails(3, "check-failed").check("cluster.restore", "fail");
    for peer in ["s2", "s3"].map(|name| site.host(name)) {
        let starts = peer.starts();
        peer.sh("if systemctl start rke2-server; then exit 1; fi; ! pgrep -x etcd");
        assert_eq!(peer.starts(), starts);
    }

    site.run("restore kept.tar --yes").ok().never_says("Waiting for the cluster's lock");
    assert_is_one_cluster_with(site, "before");
}

fn split_by_hand(site: &Site) {
    let s3 = site.host_with_the_program("s3");
    write(site.host("s1"), "since");
    let backup = format!("{HOME}/kept.tar");
    copy(&site.operator, s3, &backup);
    run(s3, &format!("restore {backup} --yes --skip-check restore.peers")).ok();
    assert_eq!((written(s3), members(s3).join(" ")), ("before".into(), "s3".into()));

    let fix = assert_all_fail_for(site, "cluster.split");
    let [stop, remove, rejoin] = &advice::commands(&fix)[..] else { panic!("{fix}") };
    s3.sh(stop);
    mark_as_lost(site.host("s1"), "s3");
    site.host("s1").sh(&format!("{} --yes", remove.replace("NAME", "s3")));
    s3.sh(&format!("{} --yes", rejoin.replace("SERVER", "10.9.0.1")));
    assert_is_one_cluster_with(site, "before since");
}

#[test]
fn three_servers_come_back_from_an_uninstall_and_from_new_disks() {
    let site = Site::boot(&["s1", "s2", "s3", "w1"]);
    site.describe(NEW, "servers: {hosts: [s1]}");
    site.run("apply --new").ok();
    site.run("backup --output foreign.tar").ok();
    site.run("uninstall --yes --delete-datastore").ok();

    let all = format!("{THREE}\nagents: {{general: {{hosts: [w1]}}}}");
    found(&site, &all);
    site.run("backup --output kept.tar").ok();
    refuse_to_strand_a_server(&site);

    site.describe(NEW, &all);
    site.run("uninstall --yes --keep-data").ok();
    site.host("s2").sh("test ! -e /usr/local/bin/rke2");
    site.run("apply").ok();
    assert_is_one_cluster_with(&site, "before");

    restore_on_new_disks(&site);
}

fn refuse_to_strand_a_server(site: &Site) {
    site.describe(NEW, &THREE.replace(", s3", ""));
    let refuse = |member: &str| {
        let refused = site.run("uninstall --yes --delete-datastore").fails(3, "check-failed");
        refused.check("cluster.quorum", "fail").says(member).has(json!({"changed": false}));
    };
    refuse("s3");
    for name in SERVERS {
        run(site.host_with_the_program(name), STOP).ok();
    }
    refuse("10.9.0.3");
}

/// Only the agent still knows the cluster.
fn restore_on_new_disks(site: &Site) {
    write(site.host("s1"), "lost");
    for server in SERVERS.map(|name| site.host(name)) {
        run(server, STOP).ok();
        server.sh("rm -rf /etc/rancher /var/lib/rancher /usr/local/*/rke2* \
                   /usr/local/lib/systemd /etc/systemd/system/rke2* /etc/systemd/system/*/rke2*
                   systemctl daemon-reload");
    }
    site.run("apply --new").fails(3, "check-failed").check("cluster.new", "fail");
    let refused = site.run("restore foreign.tar --yes").fails(3, "check-failed");
    refused.says("another CA than w1").has(json!({"changed": false}));
    site.host("s1").sh("test ! -e /var/lib/rancher/rke2; test ! -e /etc/rancher");

    site.run("restore kept.tar --yes").ok();
    assert_is_one_cluster_with(site, "before");
    assert_eq!(nodes(site.host("s2")), "s1 s2 s3 w1");
}
