//! The errors inside a line. Go wraps them as `outer: inner: cause`, and loggers put that chain into
//! a field. The innermost error is the cause, and the others only tell what was being tried.

use std::ops::Range;

/// What a program that was run has printed says more than its exit status, so those come first.
const ERROR_FIELDS: [&str; 5] = ["stderr=", "errorOutput=", "err=", "error=", "msg="];

/// These only name the package or the system call of the error that follows.
const PREFIXES: [&str; 9] =
    ["x509", "tls", "http", "net/http", "connect", "bind", "read", "exec", "etcdserver"];

/// These mean nothing without the operation and the path or address before them.
const ENDINGS: [&str; 22] = [
    "address already in use",
    "cannot assign requested address",
    "connection refused",
    "connection reset by peer",
    "context deadline exceeded",
    "eof",
    "exit status",
    "file exists",
    "i/o timeout",
    "invalid argument",
    "network is unreachable",
    "no route to host",
    "no space left on device",
    "no such ",
    "not found",
    "operation not ",
    "permission denied",
    "read-only file system",
    "server misbehaving",
    "text file busy",
    "too many open files",
    "unknown",
];

/// The whole chain of errors, without the line's other fields.
pub fn error_of(text: &str) -> &str {
    text.get(place_of_the_error(text)).unwrap_or(text)
}

/// The innermost error alone.
pub fn cause_of(text: &str) -> &str {
    let error = error_of(text);
    let start = starts_of_inner_errors(error).pop().unwrap_or(0);
    error.get(start..).unwrap_or(error).trim()
}

/// A line, prepared for asking how deep in its chain some words lie.
pub struct Chain {
    lower_case: String,
    error: Range<usize>,
    inner_starts: Vec<usize>,
}

impl Chain {
    pub fn of(text: &str) -> Self {
        let error = place_of_the_error(text);
        let starts = starts_of_inner_errors(text.get(error.clone()).unwrap_or_default());
        let inner_starts = starts.into_iter().map(|start| error.start + start).collect();
        Self { lower_case: text.to_ascii_lowercase(), error, inner_starts }
    }

    /// A pattern is in lower case, and matches if the line has each of its `&`-joined parts. The
    /// depth is that of the deepest match: 0 outside the chain, and 1 in its outermost error.
    pub fn depth_of(&self, patterns: &[&str]) -> Option<usize> {
        let of_a_pattern = |pattern: &&str| {
            let mut parts = pattern.split('&');
            parts.try_fold(0, |depth, part| Some(self.depth_of_words(part)?.max(depth)))
        };
        patterns.iter().filter_map(of_a_pattern).max()
    }

    fn depth_of_words(&self, words: &str) -> Option<usize> {
        if !self.lower_case.contains(words) {
            return None;
        }
        let error = self.lower_case.get(self.error.clone()).unwrap_or_default();
        let Some(at) = error.rfind(words) else { return Some(0) };
        let end = self.error.start + at + words.len();
        Some(1 + self.inner_starts.partition_point(|&start| start < end))
    }
}

fn place_of_the_error(text: &str) -> Range<usize> {
    let of_a_field = |name: &&str| {
        let is_a_field =
            |at: &usize| text.get(..*at).is_some_and(|s| s.is_empty() || s.ends_with(' '));
        let start = text.match_indices(name).map(|(at, _)| at).find(is_a_field)? + name.len();
        let value = value_in(text.get(start..)?);
        (!value.is_empty()).then_some(start + value.start..start + value.end)
    };
    ERROR_FIELDS.iter().find_map(of_a_field).unwrap_or(0..text.len())
}

/// `rest` follows a field's name. The quotes inside a value may have lost their escapes.
fn value_in(rest: &str) -> Range<usize> {
    let ends_at = |at: usize| rest.get(at..).is_some_and(is_the_end_of_a_value);
    if rest.starts_with('"') {
        // Inner quotes come in pairs, so every second quote may be the closing one.
        let mut closing = rest.match_indices('"').skip(1).step_by(2).map(|(at, _)| at);
        return 1..closing.find(|at| ends_at(at + 1)).unwrap_or(rest.len());
    }
    if rest.starts_with("<nil>") {
        return 0..0;
    }
    // klog puts a value of several lines between angle brackets.
    if rest.starts_with('<') {
        return 1..rest.rfind(" >").unwrap_or(rest.len());
    }
    0..rest.match_indices(' ').map(|(at, _)| at).find(|at| ends_at(*at)).unwrap_or(rest.len())
}

fn is_the_end_of_a_value(rest: &str) -> bool {
    let Some(next) = rest.strip_prefix(' ') else { return rest.is_empty() };
    let after_a_name = next.trim_start_matches(|c: char| c.is_alphanumeric() || "-_.".contains(c));
    after_a_name.len() < next.len() && after_a_name.starts_with('=')
}

fn starts_of_inner_errors(error: &str) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut start = 0;
    let mut follows_a_prefix = false;
    for piece in error.split(": ") {
        let words = piece.trim().to_ascii_lowercase();
        let is_a_call = ["connect", "bind", "read"].contains(&words.as_str());
        let is_an_ending = ENDINGS.iter().any(|ending| match *ending {
            "unknown" => words.trim_end_matches('"') == "unknown",
            _ => words.starts_with(ending),
        });
        if start > 0 && !(follows_a_prefix || is_a_call || is_an_ending || words.is_empty()) {
            starts.push(start);
        }
        follows_a_prefix = PREFIXES.contains(&words.as_str());
        start += piece.len() + 2;
    }
    starts
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    #[rustfmt::skip]
    fn the_cause_is_the_end_of_the_chain_in_each_format() {
        for (line, cause) in [
            ("starting: preparing: the moon is wrong", "the moon is wrong"),
            (r#""Error syncing pod" err="a: plugin type="b" name="c" failed: d" pod="e/f: g""#, "d"),
            (r#"level=error msg="a: b" error="c: open /d: permission denied" subsys=e"#, "open /d: permission denied"),
            (r#"level=fatal msg="a: Get "https://b": dial tcp 1.2.3.4:5: connect: connection refused""#, "dial tcp 1.2.3.4:5: connect: connection refused"),
            (r#"a: tls: failed to verify certificate: x509: unknown authority"#, "x509: unknown authority"),
            (r#"[ERROR][1] a.go 2: Failed error=exit status 1 family="inet" stderr="ipset: too new""#, "too new"),
            ("[ERROR][1] a.go 2: Failed error=a: b c ipVersion=0x4", "b c"),
            (r#""No" err=< a: b > c=1"#, "b"),
            ("runc create failed: unknown flag: unknown", "unknown flag: unknown"),
        ] {
            assert_eq!(cause_of(line), cause);
        }
    }

    #[test]
    fn words_are_as_deep_as_their_error() {
        let chain = Chain::of(r#""Outer" err="first: second: open /a: file exists" pod="last""#);
        let depths = ["outer", "first", "outer&second", "open", "file exists", "last", "open&gone"]
            .map(|pattern| chain.depth_of(&[pattern]));
        assert_eq!(depths, [Some(0), Some(1), Some(2), Some(3), Some(3), Some(0), None]);
    }

    proptest! {
        #![proptest_config(crate::text::seeded())]
        #[test]
        fn the_cause_is_a_part_of_any_line(text in r#"( err=|msg=|"|<| >|: |eof|tls|é| |a=){0,12}"#) {
            prop_assert!(text.contains(cause_of(&text)));
            prop_assert_eq!(Chain::of(&text).depth_of(&["é"]).is_some(), text.contains('é'));
        }
    }
}
