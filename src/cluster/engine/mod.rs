//! Carries out a verb's phases. Each wave begins with fresh facts and with the lock confirmed, and
//! the first wave with a failure is the last.

mod steps;

use super::dry_run::Restoring;
use super::hosts::Hosts;
use super::lock::ClusterLock;
use super::phases::{self, Needs, Phase};
use super::plan::{self, Plan};
use super::protocol::job::Staged;
use super::step::{Action, Step, Wave};
use super::verb::Verb;
use super::view::{Seen, View};
use super::{board, forecast, probe, rules, tokens};
use crate::checks::{Check, CheckId, Skip};
use crate::error::{Code, Error, Result};
use crate::host::threads::locked;
use crate::request::cluster::Asking;
use crate::text::list;
use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;

pub struct Engine<'a> {
    verb: Verb<'a>,
    hosts: &'a Hosts<'a>,
    view: View<'a>,
    lock: ClusterLock<'a>,
    asking: Asking,
    /// The steps that the operator has been shown.
    shown: HashSet<Step>,
    /// By the host's place in the file.
    staged: BTreeMap<usize, Staged>,
    restoring: Option<Restoring>,
    /// The token for agents, once a server has told it.
    agent_token: Option<String>,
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
            asking,
            shown: HashSet::new(),
            staged: BTreeMap::new(),
            restoring: None,
            agent_token: None,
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
        let result = self.verb.phases().iter().try_for_each(|phase| self.run_phase(phase));
        if self.has_worked && result.as_ref().is_err_and(|error| error.code != Code::Interrupted) {
            self.view.set_cluster(probe::cluster(self.hosts, &self.view));
            self.hosts.enforce(rules::cordoned(&self.view))?;
        }
        result?;
        self.verify()?;
        // If another run has had the lock meanwhile, what this one has seen may no longer hold.
        self.lock.confirm_the_claims()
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

    fn run_wave(&mut self, mut wave: Wave) -> Result<()> {
        let is_shown = wave.iter().any(|step| step.action.words().is_some());
        if is_shown {
            self.get_ready_for(&wave)?;
            // An agent may have been found unable to work just now.
            wave.retain(|step| self.view.host(step.host).is_ok_and(|host| !host.is_skipped));
        }
        self.lock.confirm()?;
        if wave.iter().any(|step| self.needs_the_agent_token(*step)) && self.agent_token.is_none() {
            self.agent_token = Some(tokens::for_agents(self.hosts, &self.view)?);
        }
        self.has_worked |= is_shown;
        self.cluster_is_stale |= wave.iter().any(|step| step.action != Action::Record);

        let results = Mutex::new(BTreeMap::new());
        self.hosts.operator.run_a_wave(wave.len(), &|number| {
            if let Some(&step) = wave.get(number) {
                let mut facts = None;
                let result = self.run_step(step, &mut facts);
                locked(&results).insert(number, (step, result, facts));
            }
        });
        let mut failure = None;
        for (step, result, facts) in std::mem::take(&mut *locked(&results)).into_values() {
            let before = self.view.host(step.host)?;
            let work = forecast::work_after(&self.view, before, step.action);
            if result.is_ok() && forecast::forgets(before, step.action) {
                self.view.note_as_forgotten(step.host);
            }
            if let Some(facts) = facts {
                self.view.set_facts(step.host, facts);
            }
            let host = self.hosts.at(step.host)?;
            match result {
                Ok(()) => self.view.set_work(step.host, work),
                Err(error) if is_shown => {
                    failure = failure.or(Some(host.board.note_failure(error)))
                }
                Err(error) => {
                    failure =
                        failure.or(probe::skip_if_it_cannot_work(host, error, &mut self.view).err())
                }
            }
            if step.action == Action::Restore {
                self.lock.note_a_restore();
            }
        }
        failure.map_or(Ok(()), Err)
    }

    /// Asks the wave's hosts for fresh facts. A wave with a server also waits until it is safe.
    fn get_ready_for(&mut self, wave: &[Step]) -> Result<()> {
        let has_a_server = wave.iter().any(|step| self.is_a_server(step.host));
        let is_asked = |host: &&Seen<'_>| host.facts.is_some();
        let mut those: Vec<usize> = Vec::new();
        if has_a_server {
            those.extend(self.view.servers().filter(is_asked).map(|server| server.index));
        }
        let of_the_wave = wave.iter().filter_map(|step| self.view.host(step.host).ok());
        let agents = of_the_wave.filter(|host| host.is_selected && !host.spec.is_a_server());
        those.extend(agents.filter(is_asked).map(|agent| agent.index));

        let mut wait = self.hosts.wait();
        loop {
            probe::refresh(self.hosts, &mut self.view, &those)?;
            if let Some(host) = self.host_that_has_just_failed(wave) {
                let state = host.facts.as_ref().map(board::state_of).unwrap_or_default();
                let host = self.hosts.at(host.index)?;
                if wait.is_over() {
                    let message = format!("it was healthy earlier in this run, and is now {state}");
                    let fix = format!(
                        "{} tells why. The next run restarts it first, with no drain.",
                        self.view.file.command("doctor")
                    );
                    return Err(host.board.note_failure(Error::new(Code::Unhealthy, message, fix)));
                }
                wait.pause(|| host.board.info(&format!("Waiting for it to recover: {state}")))?;
                continue;
            }
            if !has_a_server {
                return Ok(());
            }
            self.hosts.enforce(rules::before_a_wave(self.verb, &self.view, wave))?;
            let Some((step, reason)) = self.reason_to_wait(wave) else { return Ok(()) };
            let server = self.hosts.at(step.host)?;
            if wait.is_over() {
                return self.hosts.enforce([Check::fail(
                    CheckId::ClusterPeers,
                    format!("{} is left as it is, because {reason}", server.spec.name),
                    format!("Repair that server; {} tells how. If it has gone, list it with `state: absent`.", self.view.file.command("doctor")),
                )]);
            }
            wait.pause(|| server.board.info(&format!("Waiting for the other servers: {reason}")))?;
        }
    }

    /// A restart of one server may cost another node a look at its health. That node must not be
    /// taken for a broken one, which gets no drain and waits for no other server.
    fn host_that_has_just_failed(&self, wave: &[Step]) -> Option<&Seen<'a>> {
        let disturbing =
            wave.iter().filter(|step| step.action.disturbs() && !self.verb.is_a_restore());
        let mut hosts = disturbing.filter_map(|step| self.view.host(step.host).ok());
        hosts.find(|host| {
            host.is_selected && host.is_a_member() && host.was_healthy && !host.is_healthy()
        })
    }

    fn is_a_server(&self, index: usize) -> bool {
        self.view.host(index).is_ok_and(|host| host.spec.is_a_server())
    }

    fn reason_to_wait(&self, wave: &[Step]) -> Option<(Step, String)> {
        if Skip::covers(&self.view.skips, CheckId::ClusterPeers) {
            return None;
        }
        let mut of_servers = wave.iter().filter(|step| self.is_a_server(step.host));
        of_servers.find_map(|&step| Some((step, rules::reason_to_wait(&self.view, step)?)))
    }

    /// Success is reported only once the hosts have been seen to match the file.
    fn verify(&mut self) -> Result<()> {
        if !self.has_worked || matches!(self.verb, Verb::Uninstall(_)) {
            return Ok(());
        }
        let is_asked = |host: &&Seen<'_>| host.facts.is_some() && host.is_selected;
        let those: Vec<usize> =
            self.view.hosts.iter().filter(is_asked).map(|host| host.index).collect();
        probe::refresh(self.hosts, &mut self.view, &those)?;
        self.learn_the_cluster(Needs::Cluster)?;
        self.hosts.enforce(rules::split(&self.view))?;
        let mut faults = rules::unsettled(&self.view);
        if self.verb != Verb::Restart {
            let left = Plan::forecast(phases::APPLY, &self.view).steps.into_iter();
            faults.extend(left.filter_map(|planned| {
                let words = planned.step.action.words()?;
                Some((planned.step.host, format!("it has yet to {}", words.to_do)))
            }));
        }
        let mut failure = None;
        for (index, fault) in faults {
            let fix = format!(
                "Run {}. If that fails too, {} tells why.",
                self.view.file.command("apply"),
                self.view.file.command("doctor")
            );
            let error = Error::new(Code::Unhealthy, format!("after the last step, {fault}"), fix);
            failure = failure.or(Some(self.hosts.at(index)?.board.note_failure(error)));
        }
        failure.map_or(Ok(()), Err)
    }
}
