//! The gate between nodes, as fixed stories.

use super::file::{Command, File, Kind};
use super::operator::Outcome;
use super::rows::steps;
use super::site::Site;
use super::workloads::{BREAKS_THE_CHART, HARMFUL, NEVER_READY};
use super::world::{Damage, Owner};
use crate::cluster::file::GateScope;
use std::time::Duration;

fn with(site: &Site, value: &str) -> File {
    let mut file = site.file.clone();
    file.config.insert("debug".into(), value.into());
    file
}

/// Returns the run's steps.
#[track_caller]
fn stops(site: &Site, command: &Command, cause: &str) -> String {
    let outcome = site.run(command, None);
    let error = outcome.error.as_ref().map(|error| error.message.as_str());
    site.require(error.is_some_and(|message| message.contains(cause)), &format!("{error:?}"));
    steps(&outcome)
}

fn log_of(site: &Site, run: impl FnOnce() -> Outcome, part: &str) -> Vec<String> {
    site.with(|world| world.log.clear());
    run();
    let lines = site.with(|world| world.log.clone());
    lines.into_iter().filter(|line| line.contains(part)).collect()
}

#[test]
fn a_harmful_change_stops_and_only_its_cure_goes_on() {
    let site = Site::created("s1 s2 s3 w1 w2");
    site.with(|world| world.spare_room = 1);
    let harmful = with(&site, HARMFUL).apply();
    assert_eq!(stops(&site, &harmful, "default/web is broken"), "change s1, change s2");
    assert_eq!(stops(&site, &harmful, "default/web is broken"), "");
    assert_eq!(stops(&site, &Command { limit: Some("w2"), ..harmful }, "default/web"), "");

    // The workload is back only once both servers are.
    site.with(|world| world.spare_room = 0);
    let cure = site.succeeds(&with(&site, "sound").apply());
    assert_eq!(steps(&cure), "change s1, change s2, change s3, change w1, change w2");
}

#[test]
fn the_cure_reaches_the_agent_that_needs_it_before_any_other_host() {
    let site = Site::created("s1 w1 w2");
    let on_one = Command { limit: Some("w2"), ..with(&site, HARMFUL).apply() };
    assert_eq!(stops(&site, &on_one, "default/web"), "change w2");
    let cure = site.succeeds(&with(&site, "sound").apply());
    assert_eq!(steps(&cure), "change w2, change s1, change w1");
}

#[test]
fn a_run_with_nothing_to_do_repeats_the_last_gate_until_the_harm_is_accepted() {
    let mut site = Site::created("s1 w1");
    site.with(|world| world.spare_room = 1);
    site.file = with(&site, HARMFUL);
    assert_eq!(stops(&site, &site.file.apply(), "default/web"), "change s1, change w1");
    assert_eq!(stops(&site, &site.file.apply(), "default/web"), "");
    site.file.skips = vec!["gate.workloads".parse().unwrap()];
    site.succeeds(&site.file.apply());

    // For the next rollout, the workload was broken before.
    site.file.skips.clear();
    let restart = site.simulation.run(&site.file.command(Kind::Restart), None);
    assert_eq!((steps(&restart), restart.error.is_none()), ("restart s1, restart w1".into(), true));
    assert!(restart.said.iter().any(|line| line.contains("before this rollout: Deployment")));
}

#[test]
fn gate_node_leaves_out_the_workloads_and_not_the_nodes() {
    let mut site = Site::created("s1 w1 w2");
    site.file.gate = GateScope::Node;
    site.succeeds(&with(&site, HARMFUL).apply());
    assert_eq!(stops(&site, &with(&site, NEVER_READY).apply(), "s1 is broken"), "change s1");
}

#[test]
fn charts_are_judged_after_the_last_server() {
    let site = Site::created("s1 s2 s3 w1");
    let breaking = with(&site, BREAKS_THE_CHART).apply();
    assert_eq!(stops(&site, &breaking, "rke2-canal"), "change s1, change s2, change s3");
    assert_eq!(stops(&site, &breaking, "rke2-canal"), "");
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "change s1, change s2, change s3");
}

#[test]
fn a_node_that_joins_must_become_ready_unless_there_is_no_cni() {
    let mut file = File::of("s1 s2 s3");
    file.config.insert("debug".into(), NEVER_READY.into());
    let site = Site::bare(file.clone(), None);
    assert_eq!(stops(&site, &site.file.apply_new(), "s1 is broken"), "create s1");
    assert_eq!(stops(&site, &site.file.apply_new(), "s1 is broken"), "");

    for (key, value) in [("cni", "none"), ("cni", "multus,none"), ("disable", "a,rke2-canal")] {
        let mut file = file.clone();
        file.config.insert(key.into(), value.into());
        let site = Site::bare(file, None);
        assert_eq!(
            steps(&site.succeeds(&site.file.apply_new())),
            "create s1, join s2, join s3, set s1"
        );
    }
}

#[test]
fn tainted_servers_need_to_be_ready_only_once_an_agent_has_joined() {
    let mut file = File::of("s1 s2 s3 w1");
    file.config.insert("debug".into(), NEVER_READY.into());
    file.config.insert("node-taint".into(), "CriticalAddonsOnly=true:NoExecute".into());
    let site = Site::bare(file, None);
    let done = stops(&site, &site.file.apply_new(), "s1 is broken");
    assert_eq!(done, "create s1, join s2, join s3, join w1");
}

#[test]
fn an_agent_that_the_change_has_cut_off_is_not_skipped_and_one_that_died_by_itself_is() {
    for (dead, goes_on) in [("w1", false), ("w3", true)] {
        let mut site = Site::created("s1 w1 w2 w3");
        site.file.has_a_hook = true;
        site.with(|world| world.first_hook_fails_on = Some(world.by_name["w2"]));
        let apply = with(&site, "new").apply();
        assert_eq!(stops(&site, &apply, "w2: before-node"), "change s1, change w1");
        site.with(|world| world.first_hook_fails_on = None);
        site.damage(dead, Damage::PowerOff);
        let cause = if goes_on { "out of reach" } else { "w1 is broken" };
        assert_eq!(stops(&site, &apply, cause), if goes_on { "change w2" } else { "" });
    }
}

#[test]
fn a_node_that_fails_after_its_short_steady_time_stops_the_next_wave() {
    let site = Site::created("s1 w1 w2 w3 w4");
    site.with(|world| world.fails_after = Some((world.by_name["w3"], world.by_name["w2"])));
    let cause = "w2 was healthy after its restart";
    let done = stops(&site, &with(&site, "new").apply(), cause);
    assert_eq!(done, "change s1, change w1, change w2, change w3");
}

#[test]
fn only_the_first_of_each_type_gets_the_full_steady_time() {
    let site = Site::created("s1 s2 s3 w1 w2");
    let jobs = log_of(&site, || site.succeeds(&with(&site, "new").apply()), "Upgrade");
    let is_full = Vec::from_iter(jobs.iter().map(|line| line.ends_with("Full")));
    assert_eq!(is_full, [true, false, false, true, false], "{jobs:?}");
}

#[test]
fn the_hooks_and_the_pause_surround_each_restart() {
    let mut site = Site::created("s1 w1");
    (site.file.has_a_hook, site.file.pause) = (true, Duration::from_secs(300));
    let began = site.with(|world| world.now);
    let hooks = log_of(&site, || site.succeeds(&with(&site, "new").apply()), "-node");
    assert_eq!(
        hooks.join(","),
        "  s1: before-node,  s1: after-node passes,  w1: before-node,  w1: after-node passes"
    );
    assert_eq!(site.with(|world| world.now) - began, Duration::from_secs(600));

    let hooks = log_of(&site, || site.run(&with(&site, HARMFUL).apply(), None), "-node");
    assert_eq!(hooks, ["  s1: before-node"]);
}

#[test]
fn a_restore_drops_the_note_that_its_backup_has() {
    let site = Site::created("s1 w1");
    stops(&site, &with(&site, HARMFUL).apply(), "default/web");
    let backup = site.with(|world| world.back_up(Owner::Site)).unwrap();
    assert!(site.with(|world| world.backups[backup].0.gate_note.is_some()));
    site.succeeds(&site.file.command(Kind::Restore(backup)));
}
