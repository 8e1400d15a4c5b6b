//! `rejoin`: a server gives up its own data, and joins the cluster as a new member.

use crate::checks::addresses::{node_name, own_name};
use crate::checks::server::etcd::Standing;
use crate::checks::server::{Findings, Visit};
use crate::checks::{Check, CheckId};
use crate::config::ServerUrl;
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::host::Role;
use crate::node::{Datastore, Rke2State};
use crate::plan::ServiceIntent;
use crate::plan::rke2::DatabaseChange;
use crate::reconcile;
use crate::release::{Patch, Selector};
use crate::request::{Install, Recovery};
use crate::resolve::rke2::Unnamed;
use crate::resolve::rke2::recovery::{name_the_release, require_a_server, with_a_database_change};
use crate::resolve::rke2::target::Target;
use crate::run::{Answer, Context};

pub fn run(server: &ServerUrl, request: Recovery, context: &Context) -> Result<Answer> {
    let root = &context.root;
    let Recovery { mut install, confirm } = request;
    let _lock = context.take_node()?;
    let node = Rke2State::observe(root, None, None)?;
    require_a_server(&node)?;
    require_a_peer(&node)?;

    // The server that founded the cluster may have no token in its config.
    let configured = node.readable_config()?.token(root)?;
    let join = &mut install.settings.join;
    if join.token.is_none() && configured.is_none() {
        join.token = node.cluster.server_token.clone();
    }
    let token = join.token.clone().or(configured);
    let agent_token = node.config.agent_token(root)?;
    let visit = Visit {
        server,
        role: Role::Server,
        token: token.as_ref(),
        agent_token: agent_token.as_ref(),
        pin: &join.pin,
    };
    let findings = visit.look();
    require_admission(server, &findings, context)?;
    let cluster_version = visit.kubernetes_version(&findings);

    if is_a_member(server, &findings, &node, context)? {
        install.settings.service.intent = ServiceIntent::Start;
    } else {
        with_a_database_change(&mut install, DatabaseChange::SetAside);
        follow_the_cluster(&mut install, cluster_version, &node)?;
    }
    let target = Target::with_a_release(&install, node, Unnamed::Installed, context)?;
    let loses_data = target.resolved.goal.database.is_some() && !context.dry_run;
    if let Some(confirm) = confirm.filter(|_| loses_data) {
        confirm(&format!(
            "Stop this server's pods, move its database aside, and take that of {server}?"
        ))?;
    }
    reconcile::rke2::run(target, context)
}

fn require_a_peer(node: &Rke2State) -> Result<()> {
    let (message, fix) = match node.datastore() {
        _ if node.installed.is_none() => (
            "RKE2 is not installed here",
            Remedy::Install
                .worded("Join with `rke2-install --type server --server URL --token TOKEN`."),
        ),
        Some(Datastore::Sqlite | Datastore::External) => (
            "this server's cluster does not use RKE2's own etcd",
            Remedy::Restart.worded("`rke2-install restart` is all that it needs."),
        ),
        Some(Datastore::Etcd) | None => return Ok(()),
    };
    Err(Error::new(Code::CheckFailed, message, fix))
}

/// An install goes on when its server is silent. This must not, or it would leave its data for nothing.
fn require_admission(server: &ServerUrl, findings: &Findings, context: &Context) -> Result<()> {
    if findings.is_admitted() {
        return Ok(());
    }
    context.enforce(
        findings
            .checks
            .iter()
            .filter(|check| check.verdict == crate::checks::Verdict::Fail)
            .cloned(),
    )?;
    let cause = findings.problem().map_or("no token was found", |problem| &problem.message);
    Err(Error::new(
        Code::ServerUnreachable,
        format!("{server} has not admitted this server: {cause}"),
        "Name a healthy server of the cluster, such as the one that was restored.",
    ))
}

fn is_a_member(
    server: &ServerUrl,
    findings: &Findings,
    node: &Rke2State,
    context: &Context,
) -> Result<bool> {
    let own = context.root.peek(&node.layout.data_dir.join("server/db/etcd/name"));
    // The member's name lacks the id that `with-node-id` gives the Node.
    let name =
        own_name(&node.config).or_else(|| node_name(&context.root, node)).unwrap_or_default();
    let standing = findings.members.standing_of(own.as_deref(), &name);
    let remove = Remedy::RunElsewhere
        .worded(format!("run `rke2-install remove-node {name}` on another server first."));
    context.enforce(match standing {
        Standing::Outsider => None,
        Standing::Member => Some(Check::warn(
            CheckId::EtcdMember,
            format!("this server is a member of the etcd at {server}, so its database stays"),
            Fix::from(
                "If that is not the restored server, name that one. To replace a damaged database,",
            )
            .and(remove),
        )),
        Standing::Namesake => Some(
            Check::fail(
                CheckId::EtcdMember,
                format!("the etcd at {server} still has an earlier member named {name}"),
                Fix::from("To make room for this one,").and(remove),
            )
            .firm(),
        ),
        Standing::Unknown => Some(
            Check::fail(
                CheckId::EtcdMember,
                format!("{server} does not tell its etcd members"),
                "Wait until that server is healthy, or name another etcd server.",
            )
            .firm(),
        ),
    })?;
    Ok(standing == Standing::Member)
}

/// After a restore, the cluster may be back on an older release than this server has.
fn follow_the_cluster(
    install: &mut Install,
    cluster: Result<Patch, String>,
    node: &Rke2State,
) -> Result<()> {
    if install.settings.names_a_release {
        return Ok(());
    }
    let cluster = cluster.map_err(|cause| {
        let message = format!("the cluster's release is unknown: {cause}");
        Error::new(
            Code::ServerUnreachable,
            message,
            Remedy::OneNodeFlag.worded("Name it with --version."),
        )
    })?;
    if node.version().is_none_or(|own| own.kubernetes <= cluster) {
        return Ok(());
    }
    let kept = node.kept_releases().into_iter().find(|kept| kept.version.kubernetes == cluster);
    let selector = kept.map_or(Selector::Patch(cluster), |kept| Selector::Exact(kept.version));
    name_the_release(install, selector, "the cluster");
    Ok(())
}
