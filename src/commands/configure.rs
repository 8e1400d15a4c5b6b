//! `configure`: config and PATH, with or without an installed release.

use super::converge::Change;
use super::request::Settings;
use super::{Context, Outcome, settings};
use crate::error::Result;

pub fn run(request: &Settings, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let _lock = context.take_node(outcome)?;
    if !super::preparation::of_windows(request.host, context, outcome)? {
        return Ok(());
    }
    let convergence =
        settings::prepare(request, settings::observe(request, context)?, None, context, outcome)?;
    convergence.finish(Change::default(), &context.fetcher(), |_, _| Ok(()), outcome)
}
