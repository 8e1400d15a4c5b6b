//! Runs a one-node command in a process of its own, which goes on if the connection drops.

use super::config;
use super::node::Node;
use super::session::Folders;
use crate::cluster::file::Settings;
use crate::cluster::protocol::{Ran, read_line};
use crate::config::secret_options;
use crate::error::{Code, Error, FileContext, Result};
use crate::host::files::{FileAccess, Writer};
use crate::host::{interrupt, system};
use crate::reconcile::cluster_lock::HELD_BY_THE_CALLER;
use serde::Deserialize;
use serde_json::Deserializer;
use std::io::BufReader;
use std::process::{Command, Stdio};
use std::time::Duration;

pub fn run(
    node: &Node,
    folders: &Folders,
    mut arguments: Vec<String>,
    settings: Option<&Settings>,
    tell: impl Fn(String) + Send + 'static,
) -> Result<Ran> {
    folders.require_whole_files()?;
    if let Some(settings) = settings {
        // An edit that counts must not undo one that somebody has made a moment ago.
        let is_a_dry_run = arguments.iter().any(|argument| argument == "--dry-run");
        let state = if is_a_dry_run { node.as_just_seen()? } else { node.observe()? };
        if let Some(text) = config::edited(&state, settings)? {
            let path = folders.file("config.yaml");
            Writer::create(&path, FileAccess::Secret)?.put(text.as_bytes())?;
            arguments.push(format!("--config-from={}", path.display()));
        }
    }
    let program = std::env::current_exe().on("find", "rke2-install".as_ref())?;
    let mut command = Command::new(&program);
    let secret = secret_options::take_from(&mut arguments);
    command.args(&arguments).arg("--json");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // The cluster file says what the node is to be, whatever the host's profile has exported.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.contains("RKE2_") || name.starts_with("CATTLE_")) {
            command.env_remove(name);
        }
    }
    command.env(HELD_BY_THE_CALLER, "1");
    command.envs(secret.map(|options| (secret_options::VARIABLE, options)));
    let mut child = system::spawn_to_outlast_ssh(&mut command).on("run", &program)?;

    // Neither stream need end with the command, since a program that it has started may keep it open.
    let stdout = child.stdout.take().map(BufReader::new);
    let result =
        interrupt::detach(move || Ran::deserialize(&mut Deserializer::from_reader(stdout?)).ok())?;
    let stderr = child.stderr.take().map(BufReader::new);
    let all_told = interrupt::detach(move || {
        let mut stderr = stderr?;
        loop {
            tell(read_line(&mut stderr).ok()?);
        }
    })?;
    let status = child.wait().on("wait for", &program)?;
    let _: Result<Option<()>, _> = all_told.recv_timeout(Duration::from_secs(1));
    result.recv_timeout(Duration::from_secs(10)).ok().flatten().ok_or_else(|| {
        let message = format!("rke2-install has ended there without a result ({status})");
        Error::new(Code::Interrupted, message, "The same command, run again, finishes the job.")
    })
}
