//! Small inputs, read as people save them.

use std::io::{self, Read};
use std::time::{Duration, SystemTime};

/// The limit for a checksum list, config, CA, token or API reply.
pub const SMALL_INPUT: u64 = 1 << 20;

pub fn read_small(reader: impl Read) -> io::Result<Vec<u8>> {
    read_up_to(reader, SMALL_INPUT >> 20)
}

pub fn read_up_to(reader: impl Read, mib: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take((mib << 20) + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > mib << 20 {
        let message = format!("it is over the limit of {mib} MiB");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}

/// UTF-8, or UTF-16 as PowerShell writes it, without byte order mark and with LF line ends.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    if has_errors {
        return None;
    }
    (!text.contains('\0')).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// None of the files that we fetch starts with `<`; a login or error page does.
pub fn is_web_page(bytes: &[u8]) -> bool {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).trim_ascii_start().starts_with(b"<")
}

/// Text from a server, an archive or a log must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\n' && c != '\t' { '?' } else { c }).collect()
}

/// `text` without one pair of matching quotes round it.
pub fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

/// Starts and ends with a letter or digit, and has only those and `inner` between.
pub fn is_name(text: &str, inner: &str, longest: usize) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    text.len() <= longest
        && text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text.chars().all(|c| is_plain(c) || inner.contains(c))
}

pub fn is_label_value(text: &str) -> bool {
    is_name(text, "-_.", 63)
}

/// Splits a line of a systemd unit, or a list as `systemctl show` prints it.
pub fn words(list: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut quote = None;
    let mut chars = list.chars();
    while let Some(c) = chars.next() {
        match (c, quote) {
            ('"' | '\'', None) => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            ('\\', None | Some('"')) => word.extend(chars.next()),
            (' ' | '\t', None) => words.push(std::mem::take(&mut word)),
            _ => word.push(c),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

/// `text` as one word of a POSIX shell.
pub fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// PowerShell takes the typographic single quotes for quotes too.
pub fn powershell_word(text: &str) -> String {
    let doubled = text.chars().flat_map(|c| {
        std::iter::repeat_n(c, if "'\u{2018}\u{2019}\u{201A}\u{201B}".contains(c) { 2 } else { 1 })
    });
    format!("'{}'", doubled.collect::<String>())
}

pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The name that `typed` most likely stands for, if any is close.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let squeezed = |name: &str| name.to_lowercase().replace(['-', '_'], "");
    let distances = names
        .into_iter()
        .map(|name| (strsim::damerau_levenshtein(&squeezed(typed), &squeezed(name)), name));
    distances
        .filter(|(distance, name)| *distance <= (name.len() / 4).min(2))
        .min()
        .map(|(_, name)| name)
}

/// As RFC 3339, in UTC. A time that a file has made up stays within what that can write.
pub fn moment(time: SystemTime) -> String {
    const YEAR_9999: Duration = Duration::from_secs(253_370_764_800);
    let bounded = time.clamp(SystemTime::UNIX_EPOCH, SystemTime::UNIX_EPOCH + YEAR_9999);
    humantime::format_rfc3339_seconds(bounded).to_string()
}

/// `90s`, `5m` or `1h 30m`; a bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);
    let parsed =
        text.parse().map(Duration::from_secs).ok().or_else(|| humantime::parse_duration(text).ok());
    parsed.map(|duration| duration.min(LONGEST_WAIT)).ok_or("it must be a time such as 90s or 5m")
}

/// In its largest unit, as in "3 hours".
pub fn age(time: SystemTime) -> String {
    indicatif::HumanDuration(time.elapsed().unwrap_or_default()).to_string()
}

pub fn table(rows: &[(&str, String)]) -> String {
    rows.iter().map(|(name, value)| format!("{name:<10} {value}\n")).collect()
}

/// Makes a property test give the same cases on every run.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn quoted_words_stay_whole() {
        assert_eq!(super::words(r#"A=1  "B=x 'y" "C=\"" 'D= '"#), ["A=1", "B=x 'y", "C=\"", "D= "]);
        assert!(super::words("").is_empty());
    }

    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let units = || "\u{FEFF}a: é\r\n".encode_utf16();
        for bytes in [
            "a: é\n".into(),
            "\u{FEFF}a: é\r\n".into(),
            units().flat_map(u16::to_le_bytes).collect::<Vec<u8>>(),
            units().flat_map(u16::to_be_bytes).collect(),
        ] {
            assert_eq!(decode(&bytes).unwrap(), "a: é\n");
        }
        assert_eq!(decode(b"a\0:\0"), None);
        assert_eq!(decode(b"\xFF\xFEa"), None);
        assert_eq!(decode(b"caf\xE9"), None);
    }

    #[test]
    fn the_size_limit_is_exact() {
        assert!(read_small(io::repeat(0).take(SMALL_INPUT)).is_ok());
        assert!(read_small(io::repeat(0)).is_err());
    }
}
