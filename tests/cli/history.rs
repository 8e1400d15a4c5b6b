//! Where `rollback` and `rollback --restore` lead, after a series of changes to a SQLite server.

use crate::backups::SQLITE;
use crate::node::*;
use crate::support::mirror::bundle;
use crate::support::release::Tarball;
use serde_json::{Value, json};
use std::fs;

const V34: &str = "v1.34.2+rke2r1";
const V35_1: &str = "v1.35.1+rke2r1";
const V35_2: &str = "v1.35.2+rke2r1";
const V35_3: &str = "v1.35.3+rke2r1";
const V36: &str = "v1.36.1+rke2r1";
pub const RELEASES: [&str; 5] = [V34, V35_1, V35_2, V35_3, V36];
const WITH_THE_DATA: &[&str] = &["rollback", "--restore", "--yes"];

pub fn server() -> Node {
    let node = Node::member(V34, &RELEASES[1..]);
    node.write(CONFIG, "disable-etcd: true\n");
    node.write(&format!("{DATA}/server/token"), "hunter2\n");
    node.write(SQLITE, V34);
    node
}

/// The rows then name the release that wrote them.
fn upgraded(releases: &[&str]) -> Node {
    let node = server();
    for release in releases {
        node.run(&["upgrade", "--version", release]).ok();
        node.write(SQLITE, release);
    }
    node
}

fn backup_of(node: &Node, release: &str) -> String {
    let name = format!("{DATA}/server/backups/pre-upgrade-{}.tar", release.replace('+', "-"));
    node.path(&name).display().to_string()
}

/// It must take no download, and a rerun must keep the rows that were written since.
fn assert_goes_back(node: &Node, release: &str, rows: &str) {
    node.mirror.server.take_requests();
    node.run(WITH_THE_DATA).ok().has(json!({"version": release, "rolled_back": true}));
    node.assert_has(release);
    assert_eq!((node.read(SQLITE).as_str(), node.mirror.server.take_requests().len()), (rows, 0));
    node.write(SQLITE, "later");
    for again in [WITH_THE_DATA, &["rollback"]] {
        node.run(again).ok().has(json!({"version": release, "changed": false}));
    }
    assert_eq!(node.read(SQLITE), "later");
}

#[test]
fn a_restore_is_not_rolled_back() {
    let node = server();
    let file = node.outside("backup").display().to_string();
    node.run(&["backup", "--output", &file]).ok();
    for release in [V35_1, V36] {
        node.run(&["upgrade", "--version", release]).ok();
    }
    node.run(&["restore", &file, "--yes"]).ok();
    for arguments in [&["rollback"], WITH_THE_DATA] {
        node.refuses(arguments, 3, "check-failed").says("by a restore");
    }
    node.run(&["status"]).ok().has(json!({"version": V34, "previous_version": null}));
}

#[test]
fn a_downgrade_is_not_rolled_back_to_the_newer_release() {
    let node = upgraded(&[V35_2]);
    node.run(&["--version", V35_1, "--skip-check", "version.downgrade"]).ok();
    let refused = node.refuses(&["rollback"], 3, "check-failed").says("never moves to a newer");
    node.follow(&refused.fix(), &[]).ok();
    node.assert_has(V35_2);
}

#[test]
fn the_minor_is_undone_after_the_patch() {
    let node = upgraded(&[V35_1, V35_2]);
    node.run(&["rollback"]).ok().has(json!({"version": V35_1}));
    assert_goes_back(&node, V34, V34);
}

#[test]
fn a_backup_from_before_a_restore_is_not_taken_for_the_last_upgrades() {
    let node = upgraded(&[V35_1, V35_2]);
    node.run(&["restore", &backup_of(&node, V34), "--yes"]).ok();
    node.write(SQLITE, "new data");
    node.run(&["upgrade", "--version", V35_2]).ok();
    assert_goes_back(&node, V34, "new data");
}

#[test]
fn the_last_minor_keeps_its_release_and_its_backup_through_many_patches() {
    let node = upgraded(&[V35_1, V35_2, V35_3]);
    assert!(!node.path(&format!("{DATA}/releases/{V35_1}")).exists());
    let refused = node.refuses(&["upgrade", "--version", V34], 3, "check-failed");
    assert!(
        refused.fix().contains("restore /var/lib/rancher/rke2/server/backups/pre-upgrade-v1.34")
    );
    node.mirror.server.take_requests();
    node.run(&["restore", &backup_of(&node, V34), "--yes"]).ok();
    node.assert_has(V34);
    assert_eq!((node.read(SQLITE).as_str(), node.mirror.server.take_requests().len()), (V34, 0));
}

#[test]
fn an_older_backup_is_only_named_where_the_last_upgrade_has_none() {
    let node = upgraded(&[V35_1]);
    node.run(&["upgrade", "--version", V36, "--skip-check", "etcd.snapshot"]).ok();
    let refused = node.refuses(WITH_THE_DATA, 3, "check-failed").says("no backup");
    assert!(refused.fix().contains("pre-upgrade-v1.34.2"));

    let node = upgraded(&[V35_1, V35_2]);
    fs::remove_file(backup_of(&node, V35_1)).unwrap();
    node.refuses(WITH_THE_DATA, 3, "check-failed").says("is gone");
}

#[test]
fn a_minor_that_was_taken_back_without_its_data_names_its_own_backup() {
    let node = upgraded(&[V35_1, V36]);
    node.run(&["--version", V35_1, "--skip-check", "version,etcd"]).ok();
    let refused = node.refuses(WITH_THE_DATA, 3, "check-failed").says("without its data");
    assert!(refused.fix().contains("pre-upgrade-v1.35.1"));
}

#[test]
fn the_dry_run_of_a_restore_knows_the_bundles_release() {
    let node = upgraded(&[V35_1, V35_2]);
    let folder = bundle(&node.outside("bundle"), &Tarball::for_this_system(V34).bytes());
    let arguments = ["restore", &backup_of(&node, V35_1), "--artifact-path", &folder, "--dry-run"];
    node.refuses(&arguments, 3, "check-failed").check("restore.version", "fail");
}

/// Rewrites the receipt as the releases with format 1 kept it.
fn to_format_1(node: &Node, previous: Option<&str>, rolled_back: bool) {
    let path = format!("{STATE}/receipt.json");
    let mut receipt: Value = serde_json::from_str(&node.read(&path)).unwrap();
    let history = receipt.as_object_mut().unwrap().remove("history").unwrap();
    let mut kept = history.as_array().unwrap().iter().rev().map(|change| &change["kept"]);
    receipt["previous"] =
        json!(previous.map(|previous| kept.find(|kept| kept["version"] == previous).unwrap()));
    receipt["rolled_back"] = json!(rolled_back);
    receipt["format"] = json!(1);
    node.write(&path, receipt.to_string());
}

#[test]
fn a_node_with_a_receipt_of_format_1_goes_back() {
    let node = upgraded(&[V35_1, V35_2]);
    to_format_1(&node, Some(V35_1), false);
    assert_eq!(node.run(&["--version", V35_2]).ok().json()["changed"], false);
    node.run(&["rollback"]).ok().has(json!({"version": V35_1, "rolled_back": true}));
    node.run(WITH_THE_DATA).ok().has(json!({"version": V34}));
    assert_eq!(node.read(SQLITE), V34);

    // The backup of v1.35.1 is from before the restore.
    let node = upgraded(&[V35_1, V35_2]);
    node.run(&["restore", &backup_of(&node, V34), "--yes"]).ok();
    node.write(SQLITE, "new data");
    node.run(&["upgrade", "--version", V35_2]).ok();
    to_format_1(&node, Some(V34), false);
    assert_goes_back(&node, V34, "new data");
}

#[test]
fn a_rollback_that_format_1_recorded_is_finished_and_not_repeated() {
    let node = upgraded(&[V35_1, V36]);
    node.run(WITH_THE_DATA).ok();
    node.write(SQLITE, "later");
    to_format_1(&node, None, true);
    node.run(WITH_THE_DATA).ok().has(json!({"changed": false})).says("pre-upgrade-v1.34.2");
    assert_eq!(node.read(SQLITE), "later");

    node.write("etc/systemd/system/rke2-server.service.d/90-rke2-install-hold.conf", "");
    assert_goes_back(&node, V35_1, V35_1);
}

#[test]
fn the_first_release_left_only_a_snapshot_and_that_is_found() {
    let node = Node::etcd_server(V1, &[V2]);
    node.run(&["upgrade", "--version", V2, "--skip-check", "etcd.snapshot"]).ok();
    to_format_1(&node, Some(V1), false);
    node.refuses(WITH_THE_DATA, 3, "check-failed").says("no backup");

    let name = "server/db/snapshots/pre-upgrade-v1.33.1-rke2r1-s1-1700000000";
    node.write(&format!("{DATA}/server/token"), "hunter2\n");
    node.write(&format!("{DATA}/{name}"), crate::support::snapshot::snapshot("hunter2", "data"));
    // The snapshot passes every check, and only then is RKE2 found to be missing.
    node.refuses(WITH_THE_DATA, 2, "usage").says(name).says("only RKE2 itself can restore etcd");
}
