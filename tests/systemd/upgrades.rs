use crate::container::*;
use crate::services::{join, supervisor};
use crate::support::http::Server;
use crate::support::pki::Identity;
use crate::support::run::{Finish, Run, eventually};
use crate::support::supervisor::Supervisor;
use serde_json::json;
use std::process::Stdio;

pub const OLD_MINOR: &str = "v1.34.1+rke2r1";
pub const NEW_MINOR: &str = "v1.35.0+rke2r1";

pub fn agent(next: &str) -> (Container, Server) {
    let node = Container::boot();
    let server = supervisor();
    node.run(&join()).ok();
    node.publish(V2, next);
    (node, server)
}

/// The machine that runs the tests may have either kind of cgroups.
pub const ANY_CGROUPS: &str = "--set kubelet-arg=fail-cgroupv1=false";

pub fn server(version: &str) -> Container {
    let node = Container::boot();
    node.publish(version, "sound");
    node.run(&format!("--start {ANY_CGROUPS}")).ok();
    node
}

#[track_caller]
pub fn assert_runs(node: &Container, version: &str) {
    node.run("status").ok().has(json!({
        "version": version, "running_version": version, "healthy": true, "restart_required": false, "interrupted": false, "drift": [],
    }));
}

#[test]
fn a_good_upgrade_restarts_once_and_can_be_rolled_back() {
    let (node, _server) = agent("sound");
    // The ten seconds that it must stay up do not count against a short time-out.
    node.run("upgrade --timeout 6s")
        .ok()
        .has(json!({"version": V2, "rolled_back": false, "restart_required": false}));
    assert_runs(&node, V2);
    node.run("upgrade").ok().has(json!({"changed": false}));
    node.run("rollback").ok().has(json!({"version": V1, "rolled_back": true}));
    assert_runs(&node, V1);
    assert_eq!(node.starts(), [V1, V2, V1]);
}

#[track_caller]
fn assert_rolled_back(behaviour: &str, arguments: &str, reason: &str) {
    let (node, _server) = agent(behaviour);
    let run =
        node.run(arguments).fails(6, "unhealthy").has(json!({"version": V1, "rolled_back": true}));
    run.says(reason).says(&format!("rolled back to {V1}, and is healthy again"));
    assert_runs(&node, V1);
    assert!(!node.sh("cat /etc/rancher/rke2/config.yaml").contains("node-name"));
}

#[test]
fn a_crash_looping_release_is_rolled_back_without_the_whole_wait() {
    assert_rolled_back("crashes", "upgrade --node-name new --timeout 10m", "keeps crashing");
}

#[test]
fn a_release_that_never_becomes_ready_is_rolled_back() {
    assert_rolled_back(
        "never-ready",
        &format!("install --restart --version {V2} --timeout 8s"),
        "something that never comes",
    );
}

#[test]
fn a_release_that_dies_after_five_seconds_is_rolled_back() {
    assert_rolled_back("dies-later", "upgrade --timeout 14s", "dies after a while");
}

#[test]
fn a_config_that_breaks_the_service_is_taken_back() {
    let (node, _server) = agent("sound");
    let before = node.sh("cat /etc/rancher/rke2/config.yaml");
    node.run("configure --node-name fatal --restart")
        .fails(6, "unhealthy")
        .says("rolled back to the earlier config");
    assert_eq!(node.sh("cat /etc/rancher/rke2/config.yaml"), before);
    assert_runs(&node, V1);
}

#[test]
fn a_run_that_died_between_swap_and_restart_is_finished_by_the_next() {
    let (node, _server) = agent("sound");
    node.sh(r#"mkdir /tmp/bin; printf '#!/bin/sh\n[ $1 = restart ] && exec kill -9 $PPID\nexec /usr/bin/systemctl "$@"' >/tmp/bin/systemctl; chmod +x /tmp/bin/*"#);
    assert_ne!(node.command("PATH=/tmp/bin:$PATH rke2-install upgrade").finish().code, Some(0));
    node.run("status").ok().has(json!({"version": V2, "running_version": V1, "restart_required": true, "interrupted": true, "healthy": true}));
    node.run(&format!("upgrade --version {V2}")).ok();
    assert_runs(&node, V2);
    assert_eq!(node.starts(), [V1, V2]);
}

#[test]
fn a_bad_upgrade_that_was_interrupted_is_rolled_back_by_the_next_run() {
    let (node, _server) = agent("never-ready");
    let child = node
        .command("echo $$ >/tmp/pid; exec rke2-install upgrade --json")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("the new release has started", || node.starts().len() == 2);
    node.sh("kill -TERM $(cat /tmp/pid)");
    Run::from(child.wait_with_output().unwrap()).fails(1, "interrupted");
    node.run("status").ok().has(json!({"version": V2, "interrupted": true}));
    node.run("upgrade --timeout 8s").fails(6, "unhealthy").has(json!({"rolled_back": true}));
    assert_runs(&node, V1);
}

#[test]
fn the_release_that_last_ran_stays_the_one_to_go_back_to() {
    let (node, _server) = agent("sound");
    node.run(&format!("--version {V2}")).ok();
    node.publish("v1.33.3+rke2r1", "crashes");
    node.run("upgrade").fails(6, "unhealthy").has(json!({"version": V1}));
    assert_runs(&node, V1);
}

#[test]
fn a_binary_replaced_under_the_service_is_seen_and_restarted_into() {
    let (node, _server) = agent("sound");
    node.sh(&format!("rke2-install -q --root /tmp/other --version {V2}; mv /tmp/other/usr/local/bin/rke2 /usr/local/bin/"));
    node.run("status")
        .ok()
        .has(json!({"version": V2, "running_version": V1, "restart_required": true}));
    node.run("upgrade").ok();
    assert_runs(&node, V2);
}

#[test]
fn a_server_saves_a_snapshot_first_and_a_bad_patch_is_rolled_back() {
    let node = server(V1);
    node.publish(V2, "old-api");
    node.sh("touch /var/lib/rancher/rke2/server/db/snapshots");
    node.run("upgrade")
        .fails(3, "check-failed")
        .says("failed to get etcd-snapshot-dir")
        .has(json!({"changed": false, "version": V1}));
    node.sh("rm /var/lib/rancher/rke2/server/db/snapshots");
    let run = node
        .run("upgrade --timeout 12s")
        .fails(6, "unhealthy")
        .says("the API server reports v1.30.0")
        .has(json!({"rolled_back": true}));
    assert_eq!(run.actions()[..2], ["etcd-snapshot", "install-release"]);
    node.sh("cd /var/lib/rancher/rke2/server
             tar xOf backups/pre-upgrade-v1.33.1*.tar database/snapshot |
                 cmp - db/snapshots/pre-upgrade-v1.33.1-rke2r1-*");
    assert_runs(&node, V1);
}

#[test]
fn a_snapshot_that_could_not_be_restored_stops_the_upgrade() {
    let faults =
        [("damaged-snapshots", "SHA-256"), ("snapshots-of-another-token", "does not open")];
    for (behaviour, cause) in faults {
        let node = Container::boot();
        node.publish(OLD_MINOR, behaviour);
        node.run(&format!("--start {ANY_CGROUPS}")).ok();
        node.publish(NEW_MINOR, "sound");
        node.run(&format!("upgrade --version {NEW_MINOR}")).fails(3, "check-failed").says(cause);
        assert_eq!(node.starts(), [OLD_MINOR]);
    }
}

#[test]
fn a_bucket_that_is_down_stops_no_backup_and_no_upgrade() {
    let node = Container::boot();
    node.run("--start --set etcd-s3=true").ok();
    node.command("/usr/local/bin/rke2 etcd-snapshot save").finish().says("S3 client");
    node.run("backup --output /srv/backup").ok().never_says("not deleted");
    assert_eq!(node.sh("ls /var/lib/rancher/rke2/server/db/snapshots"), "");
    node.publish(V2, "sound");
    node.run("upgrade").ok().says("The backup is");
}

#[test]
fn a_rollback_needs_the_runtime_that_the_newer_release_has_deleted() {
    let [old, new] = ["v1.34.6+rke2r1", "v1.34.7+rke2r1"];
    let mut node = Container::boot();
    let cluster = Supervisor::for_agents(&Identity::ca("cluster-ca", &[]));
    let _server = Supervisor { version: Some(new), ..cluster }.start(9345);
    node.publish(old, "sound");
    node.run(&format!("{} --version {old}", join())).ok();
    node.publish(new, "sound");
    node.run(&format!("upgrade --version {new}")).ok();
    node.run("rollback --dry-run").ok().check("registry.image", "pass");

    node.docker_hub = None;
    let refused = node.run("rollback").fails(3, "check-failed").check("registry.image", "fail");
    assert!(refused.fix().contains(&format!("download --version {old} --images")));
    assert_runs(&node, new);
    node.sh("cd /var/lib/rancher/rke2/agent; mkdir -p images; touch images/rke2-images.tar.zst");
    node.run("rollback --dry-run").ok().check("registry.image", "pass");
    node.sh("rm /var/lib/rancher/rke2/agent/images/rke2-images.tar.zst");

    // A run that has failed goes back all the same, since the release that it leaves is broken.
    node.publish("v1.34.8+rke2r1", "never-ready");
    node.run("upgrade --version v1.34.8+rke2r1 --skip-check registry.image --timeout 8s")
        .fails(6, "unhealthy")
        .has(json!({"rolled_back": true}))
        .says("download --version v1.34.7+rke2r1 --images");
}

#[test]
fn a_server_never_goes_back_across_a_minor_that_has_started() {
    let node = server(OLD_MINOR);
    node.publish(NEW_MINOR, "crashes");
    // While the old process runs, the new release cannot have touched the data.
    node.run(&format!("--version {NEW_MINOR}")).ok();
    node.run("rollback").ok();
    assert_runs(&node, OLD_MINOR);

    let run = node
        .run(&format!("upgrade --version {NEW_MINOR}"))
        .fails(6, "unhealthy")
        .has(json!({"version": NEW_MINOR, "rolled_back": false}));
    run.says("not rolled back").says("rke2-install rollback --restore");
    node.run("rollback").fails(3, "check-failed").check("etcd.downgrade", "fail");

    assert!(node.starts().iter().skip(2).all(|version| version == NEW_MINOR));

    node.publish("v1.35.1+rke2r1", "sound");
    node.run("upgrade").ok();
    assert_runs(&node, "v1.35.1+rke2r1");
    node.run(&format!("--version {OLD_MINOR} --skip-check etcd,version")).fails(3, "check-failed");
}

#[test]
fn a_service_that_was_stopped_on_purpose_stays_stopped() {
    let (node, _server) = agent("sound");
    node.sh("systemctl stop rke2-agent");
    node.run("upgrade").ok();
    node.run("status").ok().has(json!({"version": V2, "service": "stopped"}));
    node.run("status --wait --timeout 1s").fails(6, "unhealthy").has(json!({"healthy": false}));
    node.sh("systemd-run -q --on-active=1s --timer-property=AccuracySec=10ms systemctl start rke2-agent");
    node.run("status --wait").ok().has(json!({"healthy": true, "running_version": V2}));
}
