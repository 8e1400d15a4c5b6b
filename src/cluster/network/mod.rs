//! Tests whether pods' packets can cross between the hosts, and changes nothing.
//!
//! Hosts that run the overlay are tested through it. A host that is yet to join is tested on the
//! tunnel's UDP port.

mod exchange;
mod faults;
mod tcp_ports;

pub use tcp_ports::TcpPorts;

use super::blame::{Cause, Path, shortened};
use super::dry_run::DryRuns;
use super::hosts::Hosts;
use super::protocol::network::{
    Coming, Interfaces, NetworkAnswer, NetworkRequest, Overlay, PodNetwork,
};
use super::verb::Verb;
use super::view::{Seen, View};
use crate::checks::{Check, CheckId};
use crate::config::tunnel::{Carrier, Cni, Tunnel};
use crate::error::Result;
use crate::host::Os;
use crate::net::datagrams::Place;
use crate::plan::StepKind;
use crate::text;
use exchange::{Exchange, Outcome, Party, ask, sample_paths};
use faults::Results;
use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};

/// An apply tests the hosts that join against this many members.
const MEMBERS_IN_AN_APPLY: usize = 3;

/// Whether the hosts that are yet to join take part. Their test binds the tunnel's port for a moment.
#[derive(Clone, Copy, PartialEq)]
pub enum Newcomers {
    AreTested,
    AreLeftOut,
}

/// An apply would open the firewalls of the hosts in `to_be_opened`.
pub fn examine(
    hosts: &Hosts<'_>,
    view: &View<'_>,
    newcomers: Newcomers,
    to_be_opened: &BTreeSet<usize>,
) -> Vec<Cause> {
    let takes_part = |host: &&Seen<'_>| {
        let is_meant =
            if host.is_a_member() { !host.is_stopped() } else { newcomers == Newcomers::AreTested };
        host.spec.stays() && host.facts.is_some() && is_meant
    };
    let mut test = match Test::prepare(hosts, view, view.hosts.iter().filter(takes_part).collect())
    {
        Ok(Some(test)) => test,
        Ok(None) => return Vec::new(),
        Err(error) => {
            let message = format!("the network between the hosts was not tested: {error}");
            return vec![remark(Check::warn(CheckId::NetworkOverlay, message, error.fix))];
        }
    };
    let mut causes = test.shared_addresses();
    causes.extend(test.through_the_overlay(IpAddr::is_ipv4));
    causes.extend(test.through_the_overlay(IpAddr::is_ipv6));
    causes.extend(test.on_the_port(to_be_opened));
    causes.extend(test.risky_cards().into_iter().chain(test.gaps()).map(remark));
    causes
}

/// Refuses an apply whose new hosts would have no pod network, before any host changes.
pub fn check_beforehand(
    verb: Verb<'_>,
    hosts: &Hosts<'_>,
    view: &View<'_>,
    dry_runs: &DryRuns,
) -> Result<()> {
    let newcomers = || view.hosts.iter().filter(|host| host.is_a_newcomer());
    if !matches!(verb, Verb::Apply(_)) || newcomers().next().is_none() {
        return Ok(());
    }
    let members = view.hosts.iter().filter(|host| host.spec.stays() && host.is_healthy());
    let members = members.filter(|host| host.is_a_member()).take(MEMBERS_IN_AN_APPLY);
    // A host that fails this request fails its next one too, with a better message.
    let Ok(Some(mut test)) = Test::prepare(hosts, view, members.chain(newcomers()).collect())
    else {
        return Ok(());
    };
    // A host without a dry run has not shown what the apply would do to its firewall.
    let is_opened = |host: &usize| match dry_runs.runs.get(host) {
        Some(ran) => ran.has_the_step(StepKind::OpenFirewall),
        None => view.file.prepares_hosts,
    };
    let to_be_opened = test.parties.keys().copied().filter(is_opened).collect();
    let mut causes = test.shared_addresses();
    causes.extend(test.on_the_port(&to_be_opened));
    // A cluster with one of the other faults works in part.
    let weighed = causes.into_iter().map(|Cause { check, .. }| {
        let is_a_shut_port = check.id == CheckId::NetworkPort;
        check.fatal_if(is_a_shut_port)
    });
    hosts.enforce(weighed.chain(test.gaps()))
}

fn remark(check: Check) -> Cause {
    Cause { check, culprits: BTreeSet::new(), paths: BTreeSet::new() }
}

struct Test<'a> {
    hosts: &'a Hosts<'a>,
    cni: Cni,
    tunnel: Option<Tunnel>,
    /// By the hosts' places in the file.
    parties: BTreeMap<usize, (&'a Seen<'a>, Interfaces)>,
    /// The hosts that could not take part, each with its reason.
    failures: BTreeMap<usize, String>,
}

impl<'a> Test<'a> {
    /// `None` if there is nothing to test.
    fn prepare(
        hosts: &'a Hosts<'a>,
        view: &View<'_>,
        those: Vec<&'a Seen<'a>>,
    ) -> Result<Option<Self>> {
        let server = view.servers_to_ask().first().copied().or(view.founder());
        let Some(server) = server.filter(|server| server.facts.is_some() && those.len() > 1) else {
            return Ok(None);
        };
        let request = NetworkRequest::PodNetwork(coming(view, server));
        let NetworkAnswer::PodNetwork(Some(PodNetwork { cni, tunnel })) =
            ask(hosts, server.index, request)?
        else {
            return Ok(None);
        };
        let carrier = tunnel.as_ref().map_or(Carrier::NodeAddress, |tunnel| tunnel.carrier.clone());
        let answers = hosts.side_by_side(&those, |host| {
            // RKE2 on Windows runs flannel on the interface of the node's address.
            let own =
                if host.spec.os == Os::Linux { carrier.clone() } else { Carrier::NodeAddress };
            let given = host.spec.settings.list("node-ip").into_iter().next();
            let node_ip = given.filter(|_| !host.is_a_member());
            ask(hosts, host.index, NetworkRequest::Describe { cni, carrier: own, node_ip })
        });
        let mut test =
            Self { hosts, cni, tunnel, parties: BTreeMap::new(), failures: BTreeMap::new() };
        for (host, answer) in those.into_iter().zip(answers) {
            match answer {
                Ok(NetworkAnswer::Describe(own)) => {
                    _ = test.parties.insert(host.index, (host, own))
                }
                Ok(_) => {}
                Err(error) => _ = test.failures.insert(host.index, error.message),
            }
        }
        test.follow_the_running_overlay();
        Ok(Some(test))
    }

    /// The chart's values may also be in the API, so the members' devices have the last word.
    fn follow_the_running_overlay(&mut self) {
        if !self.tunnel.as_ref().is_some_and(|tunnel| tunnel.is_wireguard) {
            for overlay in self.parties.values_mut().flat_map(|(_, own)| &mut own.overlays) {
                overlay.port = overlay.port.or(overlay.wireguard_port);
            }
        }
        let members = || self.parties.values().filter(|(host, _)| host.is_a_member());
        let running = members().find_map(|(_, own)| Some((own.overlays.first()?, own.carrier)));
        let Some((overlay, expected_carrier)) = running else {
            if members().next().is_some() {
                self.tunnel = None;
            }
            return;
        };
        if let Some(tunnel) = &mut self.tunnel {
            tunnel.port = overlay.port.unwrap_or(tunnel.port);
        }
        if overlay.carrier.is_some() && overlay.carrier != expected_carrier {
            self.parties.values_mut().for_each(|(_, own)| own.carrier = None);
        }
    }

    fn name(&self, host: usize) -> String {
        self.hosts.at(host).map(|host| host.spec.name.clone()).unwrap_or_default()
    }

    fn names(&self, hosts: &BTreeSet<usize>) -> String {
        shortened(hosts.iter().map(|host| self.name(*host)))
    }

    /// The address to which the other hosts' tunnels send.
    fn carrier(&self, host: usize) -> Option<IpAddr> {
        let (_, own) = self.parties.get(&host)?;
        let running = own.overlays.first().and_then(|overlay| overlay.carrier);
        running.or(own.carrier).or(self.node_address(host))
    }

    fn node_address(&self, host: usize) -> Option<IpAddr> {
        let (seen, own) = self.parties.get(&host)?;
        own.node_address.or(seen.address())
    }

    fn exchange(&mut self, parties: &BTreeMap<usize, Party>, paths: &BTreeSet<Path>) -> Exchange {
        let mut exchange = Exchange::run(self.hosts, parties, paths);
        self.failures.append(&mut exchange.failures);
        exchange
    }

    /// Such hosts take no further part, since each would send to itself.
    fn shared_addresses(&mut self) -> Vec<Cause> {
        let mut by_address: BTreeMap<IpAddr, BTreeSet<usize>> = BTreeMap::new();
        for &host in self.parties.keys().filter(|_| self.tunnel.is_some()) {
            if let Some(address) = self.carrier(host) {
                by_address.entry(address).or_default().insert(host);
            }
        }
        by_address.retain(|_, hosts| hosts.len() > 1);
        let sharing: BTreeSet<usize> = by_address.values().flatten().copied().collect();
        // `cluster.name` reports hosts that share their node's address.
        by_address.retain(|address, hosts| {
            hosts.iter().any(|host| self.node_address(*host) != Some(*address))
        });
        self.parties.retain(|host, _| !sharing.contains(host));
        let cause = |(address, culprits): (IpAddr, BTreeSet<usize>)| {
            let check = Check::fail(
                CheckId::NetworkOverlay,
                format!(
                    "{} takes the same address, {address}, on {}",
                    self.cni,
                    self.names(&culprits)
                ),
                format!(
                    "Name the interface between the nodes to flannel, in a HelmChartConfig for {}. \
                     It does not follow node-ip.",
                    self.cni.chart()
                ),
            );
            Cause { check, paths: sample_paths(&Vec::from_iter(culprits.clone())), culprits }
        };
        by_address.into_iter().map(cause).collect()
    }

    fn through_the_overlay(&mut self, is_of_the_family: fn(&IpAddr) -> bool) -> Vec<Cause> {
        let members = self.parties.iter().filter(|(_, (host, _))| host.is_a_member());
        let ends: BTreeMap<usize, Overlay> = members
            .filter_map(|(host, (_, own))| {
                let overlay = own.overlays.iter().find(|end| is_of_the_family(&end.address))?;
                Some((*host, overlay.clone()))
            })
            .collect();
        // A host without pods sends what the pods of the others would.
        let pod_mtu = ends.values().filter_map(|end| end.pod_mtu).max();
        let party = |(host, end): (&usize, &Overlay)| {
            let place = Some(Place::Overlay(end.address));
            (*host, Party { place, largest: end.pod_mtu.or(pod_mtu) })
        };
        let paths = sample_paths(&Vec::from_iter(ends.keys().copied()));
        let outcomes = self.exchange(&ends.iter().map(party).collect(), &paths).outcomes;

        // Where nothing has arrived, the tunnel's port tells a firewall from a broken overlay.
        let silent = outcomes.iter().filter(|(_, outcome)| outcome.is_silent());
        let silent: BTreeSet<Path> = silent.map(|(path, _)| *path).collect();
        let socket = |(host, end): (&usize, &Overlay)| {
            let port = end.port.or(self.tunnel.as_ref().map(|tunnel| tunnel.port))?;
            Some((*host, SocketAddr::new(end.carrier.or(self.carrier(*host))?, port)))
        };
        let sockets: BTreeMap<usize, SocketAddr> = ends.iter().filter_map(socket).collect();
        let party = |(host, socket): (&usize, &SocketAddr)| {
            (*host, Party { place: Some(Place::TakenPort(*socket)), largest: Some(0) })
        };
        let on_the_port = self.exchange(&sockets.iter().map(party).collect(), &silent).outcomes;
        let shut = on_the_port.iter().filter(|(_, outcome)| outcome.is_silent());
        let shut = shut.filter_map(|(path, _)| Some((*path, sockets.get(&path.to)?.port())));
        Results {
            cni: self.cni,
            device: ends.values().next().map(|end| end.device.as_str()),
            outcomes: &outcomes,
            shut: &shut.collect(),
            name: &|host| self.name(host),
        }
        .causes()
    }

    /// Tests the paths that have a host which is no member yet.
    fn on_the_port(&mut self, to_be_opened: &BTreeSet<usize>) -> Vec<Cause> {
        let Some(tunnel) = self.tunnel.clone() else { return Vec::new() };
        let mut parties = BTreeMap::new();
        for (&host, (seen, own)) in &self.parties {
            let Some(address) = self.carrier(host) else { continue };
            let socket = SocketAddr::new(address, tunnel.port);
            let place = if to_be_opened.contains(&host) || own.may_not_hear_the_port {
                None
            } else if !seen.is_a_member() {
                Some(Place::FreePort(socket))
            } else if tunnel.admits_only_nodes || seen.spec.os == Os::Windows {
                None
            } else {
                Some(Place::TakenPort(socket))
            };
            parties.insert(host, Party { place, largest: tunnel.largest });
        }
        let is_new = |host| self.parties.get(&host).is_some_and(|(seen, _)| !seen.is_a_member());
        let family = |host| self.carrier(host).map(|address| address.is_ipv4());
        let mut paths = sample_paths(&Vec::from_iter(parties.keys().copied()));
        paths.retain(|path| is_new(path.from) || is_new(path.to));
        paths.retain(|path| family(path.from) == family(path.to));
        let mut outcomes = self.exchange(&parties, &paths).outcomes;
        let mut doubts = Vec::new();
        if self.cni == Cni::Calico {
            doubts = self.set_aside_what_calico_may_pass(&mut outcomes, parties, tunnel.port);
        }
        let shut = outcomes.iter().filter(|(_, own)| own.is_silent() && !own.has_checksum_errors);
        let results = Results {
            cni: self.cni,
            device: None,
            outcomes: &outcomes,
            shut: &shut.map(|(path, _)| (*path, tunnel.port)).collect(),
            name: &|host| self.name(host),
        };
        results.causes().into_iter().chain(doubts).collect()
    }

    /// Calico may take another address than the tested one, and it opens its port to the Nodes in
    /// the host's iptables (felix/rules/static.go). A silent path that either may cure only warns.
    fn set_aside_what_calico_may_pass(
        &mut self,
        outcomes: &mut BTreeMap<Path, Outcome>,
        mut parties: BTreeMap<usize, Party>,
        port: u16,
    ) -> Vec<Cause> {
        let silent = outcomes.iter().filter(|(_, outcome)| outcome.is_silent());
        let is_a_guess =
            |host| self.parties.get(&host).is_some_and(|(_, own)| own.is_carrier_a_guess);
        let (guessed, certain): (BTreeSet<Path>, BTreeSet<Path>) = silent
            .map(|(path, _)| *path)
            .partition(|path| is_a_guess(path.to) || is_a_guess(path.from));
        for (host, party) in &mut parties {
            // A Windows host has listened only if its firewall is off.
            let is_linux =
                self.parties.get(host).is_some_and(|(seen, _)| seen.spec.os == Os::Linux);
            if let Some(Place::FreePort(socket)) = party.place {
                party.place = is_linux.then_some(Place::BeforeTheFirewall(socket));
            }
        }
        let mut delivered = self.exchange(&parties, &certain).outcomes;
        delivered.retain(|_, outcome| !outcome.is_silent());
        let doubts = [
            (
                guessed,
                "at the node's address, though Calico may choose another",
                "Open the port, or set installation.calicoNetwork.nodeAddressAutodetectionV4 in a \
                 HelmChartConfig for rke2-calico.",
            ),
            (
                delivered.into_keys().collect(),
                "by the host's own firewall",
                "Open the port. Calico does that by itself only if the firewall is in iptables' \
                 INPUT chain.",
            ),
        ];
        let mut causes = Vec::new();
        for (paths, how, fix) in doubts.into_iter().filter(|(paths, ..)| !paths.is_empty()) {
            outcomes.retain(|path, _| !paths.contains(path));
            let hosts = self.names(&paths.iter().map(|path| path.to).collect());
            let message = format!("UDP port {port} is shut on {hosts} {how}");
            causes.push(remark(Check::warn(CheckId::NetworkPort, message, fix)));
        }
        causes
    }

    /// A card's offload of tunnels cannot be tried before there is a tunnel. RKE2's Calico turns
    /// the offload off by itself.
    fn risky_cards(&self) -> Option<Check> {
        let newcomers = self.parties.iter().filter(|(_, (seen, _))| !seen.is_a_member());
        let cards = newcomers
            .filter_map(|(host, (_, own))| Some((*host, own.offloading_vmxnet3.as_ref()?)));
        let cards: BTreeMap<usize, &String> = cards.collect();
        let card =
            cards.values().next().filter(|_| self.tunnel.is_some() && self.cni != Cni::Calico)?;
        Some(Check::warn(
            CheckId::NetworkChecksum,
            format!(
                "VMware's vmxnet3 offloads tunnels on {}, which breaks VXLAN's checksums with some \
                 versions of ESXi",
                self.names(&cards.keys().copied().collect())
            ),
            format!(
                "Run {} again after the install, when it can test that. Or run `ethtool -K {} \
                 tx-udp_tnl-segmentation off tx-udp_tnl-csum-segmentation off` at each boot.",
                self.hosts.file.command("doctor"),
                text::printable(card)
            ),
        ))
    }

    fn gaps(&self) -> Option<Check> {
        let reason = self.failures.values().next()?;
        let hosts = self.names(&self.failures.keys().copied().collect());
        Some(Check::warn(
            CheckId::NetworkOverlay,
            format!("the network of {hosts} was not tested: {reason}"),
            format!("Run {} when that is fixed.", self.hosts.file.command("doctor")),
        ))
    }
}

fn coming(view: &View<'_>, server: &Seen<'_>) -> Coming {
    let placed = server.spec.files.iter().filter(|(path, _)| path.contains("/server/manifests/"));
    let files = view.file.manifests.iter().chain(placed.map(|(_, file)| file));
    let texts = files.filter_map(|file| text::decode(&file.bytes));
    // A member keeps the CNI that it runs, whatever the file says.
    let given =
        |key| if server.is_a_member() { Vec::new() } else { server.spec.settings.list(key) };
    Coming {
        cni: given("cni"),
        pod_ranges: given("cluster-cidr"),
        disabled_charts: given("disable"),
        manifests: texts.filter(|text| text.contains("HelmChartConfig")).collect(),
    }
}
