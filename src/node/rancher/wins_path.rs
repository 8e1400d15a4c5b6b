//! The PATH of wins' own, with which Rancher's plans find `rke2.exe`.

use super::RancherAgent;
use crate::host::search_path;

impl RancherAgent {
    /// `environment` with a PATH that works for plans. `None` where there is no machine to ask.
    pub fn with_a_path_for_plans(&self, environment: &[String]) -> Option<Vec<String>> {
        let dirs: Vec<String> = self.layout.path_dirs().iter().map(ToString::to_string).collect();
        let entries = search_path::in_environment(environment, self.machine_path.as_ref()?, &dirs);
        Some(search_path::with_an_empty_last_entry(entries))
    }

    /// A service without a PATH of its own gets the machine's, and then the entries of SYSTEM.
    pub fn has_a_path_that_breaks_plans(&self) -> bool {
        let Some(service) = &self.service else { return false };
        let own = &service.environment;
        own.iter().any(|entry| search_path::is_path_entry(entry))
            && self.with_a_path_for_plans(own).is_some_and(|wanted| wanted != *own)
    }
}
