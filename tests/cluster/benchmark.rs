//! `cluster apply` beside plain playbooks. `ci/bench.sh` runs it with a release build.
//! Each time is the whole wall time of one command.

use crate::adoption::{changes, inventory, play};
use crate::container::cached;
use crate::machines::{OLD, kubectl};
use crate::site::*;
use crate::support::release::{Tarball, stand_in_program};
use crate::support::run::Finish;
use crate::workloads::{Workload, apply, await_ready, start_the_controllers};
use serde_json::json;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

const PLAYBOOK: &str = "tests/cluster/ansible/plain.yml";
const UPGRADE_PLAYBOOK: &str = "tests/cluster/ansible/upgrade.yml";

fn seconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}

fn median(all: impl IntoIterator<Item = f64>) -> f64 {
    let mut all = Vec::from_iter(all);
    all.sort_by(f64::total_cmp);
    all[all.len() / 2]
}

/// The median of each. They take turns, since the machine's speed drifts.
fn in_turn(rounds: usize, one: impl Fn() -> f64, other: impl Fn() -> f64) -> (f64, f64) {
    let (ones, others): (Vec<f64>, Vec<f64>) = (0..rounds).map(|_| (one(), other())).unzip();
    (median(ones), median(others))
}

fn report(label: &str, ours: f64, theirs: f64, target: f64) {
    let verdict = if ours / theirs <= target { "met" } else { "MISSED" };
    println!(
        "\n{label}: {ours:.2} s, against {theirs:.2} s: {:.3}x, at most {target}x: {verdict}",
        ours / theirs
    );
}

/// The stand-in is small. A real Go program inside it brings the release near the size of RKE2's.
fn publish_a_large_release(site: &Site, version: &str) {
    let ballast = fs::read(cached("kubernetes-1.33.4/bin/kube-apiserver")).unwrap();
    let program = fs::read(stand_in_program()).unwrap();
    let binary = [program, ballast, format!("\n{version} sound").into()].concat();
    site.mirror.publish(version, &Tarball::linux(binary).bytes());
}

fn six_hosts_and_a_large_release() -> Site {
    let site = Site::boot(&SIX);
    publish_a_large_release(&site, OLD);
    site
}

fn describe(site: &Site, agents: usize) {
    let agents: Vec<&str> =
        site.hosts[3..3 + agents].iter().map(|(name, _)| name.as_str()).collect();
    let hosts = format!(
        "servers: {{hosts: [s1, s2, s3]}}\nagents: {{all: {{hosts: [{}]}}}}",
        agents.join(", ")
    );
    site.describe(OLD, &format!("config: {{node-ip: auto, node-label: site=a}}\n{hosts}"));
}

fn apply_nothing(site: &Site) -> f64 {
    seconds(|| drop(site.run("apply").ok().has(json!({"changed": false}))))
}

fn with_nothing_to_do(site: &Site) -> f64 {
    std::thread::sleep(Duration::from_secs(10));
    median((0..9).map(|_| apply_nothing(site)))
}

#[test]
#[ignore = "run by ci/bench.sh"]
fn benchmark_of_a_new_cluster() {
    let ours = || {
        let site = six_hosts_and_a_large_release();
        describe(&site, 3);
        seconds(|| drop(site.run("apply --new").ok()))
    };
    let theirs = || {
        let site = six_hosts_and_a_large_release();
        inventory(&site);
        seconds(|| drop(play(&site, PLAYBOOK, OLD, "")))
    };
    let (ours, theirs) = in_turn(5, ours, theirs);
    report("a new cluster of 6 hosts", ours, theirs, 1.0);
}

#[test]
#[ignore = "run by ci/bench.sh"]
fn benchmark_of_nothing_to_do() {
    let site = six_hosts_and_a_large_release();
    describe(&site, 3);
    site.run("apply --new").ok();
    let ours_with_logins = with_nothing_to_do(&site);
    site.keep_connections_open();
    let ours = with_nothing_to_do(&site);
    drop(site);

    let site = six_hosts_and_a_large_release();
    inventory(&site);
    play(&site, PLAYBOOK, OLD, "");
    std::thread::sleep(Duration::from_secs(10));
    let play_again = || assert_eq!(changes(&play(&site, PLAYBOOK, OLD, "")), [0; 6]);
    let after_logins = || {
        let close = "for socket in .ansible/cp/*; do ssh -O exit -S $socket any; done";
        site.as_ops(close).finish().ok();
        seconds(play_again)
    };
    let (theirs, theirs_with_logins) = in_turn(5, || seconds(play_again), after_logins);
    // By default Ansible keeps its connections open, and ssh does not.
    report("nothing to do on 6 hosts, with the defaults of each", ours_with_logins, theirs, 0.1);
    report("nothing to do on 6 hosts, over open connections", ours, theirs, 0.1);
    report("nothing to do on 6 hosts, with logins", ours_with_logins, theirs_with_logins, 0.1);
}

/// The seconds that `upgrade` takes on a cluster that has pods to drain.
fn time_of_an_upgrade(site: &Site, upgrade: impl FnOnce()) -> f64 {
    let server = site.host("s1");
    start_the_controllers(server);
    apply(server, &[Workload::deployment("web", 6), Workload::daemon_set("daemon")]);
    await_ready(server, "web", 6);
    await_ready(server, "daemon", 6);
    publish_a_large_release(site, PATCH);
    let time = seconds(upgrade);
    for (name, host) in &site.hosts {
        assert_eq!(host.starts(), [OLD, PATCH], "{name}");
    }
    assert!(!kubectl(server, "get nodes").contains("SchedulingDisabled"));
    await_ready(server, "web", 6);
    time
}

/// Prints each line of the run with its time, as a profile. Returns the seconds of each gate.
fn apply_and_time_the_gates(site: &Site) -> Vec<f64> {
    let began = Instant::now();
    let mut apply = site.as_ops("exec rke2-install cluster apply --verbose");
    let mut apply = apply.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut gates = Vec::new();
    for line in BufReader::new(apply.stderr.take().unwrap()).lines().map(Result::unwrap) {
        println!("{:6.2} {line}", began.elapsed().as_secs_f64());
        if let Some((_, time)) = line.split_once("The gate took ") {
            gates.push(time.trim_end_matches(" ms").parse::<f64>().unwrap() / 1000.0);
        }
    }
    assert!(apply.wait().unwrap().success());
    gates
}

#[test]
#[ignore = "run by ci/bench.sh"]
fn benchmark_of_a_rolling_upgrade() {
    let site = Site::boot(&SIX);
    describe(&site, 3);
    site.run("apply --new").ok();
    site.as_ops(&format!("sed -i 's/{OLD}/{PATCH}/' cluster.yaml")).finish().ok();
    let mut gates = Vec::new();
    let ours = time_of_an_upgrade(&site, || gates = apply_and_time_the_gates(&site));
    drop(site);

    let site = Site::boot(&SIX);
    inventory(&site);
    play(&site, PLAYBOOK, OLD, "");
    let theirs = time_of_an_upgrade(&site, || drop(play(&site, UPGRADE_PLAYBOOK, PATCH, "")));
    report("a rolling patch upgrade of 6 hosts", ours, theirs, 1.0);

    let longest = gates.iter().copied().reduce(f64::max).expect("no gate has told its time");
    let verdict = if longest <= 1.0 { "met" } else { "MISSED" };
    println!(
        "the gate adds to a wave: {:.2} s in the median, {longest:.2} s at the longest, at most 1 s: {verdict}",
        median(gates)
    );
}

/// The proportional set size of the operator's processes that have one of these names, in MiB.
fn memory_of(site: &Site, names: &[&str]) -> f64 {
    let of = |process: fs::DirEntry| {
        let name = fs::read_to_string(process.path().join("comm")).ok()?;
        let sizes = fs::read_to_string(process.path().join("smaps_rollup")).ok()?;
        let kib = sizes.split_once("Pss:")?.1.split_whitespace().next()?.parse::<f64>().ok()?;
        names.contains(&name.trim_end()).then_some(kib / 1024.0)
    };
    fs::read_dir(site.operator.path("/proc")).unwrap().flatten().filter_map(of).sum()
}

#[test]
#[ignore = "run by ci/bench.sh"]
fn benchmark_of_sixty_hosts() {
    let agents: Vec<String> = (4..=57).map(|number| format!("w{number}")).collect();
    let site =
        Site::boot(&SIX.into_iter().chain(agents.iter().map(String::as_str)).collect::<Vec<_>>());
    describe(&site, 57);
    site.run("apply --new").ok();
    std::thread::sleep(Duration::from_secs(10));
    // The running nodes take much of the two cores, so both files are applied beside all of them.
    let with = |agents| {
        describe(&site, agents);
        apply_nothing(&site)
    };
    let (six, sixty) = in_turn(9, || with(3), || with(57));
    report("nothing to do on 60 hosts, against 6", sixty, six, 10.0);

    let mut apply = site.start("apply --quiet >/dev/null");
    let mut peak: f64 = 0.0;
    let mut own: f64 = 0.0;
    while apply.child.try_wait().unwrap().is_none() {
        peak = peak.max(memory_of(&site, &["rke2-install", "ssh"]));
        own = own.max(memory_of(&site, &["rke2-install"]));
        std::thread::sleep(Duration::from_millis(100));
    }
    apply.finish().ok();
    let verdict = if peak <= 100.0 { "met" } else { "MISSED" };
    println!(
        "\npeak memory for 60 hosts: {own:.1} MiB, and with ssh {peak:.1} MiB, at most 100 MiB: {verdict}"
    );
}
