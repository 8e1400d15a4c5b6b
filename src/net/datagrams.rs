//! Datagrams that show what a path between two hosts lets through.
//!
//! They travel one way, from a new port each, and the receiver tells what has arrived. An echo
//! would pass a firewall that admits only replies, which a tunnel's packets never are.

use crate::host::{interrupt, system};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

/// The size of a packet that every path takes, with its headers.
const SMALL: u32 = 100;
/// The longest IP packet. A route's MTU may be more, as on the loopback.
const LARGEST: u32 = 65535;
/// What common links and tunnels take from a packet.
const SHORTFALLS: [u32; 7] = [8, 20, 50, 80, 100, 150, 220];
/// For a path without jumbo frames, and for one that is smaller than all the shortfalls.
const COMMON_SIZES: [u32; 3] = [1000, 1450, 1500];
/// Room for the headers that a tap delivers, and for a datagram's label.
const START_OF_A_PACKET: usize = 96;
const POLL: Duration = Duration::from_millis(2);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sending {
    /// Tells this test's datagrams from all other traffic.
    pub mark: u64,
    pub sender: u32,
    pub targets: Vec<SocketAddr>,
    /// A limit on the full size, besides the route's MTU.
    pub largest: Option<u32>,
    /// Also sends sizes below the full one, to find the largest that passes.
    pub tries_smaller_sizes: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Place {
    /// The tunnel's port, which nothing holds before the install.
    FreePort(SocketAddr),
    /// The port that a tunnel holds, or may take at any moment.
    TakenPort(SocketAddr),
    /// The tunnel's port as the network delivers it, whatever the host's firewall does then.
    BeforeTheFirewall(SocketAddr),
    /// Any port at the host's address in the overlay.
    Overlay(IpAddr),
}

/// What has arrived from one sender.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arrived {
    /// The largest packet whose checksum the sender's kernel has computed. 0 if none has arrived.
    pub largest: u32,
    /// The size of a full packet on the sender's route.
    pub full: u32,
    /// A small packet whose checksum was left to the sender's card.
    pub has_the_offloaded: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Heard {
    pub by_sender: BTreeMap<u32, Arrived>,
    /// How many datagrams, of anybody's, the kernel has dropped for their checksum meanwhile.
    pub checksum_errors: u64,
}

impl Arrived {
    pub fn is_complete(&self) -> bool {
        self.has_the_offloaded && self.largest > 0 && self.largest >= self.full
    }
}

/// The start of each datagram.
struct Label {
    sender: u32,
    size: u32,
    full: u32,
    is_offloaded: bool,
}

impl Label {
    fn to_payload(&self, mark: u64, to: IpAddr) -> Vec<u8> {
        let numbers = [self.sender, self.size, self.full, self.is_offloaded.into()];
        let mut payload = mark.to_be_bytes().to_vec();
        payload.extend(numbers.into_iter().flat_map(u32::to_be_bytes));
        let headers = if to.is_ipv4() { 28 } else { 48 };
        payload.resize(payload.len().max(self.size.saturating_sub(headers) as usize), 0);
        payload
    }

    /// The packet may start with its headers.
    fn find(packet: &[u8], mark: u64) -> Option<Self> {
        let mark = mark.to_be_bytes();
        let start = packet.windows(mark.len()).position(|bytes| bytes == mark)? + mark.len();
        let (words, _) = packet.get(start..)?.as_chunks();
        let [sender, size, full, is_offloaded] = words.first_chunk::<4>()?.map(u32::from_be_bytes);
        Some(Self { sender, size, full, is_offloaded: is_offloaded == 1 })
    }
}

/// A socket with a new port, for one peer.
pub fn connect(to: SocketAddr) -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind((any_address_like(to.ip()), 0))?;
    socket.connect(to)?;
    Ok(socket)
}

fn any_address_like(address: IpAddr) -> IpAddr {
    if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() }
}

impl Sending {
    /// A datagram that the sender's own firewall or routes refuse is lost like any other.
    pub fn send(&self) {
        for &target in &self.targets {
            let mtu = connect(target).ok().as_ref().and_then(system::route_mtu).unwrap_or(SMALL);
            let full = mtu.min(self.largest.unwrap_or(LARGEST)).clamp(SMALL, LARGEST);
            let send = |size, is_offloaded| {
                let label = Label { sender: self.sender, size, full, is_offloaded };
                let payload = label.to_payload(self.mark, target.ip());
                let socket = connect(target)?;
                if is_offloaded {
                    return socket.send(&payload).map(drop);
                }
                system::send_without_offload(&socket, &payload)
            };
            let mut sizes = vec![SMALL, full];
            if self.tries_smaller_sizes {
                let shorter = SHORTFALLS.map(|shortfall| full.saturating_sub(shortfall));
                let smaller = COMMON_SIZES.into_iter().chain(shorter);
                sizes.extend(smaller.filter(|size| (SMALL..full).contains(size)));
            }
            let _ = send(SMALL, true);
            for size in sizes {
                let _ = send(size, false);
            }
        }
    }
}

/// One socket, with what it has received.
struct Inbox {
    socket: UdpSocket,
    by_sender: BTreeMap<u32, Arrived>,
}

impl Inbox {
    fn new(socket: UdpSocket) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        Ok(Self { socket, by_sender: BTreeMap::new() })
    }

    fn read(&mut self, mark: u64, deadline: Instant) {
        // Windows fails the read of a datagram that does not fit the buffer.
        let mut buffer = vec![0; LARGEST as usize];
        while let Ok(length) = self.socket.recv(&mut buffer) {
            let start = buffer.get(..length.min(START_OF_A_PACKET));
            let Some(label) = start.and_then(|start| Label::find(start, mark)) else {
                // Other traffic to the port must not keep this loop going.
                if Instant::now() > deadline {
                    return;
                }
                continue;
            };
            let arrived = self.by_sender.entry(label.sender).or_default();
            // The route's MTU shrinks when a router reports a smaller one, so the latest counts.
            arrived.full = label.full;
            if label.is_offloaded {
                arrived.has_the_offloaded = true;
            } else {
                arrived.largest = arrived.largest.max(label.size);
            }
        }
    }
}

pub struct Listener {
    pub port: u16,
    mark: u64,
    inbox: Inbox,
    /// Sees what the overlay has carried, even if this host's firewall admits that only to pods.
    tap: Option<Inbox>,
    earlier_checksum_errors: Option<u64>,
}

impl Listener {
    pub fn open(place: Place, mark: u64) -> io::Result<Self> {
        let start_of_the_mark = (mark >> 32) as u32;
        let behind = |own: SocketAddr| system::tap_behind_the_firewall(own.ip(), start_of_the_mark);
        let (port, socket, tap) = match place {
            Place::FreePort(own) => {
                let bound = UdpSocket::bind((any_address_like(own.ip()), own.port()));
                (own.port(), bound.or_else(|_| behind(own))?, None)
            }
            Place::TakenPort(own) => (own.port(), behind(own)?, None),
            Place::BeforeTheFirewall(own) => {
                (own.port(), system::tap_before_the_firewall(own.ip(), start_of_the_mark)?, None)
            }
            Place::Overlay(own) => {
                let socket = UdpSocket::bind((own, 0))?;
                let tap = system::tap_before_the_firewall(own, start_of_the_mark)?;
                (socket.local_addr()?.port(), socket, Some(Inbox::new(tap)?))
            }
        };
        let earlier_checksum_errors = system::udp_checksum_errors();
        Ok(Self { port, mark, inbox: Inbox::new(socket)?, tap, earlier_checksum_errors })
    }

    /// All that has arrived so far. It returns as soon as nothing from `senders` is missing.
    pub fn collect(&mut self, senders: &[u32], patience: Duration) -> Heard {
        let deadline = Instant::now() + patience;
        loop {
            self.inbox.read(self.mark, deadline);
            self.tap.iter_mut().for_each(|tap| tap.read(self.mark, deadline));
            let is_complete =
                |sender| self.inbox.by_sender.get(sender).is_some_and(Arrived::is_complete);
            let is_over = senders.iter().all(is_complete) || Instant::now() >= deadline;
            if is_over || interrupt::sleep(POLL).is_err() {
                break;
            }
        }
        let errors = system::udp_checksum_errors().zip(self.earlier_checksum_errors);
        let checksum_errors = errors.map_or(0, |(now, earlier)| now.saturating_sub(earlier));
        // A tap verifies no checksum, so its word counts only while the kernel has found none wrong.
        let tap = self.tap.as_ref().filter(|_| checksum_errors == 0);
        let mut by_sender = tap.map(|tap| tap.by_sender.clone()).unwrap_or_default();
        by_sender.extend(&self.inbox.by_sender);
        Heard { by_sender, checksum_errors }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listener_hears_its_own_test_and_no_other() {
        let free = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut listener = Listener::open(Place::FreePort(free), 7).unwrap();
        for (mark, sender) in [(8, 1), (7, 2)] {
            let targets = vec![free];
            Sending { mark, sender, targets, largest: Some(1400), tries_smaller_sizes: false }
                .send();
        }
        let heard = listener.collect(&[2], Duration::from_secs(30)).by_sender;
        let full = if cfg!(windows) { SMALL } else { 1400 };
        let arrived = Arrived { largest: full, full, has_the_offloaded: true };
        assert_eq!(heard, BTreeMap::from([(2, arrived)]));
    }
}
