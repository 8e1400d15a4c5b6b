//! Slips and faults that have cost a cluster before, each as one fixed story.

use super::file::{Command, File, Kind, Listed, version};
use super::operator::{At, Fault, Outcome};
use super::site::{STRANGERS_NAME, Site};
use super::world::{BALANCERS, Damage, FATAL, Owner};
use crate::cluster::file::DrainPolicy;
use crate::request::cluster::Data;

/// The run's steps, as in "join s2, set s1".
pub fn steps(outcome: &Outcome) -> String {
    let short = |step: &String| {
        let (host, words) = step.split_once(": ")?;
        Some(format!("{} {host}", words.split([' ', ',']).next()?))
    };
    crate::text::list(outcome.steps.iter().filter_map(short))
}

fn with_a_new_setting(site: &mut Site) -> Command {
    site.file.config.insert("debug".into(), "true".into());
    site.file.apply()
}

/// Gives `check` the site as it is after a fault at each request of the command in turn.
fn at_every_request(
    prepare: impl Fn() -> (Site, Command),
    fault: Fault,
    check: impl Fn(&Site, &Command, Outcome),
) {
    let (site, command) = prepare();
    for at in 0..site.succeeds(&command).requests {
        let (site, command) = prepare();
        check(&site, &command, site.run(&command, Some((fault, At::Request(at)))));
    }
}

#[test]
fn a_new_cluster_and_a_new_minor_have_their_order() {
    let mut file = File::of("s1c s2e s3 s4e w1 w2 w3");
    (file.name, file.at_once) = (Some("site".into()), 2);
    let mut site = Site::bare(file, None);
    assert_eq!(
        steps(&site.succeeds(&site.file.apply_new())),
        "create s2, join s4, join s3, join s1, give s1, join w1, join w2, join w3"
    );
    site.file.version = version("1.35.1");
    let upgrade = site.succeeds(&site.file.apply());
    assert_eq!(
        steps(&upgrade),
        "make s2, change s2, change s4, change s3, change s1, change w1, change w2, change w3"
    );
    let plan = upgrade.said.iter().find(|line| line.starts_with("This run will")).unwrap();
    for line in
        ["6. w1: change", "7. w2: change", "7. w3: change", "new minor version on: s2, s4, s3, s1"]
    {
        assert!(plan.contains(line), "{plan}");
    }
    assert_eq!(steps(&site.succeeds(&site.file.apply_new())), "");
    site.file.version = version("1.37.1");
    assert!(site.is_refused(&site.file.apply()).contains("more than one minor"));
}

#[test]
fn stagings_file_with_one_server_of_production_is_refused() {
    for (own, strangers) in [
        (None, None),
        (Some("staging"), None),
        (None, Some(STRANGERS_NAME)),
        (Some("staging"), Some(STRANGERS_NAME)),
    ] {
        for listed in ["p1", "p3"] {
            let mut site =
                Site::bare(File { name: own.map(Into::into), ..File::of("s1 s2 w1") }, strangers);
            site.file.hosts.push(Listed::of(listed));
            site.file.version = version("1.35.1");
            site.is_refused(&site.file.apply_new());
        }
    }
    let mut site = Site::bare(
        File { name: Some("staging".into()), ..File::of("s1 w1") },
        Some(STRANGERS_NAME),
    );
    site.file.hosts.push(Listed::of("p3"));
    assert!(
        site.is_refused(&site.file.apply())
            .contains("the cluster prod, and the file is for staging")
    );
}

#[test]
fn only_a_file_with_all_of_its_servers_names_a_cluster() {
    let mut site = Site::built(File::of("s1 s2 s3"), None);
    site.file.name = Some("site".into());
    let mut short = site.file.clone();
    short.hosts.truncate(1);
    assert!(site.is_refused(&short.apply()).contains("does not all list: s2, s3"));
    assert!(steps(&site.succeeds(&site.file.apply())).starts_with("give s1"));
    site.file.name = None;
    assert!(site.is_refused(&site.file.apply()).contains("the file has no name"));
}

#[test]
fn an_apply_adopts_what_equals_the_file_and_removes_nothing_else() {
    let mut file = File::of("s1 w1");
    file.config.extend([("adopted".into(), "1".into()), ("foreign".into(), "1".into())]);
    let mut site = Site::built(file, None);
    site.file.config.remove("foreign");
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "");
    site.file.config.clear();
    site.succeeds(&site.file.apply());
    assert_eq!(
        site.with(|world| Vec::from_iter(world.named("w1").config.clone().into_keys())),
        ["foreign"]
    );
}

#[test]
fn a_restore_that_is_cut_short_at_any_request_cannot_be_split_by_an_apply() {
    let prepare = || {
        let site = Site::created("s1 s2 s3 w1");
        let command = site
            .file
            .command(Kind::Restore(site.with(|world| world.back_up(Owner::Site)).unwrap()));
        (site, command)
    };
    at_every_request(prepare, Fault::Killed, |site, restore, _| {
        site.run(&site.file.apply(), None);
        site.cut_the_power();
        site.run(&site.file.apply(), None);
        site.run(&site.file.command(Kind::Restart), None);
        site.succeeds(restore);
    });
}

#[test]
fn the_peers_of_a_server_that_was_restored_by_hand_are_not_started() {
    let site = Site::created("s1 s2 s3");
    let backup = site.with(|world| world.back_up(Owner::Site)).unwrap();
    site.stop("s2");
    site.stop("s3");
    site.with(|world| world.reset(world.by_name["s1"], backup));
    for command in [site.file.apply(), site.file.command(Kind::Restart)] {
        assert!(site.is_refused(&command).contains("does not count s2, s3"));
    }
}

#[test]
fn a_restore_does_not_wait_for_the_lock_inside_its_backup_and_plans_every_host() {
    let mut site = Site::created("s1 s2 s3 w1");
    let backup = site.with(|world| world.back_up(Owner::Site)).unwrap();
    site.reimage("s3");
    site.add("w2");
    let began = site.with(|world| world.now);
    let restore = site.succeeds(&site.file.command(Kind::Restore(backup)));
    assert_eq!(site.with(|world| world.now), began);
    assert_eq!(steps(&restore), "stop s2, take s1, move s2, restart w1, join s3, join w2, set s1");
    let plan = restore.said.iter().find(|line| line.contains("This run will")).unwrap();
    assert!(restore.steps.iter().all(|step| plan.contains(step)), "{plan}");
}

#[test]
fn an_agent_that_is_alive_tells_whose_backup_may_be_restored() {
    let site = Site::built(File::of("s1 w1"), None);
    let [own, strangers] = [Owner::Site, Owner::Stranger]
        .map(|owner| site.with(|world| world.back_up(owner)).unwrap());
    site.reimage("s1");
    assert!(
        site.is_refused(&site.file.command(Kind::Restore(strangers)))
            .contains("another CA than w1")
    );
    site.damage("w1", Damage::PowerOff);
    assert!(
        site.is_refused(&site.file.command(Kind::Restore(strangers)))
            .contains("did not answer: w1")
    );
    site.mend("w1");
    site.succeeds(&site.file.command(Kind::Restore(own)));
}

#[test]
fn an_uninstall_with_two_of_three_servers_is_refused_running_or_not() {
    let site = Site::created("s1 s2 s3");
    let mut old = site.file.clone();
    old.hosts.pop();
    let uninstall = old.command(Kind::Uninstall(Data::DeleteAll));
    assert!(site.is_refused(&uninstall).contains("would lose their cluster: s3"));
    ["s1", "s2", "s3"].into_iter().for_each(|server| site.stop(server));
    assert!(site.is_refused(&uninstall).contains("would lose their cluster: 10.0.0.3"));
}

#[test]
fn what_cannot_be_found_out_is_never_taken_for_none() {
    let prepare = || {
        let mut site = Site::created("s1 w1 w2 w3");
        site.file.host("w3").stays = false;
        site.damage("w3", Damage::PowerOff);
        let command = with_a_new_setting(&mut site);
        (site, command)
    };
    for fault in [Fault::NoNodes, Fault::NoLease, Fault::LostAnswer] {
        // The invariants see a drain that is skipped, a lock that is not held, and a removal that is not made.
        at_every_request(prepare, fault, |site, command, _| drop(site.succeeds(command)));
        let (site, command) = prepare();
        let outcome = site.run(&command, Some((fault, At::Request(1))));
        assert!(outcome.error.is_some() && !outcome.has_changed, "{fault:?}");
    }
}

#[test]
fn a_typo_in_the_address_is_refused_and_one_that_was_applied_is_repaired() {
    let mut site = Site::created("s1 s2 s3 w1");
    site.file.address = Some("https://typo:9345".into());
    assert!(site.is_refused(&site.file.apply()).contains("does not lead from s1 to this cluster"));

    site.with(|world| world.named("w1").server = site.file.address.clone());
    site.stop("w1");
    site.with(|world| world.start(world.by_name["w1"]));
    site.file.address = Some(BALANCERS[0].into());
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "change w1, set s1, set s2, set s3");
}

#[test]
fn three_servers_return_after_an_uninstall_that_kept_their_data() {
    let mut site = Site::created("s1 s2 s3 w1");
    site.succeeds(&site.file.command(Kind::Uninstall(Data::Keep)));
    site.file.version = version("1.35.1");
    assert!(site.is_refused(&site.file.apply()).contains("have the data of v1.34.1"));
    site.file.version = version("1.34.1");
    assert_eq!(
        steps(&site.succeeds(&site.file.apply())),
        "start s1, start s2, start s3, change w1"
    );
}

#[test]
fn the_only_server_is_replaced_only_while_it_works() {
    let mut site = Site::created("s1 w1");
    site.file.host("s1").stays = false;
    site.add("s2");
    site.damage("s1", Damage::Kubelet);
    assert!(
        site.is_refused(&site.file.apply())
            .contains("without s1, no server in the file would have the cluster's data")
    );
    site.mend("s1");
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "join s2, set s2, set w1, leave s1");
    assert_eq!(site.server_of("s2"), None);
}

#[test]
fn split_roles_behind_an_address_start_again_after_a_power_cut() {
    let mut file = File::of("s1e s2e s3e s4c s5c w1");
    file.address = Some(BALANCERS[0].into());
    let site = Site::bare(file, None);
    site.succeeds(&site.file.apply_new());
    let named = ["s1", "s2", "s4", "w1"].map(|name| site.server_of(name).unwrap_or_default());
    assert_eq!(named, ["", "s1", "s1", BALANCERS[0]]);
    site.cut_the_power();
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "");

    // Release 0.1 has pointed every server at the address.
    site.with(|world| {
        (0..5).for_each(|index| world.machines[index].server = site.file.address.clone())
    });
    site.cut_the_power();
    site.succeeds(&site.file.apply());
}

#[test]
fn the_third_server_names_a_member_once_two_are_replaced() {
    for damage in [None, Some(Damage::PowerOff)] {
        let prepare = || {
            let mut site = Site::built(File::of("s1 s2 s3 w1"), None);
            damage.inspect(|damage| site.damage("s1", *damage));
            for (old, new) in [("s1", "s4"), ("s2", "s5")] {
                site.file.host(old).stays = false;
                site.add(new);
            }
            let command = site.file.apply();
            (site, command)
        };
        at_every_request(prepare, Fault::Killed, |site, command, _| {
            site.succeeds(command);
            assert_eq!(site.server_of("s3").unwrap(), "s4");
        });
    }
}

#[test]
fn a_rerun_repeats_the_gate_that_has_failed() {
    let mut site = Site::created("s1 w1 w2");
    site.file.has_a_hook = true;
    site.with(|world| world.hook_fails_on = Some(world.by_name["w1"]));
    let apply = with_a_new_setting(&mut site);
    assert_eq!(steps(&site.run(&apply, None)), "change s1, change w1");
    let again = site.run(&apply, None);
    assert!(again.steps.is_empty() && again.error.unwrap().message.starts_with("w1: after-node"));
    let past_it = site.run(&Command { limit: Some("w2"), ..apply.clone() }, None);
    assert!(past_it.steps.is_empty() && past_it.error.is_some());
    site.with(|world| world.hook_fails_on = None);
    assert_eq!(steps(&site.succeeds(&apply)), "run w1, change w2");
}

#[test]
fn an_agent_with_a_full_disk_is_skipped_and_can_be_removed() {
    let mut site = Site::created("s1 w1 w2");
    site.damage("w1", Damage::FullDisk);
    let apply = with_a_new_setting(&mut site);
    let outcome = site.run(&apply, None);
    assert_eq!(steps(&outcome), "change s1, change w2");
    assert_eq!(outcome.error.unwrap().message, "w1: the disk is full");
    site.file.host("w1").stays = false;
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "leave w1");
}

#[test]
fn a_server_that_has_failed_a_minor_is_replaced_as_the_advice_says() {
    let mut site = Site::created("s1 s2 s3");
    let mut broken = File { version: version("1.35.1"), ..site.file.clone() };
    broken.config.insert("debug".into(), FATAL.into());
    assert!(site.run(&broken.apply(), None).error.is_some());
    site.file.host("s1").stays = false;
    site.succeeds(&site.file.apply());
    site.file.host("s1").stays = true;
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "join s1");
}

#[test]
fn a_server_without_its_database_or_with_fewer_roles_is_not_started() {
    let mut site = Site::built(File::of("s1 s2 s3"), None);
    let mut fewer = site.file.clone();
    fewer.hosts[1] = Listed::of("s2c");
    assert!(
        site.is_refused(&fewer.apply())
            .contains("s2 runs etcd, and the file gives it disable-etcd")
    );

    site.stop("s1");
    site.with(|world| world.named("s1").data.as_mut().unwrap().etcd = None);
    for command in [site.file.apply(), site.file.command(Kind::Restart)] {
        assert!(site.is_refused(&command).contains("etcd's data is missing on s1"));
    }
    site.file.host("s1").stays = false;
    site.succeeds(&site.file.apply());
}

#[test]
fn a_dead_member_without_a_node_is_removed_too() {
    let mut site = Site::created("s1 s2 s3");
    site.damage("s3", Damage::PowerOff);
    site.with(|world| world.stores[1].nodes.remove(&world.by_name["s3"]));
    site.file.host("s3").stays = false;
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "remove s3");
}

#[test]
fn a_node_that_fails_during_the_run_is_not_restarted_without_its_drain() {
    let mut site = Site::created("s1 s2 s3");
    site.with(|world| world.fails_after = Some((world.by_name["s1"], world.by_name["s3"])));
    site.file.config.insert("debug".into(), "true".into());
    // The gate would stop the run earlier, at the Node.
    site.file.skips = vec!["gate".parse().unwrap()];
    let mut short = site.file.clone();
    short.hosts.remove(1);
    let outcome = site.run(&short.apply(), None);
    assert_eq!(steps(&outcome), "change s1");
    assert!(outcome.error.unwrap().message.starts_with("s3: it was healthy earlier in this run"));
}

#[test]
fn only_a_run_that_drains_asks_what_would_block_it_and_only_once() {
    let mut site = Site::created("s1 s2 s3 w1");
    site.file.drain = DrainPolicy::Auto;
    let drains_and_listings = |site: &Site, command: &Command| {
        site.with(|world| world.log.clear());
        site.succeeds(command);
        let count = |text: &str| {
            let is_meant = |line: &&String| line.contains(text) && !line.contains("dry ");
            site.with(|world| world.log.iter().filter(is_meant).count())
        };
        (count("drain true"), count("the forecast for"))
    };
    let setting = with_a_new_setting(&mut site);
    assert_eq!(drains_and_listings(&site, &setting), (0, 0));
    assert_eq!(drains_and_listings(&site, &site.file.command(Kind::Restart)), (0, 0));
    site.file.version = version("1.34.2");
    assert_eq!(drains_and_listings(&site, &site.file.apply()), (4, 1));
    site.file.host("w1").stays = false;
    assert_eq!(drains_and_listings(&site, &site.file.apply()), (1, 1));
}

#[test]
fn split_roles_outlive_the_etcd_server_that_they_start_through() {
    let mut site = Site::created("s1e s2e s3e s4c w1");
    site.file.host("s1").stays = false;
    let only_it = Command { limit: Some("s1"), ..site.file.apply() };
    assert!(site.is_refused(&only_it).contains("start through one that is to leave: s2, s3, s4"));
    site.damage("s1", Damage::PowerOff);
    site.cut_the_power();
    site.succeeds(&site.file.apply());
    assert_eq!(site.server_of("s4").unwrap(), "s2");
}

#[test]
fn a_server_in_a_drop_in_is_refused_before_any_restart_and_does_not_stop_a_restore() {
    let mut site = Site::created("s1 s2 s3 w1");
    site.with(|world| world.named("w1").has_a_drop_in = true);
    site.use_a_balancer_of_its_own("w1");
    let backup = site.with(|world| world.back_up(Owner::Site)).unwrap();
    site.succeeds(&site.file.command(Kind::Restore(backup)));
    site.file.address = Some(BALANCERS[0].into());
    let apply = with_a_new_setting(&mut site);
    assert!(site.is_refused(&apply).contains("would override that"));
}

#[test]
fn a_server_that_has_lacked_only_its_quorum_is_not_restarted() {
    let site = Site::created("s1 s2 s3 w1");
    ["s2", "s3"].into_iter().for_each(|server| site.stop(server));
    let only_those = |limit| Command { limit: Some(limit), ..site.file.apply() };
    assert_eq!(steps(&site.succeeds(&only_those("s2"))), "start s2");
    let site = Site::created("s1 s2 s3c w1");
    ["s1", "s2"].into_iter().for_each(|server| site.stop(server));
    site.succeeds(&site.file.apply());
    assert_eq!(site.with(|world| world.named("s3").starts), 1);
}

#[test]
fn an_agent_that_stays_busy_stops_the_run_and_is_not_skipped() {
    let mut site = Site::created("s1 w1 w2");
    site.with(|world| world.named("w1").busy_for = Some(0));
    let apply = with_a_new_setting(&mut site);
    assert!(site.is_refused(&apply).contains("another rke2-install was at work"));
}

#[test]
fn a_broken_server_that_names_one_that_leaves_gets_another_with_its_restart() {
    let mut site = Site::created("s1 s2 s3 s4c w1");
    site.file.host("s1").stays = false;
    site.damage("s4", Damage::Kubelet);
    let applied = site.succeeds(&site.file.apply());
    assert!(steps(&applied).starts_with("change s4"), "{}", steps(&applied));
    assert_eq!(site.server_of("s4").unwrap(), "s2");
}
