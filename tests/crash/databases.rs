//! `backup`, `restore` and `rejoin`. Under `--root` a restore is of SQLite, as only RKE2 restores etcd.

use crate::node::{CONFIG, DATA, Node};
use crate::scenario::{OLD, PATCH, reset, save};
use crate::support::pki::Identity;
use crate::support::snapshot::snapshot;
use crate::support::supervisor::{PASSWORD, Supervisor};
use crate::trace::{FAULTS, points, with_a_fault};
use serde_json::json;
use std::fs;

const HOLD: &str = "etc/systemd/system/rke2-server.service.d/90-rke2-install-hold.conf";

/// `is_safe` must hold after each fault, and `is_done` after the same command has run again.
fn sweep(
    title: &str,
    node: &Node,
    arguments: &[&str],
    is_safe: impl Fn() -> bool,
    is_done: impl Fn() -> bool,
) {
    save(node);
    assert!(!is_done());
    let mut points = points(node, arguments);
    // strace cannot aim at a path that has the time in it, and the other calls of an install are
    // swept elsewhere.
    let is_meant = ["server", "backup", "config.yaml", "journal", "bin/"];
    points.retain(|(_, path, _)| is_meant.iter().any(|part| path.contains(part)));
    points.retain(|(_, path, _)| !path.contains("old-1"));
    assert!(is_done() && points.len() > 5);
    for (name, path, number) in &points {
        for fault in FAULTS {
            let case = format!("{title}: {fault} at {name} {number} of {path}");
            reset(node);
            let run = with_a_fault(node, arguments, (name, path, *number), fault);
            assert!(matches!(run.code, None | Some(0 | 1 | 3)), "{case}: {run:?}");
            assert!(is_safe() && (run.code != Some(0) || is_done()), "{case}: {}", run.stderr);
            let rerun = node.run(arguments);
            assert!(rerun.code == Some(0) && is_safe() && is_done(), "{case}: {}", rerun.stderr);
            let litter = ["rke2-install-part", "restoring", "copying", "hold.conf", "journal"];
            let left =
                node.tree().into_keys().find(|path| litter.iter().any(|part| path.contains(part)));
            assert_eq!(left, None, "{case}");
        }
    }
    println!("sweep of {title}: {} calls, {} faults", points.len(), points.len() * FAULTS.len());
}

fn in_server(node: &Node, path: &str) -> Option<String> {
    fs::read_to_string(node.path(&format!("{DATA}/server/{path}"))).ok()
}

/// The database and its log, in each folder that has them.
fn databases(node: &Node) -> Vec<String> {
    let folders = fs::read_dir(node.path(&format!("{DATA}/server"))).unwrap();
    let names = folders.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.starts_with("db")).filter_map(|name| database(node, &name)).collect()
}

fn database(node: &Node, folder: &str) -> Option<String> {
    let read = |name: &str| in_server(node, &format!("{folder}/{name}"));
    Some(read("state.db")? + &read("state.db-wal").unwrap_or_default())
}

fn sqlite_server(rows: &str) -> Node {
    let node = Node::member(OLD, &[PATCH]);
    node.write(CONFIG, "disable-etcd: true\n");
    node.write(&format!("{DATA}/server/token"), PASSWORD);
    write_rows(&node, rows);
    node
}

fn write_rows(node: &Node, rows: &str) {
    for name in ["state.db", "state.db-wal"] {
        node.write(&format!("{DATA}/server/db/{name}"), rows);
    }
}

/// Only a backup of the same cluster is replaced.
const EARLIER_TOKEN: &str = "hunter2";

/// The earlier backup of that name must last until the new one is whole.
fn sweep_a_backup(title: &str, node: &Node, more: &[&str], mark: &str) {
    let output = node.path("backup");
    let earlier = include_bytes!("../fixtures/format-1/backup-of-sqlite.tar");
    fs::write(&output, earlier).unwrap();
    node.write(&format!("{DATA}/server/token"), EARLIER_TOKEN);
    let is_done = || {
        let listed = std::process::Command::new("tar").arg("xOf").arg(&output).output().unwrap();
        let text = String::from_utf8_lossy(&listed.stdout);
        listed.status.success() && text.contains(mark) && text.ends_with('}')
    };
    let is_safe = || fs::read(&output).unwrap() == earlier || is_done();
    let arguments = [&["backup", "--output", output.to_str().unwrap()], more].concat();
    sweep(title, node, &arguments, is_safe, is_done);
}

#[test]
fn backup() {
    sweep_a_backup("backup of SQLite", &sqlite_server("today"), &[], "today");
    let node = Node::etcd_server(OLD, &[]);
    let file = node.users_file("snapshot", snapshot(EARLIER_TOKEN, "today"));
    sweep_a_backup("backup of etcd", &node, &["--snapshot", &file], "today");
}

#[test]
fn restore() {
    let node = sqlite_server("saved");
    let file = node.outside("file").display().to_string();
    node.run(&["backup", "--output", &file]).ok();
    node.run(&["upgrade", "--version", PATCH]).ok();
    write_rows(&node, "later");
    let is_safe = || {
        // Without a database, a server that may start would found an empty cluster.
        let is_whole = match database(&node, "db") {
            Some(rows) => rows == "savedsaved" || rows == "laterlater",
            None => node.path(HOLD).exists(),
        };
        is_whole && databases(&node).contains(&"laterlater".into())
    };
    let is_done = || {
        let program = node.read("usr/local/bin/rke2");
        database(&node, "db").as_deref() == Some("savedsaved") && program.contains(OLD)
    };
    sweep("restore", &node, &["restore", &file, "--yes"], is_safe, is_done);
}

#[test]
fn rejoin() {
    let node = Node::etcd_server(OLD, &[]);
    for (path, text) in [("token", PASSWORD), ("cred/passwd", "own"), ("db/etcd/member/db", "own")]
    {
        node.write(&format!("{DATA}/server/{path}"), text);
    }
    let members = vec![json!({"ID": 1, "name": "s1-0", "peerURLs": ["https://192.0.2.1:2380"]})];
    let server = Supervisor { members, ..Supervisor::with_ca(&Identity::ca("ca", &[])) }.start(0);
    let has_its_data = || in_server(&node, "db/etcd/member/db").is_some();
    let joins =
        || fs::read_to_string(node.path(CONFIG)).is_ok_and(|text| text.contains(&server.url));
    let is_safe = || {
        let kept = node.tree().into_keys().filter(|path| path.ends_with("/member/db")).count();
        kept == 1 && (has_its_data() || joins())
    };
    let is_done = || !has_its_data() && joins() && in_server(&node, "cred/passwd").is_none();
    let arguments = ["rejoin", "--server", &server.url, "--version", OLD, "--yes"];
    sweep("rejoin", &node, &arguments, is_safe, is_done);
}
