//! Names the fault that a loss of datagrams shows, and the hosts between which it lies.

use super::exchange::Outcome;
use crate::checks::{Check, CheckId};
use crate::cluster::blame::{Blame, Cause, End, Path, shortened};
use crate::config::tunnel::Cni;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// Nothing arrives at the tunnel's port.
    ShutPort(u16),
    /// The overlay carries nothing, and no shut port explains that.
    DeadOverlay,
    Checksum,
    Mtu,
}

/// The outcomes of one exchange, with what it takes to word them.
pub struct Results<'a> {
    pub cni: Cni,
    /// The overlay's device. `None` if the datagrams went straight to the tunnel's port.
    pub device: Option<&'a str>,
    pub outcomes: &'a BTreeMap<Path, Outcome>,
    /// The paths on which nothing arrives at the tunnel's port, with that port.
    pub shut: &'a BTreeMap<Path, u16>,
    pub name: &'a dyn Fn(usize) -> String,
}

impl Outcome {
    pub fn is_silent(&self) -> bool {
        self.arrived.largest == 0 && !self.arrived.has_the_offloaded
    }
}

impl Results<'_> {
    pub fn causes(&self) -> Vec<Cause> {
        let mut failed: BTreeMap<Fault, BTreeSet<Path>> = BTreeMap::new();
        for (path, outcome) in self.outcomes {
            for fault in self.faults_of(path, outcome) {
                failed.entry(fault).or_default().insert(*path);
            }
        }
        failed.into_iter().map(|(fault, paths)| self.cause(fault, paths)).collect()
    }

    fn faults_of(&self, path: &Path, outcome: &Outcome) -> Vec<Fault> {
        let arrived = outcome.arrived;
        if outcome.is_silent() {
            return vec![match self.shut.get(path) {
                Some(port) => Fault::ShutPort(*port),
                None if outcome.has_checksum_errors => Fault::Checksum,
                None => Fault::DeadOverlay,
            }];
        }
        let checksum = (!arrived.has_the_offloaded).then_some(Fault::Checksum);
        checksum.into_iter().chain((arrived.largest < arrived.full).then_some(Fault::Mtu)).collect()
    }

    fn cause(&self, fault: Fault, paths: BTreeSet<Path>) -> Cause {
        // A path that carries nothing says nothing about sizes or checksums.
        let is_about_silence = matches!(fault, Fault::ShutPort(_) | Fault::DeadOverlay);
        let telling = self.outcomes.iter().filter(|(_, own)| is_about_silence || !own.is_silent());
        let tested = telling.map(|(path, _)| *path).collect();
        let likelier = if fault == Fault::Checksum { End::Sender } else { End::Receiver };
        let blame = Blame::assign(&paths, &tested, likelier);
        let culprits = blame.culprits();
        let way = blame.describe(self.name);
        let hosts = shortened(culprits.iter().map(|host| (self.name)(*host)));
        let cni = self.cni;
        let check = match fault {
            Fault::ShutPort(port) => Check::fail(
                CheckId::NetworkPort,
                format!("UDP port {port}, on which {cni} carries pods' traffic, is shut {way}"),
                format!(
                    "Open UDP port {port} between the nodes, on {hosts} and in any firewall of \
                     the network."
                ),
            ),
            Fault::DeadOverlay => Check::fail(
                CheckId::NetworkOverlay,
                format!("the overlay carries nothing {way}, and no shut port was found"),
                format!(
                    "Restart {cni}'s pod on {hosts}, which sets the overlay's routes anew. If they \
                     go again, keep NetworkManager or systemd-networkd away from {}.",
                    self.device.unwrap_or("its device")
                ),
            ),
            Fault::Checksum => self.checksum(&way, &hosts),
            Fault::Mtu => self.mtu(&way, &hosts, &paths),
        };
        Cause { check, culprits, paths }
    }

    fn checksum(&self, way: &str, hosts: &str) -> Check {
        let (packets, device) = match self.device {
            Some(device) => ("the overlay's packets", device),
            None => ("UDP packets", "INTERFACE"),
        };
        Check::fail(
            CheckId::NetworkChecksum,
            format!("checksum offload breaks {packets} {way}"),
            format!(
                "On {hosts}, run `ethtool -K {device} tx-checksum-ip-generic off`, and have a udev \
                 rule repeat that at each boot. On VMware's vmxnet3, also turn off the card's \
                 tx-udp_tnl-segmentation and tx-udp_tnl-csum-segmentation."
            ),
        )
    }

    fn mtu(&self, way: &str, hosts: &str, paths: &BTreeSet<Path>) -> Check {
        let arrivals = paths.iter().filter_map(|path| self.outcomes.get(path));
        let worst = arrivals.map(|outcome| outcome.arrived).min_by_key(|arrived| arrived.largest);
        let worst = worst.unwrap_or_default();
        let (full, largest) = (worst.full, worst.largest);
        let packets = if self.device.is_some() { "pods' packets" } else { "packets" };
        let (value, mtu) = self.cni.value_for(largest);
        let otherwise = match self.device {
            Some(_) => format!(
                "set {value} to {mtu} in a HelmChartConfig for {}, and recreate the pods",
                self.cni.chart()
            ),
            None => format!("lower the MTU of all hosts' interfaces to {largest}"),
        };
        Check::fail(
            CheckId::NetworkMtu,
            format!(
                "the MTU is too small {way}: {packets} of {full} bytes are lost, and those of \
                 {largest} arrive"
            ),
            format!(
                "Raise the MTU on {hosts} and on the network between the hosts. Or {otherwise}."
            ),
        )
    }
}
