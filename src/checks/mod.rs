//! Checks and guards. Each finding has a dotted id, a message and a fix.

pub mod agent_health;
pub mod cluster;
pub mod config;
mod config_files;
mod config_values;
pub mod health;
pub mod host;
pub mod host_linux;
mod host_windows;
pub mod images;
mod kubeconfig;
pub mod logs;
pub mod node;
pub mod plans;
pub mod rancher;
pub mod registry;
pub mod server;
mod signatures;
pub mod survey;
pub mod version;
pub mod waiting;

use crate::error::{Code, Error};
use serde::Serialize;
use std::str::FromStr;

const GROUPS: [&str; 10] =
    ["config", "etcd", "host", "images", "log", "node", "rancher", "registry", "server", "version"];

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
    #[serde(skip)]
    is_suspect: bool,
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
            is_suspect: false,
        }
    }

    pub fn warn(id: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { verdict: Verdict::Warn, fix: Some(fix.into()), ..Self::pass(id, message) }
    }

    pub fn fail(id: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { verdict: Verdict::Fail, ..Self::warn(id, message, fix) }
    }

    /// A fault that may pass or do no harm. It warns before a start, and fails in a diagnosis.
    pub fn suspect(id: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { is_suspect: true, ..Self::warn(id, message, fix) }
    }

    pub fn in_a_diagnosis(self) -> Self {
        if self.is_suspect { Self { verdict: Verdict::Fail, ..self } } else { self }
    }

    /// For putting the likeliest cause first: what is certain, what is suspect, then the rest.
    pub fn rank(&self) -> u8 {
        match self.verdict {
            Verdict::Fail => u8::from(self.is_suspect),
            Verdict::Warn => 2,
            Verdict::Skip | Verdict::Pass => 3,
        }
    }

    pub fn code(&self) -> Code {
        self.code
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
