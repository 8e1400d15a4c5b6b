//! Parsers for single values. Each error completes "... is not usable:".

use crate::config::forms::{is_label, is_taint};
use crate::host::{NodePath, Os};
use crate::text::is_name;
use std::net::IpAddr;
use std::time::Duration;

pub use crate::text::duration;

type Parsed<T> = Result<T, &'static str>;

pub fn context_name(text: &str) -> Parsed<String> {
    checked(
        text,
        is_name(text, "-_.@:/", 253),
        "a context's name has only letters, digits and - _ . @ : /",
    )
}

/// To RKE2, no time at all would mean for ever.
pub fn lifetime(text: &str) -> Parsed<Duration> {
    const TEN_YEARS: Duration = Duration::from_secs(10 * 365 * 24 * 60 * 60);
    let parsed = humantime::parse_duration(text).ok();
    parsed
        .filter(|time| (Duration::from_secs(1)..=TEN_YEARS).contains(time))
        .ok_or("it must be a time such as 30m or 24h")
}

pub fn positive_duration(text: &str) -> Parsed<Duration> {
    Some(duration(text)?).filter(|duration| !duration.is_zero()).ok_or("it must be more than zero")
}

pub fn switch(text: &str) -> Parsed<bool> {
    match text.trim().trim_start_matches('$').to_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Ok(true),
        "false" | "0" | "no" | "off" => Ok(false),
        _ => Err("it must be true or false"),
    }
}

/// A directory whose `bin` goes on the PATH.
fn path_dir(text: &str) -> Parsed<NodePath> {
    match Os::HOST {
        Os::Linux if text.contains(':') => Err("PATH cannot hold a directory with a colon"),
        Os::Windows if text.contains([';', '%']) => Err("Path cannot hold a directory with ; or %"),
        _ => text.parse(),
    }
}

pub fn prefix(text: &str) -> Parsed<NodePath> {
    if Os::HOST == Os::Linux && text.contains(['"', '\'', '\\', '$', '`', '*', '?', '[']) {
        return Err("systemd cannot use a path with any of \" ' \\ $ ` * ? [");
    }
    path_dir(text)
}

pub fn data_dir(text: &str) -> Parsed<NodePath> {
    match path_dir(text)? {
        dir if dir.drive().is_some_and(|drive| drive != 'C') => {
            Err("RKE2 for Windows needs its data dir on C:, so mount that volume in a folder there")
        }
        dir if dir.names().is_empty() => Err("it must be a directory of RKE2's own"),
        dir => Ok(dir),
    }
}

fn checked(text: &str, is_valid: bool, form: &'static str) -> Parsed<String> {
    is_valid.then(|| text.to_owned()).ok_or(form)
}

pub fn node_name(text: &str) -> Parsed<String> {
    checked(text, is_name(text, "-.", 253), "a node's name has only letters, digits, - and .")
}

/// Rancher keeps it in a label.
pub fn machine_name(text: &str) -> Parsed<String> {
    checked(
        text,
        is_name(text, "-.", 63),
        "a name for Rancher has at most 63 letters, digits, - and .",
    )
}

pub fn log_level(text: &str) -> Parsed<String> {
    let text = text.to_lowercase();
    let is_valid = ["trace", "debug", "info", "warn", "warning", "error", "fatal", "panic"]
        .contains(&text.as_str());
    checked(&text, is_valid, "it must be trace, debug, info, warn, error or fatal")
}

pub fn host_name(text: &str) -> Parsed<String> {
    let text = text.trim();
    let is_valid = text.parse::<IpAddr>().is_ok()
        || is_name(text.strip_prefix("*.").unwrap_or(text), "-._", 253);
    checked(text, is_valid, "it must be a host name or an address, with no scheme or port")
}

pub fn label(text: &str) -> Parsed<String> {
    checked(
        text.trim(),
        is_label(text.trim()),
        "a label is KEY=VALUE, each at most 63 letters, digits, - _ and .",
    )
}

pub fn taint(text: &str) -> Parsed<String> {
    checked(
        text.trim(),
        is_taint(text.trim()),
        "a taint is KEY[=VALUE]: and then NoSchedule, PreferNoSchedule or NoExecute",
    )
}

/// Releases before 1.29 name the benchmark's version too.
pub fn profile(text: &str) -> Parsed<String> {
    checked(
        text,
        matches!(text, "cis" | "etcd" | "cis-1.5" | "cis-1.6" | "cis-1.23"),
        "it must be cis or etcd",
    )
}
