//! Pulls a release's images before the node needs them, and removes the early copies of its archives.

use crate::error::Result;
use crate::host::{Root, command, files};
use crate::node::Layout;
use crate::plan::rke2::ImagePull;
use crate::release::{Version, images};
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

/// The installed release has brought its archives under their own names. A copy that is for a
/// later release stays.
pub fn remove_early_copies(root: &Root, layout: &Layout, installed: &Version) -> Result<()> {
    let dir = layout.images_dir();
    for name in root.list(&dir)? {
        if images::release_of_an_early_copy(&name).is_some_and(|release| release <= *installed) {
            files::remove(&root.locate(&dir.join(name))?)?;
        }
    }
    Ok(())
}
