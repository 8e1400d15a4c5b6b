//! `configure`: config and PATH, with or without an installed release.

use crate::error::Result;
use crate::reconcile::{self, containers_feature};
use crate::request::NodeSpec;
use crate::resolve::rke2::node;
use crate::resolve::rke2::target::Target;
use crate::run::{Answer, Context};

pub fn run(request: &NodeSpec, context: &Context) -> Result<Answer> {
    let _lock = context.take_node()?;
    let rehearse = |dry_run: &Context| configure(request, dry_run).map(drop);
    if containers_feature::enable(request.host, context, rehearse)?.is_break() {
        return Ok(Answer::default());
    }
    configure(request, context)
}

fn configure(request: &NodeSpec, context: &Context) -> Result<Answer> {
    let mut node = node::observe(request, context)?;
    reconcile::rke2::end_if_passed(&mut node, request.service, context)?;
    let target = Target::keeping_the_release(request, node, context)?;
    reconcile::rke2::run(target, context)
}
