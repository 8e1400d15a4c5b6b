//! What one check has found.

use super::catalogue::CheckId;
use super::skip::Skip;
use crate::error::{Clause, Code, Error, Fix, Remedy};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Verdict {
    Pass,
    Warn,
    Fail,
    Skip,
}

#[derive(Clone, Serialize)]
pub struct Check {
    pub id: CheckId,
    #[serde(rename = "status")]
    pub verdict: Verdict,
    pub message: String,
    pub fix: Option<Fix>,
    /// What a failure ends the run with.
    #[serde(skip)]
    pub code: Code,
    #[serde(skip)]
    pub is_firm: bool,
    #[serde(skip)]
    pub is_suspect: bool,
    /// The finding comes from a log, and is over or wrong if this check has just passed.
    #[serde(skip)]
    pub refuted_by: Option<CheckId>,
}

impl Check {
    pub fn pass(id: CheckId, message: impl Into<String>) -> Self {
        Self {
            id,
            verdict: Verdict::Pass,
            message: message.into(),
            fix: None,
            code: Code::CheckFailed,
            is_firm: id.is_firm(),
            is_suspect: false,
            refuted_by: None,
        }
    }

    pub fn warn(id: CheckId, message: impl Into<String>, fix: impl Into<Fix>) -> Self {
        Self { verdict: Verdict::Warn, fix: Some(fix.into()), ..Self::pass(id, message) }
    }

    pub fn fail(id: CheckId, message: impl Into<String>, fix: impl Into<Fix>) -> Self {
        Self { verdict: Verdict::Fail, ..Self::warn(id, message, fix) }
    }

    /// A fault that may pass or do no harm. It warns before a start, and fails in a diagnosis.
    pub fn suspect(id: CheckId, message: impl Into<String>, fix: impl Into<Fix>) -> Self {
        Self { is_suspect: true, ..Self::warn(id, message, fix) }
    }

    /// Ranks a failure below the certain ones, for when another finding may explain it.
    pub fn suspect_if(self, is_suspect: bool) -> Self {
        Self { is_suspect, ..self }
    }

    pub fn in_a_diagnosis(self) -> Self {
        let is_a_failure = self.is_suspect && self.verdict != Verdict::Skip;
        if is_a_failure { Self { verdict: Verdict::Fail, ..self } } else { self }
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

    /// For a check that can be skipped in some cases only.
    pub fn firm(self) -> Self {
        Self { is_firm: true, ..self }
    }

    /// For the one finding of a firm check that the user may accept.
    pub fn skippable(self) -> Self {
        Self { is_firm: false, ..self }
    }

    fn may_be_skipped(&self) -> bool {
        !self.is_firm || self.verdict != Verdict::Fail
    }

    /// At most a warning, in a diagnosis too.
    pub fn into_a_remark(self) -> Self {
        Self { is_suspect: false, ..self.fatal_if(false) }
    }

    /// The same finding under another id.
    pub fn with_id(self, id: CheckId) -> Self {
        Self { id, is_firm: id.is_firm(), ..self }
    }

    /// Turns a failure into a warning unless `matters`.
    pub fn fatal_if(self, matters: bool) -> Self {
        if self.verdict == Verdict::Fail && !matters {
            Self { verdict: Verdict::Warn, ..self }
        } else {
            self
        }
    }

    pub fn is_skipped_by(&self, skips: &[Skip]) -> bool {
        self.may_be_skipped() && Skip::covers(skips, self.id)
    }

    pub fn unless_skipped(self, skips: &[Skip]) -> Self {
        if self.is_skipped_by(skips) { Self { verdict: Verdict::Skip, ..self } } else { self }
    }

    pub fn to_error(&self) -> Error {
        let mut fix = self.fix.clone().unwrap_or_default();
        if self.may_be_skipped() {
            let skip = Remedy::skip_check(self.id).worded(format!("--skip-check {}", self.id));
            fix = fix.and("\n  To continue anyway:").and(skip);
        }
        Error::new(self.code, self.message.clone(), fix)
    }
}

/// A check as it travels between machines. Unlike the JSON that users get, it keeps the fix as data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    #[serde(with = "serde_with::As::<serde_with::DisplayFromStr>")]
    pub id: CheckId,
    pub verdict: Verdict,
    pub message: String,
    fix: Option<Vec<Clause>>,
    code: Code,
    is_firm: bool,
    is_suspect: bool,
}

impl From<Check> for Finding {
    fn from(check: Check) -> Self {
        let Check { id, verdict, message, fix, code, is_firm, is_suspect, refuted_by: _ } = check;
        Self { id, verdict, message, fix: fix.map(|fix| fix.clauses), code, is_firm, is_suspect }
    }
}

impl From<Finding> for Check {
    fn from(finding: Finding) -> Self {
        let Finding { id, verdict, message, fix, code, is_firm, is_suspect } = finding;
        let fix = fix.map(|clauses| Fix { clauses });
        Self { id, verdict, message, fix, code, is_firm, is_suspect, refuted_by: None }
    }
}
