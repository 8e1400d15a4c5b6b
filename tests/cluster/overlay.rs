//! What Canal and kube-proxy would set up, from the kernel's own parts: VXLAN between the hosts,
//! pods as network namespaces, Services as rules of nftables, and the real CoreDNS.

use crate::container::{Container, cached};
use crate::site::Site;
use crate::support::run::Finish;
use std::net::UdpSocket;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub const DNS: &str = "10.43.0.10";
/// The first host's pod.
pub const COREDNS: &str = "10.42.1.2";

/// Runs a program of this machine's in the container's network.
#[track_caller]
pub fn in_network(host: &Container, words: &[&str]) {
    Command::new("nsenter").args(["-n", "-t", &host.pid().to_string()]).args(words).finish().ok();
}

/// Replaces the table of faults. Empty rules leave none.
#[track_caller]
pub fn set_the_firewall(host: &Container, hook: &str, rules: &str) {
    let chain = format!("chain faults {{ type filter hook {hook} priority 0; {rules}\n}}");
    let script =
        format!("table inet faults\ndelete table inet faults\ntable inet faults {{\n{chain}\n}}");
    in_network(host, &["nft", &script]);
}

/// Changes the MTU at the switch, which the host does not learn of.
pub fn set_the_mtu_of_its_port(site: &Site, name: &str, mtu: u32) {
    // With netfilter, the bridge would cut a packet that is too large into fragments.
    site.operator.sh(&format!(
        "sysctl -ew net.bridge.bridge-nf-call-iptables=0; ip link set {} mtu {mtu}",
        site.port_of(name)
    ));
}

/// Host number N gets the range 10.42.N.0/24, as flannel's backend/vxlan arranges it.
pub fn start_the_overlay(site: &Site) {
    for (own, (_, host)) in (1..).zip(&site.hosts) {
        host.sh(&format!(
            "ip link add flannel.1 address 02:42:00:00:00:0{own} up type vxlan id 1 \
             local 10.9.0.{own} dev eth0 dstport 8472 nolearning
             ip address add 10.42.{own}.0/32 dev flannel.1; sysctl -w net.ipv4.ip_forward=1"
        ));
        for peer in (1..=site.hosts.len()).filter(|peer| *peer != own) {
            host.sh(&format!(
                "ip neighbour add 10.42.{peer}.0 lladdr 02:42:00:00:00:0{peer} dev flannel.1
                 bridge fdb add 02:42:00:00:00:0{peer} dev flannel.1 dst 10.9.0.{peer}
                 ip route add 10.42.{peer}.0/24 via 10.42.{peer}.0 dev flannel.1 onlink"
            ));
        }
    }
}

/// As Calico's plugin does it. The pod's network is `cni-NAME`, and the host's link `caliNAME`.
pub fn add_a_pod(host: &Container, name: &str, address: &str) {
    host.sh(&format!(
        "ip netns add cni-{name}
         ip link add cali{name} mtu 1450 up type veth peer name eth0 mtu 1450 netns cni-{name}
         sysctl -w net.ipv4.conf.cali{name}.proxy_arp=1 net.ipv4.neigh.cali{name}.proxy_delay=0
         ip route add {address} dev cali{name}
         nsenter --net=/run/netns/cni-{name} sh -ec 'ip link set lo up; ip link set eth0 up
             ip address add {address}/32 dev eth0; ip route add 169.254.1.1 dev eth0
             ip route add default via 169.254.1.1'"
    ));
}

/// `api` is the address of the API's Service.
pub fn add_the_services(host: &Container, api: &str) {
    let services = format!(
        "ip daddr {api} tcp dport 443 dnat to 10.9.0.1:6443; \
         ip daddr {DNS} udp dport 53 dnat to {COREDNS}:53;"
    );
    let script = format!(
        "table ip kube-proxy {{
             chain of-pods {{ type nat hook prerouting priority -100; {services} }}
             chain of-the-host {{ type nat hook output priority -100; {services} }}
             chain masquerading {{
                 type nat hook postrouting priority 100
                 ip saddr 10.42.0.0/16 ip daddr 10.42.0.0/16 return
                 ip saddr 10.42.0.0/16 masquerade
                 ct status dnat masquerade
             }}
         }}"
    );
    in_network(host, &["nft", &script]);
}

pub struct CoreDns(pub Child);

impl CoreDns {
    /// Runs in the network of the pod `dns`, and knows the API's name in that domain only.
    pub fn start(host: &Container, domain: &str) -> Self {
        let corefile = host.path("/srv/Corefile");
        let zone =
            format!("{domain} {{\nhosts {{\n10.43.0.1 kubernetes.default.svc.{domain}\n}}\n}}\n");
        std::fs::write(&corefile, zone).unwrap();
        let mut command = Command::new("nsenter");
        command.arg(format!("--net={}", host.path("/run/netns/cni-dns").display()));
        command.args([&cached("coredns/bin/coredns"), "-conf"]).arg(corefile);
        let coredns = Self(command.stdout(Stdio::null()).spawn().unwrap());
        crate::support::run::eventually("CoreDNS listens", || {
            host.sh("nsenter --net=/run/netns/cni-dns ss -Hlun").contains(":53")
        });
        coredns
    }
}

impl Drop for CoreDns {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// A card that takes on the checksums of VXLAN's inner packets, and never computes them. The
/// host's packets pass through a socket on the operator's machine, which sends them on as they are.
pub struct BrokenCard(Arc<AtomicBool>);

impl BrokenCard {
    /// `own` is the host's number.
    pub fn install(site: &Site, own: usize) -> Self {
        let is_removed = Arc::new(AtomicBool::new(false));
        let operator = format!("10.9.0.{}", site.hosts.len() + 1);
        for peer in (1..=site.hosts.len()).filter(|peer| *peer != own) {
            let socket = UdpSocket::bind((operator.as_str(), 0)).unwrap();
            socket.set_read_timeout(Some(Duration::from_millis(200))).unwrap();
            site.hosts[own - 1].1.sh(&format!(
                "bridge fdb replace 02:42:00:00:00:0{peer} dev flannel.1 dst {operator} port {}",
                socket.local_addr().unwrap().port()
            ));
            let is_removed = is_removed.clone();
            std::thread::spawn(move || {
                let mut packet = [0; 2000];
                while !is_removed.load(Ordering::Relaxed) {
                    if let Ok(length) = socket.recv(&mut packet) {
                        let _ = socket.send_to(&packet[..length], format!("10.9.0.{peer}:8472"));
                    }
                }
            });
        }
        Self(is_removed)
    }
}

impl Drop for BrokenCard {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
