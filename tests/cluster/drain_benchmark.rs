//! A drain's time and memory. `ci/bench.sh` runs it with a release build.

use crate::container::Container;
use crate::drains::create_pods;
use crate::machines::*;
use crate::support::run::Finish;
use std::process::Command;

/// The seconds and the MiB that `stop --drain` takes.
fn drain(server: &Container, pods: usize, bytes: usize) -> (f64, f64) {
    create_pods(server, "pod", pods, bytes);
    let inner = server.command("exec rke2-install stop --drain --quiet");
    let mut timed = Command::new("/usr/bin/time");
    timed.args(["-f", "%e %M"]).arg(inner.get_program()).args(inner.get_args());
    let measured = timed.finish().ok().stderr;
    let (seconds, kib) = measured.lines().last().unwrap().split_once(' ').unwrap();
    assert_eq!(kubectl(server, "get pods -o name"), "");
    run(server, "start").ok();
    (seconds.parse().unwrap(), kib.parse::<f64>().unwrap() / 1024.0)
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}

#[test]
#[ignore = "run by ci/bench.sh"]
fn benchmark_of_a_drain() {
    let [server] = machines();
    found_a_cluster(&[&server], &format!("--version {NEW}"));
    let measure = |pods: usize, bytes: usize| {
        let (seconds, mib) = drain(&server, pods, bytes);
        let verdict = verdict(mib <= 32.0);
        println!(
            "\ndrain of {pods} pods of {bytes} bytes: {seconds} s, {mib:.1} MiB, at most 32 MiB: {verdict}"
        );
        seconds
    };
    let few = measure(110, 10_000);
    let ratio = measure(1_100, 10_000) / few;
    println!(
        "drain of 1,100 pods, against 110: {ratio:.1}x, at most 13x: {}",
        verdict(ratio <= 13.0)
    );
    measure(40, 1_400_000);
}
