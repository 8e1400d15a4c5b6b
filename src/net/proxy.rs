//! The proxy for downloads.

use super::WebUrl;
use crate::error::{Error, Result};
use reqwest::blocking::ClientBuilder;
use reqwest::{NoProxy, Proxy};

/// The first of a variable's two spellings that is not empty. reqwest would stop at an empty one.
fn variable(name: &str) -> Option<String> {
    let spellings = [name.to_owned(), name.to_lowercase()];
    spellings
        .iter()
        .filter_map(|name| std::env::var(name).ok())
        .find(|value| !value.trim().is_empty())
}

fn address(name: &str) -> Result<Option<WebUrl>> {
    let Some(value) = variable(name).or_else(|| variable("ALL_PROXY")) else { return Ok(None) };
    let url = if value.contains("://") { value } else { format!("http://{value}") };
    url.parse().map(Some).map_err(|cause| {
        Error::usage(
            format!("the proxy in {name} or ALL_PROXY is not usable: {cause}"),
            "Correct or unset it.",
        )
    })
}

/// Applies the proxy variables. With none set, reqwest takes Windows' own setting.
pub(super) fn configure(mut builder: ClientBuilder) -> Result<ClientBuilder> {
    let exceptions = variable("NO_PROXY").and_then(|list| NoProxy::from_string(&list));
    let http = address("HTTP_PROXY")?.map(|url| Proxy::http(url.0));
    let https = address("HTTPS_PROXY")?.map(|url| Proxy::https(url.0));
    for proxy in [http, https].into_iter().flatten().flatten() {
        builder = builder.proxy(proxy.no_proxy(exceptions.clone()));
    }
    Ok(builder)
}

/// A remark for a failed request to `url`, since the proxy may be what failed.
pub(super) fn remark(url: &WebUrl) -> String {
    let name = if url.is_plain_http() { "HTTP_PROXY" } else { "HTTPS_PROXY" };
    address(name).ok().flatten().map(|proxy| format!(" ({name} is {proxy})")).unwrap_or_default()
}
