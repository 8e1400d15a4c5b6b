//! `cluster kubeconfig` and `cluster backup`. Each needs only one server that works.

use super::{ClusterAnswer, ClusterFields};
use crate::checks::Check;
use crate::cluster::host::{Host, Volume, unexpected_answer};
use crate::cluster::hosts::Hosts;
use crate::cluster::protocol::job::{Job, Task};
use crate::cluster::view::{Seen, View, no_cluster};
use crate::cluster::workstation::Workstation;
use crate::cluster::{backups, probe, rules};
use crate::commands::output::{Destination, Kind, Origin, Output, Owner};
use crate::error::{Code, Error, Result};
use crate::etcd::Etcd;
use crate::plan::Chore;
use crate::request::BackupOutput;
use crate::request::cluster::Cluster;
use crate::run::{Answer, Context};
use std::cmp::Reverse;
use std::path::Path;

pub fn kubeconfig(
    request: &Cluster,
    name: Option<&str>,
    output: Option<&Path>,
    context: &Context,
) -> Result<ClusterAnswer> {
    let place = output.map(|path| Output::find(path, Kind::Kubeconfig { name })).transpose()?;
    let serves_the_api = |server: &Seen<'_>| server.serves_the_api();
    on_a_server(request, context, serves_the_api, |hosts, server, _| {
        deliver(of_the_administrator(hosts, server, name)?, output.zip(place), context)
    })
}

pub(super) fn of_the_administrator(
    hosts: &Hosts<'_>,
    server: &Host<'_>,
    name: Option<&str>,
) -> Result<String> {
    let address = hosts.file.address.as_ref().map(|url| url.bare_host().to_owned());
    let job = Job::new(Task::Kubeconfig { address, context: name.map(Into::into) });
    server.run(job, Volume::Heard)?.fields.output.ok_or_else(unexpected_answer)
}

/// Without an output, the kubeconfig is printed.
pub(super) fn deliver(
    text: String,
    output: Option<(&Path, Output<'_>)>,
    context: &Context,
) -> Result<ClusterAnswer> {
    let Some((path, place)) = output else {
        let fields = ClusterFields { output: Some(text.clone()), ..Default::default() };
        return Ok(Answer::new(text, fields));
    };
    if place.write(text.as_bytes(), context)? {
        context.report.add_step(&Chore::WriteOutput(path));
    }
    Ok(written(path))
}

pub fn backup(
    request: &Cluster,
    output: &BackupOutput,
    context: &Context,
) -> Result<ClusterAnswer> {
    Destination::vet(output)?;
    let holds_data = |server: &Seen<'_>| server.membership().is_some_and(|own| own.holds_data);
    on_a_server(request, context, holds_data, |hosts, server, view| {
        require_the_latest_writes(server, view)?;
        let owner = Owner {
            origin: Origin::of_tokens(server.tokens()?.server.parse().ok()),
            cluster: hosts.file.name.clone(),
            server: server.spec.name.clone(),
        };
        let destination = Destination::find(output, owner)?;
        if context.dry_run {
            destination.add_the_steps(context)?;
            return Ok(written(&destination.path));
        }
        let header = destination.write_with(context, |path| {
            server.run(backups::job(), Volume::Silent)?;
            backups::fetch(&*server.link()?, path, destination.encryption())
        })?;
        hosts.enforce(crate::checks::restore::left_out(&header.left_out))?;
        context.console.alert(destination.summary());
        Ok(written(&destination.path))
    })
}

fn written(path: &Path) -> ClusterAnswer {
    Answer::new("", ClusterFields { path: Some(path.display().to_string()), ..Default::default() })
}

/// A server that is out of reach is a failure only if no other will do.
pub(super) fn on_a_server(
    request: &Cluster,
    context: &Context,
    is_fit: impl Fn(&Seen<'_>) -> bool,
    work: impl FnOnce(&Hosts<'_>, &Host<'_>, &View<'_>) -> Result<ClusterAnswer>,
) -> Result<ClusterAnswer> {
    let mut file = super::read(request, context)?;
    file.hosts.retain(|host| host.is_a_server() && host.stays());
    let workstation = Workstation::new(&file, request.mirror.as_ref(), context);
    let hosts = Hosts::connect(&file, &request.limit, &workstation, context)?;
    let mut view = probe::all_as_they_are(&hosts);
    view.set_cluster(probe::cluster(&hosts, &view));
    // Whoever has to choose the right side of a split needs a backup and a kubeconfig for that.
    let split = rules::split(&view).map(Check::into_a_remark);
    hosts.enforce(rules::identity(&view).into_iter().chain(split))?;
    let best = view.member_servers().min_by_key(|server| (!is_fit(server), rank(server)));
    let Some(server) = hosts.those(best).pop() else {
        let answer = super::answer(&hosts, String::new(), Ok(()));
        return Ok(Answer {
            failure: answer.failure.clone().or_else(|| Some(no_cluster())),
            ..answer
        });
    };
    let mut answer = match work(&hosts, server, &view) {
        Ok(answer) => answer,
        Err(error) => {
            return Ok(super::answer(&hosts, String::new(), Err(server.board.note_failure(error))));
        }
    };
    for host in &hosts.all {
        let row = host.board.row().clone();
        if let Some(error) = &row.error {
            host.board.alert(&format!("warning: {}", error.message));
        }
        answer.fields.hosts.push(row);
    }
    Ok(answer)
}

/// The best server has the lowest. Of those that are left without a quorum, it is the one whose
/// etcd has come furthest, and such a server may still look healthy.
fn rank(server: &Seen<'_>) -> impl Ord + use<> {
    let last_applied = server.etcd().and_then(|etcd| etcd.last_applied);
    let works = server.is_healthy() && last_applied.is_none();
    let members = server.etcd().and_then(|etcd| etcd.members.clone());
    let has_a_quorum = members.is_some_and(|members| Etcd { members }.has_a_quorum());
    (!works, !has_a_quorum, Reverse(last_applied), etcd_is_silent(server))
}

fn etcd_is_silent(server: &Seen<'_>) -> bool {
    server.etcd().is_some_and(|etcd| etcd.members.is_none())
}

/// A server whose etcd is silent is chosen over one that answers only if it has later writes.
fn require_the_latest_writes(chosen: &Host<'_>, view: &View<'_>) -> Result<()> {
    let is_silent = view.hosts.get(chosen.index).is_some_and(etcd_is_silent);
    let answers = |server: &Seen<'_>| server.etcd().is_some() && !etcd_is_silent(server);
    if !is_silent || !view.member_servers().any(answers) {
        return Ok(());
    }
    Err(Error::new(
        Code::CheckFailed,
        "its etcd has the latest writes, and does not run",
        "Start it there with `systemctl start --no-block rke2-server`, and try again. To do without \
         those writes, give that host `state: maintenance` in the cluster file.",
    ))
}
