//! Runs the program under strace.

use crate::node::Node;
use crate::support::run::{Finish, Run, isolated};
use std::fs;
use std::process::Command;

const CHANGES: &str = "trace=write,pwrite64,writev,fsync,fdatasync,sync_file_range,rename,renameat,renameat2,\
    unlink,unlinkat,rmdir,mkdir,mkdirat,link,linkat,symlink,symlinkat";

pub struct Call {
    pub name: String,
    /// Those under the root, from descriptors and arguments.
    pub paths: Vec<String>,
    pub has_failed: bool,
}

pub fn traced(node: &Node, arguments: &[&str], options: &[&str]) -> (Run, String) {
    let (inner, log) = (node.command(arguments), node.outside("trace"));
    let mut strace = isolated(Command::new("strace"));
    strace
        .args(["-f", "-y", "-qq", "-o"])
        .arg(&log)
        .args(options)
        .arg(inner.get_program())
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
        let (name, rest) = line.split_once(' ')?.1.trim_start().split_once('(')?;
        // What is written may hold paths too.
        let rest = if name.contains("write") { rest.split_once('>')?.0 } else { rest };
        let paths: Vec<String> = rest
            .split(['"', '<', '>'])
            .filter(|part| part.starts_with(root))
            .map(Into::into)
            .collect();
        (!paths.is_empty()).then(|| Call {
            name: name.into(),
            paths,
            has_failed: line.contains(" = -1 "),
        })
    };
    trace.lines().filter_map(call).collect()
}
