//! The walk of a SQLite server, forth and back. A model says which release and which rows it must
//! have after each step, and which steps must be refused.

use super::{STEPS, Walk, seeds};
use crate::backups::SQLITE;
use crate::history::{RELEASES, server};
use proptest::prelude::RngExt;

#[derive(Clone, Debug, PartialEq)]
struct State {
    release: &'static str,
    rows: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Last {
    Upgrade,
    Restore,
    Rollback,
    RollbackWithData,
}

struct Model {
    now: State,
    /// The state before each upgrade that has not been undone.
    before_upgrades: Vec<State>,
    last: Last,
}

fn minor(release: &str) -> u32 {
    release[3..5].parse().unwrap()
}

/// Each step returns whether the command must succeed.
impl Model {
    fn upgrade(&mut self, to: &'static str) -> bool {
        if to < self.now.release || minor(to) > minor(self.now.release) + 1 {
            return false;
        }
        if to != self.now.release {
            self.before_upgrades.push(self.now.clone());
            (self.now.release, self.last) = (to, Last::Upgrade);
        }
        true
    }

    fn restore(&mut self, saved: &State) -> bool {
        if saved.release != self.now.release {
            let left_it = self.before_upgrades.iter().position(|old| old.release == saved.release);
            self.before_upgrades.truncate(left_it.unwrap_or(0));
            self.last = Last::Restore;
        }
        self.now = saved.clone();
        true
    }

    fn roll_back(&mut self) -> bool {
        if self.last != Last::Upgrade {
            return self.last != Last::Restore;
        }
        let is_a_patch = |old: &mut State| minor(old.release) == minor(self.now.release);
        let Some(old) = self.before_upgrades.pop_if(is_a_patch) else { return false };
        (self.now.release, self.last) = (old.release, Last::Rollback);
        true
    }

    fn roll_back_with_the_data(&mut self) -> bool {
        if matches!(self.last, Last::Restore | Last::RollbackWithData) {
            return self.last == Last::RollbackWithData;
        }
        let Some(old) = self.before_upgrades.pop() else { return false };
        (self.now, self.last) = (old, Last::RollbackWithData);
        true
    }
}

#[test]
fn a_server_has_the_release_and_the_rows_that_its_history_says() {
    for seed in seeds() {
        println!("seed {seed}");
        let mut walk = Walk::new(server(), &RELEASES, seed);
        let now = State { release: RELEASES[0], rows: String::new() };
        let mut model = Model { now, before_upgrades: Vec::new(), last: Last::Upgrade };
        let mut backups: Vec<(String, State)> = Vec::new();
        for step in 0..STEPS {
            model.now.rows = format!("the rows of step {step}");
            walk.node.write(SQLITE, &model.now.rows);
            if backups.iter().all(|(_, saved)| saved.release != model.now.release) {
                let file = walk.node.outside(model.now.release).display().to_string();
                walk.node.run(&["backup", "--output", &file]).ok();
                backups.push((file, model.now.clone()));
            }

            let now = model.now.release;
            let mut in_reach = Vec::from(RELEASES);
            in_reach.retain(|release| *release > now && minor(release) <= minor(now) + 1);
            let any = walk.version();
            let next =
                *in_reach.get(walk.random.random_range(0..2)).or(in_reach.first()).unwrap_or(&any);
            let (file, saved) = &backups[walk.random.random_range(0..backups.len())];
            // The faults lie in what follows a step back, so a second one is made likely.
            let choices = match model.last {
                _ if in_reach.is_empty() => 4..12,
                Last::Upgrade | Last::RollbackWithData => 0..12,
                Last::Restore | Last::Rollback => 2..10,
            };
            let (arguments, must_succeed) = match walk.random.random_range(choices) {
                0..=3 => (vec!["upgrade", "--version", next], model.upgrade(next)),
                4 => (vec!["upgrade", "--version", any], model.upgrade(any)),
                5..=7 => (vec!["rollback"], model.roll_back()),
                8 | 9 => (vec!["rollback", "--restore", "--yes"], model.roll_back_with_the_data()),
                _ => (vec!["restore", file, "--yes"], model.restore(saved)),
            };
            let run = walk.take(&arguments);
            assert_eq!(run.code == Some(0), must_succeed, "{}", run.stderr);
            walk.node.assert_has(model.now.release);
            assert_eq!(walk.node.read(SQLITE), model.now.rows);
        }
    }
}
