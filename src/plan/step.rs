//! What every step of every plan has in common.

use super::StepKind;
use serde::{Deserialize, Serialize};

pub trait Step {
    fn describe(&self) -> Description;
}

/// A step as the output shows it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Description {
    pub action: StepKind,
    #[serde(rename = "description")]
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// The file that the step writes or deletes. It is text, since another system may read it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Why a restart is due.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<String>,
}

impl Description {
    pub fn new(action: StepKind, text: impl Into<String>) -> Self {
        Self { action, text: text.into(), diff: None, path: None, reasons: Vec::new() }
    }

    /// The step concerns only this tool's own records, so people see it only with `--verbose`.
    pub fn is_bookkeeping(&self) -> bool {
        self.action == StepKind::WriteReceipt
    }

    pub fn with_diff(self, diff: Option<String>) -> Self {
        Self { diff, ..self }
    }

    pub fn with_reasons(self, reasons: Vec<String>) -> Self {
        Self { reasons, ..self }
    }
}

impl Step for Description {
    fn describe(&self) -> Description {
        self.clone()
    }
}
