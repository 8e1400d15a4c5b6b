//! The engine's own cost on large clusters. `ci/bench.sh` runs the benchmark.

use super::file::{File, version};
use super::site::Site;
use std::time::{Duration, Instant};

/// Creates a cluster, applies it again, and upgrades it one agent at a time. The time includes the
/// simulated hosts and their checks.
fn life_of(hosts: usize) -> (Duration, usize) {
    let agents: Vec<String> = (4..=hosts).map(|number| format!("w{number}")).collect();
    let file =
        File { name: Some("site".into()), ..File::of(&format!("s1 s2 s3 {}", agents.join(" "))) };
    let mut site = Site::bare(file, None);
    let began = Instant::now();
    let mut requests = site.succeeds(&site.file.apply_new()).requests;
    requests += site.succeeds(&site.file.apply()).requests;
    site.file.version = version("1.35.1");
    requests += site.succeeds(&site.file.apply()).requests;
    (began.elapsed(), requests)
}

#[test]
fn the_requests_grow_no_faster_than_the_hosts() {
    let [(_, few), (_, many)] = [20, 200].map(life_of);
    assert!(many <= 10 * few, "{few} and {many}");
}

#[test]
#[ignore = "run by ci/bench.sh"]
fn benchmark_of_a_thousand_hosts() {
    let [few, many] = [100, 1000].map(|hosts| (0..9).map(|_| life_of(hosts).0).min().unwrap());
    let ratio = many.as_secs_f64() / few.as_secs_f64();
    let verdict = if ratio <= 13.0 { "met" } else { "MISSED" };
    println!("100 hosts: {few:.1?}; 1,000 hosts: {many:.1?}; {ratio:.1}x, at most 13x: {verdict}");
}
