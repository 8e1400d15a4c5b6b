//! One quick look at the server that a node is to join.

pub mod cluster;
pub mod etcd;
pub mod peers;
pub mod tokens;

use super::{Check, Verdict};
use crate::checks::CheckId;
use crate::config::{API_PORT, ServerUrl, Token};
use crate::digest::Sha256;
use crate::error::{Code, Fix, Remedy};
use crate::host::Role;
use crate::net::{CaBundle, Certificate, Failure, Probe, Reply, Trust};
use crate::release::Patch;
use cluster::Cluster;
use etcd::Members;
use peers::Gateway;
use std::time::{Duration, SystemTime};
use tokens::Admission;

/// A server that boots beside us may have made its certificate a moment ago by its own clock.
const HARMLESS_SKEW: Duration = Duration::from_secs(60);
const SET_THE_CLOCKS: &str = "Set the clocks of this machine and the server, best with NTP.";

/// What the user says of the server's CA.
#[derive(Clone, Default)]
pub struct CaPin {
    pub file: Option<CaBundle>,
    pub checksum: Option<Sha256>,
}

impl CaPin {
    pub fn is_given(&self) -> bool {
        self.file.is_some() || self.checksum.is_some()
    }

    /// The certificates of `ca` that the pins and the token vouch for, or how they disagree.
    pub fn vouch_for(
        &self,
        ca: &CaBundle,
        token: Option<&Token>,
    ) -> Result<Vec<Certificate>, Mismatch> {
        let differs = |what: &str, wanted: Sha256, found: Sha256, fix| Mismatch {
            detail: format!("{what}\n  expected {wanted}\n  found    {found} ({})", ca.subject()),
            fix,
        };
        let mut trusted = ca.certificates().to_vec();
        if let Some(hash) = token.and_then(|token| token.ca_hash) {
            let fix =
                "The token is from another cluster, or is damaged. Copy it anew from a server.";
            trusted = ca
                .vouched_for_by_token(hash)
                .ok_or_else(|| differs("the hash in the token", hash, ca.token_hash(), fix))?;
        }
        if let Some(checksum) = self.checksum.filter(|&checksum| checksum != ca.checksum()) {
            let fix = "Check the address. The checksum is the SHA-256 of the server's /cacerts.";
            return Err(differs("--ca-checksum", checksum, ca.checksum(), fix));
        }
        if let Some(file) = &self.file {
            let fix = "Check the address. A server has its CA in \
                       /var/lib/rancher/rke2/server/tls/server-ca.crt.";
            trusted = ca.vouched_for_by(file).ok_or_else(|| {
                differs("--ca-file", file.as_served().checksum(), ca.checksum(), fix)
            })?;
        }
        Ok(trusted)
    }
}

pub struct Mismatch {
    /// Completes "... does not match".
    pub detail: String,
    pub fix: &'static str,
}

pub struct Visit<'a> {
    pub server: &'a ServerUrl,
    pub role: Role,
    pub token: Option<&'a Token>,
    /// A server's `agent-token`, with which it asks what only agents are told.
    pub agent_token: Option<&'a Token>,
    pub pin: &'a CaPin,
}

#[derive(Default)]
pub struct Findings {
    pub checks: Vec<Check>,
    /// The CA, if it matches every pin and the server has proved that it holds it.
    pub ca: Option<CaBundle>,
    /// What the server tells a node that it admits.
    pub cluster: Option<Cluster>,
    /// What it tells a server that it admits.
    pub members: Members,
    /// What the token has turned out to be, if the server was asked.
    pub admission: Option<Admission>,
    /// How the server was verified, if it has accepted the token.
    admitted_under: Option<Trust>,
}

impl Findings {
    pub fn is_admitted(&self) -> bool {
        self.admitted_under.is_some()
    }

    pub fn problem(&self) -> Option<&Check> {
        self.checks.iter().rfind(|check| check.verdict != Verdict::Pass)
    }
}

impl Visit<'_> {
    /// A definite no is a failed check; no answer is a warning.
    pub fn look(&self) -> Findings {
        let mut findings = self.look_in_its_own_role();
        if let (Role::Agent, Some(token), Some(trust)) =
            (self.role, self.token, &findings.admitted_under)
        {
            findings.checks.extend(tokens::is_the_servers(self.server, trust, token));
        }
        findings
    }

    /// It does not try an agent's token as a server's, which the server logs as a failed login.
    pub fn look_in_its_own_role(&self) -> Findings {
        let mut findings = Findings::default();
        if let Err(problem) = self.ask(&mut findings) {
            findings.checks.push(problem);
        }
        findings
    }

    /// The error says why it cannot be told.
    pub fn kubernetes_version(&self, findings: &Findings) -> Result<Patch, String> {
        let (Some(gateway), Some(ca)) = (self.gateway(findings), &findings.ca) else {
            return Err(format!("{} has not admitted this node", self.server));
        };
        gateway.kubernetes_version(ca)
    }

    /// Whether the server is etcd-only, and knows of no other that runs the API.
    pub fn finds_only_etcd(&self, findings: &Findings) -> bool {
        findings.cluster.as_ref().is_some_and(Cluster::is_told_by_an_etcd_only_server)
            && self.gateway(findings).is_some_and(|gateway| gateway.api_servers().is_empty())
    }

    /// What an agent's token would get a server. `None` if there is no answer.
    pub fn admission_as_a_server(&self, findings: &Findings) -> Option<Admission> {
        let trust = findings.admitted_under.as_ref()?;
        Admission::ask(self.server, trust, self.token?, Role::Server).ok()
    }

    fn gateway<'a>(&'a self, findings: &'a Findings) -> Option<Gateway<'a>> {
        let trust = findings.admitted_under.as_ref()?;
        Some(Gateway { server: self.server, trust, token: self.agent_token.or(self.token)? })
    }

    fn ask(&self, findings: &mut Findings) -> Result<(), Check> {
        let server = self.server;
        let reply =
            self.get(Trust::Anyone, "/cacerts", None).map_err(|failure| self.explain(failure))?;
        let clock = self.clock(&reply);
        let ca = self.ca_in(reply)?;
        findings.checks.push(Check::pass(CheckId::ServerReachable, format!("{server} answers")));
        let trusted = self.pin.vouch_for(&ca, self.token).map_err(|Mismatch { detail, fix }| {
            ca_failure(format!("the CA of {server} does not match {detail}"), fix)
        })?;

        let is_pinned =
            self.pin.is_given() || self.token.is_some_and(|token| token.ca_hash.is_some());
        let mut trust = Trust::Only(trusted.clone());
        match self.get(trust.clone(), "/ping", None) {
            Ok(_) => {}
            Err(Failure::WrongName(cause)) => {
                trust = Trust::Cluster(trusted);
                self.get(trust.clone(), "/ping", None).map_err(|failure| self.explain(failure))?;
                let fix = format!("Add {} to tls-san on the servers.", server.host());
                findings.checks.extend(
                    (self.role == Role::Server).then(|| {
                        Check::warn(CheckId::ServerName, format!("{server}: {cause}"), fix)
                    }),
                );
            }
            // RKE2 accepts a server that the system trusts, as behind a load balancer with a public certificate.
            Err(Failure::Untrusted(_))
                if !is_pinned && self.get(Trust::system(Vec::new()), "/ping", None).is_ok() =>
            {
                trust = Trust::system(Vec::new());
            }
            Err(failure) => return Err(self.explain(failure)),
        }
        let how = if is_pinned { "matches the pin" } else { "is not pinned" };
        findings.checks.push(Check::pass(
            CheckId::ServerCa,
            format!("its CA ({}, checksum {}) {how}", ca.subject(), ca.checksum()),
        ));
        findings.ca = Some(ca);
        findings.checks.extend(clock);

        match self.token {
            Some(token) => self.ask_with(token, trust, findings),
            None => Ok(()),
        }
    }

    fn ask_with(&self, token: &Token, trust: Trust, findings: &mut Findings) -> Result<(), Check> {
        let server = self.server;
        let admission = Admission::ask(server, &trust, token, self.role)
            .map_err(|failure| self.explain(failure))?;
        findings.admission = Some(admission);
        findings.checks.push(admission.check(server, token, self.role));
        if admission != Admission::Accepted {
            return Ok(());
        }
        findings.admitted_under = Some(trust.clone());
        if self.role == Role::Server
            && let Ok(reply) = self.get(trust.clone(), "/db/info", Some(token))
        {
            findings.members = Members::parse(&reply.body);
        }
        // A server asks as an agent too (k3s, `compareConfig` in pkg/cluster/bootstrap.go).
        let credential = self.agent_token.unwrap_or(token).credential(Role::Agent);
        let settings = Probe::new(trust, None)
            .and_then(|probe| probe.get(&format!("{server}/v1-rke2/config"), Some(credential)));
        match settings {
            Ok(reply) if reply.status == 200 => findings.cluster = Cluster::parse(&reply.body),
            Ok(reply) if matches!(reply.status, 401 | 403) && self.role == Role::Server => {
                return Err(tokens::another_agent_token(self.agent_token));
            }
            // RKE2 joins without the comparison too.
            Ok(_) | Err(_) => {}
        }
        Ok(())
    }

    fn clock(&self, reply: &Reply) -> Option<Check> {
        let theirs = httpdate::parse_http_date(reply.header("date")?).ok()?;
        let ours = SystemTime::now();
        let (gap, side) = ours
            .duration_since(theirs)
            .map_or_else(|behind| (behind.duration(), "behind"), |ahead| (ahead, "ahead of"));
        let message = format!(
            "this machine's clock is {} {side} that of {}",
            humantime::format_duration(Duration::from_secs(gap.as_secs())),
            self.server
        );
        (gap > HARMLESS_SKEW).then(|| Check::suspect(CheckId::ServerClock, message, SET_THE_CLOCKS))
    }

    fn get(&self, trust: Trust, path: &str, token: Option<&Token>) -> Result<Reply, Failure> {
        Probe::new(trust, None)?
            .get(&format!("{}{path}", self.server), token.map(|token| token.credential(self.role)))
    }

    fn ca_in(&self, reply: Reply) -> Result<CaBundle, Check> {
        let server = self.server;
        let status = reply.status;
        match status {
            200 => CaBundle::parse(&reply.body)
                .ok_or_else(|| self.wrong_server("its /cacerts holds no certificate")),
            401 | 403 => Err(self.wrong_server(&format!(
                "it answers {status}, as the Kubernetes API on port {API_PORT} does"
            ))),
            408 | 429 | 500.. => {
                Err(self.no_answer(format!("{server} is not ready: it answers {status}")))
            }
            _ => Err(self.wrong_server(&format!("it answers {status} for /cacerts"))),
        }
    }

    fn wrong_server(&self, why: &str) -> Check {
        let usual = self.server.on_usual_port();
        let fix = if usual == self.server.to_string() {
            "Check the address; a load balancer must pass TCP through to port 9345.".into()
        } else {
            Fix::from("Nodes join on port 9345:")
                .and(Remedy::server(&usual).worded(format!("use --server {usual}.")))
        };
        Check::fail(
            CheckId::ServerPort,
            format!("{} is not where RKE2 nodes join: {why}", self.server),
            fix,
        )
        .with_code(Code::WrongServer)
    }

    fn no_answer(&self, message: String) -> Check {
        let fix = match self.server.port() {
            API_PORT | 443 => {
                format!("Nodes usually join on port 9345: {}.", self.server.on_usual_port())
            }
            port => format!(
                "If it is not just booting, check the address and that port {port} is open."
            ),
        };
        Check::suspect(CheckId::ServerReachable, message, fix).with_code(Code::ServerUnreachable)
    }

    fn explain(&self, failure: Failure) -> Check {
        let server = self.server;
        match failure {
            Failure::Dns => {
                let message = format!("{server} does not answer: {failure}");
                Check::suspect(
                    CheckId::ServerDns,
                    message,
                    "Check its spelling and this machine's DNS.",
                )
                .with_code(Code::ServerUnreachable)
            }
            Failure::Network(_) | Failure::Silent | Failure::NoCommonCipher => {
                self.no_answer(format!("{server} does not answer: {failure}"))
            }
            Failure::NotTls => self.wrong_server(&failure.to_string()).with_id(CheckId::ServerTls),
            Failure::TooLarge => {
                self.wrong_server(&failure.to_string()).with_code(Code::ServerUnreachable)
            }
            Failure::NotYetValid(gap) | Failure::Expired(gap) => {
                Check::fail(CheckId::ServerClock, format!("{server}: {failure}"), SET_THE_CLOCKS)
                    .fatal_if(gap > HARMLESS_SKEW)
            }
            Failure::Untrusted(_) | Failure::Flawed(_) | Failure::WrongName(_) => {
                let message = format!(
                    "{server} does not prove that it holds the CA that it serves: {failure}"
                );
                let fix =
                    "A proxy or load balancer may be terminating TLS. It must pass TCP through.";
                ca_failure(message, fix).with_id(CheckId::ServerBalancer)
            }
        }
    }
}

pub fn ca_failure(message: String, fix: &str) -> Check {
    Check::fail(CheckId::ServerCa, message, fix).with_code(Code::CaMismatch)
}
