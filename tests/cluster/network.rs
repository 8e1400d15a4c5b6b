//! The tests of the network between hosts and from pods, and the verdicts of `cluster doctor`.

use crate::container::Container;
use crate::machines::{OLD, kubectl, run};
use crate::overlay::*;
use crate::site::*;
use crate::support::advice;
use crate::support::run::{Finish, Run};
use serde_json::json;

const NAMES: [&str; 3] = ["s1", "w1", "w2"];
const THREE: &str = "servers: {hosts: [s1]}\nagents: {general: {hosts: [w1, w2]}}";
const DOCTOR: &str = "doctor --skip-check host.space,host.memory";
/// An echo would pass this firewall.
const ONLY_REPLIES: &str = "ct state established accept; meta l4proto udp drop;";

/// The findings about the network: the cluster's, and then each host's.
fn of_the_network(run: &Run) -> Vec<String> {
    let mut faults = run.faults();
    for host in run.json()["hosts"].as_array().into_iter().flatten() {
        let checks = host["checks"].as_array().unwrap().iter();
        faults
            .extend(checks.map(|one| format!("{} {} {}", host["host"], one["id"], one["message"])));
    }
    faults.retain(|fault| fault.contains("\"network."));
    faults
}

#[track_caller]
fn assert_is_sound(run: Run) -> Run {
    assert_eq!(of_the_network(&run), [""; 0]);
    run
}

#[track_caller]
fn assert_names_only(run: Run, id: &str, text: &str) -> Run {
    assert_eq!(of_the_network(&run).len(), 1, "{:#?}", of_the_network(&run));
    run.fails(3, "check-failed").names_first(id, text)
}

#[test]
fn the_tunnels_port_is_tested_before_the_install() {
    let site = Site::boot_with(&NAMES, &[]);
    let [s1, w1, w2] = NAMES.map(|name| site.host(name));
    site.describe(OLD, THREE);
    assert_is_sound(site.run(DOCTOR).ok());

    set_the_firewall(w1, "input", ONLY_REPLIES);
    let shut = "UDP port 8472, on which canal carries pods' traffic, is shut from s1, w2 to w1";
    let found = assert_names_only(site.run(DOCTOR), "network.port", shut);
    assert_eq!(NAMES.map(|name| row(&found, name)["ok"] == true), [true, false, true]);
    site.run("apply --new").fails(3, "check-failed").says(shut).has(json!({"changed": false}));
    s1.sh("! test -e /etc/rancher");
    site.describe(OLD, &format!("config: {{node-ip: auto, cni: none}}\n{THREE}"));
    assert_is_sound(site.run(DOCTOR).ok());

    // Calico opens a host's own firewall, but not the network's.
    site.describe(OLD, &format!("config: {{node-ip: auto, cni: calico}}\n{THREE}"));
    site.run("apply --new --dry-run").ok().says("4789 is shut on w1 by the host's own firewall");
    set_the_firewall(s1, "output", "udp dport 4789 drop;");
    site.run("apply --new --dry-run").fails(3, "check-failed").says("is shut from s1 to w1, w2");
    s1.sh("ip address add 10.8.0.1/24 dev eth0");
    site.run("apply --new --dry-run").ok().says("though Calico may choose another");
    s1.sh("ip address del 10.8.0.1/24 dev eth0");
    set_the_firewall(s1, "output", "");

    // An apply that is to open the host's firewall goes ahead.
    w1.sh(r"printf '#!/bin/sh\n' >/usr/bin/firewall-cmd; chmod +x /usr/bin/firewall-cmd
            systemd-run --unit firewalld sleep 600");
    site.describe(OLD, &format!("prepare-host: true\n{THREE}"));
    site.run("apply --new --dry-run").ok().says("open firewalld");
    w1.sh("systemctl stop firewalld");

    // Cilium follows the nodes' addresses, and its values choose the port.
    for (number, host) in (1..).zip([s1, w1, w2]) {
        host.sh(&format!("ip address add fd00::{number}/64 dev eth0 nodad"));
    }
    site.write(
        "cilium.yaml",
        "apiVersion: helm.cattle.io/v1\nkind: HelmChartConfig\n\
         metadata: {name: rke2-cilium, namespace: kube-system}\n\
         spec: {valuesContent: 'tunnelProtocol: geneve'}\n",
    );
    let host = |name, number| format!("{{host: {name}, config: {{node-ip: 'fd00::{number}'}}}}");
    site.describe(
        OLD,
        &format!(
            "config: {{cni: cilium}}\nservers: {{hosts: [{}], manifests: [cilium.yaml]}}\n\
             agents: {{general: {{hosts: [{}, {}]}}}}",
            host("s1", 1),
            host("w1", 2),
            host("w2", 3)
        ),
    );
    set_the_firewall(w1, "input", "");
    set_the_firewall(w2, "output", "meta nfproto ipv6 udp dport 6081 drop;");
    assert_names_only(site.run(DOCTOR), "network.port", "is shut from w2 to s1, w1");

    site.describe(OLD, THREE);
    set_the_mtu_of_its_port(&site, "w2", 1400);
    let small = "between w2 and s1, w1: packets of 1500 bytes are lost, and those of 1400 arrive";
    assert_names_only(site.run(DOCTOR), "network.mtu", small);
    set_the_mtu_of_its_port(&site, "w2", 1500);

    // The operator's bridge damages each payload, after the sender has computed its checksum.
    in_network(w2, &["ethtool", "-K", "eth0", "tx", "off"]);
    let damage = "table bridge damage { chain payloads { type filter hook forward priority 0; \
                  ip saddr 10.9.0.3 udp dport 8472 @th,384,16 set 0xdead; }; }";
    in_network(&site.operator, &["nft", damage]);
    assert_names_only(site.run(DOCTOR), "network.checksum", "UDP packets from w2 to s1, w1");
    in_network(&site.operator, &["nft", "delete table bridge damage"]);

    // The default route leads to the same NAT on each machine, as under Vagrant.
    for host in [w1, w2] {
        host.sh("ip address add 10.0.2.15/24 dev eth0; ip route replace default via 10.0.2.2");
    }
    site.describe(OLD, &format!("config: {{node-ip: eth0}}\n{THREE}"));
    let found = site.run(DOCTOR).check("network.overlay", "fail");
    assert_eq!(of_the_network(&found.says("same address, 10.0.2.15, on w1, w2")).len(), 1);
    site.describe(OLD, &format!("config: {{node-ip: eth0, cni: cilium}}\n{THREE}"));
    assert_is_sound(site.run(DOCTOR));
}

fn add_the_service_for_dns(server: &Container) {
    let metadata =
        json!({"name": "dns", "namespace": "kube-system", "labels": {"k8s-app": "kube-dns"}});
    let ports = json!([{"name": "udp-53", "port": 53, "protocol": "UDP"}]);
    let objects = json!({"apiVersion": "v1", "kind": "List", "items": [
        {"apiVersion": "v1", "kind": "Service", "metadata": metadata,
         "spec": {"clusterIP": DNS, "ports": ports}},
        {"apiVersion": "v1", "kind": "Endpoints", "metadata": metadata,
         "subsets": [{"addresses": [{"ip": COREDNS}], "ports": ports}]},
    ]});
    std::fs::write(server.path("/srv/dns.json"), objects.to_string()).unwrap();
    kubectl(server, "apply -f /srv/dns.json");
}

#[test]
fn a_running_cluster_is_tested_through_its_overlay_and_from_its_pods() {
    let site = Site::boot(&NAMES);
    site.describe(OLD, "servers: {hosts: [s1]}");
    site.run("apply --new").ok();
    start_the_overlay(&site);
    // The kernel holds the server's port, and hosts that are to join are still tested against it.
    site.describe(OLD, THREE);
    set_the_firewall(site.host("s1"), "input", "udp dport 8472 drop;");
    site.run("apply").fails(3, "check-failed").says("is shut from w1, w2 to s1");
    set_the_firewall(site.host("s1"), "input", "");
    assert_is_sound(site.run("apply").ok());
    let [s1, w1, w2] = NAMES.map(|name| site.host_with_the_program(name));
    let doctor = |host| run(host, DOCTOR);
    assert_is_sound(doctor(w1)).check("network.dns", "skip").says("not tested: no pod");

    add_the_service_for_dns(s1);
    let api = kubectl(s1, "get service kubernetes -o jsonpath='{.spec.clusterIP}'");
    [s1, w1, w2].into_iter().for_each(|host| add_the_services(host, &api));
    add_a_pod(s1, "dns", COREDNS);
    add_a_pod(w1, "a", "10.42.2.2");
    add_a_pod(w1, "b", "10.42.2.3");
    let sandbox = "/var/lib/rancher/rke2/agent/containerd/io.containerd.grpc.v1.cri/sandboxes/a";
    w1.sh(&format!(
        "mkdir -p {sandbox}
         echo search default.svc.cluster.local svc.cluster.local cluster.local >{sandbox}/resolv.conf"
    ));
    let coredns = CoreDns::start(s1, "cluster.local");
    assert_is_sound(doctor(w1)).check("network.service", "pass").check("network.dns", "pass");
    w1.sh(&format!("echo nameserver 10.43.0.99 >>{sandbox}/resolv.conf"));
    assert_names_only(doctor(w1), "network.dns", "pods ask 10.43.0.99, which does not answer");
    w1.sh(&format!("sed -i s/10.43.0.99/{DNS}/ {sandbox}/resolv.conf"));
    // A firewall that admits the overlay's packets to pods only is no fault.
    set_the_firewall(w2, "input", "iifname flannel.1 drop;");
    assert_is_sound(site.run(DOCTOR));
    set_the_firewall(w2, "input", "");

    break_the_overlay(&site);
    break_the_way_of_pods(w1, &api);

    let signal = |name: &str| {
        std::process::Command::new("kill").args([name, &coredns.0.id().to_string()]).finish().ok()
    };
    signal("-STOP");
    assert_names_only(doctor(w1), "network.dns", "10.42.1.2 can be reached, and answers no query");
    drop(coredns);
    assert_names_only(doctor(w1), "network.dns", "CoreDNS at 10.42.1.2 does not listen");
    let coredns = CoreDns::start(s1, "other.local");
    let refused = "answers REFUSED for kubernetes.default.svc.cluster.local";
    assert_names_only(doctor(w1), "network.dns", refused);
    drop(coredns);

    let _coredns = CoreDns::start(s1, "cluster.local");
    let _card = BrokenCard::install(&site, 2);
    let found = assert_names_only(site.run(DOCTOR), "network.checksum", "from w1 to s1, w2");
    in_network(w1, &Vec::from_iter(found.fix().split('`').nth(1).unwrap().split(' ')));
    // A pod's unfinished checksum is completed by the device too, so this cures both.
    assert_is_sound(site.run(DOCTOR));
}

fn break_the_overlay(site: &Site) {
    let [s1, w1, w2] = NAMES.map(|name| site.host(name));
    set_the_firewall(s1, "input", "ct state established accept; udp dport 8472 drop;");
    assert_names_only(site.run(DOCTOR), "network.port", "is shut from w1, w2 to s1");
    let alone = assert_names_only(run(w1, DOCTOR), "network.overlay", "CoreDNS at 10.42.1.2");
    assert_eq!(advice::commands(&alone.fix()), ["rke2-install cluster doctor"]);
    set_the_firewall(s1, "input", "");

    set_the_mtu_of_its_port(site, "w2", 1400);
    let small = "between w2 and s1, w1: pods' packets of 1450 bytes are lost, and those of 1350";
    assert_names_only(site.run(DOCTOR), "network.mtu", small).says("calico.vethuMTU to 1350");
    set_the_mtu_of_its_port(site, "w2", 1500);

    w2.sh("bridge fdb del 02:42:00:00:00:01 dev flannel.1");
    assert_names_only(site.run(DOCTOR), "network.overlay", "carries nothing from w2 to s1,");
    w2.sh("bridge fdb add 02:42:00:00:00:01 dev flannel.1 dst 10.9.0.1");
}

fn break_the_way_of_pods(host: &Container, api: &str) {
    let doctor = || run(host, DOCTOR);
    // Network policies, for one pod and for all.
    set_the_firewall(host, "forward", "iifname calia drop;");
    assert_is_sound(doctor()).check("network.service", "pass").check("network.dns", "pass");
    set_the_firewall(host, "forward", "iifname \"cali*\" drop;");
    assert_is_sound(doctor()).check("network.service", "skip").check("network.dns", "skip");
    set_the_firewall(host, "forward", "");

    host.sh("iptables -P FORWARD DROP");
    assert_names_only(doctor(), "network.forwarding", "the policy of iptables' FORWARD chain");
    host.sh("iptables -P FORWARD ACCEPT; sysctl -w net.ipv4.ip_forward=0");
    assert_names_only(doctor(), "network.forwarding", "net.ipv4.ip_forward is 0");
    host.sh("sysctl -w net.ipv4.ip_forward=1");

    let set_the_gateways = |state: u8| {
        host.sh(&format!(
            "for pod in a b; do sysctl -w net.ipv4.conf.cali$pod.proxy_arp={state}
             nsenter --net=/run/netns/cni-$pod ip neighbour flush all; done"
        ))
    };
    set_the_gateways(0);
    assert_names_only(doctor(), "network.gateway", "no answer from their gateway, 169.254.1.1");
    set_the_gateways(1);

    in_network(host, &["nft", "delete table ip kube-proxy"]);
    doctor().fails(3, "check-failed").names_first("network.service", "kube-proxy's rules do not");
    add_the_services(host, api);
}

#[test]
fn two_firewall_faults_are_two_causes_and_no_sound_host_is_blamed() {
    let names = ["s1", "s2", "s3", "w1"];
    let site = Site::boot(&names);
    site.describe(OLD, "servers: {hosts: [s1, s2, s3]}\nagents: {general: {hosts: [w1]}}");
    site.run("apply --new").ok();
    set_the_firewall(site.host("s3"), "input", "iifname eth0 tcp dport { 2379, 2380 } drop;");
    set_the_firewall(site.host("w1"), "output", "oifname eth0 tcp dport { 6443, 9345 } drop;");
    let text = site.as_ops(&format!("rke2-install cluster {DOCTOR}")).finish();
    println!("{}{}", text.stdout, text.stderr);
    let lines: Vec<&str> = text.stdout.lines().filter(|line| !line.starts_with(' ')).collect();
    assert_eq!(
        lines[..2],
        [
            "FAIL cluster.port: s3 cannot be reached at 10.9.0.3:2379, 10.9.0.3:2380 from s1, s2",
            "FAIL cluster.port: w1 cannot reach s1, s2, s3 at TCP port 6443, 9345",
        ]
    );
    assert_eq!(lines.iter().filter(|line| line.contains("FAIL")).count(), 2);
    let is_healthy = |row: &&str| row.contains("  healthy");
    let verdicts: Vec<bool> = lines[lines.len() - names.len()..].iter().map(is_healthy).collect();
    assert_eq!(verdicts, [true, true, false, false]);
}
