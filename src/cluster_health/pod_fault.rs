//! Why a pod does not work.

use super::Source;
use crate::checks::CheckId;
use crate::error::Fix;
use crate::kube::pods::Pod;

pub struct PodFault {
    /// `WorkloadAvailable` if the fault is the pod's own, as a crash is.
    pub id: CheckId,
    /// A clause without the pod's name, so that pods with one cause have the same.
    pub cause: String,
    /// The line that shows it, without secrets.
    pub quote: Option<String>,
    pub fix: Fix,
}

impl PodFault {
    /// `None` if the pod works, has finished, or is only young.
    pub fn of(source: &Source<'_>, pod: &Pod) -> Option<Self> {
        let scheduled = pod.condition("PodScheduled").filter(|found| !found.holds())?;
        Some(Self {
            id: CheckId::PodsScheduling,
            cause: "no Node can take it".into(),
            quote: Some(source.quote(&scheduled.message)),
            fix: "Give it a Node that has what it asks for.".into(),
        })
    }

    /// The cause, and below it the quote.
    pub fn text(&self) -> String {
        match &self.quote {
            Some(quote) => format!("{}\n  | {quote}", self.cause),
            None => self.cause.clone(),
        }
    }
}
