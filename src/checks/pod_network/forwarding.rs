//! What on the host may keep it from forwarding pods' packets.

use crate::host::command;
use std::net::IpAddr;
use std::process::Command;
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default)]
pub struct Forwarding {
    /// The kernel parameter for forwarding, if it is off.
    pub parameter_that_is_off: Option<&'static str>,
    /// How many packets the policy of iptables' FORWARD chain has dropped, if it is DROP.
    pub dropped_by_iptables: Option<u64>,
    /// Another table of nftables whose chain for forwarding drops by default. Those count nothing.
    pub dropping_table: Option<String>,
}

impl Forwarding {
    /// For the family of that address. A tool that is missing has no rules to show.
    pub fn read(like: IpAddr) -> Self {
        let (parameter, iptables) = match like {
            IpAddr::V4(_) => ("net.ipv4.ip_forward", "iptables"),
            IpAddr::V6(_) => ("net.ipv6.conf.all.forwarding", "ip6tables"),
        };
        let value = std::fs::read_to_string(format!("/proc/sys/{}", parameter.replace('.', "/")));
        let output = |program: &str, arguments: &[&str]| {
            command::output(Command::new(program).args(arguments), LIMIT).ok()
        };
        let chain = output(iptables, &["-S", "FORWARD", "-v"]);
        Self {
            parameter_that_is_off: value
                .is_ok_and(|value| value.trim() == "0")
                .then_some(parameter),
            dropped_by_iptables: chain.as_deref().and_then(dropped_by_the_policy),
            dropping_table: output("nft", &["list", "chains"]).as_deref().and_then(dropping_table),
        }
    }
}

fn dropped_by_the_policy(chain: &str) -> Option<u64> {
    let counters = chain.lines().find_map(|line| line.strip_prefix("-P FORWARD DROP -c "))?;
    counters.split(' ').next()?.parse().ok()
}

fn dropping_table(chains: &str) -> Option<String> {
    let mut table = "";
    for line in chains.lines() {
        if let Some(heading) = line.strip_prefix("table ") {
            table = heading.trim_end_matches([' ', '{']);
        }
        let is_of_iptables = ["ip filter", "ip6 filter"].contains(&table);
        if line.contains("hook forward") && line.contains("policy drop") && !is_of_iptables {
            return Some(crate::text::printable(table));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_table_that_iptables_does_not_count_for_is_named() {
        let table = |name: &str, hook: &str| {
            let chain = format!("type filter hook {hook} priority filter; policy drop;");
            format!("table {name} {{\n\tchain c {{\n\t\t{chain}\n\t}}\n}}\n")
        };
        let others = table("ip filter", "forward") + &table("inet guard", "input");
        assert_eq!(super::dropping_table(&others), None);
        let all = others + &table("inet filter", "forward");
        assert_eq!(super::dropping_table(&all).unwrap(), "inet filter");
    }
}
