//! Has every host examine each hop, and adds what only the whole cluster shows.

use super::hops::{self, Destination, Leg};
use crate::checks::route::Route;
use crate::checks::{Check, CheckId, Verdict};
use crate::cluster::blocked_drains::BlockedDrains;
use crate::cluster::file::DrainPolicy;
use crate::cluster::host::{Host, Volume};
use crate::cluster::hosts::Hosts;
use crate::cluster::protocol::job::{Job, Staged, Task};
use crate::cluster::rules::{self, Creation};
use crate::cluster::staging::Staging;
use crate::cluster::verb::Verb;
use crate::cluster::view::{Seen, View};
use crate::cluster::{advice, jobs, probe, rotation};
use crate::error::{Error, Remedy, Result};
use crate::host::interrupt;
use crate::release::Version;
use crate::request::Pulling;

const APPLY: Verb<'static> = Verb::Apply(Creation::Refused);

pub fn route(hosts: &Hosts<'_>, destination: &Destination<'_>, pulling: Pulling) -> Result<Route> {
    let mut view = probe::all_as_they_are(hosts);
    view.set_cluster(probe::cluster_with_patience(hosts, &view));
    hosts.enforce(rules::identity(&view))?;
    view.server_token = rotation::token_in_force(hosts, &view)?;
    let examination =
        Examination { hosts, view: &view, staging: Staging::new(hosts, APPLY), pulling };
    let mut route = Route::default();
    for leg in hops::legs(&view, destination)? {
        let is_the_next = route.is_empty();
        route.add_a_hop(&leg.to);
        examination.note_the_obstacles(&leg, is_the_next, &mut route)?;
    }
    Ok(route)
}

struct Examination<'a> {
    hosts: &'a Hosts<'a>,
    view: &'a View<'a>,
    staging: Staging<'a>,
    pulling: Pulling,
}

impl Examination<'_> {
    /// What the cluster's state of today decides is listed under the next hop.
    fn note_the_obstacles(&self, leg: &Leg, is_the_next: bool, route: &mut Route) -> Result<()> {
        let Self { hosts, view, .. } = *self;
        let is_behind = |seen: &&Seen<'_>| {
            seen.is_a_managed_member() && seen.last_version().is_some_and(|own| *own < leg.to)
        };
        let behind: Vec<&Seen<'_>> = view.hosts.iter().filter(is_behind).collect();
        let findings = hosts.side_by_side(&behind, |seen| -> Result<Vec<Check>> {
            let host = hosts.at(seen.index)?;
            host.board.show(&format!("examining {}", leg.to));
            self.examine(host, seen, leg, is_the_next)
        });
        interrupt::check()?;
        for (seen, found) in behind.iter().zip(findings) {
            route.note(Some(&seen.spec.name), found?, &view.skips);
        }
        route.note(None, Vec::from_iter(self.lack_of_files(leg, is_the_next)), &view.skips);
        if is_the_next {
            route.note(None, self.of_the_cluster(), &view.skips);
            self.note_the_drains(&behind, route);
        }
        Ok(())
    }

    fn examine(
        &self,
        host: &Host<'_>,
        seen: &Seen<'_>,
        leg: &Leg,
        is_the_next: bool,
    ) -> Result<Vec<Check>> {
        let without_the_files =
            || findings_of(host, without_the_images(self.look_ahead(seen, leg, Staged::default())));
        if !self.has_the_files_of(leg) {
            return Ok(without_the_files());
        }
        let staged = match self.staging.for_a_dry_run(host, seen) {
            Ok(staged) => staged,
            Err(error) => {
                let Error { message, fix, .. } = advice::reword_own_error(error);
                let mut found = without_the_files();
                found.push(Check::fail(CheckId::VersionFiles, message, fix));
                return Ok(found);
            }
        };
        let mut job = self.look_ahead(seen, leg, staged.clone());
        if self.staging.brings_images(host)? {
            job = without_the_images(job);
        }
        let mut found = findings_of(host, job);
        if is_the_next {
            found.extend(self.dry_run(host, seen, &leg.to, staged, &found));
        }
        Ok(found)
    }

    /// A bundle holds one release, and the file says which.
    fn has_the_files_of(&self, leg: &Leg) -> bool {
        let file = self.view.file;
        !leg.is_a_guess && (file.bundle().is_none() || file.version == leg.to)
    }

    fn lack_of_files(&self, leg: &Leg, is_the_next: bool) -> Option<Check> {
        let (file, (major, minor)) = (self.view.file, leg.to.minor());
        if leg.is_a_guess {
            return Some(Check::warn(
                CheckId::VersionFiles,
                format!(
                    "no channel names a release of v{major}.{minor}, so {} stands for any, and its \
                     files and images were not looked for",
                    leg.to
                ),
                "Name a channel server with --channel-url, or plan to a release of that minor.",
            ));
        }
        let folder = file.bundle().filter(|_| file.version != leg.to)?;
        let check = Check::fail(
            CheckId::VersionFiles,
            format!(
                "the bundle in {} is for {}, and not for {}",
                folder.display(),
                file.version,
                leg.to
            ),
            Remedy::RunElsewhere.worded(format!(
                "Make one with `rke2-install download --version {} --images --output DIR`. Put \
                 that release and that folder into the cluster file, and plan again.",
                leg.to
            )),
        );
        // The file cannot name a later hop's bundle yet.
        Some(check.fatal_if(is_the_next))
    }

    fn look_ahead(&self, seen: &Seen<'_>, leg: &Leg, staged: Staged) -> Job {
        let file = self.view.file;
        let from = seen.last_version().map_or(&leg.from, |own| own.max(&leg.from));
        let is_downloaded = file.bundle().is_none() && !leg.is_a_guess;
        let pulling = if leg.is_a_guess { Pulling::Never } else { self.pulling };
        let task = Task::LookAhead { from: Some(from.clone()), pulling };
        let job = with_the_release(jobs::to_the_goal(task, file, seen.spec, staged), &leg.to);
        if is_downloaded { job } else { job.skipping(CheckId::VersionFiles) }
    }

    /// The dry run that an apply would make. It ends at its first refusal, so it is told to pass
    /// over what has been `found` already.
    fn dry_run(
        &self,
        host: &Host<'_>,
        seen: &Seen<'_>,
        version: &Version,
        staged: Staged,
        found: &[Check],
    ) -> Vec<Check> {
        let failed = || found.iter().filter(|check| check.verdict == Verdict::Fail);
        if failed().any(|check| [CheckId::VersionFiles, CheckId::ClusterPlan].contains(&check.id)) {
            return Vec::new();
        }
        let job = with_the_release(jobs::change(self.view.file, seen, staged), version);
        // The order of an apply's steps takes care of the first two.
        let passed_over = [
            CheckId::EtcdQuorum,
            CheckId::VersionSkew,
            CheckId::VersionApis,
            CheckId::VersionCrds,
            CheckId::RegistryRelease,
            CheckId::ConfigPrograms,
        ];
        let passed_over = passed_over.into_iter().chain(failed().map(|check| check.id));
        let mut checks = findings_of(host, passed_over.fold(job, Job::skipping));
        // Its warnings are about the host, and not about the hop. `cluster doctor` has them.
        checks.retain(|check| check.verdict == Verdict::Fail || check.id == CheckId::ImagesMissing);
        checks
    }

    fn of_the_cluster(&self) -> Vec<Check> {
        let Self { hosts, view, .. } = *self;
        let mut checks = rules::check(APPLY, view);
        // Those are about the file's release, which need not be the hop's.
        checks.retain(|check| check.id != CheckId::ClusterVersion);
        checks.extend(view.cluster().err().map(unexamined));
        for (host, seen) in hosts.all.iter().zip(&view.hosts) {
            if seen.spec.is_in_maintenance() {
                checks.push(Check::warn(
                    CheckId::ClusterPlan,
                    format!("{} is in maintenance, and was not examined", seen.spec.name),
                    "Take `state: maintenance` off it in the cluster file, and plan again.",
                ));
            }
            let error = host.board.row().error.clone();
            checks.extend(error.map(|error| unexamined(host.named_in(error))));
        }
        checks
    }

    fn note_the_drains(&self, behind: &[&Seen<'_>], route: &mut Route) {
        let Self { hosts, view, .. } = *self;
        // A lone node is never drained, and without an API `of_the_cluster` has failed.
        if view.known_cluster().is_none_or(|cluster| cluster.nodes.len() < 2) {
            return;
        }
        let is_drained =
            |seen: &&&Seen<'_>| seen.spec.rollout.drain != DrainPolicy::Never && seen.is_healthy();
        let drained: Vec<usize> = behind.iter().filter(is_drained).map(|seen| seen.index).collect();
        match BlockedDrains::forecast(hosts, view, &drained) {
            Ok(blocked) => {
                for seen in behind {
                    route.note(Some(&seen.spec.name), blocked.of(seen.index).into(), &view.skips);
                }
            }
            Err(error) => route.note(None, vec![unexamined(error)], &view.skips),
        }
    }
}

fn without_the_images(job: Job) -> Job {
    job.skipping(CheckId::ImagesPull).skipping_the_group_of(CheckId::RegistryImage)
}

fn with_the_release(mut job: Job, version: &Version) -> Job {
    if let Some(release) = &mut job.release {
        release.version = version.clone();
    }
    job
}

/// A job that fails without a failed check has left the host unexamined.
fn findings_of(host: &Host<'_>, job: Job) -> Vec<Check> {
    let ran = match host.attempt(job.into_a_dry_run(), Volume::Silent) {
        Ok(ran) => ran,
        Err(error) => return vec![unexamined(error)],
    };
    let mut checks = host.faults_in(&ran);
    if let Some(failure) = ran.failure
        && checks.iter().all(|check| check.verdict != Verdict::Fail)
    {
        checks.push(host.reworded(unexamined(failure.into()).into()));
    }
    checks
}

fn unexamined(Error { message, fix, .. }: Error) -> Check {
    Check::fail(CheckId::ClusterPlan, message, fix)
}
