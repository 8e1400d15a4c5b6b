//! Rewrites the other ways of spelling a command line into the one that clap parses.

use crate::cli::Cli;
use crate::cli::forwarding;
use crate::cli::rancher::ROLE_FLAGS;
use crate::error::{Error, Result};
use crate::host::Os;
use clap::CommandFactory;
use std::ffi::OsString;
use std::iter::Peekable;
use std::slice;

struct Flag {
    long: String,
    short: Option<char>,
    takes_value: bool,
    /// The value may be left out, so clap wants it joined with `=`.
    is_optional: bool,
    takes_a_path: bool,
}

fn flags(cli: &clap::Command) -> Vec<Flag> {
    let commands =
        cli.get_subcommands().flat_map(|command| command.get_subcommands().chain([command]));
    let arguments = commands.flat_map(clap::Command::get_arguments);
    let mut flags = vec![Flag {
        long: "help".into(),
        short: None,
        takes_value: false,
        is_optional: false,
        takes_a_path: false,
    }];
    for argument in arguments {
        let is_optional = argument.is_require_equals_set();
        let takes_value = argument.get_action().takes_values();
        let value_names = argument.get_value_names().unwrap_or_default();
        let takes_a_path = value_names.iter().any(|name| name == "DIR" || name == "FILE");
        let names =
            argument.get_long().into_iter().chain(argument.get_all_aliases().unwrap_or_default());
        flags.extend(names.map(|long| Flag {
            long: long.into(),
            short: argument.get_short(),
            takes_value: takes_value && !is_optional,
            is_optional,
            takes_a_path,
        }));
    }
    flags
}

/// Moves the command to the front, turns a lone `server` or `agent` into `--type`, and accepts
/// PowerShell's `-Name value`, `-Name:value` and `-Switch:$false` in any letter case.
///
/// It also refuses stray words itself, since clap would repeat one that is part of a token.
pub fn normalise(arguments: &[OsString]) -> Result<Vec<OsString>> {
    let cli = Cli::command();
    let flags = flags(&cli);
    let mut command = &cli;
    let mut words = Vec::new();
    let mut rest = Vec::<OsString>::new();
    let mut after_secret = false;
    let mut operands_given = 0;
    let mut may_take_a_value = false;
    let mut arguments = arguments.iter().peekable();
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        let may_be_a_value = std::mem::take(&mut may_take_a_value);
        if text == "/?" || text == "-?" {
            rest.push("--help".into());
            continue;
        }
        if let Some(confirms) = confirm_switch(&text, &mut arguments) {
            if !confirms {
                rest.push("--yes".into());
            }
            continue;
        }
        if !text.starts_with('-') {
            // Such a word is the user's own, even if it is also the name of a type.
            let mut operands =
                command.get_positionals().filter(|operand| operand.get_id() != forwarding::ID);
            if let Some(operand) = operands.nth(operands_given)
                && text != "help"
            {
                if !matches!(operand.get_action(), clap::ArgAction::Append) {
                    operands_given += 1;
                }
                rest.push(argument.clone());
                continue;
            }
            match text.to_lowercase().as_str() {
                role @ ("server" | "agent") => rest.push(format!("--type={role}").into()),
                shell if command.get_name() == "completions" && shell != "help" => {
                    rest.push(format!("--shell={shell}").into())
                }
                "help" => rest.push("--help".into()),
                name if command.find_subcommand(name).is_some() => {
                    command = command.find_subcommand(name).unwrap_or(command);
                    words.push(OsString::from(name));
                }
                _ if may_be_a_value => {
                    rest.last_mut().into_iter().for_each(|flag| flag.push(format!("={text}")))
                }
                _ => return Err(stray_word(&text, after_secret, command)),
            }
            continue;
        }
        let Some((flag, value)) = recognise(&text, &flags) else {
            // Refused here, or its value would be taken for a stray word.
            if text != "--" && !text.chars().skip(1).all(|short| "vqyh".contains(short)) {
                return Err(unknown_flag(&text, &flags));
            }
            rest.push(argument.clone());
            continue;
        };
        let name = format!("--{}", flag.long);
        after_secret = matches!(flag.long.as_str(), "token" | "set" | "proxy");
        let is_value =
            |next: &&OsString| *next == "-" || !next.as_encoded_bytes().starts_with(b"-");
        let next = arguments.peek().map(|next| next.to_string_lossy());
        if flag.takes_a_path && has_swallowed_a_quote(value.or(next.as_deref())) {
            return Err(Error::usage(
                format!(
                    "the path for {name} ends in a backslash, which has escaped its closing quote"
                ),
                "Leave out the backslash at the end of the path.",
            ));
        }
        let value = match value {
            // Not rewritten, so that a path that is not UTF-8 survives.
            Some(value) if text.starts_with("--") && !value.trim().is_empty() => {
                rest.push(argument.clone());
                continue;
            }
            Some(value) if !flag.takes_value && !text.starts_with("--") => {
                match (value.trim_start_matches('$').to_lowercase().as_str(), flag.is_optional) {
                    ("true", false) => rest.push(name.into()),
                    ("false", false) => {}
                    (other, _) => rest.push(format!("{name}={other}").into()),
                }
                continue;
            }
            Some(value) => Some(OsString::from(value)),
            None if flag.takes_value => arguments.next_if(is_value).cloned(),
            None => {
                may_take_a_value = flag.is_optional;
                rest.push(name.into());
                continue;
            }
        };
        let Some(value) = value.filter(|value| !value.as_encoded_bytes().trim_ascii().is_empty())
        else {
            let fix = format!(
                "A shell variable may be unset. A value that starts with - is written \
                 {name}=VALUE."
            );
            return Err(Error::usage(format!("{name} has no value"), fix));
        };
        rest.push([format!("{name}=").into(), value].into_iter().collect());
    }
    if !words.is_empty()
        && command.has_subcommands()
        && !rest.iter().any(|flag| flag == "--help" || flag == "-h")
    {
        let names = crate::text::list(command.get_subcommands().map(clap::Command::get_name));
        return Err(Error::usage(
            format!("{} needs a second word", command.get_name()),
            format!("Add one of: {names}."),
        ));
    }
    if words.first().is_some_and(|word| word == "cluster") {
        refuse_a_second_value(command, &rest)?;
    }
    if words.is_empty() && rest.iter().any(|flag| ROLE_FLAGS.iter().any(|role| flag == role)) {
        words = vec!["rancher".into(), "register".into()];
    }
    Ok(words.into_iter().chain(forwarding::separate(command, rest)).collect())
}

/// Clap would take the last, which for `-f` is another cluster.
fn refuse_a_second_value(command: &clap::Command, arguments: &[OsString]) -> Result<()> {
    let takes_one = |flag: &&clap::Arg| matches!(flag.get_action(), clap::ArgAction::Set);
    for flag in command.get_arguments().filter(takes_one) {
        let Some(long) = flag.get_long() else { continue };
        let start = format!("--{long}=");
        let mut given =
            arguments.iter().filter(|each| each.as_encoded_bytes().starts_with(start.as_bytes()));
        let first = given.next();
        if given.any(|later| Some(later) != first) {
            let short = flag.get_short().map(|short| format!("-{short}/")).unwrap_or_default();
            let message = format!("{short}--{long} is given twice, and takes one value");
            return Err(Error::usage(message, "Keep one of the two."));
        }
    }
    Ok(())
}

/// PowerShell's `-Confirm`, `-Confirm:$false` or `-Confirm $false`, as RKE2's uninstall script has it.
fn confirm_switch(text: &str, rest: &mut Peekable<slice::Iter<'_, OsString>>) -> Option<bool> {
    let truth = |text: &str| text.trim_start_matches('$').to_lowercase().parse::<bool>().ok();
    match text.to_lowercase().strip_prefix("-confirm")? {
        "" => {
            let value = rest.next_if(|next| truth(&next.to_string_lossy()).is_some());
            Some(value.and_then(|value| truth(&value.to_string_lossy())).unwrap_or(true))
        }
        joined => truth(joined.strip_prefix(':')?),
    }
}

/// Windows reads `"C:\a b\" -Token T` as one value, and no path there can hold a quote.
fn has_swallowed_a_quote(path: Option<&str>) -> bool {
    Os::HOST == Os::Windows && path.is_some_and(|path| path.contains('"'))
}

fn stray_word(word: &str, after_secret: bool, command: &clap::Command) -> Error {
    if after_secret {
        return Error::usage(
            "a secret is followed by a stray word",
            "Put the whole value in quotes.",
        );
    }
    let fix =
        match crate::text::nearest(word, command.get_subcommands().map(clap::Command::get_name)) {
            Some(meant) => format!("Did you mean {meant}?"),
            None => "See `rke2-install --help`. A release is named with --version.".into(),
        };
    Error::usage(format!("{word:?} is not a command"), fix)
}

fn unknown_flag(text: &str, flags: &[Flag]) -> Error {
    if text == "-V" {
        let fix = "To name a release of RKE2, use --version.";
        return Error::usage(
            "-V shows the version of rke2-install, and takes no other arguments",
            fix,
        );
    }
    let name = text.split([':', '=']).next().unwrap_or_default();
    let meant = crate::text::nearest(name, flags.iter().map(|flag| flag.long.as_str()));
    let fix =
        meant.map_or("See `rke2-install --help`.".into(), |long| format!("Did you mean --{long}?"));
    Error::usage(format!("{name} is not an option"), fix)
}

fn recognise<'a>(text: &'a str, flags: &'a [Flag]) -> Option<(&'a Flag, Option<&'a str>)> {
    let split = |text: &'a str, at: &[char]| {
        text.split_once(at).map_or((text, None), |(name, value)| (name, Some(value)))
    };
    if let Some(long) = text.strip_prefix("--") {
        let (name, value) = split(long, &['=']);
        return Some((flags.iter().find(|flag| flag.long == name)?, value));
    }
    let (name, value) = split(text.strip_prefix('-')?, &[':', '=']);
    let squeezed = |name: &str| name.replace('-', "").to_lowercase();
    let is_short = |flag: &Flag| flag.short.is_some_and(|short| name.chars().eq([short]));
    Some((
        flags.iter().find(|flag| is_short(flag) || squeezed(&flag.long) == squeezed(name))?,
        value,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normalised(line: &str) -> Result<String> {
        let words = normalise(&line.split(' ').map(OsString::from).collect::<Vec<_>>())?;
        Ok(words.join(" ".as_ref()).into_string().unwrap())
    }

    #[test]
    fn other_spellings_become_the_usual_one() {
        for (typed, usual) in [
            (
                "-Version v1 -TARPREFIX C:/x -artifactURL:http://m",
                "--version=v1 --tar-prefix=C:/x --artifact-url=http://m",
            ),
            (
                "-StrictVerify:$false -NoStart:$true -DryRun:$false -vv",
                "--strict-verify=false --no-start -vv",
            ),
            ("--root status status", "status --root=status"),
            (
                "--node-name server agent --token-file -",
                "--node-name=server --type=agent --token-file=-",
            ),
            ("--token=-Version", "--token=-Version"),
            ("download --images cilium,multus", "download --images=cilium,multus"),
            ("--images download", "download --images"),
            ("-StrictVerify False", "--strict-verify=False"),
            ("--strict-verify agent", "--strict-verify --type=agent"),
        ] {
            assert_eq!(normalised(typed).unwrap(), usual);
        }
    }

    #[test]
    fn refusals_repeat_no_secret() {
        for typed in [
            "--token hunter1 hunter2",
            "--token -hunter2",
            "-Tokn:hunter2",
            "--tokn hunter2",
            "--set token=a hunter2",
        ] {
            assert!(!normalised(typed).unwrap_err().message.contains("hunter"), "{typed}");
        }
    }
}
