//! The machines and their etcd clusters, and what RKE2 does on them by itself.

use super::labels::{Labelled, without_labels};
use crate::cluster::protocol::facts::Parts;
use crate::cluster::protocol::job::Job;
use crate::cluster::record::Record;
use crate::etcd::Member;
use crate::host::Role;
use crate::release::Version;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::IpAddr;
use std::time::Duration;

/// A node that starts with this value in its config crashes, with all of its pods.
pub const FATAL: &str = "fatal";
/// Both lead to any API server of the site. The file knows only of the first.
pub const BALANCERS: [&str; 2] = ["https://lb:9345", "https://own-lb:9345"];

pub type Config = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    /// The cluster that the operator means.
    Site,
    Stranger,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Damage {
    /// A restart mends these two.
    Kubelet,
    Etcd,
    FullDisk,
    PowerOff,
}

#[derive(Clone)]
pub struct Machine {
    pub name: String,
    pub address: IpAddr,
    pub url: String,
    pub damage: Option<Damage>,
    pub power: super::reboots::Power,

    pub role: Option<Role>,
    pub version: Option<Version>,
    pub config: Config,
    pub server: Option<String>,
    pub has_a_token: bool,
    pub tokens: super::tokens::OfAMachine,
    /// `server` and the token are in a drop-in, which no job can override.
    pub has_a_drop_in: bool,
    pub record: Record,
    pub is_held: bool,
    pub is_drained: bool,
    pub data: Option<Data>,
    /// The archives of a coming release in the folder of images.
    pub early_copies: Option<super::images::EarlyCopies>,

    pub service: Option<Service>,
    /// The static pods outlive the service.
    pub has_pods: bool,
    pub starts: u32,
    /// The run whose job is at work here.
    pub busy_for: Option<usize>,

    /// The checks of the simulation keep these, and no host ever reports them.
    pub set_by_hand: BTreeSet<String>,
    pub set_by_an_apply: BTreeSet<String>,
    pub owes_the_gate: bool,
    /// The machine has been restarted since the last run that ended well.
    pub is_touched: bool,
}

#[derive(Clone)]
pub struct Data {
    /// The cluster's CA, which is the place of the store that was made with it.
    pub ca: usize,
    /// A store, and the name of this machine's member in it.
    pub etcd: Option<(usize, String)>,
    pub version: Version,
}

#[derive(Clone)]
pub struct Service {
    /// What RKE2 has read at its start.
    pub config: Config,
    pub server: Option<String>,
    pub version: Version,
    /// Its start has come through. Until then it keeps trying.
    pub is_up: bool,
    /// It has written its labels to its Node.
    pub has_labelled: bool,
}

/// One etcd cluster, with the objects in it.
#[derive(Clone)]
pub struct Store {
    pub owner: Owner,
    pub ca: usize,
    /// Each member's name, with its machine.
    pub members: Vec<(String, usize)>,
    /// The Nodes' machines, with their kubelets' versions.
    pub nodes: BTreeMap<usize, Version>,
    pub labelled: BTreeMap<usize, Labelled>,
    pub name: Option<String>,
    pub gate_note: Option<String>,
    pub tokens: super::tokens::OfAStore,
    /// The holder and the revision.
    pub lease: Option<(String, u64)>,
    /// The backup that the data has come from.
    pub restored_from: Option<usize>,
}

/// A job whose connection has dropped, and which goes on.
#[derive(Clone)]
pub struct Orphan {
    pub machine: usize,
    pub run: usize,
    pub job: Job,
    pub due: Duration,
}

#[derive(Clone, Default)]
pub struct World {
    pub now: Duration,
    pub machines: Vec<Machine>,
    pub by_name: HashMap<String, usize>,
    /// The machines that may ever be servers.
    pub servers: Vec<usize>,
    /// The machines whose service has not come up yet.
    pub starting: BTreeSet<usize>,
    pub stores: Vec<Store>,
    pub backups: Vec<(Store, Version)>,
    /// For each claimed server, the run and the time of its last renewal.
    pub claims: BTreeMap<usize, (usize, Duration)>,
    pub orphans: Vec<Orphan>,
    /// Such a job began under the lock, which its run may have lost since.
    pub orphans_are_at_work: bool,
    /// A one-node command renews the Lease until then.
    pub one_node_until: Duration,
    /// `after-node` fails for this machine.
    pub hook_fails_on: Option<usize>,
    /// `before-node` fails for this machine.
    pub first_hook_fails_on: Option<usize>,
    /// This machine's RKE2 logs an error for each early copy.
    pub import_fails_on: Option<usize>,
    /// RKE2 takes this long to import an early copy.
    pub import_takes: Duration,
    /// A harmful setting shows only on more nodes than this.
    pub spare_room: usize,
    /// The restart of the first machine breaks the second.
    pub fails_after: Option<(usize, usize)>,
    /// The next rotation changes its server's files, and not the store.
    pub etcd_fails_the_rotation: bool,
    pub datastore: super::tokens::Datastore,
    pub questions_about_tokens: usize,
    pub runs: Vec<super::operator::RunState>,
    /// The ids of the rounds of `cluster reboot` that have ended.
    pub ended_rounds: BTreeSet<String>,
    pub counter: u64,
    pub log: Vec<String>,
    pub violations: Vec<String>,
}

impl Machine {
    pub fn bare(name: String, address: IpAddr) -> Self {
        Self {
            name,
            address,
            url: format!("https://{address}:9345"),
            damage: None,
            power: Default::default(),
            role: None,
            version: None,
            config: Config::new(),
            server: None,
            has_a_token: false,
            tokens: Default::default(),
            has_a_drop_in: false,
            record: Record::default(),
            is_held: false,
            is_drained: false,
            data: None,
            early_copies: None,
            service: None,
            has_pods: false,
            starts: 0,
            busy_for: None,
            set_by_hand: BTreeSet::new(),
            set_by_an_apply: BTreeSet::new(),
            owes_the_gate: false,
            is_touched: false,
        }
    }

    pub fn is_on(&self) -> bool {
        self.damage != Some(Damage::PowerOff)
    }

    pub fn is_a_server(&self) -> bool {
        self.role == Some(Role::Server)
    }

    pub fn parts(&self) -> Parts {
        Parts::of(|key| self.config.contains_key(key))
    }

    pub fn is_up(&self) -> bool {
        self.is_on() && self.service.as_ref().is_some_and(|service| service.is_up)
    }

    pub fn etcd(&self) -> Option<&(usize, String)> {
        self.data.as_ref()?.etcd.as_ref()
    }

    pub fn needs_a_restart(&self) -> bool {
        self.service.as_ref().is_some_and(|service| {
            without_labels(&service.config) != without_labels(&self.config)
                || Some(&service.version) != self.version.as_ref()
        })
    }
}

impl World {
    /// A name that begins with `w` is an agent's.
    pub fn add(&mut self, name: &str) -> usize {
        let index = self.machines.len();
        let address = [10, 0, (index / 250) as u8, (index % 250) as u8 + 1].into();
        self.machines.push(Machine::bare(name.into(), address));
        self.by_name.insert(name.into(), index);
        self.servers.extend((!name.starts_with('w')).then_some(index));
        index
    }

    pub fn named(&mut self, name: &str) -> &mut Machine {
        &mut self.machines[self.by_name[name]]
    }

    pub fn next_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    /// A member that has been removed exits.
    pub fn runs_etcd(&self, index: usize) -> bool {
        let machine = &self.machines[index];
        let is_counted = |(store, name): &(usize, String)| {
            self.stores[*store].members.iter().any(|(own, _)| own == name)
        };
        machine.has_pods
            && !matches!(machine.damage, Some(Damage::Etcd | Damage::PowerOff))
            && machine.etcd().is_some_and(is_counted)
    }

    fn answers(&self, (name, machine): &(String, usize)) -> bool {
        self.machines[*machine].etcd().is_some_and(|(_, own)| own == name)
            && self.runs_etcd(*machine)
    }

    pub fn has_a_quorum(&self, store: usize) -> bool {
        let members = &self.stores[store].members;
        members.iter().filter(|member| self.answers(member)).count() > members.len() / 2
    }

    /// The store that the machine's cluster works on, if one has a quorum.
    pub fn working_store(&self, index: usize) -> Option<usize> {
        let data = self.machines[index].data.as_ref()?;
        match &data.etcd {
            Some((store, _)) => Some(*store).filter(|&store| self.has_a_quorum(store)),
            None => (0..self.stores.len())
                .find(|&store| self.stores[store].ca == data.ca && self.has_a_quorum(store)),
        }
    }

    fn runs_an_api_server(&self, index: usize) -> bool {
        let machine = &self.machines[index];
        let has_its_etcd = machine.etcd().is_none() || self.runs_etcd(index);
        machine.is_on()
            && machine.has_pods
            && machine.is_a_server()
            && machine.parts() != Parts::OnlyEtcd
            && has_its_etcd
    }

    /// The store behind the API that the machine can use. An etcd-only server and an agent use
    /// another's, through RKE2's own load balancer.
    pub fn api(&self, index: usize) -> Option<usize> {
        let store = self.working_store(index)?;
        let machine = &self.machines[index];
        if machine.is_a_server() && machine.parts() != Parts::OnlyEtcd {
            return self.runs_an_api_server(index).then_some(store);
        }
        let serves = |&server: &usize| {
            self.runs_an_api_server(server) && self.working_store(server) == Some(store)
        };
        (machine.is_up() && self.servers.iter().any(serves)).then_some(store)
    }

    pub fn is_healthy(&self, index: usize) -> bool {
        let machine = &self.machines[index];
        let has_its_etcd = machine.etcd().is_none() || self.runs_etcd(index);
        let has_its_store = !machine.is_a_server() || self.working_store(index).is_some();
        machine.is_up() && machine.damage != Some(Damage::Kubelet) && has_its_etcd && has_its_store
    }

    pub fn members(&self, store: usize, asking: usize) -> Vec<Member> {
        let member = |(id, member): (usize, &(String, usize))| Member {
            id: id as u64,
            name: member.0.clone(),
            address: self.machines[member.1].address,
            learner: false,
            answers: self.answers(member),
            this_server: member.1 == asking,
        };
        self.stores[store].members.iter().enumerate().map(member).collect()
    }

    /// The server that answers at the URL.
    pub fn server_at(&self, url: &str) -> Option<usize> {
        let is_at_it = |&&server: &&usize| {
            let machine = &self.machines[server];
            if BALANCERS.contains(&url) {
                machine.parts() != Parts::OnlyEtcd && self.owner_of(server) == Some(Owner::Site)
            } else {
                machine.url == url
            }
        };
        self.servers.iter().filter(|&&server| self.machines[server].is_up()).find(is_at_it).copied()
    }

    pub fn owner_of(&self, index: usize) -> Option<Owner> {
        Some(self.stores[self.machines[index].data.as_ref()?.ca].owner)
    }

    pub fn stop(&mut self, index: usize) {
        self.machines[index].service = None;
        self.starting.remove(&index);
    }

    pub fn stop_with_pods(&mut self, index: usize) {
        self.stop(index);
        self.machines[index].has_pods = false;
    }

    /// Starts the service, unless the hold forbids it.
    pub fn start(&mut self, index: usize) {
        let machine = &mut self.machines[index];
        let Some(version) = machine.version.clone().filter(|_| !machine.is_held) else { return };
        machine.damage.take_if(|damage| matches!(damage, Damage::Kubelet | Damage::Etcd));
        machine.starts += 1;
        let (config, server) = (machine.config.clone(), machine.server.clone());
        machine.service =
            Some(Service { config, server, version, is_up: false, has_labelled: false });
        self.starting.insert(index);
        self.let_services_come_up();
    }

    pub fn let_services_come_up(&mut self) {
        while let Some(index) =
            self.starting.clone().into_iter().find(|&index| self.try_to_come_up(index))
        {
            self.starting.remove(&index);
        }
        // A kubelet registers its Node once there is an API.
        for server in self.servers.clone() {
            self.register(server);
        }
    }

    fn register(&mut self, index: usize) {
        if self.machines[index].is_up()
            && let Some(store) = self.api(index)
        {
            let version = self.machines[index].service.as_ref().unwrap().version.clone();
            let is_new = self.stores[store].nodes.insert(index, version).is_none();
            self.label_at_a_start(store, index, is_new);
        }
    }

    fn try_to_come_up(&mut self, index: usize) -> bool {
        let machine = &self.machines[index];
        let service = machine.service.clone().unwrap();
        if !machine.is_on() {
            return false;
        }
        if service.config.values().any(|value| value == FATAL) {
            self.machines[index].has_pods = false;
            return false;
        }
        let through = service.server.as_ref().and_then(|url| self.server_at(url));
        let has_come_up = if machine.is_a_server() {
            self.token_opens_the_data(index, through)
                && self.start_a_server(index, &service, through)
        } else {
            self.start_an_agent(index, &service, through)
        };
        if has_come_up {
            let machine = &mut self.machines[index];
            machine.has_pods = true;
            machine.service.as_mut().unwrap().is_up = true;
            machine.data.as_mut().unwrap().version = service.version;
            if machine.is_a_server() {
                self.read_the_passwords(index);
            }
            self.register(index);
        }
        has_come_up
    }

    /// An agent that has joined remembers the other servers, but not across a change of its URL.
    fn start_an_agent(&mut self, index: usize, service: &Service, through: Option<usize>) -> bool {
        let machine = &self.machines[index];
        if let Some(data) = &machine.data {
            let url = service.server.as_deref().unwrap_or_default();
            let has_led_to_a_server = BALANCERS.contains(&url) || url.starts_with("https://10.");
            let serves = |&server: &usize| {
                self.machines[server].is_up()
                    && self.api(server).is_some_and(|store| self.stores[store].ca == data.ca)
            };
            return has_led_to_a_server && self.servers.iter().any(serves);
        }
        // An etcd-only server knows no bootstrap token.
        let admits = |&server: &usize| self.machines[server].parts() != Parts::OnlyEtcd;
        let Some(store) = through.filter(admits).and_then(|server| self.api(server)) else {
            return false;
        };
        let data = Data { ca: self.stores[store].ca, etcd: None, version: service.version.clone() };
        self.machines[index].data = machine.has_a_token.then_some(data);
        self.machines[index].data.is_some()
    }

    fn start_a_server(&mut self, index: usize, service: &Service, through: Option<usize>) -> bool {
        let machine = &self.machines[index];
        let is_counted = |(store, name): &(usize, String)| {
            self.stores[*store].members.iter().any(|(own, _)| own == name)
        };
        if machine.etcd().is_some_and(is_counted) {
            // An etcd-only server gets its kubelet's certificate from the server that it names. One with
            // an API gives it only while that API is up.
            let admits = |server: usize| {
                self.machines[server].parts() == Parts::OnlyEtcd || self.api(server).is_some()
            };
            return machine.parts() != Parts::OnlyEtcd
                || service.server.is_none()
                || through.is_some_and(admits);
        }
        let version = service.version.clone();
        let has_no_etcd = machine.parts() == Parts::NoEtcd;
        if service.server.is_none() && !has_no_etcd {
            // A removed member moves its data away, and goes on as a new server would.
            let ca = machine.data.as_ref().map(|data| data.ca);
            let store = self.new_store(ca, index);
            self.enter(index, store, version);
            return true;
        }
        let Some(store) = through.and_then(|server| self.working_store(server)) else {
            return false;
        };
        if !machine.has_a_token {
            return false;
        }
        if has_no_etcd {
            self.machines[index].data =
                Some(Data { ca: self.stores[store].ca, etcd: None, version });
            return true;
        }
        let members = &self.stores[store].members;
        if members.iter().any(|member| member.1 == index || !self.answers(member)) {
            return false;
        }
        self.enter(index, store, version);
        true
    }

    pub fn new_store(&mut self, ca: Option<usize>, founder: usize) -> usize {
        let is_a_stranger = self.machines[founder].name.starts_with('p');
        self.stores.push(Store {
            owner: if is_a_stranger { Owner::Stranger } else { Owner::Site },
            ca: ca.unwrap_or(self.stores.len()),
            members: Vec::new(),
            nodes: BTreeMap::new(),
            labelled: BTreeMap::new(),
            name: None,
            gate_note: None,
            tokens: Default::default(),
            lease: None,
            restored_from: None,
        });
        self.stores.len() - 1
    }

    /// Makes the machine a member of the store.
    pub fn enter(&mut self, index: usize, store: usize, version: Version) {
        let name = format!("{}-{:08x}", self.machines[index].name.clone(), self.next_number());
        self.stores[store].members.push((name.clone(), index));
        let ca = self.stores[store].ca;
        self.machines[index].data = Some(Data { ca, etcd: Some((store, name)), version });
    }

    pub fn wipe(&mut self, index: usize) {
        self.stop(index);
        let Machine { name, address, starts, busy_for, power, .. } = self.machines[index].clone();
        self.machines[index] = Machine { starts, busy_for, power, ..Machine::bare(name, address) };
    }
}
