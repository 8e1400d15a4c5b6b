//! Single requests with small answers: to a cluster, to Rancher or to this node.

use super::{ClientIdentity, Failure, Proxies, Trust};
use crate::host::interrupt;
use crate::text;
use reqwest::Method;
use reqwest::blocking::{Client, ClientBuilder, Response};
use reqwest::header::HeaderMap;
use secrecy::{ExposeSecret, SecretString};
use std::io;
use std::time::Duration;

/// So that `doctor` ends within 5 seconds when nothing answers.
const LIMIT: Duration = Duration::from_secs(4);

pub enum Credential<'a> {
    Basic { user: &'a str, password: &'a SecretString },
    Bearer(&'a SecretString),
}

pub struct Ask<'a> {
    pub method: Method,
    pub url: &'a str,
    pub credential: Option<Credential<'a>>,
    pub headers: &'a [(&'a str, String)],
    pub body: Option<String>,
    pub limit: Duration,
}

impl<'a> Ask<'a> {
    pub fn get(url: &'a str) -> Self {
        Self { method: Method::GET, url, credential: None, headers: &[], body: None, limit: LIMIT }
    }
}

pub struct Reply {
    pub status: u16,
    pub body: Vec<u8>,
    headers: HeaderMap,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

/// Follows no redirect, so that a credential goes nowhere else.
pub struct Probe(Option<Client>);

pub(super) fn client(
    trust: Trust,
    identity: Option<ClientIdentity>,
) -> Result<ClientBuilder, Failure> {
    let tls = trust.into_config(identity).map_err(|error| Failure::of(&error))?;
    Ok(Client::builder()
        .tls_backend_preconfigured(tls)
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("rke2-install/", env!("CARGO_PKG_VERSION"))))
}

impl Probe {
    /// Uses no proxy, as RKE2's service does not inherit ours.
    pub fn new(trust: Trust, identity: Option<ClientIdentity>) -> Result<Self, Failure> {
        client(trust, identity)?.no_proxy().build().map(Some).map(Self).map_err(Failure::of_request)
    }

    pub fn through(
        proxies: &Proxies,
        trust: Trust,
        identity: Option<ClientIdentity>,
    ) -> Result<Self, Failure> {
        let builder = proxies
            .configure(client(trust, identity)?)
            .map_err(|error| Failure::Network(error.message))?;
        builder.build().map(Some).map(Self).map_err(Failure::of_request)
    }

    pub fn get(&self, url: &str, credential: Option<Credential<'_>>) -> Result<Reply, Failure> {
        self.send(Ask { credential, ..Ask::get(url) })
    }

    pub fn send(&self, ask: Ask<'_>) -> Result<Reply, Failure> {
        self.send_and_read(ask, |response| {
            let status = response.status().as_u16();
            let headers = response.headers().clone();
            Ok(Reply { status, headers, body: text::read_small(response)? })
        })
    }

    /// For an answer that may be large. `read` gets it as it arrives, within the same time limit.
    pub fn send_and_read<T: Send + 'static>(
        &self,
        ask: Ask<'_>,
        read: impl FnOnce(Response) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let request =
            self.0.as_ref().ok_or(Failure::Silent)?.request(ask.method, ask.url).timeout(ask.limit);
        let request =
            ask.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let request = match ask.body {
            Some(body) => request.body(body),
            None => request,
        };
        let request = match ask.credential {
            Some(Credential::Basic { user, password }) => {
                request.basic_auth(user, Some(password.expose_secret()))
            }
            Some(Credential::Bearer(token)) => request.bearer_auth(token.expose_secret()),
            None => request,
        };
        let exchange = || {
            let response = request.send().map_err(Failure::of_request)?;
            read(response).map_err(|error| Failure::of(&error))
        };
        interrupt::during(exchange).map_err(|error| Failure::Network(error.message))?
    }
}

/// The last copy of a client waits for any name lookup that still hangs, so a thread gets that copy.
impl Drop for Probe {
    fn drop(&mut self) {
        let _ = self.0.take().map(|client| interrupt::detach(move || drop(client)));
    }
}
