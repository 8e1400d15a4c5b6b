//! A word that is neither a command nor the value of a flag.

use super::flags::setting;
use super::{first_offered, habits, meant, see_the_help, shapes};
use crate::cli::compat::flags::{Flag, split};
use crate::cli::compat::route::Route;
use crate::cli::offers;
use crate::config::keys;
use crate::error::Error;
use crate::text;
use clap::Command;

pub fn missing_word(route: &Route) -> Error {
    let message = format!("`{}` needs another word", route.name());
    Error::usage(message, format!("Add one of: {}.", text::list(inner_names(route))))
}

/// `last_flag` stands before the word, and `next` after it.
pub fn stray_word(
    route: &Route,
    word: &str,
    last_flag: Option<&Flag>,
    next: Option<&str>,
) -> Error {
    if let Some(Flag { long: long @ ("token" | "set" | "proxy"), .. }) = last_flag {
        let fix = match *long {
            "set" => "Write --set KEY=VALUE for each key, and put a value with spaces in quotes.",
            _ => "Put the whole value in quotes.",
        };
        return Error::usage(format!("the value of --{long} is followed by a stray word"), fix);
    }
    if word.starts_with(['\u{2013}', '\u{2014}', '\u{2212}']) {
        let fix =
            "Type -- in its place. Editors and web pages often join two hyphens into one dash.";
        return Error::usage("an argument starts with a long dash", fix);
    }
    let lower = word.to_lowercase();
    let of_a_known_word = habit(route, &lower, next)
        .or_else(|| other_command(route, &lower))
        .or_else(|| flag_without_dashes(route, &lower, next));
    let is_safe = of_a_known_word.is_some()
        || shapes::is_a_version(word)
        || shapes::is_a_channel(word)
        || shapes::is_a_file(word)
        || is_plain_and_harmless(route, word);
    let name = route.name();
    let message = match (is_safe, route.command.has_subcommands()) {
        (true, _) if route.words.is_empty() => format!("{word:?} is not a command"),
        (true, true) => format!("{word:?} is not a command of `{name}`"),
        (true, false) => format!("`{name}` does not expect {word:?}"),
        (false, _) => {
            format!("`{name}` has a stray word, which is not shown in case it is a secret")
        }
    };
    let fix = of_a_known_word
        .or_else(|| value_without_a_flag(route, word, last_flag))
        .unwrap_or_else(|| without_a_guess(route));
    Error::usage(message, fix)
}

fn inner_names<'a>(route: &Route<'a>) -> Vec<&'a str> {
    route.command.get_subcommands().map(Command::get_name).collect()
}

/// Even a plain word may be a token, unless it stands where a command is due or follows `cluster`,
/// which takes no secrets. On a line that joins a cluster, it may be one anywhere.
fn is_plain_and_harmless(route: &Route, word: &str) -> bool {
    let is_about_joining = |argument: &std::ffi::OsString| {
        let text = argument.to_string_lossy().to_lowercase();
        let name = split(&text).0;
        ["s", "t", "server", "agent"].contains(&name) || name.contains("token")
    };
    (route.command.has_subcommands() || route.words.first() == Some(&"cluster"))
        && shapes::is_a_name(word)
        && !route.rest.iter().any(is_about_joining)
}

fn habit(route: &Route, word: &str, next: Option<&str>) -> Option<String> {
    let before = route.words.join(" ");
    let start = format!("{before} {word}");
    let with_the_next = format!("{start} {}", next.unwrap_or_default());
    let swapped = format!("{word} {before}");
    let starts = [with_the_next, start, swapped];
    starts.iter().find_map(|start| habits::of_a_command(start.trim())).map(str::to_owned)
}

/// A slip, or a command at the wrong level or with its words joined or in the wrong order.
fn other_command(route: &Route, word: &str) -> Option<String> {
    let mut commands = offers::commands_below(route.cli);
    let joined = format!("{} {word}", route.words.join(" ")).trim().replace(' ', "-");
    let is_joined = |(words, _): &(String, &Command)| words.replace(' ', "-") == joined;
    if word.contains('-') && commands.iter().any(is_joined) {
        commands.retain(is_joined);
    } else if route.command.has_subcommands() {
        let names: Vec<&str> = commands.iter().map(|(_, command)| command.get_name()).collect();
        let own = meant(word, &inner_names(route));
        let name = if names.contains(&word) { word } else { own.or(meant(word, &names))? };
        if own == Some(name) {
            return Some(format!("Did you mean {name}?"));
        }
        commands.retain(|(_, command)| command.get_name() == name);
    } else {
        let swapped = format!("{word} {}", route.name());
        commands.retain(|(words, _)| *words == swapped);
    }
    let lines: Vec<String> =
        commands.iter().map(|(words, _)| format!("`rke2-install {words}`")).collect();
    let scope = if route.name() == "cluster" && !word.contains('-') { ", on one node" } else { "" };
    (!lines.is_empty()).then(|| format!("Did you mean {}{scope}?", lines.join(" or ")))
}

fn takes_flags(route: &Route) -> bool {
    route.words.is_empty() || !route.command.has_subcommands()
}

fn flag_without_dashes(route: &Route, word: &str, next: Option<&str>) -> Option<String> {
    if !takes_flags(route) || word.contains(' ') {
        return None;
    }
    if let Some(long) = first_offered(route, word) {
        return Some(format!("Did you mean --{long}?"));
    }
    let is_a_key = keys::lookup(word).is_some() && first_offered(route, "set").is_some();
    is_a_key.then(|| setting(route, word, next))
}

/// The flags whose value the word may be, the likeliest first, and how to show that value.
fn flags_for<'a>(route: &Route, word: &'a str) -> (&'static str, &'a str) {
    let file = if shapes::is_a_file(word) { word } else { "FILE" };
    if shapes::is_a_version(word) {
        ("version to", word)
    } else if shapes::is_a_channel(word) {
        ("channel to version", word)
    } else if shapes::is_yaml(word) && word.contains("cluster") {
        ("cluster-file output config-from", file)
    } else if shapes::is_yaml(word) {
        ("output cluster-file config-from", file)
    } else if word.contains("://") {
        ("server", "URL")
    } else if word.contains('=') {
        ("set", "KEY=VALUE")
    } else if shapes::is_like_a_token(word) && first_offered(route, "token").is_some() {
        ("token", "TOKEN")
    } else if word.parse::<u16>().is_ok() {
        ("lines", "N")
    } else if route.name() == "download" {
        ("output", "DIR")
    } else if word.ends_with('/') || std::path::Path::new(word).is_dir() {
        ("output-dir artifact-path", "DIR")
    } else if first_offered(route, "limit").is_some() {
        ("limit", "HOST")
    } else if !shapes::is_a_file(word) && first_offered(route, "address").is_some() {
        ("address", "HOST")
    } else if shapes::is_a_file(word) || first_offered(route, "output").is_some() {
        ("output report", file)
    } else if route.name() == "rejoin" || word.contains(['.', ':']) && !word.contains('/') {
        ("server", "HOST")
    } else {
        ("", "")
    }
}

fn value_without_a_flag(route: &Route, word: &str, last_flag: Option<&Flag>) -> Option<String> {
    if !takes_flags(route) {
        return None;
    }
    let name = route.name();
    if shapes::is_a_version(word) || shapes::is_a_channel(word) {
        if let Some(answer) = habits::of_a_flag(&name, "version") {
            return Some(answer);
        }
    } else if let Some(Flag { long, is_a_list: true, .. }) = last_flag {
        return Some(format!("Repeat --{long} for each value."));
    }
    let (longs, value) = flags_for(route, word);
    let flag = match first_offered(route, longs)? {
        "cluster-file" => "-f".into(),
        long => format!("--{long}"),
    };
    Some(format!("Give it with {flag}, as in `rke2-install {name} {flag} {value}`."))
}

fn without_a_guess(route: &Route) -> String {
    let name = route.name();
    let of_a_cluster =
        route.cli.find_subcommand("cluster").and_then(|all| all.find_subcommand(&name));
    if !takes_flags(route) {
        format!("Use one of: {}.", text::list(inner_names(route)))
    } else if name == "cluster uninstall" {
        habits::REMOVE_ONE_HOST.into()
    } else if of_a_cluster.is_some() && route.command.get_positionals().next().is_none() {
        format!(
            "Leave it out, since `{name}` acts on this machine. For other hosts, see \
             `rke2-install cluster {name} --help`."
        )
    } else if route.words.is_empty() {
        see_the_help(route)
    } else {
        format!("Leave it out, or give it with its flag. {}", see_the_help(route))
    }
}
