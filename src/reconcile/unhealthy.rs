//! The error for a node that did not become healthy.

use crate::bug_report;
use crate::checks::server::CaPin;
use crate::checks::survey::ranked;
use crate::checks::{Check, CheckId, CheckInput, Verdict};
use crate::cluster_health::{ClusterHealth, Extent};
use crate::diagnosis::{Diagnosis, Stage};
use crate::error::{Code, Error, Fix, Remedy};
use crate::host::Root;
use crate::logs::Logs;
use crate::node::{Rke2State, layout};
use crate::run::Context;

/// What `doctor` would find, and the end of the log.
pub fn explain(
    logs: &Logs<'_>,
    reason: &str,
    diagnosis: Diagnosis,
    needs_restart: bool,
    context: &Context,
) -> Error {
    let mut message = format!("the node is not healthy {reason}");
    let stage = diagnosis.stage;
    if let Some(stage) = stage {
        message.push_str(&format!("\nThe start is stuck at this stage: {stage}"));
    }
    let mut found = Vec::new();
    let mut of_the_view = Vec::new();
    if let Ok(node) = Rke2State::observe(logs.root, None, None) {
        found = CheckInput::of(logs.root, &node).examine(&CaPin::default(), &context.skips);
        if stage == Some(Stage::Network) {
            of_the_view = ClusterHealth::from_a_node(logs.root, &node, Extent::OwnNode).checks();
        }
    }
    // Why the Node is not Ready comes last, since a line of a log may tell more.
    let (unready, causes): (Vec<Check>, Vec<Check>) =
        of_the_view.into_iter().partition(|check| check.id == CheckId::NodeReady);
    found.extend([causes, diagnosis.into_checks(), unready].concat());
    let otherwise = if needs_restart {
        Fix::from("The service still has its old settings;")
            .and(Remedy::Restart.worded("add --restart."))
    } else {
        "Fix what the log shows, or allow more time with --timeout.".into()
    };
    with_causes(message, found, logs, otherwise, context)
}

/// The kubelet deletes the logs of the pods that a rollback replaces, so they are saved before it.
pub fn with_saved_evidence(mut error: Error, context: &Context) -> Error {
    let root = &context.root;
    let path = layout::state_dir().join(layout::FAILED_START);
    let save = || {
        let node = Rke2State::observe(root, None, None)?;
        bug_report::write(&root.locate(&path)?, &CheckInput::of(root, &node), None, &error.message)
    };
    if save().is_ok() {
        error.message.push_str(&format!("\nThe logs of this start are saved in {path}."));
    }
    error
}

pub fn with_causes(
    mut message: String,
    found: Vec<Check>,
    logs: &Logs<'_>,
    otherwise: impl Into<Fix>,
    context: &Context,
) -> Error {
    let mut faults = ranked(found);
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

/// A server that is held does not try.
pub fn left_trying(error: Error, root: &Root) -> Error {
    match error.code {
        Code::Unhealthy if !root.exists(&layout::hold()) => {
            let fix = error
                .fix
                .and("The service is left to keep trying;")
                .and(Remedy::Examine.worded("`rke2-install status` shows how it goes."));
            Error { fix, ..error }
        }
        _ => error,
    }
}
