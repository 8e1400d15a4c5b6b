//! `upgrade`, `rollback` and their guards, as far as no service is involved.

use crate::node::*;
use crate::support::http::{Response, Server};
use crate::support::mirror::bundle;
use crate::support::pki::{Identity, sha256};
use crate::support::release::*;
use crate::support::run::tree;
use serde_json::json;
use std::fs;

#[test]
fn upgrade_takes_the_newest_patch_of_the_installed_minor() {
    let node = Node::new(&[V1, V2, "v1.34.1+rke2r1"]);
    node.refuses(&["upgrade"], 3, "check-failed").says("not installed");
    node.run(&["--version", V1]).ok();
    node.run(&["upgrade"]).ok().has(json!({"version": V2, "changed": true}));
    node.assert_has(V2);
    node.run(&["status"]).ok().has(json!({"version": V2, "previous_version": V1}));
    node.mirror.set_channel("v1.33", V1);
    node.run(&["upgrade"]).ok().has(json!({"version": V2, "changed": false}));
}

#[test]
fn rollback_is_offline_exact_and_safe_to_repeat() {
    let node = Node::new(&[]);
    node.mirror.publish(V1, &Tarball::for_this_system(V1).file("share/rke2/only-old", "1").bytes());
    node.mirror.publish(V2, &Tarball::for_this_system(V2).file("share/rke2/only-new", "2").bytes());
    node.run(&["--version", V1]).ok();
    node.refuses(&["rollback"], 3, "check-failed").says("no previous release");
    node.write("usr/local/share/rke2/LICENSE.txt", "edited by hand");
    let before = tree(&node.path("usr"));
    node.run(&["upgrade"]).ok();
    assert!(!node.path("usr/local/share/rke2/only-old").exists());

    node.mirror.server.take_requests();
    node.run(&["rollback", "--dry-run"])
        .ok()
        .has(json!({"version": V1, "changed": true, "rolled_back": false}));
    node.assert_has(V2);
    node.run(&["rollback"]).ok().has(json!({"version": V1, "rolled_back": true}));
    node.run(&["rollback"]).ok().has(json!({"version": V1, "changed": false}));
    node.run(&["status"]).ok().has(json!({"drift": [], "previous_version": null}));
    assert_eq!(tree(&node.path("usr")), before);
    node.run(&["upgrade", "--version", V2]).ok();
    assert!(node.mirror.server.take_requests().is_empty());
}

#[test]
fn a_changed_kept_file_is_not_brought_back() {
    let node = Node::installed();
    node.run(&["upgrade"]).ok();
    node.write(&format!("{DATA}/releases/{V1}/replaced/usr/local/{BINARY}"), "damage");
    node.refuses(&["rollback"], 5, "checksum-mismatch").says("missing or changed");
}

#[test]
fn a_node_that_the_scripts_installed_is_upgraded_and_rolled_back() {
    let node = Node::installed();
    fs::remove_dir_all(node.path("var")).unwrap();
    if cfg!(windows) {
        node.write("usr/local/lib/systemd/system/rke2-agent.service", "from install.ps1");
    }
    let before = tree(&node.path("usr"));
    node.run(&["upgrade"]).ok().has(json!({"version": V2}));
    node.run(&["rollback"]).ok();
    assert_eq!(tree(&node.path("usr")), before);
    node.run(&["uninstall", "--yes"]).ok();
    assert!(node.tree().values().all(|content| content == "dir"));
}

#[test]
fn a_binary_that_something_else_replaced_is_rolled_back_to_or_from() {
    let node = Node::new(&[V1, V3]);
    node.run(&["--version", V1]).ok();
    node.plant(V2);
    node.run(&["rollback"]).ok();
    node.assert_has(V1);
    node.plant(V2);
    node.run(&["upgrade"]).ok().has(json!({"version": V3}));
    node.run(&["rollback"]).ok();
    node.assert_has(V2);
}

#[test]
fn image_archives_go_and_come_back_with_their_release() {
    let node = Node::new(&[]);
    let images = format!("{DATA}/agent/images");
    let name = |group: &str| format!("rke2-images-{group}.{OS}-{ARCH}.tar.zst");
    let bundle_of = |version: &str, groups: &[&str]| {
        let folder = bundle(&node.outside(version), &Tarball::for_this_system(version).bytes());
        let mut list = fs::read_to_string(node.outside(version).join(checksum_name())).unwrap();
        for group in groups {
            let content = [version.as_bytes(), &noise(1_100_000)].concat();
            list.push_str(&format!("{}  {}\n", sha256(&content), name(group)));
            fs::write(node.outside(version).join(name(group)), content).unwrap();
        }
        fs::write(node.outside(version).join(checksum_name()), list).unwrap();
        folder
    };
    node.run(&["--artifact-path", &bundle_of(V1, &["core", "canal"])]).ok();
    node.write(&format!("{images}/mine.tar"), "the user's");
    node.write(&format!("{images}/{}", name("multus")), "from the script");
    let before = tree(&node.path(&images));
    node.run(&[
        "upgrade",
        "--artifact-path",
        &bundle_of(V2, &["core", "calico", "multus"]),
        "--skip-check",
        "images",
    ])
    .ok();
    assert_eq!(
        tree(&node.path(&images)).into_keys().collect::<Vec<_>>(),
        ["mine.tar".into(), name("calico"), name("core"), name("multus")]
    );
    node.run(&["rollback"]).ok();
    assert_eq!(tree(&node.path(&images)), before);
}

#[test]
fn a_downgrade_is_refused_once_the_node_has_run() {
    let node = Node::member(V2, &[V1]);
    let folder = bundle(&node.outside("bundle"), &Tarball::for_this_system(V1).bytes());
    for arguments in
        [&["--version", V1][..], &["upgrade", "--version", V1], &["--artifact-path", &folder]]
    {
        node.refuses(arguments, 3, "check-failed")
            .check("version.downgrade", "fail")
            .has(json!({"version": V2}));
    }
    assert_eq!(node.mirror.take_tarball_requests().len(), 1);
    node.run(&["--version", V1, "--skip-check", "version.downgrade"]).ok();
    node.assert_has(V1);
}

#[test]
fn a_dry_run_refuses_the_bundles_that_the_real_run_does() {
    let node = Node::member(V2, &[]);
    let bundle_of = |name: &str, version: &str| {
        bundle(&node.outside(name), &Tarball::for_this_system(version).bytes())
    };
    for (version, more, cause) in [
        (V1, &[][..], "would be a downgrade"),
        ("v1.35.1+rke2r1", &[], "skips a minor"),
        (V1, &["--version", V3], "is asked for"),
    ] {
        let folder = bundle_of("bundle", version);
        for command in [&["upgrade"][..], &["upgrade", "--dry-run"], &["install", "--dry-run"]] {
            let arguments = [command, &["--artifact-path", &folder], more].concat();
            node.refuses(&arguments, 3, "check-failed").says(cause).has(json!({"version": V2}));
        }
    }

    let folder = bundle_of("bundle", V3);
    let dry_run = ["upgrade", "--dry-run", "--artifact-path", &folder];
    let before = node.tree();
    node.run(&dry_run).ok().has(json!({"version": V3, "changed": true}));
    assert_eq!(node.tree(), before);
    // This binary would tell a version that is refused with another code, if it were ever run.
    fs::write(node.outside("bundle").join(tarball_name()), Tarball::for_this_system(V1).bytes())
        .unwrap();
    node.refuses(&dry_run, 5, "checksum-mismatch");
}

#[test]
fn skipping_a_minor_is_refused_with_the_path_to_take() {
    let from = "v1.23.9+rke2r1";
    let to = "v1.27.2+rke2r1";
    let node = Node::member(from, &[to, "v1.24.0+rke2r1"]);
    let run = node
        .refuses(&["upgrade", "--version", to], 3, "check-failed")
        .check("version.skip", "fail");
    let steps =
        ["--channel v1.24", "--channel v1.25", "--channel v1.26", &format!("--version {to}")];
    for (number, step) in (1..).zip(steps) {
        assert!(run.fix().contains(&format!("{number}. `rke2-install upgrade {step}`")), "{step}");
    }

    node.run(&["upgrade", "--channel", "v1.24"]).ok();
}

#[test]
fn an_agent_does_not_pass_its_servers() {
    let node = Node::member(V1, &[V2, V3]);
    let ca = Identity::ca("ca", &[]);
    let tls = ca.issue("api", &["127.0.0.1"]).tls(Some(&ca));
    let api = Server::start(0, tls, |_| Response::new(200, json!({"gitVersion": V2}).to_string()));
    // As RKE2 writes it, with the certificates in files of their own.
    let user = ca.user("system:node:n1", "system:nodes");
    for (name, pem) in [("ca", &ca.pem), ("crt", &user.pem), ("key", &user.key)] {
        node.write(&format!("pki/{name}"), pem);
    }
    let kubeconfig = json!({
        "clusters": [{"cluster": {"server": api.url, "certificate-authority": "/pki/ca"}}],
        "users": [{"user": {"client-certificate": "/pki/crt", "client-key": "/pki/key"}}],
    });
    node.write(&format!("{DATA}/agent/kubelet.kubeconfig"), kubeconfig.to_string());
    node.refuses(&["upgrade", "--version", V3], 3, "check-failed")
        .check("version.skew", "fail")
        .says("servers run v1.33.2");
    node.run(&["upgrade", "--version", V2]).ok().check("version.skew", "pass");
    drop(api);
    node.run(&["upgrade", "--version", V3]).ok().check("version.skew", "warn");
}

#[cfg(unix)]
mod servers {
    use super::*;

    #[test]
    fn etcd_3_6_comes_only_after_3_5_26_and_for_good() {
        let stop = "v1.33.7+rke2r2";
        let with_3_6 = "v1.33.11+rke2r1";
        let node = Node::etcd_server(V1, &[stop, with_3_6]);
        node.refuses(&["--version", with_3_6], 3, "check-failed")
            .check("etcd.version", "fail")
            .says(stop);
        node.run(&["upgrade", "--version", stop]).ok().check("etcd.snapshot", "warn");
        node.refuses(&["upgrade", "--version", with_3_6], 3, "check-failed")
            .check("etcd.snapshot", "fail");
        node.run(&["upgrade", "--version", with_3_6, "--skip-check", "etcd.snapshot"]).ok();

        node.refuses(&["rollback", "--skip-check", "etcd,version"], 3, "check-failed")
            .says("$ rke2-install rollback --restore");
        node.refuses(&["--version", stop, "--skip-check", "version"], 3, "check-failed")
            .check("etcd.downgrade", "fail");
        // The step of the restore procedure, with the service stopped.
        node.run(&["--version", stop, "--skip-check", "version,etcd"]).ok();
    }

    #[test]
    fn a_patch_on_a_server_and_a_minor_on_an_agent_can_be_rolled_back() {
        for (node, to) in [
            (Node::etcd_server(V1, &[V2]), V2),
            (Node::member(V1, &["v1.34.1+rke2r1"]), "v1.34.1+rke2r1"),
        ] {
            node.run(&["upgrade", "--version", to]).ok();
            node.run(&["rollback"]).ok();
            node.assert_has(V1);
        }
    }

    #[test]
    fn the_data_dir_tells_what_has_really_run() {
        let next = "v1.34.1+rke2r1";
        let after = "v1.35.0+rke2r1";
        let node = Node::member(V2, &[V1, next, after]);
        std::os::unix::fs::symlink(
            format!("/{DATA}/data/v1.33.2-rke2r1-0123456789ab/bin"),
            node.path(DATA).join("bin"),
        )
        .unwrap();
        node.run(&["--version", next]).ok();
        node.refuses(&["--version", after], 3, "check-failed").check("version.skip", "fail");
        node.run(&["uninstall", "--yes", "--keep-data"]).ok();
        node.refuses(&["--version", V1], 3, "check-failed").check("version.downgrade", "fail");
    }
}
