//! `rancher register`, `upgrade` and `configure`. All that may fail comes before the agent is touched.

mod contact;
mod goal;
mod program;
pub mod request;
mod restart;
pub mod status;
pub mod uninstall;
mod windows;

use super::preparation::{self, Preparation};
use super::{Context, Outcome};
use crate::apply::agent::{AgentExecutor, end_trial};
use crate::apply::{Interlock, Transaction};
use crate::checks::host::containers_feature;
use crate::checks::{Check, rancher as guards};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::host::files::DirAccess;
use crate::host::{NodePath, Os, Role};
use crate::node::Node;
use crate::node::agent::Agent;
use crate::plan::agent::{self as plan, AgentPlan};
use crate::rancher::AGENT;
use contact::Contact;
use goal::Wanted;
use request::{Action, AgentRequest};
use std::path::Path;

pub fn run(request: &AgentRequest, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let root = &context.root;
    let _lock = context.take_node(outcome)?;
    context.enforce(
        outcome,
        guards::sees_the_host(root).filter(|_| request.action != Action::Prepare),
    )?;
    if !preparation::of_windows(request.host, context, outcome)? {
        return Ok(());
    }
    let agent = restart::observe(request, context)?;
    let prepared = prepare_host(request, context)?;
    if !admit(request, &agent, context, outcome)? {
        outcome.summary = format!("{AGENT} is not installed here; nothing to upgrade.");
        return Ok(());
    }
    let contact = Contact::make(request, &agent, context, outcome)?;
    let sources = program::sources(&contact)?;
    let draft = |scratch: Option<&Path>, outcome: &mut Outcome| -> Result<AgentPlan> {
        let programs = sources.stage(&contact, scratch, outcome)?;
        // What can be refused is, before the request that makes a machine in Rancher.
        Wanted { contact: &contact, connection: agent.connection() }.goal()?;
        let fetched = contact.fetch_connection(outcome)?;
        let wanted =
            Wanted { contact: &contact, connection: fetched.as_ref().or(agent.connection()) };
        let mut goal = wanted.goal()?;
        goal.files.splice(..0, programs);
        goal.add(&prepared.settings, &prepared.actions);
        let plan = plan::converge(&agent, goal);
        context.enforce(outcome, wanted.would_connect(&plan)?)?;
        Ok(plan)
    };
    if context.dry_run {
        draft(None, outcome)?.steps.iter().for_each(|step| restart::report(step, outcome));
        return Ok(());
    }

    let limit = request.stop_limit.unwrap_or(context.timeout);
    let (plan, on_trial, _interlock) = Transaction::run(root, |transaction| {
        let mut scratch = None;
        if sources.has_any() {
            // There the new program gets the SELinux label of a program.
            let bin = if agent.is_installed {
                agent.layout.program.parent()
            } else {
                agent.layout.bin_dir()
            };
            transaction.declare_dir(&bin, DirAccess::Public);
            scratch = Some(transaction.declare_scratch(&bin)?);
            transaction.begin()?;
        }
        let plan = draft(scratch.as_deref(), outcome)?;
        let on_trial = plan.activates()
            && agent.is_installed
            && (agent.connection().is_some() || agent.process().is_some());
        let interlock = if plan.activates() || agent.trial.is_some() {
            Interlock::take(root, &agent, context.timeout, context.console)?
        } else {
            None
        };
        if !plan.steps.is_empty() {
            AgentExecutor { root, agent: &agent, plan: &plan, limit }
                .swap(transaction, on_trial)?;
        }
        Ok((plan, on_trial, interlock))
    })?;
    outcome.is_logged |= !plan.steps.is_empty();
    let executor = AgentExecutor { root, agent: &agent, plan: &plan, limit };
    let result = restart::see_through(
        &executor,
        on_trial || agent.trial.is_some(),
        request,
        context,
        outcome,
    );
    status::conclude(&request.places, context, outcome);
    result?;
    end_trial(root, &agent)
}

/// False if there is nothing to upgrade.
fn admit(
    request: &AgentRequest,
    agent: &Agent,
    context: &Context,
    outcome: &mut Outcome,
) -> Result<bool> {
    if request.action.installs() {
        let is_live_windows = Os::HOST == Os::Windows && context.root.is_live();
        context.enforce(
            outcome,
            is_live_windows
                .then(|| containers_feature().fatal_if(request.action == Action::Register)),
        )?;
        let standalone =
            guards::may_register(&context.root, &Node::observe(&context.root, None, None)?, agent);
        context.enforce(
            outcome,
            standalone.into_iter().chain(guards::keeps_its_places(agent, &request.places)),
        )?;
    } else {
        // A job that ran on every node would otherwise fail here for ever.
        let is_harmless = request.action == Action::Upgrade && matches!(agent.connection, Ok(None));
        context.enforce(
            outcome,
            guards::is_installed(agent).map(|check| check.fatal_if(!is_harmless)),
        )?;
    }
    context.enforce(outcome, guards::runs_the_agent(agent))?;
    if request.settings.rke2_dependency == Some(true) && agent.rke2.registration.is_none() {
        let fix = "Run `rke2-install rancher configure --rke2-dependency` once Rancher has \
                   provisioned the node.";
        context.enforce(
            outcome,
            [Check::warn(
                "rancher.dependency",
                "there is no service rke2 yet to depend on wins",
                fix,
            )],
        )?;
    }
    Ok(agent.is_installed || request.action.installs())
}

/// Rancher has yet to send the config, so the firewall is opened for every CNI.
fn prepare_host(request: &AgentRequest, context: &Context) -> Result<Preparation> {
    let is_a_server =
        request.enrolment.roles.is_some_and(|roles| roles.etcd || roles.control_plane);
    let role = if is_a_server { Role::Server } else { Role::Agent };
    preparation::of_linux(
        &context.root,
        request.host,
        role,
        None,
        &Config::without_files(&NodePath::fixed(""), &[]),
    )
}

fn missing(what: &str) -> Error {
    Error::usage(
        format!("registering needs {what}"),
        "Paste all the arguments of the command that Rancher's UI prints.",
    )
}
