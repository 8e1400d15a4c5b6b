//! A benchmark, which `ci/bench.sh` runs: how long an agent's kubelet is away.

use crate::container::*;
use crate::upgrades::agent;
use std::net::TcpStream;
use std::process::Stdio;
use std::time::{Duration, Instant};

const ROUNDS: usize = 7;

fn downtime(node: &Container, script: &str) -> Duration {
    let mut child =
        node.command(script).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let [gone, back] = [false, true].map(|wanted| {
        let began = Instant::now();
        while TcpStream::connect("127.0.0.1:10248").is_ok() != wanted {
            assert!(began.elapsed() < Duration::from_secs(60));
            std::thread::sleep(Duration::from_micros(500));
        }
        Instant::now()
    });
    assert!(child.wait().unwrap().success());
    back - gone
}

#[test]
#[ignore = "a benchmark"]
fn downtime_of_an_upgrade_beyond_a_restart() {
    let (node, _server) = agent("sound");
    let (mut restarts, mut upgrades) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        node.publish(&format!("v1.33.{}+rke2r1", round + 2), "sound");
        restarts.push(downtime(&node, "systemctl restart rke2-agent"));
        upgrades.push(downtime(&node, "rke2-install upgrade"));
    }
    let [restart, upgrade] = [restarts, upgrades].map(|mut times| {
        times.sort();
        times[ROUNDS / 2].as_secs_f64() * 1000.0
    });
    let verdict = if upgrade - restart < 200.0 { "met" } else { "MISSED" };
    println!(
        "\ndowntime, against a restart    {upgrade:8.1} ms {restart:8.1} ms {:+6.1} ms  under 200 ms: {verdict}",
        upgrade - restart
    );
}
