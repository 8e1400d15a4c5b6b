//! This machine's own addresses.

use std::net::{IpAddr, UdpSocket};

/// The one on the default route. Connecting a datagram socket only chooses a route, and sends nothing.
pub fn default_address() -> Option<IpAddr> {
    [("0.0.0.0:0", "203.0.113.1:9"), ("[::]:0", "[2001:db8:ffff::1]:9")].into_iter().find_map(
        |(any, elsewhere)| {
            let socket = UdpSocket::bind(any).ok()?;
            socket.connect(elsewhere).ok()?;
            Some(socket.local_addr().ok()?.ip()).filter(|address| !address.is_unspecified())
        },
    )
}

/// Each address with its interface, but for those that are valid on one link only.
pub fn interfaces() -> Vec<(String, IpAddr)> {
    let all = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    all.filter(|each| !each.is_link_local()).map(|each| (each.name.clone(), each.ip())).collect()
}

/// Its first IPv4 address, or failing that its first. The error lists the interfaces.
pub fn of_interface(wanted: &str) -> Result<IpAddr, String> {
    let all = interfaces();
    let is_meant =
        |name: &str| name == wanted || cfg!(windows) && name.eq_ignore_ascii_case(wanted);
    let addresses = all.iter().filter(|(name, _)| is_meant(name)).map(|(_, address)| *address);
    addresses.min_by_key(IpAddr::is_ipv6).ok_or_else(|| {
        crate::text::list(
            all.iter().map(|(name, _)| name).collect::<std::collections::BTreeSet<_>>(),
        )
    })
}
