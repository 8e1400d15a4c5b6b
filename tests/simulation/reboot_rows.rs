//! `cluster reboot` and `state: maintenance`, as fixed stories.

use super::file::{Command, Kind, version};
use super::operator::{At, Fault};
use super::reboots::Power;
use super::rows::steps;
use super::site::Site;
use super::world::{Damage, Owner};
use crate::cluster::file::DrainPolicy;
use crate::cluster::reboots::ROUND_LASTS;
use crate::error::Code;
use crate::host::reboot::RebootNeed;
use crate::request::cluster::Data;
use std::time::Duration;

const PLAIN: Kind = Kind::Reboot { has_a_command: false, only_if_needed: false };
const WITH_A_COMMAND: Kind = Kind::Reboot { has_a_command: true, only_if_needed: false };
const A_WHILE: Duration = Duration::from_secs(70);

fn site(hosts: &str) -> Site {
    let mut site = Site::created(hosts);
    site.file.drain = DrainPolicy::Auto;
    site
}

fn set(site: &Site, name: &str, change: impl FnOnce(&mut Power)) {
    site.with(|world| change(&mut world.named(name).power));
}

fn counts(site: &Site, count: impl Fn(&Power) -> u32) -> Vec<u32> {
    let names = site.file.hosts.iter().map(|host| &host.name);
    names.map(|name| site.with(|world| count(&world.named(name).power))).collect()
}

fn boots(site: &Site) -> Vec<u32> {
    counts(site, |power| power.boots)
}

#[track_caller]
fn fails(site: &Site, command: &Command, code: Code, cause: &str) {
    let error = site.run(command, None).error;
    let is_it = error.as_ref().is_some_and(|own| own.code == code && own.message.contains(cause));
    site.require(is_it, &format!("{error:?}"));
}

#[test]
fn each_host_reboots_once_in_the_safe_order_and_again_in_a_new_run() {
    for hosts in ["s1", "s1 w1", "s1 s2", "s1 s2 s3 w1 w2", "s1e s2e s3e s4c w1"] {
        let site = site(hosts);
        set(&site, "s1", |power| power.is_not_enabled = true);
        let order = site.file.hosts.iter().map(|host| format!("reboot {}", host.name));
        let order = crate::text::list(order);
        for round in [1, 2] {
            assert_eq!(steps(&site.succeeds(&site.file.command(WITH_A_COMMAND))), order);
            let all = vec![round; site.file.hosts.len()];
            assert_eq!((boots(&site), counts(&site, |power| power.commands)), (all.clone(), all));
        }
    }
}

#[test]
fn a_run_that_is_killed_anywhere_goes_on_without_a_second_reboot() {
    for hosts in ["s1 w1", "s1 s2 s3 w1"] {
        for change in 0.. {
            let site = site(hosts);
            let command = site.file.command(WITH_A_COMMAND);
            site.run(&command, Some((Fault::Killed, At::Change(change))));
            if site.with(|world| !world.ended_rounds.is_empty()) {
                assert!(change > 10);
                break;
            }
            // The first try may come while a host is going down.
            if site.run(&command, None).error.is_some() {
                site.simulation.pass(A_WHILE);
                site.succeeds(&command);
            }
            assert_eq!(boots(&site), vec![1; site.file.hosts.len()], "killed at change {change}");
        }
    }
}

#[test]
fn a_failing_command_stops_the_run_before_that_reboot() {
    let site = site("s1 s2 s3 w1");
    let command = site.file.command(WITH_A_COMMAND);
    set(&site, "s2", |power| power.fails_the_command = true);
    fails(&site, &command, Code::CommandFailed, "s2: ");
    assert_eq!(boots(&site), [1, 0, 0, 0]);
    set(&site, "s2", |power| power.fails_the_command = false);
    let outcome = site.succeeds(&command);
    assert!(outcome.said.iter().any(|line| line.ends_with("These have had their turn: s1")));
    assert_eq!(boots(&site), [1; 4]);
}

#[test]
fn another_command_or_a_much_later_one_begins_anew() {
    for (later, kind) in [(Duration::ZERO, PLAIN), (ROUND_LASTS, WITH_A_COMMAND)] {
        let site = site("s1 w1");
        set(&site, "w1", |power| power.fails_the_command = true);
        fails(&site, &site.file.command(WITH_A_COMMAND), Code::CommandFailed, "w1: ");
        set(&site, "w1", |power| power.fails_the_command = false);
        set(&site, "s1", |power| power.reboots_in_this_round = 0);
        site.with(|world| world.now += later);
        site.succeeds(&site.file.command(kind));
        assert_eq!(boots(&site), [2, 1]);
    }
}

#[test]
fn only_a_host_that_says_no_is_spared() {
    for has_a_command in [false, true] {
        let site = site("s1 w1 w2");
        set(&site, "w1", |power| power.need = Some(RebootNeed::Yes("a flag".into())));
        set(&site, "w2", |power| power.need = Some(RebootNeed::Unknown("no tool".into())));
        let command = site.file.command(Kind::Reboot { has_a_command, only_if_needed: true });
        let outcome = site.succeeds(&command);
        assert!(
            outcome.said.iter().any(|line| line.starts_with("w2: warning (cluster.reboot-need)"))
        );
        assert_eq!(boots(&site), [0, 1, 1]);
        assert_eq!(counts(&site, |power| power.commands), [u32::from(has_a_command); 3]);
        assert_eq!(site.succeeds(&command).has_changed, has_a_command);
        assert_eq!(boots(&site), [0, 1, 1]);
    }
}

#[test]
fn a_host_that_does_not_return_stops_this_run_and_the_next() {
    let mut site = site("s1 w1 w2");
    set(&site, "w1", |power| power.never_returns = true);
    for cause in ["w1: it has not come back", "have not come back since an earlier run"] {
        fails(&site, &site.file.command(PLAIN), Code::HostUnreachable, cause);
        assert_eq!(boots(&site), [1, 1, 0]);
    }
    site.file.host("w1").is_in_maintenance = true;
    assert_eq!(steps(&site.succeeds(&site.file.command(PLAIN))), "reboot w2");
}

#[test]
fn a_node_whose_reboot_is_refused_goes_back_to_work() {
    let site = site("s1 s2 s3");
    set(&site, "s1", |power| power.refuses_to_reboot = true);
    fails(&site, &site.file.command(PLAIN), Code::ServiceManager, "inhibited");
    assert!(site.with(|world| world.is_healthy(0) && !world.machines[0].is_drained));
    assert_eq!(boots(&site), [0; 3]);
}

#[test]
fn a_skipped_agent_gets_its_turn_alone_in_the_next_run() {
    let site = site("s1 w1 w2");
    site.damage("w1", Damage::PowerOff);
    fails(&site, &site.file.command(PLAIN), Code::HostUnreachable, "w1: ");
    site.mend("w1");
    assert_eq!(steps(&site.succeeds(&site.file.command(PLAIN))), "reboot w1");
}

#[test]
fn no_verb_contacts_a_host_in_maintenance_or_misses_it() {
    for is_down in [false, true] {
        let mut site = site("s1 w1 w2");
        site.file.host("w1").is_in_maintenance = true;
        if is_down {
            site.damage("w1", Damage::PowerOff);
        }
        site.file.config.insert("debug".into(), "true".into());
        assert_eq!(steps(&site.succeeds(&site.file.apply())), "change s1, change w2");
        for (kind, deeds) in [
            (Kind::Restart, "restart s1, restart w2"),
            (PLAIN, "reboot s1, reboot w2"),
            (Kind::Uninstall(Data::DeleteAll), "uninstall w2, uninstall s1"),
        ] {
            assert_eq!(steps(&site.succeeds(&site.file.command(kind))), deeds);
        }
    }
}

#[test]
fn a_server_in_maintenance_counts_for_the_quorum() {
    for hosts in ["s1 s2 s3 w1", "s1c s2 w1"] {
        let mut site = site(hosts);
        let backup = site.with(|world| world.back_up(Owner::Site)).unwrap();
        site.file.host("s1").is_in_maintenance = true;
        assert!(!steps(&site.succeeds(&site.file.command(PLAIN))).contains("s1"));
        for kind in [Kind::Restore(backup), Kind::Uninstall(Data::DeleteAll)] {
            assert!(site.is_refused(&site.file.command(kind)).contains("needs every server"));
        }

        site.damage("s1", Damage::PowerOff);
        assert!(!site.succeeds(&site.file.apply()).has_changed);
        site.file.config.insert("debug".into(), "true".into());
        for command in [site.file.apply(), site.file.command(PLAIN)] {
            assert!(site.is_refused(&command).contains("s1 is in maintenance"));
        }
        let on_agents = site.succeeds(&Command { limit: Some("agents"), ..site.file.apply() });
        assert_eq!(steps(&on_agents), "change w1");
    }
    let mut alone = site("s1 w1");
    alone.file.host("s1").is_in_maintenance = true;
    assert!(alone.is_refused(&alone.file.apply()).contains("needs a server"));
}

#[test]
fn a_server_in_maintenance_counts_for_the_versions() {
    let mut site = site("s1 s2 s3 w1");
    site.file.host("s3").is_in_maintenance = true;
    site.file.version = version("1.35.1");
    assert!(site.is_refused(&site.file.apply()).contains("in maintenance are older"));
    site.succeeds(&Command { limit: Some("servers"), ..site.file.apply() });
    site.file.version = version("1.36.1");
    site.file.hosts.retain(|host| host.is_a_server());
    site.with(|world| {
        let agent = world.by_name["w1"];
        world.stores.iter_mut().for_each(|store| _ = store.nodes.remove(&agent));
    });
    assert!(site.is_refused(&site.file.apply()).contains("s3 runs v1.34"));
}

#[test]
fn a_sudo_that_refuses_just_after_the_boot_gets_one_more_try() {
    let site = site("s1 w1 w2");
    set(&site, "s1", |power| power.sudo_refusals = 1);
    set(&site, "w1", |power| power.sudo_refusals = 10);
    fails(&site, &site.file.command(PLAIN), Code::NoPrivilege, "sudo refuses");
    assert_eq!(counts(&site, |power| power.sudo_refusals), [0, 8, 0]);
    set(&site, "w1", |power| power.sudo_refusals = 0);
    site.succeeds(&site.file.command(PLAIN));
    assert_eq!(boots(&site), [1, 1, 1]);
}
