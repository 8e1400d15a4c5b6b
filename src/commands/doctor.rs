//! `doctor`: every check, on a node that anyone has installed, or nobody. It changes nothing.

use super::examination::Examination;
use super::output::{Kind, Origin, Output};
use super::status;
use super::survey::{Basis, Survey};
use crate::apply::{Journal, Lock};
use crate::bug_report;
use crate::checks::{Check, CheckId, CheckInput, Verdict};
use crate::config::{Change, Config, Edit};
use crate::diagnosis::{Condition, Diagnosis};
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::health::{Health, NotYet, Steadiness};
use crate::host::{Role, Root};
use crate::node::Rke2State;
use crate::node::rancher::{Places, RancherAgent};
use crate::request::Doctor;
use crate::run::context::lock_path;
use crate::run::{Answer, Context, PathField, Shown};
use crate::text::list;

pub fn run(request: &Doctor, context: &Context) -> Result<Answer<PathField>> {
    let root = &context.root;
    let node = Rke2State::observe(
        root,
        request.role.or(request.join.server.as_ref().map(|_| Role::Agent)),
        None,
    )?;
    let output =
        request.report.as_ref().map(|path| Output::find(path, Kind::Report)).transpose()?;
    if let Some(output) = &output {
        output.require_the_cluster(|| Ok(Origin::of_node(root, &node)))?;
    }
    let agent =
        Some(RancherAgent::observe(root, &Places::default())?).filter(|agent| agent.is_installed);
    let config = supposed(request, &node, root)?;
    let input = CheckInput {
        config: config.as_ref().unwrap_or(&node.config),
        version: request.version.as_ref().or(node.version()),
        ..CheckInput::of(root, &node)
    };
    let survey = Survey {
        input: &input,
        basis: if config.is_some() { Basis::Supposed } else { Basis::TheNodesOwn },
        agent: agent.as_ref(),
        pin: &request.join.pin,
        skips: &context.skips,
    };
    let checks = survey.take(&|| running(&input, agent.is_some())).checks;
    context.report.add_checks(checks.iter().cloned());
    context.report.set_version(node.version());
    if checks.iter().any(|check| check.code() == Code::RebootRequired) {
        context.report.mark_reboot_required();
    }

    let mut answer =
        Answer { shown: Shown::Always, ..Answer::saying(listing(&checks, request.shows_all)) };
    if let Some((path, output)) = request.report.as_ref().zip(output)
        && !context.dry_run
    {
        let archive = bug_report::archive(&input, agent.as_ref(), &listing(&checks, true));
        if let Err(error) = archive.and_then(|bytes| output.write(&bytes, context)) {
            return Ok(answer.ending_with(Err(error)));
        }
        context.console.info(format!(
            "Wrote {}. Secrets are masked, but read it before you share it.",
            path.display()
        ));
        answer.fields = PathField::of(path);
    }
    Ok(answer.ending_with(require_no_failure(&checks)))
}

pub fn require_no_failure(checks: &[Check]) -> Result<()> {
    let failed: Vec<&Check> =
        checks.iter().filter(|check| check.verdict == Verdict::Fail).collect();
    let Some(first) = failed.first() else { return Ok(()) };
    let mut ids: Vec<CheckId> = failed.iter().map(|check| check.id).collect();
    ids.dedup();
    Err(Error::new(
        Code::CheckFailed,
        format!("failed: {}", list(ids)),
        first.fix.clone().unwrap_or_default(),
    ))
}

/// The config as it would be with the given server and token.
fn supposed(request: &Doctor, node: &Rke2State, root: &Root) -> Result<Option<Config>> {
    let join = &request.join;
    let mut edits: Vec<Edit> =
        join.server.iter().map(|server| Edit::set_text("server", &server.to_string())).collect();
    if let Some(token) = &join.token {
        edits.extend([
            Edit { key: "token-file".into(), change: Change::Unset },
            Edit::set_text("token", token.expose()),
        ]);
    }
    if edits.is_empty() || node.config_error.is_some() {
        return Ok(None);
    }
    let config = Config::load(root, &node.config.path, node.config_file.as_ref(), &node.launch)?;
    edits.iter().try_fold(config, Config::edited).map(Some)
}

/// What the logs and the API tell, and then the verdict on the node's health.
fn health(input: &CheckInput<'_>) -> Vec<Check> {
    let CheckInput { root, node, layout, .. } = *input;
    let health = Health { layout, ..Health::as_it_runs(root, node) };
    if node.service.is_none() {
        return Diagnosis::of_a_node(&health, &input.logs(), Condition::Unknown).into_checks();
    }
    let look = health.look();
    let condition = Condition::of(&look);
    let see_above = Fix::from("Fix any other fault first.")
        .and(Remedy::Install.worded("`rke2-install --start` starts it, and waits."));
    let mut verdict = match Steadiness::of_a_running_node(root).judge(look) {
        Err(NotYet { reason, settles_in: Some(_) }) => {
            Check::warn(CheckId::NodeHealth, reason, "Look again in a moment.")
        }
        Err(NotYet { reason, .. }) if !node.is_enabled && !node.is_started() => {
            Check::warn(CheckId::NodeHealth, reason, see_above)
        }
        Err(NotYet { reason, .. }) => Check::suspect(CheckId::NodeHealth, reason, see_above),
        Ok(()) => Check::pass(CheckId::NodeHealth, "the node is healthy"),
    };
    let Examination { stage, mut checks, .. } = if verdict.verdict == Verdict::Pass {
        Examination::of_a_sound_node(input, &health)
    } else {
        Examination::of_an_unsound_node(input, &health, condition)
    };
    if verdict.verdict == Verdict::Pass {
        if checks.iter().any(|check| check.clone().in_a_diagnosis().verdict == Verdict::Fail) {
            verdict.message = "the service and its static pods are up".into();
        }
    } else if let Some(stage) = stage {
        verdict.message.push_str(&format!(" (stage: {stage})"));
    }
    checks.push(verdict);
    checks
}

fn running(input: &CheckInput<'_>, has_an_agent: bool) -> Vec<Check> {
    let CheckInput { root, node, .. } = *input;
    if node.installed.is_none() {
        let message = if has_an_agent {
            "Rancher has not installed RKE2 here yet"
        } else {
            "RKE2 is not installed"
        };
        return vec![Check::pass(CheckId::NodeHealth, message)];
    }
    let mut checks = health(input);
    let drift = list(status::drift(node));
    let is_interrupted = (root.exists(&Journal::path()) || node.trial_mark().is_some())
        && root.locate(&lock_path()).is_ok_and(|lock| !Lock::is_held(&lock));
    let remarks = [
        root.is_live().then(|| crate::checks::node::package_agrees(node)).flatten(),
        (!drift.is_empty()).then(|| {
            Check::warn(
                CheckId::NodeDrift,
                format!("missing or changed since the install: {drift}"),
                Remedy::Install.worded("Run `rke2-install install`,").and("which fixes that."),
            )
        }),
        is_interrupted.then(|| {
            Check::warn(
                CheckId::NodeInterrupted,
                "the last run was interrupted",
                "Run the same command again.",
            )
        }),
        node.restart_is_due.then(|| {
            Check::warn(
                CheckId::NodeRestart,
                "the service has not been restarted since its files changed",
                crate::checks::rancher::how_to_restart(root, node),
            )
        }),
    ];
    checks.extend(remarks.into_iter().flatten());
    checks
}

pub fn listing(checks: &[Check], shows_all: bool) -> String {
    let count = |verdict| checks.iter().filter(|check| check.verdict == verdict).count();
    let mut text = String::new();
    for check in checks
        .iter()
        .filter(|check| shows_all || matches!(check.verdict, Verdict::Fail | Verdict::Warn))
    {
        let fix = check.fix.as_ref().map(|fix| format!("\n  fix: {fix}")).unwrap_or_default();
        text.push_str(&format!("{} {}: {}{fix}\n", check.verdict, check.id, check.message));
    }
    text + &format!(
        "Checks passed: {}, with a warning: {}, failed: {}.",
        count(Verdict::Pass),
        count(Verdict::Warn),
        count(Verdict::Fail)
    )
}
