//! What a failed trial of RKE2 can be undone to. It goes by what is stored, so it also works for
//! a trial that an earlier run opened.

use crate::apply;
use crate::config::{Config, ConfigFile};
use crate::error::{Error, Result};
use crate::host::{Root, files};
use crate::node::{ChangeKind, Rke2State, Rke2Trial, TrialMark};
use crate::plan::rke2::{NodeGoal, Undo};
use crate::plan::{
    Content, NewFile, Restoration, ServiceAction, ServiceIntent, ServiceRequest, Wait,
};
use crate::reconcile::flow::{Extent, Undoing, WayBack};
use crate::reconcile::rke2::Rke2Change;
use crate::resolve::rke2::previous_release;
use crate::run::Context;

pub fn find<'a>(
    mark: &TrialMark,
    wait: Wait,
    context: &'a Context,
) -> Result<WayBack<Rke2Change<'a>>> {
    let root = &context.root;
    apply::reserve::release_if_needed(root);
    let mut node = Rke2State::observe(root, None, None)?;

    let kept = node.replaced_release().filter(|kept| Some(&kept.version) == mark.from.as_ref());
    let refusal = kept.as_ref().and_then(|kept| previous_release::refusal(&node, kept));
    let previous = kept.filter(|_| refusal.is_none());
    let mut undo = Undo::default();
    if let Some(trial) = &node.trial {
        undo.files = apply::trial::restorations(root, trial)?;
        undo.environment = earlier_environment(trial, &node);
    }

    let (to, extent) = match &previous {
        Some(previous) => (previous.version.to_string(), Extent::Everything),
        None if undo.files.is_empty() && undo.environment.is_none() => {
            return Ok(WayBack { undoing: None, refusal });
        }
        None if node.version() == mark.from.as_ref() => {
            ("the earlier config".into(), Extent::Everything)
        }
        None => ("the earlier config".into(), Extent::SettingsOnly),
    };
    let config = earlier_config(&mut node, &mut undo.files, root)?;
    let service = ServiceRequest { intent: ServiceIntent::Restart, enable: false, wait };
    let mut goal = NodeGoal::keeping(&node, config, service);
    // It was meant to run when the trial began, whatever the failure has made of it.
    if !node.is_started() {
        goal.action = ServiceAction::Start;
    }
    let kind = ChangeKind::AutomaticRollback;
    let target = previous_release::target(kind, node, goal, previous, undo, root)?;
    let change = Rke2Change::plan(target, context)?;
    Ok(WayBack { undoing: Some(Undoing { change, to, extent }), refusal })
}

/// `None` also if someone else has changed the Windows service's environment since.
fn earlier_environment(trial: &Rke2Trial, node: &Rke2State) -> Option<Vec<String>> {
    let kept = trial.details.environment.as_ref()?;
    if node.service.as_ref()?.environment != kept.written || kept.before == kept.written {
        return None;
    }
    Some(kept.before.clone())
}

/// The config as it will be after going back. The planner writes config.yaml by itself, with a
/// diff and a copy of the failed text, so that file is taken out of `restorations`.
fn earlier_config(
    node: &mut Rke2State,
    restorations: &mut Vec<Restoration>,
    root: &Root,
) -> Result<Config> {
    let path = node.config.path.clone();
    let followed = root.follow(&path)?;
    let mut main = node.config_file.clone();
    match restorations.iter().find(|restoration| *restoration.path() == followed) {
        Some(Restoration::Write(NewFile { content: Content::Copy { file, .. }, .. })) => {
            let missing = || Error::file("read", file, &std::io::ErrorKind::NotFound.into());
            let bytes = files::read_small(file)?.ok_or_else(missing)?;
            main = Some(ConfigFile { name: path.to_string(), bytes });
            restorations.retain(|restoration| *restoration.path() != followed);
        }
        Some(Restoration::Remove(_)) => {
            // The planner must not write an empty file where there was none.
            main = None;
            node.config_file = None;
        }
        Some(Restoration::Write(_)) | None => {}
    }
    Config::load(root, &path, main.as_ref(), &node.launch)
}
