//! The flags that change config.yaml and registries.yaml.

use super::{inputs, values};
use crate::cli::shared::inputs::unusable;
use crate::config::{Change, ConfigFile, Edit, Value};
use crate::error::Result;
use clap::{Args, ValueHint};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(Args, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Config (repeat a flag for a list)")]
pub struct ConfigArgs {
    /// The node's name in the cluster
    #[arg(long, value_name = "NAME", value_parser = values::node_name)]
    pub node_name: Option<String>,
    /// The node's address
    ///
    /// An address, the name of an interface, or auto for the address on the default route.
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',', value_parser = crate::host::address::for_node_ip)]
    pub node_ip: Vec<std::net::IpAddr>,
    /// A label for the node
    ///
    /// Kubernetes applies it when the node first registers.
    #[arg(long, value_name = "KEY=VALUE", value_delimiter = ',', value_parser = values::label)]
    pub node_label: Vec<String>,
    /// A taint for the node
    ///
    /// It is written KEY[=VALUE]:EFFECT. Kubernetes applies it when the node first registers.
    #[arg(long, value_name = "TAINT", value_delimiter = ',', value_parser = values::taint)]
    #[arg(hide_short_help = true)]
    pub node_taint: Vec<String>,
    /// Servers: a name for the certificate
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = values::host_name)]
    pub tls_san: Vec<String>,
    /// Servers: the network plugin
    ///
    /// canal, calico, cilium, flannel, multus or none.
    #[arg(long, value_delimiter = ',', value_parser = ["canal", "calico", "cilium", "flannel", "multus", "none"])]
    #[arg(hide_possible_values = true)]
    pub cni: Vec<String>,
    /// A hardening profile: cis or etcd
    ///
    /// The account and the kernel parameters that the profile needs are set up too.
    #[arg(long, value_parser = values::profile)]
    #[arg(hide_short_help = true)]
    pub profile: Option<String>,
    /// Set any key of config.yaml
    ///
    /// KEY+=VALUE adds an item to a list, and KEY-=VALUE removes one.
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Remove a key
    #[arg(long, value_name = "KEY")]
    #[arg(hide_short_help = true)]
    pub unset: Vec<String>,
    /// Replace config.yaml with this file
    ///
    /// The other flags apply on top of it.
    #[arg(long, value_name = "FILE")]
    #[arg(value_hint = ValueHint::FilePath)]
    pub config_from: Option<PathBuf>,
    /// Replace registries.yaml with this file
    #[arg(long, value_name = "FILE")]
    #[arg(value_hint = ValueHint::FilePath)]
    pub registries_from: Option<PathBuf>,
}

impl ConfigArgs {
    /// The flags that each set one key. A new one needs its field above and a line here.
    fn named_edits(&self) -> Vec<Edit> {
        let texts = [("node-name", &self.node_name), ("profile", &self.profile)];
        let addresses = self.node_ip.iter().map(ToString::to_string).collect();
        let lists = [
            ("node-ip", &addresses),
            ("node-label", &self.node_label),
            ("node-taint", &self.node_taint),
            ("tls-san", &self.tls_san),
            ("cni", &self.cni),
        ];
        let mut edits = Vec::new();
        for (key, value) in texts {
            edits.extend(value.as_ref().map(|value| Edit::set_text(key, value)));
        }
        for (key, items) in lists {
            if !items.is_empty() {
                edits.push(Edit::set_list(key, items));
            }
        }
        edits
    }

    /// Removals, then the named flags, then `--set`. Values given for one list add up.
    pub fn edits(&self) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        for key in &self.unset {
            edits.push(Edit::unset(key).map_err(|cause| unusable("--unset", cause))?);
        }
        edits.extend(self.named_edits());
        for assignment in &self.set {
            let edit = Edit::assignment(assignment).map_err(|cause| unusable("--set", cause))?;
            let earlier = edits
                .iter_mut()
                .rfind(|earlier| earlier.key == edit.key)
                .map(|earlier| &mut earlier.change);
            match (earlier, edit.change) {
                (Some(Change::Set(Value::List(items))), Change::Set(Value::List(more)))
                | (
                    Some(Change::Set(Value::List(items)) | Change::Append(items)),
                    Change::Append(more),
                ) => {
                    items.extend(more);
                }
                (_, change) => edits.push(Edit { key: edit.key, change }),
            }
        }
        for edit in &mut edits {
            if let Change::Set(Value::List(items)) = &mut edit.change {
                let mut seen = HashSet::new();
                items.retain(|item| seen.insert(item.as_read()));
            }
        }
        Ok(edits)
    }

    pub fn replacement(&self) -> Result<Option<ConfigFile>> {
        self.config_from.as_ref().map(|path| config_file("--config-from", path)).transpose()
    }

    pub fn registries(&self) -> Result<Option<ConfigFile>> {
        self.registries_from.as_ref().map(|path| config_file("--registries-from", path)).transpose()
    }
}

pub fn config_file(by: &str, path: &Path) -> Result<ConfigFile> {
    inputs::file(by, path).map(|bytes| ConfigFile { name: path.display().to_string(), bytes })
}
