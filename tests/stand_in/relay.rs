//! RKE2's load balancers on loopback, for a node that has no API server or no etcd of its own.

use crate::etcd;
use crate::node::Node;
use std::net::{Shutdown, TcpListener, TcpStream, ToSocketAddrs};
use std::time::Duration;
use std::{io, thread};

/// An agent learns the other API servers from the server that it joins.
pub fn to_the_api_of(node: &Node, server: &str) {
    let mut apis = vec![server.trim_start_matches("https://").replace(":9345", ":6443")];
    apis.extend(crate::agent::api_servers(node, server).unwrap_or_default());
    relay(6443, move || apis.clone());
}

/// An etcd-only server reads their addresses from etcd.
pub fn to_the_api_servers(node: &'static Node) {
    relay(6443, move || etcd::api_servers(node));
}

pub fn to_the_etcd_of(node: &Node, server: &str) {
    let members = etcd::client_addresses(node, server);
    relay(2379, move || members.clone());
}

fn relay(port: u16, targets: impl Fn() -> Vec<String> + Send + 'static) {
    let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
    let connect = |targets: &[String]| {
        let mut addresses = targets.iter().flat_map(ToSocketAddrs::to_socket_addrs).flatten();
        addresses.find_map(|to| TcpStream::connect_timeout(&to, Duration::from_secs(2)).ok())
    };
    thread::spawn(move || {
        let mut known = Vec::new();
        for near in listener.incoming().flatten() {
            let far = connect(&known).or_else(|| {
                known = targets();
                connect(&known)
            });
            if let Some(far) = far {
                pump(&near, &far);
                pump(&far, &near);
            }
        }
    });
}

fn pump(from: &TcpStream, to: &TcpStream) {
    let mut from = from.try_clone().unwrap();
    let mut to = to.try_clone().unwrap();
    thread::spawn(move || {
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Both);
    });
}
