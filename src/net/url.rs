//! A URL that can be shown.

use percent_encoding::percent_decode_str;
use reqwest::Url;
use std::fmt;
use std::str::FromStr;

/// An `http` or `https` URL. Shown without its credentials and query, which may be secret.
#[derive(Clone, PartialEq, Eq)]
pub struct WebUrl(pub(super) Url);

impl WebUrl {
    /// Adds one path segment. `+` is sent as `%2B`, because object stores read it as a space.
    pub fn join(&self, segment: &str) -> Self {
        let mut url = self.0.clone();
        url.set_path(&format!(
            "{}/{}",
            self.0.path().trim_end_matches('/'),
            segment.replace('+', "%2B")
        ));
        Self(url)
    }

    pub fn last_segment(&self) -> String {
        let last = self.0.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        percent_decode_str(last).decode_utf8_lossy().into_owned()
    }

    pub fn has_the_host_of(&self, other: &Self) -> bool {
        self.0.host() == other.0.host()
    }

    /// The host, and the port unless it is the usual one.
    pub fn host_and_port(&self) -> String {
        let port = self.0.port().map(|port| format!(":{port}"));
        format!("{}{}", self.0.host_str().unwrap_or_default(), port.unwrap_or_default())
    }

    /// It is percent-encoded.
    pub fn path(&self) -> &str {
        self.0.path()
    }

    pub fn is_plain_http(&self) -> bool {
        self.0.scheme() == "http"
    }
}

impl FromStr for WebUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match Url::parse(text.trim()) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self(url)),
            _ => Err("it must be an https:// or http:// URL"),
        }
    }
}

impl fmt::Display for WebUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            self.0.origin().ascii_serialization(),
            self.0.path().trim_end_matches('/')
        )
    }
}
