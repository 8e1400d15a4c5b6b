//! The closing lines of a run that has changed RKE2.

use crate::host::Role;
use crate::reconcile::flow::Ending;
use crate::release::Version;
use crate::resolve::rke2::node::ResolvedNode;
use crate::run::Outcome;

/// What must be remembered of the node before the run.
pub struct Summary {
    role: Role,
    old_version: Option<Version>,
    /// The flags that would start it, if it is stopped.
    how_to_start: Option<&'static str>,
}

impl Summary {
    pub fn before(resolved: &ResolvedNode) -> Self {
        let ResolvedNode { node, goal, .. } = resolved;
        let how_to_start = if node.service.is_none() || node.is_started() {
            None
        } else if node.role == Role::Agent && goal.config.text("server").is_none() {
            Some("--server URL --token TOKEN")
        } else {
            Some("--start")
        };
        Self { role: node.role, old_version: node.version().cloned(), how_to_start }
    }

    pub fn after(&self, ending: Ending, outcome: &Outcome) -> String {
        let service = self.role.service();
        let mut text = self.first_sentence(outcome);
        match ending {
            Ending::Previewed => return String::new(),
            _ if outcome.reboot_required => text.push_str(" It takes effect with the next boot."),
            Ending::Healthy => text.push_str(" The node is healthy."),
            Ending::Starting => text.push_str(&format!(" {service} is starting.")),
            Ending::NotStarted => {
                if let Some(how) = self.how_to_start
                    && outcome.changed
                    && outcome.version.is_some()
                {
                    text.push_str(&format!("\nIt is not running; `rke2-install {how}` starts it."));
                }
            }
        }
        if outcome.restart_required {
            text.push_str(&format!("\n{service} still runs as it was started; `rke2-install --restart` applies the change."));
        }
        text
    }

    fn first_sentence(&self, outcome: &Outcome) -> String {
        let role = self.role;
        match (&outcome.version, &self.old_version) {
            (Some(version), _) if !outcome.changed => {
                format!("RKE2 {version} ({role}) is installed; nothing to change.")
            }
            (Some(version), Some(old)) if version != old => {
                format!("RKE2 {version} ({role}) has replaced {old}.")
            }
            (Some(version), _) => format!("RKE2 {version} ({role}) is installed and configured."),
            (None, _) if outcome.changed => "The configuration is written.".into(),
            (None, _) => "Nothing to change.".into(),
        }
    }
}
