//! What the two uninstalls share.

use super::{Context, Outcome};
use crate::apply::{Lock, Remover};
use crate::error::{Code, Error, Result};
use crate::host::{NodePath, interrupt};
use crate::plan::uninstall::Removal;

const LEFTOVERS_SHOWN: usize = 30;

/// Fails if anything is left; otherwise ends the removal.
pub fn conclude(
    remover: &Remover<'_>,
    what: &str,
    leftovers: Vec<String>,
    keep_data: bool,
    outcome: &mut Outcome,
) -> Result<()> {
    let leftovers = outcome.leftovers.insert(leftovers);
    outcome.is_logged = !leftovers.is_empty();
    if outcome.is_logged { Err(report(what, leftovers)) } else { remover.end(keep_data) }
}

/// The lock goes first, since it is in one of them.
pub fn remove_empty(dirs: &[NodePath], lock: Option<Lock>, context: &Context) {
    drop(lock);
    for dir in dirs.iter().filter_map(|dir| context.root.entry(dir).ok()) {
        // To Windows a junction is a directory that can always be removed.
        let _ = (!dir.is_symlink()).then(|| std::fs::remove_dir(dir));
    }
}

/// Goes on past failures, and returns them.
pub fn carry_out(
    steps: &[Removal],
    remover: &Remover<'_>,
    context: &Context,
    outcome: &mut Outcome,
) -> Result<Vec<String>> {
    let mut leftovers = Vec::new();
    for step in steps {
        interrupt::check()?;
        let left = remover.carry_out(step);
        if left.is_empty() {
            context.console.info(format!("Done: {step}"));
            outcome.add_step(step.action(), step.to_string());
        }
        leftovers.extend(left);
    }
    Ok(leftovers)
}

fn report(what: &str, leftovers: &[String]) -> Error {
    let mut shown: String =
        leftovers.iter().take(LEFTOVERS_SHOWN).map(|left| format!("\n  {left}")).collect();
    if let Some(more @ 1..) = leftovers.len().checked_sub(LEFTOVERS_SHOWN) {
        shown.push_str(&format!("\n  and {more} more, which --json lists"));
    }
    let fix = "Unmount these or end what uses them, then run the uninstall again.";
    Error::new(Code::Leftovers, format!("{what} is stopped and removed, except for:{shown}"), fix)
}
