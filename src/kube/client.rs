//! Requests to an API server, and reading what it answers.

use crate::error::{Code, Error, Fix, Remedy};
use crate::host::interrupt;
use crate::net::{Ask, Credential, Probe};
use crate::release::Patch;
use crate::text::{read_small, read_up_to};
use reqwest::Method;
use reqwest::blocking::Response;
use secrecy::SecretString;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::fmt;
use std::io::{self, BufReader};
use std::path::PathBuf;
use std::time::Duration;

/// So that `doctor` ends within 5 seconds when nothing answers.
pub(super) const QUICK: Duration = Duration::from_secs(4);
/// An API server gives up on a request after this long.
pub(super) const PATIENT: Duration = Duration::from_secs(60);
/// etcd takes an object of 1.5 MiB, and JSON writes some characters in six bytes.
const LARGEST_OBJECT_MIB: u64 = 10;
pub(super) const NOT_FOUND: u16 = 404;
pub(super) const TOO_MANY_REQUESTS: u16 = 429;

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
        unless_absent(self.get(path))
    }

    /// As `find`, with only the fields that `T` has.
    pub fn find_as<T: DeserializeOwned + Send + 'static>(
        &self,
        path: &str,
    ) -> Result<Option<T>, ApiError> {
        unless_absent(self.read(path, QUICK))
    }

    /// Only the fields that `T` has are kept, so the answer may be of any size.
    pub(super) fn read<T: DeserializeOwned + Send + 'static>(
        &self,
        path: &str,
        limit: Duration,
    ) -> Result<T, ApiError> {
        self.read_in_the_form(None, path, limit)
    }

    /// `form` is a media type to ask for.
    pub(super) fn read_in_the_form<T: DeserializeOwned + Send + 'static>(
        &self,
        form: Option<&str>,
        path: &str,
        limit: Duration,
    ) -> Result<T, ApiError> {
        self.exchange_in_the_form(form, Method::GET, path, None, limit, |response| {
            Ok(serde_json::from_reader(BufReader::new(response))?)
        })
    }

    /// The same credentials, for another API server of the cluster.
    pub fn on(self, server: String) -> Self {
        Self { server, ..self }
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
        self.exchange(method, path, body, QUICK, |response| {
            let body = read_up_to(response, LARGEST_OBJECT_MIB)?;
            Ok(serde_json::from_slice(&body).unwrap_or_default())
        })
    }

    /// `read` gets the answer to a request that has succeeded.
    pub(super) fn exchange<T: Send + 'static>(
        &self,
        method: Method,
        path: &str,
        body: Option<Body<'_>>,
        limit: Duration,
        read: fn(Response) -> io::Result<T>,
    ) -> Result<T, ApiError> {
        self.exchange_in_the_form(None, method, path, body, limit, read)
    }

    fn exchange_in_the_form<T: Send + 'static>(
        &self,
        form: Option<&str>,
        method: Method,
        path: &str,
        body: Option<Body<'_>>,
        limit: Duration,
        read: fn(Response) -> io::Result<T>,
    ) -> Result<T, ApiError> {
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
        let mut headers =
            Vec::from_iter(body.as_ref().map(|Body(kind, _)| ("Content-Type", kind.to_string())));
        headers.extend(form.map(|form| ("Accept", form.to_owned())));
        let ask = Ask {
            method,
            url: &url,
            credential: token.as_ref().map(Credential::Bearer),
            headers: &headers,
            body: body.map(|Body(_, content)| content.to_string()),
            limit,
        };
        let reply = self.probe.send_and_read(ask, move |response| {
            let status = response.status();
            if status.is_success() {
                return read(response).map(Ok);
            }
            Ok(Err((status.as_u16(), reason_in(&read_small(response)?))))
        });
        let url = url.split('?').next().unwrap_or_default().to_owned();
        match reply {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err((status, reason))) => Err(ApiError::Refused { url, status, reason }),
            Err(failure) => Err(ApiError::Failed(format!("{url} does not answer: {failure}"))),
        }
    }
}

pub(super) fn unless_absent<T>(answer: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match answer {
        Err(ApiError::Refused { status: NOT_FOUND, .. }) => Ok(None),
        answer => answer.map(Some),
    }
}

/// The causes say more than the message, such as which budget blocks an eviction.
fn reason_in(body: &[u8]) -> String {
    let status: Value = serde_json::from_slice(body).unwrap_or_default();
    let cause = text(&status, "/details/causes/0/message");
    if cause.is_empty() { text(&status, "/message").into() } else { cause.into() }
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
            Remedy::OneNodeFlag.worded("Give a --kubeconfig whose user may do that.")
        } else {
            Fix::from("Run the command again once the API server answers.").and(
                Remedy::Examine.worded("`rke2-install doctor` on a server tells why it does not."),
            )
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
