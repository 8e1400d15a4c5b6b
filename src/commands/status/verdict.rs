//! Whether all is well, for `status --check` on one node and on a cluster.

use crate::checks::Check;
use crate::error::{Code, Error, Fix, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum OnFaults {
    Report,
    /// The command ends with exit code 8.
    Fail,
}

/// The faults in the order in which they were added, of which the first is the likeliest cause.
#[derive(Default)]
pub struct Verdict {
    faults: Vec<(String, Fix)>,
}

impl OnFaults {
    pub fn of_the_flag(is_given: bool) -> Self {
        if is_given { Self::Fail } else { Self::Report }
    }
}

impl Verdict {
    pub fn add(&mut self, message: &str, fix: impl Into<Fix>) {
        self.faults.push((message.lines().next().unwrap_or_default().into(), fix.into()));
    }

    pub fn add_a_check(&mut self, check: &Check) {
        self.add(&check.message, check.fix.clone().unwrap_or_default());
    }

    pub fn is_well(&self) -> bool {
        self.faults.is_empty()
    }

    pub fn into_a_result(self, on_faults: OnFaults) -> Result<()> {
        let Some(((first, fix), others)) = self.faults.split_first() else { return Ok(()) };
        let message = match others.len() {
            0 => first.clone(),
            more => format!("{first} (and {more} more)"),
        };
        match on_faults {
            OnFaults::Report => Ok(()),
            OnFaults::Fail => Err(Error::new(Code::NotWell, message, fix)),
        }
    }
}
