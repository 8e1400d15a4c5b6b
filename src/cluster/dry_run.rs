//! A dry run on every host. It tells who has work to do, and finds what would stop any of them.

use super::host::{Host, Volume};
use super::hosts::Hosts;
use super::joining::{self, Redirection};
use super::operator::Upload;
use super::probe::{self, each_that_can};
use super::protocol::Tokens;
use super::protocol::facts::Facts;
use super::protocol::job::{Job, Ran, Staged, Task};
use super::rebuild::Inheritance;
use super::record::Unfinished;
use super::staging::Staging;
use super::step::{Action, Step};
use super::verb::Verb;
use super::view::{Seen, View, Work, no_cluster};
use super::{forecast, jobs, labels, reboots, rotation, rules, tokens};
use crate::backup::BackupSource;
use crate::checks::CheckId;
use crate::config::Token;
use crate::error::Result;
use crate::host::Role;
use crate::node::layout::PROFILE_SCRIPT;
use crate::plan::{Chore, Description, Step as _, StepKind};
use std::collections::BTreeMap;

/// What this tool would also do on a node that the scripts have built. It waits for a real change.
const OF_AN_ADOPTION: [StepKind; 6] = [
    StepKind::ProtectConfig,
    StepKind::AddToPath,
    StepKind::RegisterService,
    StepKind::EnableService,
    StepKind::ReloadUnits,
    StepKind::RestartService,
];

/// Stands for a token that the run has yet to make.
const NOT_MADE_YET: &str = "not-made-yet";
/// The backup's name among the target's uploads, which is also what the target's messages call it.
const BACKUP: &str = "the backup";

#[derive(Default)]
pub struct DryRuns {
    /// By the host's place in the file.
    pub runs: BTreeMap<usize, Ran>,
    pub restoring: Option<Restoring>,
}

/// A backup that the target has proved.
pub struct Restoring {
    /// The target's task.
    pub task: Task,
    pub inheritance: Inheritance,
    /// When the data was saved.
    pub saved: String,
}

impl DryRuns {
    /// For `apply --reboot`.
    pub fn foresee_the_reboots(&mut self) {
        for ran in self.runs.values_mut().filter(|ran| ran.has_the_step(StepKind::EnableFeature)) {
            ran.steps.push(Chore::Reboot.describe());
        }
    }

    /// The dry run that describes this step, if there is one.
    pub fn of(&self, step: Step) -> Option<&Ran> {
        self.runs.get(&step.host).filter(|_| step.action.reaches_the_goal())
    }
}

/// Also sets each member's work in the view.
pub fn on_hosts<'a>(
    verb: Verb<'_>,
    hosts: &Hosts<'a>,
    view: &mut View<'a>,
    staging: &Staging<'_>,
) -> Result<DryRuns> {
    let mut dry_runs = DryRuns::default();
    match verb {
        Verb::Apply(_) => {
            dry_runs.runs.extend(on_members(hosts, view, staging)?);
            hosts.enforce(rules::drift(view, &dry_runs.runs))?;
            on_those_that_leave(hosts, view)?;
            dry_runs.runs.extend(on_newcomers(verb, hosts, view, staging)?);
        }
        Verb::Restore(backup) => {
            let (target, ran, restoring) = on_the_target(backup, hosts, view, staging)?;
            hosts.enforce(rules::backup_is_of_this_cluster(view, &ran.fields))?;
            let others = places(view, |host| host.is_a_managed_member() && host.index != target);
            dry_runs.runs.extend(each_that_can(hosts, view, &others, |host, _, view| {
                rehearse(host, jobs::configure(view.file, host.spec))
            })?);
            dry_runs.runs.extend(on_newcomers(verb, hosts, view, staging)?);
            dry_runs.runs.insert(target, ran);
            dry_runs.restoring = Some(restoring);
        }
        Verb::Restart => {
            // A server that is stopped only starts, and needs no restart after that.
            let is_restarted = |host: &Seen<'_>| {
                host.is_a_managed_member() && !(host.spec.is_a_server() && host.is_stopped())
            };
            let members = places(view, is_restarted);
            let runs = each_that_can(hosts, view, &members, |host, seen, view| {
                let restart = Job::new(Task::Restart).skipping(CheckId::EtcdQuorum);
                rehearse(host, draining_if_known(restart, view, seen, Action::Restart))
            })?;
            runs.iter().for_each(|(index, _)| view.set_work(*index, Work::Disruptive));
        }
        Verb::Reboot(request) => {
            let members = places(view, |host| host.is_a_managed_member());
            view.rebooting = Some(reboots::survey(request, hosts, view, &members)?);
            // A restart's dry run finds what would keep the node from starting after its reboot.
            let due = places(view, |host| host.is_selected && host.work == Work::Disruptive);
            each_that_can(hosts, view, &due, |host, seen, view| {
                let restart = Job::new(Task::Restart).skipping(CheckId::EtcdQuorum);
                rehearse(host, draining_if_known(restart, view, seen, Action::Reboot))
            })?;
        }
        Verb::RotateToken => {
            let members = places(view, |host| host.is_a_managed_member());
            each_that_can(hosts, view, &members, |host, seen, view| {
                let agent = seen.tokens().and_then(|own| own.configured_for_agents);
                let agent = agent.map(|_| format!("{NOT_MADE_YET}-for-agents"));
                rehearse(
                    host,
                    rotation::job(host.spec, &Tokens { server: NOT_MADE_YET.into(), agent }),
                )?;
                if host.spec.is_a_server() && seen.is_healthy() {
                    let restart = Job::new(Task::Restart).skipping(CheckId::EtcdQuorum);
                    rehearse(
                        host,
                        draining_if_known(restart, view, seen, Action::RestartForToken),
                    )?;
                }
                Ok(())
            })?;
        }
        Verb::Uninstall(data) => {
            let reached = places(view, |host| host.is_selected && host.facts.is_some());
            let uninstall =
                |host: &Host<'_>, _: &Seen<'_>, _: &View<'_>| rehearse(host, jobs::uninstall(data));
            for (index, ran) in each_that_can(hosts, view, &reached, uninstall)? {
                view.set_work(index, if ran.changed { Work::Disruptive } else { Work::None });
            }
        }
    }
    Ok(dry_runs)
}

/// Whether an apply would change this host. It needs no release, and so downloads nothing.
pub fn is_behind(host: &Host<'_>, seen: &Seen<'_>, facts: &Facts, view: &View<'_>) -> Result<bool> {
    if !seen.spec.stays() {
        return Ok(seen.has_rke2());
    }
    let has_the_release = seen.version() == Some(&view.file.version) && !facts.is_damaged;
    if !seen.is_a_member() || !has_the_release || facts.is_unfinished() {
        return Ok(true);
    }
    // A label whose reference is unread would seem to have gone from the file.
    view.file.gap.clone().map_or(Ok(()), Err)?;
    if labels::is_behind(view, seen) {
        return Ok(true);
    }
    let ran =
        host.attempt(jobs::configure(view.file, host.spec).into_a_dry_run(), Volume::Silent)?;
    match ran.failure {
        Some(failure) => Err(failure.into()),
        None => Ok(matches!(work(facts, &ran), Work::Quiet | Work::Disruptive)),
    }
}

fn places(view: &View<'_>, is_meant: impl Fn(&Seen<'_>) -> bool) -> Vec<usize> {
    view.hosts.iter().filter(|host| is_meant(host)).map(|host| host.index).collect()
}

fn rehearse(host: &Host<'_>, job: Job) -> Result<Ran> {
    host.board.show("checking");
    // The plan's forecast finds such pods for all hosts at once, and names them beside the budgets.
    let job = if job.drain.is_some() { job.skipping(CheckId::DrainUnmanaged) } else { job };
    let ran = host.run(job.into_a_dry_run(), Volume::Silent)?;
    host.board.show("checked");
    Ok(ran)
}

/// While no API answers, no drain can be tried. The real step insists on knowing.
fn draining_if_known(job: Job, view: &View<'_>, host: &Seen<'_>, action: Action) -> Job {
    if matches!(view.drains(host, action), Ok(true)) { job.draining(host.spec) } else { job }
}

/// Only the drain can be tried now, since a server may need its successor before it can leave.
fn on_those_that_leave<'a>(hosts: &Hosts<'a>, view: &mut View<'a>) -> Result<()> {
    let is_drained = |host: &Seen<'_>| {
        let is_a_working_server =
            host.spec.is_a_server() && host.is_healthy() && view.known_node_of(host).is_some();
        host.is_leaving()
            && host.is_a_member()
            && (is_a_working_server || matches!(view.drains(host, Action::Remove), Ok(true)))
    };
    let leaving = places(view, is_drained);
    let stop = Job::new(Task::Stop).skipping(CheckId::EtcdQuorum);
    each_that_can(hosts, view, &leaving, |host, _, _| {
        rehearse(host, stop.clone().draining(host.spec))
    })
    .map(drop)
}

fn on_members<'a>(
    hosts: &Hosts<'a>,
    view: &mut View<'a>,
    staging: &Staging<'_>,
) -> Result<Vec<(usize, Ran)>> {
    let members = places(view, |host| host.is_a_managed_member());
    let runs = each_that_can(hosts, view, &members, |host, seen, view| {
        on_a_member(host, seen, view, staging)
    })?;
    let mut all = Vec::new();
    for (index, (work, ran)) in runs {
        view.set_work(index, work);
        if let Some(host) = view.hosts.get_mut(index) {
            host.dropped = ran.dropped.clone();
        }
        all.push((index, ran));
    }
    Ok(all)
}

fn on_a_member(
    host: &Host<'_>,
    seen: &Seen<'_>,
    view: &View<'_>,
    staging: &Staging<'_>,
) -> Result<(Work, Ran)> {
    if seen.has_begun(Unfinished::Restore) {
        return Ok((Work::Disruptive, rehearse(host, jobs::configure(view.file, host.spec))?));
    }
    // The order of the steps takes care of the checks that are left out.
    let staged = staging.for_a_dry_run(host, seen)?;
    let mut job = jobs::change(view.file, seen, staged).skipping(CheckId::EtcdQuorum);
    if !host.spec.is_a_server() {
        job = job.skipping(CheckId::VersionSkew);
    } else if !seen.is_healthy() {
        job = job.skipping(CheckId::EtcdSnapshot);
    }
    if let Some(server) = forecast::server_after(view, seen, Action::ChangeAndRestart) {
        job = job.directed(&server);
    }
    // A pod that no drain can move matters only to a host that restarts.
    let with_a_drain = draining_if_known(job.clone(), view, seen, Action::ChangeAndRestart);
    let is_sure_to_restart = seen.version() != Some(&view.file.version);
    let mut ran = rehearse(host, if is_sure_to_restart { with_a_drain.clone() } else { job })?;
    let archives = staging.lacking_archives(host)?;
    let work = match &seen.facts {
        Some(facts) if archives.is_empty() => work(facts, &ran),
        Some(_) | None => Work::Disruptive,
    };
    if work == Work::Disruptive && !is_sure_to_restart && with_a_drain.drain.is_some() {
        ran = rehearse(host, with_a_drain)?;
    }
    for name in archives.iter().rev() {
        let text = format!("write the image archive {name}, which RKE2 imports when it starts");
        ran.steps.insert(0, Description::new(StepKind::WriteFile, text));
    }
    Ok((work, ran))
}

fn work(facts: &Facts, ran: &Ran) -> Work {
    let counts = |step: &Description| {
        let is_of_an_adoption =
            OF_AN_ADOPTION.contains(&step.action) || step.path.as_deref() == Some(PROFILE_SCRIPT);
        let is_routine = step.is_bookkeeping() || step.action == StepKind::StartService;
        !is_routine && (facts.has_a_receipt || !is_of_an_adoption)
    };
    // A server that is stopped first starts as it is, so its dry run cannot show the restart.
    let may_restart =
        ran.has_the_step(StepKind::RestartService) || ran.has_the_step(StepKind::StartService);
    if !facts.is_unfinished() && !ran.steps.iter().any(counts) {
        if ran.has_something_to_adopt { Work::Adoption } else { Work::None }
    } else if facts.is_interrupted || may_restart {
        Work::Disruptive
    } else {
        Work::Quiet
    }
}

/// What a newcomer's dry run can be given of the cluster that it is to join.
struct Admission {
    /// `None` while the cluster is still to be created or restored.
    tokens: Option<Tokens>,
    agent_token: Option<String>,
    /// What a newcomer would find at the servers now is not what it will find.
    servers_change: bool,
}

fn on_newcomers<'a>(
    verb: Verb<'_>,
    hosts: &Hosts<'a>,
    view: &mut View<'a>,
    staging: &Staging<'_>,
) -> Result<Vec<(usize, Ran)>> {
    let target = view.restore_target().filter(|_| verb.is_a_restore()).map(|target| target.index);
    let newcomers = places(view, |host| host.is_a_newcomer() && Some(host.index) != target);
    if newcomers.is_empty() {
        return Ok(Vec::new());
    }
    let changes = |server: &Seen<'_>| {
        let has_work = matches!(server.work, Work::Quiet | Work::Disruptive);
        let has_an_old_token =
            view.has_a_stale_token(server) || view.owes_a_restart_for_the_token(server);
        !server.spec.stays()
            || has_work
            || has_an_old_token
            || (server.is_a_member() && !server.is_healthy())
    };
    let servers_change = verb.is_a_restore() || view.servers().any(changes);
    let mut admission = Admission { tokens: None, agent_token: None, servers_change };
    if view.has_a_cluster() && !verb.is_a_restore() {
        admission.tokens = Some(probe::ask_a_server(hosts, view, |server| server.tokens())?);
        if !servers_change && view.agents().any(Seen::is_a_newcomer) {
            admission.agent_token = tokens::for_agents_if_made(hosts, view)?;
        }
    }
    each_that_can(hosts, view, &newcomers, |host, seen, view| {
        let staged = staging.for_a_dry_run(host, seen)?;
        if !verb.is_a_restore() && view.founder().is_some_and(|founder| founder.index == host.index)
        {
            return rehearse(host, jobs::create(view.file, host.spec, staged));
        }
        rehearse(host, join(view, seen, staged, &admission)?)
    })
}

fn join(view: &View<'_>, host: &Seen<'_>, staged: Staged, admission: &Admission) -> Result<Job> {
    let server = Redirection::To(joining::url_to_join(view, host)?);
    let mut job = jobs::to_the_goal(Task::Install, view.file, host.spec, staged)
        .directed(&server)
        .skipping(CheckId::VersionSkew);
    if admission.servers_change {
        job = job.skipping_the_group_of(CheckId::ServerReachable);
    } else if admission.tokens.is_none() {
        job = job.skipping(CheckId::ServerReachable);
    }
    Ok(match (host.spec.role, &admission.tokens, &admission.agent_token) {
        (Role::Server, Some(tokens), _) => job.with_the_tokens_of(host.spec, tokens),
        (Role::Server, None, _) => {
            job.with_token(view.file.token.as_ref().map_or(NOT_MADE_YET, Token::expose))
        }
        (Role::Agent, _, Some(token)) => job.with_token(token),
        (Role::Agent, _, None) => job.with_token(NOT_MADE_YET).skipping(CheckId::ServerToken),
    })
}

/// The target proves the file, its token and its release. Returns the target's place too.
fn on_the_target(
    backup: &BackupSource,
    hosts: &Hosts<'_>,
    view: &View<'_>,
    staging: &Staging<'_>,
) -> Result<(usize, Ran, Restoring)> {
    let seen = view.restore_target().ok_or_else(no_cluster)?;
    let target = hosts.at(seen.index)?;
    let mut inheritance = Inheritance::default();
    if view.servers().any(Seen::is_a_newcomer) {
        inheritance = Inheritance::read(backup, hosts, view)?;
    }
    let mut unset =
        if seen.is_a_member() { Vec::new() } else { inheritance.withheld_from(seen.spec) };
    unset.extend(rotation::keys_that_yield_to(backup, hosts, seen)?);
    let task = |kept_snapshot| Task::Restore {
        upload: BACKUP.into(),
        kept_snapshot,
        unset: unset.clone(),
    };
    let prove = || {
        let kept_snapshot = match backup {
            BackupSource::File(file) => {
                target.board.info("Sending the backup");
                target.upload(BACKUP, Upload::Content(file))?;
                None
            }
            // It is fetched only now, since the bucket may be served by the cluster that is to stop.
            BackupSource::Kept(snapshot) => Some(snapshot.to_string()),
        };
        let staged = staging.for_a_dry_run(target, seen)?;
        let job = jobs::to_the_goal(task(kept_snapshot), view.file, seen.spec, staged);
        let mut job = jobs::with_the_token_for(backup, job, view.file)?;
        if view.member_servers().any(|peer| peer.index != seen.index) {
            // The peers still run, and this run is going to stop them.
            job = job.skipping(CheckId::RestorePeers);
        }
        rehearse(target, job)
    };
    let ran = prove().map_err(|error| target.board.note_failure(error))?;
    let saved = ran.fields.saved.clone().unwrap_or("an unknown time".into());
    Ok((seen.index, ran, Restoring { task: task(None), inheritance, saved }))
}
