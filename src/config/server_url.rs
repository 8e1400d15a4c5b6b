//! The address at which a node joins.

use reqwest::Url;
use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;

/// Where nodes join.
pub const SUPERVISOR_PORT: u16 = 9345;
/// Where a server has the Kubernetes API.
pub const API_PORT: u16 = 6443;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerUrl(Url);

impl ServerUrl {
    pub fn port(&self) -> u16 {
        self.0.port_or_known_default().unwrap_or(SUPERVISOR_PORT)
    }

    pub fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    /// As a certificate has it: an IPv6 address is without its brackets.
    pub fn bare_host(&self) -> &str {
        self.host().trim_matches(['[', ']'])
    }

    pub fn on_usual_port(&self) -> String {
        format!("https://{}:{SUPERVISOR_PORT}", self.host())
    }
}

/// A bare host gets `https://` and 9345. A URL with a scheme keeps its port, as it does in RKE2.
impl FromStr for ServerUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().trim_end_matches('/');
        let url = match text {
            _ if text.contains("://") => text.to_owned(),
            _ if text.parse::<Ipv6Addr>().is_ok() => format!("https://[{text}]:{SUPERVISOR_PORT}"),
            _ if text.ends_with(']') || !text.contains(':') => {
                format!("https://{text}:{SUPERVISOR_PORT}")
            }
            _ => format!("https://{text}"),
        };
        let url = Url::parse(&url)
            .map_err(|_| "it must look like https://HOST:9345, with IPv6 in brackets")?;
        if url.scheme() != "https" {
            return Err("RKE2 joins over https:// only");
        }
        let has_more = url.path() != "/" || url.query().is_some() || url.fragment().is_some();
        if has_more || !url.username().is_empty() || url.password().is_some() {
            return Err("it must be https://HOST:9345, with no user or path");
        }
        Ok(Self(url))
    }
}

impl fmt::Display for ServerUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "https://{}:{}", self.host(), self.port())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn addresses_as_people_type_them() {
        let url = |text: &str| text.parse::<super::ServerUrl>().map(|url| url.to_string()).ok();
        for (typed, meant) in [
            ("cp.example", "https://cp.example:9345"),
            ("10.0.0.1:9346", "https://10.0.0.1:9346"),
            ("fd00::1", "https://[fd00::1]:9345"),
            ("[fd00::1]", "https://[fd00::1]:9345"),
            (" HTTPS://cp.example:9345/ ", "https://cp.example:9345"),
            ("https://cp.example", "https://cp.example:443"),
        ] {
            assert_eq!(url(typed).as_deref(), Some(meant));
        }
        for typed in
            ["http://cp:9345", "https://:9345", "https://u:p@cp", "https://cp/x", "a b", "cp/x"]
        {
            assert_eq!(url(typed), None, "{typed}");
        }
    }
}
