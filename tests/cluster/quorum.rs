//! No command takes the quorum from a cluster that works, and one that has lost it comes back.

use crate::container::Container;
use crate::machines::*;
use crate::support::advice;
use crate::support::run::{Finish, eventually};
use serde_json::json;

#[track_caller]
fn assert_is_refused(server: &Container, command: &str) {
    let process = server.main_pid("rke2-server");
    run(server, command)
        .fails(3, "check-failed")
        .check("etcd.quorum", "fail")
        .has(json!({"changed": false}));
    assert_eq!(server.main_pid("rke2-server"), process, "{command}");
}

#[test]
fn a_server_that_the_quorum_depends_on_is_left_running() {
    let [s1, s2, s3, _with_the_bridge] = machines();
    found_a_cluster(&[&s1, &s2, &s3], &format!("--version {NEW}"));
    run(&s1, "remove-node s3 --yes").fails(3, "check-failed").check("node.alive", "fail");
    drop(s3);
    await_a_leader(&s1);
    let status = run(&s1, "status").ok().check("etcd.health", "warn").json();
    let answers = status["etcd_members"].as_array().unwrap().iter().map(|one| &one["answers"]);
    assert_eq!(answers.collect::<Vec<_>>(), [true, true, false]);

    s1.publish("v1.34.3+rke2r2", "sound");
    mark_as_lost(&s1, "s2");
    for command in [
        "restart",
        "restart --drain",
        "stop",
        "stop --pods",
        "upgrade --version v1.34.3+rke2r2",
        "configure --set debug=true --restart",
        "--start --restart --node-label a=b",
        "uninstall --yes --delete-datastore",
        "uninstall --yes --keep-data",
        "uninstall --yes --delete-datastore --leave",
        "remove-node s2 --yes --skip-check node.alive",
    ] {
        assert_is_refused(&s1, command);
    }
    write(&s1, "still");

    mark_as_lost(&s1, "s3");
    let removal = run(&s1, "remove-node s3 --yes").ok();
    assert_eq!(removal.actions(), ["remove-member", "delete-node", "delete-password"]);
    assert_eq!((members(&s2).join(" "), nodes(&s2)), ("s1 s2".into(), "s1 s2".into()));
    assert!(!kubectl(&s2, "get secrets -n kube-system").contains("s3"));
    run(&s1, "remove-node s3 --yes").ok().has(json!({"changed": false}));

    // Of two members neither can be spared, but one can leave.
    assert_is_refused(&s1, "stop");
    run(&s1, "restart").ok().check("etcd.quorum", "warn");
    run(&s1, "uninstall --leave --yes --delete-datastore").ok().has(json!({"leftovers": []}));
    await_a_leader(&s2);
    write(&s2, "alone");
    assert_eq!((members(&s2).join(" "), nodes(&s2)), ("s2".into(), "s2".into()));
    run(&s2, "uninstall --leave --yes --delete-datastore").fails(3, "check-failed");

    // Its name is free again, and nothing keeps it from starting.
    run(&s1, "--type server --token secret --node-ip auto --server 10.9.0.2 --node-name s1").ok();
    assert_eq!(members(&s1), ["s1", "s2"]);
}

/// As the diagnosis tells it.
fn replace_a_damaged_member(damaged: &Container, healthy: &Container) {
    run(damaged, "stop --pods").ok().check("etcd.quorum", "pass");
    damaged.sh(&format!("dd if=/dev/urandom of={DB}/etcd/member/snap/db bs=4k seek=2 count=2000"));
    let fix = run(damaged, "start").fails(6, "unhealthy").fix_of("log.etcd-damaged");
    let commands = advice::commands(&fix.replace("NAME", "s2").replace("THAT_SERVER", "10.9.0.3"));
    damaged.sh(&commands[0]);
    mark_as_lost(healthy, "s2");
    healthy.sh(&format!("{} --yes", commands[1]));
    damaged.sh(&format!("{} --yes", commands[2]));
    assert_eq!((written(damaged), members(healthy).len()), ("before".into(), 3));
}

#[test]
fn a_cluster_comes_back_from_a_damaged_member_and_from_a_lost_quorum() {
    let [s1, s2, s3] = machines();
    found_a_cluster(&[&s1, &s2, &s3], &format!("--version {NEW}"));
    write(&s3, "before");
    replace_a_damaged_member(&s2, &s3);
    s3.sh("/usr/local/bin/rke2 etcd-snapshot save");
    write(&s3, "last");
    drop((s1, s2));

    // As RKE2's service waits for etcd for ever, this is how such a server is usually found.
    s3.command("systemctl restart --no-block rke2-server").finish().ok();
    let mut commands = Vec::new();
    eventually("doctor names the way out", || {
        let checks = run(&s3, "doctor").json()["checks"].take();
        let mut fixes = checks.as_array().unwrap().iter().filter_map(|check| check["fix"].as_str());
        commands = advice::commands(fixes.find(|fix| fix.contains("survivor")).unwrap_or_default());
        !commands.is_empty()
    });
    s3.sh(&format!("cd /srv; {}; {} --yes", commands[0], commands[1]));
    assert_runs(&s3, NEW);
    write(&s3, "later");
    assert_eq!((written(&s3), members(&s3).join(" ")), ("before last later".into(), "s3".into()));
}

#[test]
fn the_member_of_a_node_with_an_id_in_its_name_is_found() {
    let [s1, s2, _with_the_bridge] = machines();
    found_a_cluster(&[&s1, &s2], &format!("--version {NEW} --set with-node-id=true"));
    let first = format!("s1-{}", s1.sh("cat /etc/rancher/node/id"));
    assert_eq!(members(&s1), ["s1", "s2"]);

    let leave = "uninstall --leave --yes --delete-datastore";
    run(&s2, leave).ok().check("etcd.quorum", "pass");
    await_a_leader(&s1);
    assert_eq!((members(&s1).join(" "), nodes(&s1)), ("s1".into(), first.clone()));
    // Its member's name stands for the Node too.
    run(&s1, "remove-node s1 --yes").fails(3, "check-failed").says("only member");
}
