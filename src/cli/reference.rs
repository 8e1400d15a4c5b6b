//! Keeps the manual true to the code: it generates the tables, and parses every example.
//! `ci/manuals.sh` runs these tests with `UPDATE_DOCS` set, which makes them write the tables.

use super::{help, offers};
use crate::checks::CheckId;
use crate::error::Code;
use clap::{Arg, Command};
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
    let short = flag.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    let mut usage = format!("{short}--{}", flag.get_long()?);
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
        meaning += &format!(" The default is `{}`.", default.display());
    }
    Some(format!("| `{}` | {meaning} |\n", cell(&usage)))
}

const TABLE_HEAD: &str = "\n| Flag | Meaning |\n|---|---|\n";
/// A flag that more commands take is explained once, at the end of the page.
const MOST_REPEATS: usize = 2;

fn offered(command: &Command) -> impl Iterator<Item = (&Arg, String)> {
    let flags = command.get_arguments().filter(|flag| !flag.is_hide_set());
    flags.filter_map(|flag| Some((flag, row(flag)?)))
}

/// The flag's heading in the help, without any remark.
fn topic(flag: &Arg) -> String {
    let heading = flag.get_help_heading().unwrap_or("Other");
    heading.split(" (").next().unwrap().into()
}

/// Adds `item` to the list of this key. The keys stay in the order of their first use.
fn file_under(lists: &mut Vec<(String, Vec<String>)>, key: &str, item: String) {
    match lists.iter_mut().find(|(known, _)| known == key) {
        Some((_, items)) if items.contains(&item) => {}
        Some((_, items)) => items.push(item),
        None => lists.push((key.into(), vec![item])),
    }
}

/// Each command's section names all of its flags.
#[test]
fn the_table_of_flags_is_the_command_line() {
    let commands = leaves(&offers::command(), "");
    let mut topics: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (flag, row) in commands.iter().flat_map(|(_, command)| offered(command)) {
        topics.entry(row).or_default().push(topic(flag));
    }
    let mut page = String::new();
    let mut shared = Vec::new();
    for (name, command) in &commands {
        let mut own = String::new();
        let mut named = Vec::new();
        for (flag, row) in offered(command) {
            let topics = &topics[&row];
            if topics.len() <= MOST_REPEATS {
                own += &row;
                continue;
            }
            if topics.len() < commands.len() {
                file_under(&mut named, &topics[0], format!("--{}", flag.get_long().unwrap()));
            }
            file_under(&mut shared, &topics[0], row);
        }
        page += &format!("\n## {name}\n");
        if !own.is_empty() {
            page += &format!("{TABLE_HEAD}{own}");
        }
        if !named.is_empty() {
            page.push('\n');
        }
        for (topic, flags) in named {
            page += &format!("- {topic}: `{}`\n", flags.join(" "));
        }
    }
    page += "\n## Shared flags\n";
    for (topic, rows) in shared {
        page += &format!("\n### {topic}\n{TABLE_HEAD}{}", rows.concat());
    }
    assert_generated("docs/flags.md", &page);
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
