//! Where the cluster's health is read from: one node, with its credentials and its files.

use crate::checks::CheckInput;
use crate::config::Mask;
use crate::host::Root;
use crate::kube::nodes::Node;
use crate::kube::{Client, Kubeconfig};
use crate::logs::Logs;
use crate::node::Rke2State;
use std::sync::OnceLock;

const QUOTED_START: usize = 200;
/// Go puts the cause at the end of an error.
const QUOTED_END: usize = 400;

pub struct Source<'a> {
    pub api: Client,
    pub access: Access,
    pub root: &'a Root,
    /// It has the layout and the config.
    pub node: &'a Rke2State,
    /// It has the node's secrets.
    pub logs: Logs<'a>,
    mask: Mask,
    nodes: OnceLock<Result<Vec<Node>, String>>,
}

/// What the credentials may read.
#[derive(Clone, PartialEq)]
pub enum Access {
    Cluster,
    /// The Node of this name, and its pods.
    OwnNode(String),
}

impl<'a> Source<'a> {
    /// With a server's credentials, which are an administrator's.
    pub fn of_the_cluster(root: &'a Root, node: &'a Rke2State) -> Result<Self, String> {
        let api = Kubeconfig::load(root, &node.layout.admin_kubeconfig())?.api;
        Ok(Self::new(api, Access::Cluster, root, node))
    }

    /// With the kubelet's credentials, which also hold the Node's name.
    pub fn of_the_own_node(root: &'a Root, node: &'a Rke2State) -> Result<Self, String> {
        let Kubeconfig { api, user } = Kubeconfig::load(root, &node.layout.kubelet_kubeconfig())?;
        let name = user.trim_start_matches("system:node:").to_owned();
        Ok(Self::new(api, Access::OwnNode(name), root, node))
    }

    fn new(api: Client, access: Access, root: &'a Root, node: &'a Rke2State) -> Self {
        let logs = CheckInput::of(root, node).logs();
        let mask = Mask::of(&logs.secrets);
        Self { api, access, root, node, logs, mask, nodes: OnceLock::new() }
    }

    /// The Nodes that the credentials may read. They are asked for once, whichever topics need them.
    pub fn nodes(&self) -> Result<&[Node], String> {
        let nodes = self.nodes.get_or_init(|| match &self.access {
            Access::Cluster => Ok(self.api.nodes_with("")?),
            Access::OwnNode(name) => Ok(vec![self.api.existing_node(name)?]),
        });
        nodes.as_deref().map_err(String::clone)
    }

    /// `None` also if the Nodes are unknown, which their own topic reports.
    pub fn node_named(&self, name: &str) -> Option<&Node> {
        self.nodes().ok()?.iter().find(|node| node.name() == name)
    }

    /// Text from the cluster as a finding may hold it: one short line, without secrets.
    pub fn quote(&self, text: &str) -> String {
        let line = self.mask.line(text.replace(char::is_control, " ").trim());
        let length = line.chars().count();
        if length <= QUOTED_START + QUOTED_END {
            return line;
        }
        let start: String = line.chars().take(QUOTED_START).collect();
        let end: String = line.chars().skip(length - QUOTED_END).collect();
        format!("{start} [...] {end}")
    }
}
