//! `versions`, `logs`, what `status` tells of certificates and snapshots, and the flags of a drain.

use crate::node::*;
use crate::support::pki::Identity;
use crate::support::release::checksum_name;
use crate::support::run::{Finish, Run};
use serde_json::{Value, json};

#[test]
fn the_upgrades_that_versions_lists_are_accepted_in_turn() {
    let path = ["v1.25.7+rke2r1", "v1.26.3+rke2r1", "v1.27.2+rke2r1"];
    let node = Node::member("v1.24.9+rke2r1", &path);
    let listed = node.run(&["versions"]).ok().has(json!({"upgrade_path": path})).json();
    assert_eq!([&listed["channels"]["stable"], &listed["channels"]["v1.25"]], [path[2], path[0]]);
    node.run(&["versions", "--to", "v1.26"]).ok().has(json!({"upgrade_path": path[..2]}));
    node.refuses(&["versions", "--to", "v1.23.1+rke2r1"], 3, "check-failed").says("downgrade");

    let text = node.for_people(&["versions"]).finish().ok().stdout;
    for (_, command) in text.lines().filter_map(|line| line.split_once(". rke2-install ")) {
        node.run(&command.split(' ').collect::<Vec<_>>()).ok();
        // Only a release that has run counts as a step.
        let tag = command.rsplit(' ').next().unwrap().replace('+', "-");
        node.write(&format!("{DATA}/data/{tag}-0123456789ab/.extracted"), "");
    }
    node.assert_has(path[2]);
    node.run(&["versions"]).ok().has(json!({"upgrade_path": []}));
    Node::new(&[V1]).run(&["versions"]).ok().has(json!({"upgrade_path": [], "version": null}));
}

#[test]
fn versions_lists_each_fault_under_the_first_hop_that_it_blocks() {
    let path = ["v1.34.3+rke2r1", "v1.35.9+rke2r1", "v1.36.4+rke2r1"];
    let node = Node::member(V1, &path);
    node.write(CONFIG, "kubelet-arg:\n- max-pods=200\n- pod-infra-container-image+=a\n");
    node.mirror.remove(&format!("{}/{}", path[2], checksum_name()));
    let failures = |run: &Run| {
        let of_a_hop = |hop: &Value| {
            let obstacles = hop["obstacles"].as_array().unwrap().iter();
            let failed = obstacles.filter(|each| each["status"] == "fail");
            Value::from_iter(failed.map(|each| each["id"].clone()))
        };
        Value::from_iter(run.json()["hops"].as_array().unwrap().iter().map(of_a_hop))
    };
    let run = node.refuses(&["versions", "--to", "v1.36"], 3, "check-failed");
    assert_eq!(failures(&run), json!([[], ["config.release"], ["version.files"]]));
    run.says("line 3: kubelet-arg has the flag").check("config.programs", "warn");

    let text = node.for_people(&["versions", "--to", "v1.36"]).finish().stdout;
    let second =
        format!("2. rke2-install upgrade --version {}\n     FAIL config.release: ", path[1]);
    assert!(text.contains(&second) && text.contains("Remove it from kubelet-arg."), "{text}");
    node.run(&["versions", "--to", "v1.34"]).ok();
    node.run(&["versions", "--to", "v1.36", "--skip-check", "config.release,version.files"]).ok();
    node.run(&["versions"]).ok().has(json!({"checks": []}));
}

#[cfg(unix)]
#[test]
fn the_path_of_an_etcd_server_has_the_stop_that_etcd_needs() {
    let node = Node::etcd_server("v1.33.1+rke2r1", &["v1.34.3+rke2r1"]);
    node.run(&["versions"]).ok().has(json!({"upgrade_path": ["v1.33.7+rke2r2", "v1.34.3+rke2r1"]}));
}

#[test]
fn a_log_is_shown_without_secrets_or_control_characters() {
    let node = Node::installed();
    node.refuses(&["logs", "kubelet"], 3, "check-failed").says("no such log");
    node.refuses(&["logs", "kubelett"], 2, "usage").says("kubelet");
    node.write(CONFIG, "token: hunter2-secret\n");
    let lines = b"first\nwith hunter2-secret\r\n\x1b]0;title\x07 and \xFF\nlast\n";
    node.write(&format!("{DATA}/agent/logs/kubelet.log"), lines);
    let shown = node.for_people(&["logs", "kubelet", "--lines", "3"]).finish().ok();
    shown.says("with ").says("last").never_says("first").never_says("hunter2").never_says("\x1b");
    let logs = node.run(&["logs", "kubelet", "--lines", "1"]).ok().json();
    assert_eq!(logs["logs"][0]["lines"], json!(["last"]));

    let of_the_cni = match cfg!(windows) {
        true => format!("{DATA}/agent/logs/calico-node.log"),
        false => "var/log/pods/kube-system_rke2-canal-x_1/calico-node/0.log".into(),
    };
    node.write(&of_the_cni, "of the network\n");
    node.write("var/log/pods/default_calico-fan_2/web/0.log", "of a user\n");
    node.run(&["logs", "cni"]).ok().says("of the network").never_says("of a user");
}

#[test]
fn status_counts_the_days_of_the_first_certificate() {
    let node = Node::installed();
    let ca = Identity::ca("ca", &[]);
    let days_left = || node.run(&["status"]).ok().json()["certificate"]["days_left"].clone();
    assert_eq!(days_left(), json!(null));
    node.write(&format!("{DATA}/agent/client-kubelet.crt"), ca.issue_ending_in(200).pem);
    node.write(&format!("{DATA}/agent/serving-kubelet.crt"), ca.issue_ending_in(30).pem + &ca.pem);
    assert_eq!(days_left(), 29);
    node.for_people(&["status"]).finish().ok().says("expires in 29 days (serving-kubelet.crt)");
    node.write(&format!("{DATA}/agent/client-kubelet.crt"), ca.issue_ending_in(-2).pem);
    assert_eq!(days_left(), -3);
}

#[test]
fn a_drain_that_could_not_end_well_is_refused() {
    let node = Node::installed();
    let kubeconfig =
        node.users_file("kubeconfig", "users: [{name: a, user: {exec: {command: a}}}]");
    for (arguments, cause) in [
        (&["restart", "--drain", "--no-wait"][..], "would stay cordoned"),
        (&["upgrade", "--drain", "--no-wait"], "would stay cordoned"),
        (&["stop", "--drain-timeout", "1m"], "without --drain"),
        (&["stop", "--drain-skip", "app=a"], "without --drain"),
        (&["upgrade", "--drain", "--drain-skip", "app is a"], "must be a label selector"),
        (&["stop", "--drain", "--drain-skip", ""], "has no value"),
        (&["uninstall", "--yes", "--drain-timeout", "1m"], "without --leave"),
        (&["stop", "--drain", "--kubeconfig", &kubeconfig], "not usable"),
        (&["restart"], "no service manager"),
        (&["remove-node", "../a"], "NAME"),
    ] {
        node.refuses(arguments, 2, "usage").says(cause);
    }
}
