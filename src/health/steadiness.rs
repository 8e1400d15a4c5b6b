//! Whether a node stays up, which only a series of looks can tell.

use super::{Fault, NotYet, STEADY};
use crate::host::service::Process;
use crate::host::{Root, system};
use crate::node::StartedWith;
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// How long a node that has been started must stay up before it counts as healthy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SteadyTime {
    #[default]
    Full,
    /// For a change that another node has already proved, in a rollout that goes on watching.
    Short,
}

impl SteadyTime {
    /// It is set for a job of `cluster` that is to be short.
    pub const VARIABLE: &str = "RKE2_INSTALL_SHORT_STEADY_TIME";

    pub fn of_this_run() -> Self {
        if std::env::var_os(Self::VARIABLE).is_some() { Self::Short } else { Self::Full }
    }

    pub fn instead_of(self, full: Duration) -> Duration {
        match self {
            Self::Full => full,
            Self::Short => Duration::from_secs(1),
        }
    }
}

/// A node is healthy once the same processes have answered every look for some time.
pub struct Steadiness {
    needed: Duration,
    /// A node that was well before anything was done to it need not prove that again.
    trusts_age: bool,
    /// The time since a run last saw the node come up healthy.
    since_its_trial: Option<Duration>,
    good_since: Option<(Instant, Vec<Process>)>,
}

impl Steadiness {
    pub fn after_a_start(needed: Duration) -> Self {
        Self { needed, trusts_age: false, since_its_trial: None, good_since: None }
    }

    /// The processes that a run has passed stay passed, also if its steady time was the short one.
    pub fn of_a_running_node(root: &Root) -> Self {
        let note = root.locate(&StartedWith::path()).ok();
        let since_its_trial =
            note.and_then(|note| note.metadata().ok()?.modified().ok()?.elapsed().ok());
        Self { trusts_age: true, since_its_trial, ..Self::after_a_start(STEADY) }
    }

    pub fn judge(&mut self, look: Result<Vec<Process>, Fault>) -> Result<(), NotYet> {
        let earlier = self.good_since.take();
        let trusts_age = std::mem::take(&mut self.trusts_age);
        let processes = look.map_err(|fault| fault.reason)?;
        let now = Instant::now();
        let since = match earlier {
            Some((since, known)) if known == processes => since,
            _ if trusts_age => {
                let ages = processes.iter().map(|&process| system::age(process));
                let youngest = ages.fold(self.needed, Duration::min);
                if self.since_its_trial.is_some_and(|time| youngest > time) {
                    return Ok(());
                }
                now.checked_sub(youngest).unwrap_or(now)
            }
            _ => now,
        };
        self.good_since = Some((since, processes));
        let left = self.needed.saturating_sub(since.elapsed());
        if left.is_zero() {
            return Ok(());
        }
        let reason = format!("it has not yet stayed up for {}s", self.needed.as_secs());
        Err(NotYet { reason, settles_in: Some(left) })
    }
}
