//! What belongs to RKE2 on a node. It is stored when an uninstall begins, because that deletes the
//! config and the receipt from which it was learnt, and may have to be run again.

use super::layout::{self, CONFIG_DIR};
use super::{Layout, Node, stored};
use crate::error::Result;
use crate::host::{NodePath, Root};
use serde::{Deserialize, Serialize};

pub const DEFAULT_KUBELET_DIR: &str = "/var/lib/kubelet";

#[derive(Serialize, Deserialize)]
pub struct Scope {
    pub layout: Layout,
    pub kubelet_dir: NodePath,
    /// Only then are the places that every Kubernetes uses RKE2's.
    pub has_run: bool,
    /// The release's files and image archives.
    pub files: Vec<NodePath>,
    /// The entries that we added to Windows' `Path`.
    pub machine_path: Vec<String>,
}

impl Scope {
    pub fn path() -> NodePath {
        layout::state_dir().join("uninstall.json")
    }

    pub fn observe(root: &Root, node: &Node, data_dir: Option<&NodePath>) -> Result<Self> {
        let unfinished =
            stored::read::<Self>(root, &Self::path(), "Delete it and run the uninstall again.")?;
        // A receipt shows that RKE2 was installed anew since.
        if let Some(unfinished) =
            unfinished.filter(|_| node.receipt.is_none() && data_dir.is_none())
        {
            return Ok(unfinished);
        }
        let mut layout = node.layout.clone();
        match data_dir {
            Some(dir) => layout.data_dir = dir.clone(),
            None => node.readable_config().map(|_| ()).map_err(|mut error| {
                error.fix.push_str(&format!(
                    " Or name the data dir with --data-dir; all of {CONFIG_DIR} is deleted anyway."
                ));
                error
            })?,
        }
        let recorded =
            node.record().into_iter().flat_map(|record| record.files.iter().chain(&record.images));
        let mut files: Vec<NodePath> =
            layout::usual_members().iter().map(|member| layout.destination(member)).collect();
        let others: Vec<NodePath> =
            recorded.map(|file| file.path.clone()).filter(|path| !files.contains(path)).collect();
        files.extend(others);
        // Only the package manager removes a package's files.
        files.retain(|_| !layout.is_packaged);
        // Images may have been put there for a first start that never came.
        let has_run =
            root.list(&layout.data_dir.join("agent"))?.iter().any(|name| name != "images")
                || root.exists(&layout.data_dir.join("data"));
        let kubelet_dir =
            node.config.argument("kubelet-arg", "root-dir").and_then(|dir| dir.parse().ok());
        Ok(Self {
            layout,
            kubelet_dir: kubelet_dir.unwrap_or_else(|| NodePath::fixed(DEFAULT_KUBELET_DIR)),
            has_run,
            files,
            machine_path: node
                .receipt
                .as_ref()
                .map(|receipt| receipt.machine_path.clone())
                .unwrap_or_default(),
        })
    }
}
