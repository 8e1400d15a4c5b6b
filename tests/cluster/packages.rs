//! Hosts that have yum, and so get RPMs. The control plane is played here.

use crate::machines::{NEW, OLD};
use crate::repository::{self, RED_HAT, URL, packages};
use crate::site::*;
use crate::support::run::Finish;
use serde_json::json;

const TWO: &str = "servers: {hosts: [s1]}\nagents: {general: {hosts: [w1]}}";

#[test]
fn hosts_with_yum_get_rpms_from_the_mirror_unless_the_file_says_tar() {
    let site = Site::boot_of("rpm-rig", &["s1", "w1"], &[]);
    for name in ["s1", "w1"] {
        repository::serve(site.host(name), RED_HAT, "centos/9", &[OLD, PATCH]);
    }
    site.describe(OLD, TWO);
    let refused = site.run("apply --new").fails(3, "check-failed").has(json!({"changed": false}));
    refused.says("`method: tar`").says("`rpm-url`").never_says("--rpm-url");
    site.describe(OLD, &format!("method: tar\n{TWO}"));
    let plan = site.run("apply --new --dry-run").ok();
    assert!(!row(&plan, "w1")["steps"].to_string().contains("install-packages"));

    let from_the_mirror = format!("rpm-url: '{URL}'\n{TWO}");
    site.describe(OLD, &from_the_mirror);
    site.run("apply --new").ok().never_says("Downloading");
    assert!(packages(site.host("w1")).starts_with("rke2-agent-1.33.4~rke2r1"));
    site.assert_is_settled(OLD);

    site.as_ops("printf '#!/bin/sh\\necho $1 >>hooked' >hook; chmod +x hook").finish().ok();
    site.describe(PATCH, &format!("rollout: {{after-node: hook}}\n{from_the_mirror}"));
    // The played etcd does not tell its members.
    assert_eq!(deeds(&site.run("apply --skip-check cluster.peers").ok()), "restart s1, restart w1");
    assert_eq!(site.as_ops("cat hooked").finish().stdout, "s1\nw1\n");
    assert!(packages(site.host("s1")).ends_with("rke2-server-1.33.4~rke2r2"));
    assert_eq!(site.host("w1").starts(), [OLD, PATCH]);
    site.assert_is_settled(PATCH);

    site.describe(NEW, &format!("method: tar\n{TWO}"));
    site.run("apply").fails(3, "check-failed").says("node.method").has(json!({"changed": false}));
    site.run("uninstall --yes --delete-datastore").ok();
    assert_eq!(packages(site.host("w1")), "");
}
