//! Carries out a verb's phases. Each wave begins with fresh facts and with the lock confirmed, and
//! the first wave with a failure is the last.

mod ending;
mod images;
mod readiness;
mod reboots;
mod steps;
mod tokens;
mod wave;

use super::dry_run::Restoring;
use super::gate::Gate;
use super::hosts::Hosts;
use super::lock::ClusterLock;
use super::phases::{Needs, Phase};
use super::plan::{self, Plan};
use super::protocol::Tokens;
use super::protocol::job::Staged;
use super::protocol::tokens::Rotation;
use super::step::{Action, Step, Wave};
use super::verb::Verb;
use super::view::{Seen, View};
use super::{probe, rules};
use crate::error::{Code, Error, Result};
use crate::request::cluster::Asking;
use crate::text::list;
use std::collections::{BTreeMap, HashSet};

pub struct Engine<'a> {
    verb: Verb<'a>,
    hosts: &'a Hosts<'a>,
    view: View<'a>,
    lock: ClusterLock<'a>,
    gate: Gate<'a>,
    asking: Asking,
    /// The steps that the operator has been shown.
    shown: HashSet<Step>,
    /// By the host's place in the file.
    staged: BTreeMap<usize, Staged>,
    restoring: Option<Restoring>,
    /// The token for agents, once a server has told it.
    agent_token: Option<String>,
    /// What the servers of the present wave are to be given.
    server_tokens: Option<Tokens>,
    rotation: Option<Rotation>,
    /// A wave has run since the API was last asked.
    cluster_is_stale: bool,
    /// The rules that need the Nodes have passed.
    cluster_is_checked: bool,
    has_worked: bool,
}

impl<'a> Engine<'a> {
    pub fn new(
        verb: Verb<'a>,
        hosts: &'a Hosts<'a>,
        view: View<'a>,
        lock: ClusterLock<'a>,
        asking: Asking,
    ) -> Self {
        Self {
            cluster_is_checked: view.known_cluster().is_some() || verb.is_a_restore(),
            verb,
            hosts,
            view,
            lock,
            gate: Gate::new(verb, hosts),
            asking,
            shown: HashSet::new(),
            staged: BTreeMap::new(),
            restoring: None,
            agent_token: None,
            server_tokens: None,
            rotation: None,
            cluster_is_stale: false,
            has_worked: false,
        }
    }

    pub fn run(
        mut self,
        plan: &Plan,
        staged: BTreeMap<usize, Staged>,
        restoring: Option<Restoring>,
    ) -> Result<()> {
        (self.staged, self.restoring) = (staged, restoring);
        self.shown = plan.steps.iter().map(|planned| planned.step).collect();
        for step in plan.steps.iter().rev().map(|planned| planned.step) {
            if let Some(words) = step.action.words() {
                self.hosts
                    .at(step.host)?
                    .board
                    .show(&format!("waits for its turn to {}", words.to_do));
            }
        }
        self.begin_the_round()?;
        let result = self.verb.phases().iter().try_for_each(|phase| self.run_phase(phase));
        if self.has_worked && result.as_ref().is_err_and(|error| error.code != Code::Interrupted) {
            self.view.set_cluster(probe::cluster(self.hosts, &self.view));
            self.hosts.enforce(rules::cordoned(&self.view))?;
        }
        result?;
        self.end()
    }

    /// The Node of such an agent is not removed, because a kubelet still runs for it.
    pub fn skip_absent_agents_that_are_alive(
        verb: Verb<'_>,
        hosts: &Hosts<'_>,
        view: &mut View<'_>,
    ) {
        let is_alive = |agent: &&Seen<'_>| {
            let has_a_ready_node = view.known_node_of(agent).is_some_and(|node| node.is_ready);
            matches!(verb, Verb::Apply(_))
                && agent.is_leaving()
                && !agent.has_rke2()
                && has_a_ready_node
        };
        for agent in hosts.those(view.agents().filter(is_alive)) {
            agent.board.note_failure(Error::new(
                agent.link().map_or_else(|error| error.code, |_| Code::CheckFailed),
                "its Node is still Ready, so it is not removed",
                "Make the machine that runs that Node reachable, or shut it down and wait a minute.",
            ));
            view.leave_out(agent.index);
        }
    }

    fn run_phase(&mut self, phase: &Phase) -> Result<()> {
        if phase.needs != Needs::Hosts {
            self.learn_the_cluster(phase.needs)?;
        }
        let waves = (phase.waves)(&self.view);
        self.show_what_is_new(&waves)?;
        waves.into_iter().try_for_each(|wave| self.run_wave(wave))
    }

    fn learn_the_cluster(&mut self, needs: Needs) -> Result<()> {
        if std::mem::take(&mut self.cluster_is_stale) {
            // A server that lacked only its quorum recovers when the others start.
            let unwell = self.view.member_servers().filter(|server| !server.is_healthy());
            let unwell: Vec<usize> = unwell.map(|server| server.index).collect();
            probe::refresh(self.hosts, &mut self.view, &unwell)?;
            self.view.set_cluster(probe::cluster_with_patience(self.hosts, &self.view));
        }
        let is_required = match needs {
            Needs::Cluster => self.view.expects_an_api(),
            Needs::AnAttempt | Needs::Hosts => self.view.has_a_healthy_api(),
        };
        if is_required {
            self.view.cluster()?;
        }
        if self.view.known_cluster().is_some() && !self.cluster_is_checked {
            self.cluster_is_checked = true;
            self.hosts.enforce(rules::identity(&self.view))?;
            self.hosts.enforce(rules::check_the_nodes(self.verb, &self.view))?;
            Self::skip_absent_agents_that_are_alive(self.verb, self.hosts, &mut self.view);
        }
        Ok(())
    }

    /// While no API answered, the plan could not have the steps that follow from the Nodes.
    fn show_what_is_new(&mut self, waves: &[Wave]) -> Result<()> {
        let mut lines = Vec::new();
        let mut leaving = Vec::new();
        for &step in waves.iter().flatten() {
            let needs_consent = step.action.removes() || step.action == Action::Name;
            if let Some(words) = step.action.words().filter(|_| needs_consent)
                && self.shown.insert(step)
            {
                let name = &self.hosts.at(step.host)?.spec.name;
                lines.push(format!("  {}", words.on(name).text));
                leaving.extend(step.action.removes().then_some(name));
            }
        }
        if lines.is_empty() {
            return Ok(());
        }
        let text = format!("Now that the API answers, this run will also:\n{}", lines.join("\n"));
        let question = (!leaving.is_empty()).then(|| plan::question_about_removing(&list(leaving)));
        plan::get_consent(&text, question, self.asking, self.hosts)
    }
}
