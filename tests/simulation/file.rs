//! The cluster file and the command, as the simulation draws and edits them.

use super::world::Config;
use crate::checks::Skip;
use crate::cluster::file::{
    AtOnce, ClusterFile, DrainPolicy, GateScope, Hook, HostSpec, Source, SshSpec, State,
};
use crate::cluster::labels::LabelsAndTaints;
use crate::cluster::protocol::facts::Parts;
use crate::cluster::rules::Creation;
use crate::config::Value;
use crate::host::{Os, Role};
use crate::release::Version;
use crate::request::cluster::Data;
use crate::text::list;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, PartialEq)]
pub struct File {
    pub name: Option<String>,
    pub version: Version,
    /// The folder has an image archive, and serves for every release.
    pub bundle: Option<PathBuf>,
    pub address: Option<String>,
    pub token: Option<&'static str>,
    pub config: Config,
    pub labelled: LabelsAndTaints,
    pub hosts: Vec<Listed>,
    pub drain: DrainPolicy,
    pub has_a_hook: bool,
    pub pause: Duration,
    pub gate: GateScope,
    pub skips: Vec<Skip>,
    pub at_once: usize,
    /// False for a file that lacks some of the cluster's hosts.
    pub is_whole: bool,
}

#[derive(Clone, PartialEq)]
pub struct Listed {
    pub name: String,
    pub parts: Parts,
    pub stays: bool,
    pub is_in_maintenance: bool,
}

#[derive(Clone, PartialEq)]
pub struct Command {
    pub kind: Kind,
    pub file: File,
    pub limit: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Apply(Creation),
    Restart,
    RotateToken,
    Reboot {
        has_a_command: bool,
        only_if_needed: bool,
    },
    /// With the backup's place in the world's list.
    Restore(usize),
    Uninstall(Data),
}

pub fn version(text: &str) -> Version {
    format!("v{text}+rke2r1").parse().unwrap()
}

pub fn role_of(name: &str) -> Role {
    if name.starts_with('w') { Role::Agent } else { Role::Server }
}

pub fn os_of(name: &str) -> Os {
    if name.starts_with("win") { Os::Windows } else { Os::Linux }
}

impl Listed {
    /// `s1` runs everything, `s1e` only etcd, and `s1c` only the control plane.
    pub fn of(word: &str) -> Self {
        let (name, parts) = match word.split_at(word.len() - 1) {
            (name, "e") => (name, Parts::OnlyEtcd),
            (name, "c") => (name, Parts::NoEtcd),
            _ => (word, Parts::Everything),
        };
        Self { name: name.into(), parts, stays: true, is_in_maintenance: false }
    }

    pub fn is_a_server(&self) -> bool {
        role_of(&self.name) == Role::Server
    }
}

impl File {
    pub fn of(hosts: &str) -> Self {
        Self {
            name: None,
            version: version("1.34.1"),
            bundle: None,
            address: None,
            token: None,
            config: Config::new(),
            labelled: LabelsAndTaints::default(),
            hosts: hosts.split_whitespace().map(Listed::of).collect(),
            drain: DrainPolicy::Always,
            has_a_hook: false,
            pause: Duration::ZERO,
            gate: GateScope::Workloads,
            skips: Vec::new(),
            at_once: 1,
            is_whole: true,
        }
    }

    pub fn judges_workloads(&self) -> bool {
        self.gate == GateScope::Workloads && self.skips.is_empty()
    }

    pub fn has_in_maintenance(&self, name: &str) -> bool {
        self.hosts.iter().any(|host| host.is_in_maintenance && host.name == name)
    }

    pub fn lists(&self, name: &str) -> bool {
        self.hosts.iter().any(|host| host.name == name)
    }

    /// The hosts in maintenance are not among them.
    pub fn staying(&self, is_meant: impl Fn(&Listed) -> bool) -> impl Iterator<Item = &String> {
        self.hosts
            .iter()
            .filter(move |host| host.stays && !host.is_in_maintenance && is_meant(host))
            .map(|host| &host.name)
    }

    pub fn host(&mut self, name: &str) -> &mut Listed {
        self.hosts.iter_mut().find(|host| host.name == name).unwrap()
    }

    pub fn settings_of(&self, host: &Listed) -> Config {
        let mut settings = self.config.clone();
        match host.parts {
            Parts::OnlyEtcd => settings.insert("disable-apiserver".into(), "true".into()),
            Parts::NoEtcd => settings.insert("disable-etcd".into(), "true".into()),
            Parts::Everything => None,
        };
        settings
    }

    pub fn spec_of(&self, host: &Listed) -> HostSpec {
        let mut spec =
            HostSpec::of(&host.name, role_of(&host.name), os_of(&host.name), SshSpec::default());
        for (key, value) in self.settings_of(host) {
            spec.settings.set(&key, Some(Value::text(&value)));
        }
        (spec.labels, spec.taints) = (self.labelled.labels.clone(), self.labelled.taints.clone());
        spec.rollout.drain = self.drain;
        let hook = |key| Hook { program: "hook".into(), place: String::new(), key };
        spec.rollout.before_node = self.has_a_hook.then(|| hook("before-node"));
        spec.rollout.after_node = self.has_a_hook.then(|| hook("after-node"));
        (spec.rollout.pause, spec.rollout.gate) = (self.pause, self.gate);
        let state = match (host.stays, host.is_in_maintenance) {
            (false, _) => State::Absent,
            (true, true) => State::Maintenance,
            (true, false) => State::Present,
        };
        HostSpec { state, ..spec }
    }

    pub fn as_read(&self) -> ClusterFile {
        let mut hosts: Vec<HostSpec> = self.hosts.iter().map(|host| self.spec_of(host)).collect();
        hosts.sort_by_key(|host| !host.is_a_server());
        let mut file = ClusterFile::of(self.version.clone(), hosts);
        file.name = self.name.clone();
        file.token = self.token.map(|token| token.parse().unwrap());
        file.source = self.bundle.clone().map_or(Source::Upstream, Source::Bundle);
        file.skips = self.skips.clone();
        file.address = self.address.as_ref().map(|url| url.parse().unwrap());
        file.at_once = AtOnce::Count(self.at_once);
        file
    }

    pub fn command(&self, kind: Kind) -> Command {
        Command { kind, file: self.clone(), limit: None }
    }

    pub fn apply(&self) -> Command {
        self.command(Kind::Apply(Creation::Refused))
    }

    pub fn apply_new(&self) -> Command {
        self.command(Kind::Apply(Creation::Allowed))
    }
}

impl Command {
    pub fn selects(&self, name: &str) -> bool {
        self.limit.is_none_or(|limit| limit == name || limit == format!("{}s", role_of(name)))
            && !self.file.has_in_maintenance(name)
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let File { name, version, address, config, hosts, has_a_hook, .. } = &self.file;
        let host = |host: &Listed| {
            let parts = ["e", "", "c"][host.parts as usize];
            format!("{}{parts}{}", host.name, if host.stays { "" } else { " absent" })
        };
        write!(
            f,
            "{:?} limit {:?}: name {name:?}, {version}, address {address:?}, ",
            self.kind, self.limit
        )?;
        write!(f, "{:?}, ", self.file.labelled)?;
        write!(f, "{config:?}, hook {has_a_hook}, [{}]", list(hosts.iter().map(host)))
    }
}
