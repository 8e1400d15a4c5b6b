//! The one flow of every change to a service, for RKE2 and for Rancher's agent alike.

use super::unhealthy;
use crate::checks::Check;
use crate::error::{Code, Error, Result};
use crate::host::service::Process;
use crate::run::Context;
use std::time::SystemTime;

pub fn run(change: impl Change, context: &Context) -> Result<Ending> {
    if context.dry_run {
        change.preview()?;
        return Ok(Ending::Previewed);
    }
    let applied = change.apply()?;
    match see_through(&applied) {
        Ok(ending) => {
            applied.end_trial()?;
            Ok(ending)
        }
        // The trial stays open, and the next run finishes it.
        Err(failure) if failure.code == Code::Interrupted => Err(failure),
        Err(failure) if applied.is_on_trial() => Err(go_back(&applied, failure, context)?),
        Err(failure) => Err(unhealthy::left_trying(failure, &context.root)),
    }
}

fn see_through(applied: &impl AppliedChange) -> Result<Ending> {
    let start = applied.activate()?;
    if applied.is_awaited(start) {
        applied.await_health(start)?;
        return Ok(Ending::Healthy);
    }
    Ok(if start.is_some() { Ending::Starting } else { Ending::NotStarted })
}

/// A change that has been resolved, and has not touched the node yet.
pub trait Change {
    type Applied: AppliedChange;

    /// Reports the steps that `apply` and `activate` would take.
    fn preview(self) -> Result<()>;

    /// Prepares and swaps in one transaction. If it fails, the node is as it was.
    fn apply(self) -> Result<Self::Applied>;
}

/// A change whose files are in place.
pub trait AppliedChange {
    type Undoing: Change;

    /// Takes the steps after the commit. Returns the start of the service, if there was one.
    fn activate(&self) -> Result<Option<Start>>;

    fn is_awaited(&self, start: Option<Start>) -> bool;

    fn await_health(&self, start: Option<Start>) -> Result<()>;

    /// Whether this run must go back if the service fails. An earlier run may have opened the trial.
    fn is_on_trial(&self) -> bool;

    /// Drops the way back, if this run has one.
    fn end_trial(&self) -> Result<()>;

    fn way_back(&self) -> Result<WayBack<Self::Undoing>>;
}

/// A start or restart of the service.
#[derive(Clone, Copy)]
pub struct Start {
    pub time: SystemTime,
    /// The process that it replaces, which must not pass for the new one.
    pub leaving: Option<Process>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Previewed,
    NotStarted,
    Starting,
    Healthy,
}

pub struct WayBack<C> {
    /// `None` if there is nothing that can be undone.
    pub undoing: Option<Undoing<C>>,
    /// Why the new release has to stay.
    pub refusal: Option<Check>,
}

pub struct Undoing<C> {
    pub change: C,
    /// Completes "Rolling back to".
    pub to: String,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Everything,
    /// The new release stays, as after a server's minor upgrade.
    SettingsOnly,
}

/// Undoes a failed trial as far as that is safe. Returns `failure` with what came of it.
fn go_back(applied: &impl AppliedChange, failure: Error, context: &Context) -> Result<Error> {
    let WayBack { undoing, refusal } = match applied.way_back() {
        Ok(way_back) => way_back,
        Err(second) => return Ok(failure.followed_by(format!("Rolling back failed: {second}"))),
    };
    let Some(Undoing { change, to, extent }) = undoing else {
        applied.end_trial()?;
        return Ok(match refusal {
            Some(refusal) => refused(failure, refusal, context),
            None => unhealthy::left_trying(failure, &context.root),
        });
    };

    let headline = failure.message.lines().next().unwrap_or_default();
    context.console.warn(format!("{headline}\nRolling back to {to}"));
    let undone = match change.apply() {
        Ok(undone) => undone,
        Err(second) if second.code == Code::Interrupted => return Err(second),
        // The trial stays open, so that the next run can try again.
        Err(second) => {
            return Ok(failure.followed_by(format!("Rolling back to {to} failed: {second}")));
        }
    };
    if extent == Extent::Everything {
        context.report.mark_rolled_back();
    }
    let recovery = see_through(&undone);
    if let Err(second) = &recovery
        && second.code == Code::Interrupted
    {
        return Err(second.clone());
    }
    undone.end_trial()?;

    let Err(second) = recovery else {
        let stays = if extent == Extent::SettingsOnly { " The new release stays." } else { "" };
        return Ok(failure
            .followed_by(format!("It was rolled back to {to}, and is healthy again.{stays}")));
    };
    let failure = failure.followed_by(format!("It was rolled back to {to}, but {second}"));
    Ok(match refusal {
        Some(refusal) => refused(failure, refusal, context),
        None => failure,
    })
}

fn refused(failure: Error, refusal: Check, context: &Context) -> Error {
    let fix = failure.fix.clone().and(refusal.fix.clone().unwrap_or_default());
    let failure =
        failure.followed_by(format!("The release was not rolled back: {}.", refusal.message));
    context.report.add_checks([refusal]);
    Error { fix, ..failure }
}
