//! Keys and values that RKE2 would misread, ignore or die on. Only a mode's value is ever shown.

use crate::checks::{Check, CheckId};
use crate::config::keys::{self, Kind};
use crate::config::{Config, Entry, Value, forms};
use crate::host::{Os, Role};
use crate::release::profiles;
use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

const GO_BOOLEANS: [&str; 12] =
    ["1", "t", "T", "TRUE", "true", "True", "0", "f", "F", "FALSE", "false", "False"];
const CNIS: [&str; 5] = ["canal", "calico", "cilium", "flannel", "none"];

/// Each with the key that it is about.
pub fn faults(config: &Config, role: Role) -> Vec<(String, Check)> {
    let mut found = Vec::new();
    let mut earlier: HashMap<&str, (String, &Entry)> = HashMap::new();
    for (file, document) in config.files() {
        let lines: Vec<&str> = document.text.lines().collect();
        for entry in &document.entries {
            let text = lines.get(entry.value_at.0.saturating_sub(1)).copied().unwrap_or_default();
            let line = Line { file: &file, text, entry, key: entry.key.trim_end_matches('+') };
            let replaced = earlier.get(entry.key.as_str());
            let fault =
                line.of_key(role).or_else(|| line.of_value()).or_else(|| line.replacing(replaced?));
            found.extend(fault.map(|check| (line.key.to_owned(), check)));
            earlier.insert(entry.key.trim_end_matches('+'), (file.clone(), entry));
        }
    }
    let is_read = |key: &str| {
        role == Role::Server || keys::lookup(key).is_some_and(|known| !known.server_only)
    };
    for (key, id, problem, fix) in wrong_values(config).into_iter().filter(|(key, ..)| is_read(key))
    {
        if found.iter().all(|(other, check)| other != key || check.id != CheckId::ConfigType) {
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

    fn of_value(&self) -> Option<Check> {
        let key = self.key;
        let value = &self.entry.value;
        let kind = keys::lookup(self.key)?.kind;
        let wrong = |problem: &str, fix: &str| {
            Some(Check::fail(CheckId::ConfigType, self.at_value(format!("{key} {problem}")), fix))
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
            Kind::Switch | Kind::Number => None,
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

/// Key, id, problem, fix.
type Wrong = (&'static str, CheckId, String, &'static str);

fn wrong_values(config: &Config) -> Vec<Wrong> {
    let is_ip = |text: &str| text.parse::<IpAddr>().is_ok();
    type Form = (&'static str, fn(&str) -> bool, &'static str);
    let forms: [Form; 15] = [
        ("node-ip", is_ip, "It must be an IP address."),
        ("node-external-ip", is_ip, "It must be an IP address."),
        ("cluster-dns", is_ip, "It must be an IP address."),
        ("cluster-cidr", forms::is_cidr, "Write it like 10.42.0.0/16."),
        ("service-cidr", forms::is_cidr, "Write it like 10.43.0.0/16."),
        ("node-name", forms::is_node_name, "A name has only letters, digits, - and dots."),
        (
            "node-label",
            forms::is_label,
            "A label is KEY or KEY=VALUE, each at most 63 letters, digits, - _ and dots.",
        ),
        (
            "node-label",
            forms::is_for_a_kubelet_to_set,
            "A kubelet may not give itself a node-role label, or most others under kubernetes.io \
             and k8s.io. Leave it out, and once the node has joined, run \
             `kubectl label node NAME LABEL`.",
        ),
        (
            "node-taint",
            forms::is_taint,
            "A taint is KEY[=VALUE]: and then NoSchedule, PreferNoSchedule or NoExecute.",
        ),
        ("profile", |text| profiles::ALL.contains(&text), "Use cis or etcd."),
        (
            "egress-selector-mode",
            |text| matches!(text, "agent" | "cluster" | "pod" | "disabled"),
            "Use agent, cluster, pod or disabled.",
        ),
        (
            "secrets-encryption-provider",
            |text| matches!(text, "aescbc" | "secretbox"),
            "Use aescbc or secretbox.",
        ),
        (
            "ingress-controller",
            |text| matches!(text, "traefik" | "ingress-nginx" | "none"),
            "Use traefik, ingress-nginx or none.",
        ),
        (
            "data-dir",
            |text| Os::HOST == Os::Linux || !text.to_uppercase().starts_with("C:"),
            "On Windows RKE2 adds C: by itself; leave the drive out.",
        ),
        (
            "data-dir",
            |text| {
                Os::HOST == Os::Linux
                    || !text.contains(':')
                    || text.to_uppercase().starts_with("C:")
            },
            "RKE2 for Windows keeps its data on C: only. To use another volume, mount it in an \
             empty folder on C:, and name that folder without the drive.",
        ),
    ];
    let invalid = forms
        .into_iter()
        .filter(|(key, is_valid, _)| !config.split_list(key).iter().all(|item| is_valid(item)));
    let mut wrong: Vec<Wrong> = invalid
        .map(|(key, _, fix)| {
            (key, CheckId::ConfigValue, format!("RKE2 cannot use this {key}"), fix)
        })
        .collect();

    let cnis = config.split_list("cni");
    let is_known = |cni: &String| CNIS.contains(&cni.as_str());
    if !matches!(cnis.as_slice(), [] | [_] | [_, _])
        || !cnis.last().is_none_or(is_known)
        || cnis.len() == 2 && cnis.first().is_some_and(|first| first != "multus")
    {
        wrong.push((
            "cni",
            CheckId::ConfigValue,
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
    wrong.extend(conflicts.into_iter().filter(|(_, is_so, _)| *is_so).map(|(key, _, problem)| {
        (key, CheckId::ConfigConflict, problem.into(), "Remove that key.")
    }));
    wrong
}
