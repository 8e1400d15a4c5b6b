//! `cluster restart`: every node, servers first, which also renews all certificates.

use super::ClusterAnswer;
use crate::cluster::engine::Rollout;
use crate::cluster::hosts::no_cluster;
use crate::cluster::{apply, phases, rules};
use crate::error::Result;
use crate::request::cluster::Cluster;
use crate::run::Context;

pub fn run(request: &Cluster, context: &Context) -> Result<ClusterAnswer> {
    super::change(request, context, |hosts, lock| {
        hosts.look_when_idle()?;
        let view = hosts.view();
        view.member_servers().next().ok_or_else(no_cluster)?;
        hosts.enforce(rules::of_any_change(&view))?;
        let waves = phases::of_a_restart(&view);
        if context.dry_run {
            return Ok(apply::preview(hosts, &view, &waves, None));
        }
        Rollout { hosts, lock, staged: Default::default() }.run(&waves)?;
        Ok(String::new())
    })
}
