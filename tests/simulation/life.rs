//! One seeded run: a cluster, a few things that happen to it, and a fault in most commands.

use super::file::{Command, File, Kind, Listed, version};
use super::operator::{At, Fault};
use super::site::{STRANGERS_NAME, Site};
use super::workloads::HARMFUL;
use super::world::{BALANCERS, Damage, FATAL, Owner};
use crate::cluster::file::DrainPolicy;
use crate::cluster::labels::LabelsAndTaints;
use crate::cluster::protocol::facts::Parts;
use crate::host::reboot::RebootNeed;
use crate::kube::nodes::Taint;
use crate::request::cluster::Data;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::time::Duration;

const LAYOUTS: [&str; 9] = [
    "s1",
    "s1 s2",
    "s1 s2 s3",
    "s1 s2 s3",
    "s1 s2 s3",
    "s1 s2 s3 s4 s5",
    "s1e s2c",
    "s1c s2e s3e s4e s5c",
    "s1 s2e s3e s4c",
];
const KEYS: [&str; 3] = ["debug", "kubelet-arg", "snapshotter"];
const FAULTS: [Fault; 10] = [
    Fault::Error,
    Fault::NoNodes,
    Fault::NoLease,
    Fault::TimeOut,
    Fault::LostAnswer,
    Fault::LostAnswer,
    Fault::Killed,
    Fault::Killed,
    Fault::SecondOperator,
    Fault::Suspended,
];

/// What the runs have done, to show that they reach what they are meant to.
#[derive(Default)]
pub struct Tally {
    pub commands: usize,
    pub requests: usize,
    /// The faults that a request has really met.
    pub faults: usize,
    pub slips: usize,
}

pub struct Life {
    random: TestRng,
    site: Site,
    /// The next machine's number.
    next: usize,
    pub tally: Tally,
}

impl Life {
    pub fn live(seed: u64) -> Tally {
        let bytes = crate::digest::Sha256::of(&seed.to_le_bytes()).to_string();
        let mut random = TestRng::from_seed(RngAlgorithm::XorShift, &bytes.as_bytes()[..16]);
        let agents = ["", "w1", "w1 w2", "w1 w2 w3"][random.random_range(0..4)];
        let mut file =
            File::of(&format!("{} {agents}", LAYOUTS[random.random_range(0..LAYOUTS.len())]));
        file.name = random.random_bool(0.7).then(|| "site".into());
        file.address = random.random_bool(0.3).then(|| BALANCERS[0].into());
        file.drain = match random.random_range(0..10) {
            0 => DrainPolicy::Never,
            1..=4 => DrainPolicy::Always,
            _ => DrainPolicy::Auto,
        };
        file.has_a_hook = random.random_bool(0.3);
        file.at_once = random.random_range(1..3);
        file.config.insert(KEYS[0].into(), "first".into());
        let strangers_name = random.random_bool(0.5).then_some(STRANGERS_NAME);

        let is_new = random.random_bool(0.3);
        let mut site = if is_new {
            Site::bare(file, strangers_name)
        } else {
            Site::built(file, strangers_name)
        };
        site.note(format!("seed {seed}"));
        if seed % 5 == 1 {
            site.use_a_bundle();
        }
        let mut life = Self { random, site, next: 6, tally: Tally::default() };
        if is_new {
            life.create()
        } else {
            life.adopt()
        }
        for _ in 0..life.random.random_range(1..4) {
            life.go_on();
        }
        if seed % 4 == 1 {
            life.rotate();
        }
        if seed.is_multiple_of(3) {
            life.reboot();
        }
        if life.chance(0.1) {
            life.finishes(life.site.file.command(Kind::Uninstall(Data::DeleteAll)));
        }
        life.tally
    }

    fn chance(&mut self, share: f64) -> bool {
        self.random.random_bool(share)
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| items[self.random.random_range(0..items.len())].clone())
    }

    fn pick_a_host(&mut self, is_meant: impl Fn(&Listed) -> bool) -> Option<String> {
        let names: Vec<String> = self.site.file.staying(is_meant).cloned().collect();
        self.pick(&names)
    }

    /// Returns whether the command has succeeded all the same.
    fn run_with_a_fault(&mut self, command: &Command) -> bool {
        let hosts = command.file.hosts.len();
        let at = match self.random.random_range(0..4) {
            0 => At::Request(self.random.random_range(0..12 * hosts + 10)),
            1 => At::Request(self.random.random_range(0..30 * hosts + 20)),
            2 => At::Change(self.random.random_range(0..hosts)),
            _ => At::Change(self.random.random_range(0..4 * hosts)),
        };
        let fault = self.pick(&FAULTS).unwrap();
        let outcome = self.site.run(command, Some((fault, at)));
        self.tally.commands += 1;
        self.tally.requests += outcome.requests;
        self.tally.faults += usize::from(outcome.has_met_its_fault);
        outcome.error.is_none()
    }

    /// Once the faults stop, the same command finishes the job.
    fn finishes(&mut self, command: Command) {
        if self.run_with_a_fault(&command) || (self.chance(0.3) && self.run_with_a_fault(&command))
        {
            return;
        }
        self.tally.commands += 1;
        self.tally.requests += self.site.succeeds(&command).requests;
    }

    fn applies(&mut self) {
        self.finishes(self.site.file.apply());
        if self.chance(0.2) {
            let again = self.site.succeeds(&self.site.file.apply());
            self.site.require(again.steps.is_empty(), "a second apply has changed something");
        }
    }

    /// The command must fail, with or without a fault, and change nothing.
    fn slips(&mut self, command: Command) {
        self.tally.slips += 1;
        let fault = (self.pick(&FAULTS).unwrap(), At::Request(self.random.random_range(0..40)));
        let outcome = self.site.run(&command, Some(fault));
        self.site
            .require(outcome.error.is_some() && !outcome.has_changed, "a slip was not refused");
    }

    /// The command may well fail. The invariants hold all the same.
    fn tries(&mut self, command: Command) {
        if !self.run_with_a_fault(&command) && self.chance(0.5) {
            self.site.run(&command, None);
        }
        self.site.simulation.pass(Duration::from_secs(20));
    }

    fn create(&mut self) {
        if self.chance(0.3) {
            let mut file = self.site.file.clone();
            file.hosts.push(Listed::of(self.pick(&["p1", "p3"]).unwrap()));
            self.slips(file.apply_new());
        }
        self.finishes(self.site.file.apply_new());
    }

    fn adopt(&mut self) {
        if let Some(name) = self.pick_a_host(|_| true) {
            self.site.set_by_hand(&name, "tls-cipher");
        }
        if let Some(name) =
            self.pick_a_host(|host| !host.is_a_server()).filter(|_| self.chance(0.3))
        {
            self.site.use_a_balancer_of_its_own(&name);
        }
        self.applies();
    }

    fn go_on(&mut self) {
        match self.random.random_range(0..22) {
            0..=8 => {
                if self.chance(0.4) {
                    self.mishap();
                }
                self.edit();
                self.applies();
            }
            9 => {
                self.mishap();
                self.finishes(self.site.file.command(Kind::Restart));
            }
            10 | 11 => self.restore(),
            12 => self.lose_a_server(),
            13 => self.bad_change(),
            14 => self.failing_hook(),
            15 => self.agent_that_cannot_work(),
            16 => {
                self.finishes(self.site.file.command(Kind::Uninstall(Data::Keep)));
                self.applies();
            }
            17 | 18 => self.harmful_change(),
            _ => self.slip(),
        }
    }

    /// Something that the next apply or restart mends.
    fn mishap(&mut self) {
        let name = self.pick_a_host(|_| true).unwrap();
        match self.random.random_range(0..6) {
            0 => self.site.stop(&name),
            1 => self.site.file.staying(|_| true).for_each(|name| self.site.stop(name)),
            2 => self.site.cut_the_power(),
            3 => self.site.let_a_one_node_command_take_the_lease(),
            4 => {
                let key = self.pick(&KEYS).unwrap();
                self.site.set_by_hand(&name, key);
            }
            _ => {
                // Only a restart mends this, and a hand's edit makes one due.
                let damage = self.pick(&[Damage::Kubelet, Damage::Etcd]).unwrap();
                self.site.damage(&name, damage);
                self.site.set_by_hand(&name, "tls-cipher");
                // While a cluster that small is down, it can make no backup and admit no server.
                if self.count(|parts| parts != Parts::NoEtcd) < 3 {
                    self.applies();
                }
            }
        }
    }

    fn add(&mut self, letter: char, parts: Parts) {
        self.next += 1;
        self.site.add(&format!("{letter}{}{}", self.next, ["e", "", "c"][parts as usize]));
    }

    fn change_a_setting(&mut self) {
        let key = self.pick(&KEYS).unwrap();
        self.next += 1;
        self.site.file.config.insert(key.into(), format!("value-{}", self.next));
    }

    /// It draws no random number, so that each seed keeps its story.
    fn relabel(&mut self) {
        let turn = self.tally.requests;
        let LabelsAndTaints { labels, taints } = &mut self.site.file.labelled;
        match turn % 8 {
            0 | 1 => _ = labels.insert("zone".into(), turn.to_string()),
            2 => _ = labels.insert(super::labels::ROLE.into(), "true".into()),
            3 => *taints = Vec::from_iter(Taint::parse(&format!("gpu={turn}:NoSchedule"))),
            4 => *taints = Vec::from_iter(Taint::parse(&format!("gpu={turn}:NoExecute"))),
            5 | 6 => self.site.file.labelled = LabelsAndTaints::default(),
            _ => {}
        }
    }

    fn edit(&mut self) {
        self.relabel();
        match self.random.random_range(0..12) {
            0 | 1 => self.change_a_setting(),
            2 => {
                let key = self.pick(&KEYS).unwrap();
                self.site.file.config.remove(key);
            }
            3 => self.site.file.version = self.site.file.version.clone().max(version("1.34.2")),
            4 => self.site.file.version = version("1.35.1"),
            5 => self.add('w', Parts::Everything),
            6 => {
                let parts =
                    self.pick(&[Parts::Everything, Parts::OnlyEtcd, Parts::NoEtcd]).unwrap();
                self.add('s', parts);
            }
            7 => {
                if let Some(agent) = self.pick_a_host(|host| !host.is_a_server()) {
                    self.site.file.host(&agent).stays = false;
                }
            }
            8 | 9 => {
                for _ in 0..self.random.random_range(1..3) {
                    let server = self.pick_a_host(Listed::is_a_server).unwrap();
                    self.replace(&server);
                }
            }
            10 => self.site.file.name = Some("site".into()),
            _ => {
                let address = &mut self.site.file.address;
                *address = address.is_none().then(|| BALANCERS[0].into());
            }
        }
    }

    fn replace(&mut self, server: &str) {
        let host = self.site.file.host(server);
        host.stays = false;
        let parts = host.parts;
        self.add('s', parts);
    }

    fn count(&self, is_meant: impl Fn(Parts) -> bool) -> usize {
        self.site.file.staying(|host| host.is_a_server() && is_meant(host.parts)).count()
    }

    /// A server dies or breaks, in a cluster that can do without it, and is replaced.
    fn lose_a_server(&mut self) {
        let server = self.pick_a_host(Listed::is_a_server).unwrap();
        let parts = self.site.file.host(&server).parts;
        let is_needed = (parts != Parts::NoEtcd && self.count(|parts| parts != Parts::NoEtcd) < 3)
            || (parts != Parts::OnlyEtcd && self.count(|parts| parts != Parts::OnlyEtcd) < 2);
        if is_needed {
            return;
        }
        let damage = self.pick(&[Damage::PowerOff, Damage::Kubelet, Damage::Etcd]).unwrap();
        self.site.damage(&server, damage);
        if self.chance(0.5) {
            self.change_a_setting();
            self.tries(self.site.file.apply());
        }
        if damage == Damage::PowerOff && self.chance(0.3) {
            self.site.cut_the_power();
        }
        self.replace(&server);
        self.applies();
    }

    fn bad_change(&mut self) {
        let mut file = self.site.file.clone();
        file.config.insert("kube-proxy-arg".into(), FATAL.into());
        let limit = self.pick(&[None, Some("servers")]).unwrap();
        self.tries(Command { limit, ..file.apply() });
        self.applies();
    }

    /// Every node comes up with the change, and a workload loses its pods. The change is then undone.
    fn harmful_change(&mut self) {
        let spare_room = self.random.random_range(0..self.site.file.staying(|_| true).count());
        self.site.with(|world| world.spare_room = spare_room);
        let mut file = self.site.file.clone();
        file.config.insert("kube-proxy-arg".into(), HARMFUL.into());
        self.tries(file.apply());
        self.tries(file.apply());
        self.applies();
    }

    fn failing_hook(&mut self) {
        let name = self.pick_a_host(|_| true).unwrap();
        self.site.file.has_a_hook = true;
        self.change_a_setting();
        self.site.with(|world| world.hook_fails_on = Some(world.by_name[&name]));
        self.tries(self.site.file.apply());
        self.tries(self.site.file.apply());
        self.site.with(|world| world.hook_fails_on = None);
        self.applies();
    }

    /// The other hosts are changed, and the agent catches up or is removed.
    fn agent_that_cannot_work(&mut self) {
        let Some(agent) = self.pick_a_host(|host| !host.is_a_server()) else { return };
        let damage = self.pick(&[Damage::PowerOff, Damage::FullDisk]).unwrap();
        self.site.damage(&agent, damage);
        self.change_a_setting();
        let outcome = self.site.run(&self.site.file.apply(), None);
        self.site.require(outcome.error.is_some(), "a skipped agent is not reported");
        let mut others = self.site.file.clone();
        others.hosts.retain(|host| host.name != agent);
        self.site.with(|world| world.check_success(&others.apply()));
        if self.chance(0.5) {
            self.site.mend(&agent);
        } else {
            self.site.file.host(&agent).stays = false;
        }
        self.applies();
    }

    /// A run may find a host down that an earlier one has told to reboot, and must then be repeated.
    fn reboot(&mut self) {
        let (has_a_command, only_if_needed) = (self.chance(0.5), self.chance(0.4));
        let mut file = self.site.file.clone();
        for name in self.site.file.clone().staying(|_| true) {
            let needs = [RebootNeed::Yes("a flag".into()), RebootNeed::Unknown("no tool".into())];
            let need = self.pick(&needs).filter(|_| self.chance(0.6));
            let is_not_enabled = self.chance(0.2);
            self.site.with(|world| {
                let power = &mut world.named(name).power;
                (power.need, power.is_not_enabled) = (need, is_not_enabled);
            });
        }
        let name = self.pick_a_host(|_| true).unwrap();
        let has_a_spare =
            name.starts_with('w') || self.count(|parts| parts == Parts::Everything) > 1;
        match self.random.random_range(0..8) {
            0 if !name.starts_with('w') => self.site.stop(&name),
            1 => self.site.let_a_one_node_command_take_the_lease(),
            2 | 3 if has_a_spare => file.host(&name).is_in_maintenance = true,
            _ => {}
        }
        let command = file.command(Kind::Reboot { has_a_command, only_if_needed });
        let has_ended = |site: &Site| site.with(|world| !world.ended_rounds.is_empty());
        for _ in 0..self.random.random_range(1..4) {
            if self.run_with_a_fault(&command) || has_ended(&self.site) {
                break;
            }
        }
        self.site.simulation.pass(Duration::from_secs(70));
        if !has_ended(&self.site) {
            self.site.succeeds(&command);
        }
        self.site.require(only_if_needed || has_ended(&self.site), "the round has not ended");
    }

    /// The run is killed, or the rotation is made by hand. Whatever comes then, a run finishes it.
    fn rotate(&mut self) {
        if self.chance(0.3) {
            self.site.use_an_agent_token();
        }
        let before = self.site.tokens();
        let backup = self.site.with(|world| world.back_up(Owner::Site)).unwrap();
        match self.random.random_range(0..6) {
            0 | 1 => {
                let server = self.pick_a_host(Listed::is_a_server).unwrap();
                if self.count(|_| true) > 1 && self.chance(0.3) {
                    self.site.fail_a_rotation_by_hand(&server);
                } else {
                    self.site.rotate_by_hand(&server);
                }
                self.disturb_a_rotation();
                if self.chance(0.7) {
                    return self.applies();
                }
            }
            2 | 3 => {
                let fails = self.chance(0.3);
                self.site.with(|world| world.etcd_fails_the_rotation = fails);
                let at = At::Change(self.random.random_range(0..5 * self.site.file.hosts.len()));
                self.site.run(&self.site.rotation(), Some((Fault::Killed, at)));
                self.site.with(|world| world.etcd_fails_the_rotation = false);
                self.site.simulation.pass(Duration::from_secs(20));
                match self.random.random_range(0..3) {
                    0 => self.tries(self.site.file.apply()),
                    1 => self.tries(self.site.file.command(Kind::Restart)),
                    _ => self.disturb_a_rotation(),
                }
            }
            _ => {}
        }
        self.finishes(self.site.rotation());
        self.site.has_rotated(&before);
        if self.chance(0.3) {
            self.finishes(self.site.file.command(Kind::Restore(backup)));
        }
    }

    fn disturb_a_rotation(&mut self) {
        let server = self.pick_a_host(Listed::is_a_server).unwrap();
        match self.random.random_range(0..4) {
            0 => self.site.cut_the_power(),
            1 => self.site.stop(&server),
            2 => self.site.restart_by_hand(&server),
            _ => {}
        }
    }

    fn restore(&mut self) {
        let Some(backup) = self.site.with(|world| world.back_up(Owner::Site)) else { return };
        let saved_with = self.site.file.version.clone();
        if self.chance(0.4) {
            self.edit();
            self.applies();
        }
        self.site.file.version = saved_with;
        let servers: Vec<String> = self.site.file.staying(Listed::is_a_server).cloned().collect();
        match self.random.random_range(0..4) {
            0 => servers.iter().for_each(|server| self.site.reimage(server)),
            1 => servers.iter().skip(1).for_each(|server| self.site.reimage(server)),
            _ => {}
        }
        let command = self.site.file.command(Kind::Restore(backup));
        let has_a_member = self.site.with(|world| {
            self.site
                .file
                .staying(|_| true)
                .any(|name| world.machines[world.by_name[name]].data.is_some())
        });
        if has_a_member && self.chance(0.3) {
            let strangers = self.site.with(|world| world.back_up(Owner::Stranger)).unwrap();
            self.slips(self.site.file.command(Kind::Restore(strangers)));
        }
        let killed_at = At::Change(self.random.random_range(0..4 * self.site.file.hosts.len()));
        if self.chance(0.6)
            && self.site.run(&command, Some((Fault::Killed, killed_at))).error.is_some()
        {
            // The operator tries something else first, or the machines reboot.
            match self.random.random_range(0..3) {
                0 => self.tries(self.site.file.apply()),
                1 => self.tries(self.site.file.command(Kind::Restart)),
                _ => {
                    self.site.simulation.pass(Duration::from_secs(20));
                    self.site.cut_the_power();
                }
            }
        }
        self.finishes(command);
    }

    fn slip(&mut self) {
        let mut file = self.site.file.clone();
        let backup = self.site.with(|world| world.back_up(Owner::Site)).unwrap();
        let verbs = [
            file.apply().kind,
            file.apply_new().kind,
            Kind::Restart,
            Kind::Restore(backup),
            Kind::Uninstall(Data::DeleteAll),
        ];
        let verb = self.pick(&verbs).unwrap();
        file.config.insert(KEYS[1].into(), "slipped".into());
        match self.random.random_range(0..5) {
            0 => {
                file.hosts.push(Listed::of(self.pick(&["p1", "p3"]).unwrap()));
                self.slips(file.command(verb));
            }
            1 if file.name.is_some() => {
                file.name = self.pick(&[None, Some("staging".to_owned())]).unwrap();
                self.slips(file.command(verb));
            }
            2 => {
                file.address = Some("https://typo:9345".into());
                let is_for_the_address = |host: &Listed| host.parts == Parts::Everything;
                let has_somebody_to_point = file.staying(is_for_the_address).count() > 1;
                // A fault could make the run skip the one agent that is to be pointed.
                if has_somebody_to_point {
                    self.tally.slips += 1;
                    self.site.is_refused(&file.apply());
                }
            }
            _ => self.old_file(file, verb),
        }
    }

    /// The file lacks a server, and its settings.
    fn old_file(&mut self, mut file: File, verb: Kind) {
        let Some(server) =
            self.pick_a_host(|host| host.is_a_server() && host.parts != Parts::NoEtcd)
        else {
            return;
        };
        file.hosts.retain(|host| host.name != server);
        file.is_whole = false;
        if file.staying(|host| host.is_a_server() && host.parts != Parts::NoEtcd).next().is_none() {
            return;
        }
        if matches!(verb, Kind::Restore(_) | Kind::Uninstall(_)) {
            return self.slips(file.command(verb));
        }
        if self.chance(0.5) {
            self.site.stop(&server);
        }
        self.tries(file.command(verb));
        self.applies();
    }
}
