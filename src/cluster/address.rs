//! Proves that the file's `address` leads to this cluster, before any node is given it.

use super::dry_run::DryRuns;
use super::host::Host;
use super::hosts::Hosts;
use super::joining::{self, Redirection};
use super::probe;
use super::verb::Verb;
use super::view::{Seen, View};
use crate::checks::{Check, CheckId};
use crate::config::ServerUrl;
use crate::error::{Code, Result};
use crate::plan::StepKind;
use std::time::Duration;

/// A virtual IP or a load balancer's health check takes a while to follow the servers.
const PATIENCE: Duration = Duration::from_secs(120);

/// `None` if the host finds this cluster's CA at the address.
fn fault(host: &Host<'_>, view: &View<'_>, address: &ServerUrl) -> Result<Option<Check>> {
    let cause = match host.ca_at(address) {
        Ok(ca) if view.servers().filter_map(Seen::membership).any(|own| own.ca == Some(ca)) => {
            return Ok(None);
        }
        Ok(_) => "another cluster answers there".into(),
        Err(error) if error.code == Code::ServerUnreachable => error.message,
        Err(error) => return Err(error),
    };
    Ok(Some(Check::fail(
        CheckId::ClusterAddress,
        format!(
            "the address {address} does not lead from {} to this cluster: {cause}",
            host.spec.name
        ),
        "Correct `address` in the cluster file, or have it pass TCP port 9345 to the servers.",
    )))
}

/// The check is left to each step if this run may itself bring the address up: by starting a
/// server, or with a manifest such as kube-vip's.
pub fn check_beforehand<'a>(
    verb: Verb<'_>,
    hosts: &Hosts<'a>,
    view: &mut View<'a>,
    dry_runs: &DryRuns,
) -> Result<()> {
    let Some(address) = &hosts.file.address else { return Ok(()) };
    let may_bring_it_up = |server: &Seen<'_>| {
        let ran = dry_runs.runs.get(&server.index);
        let gets_a_file = ran.is_some_and(|ran| ran.has_the_step(StepKind::WriteFile));
        server.spec.stays() && (!server.is_healthy() || gets_a_file)
    };
    if !matches!(verb, Verb::Apply(_))
        || !view.has_a_healthy_api()
        || view.member_servers().any(may_bring_it_up)
    {
        return Ok(());
    }
    let to_the_address = Some(Redirection::To(address.clone()));
    let is_given_it = |host: &&Seen<'_>| {
        host.is_a_newcomer()
            || (host.is_to_be_applied() && joining::redirection(view, host) == to_the_address)
    };
    let those: Vec<usize> = view.hosts.iter().filter(is_given_it).map(|host| host.index).collect();
    let faults =
        probe::each_that_can(hosts, view, &those, |host, _, view| fault(host, view, address))?;
    hosts.enforce(faults.into_iter().find_map(|(_, fault)| fault))
}

/// Comes before a host is pointed at `url`, which it will need only at its next start.
pub fn await_it(
    hosts: &Hosts<'_>,
    host: &Host<'_>,
    view: &View<'_>,
    url: &ServerUrl,
) -> Result<()> {
    if hosts.file.address.as_ref() != Some(url) {
        return Ok(());
    }
    let mut wait = hosts.wait_at_most(PATIENCE);
    while let Some(fault) = fault(host, view, url)? {
        if wait.is_over() || fault.is_skipped_by(&view.skips) {
            return hosts.enforce([fault]);
        }
        wait.pause(|| host.board.info(&format!("Waiting for {url} to answer")))?;
    }
    Ok(())
}
