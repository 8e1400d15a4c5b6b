//! A rollout whose operator is killed, whose hosts are cut off, and whose release is broken.

use crate::machines::{NEW, OLD, mark_as_lost, members, nodes, write};
use crate::site::*;
use crate::support::run::{Finish, Run};
use crate::writer::Writer;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

const HOSTS: &str = "servers: {hosts: [s1, s2, s3]}\nagents: {general: {hosts: [w1, w2, w3]}}";
const WITHOUT_W3: &str = "servers: {hosts: [s1, s2, s3]}\nagents: {general: {hosts: [w1, w2, {host: w3, state: absent}]}}";

/// Whatever the API has of a cordon or a lock is in the output of `run`, or of `status`.
#[track_caller]
fn assert_all_is_reported(site: &Site, server: &str, run: Option<&Run>) {
    let status = run.map_or_else(|| site.run("status").faults(), Run::faults).join("\n");
    // A member that comes back may cause an election.
    let ask = "kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml get nodes,leases -n kube-system";
    let left = site.host(server).sh(&format!("{ask} || {{ sleep 5; {ask}; }}"));
    for line in left.lines() {
        let name = line.split([' ', '/']).nth(1).unwrap_or_default();
        let is_left = line.contains("SchedulingDisabled") || name == "rke2-install";
        let is_told = status.contains(if name == "rke2-install" { "cluster.lock" } else { name });
        assert!(!is_left || is_told, "{line}\n{status}");
    }
}

fn kill_at(site: &Site, arguments: &str, line: &str) {
    let mut apply = site.start(arguments);
    apply.reaches(line);
    site.signal("KILL");
    assert_ne!(apply.finish().code, Some(0));
}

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

/// Each run goes on from where the last was killed.
#[test]
fn the_operator_is_killed_at_every_phase() {
    let site = Site::boot(&SIX);
    site.describe(OLD, HOSTS);
    for line in [
        "w2: Downloading",
        "s1: Done: start",
        "s2: Next: join",
        "s3: Done: start",
        "w1: Done: start",
        "s1: Next: set the",
    ] {
        kill_at(&site, "apply --new", line);
    }
    site.run("apply --new").ok();
    site.assert_is_settled(OLD);
    assert_eq!((site.starts(&SIX), members(site.host("s1")).len()), (vec![1; 6], 3));

    let writer = Writer::start(&site, "killed");
    site.describe(NEW, WITHOUT_W3);
    for line in [
        "s1: Next: make a backup",
        "s1: Done: cordon",
        "s2: Done: restart",
        "w1: Draining",
        "w3: Done: cordon",
    ] {
        kill_at(&site, "apply --yes", line);
        assert_all_is_reported(&site, "s3", None);
    }
    site.run("apply --yes").ok();
    writer.assert_nothing_was_refused_or_lost();
    site.assert_is_settled(NEW);
    assert_eq!(
        (site.starts(&SIX[..5]), nodes(site.host("s2"))),
        (vec![2; 5], "s1 s2 s3 w1 w2".into())
    );
    assert_eq!(
        site.as_ops("ls backups")
            .finish()
            .ok()
            .stdout
            .lines()
            .filter(|name| name.ends_with(".tar"))
            .count(),
        1
    );
    site.host("s1").sh("! ls /var/lib/rancher/rke2-install/cluster | grep session");
    two_runs_exclude_each_other(&site);
}

fn two_runs_exclude_each_other(site: &Site) {
    // The second asks another server first, so only the Lease can stop it.
    site.as_ops("sed 's/s1, s2/s2, s1/' cluster.yaml >other.yaml").finish().ok();
    let mut first = site.start("restart --limit w1");
    first.reaches("w1: Done: restart");
    site.signal("STOP");
    site.as_ops("mv pid first").finish().ok();
    site.run("status").ok().check("cluster.lock", "warn");
    site.run("apply -f other.yaml --timeout 2s").fails(7, "locked").says("ops@");

    // One that stops renewing loses the lock.
    let mut second = site.start("restart -f other.yaml --limit w2");
    second.reaches("Waiting for the cluster's lock");
    assert_eq!(deeds(&second.finish().ok()), "restart w2");
    site.as_ops("kill -CONT $(cat first)").finish().ok();
    // nsenter has stopped together with it.
    kill_process(Pid::from_child(&first.child), Signal::CONT).unwrap();
    first.finish().ok();
    site.assert_is_settled(NEW);
}

#[test]
fn a_host_is_cut_off_and_a_release_is_broken_at_every_phase() {
    let site = Site::boot(&SIX);
    site.describe(OLD, HOSTS);
    cut_at(&site, "apply --new", "s3: Next: join", "s3");
    let mut apply = site.start("apply --new");
    apply.reaches("w3: Done: start");
    site.signal("INT");
    apply.finish().fails(1, "interrupted");
    site.run("apply --new").ok();

    let writer = Writer::start(&site, "broken");
    broken_releases(&site);
    cuts(&site);
    writer.assert_nothing_was_refused_or_lost();
    a_dead_server_and_a_cold_start(&site);
}

fn broken_releases(site: &Site) {
    site.publish(PATCH, "sound");
    site.mirror.put(&format!("{PATCH}/{}", crate::support::release::tarball_name()), "damaged");
    site.describe(PATCH, HOSTS);
    site.run("apply").fails(5, "checksum-mismatch").has(json!({"changed": false}));

    let crashing = "v1.33.4+rke2r3";
    site.publish(crashing, "crashes");
    site.describe(crashing, HOSTS);
    let before = site.starts(&SIX[1..]);
    let failed = site
        .run("apply")
        .fails(6, "unhealthy")
        .says("s1: the node is not healthy")
        .says("this release crashes at once");
    let s1 = row(&failed, "s1");
    assert_eq!(
        (&s1["rolled_back"], &s1["version"], site.starts(&SIX[1..])),
        (&json!(true), &json!(OLD), before)
    );
    site.describe(OLD, HOSTS);
    site.assert_is_settled(OLD);

    // The agents' turn ends at the first that fails.
    site.describe(
        OLD,
        &HOSTS.replace(
            "{hosts: [w1,",
            "{config: {debug: true}, hosts: [{host: w1, config: {kubelet-arg: no-such-flag}},",
        ),
    );
    let before = site.starts(&["w2", "w3"]);
    site.run("apply").fails(6, "unhealthy").has(json!({"rolled_back": true}));
    assert_eq!(site.starts(&["w2", "w3"]), before);
    site.describe(OLD, HOSTS);
    site.assert_is_settled(OLD);
}

fn cuts(site: &Site) {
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
