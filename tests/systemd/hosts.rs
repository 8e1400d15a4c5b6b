//! What needs root, mounts or a terminal.

use crate::container::*;
use crate::support::http::Delivery;
use crate::support::run::{Finish, tree};
use serde_json::json;

#[test]
fn without_root_nothing_changes_but_looking_works() {
    let node = Container::boot();
    let as_nobody = |arguments: &str| {
        node.command(&format!("setpriv --reuid=nobody rke2-install --json {arguments}")).finish()
    };
    as_nobody("").fails(3, "no-privilege").says("sudo");
    assert!(
        !node.path("/var/lib/rancher").exists() && node.mirror.server.take_requests().is_empty()
    );
    as_nobody("--root /tmp/image").ok();
    node.run("--token secret --no-start").ok();
    as_nobody("status").ok().has(json!({"version": V1, "drift": []}));

    node.publish(V2, "sound");
    node.mirror.tamper(".tar.gz", |_, response| {
        response.delivered(crate::support::http::Delivery::Stall(100))
    });
    node.mirror.server.take_requests();
    node.sh(&format!("rke2-install --version {V2} >/dev/null 2>&1 & echo $! >/tmp/run"));
    crate::support::run::eventually("the download starts", || {
        !node.mirror.take_tarball_requests().is_empty()
    });
    as_nobody("status").ok().has(json!({"interrupted": false}));
    node.sh("kill -KILL $(cat /tmp/run); flock /var/lib/rancher/rke2-install/lock true");
    as_nobody("status").ok().has(json!({"interrupted": true}));
}

#[test]
fn a_full_disk_leaves_the_old_release_whether_foreseen_or_not() {
    for mount in ["/opt", "/var/lib/rancher/rke2"] {
        let node = Container::boot();
        node.sh(&format!("mkdir -p {mount}; mount -t tmpfs tmpfs {mount}"));
        node.run("--prefix /opt/rke2").ok();
        node.publish(V2, "sound");
        node.sh(&format!(
            "mount -o remount,size=$(($(df --output=used {mount} | tail -1) + 500))k {mount}"
        ));
        let state = || ["/opt", "/etc", "/var/lib/rancher"].map(|dir| tree(&node.path(dir)));
        let before = state();
        node.run(&format!("--version {V2}"))
            .fails(3, "disk-full")
            .says("not enough space")
            .says(mount);
        node.run(&format!("--version {V2} --skip-check host.space"))
            .fails(3, "disk-full")
            .says("No space left");
        assert_eq!(state(), before);
    }
}

#[test]
fn a_mounted_usr_local_gives_way_to_opt_and_that_is_remembered() {
    let node = Container::boot();
    node.sh("mount --bind /usr/local /usr/local");
    node.run("--start").ok();
    node.sh("umount /usr/local");
    node.run("").ok().has(json!({"changed": false}));
    node.run("status").ok().has(json!({"prefix": "/opt/rke2", "healthy": true}));
}

#[test]
fn read_only_and_noexec_mounts_are_named() {
    let node = Container::boot();
    node.sh("mount -t tmpfs -o ro tmpfs /opt; mount -t tmpfs -o noexec tmpfs /srv; mount -t tmpfs -o noexec,size=4k tmpfs /tmp");
    node.run("--prefix /opt/rke2").fails(3, "check-failed").says("Read-only");
    node.run("--data-dir /srv/rke2 --start")
        .fails(3, "check-failed")
        .says("/srv is mounted noexec");
    node.run("--data-dir /srv/rke2").ok().check("host.noexec", "warn");
}

#[test]
fn a_prefix_that_spans_filesystems_is_installed_whole() {
    let node = Container::boot();
    node.sh("mount -t tmpfs tmpfs /usr/local/bin");
    node.run("--start").ok();
    node.run("verify").ok();
    assert_eq!(node.sh("find /usr/local -name '.*'"), "");
}

/// Stand-ins for the host's tools; each notes how it was called.
const TOOLS: &str = r#"
    mkdir -p /etc/fapolicyd/rules.d
    printf '#!/bin/sh\n[ "$1 $4" = "-q rke2-selinux" ]\n' >/usr/bin/rpm
    printf '#!/bin/sh\n[ "$1" = -i ] && shift && ls -d "$@" >>/tmp/relabelled\n' >/usr/bin/restorecon
    printf '#!/bin/sh\n[ "$*" = --load ] && find /etc/fapolicyd/rules.d -type f -exec cat {} + >/tmp/loaded\n' >/usr/bin/fagenrules
    chmod +x /usr/bin/rpm /usr/bin/restorecon /usr/bin/fagenrules
    systemd-run -q --unit fapolicyd sleep 600
"#;

#[test]
fn selinux_and_fapolicyd_are_served_unless_skipped() {
    let node = Container::boot();
    node.sh(TOOLS);
    let mut skipping = node.command("rke2-install --json");
    skipping.envs(
        ["RELOAD", "FAPOLICY", "RESTORECON"]
            .map(|name| (format!("INSTALL_RKE2_SKIP_{name}"), "false")),
    );
    assert_eq!(
        skipping.finish().ok().actions(),
        ["install-release", "write-file", "write-receipt"]
    );
    assert_eq!(
        node.sh("ls /etc/fapolicyd/rules.d /tmp/relabelled /tmp/loaded 2>/dev/null || true"),
        "/etc/fapolicyd/rules.d:"
    );

    node.publish(V2, "sound");
    let fapolicyd = node.main_pid("fapolicyd");
    node.run(&format!("--version {V2}")).ok();
    assert!(node.sh("cat /tmp/relabelled").lines().any(|path| path == "/usr/local/bin/rke2"));
    assert!(node.sh("cat /tmp/loaded").starts_with("allow perm=any all : dir=/var/lib/rancher/\n"));
    assert_ne!(node.main_pid("fapolicyd"), fapolicyd);

    let fapolicyd = node.main_pid("fapolicyd");
    assert!(node.run("uninstall -y").ok().actions().contains(&"reload-fapolicyd".into()));
    assert_eq!(node.sh("ls /etc/fapolicyd/rules.d; cat /tmp/loaded"), "");
    assert_ne!(node.main_pid("fapolicyd"), fapolicyd);
}

#[test]
fn a_failure_after_the_swap_brings_the_old_files_back() {
    let node = Container::boot();
    node.run("--node-name old").ok();
    node.sh(&format!(
        "{TOOLS} printf '#!/bin/sh\\necho no policy >&2; exit 1' >/usr/bin/restorecon"
    ));
    node.publish(V2, "sound");
    let state = || ["/usr/local", "/etc", "/var/lib/rancher"].map(|dir| tree(&node.path(dir)));
    let before = state();
    node.run(&format!("--version {V2} --node-name new --start"))
        .fails(1, "service-manager")
        .says("no policy")
        .has(json!({"changed": false}));
    assert_eq!(state(), before);
}

#[test]
fn a_terminal_gets_a_bar_with_rate_and_time_left() {
    let node = Container::boot();
    node.mirror.tamper(".tar.gz", |_, response| response.delivered(Delivery::Slow(200_000)));
    let mut on_a_terminal =
        node.command("script -qec 'stty cols 80 rows 24; rke2-install' /dev/null");
    on_a_terminal.env("TERM", "xterm").finish().ok().says("=>").says("iB/s, ").says("s left");
}

#[test]
fn two_disks_of_one_size_are_told_apart() {
    let node = Container::boot();
    node.sh("for dir in /var/lib/rancher /var/lib/kubelet; do
                 mkdir -p $dir; mount -t tmpfs -o size=1050m tmpfs $dir
             done
             head -c 50m /dev/zero >/var/lib/kubelet/filler");
    node.run("doctor").says("the disk of /var/lib/kubelet has 1000.00 MiB");
}
