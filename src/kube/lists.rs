//! Lists of objects. A page is parsed as it arrives, so only the fields that are kept take memory.

use super::client::{ApiError, Client, PATIENT, QUICK};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::time::Duration;

/// As kubectl asks. Each page costs etcd a count of all that follows, so small pages are slow.
const PAGE: usize = 500;
const ONLY_METADATA: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

pub struct Objects<'a, T> {
    client: &'a Client,
    query: String,
    next_page: Option<String>,
    page: std::vec::IntoIter<T>,
    limit: Duration,
    form: Option<&'static str>,
}

#[derive(Deserialize)]
#[serde(bound = "T: DeserializeOwned")]
struct Page<T> {
    #[serde(default)]
    metadata: Continuation,
    /// A list of metadata has null for none.
    #[serde(deserialize_with = "Option::deserialize")]
    items: Option<Vec<T>>,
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
            form: None,
        }
    }
}

impl<T: DeserializeOwned + Send + 'static> Objects<'_, T> {
    /// The API then sends nothing else of each object, such as a Secret's content.
    pub fn only_metadata(self) -> Self {
        Self { form: Some(ONLY_METADATA), ..self }
    }

    fn fetch(&mut self, path: &str) -> Result<(), ApiError> {
        let mut answer = self.client.read_in_the_form::<Page<T>>(self.form, path, self.limit);
        // A page of large objects takes long. Only an API server that works is given that time.
        if matches!(answer, Err(ApiError::Failed(_)))
            && self.limit == QUICK
            && self.client.get("/readyz").is_ok()
        {
            self.limit = PATIENT;
            answer = self.client.read_in_the_form(self.form, path, self.limit);
        }
        let Page { metadata, items } = answer?;
        self.page = items.unwrap_or_default().into_iter();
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
