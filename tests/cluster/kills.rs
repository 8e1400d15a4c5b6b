//! A restore and a rejoin of real etcd, killed at each stage. tests/crash has every system call, but
//! without RKE2.

use crate::container::Container;
use crate::machines::*;
use crate::support::run::{Finish, eventually};
use std::process::Stdio;

const HOLD: &str = "/etc/systemd/system/rke2-server.service.d/90-rke2-install-hold.conf";

/// Kills the command and all its children, as soon as the shell condition holds.
fn kill_when(server: &Container, command: &str, condition: &str) {
    let script = format!(
        "setsid rke2-install {command} --yes & own=$!
         until {condition}; do kill -0 $own; done; kill -KILL -$own"
    );
    server.command(&script).stdin(Stdio::null()).finish().ok();
}

/// After a reboot, systemd would start a server that is not held.
fn assert_founds_no_empty_cluster(server: &Container) {
    if server.path(HOLD).exists() {
        server.sh(
            "systemctl daemon-reload; systemctl stop rke2-server; ! systemctl start rke2-server",
        );
        run(server, "start").check("node.held", "fail");
    } else {
        run(server, "start").ok();
        assert_ne!(etcdctl(server, "get key --print-value-only"), "");
    }
}

#[test]
fn a_killed_restore_or_rejoin_is_finished_by_the_same_command() {
    let [s1, s2] = machines();
    found_a_cluster(&[&s1], &format!("--version {NEW} {ONLY_ETCD}"));
    etcdctl(&s1, "put key saved");
    run(&s1, "backup --output /srv/backup").ok();
    let restore = "restore /srv/backup";
    let stages = [
        "test -e /var/lib/rancher/rke2/server/restoring/snapshot".into(),
        format!("test -e {HOLD}"),
        "pgrep -f cluster-reset-restore-pat[h]".into(),
        format!("! test -e {DB}/etcd/name"),
        format!("test -e {DB}/reset-flag"),
        format!("test -e {DB}/reset-flag && ! test -e {HOLD}"),
    ];
    for (round, stage) in stages.iter().enumerate() {
        etcdctl(&s1, &format!("put key written-in-round-{round}"));
        kill_when(&s1, restore, stage);
        assert_founds_no_empty_cluster(&s1);
        run(&s1, &format!("{restore} --yes")).ok();
        assert_eq!(etcdctl(&s1, "get key --print-value-only"), "saved", "{stage}");
        s1.sh(&format!("grep -rq written-in-round-{round} {DB}/etcd-old-*/member/wal"));
    }

    // It has a cluster of its own, with the same CAs.
    copy(&s1, &s2, "/srv/backup");
    run(&s2, &format!("{restore} --node-name s2 --node-ip auto --skip-check restore.peers")).ok();
    etcdctl(&s1, "put key of-s1");
    let rejoin = format!("rejoin --server 10.9.0.1 --version {NEW}");
    for stage in [format!("test -e {HOLD}"), format!("! test -e {DB}/etcd/member")] {
        kill_when(&s2, &rejoin, &stage);
    }
    run(&s2, &format!("{rejoin} --yes")).ok();
    eventually("s2 has the data", || etcdctl(&s2, "get key --print-value-only") == "of-s1");
    assert_eq!(members(&s1), ["s1", "s2"]);
}
