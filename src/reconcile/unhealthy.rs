//! The error for a node that did not become healthy.

use crate::checks::logs::Logs;
use crate::checks::server::CaPin;
use crate::checks::survey::ranked;
use crate::checks::{Check, CheckInput, Verdict};
use crate::error::{Code, Error};
use crate::node::Rke2State;
use crate::run::Context;

/// What `doctor` would find, and the end of the log.
pub fn explain(logs: &Logs<'_>, reason: &str, needs_restart: bool, context: &Context) -> Error {
    let found = Rke2State::observe(logs.root, None, None)
        .map(|node| CheckInput::of(logs.root, &node).examine(&CaPin::default(), &context.skips));
    let otherwise = if needs_restart {
        "The service still has its old settings; add --restart."
    } else {
        "Fix what the log shows, or allow more time with --timeout."
    };
    with_causes(
        format!("the node is not healthy {reason}"),
        found.unwrap_or_default(),
        logs,
        otherwise,
        context,
    )
}

pub fn with_causes(
    mut message: String,
    found: Vec<Check>,
    logs: &Logs<'_>,
    otherwise: &str,
    context: &Context,
) -> Error {
    let mut faults = ranked(
        found.into_iter().chain(logs.causes_of_a_failure().into_iter().map(|cause| cause.check)),
    );
    faults.retain(|check| check.verdict != Verdict::Pass && !check.is_skipped_by(&context.skips));
    for (index, check) in faults.iter().enumerate() {
        let heading = if index == 0 && check.verdict == Verdict::Fail {
            "Likely cause"
        } else {
            "Also found"
        };
        message.push_str(&format!("\n{heading} ({}): {}", check.id, check.message));
    }
    let fix = faults
        .first()
        .filter(|check| check.verdict == Verdict::Fail)
        .and_then(|check| check.fix.clone());
    context.report.put_checks_first(faults);
    Error::new(
        Code::Unhealthy,
        format!("{message}\n{}", logs.shown_tail()),
        fix.unwrap_or(otherwise.into()),
    )
}

pub fn left_trying(error: Error) -> Error {
    match error.code {
        Code::Unhealthy => {
            let fix = format!(
                "{} The service is left to keep trying; `rke2-install status` shows how it goes.",
                error.fix
            );
            Error { fix, ..error }
        }
        _ => error,
    }
}
