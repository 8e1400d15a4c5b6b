//! `doctor`: every check, on a node that anyone has installed, or nobody. It changes nothing.

use super::context::lock_path;
use super::request::Doctor;
use super::{Context, Outcome, report, status};
use crate::apply::{Journal, Lock};
use crate::checks::health::{Health, NotYet};
use crate::checks::survey::{Subject, all_of, ranked};
use crate::checks::{Check, Verdict};
use crate::config::{Change, Config, Edit};
use crate::error::{Code, Error, Result};
use crate::host::{Role, Root};
use crate::node::Node;
use crate::node::agent::{Agent, Places};
use crate::text::list;

pub fn run(request: &Doctor, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let root = &context.root;
    let node = Node::observe(
        root,
        request.role.or(request.join.server.as_ref().map(|_| Role::Agent)),
        None,
    )?;
    let agent = Some(Agent::observe(root, &Places::default())?).filter(|agent| agent.is_installed);
    let config = supposed(request, &node, root)?;
    let subject = Subject {
        config: config.as_ref().unwrap_or(&node.config),
        version: request.version.as_ref().or(node.version()),
        ..Subject::of(root, &node)
    };
    let of_agent = || agent.iter().flat_map(|agent| agent.examine(root)).collect();
    let found = all_of(&[&|| subject.examine(&request.join.pin), &of_agent, &|| {
        running(&subject, agent.is_some())
    }]);
    outcome.checks = ranked(
        found.into_iter().map(|check| check.in_a_diagnosis().unless_skipped(&context.skips)),
    );
    outcome.version = node.version().cloned();
    outcome.reboot_required =
        outcome.checks.iter().any(|check| check.code() == Code::RebootRequired);
    outcome.summary = listing(&outcome.checks, request.shows_all);
    outcome.is_a_listing = true;
    if let Some(path) = &request.report {
        report::write(path, &subject, agent.as_ref(), &outcome.checks)?;
        context.console.info(format!(
            "Wrote {}. Secrets are masked, but read it before you share it.",
            path.display()
        ));
        outcome.path = Some(path.display().to_string());
    }
    let failed: Vec<&Check> =
        outcome.checks.iter().filter(|check| check.verdict == Verdict::Fail).collect();
    let Some(first) = failed.first() else { return Ok(()) };
    let mut ids: Vec<&str> = failed.iter().map(|check| check.id).collect();
    ids.dedup();
    Err(Error::new(
        Code::CheckFailed,
        format!("failed: {}", list(ids)),
        first.fix.clone().unwrap_or_default(),
    ))
}

/// The config as it would be with the given server and token.
fn supposed(request: &Doctor, node: &Node, root: &Root) -> Result<Option<Config>> {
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
    let config =
        Config::load(root, &node.config.path, node.config_file.as_ref(), &node.environment)?;
    edits.iter().try_fold(config, Config::edited).map(Some)
}

/// The logs are read only if something is wrong, since a sound node's hold old troubles too.
fn running(subject: &Subject<'_>, has_an_agent: bool) -> Vec<Check> {
    let Subject { root, node, layout, .. } = *subject;
    if node.installed.is_none() {
        let message = if has_an_agent {
            "Rancher has not installed RKE2 here yet"
        } else {
            "RKE2 is not installed"
        };
        return vec![Check::pass("node.health", message)];
    }
    let health = Health {
        version: node.running_version.as_ref(),
        ..Health::of(root, node.role, layout, &node.config)
    };
    let see_above = "Mend any other fault first. `rke2-install --start` starts it, and waits.";
    let verdict = match node.service.as_ref().map(|_| health.look()) {
        None => None,
        Some(Err(NotYet { reason, is_settling: true })) => {
            Some(Check::warn("node.health", reason, "Look again in a moment."))
        }
        Some(Err(NotYet { reason, .. })) if !node.is_enabled && !node.is_started() => {
            Some(Check::warn("node.health", reason, see_above))
        }
        Some(Err(NotYet { reason, .. })) => Some(Check::suspect("node.health", reason, see_above)),
        Some(Ok(())) => {
            Some(match root.exists(&layout.kubelet_kubeconfig()).then(|| health.node_object()) {
                Some(Err(reason)) => Check::suspect(
                    "node.ready",
                    reason,
                    "A node is Ready once its CNI's pod runs; look at the pods in kube-system.",
                ),
                _ => Check::pass("node.health", "the node is healthy"),
            })
        }
    };
    let is_sound = verdict.as_ref().is_some_and(|check| check.verdict == Verdict::Pass);
    let mut checks: Vec<Check> = if is_sound {
        Vec::new()
    } else {
        subject.logs().causes().into_iter().map(|cause| cause.check).collect()
    };
    checks.extend(verdict);
    let drift = list(status::drift(node));
    let is_interrupted = (root.exists(&Journal::path()) || node.trial().is_some())
        && root.locate(&lock_path()).is_ok_and(|lock| !Lock::is_held(&lock));
    let remarks = [
        root.is_live().then(|| crate::checks::node::package_agrees(node)).flatten(),
        (!drift.is_empty()).then(|| {
            Check::warn(
                "node.drift",
                format!("missing or changed since the install: {drift}"),
                "Run `rke2-install install`, which mends that.",
            )
        }),
        is_interrupted.then(|| {
            Check::warn(
                "node.interrupted",
                "the last run was interrupted",
                "Run the same command again.",
            )
        }),
        node.restart_is_due.then(|| {
            Check::warn(
                "node.restart",
                "the service has not been restarted since its files changed",
                "Run `rke2-install --restart`.",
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
        text.push_str(&format!(
            "{} {}: {}{fix}\n",
            format!("{:?}", check.verdict).to_uppercase(),
            check.id,
            check.message
        ));
    }
    text + &format!(
        "Checks passed: {}, with a warning: {}, failed: {}.",
        count(Verdict::Pass),
        count(Verdict::Warn),
        count(Verdict::Fail)
    )
}
