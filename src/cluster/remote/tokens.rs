//! Where a host has its tokens, and what its RKE2 makes of them.

use super::rotation;
use crate::backup::{Part, Snapshot};
use crate::cluster::protocol::facts::milliseconds;
use crate::cluster::protocol::tokens::{Evidence, TokenFacts};
use crate::config::{Change, Config, ConfigFile, Edit, ServerUrl, Token};
use crate::digest::Sha256;
use crate::error::{Code, Error, FileContext, Result};
use crate::host::{Role, Root};
use crate::net::{Failure, Probe, Trust};
use crate::node::{Datastore, Rke2State, SQLITE_DATABASE};
use aho_corasick::AhoCorasick;
use std::fs::File;
use std::io;
use std::path::Path;

const OF_AN_AGENT: &[&str] = &["token", "token-file"];
const OF_A_SERVER: &[&str] = &["token", "token-file", "agent-token", "agent-token-file"];
const UNAUTHORIZED: u16 = 401;
/// The name of the bootstrap key has this much of the token's hash.
const DIGITS_IN_A_KEY: usize = 12;

/// The port on which this server admits nodes.
pub struct Supervisor {
    pub url: ServerUrl,
    pub trust: Trust,
}

impl Supervisor {
    pub fn of(node: &Rke2State) -> Option<Self> {
        let trust = Trust::Cluster(node.cluster.ca.as_ref()?.certificates().to_vec());
        Some(Self { url: "127.0.0.1".parse().ok()?, trust })
    }

    /// A route for agents answers the right server token with 403, and needs no API for that (k3s,
    /// `doAuth` in pkg/server/auth/auth.go).
    pub fn rejects(&self, token: &Token) -> Result<bool, Failure> {
        let url = format!("{}/v1-rke2/readyz", self.url);
        let probe = Probe::new(self.trust.clone(), None)?;
        Ok(probe.get(&url, Some(token.credential(Role::Server)))?.status == UNAUTHORIZED)
    }
}

/// For a member. A token that cannot be read is left to the checks of the config.
pub fn facts(root: &Root, node: &Rke2State) -> Result<TokenFacts> {
    let configured = node.config.token(root).ok().flatten();
    let mut facts = TokenFacts {
        configured: configured.as_ref().map(|token| token.hash_for(node.role)),
        is_a_bootstrap_token: configured.as_ref().is_some_and(|token| token.is_bootstrap),
        ..TokenFacts::default()
    };
    match drop_ins_without_tokens(node) {
        Ok(drop_ins) => facts.drop_ins = drop_ins.into_iter().map(|(path, _)| path).collect(),
        Err(error) => facts.obstacle = Some(error.message),
    }
    if node.role == Role::Agent {
        return Ok(facts);
    }
    let for_agents = node.config.agent_token(root).ok().flatten();
    facts.configured_for_agents = for_agents.map(|token| token.hash_for(Role::Agent));
    facts.started_for_agents = node.own_agent_token(root).ok().flatten().map(|token| token.hash());
    facts.rotation = rotation::facts(root)?;
    facts.has_passwords = root.exists(&rotation::passwords(node));
    facts.has_an_external_datastore = node.datastore() == Some(Datastore::External);

    let written = node.cluster.server_token.clone();
    let differs =
        |token: &Token| Some(token.hash_for(Role::Server)) != written.as_ref().map(Token::hash);
    if let Some(token) = configured.filter(differs).or(written.clone())
        && let Some(supervisor) = Supervisor::of(node).filter(|_| node.is_running())
    {
        // A server that does not answer is not healthy, which has its own remedy.
        facts.rejects_its_own = supervisor.rejects(&token).unwrap_or(false);
    }
    Ok(facts)
}

/// The path and the new text of each drop-in that would override a token in config.yaml. It fails if
/// something else would.
pub fn drop_ins_without_tokens(node: &Rke2State) -> Result<Vec<(String, String)>> {
    let before = node.readable_config()?;
    let keys = if node.role == Role::Server { OF_A_SERVER } else { OF_AN_AGENT };
    let mut after = before.clone();
    let mut changed = Vec::new();
    for (name, drop_in) in before.files().skip(1) {
        let mut set = keys.iter().filter(|key| drop_in.get(key).is_some()).peekable();
        if set.peek().is_none() {
            continue;
        }
        // The edits below name a drop-in that cannot be edited.
        let edited = set.try_fold(drop_in.clone(), |drop_in, key| drop_in.edited(&unset(key)));
        let Some((edited, path)) = edited.zip(name.parse().ok()) else { continue };
        let text = format!("# rke2-install keeps the tokens in config.yaml.\n{}", edited.text);
        after = after
            .with_file(&path, &ConfigFile { name: name.clone(), bytes: text.clone().into() })?;
        changed.push((name, text));
    }
    let as_configure_does = |config: Config, key: &&str| match key.ends_with("-file") {
        true => config.edited(&unset(key)),
        false => config.edited(&Edit::set_text(key, "another")),
    };
    keys.iter().try_fold(after, as_configure_does)?;
    Ok(changed)
}

fn unset(key: &str) -> Edit {
    Edit { key: key.into(), change: Change::Unset }
}

pub fn evidence(root: &Root, node: &Rke2State) -> Result<Evidence> {
    match node.datastore() {
        Some(Datastore::Etcd) => evidence_of_etcd(root, node),
        Some(Datastore::Sqlite) => evidence_of_sqlite(root, node),
        Some(Datastore::External) | None => evidence_of_the_passwords(root, node),
    }
}

fn evidence_of_etcd(root: &Root, node: &Rke2State) -> Result<Evidence> {
    let path = root.locate(&node.layout.data_dir.join("server/db/etcd/member/snap/db"))?;
    let read = || Snapshot(Part::open(&path)?).latest_bootstrap_key();
    // A running etcd may reuse a page just while it is read.
    match read().or_else(|_| read()).or_else(|_| read())? {
        Some((revision, digits)) => Ok(Evidence::Key { revision, digits }),
        None => Err(Error::new(
            Code::CheckFailed,
            "its copy of etcd's data does not tell the cluster's token",
            "If it is still joining, wait for that, and run the command again.",
        )),
    }
}

fn evidence_of_sqlite(root: &Root, node: &Rke2State) -> Result<Evidence> {
    let written = node.cluster.server_token.as_ref().map(Token::hash);
    let before_a_rotation = rotation::facts(root)?.map(|rotation| rotation.old);
    let configured = node.config.token(root).ok().flatten().map(|own| own.hash_for(Role::Server));
    let newest_first = [written, before_a_rotation, configured].into_iter().flatten();
    first_stored_key(&root.locate(&node.layout.data_dir.join(SQLITE_DATABASE))?, newest_first)
}

/// kine stores the name of a key in plain, and keeps a deleted one for a while. So the newest token
/// whose key is there at all is in force (k3s, `doMigrateToken` in pkg/cluster/storage.go).
fn first_stored_key(database: &Path, hashes: impl Iterator<Item = Sha256>) -> Result<Evidence> {
    // SQLite moves pages from the log into the database, so the log is read first.
    let files = [database.with_extension("db-wal"), database.into()];
    for hash in hashes {
        let digits: String = hash.to_string().chars().take(DIGITS_IN_A_KEY).collect();
        for file in &files {
            if has_the_text(file, &format!("/bootstrap/{digits}")).on("read", file)? {
                return Ok(Evidence::Key { revision: 0, digits });
            }
        }
    }
    Ok(Evidence::UnknownKey)
}

fn has_the_text(path: &Path, text: &str) -> io::Result<bool> {
    let file = match File::open(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(false),
        opened => opened?,
    };
    let finder = AhoCorasick::new([text]).map_err(io::Error::other)?;
    Ok(finder.stream_find_iter(file).next().transpose()?.is_some())
}

/// RKE2 writes the file only when a password changes, and gives a copy from the datastore the time
/// of its original (k3s, pkg/passwd/passwd.go and pkg/bootstrap/bootstrap.go).
fn evidence_of_the_passwords(root: &Root, node: &Rke2State) -> Result<Evidence> {
    let passwd = root.locate(&rotation::passwords(node))?;
    let mut changed = 0;
    if passwd.exists() {
        let time = passwd.metadata().and_then(|file| file.modified()).on("inspect", &passwd)?;
        changed = milliseconds(time);
    }
    let supervisor = Supervisor::of(node).filter(|_| node.is_running());
    let are_proven = match (supervisor, &node.cluster.server_token) {
        (Some(supervisor), Some(written)) => matches!(supervisor.rejects(written), Ok(false)),
        _ => false,
    };
    Ok(Evidence::Passwords { changed, are_proven })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sqlite_tells_a_rotation_that_has_failed_from_one_that_has_not() {
        let dir = tempfile::tempdir().unwrap();
        let [new, old] = ["new", "old"].map(|token| Sha256::of(token.as_bytes()));
        let database = dir.path().join("state.db");
        let in_force = || match first_stored_key(&database, [new, old].into_iter()).unwrap() {
            Evidence::Key { digits, .. } => Some(digits),
            Evidence::UnknownKey | Evidence::Passwords { .. } => None,
        };
        let store = |file: &str, digits: &str| {
            let pages = "\0".repeat(65_530);
            std::fs::write(dir.path().join(file), format!("{pages}/bootstrap/{digits}\0")).unwrap();
        };
        store("state.db", "0123456789ab");
        assert_eq!(in_force(), None);
        store("state.db", "cba06b5736fa");
        assert_eq!(in_force().unwrap(), "cba06b5736fa");
        store("state.db-wal", "11507a0e2f5e");
        assert_eq!(in_force().unwrap(), "11507a0e2f5e");
    }
}
