//! Changes that someone else made to a node that runs.

use crate::container::*;
use crate::upgrades::{agent, assert_runs, server};
use serde_json::json;

#[test]
fn an_edit_by_hand_makes_a_restart_due() {
    let (node, _server) = agent("sound");
    let edits = [
        "echo 'debug: true' >>config.yaml",
        "mkdir config.yaml.d; echo 'node-label: [a=b]' >config.yaml.d/10.yaml",
        "echo 'mirrors: {}' >registries.yaml",
        "rm -r config.yaml.d",
        "echo GOGC=50 >/etc/default/rke2-agent",
    ];
    for edit in edits {
        node.sh(&format!("cd /etc/rancher/rke2; {edit}"));
        node.run("status").ok().has(json!({"restart_required": true}));
        node.follow(&node.run("doctor").fix_of("node.restart"));
        assert_runs(&node, V1);
    }
    node.sh("touch /etc/rancher/rke2/config.yaml");
    node.run("--restart").ok().has(json!({"changed": false}));
    assert_eq!(node.starts().len(), 1 + edits.len());
}

#[test]
fn a_masked_unit_is_named_before_anything_changes() {
    let (node, _server) = agent("sound");
    for until in ["", "--runtime"] {
        node.sh(&format!("systemctl mask {until} rke2-agent"));
        let run = node.run("upgrade").fails(3, "check-failed").has(json!({"changed": false}));
        node.follow(&run.check("node.masked", "fail").fix());
    }
    node.run("upgrade").ok();
    assert_runs(&node, V2);
}

#[test]
fn a_server_with_its_own_command_line_gets_its_snapshot() {
    let node = Container::boot();
    node.sh("mkdir -p /etc/systemd/system/rke2-server.service.d
             echo 'data-dir: /srv/rke2' >/srv/own.yaml
             printf '[Service]\\nExecStart=\\nExecStart=/usr/local/bin/rke2 server --config /srv/own.yaml' \
                 >/etc/systemd/system/rke2-server.service.d/own.conf");
    node.run("--start").ok();
    node.publish(V2, "sound");
    node.run("upgrade --node-name one").ok();
    node.sh("ls /srv/rke2/server/db/snapshots/pre-upgrade-*; grep one /srv/own.yaml");
    assert!(!node.path("/etc/rancher/rke2/config.yaml").exists());
}

#[test]
fn a_data_dir_that_was_edited_under_the_service_is_not_restarted_into() {
    let node = server(V1);
    node.sh("echo 'data-dir: /srv/empty' >>/etc/rancher/rke2/config.yaml");
    for arguments in ["--restart", "uninstall --yes"] {
        node.run(arguments).fails(3, "check-failed").check("config.data-dir", "fail");
    }
}
