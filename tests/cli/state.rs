//! The lock, the journal, the receipt and the log.

use crate::node::*;
use crate::support::http::Delivery;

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
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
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

#[cfg(unix)]
#[test]
fn ctrl_c_and_sigterm_end_a_stalled_run_tidily() {
    use rustix::process::{Pid, Signal, kill_process};
    for signal in [Signal::INT, Signal::TERM] {
        let node = Node::installed();
        let before = node.tree();
        let child = stalled_install(&node);
        // A lost terminal alone must not end it.
        kill_process(Pid::from_child(&child), Signal::HUP).unwrap();
        kill_process(Pid::from_child(&child), signal).unwrap();
        crate::support::run::Run::from(child.wait_with_output().unwrap()).fails(1, "interrupted");
        let mut after = node.tree();
        after.retain(|path, _| !path.ends_with(".partial") && !path.ends_with(V2));
        assert_eq!(after, before);
    }
}

#[test]
fn a_directory_in_the_way_is_refused() {
    let node = Node::new(&[V1]);
    node.write(&format!("usr/local/{BINARY}/in the way"), "");
    node.run(&["--version", V1, "--node-name", "a"])
        .fails(3, "check-failed")
        .says("is a directory");
    assert!(!node.path(CONFIG).exists() && !node.path("usr/local/share").exists());
}

/// registries.yaml is sent to where the same run makes a folder. That shows only at its rename,
/// when the binary and the config have been replaced already.
#[test]
fn a_failure_while_files_are_placed_undoes_them_all() {
    let node = Node::installed();
    node.write(CONFIG, "node-name: old\n");
    let registries = node.users_file("registries.yaml", "mirrors: {}");
    let place = format!("private-registry=/{STATE}/configs");
    let before = node.tree();
    let run = node.run(&["--version", V2, "--set", &place, "--registries-from", &registries]);
    assert!(run.json()["error"]["message"].as_str().unwrap().contains("configs"), "{}", run.stdout);
    assert_eq!(node.tree(), before, "{}", run.stderr);
    node.assert_has(V1);
}

#[test]
fn a_newer_or_damaged_state_file_is_refused_untouched() {
    for (name, newer) in [("receipt.json", 3), ("journal.json", 2)] {
        let node = Node::installed();
        node.write(
            &format!("{STATE}/{name}"),
            format!(r#"{{"format": {newer}, "anything": true}}"#),
        );
        node.refuses(&["--version", V2], 3, "state-unreadable").says(&format!("format {newer}"));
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
