//! The commands of the migration page, run as they are written. tests/wine has those for Windows.

use crate::container::*;
use crate::preparation::KERNEL;
use crate::support::agent_life::Host;
use crate::support::http::{Response, Server};
use crate::support::pki::sha256;
use crate::support::rancher::{A1, Rancher, TOKEN};
use crate::support::release::{Tarball, checksum_name, labelled, stand_in_program};
use crate::support::run::Finish;
use crate::support::{advice, air_gap};
use serde_json::json;
use std::fs;

/// What the commands name. The founder stands in for the load balancer.
const FILES: &str = "
    mkdir -p /srv/manifests; cd /srv
    printf secret >token
    echo 'node-label: [from=config]' >config.yaml
    echo 'mirrors: {}' >registries.yaml
    for name in manifests/one manifests/two kubelet audit pss; do echo 'kind: Any' >$name.yaml; done
    echo '{kind: Pod, metadata: {name: kube-vip}}' >kube-vip.yaml
    tar cf apps.tar token
    echo 10.9.0.1 lb.example.com >>/etc/hosts
    groupadd admins
    ln -s /bin/true /usr/bin/modprobe
";

/// Each setup's heading, and a script that succeeds only if its commands have done their work.
const SETUPS: [(&str, &str); 10] = [
    ("migrating.md#terraform-with-an-autoscaling-group", "grep -q lb.example.com admin.yaml"),
    (
        "migrating.md#an-ansible-role",
        "cd /var/lib/rancher/rke2; ls server/manifests/two.yaml agent/pod-manifests/kube-vip.yaml
         ls /etc/rancher/rke2/kubelet.yaml",
    ),
    ("migrating.md#cluster-api", "id etcd"),
    ("migrating.md#a-separate-disk", "ls /mnt/data/rke2/agent/pod-manifests/kube-vip.yaml"),
    ("migrating.md#a-hardened-image", "test $(stat -c %a /etc/rancher/rke2/audit.yaml) = 600"),
    ("migrating.md#terraform-over-ssh", "grep -q 10.9.0 admin.yaml"),
    (
        "migrating.md#an-immutable-image",
        "systemctl start rke2-server; ls /opt/rke2/bin/rke2 /var/lib/rancher/rke2/agent/images/apps.tar",
    ),
    ("migrating.md#a-cis-server-from-a-template", "id etcd"),
    ("migrating.md#an-offline-kit", "ls /var/lib/rancher/rke2/agent/images/apps.tar"),
    ("joining.md#a-virtual-ip", "ls /var/lib/rancher/rke2/agent/pod-manifests/kube-vip.yaml"),
];

fn prepare(node: &Container) {
    let tarball = Tarball::linux(labelled(&stand_in_program(), V1, "sound"));
    air_gap::publish(&node.mirror, V1, &tarball.bytes());
    node.sh(&format!("{KERNEL}{FILES} rke2-install download --images=canal --output bundle"));
}

#[test]
fn each_setup_ends_with_a_healthy_node() {
    let founder = Container::boot();
    let nodes = SETUPS.map(|_| Container::boot());
    connect(&[&founder].into_iter().chain(&nodes).collect::<Vec<_>>());
    founder.run("--start --token secret --node-ip auto --tls-san lb.example.com").ok();
    let check = |node: &Container, (place, proof): (&str, &str)| {
        prepare(node);
        let list = fs::read(node.path(&format!("/srv/bundle/{}", checksum_name()))).unwrap();
        let commands = advice::example(place, "sh").replace("HEX", &sha256(list));
        // No played API has a Node that could become Ready. The guest rig waits for one.
        let commands = commands.replace("--wait-ready", "").replace("192.0.2.100", "10.9.0.1");
        node.sh(&format!("cd /srv\n{commands}\n{proof}"));
        node.run("status --wait").ok().has(json!({"healthy": true, "restart_required": false}));
    };
    for some in nodes.iter().zip(SETUPS).collect::<Vec<_>>().chunks(2) {
        std::thread::scope(|scope| {
            for &(node, setup) in some {
                scope.spawn(move || check(node, setup));
            }
        });
    }
}

#[test]
fn a_node_in_ec2_registers_with_its_two_addresses() {
    let node = Container::boot();
    let rancher = Rancher::start(Container::agent(A1, "sound"));
    // The container has a network of its own, so this address leads to the mock alone.
    node.sh("ip address add 169.254.169.254/32 dev lo");
    let _metadata = Server::start_on("169.254.169.254", 80, None, |request| {
        Response::new(200, if request.path.contains("public") { "192.0.2.1" } else { "10.0.0.1" })
    });
    let command = advice::example("migrating.md#rancher-from-ec2-user-data", "sh")
        .replace("https://RANCHER", &rancher.server.url)
        .replace("TOKEN", TOKEN)
        .replace("HEX", &rancher.checksum());
    node.command(&command).finish().ok();
    let state = rancher.state();
    let machine = state.machines.values().next().unwrap();
    let told = ["x-cattle-address", "x-cattle-internal-address"].map(|name| machine.header(name));
    assert_eq!(told, [Some("192.0.2.1"), Some("10.0.0.1")]);
}
