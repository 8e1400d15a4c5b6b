//! Looks ahead to an upgrade: the route of `cluster plan`, and the word of the new release's
//! programs before an apply changes any host.

mod examination;
mod hops;

pub use examination::route;
pub use hops::Destination;

use super::host::{Host, Volume};
use super::jobs;
use super::protocol::job::{Staged, Task};
use super::view::Seen;
use crate::cluster::file::ClusterFile;
use crate::error::Result;
use crate::host::Os;
use crate::request::Pulling;

/// Fails if the programs of the file's release refuse what the file gives this host. Where they
/// cannot be asked, the host's own upgrade says so.
pub fn ask_the_programs(
    host: &Host<'_>,
    seen: &Seen<'_>,
    file: &ClusterFile,
    staged: Staged,
    pulling: Pulling,
) -> Result<()> {
    let is_to_be_upgraded = seen.is_a_managed_member() && seen.version() != Some(&file.version);
    if !is_to_be_upgraded || seen.spec.os != Os::Linux || seen.is_stopped() {
        return Ok(());
    }
    host.board.show("asking the new release");
    let task = Task::LookAhead { from: None, pulling };
    let job = jobs::to_the_goal(task, file, host.spec, staged);
    host.run(job.into_a_dry_run(), Volume::Silent).map(drop)
}
