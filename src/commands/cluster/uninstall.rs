//! `cluster uninstall`: removes RKE2 from every host, the agents first.

use super::ClusterAnswer;
use crate::checks::CheckId;
use crate::cluster::hosts::{Host, Volume};
use crate::cluster::jobs::Invocation;
use crate::cluster::rules;
use crate::error::Result;
use crate::plan::{Description, StepKind};
use crate::request::cluster::{Cluster, Data};
use crate::run::Context;
use crate::text::list;

pub fn run(request: &Cluster, data: Data, context: &Context) -> Result<ClusterAnswer> {
    let words = match data {
        Data::Keep => "uninstall --yes --keep-data",
        Data::DeleteAllButTheDatastore => "uninstall --yes",
        Data::DeleteAll => "uninstall --yes --delete-datastore",
    };
    // Both checks are for the sake of a cluster that goes on.
    let uninstall =
        Invocation::of(words).skipping(CheckId::EtcdQuorum).skipping(CheckId::NodePassword);
    let step = |host: &Host<'_>| {
        Description::new(StepKind::UninstallNode, format!("{}: uninstall RKE2", host.spec.name))
    };

    super::change(request, context, |hosts, lock| {
        hosts.look_when_idle()?;
        hosts.enforce(rules::of_any_change(&hosts.view_of_the_hosts()))?;
        hosts.enforce(rules::unlisted(&hosts.view()))?;
        let reached = hosts.reached();
        let rehearsed = hosts
            .each(&reached, |host| host.run(uninstall.clone().with("--dry-run"), Volume::Silent))?;
        let installed: Vec<&Host<'_>> = reached
            .into_iter()
            .zip(rehearsed)
            .filter(|(_, ran)| ran.changed)
            .map(|(host, _)| host)
            .collect();
        let names = list(installed.iter().map(|host| &host.spec.name));
        if installed.is_empty() {
            return Ok("Nothing to change.".into());
        }
        if context.dry_run {
            for host in installed {
                host.board.row().changed = true;
                context.report.add_step(&step(host));
            }
            return Ok(format!("This would uninstall RKE2 from {names}."));
        }
        if let Some(confirm) = request.confirm {
            let what = if data == Data::Keep { "keeping its data" } else { "with its data" };
            context.console.without_progress(|| {
                confirm(&format!("Stop all pods and remove RKE2 from {names}, {what}?"))
            })?;
        }
        let (servers, agents): (Vec<&Host<'_>>, Vec<&Host<'_>>) =
            installed.into_iter().partition(|host| host.spec.is_a_server());
        for wave in [agents, servers] {
            lock.confirm()?;
            hosts.each(&wave, |host| {
                host.run(uninstall.clone(), Volume::Heard)?;
                host.look()?;
                host.board.note_deed("uninstalled");
                context.report.add_step(&step(host));
                Ok(())
            })?;
        }
        Ok(String::new())
    })
}
