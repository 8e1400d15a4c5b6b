//! A seeded random walk over the commands, with kills and with changes that someone else makes.
//! The product's promises are checked after each step.
//!
//! `WALK_SEEDS=50 cargo test --test cli walk` takes a longer one.

#[cfg(unix)]
mod server;

use crate::node::*;
use crate::support::release::{BINARY, version_only};
use crate::support::run::Run;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::collections::BTreeMap;
use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

const STEPS: usize = 25;
const VERSIONS: [&str; 3] = [V1, V2, V3];
const SECRET: &str = "secret-of-the-walk";
/// Each is in a directory that RKE2 shares with other software.
const USERS_FILES: [&str; 3] =
    ["usr/local/bin/mine", "etc/rancher/mine.yaml", "var/lib/rancher/mine/data"];

struct Walk {
    node: Node,
    versions: &'static [&'static str],
    random: TestRng,
    /// Lines that were added to config.yaml by hand.
    own_lines: Vec<String>,
    /// How long a run that changes something takes here, so that a kill lands inside one.
    run_time: Duration,
}

impl Walk {
    fn new(node: Node, versions: &'static [&'static str], seed: u8) -> Self {
        for path in USERS_FILES {
            node.write(path, "the user's");
        }
        Self {
            node,
            versions,
            random: TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]),
            own_lines: Vec::new(),
            run_time: Duration::from_millis(30),
        }
    }

    fn version(&mut self) -> &'static str {
        self.versions[self.random.random_range(0..self.versions.len())]
    }

    fn command(&mut self) -> String {
        let version = self.version();
        let number = self.random.random_range(0..3);
        match self.random.random_range(0..12) {
            0..=2 => format!("install --version {version}"),
            3 => format!("install --version {version} --no-start --token {SECRET}"),
            4 | 5 => format!("upgrade --version {version} --node-name n{number}"),
            6 | 7 => format!("configure --node-label zone={number}"),
            8 => "configure --unset node-label".into(),
            9 | 10 => "rollback".into(),
            _ => "uninstall --yes".into(),
        }
    }

    fn step(&mut self) {
        if self.random.random_ratio(1, 3) {
            self.change_behind_its_back();
        }
        let command = self.command();
        self.take(&command.split(' ').collect::<Vec<_>>());
    }

    /// Runs a command to its end, perhaps after a run of it that is killed.
    fn take(&mut self, arguments: &[&str]) -> Run {
        println!("rke2-install {}", arguments.join(" "));
        let before = self.tree();
        let preview = self.run(&[arguments, &["--dry-run"]].concat());
        assert_eq!(self.tree(), before, "a dry run changed the node");
        if arguments[0] == "uninstall" {
            self.own_lines.clear();
        }

        let run = if self.random.random_ratio(1, 3) {
            self.kill_during(arguments);
            self.assert_whole();
            self.run(arguments)
        } else {
            let run = self.timed_run(arguments);
            if run.code == Some(0) {
                assert_eq!(
                    run.json()["changed"],
                    preview.json()["changed"],
                    "the dry run was wrong"
                );
            } else {
                assert_eq!(self.tree(), before, "a refusal changed the node");
            }
            run
        };
        assert_eq!(run.code, preview.code, "{}\n{}", run.stderr, preview.stderr);
        self.assert_whole();
        if run.code == Some(0) {
            self.assert_finished(arguments, &run);
        }
        run
    }

    fn change_behind_its_back(&mut self) {
        let node = &self.node;
        let is_installed = node.path("usr/local").join(BINARY).exists();
        match self.random.random_range(0..5) {
            0 if is_installed => {
                let version = self.version();
                println!("the binary is replaced with {version}");
                self.node.plant(version);
            }
            1 => {
                println!("a file of the release is deleted");
                let _ = fs::remove_file(node.path("usr/local/share/rke2/LICENSE.txt"));
            }
            2 => {
                println!("the receipt is deleted");
                let _ = fs::remove_file(node.path(STATE).join("receipt.json"));
            }
            _ => {
                let line = format!("own-key-{}: 1  # by hand\n", self.own_lines.len());
                println!("config.yaml is edited");
                let text = fs::read_to_string(node.path(CONFIG)).unwrap_or_default();
                node.write(CONFIG, text + &line);
                self.own_lines.push(line);
            }
        }
    }

    /// A run ends well or with a refusal that has a fix, and never shows the token.
    fn run(&self, arguments: &[&str]) -> Run {
        let run = self.node.run(arguments).never_says(SECRET);
        if run.code == Some(0) { run } else { run.fails(3, "check-failed") }
    }

    fn timed_run(&mut self, arguments: &[&str]) -> Run {
        let began = Instant::now();
        let run = self.run(arguments);
        if run.json()["changed"] == true {
            self.run_time = began.elapsed();
        }
        run
    }

    fn kill_during(&mut self, arguments: &[&str]) {
        let delay = self.run_time.mul_f32(self.random.random());
        println!("killed after {delay:?}");
        let mut command = self.node.command(arguments);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(delay);
        // It may have ended by itself.
        let _ = child.kill();
        child.wait().unwrap();
    }

    /// The lock file and its directories come with the first run, whatever that does.
    fn tree(&self) -> BTreeMap<String, String> {
        let mut tree = self.node.tree();
        tree.remove(STATE);
        tree.remove(&format!("{STATE}/lock"));
        tree
    }

    /// What holds at every moment, also after a kill.
    fn assert_whole(&self) {
        if let Ok(binary) = fs::read(self.node.path("usr/local").join(BINARY)) {
            let is_whole = self.versions.iter().any(|version| binary == version_only(version));
            assert!(is_whole, "the binary is of no release");
        }
        for path in USERS_FILES {
            assert_eq!(self.node.read(path), "the user's");
        }
        for line in &self.own_lines {
            assert!(self.node.read(CONFIG).contains(line), "config.yaml has lost {line:?}");
        }
        for name in ["log", "receipt.json", "journal.json"] {
            let text = fs::read_to_string(self.node.path(STATE).join(name)).unwrap_or_default();
            assert!(!text.contains(SECRET), "{name} holds the token");
        }
    }

    /// What holds after a run that succeeded.
    fn assert_finished(&self, arguments: &[&str], run: &Run) {
        let status = self.node.run(&["status"]).ok().json();
        assert_eq!(status["interrupted"], false);
        if arguments[0] == "uninstall" {
            assert_eq!(status["installed"], false);
        } else if let Some(version) = run.json()["version"].as_str() {
            assert_eq!(status["version"], version);
            self.node.assert_has(version);
        }
        // A restore that is asked for again is carried out again.
        if arguments[0] == "restore" {
            return;
        }
        let before = self.tree();
        self.node.mirror.take_tarball_requests();
        let again = self.run(arguments).ok();
        assert_eq!(again.json()["changed"], false, "{}", again.stderr);
        assert_eq!(self.tree(), before, "the same command changed the node again");
        assert!(self.node.mirror.take_tarball_requests().is_empty());
    }
}

fn seeds() -> std::ops::Range<u8> {
    let usual = if cfg!(windows) { 1 } else { 3 };
    0..std::env::var("WALK_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn the_promises_hold_after_each_step_of_a_random_walk() {
    for seed in seeds() {
        println!("seed {seed}");
        let mut walk = Walk::new(Node::new(&VERSIONS), &VERSIONS, seed);
        for _ in 0..STEPS {
            walk.step();
        }
    }
}
