//! A failed restart restores every file that its run replaced, and nothing that another run did.

use crate::container::*;
use crate::support::run::{Run, eventually};
use crate::upgrades::{NEW_MINOR, OLD_MINOR, agent, assert_runs, server};
use serde_json::json;
use std::process::Stdio;

const CONFIG: &str = "/etc/rancher/rke2/config.yaml";
const REGISTRIES: &str = "/etc/rancher/rke2/registries.yaml";
const MANIFESTS: &str = "/var/lib/rancher/rke2/server/manifests";

/// Ends the run with the signal once it has started the service again.
fn interrupt(node: &Container, arguments: &str, signal: &str) -> Run {
    let starts = node.starts().len();
    let mut command =
        node.command(&format!("echo $$ >/tmp/pid; exec rke2-install --json {arguments}"));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually("the service has started again", || node.starts().len() > starts);
    node.sh(&format!("sleep 0.5; kill -{signal} $(cat /tmp/pid)"));
    Run::from(child.wait_with_output().unwrap())
}

#[test]
fn the_next_run_restores_the_config_of_one_that_was_ended() {
    let (node, _server) = agent("sound");
    let before = node.sh(&format!("cat {CONFIG}"));
    let command = "configure --node-name fatal --restart";
    for signal in ["TERM", "KILL"] {
        assert_ne!(interrupt(&node, command, signal).code, Some(0));
        node.run(command).fails(6, "unhealthy").has(json!({"rolled_back": true}));
        assert_eq!(node.sh(&format!("cat {CONFIG}")), before);
        assert_runs(&node, V1);
    }
}

#[test]
fn registries_other_files_and_the_proxy_come_back_together() {
    let node = server(V1);
    node.sh("cd /srv; echo 'mirrors: {}' >good; echo 'mirrors: {} # fatal' >bad
             echo 'kind: Good' >old.yaml; echo 'kind: fatal' >new.yaml");
    node.sh("cd /srv; echo 'kind: Pod' >pod.yaml; tar cf images.tar good");
    node.sh("echo mine >/etc/own; chown 1234:5678 /etc/own; chmod 664 /etc/own");
    let good = "--registries-from /srv/good --manifest /srv/old.yaml --file /etc/own=/srv/good";
    node.run(&format!("configure {good} --restart")).ok();
    node.sh(&format!(
        "echo 'kind: fatal' >/srv/old.yaml; mkdir /etc/systemd/system/rke2-server.service.d
         printf '[Service]\\nExecStartPre=sh -c \"! grep -rs fatal {REGISTRIES} {MANIFESTS} /etc/default\"' \\
             >/etc/systemd/system/rke2-server.service.d/picky.conf"
    ));
    node.run("--restart").ok();

    node.run(
        "configure --registries-from /srv/bad --manifest /srv/old.yaml --manifest /srv/new.yaml \
         --file /etc/own=/srv/bad --static-pod /srv/pod.yaml --image-archive /srv/images.tar \
         --proxy http://fatal:3128 --skip-check registry --restart",
    )
    .fails(6, "unhealthy")
    .says("is healthy again")
    .has(json!({"rolled_back": true}));
    assert_eq!(
        node.sh(&format!("cat {REGISTRIES} {MANIFESTS}/old.yaml")),
        "mirrors: {}\nkind: Good"
    );
    node.sh(&format!("test ! -e {MANIFESTS}/new.yaml; test ! -e /etc/default/rke2-server"));
    assert_eq!(
        node.sh(
            "stat -c '%u %g %a' /etc/own; cat /var/lib/rancher/rke2-install/replaced/etc/own.1"
        ),
        "1234 5678 664\nmine"
    );
    node.sh("cmp /etc/own /srv/good; cd /var/lib/rancher/rke2/agent
             test ! -e pod-manifests/pod.yaml; test ! -e images/images.tar");
    assert_runs(&node, V1);
}

#[test]
fn a_removed_file_comes_back_and_a_restart_has_its_reasons() {
    let node = server(V1);
    node.sh("cd /srv; echo 'mirrors: {}' >mirrors; echo 'kind: Shop' >shop.yaml");
    let files = "--file /etc/own=/srv/mirrors --file /etc/unused=/srv/mirrors";
    let all = format!("{files} --registries-from /srv/mirrors --manifest /srv/shop.yaml");
    node.run(&format!("configure {all} --restart")).ok();
    node.sh("chown 1234:5678 /etc/own; chmod 664 /etc/own");
    let reasons = |arguments: &str| {
        let steps = node.run(arguments).ok().json()["steps"].take();
        steps.as_array().unwrap().last().unwrap()["reasons"].clone()
    };
    let remove = format!("configure --restart --remove-file {REGISTRIES} --remove-file /etc/own");
    let is_removed = json!([format!("{REGISTRIES} is removed")]);
    assert_eq!(reasons(&format!("{remove} --dry-run")), is_removed);

    let state = format!(
        "stat -c '%u %g %a' /etc/own {REGISTRIES}
         cat /etc/own {REGISTRIES} {MANIFESTS}/shop.yaml /var/lib/rancher/rke2-install/given.json"
    );
    let before = node.sh(&state);
    node.run(&format!("{remove} --remove-file {MANIFESTS}/shop.yaml --node-name fatal"))
        .fails(6, "unhealthy")
        .has(json!({"rolled_back": true}));
    assert_eq!(node.sh(&state), before);

    let starts = node.starts().len();
    let unread = format!("--remove-file {MANIFESTS}/shop.yaml --remove-file /etc/unused");
    node.run(&format!("configure --restart {unread}")).ok().has(json!({"restart_required": false}));
    assert_eq!(node.starts().len(), starts);
    assert_eq!(reasons(&remove), is_removed);

    node.sh(&format!("echo 'debug: true' >>{CONFIG}"));
    let plan = node.sh("rke2-install configure --restart --dry-run");
    assert!(
        plan.contains(&format!("because {CONFIG} changed after the service started")),
        "{plan}"
    );
}

#[test]
fn a_file_that_someone_has_changed_since_is_left_alone() {
    let (node, _server) = agent("sound");
    node.sh("echo 'mirrors: {}' >/srv/registries");
    interrupt(
        &node,
        "configure --node-name fatal --registries-from /srv/registries --restart",
        "KILL",
    );
    node.sh(&format!("echo '# mine' >>{REGISTRIES}"));
    node.run("configure --restart").fails(6, "unhealthy").has(json!({"rolled_back": true}));
    assert_eq!(node.sh(&format!("cat {REGISTRIES}")), "mirrors: {}\n# mine");
    assert_runs(&node, V1);
}

#[test]
fn a_bad_config_does_not_undo_an_earlier_good_upgrade() {
    let (node, _server) = agent("sound");
    interrupt(&node, "upgrade --node-label a=b", "INT").fails(1, "interrupted");
    node.run("status --wait").ok().has(json!({"interrupted": true}));
    let before = node.sh(&format!("cat {CONFIG}"));
    node.run("configure --node-name fatal --restart")
        .fails(6, "unhealthy")
        .has(json!({"version": V2}));
    assert_eq!(node.sh(&format!("cat {CONFIG}")), before);
    assert_runs(&node, V2);
}

#[test]
fn a_service_that_was_stopped_after_an_interrupted_run_stays_stopped() {
    let (node, _server) = agent("sound");
    interrupt(&node, "upgrade", "INT").fails(1, "interrupted");
    node.run("status --wait").ok();
    node.sh("systemctl stop rke2-agent");
    node.run("configure --node-label a=b --restart").ok();
    node.run("status").ok().has(json!({"version": V2, "service": "stopped"}));
}

#[test]
fn a_minor_upgrade_with_a_bad_flag_keeps_the_binary_and_restores_the_config() {
    let node = server(OLD_MINOR);
    node.publish(NEW_MINOR, "sound");
    let before = node.sh(&format!("cat {CONFIG}"));
    node.run(&format!("upgrade --version {NEW_MINOR} --node-name fatal"))
        .fails(6, "unhealthy")
        .says("The new release stays")
        .never_says("--cluster-reset")
        .has(json!({"version": NEW_MINOR, "rolled_back": false}));
    assert_eq!(node.sh(&format!("cat {CONFIG}")), before);
    assert_runs(&node, NEW_MINOR);
}

/// The first release stored a trial as a mark in the receipt, and kept no files for it.
#[test]
fn a_trial_that_the_first_release_left_open_is_finished() {
    let (node, _server) = agent("never-ready");
    interrupt(&node, "upgrade", "KILL");
    node.sh("rm -r /var/lib/rancher/rke2-install/rke2-trial");
    node.run("upgrade --timeout 8s").fails(6, "unhealthy").has(json!({"rolled_back": true}));
    assert_runs(&node, V1);
}

#[test]
fn an_open_config_is_reported_and_closed_without_a_restart() {
    let (node, _server) = agent("sound");
    let mode = || node.sh(&format!("stat -c %a {CONFIG}"));
    node.sh(&format!("chmod 644 {CONFIG}"));
    node.follow(&node.run("doctor").check("config.access", "warn").fix_of("config.access"));
    assert_eq!(mode(), "600");

    node.sh(&format!("chmod 644 {CONFIG}"));
    assert_eq!(node.run("configure --restart").ok().actions()[0], "protect-config");
    assert_eq!(mode(), "600");
    assert_runs(&node, V1);
    assert_eq!(node.starts(), [V1]);
}
