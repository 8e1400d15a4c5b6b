//! Examines an upgrade that is still to come, on a node that stays as it is.

use super::coming_release::{self, ComingRelease};
use crate::checks::Check;
use crate::checks::next_minor::Hop;
use crate::error::Result;
use crate::release::Version;
use crate::request::{Pulling, ReleaseRequest};
use crate::resolve::rke2::node::ResolvedNode;
use crate::resolve::rke2::{hop, pull};
use crate::run::Context;

pub struct LookAhead<'a> {
    pub resolved: &'a ResolvedNode,
    pub request: &'a ReleaseRequest,
    pub context: &'a Context<'a>,
}

impl LookAhead<'_> {
    pub fn obstacles(&self, hop: &Hop, pulling: Pulling) -> Result<Vec<Check>> {
        let Self { resolved, request, context } = *self;
        let mut found = hop::obstacles(resolved, hop, request, context)?;
        found.extend(match pulling {
            Pulling::Allowed => self.ask_the_programs(&hop.to, pulling)?,
            Pulling::Never => ComingRelease { resolved, version: &hop.to, context }.not_yet_asked(),
        });
        Ok(found)
    }

    /// Without a pull, the programs are asked only if containerd has their image already.
    pub fn ask_the_programs(&self, version: &Version, pulling: Pulling) -> Result<Vec<Check>> {
        let Self { resolved, request, context } = *self;
        let mut found = Vec::new();
        if pulling == Pulling::Allowed
            && let Some(pull) = pull::of_a_release(request, resolved, version, context)?
        {
            found.extend(coming_release::pull(&pull, resolved, context)?);
        }
        found.extend(ComingRelease { resolved, version, context }.ask()?);
        Ok(found)
    }
}
