//! `install`: a release, its config and its service.

use crate::error::Result;
use crate::reconcile::{self, containers_feature};
use crate::request::Install;
use crate::resolve::rke2::target::Target;
use crate::resolve::rke2::{Unnamed, node};
use crate::run::{Answer, Context};

pub fn run(request: &Install, context: &Context) -> Result<Answer> {
    let _lock = context.take_node()?;
    let rehearse = |dry_run: &Context| install(request, dry_run).map(drop);
    if containers_feature::enable(request.settings.host, context, rehearse)?.is_break() {
        return Ok(Answer::default());
    }
    install(request, context)
}

fn install(request: &Install, context: &Context) -> Result<Answer> {
    let mut node = node::observe(&request.settings, context)?;
    reconcile::rke2::end_if_passed(&mut node, request.settings.service, context)?;
    let target = Target::with_a_release(request, node, Unnamed::Installed, context)?;
    reconcile::rke2::run(target, context)
}
