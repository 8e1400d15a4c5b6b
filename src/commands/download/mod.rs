//! `download`: a verified release, in the store or in a folder.

pub mod bundle;

use super::output::{self, Kind, Output};
use crate::apply::{Lock, Transaction};
use crate::error::Result;
use crate::host::Os;
use crate::host::files::DirAccess;
use crate::node::Rke2State;
use crate::release::checksum_name;
use crate::release::tool::{TOOL_CHECKSUM, tool_name};
use crate::request::Stage;
use crate::resolve::choose;
use crate::run::{Answer, Context, PathField};
use bundle::Bundle;

pub fn run(request: &Stage, context: &Context) -> Result<Answer<PathField>> {
    let wish = &request.release;
    let fetcher = context.fetcher();
    let resolve = |node: Option<&Rke2State>| -> Result<_> {
        let installed = node.and_then(Rke2State::record).map(|record| &record.store);
        let (name, why) = choose::release_name(wish, &fetcher, installed)?;
        context.console.info(format!("Release: {name} ({why})"));
        choose::warn_if_plain(&fetcher, wish.sources.artifact_url.as_ref());
        context.report.set_version(name.version());
        Ok(name)
    };
    let source = choose::source(wish, &fetcher);

    if let Some(folder) = &request.output {
        // The tarball and the images have names that only RKE2's files have.
        output::require_a_folder(folder)?;
        Output::in_a_folder(folder, &checksum_name(wish.platform.arch), Kind::ChecksumList)?;
        if wish.platform.runs_here() {
            Output::in_a_folder(folder, tool_name(Os::HOST), Kind::Tool)?;
            Output::in_a_folder(folder, TOOL_CHECKSUM, Kind::ToolChecksum)?;
        }
        let release = source.release(&resolve(None)?, None)?;
        let _lock = (!context.dry_run)
            .then(|| Lock::folder(folder, context.timeout, context.console))
            .transpose()?;
        return Bundle { request, folder, fetcher: &fetcher, context }.fill(release);
    }
    let _lock = context.take_node()?;
    let node = Rke2State::observe(&context.root, None, None)?;
    let store = choose::store(request, &node)?;
    let name = resolve(Some(&node))?;
    let folder = context.root.locate(&store.folder(&name))?;
    let release = source.release(&name, Some(&folder))?;
    let bundle = Bundle { request, folder: &folder, fetcher: &fetcher, context };
    if context.dry_run || folder.is_dir() {
        return bundle.fill(release);
    }
    Transaction::run(&context.root, |transaction| {
        transaction.declare_dir(&store.dir.parent(), DirAccess::Guarded);
        transaction.declare_dir(&store.folder(&name), DirAccess::Shared);
        transaction.begin()?;
        bundle.fill(release)
    })
}
