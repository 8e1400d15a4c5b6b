//! RKE2's part in the flow.

mod applied;
mod change;
mod earlier_trial;
mod preparing;
mod readiness;
mod summary;
mod way_back;

pub use earlier_trial::end_if_passed;

use super::cordon;
use super::flow::{self, Ending};
use crate::error::Result;
use crate::plan::rke2::Uncordon;
use crate::resolve::rke2::target::Target;
use crate::run::{Answer, Context};
use change::Rke2Change;
use summary::Summary;

pub fn run(target: Target<'_>, context: &Context) -> Result<Answer> {
    let summary = Summary::before(&target.resolved);
    let mut change = Rke2Change::plan(target, context)?;
    change.take_the_clusters_lock()?;
    context.enforce(change.quorum())?;
    let drains = change.plan.prepare.drain.is_some();
    let must_run = change.resolved.goal.action.must_run();
    let ending = match flow::run(change, context) {
        // A rollback that has cured the node has lifted the cordon by itself.
        Err(failure) if readiness::has_failed(context) && cordon::may_be_ours(context) => {
            return Err(cordon::left_cordoned(failure));
        }
        Err(failure) if drains => return Err(cordon::lift_if_healthy(failure, context)),
        ending => ending?,
    };
    match ending {
        Ending::Healthy => cordon::lift(context)?,
        Ending::Previewed if drains || must_run && cordon::may_be_ours(context) => {
            context.report.add_step(&Uncordon);
        }
        Ending::Previewed | Ending::NotStarted | Ending::Starting => {}
    }
    Ok(Answer::saying(summary.after(ending, &context.report.outcome())))
}
