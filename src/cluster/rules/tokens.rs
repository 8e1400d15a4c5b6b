//! The rules of a rotation, and the reports of stale tokens.

use super::{grouped, names};
use crate::checks::{Check, CheckId, Skip};
use crate::cluster::rotation;
use crate::cluster::view::{Seen, View};
use crate::host::Role;
use crate::text::list;
use std::collections::HashSet;

/// For the verbs that restart servers, and do not repair tokens.
pub fn servers_can_start(view: &View<'_>) -> Option<Check> {
    let is_at_risk = |server: &&Seen<'_>| {
        server.is_to_be_applied()
            && (view.has_a_stale_token(server) || view.may_have_spoilt_passwords(server))
    };
    let stale = names(view.servers().filter(is_at_risk));
    let locked_out = (!stale.is_empty()).then(|| {
        Check::fail(
            CheckId::ClusterStaleToken,
            format!("after a rotation of the token, these servers might not start again: {stale}"),
            format!("{} repairs them.", view.file.command("apply")),
        )
    });
    let halfway = unfinished_rotation(view).filter(|_| view.unconfirmed_rotator().is_some());
    halfway.or(locked_out).or_else(|| unknown_token(view))
}

/// It fails only while a restart could harm the server that was asked to rotate the token.
pub fn unfinished_rotation(view: &View<'_>) -> Option<Check> {
    let fix = format!("Run {} again.", view.file.command("rotate token"));
    if let Some(server) = view.unconfirmed_rotator() {
        let message =
            format!("{} was stopped halfway through the rotation of the token", server.spec.name);
        return Some(Check::fail(CheckId::ClusterRotation, message, fix));
    }
    let message =
        "a rotation of the tokens has not finished, so the old ones may still be accepted";
    view.is_rotating().then(|| Check::warn(CheckId::ClusterRotation, message, fix))
}

/// `is_repaired` tells the hosts that this run is going to see to.
pub fn stale_tokens(view: &View<'_>, is_repaired: impl Fn(&Seen<'_>) -> bool) -> Vec<Check> {
    let is_stale = |host: &&Seen<'_>| {
        host.spec.stays()
            && (view.has_a_stale_token(host) || view.owes_a_restart_for_the_token(host))
    };
    let mut checks = Vec::from_iter(unknown_token(view));
    for (obstacle, hosts) in grouped(view.hosts.iter().filter(is_stale), |host| {
        let obstacle = host.obstacle_to_a_token().filter(|_| view.has_a_stale_token(host));
        (obstacle.is_some() || !is_repaired(host)).then_some(obstacle)
    }) {
        let apply = view.file.command("apply");
        let fix = match obstacle {
            Some(obstacle) => format!("{apply} repairs that, once this is put right: {obstacle}."),
            None => format!("{apply} repairs that. A server with an old token cannot start again."),
        };
        let message =
            format!("these nodes have a token that is not the cluster's: {}", names(hosts));
        checks.push(Check::warn(CheckId::ClusterStaleToken, message, fix));
    }
    checks
}

fn unknown_token(view: &View<'_>) -> Option<Check> {
    let has_tokens =
        view.servers().any(|server| !server.is_held() && server.next_token().is_some());
    (has_tokens && view.server_token.is_none()).then(|| {
        if view.has_an_external_datastore() {
            return Check::fail(
                CheckId::ClusterStaleToken,
                "the token has changed on a server, and no running server shows that the external \
                 datastore is encrypted with the new one",
                "On the server where `rke2 token rotate` ran, put the token from server/token in the \
                 data dir into config.yaml, and restart it. If the rotation has failed, put \
                 in the earlier token instead, from another server or your backup, and delete \
                 server/cred/passwd before that restart.",
            );
        }
        Check::fail(
            CheckId::ClusterStaleToken,
            "no server in the file has the token that the cluster's data is encrypted with",
            "It is in server/token in the data dir of the server on which it was rotated. List that \
             server in the file. If `rke2 token rotate` has failed, put the earlier token into \
             config.yaml, and delete server/cred/passwd where it ran. Restart no server meanwhile.",
        )
    })
}

pub fn may_rotate(view: &View<'_>) -> Vec<Check> {
    if view.has_an_external_datastore() {
        return vec![no_rotation_of_an_external_datastore(view)];
    }
    let mut checks = Vec::from_iter(unknown_token(view).map(Check::firm));
    let members = view.hosts.iter().filter(|host| host.is_a_managed_member());
    for (obstacle, hosts) in grouped(members, Seen::obstacle_to_a_token) {
        let message = format!("no new token can be given to {}: {obstacle}", names(hosts));
        let fix = "Move the token from there into config.yaml, and run the command again.";
        checks.push(Check::fail(CheckId::ClusterRotation, message, fix).firm());
    }
    let is_left_out = |agent: &&Seen<'_>| agent.spec.stays() && !agent.is_to_be_applied();
    let left_out = names(view.agents().filter(is_left_out));
    checks.extend((!left_out.is_empty()).then(|| {
        Check::warn(
            CheckId::ClusterStaleToken,
            format!(
                "these agents get no new token now, and go on with their certificates: {left_out}"
            ),
            format!("Once they are back, {} gives them the new one.", view.file.command("apply")),
        )
    }));
    if !view.is_rotating() {
        checks.extend(the_files_tokens_are_new(view));
        checks.extend(can_be_backed_up(view));
    }
    checks
}

fn no_rotation_of_an_external_datastore(view: &View<'_>) -> Check {
    let message = "the datastore is external, so after an interruption nothing would tell which \
                   token it is encrypted with";
    let fix = format!(
        "Back up the datastore, and keep the old token with that. On one server, run `rke2 token \
         rotate`, put the new token into config.yaml, and restart it. {} then gives that token to \
         the other nodes.",
        view.file.command("apply")
    );
    Check::fail(CheckId::ClusterRotation, message, fix).firm()
}

/// A server that is left out could not start again.
pub fn every_server_takes_part(view: &View<'_>) -> Option<Check> {
    let taking_part = view.servers().filter(|server| server.is_a_managed_member());
    let nodes: HashSet<String> = taking_part.filter_map(Seen::node_name).collect();
    let members = view.member_servers().filter_map(Seen::node_name);
    let all = members.chain(view.server_nodes().map(|node| node.name.clone()));
    let mut others: Vec<String> = all.filter(|name| !nodes.contains(name)).collect();
    let resting = view.servers().filter(|server| server.spec.is_in_maintenance());
    others.extend(resting.map(|server| server.spec.name.clone()));
    others.sort();
    others.dedup();
    (!others.is_empty()).then(|| {
        let message = format!(
            "these servers would get no new token, and so could not start again: {}",
            list(others)
        );
        let fix = format!(
            "List each in the file, with no `state`. Remove one that is to go with {} first.",
            view.file.command("apply")
        );
        Check::fail(CheckId::ClusterRotation, message, fix).firm()
    })
}

/// The next apply would insist on the file's tokens, so those are the ones to rotate to.
fn the_files_tokens_are_new(view: &View<'_>) -> Vec<Check> {
    let refusal = |key: &str, fault: &str| {
        let message = format!(
            "the cluster file gives {key}, so that is what the cluster would get, but {fault}"
        );
        let fix = "Put a new secret where the file takes it from, such as the output of `openssl rand \
                   -hex 32`, and run the command again.";
        Check::fail(CheckId::ClusterToken, message, fix).firm()
    };
    let servers = || view.servers().filter_map(Seen::tokens);
    let in_use: Vec<_> = servers()
        .flat_map(|own| [own.configured_for_agents, own.started_for_agents])
        // After a rotation by hand, the file may still give the token that was to be retired.
        .chain(view.servers().flat_map(|server| [server.written_token(), server.next_token()]))
        .chain([view.server_token])
        .flatten()
        .collect();
    let of_servers = view.file.token.as_ref().map(|token| token.expose().to_owned());
    let mut given = Vec::from_iter(of_servers.map(|text| ("`token`", Role::Server, text)));
    let mut of_agents: Vec<String> =
        view.servers().filter_map(|own| rotation::agent_token_of(own.spec)).collect();
    of_agents.dedup();
    if of_agents.len() > 1 {
        return vec![refusal("the agent token", "it is not the same for all servers")];
    }
    given.extend(of_agents.pop().map(|text| ("the agent token", Role::Agent, text)));

    let mut checks = Vec::new();
    for (key, role, text) in given {
        match rotation::as_a_password(&text, role) {
            Some(token) if in_use.contains(&token.hash()) => {
                checks.push(refusal(key, "the cluster has that one already"));
            }
            Some(_) => {}
            None => checks.push(refusal(key, "RKE2 would not take it for a password")),
        }
    }
    checks
}

fn can_be_backed_up(view: &View<'_>) -> Option<Check> {
    let is_wanted = !Skip::covers(&view.skips, CheckId::EtcdSnapshot);
    (is_wanted && view.has_a_cluster() && !view.servers().any(Seen::holds_data)).then(|| {
        Check::fail(
            CheckId::EtcdSnapshot,
            "no server holds the cluster's data, so no backup can be made before the rotation",
            "Back up the datastore yourself, and keep the old token with that. Then skip this check.",
        )
    })
}
