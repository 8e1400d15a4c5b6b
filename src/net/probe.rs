//! One quick request to a cluster or to this node.

use super::{ClientIdentity, Failure, Trust};
use crate::text;
use reqwest::blocking::{Client, ClientBuilder};
use secrecy::{ExposeSecret, SecretString};
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(5);

pub enum Credential<'a> {
    Basic { user: &'a str, password: &'a SecretString },
    Bearer(&'a SecretString),
}

pub struct Reply {
    pub status: u16,
    pub body: Vec<u8>,
}

/// Uses no proxy, as RKE2's service does not inherit ours, and follows no redirect, so that a
/// credential goes nowhere else.
pub struct Probe(Client);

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
    pub fn new(trust: Trust, identity: Option<ClientIdentity>) -> Result<Self, Failure> {
        client(trust, identity)?.no_proxy().build().map(Self).map_err(Failure::of_request)
    }

    pub fn get(&self, url: &str, credential: Option<Credential<'_>>) -> Result<Reply, Failure> {
        let request = self.0.get(url).timeout(LIMIT);
        let request = match credential {
            Some(Credential::Basic { user, password }) => {
                request.basic_auth(user, Some(password.expose_secret()))
            }
            Some(Credential::Bearer(token)) => request.bearer_auth(token.expose_secret()),
            None => request,
        };
        let response = request.send().map_err(Failure::of_request)?;
        let status = response.status().as_u16();
        Ok(Reply { status, body: text::read_small(response).map_err(|error| Failure::of(&error))? })
    }
}
