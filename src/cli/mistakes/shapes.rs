//! What a word looks like. A word is repeated in an error only if its shape shows that it is no
//! secret.

use crate::release::Selector;

const ENDINGS_OF_FILES: [&str; 8] =
    [".yaml", ".yml", ".json", ".tar", ".tgz", ".gz", ".zip", ".age"];

pub fn is_a_version(word: &str) -> bool {
    word.trim_start_matches('v').starts_with("1.") && word.parse::<Selector>().is_ok()
}

pub fn is_a_channel(word: &str) -> bool {
    ["stable", "latest", "testing"].contains(&word)
}

pub fn is_a_file(word: &str) -> bool {
    ENDINGS_OF_FILES.iter().any(|ending| word.ends_with(ending)) && is_simple(word)
}

pub fn is_yaml(word: &str) -> bool {
    word.ends_with(".yaml") || word.ends_with(".yml")
}

/// It has RKE2's own form, or a long run of letters and digits as a random secret has.
pub fn is_like_a_token(word: &str) -> bool {
    let is_random = |run: &str| run.len() >= 16 && run.contains(|c: char| c.is_ascii_digit());
    word.starts_with("K10")
        || ["::server:", "::node:"].iter().any(|user| word.contains(user))
        || word.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
}

/// It needs no quotes, and has no place for a password as a URL or `KEY=VALUE` has.
pub fn is_simple(word: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./,".contains(c);
    (1..=80).contains(&word.len()) && word.chars().all(is_plain) && !is_like_a_token(word)
}

/// It could be the name of a command or a flag.
pub fn is_a_name(word: &str) -> bool {
    word.len() <= 40 && word.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c))
}
