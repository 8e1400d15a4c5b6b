//! Help, completions, man pages, and the commands in the docs.

use crate::node::{Node, program};
use crate::support::run::{Finish, tree};
use std::fs;

const STALE: &str = "run ci/manuals.sh";

#[test]
fn the_committed_manuals_are_those_of_the_program() {
    let dir = tempfile::tempdir().unwrap();
    program().args(["generate", "man", "--output"]).arg(dir.path()).finish().ok();
    assert!(tree(dir.path()) == tree("man".as_ref()), "{STALE}");
    for (shell, name) in [
        ("bash", "rke2-install.bash"),
        ("zsh", "_rke2-install"),
        ("fish", "rke2-install.fish"),
        ("PowerShell", "rke2-install.ps1"),
    ] {
        let script = program()
            .args(["generate", "completions", shell])
            .finish()
            .ok()
            .says("strict-verify")
            .stdout;
        assert!(
            script.trim_end()
                == fs::read_to_string(format!("completions/{name}")).unwrap().trim_end(),
            "{STALE}"
        );
    }
}

#[test]
fn every_help_opens_with_examples_and_fits_80_columns() {
    let pages = tree("man".as_ref());
    assert!(pages.len() > 25);
    for page in pages.keys() {
        let line =
            page.trim_start_matches("rke2-install").trim_end_matches(".1").replacen('-', " ", 2);
        let help = program().args(line.split_whitespace()).arg("--help").finish().ok().stdout;
        assert!(help.starts_with(format!("Examples:\n  rke2-install{line} ").trim_end()), "{help}");
        assert!(help.lines().all(|line| line.len() <= 80), "{help}");
    }
}

/// `--help` is looked at last, so all that stands before it has parsed.
#[test]
fn every_command_in_the_docs_and_the_help_parses() {
    let docs = fs::read_dir("docs")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain(["README.md".into()]);
    let mut text: String = docs
        .filter(|path| path.extension().unwrap() == "md")
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    text.extend(tree("man".as_ref()).keys().map(|page| {
        fs::read_to_string(format!("man/{page}")).unwrap().replace(r"\-", "-").replace(r"\e", r"\")
    }));
    let (text, mut count) = (text.replace("\\\n", " "), 0);
    for line in text
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix("rke2-install "))
        .filter(|line| !line.starts_with("- "))
    {
        let line = line.split(['#', '|', '>']).next().unwrap().replace("HEX", &"a".repeat(64));
        program().args(line.split_whitespace()).arg("--help").finish().ok();
        count += 1;
    }
    assert!(count > 60);
}

#[test]
fn a_build_with_no_key_updates_nothing() {
    let node = Node::new(&[]);
    let run = program()
        .args(["self", "update", "--json", "--update-url", &node.mirror.releases_url()])
        .finish();
    if option_env!("RKE2_INSTALL_UPDATE_KEY").is_some() {
        run.fails(4, "unknown-release");
    } else {
        run.fails(3, "check-failed").says("no key");
        assert!(node.mirror.server.take_requests().is_empty());
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_and_their_flags() {
    let script = r#". completions/rke2-install.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        $(complete -p rke2-install | grep -o '_rke2[^ ]*') "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}""#;
    for (line, offered) in [
        ("rol", "rollback"),
        ("upgrade --artifact-p", "--artifact-path"),
        ("generate cloud-init --installer-u", "--installer-url"),
    ] {
        let mut bash = std::process::Command::new("bash");
        assert_eq!(
            bash.args(["-c", script, "bash", "rke2-install"])
                .args(line.split(' '))
                .finish()
                .ok()
                .stdout
                .trim(),
            offered
        );
    }
}
