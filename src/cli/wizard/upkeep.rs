//! The tasks for a node that is in use, and the restore of a server.

use super::Choice;
use super::prompts::{confirm, line, until};
use crate::error::Result;
use crate::host::{Os, Role};
use crate::node::{Datastore, Rke2State};
use std::path::Path;

const LOSES_DATA: &str = "All changes in the cluster since the backup are lost.";

#[derive(Clone, Copy)]
pub enum Upkeep {
    Start,
    Restart,
    Stop,
    BackUp,
    RollBack,
    Restore,
}

/// Those that fit the node as it is, each with its line in the menu.
pub fn offered(node: &Rke2State) -> Vec<(&'static str, Upkeep)> {
    let is_stopped = node.service.is_some() && node.cluster.exists() && !node.is_started();
    let can_be_saved = match node.datastore() {
        Some(Datastore::Etcd) => node.is_running(),
        Some(Datastore::Sqlite) => true,
        Some(Datastore::External) | None => false,
    };
    let all = [
        (is_stopped && node.installed.is_some(), "Start RKE2", Upkeep::Start),
        (node.is_started(), "Restart RKE2, which also renews certificates", Upkeep::Restart),
        (node.is_started(), "Stop RKE2 for maintenance", Upkeep::Stop),
        (node.previous().is_some(), "Go back to the previous release", Upkeep::RollBack),
        (can_be_saved, "Back up the cluster", Upkeep::BackUp),
        (
            Os::HOST == Os::Linux && node.role == Role::Server,
            "Restore a backup here",
            Upkeep::Restore,
        ),
    ];
    all.into_iter().filter(|(fits, ..)| *fits).map(|(_, label, task)| (label, task)).collect()
}

impl Upkeep {
    pub fn ask(self, node: &Rke2State) -> Result<Choice> {
        let mut irreversible = None;
        let (command, flags): (&[&str], Vec<String>) = match self {
            Self::Start => (&["start"], Vec::new()),
            Self::Restart => (&["restart"], Vec::new()),
            Self::Stop => (&["stop"], stop(node)?),
            Self::BackUp => {
                let file = path("The file to write", |path| !path.is_dir())?;
                (&["backup"], vec![format!("--output={file}")])
            }
            Self::RollBack
                if node.previous().is_some_and(|kept| node.is_one_way(&kept.version)) =>
            {
                irreversible = Some(LOSES_DATA);
                (&["rollback"], vec!["--restore".into(), "--yes".into()])
            }
            Self::RollBack => (&["rollback"], Vec::new()),
            Self::Restore => {
                irreversible = node.cluster.exists().then_some(LOSES_DATA);
                (&["restore"], vec![path("The backup's file", Path::is_file)?, "--yes".into()])
            }
        };
        Ok(Choice { command, flags, variables: Vec::new(), irreversible })
    }
}

fn stop(node: &Rke2State) -> Result<Vec<String>> {
    let mut flags = Vec::new();
    if confirm("Move its pods to other nodes first?", false)? {
        flags.push("--drain".into());
        if node.role == Role::Agent {
            flags.push(format!(
                "--kubeconfig={}",
                path("A kubeconfig that may drain", Path::is_file)?
            ));
        }
    }
    if confirm("End the pods that are left, too?", false)? {
        flags.push("--pods".into());
    }
    Ok(flags)
}

/// An absolute one, so that the command which is shown at the end works from any folder.
fn path(question: &'static str, fits: impl Fn(&Path) -> bool) -> Result<String> {
    until(
        || line(question),
        |text| match std::path::absolute(crate::text::unquoted(text)) {
            Ok(path) if fits(&path) => Ok(path.display().to_string()),
            _ => Err("That will not do: it must be the path of a file.".into()),
        },
    )
}
