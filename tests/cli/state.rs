//! The lock, the journal, the receipt and the log.

use crate::node::*;
use crate::support::http::Delivery;
use crate::support::pki::sha256;
use crate::support::release::BINARY;
use crate::support::run::eventually;
use serde_json::json;
use std::fs;
use std::process::{Child, Stdio};

/// An install of V2 that hangs in its download, holding the lock.
fn stalled_install(node: &Node) -> Child {
    node.mirror.tamper(".tar.gz", |_, response| response.delivered(Delivery::Stall(100)));
    let child = node
        .command(&["--version", V2])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually("the download starts", || !node.mirror.take_tarball_requests().is_empty());
    node.mirror.mend();
    child
}

#[test]
fn a_second_run_waits_for_the_lock_and_a_kill_frees_it() {
    let node = Node::installed();
    let mut first = stalled_install(&node);
    for command in ["install", "configure", "download"] {
        node.run(&[command, "--timeout", "200ms"]).fails(7, "locked");
    }
    node.run(&["status"]).ok().has(json!({"version": V1, "interrupted": false}));
    first.kill().unwrap();
    first.wait().unwrap();
    node.run(&["status"]).ok().has(json!({"version": V1, "interrupted": true, "drift": []}));
    assert_eq!(node.run(&["--version", V2]).ok().actions()[..2], ["recover", "install-release"]);
    node.assert_has(V2);
}

#[test]
fn runs_at_the_same_time_install_once() {
    let node = Node::new(&[V1]);
    let changed = std::thread::scope(|scope| {
        let runs = [(); 4]
            .map(|()| scope.spawn(|| node.run(&["--version", V1]).ok().json()["changed"] == true));
        runs.map(|run| run.join().unwrap()).into_iter().filter(|&changed| changed).count()
    });
    assert_eq!((changed, node.mirror.take_tarball_requests().len()), (1, 1));
    node.assert_has(V1);
}

#[test]
fn an_uncommitted_journal_is_undone_except_where_someone_has_edited_since() {
    let node = Node::new(&[]);
    let entry = |name: &str, has_backup: bool| {
        let backup = has_backup.then(|| format!("/etc/.{name}.rke2-install-old0"));
        json!({"change": "file", "path": format!("/etc/{name}"), "backup": backup, "sha256": sha256("new"), "removed": false})
    };
    let entries = [
        entry("swapped", true),
        entry("added", false),
        entry("edited", true),
        entry("untouched", true),
    ];
    node.write(
        &format!("{STATE}/journal.json"),
        json!({"format": 1, "phase": "open", "entries": entries}).to_string(),
    );
    for (name, content) in [
        ("swapped", "new"),
        (".swapped.rke2-install-old0", "old"),
        ("added", "new"),
        ("edited", "by hand"),
        (".edited.rke2-install-old0", "old"),
        ("untouched", "old"),
        (".untouched.rke2-install-new", "new"),
    ] {
        node.write(&format!("etc/{name}"), content);
    }
    node.run(&["configure"]).ok().says("Undoing");
    let left = ["swapped", "added", "edited", "untouched"]
        .map(|name| fs::read_to_string(node.path("etc").join(name)).ok());
    assert_eq!(
        left.each_ref().map(Option::as_deref),
        [Some("old"), None, Some("by hand"), Some("old")]
    );
    assert!(
        !node.tree().keys().any(|path| path.contains(".rke2-install") || path.contains("journal"))
    );
}

#[test]
fn a_failure_while_files_are_placed_undoes_them_all() {
    let node = Node::new(&[V1]);
    node.write(&format!("usr/local/{BINARY}/in the way"), "");
    node.run(&["--version", V1, "--node-name", "a"])
        .fails(3, "check-failed")
        .says("is a directory");
    assert!(!node.path(CONFIG).exists() && !node.path("usr/local/share").exists());
}

#[test]
fn a_newer_or_damaged_state_file_is_refused_untouched() {
    for name in ["receipt.json", "journal.json"] {
        let node = Node::installed();
        node.write(&format!("{STATE}/{name}"), r#"{"format": 2, "anything": true}"#);
        node.refuses(&["--version", V2], 3, "state-unreadable").says("format 2");
        node.write(&format!("{STATE}/{name}"), r#"{"format": 1, "entr"#);
        node.refuses(&["--version", V2], 3, "state-unreadable").says("damaged");
    }
}

#[test]
fn a_receipt_outlived_by_the_upstream_uninstall_script_binds_nothing() {
    let node = Node::installed();
    fs::remove_dir_all(node.path("usr")).unwrap();
    node.run(&["status"]).ok().has(json!({"installed": false}));
    node.run(&["--prefix", "/opt/rke2"]).ok().has(json!({"version": V2}));
}

#[test]
fn the_log_is_bounded() {
    let node = Node::installed();
    assert!(node.read(&format!("{STATE}/log")).contains(&format!("install RKE2 {V1}")));
    node.write(&format!("{STATE}/log"), vec![b'x'; (1 << 20) + 1]);
    node.run(&["--version", V2]).ok();
    assert!(
        node.read(&format!("{STATE}/log")).len() < 2000 && node.path(STATE).join("log.1").exists()
    );
}
