//! The files that a plan writes and removes beside the release, with the trial that keeps them.

use crate::apply::history;
use crate::apply::trial::{self, OnTrial};
use crate::error::Result;
use crate::host::{NodePath, Root};
use crate::node::rke2::KeptEnvironment;
use crate::node::{Rke2Details, Rke2State, WasReady};
use crate::plan::rke2::{FileStep, Plan, SystemStep};
use crate::plan::{Direction, FileChange, NewFile, Reader, Restoration};

#[derive(Default)]
pub struct Files {
    pub to_write: Vec<NewFile>,
    pub to_remove: Vec<NodePath>,
}

pub fn of(
    root: &Root,
    node: &Rke2State,
    plan: &Plan,
    was_ready: Option<WasReady>,
) -> Result<Files> {
    let mut files = Files::default();
    let mut on_trial = Vec::new();
    let mut config_on_trial = None;
    for step in &plan.swap.files {
        match step {
            FileStep::WriteConfig(change) => {
                // A config that is a link stays one, and its target gets the new text.
                let file = NewFile::secret(root.follow(&change.path)?, change.text.clone().into());
                if has_a_config_to_go_back_to(node, plan) {
                    config_on_trial = Some(file.clone());
                }
                files.to_write.push(file);
                if let Some(earlier) = &change.earlier {
                    let path = history::next_earlier_config(root)?;
                    files.to_write.push(NewFile::secret(path, earlier.clone()));
                }
            }
            FileStep::CloseConfig { path, bytes } => {
                files.to_write.push(NewFile::secret(root.follow(path)?, bytes.clone()))
            }
            FileStep::Change(change) => {
                let FileChange { path, content, access, reader, .. } = change;
                if *reader != Reader::Host {
                    on_trial.push(OnTrial { path, content: content.as_ref(), access: *access });
                }
                match change.file() {
                    Some(file) => files.to_write.push(file),
                    None => files.to_remove.push(path.clone()),
                }
            }
            FileStep::Restore(Restoration::Write(file)) => files.to_write.push(file.clone()),
            FileStep::Restore(Restoration::Remove(path)) => files.to_remove.push(path.clone()),
        }
    }
    if plan.swap.opens_a_trial {
        on_trial.splice(..0, config_on_trial.iter().map(OnTrial::from));
        let mut details = Rke2Details { environment: None, was_ready };
        // Settings with which the node never joined are not worth going back to.
        if plan.direction == Direction::Forward && node.cluster.exists() {
            details.environment = kept_environment(node, plan);
        } else {
            on_trial.clear();
        }
        files.to_write.extend(trial::open(root, node.trial.as_ref(), details, on_trial)?);
    }
    Ok(files)
}

fn has_a_config_to_go_back_to(node: &Rke2State, plan: &Plan) -> bool {
    node.config_error.is_none() && plan.layout.data_dir == node.layout.data_dir
}

fn kept_environment(node: &Rke2State, plan: &Plan) -> Option<KeptEnvironment> {
    let open = node.trial.as_ref().and_then(|trial| trial.details.environment.clone());
    let current = &node.service.as_ref()?.environment;
    for step in &plan.swap.system {
        if let SystemStep::RegisterService { environment, .. } = step {
            let before = match open {
                Some(open) if open.written == *current => open.before,
                Some(_) | None => current.clone(),
            };
            return Some(KeptEnvironment { before, written: environment.clone() });
        }
    }
    open
}
