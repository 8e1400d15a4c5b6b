//! What must hold after every step, and after a run that has ended well. These checks read the
//! world itself, and never what the engine has been told of it.

use super::file::{Command, File, Kind};
use super::world::{Config, Owner, World};
use crate::cluster::file::DrainPolicy;
use crate::cluster::labels::with_labels_and_taints;
use crate::cluster::protocol::Request;
use crate::cluster::protocol::job::{Job, Task};
use crate::cluster::protocol::tokens::TokenRequest;
use crate::release::etcd::crosses_a_minor;

/// The name of the holder of a one-node command's Lease.
pub const ONE_NODE: &str = "rke2-install on a server";

/// A claim is a lock that ends with the session, and so changes nothing.
pub fn is_a_change(request: &Request) -> bool {
    match request {
        Request::Run(job) => !job.is_a_dry_run,
        Request::Note(_) | Request::Adopt(_) | Request::Name(_) | Request::Hold => true,
        Request::Label(_) => true,
        Request::ForgetPasswords(_) | Request::GateNote(_) | Request::OfferImages(_) => true,
        Request::Token(request) => {
            use TokenRequest::*;
            matches!(request, Begin(_) | Rotate | DropPasswords | Revoke | End)
        }
        _ => false,
    }
}

impl World {
    pub fn require(&mut self, holds: bool, index: usize, violation: &str) {
        if !holds {
            let line = format!("{}: {violation}", self.machines[index].name);
            self.log.push(format!("VIOLATION {line}"));
            self.violations.push(line);
        }
    }

    pub fn check_a_request(&mut self, index: usize, run: usize, request: &Request) {
        self.runs[run].has_changed |= is_a_change(request);
        if let (Request::Note(_), Some(&was)) = (request, self.runs[run].was_healthy.get(&index)) {
            let known = self.runs[run].was_healthy_before_its_turn.entry(index).or_insert(was);
            *known &= was;
        }
        if is_a_change(request) || matches!(request, Request::Lease { .. }) {
            let is_a_strangers = self.owner_of(index) == Some(Owner::Stranger);
            self.require(!is_a_strangers, index, "a host of another cluster is changed");
        }
    }

    pub fn check_the_backups_owner(&mut self, backup: usize) {
        self.require(
            self.backups[backup].0.owner == Owner::Site,
            0,
            "another cluster's backup is restored",
        );
    }

    /// The first server to cross a minor needs a backup from before.
    pub fn check_the_backup(&mut self, index: usize, run: usize) {
        let command = &self.runs[run].command;
        let is_behind = |name: &String| {
            let own = self.machines[self.by_name[name]].data.as_ref();
            own.is_none_or(|data| crosses_a_minor(&data.version, &command.file.version))
        };
        let is_the_first =
            command.file.staying(|_| true).filter(|name| !name.starts_with('w')).all(is_behind);
        let has_one = !is_the_first || self.runs[run].has_a_backup;
        self.require(has_one, index, "a new minor starts without a backup");
    }

    /// Does what stops, starts or removes the node at `index`, and checks all that this must respect.
    pub fn disturb(&mut self, index: usize, run: usize, job: &Job, act: impl FnOnce(&mut World)) {
        if !self.orphans_are_at_work {
            self.check_the_lock(index, run);
        }
        self.check_the_drain(index, run, job);
        self.check_the_gate(index, run, job);
        self.check_the_workloads(index, run);
        let working: Vec<usize> =
            (0..self.stores.len()).filter(|&store| self.has_a_quorum(store)).collect();
        act(self);
        for store in
            working.into_iter().filter(|&store| !self.has_a_quorum(store)).collect::<Vec<_>>()
        {
            let may_lose_it = self.may_lose_its_quorum(store, run, job);
            self.require(may_lose_it, index, "a working etcd loses its quorum");
        }
        self.check_that_there_is_one_cluster(index);
    }

    fn may_lose_its_quorum(&self, store: usize, run: usize, job: &Job) -> bool {
        let Command { kind, file, .. } = &self.runs[run].command;
        let members = &self.stores[store].members;
        match kind {
            Kind::Restore(_) | Kind::Uninstall(_) => members.iter().all(|(_, machine)| {
                !self.runs_etcd(*machine) || file.lists(&self.machines[*machine].name)
            }),
            // With one or two members, every restart interrupts the cluster.
            Kind::Reboot { .. } => members.len() <= 2,
            Kind::Apply(_) | Kind::Restart | Kind::RotateToken => {
                members.len() <= 2
                    && matches!(job.task, Task::Install | Task::Upgrade | Task::Restart)
            }
        }
    }

    pub fn check_that_there_is_one_cluster(&mut self, index: usize) {
        let running = self.servers.iter().filter(|&&server| {
            self.runs_etcd(server) && self.machines[server].name.starts_with('s')
        });
        let mut stores: Vec<usize> =
            running.map(|&server| self.machines[server].etcd().unwrap().0).collect();
        stores.dedup();
        self.require(stores.len() <= 1, index, "there are two etcd clusters");
    }

    pub fn check_the_lock(&mut self, index: usize, run: usize) {
        let state = &self.runs[run];
        let has_every_server = state
            .servers
            .iter()
            .all(|server| self.claims.get(server).is_some_and(|(owner, _)| *owner == run));
        let is_anothers =
            |&server: &usize| self.machines[server].busy_for.is_some_and(|other| other != run);
        let is_alone = !state.servers.iter().any(is_anothers);
        let is_its_own = |store: usize| {
            self.stores[store].lease.as_ref().is_some_and(|(holder, _)| *holder == state.holder)
        };
        let mut stores = state.servers.iter().filter_map(|&server| self.api(server));
        let has_the_lease = !state.needs_the_lease || stores.all(is_its_own);
        self.require(
            has_every_server && has_the_lease,
            index,
            "a node is disturbed without the lock",
        );
        self.require(
            is_alone,
            index,
            "a node is disturbed while another run is at work on a server",
        );
    }

    fn check_the_drain(&mut self, index: usize, run: usize, job: &Job) {
        let state = &self.runs[run];
        let has_somewhere_to_go = self.working_store(index).is_some_and(|store| {
            let nodes = &self.stores[store].nodes;
            nodes.len() > 1 && nodes.contains_key(&index)
        });
        let Command { kind, file, .. } = &state.command;
        let running =
            self.working_store(index).and_then(|store| self.stores[store].nodes.get(&index));
        let stays = file.staying(|_| true).any(|name| *name == self.machines[index].name);
        let is_wanted = match (file.drain, kind) {
            (DrainPolicy::Always, Kind::Apply(_) | Kind::Restart | Kind::RotateToken) => true,
            (DrainPolicy::Auto, Kind::Apply(_)) => !stays || running != Some(&file.version),
            _ => false,
        };
        let is_needless = *kind == Kind::Restart && !is_wanted && job.drain.is_some();
        // The only API server may be unable to start until this server accepts the new token.
        let brings_the_api_back =
            self.api(index).is_none() && self.token_facts(index).rejects_its_own;
        let is_due = is_wanted
            && !brings_the_api_back
            && state.was_healthy.get(&index) == Some(&true)
            && self.is_healthy(index)
            && has_somewhere_to_go;
        self.require(
            !is_due || job.drain.is_some(),
            index,
            "a node is disturbed without its drain",
        );
        self.require(!is_needless, index, "a restart drains although the file does not ask for it");
    }

    /// While `after-node` fails for one node, no other may restart.
    fn check_the_gate(&mut self, index: usize, run: usize, job: &Job) {
        let state = &self.runs[run];
        let is_gated =
            matches!(job.task, Task::Install | Task::Upgrade | Task::Restart | Task::Reboot { .. });
        if !state.command.file.has_a_hook || !is_gated || !self.is_healthy(index) {
            return;
        }
        let is_blocked = self.hook_fails_on.is_some_and(|failing| {
            failing != index && self.machines[failing].owes_the_gate && state.must_repeat_the_gate
        });
        self.require(!is_blocked, index, "the rollout goes past a gate that has failed");
    }

    /// Once a rollout has cost a workload its pods, it disturbs no further working node.
    fn check_the_workloads(&mut self, index: usize, run: usize) {
        let state = &self.runs[run];
        let spreads = state.has_harm_before_it
            && state.command.file.judges_workloads()
            && self.is_healthy(index)
            && !self.machines[index].is_touched;
        self.require(!spreads, index, "the rollout goes on although a workload has got worse");
        self.machines[index].is_touched = true;
    }

    pub fn configs(&self) -> Vec<Config> {
        self.machines.iter().map(|machine| machine.config.clone()).collect()
    }

    /// Comes after every run, however it has ended.
    pub fn check_what_was_set_by_hand(&mut self, before: &[Config], command: &Command) {
        for (index, earlier) in before.iter().enumerate() {
            let machine = &self.machines[index];
            let is_kept = |key: &String| {
                command.file.config.contains_key(key) || machine.config.get(key) == earlier.get(key)
            };
            let has_its_keys = machine.set_by_hand.iter().all(is_kept);
            self.require(has_its_keys, index, "a key that no apply has set is changed");
        }
    }

    /// Exit 0 means that the hosts match the file.
    pub fn check_success(&mut self, command: &Command) {
        let file = &command.file;
        if file.judges_workloads() {
            self.require(!self.is_harmed(), 0, "exit 0, but a workload has got worse");
        }
        self.machines.iter_mut().for_each(|machine| machine.is_touched = false);
        for host in file.hosts.iter().filter(|host| command.selects(&host.name)) {
            let index = self.by_name[&host.name];
            let machine = &self.machines[index];
            match command.kind {
                Kind::Uninstall(_) => {
                    let is_gone = !machine.is_on()
                        || (machine.version.is_none() && machine.service.is_none());
                    self.require(is_gone, index, "exit 0, but RKE2 is still there");
                }
                Kind::Restart if host.stays && machine.data.is_some() => {
                    self.require(
                        self.is_healthy(index),
                        index,
                        "exit 0, but the node is not healthy",
                    );
                }
                Kind::Reboot { .. } if host.stays && machine.power.boots > 0 => {
                    let is_well = self.is_healthy(index) && !machine.is_drained;
                    self.require(is_well, index, "exit 0, but the node is not back at work");
                }
                Kind::RotateToken if host.stays => self.check_its_token(index),
                Kind::Restart | Kind::Reboot { .. } | Kind::RotateToken => {}
                Kind::Apply(_) | Kind::Restore(_) if host.stays => {
                    let spec = file.spec_of(host);
                    let settings = with_labels_and_taints(&spec);
                    let pair = |(key, _): &(String, _)| (key.clone(), settings.list(key).join(","));
                    self.check_a_member(index, file, &settings.0.iter().map(pair).collect());
                    self.check_the_labels(index, file);
                    self.check_its_token(index);
                }
                Kind::Apply(_) | Kind::Restore(_) => self.check_an_absent_host(index),
            }
        }
        if let Kind::Restore(backup) = command.kind {
            let index = self.by_name[file.staying(|_| true).next().unwrap()];
            let has_the_data = self
                .working_store(index)
                .is_some_and(|store| self.stores[store].restored_from == Some(backup));
            self.require(has_the_data, index, "exit 0, but the data is not the backup's");
        }
    }

    pub fn check_that_the_rollout_has_ended(&mut self, command: &Command) {
        let index = self.by_name[command.file.staying(|_| true).next().unwrap()];
        let has_a_note =
            self.working_store(index).is_some_and(|store| self.stores[store].gate_note.is_some());
        self.require(!has_a_note, index, "exit 0, but the gate's note is still there");
    }

    fn check_a_member(&mut self, index: usize, file: &File, settings: &Config) {
        let machine = &self.machines[index];
        let store = self.working_store(index).map(|store| &self.stores[store]);
        let is_dropped =
            |key: &&String| !settings.contains_key(*key) && !machine.set_by_hand.contains(*key);
        let leads_to_a_member = |url: &String| {
            let mut resting = self.machines.iter().filter(|own| file.has_in_maintenance(&own.name));
            self.server_at(url).is_some() || resting.any(|own| own.url == *url)
        };
        let faults = [
            (!self.is_healthy(index), "is not healthy"),
            (machine.version.as_ref() != Some(&file.version), "has another release"),
            (machine.needs_a_restart(), "runs with an older config"),
            (
                settings.iter().any(|(key, value)| machine.config.get(key) != Some(value)),
                "lacks a setting",
            ),
            (
                machine
                    .set_by_an_apply
                    .iter()
                    .filter(is_dropped)
                    .any(|key| machine.config.contains_key(key)),
                "keeps a dropped key",
            ),
            (machine.is_drained, "is still cordoned"),
            (machine.owes_the_gate && file.has_a_hook, "has not passed after-node"),
            (machine.record.notes.name != file.name, "has another name"),
            (store.is_none_or(|store| store.name != file.name), "is in a cluster of another name"),
            (store.is_none_or(|store| !store.nodes.contains_key(&index)), "has no Node"),
            (
                file.is_whole && machine.server.as_ref().is_some_and(|url| !leads_to_a_member(url)),
                "names no member as its server",
            ),
        ];
        for (is_there, fault) in faults {
            self.require(!is_there, index, &format!("exit 0, but the node {fault}"));
        }
    }

    fn check_an_absent_host(&mut self, index: usize) {
        let machine = &self.machines[index];
        let is_counted =
            (0..self.stores.len()).filter(|&store| self.has_a_quorum(store)).any(|store| {
                let store = &self.stores[store];
                store.nodes.contains_key(&index)
                    || store.members.iter().any(|(_, own)| *own == index)
            });
        let has_rke2 = machine.is_on() && (machine.version.is_some() || machine.data.is_some());
        self.require(!is_counted && !has_rke2, index, "exit 0, but the absent node is still there");
    }
}
