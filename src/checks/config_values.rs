//! Keys and values that RKE2 would misread, ignore or die on. Only a mode's value is ever shown.

use super::Check;
use crate::config::keys::{self, Kind};
use crate::config::{Config, Document, Entry, Value, forms};
use crate::host::{Os, Role};
use crate::text::is_name;
use std::net::IpAddr;

const GO_BOOLEANS: [&str; 12] =
    ["1", "t", "T", "TRUE", "true", "True", "0", "f", "F", "FALSE", "false", "False"];
const CNIS: [&str; 5] = ["canal", "calico", "cilium", "flannel", "none"];

/// Each with the key that it is about.
pub fn faults(config: &Config, role: Role) -> Vec<(String, Check)> {
    let (mut found, mut earlier) = (Vec::new(), Vec::<(String, &Entry)>::new());
    for (file, document) in config.files() {
        for entry in &document.entries {
            let line = Line { file: &file, document, entry, key: entry.key.trim_end_matches('+') };
            let replaced =
                earlier.iter().rfind(|(_, other)| other.key.trim_end_matches('+') == entry.key);
            let fault =
                line.of_key(role).or_else(|| line.of_value()).or_else(|| line.replacing(replaced?));
            found.extend(fault.map(|check| (line.key.to_owned(), check)));
            earlier.push((file.clone(), entry));
        }
    }
    let is_read = |key: &str| {
        role == Role::Server || keys::lookup(key).is_some_and(|known| !known.server_only)
    };
    for (key, id, problem, fix) in wrong_values(config).into_iter().filter(|(key, ..)| is_read(key))
    {
        if found.iter().all(|(other, check)| other != key || check.id != "config.type") {
            found.push((
                key.into(),
                Check::fail(
                    id,
                    format!("{}: {problem}", config.place_of(key).unwrap_or_default()),
                    fix,
                ),
            ));
        }
    }
    found
}

struct Line<'a> {
    file: &'a str,
    document: &'a Document,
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
                "config.server-key",
                self.at_key(format!("an agent ignores {key}")),
                "Set it on the servers.",
            )),
            Some(_) => None,
            None if matches!(key, "mirrors" | "configs") => Some(Check::suspect(
                "config.unknown-key",
                self.at_key(format!("RKE2 ignores {key} here")),
                "It belongs in registries.yaml.",
            )),
            None => Some(match keys::nearest(self.key) {
                Some(meant) => Check::suspect(
                    "config.unknown-key",
                    self.at_key(format!("RKE2 ignores {key}")),
                    format!("Did you mean {meant}?"),
                ),
                None => Check::warn(
                    "config.unknown-key",
                    self.at_key(format!(
                        "{key} is not a known key; if this release lacks it too, it is ignored"
                    )),
                    "Check its spelling.",
                ),
            }),
        }
    }

    fn of_value(&self) -> Option<Check> {
        let (key, value, kind) = (self.key, &self.entry.value, keys::lookup(self.key)?.kind);
        let wrong = |problem: &str, fix: &str| {
            Some(Check::fail("config.type", self.at_value(format!("{key} {problem}")), fix))
        };
        let last = value.items().last().map(Value::as_read).unwrap_or_default();
        match kind {
            _ if value.items().iter().any(|item| !matches!(item, Value::Scalar { .. })) => wrong(
                "holds a `key: value` pair or a list, which RKE2 turns into garbage",
                "Write each item as one quoted text, such as \"key=value\".",
            ),
            Kind::Switch if !GO_BOOLEANS.contains(&last.as_str()) => {
                wrong("must be true or false", "Correct it.")
            }
            Kind::Number if last.parse::<i64>().is_err() => {
                wrong("must be a whole number", "Correct it.")
            }
            Kind::Text if value.items().len() > 1 => Some(Check::warn(
                "config.list",
                self.at_value(format!("{key} takes one value, so only the last counts")),
                "Keep one.",
            )),
            Kind::Text | Kind::List => value.items().iter().find_map(|item| self.of_bare(item)),
            Kind::Switch | Kind::Number => None,
        }
    }

    fn of_bare(&self, item: &Value) -> Option<Check> {
        let Value::Scalar { text, bare: true } = item else { return None };
        let (key, read) = (self.key, item.as_read());
        let line = self.document.text.lines().nth(self.entry.value_at.0.saturating_sub(1))?;
        let is_cut = line
            .split_once(" #")
            .is_some_and(|(_, comment)| comment.starts_with(|c: char| !c.is_whitespace()));
        let misread =
            || self.at_value(format!("RKE2 will not read the bare {key} as it is written"));
        match key {
            "write-kubeconfig-mode" if read != *text => Some(Check::warn(
                "config.mode",
                self.at_value(format!("RKE2 reads the bare mode {text} as 0{read}")),
                format!("Quote it: \"{text}\"."),
            )),
            _ if keys::is_secret(key) && (read != *text || is_cut) => {
                Some(Check::suspect("config.bare-token", misread(), "Put it in quotes."))
            }
            _ => (read != *text)
                .then(|| Check::warn("config.bare-value", misread(), "Put it in quotes.")),
        }
    }

    fn replacing(&self, (file, earlier): &(String, &Entry)) -> Option<Check> {
        let (key, kind) = (self.key, keys::lookup(self.key)?.kind);
        let kept: Vec<String> = self.entry.value.items().iter().map(Value::as_read).collect();
        let loses = earlier.value.items().iter().any(|item| !kept.contains(&item.as_read()));
        let fix = if kind == Kind::List {
            format!("To add to the list, write {key}+.")
        } else {
            "Remove one of the two.".into()
        };
        (loses && (file == self.file || kind == Kind::List)).then(|| {
            Check::warn(
                "config.replaced",
                self.at_key(format!(
                    "this {key} replaces the one in {file}, line {}",
                    earlier.line
                )),
                fix,
            )
        })
    }
}

/// Key, id, problem, fix.
type Wrong = (&'static str, &'static str, String, &'static str);

fn wrong_values(config: &Config) -> Vec<Wrong> {
    let is_ip = |text: &str| text.parse::<IpAddr>().is_ok();
    let is_allowed_label = |text: &str| {
        !text.split('=').next().is_some_and(|key| key.contains("node-role.kubernetes.io/"))
    };
    type Form = (&'static str, fn(&str) -> bool, &'static str);
    let forms: [Form; 12] = [
        ("node-ip", is_ip, "It must be an IP address."),
        ("node-external-ip", is_ip, "It must be an IP address."),
        ("cluster-dns", is_ip, "It must be an IP address."),
        ("cluster-cidr", forms::is_cidr, "Write it like 10.42.0.0/16."),
        ("service-cidr", forms::is_cidr, "Write it like 10.43.0.0/16."),
        (
            "node-name",
            |text| is_name(text, "-.", 253),
            "A name has only letters, digits, - and dots.",
        ),
        (
            "node-label",
            forms::is_label,
            "A label is KEY=VALUE, each at most 63 letters, digits, - _ and dots.",
        ),
        (
            "node-label",
            is_allowed_label,
            "A kubelet may not give itself a node-role label; use `kubectl label`.",
        ),
        (
            "node-taint",
            forms::is_taint,
            "A taint is KEY[=VALUE]: and then NoSchedule, PreferNoSchedule or NoExecute.",
        ),
        (
            "profile",
            |text| matches!(text, "cis" | "etcd" | "cis-1.5" | "cis-1.6" | "cis-1.23"),
            "Use cis or etcd.",
        ),
        (
            "ingress-controller",
            |text| matches!(text, "traefik" | "ingress-nginx" | "none"),
            "Use traefik, ingress-nginx or none.",
        ),
        (
            "data-dir",
            |text| Os::HOST == Os::Linux || !text.contains(':'),
            "On Windows RKE2 adds C: by itself; leave the drive out.",
        ),
    ];
    let invalid = forms
        .into_iter()
        .filter(|(key, is_valid, _)| !config.split_list(key).iter().all(|item| is_valid(item)));
    let mut wrong: Vec<Wrong> = invalid
        .map(|(key, _, fix)| (key, "config.value", format!("RKE2 cannot use this {key}"), fix))
        .collect();

    let cnis = config.split_list("cni");
    let is_known = |cni: &String| CNIS.contains(&cni.as_str());
    if !matches!(cnis.as_slice(), [] | [_] | [_, _])
        || !cnis.last().is_none_or(is_known)
        || cnis.len() == 2 && cnis.first().is_some_and(|first| first != "multus")
    {
        wrong.push((
            "cni",
            "config.value",
            "RKE2 cannot use this cni".into(),
            "Name one of canal, calico, cilium, flannel and none, if need be after multus.",
        ));
    }
    let has = |key: &str| config.text(key).is_some();
    let conflicts = [
        (
            "node-external-ip",
            has("node-external-ip") && (has("cloud-provider-name") || has("cloud-provider-config")),
            "node-external-ip cannot be set with a cloud provider",
        ),
        (
            "protect-kernel-defaults",
            has("protect-kernel-defaults")
                && !config.is_on("protect-kernel-defaults")
                && config.text("profile").is_some_and(|profile| profile.starts_with("cis")),
            "the CIS profile needs protect-kernel-defaults",
        ),
        (
            "cluster-reset",
            config.is_on("cluster-reset"),
            "with cluster-reset in its config, the server resets and exits at every start",
        ),
    ];
    wrong.extend(
        conflicts
            .into_iter()
            .filter(|(_, is_so, _)| *is_so)
            .map(|(key, _, problem)| (key, "config.conflict", problem.into(), "Remove that key.")),
    );
    wrong
}
