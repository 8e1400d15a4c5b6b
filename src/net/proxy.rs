//! The proxy variables.

use super::WebUrl;
use crate::error::{Error, Result};
use hyper_util::client::proxy::matcher::Matcher;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use reqwest::blocking::ClientBuilder;
use reqwest::{NoProxy, Proxy};

const NAMES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY"];

/// Those that are set, under their upper-case names. A value may hold a password.
#[derive(Clone, Default)]
pub struct Proxies(Vec<(&'static str, String)>);

/// Go refuses a proxy's URL whose password holds `^`, `#`, a space or a stray `%`, and then silently
/// uses no proxy. What is percent-encoded already stays so.
pub fn with_its_login_encoded(url: &str) -> String {
    const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let Some((before, host)) = url.rsplit_once('@') else { return url.to_owned() };
    let (scheme, login) = match before.split_once("://") {
        Some((scheme, login)) => (format!("{scheme}://"), login),
        None => (String::new(), before),
    };
    let encoded = |part: &str| {
        percent_encode(&percent_decode_str(part).collect::<Vec<_>>(), UNSAFE).to_string()
    };
    let parts: Vec<String> = login.splitn(2, ':').map(encoded).collect();
    format!("{scheme}{}@{host}", parts.join(":"))
}

impl Proxies {
    pub fn of_this_process() -> Self {
        Self::of_the_user(|name| std::env::var(name).ok())
    }

    /// As the user has typed them into variables, which may be passed on to a service.
    pub fn of_the_user(lookup: impl Fn(&str) -> Option<String>) -> Self {
        Self::from(|name| lookup(name).map(|value| with_its_login_encoded(&value)))
    }

    /// Takes the first of a variable's two spellings that is not empty. reqwest would stop at an empty one.
    pub fn from(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let value = |name: &str| {
            let values = [lookup(name), lookup(&name.to_lowercase())].into_iter().flatten();
            values
                .map(|value| value.trim().replace(char::is_control, ""))
                .find(|value| !value.is_empty())
        };
        Self(NAMES.into_iter().filter_map(|name| Some((name, value(name)?))).collect())
    }

    pub fn or(&self, other: &Self) -> Self {
        Self::from(|name| self.get(name).or(other.get(name)).map(str::to_owned))
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(set, _)| *set == name).map(|(_, value)| value.as_str())
    }

    /// Those that a Go program reads.
    pub fn for_a_service(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.0
            .iter()
            .filter(|(name, _)| *name != "ALL_PROXY")
            .map(|(name, value)| (*name, value.as_str()))
    }

    /// Whether a Go program would send a request for `url` through one. It never does for loopback.
    pub fn applies_to(&self, url: &str) -> bool {
        let value = |name| self.get(name).unwrap_or_default();
        let matcher = Matcher::builder()
            .http(value("HTTP_PROXY"))
            .https(value("HTTPS_PROXY"))
            .no(format!("localhost,127.0.0.0/8,::1,{}", value("NO_PROXY")))
            .build();
        value("NO_PROXY") != "*" && url.parse().is_ok_and(|url| matcher.intercept(&url).is_some())
    }

    pub fn is_set(&self) -> bool {
        self.0.iter().any(|(name, _)| *name != "NO_PROXY")
    }

    pub fn exceptions(&self) -> Vec<String> {
        self.get("NO_PROXY")
            .unwrap_or_default()
            .split(',')
            .map(|each| each.trim().to_owned())
            .filter(|each| !each.is_empty())
            .collect()
    }

    pub fn passwords(&self) -> Vec<String> {
        self.0
            .iter()
            .filter_map(|(_, url)| Some(url.rsplit_once('@')?.0.rsplit_once(':')?.1.to_owned()))
            .collect()
    }

    fn address(&self, name: &str) -> Result<Option<WebUrl>> {
        let Some(value) = self.get(name).or(self.get("ALL_PROXY")) else { return Ok(None) };
        let url = if value.contains("://") { value.to_owned() } else { format!("http://{value}") };
        url.parse().map(Some).map_err(|cause| {
            Error::usage(
                format!("the proxy in {name} or ALL_PROXY is not usable: {cause}"),
                "Correct or unset it.",
            )
        })
    }

    /// With none set, reqwest takes Windows' own setting.
    pub(super) fn configure(&self, mut builder: ClientBuilder) -> Result<ClientBuilder> {
        let exceptions = self.get("NO_PROXY").and_then(NoProxy::from_string);
        let http = self.address("HTTP_PROXY")?.map(|url| Proxy::http(url.0));
        let https = self.address("HTTPS_PROXY")?.map(|url| Proxy::https(url.0));
        for proxy in [http, https].into_iter().flatten().flatten() {
            builder = builder.proxy(proxy.no_proxy(exceptions.clone()));
        }
        Ok(builder)
    }

    /// A remark for a failed request to `url`, since the proxy may be what failed.
    pub fn remark(&self, url: &WebUrl) -> String {
        let name = if url.is_plain_http() { "HTTP_PROXY" } else { "HTTPS_PROXY" };
        self.address(name)
            .ok()
            .flatten()
            .map(|proxy| format!(" ({name} is {proxy})"))
            .unwrap_or_default()
    }
}
