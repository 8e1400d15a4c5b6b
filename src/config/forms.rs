//! The forms that Kubernetes demands of some values.

use crate::text::{is_label_value, is_name};
use std::net::IpAddr;

fn is_pair(key: &str, value: &str) -> bool {
    let (domain, name) =
        key.split_once('/').map_or((None, key), |(domain, name)| (Some(domain), name));
    domain.is_none_or(|domain| is_name(domain, "-.", 253))
        && is_label_value(name)
        && (value.is_empty() || is_label_value(value))
}

pub fn is_label(text: &str) -> bool {
    let (key, value) = text.split_once('=').unwrap_or((text, ""));
    is_pair(key, value)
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
