//! Sound nodes that look odd, and broken ones that look sound.

use crate::container::*;
use crate::services::{join, supervisor};
use crate::support::pki::Identity;
use crate::support::run::eventually;
use crate::support::supervisor::Supervisor;
use crate::upgrades::{agent, assert_runs, server};
use serde_json::json;

#[test]
fn a_node_whose_first_address_is_ipv6_is_healthy() {
    let node = Container::boot();
    let _server = supervisor();
    node.sh("ip address add fd00::5/128 dev lo");
    node.run(&format!("{} --node-ip fd00::5", join())).ok();
    assert!(std::net::TcpStream::connect("127.0.0.1:10248").is_err());
    assert_runs(&node, V1);
}

#[test]
fn the_steady_time_starts_when_the_node_is_first_healthy() {
    let (node, _server) = agent("slow-then-dies");
    node.run("upgrade --timeout 20s").fails(6, "unhealthy").has(json!({"rolled_back": true}));
    assert_runs(&node, V1);
}

/// A wait that ran for all of its time would not name the crashes.
#[track_caller]
fn assert_a_crash_loop_is_rolled_back(component: &str) {
    let node = server(V1);
    node.publish(V2, "sound");
    node.run("upgrade").ok();
    node.publish("v1.33.3+rke2r1", &format!("bad-{component}"));
    node.run("upgrade --timeout 4m")
        .fails(6, "unhealthy")
        .says(&format!("{component} has crashed 3 times"))
        .says("unknown flag: --no-such-flag")
        .has(json!({"version": V2, "rolled_back": true}));
    assert_runs(&node, V2);
    node.run("status").ok().has(json!({"previous_version": V1}));
}

#[test]
fn a_crashing_kubelet_is_rolled_back() {
    assert_a_crash_loop_is_rolled_back("kubelet");
}

#[test]
fn a_crashing_api_server_is_rolled_back() {
    assert_a_crash_loop_is_rolled_back("kube-apiserver");
}

#[test]
fn every_static_pod_counts() {
    let node = server(V1);
    for component in ["kube-controller-manager", "kube-scheduler", "kube-proxy"] {
        // The pod answers its probe for two seconds after each start.
        node.run(&format!("configure --set {component}-arg=exit-after=2 --restart"))
            .fails(6, "unhealthy")
            .says(&format!("{component} has crashed 3 times"))
            .has(json!({"rolled_back": true}));
    }
    node.sh("echo 'kube-scheduler-arg: no-such-flag' >>/etc/rancher/rke2/config.yaml
             systemctl restart rke2-server");
    eventually("the node is not healthy", || node.run("status").json()["healthy"] == false);
}

#[test]
fn a_workloads_error_is_not_the_nodes() {
    let (node, _server) = agent("imports-for-4");
    let line = r#"E0101 00:00:01.000000 7 pod_workers.go:1324] "Error syncing pod, skipping" err="failed to setup network for sandbox: unsupported CNI result version \"0.2.0\"" pod="shop/web-1""#;
    std::fs::write(node.path("/srv/line"), format!("{line}\n")).unwrap();
    node.sh("systemd-run -q sh -c 'while sleep 0.3; do
                 cat /srv/line >>/var/lib/rancher/rke2/agent/logs/kubelet.log; done'");
    node.run("upgrade").ok().has(json!({"version": V2}));
}

#[test]
fn a_pinned_api_server_image_need_not_have_the_new_version() {
    let node = Container::boot();
    node.run("--start --set kube-apiserver-image=mirror.example/kubernetes:v1.33.1-rke2r1").ok();
    node.publish(V2, "sound");
    node.run("upgrade --timeout 20s").ok();
    assert_runs(&node, V2);
}

#[test]
fn a_node_whose_password_was_rejected_has_not_joined() {
    let node = Container::boot();
    let cluster = Supervisor::with_ca(&Identity::ca("cluster-ca", &[]));
    let _server = Supervisor { taken_names: vec!["taken".into()], ..cluster }.start(9345);
    node.run(&format!("{} --node-name taken", join()))
        .fails(6, "unhealthy")
        .check("log.node-password", "fail")
        .says("--node-name");
    node.run(&format!("{} --node-name free", join())).ok();
    assert_runs(&node, V1);
}

#[test]
fn a_healthy_member_needs_neither_its_token_nor_its_first_server() {
    let node = Container::boot();
    let cluster = Supervisor::with_ca(&Identity::ca("cluster-ca", &[]));
    let server = cluster.clone().start(9345);
    node.run(&join()).ok();
    drop(server);
    node.run("doctor").ok().check("server.reachable", "warn");
    let _server = Supervisor { agent_password: "rotated".into(), ..cluster }.start(9345);
    node.run("doctor").ok().check("server.token", "warn");
}

#[test]
fn a_skipped_check_stays_skipped_when_the_wait_fails() {
    let mut node = Container::boot();
    let _server = supervisor();
    node.docker_hub = None;
    node.sh("ip route del default");
    node.publish(V1, "never-ready");
    let run = node.run(&format!("{} --skip-check host,registry --timeout 3s", join()));
    let faults = run.fails(6, "unhealthy").faults().join("\n");
    assert!(!faults.contains(" host.") && !faults.contains(" registry."), "{faults}");
}
