//! Rotations of the token, each as one fixed story.

use super::file::{Command, Kind};
use super::operator::{At, Fault};
use super::rows::steps;
use super::site::Site;
use super::tokens::{Datastore, FIRST, OfAStore, Passwords};
use super::world::{Damage, Owner};
use std::time::Duration;

impl Site {
    pub fn rotation(&self) -> Command {
        self.file.command(Kind::RotateToken)
    }

    fn a_server(&self) -> usize {
        let name = self.file.staying(|host| host.is_a_server()).next().unwrap();
        self.with(|world| world.by_name[name])
    }

    pub fn tokens(&self) -> OfAStore {
        let server = self.a_server();
        self.with(|world| world.stores[world.working_store(server).unwrap()].tokens.clone())
    }

    pub fn has_rotated(&self, before: &OfAStore) {
        let server = self.a_server();
        self.with(|world| world.check_the_rotation(server, before));
        self.require(self.with(|world| world.violations.is_empty()), "the rotation is not whole");
    }

    /// As if the cluster had had it from its first start on.
    pub fn use_an_agent_token(&self) {
        let server = self.a_server();
        self.with(|world| {
            let store = world.working_store(server).unwrap();
            world.stores[store].tokens.passwords.of_agents = Some("of-agents".into());
            for host in &self.file.hosts {
                let tokens = &mut world.named(&host.name).tokens;
                match &mut tokens.started_with {
                    Some(started) => {
                        started.of_agents = Some("of-agents".into());
                        tokens.for_agents = Some("of-agents".into());
                    }
                    None => tokens.configured = Some("of-agents".into()),
                }
            }
        });
    }

    /// `rke2 token rotate` on that server, and nothing else.
    pub fn rotate_by_hand(&self, name: &str) {
        self.note(format!("{name}: the token is rotated by hand"));
        let old = self.tokens().passwords;
        self.with(|world| {
            let new =
                Passwords { server: format!("by-hand-{}", world.next_number()), ..old.clone() };
            world.rotate_by_hand(world.by_name[name], &old.server, new).unwrap();
        });
    }

    pub fn fail_a_rotation_by_hand(&self, name: &str) {
        self.note(format!("{name}: a rotation by hand fails"));
        let old = self.tokens().passwords;
        self.with(|world| {
            world.etcd_fails_the_rotation = true;
            let new = Passwords { server: "never-in-force".into(), ..old.clone() };
            world.rotate_by_hand(world.by_name[name], &old.server, new).unwrap_err();
        });
    }

    fn with_the_datastore(hosts: &str, datastore: Datastore) -> Self {
        let site = Self::created(hosts);
        site.with(|world| world.datastore = datastore);
        site
    }
}

/// Kills a rotation at each of its changes in turn. After `meanwhile`, the same command must finish it.
fn kill_at_every_change(prepare: impl Fn() -> Site, meanwhile: impl Fn(&Site)) {
    for at in 0.. {
        let site = prepare();
        let before = site.tokens();
        if !site.run(&site.rotation(), Some((Fault::Killed, At::Change(at)))).has_met_its_fault {
            assert!(at > 8);
            return site.has_rotated(&before);
        }
        site.simulation.pass(Duration::from_secs(20));
        meanwhile(&site);
        site.succeeds(&site.rotation());
        site.has_rotated(&before);
    }
}

#[test]
fn a_rotation_has_its_order_and_shows_no_token() {
    let site = Site::created("s1c s2e s3 s4e w1 w2");
    let before = site.tokens();
    let rotated = site.succeeds(&site.rotation());
    assert_eq!(
        steps(&rotated),
        "make s2, rotate s2, take s1, take s2, take s3, take s4, restart s2, restart s4, \
         restart s3, restart s1, revoke s1, take w1, take w2, prove s1, prove s2, prove s3, prove s4"
    );
    site.has_rotated(&before);
    let plan = rotated.said.iter().find(|line| line.starts_with("This run will")).unwrap();
    assert!(
        rotated.steps.iter().filter(|step| step.contains(": ")).all(|step| plan.contains(step)),
        "{plan}"
    );
    let OfAStore { passwords, bootstrap, .. } = site.tokens();
    let said = rotated.said.concat();
    assert!(!said.contains(&passwords.server) && !said.contains(&bootstrap[0]), "{said}");
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "");
}

#[test]
fn a_rotation_that_is_killed_at_any_change_is_finished_even_after_a_power_cut() {
    for has_an_agent_token in [false, true] {
        for at in 0.. {
            let site = Site::created("s1 s2 s3 w1");
            if has_an_agent_token {
                site.use_an_agent_token();
            }
            let before = site.tokens();
            if !site.run(&site.rotation(), Some((Fault::Killed, At::Change(at)))).has_met_its_fault
            {
                assert!(at > 15);
                break;
            }
            site.simulation.pass(Duration::from_secs(20));
            let halfway = site.tokens().passwords;
            let is_over =
                site.with(|world| world.machines.iter().all(|own| own.tokens.rotation.is_none()));
            site.cut_the_power();
            site.succeeds(&site.rotation());
            site.has_rotated(&before);
            let is_finished =
                halfway == before.passwords || is_over || site.tokens().passwords == halfway;
            site.require(is_finished, "the rerun has begun another rotation");
        }
    }
}

#[test]
fn a_rotation_that_etcd_has_failed_keeps_restarts_away_and_is_repeated() {
    for has_a_power_cut in [false, true] {
        let site = Site::created("s1 s2 s3 w1");
        let before = site.tokens();
        site.with(|world| world.etcd_fails_the_rotation = true);
        assert!(site.run(&site.rotation(), None).error.is_some());
        for command in [site.file.apply(), site.file.command(Kind::Restart)] {
            assert!(site.is_refused(&command).contains("halfway through the rotation"));
        }
        if has_a_power_cut {
            site.cut_the_power();
        }
        assert!(!steps(&site.succeeds(&site.rotation())).contains("make"));
        site.has_rotated(&before);
    }
}

#[test]
fn an_apply_finishes_a_rotation_by_hand_and_asks_nothing_more_where_none_is_stale() {
    let site = Site::built(super::file::File::of("s1 s2 s3 w1"), None);
    site.succeeds(&site.file.apply());
    site.rotate_by_hand("s2");
    assert!(site.is_refused(&site.file.command(Kind::Restart)).contains("s1, s2, s3"));
    assert_eq!(
        steps(&site.succeeds(&site.file.apply())),
        "take s1, take s2, take s3, restart s1, restart s2, restart s3, take w1, restart w1"
    );
    site.with(|world| world.questions_about_tokens = 0);
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "");
    assert_eq!(site.with(|world| world.questions_about_tokens), 0);

    // The only server has no token in its config, and has yet to restart.
    let site = Site::created("s1");
    site.rotate_by_hand("s1");
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "restart s1");
}

#[test]
fn a_server_that_has_tried_the_old_token_through_the_rotator_starts_again() {
    let site = Site::created("s1 s2 s3");
    site.rotate_by_hand("s1");
    site.with(|world| world.named("s2").tokens.passwd_is_newer = true);
    site.cut_the_power();
    site.succeeds(&site.file.apply());
    assert!(site.with(|world| world.named("s2").is_up()));
}

#[test]
fn no_server_is_restarted_while_none_has_the_token_of_the_data() {
    let site = Site::created("s1");
    site.fail_a_rotation_by_hand("s1");
    for command in [site.file.apply(), site.file.command(Kind::Restart)] {
        assert!(site.is_refused(&command).contains("no server in the file has the token"));
    }
}

#[test]
fn an_agent_that_misses_a_rotation_gets_its_token_from_the_next_apply() {
    let mut site = Site::created("s1 w1 w2 w3");
    site.damage("w1", Damage::PowerOff);
    site.file.host("w2").is_in_maintenance = true;
    let rotated = site.run(&site.rotation(), None);
    assert!(rotated.error.is_some() && rotated.said.concat().contains("certificates: w1, w2"));
    assert!(steps(&rotated).ends_with("take w3, prove s1"));
    site.mend("w1");
    site.file.host("w2").is_in_maintenance = false;
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "take w1, take w2");
}

#[test]
fn a_rotation_that_would_leave_a_server_out_is_refused() {
    let site = Site::created("s1 s2 s3");
    let [mut unlisted, mut resting, mut absent] = [(); 3].map(|()| site.file.clone());
    unlisted.hosts.pop();
    resting.host("s3").is_in_maintenance = true;
    absent.host("s3").stays = false;
    for file in [unlisted, resting, absent] {
        assert!(site.is_refused(&file.command(Kind::RotateToken)).contains("start again: s3"));
    }
}

#[test]
fn a_backup_from_before_a_rotation_is_restored() {
    let site = Site::created("s1 s2 s3 w1");
    let before = site.tokens().passwords;
    let backup = site.with(|world| world.back_up(Owner::Site)).unwrap();
    site.succeeds(&site.rotation());
    site.succeeds(&site.file.command(Kind::Restore(backup)));
    assert_eq!(site.tokens().passwords, before);
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "");
}

#[test]
fn the_files_token_is_rotated_to_only_if_no_server_has_had_it() {
    let mut site = Site::created("s1 s2 s3");
    site.file.token = Some(FIRST);
    assert!(site.is_refused(&site.rotation()).contains("has that one already"));
    site.rotate_by_hand("s1");
    assert!(site.is_refused(&site.rotation()).contains("has that one already"));
    site.file.token = Some("abcdef.0123456789abcdef");
    assert!(site.is_refused(&site.rotation()).contains("would not take it"));
    site.file.token = Some("another");
    site.succeeds(&site.rotation());
    assert_eq!(site.tokens().passwords.server, "another");
}

#[test]
fn a_server_without_etcd_that_goes_down_midway_starts_again() {
    for hosts in ["s1e s2c w1", "s1e s2c s3e s4e s5c w1", "s1 s2c s3 s4"] {
        kill_at_every_change(|| Site::created(hosts), |site| site.stop("s2"));
        kill_at_every_change(|| Site::created(hosts), |site| site.restart_by_hand("s2"));

        for disturb in [Site::stop, Site::restart_by_hand] {
            let site = Site::created(hosts);
            site.rotate_by_hand("s1");
            disturb(&site, "s2");
            site.succeeds(&site.file.apply());
        }
    }
}

#[test]
fn an_apply_mends_the_server_on_which_a_rotation_by_hand_has_failed() {
    // Only the second has a token in its config.
    for server in ["s1", "s2"] {
        let site = Site::built(super::file::File::of("s1 s2 s3 w1"), None);
        site.fail_a_rotation_by_hand(server);
        assert!(site.is_refused(&site.file.command(Kind::Restart)).ends_with(server));
        let mended = site.succeeds(&site.file.apply());
        assert_eq!(steps(&mended), format!("take {server}, restart {server}, set s1"));
        site.cut_the_power();
        assert_eq!(steps(&site.succeeds(&site.file.apply())), "");
    }
}

#[test]
fn a_server_with_sqlite_is_rotated_wherever_the_run_stops() {
    let prepare = || Site::with_the_datastore("s1 w1", Datastore::Sqlite);
    kill_at_every_change(prepare, Site::cut_the_power);

    let site = prepare();
    let before = site.tokens();
    site.with(|world| world.etcd_fails_the_rotation = true);
    assert!(steps(&site.run(&site.rotation(), None)).starts_with("make s1"));
    site.cut_the_power();
    site.succeeds(&site.rotation());
    site.has_rotated(&before);
}

#[test]
fn an_external_datastore_is_rotated_by_hand_as_the_refusal_says() {
    let site = Site::with_the_datastore("s1 s2 w1", Datastore::External);
    assert!(site.is_refused(&site.rotation()).contains("the datastore is external"));
    let is_in_doubt = || site.is_refused(&site.file.apply()).contains("no running server shows");

    site.fail_a_rotation_by_hand("s2");
    assert!(is_in_doubt());
    site.with(|world| world.named("s2").tokens.passwd_is_newer = false);
    site.restart_by_hand("s2");
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "");

    site.rotate_by_hand("s2");
    assert!(is_in_doubt());
    site.with(|world| {
        let tokens = &mut world.named("s2").tokens;
        tokens.configured = tokens.written.clone();
    });
    site.restart_by_hand("s2");
    assert_eq!(steps(&site.succeeds(&site.file.apply())), "take s1, restart s1");
}

#[test]
fn a_windows_agent_gets_its_token_also_if_its_connection_is_cut() {
    let prepare = || {
        let mut file = super::file::File::of("s1 w1 win1");
        file.config.insert("cni".into(), "calico".into());
        let site = Site::built(file, None);
        site.use_an_agent_token();
        site.succeeds(&site.file.apply());
        site
    };
    kill_at_every_change(prepare, |_| {});

    let mut outlasted = 0;
    for at in 0.. {
        let site = prepare();
        let before = site.tokens();
        let cut = site.run(&site.rotation(), Some((Fault::LostAnswer, At::Change(at))));
        if !cut.has_met_its_fault {
            assert!(steps(&cut).contains("take w1, take win1, restart w1, restart win1"));
            break;
        }
        if site.with(|world| world.log.iter().any(|line| line.contains("win1: LostAnswer"))) {
            site.require(cut.error.is_none(), "the cut has ended the run");
            site.has_rotated(&before);
            outlasted += 1;
        }
    }
    assert!(outlasted >= 2);
}
