//! `uninstall` in folders that hold other people's files.

use crate::node::*;
use serde_json::json;

fn plant(node: &Node, paths: &[&str]) {
    paths.iter().for_each(|path| node.write(path, "precious"));
}

#[track_caller]
fn assert_kept(node: &Node, paths: &[&str]) {
    let lost: Vec<_> = paths.iter().filter(|path| !node.path(path).exists()).collect();
    assert!(lost.is_empty(), "lost: {lost:?}");
}

#[test]
fn without_rke2_a_named_data_dir_loses_nothing() {
    for dir in ["home/me", "usr"] {
        let node = Node::new(&[]);
        for path in ["bin/tool", "data/thesis", "agent/logs/a", "server/db/b", "releases/v1/c"] {
            node.write(&format!("{dir}/{path}"), "precious");
        }
        let before = node.tree();
        node.run(&["uninstall", "--yes", "--delete-datastore", "--data-dir", &format!("/{dir}")])
            .ok()
            .has(json!({"changed": false, "steps": []}));
        assert_eq!(node.tree(), before);
    }
}

#[test]
fn a_folder_named_data_is_no_sign_that_rke2_ran() {
    let node = Node::new(&[V1]);
    let others = ["mnt/data/pg/base", "etc/cni/net.d/10-canal.conflist", "var/lib/kubelet/pods/a"];
    plant(&node, &others);
    node.run(&["--data-dir", "/mnt"]).ok();
    node.run(&["uninstall", "--yes"]).ok();
    assert_kept(&node, &others);
    assert!(!node.path("mnt/releases").exists());
}

#[test]
fn a_shared_data_dir_loses_only_what_rke2_made() {
    let node = Node::new(&[V1]);
    node.run(&["--data-dir", "/mnt"]).ok();
    let runtime = "mnt/data/v1.33.1-rke2r1-0123456789ab";
    plant(&node, &[&format!("{runtime}/bin/kubelet"), "mnt/agent/client-kubelet.crt"]);
    let others = ["mnt/data/pg/base", "mnt/agent/007.txt", "mnt/server/www/index.html"];
    plant(&node, &others);
    node.run(&["uninstall", "--yes"]).ok().check("node.spared", "warn").says("007.txt");
    assert_kept(&node, &others);
    assert!(!node.path(runtime).exists() && !node.path("mnt/agent/client-kubelet.crt").exists());
}

#[test]
fn another_runtimes_cni_config_stays_with_the_plugins() {
    let node = Node::member(V1, &[]);
    let others = ["etc/cni/net.d/87-podman.conflist", "opt/cni/bin/bridge"];
    plant(&node, &others);
    plant(&node, &["etc/cni/net.d/10-canal.conflist"]);
    node.run(&["uninstall", "--yes"]).ok();
    assert_kept(&node, &others);
    assert!(!node.path("etc/cni/net.d/10-canal.conflist").exists());
}

#[test]
fn a_mistyped_data_dir_is_refused() {
    let node = Node::new(&[V1]);
    node.run(&["--data-dir", "/disk"]).ok();
    plant(&node, &["disk/agent/client-kubelet.crt"]);
    node.refuses(&["uninstall", "--yes", "--data-dir", "/dsik"], 3, "check-failed")
        .check("node.data-dir", "fail");
    node.write(CONFIG, "data-dir: [");
    node.refuses(&["uninstall", "--yes", "--data-dir", "/dsik"], 3, "check-failed");
}

#[cfg(unix)]
#[test]
fn a_data_dir_whose_bin_rke2_would_delete_is_refused() {
    let node = Node::new(&[V1]);
    plant(&node, &["home/me/bin/tool"]);
    let run = node.refuses(&["--data-dir", "/home/me"], 3, "check-failed");
    node.follow(&run.says("would delete /home/me/bin").fix(), &[]).ok();
}
