//! `cluster apply`: installs, joins, configures, upgrades and removes, until the hosts match the file.

use super::ClusterAnswer;
use crate::cluster::apply;
use crate::cluster::rules::Founding;
use crate::error::Result;
use crate::request::cluster::Cluster;
use crate::run::Context;

pub fn run(request: &Cluster, founding: Founding, context: &Context) -> Result<ClusterAnswer> {
    super::change(request, context, |hosts, lock| {
        hosts.file.rollout.require_a_runnable_hook()?;
        apply::run(hosts, lock, founding, request.confirm)
    })
}
