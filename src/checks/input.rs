//! The facts that checks of a node look at.

use crate::config::registries::Registries;
use crate::config::{Config, ConfigFile};
use crate::host::{NodePath, Root};
use crate::logs::Logs;
use crate::node::{DEFAULT_KUBELET_DIR, Layout, Rke2State};
use crate::release::Version;

/// A node as it is, or as it is about to be.
pub struct CheckInput<'a> {
    pub root: &'a Root,
    pub node: &'a Rke2State,
    pub layout: &'a Layout,
    pub config: &'a Config,
    pub version: Option<&'a Version>,
    /// The registries.yaml that is about to be written.
    pub registries: Option<&'a ConfigFile>,
    /// Image archives are about to be put in place.
    pub brings_images: bool,
}

impl<'a> CheckInput<'a> {
    pub fn of(root: &'a Root, node: &'a Rke2State) -> Self {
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

    /// The node is in a cluster, and is to run another release than it has run.
    pub fn is_an_upgrade(&self) -> bool {
        self.node.cluster.exists()
            && self.node.last_run_version().is_some_and(|run| Some(run) != self.version)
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
        secrets.extend(parts.into_iter().chain(self.node.proxies(self.root).passwords()));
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
}
