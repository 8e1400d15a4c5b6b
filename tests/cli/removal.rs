//! `uninstall`, as far as it is about files.

use crate::node::*;
use crate::support::release::BINARY;
use serde_json::json;

const RKE2S: [&str; 7] = [
    "var/lib/kubelet/pods/1/etc-hosts",
    "etc/rancher/node/password",
    "etc/cni/net.d/10-canal.conflist",
    "opt/cni/bin/calico",
    "var/log/pods/a/0.log",
    "run/k3s/containerd/state",
    "etc/rancher/rke2/registries.yaml",
];

fn files(node: &Node) -> Vec<String> {
    node.tree().into_iter().filter(|(_, content)| content != "dir").map(|(path, _)| path).collect()
}

fn after_a_run(data_dir: &str) -> Node {
    let node = Node::new(&[V1]);
    node.run(&["--data-dir", &format!("/{data_dir}"), "--node-name", "n1"]).ok();
    for path in RKE2S {
        node.write(path, "");
    }
    node.write(&format!("{data_dir}/agent/client-kubelet.crt"), "");
    node.write(&format!("{data_dir}/agent/pod-manifests/kube-proxy.yaml"), "");
    node
}

#[test]
fn it_removes_what_is_rke2s_and_nothing_else() {
    let node = after_a_run("disk");
    node.run(&["configure", "--set", "kubelet-arg=root-dir=/disk/k"]).ok();
    node.write("disk/k/pods/1/etc-hosts", "");
    let others = [
        "disk/k/notes",
        "disk/photos/1.jpg",
        "etc/hosts",
        "etc/rancher/other/x",
        "usr/local/bin/other",
        "usr/local/share/rke2/mine",
        RKE2S[0],
    ];
    others.iter().for_each(|path| node.write(path, ""));
    node.refuses(&["uninstall"], 2, "usage").says("--yes");

    let before = node.tree();
    let planned = node.run(&["uninstall", "--dry-run"]).ok().check("node.password", "warn");
    assert_eq!(node.tree(), before);
    let done = node
        .run(&["uninstall", "--yes"])
        .ok()
        .says("kubectl delete node")
        .has(json!({"changed": true, "leftovers": []}));
    assert_eq!(
        (files(&node), &done.json()["steps"]),
        (others.map(String::from).to_vec(), &planned.json()["steps"])
    );
    assert!(!node.path(STATE).exists());
    node.run(&["uninstall"]).ok().has(json!({"changed": false}));
}

#[test]
fn keep_data_keeps_what_a_reinstall_needs() {
    let node = after_a_run(DATA);
    node.run(&["uninstall", "-y", "--keep-data"]).ok().never_says("node.password");
    let kept = [CONFIG, RKE2S[0], RKE2S[1], &format!("{DATA}/agent/client-kubelet.crt")];
    let gone = [
        &format!("usr/local/{BINARY}"),
        RKE2S[2],
        &format!("{DATA}/agent/pod-manifests/kube-proxy.yaml"),
    ];
    assert_eq!(
        (kept.map(|path| node.path(path).exists()), gone.map(|path| node.path(path).exists())),
        ([true; 4], [false; 3])
    );
    node.run(&["status"]).ok().has(json!({"installed": false}));
    node.run(&["uninstall", "-y"]).ok();
    assert_eq!(files(&node), [""; 0]);
}

#[test]
fn the_datastore_goes_only_when_that_is_asked_for() {
    let node = after_a_run(DATA);
    node.write(&format!("{DATA}/server/db/snapshots/last"), "");
    node.refuses(&["uninstall", "-y", "--skip-check", "node"], 3, "check-failed")
        .says("--delete-datastore");
    node.run(&["uninstall", "-y", "--delete-datastore"]).ok();
    assert_eq!(files(&node), [""; 0]);
}

#[test]
fn shared_places_stay_if_rke2_never_ran_or_another_kubernetes_is_here() {
    let never_ran = Node::installed();
    let beside_k3s = after_a_run(DATA);
    beside_k3s.write("var/lib/rancher/k3s/agent/x", "");
    for node in [never_ran, beside_k3s] {
        RKE2S.iter().for_each(|path| node.write(path, ""));
        node.run(&["uninstall", "-y"]).ok();
        assert!(
            RKE2S[..6].iter().all(|path| node.path(path).exists()) && !node.path(DATA).exists()
        );
    }
}

#[test]
fn an_unreadable_config_needs_the_data_dir_named() {
    let node = after_a_run("disk");
    node.write(CONFIG, "data-dir: [");
    node.refuses(&["uninstall", "-y"], 3, "config-invalid").says("--data-dir");
    node.run(&["uninstall", "-y", "--data-dir", "/disk"]).ok();
    assert_eq!(files(&node), [""; 0]);
}

#[cfg(unix)]
#[test]
fn a_kubelet_dir_that_leads_to_a_shared_disk_loses_only_the_kubelets_files() {
    let node = after_a_run(DATA);
    std::fs::rename(node.path("var/lib/kubelet"), node.path("disk")).unwrap();
    std::os::unix::fs::symlink("/disk", node.path("var/lib/kubelet")).unwrap();
    node.write("disk/photo", "");
    node.run(&["uninstall", "-y"]).ok();
    assert_eq!(files(&node), ["disk/photo", "var/lib/kubelet"]);
}

#[cfg(unix)]
#[test]
fn links_are_removed_and_not_followed() {
    let node = after_a_run(DATA);
    let outside = node.users_file("precious", "kept");
    std::fs::create_dir_all(node.path("etc/systemd/system")).unwrap();
    std::os::unix::fs::symlink("/dev/null", node.path("etc/systemd/system/rke2-agent.service"))
        .unwrap();
    std::fs::remove_dir_all(node.path("var/log/pods")).unwrap();
    for link in ["var/lib/kubelet/pods/1/link", "var/log/pods"] {
        std::os::unix::fs::symlink(node.outside(""), node.path(link)).unwrap();
    }
    node.run(&["uninstall", "-y"]).ok();
    assert_eq!(
        (files(&node).len(), std::fs::read_to_string(outside).unwrap().as_str()),
        (0, "kept")
    );
}
