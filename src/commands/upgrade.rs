//! `upgrade`: `install --restart` on an installed node, by default to its minor's newest patch.

use crate::error::{Code, Error, Remedy, Result};
use crate::reconcile::{self, containers_feature};
use crate::request::Install;
use crate::resolve::rke2::target::Target;
use crate::resolve::rke2::{Unnamed, node};
use crate::run::{Answer, Context};

pub fn run(request: &Install, context: &Context) -> Result<Answer> {
    let _lock = context.take_node()?;
    let rehearse = |dry_run: &Context| upgrade(request, dry_run).map(drop);
    if containers_feature::enable(request.settings.host, context, rehearse)?.is_break() {
        return Ok(Answer::default());
    }
    upgrade(request, context)
}

fn upgrade(request: &Install, context: &Context) -> Result<Answer> {
    let mut node = node::observe(&request.settings, context)?;
    if node.installed.is_none() {
        let fix = Remedy::Install.worded(
            "Use `rke2-install install`. If it is under another prefix, name that with --prefix.",
        );
        return Err(Error::new(Code::CheckFailed, "RKE2 is not installed here", fix));
    }
    // An upgrade that was interrupted is finished before another is begun.
    let unnamed =
        if node.trial_mark().is_some() { Unnamed::Installed } else { Unnamed::NewestPatch };
    reconcile::rke2::end_if_passed(&mut node, request.settings.service, context)?;
    let target = Target::with_a_release(request, node, unnamed, context)?;
    reconcile::rke2::run(target, context)
}
