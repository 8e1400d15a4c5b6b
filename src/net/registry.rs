//! The two questions that are put to an image registry: is it one, and has it this image?

use super::{Ask, Credential, Failure, Probe, Reply};
use reqwest::{Method, Url};
use secrecy::SecretString;

const MANIFESTS: &str = "application/vnd.oci.image.index.v1+json, \
                         application/vnd.oci.image.manifest.v1+json, \
                         application/vnd.docker.distribution.manifest.list.v2+json, \
                         application/vnd.docker.distribution.manifest.v2+json";

pub struct Registry<'a> {
    pub probe: Probe,
    /// With the path that stands for `/v2`.
    pub base: &'a Url,
    pub login: Option<(&'a str, &'a SecretString)>,
}

impl Registry<'_> {
    /// Sends no credential.
    pub fn ping(&self) -> Result<Reply, Failure> {
        self.probe.get(&format!("{}/", self.base), None)
    }

    /// The status of the same request once logged in as `challenge` asks.
    pub fn log_in(&self, challenge: &Reply) -> Result<u16, Failure> {
        match self.token(challenge, None)? {
            Some(Ok(_)) => Ok(200),
            Some(Err(status)) => Ok(status),
            None => Ok(self.probe.get(&format!("{}/", self.base), self.basic())?.status),
        }
    }

    /// `namespace` tells a mirror which registry is meant.
    pub fn manifest_status(
        &self,
        challenge: &Reply,
        repository: &str,
        reference: &str,
        namespace: Option<&str>,
    ) -> Result<u16, Failure> {
        let token = match self.token(challenge, Some(repository))?.transpose() {
            Ok(token) => token,
            Err(status) => return Ok(status),
        };
        let query = namespace.map(|name| format!("?ns={name}")).unwrap_or_default();
        let url = format!("{}/{repository}/manifests/{reference}{query}", self.base);
        let headers = [("Accept", MANIFESTS.to_owned())];
        let credential = token.as_ref().map(Credential::Bearer).or(self.basic());
        Ok(self
            .probe
            .send(Ask { method: Method::HEAD, credential, headers: &headers, ..Ask::get(&url) })?
            .status)
    }

    fn basic(&self) -> Option<Credential<'_>> {
        self.login.map(|(user, password)| Credential::Basic { user, password })
    }

    /// `None` if the registry has no token service; else its token, or its refusal.
    fn token(
        &self,
        challenge: &Reply,
        repository: Option<&str>,
    ) -> Result<Option<Result<SecretString, u16>>, Failure> {
        let Some(parameters) = challenge
            .header("www-authenticate")
            .filter(|value| value.to_lowercase().starts_with("bearer "))
        else {
            return Ok(None);
        };
        let parameter =
            |name: &str| parameters.split_once(&format!("{name}=\""))?.1.split('"').next();
        let realm = parameter("realm")
            .and_then(|realm| Url::parse(realm).ok())
            .filter(|realm| realm.scheme() == "https" || self.base.scheme() == "http");
        let mut realm = realm
            .ok_or_else(|| Failure::Network("it names no safe address to log in at".into()))?;
        let scope = repository.map(|repository| ("scope", format!("repository:{repository}:pull")));
        realm
            .query_pairs_mut()
            .extend_pairs(parameter("service").map(|service| ("service", service)))
            .extend_pairs(scope);
        let reply = self.probe.get(realm.as_str(), self.basic())?;
        let body: serde_json::Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let token = if reply.status == 200 {
            ["token", "access_token"].into_iter().find_map(|name| body.get(name)?.as_str())
        } else {
            None
        };
        Ok(Some(token.map(Into::into).ok_or(if reply.status == 200 { 502 } else { reply.status })))
    }
}
