//! Servers with split roles, and servers that are replaced. Each must name one that can start it.

use crate::machines::{NEW, OLD, members, nodes, run, write, written};
use crate::repository::{self, RED_HAT, URL, packages};
use crate::site::*;
use crate::support::advice;
use serde_json::json;

fn server_of(site: &Site, host: &str) -> String {
    site.host(host).sh(&format!("sed -n 's/^server: //p' {CONFIG} | tr -d '\"'"))
}

#[test]
fn servers_without_etcd_name_an_etcd_server_and_so_start_cold() {
    let names = ["s1", "s2", "s3"];
    let site = Site::boot(&names);
    // As a load balancer's would, the address leads to an API server.
    site.describe(
        NEW,
        "address: 10.9.0.2\nservers:\n  hosts:\n  \
         - {host: s1, config: {disable-apiserver: true, disable-controller-manager: true, disable-scheduler: true}}\n  \
         - {host: s2, config: {disable-etcd: true}}\n  \
         - {host: s3, config: {disable-etcd: true}}",
    );
    site.run("apply --new").ok();
    write(site.host("s3"), "before");
    let named = || ["s2", "s3"].map(|name| server_of(&site, name));
    assert_eq!(named(), ["https://10.9.0.1:9345"; 2]);

    // The release before left them so.
    for name in ["s2", "s3"] {
        run(site.host_with_the_program(name), "configure --server 10.9.0.2 --at-next-start").ok();
    }
    assert_eq!(deeds(&site.run("apply").ok()), "point s2, point s3");
    assert_eq!(
        (named(), site.starts(&names)),
        (["https://10.9.0.1:9345"; 2].map(String::from), vec![1; 3])
    );

    // The power fails.
    for name in names {
        site.host_with_the_program(name)
            .sh("systemctl stop rke2-server; kill -KILL $(pgrep -x 'etcd|kube-apiserver')");
    }
    for name in names.iter().rev() {
        site.host(name).sh("systemctl start --no-block rke2-server");
    }
    for name in names {
        run(site.host(name), "status --wait").ok();
    }
    assert_eq!(written(site.host("s2")), "before");
    site.assert_is_settled(NEW);
}

#[test]
fn servers_are_replaced_two_at_a_time_and_after_a_minor_that_fails() {
    let site = Site::boot(&["s1", "s2", "s3", "s4", "s5"]);
    site.describe(OLD, "servers: {hosts: [s1, s2, s3]}");
    site.run("apply --new").ok();
    write(site.host("s1"), "before");

    let absent = "{host: s1, state: absent}, {host: s2, state: absent}";
    site.describe(OLD, &format!("servers: {{hosts: [{absent}, s3, s4, s5]}}"));
    site.run("apply --yes").ok();
    assert_eq!(members(site.host("s3")), ["s3", "s4", "s5"]);
    for (own, name) in [(3, "s3"), (4, "s4"), (5, "s5")] {
        let named = server_of(&site, name);
        let mut peers = (3..=5).filter(|peer| *peer != own);
        assert!(
            peers.any(|peer| named == format!("https://10.9.0.{peer}:9345")),
            "{name}: {named}"
        );
    }
    replace_the_server_that_fails_a_minor(&site);
}

fn replace_the_server_that_fails_a_minor(site: &Site) {
    const THREE: &str = "servers: {hosts: [s3, s4, s5]}";
    site.publish(NEW, "bad-kube-apiserver");
    site.describe(NEW, THREE);
    let fix = site.run("apply").fails(6, "unhealthy").has(json!({"rolled_back": false})).fix();
    write(site.host("s4"), "since");
    let (_, replacement) = fix.split_once("replace this one").unwrap_or_else(|| panic!("{fix}"));
    assert_eq!(advice::commands(replacement), [format!("version: {OLD}"), "state: absent".into()]);
    assert!(replacement.contains("for s3, and then again without it"), "{fix}");

    site.describe(OLD, &THREE.replace("s3", "{host: s3, state: absent}"));
    site.run("apply --yes").ok();
    site.describe(OLD, THREE);
    site.run("apply").ok();
    let s3 = site.host("s3");
    assert_eq!((written(s3), nodes(s3)), ("before since".into(), "s3 s4 s5".into()));
    assert_eq!(members(s3), ["s3", "s4", "s5"]);
    site.assert_is_settled(OLD);
}

/// The hosts have no name server, so a request to GitHub would fail the run.
#[test]
fn a_restore_on_hosts_with_only_a_mirror_of_the_rpms_needs_no_other_source() {
    let site = Site::boot_of("rpm-rig", &["s1", "w1"], &crate::machines::binds());
    for name in ["s1", "w1"] {
        repository::serve(site.host(name), RED_HAT, "centos/9", &[OLD, PATCH]);
    }
    let describe = |version: &str| {
        let hosts = "servers: {hosts: [s1]}\nagents: {general: {hosts: [w1]}}";
        let head = format!("format: 1\nversion: {version}\nskip-check: etcd.version");
        site.write(
            "cluster.yaml",
            format!("{head}\nconfig: {{node-ip: auto}}\nrpm-url: '{URL}'\n{hosts}\n"),
        );
    };
    describe(OLD);
    site.run("apply --new").ok();
    write(site.host("s1"), "before");
    site.run("backup --output kept.tar").ok();
    describe(PATCH);
    site.run("apply").ok();
    write(site.host("s1"), "after");

    describe(OLD);
    for machines in ["as they are", "bare"] {
        if machines == "bare" {
            site.run("uninstall --yes --delete-datastore").ok();
        }
        site.run("restore kept.tar --yes").ok().never_says("github");
        assert_eq!(written(site.host("s1")), "before", "{machines}");
        assert!(packages(site.host("w1")).starts_with("rke2-agent-1.33.4~rke2r1"), "{machines}");
        site.assert_is_settled(OLD);
    }
}
