//! The etcd snapshot before an upgrade.

use crate::config::masked_line;
use crate::error::{Code, Error, Result};
use crate::host::{Root, command};
use crate::node::Node;
use std::process::Command;
use std::time::Duration;

/// Has the installed `rke2` ask the running server for it, with the service's own settings.
pub fn save(root: &Root, node: &Node, name: &str, limit: Duration) -> Result<()> {
    let mut rke2 = Command::new(root.locate(&node.layout.binary())?);
    rke2.args([
        "etcd-snapshot",
        "save",
        "--name",
        name,
        "--data-dir",
        &node.layout.data_dir.to_string(),
    ]);
    rke2.envs(node.environment.iter().map(|variable| (&variable.name, &variable.value)));
    command::output(&mut rke2, limit).map(drop).map_err(|cause| {
        let cause = masked_line(&cause.to_string(), &node.config.secrets());
        let fix = "Mend that, or save one yourself and pass --skip-check etcd.snapshot.";
        Error::new(Code::CheckFailed, format!("the etcd snapshot failed: {cause}"), fix)
    })
}
