//! `cluster apply` beside a plain playbook. `ci/bench.sh` runs it with a release build.

use crate::adoption::{changes, inventory, play};
use crate::machines::OLD;
use crate::site::*;
use serde_json::json;
use std::fs;
use std::time::{Duration, Instant};

const PLAYBOOK: &str = "tests/cluster/ansible/plain.yml";
/// For this long a new node has to stay up. There are four waves: three servers, and the agents.
const STEADY: f64 = 3.0;

fn seconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}

fn median(rounds: usize, mut measure: impl FnMut() -> f64) -> f64 {
    let mut all: Vec<f64> = (0..rounds).map(|_| measure()).collect();
    all.sort_by(f64::total_cmp);
    all[rounds / 2]
}

fn report(label: &str, ours: f64, theirs: f64, target: f64) {
    let verdict = if ours / theirs <= target { "met" } else { "MISSED" };
    println!(
        "\n{label}: {ours:.2} s, against {theirs:.2} s: {:.3}x, at most {target}x: {verdict}",
        ours / theirs
    );
}

/// RKE2's own time, as systemd has recorded it: that of each server, and of the slowest agent.
fn starting(site: &Site) -> f64 {
    let of = |name: &str| {
        let unit = if name.starts_with('s') { "rke2-server" } else { "rke2-agent" };
        let moment = |state: &str| -> f64 {
            let ask = format!("systemctl show --value -p {state}TimestampMonotonic {unit}");
            site.host(name).sh(&ask).parse().unwrap()
        };
        (moment("ActiveEnter") - moment("InactiveExit")) / 1e6
    };
    SIX[..3].iter().map(|name| of(name)).sum::<f64>()
        + SIX[3..].iter().map(|name| of(name)).fold(0.0, f64::max)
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

fn with_nothing_to_do(site: &Site) -> f64 {
    std::thread::sleep(Duration::from_secs(10));
    median(5, || seconds(|| drop(site.run("apply").ok().has(json!({"changed": false})))))
}

#[test]
#[ignore = "run by ci/bench.sh"]
fn benchmark_of_six_hosts() {
    let site = Site::boot(&SIX);
    describe(&site, 3);
    let ours = seconds(|| drop(site.run("apply --new").ok())) - starting(&site) - 4.0 * STEADY;
    let ours_again = with_nothing_to_do(&site);
    drop(site);

    let site = Site::boot(&SIX);
    inventory(&site);
    let theirs = seconds(|| drop(play(&site, PLAYBOOK, OLD, ""))) - starting(&site);
    let play_again = || assert_eq!(changes(&play(&site, PLAYBOOK, OLD, "")), [0; 6]);
    let theirs_again = median(3, || seconds(play_again));
    report("a new cluster of 6 hosts", ours, theirs, 0.3);
    report("nothing to do on 6 hosts", ours_again, theirs_again, 0.1);
}

/// The proportional set size of the operator's processes, ssh among them, in MiB.
fn memory_of_the_operator(site: &Site) -> f64 {
    let of = |process: fs::DirEntry| {
        let name = fs::read_to_string(process.path().join("comm")).ok()?;
        let sizes = fs::read_to_string(process.path().join("smaps_rollup")).ok()?;
        let kib = sizes.split_once("Pss:")?.1.split_whitespace().next()?.parse::<f64>().ok()?;
        ["ssh\n", "rke2-install\n"].contains(&name.as_str()).then_some(kib / 1024.0)
    };
    fs::read_dir(site.operator.path("/proc")).unwrap().flatten().filter_map(of).sum()
}

#[test]
#[ignore = "run by ci/bench.sh"]
fn benchmark_of_sixty_hosts() {
    let agents: Vec<String> = (4..=57).map(|number| format!("w{number}")).collect();
    let site =
        Site::boot(&SIX.into_iter().chain(agents.iter().map(String::as_str)).collect::<Vec<_>>());
    describe(&site, 3);
    site.run("apply --new").ok();
    let six = with_nothing_to_do(&site);
    describe(&site, 57);
    site.run("apply").ok();
    report("nothing to do on 60 hosts, against 6", with_nothing_to_do(&site), six, 10.0);

    let mut apply = site.start("apply --quiet >/dev/null");
    let mut peak: f64 = 0.0;
    while apply.child.try_wait().unwrap().is_none() {
        peak = peak.max(memory_of_the_operator(&site));
        std::thread::sleep(Duration::from_millis(100));
    }
    apply.finish().ok();
    let verdict = if peak <= 100.0 { "met" } else { "MISSED" };
    println!(
        "\npeak memory for 60 hosts, with all ssh processes: {peak:.1} MiB, at most 100 MiB: {verdict}"
    );
}
