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
    let addresses =
        all.iter().filter(|(name, _)| is_meant(name, wanted)).map(|(_, address)| *address);
    addresses.min_by_key(IpAddr::is_ipv6).ok_or_else(|| {
        crate::text::list(
            all.iter().map(|(name, _)| name).collect::<std::collections::BTreeSet<_>>(),
        )
    })
}

/// The address that an item of `node-ip` stands for. The error completes "... is not usable:".
pub fn for_node_ip(text: &str) -> Result<IpAddr, String> {
    match text.trim() {
        "auto" => default_address().ok_or("there is no default route to take it from".into()),
        text => text.parse().or_else(|_| of_interface(text)).map_err(|names| {
            format!("it must be an IP address, auto, or an interface that has one: {names}")
        }),
    }
}

/// When the CNI starts on Windows, HNS moves an adapter's address to `vEthernet (ADAPTER)`.
fn is_meant(name: &str, wanted: &str) -> bool {
    let adapter = |name: &str| {
        let name = name.to_lowercase();
        let inner = name.strip_prefix("vethernet (").and_then(|rest| rest.strip_suffix(')'));
        inner.unwrap_or(&name).to_owned()
    };
    name == wanted || cfg!(windows) && adapter(name) == adapter(wanted)
}

#[cfg(all(test, windows))]
mod tests {
    use super::is_meant;

    #[test]
    fn an_adapter_is_the_same_before_and_after_hns_takes_it() {
        assert!(is_meant("vEthernet (Ethernet)", "ethernet"));
        assert!(is_meant("Ethernet 2", "vEthernet (Ethernet 2)"));
        assert!(!is_meant("vEthernet (Ethernet 2)", "Ethernet"));
    }
}
