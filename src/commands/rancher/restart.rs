//! Sees the agent through a change, and takes the change back if it does not stay up.

use super::request::{Action, AgentRequest};
use crate::apply::Transaction;
use crate::apply::agent::{AgentExecutor, end_trial};
use crate::checks::agent_health::AgentHealth;
use crate::checks::health::{STEADY, STEADY_AFTER_UPGRADE};
use crate::checks::waiting;
use crate::commands::outcome::StepReport;
use crate::commands::{Context, Outcome, unhealthy};
use crate::error::{Code, Error, Result};
use crate::host::files::{self, DirAccess};
use crate::host::system;
use crate::node::agent::{Agent, AgentTrial};
use crate::plan::agent::{self as plan, AgentFile, AgentStep, Goal, Running};
use crate::plan::{Content, NewFile};
use crate::rancher::AGENT;
use std::time::Duration;

/// A first start may meet a Rancher that is briefly away, and there is nothing to go back to.
const CRASHES_AT_FIRST: u32 = 3;

/// The agent, without a trial that it has passed while no run was there to see it.
pub fn observe(request: &AgentRequest, context: &Context) -> Result<Agent> {
    let mut agent = Agent::observe(&context.root, &request.places)?;
    agent.trial = agent.trial.take().filter(|trial| !has_passed(trial, &agent));
    if agent.trial.is_none() && !context.dry_run {
        end_trial(&context.root, &agent)?;
    }
    Ok(agent)
}

pub fn has_passed(trial: &AgentTrial, agent: &Agent) -> bool {
    let new = agent.process().filter(|&process| Some(process) != trial.outdated_process);
    new.is_some_and(|process| system::age(process) >= STEADY_AFTER_UPGRADE)
}

pub fn report(step: &AgentStep, outcome: &mut Outcome) {
    let diff = if let AgentStep::Write(file) = step { file.diff.clone() } else { None };
    outcome.changed = true;
    outcome.steps.push(StepReport { action: step.action(), description: step.to_string(), diff });
}

/// The steps after the commit, and the wait.
pub fn see_through(
    executor: &AgentExecutor<'_>,
    on_trial: bool,
    request: &AgentRequest,
    context: &Context,
    outcome: &mut Outcome,
) -> Result<()> {
    let (agent, plan) = (executor.agent, executor.plan);
    let program = context.root.follow(&agent.layout.program)?;
    let is_upgrade =
        on_trial && (plan.files().any(|new| new.file.path == program) || agent.trial.is_some());
    let is_awaited = plan.activates() || on_trial || request.action == Action::Register;
    let waits =
        request.wait && agent.service.is_some() && request.action != Action::Prepare && is_awaited;
    let steady = waits.then_some(if is_upgrade { STEADY_AFTER_UPGRADE } else { STEADY });
    match finish(executor, steady, if on_trial { 1 } else { CRASHES_AT_FIRST }, context, outcome) {
        Err(failure) if on_trial && failure.code != Code::Interrupted => {
            Err(go_back(failure, executor.limit, request, context, outcome)?)
        }
        result => result,
    }
}

fn finish(
    executor: &AgentExecutor<'_>,
    steady: Option<Duration>,
    crashes: u32,
    context: &Context,
    outcome: &mut Outcome,
) -> Result<()> {
    let mut leaving = None;
    for step in &executor.plan.steps {
        if step.activates() {
            leaving = system::service_status(AGENT)?.process;
        }
        executor.finish(step)?;
        context.console.info(format!("Done: {step}"));
        report(step, outcome);
    }
    let Some(health) = steady.map(|steady| AgentHealth::new(leaving, steady)) else {
        return Ok(());
    };
    let logs = executor.agent.logs(&context.root);
    let waited = waiting::wait(
        context.timeout,
        context.console,
        || health.look(),
        || health.has_crashed(crashes),
        || logs.causes(),
    )?;
    let fix = "Mend what the log shows, and run the command again.";
    waited.map_err(|reason| {
        unhealthy::with_causes(
            format!("the agent is not healthy {reason}"),
            Vec::new(),
            &logs,
            fix,
            outcome,
        )
    })
}

/// Returns `failure` with what came of it.
fn go_back(
    failure: Error,
    limit: Duration,
    request: &AgentRequest,
    context: &Context,
    outcome: &mut Outcome,
) -> Result<Error> {
    let root = &context.root;
    let agent = Agent::observe(root, &request.places)?;
    let goal = agent.trial.as_ref().map(|trial| earlier(trial, &agent, context)).transpose()?;
    let Some(goal) = goal.filter(|goal| {
        !goal.files.is_empty() || !goal.removed.is_empty() || goal.service != agent.wins_service()
    }) else {
        return end_trial(root, &agent).map(|()| failure);
    };
    context
        .console
        .warn(format!("{}\nRolling back", failure.message.lines().next().unwrap_or_default()));
    let plan = plan::converge(&agent, goal);
    let executor = AgentExecutor { root, agent: &agent, plan: &plan, limit };
    let result =
        Transaction::run(root, |transaction| executor.swap(transaction, true)).and_then(|()| {
            outcome.rolled_back = true;
            finish(&executor, Some(STEADY), 1, context, outcome)
        });
    let sequel = match result {
        Ok(()) => "It was rolled back, and is up again.".into(),
        Err(second) if second.code == Code::Interrupted => return Err(second),
        Err(second) if outcome.rolled_back => format!("It was rolled back, but {second}"),
        Err(second) => format!("Rolling back failed: {second}"),
    };
    if outcome.rolled_back {
        end_trial(root, &agent)?;
    }
    Ok(Error { message: format!("{}\n{sequel}", failure.message), ..failure })
}

fn earlier(trial: &AgentTrial, agent: &Agent, context: &Context) -> Result<Goal> {
    let roots = agent
        .record
        .iter()
        .flat_map(|record| &record.roots)
        .map(|root| (root.clone(), true))
        .collect();
    let mut goal = Goal {
        service: trial.service.clone(),
        roots,
        restart_is_due: true,
        running: Running::Wanted,
        ..Goal::default()
    };
    for (index, kept) in trial.kept.iter().enumerate() {
        let Some(digest) = kept.digest else {
            goal.removed
                .extend(Some(kept.path.clone()).filter(|path| context.root.has_entry(path)));
            continue;
        };
        if !files::has_digest(&context.root.locate(&kept.path)?, digest).unwrap_or(false) {
            let content =
                Content::Copy { file: context.root.locate(&AgentTrial::kept_file(index))?, digest };
            let file = NewFile {
                path: kept.path.clone(),
                content,
                access: kept.access,
                dir_access: DirAccess::Private,
            };
            goal.files.push(AgentFile {
                file,
                purpose: "as it was".into(),
                is_read_at_start: true,
                is_final: true,
                diff: None,
            });
        }
    }
    Ok(goal)
}
