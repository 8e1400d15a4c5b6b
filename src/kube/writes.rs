//! The requests that change objects.

use super::client::{ApiError, Body, Client, NOT_FOUND};
use reqwest::Method;
use serde_json::{Value, json};

const TOO_MANY_REQUESTS: u16 = 429;

#[derive(Debug, PartialEq)]
pub enum Eviction {
    /// The pod is on its way out, or has gone.
    Accepted,
    /// A PodDisruptionBudget does not allow it yet. The API's words name the budget.
    Blocked(String),
}

impl Client {
    /// Applies a JSON merge patch, and returns the object as it now is. With a `resourceVersion`
    /// in the patch, the API refuses it if someone else has changed the object since.
    pub fn patch(&self, path: &str, patch: &Value) -> Result<Value, ApiError> {
        self.send(Method::PATCH, path, Some(Body("application/merge-patch+json", patch)))
    }

    pub fn create(&self, path: &str, object: &Value) -> Result<Value, ApiError> {
        self.send(Method::POST, path, Some(Body("application/json", object)))
    }

    /// An object that has gone already is no error.
    pub fn delete(&self, path: &str) -> Result<(), ApiError> {
        match self.send(Method::DELETE, path, None) {
            Ok(_) | Err(ApiError::Refused { status: NOT_FOUND, .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub fn evict(&self, namespace: &str, pod: &str) -> Result<Eviction, ApiError> {
        let path = format!("/api/v1/namespaces/{namespace}/pods/{pod}/eviction");
        let eviction =
            json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
        match self.send(Method::POST, &path, Some(Body("application/json", &eviction))) {
            Ok(_) | Err(ApiError::Refused { status: NOT_FOUND, .. }) => Ok(Eviction::Accepted),
            Err(ApiError::Refused { status: TOO_MANY_REQUESTS, reason, .. }) => {
                Ok(Eviction::Blocked(reason))
            }
            Err(error) => Err(error),
        }
    }
}
