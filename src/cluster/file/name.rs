//! The name that ties a file to one cluster.

use crate::text;
use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;

const LONGEST_STEM: usize = 40;

pub fn cluster_name(text: &str) -> Result<String, &'static str> {
    if text::is_name(text, "-._", 63) {
        return Ok(text.into());
    }
    Err("it takes up to 63 letters, digits, dashes, dots and underscores")
}

/// The server's short name with a random ending, since two clusters may each have a `server-1`.
pub fn default_name(first_server: &str) -> String {
    let host = first_server.rsplit('@').next().unwrap_or_default();
    let short = match host.parse::<IpAddr>() {
        Ok(_) => host,
        Err(_) => host.split('.').next().unwrap_or_default(),
    };
    let words = short.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let stem: String =
        words.flat_map(|word| word.chars().chain(['-'])).take(LONGEST_STEM).collect();
    let ending = RandomState::new().hash_one(host) & 0xff_ffff;
    format!("{stem}{ending:06x}")
}
