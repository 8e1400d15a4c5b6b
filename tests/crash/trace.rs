//! Runs the program under strace.

use crate::node::Node;
use crate::support::run::{Finish, Run, isolated};
use std::fs;
use std::process::Command;

const CHANGES: &str = "trace=write,pwrite64,writev,fsync,fdatasync,sync_file_range,rename,renameat,renameat2,\
    unlink,unlinkat,rmdir,mkdir,mkdirat,link,linkat,symlink,symlinkat";

pub struct Call {
    pub thread: String,
    pub name: String,
    /// Those under the root, from descriptors and arguments.
    pub paths: Vec<String>,
    pub has_failed: bool,
}

/// If the node has one, it is what runs.
pub fn own_copy(node: &Node) -> std::path::PathBuf {
    node.path("tool/rke2-install")
}

pub fn traced(node: &Node, arguments: &[&str], options: &[&str]) -> (Run, String) {
    let inner = node.command(arguments);
    let log = node.outside("trace");
    let mut strace = isolated(Command::new("strace"));
    strace
        .args(["-f", "-y", "-qq", "-o"])
        .arg(&log)
        .args(options)
        .arg(
            Some(own_copy(node)).filter(|copy| copy.exists()).unwrap_or(inner.get_program().into()),
        )
        .args(inner.get_args());
    let run =
        strace.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?)))).finish();
    (run, fs::read_to_string(log).unwrap())
}

/// Every call of a clean run that changes something under the root, in the order of their starts.
pub fn calls(node: &Node, arguments: &[&str]) -> Vec<Call> {
    let (run, trace) = traced(node, arguments, &["-e", CHANGES]);
    run.ok();
    let root = node.root.to_str().unwrap();
    let call = |line: &str| {
        let (thread, rest) = line.split_once(' ')?;
        let (name, rest) = rest.trim_start().split_once('(')?;
        // What is written may hold paths too.
        let rest = if name.contains("write") { rest.split_once('>')?.0 } else { rest };
        let paths: Vec<String> = rest
            .split(['"', '<', '>'])
            .filter(|part| part.starts_with(root))
            .map(Into::into)
            .collect();
        (!paths.is_empty()).then(|| Call {
            thread: thread.into(),
            name: name.into(),
            paths,
            has_failed: line.contains(" = -1 "),
        })
    };
    trace.lines().filter_map(call).collect()
}

pub const FAULTS: [&str; 4] = ["signal=KILL", "signal=TERM", "error=ENOSPC", "error=EIO"];

/// strace counts per thread, so each call is aimed at by its name, its path and its number there.
pub fn points(node: &Node, arguments: &[&str]) -> Vec<(String, String, u32)> {
    let mut counts = std::collections::BTreeMap::new();
    let aim = |call: Call| {
        // Of the paths of `rename`, strace looks at the first only.
        for path in call.paths.iter().take(if call.name == "rename" { 1 } else { 4 }) {
            *counts.entry((call.thread.clone(), call.name.clone(), path.clone())).or_insert(0) += 1;
        }
        let number = counts[&(call.thread, call.name.clone(), call.paths[0].clone())];
        (call.name, call.paths[0].clone(), number)
    };
    let mut seen = std::collections::BTreeSet::new();
    calls(node, arguments).into_iter().map(aim).filter(|point| seen.insert(point.clone())).collect()
}

pub fn with_a_fault(
    node: &Node,
    arguments: &[&str],
    (name, path, number): (&str, &str, u32),
    fault: &str,
) -> Run {
    let options = [
        "-P",
        path,
        "-e",
        &format!("trace={name}"),
        "-e",
        &format!("inject={name}:{fault}:when={number}"),
    ];
    // The filter saves a stop at every other call, but lets no signal be injected.
    let filter: &[&str] = if fault.starts_with("error") { &["--seccomp-bpf"] } else { &[] };
    let (run, trace) = traced(node, arguments, &[filter, &options].concat());
    assert!(
        ["(INJECTED)", "killed by SIGKILL", "--- SIGTERM"].iter().any(|sign| trace.contains(sign)),
        "{fault} at {name} {number} of {path} was not reached: {run:?}"
    );
    run
}
