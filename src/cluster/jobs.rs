//! The one-node command line for each step.

use super::file::{ClusterFile, HostSpec, LocalFile, Settings, Source};
use super::protocol::Tokens;
use super::view::{Seen, View};
use crate::checks::CheckId;
use crate::config::ServerUrl;
use crate::host::Os;
use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::sync::{Arc, LazyLock};

#[derive(Clone)]
pub struct Invocation {
    pub arguments: Vec<String>,
    /// Each with the start of the argument that its path on the host completes.
    pub files: Vec<(String, Arc<LocalFile>)>,
    pub settings: Option<Settings>,
}

impl Invocation {
    /// `words` are separated by spaces.
    pub fn of(words: &str) -> Self {
        Self {
            arguments: words.split(' ').map(Into::into).collect(),
            files: Vec::new(),
            settings: None,
        }
    }

    pub fn with(mut self, argument: impl Into<String>) -> Self {
        self.arguments.push(argument.into());
        self
    }

    pub fn with_all(mut self, arguments: impl IntoIterator<Item = String>) -> Self {
        self.arguments.extend(arguments);
        self
    }

    pub fn skipping(self, check: impl Display) -> Self {
        self.with(format!("--skip-check={check}"))
    }

    /// A command line is visible to all users of the host, so the token goes in a file.
    pub fn with_token(self, token: &str) -> Self {
        self.with_a_secret("--token-file=", token)
    }

    /// A server needs the cluster's agent token too, unless the file gives it one.
    pub fn with_the_tokens_of(self, server: &HostSpec, tokens: &Tokens) -> Self {
        let with_its_own = self.with_token(&tokens.server);
        match &tokens.agent {
            Some(token) if server.settings.list("agent-token-file").is_empty() => {
                with_its_own.with_a_secret("--agent-token-file=", token)
            }
            Some(_) | None => with_its_own,
        }
    }

    fn with_a_secret(mut self, flag: &str, token: &str) -> Self {
        // Each token needs a name of its own, which must tell nothing about it.
        static SALTED: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        let name = format!("token-{:x}", SALTED.hash_one(token));
        let file = LocalFile { name, bytes: token.into() };
        self.files.push((flag.into(), Arc::new(file)));
        self
    }

    fn with_release(self, file: &ClusterFile) -> Self {
        let named = self.with(format!("--version={}", file.version));
        match &file.source {
            Source::Mirror(url) => named.with(format!("--artifact-url={url}")),
            Source::Upstream | Source::Bundle(_) => named,
        }
    }

    /// What `host` is to install, and how.
    fn with_the_placement(self, file: &ClusterFile, host: &HostSpec) -> Self {
        let placed = self.with_release(file).with(format!("--type={}", host.role));
        if host.os == Os::Windows {
            return placed;
        }
        placed
            .with_all(file.method.map(|method| format!("--method={method}")))
            .with_all(file.rpm_url.iter().map(|url| format!("--rpm-url={url}")))
    }

    /// All that the file says of this host, but for how it joins.
    pub fn with_the_goal(mut self, file: &ClusterFile, host: &HostSpec) -> Self {
        self = self.with_the_placement(file, host);
        if file.prepares_hosts {
            self = self.with("--prepare-host");
        }
        let mut settings = host.settings.clone().without(|key| key == "server");
        // Only the flag knows `auto` and the names of interfaces.
        let addresses = settings.list("node-ip");
        let is_a_name = |item: &str| item.trim().parse::<IpAddr>().is_err();
        if addresses.iter().flat_map(|item| item.split(',')).any(is_a_name) {
            settings = settings.without(|key| key == "node-ip");
            self = self.with(format!("--node-ip={}", addresses.join(",")));
        }
        self.settings = Some(settings);
        self.files.extend(
            host.files.iter().map(|(path, file)| (format!("--file={path}="), file.clone())),
        );
        self.files
            .extend(file.registries.iter().map(|file| ("--registries-from=".into(), file.clone())));
        if host.is_a_server() {
            self.files
                .extend(file.manifests.iter().map(|file| ("--manifest=".into(), file.clone())));
        }
        self
    }

    /// An agent drains with its kubelet's credentials, so that no agent ever gets an administrator's.
    pub fn draining(self, flag: &str, view: &View<'_>, host: &Seen<'_>) -> Self {
        let limit = view.file.rollout.drain_timeout;
        let limit = limit.map(|limit| format!("--drain-timeout={}ms", limit.as_millis()));
        let of_an_agent = host.facts.iter().filter(|_| !host.spec.is_a_server());
        let credentials =
            of_an_agent.map(|facts| format!("--kubeconfig={}", facts.kubelet_kubeconfig));
        self.with(flag).with_all(limit).with_all(credentials)
    }

    pub fn draining_if_possible(self, view: &View<'_>, host: &Seen<'_>) -> Self {
        if view.drains(host) { self.draining("--drain", view, host) } else { self }
    }
}

pub fn found(file: &ClusterFile, host: &HostSpec) -> Invocation {
    let mut install = Invocation::of("install --start --restart").with_the_goal(file, host);
    if let Some(settings) = &mut install.settings {
        settings.set("server", None);
    }
    match &file.token {
        Some(token) => install.with_token(token.expose()),
        None => install,
    }
}

/// It still needs a token.
pub fn join(file: &ClusterFile, host: &HostSpec, server: &ServerUrl) -> Invocation {
    let install = Invocation::of("install --start --restart").with_the_goal(file, host);
    install.with(format!("--server={server}"))
}

pub fn download(file: &ClusterFile, host: &HostSpec) -> Invocation {
    Invocation::of("download").with_release(file).with_all(data_dir(host))
}

/// It enables nothing, so a reboot does not start the node.
pub fn only_the_release(file: &ClusterFile, host: &HostSpec) -> Invocation {
    Invocation::of("install --no-start").with_the_placement(file, host).with_all(data_dir(host))
}

fn data_dir(host: &HostSpec) -> Option<String> {
    host.settings.list("data-dir").pop().map(|dir| format!("--data-dir={dir}"))
}

/// Only `upgrade` can drain, and only `install` starts a service that is stopped.
pub fn change(file: &ClusterFile, host: &Seen<'_>) -> Invocation {
    let command = if host.is_healthy() { "upgrade" } else { "install --start --restart" };
    Invocation::of(command).with_the_goal(file, host.spec)
}

/// `is_stopped` says that the node's Ready condition is only left over.
pub fn remove_node(name: &str, is_stopped: bool) -> Invocation {
    let removal = Invocation::of("remove-node --yes").with(name);
    if is_stopped { removal.skipping(CheckId::NodeAlive) } else { removal }
}
