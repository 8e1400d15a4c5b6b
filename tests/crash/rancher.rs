//! The same faults in the `rancher` commands.

use crate::node::Node;
use crate::scenario::{Allowance, reset, save};
use crate::support::rancher::*;
use crate::support::run::Finish;
use crate::sweep::{Essentials, sweep};
use crate::trace::{Call, calls};
use std::process::Command;

const OF_THE_AGENT: Essentials = &[
    "usr/local/bin/rancher-system-agent",
    "etc/rancher/agent/config.yaml",
    "etc/rancher/agent/cattle-id",
    "etc/systemd/system/rancher-system-agent.service",
    "var/lib/rancher/agent/rancher2_connection_info.json",
];

/// It only tells its version. A small program keeps the number of writes small.
fn agent(node: &Node, version: &str) -> Vec<u8> {
    let source = format!(
        "#include <stdio.h>\nint main(void) {{ puts(\"rancher-system-agent version {version} (stand-in)\"); }}"
    );
    Command::new("cc")
        .args(["-s", "-o"])
        .arg(node.outside("agent"))
        .arg(node.users_file("agent.c", source))
        .finish()
        .ok();
    std::fs::read(node.outside("agent")).unwrap()
}

/// `prepare` gets a registered node, unless the command is the registration itself.
fn sweep_agent(arguments: &[&str], allowance: Allowance, prepare: impl FnOnce(&Node, &Rancher)) {
    let mut node = Node::new(&[]);
    let rancher = Rancher::start(agent(&node, A1));
    let variables = |rancher: &Rancher| {
        let url = rancher.server.url.clone();
        let checksum = rancher.checksum();
        vec![
            ("CATTLE_SERVER", url),
            ("CATTLE_CA_CHECKSUM", checksum),
            ("CATTLE_TOKEN", TOKEN.into()),
            ("CATTLE_ID", "one".into()),
        ]
    };
    node.variables = variables(&rancher);
    if allowance != Allowance::Identity {
        node.run(&["--worker"]).ok();
    }
    prepare(&node, &rancher);
    node.variables = variables(&rancher);
    save(&node);
    let title = arguments[..2].join(" ");
    if allowance != Allowance::Remains {
        let trace = calls(&node, arguments);
        let done: Vec<&Call> = trace.iter().filter(|call| !call.has_failed).collect();
        let renames =
            crate::power_loss::check(&done).unwrap_or_else(|fault| panic!("{title}: {fault}"));
        println!("power loss in {title}: {renames} renames in order");
        reset(&node);
    }
    sweep(&title, node, arguments, OF_THE_AGENT, allowance);
    assert_eq!(rancher.state().machines.len(), 1);
}

#[test]
fn register() {
    sweep_agent(&["rancher", "register", "--worker"], Allowance::Identity, |_, _| {});
}

#[test]
fn upgrade() {
    sweep_agent(&["rancher", "upgrade"], Allowance::Nothing, |node, rancher| {
        rancher.serve(agent(node, A2))
    });
}

#[test]
fn configure() {
    sweep_agent(
        &["rancher", "configure", "--strict-verify=false"],
        Allowance::Nothing,
        |_, rancher| rancher.rotate(),
    );
}

#[test]
fn uninstall() {
    sweep_agent(&["rancher", "uninstall", "--yes"], Allowance::Remains, |_, _| {});
}
