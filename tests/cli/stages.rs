//! `download`, `verify` and `extract`.

use crate::node::*;
use crate::support::release::*;
use crate::support::run::tree;
use serde_json::json;
use std::fs;

#[test]
fn the_stages_work_on_the_store_and_install_uses_it() {
    let node = Node::new(&[V1, V2]);
    node.refuses(&["verify"], 4, "unknown-release").says("rke2-install download");
    node.refuses(&["extract"], 4, "unknown-release");
    node.run(&["download", "--dry-run"]).ok().has(json!({"changed": true}));
    assert!(node.tree().is_empty());

    node.run(&["download", "--version", V1]).ok().has(json!({"changed": true, "version": V1}));
    let folder = node.path(&format!("{DATA}/releases/{V1}"));
    assert_eq!(tree(&folder).into_keys().collect::<Vec<_>>(), [tarball_name(), checksum_name()]);
    node.mirror.server.take_requests();
    node.run(&["download", "--version", V1]).ok().has(json!({"changed": false}));
    node.run(&["verify"]).ok().check("verify.asset", "pass");
    node.run(&["extract", "--version", "v1.33.1"])
        .ok()
        .has(json!({"changed": true, "version": V1}));
    node.run(&["extract"]).ok().has(json!({"changed": false}));
    assert!(
        fs::read(folder.join("files").join(BINARY)).unwrap() == version_only(V1)
            && !node.path("usr").exists()
    );
    node.run(&["--version", V1]).ok();
    node.assert_has(V1);
    assert!(node.mirror.server.take_requests().is_empty());
}

#[test]
fn a_damaged_store_fails_verify_and_is_fetched_anew() {
    for name in [tarball_name(), checksum_name()] {
        let node = Node::new(&[V1]);
        node.run(&["download"]).ok();
        let damage = crate::support::mirror::checksum_list(&tarball_name(), b"damage");
        node.write(&format!("{DATA}/releases/{V1}/{name}"), damage);
        node.refuses(&["verify"], 5, "checksum-mismatch");
        node.refuses(&["extract"], 5, "checksum-mismatch");
        node.run(&["download"]).ok().has(json!({"changed": true}));
        node.run(&["verify"]).ok();
    }
}

#[test]
fn verify_finds_a_change_that_keeps_size_time_and_inode() {
    let node = Node::installed();
    node.run(&["verify"]).ok().check("verify.installed", "pass");
    let name = "usr/local/share/rke2/LICENSE.txt";
    let path = node.path("usr/local/share/rke2/LICENSE.txt");
    let time = path.metadata().unwrap().modified().unwrap();
    node.write(name, node.read(name).to_uppercase());
    fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    node.run(&[]).ok().has(json!({"changed": false}));
    node.refuses(&["verify"], 5, "checksum-mismatch").says("LICENSE.txt");
}

#[test]
fn the_stages_work_on_any_folder_for_any_platform() {
    let node = Node::new(&[]);
    let tarball = Tarball::linux("for arm64".into()).bytes();
    node.mirror.publish_as(V1, "rke2.linux-arm64.tar.gz", "sha256sum-arm64.txt", &tarball);
    let bundle = node.outside("new/bundle");
    let files = node.outside("files");
    let bundle_name = bundle.to_str().unwrap();
    let files_name = files.to_str().unwrap();
    let run = |arguments: &[&str]| {
        node.run(&[arguments, &["--os", "linux", "--arch", "arm64"]].concat()).ok()
    };
    run(&["download", "--output", bundle_name]);
    assert_eq!(
        tree(&bundle).into_keys().collect::<Vec<_>>(),
        ["rke2.linux-arm64.tar.gz", "sha256sum-arm64.txt"]
    );
    run(&["verify", "--artifact-path", bundle_name]);
    fs::create_dir(&files).unwrap();
    fs::write(files.join("mine"), "kept").unwrap();
    run(&["extract", "--artifact-path", bundle_name, "--output", files_name]);
    assert_eq!(
        ["bin/rke2", "mine"].map(|name| fs::read_to_string(files.join(name)).unwrap()),
        ["for arm64", "kept"]
    );
    assert!(node.tree().is_empty() && !tree(&files).keys().any(|path| path.starts_with('.')));
}

#[test]
fn the_store_follows_the_data_dir() {
    let node = Node::new(&[V1]);
    node.run(&["download", "--data-dir", "/flag"]).ok();
    node.write(CONFIG, "data-dir: /configured\n");
    node.run(&["download"]).ok();
    assert!(
        ["flag", "configured"]
            .iter()
            .all(|dir| node.path(&format!("{dir}/releases/{V1}")).is_dir())
    );
}
