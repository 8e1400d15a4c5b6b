//! The flags for downloads, and for the proxy.

use super::{inputs, values};
use crate::cli::shared::inputs::{flag, parsed, variable};
use crate::error::Result;
use crate::host::Os;
use crate::net::{DownloadSettings, Proxies, Trust, WebUrl, with_its_login_encoded};
use clap::{Args, ValueHint};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Args)]
#[command(next_help_heading = "Downloads")]
pub struct DownloadArgs {
    /// Also trust this CA for downloads
    #[arg(long, value_name = "FILE")]
    #[arg(value_hint = ValueHint::FilePath, hide_short_help = true)]
    pub download_ca: Vec<PathBuf>,
    /// How often to repeat a failed request
    #[arg(long, value_name = "N", default_value_t = 5)]
    #[arg(hide_short_help = true)]
    pub retries: u32,
    /// How long a download may make no progress
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = values::positive_duration)]
    #[arg(hide_short_help = true)]
    pub stall_timeout: Duration,
}

impl DownloadArgs {
    pub fn settings(&self) -> Result<DownloadSettings> {
        let mut cas = Vec::new();
        for path in &self.download_ca {
            cas.push(inputs::ca_file("--download-ca", path)?);
        }
        // Elsewhere this variable is a part of the system's store.
        if Os::HOST == Os::Windows
            && let Some(file) = variable("SSL_CERT_FILE")
        {
            cas.extend(inputs::ca_file(file.by, Path::new(&file.value)).ok());
        }
        Ok(DownloadSettings {
            retries: self.retries,
            stall_limit: self.stall_timeout,
            trust: Trust::system(cas.iter().flat_map(|ca| ca.certificates().to_vec()).collect()),
            ..DownloadSettings::default()
        })
    }
}

#[derive(Args, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Machine")]
pub struct ProxyArgs {
    /// The proxy for downloads and the service
    ///
    /// HTTPS_PROXY in the environment applies to downloads only.
    #[arg(long, value_name = "URL")]
    pub proxy: Option<String>,
    /// Hosts, domains and CIDRs to reach directly
    ///
    /// [NO_PROXY]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    #[arg(hide_short_help = true)]
    pub no_proxy: Vec<String>,
}

impl ProxyArgs {
    pub fn proxies(&self) -> Result<Proxies> {
        let url = parsed(flag("--proxy", self.proxy.as_ref()), |text| {
            let scheme = if text.contains("://") { "" } else { "http://" };
            let url = with_its_login_encoded(&format!("{scheme}{}", text.trim()));
            url.parse::<WebUrl>().map(|_| url)
        })?;
        Ok(Proxies::of_the_user(|name| match name {
            "HTTP_PROXY" | "HTTPS_PROXY" => url.clone(),
            "NO_PROXY" => Some(self.no_proxy.join(",")),
            _ => None,
        }))
    }
}
