//! age's public and secret keys, from text as people save it. No error quotes that text.

#![expect(deprecated, reason = "`age-keygen` makes X25519 keys, which the crate has deprecated")]

use age::{Identity, Recipient, pq, x25519};

/// The header of a file with so many keys is still within what `encryption.rs` reads.
const MOST_PUBLIC_KEYS: usize = 32;
const SECRET_START: &str = "AGE-SECRET-KEY-";

/// Those that a backup is encrypted to.
#[derive(Default)]
pub struct PublicKeys {
    pub(super) keys: Vec<Box<dyn Recipient + Send + Sync>>,
    are_post_quantum: bool,
}

/// Those that may open a backup.
#[derive(Default)]
pub struct SecretKeys {
    pub(super) keys: Vec<Box<dyn Identity + Send + Sync>>,
}

impl PublicKeys {
    /// Takes keys that are on lines of their own, or between commas. The error is the cause alone.
    pub fn add(&mut self, text: &str) -> Result<(), String> {
        if holds_a_secret_key(text) {
            return Err("it has a secret key; `age-keygen -y` prints the public one".into());
        }
        add_each(text, |line| {
            let mut keys = line.split(',').map(str::trim).filter(|key| !key.is_empty());
            keys.try_for_each(|key| self.add_one(key))
        })
    }

    fn add_one(&mut self, text: &str) -> Result<(), &'static str> {
        let text = text.strip_prefix(PRINTED_BY_KEYGEN).unwrap_or(text).trim();
        let (key, is_post_quantum): (Box<dyn Recipient + Send + Sync>, bool) =
            if let Ok(key) = text.parse::<x25519::Recipient>() {
                (Box::new(key), false)
            } else if let Ok(key) = text.parse::<pq::Recipient>() {
                (Box::new(key), true)
            } else if text.starts_with("age1") {
                return Err("has a typo in its key, or the key of a plugin");
            } else {
                return Err(other_kind(text).unwrap_or("is no public key of age"));
            };
        if !self.keys.is_empty() && is_post_quantum != self.are_post_quantum {
            return Err("mixes post-quantum keys with others, which age does not allow");
        }
        if self.keys.len() >= MOST_PUBLIC_KEYS {
            return Err("has more keys than the limit of 32");
        }
        self.are_post_quantum = is_post_quantum;
        self.keys.push(key);
        Ok(())
    }
}

impl SecretKeys {
    /// Takes the keys of an identity file. The error is the cause alone.
    pub fn add(&mut self, text: &str) -> Result<(), String> {
        add_each(text, |line| {
            if let Ok(key) = line.parse::<x25519::Identity>() {
                self.keys.push(Box::new(key));
            } else if let Ok(key) = line.parse::<pq::Identity>() {
                self.keys.push(Box::new(key));
            } else if line.starts_with(SECRET_START) {
                return Err("has a typo in its key, or is cut short");
            } else if line.starts_with("age1") {
                return Err("is a public key, and only the secret one opens a file");
            } else if !line.starts_with(PRINTED_BY_KEYGEN) {
                return Err(other_kind(line).unwrap_or("is no secret key of age"));
            }
            Ok(())
        })
    }
}

/// `age-keygen` prints such a line on stderr, and `2>&1` puts it into the file.
const PRINTED_BY_KEYGEN: &str = "Public key:";

pub fn holds_a_secret_key(text: &str) -> bool {
    text.to_ascii_uppercase().contains(SECRET_START)
}

/// Passes over comments and empty lines.
fn add_each(
    text: &str,
    mut add: impl FnMut(&str) -> Result<(), &'static str>,
) -> Result<(), String> {
    let mut is_empty = true;
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.split('#').next().unwrap_or_default().trim();
        if !line.is_empty() {
            add(crate::text::unquoted(line)).map_err(|cause| format!("line {number} {cause}"))?;
            is_empty = false;
        }
    }
    if is_empty { Err("it has no key".into()) } else { Ok(()) }
}

/// The `age` program takes these too.
fn other_kind(line: &str) -> Option<&'static str> {
    if line.starts_with("ssh-") || line.contains("PRIVATE KEY") {
        Some("is a key of ssh, and only those of `age-keygen` will do")
    } else if line.starts_with("AGE-PLUGIN-") {
        Some("is the key of a plugin, and only those of `age-keygen` will do")
    } else {
        None
    }
}
