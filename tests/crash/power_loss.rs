//! A power cut loses whatever was not synced, so the order of the calls must be right.

use crate::scenario::*;
use crate::trace::{Call, calls};
use std::collections::BTreeSet;

fn is_rename_to(call: &Call, name: &str) -> bool {
    call.name.starts_with("rename") && call.paths.last().unwrap().ends_with(name)
}

/// The number of renames, or the first thing that a power cut could break.
pub fn check(calls: &[&Call]) -> Result<usize, String> {
    let commit = calls
        .iter()
        .rposition(|call| is_rename_to(call, "/journal.json"))
        .ok_or("no commit mark")?;
    let mut files = BTreeSet::new();
    let mut dirs = BTreeSet::new();
    let mut backups = BTreeSet::new();
    let mut unsynced_journal = Some("no journal yet");
    let mut renames = 0;
    for (index, call) in calls.iter().enumerate() {
        let first = call.paths[0].as_str();
        let last = call.paths.last().unwrap().as_str();
        let dir = last.rsplit_once('/').unwrap().0;
        match call.name.trim_end_matches("at2").trim_end_matches("at") {
            "write" => _ = files.insert(first),
            "fsync" | "fdatasync" => {
                for unsynced in [&mut files, &mut dirs, &mut backups] {
                    unsynced.remove(first);
                }
                unsynced_journal = unsynced_journal.filter(|&state_dir| state_dir != first);
            }
            "rename" if files.contains(first) => {
                return Err(format!("{first} is renamed before it is synced"));
            }
            "rename" if last.ends_with("/journal.json") => {
                if index == commit && !dirs.is_empty() {
                    return Err(format!("the commit mark comes before the sync of {dirs:?}"));
                }
                unsynced_journal = Some(dir);
            }
            "rename" | "unlink" if index > commit && unsynced_journal.is_some() => {
                return Err("tidying begins before the mark is synced".into());
            }
            "rename" if unsynced_journal.is_some() || backups.contains(dir) => {
                return Err(format!("{last} changes before its journal or backup is synced"));
            }
            "rename" => (_, renames) = (dirs.insert(dir), renames + 1),
            "link" => _ = backups.insert(dir),
            "mkdir" if !last.ends_with("-staging") => _ = dirs.insert(dir),
            _ => {}
        }
    }
    Ok(renames)
}

#[test]
fn files_are_synced_before_their_renames_and_directories_before_the_commit_mark() {
    for scenario in [INSTALL, UPGRADE, SERVER_MINOR, ROLLBACK, CONFIGURE] {
        let trace = calls(&scenario.node(), scenario.arguments);
        let done: Vec<&Call> = trace.iter().filter(|call| !call.has_failed).collect();
        let renames = check(&done).unwrap_or_else(|fault| panic!("{}: {fault}", scenario.name));
        assert!(renames >= 2);
        println!("power loss in {}: {renames} renames in order", scenario.name);

        // The check itself must notice a missing sync.
        for lost in ["/.receipt.json.rke2-install-new", "/rke2-install"] {
            let without: Vec<&Call> = done
                .iter()
                .copied()
                .filter(|call| call.name != "fsync" || !call.paths[0].ends_with(lost))
                .collect();
            assert!(check(&without).is_err(), "{lost}");
        }
    }
}
