//! Bootstrap tokens, which the cluster keeps as Secrets. `rke2 token list` does not show them whole.

use super::client::{ApiError, Client, text};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

const SECRETS: &str = "/api/v1/namespaces/kube-system/secrets";

impl Client {
    /// The oldest token with this description that does not expire, as `ID.SECRET`.
    pub fn lasting_bootstrap_token(&self, description: &str) -> Result<Option<String>, ApiError> {
        let mut tokens = Vec::new();
        for secret in self.select(SECRETS, "fieldSelector", "type=bootstrap.kubernetes.io/token") {
            let secret: Value = secret?;
            let is_lasting = secret.pointer("/data/expiration").is_none()
                && secret.pointer("/metadata/deletionTimestamp").is_none();
            if is_lasting
                && field(&secret, "description").as_deref() == Some(description)
                && let (Some(id), Some(key)) =
                    (field(&secret, "token-id"), field(&secret, "token-secret"))
            {
                let made = text(&secret, "/metadata/creationTimestamp").to_owned();
                tokens.push((made, format!("{id}.{key}")));
            }
        }
        Ok(tokens.into_iter().min().map(|(_, token)| token))
    }
}

fn field(secret: &Value, name: &str) -> Option<String> {
    let encoded = secret.get("data")?.get(name)?.as_str()?;
    String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()
}
