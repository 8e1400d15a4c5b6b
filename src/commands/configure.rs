//! `configure`: config and PATH, with or without an installed release.

use super::converge::Convergence;
use super::request::Settings;
use super::{Context, Outcome};
use crate::error::Result;
use crate::plan::Security;

pub fn run(request: &Settings, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let _lock = context.take_node(outcome)?;
    let convergence = Convergence::prepare(request, None, context, outcome)?;
    convergence.finish(None, Security::default(), &context.fetcher(), |_| Ok(()), outcome)
}
