//! Runs the real engine against the world, on the world's clock, with a fault at one request.

use super::file::{Command, Kind};
use super::host::failure;
use super::invariants::{ONE_NODE, is_a_change};
use super::waves;
use super::world::{Orphan, World};
use crate::cluster::file::{ClusterFile, Hook, HostSpec};
use crate::cluster::hosts::Hosts;
use crate::cluster::operator::{KeptBackup, Link, Operator, Upload};
use crate::cluster::protocol::job::{Job, Task};
use crate::cluster::protocol::{Answer, Event, Request, Session};
use crate::cluster::verb::{self, Verb};
use crate::console::Console;
use crate::error::{Code, Error, Result};
use crate::host::threads::locked;
use crate::host::{Arch, Platform, Root};
use crate::kube::lease::DURATION;
use crate::request::cluster::{Asking, Reboot};
use crate::run::Context;
use crate::waiting::Limit;
use std::any::Any;
use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};

/// Time passes in steps of one renewal of the lock.
const TICK: Duration = Duration::from_secs(5);
const TIMEOUT: Duration = Duration::from_secs(60);
/// Longer than a lock lasts without a renewal.
const A_LONG_TIME: Duration = Duration::from_secs(40);
const ORPHANS_TAKE: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The request fails, and has no effect.
    Error,
    /// From here on, no request for the Nodes succeeds.
    NoNodes,
    /// From here on, no request for the Lease succeeds.
    NoLease,
    /// The request fails after a long time.
    TimeOut,
    /// The request is carried out, and the connection drops.
    LostAnswer,
    Killed,
    /// The same command is run by somebody else meanwhile.
    SecondOperator,
    /// The same, while the first operator's machine is asleep.
    Suspended,
}

/// Where a fault strikes. Few requests change anything, so those are aimed at by themselves too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum At {
    Request(usize),
    Change(usize),
}

/// What the world knows of one run of a command.
#[derive(Clone)]
pub struct RunState {
    pub command: Command,
    pub fault: Option<(Fault, At)>,
    pub has_met_its_fault: bool,
    pub requests: usize,
    pub changes: usize,
    /// An API was up when the run last asked for the Lease, so the run must have it.
    pub needs_the_lease: bool,
    pub holder: String,
    /// The servers that the run has reached.
    pub servers: Vec<usize>,
    /// The machines whose connections have dropped.
    pub lost: BTreeSet<usize>,
    pub is_killed: bool,
    pub is_suspended: bool,
    pub backup: Option<usize>,
    pub has_a_backup: bool,
    pub has_changed: bool,
    /// The hook has failed in an earlier run of this same command.
    pub must_repeat_the_gate: bool,
    /// A workload was down when the run's latest wave began.
    pub has_harm_before_it: bool,
    /// Whether each machine was healthy when the run last asked it.
    pub was_healthy: HashMap<usize, bool>,
    /// The same, when the run last wrote a note there.
    pub was_healthy_before_its_turn: HashMap<usize, bool>,
}

impl RunState {
    fn is_orphaned(&self, machine: usize) -> bool {
        self.is_killed || self.lost.contains(&machine)
    }
}

pub struct Outcome {
    /// The run's own failure, or else that of a host.
    pub error: Option<Error>,
    pub has_changed: bool,
    pub has_met_its_fault: bool,
    pub requests: usize,
    /// As in "s1: restart".
    pub steps: Vec<String>,
    pub said: Vec<String>,
}

type Renewal = Box<dyn Fn() + Send + Sync>;
/// Each has the run that it belongs to.
type Renewals = Vec<(usize, Weak<Renewal>)>;

#[derive(Clone, Default)]
pub struct Simulation {
    world: Arc<Mutex<World>>,
    renewals: Arc<Mutex<Renewals>>,
}

impl Simulation {
    pub fn of(world: World) -> Self {
        Self { world: Arc::new(Mutex::new(world)), ..Self::default() }
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        locked(&self.world)
    }

    pub fn run(&self, command: &Command, fault: Option<(Fault, At)>) -> Outcome {
        let run = self.world().begin_a_run(command, fault);
        let console = Console::sending_to(drop);
        let context = Context {
            root: Root::new(None).unwrap(),
            console: &console,
            dry_run: false,
            timeout: TIMEOUT,
            health_limit: Limit::Default,
            skips: Vec::new(),
            downloads: Default::default(),
            invocation: Default::default(),
            report: Default::default(),
        };
        let reboot;
        let snapshot = crate::backup::BackupSource::Kept("s3://snapshot".parse().unwrap());
        let verb = match command.kind {
            Kind::Reboot { has_a_command, only_if_needed } => {
                let limit = Vec::from_iter(command.limit.map(String::from));
                reboot = Reboot {
                    command: has_a_command.then(|| "patch".into()),
                    only_if_needed,
                    limit,
                };
                Verb::Reboot(&reboot)
            }
            Kind::Apply(creation) => Verb::Apply(creation),
            Kind::Restart => Verb::Restart,
            Kind::RotateToken => Verb::RotateToken,
            Kind::Restore(_) => Verb::Restore(&snapshot),
            Kind::Uninstall(data) => Verb::Uninstall(data),
        };
        let (file, operator) = (command.file.as_read(), Person { simulation: self.clone(), run });
        let limit = Vec::from_iter(command.limit.map(String::from));
        let hosts = Hosts::connect(&file, &limit, &operator, &context).unwrap();
        let result = verb::run(
            verb,
            &hosts,
            Asking { confirm: None, is_on_a_terminal: false, may_reboot: false },
        );
        let of_a_host = || {
            hosts.all.iter().find_map(|host| Some(host.named_in(host.board.row().error.clone()?)))
        };
        let error = result.err().or_else(of_a_host);

        let mut world = self.world();
        world.end_a_run(run, error.as_ref());
        Outcome {
            error,
            has_changed: world.runs[run].has_changed,
            has_met_its_fault: world.runs[run].has_met_its_fault,
            requests: world.runs[run].requests,
            steps: context.report.outcome().steps.into_iter().map(|step| step.text).collect(),
            said: console.transcript(),
        }
    }

    /// Lets time pass, in which the living runs renew their locks.
    pub fn pass(&self, duration: Duration) {
        for _ in 0..duration.as_secs().div_ceil(TICK.as_secs()) {
            self.world().tick();
            locked(&self.renewals).retain(|(_, renewal)| renewal.strong_count() > 0);
            let renewals = locked(&self.renewals).clone();
            for (run, renewal) in renewals {
                let is_awake = !self.world().runs[run].is_suspended;
                if let Some(renewal) = renewal.upgrade().filter(|_| is_awake) {
                    waves::in_the_background(&**renewal);
                }
            }
        }
    }
}

impl World {
    fn begin_a_run(&mut self, command: &Command, fault: Option<(Fault, At)>) -> usize {
        let must_repeat_the_gate =
            self.hook_fails_on.is_some_and(|failing| self.machines[failing].owes_the_gate)
                && self.runs.last().is_some_and(|last| last.command == *command);
        self.log.push(format!("run {}: {command}; fault {fault:?}", self.runs.len()));
        self.runs.push(RunState {
            command: command.clone(),
            fault,
            has_met_its_fault: false,
            requests: 0,
            changes: 0,
            needs_the_lease: false,
            holder: String::new(),
            servers: Vec::new(),
            lost: BTreeSet::new(),
            is_killed: false,
            is_suspended: false,
            backup: if let Kind::Restore(backup) = command.kind { Some(backup) } else { None },
            has_a_backup: false,
            has_changed: false,
            must_repeat_the_gate,
            has_harm_before_it: false,
            was_healthy: HashMap::new(),
            was_healthy_before_its_turn: HashMap::new(),
        });
        self.runs.len() - 1
    }

    fn end_a_run(&mut self, run: usize, error: Option<&Error>) {
        self.log.push(format!("run {run} ends: {}", error.map_or("well", |error| &error.message)));
        self.runs[run].is_killed = true;
        self.end_sessions();
    }

    /// A session ends once its connection has gone and its job is done. It then gives up the lock.
    fn end_sessions(&mut self) {
        for (server, (run, renewed)) in self.claims.clone() {
            let has_ended =
                self.runs[run].is_orphaned(server) && self.machines[server].busy_for != Some(run);
            if has_ended || self.now - renewed >= DURATION {
                self.claims.remove(&server);
            }
            if let Some(store) = self.api(server).filter(|_| has_ended) {
                self.stores[store].lease.take_if(|(holder, _)| *holder == self.runs[run].holder);
            }
        }
    }

    fn tick(&mut self) {
        self.now += TICK;
        let (due, waiting): (Vec<Orphan>, _) =
            self.orphans.drain(..).partition(|orphan| orphan.due <= self.now);
        self.orphans = waiting;
        self.orphans_are_at_work = true;
        let begun: Vec<_> =
            due.iter().map(|own| self.begin(own.machine, own.run, &own.job)).collect();
        self.orphans_are_at_work = false;
        due.iter().zip(&begun).for_each(|(own, underway)| self.go_on(own.machine, underway));
        for (Orphan { machine, job, .. }, underway) in due.into_iter().zip(begun) {
            self.finish(machine, &job, underway);
            self.machines[machine].busy_for = None;
        }
        self.let_machines_reboot();
        self.end_sessions();
        let revision = self.next_number();
        let is_at_work = self.now < self.one_node_until;
        for store in &mut self.stores {
            if store.lease.take_if(|(holder, _)| holder == ONE_NODE).is_some() && is_at_work {
                store.lease = Some((ONE_NODE.into(), revision));
            }
        }
    }

    /// Counts the request, and returns the fault that is to meet it.
    fn fault_for(&mut self, run: usize, request: &Request) -> Option<Fault> {
        let is_a_renewal = waves::is_in_the_background();
        if matches!(request, Request::Lease { .. }) && !is_a_renewal {
            let has_an_api =
                self.runs[run].servers.iter().any(|&server| self.api(server).is_some());
            self.runs[run].needs_the_lease = has_an_api;
            self.runs[run].has_harm_before_it = self.is_harmed();
        }
        let state = &mut self.runs[run];
        state.requests += usize::from(!is_a_renewal);
        state.changes += usize::from(is_a_change(request));
        let (fault, at) = state.fault?;
        if state.has_met_its_fault {
            let goes_on = matches!(
                (fault, request),
                (Fault::NoNodes, Request::Cluster) | (Fault::NoLease, Request::Lease { .. })
            );
            return goes_on.then_some(Fault::Error);
        }
        let is_due = match at {
            At::Request(number) => state.requests > number,
            At::Change(number) => state.changes > number,
        };
        // No lock can help a run that falls asleep between its last look at the lock and its job.
        let is_in_that_gap = fault == Fault::Suspended && matches!(request, Request::KeepClaim);
        state.has_met_its_fault = is_due && !is_a_renewal && !is_in_that_gap;
        state.has_met_its_fault.then_some(fault)
    }
}

struct Person {
    simulation: Simulation,
    run: usize,
}

impl Operator for Person {
    fn connect(&self, host: &HostSpec, _: &str) -> Result<Arc<dyn Link>> {
        let mut world = self.simulation.world();
        let machine = world.by_name[&host.name];
        let is_to_be_left = world.runs[self.run].command.file.has_in_maintenance(&host.name);
        world.require(!is_to_be_left, machine, "a host in maintenance is contacted");
        if !world.machines[machine].is_on() {
            return Err(failure(Code::HostUnreachable, "it is out of reach"));
        }
        let power = &mut world.machines[machine].power;
        if power.boots > 0 && power.sudo_refusals > 0 {
            power.sudo_refusals -= 1;
            return Err(failure(Code::NoPrivilege, "sudo refuses the password"));
        }
        world.runs[self.run].servers.extend(host.is_a_server().then_some(machine));
        world.runs[self.run].lost.remove(&machine);
        Ok(Arc::new(Line {
            simulation: self.simulation.clone(),
            run: self.run,
            machine,
            boots: world.machines[machine].power.boots,
            session: Session::default(),
        }))
    }

    fn now(&self) -> Instant {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        *START + self.simulation.world().now
    }

    fn sleep(&self, duration: Duration) -> Result<()> {
        self.simulation.pass(duration);
        self.require_life()
    }

    fn threads(&self) -> usize {
        0
    }

    fn run_a_wave(&self, count: usize, step: &(dyn Fn(usize) + Sync)) {
        waves::run(count, step);
    }

    fn repeat(&self, period: Duration, task: Renewal) -> Result<Box<dyn Any + Send + Sync>> {
        assert_eq!(period, TICK);
        let task = Arc::new(task);
        locked(&self.simulation.renewals).push((self.run, Arc::downgrade(&task)));
        Ok(Box::new(task))
    }

    fn run_the_hook(&self, hook: &Hook, _: &ClusterFile, host: &HostSpec, _: &str) -> Result<()> {
        self.require_life()?;
        let mut world = self.simulation.world();
        let index = world.by_name[&host.name];
        if hook.key == "before-node" {
            world.log.push(format!("  {}: before-node", host.name));
            if world.first_hook_fails_on == Some(index) {
                return Err(failure(Code::CheckFailed, "before-node has failed"));
            }
            return Ok(());
        }
        let fails = world.hook_fails_on == Some(index);
        world.machines[index].owes_the_gate = fails;
        world.log.push(format!(
            "  {}: after-node {}",
            host.name,
            if fails { "fails" } else { "passes" }
        ));
        if fails { Err(failure(Code::CheckFailed, "after-node has failed")) } else { Ok(()) }
    }

    fn keep_the_backup(&self, _: &dyn Link, _: &ClusterFile, _: &str) -> Result<KeptBackup> {
        self.require_life()?;
        self.simulation.world().runs[self.run].has_a_backup = true;
        Ok(KeptBackup { path: "backup.tar".into(), left_out: Vec::new() })
    }
}

impl Person {
    fn require_life(&self) -> Result<()> {
        if self.simulation.world().runs[self.run].is_killed {
            return Err(failure(Code::Interrupted, "killed"));
        }
        Ok(())
    }
}

/// The connection of one run to one machine.
struct Line {
    simulation: Simulation,
    run: usize,
    machine: usize,
    session: Session,
    /// The connection ends with this boot of the machine.
    boots: u32,
}

impl Link for Line {
    fn platform(&self) -> Platform {
        let os = super::file::os_of(&self.simulation.world().machines[self.machine].name);
        Platform { os, arch: Arch::Amd64 }
    }

    fn session(&self) -> &Session {
        &self.session
    }

    fn upload(&self, _: &str, _: Upload<'_>) -> Result<()> {
        self.require_a_connection()
    }

    fn ask(&self, request: Request, _: &mut dyn FnMut(Event) -> Result<()>) -> Result<Answer> {
        self.require_a_connection()?;
        let fault = self.simulation.world().fault_for(self.run, &request);
        if let Some(fault) = fault {
            self.log(&format!("{fault:?} at {}", name_of(&request)));
            // An agent that does not answer is skipped, and only its own record tells of its gate.
            let mut world = self.simulation.world();
            let is_the_failing_one = world.hook_fails_on == Some(self.machine);
            world.runs[self.run].must_repeat_the_gate &= !is_the_failing_one;
        }
        let uses_the_api = matches!(
            request,
            Request::Cluster
                | Request::Lease { .. }
                | Request::Name(_)
                | Request::Label(_)
                | Request::GateNote(_)
                | Request::FlappingPods
                | Request::Health(_)
        );
        let error =
            failure(if uses_the_api { Code::ApiFailed } else { Code::Io }, "an injected failure");
        match fault {
            None | Some(Fault::NoNodes | Fault::NoLease) => self.deliver(&request, || {}),
            Some(Fault::Error) => Err(error),
            Some(Fault::TimeOut) => {
                self.simulation.pass(A_LONG_TIME);
                Err(error)
            }
            Some(fault @ (Fault::LostAnswer | Fault::Killed)) => self.cut_off(&request, fault),
            Some(fault @ (Fault::SecondOperator | Fault::Suspended)) => {
                self.deliver(&request, || self.let_another_run(fault))
            }
        }
    }
}

fn name_of(request: &Request) -> String {
    match request {
        Request::Run(job) => {
            let Job { task, server, drain, steady, is_a_dry_run, .. } = &**job;
            let dry = if *is_a_dry_run { "dry " } else { "" };
            format!("{dry}{task:?}, server {server:?}, drain {}, {steady:?}", drain.is_some())
        }
        Request::GateNote(note) => format!("the gate's note: {}", note.is_some()),
        other => format!("{other:?}"),
    }
}

impl Line {
    fn log(&self, text: &str) {
        let mut world = self.simulation.world();
        let line = format!(
            "  {}s, run {}, {}: {text}",
            world.now.as_secs(),
            self.run,
            world.machines[self.machine].name
        );
        world.log.push(line);
    }

    fn require_a_connection(&self) -> Result<()> {
        let world = self.simulation.world();
        let state = &world.runs[self.run];
        if state.is_killed {
            return Err(failure(Code::Interrupted, "killed"));
        }
        if state.lost.contains(&self.machine)
            || world.machines[self.machine].power.boots != self.boots
        {
            return Err(failure(Code::HostUnreachable, "the connection was lost"));
        }
        Ok(())
    }

    /// `meanwhile` happens before the answer arrives, and while a job is still at work.
    fn deliver(&self, request: &Request, meanwhile: impl FnOnce()) -> Result<Answer> {
        let (machine, run) = (self.machine, self.run);
        if is_a_change(request) {
            self.log(&name_of(request));
        }
        let mut world = self.simulation.world();
        world.check_a_request(machine, run, request);
        let Request::Run(job) = request else {
            let answer = world.answer(machine, run, request);
            drop(world);
            meanwhile();
            return answer;
        };
        let underway = world.begin(machine, run, job);
        let is_waiting = underway.is_waiting();
        let lets_others_go_on = is_waiting && world.machines[machine].is_a_server();
        if !is_waiting {
            let ran = world.finish(machine, job, underway);
            drop(world);
            meanwhile();
            return Ok(Answer::Run(Box::new(ran)));
        }
        world.machines[machine].busy_for = Some(run);
        world.machines[machine].owes_the_gate |=
            world.runs[run].command.file.has_a_hook && is_gated(job, &underway.ran);
        drop(world);
        meanwhile();
        if lets_others_go_on {
            waves::let_the_other_steps_go_on();
        }
        self.simulation.world().go_on(machine, &underway);
        if lets_others_go_on {
            waves::let_the_other_steps_go_on();
        }
        let mut world = self.simulation.world();
        let ran = world.finish(machine, job, underway);
        world.machines[machine].busy_for = None;
        Ok(Answer::Run(Box::new(ran)))
    }

    /// The host gets the request, and a job goes on by itself.
    fn cut_off(&self, request: &Request, fault: Fault) -> Result<Answer> {
        let (machine, run) = (self.machine, self.run);
        match request {
            Request::Run(job) if !job.is_a_dry_run => {
                let mut world = self.simulation.world();
                world.check_a_request(machine, run, request);
                let orphan =
                    Orphan { machine, run, job: (**job).clone(), due: world.now + ORPHANS_TAKE };
                world.orphans.push(orphan);
                world.machines[machine].busy_for = Some(run);
            }
            _ => drop(self.deliver(request, || {})),
        }
        let mut world = self.simulation.world();
        world.runs[run].lost.insert(machine);
        world.runs[run].is_killed |= fault == Fault::Killed;
        world.end_sessions();
        drop(world);
        self.require_a_connection().map(|()| Answer::Done)
    }

    fn let_another_run(&self, fault: Fault) {
        let command = self.simulation.world().runs[self.run].command.clone();
        self.simulation.world().runs[self.run].is_suspended = fault == Fault::Suspended;
        waves::apart(|| self.simulation.run(&command, None));
        self.simulation.world().runs[self.run].is_suspended = false;
    }
}

/// The manual promises the hook after a restart that drains, among others.
fn is_gated(job: &Job, ran: &crate::cluster::protocol::job::Ran) -> bool {
    job.task == Task::Upgrade && ran.has_the_step(crate::plan::StepKind::RestartService)
}
