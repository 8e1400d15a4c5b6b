//! Checks and guards. Each finding has a dotted id, a message and a fix.

pub mod agent_health;
pub mod config;
pub mod health;
pub mod host;
mod kubeconfig;
pub mod node;
pub mod rancher;
pub mod server;
pub mod version;
pub mod waiting;

use crate::error::{Code, Error};
use serde::Serialize;
use std::str::FromStr;

const GROUPS: [&str; 7] = ["config", "etcd", "host", "node", "rancher", "server", "version"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Warn,
    Fail,
    Skip,
}

#[derive(Clone, Serialize)]
pub struct Check {
    pub id: &'static str,
    #[serde(rename = "status")]
    pub verdict: Verdict,
    pub message: String,
    pub fix: Option<String>,
    /// What a failure ends the run with.
    #[serde(skip)]
    code: Code,
    #[serde(skip)]
    may_be_skipped: bool,
}

impl Check {
    pub fn pass(id: &'static str, message: impl Into<String>) -> Self {
        Self {
            id,
            verdict: Verdict::Pass,
            message: message.into(),
            fix: None,
            code: Code::CheckFailed,
            may_be_skipped: true,
        }
    }

    pub fn warn(id: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { verdict: Verdict::Warn, fix: Some(fix.into()), ..Self::pass(id, message) }
    }

    pub fn fail(id: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { verdict: Verdict::Fail, ..Self::warn(id, message, fix) }
    }

    pub fn with_code(self, code: Code) -> Self {
        Self { code, ..self }
    }

    /// `--skip-check` has no effect on it.
    pub fn firm(self) -> Self {
        Self { may_be_skipped: false, ..self }
    }

    /// Turns a failure into a warning unless `matters`.
    pub fn fatal_if(self, matters: bool) -> Self {
        if self.verdict == Verdict::Fail && !matters {
            Self { verdict: Verdict::Warn, ..self }
        } else {
            self
        }
    }

    pub fn unless_skipped(self, skips: &[Skip]) -> Self {
        if self.may_be_skipped && Skip::covers(skips, self.id) {
            Self { verdict: Verdict::Skip, ..self }
        } else {
            self
        }
    }

    pub fn to_error(&self) -> Error {
        let skip = if self.may_be_skipped {
            format!("\n  To go on regardless: --skip-check {}", self.id)
        } else {
            String::new()
        };
        Error::new(self.code, self.message.clone(), self.fix.clone().unwrap_or_default() + &skip)
    }
}

/// A value of `--skip-check`: an id or its group.
#[derive(Clone)]
pub struct Skip(String);

impl Skip {
    pub fn covers(skips: &[Self], id: &str) -> bool {
        skips.iter().any(|Self(skip)| {
            id.strip_prefix(skip.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        })
    }
}

impl FromStr for Skip {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match GROUPS.contains(&text.split('.').next().unwrap_or_default()) {
            true => Ok(Self(text.to_owned())),
            false => {
                Err(format!("it must be a check's id or one of the groups {}", GROUPS.join(", ")))
            }
        }
    }
}
