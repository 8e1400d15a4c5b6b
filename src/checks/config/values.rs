//! Keys and values that RKE2 would misread, ignore or die on. Only a mode's value is ever shown.

mod types;
mod unusable;

use crate::checks::{Check, CheckId};
use crate::config::keys::{self, Kind};
use crate::config::typography::is_typographic;
use crate::config::{Config, Entry, Value};
use crate::host::Role;
use std::collections::{HashMap, HashSet};

/// Each with the key that it is about.
pub fn faults(config: &Config, role: Role) -> Vec<(String, Check)> {
    let mut found = Vec::new();
    for error in config.faults_of_the_environment() {
        let check = Check::warn(CheckId::ConfigEnvironment, &error.message, &error.fix);
        found.push((String::new(), check));
    }
    let mut earlier: HashMap<&str, (String, &Entry)> = HashMap::new();
    for (file, document) in config.files() {
        let lines: Vec<&str> = document.text.lines().collect();
        for entry in &document.entries {
            let text = lines.get(entry.value_at.0.saturating_sub(1)).copied().unwrap_or_default();
            let line = Line { file: &file, text, entry, key: entry.key.trim_end_matches('+') };
            let replaced = earlier.get(entry.key.as_str());
            let fault =
                line.of_key(role).or_else(|| line.of_value()).or_else(|| line.replacing(replaced?));
            let faults = [fault, line.of_a_pasted_character(role)].into_iter().flatten();
            found.extend(faults.map(|check| (line.key.to_owned(), check)));
            earlier.insert(entry.key.trim_end_matches('+'), (file.clone(), entry));
        }
    }
    for (key, check) in [types::faults(config, role), unusable::faults(config, role)].concat() {
        // A value of the wrong type needs no second finding.
        if found.iter().all(|(other, check)| *other != key || check.id != CheckId::ConfigType) {
            found.push((key, check));
        }
    }
    found
}

struct Line<'a> {
    file: &'a str,
    /// The line on which the value starts.
    text: &'a str,
    entry: &'a Entry,
    key: &'a str,
}

impl Line<'_> {
    fn at_key(&self, problem: String) -> String {
        format!("{}, line {}, column {}: {problem}", self.file, self.entry.line, self.entry.column)
    }

    fn at_value(&self, problem: String) -> String {
        format!(
            "{}, line {}, column {}: {problem}",
            self.file, self.entry.value_at.0, self.entry.value_at.1
        )
    }

    fn of_key(&self, role: Role) -> Option<Check> {
        let key = keys::shown(self.key);
        match keys::lookup(self.key) {
            // Rancher writes its file for the release that it installs.
            _ if self.file.ends_with("50-rancher.yaml") => None,
            Some(known) if known.server_only && role == Role::Agent => Some(Check::warn(
                CheckId::ConfigServerKey,
                self.at_key(format!("an agent ignores {key}")),
                "Set it on the servers.",
            )),
            Some(_) => None,
            None if matches!(key, "mirrors" | "configs") => Some(Check::suspect(
                CheckId::ConfigUnknownKey,
                self.at_key(format!("RKE2 ignores {key} here")),
                "It belongs in registries.yaml.",
            )),
            None => Some(match keys::nearest(self.key) {
                Some(meant) => Check::suspect(
                    CheckId::ConfigUnknownKey,
                    self.at_key(format!("RKE2 ignores {key}")),
                    format!("Did you mean {meant}?"),
                ),
                None => Check::warn(
                    CheckId::ConfigUnknownKey,
                    self.at_key(format!(
                        "{key} is not a known key; if this release lacks it too, it is ignored"
                    )),
                    "Check its spelling.",
                ),
            }),
        }
    }

    fn of_a_pasted_character(&self, role: Role) -> Option<Check> {
        let pasted = self.entry.pasted?;
        let place = self.entry.place_in(self.file);
        let items = self.entry.value.items();
        let is_a_broken_flag = |item: &Value| {
            item.as_read().split('=').next().is_some_and(|flag| flag.contains(is_typographic))
        };
        let is_read = keys::lookup(self.key).is_some_and(|known| known.is_read_by(role));
        if is_read && self.key.ends_with("-arg") && items.iter().any(is_a_broken_flag) {
            let message = format!("{place}: {} has a flag that no component knows", self.key);
            return Some(Check::fail(CheckId::ConfigCharacter, message, pasted.fix()));
        }
        // A password may have any character, and its quotes show that it is meant.
        let is_quoted = |item: &Value| matches!(item, Value::Scalar { bare: false, .. });
        if is_read && keys::is_secret(self.key) && items.iter().all(is_quoted) {
            return None;
        }
        let message = format!("{place}: RKE2 takes that character as a part of the text");
        Some(Check::warn(CheckId::ConfigCharacter, message, pasted.fix()))
    }

    fn of_value(&self) -> Option<Check> {
        let key = self.key;
        let value = &self.entry.value;
        let kind = keys::lookup(self.key)?.kind;
        match kind {
            _ if value.items().iter().any(|item| !matches!(item, Value::Scalar { .. })) => {
                Some(Check::fail(
                    CheckId::ConfigType,
                    self.at_value(format!(
                        "{key} holds a `key: value` pair or a list, which RKE2 turns into garbage"
                    )),
                    "Write each item as one quoted text, such as \"key=value\".",
                ))
            }
            Kind::Text if value.items().len() > 1 => Some(Check::warn(
                CheckId::ConfigList,
                self.at_value(format!("{key} takes one value, so only the last counts")),
                "Keep one.",
            )),
            Kind::Text | Kind::List => {
                let comment = self.text.split_once(" #").map(|(_, comment)| comment);
                let is_cut =
                    comment.is_some_and(|text| text.starts_with(|c: char| !c.is_whitespace()));
                value.items().iter().find_map(|item| self.of_bare(item, is_cut))
            }
            Kind::Switch | Kind::Number | Kind::Duration => None,
        }
    }

    /// `is_cut` says that what YAML takes for a comment looks like the rest of the value.
    fn of_bare(&self, item: &Value, is_cut: bool) -> Option<Check> {
        let Value::Scalar { text, bare: true } = item else { return None };
        let key = self.key;
        let read = item.as_read();
        let misread =
            || self.at_value(format!("RKE2 will not read the bare {key} as it is written"));
        match key {
            "write-kubeconfig-mode" if read != *text => Some(Check::warn(
                CheckId::ConfigMode,
                self.at_value(format!("RKE2 reads the bare {key} {text} as 0{read}")),
                format!("Quote it: \"{text}\"."),
            )),
            _ if keys::is_secret(key) && (read != *text || is_cut) => {
                Some(Check::suspect(CheckId::ConfigBareToken, misread(), "Put it in quotes."))
            }
            _ => (read != *text)
                .then(|| Check::warn(CheckId::ConfigBareValue, misread(), "Put it in quotes.")),
        }
    }

    fn replacing(&self, (file, earlier): &(String, &Entry)) -> Option<Check> {
        let key = self.key;
        let kind = keys::lookup(self.key)?.kind;
        let kept: HashSet<String> = self.entry.value.items().iter().map(Value::as_read).collect();
        let loses = earlier.value.items().iter().any(|item| !kept.contains(&item.as_read()));
        let fix = if kind == Kind::List {
            format!("To add to the list, write {key}+.")
        } else {
            "Remove one of the two.".into()
        };
        (loses && (file == self.file || kind == Kind::List)).then(|| {
            Check::warn(
                CheckId::ConfigReplaced,
                self.at_key(format!(
                    "this {key} replaces the one in {file}, line {}",
                    earlier.line
                )),
                fix,
            )
        })
    }
}
