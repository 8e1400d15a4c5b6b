//! The commands under test, each with the node that it starts from.

use crate::node::{DATA, Node, STATE};
use crate::support::pki::sha256;
use crate::support::run::Finish;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

pub const OLD: &str = "v1.34.1+rke2r1";
pub const PATCH: &str = "v1.34.2+rke2r1";
pub const MINOR: &str = "v1.35.0+rke2r1";

pub struct Scenario {
    pub name: &'static str,
    pub arguments: &'static [&'static str],
    prepare: fn(&Node),
}

/// What a fault may leave besides the old state and the new.
#[derive(Clone, Copy, PartialEq)]
pub enum Allowance {
    Nothing,
    /// The new release, with a failure reported.
    OneWay,
    /// The node's id.
    Identity,
    /// Any part of what is being removed.
    Remains,
}

fn installed(node: &Node) {
    node.run(&["--version", OLD, "--node-name", "old"]).ok();
    node.write(&format!("{DATA}/agent/client-kubelet.crt"), "");
}

pub const INSTALL: Scenario = Scenario {
    name: "install",
    arguments: &["--version", OLD, "--node-name", "new", "--start"],
    prepare: |_| {},
};
pub const UPGRADE: Scenario = Scenario {
    name: "upgrade",
    arguments: &["upgrade", "--version", PATCH, "--node-name", "new"],
    prepare: installed,
};
pub const CONFIGURE: Scenario = Scenario {
    name: "configure",
    arguments: &["configure", "--node-name", "new"],
    prepare: installed,
};
pub const ROLLBACK: Scenario = Scenario {
    name: "rollback",
    arguments: &["rollback"],
    prepare: |node| {
        installed(node);
        node.run(&["upgrade", "--version", PATCH]).ok();
    },
};
pub const SERVER_MINOR: Scenario = Scenario {
    name: "upgrade of a server's minor",
    arguments: &["upgrade", "--version", MINOR, "--skip-check", "etcd.snapshot"],
    prepare: |node| {
        installed(node);
        node.write(&format!("{DATA}/server/db/etcd/member/wal/0.wal"), "");
    },
};

impl Scenario {
    pub fn node(&self) -> Node {
        let node = Node::new(&[OLD, PATCH, MINOR]);
        (self.prepare)(&node);
        save(&node);
        node
    }
}

pub fn save(node: &Node) {
    copy(&node.root, &node.outside("start"));
}

fn copy(from: &std::path::Path, to: &std::path::Path) {
    Command::new("cp").arg("-a").args([from, to]).finish().ok();
}

pub fn reset(node: &Node) {
    fs::remove_dir_all(&node.root).unwrap();
    copy(&node.outside("start"), &node.root);
}

/// Contents and modes, without the log and the receipt's times and inodes.
pub fn comparable(node: &Node) -> BTreeMap<String, String> {
    let mut tree = node.tree();
    tree.remove(&format!("{STATE}/log"));
    for (path, content) in &mut tree {
        if path.ends_with("receipt.json") {
            let text = node.read(path);
            *content = sha256(
                text.lines()
                    .filter(|line| !line.contains("mtime_ns") && !line.contains("inode"))
                    .collect::<String>(),
            );
        }
        content.push_str(&format!(" {:o}", node.path(path).symlink_metadata().unwrap().mode()));
    }
    tree
}
