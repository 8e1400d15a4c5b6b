//! Tries the API's Service and DNS from one network: a pod's, or the host's.

use super::targets::{Service, Targets};
use crate::host::threads::side_by_side;
use crate::net::datagrams;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::time::Duration;

/// A query is sent this often within the patience, each time from a new port.
const QUERIES: u32 = 2;
const QUERY_ID: [u8; 2] = *b"rk";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reply {
    Good,
    /// A name server has answered with this code, and with no address.
    Wrong(u8),
    /// Nothing listens there.
    Refused,
    /// A router or a firewall has said that the address is out of reach.
    Rejected,
    Silent,
}

#[derive(Clone, Debug)]
pub struct Replies {
    pub service: Reply,
    /// In the order of the Service's endpoints.
    pub endpoints: Vec<Reply>,
}

#[derive(Clone, Debug)]
pub struct Probed {
    /// The address from which the probes came. `None` if there is no route to the Services.
    pub source: Option<IpAddr>,
    /// A next hop that has not answered ARP, where none has.
    pub silent_gateway: Option<IpAddr>,
    pub api: Replies,
    pub dns: Option<Replies>,
}

impl Probed {
    /// Runs in the network of the calling thread.
    pub fn take(targets: &Targets, patience: Duration) -> Self {
        let name = targets.name_of_the_api();
        let resolve = |server: &SocketAddr| match query(*server, &name, targets, patience) {
            // Any answer will do for a name that was only guessed.
            Reply::Wrong(_) if targets.domain.is_none() => Reply::Good,
            reply => reply,
        };
        let of_api = || Some(try_all(&targets.api, &|to| connect(*to, patience)));
        let of_dns = || targets.dns.as_ref().map(|dns| try_all(dns, &resolve));
        let parts: [&(dyn Fn() -> Option<Replies> + Sync); 2] = [&of_api, &of_dns];
        let mut replies = side_by_side(&parts, |part| part()).into_iter();
        let source = datagrams::connect(targets.api.address).and_then(|own| own.local_addr());
        let unanswered = Replies { service: Reply::Silent, endpoints: Vec::new() };
        Self {
            source: source.ok().map(|own| own.ip()),
            silent_gateway: silent_gateway(),
            api: replies.next().flatten().unwrap_or(unanswered),
            dns: replies.next().flatten(),
        }
    }

    /// How many of the probes that a pod needs have failed.
    pub fn failures(&self) -> usize {
        let of_dns = self.dns.iter().flat_map(|dns| dns.endpoints.iter().chain([&dns.service]));
        of_dns.chain([&self.api.service]).filter(|reply| **reply != Reply::Good).count()
    }
}

fn try_all(service: &Service, probe: &(dyn Fn(&SocketAddr) -> Reply + Sync)) -> Replies {
    let all = [&[service.address], service.endpoints.as_slice()].concat();
    let mut replies = side_by_side(&all, probe).into_iter();
    Replies { service: replies.next().unwrap_or(Reply::Silent), endpoints: replies.collect() }
}

pub fn connect(to: SocketAddr, patience: Duration) -> Reply {
    TcpStream::connect_timeout(&to, patience)
        .map_or_else(|cause| reply_for(&cause), |_| Reply::Good)
}

fn reply_for(cause: &io::Error) -> Reply {
    match cause.kind() {
        ErrorKind::ConnectionRefused => Reply::Refused,
        ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable => Reply::Rejected,
        _ => Reply::Silent,
    }
}

fn query(server: SocketAddr, name: &str, targets: &Targets, patience: Duration) -> Reply {
    let question = question(name, targets.api.address.ip());
    let ask = || {
        let socket = datagrams::connect(server)?;
        socket.set_read_timeout(Some(patience / QUERIES))?;
        socket.send(&question)?;
        let mut answer = [0; 512];
        socket.recv(&mut answer).map(|_| read_answer(&answer))
    };
    let mut replies = (0..QUERIES).map(|_| ask().unwrap_or_else(|cause| reply_for(&cause)));
    replies.find(|reply| *reply != Reply::Silent).unwrap_or(Reply::Silent)
}

/// A query for an address of the same family as `like`, in the format of RFC 1035.
fn question(name: &str, like: IpAddr) -> Vec<u8> {
    let wants_recursion_and_has_one_question = [1, 0, 0, 1, 0, 0, 0, 0, 0, 0];
    let mut message = [QUERY_ID.as_slice(), &wants_recursion_and_has_one_question].concat();
    for label in name.split('.').chain([""]) {
        message.push(label.len() as u8);
        message.extend(label.bytes());
    }
    let (a, aaaa, internet) = (1, 28, 1);
    message.extend([0, if like.is_ipv4() { a } else { aaaa }, 0, internet]);
    message
}

fn read_answer(message: &[u8; 512]) -> Reply {
    let [_, _, _, flags, _, _, high, low, ..] = *message;
    match (flags & 0x0f, u16::from_be_bytes([high, low])) {
        (0, 1..) => Reply::Good,
        (code, _) => Reply::Wrong(code),
    }
}

fn silent_gateway() -> Option<IpAddr> {
    let table = std::fs::read_to_string("/proc/thread-self/net/arp").ok()?;
    let rows: Vec<Vec<&str>> =
        table.lines().skip(1).map(|row| row.split_whitespace().collect()).collect();
    let is_unresolved = |row: &Vec<&str>| row.get(2) == Some(&"0x0");
    rows.first().filter(|_| rows.iter().all(is_unresolved))?.first()?.parse().ok()
}
