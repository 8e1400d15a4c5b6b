//! What an `upgrade` costs that has nothing to do. `cluster apply` runs one on every host.

use crate::container::*;
use crate::support::run::Finish;
use crate::upgrades::agent;
use serde_json::json;
use std::process::Command;

/// The programs that the run has started, and the ports that it has connected to.
fn traced(node: &Container, arguments: &str) -> (Vec<String>, Vec<String>) {
    let trace = tempfile::NamedTempFile::new().unwrap();
    let run = node.command(&format!("exec rke2-install --json {arguments}"));
    let mut strace = Command::new("strace");
    strace.args(["-f", "-s200", "-e", "trace=execve,connect", "-o"]).arg(trace.path());
    strace.arg(run.get_program()).args(run.get_args());
    strace.env_clear().envs(run.get_envs().filter_map(|(name, value)| Some((name, value?))));
    strace.finish().ok().has(json!({"changed": false}));

    let trace = std::fs::read_to_string(trace.path()).unwrap();
    let own = trace.lines().filter(|line| !line.contains("ENOENT"));
    let own = own.skip_while(|line| !line.contains("[\"rke2-install\"")).skip(1);
    let between = |start: &'static str, end: char| {
        own.clone()
            .filter_map(move |line| Some(line.split_once(start)?.1.split(end).next()?.to_owned()))
    };
    (between("execve(", ']').collect(), between("htons(", ')').collect())
}

#[test]
fn an_upgrade_with_nothing_to_do_leaves_out_the_checks_of_a_start() {
    let (node, server) = agent("sound");
    let upgrade = format!("upgrade --version {V1}");
    // A real run still sees the kubelet and kube-proxy healthy.
    for (arguments, most_programs, health_probes) in
        [(format!("{upgrade} --dry-run"), 1, &[][..]), (upgrade.clone(), 3, &["10248", "10256"])]
    {
        server.take_requests();
        let (programs, ports) = traced(&node, &arguments);
        assert_eq!(server.take_requests().len(), 0, "{arguments}");
        assert!(programs.len() <= most_programs, "{arguments}: {programs:#?}");
        assert_eq!(ports, health_probes, "{arguments}");
    }

    for change in ["--node-label a=b".into(), format!("--version {V2}")] {
        node.run(&format!("upgrade --dry-run {change}")).ok().says("host.memory");
        assert!(!server.take_requests().is_empty(), "{change}");
    }
}
