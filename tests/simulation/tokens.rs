//! The tokens of machines and stores, as k3s's `pkg/server/handlers/token.go` and `pkg/cluster` treat them.

use super::host::{failure, hash_of_the_ca};
use super::world::World;
use crate::cluster::protocol::facts::Parts;
use crate::cluster::protocol::job::Job;
use crate::cluster::protocol::tokens::{
    Evidence, Rotation, RotationFacts, TokenAnswer, TokenFacts, TokenRequest,
};
use crate::cluster::protocol::{Answer, Tokens, job::Secret};
use crate::config::Token;
use crate::digest::Sha256;
use crate::error::{Code, Result};

/// Every cluster begins with it, and a machine that was built by hand has it in its config.
pub const FIRST: &str = "secret";

#[derive(Clone, Debug, PartialEq)]
pub struct Passwords {
    pub server: String,
    pub of_agents: Option<String>,
}

#[derive(Clone, Default)]
pub struct OfAMachine {
    /// As the config has them.
    pub configured: Option<String>,
    pub for_agents: Option<String>,
    pub has_left_the_drop_in: bool,
    /// The password in `server/token`.
    pub written: Option<String>,
    /// What the server has read at its last start.
    pub started_with: Option<Passwords>,
    /// `cred/passwd` differs from the datastore's and is newer, so the server cannot start.
    pub passwd_is_newer: bool,
    pub lacks_its_passwd: bool,
    /// The revision of the store's passwords that `cred/passwd` has come from, or its own later one.
    pub passwd_changed: u64,
    pub rotation: Option<Rotation>,
}

/// The model keeps each of them as etcd, and only what the hosts report differs.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Datastore {
    #[default]
    Etcd,
    Sqlite,
    External,
}

#[derive(Clone)]
pub struct OfAStore {
    pub passwords: Passwords,
    pub revision: u64,
    pub bootstrap: Vec<String>,
}

impl Default for OfAStore {
    fn default() -> Self {
        let passwords = Passwords { server: FIRST.into(), of_agents: None };
        Self { passwords, revision: 0, bootstrap: Vec::new() }
    }
}

pub fn secret_of(token: &str) -> String {
    token.parse::<Token>().unwrap().expose_secret_part().into()
}

fn hash(token: &str) -> Sha256 {
    token.parse::<Token>().unwrap().hash()
}

fn passwords_in(tokens: &Tokens) -> Passwords {
    Passwords {
        server: secret_of(&tokens.server),
        of_agents: tokens.agent.as_deref().map(secret_of),
    }
}

impl OfAMachine {
    pub fn take_those_of(&mut self, job: &Job) {
        self.configured = job.token.clone().map(|token| token.0).or(self.configured.take());
        self.for_agents = job.agent_token.clone().map(|token| token.0).or(self.for_agents.take());
    }

    /// The passwords with which the machine will start next.
    pub fn next(&self) -> Passwords {
        let token = self.configured.as_deref().or(self.written.as_deref());
        Passwords {
            server: secret_of(token.unwrap_or(FIRST)),
            of_agents: self.for_agents.as_deref().map(secret_of),
        }
    }
}

impl World {
    fn store_of(&self, index: usize) -> Option<usize> {
        self.machines[index].etcd().map(|(store, _)| *store).or(self.working_store(index))
    }

    /// `through` is the server that the machine names. One without etcd needs only that server to
    /// accept its token.
    pub fn token_opens_the_data(&self, index: usize, through: Option<usize>) -> bool {
        let machine = &self.machines[index];
        let store = self.store_of(index).or_else(|| self.working_store(through?));
        let mut valid = store.map(|store| &self.stores[store].tokens.passwords);
        // Its own `passwd` is then newer than the one that it is handed for the old token.
        let has_rotated = valid.is_some_and(|valid| {
            let own = &machine.tokens;
            own.written.as_ref() == Some(&valid.server) && own.next().server != valid.server
        });
        if let Some(server) = through.filter(|_| machine.parts() == Parts::NoEtcd && !has_rotated) {
            valid = self.machines[server].tokens.started_with.as_ref();
        }
        !machine.tokens.passwd_is_newer
            && valid.is_none_or(|valid| valid.server == machine.tokens.next().server)
    }

    /// A server that starts with other passwords than the datastore's cannot start once more.
    pub fn read_the_passwords(&mut self, index: usize) {
        let next = self.machines[index].tokens.next();
        let stored = self.store_of(index).map(|store| self.stores[store].tokens.clone());
        let OfAStore { passwords, revision, .. } =
            stored.unwrap_or(OfAStore { passwords: next.clone(), ..OfAStore::default() });
        let has_an_old_token = passwords.server != next.server;
        self.require(
            has_an_old_token || passwords.of_agents == next.of_agents,
            index,
            "a server starts with another agent token than its cluster's",
        );
        let own = &mut self.machines[index].tokens;
        (own.passwd_is_newer, own.lacks_its_passwd) = (has_an_old_token, false);
        own.passwd_changed = revision;
        (own.written, own.started_with) = (Some(next.server.clone()), Some(next));
    }

    pub fn hash_of_its_token(&self, index: usize) -> Option<Sha256> {
        let machine = &self.machines[index];
        match machine.is_a_server() {
            true => machine.tokens.written.as_deref().map(hash),
            false => Some(hash(&machine.tokens.next().server)),
        }
    }

    pub fn token_facts(&self, index: usize) -> TokenFacts {
        let machine = &self.machines[index];
        let own = &machine.tokens;
        let configured = own.configured.as_deref().or(machine.has_a_token.then_some(FIRST));
        let running = own.started_with.as_ref().filter(|_| machine.is_up());
        let is_in_a_drop_in = machine.has_a_drop_in && !own.has_left_the_drop_in;
        TokenFacts {
            configured: configured.map(hash),
            is_a_bootstrap_token: configured
                .is_some_and(|own| own.parse::<Token>().unwrap().is_bootstrap),
            configured_for_agents: own.for_agents.as_deref().map(hash),
            started_for_agents: own
                .started_with
                .as_ref()
                .and_then(|own| own.of_agents.as_deref().map(hash)),
            rejects_its_own: running.is_some_and(|running| running.server != own.next().server),
            has_passwords: machine.is_a_server() && !own.lacks_its_passwd,
            has_an_external_datastore: self.datastore == Datastore::External,
            drop_ins: Vec::from_iter(is_in_a_drop_in.then(|| "a drop-in".into())),
            obstacle: None,
            rotation: own.rotation.as_ref().map(|rotation| RotationFacts {
                old: hash(&rotation.old.server),
                new: hash(&rotation.new.server),
                is_unconfirmed: rotation.is_unconfirmed,
            }),
        }
    }

    pub fn hashes_of_the_bootstrap_tokens(&self, store: usize) -> Vec<Sha256> {
        self.stores[store].tokens.bootstrap.iter().map(|token| hash(token)).collect()
    }

    fn pinned(&self, index: usize, credentials: &str) -> String {
        format!(
            "K10{}::{credentials}",
            hash_of_the_ca(self.machines[index].data.as_ref().unwrap().ca)
        )
    }

    pub fn tokens_of(&self, index: usize) -> Tokens {
        let own = &self.machines[index].tokens;
        let of_agents = own.started_with.as_ref().and_then(|own| own.of_agents.as_ref());
        Tokens {
            server: self
                .pinned(index, &format!("server:{}", own.written.as_deref().unwrap_or(FIRST))),
            agent: of_agents.map(|password| self.pinned(index, &format!("node:{password}"))),
        }
    }

    /// As `generate agent-token`.
    pub fn token_for_agents(&mut self, index: usize, store: usize, job: &Job) -> Option<String> {
        if let Some(own) = self.tokens_of(index).agent {
            return Some(own);
        }
        if self.stores[store].tokens.bootstrap.is_empty() && !job.is_a_dry_run {
            let number = self.next_number();
            self.stores[store].tokens.bootstrap.push(format!("{number:06}.{number:016}"));
        }
        self.stores[store].tokens.bootstrap.first().map(|token| self.pinned(index, token))
    }

    /// As `rke2 token rotate`. The files change first, also if the datastore then fails.
    pub fn rotate_by_hand(&mut self, index: usize, old: &str, new: Passwords) -> Result<()> {
        let now = self.next_number();
        let own = &mut self.machines[index].tokens;
        (own.written, own.passwd_is_newer) = (Some(new.server.clone()), true);
        (own.passwd_changed, own.lacks_its_passwd) = (now, false);
        let fails = std::mem::take(&mut self.etcd_fails_the_rotation);
        let store = self.working_store(index).filter(|_| !fails);
        let store = store.ok_or_else(|| failure(Code::CheckFailed, "RKE2 answers 500"))?;
        let present = &self.stores[store].tokens.passwords.server;
        if present != old && *present != new.server {
            return Err(failure(Code::CheckFailed, "encrypted with different token"));
        }
        self.stores[store].tokens.revision = now;
        self.stores[store].tokens.passwords = new;
        self.machines[index].tokens.passwd_is_newer = false;
        Ok(())
    }

    pub fn answer_about_tokens(
        &mut self,
        index: usize,
        run: usize,
        request: &TokenRequest,
    ) -> Result<Answer> {
        let no_api = || failure(Code::ApiFailed, "the API does not answer");
        let rotation = self.machines[index].tokens.rotation.clone();
        match request {
            TokenRequest::Evidence => {
                return Ok(Answer::Token(TokenAnswer::Evidence(self.evidence(index))));
            }
            TokenRequest::Find(wanted) => {
                let found = self.find(index, *wanted).map(Answer::Tokens);
                return found
                    .ok_or_else(|| failure(Code::CheckFailed, "its token has changed meanwhile"));
            }
            TokenRequest::Retiring(_) => {
                let all = &self.stores[self.api(index).ok_or_else(no_api)?].tokens.bootstrap;
                let tokens = all.iter().cloned().map(Secret).collect();
                return Ok(Answer::Token(TokenAnswer::Retiring { tokens, others: Vec::new() }));
            }
            TokenRequest::Begin(rotation) => {
                self.require_space(index)?;
                self.require(
                    self.runs[run].has_a_backup,
                    index,
                    "a rotation begins without a backup",
                );
                self.machines[index].tokens.rotation = Some(rotation.clone());
            }
            TokenRequest::Rotate => self.rotate_for_a_run(index, run, rotation.unwrap())?,
            TokenRequest::DropPasswords => {
                let next = self.machines[index].tokens.next().server;
                let stored = self.store_of(index).map(|store| &self.stores[store].tokens.passwords);
                let has_the_token = stored.is_none_or(|stored| stored.server == next);
                self.require(
                    has_the_token,
                    index,
                    "it loses its passwords before it has the token",
                );
                let own = &mut self.machines[index].tokens;
                (own.passwd_is_newer, own.lacks_its_passwd, own.passwd_changed) = (false, true, 0);
                // systemd starts a server again and again until it comes up.
                self.let_services_come_up();
            }
            TokenRequest::Revoke => {
                let (store, retiring) =
                    (self.api(index).ok_or_else(no_api)?, rotation.unwrap().retiring);
                let stays = |token: &String| retiring.iter().all(|Secret(old)| old != token);
                self.stores[store].tokens.bootstrap.retain(stays);
            }
            TokenRequest::Prove { .. } => {
                let machine = &self.machines[index];
                let new = passwords_in(&rotation.unwrap().new);
                if !machine.is_up() || machine.tokens.started_with != Some(new) {
                    return Err(failure(Code::CheckFailed, "it rejects the new server token"));
                }
            }
            TokenRequest::End => self.machines[index].tokens.rotation = None,
        }
        Ok(Answer::Done)
    }

    fn evidence(&self, index: usize) -> Evidence {
        let machine = &self.machines[index];
        let own = &machine.tokens;
        let Some((store, _)) = machine.etcd().filter(|_| self.datastore != Datastore::External)
        else {
            let running = own.started_with.as_ref().filter(|_| machine.is_up());
            let are_proven = running.is_some_and(|it| Some(&it.server) == own.written.as_ref());
            return Evidence::Passwords { changed: own.passwd_changed, are_proven };
        };
        let OfAStore { passwords, revision, .. } = &self.stores[*store].tokens;
        let digits = hash(&passwords.server).to_string().chars().take(12).collect();
        Evidence::Key { revision: *revision, digits }
    }

    fn find(&self, index: usize, wanted: Sha256) -> Option<Tokens> {
        let own = &self.machines[index].tokens;
        if let Some(rotation) = own.rotation.as_ref().filter(|own| hash(&own.new.server) == wanted)
        {
            return Some(rotation.new.clone());
        }
        let old = own.rotation.as_ref().map(|rotation| secret_of(&rotation.old.server));
        let mut known = [own.written.clone(), Some(own.next().server), old].into_iter().flatten();
        let password = known.find(|password| hash(password) == wanted)?;
        Some(Tokens { server: self.pinned(index, &format!("server:{password}")), agent: None })
    }

    fn rotate_for_a_run(&mut self, index: usize, run: usize, rotation: Rotation) -> Result<()> {
        if !self.machines[index].is_up() {
            return Err(failure(Code::CheckFailed, "RKE2 does not answer"));
        }
        self.check_the_lock(index, run);
        for server in self.members_beside(index) {
            let machine = &self.machines[server];
            let noted = machine.tokens.rotation.as_ref().map(|own| &own.new.server);
            let is_safe = !machine.is_a_server() || noted == Some(&rotation.new.server);
            self.require(
                is_safe,
                server,
                "the token changes before this server has it on its disk",
            );
        }
        let marked = |is_unconfirmed| Some(Rotation { is_unconfirmed, ..rotation.clone() });
        self.machines[index].tokens.rotation = marked(true);
        self.rotate_by_hand(index, &secret_of(&rotation.old.server), passwords_in(&rotation.new))?;
        self.machines[index].tokens.rotation = marked(false);
        Ok(())
    }

    /// The machines that have a Node in the cluster of this one, and run.
    fn members_beside(&self, index: usize) -> Vec<usize> {
        let nodes =
            self.store_of(index).into_iter().flat_map(|store| self.stores[store].nodes.keys());
        nodes.copied().filter(|&node| self.machines[node].is_on()).collect()
    }

    /// After an apply or a rotation that has ended well.
    pub fn check_its_token(&mut self, index: usize) {
        let Some(store) = self.store_of(index) else { return };
        let OfAStore { passwords, bootstrap, .. } = self.stores[store].tokens.clone();
        let machine = &self.machines[index];
        let next = machine.tokens.next();
        let is_valid = if machine.is_a_server() {
            next == passwords && machine.tokens.started_with == Some(passwords)
        } else {
            bootstrap.contains(&next.server)
                || next.server == passwords.of_agents.unwrap_or(passwords.server)
        };
        let is_spoilt = machine.tokens.passwd_is_newer
            || (machine.is_a_server() && machine.tokens.written != Some(next.server));
        self.require(is_valid, index, "exit 0, but the node has a stale token");
        self.require(!is_spoilt, index, "exit 0, but the server has the files of another token");
    }

    /// `before` has the tokens of the time before the first run of a rotation that has ended well.
    pub fn check_the_rotation(&mut self, index: usize, before: &OfAStore) {
        let now = self.stores[self.store_of(index).unwrap()].tokens.clone();
        let (old, new) = (&before.passwords, &now.passwords);
        let stays_valid = old.server == new.server
            || (old.of_agents.is_some() && old.of_agents == new.of_agents)
            || now.bootstrap.iter().any(|token| before.bootstrap.contains(token));
        self.require(!stays_valid, index, "exit 0, but an old token is still valid");
        for member in self.members_beside(index) {
            let machine = self.machines[member].clone();
            let token: Option<Token> = machine.tokens.configured.and_then(|text| text.parse().ok());
            let ca = Some(hash_of_the_ca(machine.data.unwrap().ca));
            self.require(
                token.as_ref().is_some_and(|own| own.ca_hash == ca),
                member,
                "it has no CA pin",
            );
            let has_the_servers = token.is_some_and(|own| own.expose_secret_part() == new.server);
            let is_a_server = machine.role == Some(crate::host::Role::Server);
            self.require(
                has_the_servers == is_a_server,
                member,
                "it has the token of the other role",
            );
            self.require(machine.tokens.rotation.is_none(), member, "it keeps the old tokens");
        }
    }
}
