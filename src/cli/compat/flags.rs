//! The flags that a command accepts, and which of them an argument means.

use crate::cli::{forwarding, offers};
use clap::{Arg, ArgAction, Command};

/// `generate userdata` and its like pass options on to these.
const FORWARDED_TO: [&str; 3] = ["install", "upgrade", "rancher register"];
/// These run where a script did, so they also take the short flags of Rancher's script.
const OF_THE_SCRIPTS: [&str; 2] = ["install", "upgrade"];

#[derive(Default)]
pub struct Flag<'a> {
    pub long: &'a str,
    pub short: Option<char>,
    pub takes_value: bool,
    /// The value may be left out, so clap wants it joined with `=`.
    pub is_optional: bool,
    pub takes_a_path: bool,
    pub is_a_list: bool,
    pub is_hidden: bool,
}

/// One for the argument's name, and one for each alias.
fn spellings(argument: &Arg) -> Vec<Flag<'_>> {
    let is_optional = argument.is_require_equals_set();
    let value_names = argument.get_value_names().unwrap_or_default();
    let aliases = argument.get_all_aliases().unwrap_or_default();
    let flag = |long| Flag {
        long,
        short: argument.get_short(),
        takes_value: argument.get_action().takes_values() && !is_optional,
        is_optional,
        takes_a_path: value_names.iter().any(|name| name == "DIR" || name == "FILE"),
        is_a_list: matches!(argument.get_action(), ArgAction::Append),
        is_hidden: argument.is_hide_set(),
    };
    argument.get_long().into_iter().chain(aliases).map(flag).collect()
}

fn own(command: &Command) -> Vec<Flag<'_>> {
    command.get_arguments().flat_map(spellings).collect()
}

fn of_the_named<'a>(cli: &'a Command, name: &str) -> Vec<Flag<'a>> {
    let named = name.split(' ').try_fold(cli, |outer, word| outer.find_subcommand(word));
    named.map(own).unwrap_or_default()
}

/// Those that may stand before the next word of a command, when it is not yet known.
pub fn of_all_below(command: &Command) -> Vec<Flag<'_>> {
    let below = offers::commands_below(command).into_iter().flat_map(|(_, inner)| own(inner));
    below.chain([help()]).collect()
}

/// Those of the command with this name.
pub fn of<'a>(cli: &'a Command, command: &'a Command, name: &str) -> Vec<Flag<'a>> {
    let mut flags = own(command);
    if flags.is_empty() {
        return of_all_below(command);
    }
    if command.get_arguments().any(|argument| argument.get_id() == forwarding::ID) {
        flags.extend(FORWARDED_TO.iter().flat_map(|name| of_the_named(cli, name)));
    }
    if OF_THE_SCRIPTS.contains(&name) {
        let ranchers = of_the_named(cli, "rancher register");
        for flag in &mut flags {
            let same = ranchers.iter().find(|other| other.long == flag.long);
            flag.short = flag.short.or(same.and_then(|same| same.short));
        }
    }
    flags.push(help());
    flags
}

fn help() -> Flag<'static> {
    Flag { long: "help", ..Flag::default() }
}

/// The name in `--name=value`, `-Name:value` or `-n`, and any value.
pub fn split(text: &str) -> (&str, Option<&str>) {
    let (rest, separators) = match text.strip_prefix("--") {
        Some(rest) => (rest, &['='][..]),
        None => (text.strip_prefix('-').unwrap_or(text), &[':', '='][..]),
    };
    rest.split_once(separators).map_or((rest, None), |(name, value)| (name, Some(value)))
}

impl Flag<'_> {
    pub fn is_meant_by(&self, text: &str) -> bool {
        let (name, _) = split(text);
        if text.starts_with("--") {
            return self.long == name;
        }
        let squeezed = |name: &str| name.replace('-', "").to_lowercase();
        let is_the_letter = self.short.is_some_and(|short| name.chars().eq([short]));
        text.starts_with('-') && (is_the_letter || squeezed(self.long) == squeezed(name))
    }
}

pub fn recognise<'a, 't>(
    text: &'t str,
    flags: &'a [Flag<'a>],
) -> Option<(&'a Flag<'a>, Option<&'t str>)> {
    if let Some(flag) = flags.iter().find(|flag| flag.is_meant_by(text)) {
        return Some((flag, split(text).1));
    }
    // A count may be joined to its letter, as in `-n5`.
    let (letter, count) = text.split_at_checked(2)?;
    let flag = flags.iter().find(|flag| flag.long == "lines" && flag.is_meant_by(letter))?;
    count.parse::<u32>().is_ok().then_some((flag, Some(count)))
}
