//! What a host finds for `cluster plan`, and for an apply before it changes any host.

use crate::checks::next_minor::Hop;
use crate::error::{Error, Result};
use crate::reconcile::look_ahead::LookAhead;
use crate::release::{Selector, Version};
use crate::request::{Given, Install, Pulling};
use crate::resolve::rke2::node;
use crate::run::{Answer, Context};

/// `request` has the config that the cluster file gives this host. With `from`, the whole hop from
/// that release is examined. Without it, only the programs are asked.
pub fn run(
    request: &Install,
    from: Option<&Version>,
    pulling: Pulling,
    context: &Context,
) -> Result<Answer> {
    let Some(Given { value: Selector::Exact(to), .. }) = &request.release.selector else {
        return Err(Error::usage("the job names no release", "Report this as a bug."));
    };
    let node = node::observe(&request.settings, context)?;
    let resolved = node::draft(&request.settings, node, context)?.resolved;
    let look = LookAhead { resolved: &resolved, request: &request.release, context };
    let found = match from {
        Some(from) => look.obstacles(&Hop { from: from.clone(), to: to.clone() }, pulling)?,
        None => look.ask_the_programs(to, pulling)?,
    };
    context.enforce(found)?;
    Ok(Answer::default())
}
