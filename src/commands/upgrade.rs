//! `upgrade`: `install --restart` on an installed node, by default to its minor's newest patch.

use super::request::Install;
use super::target::Unnamed;
use super::{Context, Outcome, install, settings};
use crate::error::{Code, Error, Result};

pub fn run(request: &Install, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let _lock = context.take_node(outcome)?;
    let node = settings::observe(&request.settings, context)?;
    if node.installed.is_none() {
        let fix =
            "Use `rke2-install install`. If it is under another prefix, name that with --prefix.";
        return Err(Error::new(Code::CheckFailed, "RKE2 is not installed here", fix));
    }
    install::on(node, request, Unnamed::NewestPatch, context, outcome)
}
