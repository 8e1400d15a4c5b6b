use crate::node::*;
use crate::support::mirror::bundle;
use crate::support::pki::sha256;
use crate::support::release::*;
use crate::support::run::Finish;
use serde_json::json;
use std::fs;

const ROLE: &str = if cfg!(windows) { "agent" } else { "server" };

#[test]
fn a_release_lands_where_the_scripts_put_it() {
    let node = Node::new(&[V1]);
    node.run(&["--version", V1]).ok().has(json!({
        "ok": true, "changed": true, "version": V1, "restart_required": false,
        "reboot_required": false, "rolled_back": false, "error": null,
    }));
    node.assert_has(V1);
    let files: Vec<String> = node
        .tree()
        .into_iter()
        .filter(|(_, hash)| hash != "dir")
        .filter_map(|(path, _)| Some(path.strip_prefix("usr/local/")?.into()))
        .collect();
    let own: &[&str] = match cfg!(windows) {
        true => &["bin/rke2-uninstall.ps1", "bin/rke2.exe"],
        false => &[
            "bin/rke2",
            "bin/rke2-killall.sh",
            "bin/rke2-uninstall.sh",
            "lib/systemd/system/rke2-agent.env",
            "lib/systemd/system/rke2-agent.service",
            "lib/systemd/system/rke2-server.env",
            "lib/systemd/system/rke2-server.service",
        ],
    };
    assert_eq!(
        files,
        [own, &["share/rke2/LICENSE.txt", "share/rke2/rke2-cis-sysctl.conf"]].concat()
    );
    assert!(!node.path(CONFIG).exists());
    node.run(&["status"]).ok().has(json!({
        "installed": true, "version": V1, "running_version": null, "type": ROLE, "method": "tar",
        "service": null, "enabled": false, "healthy": null, "interrupted": false, "drift": [],
    }));
    node.for_people(&["status"]).finish().ok().says(&format!("installed  {V1} (tar, in "));
}

#[test]
fn a_rerun_changes_nothing_and_asks_no_server() {
    let node = Node::installed();
    let before = node.tree();
    for arguments in [&["--version", V1][..], &["install"], &["--dry-run"]] {
        node.run(arguments).ok().has(json!({"changed": false, "version": V1, "steps": []}));
    }
    assert_eq!((node.tree(), node.mirror.server.take_requests().len()), (before, 0));
}

#[test]
fn a_dry_run_and_status_write_nothing() {
    let node = Node::new(&[V1]);
    let planned = node
        .run(&["--dry-run", "--node-name", "n1"])
        .ok()
        .has(json!({"changed": true, "version": V1}));
    node.run(&["status"]).ok().has(json!({"installed": false, "version": null, "type": null}));
    assert!(node.tree().is_empty() && node.mirror.take_tarball_requests().is_empty());
    assert_eq!(node.run(&["--node-name", "n1"]).ok().json()["steps"], planned.json()["steps"]);
}

#[test]
fn another_version_replaces_it_and_the_store_keeps_two() {
    let node = Node::new(&[V1, V2, V3]);
    node.run(&["--version", V1]).ok();
    node.run(&["--version", V2]).ok().says(&format!("Installed: {V1}. Target: {V2} (as asked)"));
    node.run(&["--version", V3]).ok();
    node.assert_has(V3);
    let stored =
        [V1, V2, V3].map(|version| node.path(&format!("{DATA}/releases/{version}")).exists());
    assert_eq!(stored, [false, true, true]);
}

#[test]
fn a_release_that_has_no_units_is_not_taken_for_damaged() {
    let node = Node::new(&[V1]);
    let tarball = Tarball::default().file(BINARY, version_only(V1));
    node.mirror.publish(V1, &tarball.bytes());
    node.run(&["--version", V1]).ok();
    node.run(&["--version", V1]).ok().has(json!({"changed": false})).never_says("missing");
}

#[test]
fn drift_is_shown_and_mended_from_the_store() {
    let node = Node::installed();
    let before = node.read("usr/local/share/rke2/LICENSE.txt");
    node.write("usr/local/share/rke2/LICENSE.txt", "changed");
    fs::remove_file(node.path("usr/local").join(BINARY)).unwrap();
    assert_eq!(
        node.run(&["status"]).ok().says("LICENSE.txt").json()["drift"].as_array().unwrap().len(),
        2
    );
    node.run(&[]).ok().has(json!({"changed": true, "version": V1})).says("missing or changed");
    node.assert_has(V1);
    assert_eq!(
        (node.read("usr/local/share/rke2/LICENSE.txt"), node.mirror.server.take_requests().len()),
        (before, 0)
    );
}

#[test]
fn a_binary_that_something_else_replaced_is_taken_as_found() {
    let node = Node::installed();
    node.plant(V2);
    node.run(&["status"]).ok().has(json!({"version": V2}));
    node.run(&[]).ok().has(json!({"version": V2}));
    node.assert_has(V2);
    node.run(&["status"]).ok().has(json!({"version": V2, "drift": []}));
    assert!(node.mirror.server.take_requests().is_empty());
}

#[test]
fn a_node_without_a_receipt_is_adopted_without_a_download() {
    let node = Node::installed();
    fs::remove_dir_all(node.path("var")).unwrap();
    assert_eq!(node.run(&["--version", V1]).ok().actions(), ["write-receipt"]);
    node.run(&["--version", V1]).ok().has(json!({"changed": false}));
    assert!(node.mirror.server.take_requests().is_empty());
}

#[test]
fn a_binary_that_tells_no_version_is_not_replaced_by_a_guess() {
    let node = Node::new(&[V1]);
    node.write(&format!("usr/local/{BINARY}"), "cut short");
    node.refuses(&[], 3, "check-failed").says("--version");
    node.run(&["--version", V1]).ok();
    node.assert_has(V1);
}

#[test]
fn a_new_binary_must_run_and_be_what_it_is_called() {
    let node = Node::installed();
    for (binary, cause) in [
        (version_only(V3), "says that it is v1.33.3"),
        (b"not a program".to_vec(), "does not tell its version"),
    ] {
        node.mirror.publish(
            V2,
            &Tarball::for_this_system(V2).without(BINARY).file(BINARY, binary).bytes(),
        );
        node.refuses(&["--version", V2], 5, "binary-unusable")
            .says(cause)
            .has(json!({"version": V1}));
    }
}

#[test]
fn a_node_keeps_its_prefix() {
    let node = Node::new(&[V1, V2]);
    node.command(&["--version", V1]).env("INSTALL_RKE2_TAR_PREFIX", "/opt/my rke2/").finish().ok();
    node.run(&["--version", V2]).ok();
    assert!(node.path("opt/my rke2").join(BINARY).is_file() && !node.path("usr").exists());
    node.refuses(&["--prefix", "/usr/local", "--skip-check", "node"], 3, "check-failed")
        .check("node.prefix", "fail");
}

#[test]
fn a_bundle_tells_its_own_version_and_needs_no_network() {
    let node = Node::new(&[]);
    let folder = bundle(&node.outside("bundle"), &Tarball::for_this_system(V1).bytes());
    node.refuses(&["--artifact-path", &folder, "--version", V2], 3, "check-failed")
        .says(&format!("holds {V1}"));
    let mut as_the_script = node.command(&[]);
    as_the_script.env("INSTALL_RKE2_ARTIFACT_PATH", &folder).env("INSTALL_RKE2_VERSION", V2);
    as_the_script.finish().ok().has(json!({"version": V1})).says(&format!("holds {V1}"));
    node.assert_has(V1);
    node.run(&["--artifact-path", &folder]).ok().has(json!({"changed": false, "version": V1}));
    assert!(node.mirror.server.take_requests().is_empty());

    let other = Node::new(&[]);
    let stored = node.path(&format!("{DATA}/releases/{V1}"));
    other.run(&["--artifact-path", stored.to_str().unwrap()]).ok();
    other.assert_has(V1);
}

#[test]
fn a_bundle_must_be_whole() {
    let node = Node::new(&[]);
    let dir = node.outside("bundle");
    let tarball = Tarball::for_this_system(V1).bytes();
    let arguments = ["--artifact-path", dir.to_str().unwrap()];
    node.refuses(&arguments, 4, "unknown-release").says(&tarball_name());
    bundle(&dir, &tarball);
    fs::write(dir.join(tarball_name()), &tarball[..tarball.len() - 9]).unwrap();
    node.refuses(&arguments, 5, "checksum-mismatch");
    bundle(&dir, &tarball);
    fs::remove_file(dir.join(checksum_name())).unwrap();
    node.refuses(&arguments, 5, "checksum-missing");
    node.run(&[&arguments[..], &["--sha256", &sha256(&tarball)]].concat()).ok();
    node.assert_has(V1);
}

#[test]
fn a_bundles_images_are_verified_and_go_to_the_images_dir() {
    let node = Node::new(&[]);
    let dir = node.outside("bundle");
    let image = format!("rke2-images.{OS}-{ARCH}.tar.zst");
    let folder = bundle(&dir, &Tarball::for_this_system(V1).bytes());
    fs::write(dir.join(&image), "layers").unwrap();
    fs::write(dir.join(image.replace("tar.zst", "txt")), "names to pull").unwrap();
    node.refuses(&["--artifact-path", &folder], 5, "checksum-missing").says(&image);
    let list = fs::read_to_string(dir.join(checksum_name())).unwrap();
    fs::write(dir.join(checksum_name()), format!("{list}{}  {image}\n", sha256("layers"))).unwrap();

    let install = || {
        node.command(&["--artifact-path", &folder])
            .env("INSTALL_RKE2_AGENT_IMAGES_DIR", "/images")
            .finish()
    };
    fs::write(dir.join(&image), "damage").unwrap();
    install().fails(5, "checksum-mismatch");
    assert!(node.tree().is_empty());
    fs::write(dir.join(&image), "layers").unwrap();
    install().ok();
    assert_eq!(
        (
            node.read(&format!("images/{image}")).as_str(),
            fs::read_dir(node.path("images")).unwrap().count()
        ),
        ("layers", 1)
    );
    install().ok().has(json!({"changed": false}));
}

#[test]
fn a_commit_build_comes_with_its_images() {
    let node = Node::new(&[]);
    let commit = "1a2b3c4d".repeat(5);
    let version = "v1.34.1+dev.1a2b3c4d";
    let images = format!("rke2-images.{OS}-{ARCH}.tar.zst");
    for (name, bytes) in [
        (tarball_name(), Tarball::for_this_system(version).bytes()),
        (images.clone(), b"layers".to_vec()),
    ] {
        let published = name.replace(".tar.", &format!("-{commit}.tar."));
        node.mirror.put(&format!("{published}.sha256sum"), format!("{}  {name}\n", sha256(&bytes)));
        node.mirror.put(&published, bytes);
    }
    node.refuses(&["--commit", &"0".repeat(40)], 4, "unknown-release");
    node.command(&[])
        .env("INSTALL_RKE2_COMMIT", &commit)
        .finish()
        .ok()
        .has(json!({"version": version}));
    node.assert_has(version);
    assert_eq!(node.read(&format!("{DATA}/agent/images/{images}")), "layers");
    node.run(&["--commit", &commit]).ok().has(json!({"changed": false}));
}
