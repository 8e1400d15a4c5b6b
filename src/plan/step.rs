//! What every step of every plan has in common.

use serde::Serialize;

pub trait Step {
    fn describe(&self) -> Description;
}

/// A step as the output shows it.
#[derive(Clone, Serialize)]
pub struct Description {
    /// Scripts match on this name, so none may be renamed.
    pub action: &'static str,
    #[serde(rename = "description")]
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// It concerns only this tool's own records, so people see it only with `--verbose`.
    #[serde(skip)]
    pub is_bookkeeping: bool,
}

impl Description {
    pub fn new(action: &'static str, text: impl Into<String>) -> Self {
        Self { action, text: text.into(), diff: None, is_bookkeeping: false }
    }

    pub fn with_diff(self, diff: Option<String>) -> Self {
        Self { diff, ..self }
    }
}

impl Step for Description {
    fn describe(&self) -> Description {
        self.clone()
    }
}
