//! Decides whether the node may join, and which token to store so that the CA reaches RKE2.

use super::cluster_version;
use crate::checks::config::tokens::changes_the_server_token;
use crate::checks::server::cluster::Cluster;
use crate::checks::server::etcd::Members;
use crate::checks::server::{CaPin, Findings, Visit, ca_failure, peers};
use crate::checks::{Check, CheckId, Skip, Verdict};
use crate::config::{ServerUrl, Token};
use crate::digest::Sha256;
use crate::error::{Code, Error, Fix, Remedy, Result};
use crate::host::{Role, interrupt};
use crate::net::CaBundle;
use crate::node::Rke2State;
use crate::plan::ServiceIntent;
use crate::release::Patch;
use crate::request::NodeSpec;
use crate::run::Context;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_secs(1);

pub struct Joining<'a> {
    pub context: &'a Context<'a>,
    pub request: &'a NodeSpec,
    pub node: &'a Rke2State,
    pub server: Option<&'a ServerUrl>,
    /// The given token, else the configured one.
    pub token: Option<&'a Token>,
    /// A server's `agent-token`.
    pub agent_token: Option<&'a Token>,
}

/// What came of looking at the server.
#[derive(Default)]
pub struct Joined {
    /// The token to write into the config, if that is to change.
    pub token: Option<Token>,
    pub cluster: Option<Cluster>,
    pub members: Members,
    /// For a node that is about to join: its cluster's version, or why that is unknown.
    pub kubernetes: Option<Result<Patch, String>>,
}

impl Joining<'_> {
    pub fn settle(&self) -> Result<Joined> {
        let join = &self.request.join;
        let Some(server) = self.server else {
            if join.trust_is_explicit {
                return Err(Error::usage(
                    "a CA or --strict-verify needs a server to join",
                    "Add --server. For a mirror's CA, use --download-ca.",
                ));
            }
            self.context.enforce(self.keeps_its_server_token(None))?;
            return Ok(Joined { token: join.token.clone(), ..Joined::default() });
        };
        self.require_means_to_pin()?;

        let is_concerned = join.server.is_some()
            || join.token.is_some()
            || join.pin.is_given()
            || self.request.service.intent != ServiceIntent::Leave
            || self.changes_the_token() && self.node.cluster.exists();
        let is_new = self.request.installs && !self.node.cluster.exists();
        let needs_a_release =
            is_new && !self.request.names_a_release && self.node.installed.is_none();
        let visit = Visit {
            server,
            role: self.node.role,
            token: self.token,
            agent_token: self.agent_token,
            pin: &join.pin,
        };
        let asks = (is_concerned || needs_a_release) && !self.request.offline;
        let mut findings = asks.then(|| self.look(&visit)).transpose()?;
        let must_know_the_version = needs_a_release
            && self.token.is_some()
            && !Skip::covers(&self.context.skips, CheckId::VersionSkew);
        let mut joined = Joined::default();
        let mut unknown_version = None;
        if is_new {
            joined.kubernetes = Some(match &mut findings {
                Some(findings) if must_know_the_version => {
                    // A CA file that contradicts the token is refused without any wait.
                    if findings.ca.is_none() && join.pin.file.is_some() {
                        self.token_to_store(None)?;
                    }
                    let version = cluster_version::wait(&visit, findings, self.context)?;
                    unknown_version = version
                        .as_ref()
                        .err()
                        .map(|cause| cluster_version::unknown(cause, findings));
                    version
                }
                Some(findings) => visit.kubernetes_version(findings),
                None => Err("the server was not asked".into()),
            });
        }
        self.context.enforce(self.stays_in_its_cluster(server, findings.as_ref()))?;
        self.context.enforce(self.keeps_its_server_token(findings.as_ref()))?;

        let mut served = None;
        if let Some(findings) = findings
            && is_concerned
        {
            let checks = findings.checks.into_iter().map(|check| {
                let matters = self.is_stopped_by(&check);
                check.fatal_if(matters)
            });
            self.context.enforce(checks)?;
            served = findings.ca;
            joined.cluster = findings.cluster;
            joined.members = findings.members;
        }
        joined.token = self.token_to_store(served)?;
        // A refusal above says more than the version that is missing because of it.
        unknown_version.map_or(Ok(joined), Err)
    }

    fn changes_the_token(&self) -> bool {
        let configured = self.node.config.token(&self.context.root).ok().flatten();
        self.token.is_some_and(|new| configured.is_none_or(|old| !old.has_the_secret_of(new)))
    }

    /// A member goes on whatever its server says, but an agent takes no new token that is rejected.
    fn is_stopped_by(&self, check: &Check) -> bool {
        let is_a_bad_token = check.code() == Code::TokenRejected
            && self.node.role == Role::Agent
            && self.node.config.text("token").is_some()
            && self.changes_the_token();
        let gives_up_its_data = self.request.maintenance.database.is_some();
        is_a_bad_token || gives_up_its_data || !self.node.cluster.exists()
    }

    fn keeps_its_server_token(&self, findings: Option<&Findings>) -> Option<Check> {
        let Self { context, node, .. } = self;
        if self.request.maintenance.database.is_some() {
            return None;
        }
        let new = self.token.filter(|new| changes_the_server_token(&context.root, node, new))?;
        let is_accepted = findings.is_some_and(Findings::is_admitted)
            || !self.request.offline && peers::accept_the_server_token(&context.root, node, new);
        if is_accepted {
            return None;
        }
        Some(Check::fail(
            CheckId::ConfigServerToken,
            "this server's data is encrypted with another server token, and no server of its \
             cluster accepts the new one",
            Fix::from(
                "Keep the present token. To change it, run `rke2 token rotate --new-token TOKEN` \
                 on one server.",
            )
            .and(Remedy::RunElsewhere.worded(
                "Then run `rke2-install configure --token TOKEN --restart` on each server, \
                 beginning with that one.",
            )),
        ))
    }

    fn token_to_store(&self, served: Option<CaBundle>) -> Result<Option<Token>> {
        let join = &self.request.join;
        let pin = &self.request.join.pin;
        let token = match self.token {
            Some(token) if pin.is_given() => token,
            _ => return Ok(join.token.clone()),
        };
        let own = self.node.cluster.ca.as_ref().filter(|ca| pin.vouch_for(ca, Some(token)).is_ok());
        let hash = match served.as_ref().or(own) {
            Some(ca) => ca.token_hash(),
            None => self.hash_without_server(token)?,
        };
        Ok(if token.ca_hash.is_some() {
            join.token.clone()
        } else {
            Some(token.pinned_to(hash, self.node.role))
        })
    }

    fn require_means_to_pin(&self) -> Result<()> {
        let join = &self.request.join;
        let has_hash = self.token.is_some_and(|token| token.ca_hash.is_some());
        if join.strict && !join.pin.is_given() && !has_hash {
            return Err(Error::new(
                Code::CheckFailed,
                "strict verification is on, but there is no CA to verify the server against",
                "Pass --ca-file or --ca-checksum, or the full K10 token from a server.",
            ));
        }
        if join.pin.is_given() && self.token.is_none() {
            return Err(Error::usage(
                "RKE2 takes its CA pin from the token, and there is no token",
                "Add --token or --token-file.",
            ));
        }
        Ok(())
    }

    /// After `rke2 certificate rotate-ca`, the node's own server has a new CA and admits it still.
    fn stays_in_its_cluster(
        &self,
        server: &ServerUrl,
        findings: Option<&Findings>,
    ) -> Option<Check> {
        let Self { node, request, .. } = self;
        if !node.cluster.exists() {
            return None;
        }
        let own = node.cluster.ca.as_ref()?;
        let moves = node.config.server().as_ref() != Some(server);
        let served = findings.and_then(|findings| findings.ca.as_ref());
        if moves && served.is_some_and(|served| served.token_hash() != own.token_hash()) {
            return Some(other_cluster(format!(
                "{server} has another CA than this node's cluster"
            )));
        }
        let mismatch = request.join.pin.vouch_for(own, request.join.token.as_ref()).err()?;
        // A new CA together with a new secret is a new cluster, which a server's data does not fit.
        let may_be_rebuilt = node.role == Role::Server && self.changes_the_token();
        if findings.is_some_and(Findings::is_admitted) && !may_be_rebuilt {
            return None;
        }
        Some(other_cluster(format!(
            "the CA of this node's cluster does not match {}",
            mismatch.detail
        )))
    }

    /// One look, or as many as it takes if the pin cannot be worked out without the server.
    fn look(&self, visit: &Visit<'_>) -> Result<Findings> {
        let must_wait = visit.pin.is_given()
            && !self.context.dry_run
            && self.node.cluster.ca.is_none()
            && self.offline_hash().is_none();
        let began = Instant::now();
        let mut announced = false;
        loop {
            let findings = visit.look();
            let silence = findings.problem().filter(|problem| {
                must_wait && findings.ca.is_none() && problem.verdict == Verdict::Warn
            });
            let Some(silence) = silence else { return Ok(findings) };
            if began.elapsed() >= self.context.timeout {
                let message = format!(
                    "--ca-checksum can be checked only against the server, and {}",
                    silence.message
                );
                let fix = silence.fix.clone().unwrap_or_default().and(
                    Remedy::OneNodeFlag
                        .worded("With --ca-file or a K10 token, no answer is needed."),
                );
                return Err(Error::new(Code::ServerUnreachable, message, fix));
            }
            if !std::mem::replace(&mut announced, true) {
                self.context
                    .console
                    .info(format!("Waiting for the server, to check its CA: {}", silence.message));
            }
            interrupt::sleep(POLL)?;
        }
    }

    /// A checksum is the token's hash only if the CA is one certificate, which a token may confirm.
    fn offline_hash(&self) -> Option<Sha256> {
        let stored = self.node.config.token(&self.context.root).ok().flatten();
        let is_confirmed = |checksum: &Sha256| {
            [self.token, stored.as_ref()]
                .iter()
                .flatten()
                .any(|token| token.ca_hash == Some(*checksum))
        };
        match &self.request.join.pin {
            CaPin { file: Some(file), checksum } => {
                let forms = [file.as_served(), file.clone()];
                forms
                    .iter()
                    .find(|form| checksum.is_none_or(|checksum| checksum == form.checksum()))
                    .map(|form| form.token_hash())
            }
            CaPin { file: None, checksum } => checksum.filter(is_confirmed),
        }
    }

    fn hash_without_server(&self, token: &Token) -> Result<Sha256> {
        let pin = &self.request.join.pin;
        let offline = self.offline_hash();
        let fix = "Check that they come from the same cluster.";
        let disagreement = match (&pin.file, token.ca_hash) {
            (Some(_), _) if offline.is_none() => {
                Some("--ca-file does not have the checksum in --ca-checksum".into())
            }
            (Some(file), Some(hash)) if !file.may_have_token_hash(hash) => Some(format!(
                "--ca-file does not match the hash in the token\n  expected {hash}\n  found    {}",
                file.as_served().token_hash()
            )),
            (None, Some(hash)) if offline.is_none() => Some(format!(
                "--ca-checksum differs from the hash in the token, {hash}, and without the server \
                 nothing shows that they mean one CA"
            )),
            _ => None,
        };
        self.context.enforce(disagreement.map(|message| ca_failure(message, fix)))?;
        if offline.is_none() {
            let message = "without the server, --ca-checksum is pinned as it is, which is right \
                           for RKE2's own CA";
            self.context.enforce([Check::warn(
                CheckId::ServerCa,
                message,
                "For a custom CA with a chain, use --ca-file.",
            )])?;
        }
        offline
            .or(pin.checksum)
            .ok_or_else(|| Error::usage("there is no CA to pin", "Pass --ca-file."))
    }
}

fn other_cluster(message: String) -> Check {
    Check::fail(
        CheckId::ConfigClusterCa,
        message,
        "If the CA was rotated, wait until a server has restarted with the new one. To move the node to \
         another cluster, uninstall RKE2 first.",
    )
}
