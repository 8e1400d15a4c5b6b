//! What belongs to RKE2 on a node. It is stored when an uninstall begins, because that deletes the
//! config and the receipt from which it was learnt, and may have to be run again.

use super::ownership::DataDir;
use crate::error::{Remedy, Result};
use crate::host::{NodePath, Root};
use crate::node::layout::{self, CONFIG_DIR};
use crate::node::{Layout, Rke2State, stored};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

pub const DEFAULT_KUBELET_DIR: &str = "/var/lib/kubelet";

#[derive(Serialize, Deserialize)]
pub struct Scope {
    pub layout: Layout,
    pub kubelet_dir: NodePath,
    /// Only then are the places that every Kubernetes uses RKE2's.
    pub has_run: bool,
    /// RKE2 has written to the data dir, though it may never have got as far as the kubelet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_started: bool,
    /// `--data-dir` names a folder that is not this node's data dir.
    #[serde(skip)]
    pub is_misnamed: bool,
    /// The release's files and image archives.
    pub files: Vec<NodePath>,
    /// The entries that we added to Windows' `Path`.
    pub machine_path: Vec<String>,
}

impl Scope {
    pub fn path() -> NodePath {
        layout::state_dir().join("uninstall.json")
    }

    pub fn observe(root: &Root, node: &Rke2State, data_dir: Option<&NodePath>) -> Result<Self> {
        let unfinished =
            stored::read::<Self>(root, &Self::path(), "Delete it and run the uninstall again.")?;
        // A receipt shows that RKE2 was installed anew since.
        if let Some(mut unfinished) = unfinished
            && node.receipt.is_none()
            && data_dir.is_none_or(|dir| *dir == unfinished.layout.data_dir)
        {
            unfinished.has_started |= unfinished.has_run;
            return Ok(unfinished);
        }
        let mut layout = node.layout.clone();
        match data_dir {
            Some(dir) => layout.data_dir = dir.clone(),
            None => node.readable_config().map(|_| ()).map_err(|mut error| {
                error.fix = error.fix.and(Remedy::OneNodeFlag.worded(format!(
                    "Or name the data dir with --data-dir; all of {CONFIG_DIR} is deleted anyway."
                )));
                error
            })?,
        }
        let recorded =
            node.record().into_iter().flat_map(|record| record.files.iter().chain(&record.images));
        let mut files: Vec<NodePath> =
            layout::usual_members().iter().map(|member| layout.destination(member)).collect();
        files.extend(recorded.map(|file| file.path.clone()));
        let mut seen = HashSet::new();
        files.retain(|path| seen.insert(path.clone()));
        // Only the package manager removes a package's files.
        files.retain(|_| !layout.is_packaged);
        let named = DataDir { root, path: &layout.data_dir };
        let configured = DataDir { root, path: &node.layout.data_dir };
        let is_configured = node.config_error.is_none()
            && root.follow(named.path)? == root.follow(configured.path)?;
        let another_is_in_use = node.config_error.is_none() && configured.shows_a_start();
        let is_the_data_dir = is_configured || named.holds_rke2s_name() && !another_is_in_use;
        let has_run = is_the_data_dir && named.shows_a_kubelet();
        let has_started = is_the_data_dir && named.shows_a_start();
        let kubelet_dir =
            node.config.argument("kubelet-arg", "root-dir").and_then(|dir| dir.parse().ok());
        Ok(Self {
            layout,
            kubelet_dir: kubelet_dir.unwrap_or_else(|| NodePath::fixed(DEFAULT_KUBELET_DIR)),
            has_run,
            has_started,
            is_misnamed: !is_the_data_dir,
            files,
            machine_path: node
                .receipt
                .as_ref()
                .map(|receipt| receipt.machine_path.clone())
                .unwrap_or_default(),
        })
    }
}
