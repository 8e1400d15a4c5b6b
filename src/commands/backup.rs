//! `backup`: one private file, from which a server can be restored on any machine.

use super::output::{Destination, Origin, Owner};
use crate::apply::rke2::backup::Saver;
use crate::checks::addresses::node_name;
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::etcd::Etcd;
use crate::host::Root;
use crate::node::{Datastore, Rke2State, cluster_name};
use crate::request::BackUp;
use crate::run::{Answer, Context, PathField};

/// Where the data comes from, unless a snapshot is given.
enum Source {
    NewSnapshot,
    OwnMember,
    Sqlite,
}

pub fn run(request: &BackUp, context: &Context) -> Result<Answer<PathField>> {
    let root = &context.root;
    Destination::vet(&request.output)?;
    let _lock = context.take_node()?;
    let node = Rke2State::observe(root, None, None)?;
    let config = node.readable_config()?;
    context.enforce(crate::checks::node::is_not_held(root))?;
    let source = source(request, &node, root)?;
    let version = node.last_run_version().ok_or_else(|| {
        let fix = Remedy::Install
            .worded("Install it again, with `rke2-install install --version VERSION`.");
        Error::new(Code::CheckFailed, "nothing tells which release this server has run", fix)
    })?;
    context.report.set_version(Some(version));
    let owner = Owner {
        origin: Origin::of_node(root, &node),
        cluster: cluster_name(root)?,
        server: node_name(root, &node).unwrap_or("server".into()),
    };
    let destination = Destination::find(&request.output, owner)?;

    let saver = Saver {
        root,
        node: &node,
        version,
        config,
        console: context.console,
        space: context.fetcher().space,
        timeout: context.timeout,
        encryption: destination.encryption(),
    };
    let given = request.snapshot.as_ref().map(|file| saver.open(file)).transpose()?;
    if context.dry_run {
        if let Some(snapshot) = &given {
            snapshot.verify()?;
        }
        destination.add_the_steps(context)?;
        return Ok(Answer::default());
    }
    let header = destination.write_with(context, |path| match (given, source) {
        (Some(snapshot), _) => saver.of_a_snapshot(snapshot, path),
        (None, Source::NewSnapshot) => saver.of_the_running_etcd(path),
        (None, Source::OwnMember) => saver.of_the_own_member(path),
        (None, Source::Sqlite) => saver.of_sqlite(path),
    })?;
    context.enforce(crate::checks::restore::left_out(&header.left_out))?;
    Ok(Answer::new(destination.summary(), PathField::of(&destination.path)))
}

fn source(request: &BackUp, node: &Rke2State, root: &Root) -> Result<Source> {
    let refuse = |message: &str, fix: &str| Err(Error::new(Code::CheckFailed, message, fix));
    match node.datastore() {
        None => refuse("this node holds none of the cluster's data", "Run it on an etcd server."),
        Some(Datastore::External) => refuse(
            "this cluster's data is in an external database",
            "Back that up with its own tools, together with the server's token.",
        ),
        Some(Datastore::Sqlite) if request.snapshot.is_some() => {
            Err(Error::usage("snapshots are of etcd, and this server uses SQLite", "Leave it out."))
        }
        Some(Datastore::Etcd) if request.snapshot.is_none() && has_lost_the_quorum(node, root) => {
            Ok(Source::OwnMember)
        }
        Some(Datastore::Etcd) if request.snapshot.is_none() && !node.is_running() => {
            let newest = node.snapshots(root, "").pop();
            let newest = newest.map(|newest| format!(" The newest is {}.", newest.path));
            let earlier = Remedy::OneNodeFlag.worded(format!(
                "or name an earlier one with --snapshot.{}",
                newest.unwrap_or_default()
            ));
            let message = "no etcd snapshot can be saved while the server is not running";
            Err(Error::new(Code::CheckFailed, message, Fix::from("Start it,").and(earlier)))
        }
        Some(Datastore::Etcd) => Ok(Source::NewSnapshot),
        Some(Datastore::Sqlite) => Ok(Source::Sqlite),
    }
}

/// The server's own member must run, since only then has all of its log reached its database.
fn has_lost_the_quorum(node: &Rke2State, root: &Root) -> bool {
    Etcd::of_this_server(root, &node.layout).is_some_and(|etcd| !etcd.has_a_quorum())
}
