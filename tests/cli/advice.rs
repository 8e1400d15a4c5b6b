//! Each of these does what a fix says, and sees the fault gone.

use crate::node::*;
use crate::support::release::BINARY;
use serde_json::json;

#[test]
fn a_node_without_rke2_is_installed() {
    let node = Node::new(&[V1]);
    node.follow(&node.refuses(&["upgrade"], 3, "check-failed").fix(), &[]).ok();
    node.run(&["upgrade"]).ok();
}

#[test]
fn a_release_that_was_not_downloaded_is() {
    let node = Node::new(&[V1]);
    node.follow(&node.run(&["extract"]).fails(4, "unknown-release").fix(), &[]).ok();
    node.run(&["extract"]).ok();
}

#[test]
fn a_changed_file_is_put_back() {
    let node = Node::installed();
    let file = node.path("usr/local/share/rke2/LICENSE.txt");
    std::fs::write(&file, "changed").unwrap();
    let fix = node.run(&["verify"]).fails(5, "checksum-mismatch").fix();
    std::fs::remove_file(&file).unwrap();
    node.follow(&fix, &[]).ok();
    node.run(&["verify"]).ok();

    std::fs::remove_file(&file).unwrap();
    node.follow(&node.run(&["doctor"]).fix_of("node.drift"), &[]).ok();
    node.run(&["status"]).ok().has(json!({"drift": []}));
}

#[test]
fn a_downgrade_is_a_rollback() {
    let node = Node::member(V1, &[V2]);
    node.run(&["upgrade"]).ok();
    node.follow(&node.refuses(&["--version", V1], 3, "check-failed").fix(), &[]).ok();
    node.assert_has(V1);
}

#[test]
fn a_damaged_kept_release_is_installed_anew() {
    let node = Node::member(V1, &[V2]);
    node.run(&["upgrade"]).ok();
    node.write(&format!("{DATA}/releases/{V1}/replaced/usr/local/{BINARY}"), "damage");
    node.follow(&node.refuses(&["rollback"], 5, "checksum-mismatch").fix(), &[]).ok();
    node.assert_has(V1);
}

#[test]
fn the_steps_across_several_minors_lead_there() {
    let last = "v1.27.2+rke2r1";
    let node = Node::member("v1.24.9+rke2r1", &["v1.25.1+rke2r1", "v1.26.1+rke2r1", last]);
    let run = node.refuses(&["upgrade", "--version", last], 3, "check-failed");
    let fix = run.fix_of("version.skip");
    for step in crate::support::advice::steps(&fix) {
        node.follow(&step.text, &[]).ok();
    }
    node.assert_has(last);
}
