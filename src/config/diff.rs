//! The change to a config, for showing.

use super::keys::is_secret;
use super::line_diff::compare;
use super::yaml::{Document, Value};
use crate::secrets::{self, Secret};
use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use regex_lite::Regex;
use similar::ChangeTag;
use similar::udiff::UnifiedHunkHeader;
use std::sync::LazyLock;

pub use crate::secrets::MASK;

pub(super) fn secret_values(document: &Document) -> Vec<String> {
    let secret = document.entries.iter().filter(|entry| is_secret(&entry.key));
    let texts = secret.flat_map(|entry| entry.value.items()).filter_map(|item| match item {
        Value::Scalar { text, .. } => Some(text.trim().to_owned()),
        _ => None,
    });
    texts.collect()
}

/// Hides any number of secrets in one pass over a line.
pub struct Mask(Option<AhoCorasick>);

impl Mask {
    pub fn of(secrets: &[String]) -> Self {
        let known = secrets.iter().filter(|secret| secret.len() >= secrets::SHORTEST);
        let mut builder = AhoCorasick::builder();
        builder
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .match_kind(MatchKind::LeftmostLongest);
        Self(builder.build(known).ok())
    }

    /// A line from a config or a log, without the secrets and without what looks like one.
    pub fn line(&self, line: &str) -> String {
        let by_its_words = self.without_secrets(line);
        let without_references = secrets::masked(line);
        if without_references == line {
            return by_its_words;
        }
        if by_its_words == line {
            return without_references;
        }
        // Either mask may cover what the other goes by, so only the start that both leave is safe.
        let pairs = by_its_words.chars().zip(without_references.chars());
        let start: String = pairs.take_while(|(one, other)| one == other).map(|it| it.0).collect();
        let is_alike = by_its_words == without_references;
        if is_alike { by_its_words } else { format!("{}{MASK}", start.trim_end_matches('*')) }
    }

    fn without_secrets(&self, line: &str) -> String {
        let Some(known) = &self.0 else { return MASK.into() };
        let mut masked = String::new();
        known.replace_all_with(line, &mut masked, |_, _, masked| {
            masked.push_str(MASK);
            true
        });
        without_likely_secrets(masked)
    }
}

pub fn masked_line(line: &str, secrets: &[String]) -> String {
    Mask::of(secrets).line(line)
}

fn without_likely_secrets(mut line: String) -> String {
    if let Some((scheme, rest)) = line.split_once("://")
        && let Some((_, host)) = rest.rsplit_once('@')
    {
        line = format!("{scheme}://{MASK}@{host}");
    }
    let line = without_logins(&without_credentials(&line));
    let mut shown = String::new();
    for piece in line.split_inclusive([':', '=']) {
        let name = piece
            .trim_end_matches([':', '=', '"', '\'', ' '])
            .rsplit(' ')
            .next()
            .unwrap_or_default();
        let is_hash_of_token = name.trim_start_matches(['"', '\'']).starts_with("K10");
        shown.push_str(piece);
        // People put the token itself where the name of its file belongs.
        let is_no_path = name.ends_with("token-file") && !line.contains(['/', '\\']);
        if (is_secret(name) || is_hash_of_token || is_no_path)
            && shown.trim_end().len() < line.trim_end().len()
            && !ends_in_the_url_of_a_request(&shown)
        {
            return format!("{shown}{}{MASK}", if piece.ends_with(':') { " " } else { "" });
        }
    }
    shown
}

/// Go words a failed request as `Post "URL": CAUSE`. The colons in that set no key's value.
fn ends_in_the_url_of_a_request(text: &str) -> bool {
    static REQUEST: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"\b(?:Get|Head|Post|Put|Patch|Delete) \\*"https?://[^\s"?]*"?:$"#).ok()
    });
    REQUEST.as_ref().is_some_and(|request| request.is_match(text))
}

/// Those that can be told by their shape or by the word before them.
fn without_credentials(line: &str) -> String {
    static SHAPES: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let announced =
            r"((?i:\bbearer|\bbasic|--[a-z0-9-]*(?:token|secret-key|password))\s+)[^\s]+";
        Regex::new(&format!(
            r"{announced}|\beyJ[\w-]{{8,}}\.[\w.-]+|\b[a-z0-9]{{6}}\.[a-z0-9]{{16}}\b"
        ))
        .ok()
    });
    SHAPES.as_ref().map_or(MASK.into(), |shapes| {
        shapes.replace_all(line, format!("${{1}}{MASK}")).into_owned()
    })
}

/// As in a proxy's address without a scheme. An image's `name:tag@sha256:` looks alike, and stays.
fn without_logins(line: &str) -> String {
    let hide = |word: &str| match word.rsplit_once('@') {
        Some((before, host)) if !host.starts_with("sha256:") && !before.contains("://") => {
            match before.split_once(':') {
                Some((user, _)) => format!("{user}:{MASK}@{host}"),
                None => word.to_owned(),
            }
        }
        _ => word.to_owned(),
    };
    line.split_inclusive(' ').map(hide).collect()
}

fn masked_lines(text: &str) -> Vec<String> {
    // Where a file does not parse, nothing tells which of its lines are secret.
    let Ok(document) = Document::parse(text.to_owned()) else {
        return text.lines().map(|_| MASK.to_owned()).collect();
    };
    let mask = Mask::of(&secret_values(&document));
    let mut lines: Vec<String> = text.lines().map(|line| mask.line(line)).collect();
    // Only its key tells such a value from other text.
    let is_short_and_hidden =
        |text: &str| text.len() < secrets::SHORTEST && Secret::value(text).is_hidden();
    for entry in &document.entries {
        if entry.value.as_written().is_some_and(is_short_and_hidden)
            && let Some(line) = lines.get_mut(entry.line - 1)
        {
            *line = format!("{}: {MASK}", entry.key);
        }
    }
    for (index, entry) in
        document.entries.iter().enumerate().filter(|(_, entry)| is_secret(&entry.key))
    {
        let length = document
            .region(index)
            .and_then(|region| text.get(region))
            .map_or(0, |all| all.lines().count());
        // In JSON the value may be anywhere up to the next key.
        let next = document.entries.get(index + 1).map_or(lines.len(), |next| next.line - 1);
        let last = if document.is_flow { next } else { entry.line - 1 + length };
        for line in lines.iter_mut().take(last).skip(entry.line) {
            *line = format!("  {MASK}");
        }
    }
    lines
}

/// A unified diff of the real texts, printed from masked ones, so that a changed token shows.
pub fn masked_diff(name: &str, old: &str, new: &str) -> String {
    let old_shown = masked_lines(old);
    let new_shown = masked_lines(new);
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let mut shown = format!("--- {name}\n+++ {name}\n");
    for hunk in similar::group_diff_ops(compare(&old, &new), 2) {
        shown.push_str(&format!("{}\n", UnifiedHunkHeader::new(&hunk)));
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            let line = match change.tag() {
                ChangeTag::Delete => change.old_index().and_then(|index| old_shown.get(index)),
                _ => change.new_index().and_then(|index| new_shown.get(index)),
            };
            shown.push_str(&format!("{}{}\n", change.tag(), line.map_or("", String::as_str)));
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_way_of_writing_a_secret_shows_it() {
        for text in [
            "token: hunter2",
            "\"agent-token\" : 'hunter2'",
            "token: >-\n  hunter2\n  hunter2b",
            "token:\n  \"hunter2\\\n  hunter2\"",
            "# token: hunter2",
            "# was K10abc::server:hunter2",
            "x: &t hunter2\ntoken: *t",
            "{\"a\": 1, \"token\":\n \"hunter2\\u0021\"}",
            "etcd-extra-env:\n- KEY=hunter2",
            "etcd-s3-proxy: http://me:hunter2@proxy",
            "kube-apiserver-arg: [oidc-client-secret=hunter2]",
            "etcd-s3-proxy: me:hunter2@proxy:3128",
            "token-file: hunter2",
            "token: ]hunter2\n  hunter2",
        ] {
            let shown = masked_diff("config", text, "debug: true\n");
            assert!(!shown.contains("hunter2") && shown.contains("+debug: true"), "{shown}");
        }
    }

    #[test]
    fn a_referenced_value_and_a_likely_secret_do_not_uncover_each_other() {
        Secret::value("d1-password").hide();
        Secret::value("d2-start:token=end").hide();
        for (line, shown) in [
            ("flag d1-password=hunter2", "flag ********"),
            ("value d2-start:token=end", "value ********"),
            ("in d1-password now", "in ******** now"),
        ] {
            assert_eq!(masked_line(line, &[]), shown);
        }
    }

    #[test]
    fn the_cause_of_a_failed_request_shows_whatever_its_url_is_called() {
        for line in [
            r#"Post "https://10.43.0.1:443/api/v1/serviceaccounts/canal/token": dial tcp: timeout"#,
            r#"err="Get \"https://secrets-webhook.svc:443/token\": no route to host""#,
        ] {
            assert_eq!(masked_line(line, &[]), line);
        }
        for line in [
            r#"Get "https://vault/login?token=hunter2": EOF"#,
            r#"Get "https://token:hunter2@vault/token": EOF"#,
            r#"Get "https://vault/token": bad password: hunter2"#,
            r#"{"https://vault/token": "hunter2"}"#,
        ] {
            assert!(!masked_line(line, &[]).contains("hunter2"), "{line}");
        }
    }

    #[test]
    fn a_changed_token_shows_as_a_change_and_other_values_in_full() {
        let shown = masked_diff("c", "token: a\ntoken-file: /t\n", "token: b\ntoken-file: /t\n");
        assert_eq!(
            shown,
            "--- c\n+++ c\n@@ -1,2 +1,2 @@\n-token: ********\n+token: ********\n token-file: /t\n"
        );
    }
}
