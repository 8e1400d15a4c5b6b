//! Runs a program of an image in the node's containerd, where it can do nothing but answer.
//!
//! The container has its own empty network, no mount of the host's and a read-only root, and its
//! user is nobody. RKE2's runtime image brings `ctr`, which works beside the CRI and so needs no pod.

use crate::checks::programs::Ended;
use crate::config::Config;
use crate::host::{Root, command};
use crate::node::Layout;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

const CONTAINERD: &str = "/run/k3s/containerd/containerd.sock";
/// ctr would otherwise leave a folder in /run/containerd, which is not RKE2's.
const PIPES: &str = "/run/k3s/containerd/fifo";
/// A program answers within a second, but a small machine may first have to read it from its disk.
const LIMIT: Duration = Duration::from_secs(120);
const CLEANING_LIMIT: Duration = Duration::from_secs(20);

pub fn socket_of(config: &Config) -> String {
    let socket = config.text("container-runtime-endpoint").unwrap_or(CONTAINERD.into());
    socket.trim_start_matches("unix://").to_owned()
}

pub struct Sandbox {
    ctr: PathBuf,
    socket: String,
    snapshotter: Option<String>,
    limit: Duration,
}

impl Sandbox {
    /// `config` is the one that the running service was started with.
    pub fn find(root: &Root, layout: &Layout, config: &Config, timeout: Duration) -> Option<Self> {
        let ctr = root.locate(&layout.data_dir.join("bin/ctr")).ok().filter(|ctr| ctr.exists())?;
        let snapshotter = config.text("snapshotter");
        Some(Self { ctr, socket: socket_of(config), snapshotter, limit: timeout.min(LIMIT) })
    }

    fn ctr(&self, arguments: &[&str]) -> Command {
        let mut ctr = Command::new(&self.ctr);
        ctr.args(["--address", &self.socket, "--namespace", "k8s.io"]).args(arguments);
        ctr
    }

    /// The full name of an image that containerd has, and whose name starts so.
    pub fn image_like(&self, start: &str) -> Result<Option<String>, String> {
        let names = command::output(&mut self.ctr(&["images", "list", "--quiet"]), self.limit);
        let names = names.map_err(|cause| format!("ctr cannot list the images: {cause}"))?;
        Ok(names.lines().filter(|name| name.starts_with(start)).max().map(str::to_owned))
    }

    pub fn run(&self, image: &str, program: &str, arguments: &[String]) -> Result<Ended, String> {
        let id = format!("rke2-install-{}-{program}", std::process::id());
        let mut ctr = self.ctr(&["run", "--rm", "--read-only", "--user", "65534:65534"]);
        ctr.args(["--fifo-dir", PIPES]);
        ctr.args(self.snapshotter.iter().flat_map(|name| ["--snapshotter", name]));
        ctr.args([image, &id, program]).args(arguments);
        match command::run_long(&mut ctr, self.limit) {
            Ok(ended) => Ok(Ended { code: ended.status.code(), output: ended.all_output() }),
            Err(cause) => {
                self.remove(&id);
                Err(cause.to_string())
            }
        }
    }

    /// A container outlives a ctr that was killed. Either command fails if there is nothing left.
    fn remove(&self, id: &str) {
        for arguments in [&["tasks", "delete", "--force", id][..], &["containers", "delete", id]] {
            let _ = command::output(&mut self.ctr(arguments), CLEANING_LIMIT);
        }
    }
}
