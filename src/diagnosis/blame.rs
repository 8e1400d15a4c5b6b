//! Ties a program's last words to the setting, the variable, the file or the process that they are about.

use crate::config::{Config, Variable, keys};
use crate::host::system;
use crate::logs::{Logs, Source};

/// Anything shorter turns up in a line by chance.
const SHORTEST_WORD: usize = 4;
/// These are part of the paths and names in most lines.
const IN_EVERY_LINE: [&str; 4] = ["data-dir", "node-name", "server", "tls-san"];
const ORDINARY_WORDS: [&str; 6] = ["true", "false", "config", "info", "error", "127.0.0.1"];

/// Whole sentences. `line` has been masked, and they repeat nothing that is not in it.
pub fn clues(logs: &Logs<'_>, config: &Config, source: Source, line: &str) -> Vec<String> {
    let mut clues = Vec::from_iter(setting(config, source, line));
    // The static pods do not inherit the service's environment.
    if !matches!(source, Source::Pod(_) | Source::AddOn) {
        clues.extend(variable(config, line));
    }
    if logs.root.is_live() {
        clues.extend(holder_of_the_port(line));
    }
    if (source == Source::Containerd || line.contains("compiled_template"))
        && let Some(data_dir) = logs.data_dir
        && let Some(template) = crate::checks::config::containerd_template(logs.root, data_dir)
    {
        clues.push(format!("containerd's config is made from {template}."));
    }
    clues
}

/// The key whose items are the arguments of whoever has logged the line.
fn key_of_arguments(source: Source) -> Option<&'static str> {
    match source {
        Source::Kubelet => Some("kubelet-arg"),
        Source::Pod(pod) => Some(pod.key_of_arguments()),
        // RKE2 runs an etcd of its own for a moment, with the same arguments.
        Source::Service | Source::PreviousStart => Some("etcd-arg"),
        Source::WindowsNetwork => Some("kube-proxy-arg"),
        Source::Containerd | Source::AddOn => None,
    }
}

fn setting(config: &Config, source: Source, line: &str) -> Option<String> {
    let own = key_of_arguments(source);
    let mut best = None;
    for key in config.keys() {
        let is_own = own == Some(key.as_str());
        let is_anothers = key.ends_with("-arg") && !is_own;
        if is_anothers || keys::is_secret(&key) || IN_EVERY_LINE.contains(&key.as_str()) {
            continue;
        }
        for item in config.list(&key) {
            let Some(word) = words_of(&key, &item).into_iter().find(|word| mentions(line, word))
            else {
                continue;
            };
            // A component's own argument is the likelier source, and so is a longer match.
            let candidate = (is_own, word.len(), word, key.clone(), item);
            best = best.max(Some(candidate));
        }
    }
    let (_, _, word, key, item) = best?;
    Some(format!("{word} comes from {key} in {}.", config.place_of_item(&key, &item)?))
}

/// RKE2's own variables are settings, and `setting` finds those.
fn variable(config: &Config, line: &str) -> Option<String> {
    let is_meant = |variable: &&Variable| {
        let Variable { name, value, .. } = variable;
        let is_telling = value.len() >= SHORTEST_WORD && !ORDINARY_WORDS.contains(&value.as_str());
        let is_quoted = is_telling && line.contains(&format!("\"{value}"));
        !name.starts_with("RKE2_") && (mentions(line, name) || is_quoted)
    };
    let found = config.variables().iter().rfind(is_meant)?;
    Some(format!("The service gets {} from {}.", found.name, found.source))
}

/// What a complaint about this item may quote, with the longest first.
fn words_of(key: &str, item: &str) -> Vec<String> {
    let item = item.trim_start_matches('-');
    let is_an_argument = key.ends_with("-arg");
    let (name, value) =
        if is_an_argument { item.split_once('=').unwrap_or((item, "")) } else { (key, item) };
    let mut values: Vec<String> = value.split([',', '=']).map(str::to_owned).collect();
    values.extend(value.split(',').filter_map(|url| Some(url.split_once("://")?.1.to_owned())));
    values.retain(|word| !ORDINARY_WORDS.contains(&word.as_str()));
    // Outside a component's arguments, a plain word such as `agent` says nothing.
    values.retain(|word| is_an_argument || !word.bytes().all(|b| b.is_ascii_lowercase()));
    values.sort_by_key(|word| std::cmp::Reverse(word.len()));
    values.push(format!("--{name}"));
    if name.contains('-') {
        values.extend([name.to_owned(), camel_case(name)]);
    }
    // RKE2 copies this file into the kubelet's drop-ins.
    if key == "kubelet-arg" && name == "config" {
        values.push("10-cli-config.conf".into());
    }
    values.retain(|word| word.len() >= SHORTEST_WORD);
    values
}

/// As the kubelet's config file spells a flag.
fn camel_case(name: &str) -> String {
    let mut words = name.split('-');
    let mut joined = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut letters = word.chars();
        joined.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        joined.extend(letters);
    }
    joined
}

/// True if the line has `word`, and not only as a part of a longer name or number.
fn mentions(line: &str, word: &str) -> bool {
    line.match_indices(word).any(|(at, _)| {
        let before = line.get(..at).and_then(|text| text.chars().next_back());
        let after = line.get(at + word.len()..).and_then(|text| text.chars().next());
        !before.is_some_and(char::is_alphanumeric)
            && !after.is_some_and(|next| next.is_alphanumeric() || next == '-')
    })
}

fn holder_of_the_port(line: &str) -> Option<String> {
    let (before, _) = line.split_once(": bind: ")?;
    let port: u16 = before.rsplit(':').next()?.parse().ok()?;
    let (_, holder) = system::listeners(&[port]).pop()?;
    let holder = holder?;
    Some(format!("{} (process {}) listens on port {port}.", holder.program?, holder.process.pid))
}
