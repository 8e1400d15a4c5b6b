//! `uninstall`: stops everything and removes what is RKE2's.

use super::removing::{carry_out, conclude, remove_empty};
use super::request::Uninstall;
use super::{Context, Outcome};
use crate::apply::{Remover, Subject};
use crate::checks;
use crate::error::Result;
use crate::node::{Node, Scope};
use crate::plan::uninstall::{self as plan, Removal};

pub fn run(request: &Uninstall, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let (root, keep_data) = (&context.root, request.keep_data);
    let lock = context.take_node(outcome)?;
    let node = Node::observe(root, None, request.prefix.as_ref())?;
    context.enforce(outcome, checks::rancher::may_remove_rke2(root, &node)?)?;
    let scope = Scope::observe(root, &node, request.data_dir.as_ref())?;
    let found = scope.footprint(root)?;
    context
        .enforce(outcome, checks::node::keeps_its_identity(&node, None, request.prefix.as_ref()))?;
    context.enforce(
        outcome,
        checks::node::may_be_removed(&node, &scope, &found, keep_data, request.delete_datastore),
    )?;

    let (stopping, removing) =
        (plan::stopping(&found, keep_data), plan::removing(found, keep_data));
    if context.dry_run {
        stopping
            .iter()
            .chain(&removing)
            .for_each(|step| outcome.add_step(step.action(), step.to_string()));
        return Ok(());
    }
    let remover = Remover { root, subject: Subject::Rke2(&scope), timeout: context.timeout };
    let mut leftovers = Vec::new();
    if stopping.is_empty()
        && removing.is_empty()
        && node.receipt.is_none()
        && !root.exists(&Scope::path())
    {
        outcome.summary = "Nothing of RKE2's is left to remove.".into();
    } else {
        let what = if keep_data {
            "keeping its data"
        } else {
            &format!("with its data in {}", scope.layout.data_dir)
        };
        request.confirm.map_or(Ok(()), |confirm| {
            confirm(&format!("Stop all pods and remove RKE2, {what}?"))
        })?;
        remover.begin()?;
        outcome.changed = true;
        // A service that will not stop is ended with its processes, so only that must succeed.
        carry_out(&stopping, &remover, context, outcome)?
            .iter()
            .for_each(|problem| context.console.warn(problem));
        if root.is_live() {
            remover.kill()?;
        }
        // Pods may have mounted more until then.
        let found = scope.footprint(root)?;
        let again = plan::stopping(&found, keep_data)
            .into_iter()
            .filter(|step| !matches!(step, Removal::Containers { .. }));
        let steps: Vec<Removal> = again.chain(plan::removing(found, keep_data)).collect();
        leftovers = carry_out(&steps, &remover, context, outcome)?;
        outcome.summary = format!("RKE2 is removed, {what}.");
    }

    conclude(&remover, "RKE2", leftovers, keep_data, outcome)?;
    if outcome.changed {
        remove_empty(&plan::directories(&scope), lock, context);
    }
    Ok(())
}
