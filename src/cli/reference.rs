//! Keeps the manual true to the code: it generates the tables, and parses every example.
//! `ci/manuals.sh` runs these tests with `UPDATE_DOCS` set, which makes them write the tables.

use super::dispatch::Cli;
use super::help;
use crate::checks::CheckId;
use crate::error::Code;
use clap::{Arg, Command, CommandFactory};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use strum::{EnumMessage, IntoEnumIterator};

const MARK: &str = "<!-- ci/manuals.sh generates the rest of this page. -->\n";

#[track_caller]
fn assert_generated(page: &str, tables: &str) {
    let found = fs::read_to_string(page).unwrap();
    let (introduction, _) = found.split_once(MARK).unwrap();
    let wanted = format!("{introduction}{MARK}{tables}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(page, &wanted).unwrap();
    } else {
        assert!(found == wanted, "{page} is out of date; run ci/manuals.sh");
    }
}

fn cell(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', r"\|")
}

#[test]
fn the_table_of_checks_is_the_catalogue() {
    let mut tables = String::new();
    let mut group = "";
    for id in CheckId::iter() {
        if id.group() != group {
            group = id.group();
            assert!(!tables.contains(&format!("## {group}\n")), "{id} stands apart from its group");
            tables += &format!("\n## {group}\n\n| Check | What it finds |\n|---|---|\n");
        }
        let firm = if id.is_firm() { " It cannot be skipped." } else { "" };
        tables += &format!("| `{id}` | {}{firm} |\n", cell(id.get_documentation().unwrap()));
    }
    assert_generated("docs/checks.md", &tables);
}

#[test]
fn the_table_of_exit_codes_is_the_codes() {
    let mut table = String::from(
        "\n| Exit code | `error.code` | Meaning |\n|---|---|---|\n| 0 | | Success. |\n",
    );
    for code in Code::iter() {
        let name = serde_json::to_value(code).unwrap();
        let meaning = cell(code.get_documentation().unwrap());
        table += &format!("| {} | `{}` | {meaning} |\n", code.exit_code(), name.as_str().unwrap());
    }
    assert_generated("docs/exit-codes.md", &table);
}

/// Each command that takes flags, with the words that name it.
fn leaves(command: &Command, words: &str) -> Vec<(String, Command)> {
    let mut found = Vec::new();
    for inner in command.get_subcommands() {
        let words = format!("{words} {}", inner.get_name()).trim().to_owned();
        if inner.has_subcommands() {
            found.extend(leaves(inner, &words));
        } else {
            found.push((words, inner.clone()));
        }
    }
    found
}

fn row(flag: &Arg) -> Option<String> {
    let mut usage = format!("--{}", flag.get_long()?);
    if flag.get_action().takes_values() {
        let value = &flag.get_value_names()?[0];
        usage +=
            &if flag.is_require_equals_set() { format!("[={value}]") } else { format!(" {value}") };
    }
    let help = flag.get_long_help().or(flag.get_help())?.to_string().replacen("\n\n", ". ", 1);
    let mut meaning = cell(&help);
    if !meaning.ends_with(['.', ']']) {
        meaning.push('.');
    }
    if let [default] = flag.get_default_values()
        && flag.get_action().takes_values()
    {
        meaning += &format!(" The default is {}.", default.display());
    }
    Some(format!("| `{}` | {meaning} |\n", cell(&usage)))
}

/// Flags that the same commands take share a table.
#[test]
fn the_table_of_flags_is_the_command_line() {
    let commands = leaves(&Cli::command(), "");
    let mut takers: Vec<(String, Vec<usize>)> = Vec::new();
    for (index, (_, command)) in commands.iter().enumerate() {
        for row in command.get_arguments().filter_map(row) {
            match takers.iter_mut().find(|(known, _)| *known == row) {
                Some((_, indices)) => indices.push(index),
                None => takers.push((row, vec![index])),
            }
        }
    }
    let mut groups: BTreeMap<_, String> = BTreeMap::new();
    for (row, indices) in takers {
        *groups.entry((indices[0], commands.len() - indices.len(), indices)).or_default() += &row;
    }
    let mut tables = String::new();
    for ((_, lacking, indices), rows) in groups {
        let names = crate::text::list(indices.iter().map(|&index| &commands[index].0));
        let heading = if lacking == 0 { "Every command" } else { &names };
        tables += &format!("\n## {heading}\n\n| Flag | Meaning |\n|---|---|\n{rows}");
    }
    assert_generated("docs/flags.md", &tables);
}

#[test]
fn every_command_in_the_docs_and_the_help_parses() {
    let docs = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    let mut text = String::new();
    for path in docs.chain(["README.md".into()]) {
        let page = fs::read_to_string(path).unwrap();
        let code_blocks = page.split("```").skip(1).step_by(2);
        text.extend(code_blocks);
    }

    for (_, command) in leaves(&help::command(), "") {
        text += &format!("{}\n", command.get_after_long_help().unwrap());
    }
    let text = text.replace("\\\n", " ").replace(" `\n", " ").replace("HEX", &"a".repeat(64));
    let mut count = 0;
    for line in text.lines() {
        let line = line
            .trim_start()
            .trim_start_matches("sudo ")
            .replace(r".\rke2-install.exe", "rke2-install");
        let Some(arguments) = line.strip_prefix("rke2-install ") else { continue };
        let arguments = arguments.replace("2>&1", "");
        let arguments = arguments.split(['#', '|', '>', '<']).next().unwrap();
        let arguments: Vec<OsString> =
            crate::text::words(arguments).iter().map(Into::into).collect();
        if let Err(error) = super::parse(&arguments) {
            panic!("{line}: {error}");
        }
        count += 1;
    }
    assert!(count > 60);
}
