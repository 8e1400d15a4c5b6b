//! What a node tells Rancher about itself.

use crate::error::{Code, Error, Result};
use crate::host::Os;
use crate::net::Credential;
use crate::text::is_label_value;
use secrecy::{ExposeSecret, SecretString};
use std::fmt;
use std::str::FromStr;

/// It has no `Display` or `Debug`, so that it cannot end up in a message.
#[derive(Clone)]
pub struct RegistrationToken(SecretString);

impl RegistrationToken {
    pub(super) fn credential(&self) -> Credential<'_> {
        Credential::Bearer(&self.0)
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl FromStr for RegistrationToken {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim() {
            "" => Err("it is empty"),
            text if !text.chars().all(|c| c.is_ascii_graphic()) => {
                Err("a registration token is one word of plain characters")
            }
            text => Ok(Self(text.into())),
        }
    }
}

/// Rancher makes one machine for each.
#[derive(Clone, PartialEq, Eq)]
pub struct CattleId(String);

impl CattleId {
    pub fn random() -> Result<Self> {
        let mut bytes = [0; 31];
        aws_lc_rs::rand::fill(&mut bytes).map_err(|_| {
            Error::new(Code::Io, "the system gives no random numbers", "Set CATTLE_ID.")
        })?;
        Ok(Self(hex::encode(bytes)))
    }
}

impl FromStr for CattleId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        is_label_value(text)
            .then(|| Self(text.into()))
            .ok_or("an id is 1 to 63 letters, digits, - _ and .")
    }
}

impl fmt::Display for CattleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Roles {
    pub etcd: bool,
    pub control_plane: bool,
    pub worker: bool,
}

/// Rancher reads it only when it first sees the id.
#[derive(Clone, Default)]
pub struct Enrolment {
    /// `None` if the user has not said.
    pub roles: Option<Roles>,
    pub node_name: Option<String>,
    pub labels: Vec<String>,
    pub taints: Vec<String>,
    pub address: Option<String>,
    pub internal_address: Option<String>,
}

impl Enrolment {
    pub const OS_LABEL: &str = "cattle.io/os";

    pub(super) fn headers(&self, id: &CattleId) -> Vec<(&'static str, String)> {
        let roles = self.roles.unwrap_or_default();
        // Without it, a Windows node would be sent the plan for Linux.
        let os = format!("{}={}", Self::OS_LABEL, Os::HOST);
        let labels: Vec<&str> = [&os]
            .into_iter()
            .chain(self.labels.iter().filter(|&label| *label != os))
            .map(String::as_str)
            .collect();
        // Rancher drops a taint that has no `=`.
        let with_value = |taint: &String| {
            if taint.contains('=') { taint.clone() } else { taint.replacen(':', "=:", 1) }
        };
        let mut headers = vec![
            ("X-Cattle-Id", id.to_string()),
            ("X-Cattle-Role-Etcd", roles.etcd.to_string()),
            ("X-Cattle-Role-Control-Plane", roles.control_plane.to_string()),
            ("X-Cattle-Role-Worker", roles.worker.to_string()),
            ("X-Cattle-Node-Name", self.node_name.clone().unwrap_or_default()),
            ("X-Cattle-Address", self.address.clone().unwrap_or_default()),
            ("X-Cattle-Internal-Address", self.internal_address.clone().unwrap_or_default()),
            ("X-Cattle-Labels", labels.join(",")),
            ("X-Cattle-Taints", self.taints.iter().map(with_value).collect::<Vec<_>>().join(",")),
        ];
        headers.retain(|(_, value)| !value.is_empty());
        headers
    }
}
