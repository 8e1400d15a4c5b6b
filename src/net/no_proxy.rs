//! `NO_PROXY`, as Go reads it.

use ipnet::IpNet;
use reqwest::Url;
use std::net::IpAddr;

/// Whether one entry of the list sends `url` past the proxy.
pub(super) fn covers(entry: &str, url: &Url) -> bool {
    let entry = entry.to_lowercase();
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let address = host.parse::<IpAddr>().ok();
    if entry == "*" {
        return true;
    }
    if let Ok(range) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| range.contains(&address));
    }
    let (name, port) = name_and_port(&entry);
    let own_port = url.port_or_known_default().unwrap_or_default().to_string();
    if name.is_empty() || !port.is_empty() && port != own_port {
        return false;
    }
    if let Ok(listed) = name.parse::<IpAddr>() {
        return address == Some(listed);
    }
    // A leading `.` or `*.` means the names below a domain, and not the domain itself.
    let domain = name.strip_prefix("*.").or(name.strip_prefix('.'));
    address.is_none() && (host == name || host.ends_with(&format!(".{}", domain.unwrap_or(name))))
}

fn name_and_port(entry: &str) -> (&str, &str) {
    if let Some(in_brackets) = entry.strip_prefix('[').and_then(|rest| rest.split_once("]:")) {
        return in_brackets;
    }
    match entry.split_once(':') {
        Some((name, port)) if !port.contains(':') => (name, port),
        _ => (entry, ""),
    }
}

#[cfg(test)]
mod tests {
    use crate::net::Proxies;
    use std::io::Write;
    use std::process::{Command, Stdio};

    const URLS: [&str; 9] = [
        "https://corp",
        "https://a.corp",
        "https://A.Corp:8443",
        "https://acorp",
        "https://10.0.0.7:9345",
        "https://[fd00::7]:9345",
        "https://localhost",
        "https://127.0.0.2",
        "http://a.corp",
    ];
    /// Each value of NO_PROXY, with a `p` for each URL that goes through the proxy.
    const ROUTES: [(&str, &str); 12] = [
        ("", "pppppp---"),
        ("a, *", "---------"),
        ("corp", "---ppp---"),
        (".corp", "p--ppp---"),
        ("x, *.CORP", "p--ppp---"),
        ("*corp", "pppppp---"),
        ("a.corp:8443", "pp-ppp---"),
        ("corp:443", "--pppp---"),
        ("10.0.0.7:9345,[fd00::7]:9345", "pppp-----"),
        ("10.0.0.7:443,fd00::7", "ppppp----"),
        ("10.0.0.1/8,fd00::/64", "pppp-----"),
        ("10.*,:443,https://corp", "pppppp---"),
    ];

    fn variables(no_proxy: &str) -> [(&str, &str); 3] {
        [("HTTPS_PROXY", "p:1"), ("ALL_PROXY", "q:2"), ("NO_PROXY", no_proxy)]
    }

    fn marks(routes: impl Iterator<Item = bool>) -> String {
        routes.map(|is_proxied| if is_proxied { 'p' } else { '-' }).collect()
    }

    #[test]
    fn a_service_takes_these_routes() {
        for (no_proxy, routes) in ROUTES {
            let value =
                |name: &str| Some(variables(no_proxy).iter().find(|set| set.0 == name)?.1.into());
            let proxies = Proxies::from(value).by_gos_rules();
            assert_eq!(marks(URLS.iter().map(|url| proxies.applies_to(url))), routes, "{no_proxy}");
        }
    }

    #[test]
    #[ignore = "ci/go.sh runs it"]
    fn go_takes_the_same_routes() {
        for (no_proxy, routes) in ROUTES {
            let mut go = Command::new(std::env::var("RIG_JUDGE").unwrap());
            go.arg("route").env_clear().envs(variables(no_proxy));
            let mut go = go.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            let input = URLS.map(|url| format!("{url:?}")).concat();
            go.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
            let output = String::from_utf8(go.wait_with_output().unwrap().stdout).unwrap();
            assert_eq!(marks(output.lines().map(|line| line != "null")), routes, "{no_proxy}");
        }
    }
}
