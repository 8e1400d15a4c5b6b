//! Asks a server what would block the drains of a plan.

use super::host::unexpected_answer;
use super::hosts::Hosts;
use super::probe;
use super::protocol::{Answer, Request};
use super::view::{Seen, View};
use crate::checks::{Check, Verdict};
use crate::error::Result;
use std::collections::BTreeMap;

/// The warnings and the failed checks, by the host's place in the file.
#[derive(Default)]
pub struct BlockedDrains(BTreeMap<usize, Vec<Check>>);

impl BlockedDrains {
    /// Nothing is asked unless a known Node is to be drained.
    pub fn forecast(hosts: &Hosts<'_>, view: &View<'_>, drained: &[usize]) -> Result<Self> {
        let with_its_node = |&index: &usize| {
            let host = view.host(index).ok()?;
            Some((view.known_node_of(host)?.name.clone(), host))
        };
        let nodes: BTreeMap<String, &Seen<'_>> = drained.iter().filter_map(with_its_node).collect();
        if nodes.is_empty() {
            return Ok(Self::default());
        }
        let drains =
            nodes.iter().map(|(node, host)| (node.clone(), host.spec.rollout.drain_skip.clone()));
        let request = Request::BlockedDrains(drains.collect());
        let found =
            probe::ask_a_server(hosts, view, |server| match server.ask(request.clone())? {
                Answer::BlockedDrains(found) => Ok(found),
                _ => Err(unexpected_answer()),
            })?;

        let mut blocked = Self::default();
        for (node, findings) in found {
            let host = hosts.at(nodes.get(&node).ok_or_else(unexpected_answer)?.index)?;
            let checks = findings.into_iter().map(|finding| host.reworded(finding));
            let checks = checks.filter(|check| !check.is_skipped_by(&view.skips)).collect();
            blocked.0.insert(host.index, host.board.note_faults(checks));
        }
        Ok(blocked)
    }

    pub fn of(&self, host: usize) -> &[Check] {
        self.0.get(&host).map_or(&[], Vec::as_slice)
    }

    /// Fails if a drain would be refused. The plan's text has the warnings, so only the JSON gets
    /// them from here.
    pub fn enforce(&self, hosts: &Hosts<'_>) -> Result<()> {
        let mut refusals = Vec::new();
        for (&index, checks) in &self.0 {
            let name = &hosts.at(index)?.spec.name;
            for check in checks {
                let named =
                    Check { message: format!("{name}: {}", check.message), ..check.clone() };
                match check.verdict {
                    Verdict::Fail => refusals.push(named),
                    _ => hosts.context.report.add_checks([named]),
                }
            }
        }
        hosts.enforce(refusals)
    }
}
