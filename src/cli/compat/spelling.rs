//! Rewrites the other ways of spelling a command line into the one that clap parses.

use super::flags::{Flag, recognise};
use super::route::Route;
use crate::cli::{forwarding, mistakes, offers};
use crate::error::{Error, Result};
use crate::host::Os;
use std::ffi::OsString;
use std::iter::Peekable;
use std::slice;

/// Moves the command to the front, turns a lone `server` or `agent` into `--type`, and accepts
/// PowerShell's `-Name value`, `-Name:value` and `-Switch:$false` in any letter case.
///
/// It also refuses stray words and unknown flags itself, since clap would repeat a token.
pub fn normalise(arguments: &[OsString]) -> Result<Vec<OsString>> {
    let cli = offers::command();
    let route = Route::of(&cli, arguments);
    let mut rest = rewritten(&route)?;
    if let Some(help) = rest.iter().find(|flag| *flag == "--help" || *flag == "-h") {
        rest = vec![help.clone()];
    } else if route.words.is_empty() {
        refuse_a_lone_v(&route, &rest)?;
    } else if route.command.has_subcommands() {
        return Err(mistakes::missing_word(&route));
    } else {
        if route.words.first() == Some(&"cluster") {
            refuse_a_second_value(route.command, &rest)?;
        }
        rest = forwarding::separate(route.command, rest);
    }
    Ok(route.words.iter().map(OsString::from).chain(rest).collect())
}

/// Each flag becomes `--name` or `--name=value`.
fn rewritten(route: &Route) -> Result<Vec<OsString>> {
    let command = route.command;
    let flags = route.flags();
    let has_a_type = flags.iter().any(|flag| flag.long == "type");
    let mut rest = Vec::<OsString>::new();
    let mut last_flag = None;
    let mut operands_given = 0;
    let mut may_take_a_value = false;
    let mut arguments = route.rest.iter().peekable();
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        let may_be_a_value = std::mem::take(&mut may_take_a_value);
        let next = arguments.peek().map(|next| next.to_string_lossy());
        if text == "/?" || text == "-?" {
            rest.push("--help".into());
            continue;
        }
        if command.get_name() == "uninstall"
            && let Some(confirms) = confirm_switch(&text, &mut arguments)
        {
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
                role @ ("server" | "agent") if has_a_type => {
                    rest.push(format!("--type={role}").into())
                }
                shell if command.get_name() == "completions" && shell != "help" => {
                    rest.push(format!("--shell={shell}").into())
                }
                "help" => rest.push("--help".into()),
                _ if may_be_a_value => {
                    rest.last_mut().into_iter().for_each(|flag| flag.push(format!("={text}")))
                }
                _ => return Err(mistakes::stray_word(route, &text, last_flag, next.as_deref())),
            }
            continue;
        }
        let Some((flag, value)) = recognise(&text, &flags) else {
            // Refused here, or its value would be taken for a stray word.
            if text != "--" && !is_a_row_of_switches(&text, &flags) {
                return Err(mistakes::unknown_flag(route, &text, next.as_deref()));
            }
            rest.push(argument.clone());
            continue;
        };
        let name = format!("--{}", flag.long);
        last_flag = Some(flag);
        let is_value =
            |next: &&OsString| *next == "-" || !next.as_encoded_bytes().starts_with(b"-");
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
            return Err(mistakes::missing_value(route, flag.long));
        };
        rest.push([format!("{name}=").into(), value].into_iter().collect());
    }
    Ok(rest)
}

/// Clap takes apart such a row as `-vv` or `-qy`.
fn is_a_row_of_switches(text: &str, flags: &[Flag]) -> bool {
    let is_a_switch =
        |letter| flags.iter().any(|flag| flag.short == Some(letter) && !flag.takes_value);
    text.chars().skip(1).all(|letter| letter == 'h' || is_a_switch(letter))
}

/// Many tools print their version for `-v`, so it must not begin an install by itself.
fn refuse_a_lone_v(route: &Route, rewritten: &[OsString]) -> Result<()> {
    let asks_for_nothing = |argument: &OsString| {
        let text = argument.to_string_lossy();
        ["--verbose", "-vv", "--json", "--root"].contains(&forwarding::split(&text).0)
    };
    if route.rest.iter().any(|typed| typed == "-v" || typed == "-vv")
        && rewritten.iter().all(asks_for_nothing)
    {
        return Err(Error::usage(
            "-v means --verbose, and needs a command",
            "`rke2-install -V` shows this tool's version, and `rke2-install status` that of RKE2. \
             To install with more detail, run `rke2-install install -v`.",
        ));
    }
    Ok(())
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

/// PowerShell's `-Confirm`, `-Confirm:$false` or `-Confirm $false`, as RKE2's uninstall script has
/// it.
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
            ("-f a.yaml cluster logs s1 -n5", "cluster logs --cluster-file=a.yaml s1 --lines=5"),
            ("-f logs etcd -n 5", "logs --follow etcd --lines=5"),
            ("-s a -t b -n c", "--server=a --token=b --node-name=c"),
            ("-s a -w", "rancher register --server=a --worker"),
            ("stop -Pods", "stop --pods"),
            ("--root a cluster -h", "cluster -h"),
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
