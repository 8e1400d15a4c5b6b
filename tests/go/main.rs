//! The program's verdicts against those of Go, in which RKE2 is written. `ci/go.sh` runs them.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod certificates;

use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use support::run::{Finish, Run, isolated};

const CONFIGS: [&str; 3] = [
    "# Managed by hand\nserver: https://lb.example:9345\ntoken: \"s3cret\" # rotated\n\n\
     node-name: one\ntls-san:\n  - lb.example\n  - '10.0.0.1'\nnode-label: [a=b, \"c=d\"]\n",
    "---\nnode-name: one\nkubelet-arg:\n- max-pods=200\n- \"v=2\"\n\nselinux: true\n",
    "node-ip: &ip 10.0.0.7\nbind-address: *ip\nnode-name: >-\n  one\nnote: |\n  a\n  b\nx: {a: 1}\n",
];
/// What slips in from a keyboard or a paste.
const TYPED: &str = " \t\n\r:-#\"'[]{},&*!|>%@`?\\=.~\u{a0}\u{201c}\u{feff}\u{1b}";
const SLIPS: usize = 1500;

fn judge(kind: &str, inputs: &[String]) -> Vec<Option<Vec<String>>> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    inputs.iter().for_each(|input| writeln!(file, "{}", serde_json::json!(input)).unwrap());
    let mut judge = Command::new(std::env::var("RIG_JUDGE").expect("run ci/go.sh"));
    let verdicts = judge.arg(kind).stdin(file.reopen().unwrap()).finish().ok().stdout;
    assert_eq!(verdicts.lines().count(), inputs.len());
    verdicts.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn program() -> String {
    std::env::var("RIG_PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_rke2-install").into())
}

fn configure(root: &Path, arguments: &[&str]) -> Run {
    let mut command = isolated(Command::new(program()));
    command.args(["--json", "configure", "--root"]).arg(root).args(arguments).finish()
}

/// One character is added, removed or replaced, half of the time at the start or end of a line.
fn slip(random: &mut impl Rng) -> String {
    let mut text: Vec<char> = CONFIGS[random.random_range(0..CONFIGS.len())].chars().collect();
    let is_an_edge = |at: &usize| *at == 0 || text[*at] == '\n' || text[at - 1] == '\n';
    let edges: Vec<usize> = (0..text.len()).filter(is_an_edge).collect();
    let at = match random.random() {
        true => edges[random.random_range(0..edges.len())],
        false => random.random_range(0..text.len()),
    };
    let typed = TYPED.chars().nth(random.random_range(0..TYPED.chars().count())).unwrap();
    match random.random_range(0..6) {
        0 => drop(text.remove(at)),
        1 => text[at] = typed,
        _ => text.insert(at, typed),
    }
    text.into_iter().collect()
}

#[test]
fn a_slip_is_refused_if_go_refuses_it_and_an_edit_changes_only_its_key() {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]);
    let slips: Vec<String> = (0..SLIPS).map(|_| slip(&mut random)).collect();
    let root = tempfile::tempdir().unwrap();
    let file = root.path().join("etc/rancher/rke2/config.yaml");
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let edit = |text: &String| {
        fs::write(&file, text).unwrap();
        let run = configure(root.path(), &["--node-name", "two", "--skip-check", "config"]);
        (run, fs::read_to_string(&file).unwrap())
    };
    let (runs, edited): (Vec<Run>, Vec<String>) = slips.iter().map(edit).unzip();
    let before = judge("config", &slips);
    let after = judge("config", &edited);

    let mut wrong = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let others = |settings: &Option<Vec<String>>| {
            let mut settings = settings.clone()?;
            settings.retain(|setting| !setting.starts_with("node-name="));
            Some(settings)
        };
        let is_right = if run.code == Some(0) {
            let has_the_edit = after[index].iter().flatten().any(|set| set == "node-name=\"two\"");
            has_the_edit && others(&before[index]) == others(&after[index])
        } else {
            let is_unreadable = run.stderr.contains("does not parse");
            edited[index] == slips[index] && is_unreadable == before[index].is_none()
        };
        if !is_right {
            wrong.push(format!("{:?}\n  Go: {:?}\n  {}", slips[index], before[index], run.stderr));
        }
    }
    let refused = before.iter().filter(|verdict| verdict.is_none()).count();
    let done = runs.iter().filter(|run| run.code == Some(0)).count();
    println!("{SLIPS} slips: Go refuses {refused}, and {done} were edited");
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong.join("\n"));
    assert!(refused > SLIPS / 4 && done > SLIPS / 4);
}

#[test]
fn go_reads_the_proxy_password_that_was_typed() {
    for password in ["p^ss", "p#ss", "p@ss", "p/s?s", "p:ss", "p$s s", "p\"s\\s", "50%", "pä{}|s"]
    {
        let root = tempfile::tempdir().unwrap();
        configure(root.path(), &["--proxy", &format!("http://me:{password}@proxy:3128")]).ok();
        let read = ". etc/default/rke2-server; printf %s \"$HTTPS_PROXY\"";
        let url = Command::new("sh").args(["-c", read]).current_dir(&root).finish().ok().stdout;
        assert_eq!(judge("proxy", &[url]).remove(0).unwrap(), ["me", password, "proxy:3128"]);
    }
}
