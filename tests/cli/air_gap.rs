//! Bundles with image archives: making, checking and installing them.

use crate::node::*;
use crate::support::air_gap::{WINDOWS_ARCHIVES, archive, layers, publish};
use crate::support::http::Delivery;
use crate::support::mirror::Mirror;
use crate::support::pki::{Identity, sha256};
use crate::support::release::*;
use crate::support::run::{Finish, Run, isolated, tree};
use serde_json::json;
use std::fs;
use std::path::Path;

const IMAGES: &str = "var/lib/rancher/rke2/agent/images";
const TOOL: &str = if cfg!(windows) { "rke2-install.exe" } else { "rke2-install" };
const WITH_IMAGES: &[&str] =
    if cfg!(windows) { &["--images", "--windows-build", "2022"] } else { &["--images=canal"] };

fn published() -> Node {
    let node = Node::new(&[]);
    [V1, V2].iter().for_each(|version| {
        publish(&node.mirror, version, &Tarball::for_this_system(version).bytes())
    });
    node
}

fn download(node: &Node, version: &str, more: &[&str]) -> (String, Run) {
    let folder = node.outside(version).display().to_string();
    let run = node.run(&[&["download", "--version", version, "--output", &folder], more].concat());
    (folder, run)
}

fn bundle(node: &Node, version: &str, more: &[&str]) -> String {
    let (folder, run) = download(node, version, more);
    run.ok();
    folder
}

fn archives_in(dir: impl AsRef<Path>) -> Vec<String> {
    tree(dir.as_ref())
        .into_keys()
        .filter(|name| name.contains("images") || name.starts_with("mine"))
        .collect()
}

fn own_archives() -> Vec<String> {
    if cfg!(windows) {
        vec![WINDOWS_ARCHIVES[1].into()]
    } else {
        vec![archive("canal"), archive("core")]
    }
}

#[test]
fn a_bundle_brings_its_own_installer_and_needs_no_network() {
    let node = published();
    let folder = bundle(&node, V1, WITH_IMAGES);
    assert_eq!(archives_in(&folder), own_archives());
    download(&node, V1, WITH_IMAGES).1.ok().has(json!({"changed": false}));
    node.run(&["verify", "--artifact-path", &folder]).ok();
    node.mirror.server.take_requests();

    let mut carried = isolated(std::process::Command::new(Path::new(&folder).join(TOOL)));
    carried
        .env("INSTALL_RKE2_ARTIFACT_URL", node.mirror.releases_url())
        .env("INSTALL_RKE2_CHANNEL_URL", node.mirror.channels_url());
    carried.arg("--root").arg(&node.root).args(["--artifact-path", &folder]).finish().ok();
    node.assert_has(V1);
    assert_eq!(archives_in(node.path(IMAGES)), own_archives());
    assert!(node.mirror.server.take_requests().is_empty());

    for name in [TOOL, &own_archives()[0]] {
        let path = Path::new(&folder).join(name);
        let sound = fs::read(Path::new(&folder).join(name)).unwrap();
        fs::write(&path, "damaged").unwrap();
        node.run(&["verify", "--artifact-path", &folder]).fails(5, "checksum-mismatch").says(name);
        fs::write(&path, sound).unwrap();
    }
}

#[test]
fn a_bundle_for_either_system_is_made_on_either() {
    let node = published();
    let for_linux = bundle(&node, V1, &["--os", "linux", "--images"]);
    assert_eq!(archives_in(&for_linux), [format!("rke2-images.linux-{ARCH}.tar.zst")]);
    let for_windows = bundle(
        &node,
        V2,
        &["--os", "windows", "--images", "--windows-build", "2019", "--windows-build", "ltsc2022"],
    );
    assert_eq!(archives_in(&for_windows), WINDOWS_ARCHIVES);
    assert!(!Path::new(if cfg!(windows) { &for_linux } else { &for_windows }).join(TOOL).exists());
    download(&node, V1, &["--os", "linux", "--images=calico"])
        .1
        .fails(4, "unknown-release")
        .says(&archive("calico"));
    download(&node, V1, &["--os", "linux", "--images=cillium"]).1.fails(2, "usage").says("cilium");
    #[cfg(unix)]
    download(&node, V1, &["--os", "windows", "--images"])
        .1
        .fails(2, "usage")
        .says("--windows-build");
}

#[test]
fn archives_are_fetched_side_by_side_and_resumed() {
    let node = published();
    let components =
        ["--os", "linux", "--images=canal,multus", "--retries", "0", "--stall-timeout", "2s"];
    let arrivals = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let seen = arrivals.clone();
    let first = node.outside(V1).join(format!("{}.partial", archive("canal")));
    node.mirror.tamper(".zst", move |_, response| {
        seen.lock().unwrap().push(std::time::Instant::now());
        response.delivered(Delivery::Stall(10))
    });
    download(&node, V1, &components).1.fails(4, "download-failed");
    // One after the other, each would have begun only when the last had stalled.
    let arrivals = arrivals.lock().unwrap().clone();
    assert!(arrivals.len() == 3 && arrivals[2] - arrivals[0] < std::time::Duration::from_secs(2));
    assert!(
        tree(first.parent().unwrap())
            .keys()
            .any(|name| name.contains("canal") && name.ends_with(".partial"))
    );

    node.mirror.mend();
    node.mirror.server.take_requests();
    let folder = bundle(&node, V1, &components);
    let resumed = node
        .mirror
        .server
        .take_requests()
        .into_iter()
        .filter(|request| request.header("range") == Some("bytes=10-"));
    assert_eq!(resumed.count(), 3);
    assert_eq!(archives_in(folder), ["canal", "core", "multus"].map(archive));
}

#[test]
fn an_archive_with_no_published_checksum_needs_tls_or_a_pin_and_is_then_listed() {
    let name = "rke2-windows-2025-amd64-images.tar.zst";
    let arguments = ["--os", "windows", "--images", "--windows-build", "2025"];
    let plain = published();
    download(&plain, V1, &arguments).1.fails(5, "checksum-missing").says("--sha256");
    bundle(
        &plain,
        V1,
        &[&arguments[..], &["--sha256", &format!("{name}={}", sha256("unlisted"))]].concat(),
    );

    let ca = Identity::ca("mirror-ca", &[]);
    let node = Node::with_mirror(Mirror::start(ca.issue("mirror", &["127.0.0.1"]).tls(None)));
    publish(&node.mirror, V1, &Tarball::for_this_system(V1).bytes());
    let (folder, run) = download(
        &node,
        V1,
        &[&arguments[..], &["--download-ca", &node.users_file("ca.pem", &ca.pem)]].concat(),
    );
    run.ok().says("verified by TLS");
    fs::write(Path::new(&folder).join(name), "changed").unwrap();
    node.run(&["verify", "--os", "windows", "--artifact-path", &folder])
        .fails(5, "checksum-mismatch")
        .says(name);
}

/// The three ways in which install.sh leaves a mixed node.
#[test]
fn a_corrupt_or_missing_archive_or_a_bad_tarball_changes_nothing() {
    let node = published();
    node.run(&["--artifact-path", &bundle(&node, V1, WITH_IMAGES)]).ok();
    node.write(&format!("{IMAGES}/mine.tar"), "the user's");
    let before = tree(&node.path(IMAGES));
    let folder = bundle(&node, V2, WITH_IMAGES);
    let upgrade = ["upgrade", "--artifact-path", &folder];
    for name in own_archives().into_iter().chain([tarball_name()]) {
        let path = Path::new(&folder).join(&name);
        let sound = fs::read(&path).unwrap();
        fs::write(&path, "damaged").unwrap();
        node.refuses(&upgrade, 5, "checksum-mismatch").says(&name);
        if name != tarball_name() {
            fs::remove_file(&path).unwrap();
            node.refuses(&upgrade, 3, "check-failed")
                .check("images.missing", "fail")
                .says("--images");
        }
        fs::write(&path, sound).unwrap();
    }
    fs::write(Path::new(&folder).join(archive("core").replace("tar.zst", "txt")), "names to pull")
        .unwrap();
    node.run(&upgrade).ok();
    assert_eq!(archives_in(node.path(IMAGES)), [vec!["mine.tar".into()], own_archives()].concat());
    own_archives()
        .iter()
        .for_each(|name| assert_eq!(node.read(&format!("{IMAGES}/{name}")), layers(V2, name)));
    node.run(&["rollback"]).ok();
    node.assert_has(V1);
    assert_eq!(tree(&node.path(IMAGES)), before);
}

#[cfg(unix)]
#[test]
fn the_archives_must_cover_the_configured_components() {
    let node = published();
    let folder = bundle(&node, V1, &["--images=cilium"]);
    node.refuses(&["--artifact-path", &folder], 3, "check-failed").says("has: canal");
    node.refuses(&["--artifact-path", &folder, "--cni", "multus,cilium"], 3, "check-failed")
        .says("--images=cilium,core,multus");
    // A registry may have the rest.
    node.run(&[
        "--artifact-path",
        &folder,
        "--set",
        "system-default-registry=127.0.0.1:9",
        "--dry-run",
    ])
    .ok()
    .check("images.missing", "warn");
    node.run(&["--artifact-path", &folder, "--cni", "cilium"]).ok().never_says("images.missing");
}

#[test]
fn archives_that_the_script_placed_go_and_come_back_with_their_release() {
    let node = published();
    node.plant(V1);
    let unpacked = own_archives()
        .iter()
        .map(|name| format!("{IMAGES}/{}", name.replace(".zst", "")))
        .collect::<Vec<_>>();
    unpacked.iter().for_each(|path| node.write(path, "old"));
    let before = tree(&node.path(IMAGES));
    node.run(&["upgrade", "--artifact-path", &bundle(&node, V2, WITH_IMAGES)]).ok();
    assert_eq!(archives_in(node.path(IMAGES)), own_archives());
    node.run(&["rollback"]).ok();
    assert_eq!(tree(&node.path(IMAGES)), before);
}

#[test]
fn an_archive_that_the_script_placed_stays_only_if_it_is_the_published_one() {
    let node = published();
    let name = own_archives().remove(0);
    let path = format!("{IMAGES}/{name}");
    let folder = bundle(&node, V1, WITH_IMAGES);
    let modified = || node.path(&path).metadata().unwrap().modified().unwrap();
    for (version, stays) in [(V1, true), (V2, false)] {
        node.plant(V1);
        node.write(&path, layers(version, &name));
        let planted = modified();
        node.run(&["--artifact-path", &folder]).ok();
        assert_eq!((node.read(&path), modified() == planted), (layers(V1, &name), stays));
        let receipt = format!("{STATE}/receipt.json");
        assert!(node.read(&receipt).contains(&format!("sha256:{}", sha256(layers(V1, &name)))));
        node.run(&["--artifact-path", &folder]).ok().has(json!({"changed": false}));
        fs::remove_file(node.path(&receipt)).unwrap();
    }
}
