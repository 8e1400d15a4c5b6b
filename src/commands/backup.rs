//! `backup`: one private file, from which a server can be restored on any machine.

use super::output::{Kind, Origin, Output};
use crate::apply::rke2::backup::Saver;
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::host::Root;
use crate::node::{Datastore, Rke2State};
use crate::plan::Chore;
use crate::request::BackUp;
use crate::run::{Answer, Context, PathField};

pub fn run(request: &BackUp, context: &Context) -> Result<Answer<PathField>> {
    let root = &context.root;
    let output = &request.output;
    let place = Output::find(output, Kind::Backup)?;
    let _lock = context.take_node()?;
    let node = Rke2State::observe(root, None, None)?;
    let config = node.readable_config()?;
    context.enforce(crate::checks::node::is_not_held(root))?;
    let datastore = source(request, &node, root)?;
    let version = node.last_run_version().ok_or_else(|| {
        let fix = Remedy::Install
            .worded("Install it again, with `rke2-install install --version VERSION`.");
        Error::new(Code::CheckFailed, "nothing tells which release this server has run", fix)
    })?;
    context.report.set_version(Some(version));
    place.require_the_cluster(|| Ok(Origin::of_node(root, &node)))?;

    let saver = Saver {
        root,
        node: &node,
        version,
        config,
        console: context.console,
        space: context.fetcher().space,
        timeout: context.timeout,
    };
    let given = request.snapshot.as_ref().map(|file| saver.open(file)).transpose()?;
    if context.dry_run {
        if let Some(snapshot) = &given {
            snapshot.verify()?;
        }
        context.report.add_step(&Chore::SaveBackup(output));
        return Ok(Answer::default());
    }
    let mut left_out = Vec::new();
    place.write_with(context, |path| {
        let header = match given {
            Some(snapshot) => saver.of_a_snapshot(snapshot, path)?,
            None if datastore == Datastore::Sqlite => saver.of_sqlite(path)?,
            None => saver.of_the_running_etcd(path)?,
        };
        left_out = header.left_out;
        Ok(())
    })?;
    context.done(&Chore::SaveBackup(output));
    context.enforce(crate::checks::restore::left_out(&left_out))?;
    let text = format!(
        "The backup is {}. It holds all of the cluster's secrets, so keep it in a safe place off \
         this machine.",
        output.display()
    );
    Ok(Answer::new(text, PathField::of(output)))
}

fn source(request: &BackUp, node: &Rke2State, root: &Root) -> Result<Datastore> {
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
        Some(datastore) => Ok(datastore),
    }
}
