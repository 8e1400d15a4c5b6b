//! A site with its cluster file, a stranger's cluster beside it, and what can happen to both.

use super::file::{Command, File, role_of};
use super::invariants::ONE_NODE;
use super::operator::{At, Fault, Outcome, Simulation};
use super::world::{BALANCERS, Damage, Owner, World};
use crate::cluster::protocol::facts::Parts;
use crate::cluster::record::Note;
use std::time::Duration;

pub const STRANGERS_NAME: &str = "prod";

pub struct Site {
    pub simulation: Simulation,
    pub file: File,
    pub bundle: Option<tempfile::TempDir>,
}

impl World {
    /// Brings the file's cluster up as Ansible or an earlier release would, with no record.
    pub fn build(&mut self, file: &File) {
        let mut hosts: Vec<_> = file.hosts.iter().collect();
        hosts.sort_by_key(|host| (!host.is_a_server(), host.parts));
        let url_of = |world: &World, name: &String| world.machines[world.by_name[name]].url.clone();
        let api = hosts.iter().find(|host| host.parts != Parts::OnlyEtcd).unwrap();
        for host in &hosts {
            let joined = if host.is_a_server() { hosts[0] } else { api };
            let server = (joined != *host).then(|| url_of(self, &joined.name));
            let machine = self.named(&host.name);
            machine.role = Some(role_of(&host.name));
            machine.version = Some(file.version.clone());
            machine.config = file.settings_of(host);
            machine.tokens.configured = server.as_ref().map(|_| super::tokens::FIRST.into());
            (machine.has_a_token, machine.server) = (server.is_some(), server);
            self.start(self.by_name[&host.name]);
        }
    }

    /// Returns the backup's place. It has the Lease of the run that made it.
    pub fn back_up(&mut self, owner: Owner) -> Option<usize> {
        let store = (0..self.stores.len())
            .find(|&store| self.stores[store].owner == owner && self.has_a_quorum(store))?;
        let mut saved = self.stores[store].clone();
        saved.lease = Some(("the run that made the backup".into(), self.next_number()));
        let version = self.machines[saved.members[0].1].version.clone()?;
        self.backups.push((saved, version));
        Some(self.backups.len() - 1)
    }
}

impl Site {
    /// The hosts are bare. The stranger has the servers p1 to p3.
    pub fn bare(file: File, strangers_name: Option<&str>) -> Self {
        let mut world = World::default();
        file.hosts.iter().for_each(|host| _ = world.add(&host.name));
        let strangers = File::of("p1 p2 p3");
        for host in &strangers.hosts {
            world.add(&host.name);
        }
        world.build(&strangers);
        if let Some(name) = strangers_name {
            world.stores[0].name = Some(name.into());
            // The third was added by hand, and has no record.
            for server in ["p1", "p2"] {
                world.named(server).record.take(&Note::Name(name.into()));
            }
        }
        Self { simulation: Simulation::of(world), file, bundle: None }
    }

    /// The site's cluster has been created by an apply, and is named `site`.
    pub fn created(hosts: &str) -> Self {
        let site =
            Self::bare(File { name: Some("site".into()), ..File::of(hosts) }, Some(STRANGERS_NAME));
        site.succeeds(&site.file.apply_new());
        site
    }

    /// The site's cluster runs, and no host has a record.
    pub fn built(file: File, strangers_name: Option<&str>) -> Self {
        let site = Self::bare(file, strangers_name);
        site.with(|world| world.build(&site.file));
        site
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut World) -> T) -> T {
        work(&mut self.simulation.world())
    }

    pub fn note(&self, event: String) {
        self.with(|world| world.log.push(event));
    }

    /// Adds a bare machine to the world and to the file.
    pub fn add(&mut self, word: &str) {
        let host = super::file::Listed::of(word);
        self.with(|world| world.add(&host.name));
        self.file.hosts.push(host);
    }

    /// Runs the command, and checks all that must hold however it ends.
    pub fn run(&self, command: &Command, fault: Option<(Fault, At)>) -> Outcome {
        let before = self.with(|world| world.configs());
        let outcome = self.simulation.run(command, fault);
        self.with(|world| {
            world.check_what_was_set_by_hand(&before, command);
            if outcome.error.is_none() {
                world.check_success(command);
                world.check_that_the_rollout_has_ended(command);
            }
        });
        self.require(self.with(|world| world.violations.is_empty()), "an invariant is broken");
        outcome
    }

    #[track_caller]
    pub fn require(&self, holds: bool, what: &str) {
        assert!(holds, "{what}\n{}", self.with(|world| world.log.join("\n")));
    }

    #[track_caller]
    pub fn succeeds(&self, command: &Command) -> Outcome {
        let outcome = self.run(command, None);
        self.require(outcome.error.is_none(), "the command has failed");
        outcome
    }

    /// Returns the error's message.
    #[track_caller]
    pub fn is_refused(&self, command: &Command) -> String {
        let outcome = self.run(command, None);
        self.require(
            outcome.error.is_some() && !outcome.has_changed,
            "the command was not refused",
        );
        outcome.error.unwrap().message
    }

    pub fn set_by_hand(&self, name: &str, key: &str) {
        self.note(format!("{name}: {key} is set by hand"));
        self.with(|world| {
            let value = format!("by-hand-{}", world.next_number());
            let machine = world.named(name);
            machine.config.insert(key.into(), value);
            machine.set_by_hand.insert(key.into());
        });
    }

    pub fn use_a_balancer_of_its_own(&self, name: &str) {
        self.with(|world| world.named(name).server = Some(BALANCERS[1].into()));
    }

    pub fn damage(&self, name: &str, damage: Damage) {
        self.note(format!("{name}: {damage:?}"));
        self.with(|world| world.named(name).damage = Some(damage));
    }

    pub fn mend(&self, name: &str) {
        self.note(format!("{name}: mended"));
        self.with(|world| {
            world.named(name).damage = None;
            world.let_services_come_up();
        });
    }

    pub fn stop(&self, name: &str) {
        self.note(format!("{name}: stopped with its pods"));
        self.with(|world| world.stop_with_pods(world.by_name[name]));
    }

    pub fn restart_by_hand(&self, name: &str) {
        self.stop(name);
        self.note(format!("{name}: started by hand"));
        self.with(|world| world.start(world.by_name[name]));
    }

    pub fn reimage(&self, name: &str) {
        self.note(format!("{name}: re-imaged"));
        self.with(|world| world.wipe(world.by_name[name]));
    }

    /// Each machine that has RKE2 goes down, and starts it at its boot unless it is held.
    pub fn cut_the_power(&self) {
        self.note("a power cut".into());
        self.with(|world| {
            let all: Vec<usize> =
                self.file.hosts.iter().map(|host| world.by_name[&host.name]).collect();
            all.iter().for_each(|&index| world.stop_with_pods(index));
            all.iter().rev().for_each(|&index| world.start(index));
            world.check_that_there_is_one_cluster(0);
        });
    }

    pub fn let_a_one_node_command_take_the_lease(&self) {
        self.note("a one-node command takes the Lease".into());
        self.with(|world| {
            world.one_node_until = world.now + Duration::from_secs(45);
            for store in world.stores.iter_mut().filter(|store| store.owner == Owner::Site) {
                store.lease = Some((ONE_NODE.into(), 0));
            }
        });
    }

    pub fn server_of(&self, name: &str) -> Option<String> {
        self.with(|world| {
            let url = world.named(name).server.clone()?;
            let server = world.machines.iter().find(|machine| machine.url == url);
            Some(server.map_or(url, |server| server.name.clone()))
        })
    }
}
