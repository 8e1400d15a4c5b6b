//! The help of the tool and of `cluster`, which list their commands by task.

use clap::Command;

/// Each group has its heading and its commands.
type Groups = [(&'static str, &'static str)];

const OF_THE_TOOL: &Groups = &[
    ("Set up", "install cluster rancher generate"),
    ("Run this node", "configure upgrade start stop restart uninstall"),
    ("Inspect", "status doctor logs versions"),
    ("Back up and recover", "backup verify restore rollback rejoin remove-node"),
    ("Files and automation", "download extract job self"),
];
const OF_A_CLUSTER: &Groups = &[
    ("Write the cluster file", "init import validate"),
    ("Create, change and upgrade", "apply plan restart reboot rotate uninstall"),
    ("Inspect and use", "status doctor logs kubeconfig"),
    ("Back up and recover", "backup restore"),
];
/// Beside the list of commands, there is room only for the flags that most installs need.
const FIRST_FLAGS: [&str; 8] =
    ["version", "type", "server", "token", "start", "dry-run", "json", "root"];

pub fn grouped(cli: Command) -> Command {
    let cli = cli.mut_args(|flag| {
        let is_rare = !FIRST_FLAGS.contains(&flag.get_long().unwrap_or_default());
        flag.hide(is_rare)
    });
    let cli = cli.mut_subcommands(|inner| match inner.get_name() {
        "cluster" => with_groups(inner, OF_A_CLUSTER, "Options"),
        _ => inner,
    });
    with_groups(cli, OF_THE_TOOL, "The usual options of install")
}

/// Clap has no headings for commands, so the list is a part of the template.
fn with_groups(command: Command, groups: &Groups, options: &str) -> Command {
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (heading, names) in groups {
        template += &format!("\n{heading}:\n");
        for inner in names.split(' ').filter_map(|name| command.find_subcommand(name)) {
            let about = inner.get_about().cloned().unwrap_or_default();
            template += &format!("  {:<12} {about}\n", inner.get_name());
        }
    }
    command.help_template(format!("{template}\n{options}:\n{{options}}{{after-help}}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let cli = crate::cli::offers::command();
        let cluster = cli.find_subcommand("cluster").unwrap();
        for (command, groups) in [(&cli, OF_THE_TOOL), (cluster, OF_A_CLUSTER)] {
            let mut listed: Vec<_> = groups.iter().flat_map(|(_, all)| all.split(' ')).collect();
            let mut names: Vec<_> = command.get_subcommands().map(Command::get_name).collect();
            listed.sort_unstable();
            names.sort_unstable();
            assert_eq!(listed, names);
        }
    }
}
