//! The operator's side of the cluster's tokens: which is in force, and which are to replace them.

use super::file::HostSpec;
use super::host::{Host, unexpected_answer};
use super::hosts::Hosts;
use super::probe;
use super::protocol::job::{Job, Secret, Task};
use super::protocol::tokens::{Evidence, Rotation, TokenAnswer, TokenRequest};
use super::protocol::{Answer, Request, Tokens};
use super::view::{Seen, View, no_cluster};
use crate::backup::{Backup, BackupSource, Database};
use crate::checks::{Check, CheckId};
use crate::config::Token;
use crate::digest::Sha256;
use crate::error::{Code, Error, Result};
use crate::host::Role;
use crate::text::{self, list};

const AGENT_TOKEN_KEYS: [&str; 2] = ["agent-token", "agent-token-file"];

fn hashes_known_to(server: &Seen<'_>) -> impl Iterator<Item = Sha256> {
    let of_a_rotation = server.rotation().into_iter().flat_map(|own| [own.old, own.new]);
    server.written_token().into_iter().chain(server.next_token()).chain(of_a_rotation)
}

/// The hash of the token that the datastore is encrypted with, if a server has that token. Only if
/// the servers' facts leave a doubt is any of them asked.
pub fn token_in_force(hosts: &Hosts<'_>, view: &View<'_>) -> Result<Option<Sha256>> {
    let servers = || view.member_servers().filter(|server| !server.is_held());
    let known: Vec<Sha256> = servers().flat_map(hashes_known_to).collect();
    let rejects_its_own =
        |server: &Seen<'_>| server.tokens().is_some_and(|own| own.rejects_its_own);
    if known.iter().all(|hash| Some(hash) == known.first()) && !servers().any(rejects_its_own) {
        return Ok(known.first().copied());
    }
    // A healthy member has the latest data. Without one, the newest of the copies counts.
    let rank = |server: &Seen<'_>| (server.runs_etcd(), server.runs_etcd() && server.is_healthy());
    let best = servers().map(rank).max();
    let witnesses: Vec<&Seen<'_>> = servers().filter(|server| Some(rank(server)) == best).collect();
    let ask = |server: &&Seen<'_>| {
        let host = hosts.at(server.index)?;
        let answer = host.ask(Request::Token(TokenRequest::Evidence));
        match answer.map_err(|error| host.named_in(error))? {
            Answer::Token(TokenAnswer::Evidence(evidence)) => {
                Ok(Testimony::of(server, evidence, &known))
            }
            _ => Err(unexpected_answer()),
        }
    };
    let told: Vec<Testimony> =
        hosts.side_by_side(&witnesses, ask).into_iter().collect::<Result<_>>()?;
    let latest = told.iter().max_by_key(|own| own.recency).and_then(|own| own.token);
    Ok(latest.filter(|_| told.iter().any(|own| own.token == latest && own.is_proven)))
}

/// What one server takes for the token in force.
struct Testimony {
    token: Option<Sha256>,
    /// The higher it is, the later the server has learnt that.
    recency: u64,
    is_proven: bool,
}

impl Testimony {
    fn of(server: &Seen<'_>, evidence: Evidence, known: &[Sha256]) -> Self {
        match evidence {
            Evidence::Key { revision, digits } => {
                let token = known.iter().find(|hash| hash.to_string().starts_with(&digits));
                Self { token: token.copied(), recency: revision, is_proven: true }
            }
            Evidence::UnknownKey => Self { token: None, recency: 0, is_proven: true },
            Evidence::Passwords { changed, are_proven } => {
                Self { token: server.written_token(), recency: changed, is_proven: are_proven }
            }
        }
    }
}

/// What a server with a stale token is to be given.
pub fn for_servers(hosts: &Hosts<'_>, view: &View<'_>) -> Result<Tokens> {
    let hash = view.server_token.ok_or_else(no_cluster)?;
    let knowing = view.servers().filter(|server| hashes_known_to(server).any(|own| own == hash));
    // Only the record of a rotation has the agent token that goes with it.
    let best = knowing.max_by_key(|server| server.rotation().is_some_and(|own| own.new == hash));
    let server = hosts.at(best.ok_or_else(no_cluster)?.index)?;
    match server
        .ask(Request::Token(TokenRequest::Find(hash)))
        .map_err(|error| server.named_in(error))?
    {
        Answer::Tokens(tokens) => Ok(tokens),
        _ => Err(unexpected_answer()),
    }
}

/// The text of the agent token that the cluster file gives this server.
pub fn agent_token_of(server: &HostSpec) -> Option<String> {
    let Some(path) = server.settings.list("agent-token-file").pop() else {
        return server.settings.list("agent-token").pop();
    };
    let (_, file) = server.files.iter().find(|(given, _)| *given == path)?;
    Some(text::decode(&file.bytes).unwrap_or_default())
}

/// `None` if RKE2 would read the secret in `text` as anything but the password of `role`.
pub fn as_a_password(text: &str, role: Role) -> Option<Token> {
    let token: Token = text.parse().ok()?;
    let secret = token.expose_secret_part();
    let alone: Token = secret.parse().ok()?;
    let is_plain = !alone.is_bootstrap && alone.expose_secret_part() == secret;
    (is_plain && !token.is_misread_for(role)).then_some(token)
}

fn random_secret() -> Result<String> {
    let mut bytes = [0; 32];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| {
        Error::new(
            Code::Io,
            "the system gives no random numbers",
            "Give the cluster file a `token`.",
        )
    })?;
    Ok(hex::encode(bytes))
}

/// Chooses the new tokens, and finds the old ones.
pub fn prepare(hosts: &Hosts<'_>, view: &View<'_>) -> Result<Rotation> {
    let server = for_servers(hosts, view)?.server;
    let ca =
        server.parse().ok().and_then(|old: Token| old.ca_hash).ok_or_else(unexpected_answer)?;
    let old = Tokens { server, agent: probe::ask_a_server(hosts, view, |own| own.tokens())?.agent };

    let pinned = |secret: String, role| {
        let token = as_a_password(&secret, role).ok_or_else(unexpected_answer)?;
        Ok::<_, Error>(token.pinned_to(ca, role).expose().to_owned())
    };
    let given = view.file.token.as_ref().map(|token| token.expose_secret_part().to_owned());
    let server = pinned(given.map_or_else(random_secret, Ok)?, Role::Server)?;
    let has_an_agent_token =
        view.servers().filter_map(Seen::tokens).any(|own| own.configured_for_agents.is_some());
    let agent = match view.servers().find_map(|server| agent_token_of(server.spec)) {
        Some(given) => Some(given),
        None if has_an_agent_token => Some(pinned(random_secret()?, Role::Agent)?),
        None => None,
    };
    let retiring = retiring(hosts, view)?;
    Ok(Rotation { old, new: Tokens { server, agent }, retiring, is_unconfirmed: false })
}

/// This tool's bootstrap tokens, and any that an agent of the file has joined with.
fn retiring(hosts: &Hosts<'_>, view: &View<'_>) -> Result<Vec<Secret>> {
    let held: Vec<Sha256> = view.agents().filter_map(Seen::next_token).collect();
    let ask = |server: &Host<'_>| server.ask(Request::Token(TokenRequest::Retiring(held.clone())));
    let Answer::Token(TokenAnswer::Retiring { tokens, others }) =
        probe::ask_a_server_with_patience(hosts, view, ask)?
    else {
        return Err(unexpected_answer());
    };
    hosts.enforce((!others.is_empty()).then(|| {
        Check::warn(
            CheckId::ClusterRotation,
            format!(
                "these bootstrap tokens are no listed agent's, and stay valid: {}",
                list(&others)
            ),
            "To revoke one, run `rke2 token delete ID` on a server.",
        )
    }))?;
    Ok(tokens)
}

/// The job that gives a member its tokens for its next start. The checks that it skips would ask
/// servers that have yet to restart.
pub fn job(host: &HostSpec, tokens: &Tokens) -> Job {
    let agent_token_file = host.settings.list("agent-token-file").pop();
    let agent_token_file = agent_token_file.filter(|_| tokens.agent.is_some());
    let job = Job {
        role: Some(host.role),
        agent_token: tokens.agent.clone().map(Secret),
        ..Job::new(Task::SetTokens { agent_token_file })
    };
    job.with_token(&tokens.server)
        .skipping(CheckId::ConfigServerToken)
        .skipping(CheckId::ConfigFixed)
        .skipping_the_group_of(CheckId::ServerToken)
}

/// RKE2's procedure restarts the nodes that had the rotated password, which a bootstrap token is not.
/// A server tells by itself that it has yet to restart, unless only a drop-in has changed.
pub fn must_restart(host: &Seen<'_>) -> bool {
    let Some(tokens) = host.tokens().filter(|_| host.is_healthy()) else { return false };
    let has_a_password = !host.spec.is_a_server() && !tokens.is_a_bootstrap_token;
    has_a_password || !tokens.drop_ins.is_empty()
}

/// For a server that rejoins restored data, whose agent token may be from before a rotation.
pub fn with_the_agent_token_of(restored: &Tokens, mut job: Job, server: &Seen<'_>) -> Job {
    let theirs = restored.agent.as_ref().and_then(|text| text.parse::<Token>().ok());
    if has_this_agent_token(server, theirs.as_ref()) {
        return job;
    }
    job.agent_token = restored.agent.clone().map(Secret);
    if let Some(goal) = &mut job.goal {
        AGENT_TOKEN_KEYS.into_iter().for_each(|key| goal.settings.set(key, None));
    }
    job
}

/// Whether the server has that one both now and by the cluster file.
fn has_this_agent_token(server: &Seen<'_>, token: Option<&Token>) -> bool {
    let given = agent_token_of(server.spec).and_then(|text| text.parse::<Token>().ok());
    let wanted = token.map(Token::hash);
    given.is_none_or(|given| Some(given.hash_for(Role::Agent)) == wanted)
        && server.tokens().is_none_or(|own| own.configured_for_agents == wanted)
}

/// The keys that the target of a restore must give up, so that it takes the backup's agent token.
/// It also warns if the backup brings other tokens back.
pub fn keys_that_yield_to(
    backup: &BackupSource,
    hosts: &Hosts<'_>,
    target: &Seen<'_>,
) -> Result<Vec<String>> {
    let Some(Backup { token, database, .. }) = backup.backup()? else { return Ok(Vec::new()) };
    let mut present =
        target.written_token().into_iter().chain(hosts.file.token.iter().map(Token::hash));
    hosts.enforce(present.any(|own| own != token.hash()).then(|| {
        Check::warn(
            CheckId::ClusterToken,
            "the backup has another server token, and the restore makes that one valid again",
            format!("Run {} afterwards.", hosts.file.command("rotate token")),
        )
    }))?;
    let Database::Etcd(snapshot) = database else { return Ok(Vec::new()) };
    // The target's own dry run tells of a backup that does not open.
    let Ok(Some(stored)) = snapshot.decrypt(&token) else { return Ok(Vec::new()) };
    let theirs = stored.agent_token.filter(|theirs| !theirs.has_the_secret_of(&token));
    if has_this_agent_token(target, theirs.as_ref()) {
        return Ok(Vec::new());
    }
    Ok(AGENT_TOKEN_KEYS.map(Into::into).into())
}
