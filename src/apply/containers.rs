//! Empties containerd on Windows, with RKE2's own `ctr`.

use crate::error::Result;
use crate::host::files::{self, FileAccess};
use crate::host::service::failure;
use crate::host::{Root, command, interrupt, processes};
use crate::node::Scope;
use std::process::Command;
use std::time::{Duration, Instant};

const ADDRESS: &str = r"\\.\pipe\containerd-containerd";
/// In RKE2's `bin`. While it exists RKE2 does not restart the kubelet, which would bring the pods back.
pub const KUBELET_LOCK: &str = "rke2-uninstall.lock";
const LAYERS_LIMIT: Duration = Duration::from_secs(180);

pub fn delete(root: &Root, scope: &Scope, keep_images: bool, timeout: Duration) -> Result<()> {
    let bin = root.locate(&scope.layout.data_dir.join("bin"))?;
    files::write(&bin.join(KUBELET_LOCK), b"", FileAccess::Public)?;
    processes::end_all(|| {
        let all = scope.processes(root).into_iter();
        all.filter(|running| {
            running.program.as_ref().is_some_and(|program| program.name() == "kubelet.exe")
        })
        .collect()
    })?;

    let ctr = |namespace: &str, arguments: &[&str]| -> Result<Vec<String>> {
        interrupt::check()?;
        let mut ctr = Command::new(bin.join("ctr.exe"));
        let output = command::output(
            ctr.args(["--address", ADDRESS, "--namespace", namespace]).args(arguments),
            timeout,
        );
        let output = output
            .map_err(|cause| failure(&format!("run `ctr {}`", arguments.join(" ")), cause))?;
        Ok(output
            .lines()
            .filter_map(|line| line.split_whitespace().next())
            .map(str::to_owned)
            .collect())
    };
    let kinds: [(&str, &[&str]); 3] =
        [("tasks", &["--force"]), ("containers", &[]), ("images", &["--sync"])];
    let mut first_failure = None;
    for namespace in ctr("default", &["namespaces", "list", "--quiet"])? {
        for (kind, options) in kinds.iter().filter(|(kind, _)| !keep_images || *kind != "images") {
            for id in ctr(&namespace, &[kind, "list", "--quiet"])? {
                let deleted = ctr(&namespace, &[&[kind, "delete"], *options, &[&id]].concat());
                first_failure = first_failure.or(deleted.err());
            }
        }
        // containerd removes the layers in the background; the first line is a heading.
        let began = Instant::now();
        while !keep_images && ctr(&namespace, &["snapshots", "list"])?.len() > 1 {
            if began.elapsed() > timeout.min(LAYERS_LIMIT) {
                first_failure = first_failure.or(Some(failure(
                    "delete every layer",
                    format!("containerd still has some in {namespace}"),
                )));
                break;
            }
            interrupt::sleep(Duration::from_secs(1))?;
        }
    }
    first_failure.map_or(Ok(()), Err)
}
