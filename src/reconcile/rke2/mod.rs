//! RKE2's part in the flow.

mod applied;
mod change;
mod earlier_trial;
mod summary;
mod way_back;

pub use earlier_trial::end_if_passed;

use super::flow;
use crate::error::Result;
use crate::resolve::rke2::target::Target;
use crate::run::{Answer, Context};
use change::Rke2Change;
use summary::Summary;

pub fn run(target: Target<'_>, context: &Context) -> Result<Answer> {
    let summary = Summary::before(&target.resolved);
    let ending = flow::run(Rke2Change::plan(target, context)?, context)?;
    Ok(Answer::saying(summary.after(ending, &context.report.outcome())))
}
