//! Power cuts, on a server with a real kubelet and etcd.

use crate::cluster::*;
use crate::machine::*;
use crate::support::run::Finish;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

const CUTS_OF_EACH: u32 = 10;

/// Runs the command, and cuts the power some time after a line of its output holds `mark`.
fn cut_during(guest: &mut Guest, arguments: &str, mark: &str, delay: Duration) {
    let mut command = guest.command(&format!("rke2-install {arguments} 2>&1"));
    let mut ssh = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(ssh.stdout.take().unwrap()).lines().map_while(Result::ok);
    assert!(lines.any(|line| line.contains(mark)), "the run ended without saying {mark:?}");
    std::thread::sleep(delay);
    guest.cut_the_power();
    ssh.wait().unwrap();
    guest.boot();
}

/// The time from the line that holds `mark` to the start of the service, in a whole run.
fn time_of_the_change(guest: &Guest, arguments: &str, mark: &str) -> Duration {
    let mut command = guest.command(&format!("rke2-install {arguments} 2>&1"));
    let mut ssh = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(ssh.stdout.take().unwrap()).lines().map_while(Result::ok);
    assert!(lines.any(|line| line.contains(mark)));
    let began = Instant::now();
    assert!(lines.any(|line| line.contains("start rke2-server")));
    let time = began.elapsed();
    assert!(lines.any(|line| line.contains("The node is healthy")));
    assert!(ssh.wait().unwrap().success());
    time
}

/// One seeded moment in each tenth of the change, stretched to reach into the service's start.
fn moments(change: Duration, seed: u8) -> Vec<Duration> {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let tenth = change.mul_f32(1.25) / CUTS_OF_EACH;
    (0..CUTS_OF_EACH).map(|index| tenth * index + tenth.mul_f32(random.random())).collect()
}

/// Fails unless the binary is whole. Returns its version, and whether a journal was left.
fn state_after_a_cut(guest: &Guest) -> String {
    guest
        .sh("if [ -e /usr/local/bin/rke2 ]; then rke2 --version; else echo no binary; fi
         if [ -e /var/lib/rancher/rke2-install/journal.json ]; then echo with a journal; fi")
        .replace('\n', ", ")
}

fn assert_finishes(guest: &Guest, arguments: &str, version: &str) {
    guest.run(arguments).ok().has(json!({"version": version}));
    guest.run("status").ok().has(json!({"interrupted": false, "drift": []}));
    let litter =
        guest.sh("rke2-install verify >/dev/null; find /etc /usr/local -name '*.rke2-install-*'");
    assert_eq!(litter, "");
}

fn slow_guest() -> Guest {
    let mut guest = Guest::new(1);
    guest.cores = 1;
    guest.with_the_program()
}

fn cut_installs() {
    let mut guest = slow_guest();
    let install = format!("--version {NEW} {}", etcd_only_options());
    let change = time_of_the_change(&guest, &install, "Downloading");

    // What a run has reported as done is on the disk.
    guest.run("configure --node-label cut=after").ok();
    guest.cut_the_power();
    guest.boot();
    guest.run("status").ok().has(json!({"interrupted": false}));
    guest.sh("grep -q cut=after /etc/rancher/rke2/config.yaml; tail -n 9 /var/lib/rancher/rke2-install/log | grep -q config.yaml");

    for moment in moments(change, 1) {
        guest.run("uninstall --yes --delete-datastore").ok();
        cut_during(&mut guest, &install, "Downloading", moment);
        guest.lap(&format!("CUT install at {moment:.2?}: {}", state_after_a_cut(&guest)));
        assert_finishes(&guest, &install, NEW);
    }
}

fn cut_upgrades() {
    let mut guest = slow_guest();
    guest.run(&format!("--version {NEW} {}", etcd_only_options())).ok();
    let publish = |guest: &Guest, revision: u32| {
        let version = format!("v1.34.3+rke2r{revision}");
        guest.publish(&version, "sound");
        (format!("upgrade {SOURCES} --version {version}"), version)
    };
    let mark = "Saving an etcd snapshot";
    let change = time_of_the_change(&guest, &publish(&guest, 2).0, mark);
    for (revision, moment) in (3..).zip(moments(change, 2)) {
        etcdctl(&guest, &format!("put key {revision}"));
        let (upgrade, version) = publish(&guest, revision);
        cut_during(&mut guest, &upgrade, mark, moment);
        guest.lap(&format!("CUT upgrade at {moment:.2?}: {}", state_after_a_cut(&guest)));
        // The node works before anything has been repaired.
        guest.command("rke2-install status --wait --timeout 20m").finish().ok();
        assert_finishes(&guest, &upgrade, &version);
        assert_eq!(etcdctl(&guest, "get key --print-value-only"), revision.to_string());
    }
}

#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn the_same_command_finishes_the_job_after_a_power_cut() {
    std::thread::scope(|scope| {
        scope.spawn(cut_installs);
        scope.spawn(cut_upgrades);
    });
}
