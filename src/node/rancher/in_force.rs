//! What the agent really uses. It reads its files once, so a running one may be behind them.

use super::RancherAgent;
use crate::digest::Sha256;
use crate::host::{NodePath, Os, Root, system};
use crate::net::CaBundle;
use crate::rancher::{AgentVersion, unit};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// For clocks that tick coarsely.
const MARGIN: Duration = Duration::from_secs(1);

/// `None` where it cannot be known.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct InForce {
    pub version: Option<AgentVersion>,
    pub strict_verify: Option<bool>,
    pub ca_sha256: Option<Sha256>,
}

impl RancherAgent {
    pub fn version_on_disk(&self, root: &Root) -> Option<AgentVersion> {
        AgentVersion::of(&root.locate(&self.layout.program).ok()?).ok()
    }

    /// Whether its process is older than a file that it read, whoever changed that.
    pub fn restart_is_due(&self, root: &Root) -> bool {
        let layout = &self.layout;
        let units = [unit::PATH, unit::ENVIRONMENT_FILE].map(NodePath::fixed);
        let mut files =
            [&layout.program, &layout.config, &layout.connection].into_iter().chain(&units);
        self.process_is_on_trial()
            || self.process().and_then(system::replaced_program).is_some()
            || files.any(|file| self.is_older_than(root, file))
    }

    fn process_is_on_trial(&self) -> bool {
        self.process().is_some()
            && self
                .trial
                .as_ref()
                .is_some_and(|trial| trial.details.outdated_process == self.process())
    }

    /// Whether the agent has stayed up since its restart, while no run was there to see it.
    pub fn has_passed_its_trial(&self, steady: Duration) -> bool {
        !self.process_is_on_trial()
            && self.process().is_some_and(|process| system::age(process) >= steady)
    }

    fn is_older_than(&self, root: &Root, file: &NodePath) -> bool {
        let file_age = || root.locate(file).ok()?.metadata().ok()?.modified().ok()?.elapsed().ok();
        self.process()
            .zip(file_age())
            .is_some_and(|(process, age)| age + MARGIN < system::age(process))
    }

    pub fn in_force(&self, root: &Root) -> InForce {
        if let Some(trial) = self.trial.as_ref()
            && self.process_is_on_trial()
        {
            return trial.details.before.clone();
        }
        let version = match self.process().and_then(system::replaced_program) {
            Some(program) => AgentVersion::of(&program).ok(),
            None => self.version_on_disk(root),
        };
        let is_set = |entry: &String| {
            entry.split_once('=').is_some_and(|(name, value)| {
                name == unit::STRICT && value.eq_ignore_ascii_case("true")
            })
        };
        let is_known = Os::HOST == Os::Linux
            || self.config.is_ok() && !self.is_older_than(root, &self.layout.config);
        let asked =
            (self.process().and_then(system::environment_of).map(|all| all.iter().any(is_set)))
                .or(is_known.then(|| self.is_strict()));
        let ignores_it = version.as_ref().and_then(AgentVersion::honours_strict) == Some(false);
        InForce {
            strict_verify: if ignores_it { Some(false) } else { asked },
            ca_sha256: if self.is_older_than(root, &self.layout.connection) {
                None
            } else {
                self.ca().map(CaBundle::checksum)
            },
            version,
        }
    }
}
