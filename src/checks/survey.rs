//! All the checks of one node at once, for `doctor` and for a wait that has run out.

use super::cluster::{self, Cluster};
use super::logs::Logs;
use super::server::{CaPin, Visit};
use super::{Check, config, host, registry};
use crate::config::registries::Registries;
use crate::config::{Config, ConfigFile};
use crate::host::threads::side_by_side;
use crate::host::{NodePath, Role, Root};
use crate::node::{DEFAULT_KUBELET_DIR, Layout, Node};
use crate::release::Version;

/// A node as it is, or as it is about to be.
pub struct Subject<'a> {
    pub root: &'a Root,
    pub node: &'a Node,
    pub layout: &'a Layout,
    pub config: &'a Config,
    pub version: Option<&'a Version>,
    /// The registries.yaml that is about to be written.
    pub registries: Option<&'a ConfigFile>,
    /// Image archives are about to be put in place.
    pub brings_images: bool,
}

pub type Part<'a> = &'a (dyn Fn() -> Vec<Check> + Sync);

pub fn all_of(parts: &[Part<'_>]) -> Vec<Check> {
    side_by_side(parts, |part| part()).concat()
}

/// With the likeliest cause first, and each finding once.
pub fn ranked(checks: impl IntoIterator<Item = Check>) -> Vec<Check> {
    let mut ranked: Vec<Check> = Vec::new();
    for check in checks.into_iter().map(Check::in_a_diagnosis) {
        ranked.extend(Some(check).filter(|new| {
            ranked.iter().all(|known| (known.id, &known.message) != (new.id, &new.message))
        }));
    }
    ranked.sort_by_key(Check::rank);
    ranked
}

impl<'a> Subject<'a> {
    pub fn of(root: &'a Root, node: &'a Node) -> Self {
        Self {
            root,
            node,
            layout: &node.layout,
            config: &node.config,
            version: node.version(),
            registries: None,
            brings_images: false,
        }
    }

    pub fn registries(&self) -> crate::error::Result<Registries> {
        match self.registries {
            Some(file) => {
                Ok(Registries { path: Registries::path(self.config), document: file.parse()? })
            }
            None => Registries::read(self.root, self.config),
        }
    }

    pub fn kubelet_dir(&self) -> NodePath {
        let named =
            self.config.argument("kubelet-arg", "root-dir").and_then(|dir| dir.parse().ok());
        named.unwrap_or_else(|| NodePath::fixed(DEFAULT_KUBELET_DIR))
    }

    /// Every secret of the node's that a log might repeat.
    pub fn secrets(&self) -> Vec<String> {
        let named = ["token-file", "agent-token-file"]
            .into_iter()
            .filter_map(|key| self.config.path_in(key).ok()?);
        let own =
            ["server/token", "server/agent-token"].map(|name| self.layout.data_dir.join(name));
        let files = named.chain(own).chain([NodePath::fixed("/etc/rancher/node/password")]);
        let mut secrets = self.config.secrets();
        secrets.extend(files.filter_map(|file| Some(self.root.peek(&file)?.trim().to_owned())));
        // The password alone, of a K10 token or a URL.
        let parts: Vec<String> = secrets
            .iter()
            .filter_map(|secret| {
                Some(secret.split('@').next()?.rsplit_once([':', '='])?.1.to_owned())
            })
            .collect();
        secrets.extend(parts.into_iter().chain(self.node.proxies().passwords()));
        secrets.extend(self.registries().iter().flat_map(Registries::secrets));
        secrets
    }

    pub fn logs(&self) -> Logs<'a> {
        Logs {
            root: self.root,
            service: self.node.role.service(),
            data_dir: Some(&self.layout.data_dir),
            secrets: self.secrets(),
            not_before: None,
        }
    }

    /// The config, the server, the registries and the machine.
    pub fn examine(&self, pin: &CaPin) -> Vec<Check> {
        let is_a_server = self.node.role == Role::Server;
        let server = || {
            let (checks, cluster) = self.server(pin);
            let image =
                (!is_a_server).then(|| registry::of_the_image(self, cluster.as_ref()).checks);
            [checks, image.unwrap_or_default()].concat()
        };
        let proxy = || {
            self.config
                .server()
                .and_then(|server| cluster::proxy(&server, &self.node.proxies()))
                .into_iter()
                .collect()
        };
        let own_image =
            || if is_a_server { registry::of_the_image(self, None).checks } else { Vec::new() };
        all_of(&[
            &|| self.of_config(),
            &proxy,
            &|| registry::of_the_file(self),
            &server,
            &own_image,
            &|| self.of_host(),
        ])
    }

    fn of_config(&self) -> Vec<Check> {
        let Self { root, node, config, .. } = *self;
        if let Some(error) = &node.config_error {
            return vec![
                Check::fail("config.readable", &error.message, &error.fix).with_code(error.code),
            ];
        }
        let mut checks = config::lint(root, config, node.role, |_| true);
        let token = config.token(root);
        let is_blank = node.installed.is_none()
            && config.files().all(|(_, document)| document.entries.is_empty());
        match &token {
            Err(error) => checks.push(Check::fail("config.token", &error.message, &error.fix)),
            Ok(_) if is_blank => {}
            // A slip in a key or a file's name says more than the value that is then missing.
            Ok(token) => {
                let is_explained = checks.iter().any(|check| check.is_suspect);
                let faults = config::can_start(
                    config,
                    node.role,
                    config.server().as_ref(),
                    token.as_ref(),
                    &node.cluster,
                );
                checks.extend(
                    faults.into_iter().map(|check| Check { is_suspect: is_explained, ..check }),
                );
            }
        }
        checks
    }

    fn server(&self, pin: &CaPin) -> (Vec<Check>, Option<Cluster>) {
        let Some(server) = self.config.server() else { return (Vec::new(), None) };
        let (token, role) = (self.config.token(self.root).ok().flatten(), self.node.role);
        let findings = Visit { server: &server, role, token: token.as_ref(), pin }.look();
        let fit = findings.cluster.iter().flat_map(|cluster| cluster.checks(self.config, role));
        (findings.checks.iter().cloned().chain(fit).collect(), findings.cluster)
    }

    fn of_host(&self) -> Vec<Check> {
        if !self.root.is_live() {
            return host::space(self);
        }
        let mut checks = host::check(self.root, self.node, self.layout, None, true);
        checks.extend(host::search_paths(self).into_iter().chain(host::fitness(self)));
        checks
    }
}
