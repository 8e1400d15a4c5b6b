//! What a test of the network needs from Linux's sockets, beyond the standard library.

use socket2::{Domain, Protocol, SockFilter, SockRef, Socket, Type};
use std::net::{IpAddr, UdpSocket};
use std::os::fd::AsRawFd;
use std::{fs, io};

const UDP_HEADER: u32 = 8;

/// The largest packet that the route of a connected socket takes.
pub fn route_mtu(socket: &UdpSocket) -> Option<u32> {
    let (level, name) = match socket.peer_addr().ok()?.ip() {
        IpAddr::V4(_) => (libc::IPPROTO_IP, libc::IP_MTU),
        IpAddr::V6(_) => (libc::IPPROTO_IPV6, libc::IPV6_MTU),
    };
    let mut mtu: libc::c_int = 0;
    let mut size = size_of_val(&mtu) as libc::socklen_t;
    // SAFETY: the socket is open, and `size` is that of the integer which the kernel writes.
    let result = unsafe {
        libc::getsockopt(socket.as_raw_fd(), level, name, (&raw mut mtu).cast(), &raw mut size)
    };
    u32::try_from(mtu).ok().filter(|_| result == 0)
}

/// The kernel computes the checksum of a datagram that it gets in two parts, and does not leave
/// that to the card (`__ip_append_data` in net/ipv4/ip_output.c).
pub fn send_without_offload(socket: &UdpSocket, payload: &[u8]) -> io::Result<()> {
    let (first, second) = payload.split_at(payload.len() / 2);
    SockRef::from(socket).send_with_flags(first, libc::MSG_MORE)?;
    socket.send(second).map(drop)
}

/// Gets a copy of each datagram that starts with `mark` and that the firewall has let in, even on a
/// port that a tunnel holds.
pub fn tap_behind_the_firewall(own: IpAddr, mark: u32) -> io::Result<UdpSocket> {
    // Only IPv4's raw sockets deliver the IP header.
    let (domain, header) = if own.is_ipv4() { (Domain::IPV4, 20) } else { (Domain::IPV6, 0) };
    filtered(Socket::new(domain, Type::RAW, Some(Protocol::UDP))?, header, mark)
}

/// Gets a copy of each datagram that starts with `mark`, as it comes in on any interface.
pub fn tap_before_the_firewall(own: IpAddr, mark: u32) -> io::Result<UdpSocket> {
    let (kind, header) = if own.is_ipv4() { (libc::ETH_P_IP, 20) } else { (libc::ETH_P_IPV6, 40) };
    let protocol = Protocol::from(i32::from((kind as u16).to_be()));
    filtered(Socket::new(Domain::PACKET, Type::DGRAM, Some(protocol))?, header, mark)
}

/// The kernel drops all other traffic, so that none of it is read or fills the socket.
fn filtered(socket: Socket, ip_header: u32, mark: u32) -> io::Result<UdpSocket> {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W};
    socket.attach_filter(&[
        SockFilter::new((BPF_LD | BPF_W | BPF_ABS) as u16, 0, 0, ip_header + UDP_HEADER),
        SockFilter::new((BPF_JMP | BPF_JEQ | BPF_K) as u16, 0, 1, mark),
        SockFilter::new((BPF_RET | BPF_K) as u16, 0, 0, u32::MAX),
        SockFilter::new((BPF_RET | BPF_K) as u16, 0, 0, 0),
    ])?;
    Ok(socket.into())
}

/// How many datagrams the kernel has dropped for their checksum.
pub fn udp_checksum_errors() -> Option<u64> {
    let table = fs::read_to_string("/proc/net/snmp").ok()?;
    let mut rows = table.lines().filter(|line| line.starts_with("Udp:"));
    let mut columns = rows.next()?.split(' ').zip(rows.next()?.split(' '));
    let of_ipv4: u64 = columns.find(|(name, _)| *name == "InCsumErrors")?.1.parse().ok()?;
    // A kernel without IPv6 lacks this file.
    let table = fs::read_to_string("/proc/net/snmp6").unwrap_or_default();
    let count = table.lines().find_map(|line| line.strip_prefix("Udp6InCsumErrors"));
    Some(of_ipv4 + count.and_then(|count| count.trim().parse().ok()).unwrap_or(0))
}

/// Moves the calling thread, and the threads that it starts afterwards, into a pod's network.
pub fn enter_network(namespace: &std::path::Path) -> io::Result<()> {
    use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};
    use std::os::fd::AsFd;
    let namespace = fs::File::open(namespace)?;
    Ok(move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network))?)
}
