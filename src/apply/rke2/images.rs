//! Pulls a release's images before the node needs them.

use crate::host::{Root, command};
use crate::plan::rke2::ImagePull;
use std::io;
use std::process::Command;
use std::time::Duration;

/// It goes through the CRI, as the kubelet does, so the mirrors and logins of registries.yaml apply.
pub fn pull(root: &Root, plan: &ImagePull, image: &str, limit: Duration) -> io::Result<()> {
    let mut crictl = Command::new(root.locate(&plan.crictl)?);
    crictl.args(["--runtime-endpoint", &plan.endpoint, "--image-endpoint", &plan.endpoint]);
    crictl.args(["--timeout", "30s", "pull", "--", image]);
    let ended = command::run_long(&mut crictl, limit)?;
    if ended.status.success() { Ok(()) } else { Err(io::Error::other(ended.complaint())) }
}
