//! Windows takes part in a test of the network with small, ordinary datagrams only.

use std::io;
use std::net::{IpAddr, UdpSocket};
use std::path::Path;

pub fn route_mtu(_socket: &UdpSocket) -> Option<u32> {
    None
}

pub fn send_without_offload(socket: &UdpSocket, payload: &[u8]) -> io::Result<()> {
    socket.send(payload).map(drop)
}

pub fn tap_behind_the_firewall(_own: IpAddr, _mark: u32) -> io::Result<UdpSocket> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn tap_before_the_firewall(_own: IpAddr, _mark: u32) -> io::Result<UdpSocket> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn udp_checksum_errors() -> Option<u64> {
    None
}

pub fn enter_network(_namespace: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
