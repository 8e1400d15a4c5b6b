//! The proxy variables.

use super::{WebUrl, no_proxy};
use crate::error::{Error, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use reqwest::blocking::ClientBuilder;
use reqwest::{Proxy, Url};

const NAMES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY"];
const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.0/8", "::1"];

#[derive(Clone, Default)]
pub struct Proxies {
    /// Those that are set, under their upper-case names. A value may hold a password.
    variables: Vec<(&'static str, String)>,
    rules: Rules,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Rules {
    /// For our own downloads: `ALL_PROXY` counts, and `.corp` in `NO_PROXY` covers `corp` too.
    #[default]
    Curl,
    /// For a service: `ALL_PROXY` is ignored, and loopback is always reached directly.
    Go,
}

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
    /// As the user has typed them into variables, which may be passed on to a service.
    pub fn of_the_user(lookup: impl Fn(&str) -> Option<String>) -> Self {
        Self::from(|name| {
            let value = lookup(name)?;
            if !name.eq_ignore_ascii_case("NO_PROXY") {
                return Some(with_its_login_encoded(&value));
            }
            // Rancher's upgrade job splits the agent's environment file at each space.
            let entries = value.split([',', ' ', '\t']).filter(|entry| !entry.is_empty());
            Some(entries.collect::<Vec<_>>().join(","))
        })
    }

    /// From the values `ProxyServer` and `ProxyOverride` of Windows' Internet Settings.
    pub fn of_internet_settings(server: &str, overrides: &str) -> Self {
        let for_scheme = |scheme: &str| {
            let mut entries = server.split([';', ' ']);
            let own = entries.clone().find_map(|entry| entry.strip_prefix(&format!("{scheme}=")));
            own.or(entries.find(|entry| !entry.is_empty() && !entry.contains('=')))
        };
        let overrides = overrides.split([';', ' ']).map(as_an_exception);
        let exceptions: Vec<String> = overrides.chain(LOOPBACK.map(String::from)).collect();
        Self::of_the_user(|name| match name {
            "HTTP_PROXY" => for_scheme("http").map(str::to_owned),
            "HTTPS_PROXY" => for_scheme("https").map(str::to_owned),
            "NO_PROXY" => Some(exceptions.join(",")),
            _ => None,
        })
    }

    /// Takes the first of a variable's two spellings that is not empty.
    pub fn from(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let value = |name: &str| {
            let values = [lookup(name), lookup(&name.to_lowercase())].into_iter().flatten();
            values
                .map(|value| value.trim().replace(char::is_control, ""))
                .find(|value| !value.is_empty())
        };
        let variables = NAMES.into_iter().filter_map(|name| Some((name, value(name)?))).collect();
        Self { variables, rules: Rules::Curl }
    }

    /// As RKE2 or Rancher's agent would use the same variables.
    pub fn by_gos_rules(mut self) -> Self {
        self.variables.retain(|(name, _)| *name != "ALL_PROXY");
        Self { rules: Rules::Go, ..self }
    }

    pub fn or(&self, other: &Self) -> Self {
        Self::from(|name| self.get(name).or(other.get(name)).map(str::to_owned))
    }

    /// The user's setting in Windows counts only where no flag or variable names a proxy.
    pub fn or_the_desktops(self) -> Self {
        match crate::host::system::internet_settings() {
            Some((server, overrides)) if !self.is_set() => {
                self.or(&Self::of_internet_settings(&server, &overrides))
            }
            _ => self,
        }
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.variables.iter().find(|(set, _)| *set == name).map(|(_, value)| value.as_str())
    }

    /// Those that a Go program reads.
    pub fn for_a_service(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.variables
            .iter()
            .filter(|(name, _)| *name != "ALL_PROXY")
            .map(|(name, value)| (*name, value.as_str()))
    }

    /// Whether a request for `url` goes through one.
    pub fn applies_to(&self, url: &str) -> bool {
        url.parse().is_ok_and(|url| self.proxy_for(&url).is_some())
    }

    fn proxy_for(&self, url: &Url) -> Option<WebUrl> {
        let mut exceptions = self.exceptions();
        match self.rules {
            Rules::Go => exceptions.extend(LOOPBACK.map(String::from)),
            Rules::Curl => exceptions
                .iter_mut()
                .for_each(|entry| *entry = entry.trim_start_matches('.').into()),
        }
        if exceptions.iter().any(|entry| no_proxy::covers(entry, url)) {
            return None;
        }
        self.address(variable_for(url)).ok()?
    }

    pub fn is_set(&self) -> bool {
        self.variables.iter().any(|(name, _)| *name != "NO_PROXY")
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
        self.variables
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

    pub(super) fn configure(&self, builder: ClientBuilder) -> Result<ClientBuilder> {
        // Go silently ignores a proxy that it cannot read.
        if self.rules == Rules::Curl {
            self.address("HTTP_PROXY")?;
            self.address("HTTPS_PROXY")?;
        }
        let proxies = self.clone();
        // This also keeps reqwest from reading this process's variables by its own rules.
        Ok(builder.proxy(Proxy::custom(move |url| proxies.proxy_for(url).map(|proxy| proxy.0))))
    }

    /// A remark for a failed request to `url`, since the proxy may be what failed.
    pub fn remark(&self, url: &WebUrl) -> String {
        let name = variable_for(&url.0);
        self.proxy_for(&url.0).map(|proxy| format!(" ({name} is {proxy})")).unwrap_or_default()
    }
}

fn variable_for(url: &Url) -> &'static str {
    if url.scheme() == "http" { "HTTP_PROXY" } else { "HTTPS_PROXY" }
}

/// Windows writes a range of addresses as `10.1.*`.
fn as_an_exception(pattern: &str) -> String {
    let numbers = pattern.trim_end_matches(".*").split('.').map(str::parse::<u8>);
    match numbers.collect::<Result<Vec<_>, _>>().as_deref() {
        Ok([first]) => format!("{first}.0.0.0/8"),
        Ok([first, second]) => format!("{first}.{second}.0.0/16"),
        Ok([first, second, third]) => format!("{first}.{second}.{third}.0/24"),
        _ => pattern.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_own_setting_is_read_in_both_of_its_forms() {
        let both =
            Proxies::of_internet_settings("https=s:1;http=p:2;ftp=f:3", "*.corp;10.*;<local>");
        assert_eq!((both.get("HTTPS_PROXY"), both.get("HTTP_PROXY")), (Some("s:1"), Some("p:2")));
        assert_eq!(Proxies::of_internet_settings("p:2", "").get("HTTPS_PROXY"), Some("p:2"));
        let urls = ["https://a.corp", "https://10.9.8.7", "http://localhost", "https://a.org"];
        assert_eq!(urls.map(|url| both.applies_to(url)), [false, false, false, true]);
    }
}
