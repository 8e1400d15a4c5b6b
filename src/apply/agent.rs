//! Carries out a plan for Rancher's agent. Files change in one transaction. The steps after it are
//! each safe to repeat, and the next run plans again any that a dead one left out.

use super::Transaction;
use super::journal::{self, Entry};
use crate::error::Result;
use crate::host::files::{self, DirAccess, FileAccess};
use crate::host::{NodePath, Role, Root, search_path, system};
use crate::node::agent::{Agent, AgentRecord, AgentTrial, Kept};
use crate::node::stored;
use crate::plan::agent::{AgentPlan, AgentStep};
use crate::plan::{Content, NewFile};
use crate::rancher::{AGENT, CattleId};
use std::time::Duration;

pub struct AgentExecutor<'a> {
    pub root: &'a Root,
    pub agent: &'a Agent,
    pub plan: &'a AgentPlan,
    /// For the service to stop.
    pub limit: Duration,
}

/// Outside the journal: Rancher may have made a machine for it, so it is never taken back.
pub fn save_identity(root: &Root, path: &NodePath, id: &CattleId) -> Result<()> {
    files::make_dirs(&root.locate(&path.parent())?, DirAccess::Private)?;
    files::replace(&root.locate(path)?, format!("{id}\n").as_bytes(), FileAccess::Secret)
}

/// Drops the way back, and programs that were moved aside while they ran.
pub fn end_trial(root: &Root, agent: &Agent) -> Result<()> {
    if root.exists(&AgentTrial::dir()) {
        files::remove(&root.entry(&AgentTrial::path())?)?;
        files::remove_tree(&root.entry(&AgentTrial::dir())?)?;
    }
    agent
        .copies
        .iter()
        .try_for_each(|copy| root.locate(&copy.parent()).map(|dir| journal::sweep_backups(&dir)))
}

impl AgentExecutor<'_> {
    /// `on_trial` keeps what is replaced, until the restart has been judged.
    pub fn swap(&self, transaction: &mut Transaction<'_>, on_trial: bool) -> Result<()> {
        let mut own = if on_trial { self.trial_files()? } else { Vec::new() };
        if self.agent.record.as_ref() != Some(&self.plan.record) {
            own.push(NewFile::public(
                AgentRecord::path(),
                Content::Bytes(stored::to_json(&self.plan.record)?),
            ));
        }
        for step in &self.plan.steps {
            match step {
                AgentStep::CreateDir(dir, access) => transaction.declare_dir(dir, *access),
                AgentStep::Remove(path) => transaction.declare_removal(path),
                AgentStep::ReloadUnits => transaction.declare(Entry::UnitsReloaded),
                _ => {}
            }
        }
        let all = || own.iter().chain(self.plan.files().map(|new| &new.file));
        all().try_for_each(|file| {
            transaction.declare_file(&file.path, file.dir_access, file.content.digest())
        })?;
        transaction.begin()?;
        all().try_for_each(|file| transaction.prepare(file).map(drop))?;
        transaction.swap(false)?;
        self.plan.steps.iter().try_for_each(|step| match step {
            AgentStep::ReloadUnits => system::reload_services(),
            // Before the commit, after which nothing tells that it was ours.
            AgentStep::Distrust(root) => system::set_root(&root.0, false),
            _ => Ok(()),
        })
    }

    /// A trial that is still open keeps what it has, which is what last worked.
    fn trial_files(&self) -> Result<Vec<NewFile>> {
        let (root, agent) = (self.root, self.agent);
        let (kept, service) = agent
            .trial
            .clone()
            .map_or((Vec::new(), agent.wins_service()), |trial| (trial.kept, trial.service));
        // Asked again, because the agent may have restarted during the download.
        let outdated_process = system::service_status(AGENT)?.process;
        let mut trial =
            AgentTrial { outdated_process, before: agent.in_force(root), kept, service };
        let private = |path, content, access| NewFile {
            path,
            content,
            access,
            dir_access: DirAccess::Private,
        };
        let mut files = Vec::new();
        for new in
            self.plan.files().filter(|new| !new.is_final && new.file.content.digest().is_some())
        {
            let (path, access, file) =
                (new.file.path.clone(), new.file.access, root.locate(&new.file.path)?);
            if !trial.keeps(&path) {
                let digest = file.is_file().then(|| files::digest(&file)).transpose()?;
                files.extend(digest.map(|digest| {
                    private(
                        AgentTrial::kept_file(trial.kept.len()),
                        Content::Copy { file, digest },
                        access,
                    )
                }));
                trial.kept.push(Kept { path, access, digest });
            }
        }
        files.push(private(
            AgentTrial::path(),
            Content::Bytes(stored::to_json(&trial)?),
            FileAccess::Secret,
        ));
        Ok(files)
    }

    /// The step's part that comes after the commit, if it has one.
    pub fn finish(&self, step: &AgentStep) -> Result<()> {
        match step {
            AgentStep::AddToMachinePath(dirs) => {
                system::edit_machine_path(|path| search_path::appended(path, dirs))
            }
            AgentStep::Trust(root) => system::set_root(&root.0, true),
            AgentStep::Register { registration, environment } => {
                system::register_service(AGENT, Some(registration), environment)
            }
            AgentStep::DelayStart(is_delayed) => system::set_delayed_start(AGENT, *is_delayed),
            AgentStep::Dependency(is_needed) => set_dependency(*is_needed),
            AgentStep::Prepare(action) => super::preparation::carry_out(action, self.limit),
            AgentStep::Start => system::start_service(AGENT),
            AgentStep::Restart => self.restart(),
            _ => Ok(()),
        }
    }

    /// Windows stops no service that a running one needs, and RKE2 must keep running.
    fn restart(&self) -> Result<()> {
        let name = Role::Agent.service();
        let needed = if self.agent.rke2.registration.is_some() {
            system::service_status(name)?.dependencies
        } else {
            Vec::new()
        };
        if !needed.iter().any(|needed| needed.eq_ignore_ascii_case(AGENT)) {
            return system::restart_service(AGENT, self.limit);
        }
        Transaction::run(self.root, |transaction| {
            transaction.declare(Entry::Dependencies { name: name.into(), needed: needed.clone() });
            transaction.begin()?;
            set_dependency(false)?;
            system::restart_service(AGENT, self.limit)?;
            system::set_dependencies(name, &needed)
        })
    }
}

/// Of RKE2's service on the agent's.
pub(super) fn set_dependency(is_needed: bool) -> Result<()> {
    let name = Role::Agent.service();
    let mut needed = system::service_status(name)?.dependencies;
    needed.retain(|needed| !needed.eq_ignore_ascii_case(AGENT));
    needed.extend(is_needed.then(|| AGENT.to_owned()));
    system::set_dependencies(name, &needed)
}
