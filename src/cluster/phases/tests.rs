//! The rules of a rollout, on examples and on random clusters whose steps are played.

use super::*;
use crate::checks::Verdict;
use crate::checks::members::Member;
use crate::cluster::file::ClusterFile;
use crate::cluster::protocol::facts::{Facts, Parts};
use crate::cluster::rules::{self, Founding};
use crate::cluster::samples::{self, NEW, OLD, file, view};
use proptest::prelude::*;
use proptest::sample::select;

const SIX: &str = "servers: {hosts: [s1, s2, s3]}\nagents: {a: {hosts: [w1, w2, w3]}}\n";

/// As a dry run would tell it.
fn waves(view: &View<'_>) -> Vec<Wave> {
    let work = |host: &Seen<'_>| match &host.facts {
        Some(facts) if facts.version.as_ref() != Some(&view.file.version) => Work::Disruptive,
        _ => Work::None,
    };
    of_an_apply(view, &view.hosts.iter().map(work).collect::<Vec<_>>(), &[])
}

fn plan(view: &View<'_>) -> String {
    let wave = |wave: &Wave| {
        let names: Vec<&str> =
            wave.hosts.iter().map(|&host| view.file.hosts[host].name.as_str()).collect();
        let action = format!("{:?}", wave.action);
        format!("{} {}", action.split('(').next().unwrap(), names.join("+"))
    };
    crate::text::list(waves(view).iter().map(wave))
}

fn refusals(view: &View<'_>, founding: Founding) -> Vec<&'static str> {
    let checks = rules::of_an_apply(view, founding);
    checks
        .iter()
        .filter(|check| check.verdict == Verdict::Fail)
        .map(|check| check.id.name())
        .collect()
}

#[test]
fn each_state_of_six_hosts_has_its_order() {
    let file = file(&format!("{SIX}rollout: {{at-once: 2}}"));
    for (letters, wanted) in [
        ("bbbbbb", "Found s1, Join s2, Join s3, Join w1+w2+w3, Point s1"),
        ("nnnnnn", ""),
        ("nnbnnb", "Join s3, Join w3"),
        ("oooooo", "BackUp s1, Change s1, Change s2, Change s3, Change w1+w2, Change w3"),
        ("nooogo", "Change s2, Change s3, Change w1+w3"),
        ("sssnnn", "Start s1+s2+s3, Change s1, Change s2, Change s3"),
        ("oounon", "Change s3, Change s1, Change s2, Change w2"),
        ("nnnouo", "Change w2, Change w1+w3"),
    ] {
        assert_eq!(plan(&view(&file, letters)), wanted, "{letters}");
    }
}

#[test]
fn a_server_is_replaced_before_it_leaves_unless_it_is_dead() {
    let file = file(
        "servers: {hosts: [{host: s1, state: absent}, s2, s3, s4]}\nagents: {a: {hosts: [w1]}}",
    );
    assert_eq!(plan(&view(&file, "nnnbn")), "Join s4, Point s2+s3+w1, Remove s1");
    assert_eq!(plan(&view(&file, "gnnbn")), "Forget s1, Join s4, Point s2+s3+w1");
    assert_eq!(plan(&view(&file, "unnbn")), "Remove s1, Join s4, Point s2+s3+w1");
}

#[test]
fn a_lone_server_and_one_that_the_file_exempts_get_no_server_to_join() {
    let lone = file("address: lb\nservers: {hosts: [s1]}\nagents: {a: {hosts: [w1]}}");
    assert_eq!(plan(&view(&lone, "bb")), "Found s1, Join w1");
    let exempt = file("servers: {hosts: [{host: s1, config: {server: null}}, s2, s3]}");
    assert_eq!(plan(&view(&exempt, "bbb")), "Found s1, Join s2, Join s3");
}

#[test]
fn what_could_split_or_strand_a_cluster_is_refused() {
    let file = file(SIX);
    let refused = |view: &View<'_>| refusals(view, Founding::Allowed);
    assert_eq!(refusals(&view(&file, "bbbbbb"), Founding::Refused), ["cluster.new"]);
    assert_eq!(refused(&view(&file, "bbbbbb")), [""; 0]);
    assert_eq!(refused(&view(&file, "bbgbbb")), ["cluster.new"]);
    assert_eq!(refused(&view(&file, "bbbbbn")), ["cluster.new"]);

    let changed = |letters, index: usize, change: &dyn Fn(&mut Facts)| {
        let mut view = view(&file, letters);
        change(view.hosts[index].facts.as_mut().unwrap());
        refused(&view)
    };
    let other_ca = Some(crate::digest::Sha256::of(b"other"));
    assert_eq!(
        changed("nnnnnn", 4, &|w2| w2.membership.as_mut().unwrap().ca = other_ca),
        ["cluster.ca"]
    );
    assert_eq!(
        changed("nnnnnn", 4, &|w2| w2.role = Some(crate::host::Role::Server)),
        ["cluster.type"]
    );
    assert_eq!(changed("nnnnnb", 5, &|w3| w3.host_name = Some("w2".into())), ["cluster.name"]);

    // The oldest node counts, also if it is out of reach.
    let mut behind = view(&file, "ooooog");
    assert_eq!(refused(&behind), [""; 0]);
    behind.nodes[5].version = Some("v1.33.9+rke2r1".parse().unwrap());
    assert_eq!(refused(&behind), ["cluster.version"]);

    let mut limited = view(&file, "nooooo");
    limited.hosts.iter_mut().for_each(|host| host.is_selected = host.index == 1);
    assert_eq!(refused(&limited), [""; 0]);
    limited.hosts[3].is_selected = true;
    assert_eq!(refused(&limited), ["cluster.version"]);
}

#[test]
fn a_healthy_server_waits_for_all_others_and_a_broken_one_for_none() {
    let file = file(SIX);
    let waits = |letters, target| rules::unwell_peer(&view(&file, letters), &[], target);
    assert_eq!(waits("nnnuus", 0), None);
    assert_eq!(waits("nunnnn", 0).unwrap(), "s2 is not healthy: it crashes");
    assert_eq!(waits("nsbnnn", 2).unwrap(), "s2 is stopped");
    assert_eq!(waits("nuunnn", 1), None);

    let waits_for = |name: &str, answers, learner| {
        let address = [192, 0, 2, 9].into();
        let name = format!("{name}-0a1b2c3d");
        let member = Member { id: 1, name, address, learner, answers, this_server: false };
        rules::unwell_peer(&view(&file, "nnnnnn"), &[member], 0).is_some()
    };
    assert!(waits_for("unlisted", false, false) && waits_for("s2", true, true));
    assert!(!waits_for("s2", true, false) && !waits_for("s1", false, false));

    let mut with_an_id = view(&file, "nnnnnn");
    let own = with_an_id.hosts[0].facts.as_mut().unwrap().membership.as_mut().unwrap();
    (own.node_name, own.name_without_id) = ("s1-99999999".into(), Some("s1".into()));
    let (name, address) = ("s1-0a1b2c3d".into(), [192, 0, 2, 1].into());
    let member =
        Member { id: 1, name, address, learner: false, answers: false, this_server: false };
    assert_eq!(rules::unwell_peer(&with_an_id, &[member], 0), None);
}

/// What a host is before the run, what it runs, and whether the file keeps it.
type Drawn = (char, Parts, bool);

fn drawn(
    servers: &[Drawn],
    agents: &[Drawn],
    at_once: usize,
    has_an_address: bool,
) -> (ClusterFile, String) {
    let hosts = |kind: &str, drawn: &[Drawn]| {
        crate::text::list(drawn.iter().enumerate().map(|(index, (_, parts, stays))| {
            let state = if *stays || kind == "s" && index == 0 { "present" } else { "absent" };
            let config = match parts {
                Parts::OnlyEtcd if kind == "s" => "disable-apiserver: true",
                Parts::NoEtcd if kind == "s" && index > 0 => "disable-etcd: true",
                _ => "",
            };
            format!("{{host: {kind}{index}, state: {state}, config: {{{config}}}}}")
        }))
    };
    let text = format!(
        "servers: {{hosts: [{}]}}\nagents: {{a: {{hosts: [{}]}}}}\nrollout: {{at-once: {at_once}}}\n{}",
        hosts("s", servers),
        hosts("w", agents),
        if has_an_address { "address: lb" } else { "" },
    );
    (file(&text), servers.iter().chain(agents).map(|(letter, ..)| letter).collect())
}

fn clusters() -> impl Strategy<Value = (Vec<Drawn>, Vec<Drawn>, usize, bool)> {
    let hosts = |count| {
        let letter = select("bbbooonnnsug".chars().collect::<Vec<_>>());
        let parts =
            select(vec![Parts::OnlyEtcd, Parts::Everything, Parts::Everything, Parts::NoEtcd]);
        prop::collection::vec((letter, parts, prop::bool::weighted(0.8)), count)
    };
    (hosts(1..6), hosts(0..8), 1..4usize, any::<bool>())
}

#[test]
fn an_agent_joins_an_api_server_if_the_address_may_lead_to_an_etcd_only_one() {
    let urls = |servers: &str| {
        let file =
            file(&format!("address: lb\nservers: {servers}\nagents: {{a: {{hosts: [w1]}}}}"));
        let view = view(&file, "nnb");
        let agent = &view.hosts[2];
        assert_eq!(view.join_url_for(&view.hosts[1]), file.address);
        [view.join_url_for(agent), view.new_url_for(agent)].map(|url| Some(url?.host().to_string()))
    };
    assert_eq!(urls("{hosts: [s1, s2]}"), [Some("lb".into()), None]);
    assert_eq!(
        urls("{hosts: [{host: s1, config: {disable-apiserver: true}}, s2]}"),
        [Some("192.0.2.2".into()), Some("lb".into())]
    );
}

/// What a step that succeeds does to the facts.
fn play(view: &mut View<'_>, host: usize, action: Action) {
    let file = view.file;
    let joined = view.join_url_for(&view.hosts[host]).map(|url| url.to_string());
    let pointed = view.new_url_for(&view.hosts[host]).map(|url| url.to_string());
    let earlier = view.hosts[host].membership().and_then(|own| own.server.clone());
    let mut becomes = |version: &str, server: Option<String>| {
        let mut facts = samples::member(file, host, version);
        facts.membership.as_mut().unwrap().server = server;
        view.hosts[host].facts = Some(facts);
        view.nodes.retain(|node| node.name != file.hosts[host].name);
        view.nodes.push(samples::node(file, host, version));
    };
    match action {
        Action::BackUp => {}
        Action::Found => becomes(NEW, None),
        Action::Join => becomes(NEW, joined),
        Action::Start | Action::Restart | Action::Change(_) => becomes(NEW, earlier),
        Action::Point => becomes(NEW, pointed.or(earlier)),
        Action::Forget | Action::Remove => {
            view.nodes.retain(|node| node.name != file.hosts[host].name);
            view.hosts[host].facts.iter_mut().for_each(|facts| *facts = samples::bare(file, host));
        }
    }
}

fn assert_is_safe(view: &View<'_>, wave: &Wave, at_once: usize, has_a_backup: bool) {
    let action = wave.action;
    let seen = || wave.hosts.iter().map(|&host| &view.hosts[host]);
    assert!(seen().all(|host| host.facts.is_some() || action == Action::Forget));
    assert!(
        seen().all(|host| host.spec.stays() != matches!(action, Action::Forget | Action::Remove)
            || action == Action::BackUp)
    );
    if action == Action::Found {
        assert!(view.hosts.iter().all(|host| !host.is_a_member()));
    }
    if !action.disturbs() {
        return;
    }
    let version =
        |host: &Seen<'_>| host.facts.as_ref().unwrap().version.as_ref().map(ToString::to_string);
    if let Some(server) = seen().find(|host| host.spec.is_a_server()) {
        assert_eq!(wave.hosts.len(), 1);
        assert_eq!(rules::unwell_peer(view, &[], server.index), None);
        let is_the_first = view.member_servers().all(|other| version(other).unwrap() == OLD);
        let has_data = view.member_servers().any(|other| other.membership().unwrap().holds_data);
        assert!(!is_the_first || !has_data || has_a_backup || action == Action::Remove);
    } else if action != Action::Remove {
        let mut staying = view.servers().filter(|server| server.spec.stays());
        assert!(staying.all(|server| server.is_healthy() && version(server).unwrap() == NEW));
        assert!(action == Action::Join || wave.hosts.len() <= at_once);
    }
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 2000, max_global_rejects: 20_000, ..crate::text::seeded() })]

    /// The run is cut off after some of its waves, and run again.
    #[test]
    fn every_wave_is_safe_and_a_rerun_finishes((servers, agents, at_once, has_an_address) in clusters(), cut in 0..12usize) {
        let (file, letters) = drawn(&servers, &agents, at_once, has_an_address);
        let mut view = view(&file, &letters);
        prop_assume!(view.servers().all(|server| server.facts.is_some() || !server.spec.stays()));
        prop_assume!(refusals(&view, Founding::Allowed).is_empty());
        // A cluster whose last working server leaves first has nothing to go on with.
        prop_assume!(view.founder().is_some() || view.member_servers().any(|server| server.spec.stays() || server.is_healthy()));
        let untouched: Vec<usize> = (0..letters.len()).filter(|&index| letters.as_bytes()[index] == b'n' && file.hosts[index].stays()).collect();

        let mut has_a_backup = false;
        for most in [cut, usize::MAX] {
            for wave in waves(&view).into_iter().take(most) {
                assert_is_safe(&view, &wave, at_once, has_a_backup);
                prop_assert!(!wave.action.disturbs() || wave.hosts.iter().all(|host| !untouched.contains(host)));
                has_a_backup |= wave.action == Action::BackUp;
                wave.hosts.iter().for_each(|&host| play(&mut view, host, wave.action));
            }
        }
        prop_assert_eq!(plan(&view), "");
        let staying = view.servers().filter(|server| server.spec.stays()).count();
        for host in view.hosts.iter().filter(|host| host.facts.is_some()) {
            prop_assert_eq!(host.is_healthy(), host.spec.stays());
            prop_assert!(!host.spec.stays() || staying == 1 || host.membership().unwrap().server.is_some());
        }
    }

    #[test]
    fn healthy_servers_that_run_only_etcd_go_first((servers, agents, at_once, has_an_address) in clusters()) {
        let (file, letters) = drawn(&servers, &agents, at_once, has_an_address);
        let view = view(&file, &"o".repeat(letters.len()));
        for waves in [waves(&view), of_a_restart(&view)] {
            let restarted = waves.iter().filter(|wave| matches!(wave.action, Action::Change(_) | Action::Restart));
            let ranks: Vec<_> = restarted.flat_map(|wave| &wave.hosts).map(|&host| &view.hosts[host]).map(|host| (!host.spec.is_a_server(), host.parts())).collect();
            prop_assert!(ranks.is_sorted());
            prop_assert_eq!(ranks.len(), file.hosts.iter().filter(|host| host.stays()).count());
        }
    }
}
