//! A kill, a SIGTERM, a full disk and an I/O error at each call that changes the node.

use crate::node::{CONFIG, Node};
use crate::scenario::*;
use crate::trace::{calls, traced};
use std::collections::BTreeMap;
use std::fs;

const FAULTS: [&str; 4] = ["signal=KILL", "signal=TERM", "error=ENOSPC", "error=EIO"];

fn essentials(node: &Node) -> [Option<Vec<u8>>; 2] {
    ["usr/local/bin/rke2", CONFIG].map(|path| fs::read(node.path(path)).ok())
}

/// A download that was interrupted stays, with its directories, to be resumed.
fn without_a_partial(
    node: &Node,
    untouched: &BTreeMap<String, String>,
) -> BTreeMap<String, String> {
    let mut tree = comparable(node);
    let partial = tree.keys().find(|path| path.ends_with(".partial")).cloned().unwrap_or_default();
    tree.retain(|path, _| untouched.contains_key(path) || !partial.starts_with(path));
    tree
}

fn sweep(scenario: &Scenario, is_one_way: bool) {
    let (node, arguments) = (scenario.node(), scenario.arguments);
    reset(&node);
    let (old, untouched) = (essentials(&node), comparable(&node));
    // strace counts per thread, so each call is aimed at by its name, its path and its number there.
    let mut counts = BTreeMap::new();
    let points: Vec<(String, String, u32)> = calls(&node, arguments)
        .into_iter()
        .map(|call| {
            // Of the paths of `rename`, strace looks at the first only.
            for path in call.paths.iter().take(if call.name == "rename" { 1 } else { 4 }) {
                *counts.entry((call.name.clone(), path.clone())).or_insert(0) += 1;
            }
            let number = counts[&(call.name.clone(), call.paths[0].clone())];
            (call.name, call.paths[0].clone(), number)
        })
        .collect();
    let (new, clean) = (essentials(&node), comparable(&node));
    assert!(old != new && points.len() > 20);

    for ((name, path, number), fault) in
        points.iter().flat_map(|point| FAULTS.map(|fault| (point, fault)))
    {
        let case = format!("{}: {fault} at {name} {number} of {path}", scenario.name);
        reset(&node);
        let options = [
            "-P",
            path,
            "-e",
            &format!("trace={name}"),
            "-e",
            &format!("inject={name}:{fault}:when={number}"),
        ];
        let (run, trace) = traced(&node, arguments, &options);
        assert!(
            ["(INJECTED)", "killed by SIGKILL", "--- SIGTERM"]
                .iter()
                .any(|sign| trace.contains(sign)),
            "{case} was not reached"
        );

        let found = essentials(&node);
        assert!(
            (0..2).all(|index| found[index] == old[index] || found[index] == new[index]),
            "{case} left a broken file"
        );
        match run.code {
            None => assert_eq!(fault, "signal=KILL", "{case} ended the process"),
            Some(0) if fault == "signal=TERM" => assert_eq!(comparable(&node), clean, "{case}"),
            Some(1) if fault == "signal=TERM" => {
                assert_eq!(without_a_partial(&node, &untouched), untouched, "{case}")
            }
            Some(0) => assert!(found == new, "{case} was reported as done"),
            Some(1 | 3) if run.json()["changed"] == true => {
                assert!(is_one_way && found == new, "{case}: {}", run.stderr)
            }
            Some(1 | 3) => assert_eq!(
                comparable(&node),
                untouched,
                "{case} was reported as no change: {}",
                run.stderr
            ),
            Some(code) => panic!("{case} exited with {code}: {}", run.stderr),
        }
        if is_one_way && found[0] == new[0] {
            // Any command recovers first, and must not put the old binary back.
            node.run(&["configure"]).ok();
            assert!(essentials(&node) == new, "{case} was undone");
        }
        let rerun = node.run(arguments);
        assert_eq!(rerun.code, Some(0), "{case}: {}", rerun.stderr);
        assert_eq!(comparable(&node), clean, "{case}");
    }
    println!(
        "sweep of {}: {} calls, {} faults",
        scenario.name,
        points.len(),
        points.len() * FAULTS.len()
    );
}

#[test]
fn install() {
    sweep(&INSTALL, false);
}

#[test]
fn upgrade() {
    sweep(&UPGRADE, false);
}

#[test]
fn upgrade_of_a_servers_minor() {
    sweep(&SERVER_MINOR, true);
}

#[test]
fn rollback() {
    sweep(&ROLLBACK, false);
}

#[test]
fn configure() {
    sweep(&CONFIGURE, false);
}
