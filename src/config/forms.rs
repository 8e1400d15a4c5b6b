//! The forms that RKE2 and Kubernetes demand of some values.

use super::scalar;
use crate::text::{is_label_value, is_name};
use std::net::IpAddr;

fn is_pair(key: &str, value: &str) -> bool {
    let (domain, name) =
        key.split_once('/').map_or((None, key), |(domain, name)| (Some(domain), name));
    domain.is_none_or(|domain| is_node_name(domain) && domain == domain.to_lowercase())
        && is_label_value(name)
        && (value.is_empty() || is_label_value(value))
}

pub fn is_label(text: &str) -> bool {
    let (key, value) = text.split_once('=').unwrap_or((text, ""));
    is_pair(key, value)
}

/// The kubelet exits on any other label under kubernetes.io or k8s.io.
pub fn is_for_a_kubelet_to_set(label: &str) -> bool {
    const ALLOWED: [&str; 10] = [
        "kubernetes.io/hostname",
        "kubernetes.io/os",
        "kubernetes.io/arch",
        "beta.kubernetes.io/os",
        "beta.kubernetes.io/arch",
        "beta.kubernetes.io/instance-type",
        "topology.kubernetes.io/zone",
        "topology.kubernetes.io/region",
        "failure-domain.beta.kubernetes.io/zone",
        "failure-domain.beta.kubernetes.io/region",
    ];
    let key = label.split('=').next().unwrap_or_default();
    let Some((domain, _)) = key.split_once('/') else { return true };
    let is_under = |parent: &str| domain == parent || domain.ends_with(&format!(".{parent}"));
    let is_reserved = is_under("kubernetes.io") || is_under("k8s.io");
    let is_the_kubelets = is_under("kubelet.kubernetes.io") || is_under("node.kubernetes.io");
    !is_reserved || is_the_kubelets || ALLOWED.contains(&key)
}

/// RKE2 makes it lower case by itself.
pub fn is_node_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(|part| is_name(part, "-", 253))
}

pub fn is_taint(text: &str) -> bool {
    text.rsplit_once(':').is_some_and(|(label, effect)| {
        is_label(label) && matches!(effect, "NoSchedule" | "PreferNoSchedule" | "NoExecute")
    })
}

pub fn is_cidr(text: &str) -> bool {
    let parts = text
        .split_once('/')
        .and_then(|(address, bits)| address.parse::<IpAddr>().ok().zip(bits.parse::<u8>().ok()));
    parts.is_some_and(|(address, bits)| bits <= if address.is_ipv4() { 32 } else { 128 })
}

/// As Go's `ParseBool` reads it.
pub fn switch(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// As Go's flags read it, with a base such as `0x`, and single underscores between digits.
pub fn is_whole_number(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let value = scalar::integer(&text.replace('_', ""));
    is_name(unsigned, "_", usize::MAX)
        && !text.contains("__")
        && value.is_some_and(|value| value.parse::<i64>().is_ok())
}

/// As Go's `ParseDuration` reads it: `1h30m` or `.5s`, and without a unit only `0`.
pub fn is_duration(text: &str) -> bool {
    duration(text).is_some()
}

/// The length of such a time, without its sign.
pub fn duration(text: &str) -> Option<std::time::Duration> {
    let is_of_a_number = |c: char| c.is_ascii_digit() || c == '.';
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let numbers = unsigned.split(|c| !is_of_a_number(c)).filter(|number| !number.is_empty());
    let units = unsigned.split(is_of_a_number).filter(|unit| !unit.is_empty());
    let nanoseconds = numbers.zip(units).map(|(number, unit)| {
        let length = match unit {
            "ns" => 1.0,
            "us" | "\u{B5}s" | "\u{3BC}s" => 1e3,
            "ms" => 1e6,
            "s" => 1e9,
            "m" => 60e9,
            "h" => 3600e9,
            _ => return None,
        };
        Some(number.parse::<f64>().ok()? * length)
    });
    let has_units = unsigned.starts_with(is_of_a_number) && !unsigned.ends_with(is_of_a_number);
    let total = nanoseconds.sum::<Option<f64>>()?;
    let is_usable = unsigned == "0" || has_units && total <= i64::MAX as f64;
    is_usable.then(|| std::time::Duration::from_nanos(total as u64))
}

/// The first and last port of `FIRST-LAST`, `FIRST+MORE` or one port.
pub fn port_range(text: &str) -> Option<(u16, u16)> {
    let port = |text: &str| text.parse::<u16>().ok();
    let (first, last) = match (text.split_once('-'), text.split_once('+')) {
        (None, None) => (port(text)?, port(text)?),
        (Some((first, last)), None) => (port(first)?, port(last)?),
        (None, Some((first, more))) => (port(first)?, port(first)?.checked_add(port(more)?)?),
        (Some(_), Some(_)) => return None,
    };
    (first <= last).then_some((first, last))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_times_are_read_as_go_reads_them() {
        let assert_only = |is_valid: fn(&str) -> bool, valid: &str, invalid: &str| {
            valid.split('|').for_each(|text| assert!(is_valid(text), "{text}"));
            invalid.split('|').for_each(|text| assert!(!is_valid(text), "{text}"));
        };
        assert_only(
            is_whole_number,
            "0|-5|+5|010|0x1F|0b1|1_000",
            "|08|1.0|1e3|_1|1__0|--1|0x|9223372036854775808",
        );
        assert_only(
            is_duration,
            "0|-0|5m|+1h30m|.5s|5.s|1µs|2562047h",
            "|5|00|s|.s|1d|1h30|1h 5m|1.2.3s|5M|2562048h",
        );
    }
}
