//! Decides whether the node may join, and which token to store so that the CA reaches RKE2.

use super::request::Settings;
use super::{Context, Outcome};
use crate::checks::cluster::Cluster;
use crate::checks::server::{CaPin, Findings, Visit, ca_failure};
use crate::checks::{Check, Verdict};
use crate::config::{ServerUrl, Token};
use crate::digest::Sha256;
use crate::error::{Code, Error, Result};
use crate::host::interrupt;
use crate::node::Node;

use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_secs(1);

pub struct Joining<'a> {
    pub context: &'a Context<'a>,
    pub request: &'a Settings,
    pub node: &'a Node,
    pub server: Option<&'a ServerUrl>,
    /// The given token, else the configured one.
    pub token: Option<&'a Token>,
}

impl Joining<'_> {
    /// The token to write into the config, if that is to change. `cluster` gets what the server tells.
    pub fn settle(
        &self,
        cluster: &mut Option<Cluster>,
        outcome: &mut Outcome,
    ) -> Result<Option<Token>> {
        let (join, pin) = (&self.request.join, &self.request.join.pin);
        let Some(server) = self.server else {
            if join.trust_is_explicit {
                return Err(Error::usage(
                    "a CA or --strict-verify needs a server to join",
                    "Add --server. For a mirror's CA, use --download-ca.",
                ));
            }
            return Ok(join.token.clone());
        };
        self.require_means_to_pin()?;
        self.context.enforce(outcome, self.keeps_its_ca())?;

        let is_concerned = join.server.is_some()
            || join.token.is_some()
            || pin.is_given()
            || self.request.service.start
            || self.request.service.restart;
        let visit = Visit { server, role: self.node.role, token: self.token, pin };
        let mut served = None;
        if is_concerned && !self.request.offline {
            let findings = self.look(&visit)?;
            let is_member = self.node.cluster.exists();
            self.context.enforce(outcome, self.stays_in_its_cluster(server, &findings))?;
            self.context.enforce(
                outcome,
                findings.checks.into_iter().map(|check| check.fatal_if(!is_member)),
            )?;
            (served, *cluster) = (findings.ca, findings.cluster);
        }

        let Some(token) = self.token.filter(|_| pin.is_given()) else {
            return Ok(join.token.clone());
        };
        let own = self.node.cluster.ca.as_ref().filter(|ca| pin.vouch_for(ca, Some(token)).is_ok());
        let hash = match served.as_ref().or(own) {
            Some(ca) => ca.token_hash(),
            None => self.hash_without_server(token, outcome)?,
        };
        Ok(if token.ca_hash.is_some() {
            join.token.clone()
        } else {
            Some(token.pinned_to(hash, self.node.role))
        })
    }

    fn require_means_to_pin(&self) -> Result<()> {
        let (join, has_hash) =
            (&self.request.join, self.token.is_some_and(|token| token.ca_hash.is_some()));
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

    fn keeps_its_ca(&self) -> Option<Check> {
        let (join, own) = (&self.request.join, self.node.cluster.ca.as_ref()?);
        let mismatch = join.pin.vouch_for(own, join.token.as_ref()).err()?;
        Some(other_cluster(format!(
            "the CA of this node's cluster does not match {}",
            mismatch.detail
        )))
    }

    fn stays_in_its_cluster(&self, server: &ServerUrl, findings: &Findings) -> Option<Check> {
        let (own, served) = self.node.cluster.ca.as_ref().zip(findings.ca.as_ref())?;
        let moves = self.node.config.server().as_ref() != Some(server);
        (moves && own.token_hash() != served.token_hash())
            .then(|| other_cluster(format!("{server} has another CA than this node's cluster")))
    }

    /// One look, or as many as it takes if the pin cannot be worked out without the server.
    fn look(&self, visit: &Visit<'_>) -> Result<Findings> {
        let must_wait = visit.pin.is_given()
            && !self.context.dry_run
            && self.node.cluster.ca.is_none()
            && self.offline_hash().is_none();
        let (began, mut announced) = (Instant::now(), false);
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
                let fix = format!(
                    "{} With --ca-file or a K10 token, no answer is needed.",
                    silence.fix.as_deref().unwrap_or_default()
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

    fn hash_without_server(&self, token: &Token, outcome: &mut Outcome) -> Result<Sha256> {
        let (pin, offline) = (&self.request.join.pin, self.offline_hash());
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
        self.context.enforce(outcome, disagreement.map(|message| ca_failure(message, fix)))?;
        if offline.is_none() {
            let message = "without the server, --ca-checksum is pinned as it is, which is right \
                           for RKE2's own CA";
            self.context.enforce(
                outcome,
                [Check::warn("server.ca", message, "For a custom CA with a chain, use --ca-file.")],
            )?;
        }
        offline
            .or(pin.checksum)
            .ok_or_else(|| Error::usage("there is no CA to pin", "Pass --ca-file."))
    }
}

fn other_cluster(message: String) -> Check {
    Check::fail(
        "config.cluster-ca",
        message,
        "To move the node to another cluster, uninstall RKE2 first.",
    )
}
