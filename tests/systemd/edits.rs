//! Changes that someone else made to a node that runs.

use crate::container::*;
use crate::upgrades::{agent, assert_runs, server};
use serde_json::json;

const CHART: &str = "/var/lib/rancher/rke2/server/manifests/shop.yaml";
const WRITE_A_CHART: &str = "printf '%s\\n' '# Ours.' 'apiVersion: helm.cattle.io/v1' \
    'kind: HelmChart' 'metadata: {name: shop}' 'spec: {chart: shop, version: 1.0.0}' >/srv/shop.yaml";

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

#[test]
fn a_helm_chart_that_rke2_has_rewritten_is_in_place() {
    let node = server(V1);
    node.sh(WRITE_A_CHART);
    node.run("configure --manifest /srv/shop.yaml").ok();
    node.run("restart").ok();
    node.sh(&format!("grep global.clusterCIDR {CHART}"));

    node.run("--start --restart --manifest /srv/shop.yaml").ok().has(json!({"changed": false}));
    assert_runs(&node, V1);

    node.sh("sed -i s/1.0.0/2.0.0/ /srv/shop.yaml");
    node.run("configure --manifest /srv/shop.yaml").ok();
    node.sh(&format!("cmp /srv/shop.yaml {CHART}"));
}

/// The variable moves the config, so the file that gets the edit shows what was read.
#[test]
fn an_environment_file_is_read_as_systemd_reads_it() {
    let node = Container::boot();
    node.run("").ok();
    for content in [
        &b"# caf\xE9\nRKE2_CONFIG_FILE=/srv/a.yaml\n"[..],
        b"RKE2_CONFIG_FILE=/srv/a.yaml\nPLACE=caf\xE9\n",
        b"\xEF\xBB\xBFRKE2_CONFIG_FILE=/srv/a.yaml\n",
        b"export RKE2_CONFIG_FILE=/srv/a.yaml\n",
        b"  RKE2_CONFIG_FILE = /srv/a.yaml \r\n",
        b"RKE2_CONFIG_FILE=/srv/\\\na\\-b.yaml",
        b"RKE2_CONFIG_FILE='/srv/'\"a\\$b\".yaml\n",
        b"NOTE=\"one\nRKE2_CONFIG_FILE=/srv/a.yaml\n\"\n",
        b"RKE2_CONFIG_FILE=/srv/a.yaml\n\0",
    ] {
        std::fs::write(node.path("/etc/default/rke2-server"), content).unwrap();
        let config = node.sh("systemd-run -q --pipe -p EnvironmentFile=-/etc/default/rke2-server \
             printenv RKE2_CONFIG_FILE || echo /etc/rancher/rke2/config.yaml");
        node.run("configure --set debug=true").ok();
        assert!(node.path(&config).exists(), "{config} for {}", content.escape_ascii());
        std::fs::remove_file(node.path(&config)).unwrap();
    }
}

#[test]
fn a_helm_chart_that_rke2_has_rewritten_is_still_rolled_back() {
    let node = server(V1);
    node.sh(&format!(
        "{WRITE_A_CHART}; mkdir -p /etc/systemd/system/rke2-server.service.d
         printf '[Service]\\nExecStartPost=sh -c \"! grep -s fatal {CHART}\"' \
             >/etc/systemd/system/rke2-server.service.d/picky.conf"
    ));
    node.run("configure --manifest /srv/shop.yaml --restart").ok();
    let before = node.sh(&format!("grep -C99 global.clusterCIDR {CHART}"));

    node.sh("sed -i s/1.0.0/fatal/ /srv/shop.yaml");
    let run = node.run("configure --manifest /srv/shop.yaml --set debug=true --restart");
    run.fails(6, "unhealthy").says("is healthy again").has(json!({"rolled_back": true}));
    assert_eq!(node.sh(&format!("cat {CHART}")), before);
}
