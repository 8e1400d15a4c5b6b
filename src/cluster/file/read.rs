//! From the text of a cluster file to its values. Every fault is found before any host is contacted.

use super::identity::Identities;
use super::item::{Fields, Item};
use super::layers::Layers;
use super::local::{self, Folder};
use super::name::cluster_name;
use super::reference::References;
use super::{AtOnce, ClusterFile, HostSpec, Purpose, Source, SshSpec, State, SudoPassword};
use super::{from_the_backup, labels, registries, rollout};
use crate::config::{ConfigFile, ServerUrl, Token, Value, keys};
use crate::error::{Error, Result};
use crate::host::{Os, Role};
use crate::net::WebUrl;
use crate::node::Method;
use crate::release::Version;
use crate::release::rpm::RpmSite;
use crate::secrets::Secret;
use crate::text;
use clap::ValueEnum;
use std::collections::HashSet;
use std::net::IpAddr;
use std::path::Path;

const MOST_HOSTS: usize = 1000;

pub(super) const OF_THE_FILE: [&str; 21] = [
    "format",
    "extends",
    "name",
    "version",
    "address",
    "token",
    "source",
    "method",
    "rpm-url",
    "ssh",
    "prepare-host",
    "skip-check",
    "registries",
    "config",
    "files",
    "labels",
    "taints",
    "static-pods",
    "servers",
    "agents",
    "rollout",
];
pub(super) const OF_THE_SERVERS: [&str; 9] =
    ["hosts", "config", "files", "labels", "taints", "static-pods", "ssh", "manifests", "rollout"];
pub(super) const OF_A_GROUP: [&str; 9] =
    ["hosts", "config", "files", "labels", "taints", "static-pods", "ssh", "os", "rollout"];
pub(super) const OF_A_HOST: [&str; 8] =
    ["host", "config", "files", "labels", "taints", "static-pods", "ssh", "state"];
pub(super) const OF_SSH: [&str; 7] =
    ["user", "port", "identity", "jump", "config", "sudo", "sudo-password"];
pub(super) const OF_THE_SOURCE: [&str; 2] = ["bundle", "url"];

/// With all of its references. `dir` is the folder that holds it.
pub fn read(file: &ConfigFile, dir: &Path) -> Result<ClusterFile> {
    read_for(Purpose::Change, file, dir)
}

pub fn read_for(purpose: Purpose<'_>, file: &ConfigFile, dir: &Path) -> Result<ClusterFile> {
    let references = References::new(purpose);
    let layers = Layers::read(file, dir, &references)?;
    let root = layers.merged(&references);
    let top = root.fields(&OF_THE_FILE)?;
    if top.get("format").is_none() {
        let fix =
            "Begin it with `format: 1`. `rke2-install cluster init HOST` prints a whole file.";
        return Err(root.fault("the file has no format", fix));
    }
    let taken_from_the_backup = match purpose {
        Purpose::Restore(backup) => from_the_backup::fill_in(backup, &layers, &top)?,
        _ => Vec::new(),
    };
    let cluster = cluster_in(&root, &top)?;
    let gap = references.gap.get().cloned();
    Ok(ClusterFile {
        path: file.name.clone(),
        dir: dir.into(),
        gap,
        taken_from_the_backup,
        ..cluster
    })
}

fn cluster_in(root: &Item<'_>, top: &Fields<'_>) -> Result<ClusterFile> {
    let folder = Folder::default();
    let version = required(root, top, "version", "version: v1.33.1+rke2r1")?;
    version.require_no_reference("`cluster validate` needs it, and reads no reference")?;
    let mut cluster = ClusterFile::of(version.parsed(exact)?, Vec::new());
    cluster.name = top.value("name", |item| item.parsed(cluster_name))?;
    cluster.address = top.value("address", address)?;
    cluster.token = top.value("token", token)?;
    cluster.source = top.read("source", source)?.unwrap_or(Source::Upstream);
    cluster.method = top.value("method", |item| item.parsed(method))?;
    cluster.rpm_url = top.value("rpm-url", |item| rpm_url(item, cluster.method))?;
    cluster.prepares_hosts = top.value("prepare-host", Item::switch)?.unwrap_or(false);
    for skip in top.read("skip-check", Item::items_to_read)?.unwrap_or_default() {
        cluster.skips.push(skip.parsed(str::parse)?);
    }
    cluster.registries = top.value("registries", |item| registries::read(item, &folder))?;

    let mut hosts = HostReader {
        folder: &folder,
        top,
        hosts: Vec::new(),
        names: HashSet::new(),
        identities: Identities::default(),
    };
    let mut any = HostSpec::of("", Role::Server, Os::Linux, SshSpec::default());
    hosts.lay_over(&mut any, top, None)?;
    cluster.at_once = any.rollout.at_once.take().unwrap_or(AtOnce::USUAL);
    let servers = required(root, top, "servers", "servers: {hosts: [HOST]}")?;
    let of_servers = servers.fields(&OF_THE_SERVERS)?;
    let mut names = HashSet::new();
    for item in of_servers.get("manifests").iter().flat_map(|list| list.items()) {
        for manifest in folder.manifests(&item)? {
            let name = manifest.own_name();
            if !names.insert(name.to_owned()) {
                let problem = format!("two manifests have the file name {name}");
                return Err(item.fault(problem, "Rename one of the two, or list it once."));
            }
            cluster.manifests.push(manifest);
        }
    }
    of_servers.read("rollout", rollout::refuse_several_servers_at_once)?;
    hosts.read_group(&of_servers, any.clone())?;
    if !hosts.hosts.iter().any(HostSpec::stays) {
        let fix = "List one under `hosts`. `rke2-install cluster uninstall` ends a whole cluster.";
        return Err(servers.fault("the cluster would have no server", fix));
    }
    if let Some(agents) = top.mapping("agents") {
        hosts.read_agents(&agents, any)?;
    }
    cluster.hosts = hosts.hosts;
    add_the_address_to_the_certificates(&mut cluster);
    Ok(cluster)
}

fn required<'a>(owner: &Item<'_>, fields: &Fields<'a>, key: &str, line: &str) -> Result<Item<'a>> {
    let missing = || owner.fault(format!("{key} is missing"), format!("Add it, as in `{line}`."));
    fields.get(key).cloned().ok_or_else(missing)
}

fn exact(text: &str) -> Result<Version, &'static str> {
    text.parse().map_err(
        |_| "it must be one release, such as v1.33.1+rke2r1; `rke2-install versions` lists them",
    )
}

/// Messages have the name without the rest of the URL.
fn address(item: &Item<'_>) -> Result<ServerUrl> {
    let address = item.parsed(str::parse::<ServerUrl>)?;
    if item.is_a_reference() {
        Secret::value(address.bare_host()).hide();
    }
    Ok(address)
}

fn token(item: &Item<'_>) -> Result<Token> {
    let fix = "Use `token: {file: PATH}`, `token: {env: NAME}` or `token: {command: [WORDS]}`.";
    let Some(reference) = item.reference()? else {
        item.require_no_placeholder()?;
        if !item.is_a_mapping() {
            return Err(item.fault("the token itself does not belong in the cluster file", fix));
        }
        item.topmost().fields(&super::reference::OF_A_REFERENCE)?;
        return Err(item.fault("the token needs one file, variable or command", fix));
    };
    let text = item.text()?;
    let text = if reference.is_a_file() { text::unquoted(text) } else { text };
    Secret::value(text).hide();
    text.parse().map_err(|cause| item.unusable(cause))
}

fn source(item: &Item<'_>) -> Result<Source> {
    let fields = item.topmost().fields(&OF_THE_SOURCE)?;
    match (fields.get("bundle"), fields.get("url")) {
        (Some(bundle), None) => Ok(Source::Bundle(local::path_outside_the_repository(bundle)?)),
        (None, Some(url)) if url.is_left_unread()? => Ok(Source::Upstream),
        (None, Some(url)) => {
            url.parsed(str::parse::<WebUrl>)?;
            Ok(Source::Mirror(url.text()?.into()))
        }
        _ => Err(item.unusable("it takes either a bundle or a url")),
    }
}

fn method(text: &str) -> Result<Method, &'static str> {
    Method::from_str(text, true).map_err(|_| "it is tar or rpm")
}

fn rpm_url(item: &Item<'_>, method: Option<Method>) -> Result<String> {
    if method == Some(Method::Tar) {
        return Err(item.fault("rpm-url has no use with `method: tar`", "Remove one of the two."));
    }
    item.parsed(str::parse::<RpmSite>)?;
    Ok(item.text()?.into())
}

fn add_the_address_to_the_certificates(cluster: &mut ClusterFile) {
    let Some(address) = &cluster.address else { return };
    let name = address.bare_host();
    for server in cluster.hosts.iter_mut().filter(|host| host.is_a_server()) {
        let listed = server.settings.list("tls-san");
        if !listed.iter().flat_map(|item| item.split(',')).any(|listed| listed.trim() == name) {
            server.settings.add("tls-san", &[Value::text(name)]);
        }
    }
}

/// `HOST` or `USER@HOST`. Neither can pass for an option of ssh, or mean anything to a shell.
pub fn host_and_user(text: &str) -> Result<(String, Option<String>), &'static str> {
    let (user, host) = match text.rsplit_once('@') {
        Some((user, host)) => (Some(ssh_word(user)?), host),
        None => (None, text),
    };
    if host.parse::<IpAddr>().is_err() && !text::is_name(host, "-._", 253) {
        return Err("a host is a name or an address; a port goes under `ssh`");
    }
    Ok((host.into(), user))
}

fn keep_off_the_command_line(item: &Item<'_>) -> Result<()> {
    let why = "ssh gets it on its command line, which other users can read";
    item.require_no_reference(why).map_err(|error| {
        let fix = "To keep it out of the repository, list an alias here, and give that its \
                   HostName, User, Port or ProxyJump in your ssh config.";
        Error { fix: error.fix.and(fix), ..error }
    })
}

/// ssh may hand a user or a jump host to a shell, through a ProxyCommand.
fn ssh_word(text: &str) -> Result<String, &'static str> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.@:,[]\\".contains(c);
    if text.is_empty() || text.starts_with('-') || !text.chars().all(is_plain) {
        return Err("it has a character that is not safe to give to ssh");
    }
    Ok(text.into())
}

struct HostReader<'a> {
    folder: &'a Folder,
    top: &'a Fields<'a>,
    hosts: Vec<HostSpec>,
    names: HashSet<String>,
    identities: Identities,
}

impl HostReader<'_> {
    fn read_agents(&mut self, agents: &Item<'_>, any: HostSpec) -> Result<()> {
        let is_for_servers = |key: &str| keys::lookup(key).is_some_and(|known| known.server_only);
        let settings = any.settings.clone().without(is_for_servers);
        let agent = HostSpec { role: Role::Agent, settings, ..any };
        let form = "Agents come in named groups, as in `agents: {general: {hosts: [w1, w2]}}`.";
        if !agents.is_a_mapping() {
            return Err(agents.fault("agents has no groups", form));
        }
        for group in agents.entries()? {
            let is_reserved = match group.key.as_str() {
                "servers" | "agents" => true,
                // Format 1 allows groups of these names.
                "rollout" | "labels" | "taints" | "static-pods" => {
                    group.fields(&OF_A_GROUP).is_err()
                }
                key => OF_A_GROUP.contains(&key),
            };
            if is_reserved || !text::is_name(&group.key, "-._", 63) {
                let problem = format!("{} cannot be the name of a group", keys::shown(&group.key));
                return Err(group.fault(problem, form));
            }
            let fields = group.fields(&OF_A_GROUP)?;
            let os = |text: &str| Os::from_str(text, true).map_err(|_| "it is linux or windows");
            let os = fields.value("os", |item| item.parsed(os))?.unwrap_or(Os::Linux);
            self.read_group(&fields, HostSpec { group: group.key, os, ..agent.clone() })?;
        }
        Ok(())
    }

    fn read_group(&mut self, group: &Fields<'_>, mut shared: HostSpec) -> Result<()> {
        let role = shared.role;
        self.lay_over(&mut shared, group, Some(role))?;
        for item in group.get("hosts").iter().flat_map(|list| list.items()) {
            keep_off_the_command_line(&item)?;
            let own = if item.is_a_mapping() { Some(item.fields(&OF_A_HOST)?) } else { None };
            let host = self.read_host(&item, own.as_ref(), shared.clone())?;
            if !self.names.insert(host.name.to_lowercase()) {
                let fix = "List each machine once. For two at one address, use aliases from ssh's config.";
                return Err(item.fault(format!("{} is listed twice", host.name), fix));
            }
            if self.hosts.len() == MOST_HOSTS {
                let problem = format!("the file is over the limit of {MOST_HOSTS} hosts");
                return Err(item.fault(problem, "Use `rke2-install generate upgrade-plan`."));
            }
            let levels: Vec<&Fields<'_>> = own.iter().chain([group, self.top]).collect();
            self.identities.claim(&host, &item, &levels)?;
            self.hosts.push(host);
        }
        Ok(())
    }

    fn read_host(
        &self,
        item: &Item<'_>,
        own: Option<&Fields<'_>>,
        mut host: HostSpec,
    ) -> Result<HostSpec> {
        let mut name = item.clone();
        if let Some(fields) = own {
            name = required(item, fields, "host", "host: NAME")?;
            let role = host.role;
            self.lay_over(&mut host, fields, Some(role))?;
            let state = |text: &str| match text {
                "present" => Ok(State::Present),
                "absent" => Ok(State::Absent),
                "maintenance" => Ok(State::Maintenance),
                _ => Err("it is present, absent or maintenance"),
            };
            host.state = fields.value("state", |item| item.parsed(state))?.unwrap_or(host.state);
        }
        keep_off_the_command_line(&name)?;
        let (name, user) = name.parsed(host_and_user)?;
        host.name = name;
        host.ssh.user = user.or(host.ssh.user);
        Ok(host)
    }

    /// The keys that the file, a group and a host may each have. A host has no `rollout`.
    fn lay_over(&self, host: &mut HostSpec, level: &Fields<'_>, role: Option<Role>) -> Result<()> {
        level.read("config", |config| host.settings.read(config, role))?;
        if let Some(config) = level.get("config").filter(|it| it.purpose() == Purpose::Validation) {
            for entry in config.entries()? {
                host.places.insert(entry.key.trim_end_matches('+').into(), entry.place());
            }
        }
        level.read("ssh", |ssh| lay_ssh_over(&mut host.ssh, ssh))?;
        level.read("rollout", |item| host.rollout.lay_over(item))?;
        if let Some(item) = level.mapping("labels") {
            labels::lay_labels_over(&mut host.labels, &item)?;
        }
        level.read("taints", |item| labels::lay_taints_over(&mut host.taints, item))?;
        level
            .read("static-pods", |item| self.folder.add_static_pods(&mut host.static_pods, item))?;
        for entry in level.read("files", Item::entries)?.unwrap_or_default() {
            let is_absolute = entry.key.starts_with('/') || entry.key.get(1..2) == Some(":");
            if !is_absolute || entry.key.contains('=') {
                let fix = "Write `/PATH/ON/THE/HOST: local/file`, with no = in the first path.";
                return Err(entry.fault("a file needs its whole path on the host", fix));
            }
            host.files.retain(|(path, _)| *path != entry.key);
            let is_taken_away = entry.is_null() && !entry.is_blank();
            if !is_taken_away && !entry.is_left_unread()? {
                host.files.push((entry.key.clone(), self.folder.file(&entry)?));
            }
        }
        Ok(())
    }
}

fn lay_ssh_over(ssh: &mut SshSpec, item: &Item<'_>) -> Result<()> {
    let fields = item.fields(&OF_SSH)?;
    for key in ["user", "port", "jump"] {
        fields.read(key, keep_off_the_command_line)?;
    }
    let word = |item: &Item<'_>| item.parsed(ssh_word);
    let path = local::path_outside_the_repository;
    let port = |text: &str| text.parse::<u16>().map_err(|_| "it must be the number of a port");
    let earlier_password = ssh.sudo_password.take().filter(|_| !fields.takes_away("sudo-password"));
    *ssh = SshSpec {
        user: fields.read("user", word)?.or(ssh.user.take()),
        port: fields.read("port", |item| item.parsed(port))?.or(ssh.port),
        identity: fields.read("identity", path)?.or(ssh.identity.take()),
        jump: fields.read("jump", word)?.or(ssh.jump.take()),
        config: fields.read("config", path)?.or(ssh.config.take()),
        sudo: fields.value("sudo", Item::switch)?.or(ssh.sudo),
        sudo_password: fields.read("sudo-password", SudoPassword::read)?.or(earlier_password),
    };
    Ok(())
}
