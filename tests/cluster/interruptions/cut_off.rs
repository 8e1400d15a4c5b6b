//! A host loses its network while it is at work.

use super::{HOSTS, WITHOUT_W3, assert_all_is_reported};
use crate::machines::{NEW, OLD, await_a_leader, mark_as_lost, members, nodes, write};
use crate::site::*;
use crate::support::run::{Finish, Run};
use crate::writer::Writer;
use serde_json::json;
use std::process::Command;

/// The host is back in the network afterwards.
fn cut_at(site: &Site, arguments: &str, line: &str, host: &str) -> Run {
    let mut apply = site.start(arguments);
    apply.reaches(line);
    site.set_the_link(host, "down");
    let run = apply.finish().fails(4, "host-unreachable");
    assert_eq!(row(&run, host)["error"]["code"], "host-unreachable");
    site.set_the_link(host, "up");
    run
}

#[test]
fn a_host_is_cut_off_while_the_cluster_is_built_and_patched() {
    let site = Site::boot(&SIX);
    site.describe(OLD, HOSTS);
    during_a_download(&site);
    let founding = cut_at(&site, "apply --new", "s1: Done: start", "s1");
    assert_eq!(deeds(&founding), "");
    cut_at(&site, "apply --new", "s3: Next: join", "s3");
    let joining = cut_at(&site, "apply --new", "w1: Done: start", "w1");
    assert!(deeds(&joining).ends_with("join w2, join w3"), "{joining:?}");
    site.run("apply --new").ok();
    site.assert_is_settled(OLD);
    assert_eq!(members(site.host("s1")), ["s1", "s2", "s3"]);

    let writer = Writer::start(&site, "cut");
    during_a_patch(&site);
    writer.assert_nothing_was_refused_or_lost();
    a_dead_server_and_a_cold_start(&site);
}

#[test]
fn a_host_is_cut_off_at_the_backup_and_at_its_removal() {
    let site = Site::boot(&SIX);
    site.describe(OLD, HOSTS);
    site.run("apply --new").ok();
    let writer = Writer::start(&site, "cut");

    site.describe(NEW, HOSTS);
    let cut = cut_at(&site, "apply", "s1: Next: make a backup", "s1");
    assert_eq!((deeds(&cut), site.starts(&SIX)), (String::new(), vec![1; 6]));
    assert_eq!(site.as_ops("find . -name '*.tar*'").finish().ok().stdout, "");
    assert_all_is_reported(&site, "s2", None);

    site.describe(OLD, WITHOUT_W3);
    let cut = cut_at(&site, "apply --yes", "w3: Done: cordon", "w3");
    assert_all_is_reported(&site, "s1", Some(&cut));
    assert_eq!(deeds(&site.run("apply --yes").ok()), "remove w3");
    writer.assert_nothing_was_refused_or_lost();

    site.describe(OLD, &WITHOUT_W3.replace("s3", "{host: s3, state: absent}"));
    let cut = cut_at(&site, "apply --yes", "s3: Done: cordon", "s3");
    await_a_leader(site.host("s1"));
    write(site.host("s1"), "meanwhile");
    assert_all_is_reported(&site, "s1", Some(&cut));
    site.run("apply --yes").ok();
    assert_eq!(
        (nodes(site.host("s1")), members(site.host("s1")).join(" ")),
        ("s1 s2 w1 w2".into(), "s1 s2".into())
    );
    for gone in ["s3", "w3"] {
        site.host(gone).sh("! test -e /var/lib/rancher/rke2");
    }
    site.assert_is_settled(OLD);
}

/// The mirror cuts the link itself, so that no download can be quicker. The link is a server's, since
/// an agent would only be skipped.
fn during_a_download(site: &Site) {
    let cut_s2 = format!("link set {} down", site.port_of("s2"));
    site.mirror.tamper(".tar.gz", move |_, response| {
        Command::new("ip").args(cut_s2.split(' ')).finish().ok();
        response
    });
    let cut = site.run("apply --new").fails(4, "host-unreachable").has(json!({"changed": false}));
    assert_eq!(row(&cut, "s2")["error"]["code"], "host-unreachable");
    site.host("s1").sh("! test -e /etc/rancher");
    site.mirror.mend();
    site.set_the_link("s2", "up");
}

fn during_a_patch(site: &Site) {
    site.publish(PATCH, "sound");
    site.describe(PATCH, HOSTS);
    let before = site.starts(&["s3"]);
    let cut = cut_at(site, "apply", "s2: Done: cordon", "s2");
    assert_eq!((deeds(&cut), site.starts(&["s3"])), ("restart s1".into(), before));
    assert_all_is_reported(site, "s1", Some(&cut.check("cluster.cordoned", "warn")));

    // An agent that is out of reach from the start is only skipped.
    site.set_the_link("w1", "down");
    let cut =
        cut_at(site, "apply", "w2: Done: cordon", "w2").says("w1: warning: it is out of reach");
    assert_eq!([&row(&cut, "s3")["version"], &row(&cut, "w3")["version"]], [PATCH, OLD]);
    assert_all_is_reported(site, "s1", Some(&cut));
    let skipped = site.run("apply").fails(4, "host-unreachable");
    assert_eq!(row(&skipped, "w3")["version"], PATCH);
    site.set_the_link("w1", "up");
    assert_eq!(deeds(&site.run("apply").ok()), "restart w1");
    site.assert_is_settled(PATCH);
}

fn a_dead_server_and_a_cold_start(site: &Site) {
    site.set_the_link("s3", "down");
    site.run("restart").fails(4, "host-unreachable").has(json!({"changed": false}));
    // A member that the file no longer lists still counts.
    let two = HOSTS.replace(", s3", "");
    site.describe(PATCH, &two);
    site.run("restart --timeout 1s")
        .fails(3, "check-failed")
        .check("cluster.peers", "fail")
        .says("s3 (10.9.0.3)");

    mark_as_lost(site.host("s1"), "s3");
    site.describe(PATCH, &HOSTS.replace("s3", "{host: s3, state: absent}"));
    assert_eq!(deeds(&site.run("apply --yes").ok()), "forget s3");
    assert_eq!(members(site.host("s1")), ["s1", "s2"]);

    site.describe(PATCH, &two);
    for server in ["s1", "s2"] {
        site.host(server).sh("/usr/local/bin/rke2-install stop --pods --skip-check etcd.quorum");
    }
    assert!(deeds(&site.run("apply").ok()).starts_with("start s1, start s2"));
    write(site.host("s2"), "again");
}
