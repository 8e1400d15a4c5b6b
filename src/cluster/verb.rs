//! The one course of every verb that changes hosts: probe, check, dry run, plan, stage, and only
//! then change.

use super::blocked_drains::BlockedDrains;
use super::engine::Engine;
use super::hosts::Hosts;
use super::lock::{ClusterLock, Waited};
use super::phases::{self, Phase};
use super::plan::{self, Plan};
use super::rules::{self, Creation};
use super::staging::Staging;
use super::view::View;
use super::{address, dry_run, network, probe, rotation};
use crate::backup::BackupSource;
use crate::error::Result;
use crate::host::system;
use crate::request::cluster::Reboot;
use crate::request::cluster::{Asking, Data};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb<'a> {
    Apply(Creation),
    Restart,
    Reboot(&'a Reboot),
    RotateToken,
    Restore(&'a BackupSource),
    Uninstall(Data),
}

impl Verb<'_> {
    pub fn phases(self) -> &'static [Phase] {
        match self {
            Self::Apply(_) => phases::APPLY,
            Self::Restart => phases::RESTART,
            Self::Reboot(_) => phases::REBOOT,
            Self::RotateToken => phases::ROTATE_TOKEN,
            Self::Restore(_) => phases::RESTORE,
            Self::Uninstall(_) => phases::UNINSTALL,
        }
    }

    pub fn is_a_restore(self) -> bool {
        matches!(self, Self::Restore(_))
    }
}

/// Returns the plan's text.
pub fn run<'a>(verb: Verb<'a>, hosts: &'a Hosts<'a>, asking: Asking) -> Result<String> {
    let mut view = probe::empty_view(hosts);
    if let Verb::Restore(BackupSource::Kept(snapshot)) = verb {
        view.snapshot = Some(snapshot);
    }
    probe::skip_unreached_agents(hosts, &mut view)?;
    hosts.enforce(rules::leaves_enough_servers(verb, &view))?;
    let mut lock = if hosts.context.dry_run { None } else { Some(ClusterLock::claim(hosts)?) };
    survey(verb, hosts, &mut view)?;
    if let Some(lock) = &mut lock
        && lock.take_the_lease()? == Waited::Yes
    {
        survey(verb, hosts, &mut view)?;
    }
    hosts.enforce(rules::check(verb, &view))?;
    if let Verb::Uninstall(_) = verb {
        hosts.enforce(rules::uninstall_strands_nobody(&view, &stored_members(hosts, &view)))?;
    }
    Engine::skip_absent_agents_that_are_alive(verb, hosts, &mut view);

    let staging = Staging::new(hosts, verb);
    staging.note_the_new_archives(&mut view)?;
    let mut dry_runs = dry_run::on_hosts(verb, hosts, &mut view, &staging)?;
    if asking.may_reboot {
        dry_runs.foresee_the_reboots();
    }
    address::check_beforehand(verb, hosts, &mut view, &dry_runs)?;
    network::check_beforehand(verb, hosts, &view, &dry_runs)?;
    let plan = Plan::forecast(verb.phases(), &view);
    let steps = || plan.steps.iter().map(|planned| planned.step);
    hosts.enforce(rules::can_be_directed(&view, steps()))?;
    hosts.enforce(rules::spares_no_other_server(&view, steps()))?;
    let own = rules::OwnMachine { boot_id: system::boot_id(), host_name: system::host_name() };
    hosts.enforce(rules::reboots_spare_the_run(&view, &own, steps()))?;
    hosts.enforce(rules::images_reach_every_node(&view, &Vec::from_iter(steps())))?;
    // Without the Nodes the plan may lack steps, which only a run that brings an API back can make up for.
    let changes_a_server =
        steps().any(|step| view.host(step.host).is_ok_and(|host| host.spec.is_a_server()));
    if matches!(verb, Verb::Apply(_) | Verb::Restart | Verb::Reboot(_))
        && view.expects_an_api()
        && !changes_a_server
    {
        view.cluster()?;
    }
    let blocked = BlockedDrains::forecast(hosts, &view, &plan.drained_hosts())?;
    let text = plan.text(hosts, &view, &dry_runs, &blocked);
    blocked.enforce(hosts).inspect_err(|_| hosts.context.console.info(text.trim_end()))?;
    let Some(lock) = lock else {
        plan.report(hosts, &dry_runs);
        return Ok(text);
    };
    if !plan.steps.is_empty() {
        plan::get_consent(
            &text,
            plan.grave_question(verb, hosts, &view, &dry_runs),
            asking,
            hosts,
        )?;
    }
    let staged = staging.stage_for(&plan, &dry_runs, &mut view)?;
    Engine::new(verb, hosts, view, lock, asking).run(&plan, staged, dry_runs.restoring)?;
    Ok(text)
}

/// Asks all hosts and the API, and refuses a cluster that is not the file's.
fn survey<'a>(verb: Verb<'_>, hosts: &Hosts<'a>, view: &mut View<'a>) -> Result<()> {
    probe::refresh_all(hosts, view)?;
    view.set_cluster(probe::cluster_with_patience(hosts, view));
    hosts.enforce(rules::identity(view))?;
    if let Verb::Apply(creation) = verb {
        hosts.enforce(rules::may_create(view, creation))?;
    }
    if !matches!(verb, Verb::Restore(_) | Verb::Uninstall(_)) {
        view.server_token = rotation::token_in_force(hosts, view)?;
    }
    // Without a healthy API server, the run may still bring one back.
    if view.has_a_healthy_api() {
        view.cluster()?;
    }
    Ok(())
}

/// Only where no etcd runs, and so none can be asked.
fn stored_members(hosts: &Hosts<'_>, view: &View<'_>) -> Vec<Result<Vec<std::net::IpAddr>>> {
    if view.member_lists().next().is_some() {
        return Vec::new();
    }
    let servers = hosts.those(view.member_servers().filter(|server| server.runs_etcd()));
    hosts.side_by_side(&servers, |server| {
        server.stored_members().map_err(|error| server.named_in(error))
    })
}
