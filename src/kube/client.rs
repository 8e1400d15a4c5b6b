//! Requests to an API server, and reading what it answers.

use crate::error::{Code, Error};
use crate::host::interrupt;
use crate::net::{Ask, Credential, Probe};
use crate::release::Patch;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use secrecy::SecretString;
use serde_json::Value;
use std::fmt;
use std::path::PathBuf;

/// A reply may have 1 MiB, and a Node with many images has about 20 KiB.
const PAGE: usize = 20;
pub(super) const NOT_FOUND: u16 = 404;

pub struct Client {
    pub(super) server: String,
    pub(super) probe: Probe,
    pub(super) bearer: Option<Bearer>,
}

pub(super) enum Bearer {
    Token(SecretString),
    /// It is read for each request, because the kubelet renews it.
    File(PathBuf),
}

#[derive(Debug)]
pub enum ApiError {
    Refused {
        url: String,
        status: u16,
        /// The API's own words, if it has given any.
        reason: String,
    },
    /// No request was made, or no usable answer came.
    Failed(String),
}

/// A request's content type, with its content.
pub(super) struct Body<'a>(pub &'static str, pub &'a Value);

/// The string at a JSON pointer. It is empty if there is none.
pub fn text<'a>(object: &'a Value, pointer: &str) -> &'a str {
    object.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

pub fn items<'a>(object: &'a Value, pointer: &str) -> impl Iterator<Item = &'a Value> {
    object.pointer(pointer).and_then(Value::as_array).into_iter().flatten()
}

impl Client {
    /// Null if the answer is not JSON, as that of `/readyz`.
    pub fn get(&self, path: &str) -> Result<Value, ApiError> {
        self.send(Method::GET, path, None)
    }

    /// `None` if there is no such object.
    pub fn find(&self, path: &str) -> Result<Option<Value>, ApiError> {
        match self.get(path) {
            Err(ApiError::Refused { status: NOT_FOUND, .. }) => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// The same credentials, for another API server of the cluster.
    pub fn on(self, server: String) -> Self {
        Self { server, ..self }
    }

    pub fn all_pods_on(&self, node: &str) -> Objects<'_> {
        self.select("/api/v1/pods", "fieldSelector", &format!("spec.nodeName={node}"))
    }

    /// The objects at `path` that match a label selector. Each page is fetched when it is needed.
    pub fn list(&self, path: &str, selector: &str) -> Objects<'_> {
        self.select(path, "labelSelector", selector)
    }

    /// A kubelet may list no others.
    pub fn pods_on(&self, node: &str, namespace: &str) -> Objects<'_> {
        let path = format!("/api/v1/namespaces/{namespace}/pods");
        self.select(&path, "fieldSelector", &format!("spec.nodeName={node}"))
    }

    fn select(&self, path: &str, kind: &str, selector: &str) -> Objects<'_> {
        let selector = utf8_percent_encode(selector, NON_ALPHANUMERIC);
        let query = format!("{path}?limit={PAGE}&{kind}={selector}");
        Objects {
            client: self,
            next_page: Some(query.clone()),
            query,
            page: Vec::new().into_iter(),
        }
    }

    pub fn kubernetes_version(&self) -> Result<Patch, String> {
        let reported = Patch::reported(text(&self.get("/version")?, "/gitVersion"));
        reported.ok_or(format!("{} reports no version", self.server))
    }

    pub(super) fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<Body<'_>>,
    ) -> Result<Value, ApiError> {
        let url = format!("{}{path}", self.server.trim_end_matches('/'));
        let token = match &self.bearer {
            Some(Bearer::Token(token)) => Some(token.clone()),
            Some(Bearer::File(file)) => match std::fs::read_to_string(file) {
                Ok(token) => Some(token.trim().into()),
                Err(cause) => {
                    return Err(ApiError::Failed(format!("the pod has no token: {cause}")));
                }
            },
            None => None,
        };
        let headers =
            Vec::from_iter(body.as_ref().map(|Body(kind, _)| ("Content-Type", kind.to_string())));
        let reply = self.probe.send(Ask {
            method,
            credential: token.as_ref().map(Credential::Bearer),
            headers: &headers,
            body: body.map(|Body(_, content)| content.to_string()),
            ..Ask::get(&url)
        });
        let url = url.split('?').next().unwrap_or_default().to_owned();
        match reply {
            Ok(reply) if (200..300).contains(&reply.status) => {
                Ok(serde_json::from_slice(&reply.body).unwrap_or_default())
            }
            Ok(reply) => {
                Err(ApiError::Refused { url, status: reply.status, reason: reason_in(&reply.body) })
            }
            Err(failure) => Err(ApiError::Failed(format!("{url} does not answer: {failure}"))),
        }
    }
}

/// The causes say more than the message, such as which budget blocks an eviction.
fn reason_in(body: &[u8]) -> String {
    let status: Value = serde_json::from_slice(body).unwrap_or_default();
    let cause = text(&status, "/details/causes/0/message");
    if cause.is_empty() { text(&status, "/message").into() } else { cause.into() }
}

pub struct Objects<'a> {
    client: &'a Client,
    query: String,
    next_page: Option<String>,
    page: std::vec::IntoIter<Value>,
}

impl Objects<'_> {
    fn fetch(&mut self, path: &str) -> Result<(), ApiError> {
        let mut reply = self.client.get(path)?;
        let Some(Value::Array(objects)) = reply.get_mut("items").map(Value::take) else {
            return Err(ApiError::Failed("the API's answer is not a list".into()));
        };
        self.page = objects.into_iter();
        let token = text(&reply, "/metadata/continue");
        if !token.is_empty() {
            let token = utf8_percent_encode(token, NON_ALPHANUMERIC);
            self.next_page = Some(format!("{}&continue={token}", self.query));
        }
        Ok(())
    }
}

impl Iterator for Objects<'_> {
    type Item = Result<Value, ApiError>;

    fn next(&mut self) -> Option<Self::Item> {
        // A page may be empty, and still not be the last.
        loop {
            if let Some(object) = self.page.next() {
                return Some(Ok(object));
            }
            let path = self.next_page.take()?;
            if let Err(error) = self.fetch(&path) {
                return Some(Err(error));
            }
        }
    }
}

impl ApiError {
    /// Asking again will not help. A namespace that is being deleted refuses in the same way.
    pub fn is_a_denial(&self) -> bool {
        matches!(self, Self::Refused { status: 401 | 403, reason, .. } if !reason.contains("being terminated"))
    }

    pub fn while_trying_to(&self, what: &str) -> Error {
        // A request that Ctrl-C has cut short only looks like a failure.
        if let Err(interrupted) = interrupt::check() {
            return interrupted;
        }
        let fix = if self.is_a_denial() {
            "Give a --kubeconfig whose user may do that."
        } else {
            "Run the command again once the API server answers. `rke2-install doctor` on a server \
             tells why it does not."
        };
        Error::new(Code::ApiFailed, format!("cannot {what}: {self}"), fix)
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused { url, status, reason } if reason.is_empty() => {
                write!(f, "{url} answers {status}")
            }
            Self::Refused { url, status, reason } => write!(f, "{url} answers {status}: {reason}"),
            Self::Failed(reason) => f.write_str(reason),
        }
    }
}

/// To a wait, a failed request is one more reason why it has to go on.
impl From<ApiError> for String {
    fn from(error: ApiError) -> Self {
        error.to_string()
    }
}
