//! Single values: how to write one so that it stays text, and what RKE2 makes of a bare one.

use std::fmt::Write;

pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            // YAML 1.1 takes some of these for line breaks, and forbids the others.
            _ if c.is_control() || "\u{2028}\u{2029}\u{FEFF}\u{FFFE}\u{FFFF}".contains(c) => {
                let _ = write!(quoted, "\\u{:04X}", u32::from(c));
            }
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

/// For a file that people edit: in quotes only if YAML might take it for anything but that text.
pub fn written(text: &str) -> String {
    let is_plain = crate::text::is_name(text.trim_start_matches('/'), "-_./=+@", usize::MAX);
    let is_a_word =
        boolean(text).is_none() && text.parse::<f64>().is_err() && as_rke2_reads(text) == text;
    if is_plain && is_a_word { text.into() } else { quoted(text) }
}

pub fn boolean(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Some(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Some(false)
        }
        _ => None,
    }
}

/// RKE2 parses a bare value as YAML 1.1 and prints it back, which turns `0644` into `420`.
pub fn as_rke2_reads(bare: &str) -> String {
    if matches!(bare, "~" | "null" | "Null" | "NULL") {
        return String::new();
    }
    let digits = digits_of(bare);
    (boolean(bare).map(|value| value.to_string()))
        .or_else(|| integer(digits.as_ref()?))
        .or_else(|| float(digits.as_ref()?))
        .unwrap_or_else(|| bare.to_owned())
}

/// The number that a bare value is, in one spelling for all of its own.
pub fn number(bare: &str) -> Option<String> {
    let digits = digits_of(bare)?;
    let as_a_float = || digits.parse::<f64>().ok().filter(|value| value.is_finite());
    integer(&digits).or_else(|| Some(as_a_float()?.to_string()))
}

fn digits_of(bare: &str) -> Option<String> {
    let looks_numeric = bare.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
    looks_numeric.then(|| bare.replace('_', ""))
}

/// In decimal. As in Go, the first digits may name another base.
pub(super) fn integer(text: &str) -> Option<String> {
    let (sign, digits) =
        text.strip_prefix('-').map_or(("", text.trim_start_matches('+')), |rest| ("-", rest));
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x" | "0X", rest)) => (16, rest),
        Some(("0o" | "0O", rest)) => (8, rest),
        Some(("0b" | "0B", rest)) => (2, rest),
        _ => (if digits.starts_with('0') { 8 } else { 10 }, digits),
    };
    Some(format!("{sign}{}", u64::from_str_radix(digits, radix).ok()?))
}

/// As Go's `%v` prints it.
fn float(text: &str) -> Option<String> {
    let value = text.parse::<f64>().ok().filter(|value| value.is_finite())?;
    let scientific = format!("{value:e}");
    let (mantissa, exponent) = scientific.split_once('e')?;
    match exponent.parse::<i32>().ok()? {
        -4..6 => Some(value.to_string()),
        exponent => Some(format!("{mantissa}e{exponent:+03}")),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn bare_values_are_read_as_yaml_1_1() {
        for (bare, read) in [
            ("0644", "420"),
            ("644", "644"),
            ("012345", "5349"),
            ("089", "89"),
            ("1e3", "1000"),
            ("12345e3", "1.2345e+07"),
            ("1.30", "1.3"),
            ("on", "true"),
            ("~", ""),
            ("10.0.0.1", "10.0.0.1"),
            ("-inf", "-inf"),
        ] {
            assert_eq!(super::as_rke2_reads(bare), read);
        }
    }
}
