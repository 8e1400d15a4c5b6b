//! One line of a log, in any of the formats that a node has: logrus, klog, JSON or plain text, with
//! or without the prefix that containerd gives a pod's lines.

use serde_json::{Map, Value};
use std::time::Duration;

/// Enough to get past the frames of Go's runtime and of its loggers.
const FRAMES_SEARCHED: usize = 40;
const DAY: u64 = 24 * 60 * 60;

/// These end their program, although they are not logged at the level fatal.
const LAST_WORDS: [&str; 7] = [
    "\"command failed\"",
    "\"Failed to start ContainerManager\"",
    "\"Failed to start cAdvisor\"",
    "\"Failed to listen and serve\"",
    "\"Failed to initialize internal modules\"",
    "Shutdown request received",
    "failed to verify flags",
];
const PLAIN_LAST_WORDS: [&str; 4] =
    ["Error: ", "containerd: ", "flag provided but not defined", "invalid value "];
const PANICS: [&str; 2] = ["panic: ", "fatal error: "];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Info,
    Warning,
    Error,
    Fatal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// That of Kubernetes, which RKE2 itself does not use.
    Klog,
    /// The line tells no level.
    Plain,
    Other,
}

#[derive(Clone, Debug)]
pub struct Line {
    /// Without its time, and with no character that could steer a terminal.
    pub text: String,
    pub severity: Severity,
    pub format: Format,
    pub age: Duration,
}

impl Line {
    pub fn is_a_panic(&self) -> bool {
        PANICS.iter().any(|start| self.text.starts_with(start))
    }
}

/// A logger panics with its message alone, just after it has logged the error too.
pub fn last_words(lines: &[Line]) -> Option<&Line> {
    let last = lines.iter().rposition(|line| line.severity == Severity::Fatal)?;
    let closing = lines.get(..=last)?.iter().rev();
    let mut fatal = closing.take_while(|line| line.severity == Severity::Fatal);
    fatal.find(|line| !line.is_a_panic()).or(lines.get(last))
}

/// The lines of a file that was last written `file_age` ago, as far back as `horizon`.
///
/// klog's times have no year and no zone, so each age is counted from the file's last line.
pub fn of_a_file(raw: &[String], file_age: Duration, horizon: Duration) -> Vec<Line> {
    let mut last_clock = None;
    let mut age = file_age;
    let mut aged = Vec::new();
    for line in raw.iter().rev() {
        if let Some(clock) = clock_of(line) {
            let last: u64 = *last_clock.get_or_insert(clock);
            age = file_age.saturating_add(Duration::from_secs(last.saturating_sub(clock)));
        }
        if age > horizon {
            break;
        }
        aged.push((age, line.as_str()));
    }
    aged.reverse();
    parse(&aged)
}

/// Each line comes with its age.
pub fn parse(raw: &[(Duration, &str)]) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut rest = raw.iter().map(|(age, text)| (*age, without_the_cri_prefix(text))).peekable();
    while let Some((age, text)) = rest.next() {
        let mut whole = text.to_owned();
        // klog writes a value of several lines between `<` and ` >`, and indents it with a tab.
        if text.ends_with("=<") {
            while let Some((_, more)) =
                rest.next_if(|(_, next)| next.starts_with('\t') || next.starts_with(" >"))
            {
                whole.push_str(more);
            }
        }
        let mut line = parse_one(&whole, age);
        if line.is_a_panic() {
            line.severity = Severity::Fatal;
            let following = rest.clone().take(FRAMES_SEARCHED);
            if let Some(function) = following.map(|(_, text)| text).find_map(function_in) {
                line.text = format!("{} (in {})", line.text, readable(function));
            }
        }
        if !line.text.is_empty() {
            lines.push(line);
        }
    }
    lines
}

fn parse_one(raw: &str, age: Duration) -> Line {
    let mut format = Format::Other;
    let (mut severity, text) = if let Some((severity, text)) = klog(raw) {
        format = Format::Klog;
        (severity, text.to_owned())
    } else if let Some(parts) = json(raw) {
        parts
    } else if let Some((severity, text)) = logrus(raw) {
        (severity, text.to_owned())
    } else if PLAIN_LAST_WORDS.iter().any(|start| raw.starts_with(start)) {
        (Severity::Fatal, raw.to_owned())
    } else if let Some(severity) = level_among_the_first_words(raw) {
        (severity, raw.to_owned())
    } else {
        format = Format::Plain;
        (Severity::Info, raw.to_owned())
    };
    if LAST_WORDS.iter().any(|mark| text.contains(mark)) && !is_a_plain_stop(&text) {
        severity = Severity::Fatal;
    }
    Line { text: readable(&text), severity, format, age }
}

/// RKE2 also logs a shutdown that somebody has asked for.
fn is_a_plain_stop(text: &str) -> bool {
    text.contains("Shutdown request received") && !text.contains("level=error")
}

/// A container's lines as it has written them. The runtime splits a long one, and marks the parts with P.
pub fn as_written(raw: &[String]) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for record in raw {
        let text = without_the_cri_prefix(record);
        line.push_str(text);
        let is_a_part = text.len() < record.len() && record.split(' ').nth(2) == Some("P");
        if !is_a_part {
            lines.push(std::mem::take(&mut line));
        }
    }
    lines.extend((!line.is_empty()).then_some(line));
    lines
}

/// The prefix is `TIME stderr F `.
fn without_the_cri_prefix(raw: &str) -> &str {
    let mut words = raw.splitn(4, ' ').skip(1);
    match (words.next(), words.next()) {
        (Some("stdout" | "stderr"), Some("F" | "P")) => words.next().unwrap_or_default(),
        _ => raw,
    }
}

/// Such a line starts like `E0102 15:04:05.000000 7 file.go:1] `.
fn klog(raw: &str) -> Option<(Severity, &str)> {
    let severity = match raw.chars().next()? {
        'I' => Severity::Info,
        'W' => Severity::Warning,
        'E' => Severity::Error,
        'F' => Severity::Fatal,
        _ => return None,
    };
    if !raw.get(1..5)?.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    Some((severity, raw.split_once("] ").map_or(raw, |(_, text)| text)))
}

/// etcd's format, and that of Kubernetes with `logging-format=json`, which has no level.
fn json(raw: &str) -> Option<(Severity, String)> {
    if !raw.starts_with('{') {
        return None;
    }
    let mut fields: Map<String, Value> = serde_json::from_str(raw).ok()?;
    let message = fields.remove("msg")?;
    let (severity, mut text) = match fields.get("level").and_then(Value::as_str) {
        Some(level) => (severity_named(level), message.as_str()?.to_owned()),
        None if fields.contains_key("v") => (Severity::Info, message.to_string()),
        None => (Severity::Error, message.to_string()),
    };
    for (name, value) in fields {
        if !["level", "ts", "caller", "logger", "stacktrace", "v"].contains(&name.as_str()) {
            text.push_str(&format!(" {name}={value}"));
        }
    }
    Some((severity, text))
}

fn logrus(raw: &str) -> Option<(Severity, &str)> {
    let text = match raw.strip_prefix("time=") {
        Some(rest) if rest.starts_with('"') => rest.split_once("\" ")?.1,
        // Go's slog, which Cilium uses, leaves the quotes out.
        Some(rest) => rest.split_once(' ')?.1,
        None => raw,
    };
    let level = text.strip_prefix("level=")?.split(' ').next()?;
    Some((severity_named(level), text))
}

/// Calico, CoreDNS and nginx put it in brackets. Traefik, zap and scripts write it in capitals.
fn level_among_the_first_words(raw: &str) -> Option<Severity> {
    raw.split_whitespace().take(3).find_map(|word| {
        let level = match word.strip_prefix('[') {
            Some(rest) => rest.split_once(']')?.0,
            None if word.contains(char::is_lowercase) => return None,
            None => word.trim_end_matches(':'),
        };
        known_severity(level)
    })
}

fn severity_named(level: &str) -> Severity {
    known_severity(level).unwrap_or(Severity::Info)
}

fn known_severity(level: &str) -> Option<Severity> {
    match level.to_ascii_lowercase().as_str() {
        "fatal" | "panic" | "ftl" => Some(Severity::Fatal),
        "error" | "err" | "emerg" | "alert" | "crit" => Some(Severity::Error),
        "warn" | "warning" | "wrn" => Some(Severity::Warning),
        "info" | "inf" | "notice" | "debug" => Some(Severity::Info),
        _ => None,
    }
}

/// The function in a line of a Go stack trace, unless it only passes the panic on.
fn function_in(raw: &str) -> Option<&str> {
    let (function, _) = raw.rsplit_once('(')?;
    let is_foreign = function.contains('/') && !function.contains(char::is_whitespace);
    let passes_it_on = ["runtime/", "go.uber.org/zap", "k8s.io/klog", "github.com/sirupsen"];
    (is_foreign && !passes_it_on.iter().any(|start| function.starts_with(start)))
        .then_some(function)
}

/// Each layer that wraps an error escapes its quotes once more.
pub fn readable(text: &str) -> String {
    let mut shown = String::new();
    for character in text.trim().chars() {
        if character == '"' {
            shown.truncate(shown.trim_end_matches('\\').len());
        }
        shown.push(if character.is_control() { ' ' } else { character });
    }
    shown
}

/// Seconds on a scale that is only good for differences: each month counts as 31 days.
fn clock_of(raw: &str) -> Option<u64> {
    let number = |text: &str, at: usize| text.get(at..at + 2)?.parse::<u64>().ok();
    let (month, day, time) = if klog(raw).is_some() {
        (number(raw, 1)?, number(raw, 3)?, raw.get(6..)?)
    } else {
        let stamp = raw.strip_prefix("time=\"").unwrap_or(raw);
        (number(stamp, 5)?, number(stamp, 8)?, stamp.get(10..)?.strip_prefix('T')?)
    };
    let seconds = number(time, 0)? * 3600 + number(time, 3)? * 60 + number(time, 6)?;
    Some((month * 31 + day) * DAY + seconds)
}

#[cfg(test)]
mod tests {
    use super::Severity::*;
    use super::*;
    use proptest::prelude::*;

    fn read(text: &str, horizon: u64) -> Vec<Line> {
        let raw: Vec<String> = text.lines().map(str::to_owned).collect();
        of_a_file(&raw, Duration::from_secs(1), Duration::from_secs(horizon))
    }

    #[test]
    fn each_format_gives_its_severity_and_its_words() {
        for (raw, severity, text) in [
            (r#"E0102 15:04:05.1 7 a.go:1] "No" err="a \"b\"""#, Error, r#""No" err="a "b"""#),
            (r#"{"level":"warn","ts":"x","msg":"slow","took":"2s"}"#, Warning, r#"slow took="2s""#),
            (r#"{"ts":1,"msg":"command failed","err":"a"}"#, Fatal, r#""command failed" err="a""#),
            (
                "F0102 15:04:05.1 7 a.go:1] No err=<\n\ta\n\tb\n > c=1\nd",
                Fatal,
                "No err=< a b > c=1",
            ),
            (r#"time="2026" level=fatal msg=a"#, Fatal, "level=fatal msg=a"),
            ("level=info Shutdown request received", Info, "level=info Shutdown request received"),
            ("time=2026-01-02T15:04:05Z level=ERROR msg=a", Error, "level=ERROR msg=a"),
            ("[FATAL] plugin/loop: a", Fatal, "[FATAL] plugin/loop: a"),
            ("2026-01-02 15:04 [WARNING][7] a", Warning, "2026-01-02 15:04 [WARNING][7] a"),
            ("2026-01-02T15:04:05Z ERR a", Error, "2026-01-02T15:04:05Z ERR a"),
            ("no error here", Info, "no error here"),
            ("Error: \x1b[2Jno", Fatal, "Error:  [2Jno"),
            (
                "panic: a\nruntime/debug.Stack()\n\t/a/b.go (x)\na.io/b.(*C).d(0x1)",
                Fatal,
                "panic: a (in a.io/b.(*C).d)",
            ),
        ] {
            let prefixed =
                raw.lines().map(|line| format!("2026-01-02T15:04:05+02:00 stderr F {line}\n"));
            for form in [raw.to_owned(), prefixed.collect()] {
                let line = read(&form, 60).remove(0);
                assert_eq!((line.severity, line.text.as_str()), (severity, text));
            }
        }
    }

    #[test]
    fn ages_count_from_the_last_line() {
        let ages = |text| read(text, 100).iter().map(|line| line.age.as_secs()).collect::<Vec<_>>();
        assert_eq!(ages("I0101 20:00:00 a\nI0101 23:59:50 b\nplain\nI0102 00:00:10 c"), [21, 1, 1]);
        assert_eq!(
            ages("2026-03-04T10:00:00Z stderr F a\n2026-03-04T10:01:00Z stderr F b"),
            [61, 1]
        );
    }

    proptest! {
        #![proptest_config(crate::text::seeded())]
        #[test]
        fn no_line_can_steer_a_terminal(raw in r#"(E01|time="|\{"msg":"|panic: |2026-01-0)?(?s:.){0,40}"#) {
            for line in read(&raw, 60) {
                prop_assert!(!line.text.contains(char::is_control));
            }
        }
    }
}
