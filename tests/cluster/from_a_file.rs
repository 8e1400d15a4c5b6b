//! A cluster's life, from one file.

use crate::machines::{NEW, OLD, kubectl, members, nodes, write, written};
use crate::site::*;
use crate::support::mirror::bundle;
use crate::support::release::{Tarball, labelled, stand_in_program};
use crate::support::run::Finish;
use crate::writer::Writer;
use serde_json::json;

const THREE: &str = "servers: {hosts: [s1, s2, s3]}\n";
const ALL: &str = "restart s1, restart s2, restart s3, restart w1, restart w2, restart w3";

fn agents(hosts: &str) -> String {
    format!(
        "agents: {{general: {{hosts: [{hosts}]}}}}\nrollout: {{at-once: 100%, after-node: ./hook}}"
    )
}

fn server_of(site: &Site, host: &str) -> String {
    site.host(host).sh(&format!("sed -n 's/^server: //p' {CONFIG} | tr -d '\"'"))
}

#[test]
fn a_cluster_is_founded_grown_changed_upgraded_restored_and_removed() {
    let site = Site::boot(&SIX);
    site.as_ops("printf '#!/bin/sh\\necho \"$1=$2\" >>hooked' >hook; chmod +x hook").finish().ok();
    found_and_grow(&site);
    let writer = Writer::start(&site, "during");
    change_a_setting(&site);
    upgrade(&site);
    writer.assert_nothing_was_refused_or_lost();
    go_back_a_minor(&site);
    remove_nodes(&site);

    site.run("uninstall --yes")
        .fails(3, "check-failed")
        .says("--delete-datastore")
        .has(json!({"changed": false}));
    site.run("uninstall --delete-datastore").fails(2, "usage").says("--yes");
    let foreign = include_bytes!("../fixtures/format-1/backup-of-etcd.tar");
    site.write("foreign.tar", foreign);
    site.run("backup --output foreign.tar --dry-run").fails(2, "usage").says("another cluster");
    site.run("backup --output kept.tar").ok();
    site.run("backup --output kept.tar --dry-run").ok();
    let removal = site.run("uninstall --delete-datastore --yes").ok();
    assert_eq!(deeds(&removal), "uninstall s2, uninstall s3, uninstall w1, uninstall w2");
    assert_eq!(site.host("s2").sh("find /var/lib /etc -path '*/rancher*'"), "");
    // An uninstall keeps the copy of a file that an apply has removed outside RKE2's folders.
    let left = site.host("w1").sh("find /var/lib /etc -path '*/rancher*' | LC_ALL=C sort");
    let expected = [
        "/var/lib/rancher",
        "/var/lib/rancher/rke2-install",
        "/var/lib/rancher/rke2-install/lock",
        "/var/lib/rancher/rke2-install/replaced",
        "/var/lib/rancher/rke2-install/replaced/etc",
        "/var/lib/rancher/rke2-install/replaced/etc/a 'b.1",
    ];
    assert_eq!(left, expected.join("\n"));

    // The same names come back on bare machines.
    site.publish(PATCH, "sound");
    site.describe(PATCH, "servers: {hosts: [s3]}\nagents: {general: {hosts: [w1]}}");
    assert_eq!(deeds(&site.run("restore kept.tar").ok()), "restore s3, join w1");
    assert_eq!(written(site.host("s3")), "before");
    site.run("status").ok().check("cluster.unlisted", "warn").says("s2, w2");
}

fn found_and_grow(site: &Site) {
    site.describe(OLD, &format!("servers: {{hosts: [s1]}}\n{}", agents("w1")));
    site.run("apply").fails(3, "check-failed").check("cluster.new", "fail");
    assert_eq!(deeds(&site.run("apply --new --dry-run").ok()), "found s1, join w1");
    site.host("s1").sh("! test -e /etc/rancher");
    let founded =
        site.run("apply --new").ok().never_says("generated").says("w1: Done: start rke2-agent");
    assert_eq!(deeds(&founded.never_says("config.agent-token")), "found s1, join w1");
    assert_eq!(site.as_ops("cat hooked").finish().stdout, "s1=s1\nw1=w1\n");
    site.host("w1").sh("/usr/local/bin/rke2-install status");

    site.describe(OLD, &format!("{THREE}{}", agents("w1, w2, w3")));
    assert_eq!(deeds(&site.run("apply").ok()), "join s2, join s3, join w2, join w3, point s1");
    assert_eq!(site.starts(&SIX), [1; 6]);
    assert_eq!(
        [server_of(site, "s1"), server_of(site, "w3")],
        ["https://10.9.0.2:9345", "https://10.9.0.1:9345"]
    );
    assert_eq!(members(site.host("s2")), ["s1", "s2", "s3"]);
    site.assert_is_settled(OLD);
    write(site.host("s1"), "before");
}

fn change_a_setting(site: &Site) {
    const AWKWARD: &str = "it's $(id) `id` \"é\" ; * #";
    site.write("manifests/a b.yaml", "kind: Namespace\n");
    site.write("the note", AWKWARD);
    site.host("w2").sh(&format!("echo '# ours' >>{CONFIG}; echo 'debug: true' >>{CONFIG}"));
    let own = json!({"host": "w1", "config": {"kube-proxy-extra-env": [format!("A={AWKWARD}")]}, "files": {"/etc/a 'b": "the note"}});
    site.run("apply --dry-run").ok().check("cluster.drift", "warn").never_says("-debug: true");
    site.describe(
        OLD,
        &format!(
            "servers: {{hosts: [s1, s2, s3], manifests: manifests}}\n{}",
            agents(&format!("{own}, {{host: w2, config: {{debug: null}}}}, w3"))
        ),
    );

    let plan = site.as_ops("rke2-install cluster apply --dry-run").finish().ok();
    plan.says("-debug: true").says("These would restart: w1, w2\n").never_says("$(id)");
    assert_eq!(
        deeds(&site.run("apply").ok()),
        "change s1, change s2, change s3, restart w1, restart w2"
    );
    assert_eq!(site.starts(&SIX), [1, 1, 1, 2, 2, 1]);
    assert_eq!(site.host("w1").sh("cat \"/etc/a 'b\""), AWKWARD);
    let config: serde_json::Value =
        serde_saphyr::from_str(&site.host("w1").sh(&format!("cat {CONFIG}"))).unwrap();
    assert_eq!(config["kube-proxy-extra-env"], own["config"]["kube-proxy-extra-env"]);
    site.host("w2").sh(&format!("grep ours {CONFIG}; ! grep debug {CONFIG}"));
    site.host("s3").sh("test -e '/var/lib/rancher/rke2/server/manifests/a b.yaml'");
    site.assert_is_settled(OLD);
}

/// The patch comes in a bundle, and the minor from the mirror.
fn upgrade(site: &Site) {
    let hosts = format!("{THREE}{}", agents("w1, w2, w3"));
    let tarball = Tarball::linux(labelled(&stand_in_program(), PATCH, "sound")).bytes();
    bundle(&site.operator.path(&format!("{HOME}/bundle")), &tarball);
    site.describe(PATCH, &format!("source: {{bundle: bundle}}\n{hosts}"));
    let patched = site.run("apply").ok().says("w3: Sending rke2.linux");
    assert_eq!(deeds(&patched), ALL);
    for host in ["s2", "w2"] {
        let steps = row(&patched, host)["steps"].to_string();
        assert!(steps.contains("\"drain\"") && steps.contains("\"uncordon\""), "{steps}");
    }
    site.host("w3").sh("! test -e /var/lib/rancher/rke2-install/cluster/bundle");
    site.as_ops("! test -e backups").finish().ok();

    site.describe("v1.35.0+rke2r1", &hosts);
    site.run("apply").fails(3, "check-failed").check("cluster.version", "fail");
    site.describe(NEW, &hosts);
    site.run("apply --limit agents").fails(3, "check-failed").says("--limit servers");
    site.as_ops("rke2-install cluster apply --dry-run")
        .finish()
        .ok()
        .says("Only a restore could undo the new minor version on: s1, s2, s3");
    assert_eq!(deeds(&site.run("apply").ok()), format!("fetch s1, {ALL}"));
    site.assert_is_settled(NEW);
    assert!(!kubectl(site.host("s1"), "get nodes").contains("SchedulingDisabled"));
}

/// With the backup that the upgrade has fetched, and with no release to download.
fn go_back_a_minor(site: &Site) {
    write(site.host("s2"), "after");
    assert_eq!(
        site.as_ops("stat -c %a backups/*.tar; cat backups/.gitignore").finish().stdout,
        "600\n*\n"
    );
    site.describe(PATCH, &format!("{THREE}{}", agents("w1, w2, w3")));
    site.as_ops("head -c 9000 backups/*.tar >short.tar").finish().ok();
    site.run("restore short.tar --yes").fails(5, "archive-damaged").has(json!({"changed": false}));
    site.run("restore backups/*.tar").fails(2, "usage").says("--yes");
    site.run("restore backups/*.tar --yes").ok();
    for server in ["s1", "s2", "s3"] {
        assert_eq!(written(site.host(server)), "before");
    }
    assert_eq!(members(site.host("s3")), ["s1", "s2", "s3"]);
    site.assert_is_settled(PATCH);
}

fn remove_nodes(site: &Site) {
    let staying = ["s2", "s3", "w1", "w2"];
    let starts = site.starts(&staying);
    site.describe(PATCH, &format!("{THREE}{}", agents("w1, w2")));
    site.run("apply").ok().check("cluster.unlisted", "warn").has(json!({"changed": false}));

    let servers = "servers: {hosts: [{host: s1, state: absent}, s2, s3]}";
    site.describe(PATCH, &format!("{servers}\n{}", agents("w1, w2, {host: w3, state: absent}")));
    site.run("apply").fails(2, "usage").says("--yes").check("cluster.servers", "warn");
    let removal = site.run("apply --yes").ok();
    assert_eq!(deeds(&removal), "point s2, point s3, point w1, point w2, remove w3, remove s1");
    assert_eq!(
        (nodes(site.host("s2")), members(site.host("s2")).join(" ")),
        (staying.join(" "), "s2 s3".into())
    );
    assert_eq!(
        (server_of(site, "w1"), site.starts(&staying)),
        ("https://10.9.0.2:9345".into(), starts)
    );
    site.host("s1").sh("! test -e /var/lib/rancher/rke2");
    site.run("apply").ok().has(json!({"changed": false})).never_says("lock");
}

#[test]
fn a_helm_chart_that_rke2_has_rewritten_is_no_change() {
    let site = Site::boot(&["s1"]);
    let chart = |version: &str| {
        let head = "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata: {name: shop}";
        format!("{head}\nspec: {{chart: shop, version: {version}}}\n")
    };
    site.write("manifests/shop.yaml", chart("1.0.0"));
    site.describe(OLD, "servers: {hosts: [s1], manifests: manifests}");
    site.run("apply --new").ok();
    site.host("s1").sh("grep global.clusterCIDR /var/lib/rancher/rke2/server/manifests/shop.yaml");
    site.run("apply").ok().has(json!({"changed": false}));

    site.write("manifests/shop.yaml", chart("2.0.0"));
    assert_eq!(deeds(&site.run("apply").ok()), "change s1");
}
