//! Talking to Rancher: first whom to trust, and only then anything secret.

use super::{CattleId, Connection, Enrolment, RegistrationToken, Script};
use crate::config::masked_line;
use crate::console::Console;
use crate::digest::Sha256;
use crate::error::{Code, Error, Result};
use crate::host::{Os, interrupt};
use crate::net::{Ask, CaBundle, Certificate, Failure, Probe, Proxies, Reply, Trust, WebUrl};
use crate::text::{self};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use std::fmt;
use std::str::FromStr;
use std::time::{Duration, Instant};

const QUICK: Duration = Duration::from_secs(15);
/// Rancher holds the request for up to two minutes while it makes the machine.
const CONNECT_LIMIT: Duration = Duration::from_secs(150);
const SHORTEST: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const CHECK_THE_URL: &str = "Use Rancher's own address, as in the command that its UI prints, and \
                             check for a proxy or a login page in the way.";

#[derive(Clone, PartialEq, SerializeDisplay, DeserializeFromStr)]
pub struct RancherUrl(pub WebUrl);

impl FromStr for RancherUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text::unquoted(text.trim());
        let url: WebUrl =
            if text.contains("://") { text.parse() } else { format!("https://{text}").parse() }?;
        if url.is_plain_http() || text.contains(['@', '?', '#']) {
            Err("it must be https://HOST, with no user or query")
        } else {
            Ok(Self(url))
        }
    }
}

impl fmt::Display for RancherUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Requests to one server, which wait out its passing troubles until one deadline.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub url: &'a RancherUrl,
    pub proxies: &'a Proxies,
    pub deadline: Instant,
    pub console: &'a Console,
}

/// A server that has proved who it is.
pub struct Rancher<'a> {
    line: Line<'a>,
    trust: Trust,
}

impl<'a> Line<'a> {
    /// The CA that the server offers, if it has this checksum.
    pub fn ca_with(&self, checksum: Sha256) -> Result<CaBundle> {
        let url = self.url;
        let fix = "Copy a fresh registration command from Rancher. If that has the same checksum, \
             something in between is answering.";
        let body = self.expect_ok("/cacerts", &Trust::Anyone)?.body;
        if body.trim_ascii().is_empty() {
            let fix = "Leave out the checksum if a public CA signed Rancher's certificate; \
                       otherwise give Rancher its CA.";
            return Err(Error::new(
                Code::CaMismatch,
                format!("a CA checksum is given, but {url}/cacerts is empty"),
                fix,
            ));
        }
        let ca = CaBundle::parse(&body).ok_or_else(|| self.not_the_file("/cacerts", &body))?;
        if ca.checksum() != checksum {
            let message = format!(
                "the CA of {url} does not match its checksum\n  expected {checksum}\n  found    \
                 {} ({})",
                ca.checksum(),
                ca.subject()
            );
            return Err(Error::new(Code::CaMismatch, message, fix));
        }
        Ok(ca)
    }

    /// The agents' own rule: only the CA where strict, and else the system's store too.
    pub fn trusting(self, ca: &[Certificate], strict: bool) -> Result<Rancher<'a>> {
        let trust = if strict { Trust::Only(ca.to_vec()) } else { Trust::system(ca.to_vec()) };
        self.with(trust)
    }

    pub fn with(self, trust: Trust) -> Result<Rancher<'a>> {
        self.expect_ok("/healthz", &trust)?;
        Ok(Rancher { line: self, trust })
    }

    /// What the agent asks first. Any answer will do, since no credential is sent.
    pub fn greet(&self, trust: &Trust) -> Result<()> {
        self.get(trust, "/version", |reply| reply.status >= 500).map(drop)
    }

    fn expect_ok(&self, path: &str, trust: &Trust) -> Result<Reply> {
        match self.get(trust, path, |reply| matches!(reply.status, 408 | 429 | 500..))? {
            reply if reply.status == 200 => Ok(reply),
            reply => Err(self.wrong_answer(path, &reply)),
        }
    }

    fn get(&self, trust: &Trust, path: &str, may_pass: impl Fn(&Reply) -> bool) -> Result<Reply> {
        let url = format!("{}{path}", self.url);
        self.retrying(
            trust,
            &url,
            &[],
            |probe, left| probe.send(Ask { limit: left.min(QUICK), ..Ask::get(&url) }),
            may_pass,
        )
    }

    fn retrying(
        &self,
        trust: &Trust,
        url: &str,
        secrets: &[String],
        send: impl Fn(&Probe, Duration) -> Result<Reply, Failure>,
        may_pass: impl Fn(&Reply) -> bool,
    ) -> Result<Reply> {
        let probe = Probe::through(self.proxies, trust.clone(), None)
            .map_err(|failure| self.refusal(&failure, trust))?;
        let mut pause = Duration::from_millis(250);
        let mut announced = None;
        loop {
            self.console.detail(format!("GET {url}"));
            let cause = match send(
                &probe,
                self.deadline.saturating_duration_since(Instant::now()).max(SHORTEST),
            ) {
                Ok(reply) if may_pass(&reply) => {
                    format!("it answers {}{}", reply.status, excerpt(&reply, secrets))
                }
                Ok(reply) => return Ok(reply),
                Err(failure) if failure.may_pass() => {
                    format!("{failure}{}", self.proxies.remark(&self.url.0))
                }
                Err(failure) => return Err(self.refusal(&failure, trust)),
            };
            interrupt::check()?;
            if Instant::now() + pause >= self.deadline {
                let fix = "Check the address, the network, any proxy, and that Rancher is up; \
                           then run the command again.";
                return Err(Error::new(
                    Code::ServerUnreachable,
                    format!("{url} gave no usable answer within --timeout: {cause}"),
                    fix,
                ));
            }
            if announced.as_ref() != Some(&cause) {
                self.console.info(format!("Waiting for {url}: {}", announced.insert(cause)));
            }
            interrupt::sleep(pause)?;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    fn refusal(&self, failure: &Failure, trust: &Trust) -> Error {
        let (code, fix) = match (failure, trust.cas()) {
            (Failure::Untrusted(_), []) => (
                Code::CaMismatch,
                "Pass --ca-checksum from Rancher's registration command, or --ca-file.",
            ),
            (Failure::Untrusted(_), _) => (
                Code::CaMismatch,
                "If Rancher has a new CA, pass its --ca-checksum and a --token. Otherwise its \
                 cacerts setting did not sign its certificate, or something in between ends TLS.",
            ),
            (Failure::WrongName(_), _) => {
                (Code::CaMismatch, "Use a name that Rancher's certificate holds.")
            }
            (Failure::NotYetValid(_) | Failure::Expired(_), _) => {
                (Code::CheckFailed, "Set the clock, or renew the certificate.")
            }
            (Failure::NotTls, _) => (Code::WrongServer, CHECK_THE_URL),
            (Failure::Flawed(_), _) => {
                (Code::CaMismatch, failure.fix_at_the_server().unwrap_or(CHECK_THE_URL))
            }
            _ => (Code::ServerUnreachable, failure.fix_at_the_server().unwrap_or(CHECK_THE_URL)),
        };
        Error::new(code, format!("{}: {failure}", self.url), fix)
    }

    fn wrong_answer(&self, path: &str, reply: &Reply) -> Error {
        let target = reply.header("location").and_then(|to| to.parse::<WebUrl>().ok());
        let redirect = target
            .map(|to| format!(", a redirect to {to}, which is not followed"))
            .unwrap_or_default();
        Error::new(
            Code::WrongServer,
            format!("{}{path} answers {}{redirect}", self.url, reply.status),
            CHECK_THE_URL,
        )
    }

    fn not_the_file(&self, path: &str, body: &[u8]) -> Error {
        let (code, what) = if text::is_web_page(body) {
            (Code::WebPage, "a web page")
        } else {
            (Code::WrongServer, "something else")
        };
        Error::new(
            code,
            format!("{}{path} answers with {what} in place of the file", self.url),
            CHECK_THE_URL,
        )
    }
}

impl Rancher<'_> {
    pub fn script(&self) -> Result<Script> {
        let script = self.script_for(Os::HOST)?;
        if script.strict.is_none() && Os::HOST == Os::Windows {
            // Some releases of Rancher tell only their Linux nodes.
            return Ok(Script { strict: self.script_for(Os::Linux)?.strict, ..script });
        }
        Ok(script)
    }

    fn script_for(&self, os: Os) -> Result<Script> {
        let body = self.line.expect_ok(Script::path(os), &self.trust)?.body;
        text::decode(&body)
            .and_then(|text| Script::parse(&text, os))
            .ok_or_else(|| self.line.not_the_file(Script::path(os), &body))
    }

    /// The first such request makes the machine in Rancher; repeating it is safe.
    pub fn connect(
        &self,
        token: &RegistrationToken,
        id: &CattleId,
        enrolment: &Enrolment,
    ) -> Result<Connection> {
        const PATH: &str = "/v3/connect/agent";
        let server = self.line.url;
        let headers = enrolment.headers(id);
        let url = format!("{server}{PATH}");
        let is_unknown = |reply: &Reply| {
            reply.status == 403
                || String::from_utf8_lossy(&reply.body).contains("machine not found by request")
        };
        let send = |probe: &Probe, left: Duration| {
            probe.send(Ask {
                credential: Some(token.credential()),
                headers: &headers,
                limit: left.min(CONNECT_LIMIT),
                ..Ask::get(&url)
            })
        };
        // 401 means that Rancher has not caught up yet; it is a wrong token that gets a 500.
        let may_pass =
            |reply: &Reply| matches!(reply.status, 401 | 408 | 429 | 500..) && !is_unknown(reply);
        match self.line.retrying(&self.trust, &url, &[token.expose().to_owned()], send, may_pass)? {
            reply if reply.status == 200 => {
                let code = if text::is_web_page(&reply.body) {
                    Code::WebPage
                } else {
                    Code::DownloadFailed
                };
                Connection::parse(reply.body).map_err(|cause| {
                    Error::new(
                        code,
                        format!("the answer of {url} is not usable: {cause}"),
                        CHECK_THE_URL,
                    )
                })
            }
            reply if is_unknown(&reply) => Err(Error::new(
                Code::TokenRejected,
                format!("{server} does not know the token"),
                "Copy the cluster's current registration command from Rancher.",
            )),
            reply => Err(self.line.wrong_answer(PATH, &reply)),
        }
    }
}

/// The start of an error's text, which names Rancher's reason.
fn excerpt(reply: &Reply, secrets: &[String]) -> String {
    let body = String::from_utf8_lossy(&reply.body);
    match body.trim().lines().next() {
        Some(line) if !text::is_web_page(&reply.body) => {
            format!(" ({})", masked_line(line, secrets).chars().take(200).collect::<String>())
        }
        _ => String::new(),
    }
}
