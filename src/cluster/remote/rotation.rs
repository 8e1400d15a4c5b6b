//! A server's part in the rotation of its cluster's tokens.

use super::cluster::api;
use super::observe;
use super::tokens::{self, Supervisor};
use crate::checks::server::tokens::Admission;
use crate::cluster::protocol::job::Secret;
use crate::cluster::protocol::tokens::{Rotation, RotationFacts, TokenAnswer, TokenRequest};
use crate::cluster::protocol::{Answer, Tokens};
use crate::config::Token;
use crate::digest::Sha256;
use crate::error::{Code, Error, Result};
use crate::host::files::{self, FileAccess};
use crate::host::{NodePath, Role, Root, interrupt};
use crate::kube::bootstrap_tokens::{FOR_AGENTS, id_of};
use crate::net::{Ask, Probe};
use crate::node::{Rke2State, layout, stored};
use reqwest::Method;
use std::fmt::Display;
use std::time::{Duration, Instant};

const ROTATION_LIMIT: Duration = Duration::from_secs(60);
/// A server learns of bootstrap tokens through a watch, and so a moment late.
const PROOF_LIMIT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(250);
const OF_SERVERS: &str = ",server,server,rke2:server";
const OF_AGENTS: &str = ",node,node,rke2:agent";

pub fn answer(root: &Root, request: TokenRequest) -> Result<Answer> {
    let node = observe(root)?;
    let done = |()| Answer::Done;
    match request {
        TokenRequest::Evidence => {
            Ok(Answer::Token(TokenAnswer::Evidence(tokens::evidence(root, &node)?)))
        }
        TokenRequest::Find(hash) => find(root, &node, hash).map(Answer::Tokens),
        TokenRequest::Retiring(held) => retiring(root, &held).map(Answer::Token),
        TokenRequest::Begin(rotation) => write(root, &rotation).map(done),
        TokenRequest::Rotate => rotate(root, &node).map(done),
        // RKE2 writes a missing one from the datastore (k3s, `isNewerFile` in pkg/cluster/bootstrap.go).
        TokenRequest::DropPasswords => files::remove(&root.locate(&passwords(&node))?).map(done),
        TokenRequest::Revoke => revoke(root).map(done),
        TokenRequest::Prove { for_agents } => prove(root, &node, for_agents).map(done),
        TokenRequest::End => files::remove(&root.locate(&path())?).map(done),
    }
}

fn path() -> NodePath {
    layout::applied().parent().join("rotation.json")
}

pub fn passwords(node: &Rke2State) -> NodePath {
    node.layout.data_dir.join("server/cred/passwd")
}

fn read(root: &Root) -> Result<Option<Rotation>> {
    stored::read(root, &path(), "Delete it, and run the command again. Each server has a copy.")
}

fn under_way(root: &Root) -> Result<Rotation> {
    read(root)?.ok_or_else(|| failure(format!("{} has gone", path())))
}

fn write(root: &Root, rotation: &Rotation) -> Result<()> {
    files::replace(&root.locate(&path())?, &stored::to_json(rotation)?, FileAccess::Secret)
}

fn failure(cause: impl Display) -> Error {
    let message = format!("the rotation of the token cannot go on: {cause}");
    Error::new(
        Code::CheckFailed,
        message,
        "Once the servers are healthy, run the same command again.",
    )
}

fn parsed(text: &str) -> Result<Token> {
    text.parse().map_err(|cause| failure(format!("a token in {} is not usable: {cause}", path())))
}

pub fn facts(root: &Root) -> Result<Option<RotationFacts>> {
    let Some(rotation) = read(root)? else { return Ok(None) };
    Ok(Some(RotationFacts {
        old: parsed(&rotation.old.server)?.hash(),
        new: parsed(&rotation.new.server)?.hash(),
        is_unconfirmed: rotation.is_unconfirmed,
    }))
}

fn find(root: &Root, node: &Rke2State, hash: Sha256) -> Result<Tokens> {
    let mut known = vec![node.cluster.server_token.clone(), node.config.token(root).ok().flatten()];
    if let Some(rotation) = read(root)? {
        if parsed(&rotation.new.server)?.hash() == hash {
            return Ok(rotation.new);
        }
        known.push(Some(parsed(&rotation.old.server)?));
    }
    let token = known.into_iter().flatten().find(|token| token.hash() == hash);
    let token = token.ok_or_else(|| failure("this server's token has changed meanwhile"))?;
    let ca = node.ca_of_its_data(root).map(|ca| ca.token_hash());
    let pinned = token.ca_hash.or(ca).map_or(token.clone(), |ca| token.pinned_to(ca, Role::Server));
    Ok(Tokens { server: pinned.expose().into(), agent: None })
}

fn retiring(root: &Root, held: &[Sha256]) -> Result<TokenAnswer> {
    let all = api(root)?.bootstrap_tokens();
    let (mut tokens, mut others) = (Vec::new(), Vec::new());
    for found in all.map_err(|cause| cause.while_trying_to("list the bootstrap tokens"))? {
        if found.description == FOR_AGENTS || held.contains(&Sha256::of(found.token.as_bytes())) {
            tokens.push(Secret(found.token));
        } else {
            others.push(crate::text::printable(id_of(&found.token)));
        }
    }
    Ok(TokenAnswer::Retiring { tokens, others })
}

/// `rke2 token rotate` takes a new token only on its command line, which every user can read. This
/// is the one request that it makes (k3s, `Rotate` in pkg/cli/token/token.go).
fn rotate(root: &Root, node: &Rke2State) -> Result<()> {
    let rotation = under_way(root)?;
    let (old, new) = (parsed(&rotation.old.server)?, parsed(&rotation.new.server)?);
    let supervisor = Supervisor::of(node).ok_or_else(|| failure("this server has no CA"))?;
    // A server knows only the token that it has started with.
    let login = if supervisor.rejects(&old).map_err(failure)? { &new } else { &old };

    write(root, &Rotation { is_unconfirmed: true, ..rotation.clone() })?;
    if rotation.is_unconfirmed || rotation.new.agent.is_some() || !root.exists(&passwords(node)) {
        let for_agents = rotation.new.agent.as_deref().map(parsed).transpose()?;
        prepare_the_passwords(root, node, &old, for_agents.as_ref().unwrap_or(&old))?;
    }
    let url = format!("{}/v1-rke2/token", supervisor.url);
    let ask = Ask {
        method: Method::PUT,
        credential: Some(login.credential(Role::Server)),
        body: Some(serde_json::json!({"newToken": new.expose_secret_part()}).to_string()),
        limit: ROTATION_LIMIT,
        ..Ask::get(&url)
    };
    let reply = Probe::new(supervisor.trust, None).and_then(|probe| probe.send(ask));
    match reply.map_err(failure)?.status {
        200 => write(root, &Rotation { is_unconfirmed: false, ..rotation }),
        status => Err(failure(format!("RKE2 answers {status}, and its log has the cause"))),
    }
}

/// RKE2 takes the old token from this file, and replaces it there before it turns to the datastore.
/// So after a failure, a second attempt would look for the wrong key. It then saves the file in the
/// datastore with the agents' password that it has found in it, which is the only way in which a new
/// agent token gets there (k3s, `tokenRotate` in pkg/server/handlers/token.go).
fn prepare_the_passwords(
    root: &Root,
    node: &Rke2State,
    old: &Token,
    for_agents: &Token,
) -> Result<()> {
    let path = root.locate(&passwords(node))?;
    let before = files::read_small(&path)?.unwrap_or_default();
    let before = String::from_utf8_lossy(&before);
    let others =
        before.lines().filter(|line| !line.ends_with(OF_SERVERS) && !line.ends_with(OF_AGENTS));
    let mut text: String = others.map(|line| format!("{line}\n")).collect();
    for (token, user) in [(for_agents, OF_AGENTS), (old, OF_SERVERS)] {
        text += &format!("\"{}\"{user}\n", token.expose_secret_part().replace('"', "\"\""));
    }
    files::replace(&path, text.as_bytes(), FileAccess::Secret)
}

fn revoke(root: &Root) -> Result<()> {
    let api = api(root)?;
    for Secret(token) in under_way(root)?.retiring {
        let deleted = api.delete_a_bootstrap_token(id_of(&token));
        deleted.map_err(|cause| cause.while_trying_to("revoke a bootstrap token"))?;
    }
    Ok(())
}

/// What a server must make of one token.
struct Expectation {
    name: &'static str,
    token: Token,
    role: Role,
    is_valid: bool,
}

fn prove(root: &Root, node: &Rke2State, for_agents: Option<Secret>) -> Result<()> {
    let Rotation { old, new, retiring, .. } = under_way(root)?;
    let mut all = vec![
        ("the new server token", new.server, Role::Server, true),
        ("the old server token", old.server.clone(), Role::Server, false),
        ("the old server token from an agent", old.server, Role::Agent, false),
    ];
    let new_ones = new.agent.into_iter().chain(for_agents.map(|Secret(token)| token));
    all.extend(new_ones.map(|token| ("the new token for agents", token, Role::Agent, true)));
    let old_ones = old.agent.into_iter().chain(retiring.into_iter().map(|Secret(token)| token));
    all.extend(old_ones.map(|token| ("an old token for agents", token, Role::Agent, false)));

    let supervisor = Supervisor::of(node).ok_or_else(|| failure("this server has no CA"))?;
    let began = Instant::now();
    for (name, token, role, is_valid) in all {
        let expectation = Expectation { name, token: parsed(&token)?, role, is_valid };
        // An etcd-only server knows no bootstrap token, old or new.
        if expectation.token.is_bootstrap && node.config.is_on("disable-apiserver") {
            continue;
        }
        while let Some(fault) = expectation.fault_at(&supervisor) {
            if began.elapsed() >= PROOF_LIMIT {
                return Err(failure(fault));
            }
            interrupt::sleep(POLL)?;
        }
    }
    Ok(())
}

impl Expectation {
    fn fault_at(&self, supervisor: &Supervisor) -> Option<String> {
        let Self { name, token, role, is_valid } = self;
        match Admission::ask(&supervisor.url, &supervisor.trust, token, *role) {
            Ok(Admission::Accepted) => (!is_valid).then(|| format!("it still accepts {name}")),
            Ok(Admission::Rejected(_)) => is_valid.then(|| format!("it rejects {name}")),
            Ok(Admission::NeedsAnApiServer | Admission::NotYet(_)) => {
                Some(format!("it cannot judge {name} yet"))
            }
            Err(cause) => Some(format!("it does not answer: {cause}")),
        }
    }
}
