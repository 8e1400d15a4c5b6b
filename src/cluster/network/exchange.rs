//! Has hosts send datagrams to each other, and finds what each path has lost.

use crate::cluster::blame::Path;
use crate::cluster::host::unexpected_answer;
use crate::cluster::hosts::Hosts;
use crate::cluster::protocol::network::{NetworkAnswer, NetworkRequest};
use crate::cluster::protocol::{Answer, Request};
use crate::error::Result;
use crate::net::datagrams::{Arrived, Place, Sending};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddr;
use std::time::Duration;

/// How long each round waits, in milliseconds. Only what is missing is sent again, so that a
/// stray loss is no fault.
const ROUNDS: [u64; 4] = [100, 200, 400, 600];
const FIRST_ROUND_WITH_SMALLER_SIZES: usize = 2;
/// Each host sends to at most this many others, so the cost grows linearly.
const MOST_PEERS: usize = 8;

/// One host's part.
#[derive(Clone, Copy)]
pub struct Party {
    /// `None` if the host only sends.
    pub place: Option<Place>,
    pub largest: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub arrived: Arrived,
    /// The receiver's kernel has dropped a datagram for its checksum in every round, on average.
    pub has_checksum_errors: bool,
}

#[derive(Default)]
pub struct Exchange {
    /// A path is missing if one of its hosts could not take part.
    pub outcomes: BTreeMap<Path, Outcome>,
    /// Those hosts, each with its reason.
    pub failures: BTreeMap<usize, String>,
}

pub fn ask(hosts: &Hosts<'_>, host: usize, request: NetworkRequest) -> Result<NetworkAnswer> {
    match hosts.at(host)?.link()?.ask(Request::Network(request), &mut |_| Ok(()))? {
        Answer::Network(answer) => Ok(answer),
        _ => Err(unexpected_answer()),
    }
}

/// All paths among a few hosts. Among many, each host gets its neighbours in the file and some
/// that are far from it, since those are likely to be in another rack or zone.
pub fn sample_paths(hosts: &[usize]) -> BTreeSet<Path> {
    let count = hosts.len();
    let distances: Vec<usize> = if count <= MOST_PEERS + 1 {
        (1..count).collect()
    } else {
        [1, 2, count / 4, count / 2].into_iter().flat_map(|far| [far, count - far]).collect()
    };
    let mut paths = BTreeSet::new();
    for (position, &from) in hosts.iter().enumerate() {
        let peers = distances.iter().filter_map(|far| hosts.get((position + far) % count));
        paths.extend(peers.map(|&to| Path { from, to }));
    }
    paths
}

impl Exchange {
    pub fn run(
        hosts: &Hosts<'_>,
        parties: &BTreeMap<usize, Party>,
        paths: &BTreeSet<Path>,
    ) -> Self {
        let mut exchange = Self::default();
        let mark = RandomState::new().hash_one(&hosts.id);
        let place_of = |host: usize| parties.get(&host)?.place;
        let listen = |path: &Path| {
            Some((path.to, NetworkRequest::Listen { place: place_of(path.to)?, mark }))
        };
        let mut targets = BTreeMap::new();
        for (host, answer) in exchange.ask_all(hosts, paths.iter().filter_map(listen).collect()) {
            let (NetworkAnswer::Listen(port), Some(place)) = (answer, place_of(host)) else {
                continue;
            };
            let address = match place {
                Place::FreePort(socket)
                | Place::TakenPort(socket)
                | Place::BeforeTheFirewall(socket) => socket.ip(),
                Place::Overlay(address) => address,
            };
            targets.insert(host, SocketAddr::new(address, port));
        }
        let heard = paths.iter().filter(|path| targets.contains_key(&path.to));
        exchange.outcomes = heard.map(|path| (*path, Outcome::default())).collect();

        for (round, patience) in ROUNDS.into_iter().enumerate() {
            let send = |(from, receivers): (usize, Vec<usize>)| {
                let sending = Sending {
                    mark,
                    sender: from as u32,
                    targets: receivers.iter().filter_map(|to| targets.get(to).copied()).collect(),
                    largest: parties.get(&from).and_then(|party| party.largest),
                    tries_smaller_sizes: round >= FIRST_ROUND_WITH_SMALLER_SIZES,
                };
                (from, NetworkRequest::Send(sending))
            };
            let by_sender = exchange.incomplete(|path| (path.from, path.to));
            exchange.ask_all(hosts, by_sender.into_iter().map(send).collect());
            exchange.collect(hosts, Duration::from_millis(patience));
        }
        // The CNI needs the port that a listener has bound.
        let stops = targets.keys().map(|host| (*host, NetworkRequest::StopListening));
        exchange.ask_all(hosts, stops.collect());
        exchange
    }

    fn collect(&mut self, hosts: &Hosts<'_>, patience: Duration) {
        let by_receiver = self.incomplete(|path| (path.to, path.from));
        let collect = |(to, senders): (&usize, &Vec<usize>)| {
            let senders = senders.iter().map(|from| *from as u32).collect();
            (*to, NetworkRequest::Collect { senders, patience })
        };
        for (to, answer) in self.ask_all(hosts, by_receiver.iter().map(collect).collect()) {
            let NetworkAnswer::Collect(heard) = answer else { continue };
            for &from in by_receiver.get(&to).into_iter().flatten() {
                if let Some(outcome) = self.outcomes.get_mut(&Path { from, to }) {
                    outcome.arrived =
                        heard.by_sender.get(&(from as u32)).copied().unwrap_or_default();
                    outcome.has_checksum_errors = heard.checksum_errors >= ROUNDS.len() as u64;
                }
            }
        }
    }

    /// The paths that still lack a datagram, grouped by the first host that `ends` returns.
    fn incomplete(&self, ends: fn(&Path) -> (usize, usize)) -> BTreeMap<usize, Vec<usize>> {
        let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (path, outcome) in &self.outcomes {
            if !outcome.arrived.is_complete() {
                let (host, peer) = ends(path);
                groups.entry(host).or_default().push(peer);
            }
        }
        groups
    }

    /// The paths of a host that fails a request are dropped, since a loss on them proves nothing.
    fn ask_all(
        &mut self,
        hosts: &Hosts<'_>,
        requests: BTreeMap<usize, NetworkRequest>,
    ) -> Vec<(usize, NetworkAnswer)> {
        let requests = Vec::from_iter(requests);
        let results =
            hosts.side_by_side(&requests, |(host, asked)| ask(hosts, *host, asked.clone()));
        let mut answers = Vec::new();
        for ((host, _), result) in requests.into_iter().zip(results) {
            match result {
                Ok(answer) => answers.push((host, answer)),
                Err(error) => _ = self.failures.insert(host, error.message),
            }
        }
        let has_failed = |host| self.failures.contains_key(&host);
        self.outcomes.retain(|path, _| !has_failed(path.from) && !has_failed(path.to));
        answers
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::blame::{End, hosts_at};

    #[test]
    fn every_host_sends_and_receives_on_a_bounded_number_of_paths() {
        assert_eq!(sample_paths(&[4]).len(), 0);
        assert_eq!(sample_paths(&[0, 2, 5]).len(), 6);
        for count in [9, 10, 11, 500] {
            let paths = sample_paths(&Vec::from_iter(0..count));
            assert!(paths.len() <= count * MOST_PEERS);
            assert!(paths.iter().all(|path| path.from != path.to));
            for end in [End::Sender, End::Receiver] {
                assert_eq!(hosts_at(end, &paths).len(), count);
            }
        }
    }
}
