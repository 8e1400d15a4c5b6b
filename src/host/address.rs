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
