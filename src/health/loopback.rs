//! The health ports of a node's components.

use crate::net::{Failure, Probe, Trust};

pub struct Endpoint {
    pub scheme: String,
    /// `None` is loopback, which is `::1` on a node whose first address is IPv6.
    pub host: Option<String>,
    pub port: u16,
    pub path: String,
}

impl Endpoint {
    pub fn answers(&self, who: &str) -> Result<(), String> {
        let first = self.host.as_deref().unwrap_or("127.0.0.1");
        let mut url = self.url(first);
        let mut answer = status(&url);
        if self.host.is_none()
            && matches!(answer, Err(Failure::Network(_)))
            && let Ok(found) = status(&self.url("::1"))
        {
            url = self.url("::1");
            answer = Ok(found);
        }
        match answer {
            Ok(200) => Ok(()),
            Ok(status) => Err(format!("{who} answers {status} at {url}")),
            Err(failure) => Err(format!("{who} does not answer at {url}: {failure}")),
        }
    }

    fn url(&self, host: &str) -> String {
        let Self { scheme, port, path, .. } = self;
        if host.contains(':') {
            format!("{scheme}://[{host}]:{port}{path}")
        } else {
            format!("{scheme}://{host}:{port}{path}")
        }
    }
}

/// Like the kubelet's own probes, it verifies no certificate and sends no secret.
fn status(url: &str) -> Result<u16, Failure> {
    Ok(Probe::new(Trust::Anyone, None)?.get(url, None)?.status)
}
