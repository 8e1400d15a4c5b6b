//! For `ci/bench.sh`: how long an agent's kubelet is away, and how long `doctor` takes.

use crate::container::*;
use crate::support::run::Finish;
use crate::upgrades::{agent, server};
use std::net::TcpStream;
use std::process::{Command, Stdio};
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
    let mut restarts = Vec::new();
    let mut upgrades = Vec::new();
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

#[test]
#[ignore = "a benchmark"]
fn time_of_doctor() {
    let (node, _server) = agent("sound");
    let report = |case: &str, code: i32, limit: u128| {
        let mut times = [(); ROUNDS].map(|()| {
            let began = Instant::now();
            assert_eq!(node.run("doctor --skip-check host.space,host.memory").code, Some(code));
            began.elapsed().as_millis()
        });
        times.sort();
        let median = times[ROUNDS / 2];
        println!(
            "\ndoctor, {case:<22} {median:8} ms  under {limit} ms: {}",
            if median < limit { "met" } else { "MISSED" }
        );
    };
    report("on a sound node", 0, 300);
    node.sh("echo 'mirrors: {docker.io: {endpoint: [https://127.0.0.1:5000]}}' >/etc/rancher/rke2/registries.yaml; iptables -A INPUT -j DROP");
    report("when nothing answers", 3, 5000);
    // The servers end by connecting to themselves.
    node.sh("iptables -F INPUT");
}

#[test]
#[ignore = "a benchmark"]
fn doctor_with_a_gibibyte_of_logs() {
    let node = server(V1);
    node.sh(r#"line='E0101 00:00:00.1 1 a.go:1] "Failed" err="a long story about a pod"'
        for log in /var/log/pods/*/*/0.log /var/lib/rancher/rke2/agent/logs/kubelet.log; do
            yes "$line" | head -c 150M >>$log
        done"#);
    let inner = node.command("exec rke2-install doctor --skip-check host");
    let mut timed = Command::new("/usr/bin/time");
    let run = timed.args(["-f", "%e %M"]).arg(inner.get_program()).args(inner.get_args()).finish();
    let run = run.ok();
    let (seconds, kib) = run.stderr.lines().last().unwrap().split_once(' ').unwrap();
    let millis = seconds.parse::<f32>().unwrap() * 1000.0;
    let mib = kib.parse::<f32>().unwrap() / 1024.0;
    let verdict = if millis < 500.0 && mib < 32.0 { "met" } else { "MISSED" };
    println!(
        "\ndoctor, 1 GiB of logs {millis:.0} ms {mib:.1} MiB  under 500 ms, 32 MiB: {verdict}"
    );
}
