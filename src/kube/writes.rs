//! The requests that change objects.

use super::client::{ApiError, Body, Client, NOT_FOUND, QUICK, TOO_MANY_REQUESTS, unless_absent};
use super::pods::Pod;
use reqwest::Method;
use serde_json::{Value, json};
use std::io;

#[derive(Debug, PartialEq)]
pub enum Eviction {
    /// The pod is on its way out, or has gone.
    Accepted,
    /// A PodDisruptionBudget does not allow it yet. The API's words name the budget.
    Blocked(String),
}

impl Client {
    /// Applies a JSON merge patch. With a `resourceVersion` in the patch, the API
    /// refuses it if someone else has changed the object since.
    pub fn patch(&self, path: &str, patch: &Value) -> Result<(), ApiError> {
        self.write(Method::PATCH, path, Some(Body("application/merge-patch+json", patch)))
    }

    pub fn create(&self, path: &str, object: &Value) -> Result<Value, ApiError> {
        self.send(Method::POST, path, Some(Body("application/json", object)))
    }

    /// An object that has gone already is no error.
    pub fn delete(&self, path: &str) -> Result<(), ApiError> {
        unless_absent(self.write(Method::DELETE, path, None)).map(drop)
    }

    /// The API refuses to evict another pod that has taken this one's name.
    pub fn evict(&self, pod: &Pod) -> Result<Eviction, ApiError> {
        let of = &pod.metadata;
        let path = format!("/api/v1/namespaces/{}/pods/{}/eviction", of.namespace, of.name);
        let eviction = json!({
            "apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": of.name},
            "deleteOptions": {"preconditions": {"uid": of.uid}},
        });
        match self.write(Method::POST, &path, Some(Body("application/json", &eviction))) {
            Ok(()) | Err(ApiError::Refused { status: NOT_FOUND, .. }) => Ok(Eviction::Accepted),
            Err(ApiError::Refused { status: TOO_MANY_REQUESTS, reason, .. }) => {
                Ok(Eviction::Blocked(reason))
            }
            Err(error) => Err(error),
        }
    }

    /// The answer repeats the whole object. It is read only so that the connection can serve again.
    fn write(&self, method: Method, path: &str, body: Option<Body<'_>>) -> Result<(), ApiError> {
        self.exchange(method, path, body, QUICK, |mut response| {
            io::copy(&mut response, &mut io::sink()).map(drop)
        })
    }
}
