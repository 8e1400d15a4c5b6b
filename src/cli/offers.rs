//! Which flags each command offers. Commands share groups of flags, and so accept some that are not
//! for them. Those are hidden and not refused, since a script may pass one set to several commands.

use super::Cli;
use clap::{Command, CommandFactory};
use std::sync::LazyLock;

/// Only these ever ask a question, so only these offer `--yes`.
const ASKING: &str = "rollback, uninstall, restore, rejoin, remove-node, rancher uninstall, \
    cluster apply, cluster restart, cluster reboot, cluster rotate token, cluster restore, \
    cluster uninstall";

/// Each row has flags, and the commands that they are not for. A name covers the commands below it.
const NOT_FOR: [(&str, &str); 10] = [
    (
        "root",
        "cluster, job wait, generate cloud-init, generate userdata, generate upgrade-plan, \
         generate cluster-schema, generate completions, generate man",
    ),
    (
        "dry-run",
        "status, logs, verify, job wait, cluster init, cluster validate, cluster status, \
         cluster logs",
    ),
    (
        "timeout",
        "logs, verify, doctor, cluster validate, generate kubeconfig, generate cluster-schema, \
         generate completions, generate man",
    ),
    (
        "skip-check",
        "logs, job wait, cluster init, cluster logs, generate cluster-schema, \
         generate completions, generate man",
    ),
    ("founder type restart", "upgrade, restore, rejoin"),
    ("no-start", "restore, rejoin"),
    ("server ca-file ca-checksum strict-verify", "upgrade, restore"),
    ("token token-file agent-token-file node-name node-label node-taint cni", "upgrade"),
    ("artifact-path", "download"),
    ("download-ca retries stall-timeout", "rancher configure"),
];

/// Whether `names` has this command, or one above it.
pub fn is_among(name: &str, names: &str) -> bool {
    names.split(", ").any(|listed| format!("{name} ").starts_with(&format!("{listed} ")))
}

fn is_for(name: &str, long: &str) -> bool {
    let rules_out = |(flags, names): &(&str, &str)| {
        flags.split(' ').any(|flag| flag == long) && is_among(name, names)
    };
    if long == "yes" { is_among(name, ASKING) } else { !NOT_FOR.iter().any(rules_out) }
}

fn with_flags_hidden(command: Command, name: &str) -> Command {
    let command = command.mut_args(|flag| {
        let is_offered = flag.get_long().is_none_or(|long| is_for(name, long));
        if is_offered { flag } else { flag.hide(true) }
    });
    command.mut_subcommands(|inner| {
        let name = format!("{name} {}", inner.get_name());
        with_flags_hidden(inner, name.trim_start())
    })
}

pub fn command() -> Command {
    with_flags_hidden(Cli::command(), "")
}

/// For shell completions, whose generator takes no notice of a flag being hidden.
pub fn without_the_hidden() -> Command {
    static WHOLE: LazyLock<Command> = LazyLock::new(command);
    fn copy(command: &'static Command) -> Command {
        Command::new(command.get_name())
            .about(command.get_about().cloned().unwrap_or_default())
            .disable_help_subcommand(true)
            .args(command.get_arguments().filter(|flag| !flag.is_hide_set()))
            .subcommands(command.get_subcommands().map(copy))
    }
    copy(&WHOLE)
}

/// Each with the words that lead to it from `command`.
pub fn commands_below(command: &Command) -> Vec<(String, &Command)> {
    let mut found = Vec::new();
    for inner in command.get_subcommands() {
        let name = inner.get_name();
        found.push((name.to_owned(), inner));
        let below = commands_below(inner).into_iter();
        found.extend(below.map(|(words, command)| (format!("{name} {words}"), command)));
    }
    found
}

pub fn has(command: &Command, long: &str) -> bool {
    command.get_arguments().any(|flag| flag.get_long() == Some(long) && !flag.is_hide_set())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_name_only_flags_that_those_commands_accept() {
        let cli = Cli::command();
        let commands = commands_below(&cli);
        for (flags, names) in NOT_FOR.into_iter().chain([("yes", ASKING)]) {
            for name in names.split(", ") {
                for flag in flags.split(' ') {
                    let accepts = |(words, command): &(String, &Command)| {
                        is_among(words, name) && has(command, flag)
                    };
                    assert!(commands.iter().any(accepts), "{name} --{flag}");
                }
            }
        }
    }
}
