//! Puts the steps for one goal of the agent into their phases.

use super::goal::{AgentFile, AgentGoal, AgentIntent};
use super::step::{AgentSwapStep, AgentSystemStep};
use crate::host::service::State;
use crate::node::rancher::{AgentRecord, RancherAgent, RootCertificate, WinsService};
use crate::plan::{Activation, Description, Restoration, Step};
use crate::rancher::AGENT;

pub struct AgentPlan {
    pub swap: Vec<AgentSwapStep>,
    pub record: AgentRecord,
    pub system: Vec<AgentSystemStep>,
    pub activation: Option<Activation>,
}

pub fn plan(agent: &RancherAgent, goal: AgentGoal) -> AgentPlan {
    let roots: Vec<RootCertificate> = goal.roots.iter().map(|(root, _)| root.clone()).collect();
    let written = goal.files.iter().map(|new| &new.file.path);
    let mut paths =
        written.chain(&goal.removed).chain(goal.restorations.iter().map(Restoration::path));
    let changes_a_unit = paths.any(|path| path.name().ends_with(".service"));

    let mut swap = Vec::new();
    swap.extend(goal.dirs.into_iter().map(|(dir, access)| AgentSwapStep::CreateDir(dir, access)));
    swap.extend(goal.files.into_iter().map(AgentSwapStep::Write));
    swap.extend(goal.removed.into_iter().map(AgentSwapStep::Remove));
    swap.extend(goal.restorations.into_iter().map(AgentSwapStep::Restore));
    for root in agent.record.iter().flat_map(|record| &record.roots) {
        if !roots.contains(root) {
            swap.push(AgentSwapStep::Distrust(root.clone()));
        }
    }
    if changes_a_unit && agent.service.is_some() {
        swap.push(AgentSwapStep::ReloadUnits);
    }

    let mut system = Vec::new();
    if !goal.machine_path.is_empty() {
        system.push(AgentSystemStep::AddToMachinePath(goal.machine_path));
    }
    for (root, is_there) in goal.roots {
        if !is_there {
            system.push(AgentSystemStep::Trust(root));
        }
    }
    if let Some(wanted) = goal.service {
        system.extend(service_steps(agent, wanted));
    }
    system.extend(goal.preparation.into_iter().map(AgentSystemStep::Prepare));

    let record = AgentRecord { layout: agent.layout.clone(), roots };
    let mut plan = AgentPlan { swap, record, system, activation: None };
    plan.activation =
        activation(agent, goal.intent, goal.restart_is_due || plan.outdates_the_agent());
    plan
}

fn activation(agent: &RancherAgent, intent: AgentIntent, is_outdated: bool) -> Option<Activation> {
    if agent.service.is_none() || intent == AgentIntent::LeftAlone {
        return None;
    }
    let state = agent.state();
    let is_meant_to_run = intent == AgentIntent::Running
        || agent.trial.as_ref().is_some_and(|trial| trial.owes_a_start(state))
        || is_outdated && state == State::Failed;
    match state {
        State::Running | State::Starting => is_outdated.then_some(Activation::Restart(AGENT)),
        State::Stopping => is_meant_to_run.then_some(Activation::Restart(AGENT)),
        State::Absent | State::Stopped | State::Failed => {
            is_meant_to_run.then_some(Activation::Start(AGENT))
        }
    }
}

fn service_steps(agent: &RancherAgent, wanted: WinsService) -> Vec<AgentSystemStep> {
    let found = agent.wins_service();
    let is_delayed = found.as_ref().is_some_and(|found| found.is_delayed);
    let is_needed = found.as_ref().is_some_and(|found| found.rke2_depends_on_it);
    let WinsService { registration, environment, .. } = wanted;
    let mut steps = Vec::new();
    if found
        .is_none_or(|found| found.registration != registration || found.environment != environment)
    {
        steps.push(AgentSystemStep::Register { registration, environment });
    }
    if wanted.is_delayed != is_delayed {
        steps.push(AgentSystemStep::DelayStart(wanted.is_delayed));
    }
    if wanted.rke2_depends_on_it != is_needed && agent.rke2.registration.is_some() {
        steps.push(AgentSystemStep::Dependency(wanted.rke2_depends_on_it));
    }
    steps
}

impl AgentPlan {
    /// In the order in which they take effect. Empty if the agent is as wanted.
    pub fn steps(&self) -> Vec<Description> {
        let Self { swap, record: _, system, activation } = self;
        let mut steps: Vec<Description> = swap.iter().map(Step::describe).collect();
        steps.extend(system.iter().map(Step::describe));
        steps.extend(activation.iter().map(Step::describe));
        steps
    }

    pub fn outdates_the_agent(&self) -> bool {
        self.swap.iter().any(AgentSwapStep::outdates_the_agent)
            || self.system.iter().any(AgentSystemStep::outdates_the_agent)
    }

    pub fn files(&self) -> impl Iterator<Item = &AgentFile> {
        self.swap.iter().filter_map(|step| {
            if let AgentSwapStep::Write(file) = step { Some(file) } else { None }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::service::Status;
    use crate::node::rancher::Places;
    use crate::node::rke2::samples;

    #[test]
    fn a_change_restarts_the_agent_unless_someone_has_stopped_it() {
        let mut agent =
            RancherAgent::observe(&samples::empty_root().0, &Places::default()).unwrap();
        for (state, intent, restart_is_due, wanted) in [
            (State::Running, AgentIntent::AsItWas, false, None),
            (State::Running, AgentIntent::AsItWas, true, Some(Activation::Restart(AGENT))),
            (State::Running, AgentIntent::LeftAlone, true, None),
            (State::Stopped, AgentIntent::AsItWas, true, None),
            (State::Failed, AgentIntent::AsItWas, true, Some(Activation::Start(AGENT))),
            (State::Stopped, AgentIntent::Running, false, Some(Activation::Start(AGENT))),
        ] {
            agent.service = Some(Status { state, ..Status::default() });
            let goal = AgentGoal { intent, restart_is_due, ..AgentGoal::default() };
            assert_eq!(plan(&agent, goal).activation, wanted, "{state}");
        }
    }
}
