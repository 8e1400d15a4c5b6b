//! The RPM method, with real dnf and zypper and a signed repository of stand-in packages.

use crate::container::*;
use crate::repository::{self, RED_HAT, URL, packages};
use crate::support::pki::sha256;
use crate::support::release::Tarball;
use crate::support::run::Finish;
use serde_json::json;
use std::fs;

const SUSE: &str = "printf 'ID=sles\\nID_LIKE=\"suse\"\\nVERSION_ID=15.6\\n' >/etc/os-release; mkdir -p /etc/zypp/repos.d";

fn host(system: &str, distribution: &str, versions: &[&str]) -> Container {
    let node = Container::boot_of("rpm-rig");
    repository::serve(&node, system, distribution, versions);
    node
}

#[test]
fn a_mirror_that_the_rpms_would_not_come_from_is_refused() {
    let node = host(RED_HAT, "centos/9", &[V1]);
    let install = format!("--version {V1} --artifact-url {}", node.mirror.releases_url());
    let refused = node.run(&install).fails(3, "check-failed").check("node.mirror", "fail");
    assert!(refused.fix().contains("--rpm-url") && refused.fix().contains("--method tar"));
    assert_eq!(node.sh("ls /etc/yum.repos.d"), "");
    // Every run of the rig has the variable, with which install.sh takes RPMs too.
    node.run(&format!("--version {V1} --dry-run")).ok().check("node.mirror", "warn");
    node.run(&format!("{install} --rpm-url {URL} --dry-run")).ok().never_says("node.mirror");
    node.run(&format!("{install} --method tar")).ok();
}

#[test]
fn a_mirror_that_a_node_with_rpms_does_not_use_is_warned_of() {
    let node = host(RED_HAT, "centos/9", &[V1]);
    node.run(&format!("--version {V1} --rpm-url {URL}")).ok();
    let again = format!("--version {V1} --dry-run");
    let with_a_mirror = format!("{again} --artifact-url {}", node.mirror.releases_url());
    node.run(&with_a_mirror).ok().never_says("node.mirror");
    node.sh("rm /etc/yum.repos.d/rancher-rke2.repo");
    node.run(&with_a_mirror).ok().check("node.mirror", "warn").says("--rpm-url");
    node.run(&again).ok().never_says("node.mirror");
}

fn life_cycle(node: &Container, method: &str, repositories: &str) {
    node.run(&format!("--version {V1} {method} --rpm-url {URL} --dry-run"))
        .ok()
        .says("rke2-server-1.33.1~rke2r1");
    assert_eq!(node.sh(&format!("ls {repositories}")), "");
    let install = node.run(&format!("--version {V1} {method} --rpm-url {URL} --start")).ok();
    assert_eq!(
        packages(node),
        "rke2-common-1.33.1~rke2r1 rke2-selinux-0.20 rke2-server-1.33.1~rke2r1"
    );
    node.run("status")
        .ok()
        .has(json!({"method": "rpm", "version": V1, "healthy": true, "drift": []}));
    node.run("--start").ok().has(json!({"changed": false}));
    node.run("--method tar --version v1.33.2+rke2r1")
        .fails(3, "check-failed")
        .check("node.method", "fail");

    node.run(&format!("--version {V2}")).fails(3, "check-failed").says("rke2-install upgrade");
    node.run("upgrade --version v1.35.0+rke2r1")
        .fails(3, "check-failed")
        .check("version.skip", "fail");
    node.run("upgrade --version v1.33.9+rke2r1").fails(4, "download-failed").says("1.33.9~rke2r1");
    assert_eq!(node.starts(), [V1]);
    node.run(&format!("upgrade --version {V2}")).ok();
    assert_eq!(node.starts(), [V1, V2]);
    node.sh("ls /var/lib/rancher/rke2/server/db/snapshots/pre-upgrade-v1.33.1*");
    node.follow(&node.run("rollback").fails(3, "check-failed").fix().replace("VERSION", V1));
    assert_eq!(node.starts(), [V1, V2, V1]);

    node.follow(&install.fix_of("node.rpm"));
    let (update, unlock) = match method {
        "" => ("dnf -y upgrade", "dnf versionlock clear"),
        _ => ("zypper -n update", "zypper removelock 'rke2-*'"),
    };
    node.sh(&format!("{update} 'rke2-*' || true; {unlock}"));
    assert!(packages(node).ends_with("rke2-server-1.33.1~rke2r1"));

    node.run("uninstall -y").fails(3, "check-failed").says("--delete-datastore");
    // The package manager takes longer than the time-out, and must not be killed for that.
    node.sh(r#"mkdir /tmp/slow; for name in yum dnf zypper; do
                   if [ -e /usr/bin/$name ]; then
                       printf '#!/bin/sh\nsleep 7; exec /usr/bin/%s "$@"' $name >/tmp/slow/$name
                   fi
               done; chmod +x /tmp/slow/*"#);
    node.sh("PATH=/tmp/slow:$PATH rke2-install uninstall -y --delete-datastore --timeout 5s");
    assert_eq!(packages(node) + &node.sh(&format!("ls {repositories}; ! pgrep rke2")), "");
    assert!(!node.path("/usr/bin/rke2").exists() && !node.path("/var/lib/rancher").exists());
}

fn publish_channels(node: &Container) {
    ["v1.33.2+rke2r1", "v1.34.1+rke2r1"].iter().for_each(|version| {
        node.mirror.publish(version, &Tarball::for_this_system(version).bytes())
    });
}

#[test]
fn dnf_is_the_default_where_there_is_yum() {
    let node = host(RED_HAT, "centos/9", &[V1, V2]);
    publish_channels(&node);
    for file in [
        "/etc/dnf/plugins/versionlock.conf",
        "/etc/dnf/plugins/versionlock.list",
        "/usr/lib/python3/dist-packages/dnf-plugins/versionlock.py",
        "/usr/lib/python3/dist-packages/dnfpluginscore/__init__.py",
    ] {
        fs::create_dir_all(node.path(file).parent().unwrap()).unwrap();
        fs::copy(cached("dnf-plugins") + file, node.path(file)).unwrap();
    }
    node.run("--dry-run").ok().says("https://rpm.rancher.io/rke2/stable/1.34/centos/9/x86_64");
    life_cycle(&node, "", "/etc/yum.repos.d");
}

#[test]
fn zypper_is_used_when_asked() {
    let node = host(SUSE, "slemicro", &[V1, V2]);
    publish_channels(&node);
    assert!(node.run("--dry-run").ok().actions().contains(&"install-release".into()));
    life_cycle(&node, "--method rpm", "/etc/zypp/repos.d");
}

#[test]
fn a_repository_that_is_not_signed_by_its_key_installs_nothing() {
    let node = host(RED_HAT, "centos/9", &[V1]);
    node.sh("for file in $(find /srv/www -name repomd.xml); do echo >>$file; done");
    node.run(&format!("--version {V1} --rpm-url {URL}")).fails(5, "signature-invalid");
    assert_eq!(packages(&node) + &node.sh("ls /etc/yum.repos.d"), "");
    node.run("--method tar").ok();
    node.run(&format!("--method rpm --rpm-url {URL}"))
        .fails(3, "check-failed")
        .check("node.method", "fail");
}

#[test]
fn a_release_that_crashes_is_reported_and_not_rolled_back() {
    let node = host(RED_HAT, "centos/9", &[V1, "v1.33.2+rke2r1 crashes"]);
    node.run(&format!("--version {V1} --rpm-url {URL} --start")).ok();
    node.command(&format!("rke2-install --json upgrade --version {V2} --timeout 8s"))
        .finish()
        .fails(6, "unhealthy")
        .has(json!({"rolled_back": false}))
        .says("crashes at once");
    node.run(&format!("upgrade --version {V1} --skip-check version.downgrade,etcd.snapshot")).ok();
    node.run("status").ok().has(json!({"running_version": V1, "healthy": true}));
}

#[test]
fn a_transactional_system_gets_a_snapshot_and_starts_nothing() {
    let node = host(SUSE, "slemicro", &[V1]);
    node.sh(r#"printf '#!/bin/sh\n[ "$1 $2 $3" = "--no-selfupdate -d run" ] && shift 3 && echo "$*" >>/tmp/snapshot\n' >/usr/sbin/transactional-update; chmod +x /usr/sbin/transactional-update"#);
    node.run(&format!("--version {V1} --method rpm --rpm-url {URL} --start"))
        .ok()
        .has(json!({"reboot_required": true}));
    assert_eq!(
        node.sh("tail -1 /tmp/snapshot"),
        "zypper --non-interactive --gpg-auto-import-keys install rke2-server-1.33.1~rke2r1"
    );
    assert_eq!(packages(&node), "");
}

#[test]
fn a_commits_packages_come_from_its_files() {
    let node = host(RED_HAT, "centos/9", &["v1.34.1+dev.1a2b3c4d"]);
    let commit = "1a2b3c4d".repeat(5);
    let mut pins = String::new();
    for kind in ["common", "server"] {
        let (name, built) = (
            format!("rke2-{kind}-{commit}.centos9.rpm"),
            node.sh(&format!("find /srv/www -name 'rke2-{kind}-*'")),
        );
        let bytes = fs::read(node.path(&built)).unwrap();
        pins.push_str(&format!(" --sha256 {name}={}", sha256(&bytes)));
        node.mirror.put(&name, bytes);
    }
    for name in ["rke2.linux-amd64-COMMIT.tar.gz", "rke2-images.linux-amd64-COMMIT.tar.zst"] {
        let published = name.replace("COMMIT", &commit);
        node.mirror.put(
            &format!("{published}.sha256sum"),
            format!("{}  {}\n", sha256("layers"), name.replace("-COMMIT", "")),
        );
        node.mirror.put(&published, "layers");
    }
    let arguments = format!("--commit {commit} --method rpm --rpm-url {URL}");
    node.run(&arguments).fails(5, "checksum-missing");
    node.run(&format!("{arguments}{pins}")).ok().has(json!({"version": "v1.34.1+dev.1a2b3c4d"}));
    assert_eq!(node.sh("cat /var/lib/rancher/rke2/agent/images/*"), "layers");
    node.run(&format!("{arguments}{pins}")).ok().has(json!({"changed": false}));
}

#[test]
fn an_adopted_node_keeps_the_sites_own_repository() {
    let node = host(RED_HAT, "centos/9", &[V1, V2]);
    node.sh("for dir in $(find /srv/www -name repodata); do
             printf '[site-%s]\\ngpgcheck=0\\nbaseurl=file://%s\\n' $((n += 1)) $(dirname $dir)
         done >/etc/yum.repos.d/site.repo
         dnf -qy install rke2-server-1.33.1~rke2r1; systemctl start rke2-server");
    node.run(&format!("upgrade --version {V2}")).ok();
    assert_eq!(node.starts(), [V1, V2]);
    assert_eq!(node.sh("ls /etc/yum.repos.d"), "site.repo");
}
