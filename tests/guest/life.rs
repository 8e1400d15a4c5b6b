//! What a sound node goes through.

use crate::cluster::*;
use crate::machine::*;
use crate::support::pki::sha256;
use crate::support::run::Finish;
use serde_json::json;
use std::fs;
use std::process::Command;

const PAGE: &str = "curl -fsm 60 192.168.77.1:8080/page";

#[test]
fn a_server_lives_from_install_to_uninstall() {
    live(|_| ());
}

#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn a_pod_also_survives_a_broken_controller_manager_and_its_rollback() {
    live(|guest| {
        assert_rolled_back(guest, "bad-kube-controller-manager", NEW, "")
            .says("kube-controller-manager has crashed 3 times")
            .says("unknown flag: --no-such-flag");
        guest.run("status").ok().has(json!({"previous_version": OLD}));
        // The logs now hold the errors of three starts.
        guest.run("doctor --skip-check host").ok().check("node.health", "pass");
    });
}

fn live(after_the_upgrade: impl Fn(&Guest)) {
    let guest = server(OLD);
    guest.sh("mkdir -p /srv/data/web; echo precious >/srv/data/web/file");
    let api = Api::of(&guest);
    // A drain leaves a DaemonSet's pod, which must then survive the restart.
    api.deploy_a_web_server("daemonsets");
    api.deploy_an_operator();
    patiently("the pod serves", || guest.command(PAGE).finish().stdout == "served");
    guest.lap("the pod serves");
    let pod = || guest.sh(&format!("pgrep -f '^/busybox httpd'; {PAGE}"));
    let before = pod();
    let evicted = api.await_the_operator();

    let run = guest.run(&format!("upgrade {SOURCES} --drain --wait-ready")).ok();
    let actions = run.has(json!({"version": NEW})).actions();
    assert_eq!(actions[..3], ["pull-images", "etcd-snapshot", "drain"]);
    assert_eq!(actions.last().unwrap(), "uncordon");
    assert_ne!(api.await_the_operator(), evicted);
    let node = api.get("/api/v1/nodes/node1");
    assert_eq!(node["status"]["nodeInfo"]["kubeletVersion"], "v1.34.3");
    assert_ne!(node["spec"]["unschedulable"], true);
    assert_eq!(pod(), before);

    after_the_upgrade(&guest);
    assert_eq!(pod(), before);

    // With containerd gone too, nothing is left that knows of this pod.
    guest.sh("systemctl stop rke2-server; kill -KILL $(ps -o ppid= $(pgrep -f '^/busybox httpd'))");
    assert_eq!(pod(), before);
    guest.run("uninstall --yes --delete-datastore").ok().has(json!({"leftovers": []}));
    let left = guest.sh("grep -ls kubepods /proc/[0-9]*/cgroup || true
         pgrep -l 'rke2|kube|containerd|etcd' || true
         grep 'kubelet\\|k3s\\|netns/cni' /proc/mounts || true
         ip -o link | grep 'cni0\\|veth' || true
         iptables-save | grep 'KUBE-\\|CNI-' || true
         find /etc /opt /run /usr/local /var -name '*rke2*' ! -name rke2-install -o -name rancher \
             -o -name kubelet -o -name k3s -o -name cni -o -name pods");
    assert_eq!(left, "");
    assert_eq!(guest.sh("cat /srv/data/web/file"), "precious");
}

#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn a_pod_is_drained_for_a_stop_and_serves_again_after_the_start() {
    let guest = server(NEW);
    guest.sh("mkdir -p /srv/data/web; echo precious >/srv/data/web/file");
    Api::of(&guest).deploy_a_web_server("deployments");
    let serves = || guest.command(PAGE).finish().stdout == "served";
    patiently("the pod serves", serves);

    let stop = guest.run("stop --drain --pods").ok();
    assert_eq!(stop.actions(), ["drain", "stop-service", "stop-pods"]);
    let left = guest.sh("grep -ls kubepods /proc/[0-9]*/cgroup || true
         grep 'kubelet\\|k3s\\|netns/cni' /proc/mounts || true
         iptables-save | grep 'KUBE-\\|CNI-' || true");
    assert_eq!((left, guest.sh("cat /srv/data/web/file")), (String::new(), "precious".into()));

    assert_eq!(guest.run("start").ok().actions(), ["start-service", "uncordon"]);
    patiently("the pod serves again", serves);
    guest.run("logs kube-scheduler").ok().says("/var/log/pods/kube-system_kube-scheduler");
}

#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn an_agent_joins_through_cloud_init_with_its_clusters_release() {
    let server = server(OLD);
    let mut agent = Guest::new(2);
    agent.cable_port = server.cable_port;
    agent.cores = 1;
    let program = &program();
    let arguments = format!(
        "generate cloud-init --installer-url http://10.0.2.100/releases/rke2-install \
         --installer-sha256 {} {SOURCES} --server 192.168.77.1 --token secret --node-ip eth1 \
         --registries-from registries.yaml --set disable-default-registry-endpoint=true \
         --wait-ready --timeout 20m --output user-data",
        sha256(fs::read(program).unwrap())
    );
    let dir = agent.dir.path();
    fs::write(dir.join("registries.yaml"), REGISTRIES).unwrap();
    fs::write(dir.join("meta-data"), "instance-id: node2\n").unwrap();
    Command::new(program).args(arguments.split_whitespace()).current_dir(dir).finish().ok();
    let seed = "-quiet -V cidata -J -r -o seed.iso user-data meta-data";
    Command::new("genisoimage").args(seed.split(' ')).current_dir(dir).finish().ok();

    agent.boot();
    patiently("cloud-init has ended", || {
        agent.command("test -e /var/lib/cloud/instance/boot-finished").finish().code == Some(0)
    });
    let output = agent.sh("cat /var/log/cloud-init-output.log");
    assert!(output.contains("The node is healthy"), "{output}");
    // The channel `stable` has a newer one.
    assert_runs(&agent, OLD);
    let node = Api::of(&server).get("/api/v1/nodes/node2");
    let conditions = node["status"]["conditions"].as_array().unwrap();
    assert!(conditions.iter().any(|each| each["type"] == "Ready" && each["status"] == "True"));
    agent.run(&format!("upgrade {SOURCES}")).fails(3, "check-failed").check("version.skew", "fail");
}

#[test]
#[ignore = "run by `ci/guest.sh all`"]
fn a_prepared_host_is_still_prepared_after_a_reboot() {
    let mut guest = Guest::new(1).with_the_program();
    let state =
        "sysctl -n kernel.panic vm.overcommit_memory; id -un etcd; ls -d /sys/module/br_netfilter";
    assert_ne!(guest.command(state).finish().code, Some(0));
    let options = etcd_only_options();
    guest.run(&format!("--version {NEW} {options} --prepare-host --profile cis")).ok();
    let _ = guest.command("systemctl reboot").finish();
    guest.await_boot(2);
    assert_runs(&guest, NEW);
    assert_eq!(guest.sh(state), "10\n1\netcd\n/sys/module/br_netfilter");
}
