//! Lists of objects. A page is parsed as it arrives, so only the fields that are kept take memory.

use super::client::{ApiError, Client, PATIENT, QUICK};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::time::Duration;

/// As kubectl asks. Each page costs etcd a count of all that follows, so small pages are slow.
const PAGE: usize = 500;

pub struct Objects<'a, T> {
    client: &'a Client,
    query: String,
    next_page: Option<String>,
    page: std::vec::IntoIter<T>,
    limit: Duration,
}

#[derive(Deserialize)]
struct Page<T> {
    #[serde(default)]
    metadata: Continuation,
    items: Vec<T>,
}

#[derive(Default, Deserialize)]
struct Continuation {
    #[serde(default, rename = "continue")]
    token: String,
}

impl Client {
    /// The objects at `path` that match a label selector. Each page is fetched when it is needed.
    pub fn list<T>(&self, path: &str, selector: &str) -> Objects<'_, T> {
        self.select(path, "labelSelector", selector)
    }

    /// `kind` is `labelSelector` or `fieldSelector`.
    pub fn select<T>(&self, path: &str, kind: &str, selector: &str) -> Objects<'_, T> {
        let selector = utf8_percent_encode(selector, NON_ALPHANUMERIC);
        let query = format!("{path}?limit={PAGE}&{kind}={selector}");
        Objects {
            client: self,
            next_page: Some(query.clone()),
            query,
            page: Vec::new().into_iter(),
            limit: QUICK,
        }
    }
}

impl<T: DeserializeOwned + Send + 'static> Objects<'_, T> {
    fn fetch(&mut self, path: &str) -> Result<(), ApiError> {
        let mut answer = self.client.read::<Page<T>>(path, self.limit);
        // A page of large objects takes long. Only an API server that works is given that time.
        if matches!(answer, Err(ApiError::Failed(_)))
            && self.limit == QUICK
            && self.client.get("/readyz").is_ok()
        {
            self.limit = PATIENT;
            answer = self.client.read(path, self.limit);
        }
        let Page { metadata, items } = answer?;
        self.page = items.into_iter();
        if !metadata.token.is_empty() {
            let token = utf8_percent_encode(&metadata.token, NON_ALPHANUMERIC);
            self.next_page = Some(format!("{}&continue={token}", self.query));
        }
        Ok(())
    }
}

impl<T: DeserializeOwned + Send + 'static> Iterator for Objects<'_, T> {
    type Item = Result<T, ApiError>;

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
