//! Advice names only flags of the command that the user ran, and its commands work as typed.

use super::help;
use crate::cluster::advice::tests::{every_wording, quoted};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::path::{Path, PathBuf};

/// `cluster` shows what the code in these places says.
const SHOWN: &str = "apply backup checks cluster_health commands config diagnosis error etcd health \
                     host kube logs net node plan reconcile release resolve run waiting";
/// `cluster` has these flags too, and passes them on.
const SHARED_FLAGS: [&str; 6] =
    ["--timeout", "--skip-check", "--json", "--dry-run", "--keep-data", "--delete-datastore"];

/// Each reason has its folders, files, and items as `FILE:NAME`.
const EXEMPT: [(&str, &str); 7] = [
    (
        "these are not run on a cluster's hosts",
        "commands/cluster commands/output commands/status commands/download/bundle.rs \
         commands/job.rs commands/logs.rs commands/rollback.rs \
         commands/self_update.rs commands/verify commands/versions.rs \
         commands/generate/join.rs commands/generate/userdata.rs \
         checks/upgrade_plans.rs logs/tail.rs release/tool.rs",
    ),
    (
        "these are about a flag that `cluster` never passes, or a channel",
        "config/edit.rs release/channel.rs release/checksums.rs:agree release/source.rs:new \
         resolve/rke2/founder.rs resolve/rke2/join.rs \
         resolve/rke2/node.rs:require_a_purpose_at_boot",
    ),
    (
        "`cluster` writes its own summary",
        "reconcile/rke2/summary.rs commands/restore.rs commands/service.rs:stop \
         commands/remove_node.rs:run",
    ),
    (
        "these become a part of a remedy's words",
        "checks/way_back.rs checks/images.rs checks/registry/going_back.rs",
    ),
    ("`cluster restore` has the same flag", "backup/encryption.rs:wrong_key"),
    ("this says where to run each command", "checks/server/tokens.rs:GIVE_IT_AN_AGENTS_TOKEN"),
    (
        "these are the flags of other programs",
        "cluster_health/charts/refusal.rs:HARMLESS diagnosis/mechanisms.rs diagnosis/reports.rs \
         plan/rke2/system.rs apply/preparation.rs host/unix/systemd.rs:service_statuses \
         host/unix/reboot.rs:require_no_inhibitor_by resolve/rke2/removed_files.rs:objects_stay \
         checks/programs/complaint.rs:refusal_of",
    ),
];

fn sources_in(dir: &Path, found: &mut Vec<PathBuf>) {
    for path in dir.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            sources_in(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            found.push(path);
        }
    }
}

/// Collects each string with the name of its function or constant. It passes over tests, doc
/// comments, the words and data of remedies, and the log lines that a signature matches.
fn strings_in(code: TokenStream, mut item: String, found: &mut Vec<(String, String)>) {
    let mut before = [String::new(), String::new(), String::new()];
    let mut is_a_test = false;
    for token in code {
        let [third_last, second_last, last] = before.each_ref().map(String::as_str);
        let is_a_log_line =
            matches!(second_last, "sample" | "upstream") || third_last == "patterns";
        match &token {
            TokenTree::Group(attribute) if last == "#" || last == "!" && second_last == "#" => {
                is_a_test |= attribute.stream().to_string().replace(' ', "") == "cfg(test)";
            }
            TokenTree::Group(group) if is_a_test => {
                is_a_test = group.delimiter() != Delimiter::Brace
            }
            TokenTree::Punct(mark) if mark.as_char() == ';' => is_a_test = false,
            _ if is_a_log_line => {}
            TokenTree::Group(_) if last == "worded" || last == "run" && second_last == ":" => {}
            TokenTree::Group(group) => strings_in(group.stream(), item.clone(), found),
            TokenTree::Ident(name) if last == "fn" || last == "const" => item = name.to_string(),
            TokenTree::Literal(text) => found.push((item.clone(), text.to_string())),
            TokenTree::Ident(_) | TokenTree::Punct(_) => {}
        }
        before.rotate_left(1);
        before[2] = if let TokenTree::Group(_) = token { String::new() } else { token.to_string() };
    }
}

/// A string of one word is an argument for a program, and so is all of a quoted command that is
/// not ours.
fn names_a_one_node_flag_or_command(literal: &str) -> bool {
    let text = literal.trim_matches('"');
    let words: Vec<&str> = text.split_whitespace().filter(|word| *word != "\\").collect();
    let is_a_flag = |word: &str| {
        let name = word.trim_matches(|c: char| ".,;:()".contains(c));
        let begins_a_name = |c: char| c.is_ascii_lowercase() || c == '{';
        name.strip_prefix("--").is_some_and(|rest| rest.starts_with(begins_a_name))
            && !SHARED_FLAGS.contains(&name)
    };
    let is_wrong = |(index, piece): (usize, &str)| {
        if index % 2 == 0 {
            piece.split(' ').any(is_a_flag)
        } else {
            let is_of_one_node =
                piece.starts_with("rke2-install ") && !piece.starts_with("rke2-install cluster ");
            is_of_one_node || piece.split(' ').next().is_some_and(is_a_flag)
        }
    };
    words.len() > 1 && words.join(" ").split('`').enumerate().any(is_wrong)
}

#[test]
fn a_one_node_flag_or_command_is_named_only_in_the_words_of_a_remedy() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut paths = Vec::new();
    SHOWN.split_whitespace().for_each(|dir| sources_in(&src.join(dir), &mut paths));
    let exempt: Vec<&str> = EXEMPT.iter().flat_map(|(_, all)| all.split_whitespace()).collect();
    let mut unused = exempt.clone();
    let mut wrong = Vec::new();
    for path in paths {
        let file = path.strip_prefix(&src).unwrap().to_string_lossy().replace('\\', "/");
        if file.contains("rancher") || file.ends_with("tests.rs") {
            continue;
        }
        let mut strings = Vec::new();
        let code = std::fs::read_to_string(&path).unwrap().parse().unwrap();
        strings_in(code, String::new(), &mut strings);
        for (item, text) in
            strings.iter().filter(|(_, text)| names_a_one_node_flag_or_command(text))
        {
            let place = format!("{file}:{item}");
            match exempt.iter().find(|exempt| place.starts_with(**exempt)) {
                Some(used) => unused.retain(|exempt| exempt != used),
                None => wrong.push(format!("{place}: {text}")),
            }
        }
    }
    assert!(wrong.is_empty(), "Use Remedy::worded, or reword these:\n{}", wrong.join("\n"));
    assert!(unused.is_empty(), "These need no exemption: {unused:?}");
}

fn assert_parses(command: &str) {
    let words = command.split(' ').map(|word| match word {
        "ARCH" => "amd64",
        "BUILD" => "2022",
        word => word,
    });
    if let Err(error) = help::command().try_get_matches_from(words) {
        panic!("{command}: {error}");
    }
}

#[test]
fn each_command_and_flag_in_the_words_of_cluster_parses() {
    let mut commands = 0;
    for text in every_wording() {
        for command in quoted(&text).filter(|quoted| quoted.starts_with("rke2-install")) {
            assert_parses(command);
            commands += 1;
            let says_where = text.split(command).nth(1).is_some_and(|after| after.contains(" on "));
            assert!(command.starts_with("rke2-install cluster ") || says_where, "{text}");
        }
        for prose in text.split('`').step_by(2) {
            if let Some((_, flags)) = prose.split_once("--") {
                assert_parses(&format!("rke2-install cluster apply --{flags}"));
            }
        }
    }
    assert!(commands > 10);
}

#[test]
fn cluster_has_each_of_the_shared_flags() {
    let root = help::command();
    let uninstall = root.find_subcommand("cluster").unwrap().find_subcommand("uninstall").unwrap();
    for flag in SHARED_FLAGS {
        assert!(uninstall.get_arguments().any(|own| own.get_long() == flag.strip_prefix("--")));
    }
}
