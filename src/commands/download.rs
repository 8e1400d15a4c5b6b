//! `download`: a verified release, in the store or in a folder.

use super::bundle::Bundle;
use super::request::Stage;
use super::{Context, Outcome, choose};
use crate::apply::{Lock, Transaction};
use crate::error::Result;
use crate::host::files::DirAccess;
use crate::node::Node;

pub fn run(request: &Stage, context: &Context, outcome: &mut Outcome) -> Result<()> {
    let (wish, fetcher) = (&request.release, context.fetcher());
    let resolve = |node: Option<&Node>, outcome: &mut Outcome| -> Result<_> {
        let installed = node.and_then(Node::record).map(|record| &record.store);
        let (name, why) = choose::release_name(wish, &fetcher, installed)?;
        context.console.info(format!("Release: {name} ({why})"));
        choose::warn_if_plain(&fetcher, wish.sources.artifact_url.as_ref());
        outcome.version = name.version().cloned();
        Ok(name)
    };
    let source = choose::source(wish, &fetcher);

    if let Some(folder) = &request.output {
        let release = source.release(&resolve(None, outcome)?, None)?;
        let _lock = (!context.dry_run)
            .then(|| Lock::folder(folder, context.timeout, context.console))
            .transpose()?;
        return Bundle { request, folder, fetcher: &fetcher, context }.fill(release, outcome);
    }
    let _lock = context.take_node(outcome)?;
    let node = Node::observe(&context.root, None, None)?;
    let (store, name) = (choose::store(request, &node)?, resolve(Some(&node), outcome)?);
    let folder = context.root.locate(&store.folder(&name))?;
    let release = source.release(&name, Some(&folder))?;
    let bundle = Bundle { request, folder: &folder, fetcher: &fetcher, context };
    if context.dry_run || folder.is_dir() {
        return bundle.fill(release, outcome);
    }
    Transaction::run(&context.root, |transaction| {
        transaction.declare_dir(&store.dir.parent(), DirAccess::Guarded);
        transaction.declare_dir(&store.folder(&name), DirAccess::Shared);
        transaction.begin()?;
        bundle.fill(release, outcome)
    })
}
