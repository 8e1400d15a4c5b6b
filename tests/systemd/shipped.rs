//! `self update`, and for `ci/release.sh` the main job with each thing that it has built.

use crate::container::*;
use crate::services::{join, supervisor};
use crate::support::release::{Tarball, stand_in_program};
use crate::support::run::Finish;
use crate::support::tool;
use serde_json::json;
use std::fs;
use std::process::Command;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn built(variable: &str, name: &str) -> String {
    format!("{}/{name}", std::env::var(variable).expect("run ci/release.sh"))
}

#[test]
fn the_tool_updates_only_to_what_is_signed() {
    let node = Container::boot();
    node.sh("mkdir /opt/tool; cp /usr/bin/rke2-install /opt/tool");
    let run = |arguments: &[&str]| {
        node.command(r#"/opt/tool/rke2-install "$@""#).arg("sh").args(arguments).finish()
    };
    tool::updates_only_to_what_is_signed(
        &node.mirror,
        &node.path("/opt/tool/rke2-install"),
        &stand_in_program(),
        run,
    );
}

#[test]
#[ignore = "needs a release"]
fn shipped_packages_archives_and_crates_do_the_main_job() {
    let manuals = "ls /usr/share/man/man1/rke2-install-upgrade.1.gz /usr/share/bash-completion/completions/rke2-install /usr/share/zsh/*/_rke2-install";
    for (rig, file, install) in [
        (
            "debian-rig",
            built("RIG_DIST", &format!("rke2-install_{VERSION}_amd64.deb")),
            format!("dpkg -i /file; {manuals}"),
        ),
        (
            "rpm-rig",
            built("RIG_DIST", &format!("rke2-install-{VERSION}.x86_64.rpm")),
            format!("rpm -i /file; {manuals}"),
        ),
        (
            "debian-rig",
            built("RIG_DIST", &format!("rke2-install-{VERSION}-linux-amd64.tar.gz")),
            "tar -xzf /file -C /srv; chroot /srv /rke2-install -V; cp /srv/rke2-install /usr/bin"
                .into(),
        ),
        (
            "debian-rig",
            built("RIG_INSTALLED", "from-crate/bin/rke2-install"),
            "cp /file /usr/bin/rke2-install".into(),
        ),
        (
            "debian-rig",
            built("RIG_INSTALLED", "from-git/bin/rke2-install"),
            "cp /file /usr/bin/rke2-install".into(),
        ),
    ] {
        let node = Container::boot_of(rig);
        let _server = supervisor();
        fs::copy(&file, node.path("/file")).unwrap();
        node.sh(&format!("umount /usr/bin/rke2-install; rm /usr/bin/rke2-install; {install}"));
        node.run(&join()).ok();
        node.run("status").ok().has(json!({"healthy": true}));
        if file.ends_with(".deb") {
            tool::publish(&node.mirror, "9.1.0", "rke2-install-9.1.0-linux-amd64.tar.gz", b"");
            node.run(&format!("self update --update-url {}", node.mirror.releases_url()))
                .fails(3, "check-failed")
                .check("host.package", "fail");
        }
        node.run("uninstall -y").ok();
    }
}

#[test]
#[ignore = "needs a release"]
fn shipped_for_arm64_it_installs_under_qemu() {
    let mirror = crate::support::mirror::Mirror::start(None);
    let root = tempfile::tempdir().unwrap();
    mirror.publish_as(
        V1,
        "rke2.linux-arm64.tar.gz",
        "sha256sum-arm64.txt",
        &Tarball::for_this_system(V1).bytes(),
    );
    let mut qemu = crate::support::run::isolated(Command::new("qemu-aarch64"));
    qemu.arg(built("RIG_DIST", "rke2-install-linux-arm64")).args([
        "--version",
        V1,
        "--artifact-url",
        &mirror.releases_url(),
        "--root",
    ]);
    qemu.arg(root.path()).finish().ok();
    assert!(root.path().join("usr/local/bin/rke2").exists());
}
